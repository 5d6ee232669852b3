"""The text and word rules, written plainly and slowly, and what they say the tables must hold."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from sgmlstore.readers.events import Verbatim
from sgmlstore.text.numbers import number_of
from sgmlstore.text.runs import BLOCK_ELEMENTS
from sgmlstore.text.words import word_string, words

HIDDEN = {"script", "style", "template"}
EDGE = "\0"


@dataclass(eq=False)
class Node:
    id: int
    name: str
    attributes: list
    parent: "Node | None"
    content: list = field(default_factory=list)
    end: int = 0

    @property
    def children(self):
        return [item for item in self.content if isinstance(item, Node)]

    @property
    def has_text(self):
        return any(isinstance(item, str) and item.split() for item in self.content)

    @property
    def is_container(self):
        return bool(self.children) and not self.has_text

    def upwards(self):
        return [self, *(self.parent.upwards() if self.parent else [])]

    def position(self):
        namesakes = (
            [node for node in self.parent.children if node.name == self.name] if self.parent else [self]
        )
        return namesakes.index(self) + 1 if len(namesakes) > 1 else 0


def build(events, first_id):
    nodes, here = [], None
    for event_id, event in enumerate(events, first_id):
        if isinstance(event, tuple):
            node = Node(event_id, *event, here)
            if here:
                here.content.append(node)
            nodes.append(here := node)
        elif isinstance(event, str):
            here.content.append(event)
        elif not isinstance(event, Verbatim):
            here.end, here = event_id, here.parent
    return nodes


def text_of(node, html):
    text = ""
    for part in _marked(node, html).split(EDGE):
        text += " " + part if text and part and _is_letter(text[-1]) and _is_letter(part[0]) else part
    return " ".join(text.split())


def _is_letter(character):
    return character.isalnum() or unicodedata.category(character).startswith("M")


def _marked(node, html):
    text = ""
    for item in node.content:
        if isinstance(item, str):
            text += item
        elif not html:
            edge = EDGE if item.is_container or node.is_container else ""
            text += edge + _marked(item, html) + edge
        elif item.name not in HIDDEN:
            edge = " " if item.name in BLOCK_ELEMENTS else ""
            text += edge + _marked(item, html) + edge
    return text


def assert_tables_follow_the_rules(events, document, tags, attributes, texts):
    """`tags`, `attributes` and `texts` are the document's rows in id order, with names spelt out."""
    html = document["syntax"] == "html"
    nodes = build(events, document["first_id"])
    assert (document["root"], document["elements"]) == (nodes[0].id, len(nodes))
    assert document["last_id"] == document["first_id"] + len(events) - 1

    # Each row has the words that start in it.
    whole, so_far = words(text_of(nodes[0], html)), ""
    own = {}
    for row in texts:
        before, so_far = len(words(so_far)), so_far + row["text"]
        own[row["id"]] = whole[before : len(words(so_far))]
        stored = word_string(row["text"]) if row["words"] is None else row["words"].partition("¦")[0]
        assert stored.split() == own[row["id"]]
        assert row["text"].strip() and row["text"] == row["text"].rstrip()
    assert so_far == text_of(nodes[0], html)

    assert [tag["id"] for tag in tags] == [node.id for node in nodes]
    for node, tag in zip(nodes, tags, strict=True):
        text = text_of(node, html)
        is_hidden = html and any(above.name in HIDDEN for above in node.upwards())
        inside = [row for row in texts if node.id < row["id"] < node.end]
        assert "".join(row["text"] for row in inside).removeprefix(" ") == ("" if is_hidden else text)
        outermost = [above for above in node.upwards() if above.name == node.name][-1]
        assert (tag["name"], tag["span"], tag["nest"]) == (
            node.name,
            node.end - node.id,
            node.id - outermost.id,
        )
        assert tag["up"] == (node.id - node.parent.id if node.parent else 0)
        assert (tag["position"], tag["has_text"]) == (node.position(), node.has_text)
        assert tag["path"] == "/".join(above.name for above in reversed(node.upwards()))
        assert (tag["value"], tag["number"]) == _value(text)[:2]
        assert tag["long_value"] == (_value(text)[2] if is_hidden else None)
        assert tag["word_count"] == len(words(text))
        if tag["words"] is None:
            assert not is_hidden
            assert [word for row in inside for word in own[row["id"]]] == words(text)
        else:
            assert tag["words"] == word_string(text)

    assert {
        (row["id"], row["name"]): (row["value"], row["number"], row["long_value"]) for row in attributes
    } == {
        (node.id, name): _value(" ".join(value.split()))
        for node in nodes
        for name, value in zip(node.attributes[::2], node.attributes[1::2], strict=True)
    }
    return own


def _value(text):
    return (text, number_of(text), None) if len(text) <= 80 else (None, None, text)


def index_rows(own):
    """The terms of each row that has words, from the words of a document's rows."""
    rows = [(row, found) for row, found in own.items() if found]
    return {
        row: [
            *found,
            *("¦" + following[0] for _, following in rows[number + 1 : number + 2]),
            *(["¦¦"] if any("…" in word for word in found) else []),
        ]
        for number, (row, found) in enumerate(rows)
    }


def value_counts(row):
    is_long, is_number = row["value"] is None, row["number"] is not None
    return {"long": is_long, "numbers": is_number, "non_numbers": not (is_long or is_number)}


def structure_counts(tags, attributes):
    counts = {}
    for tag in tags:
        counts.setdefault(tag["path"], Counter()).update(
            count=1,
            with_text=tag["has_text"],
            repeated=tag["position"] > 1,
            apart=tag["words"] is not None,
            **value_counts(tag),
            word_count=tag["word_count"],
        )
    for row in attributes:
        counts.setdefault(row["path"], Counter()).update(count=1, **value_counts(row))
    return counts
