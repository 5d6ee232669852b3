"""The rows of the text table, with their terms in the word index (see word_index/terms.py)."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from sgmlstore.storage.shredding.columns import Array, Columns, objects
from sgmlstore.storage.shredding.nesting import OPEN, Nesting
from sgmlstore.storage.shredding.split_words import MOST_PARTS, Junction, SplitWord
from sgmlstore.storage.word_index.terms import JOIN_START, JOINT, LONG_WORD, SEAM
from sgmlstore.text.words import CUT, continuation, open_word

_NO_JUNCTION = Junction(OPEN, 0)


def with_seams(word_strings: Array, documents: Array) -> Array:
    """The usual terms of consecutive rows that have words: their own, and the document's next word."""
    strings = word_strings.tolist()
    seamed = [f"{own}{SEAM}{after.partition(' ')[0]} " for own, after in pairwise(strings)]
    terms = objects(seamed + strings[-1:])
    lasts = np.flatnonzero(documents[1:] != documents[:-1])
    terms[lasts] = word_strings[lasts]
    return terms


def packed_terms(terms: Array) -> bytes:
    """The terms of several rows in UTF-8, with a NUL after those of each row."""
    return "\0".join([*terms.tolist(), ""]).encode()


class TextRows:
    """Takes rows as they come, and gives them back once nothing that follows can change their terms."""

    def __init__(self) -> None:
        self._waiting = Columns()  # rows that have words
        self._wordless = Columns()
        self._open_end = ""  # of the word that the next row could go on with
        self._junction = _NO_JUNCTION  # the outermost tag since the last row with words
        self._word: SplitWord | None = None  # one that may get more parts
        # By id: rows whose last word goes on, terms to follow a row's usual ones, and join rows.
        self._jointed: set[int] = set()
        self._more_terms: dict[int, str] = defaultdict(str)
        self._joins: dict[tuple[int, int], str] = defaultdict(str)  # with the document

    def add(self, nesting: Nesting, rows: Columns, touches: Array) -> None:
        """Rows have an `id`, a `document`, a `text`, and the `words` and `word_count` of that text alone.

        A row that continues the last word of the row before it gets `goes_on` here, and its words are redone.
        """
        rows["goes_on"] = goes_on = self._find_continuations(rows, touches)
        has_words, first_new = rows["word_count"] > 0, self._waiting.size
        self._wordless = rows.take(~has_words)
        self._waiting = waiting = self._waiting.followed_by(rows.take(has_words))
        for row in (np.flatnonzero(goes_on[has_words]) + first_new).tolist():
            self._add_part(row, self._junction_between(nesting, *waiting["id"][row - 1 : row + 1].tolist()))
        if waiting.size:
            stop = nesting.first_id + nesting.pieces.size
            self._junction = self._outermost_tag(nesting, int(waiting["id"][-1]), stop)

    def take_finished(self, open_document: int) -> Columns:
        """Rows in order, with their `terms`. `is_plain` tells where those follow from the rows' text."""
        waiting, word = self._waiting, self._word
        ids, stop = waiting["id"], waiting.size
        is_open = stop > 0 and waiting["document"][-1] == open_document
        if word and not (is_open and word.rows[-1] == ids[-1] and waiting["word_count"][-1] == 1):
            self._end_word()
        if is_open:
            # A word that begins in the last row adds terms to the row before it.
            first_open = np.searchsorted(ids, self._word.rows[0]) if self._word else stop - 1
            stop = max(int(first_open) - 1, 0)
        done, self._waiting = waiting.take(slice(stop)), waiting.take(slice(stop, None))
        terms = with_seams(waiting["words"], waiting["document"])[:stop]
        rows = _text_rows(done, terms).followed_by(_text_rows(self._wordless, self._wordless["words"]))
        self._add_unusual_terms(rows, done)
        first_waiting = int(ids[stop]) if stop < len(ids) else OPEN
        rows = rows.followed_by(self._take_join_rows(first_waiting))
        return rows.take(np.argsort(rows["id"], kind="stable"))

    def _find_continuations(self, rows: Columns, touches: Array) -> Array:
        texts, goes_on = rows["text"], np.zeros(rows.size, bool)
        open_end, open_end_of = self._open_end, -1
        for row in np.flatnonzero(touches).tolist():
            if row - 1 != open_end_of:
                open_end = open_word(texts[row - 1])
            if found := continuation(open_end, texts[row]):
                goes_on[row], rows["words"][row], rows["word_count"][row] = (
                    True,
                    " ".join(found) + " ",
                    len(found),
                )
            open_end, open_end_of = open_word(texts[row], open_end), row
        self._open_end = open_end if open_end_of == rows.size - 1 else open_word(texts[-1])
        return goes_on

    def _outermost_tag(self, nesting: Nesting, after: int, before: int) -> Junction:
        """Among the tags between two ids, of which the first may lie in an earlier batch."""
        found = self._junction if after < nesting.first_id else _NO_JUNCTION
        between = slice(max(after + 1 - nesting.first_id, 0), before - nesting.first_id)
        steps = nesting.steps[between]
        if steps.any():
            depths = np.where(steps == 0, OPEN, nesting.depths[between] - (steps > 0))
            place = int(depths.argmin())
            found = min(found, Junction(int(depths[place]), nesting.first_id + between.start + place))
        return found

    def _junction_between(self, nesting: Nesting, after: int, before: int) -> Junction:
        found = self._outermost_tag(nesting, after, before)
        # Where only a comment parts two rows, they have the same elements around them.
        return (
            found
            if found != _NO_JUNCTION
            else Junction(int(nesting.depths[before - nesting.first_id]), before)
        )

    def _add_part(self, row: int, junction: Junction) -> None:
        ids, words, documents = (self._waiting[name] for name in ("id", "words", "document"))
        previous, is_single = int(ids[row - 1]), self._waiting["word_count"][row - 1] == 1
        word = self._word
        if not (word and word.rows[-1] == previous and is_single and len(word.parts) < MOST_PARTS):
            self._end_word()
            follows = is_single and row > 1 and documents[row - 2] == documents[row]
            last_word = words[row - 1][:-1].rpartition(" ")[2]
            row_before = int(ids[row - 2]) if follows else None
            word = self._word = SplitWord(int(documents[row]), [last_word], [previous], row_before)
        word.parts.append(words[row].partition(" ")[0])
        word.rows.append(int(ids[row]))
        word.junctions.append(junction)
        self._jointed.add(previous)

    def _end_word(self) -> None:
        if self._word is None:
            return
        self._more_terms[self._word.rows[-1]] += (
            ""  # marks the row: its first word may not follow from its text
        )
        for joined, join_row, leading_rows in self._word.joins():
            for row in leading_rows:
                self._more_terms[row] += f"{JOIN_START}{joined} "
            terms = f"{SEAM} {joined} " + f"{LONG_WORD} " * (CUT in joined)
            if join_row in self._word.rows:
                self._more_terms[join_row] += terms
            else:
                self._joins[join_row, self._word.document] += terms
        self._word = None

    def _add_unusual_terms(self, rows: Columns, done: Columns) -> None:
        """`rows` begin with those of `done`."""
        ids, words, terms = done["id"], done["words"], rows["terms"]
        for row_id in ids[np.array([CUT in own for own in words.tolist()], bool)].tolist():
            self._more_terms[row_id] += f"{LONG_WORD} "
        for row in np.flatnonzero(np.isin(ids, [*self._jointed, *self._more_terms])).tolist():
            row_id, own = int(ids[row]), words[row]
            joint = f"{JOINT} " * (row_id in self._jointed)
            terms[row] = own + joint + terms[row][len(own) :] + self._more_terms.pop(row_id, "")
            rows["is_plain"][row] = False
            self._jointed.discard(row_id)

    def _take_join_rows(self, before: int) -> Columns:
        keys = [key for key in self._joins if key[0] < before]
        ids, documents = np.array(keys, np.int64).reshape(-1, 2).T
        terms = objects([self._joins.pop(key) for key in keys])
        empty = np.full(len(keys), "", object)
        return Columns(
            id=ids,
            document=documents,
            text=empty,
            terms=terms,
            is_plain=np.zeros(len(keys), bool),
        )


def _text_rows(rows: Columns, terms: Array) -> Columns:
    kept = {name: rows[name] for name in ("id", "document", "text")}
    return Columns(kept, terms=terms, is_plain=np.ones(rows.size, bool))
