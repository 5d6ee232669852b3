"""The text and word rules, written plainly and slowly, and what they say the tables must hold."""

from collections import Counter
from dataclasses import dataclass, field

from sgmlstore.readers.markup import Verbatim
from sgmlstore.storage.constants import is_short
from sgmlstore.storage.shredding import split_words
from sgmlstore.text.characters import is_letter_or_digit
from sgmlstore.text.numbers import number_of
from sgmlstore.text.roles import Role, Spacing, vocabulary_named
from sgmlstore.text.words import FOLDING, shortened, without_flags, word_string, words

# Marks in text: the two ends of a container, and a tag with break="no".
OPENS, CLOSES, GLUE = "\x01\x02\x03"


@dataclass(eq=False)
class Node:
    id: int
    name: str
    attributes: dict
    parent: "Node | None"
    content: list = field(default_factory=list)
    end: int = 0

    @property
    def children(self):
        return [item for item in self.content if isinstance(item, Node)]

    @property
    def has_text(self):
        return any(isinstance(item, str) and item.split() for item in self.content)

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
            node = Node(event_id, event[0], dict(zip(event[1][::2], event[1][1::2], strict=True)), here)
            if here:
                here.content.append(node)
            nodes.append(here := node)
        elif isinstance(event, str):
            here.content.append(event)
        elif not isinstance(event, Verbatim):
            here.end, here = event_id, here.parent
    return nodes


def text_of(node, vocabulary):
    text, gap = "", ""
    for character in _marked(node, vocabulary):
        if character.isspace() or character in (OPENS, CLOSES, GLUE):
            gap += character
            continue
        if text and GLUE not in gap:
            text += " " * (
                any(map(str.isspace, gap))
                or (OPENS in gap and is_letter_or_digit(text[-1]))
                or (CLOSES in gap and is_letter_or_digit(character))
            )
        text, gap = text + character, ""
    return text


def _spacing(node, vocabulary):
    return None if node.attributes.get("break") == "no" else vocabulary.spacing(node.name)


def _marked(node, vocabulary):
    text, spacings = "", []
    for item in node.content:
        if isinstance(item, str):
            text += item
            continue
        spacings.append(spacing := _spacing(item, vocabulary))
        if vocabulary.role(item.name) is Role.HIDDEN:
            continue
        if len(spacings) > 1 and Spacing.CONTEXTUAL in spacings[-2:] and not node.has_text:
            text += " "
        is_container = spacing is Spacing.CONTEXTUAL and item.children and not item.has_text
        edges = {None: (GLUE, ""), Spacing.SEPARATES: "  "}.get(
            spacing, (OPENS, CLOSES) if is_container else ("", "")
        )
        text += edges[0] + _marked(item, vocabulary) + edges[1]
    return text


def assert_tables_follow_the_rules(events, document, tags, attributes, texts, index):
    """`tags`, `attributes` and `texts` are the document's rows in id order, with names for their ids."""
    vocabulary = vocabulary_named(document["vocabulary"])
    nodes = build(events, document["first_id"])
    assert (document["root"], document["elements"]) == (nodes[0].id, len(nodes))
    assert document["last_id"] == document["first_id"] + len(events) - 1
    assert [tag["id"] for tag in tags] == [node.id for node in nodes]
    runs = [run for word in _words_in_parts(texts) for run in _indexed_runs(word, nodes)]
    for node, tag in zip(nodes, tags, strict=True):
        text = text_of(node, vocabulary)
        is_hidden = any(vocabulary.role(above.name) is Role.HIDDEN for above in node.upwards())
        inside = [row for row in texts if node.id < row["id"] < node.end]
        assert "".join(row["text"] for row in inside).removeprefix(" ") == ("" if is_hidden else text)
        outermost = [above for above in node.upwards() if above.name == node.name][-1]
        assert (tag["name"], tag["span"]) == (node.name, node.end - node.id)
        assert tag["nest"] == node.id - outermost.id
        assert tag["up"] == (node.id - node.parent.id if node.parent else 0)
        assert (tag["position"], tag["has_text"]) == (node.position(), node.has_text)
        assert tag["is_first"] == bool(node.parent and node.parent.children[0] is node)
        assert tag["path"] == "/".join(above.name for above in reversed(node.upwards()))
        assert (tag["value"], tag["number"]) == _value(text)[:2]
        assert tag["long_value"] == (_value(text)[2] if is_hidden else None)
        assert tag["words"] == (word_string(text) if is_hidden else None)
        # An element that begins with a mark has it as a word, or not, as what it touches decides.
        assert abs(tag["word_count"] - len(words(text))) <= (text[:1] in "\u0301\u00ad\u3099िำ")
        if not is_hidden:
            _assert_words_are_indexed(
                node, runs, [term for row in inside for term in index.get(row["id"], [])]
            )

    assert {
        (row["id"], row["name"]): (row["value"], row["number"], row["long_value"]) for row in attributes
    } == {
        (node.id, name): _value(" ".join(value.split()), attribute=True)
        for node in nodes
        for name, value in node.attributes.items()
    }


def _words_in_parts(texts):
    """Each word of a document as a list of its parts, each with the id of its row."""
    found, so_far = [], ""
    for row in texts:
        so_far += row["text"]
        for number, word in enumerate(without_flags(so_far.translate(FOLDING)).split()):
            found += [[]] * (number == len(found))
            if part := word[sum(len(part) for part, _ in found[number]) :]:
                found[number] = [*found[number], (part, row["id"])]
    return found


def _indexed_runs(word, nodes):
    """The runs of a word's parts that the index has: the short ones, and those that an element has."""
    runs = {
        tuple(word[first : first + size])
        for first in range(len(word))
        for size in range(1, split_words.MOST_JOINED + 1)
    }
    return (runs | {tuple(part for part in word if node.id < part[1] < node.end) for node in nodes}) - {()}


def _assert_words_are_indexed(node, runs, terms):
    inside = [run for run in runs if node.id < run[0][1] and run[-1][1] < node.end]
    expected = [
        shortened("".join(shortened(part) for part, _ in run)) if run[1:] else shortened(run[0][0])
        for run in inside
    ]
    assert sorted(term for term in terms if term[0] not in "¦·") == sorted(expected)


def _value(text, attribute=False):
    return (text, number_of(text), None) if is_short(text, attribute) else (None, None, text)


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
            first=tag["is_first"],
            hidden=tag["words"] is not None,
            **value_counts(tag),
            word_count=tag["word_count"],
        )
    for row in attributes:
        counts.setdefault(row["path"], Counter()).update(count=1, **value_counts(row))
    return counts
