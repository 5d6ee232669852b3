"""The patterns of LIKE."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from sgmlstore.dql.operands.parameters import storable
from sgmlstore.dql.syntax.limits import MAX_PATTERN
from sgmlstore.dql.syntax.nodes import Mistake, Node


class Like(NamedTuple):
    """Pieces of plain text, with one wildcard between each two."""

    pieces: tuple[str, ...]
    wildcards: str

    def written(self, escaped: Callable[[str], str], any_text: str, any_character: str) -> str:
        marks = [any_text if wildcard == "%" else any_character for wildcard in self.wildcards]
        parts = zip(self.pieces, [*marks, ""], strict=True)
        return "".join([escaped(piece) + mark if piece else mark for piece, mark in parts])

    @property
    def is_infix(self) -> bool:
        """Whether a text matches as soon as any part of it does."""
        return self.wildcards[:1] == self.wildcards[-1:] == "%" and not self.pieces[0] and not self.pieces[-1]


def check_pattern_length(pattern: str, node: Node) -> None:
    if len(pattern) > MAX_PATTERN:
        raise Mistake(f"the pattern has {len(pattern):,} characters; the limit is {MAX_PATTERN:,}", node)


def parse_like(pattern: str, escape: str | None, lowered: bool, node: Node) -> Like:
    check_pattern_length(pattern, node)
    if escape is not None and len(escape) != 1:
        raise Mistake("ESCAPE takes one character", node)
    pieces, wildcards = [""], ""
    escaped = f"{re.escape(escape)}.?|" if escape else ""
    for place, part in enumerate(re.split(f"(?s)({escaped}[%_])", storable(pattern))):
        if place % 2 == 0:
            pieces[-1] += part
        elif part == escape:
            raise Mistake("the pattern ends in its escape character", node)
        elif len(part) == 2:
            pieces[-1] += part[1]
        elif part == "_" or pieces[-1] or not wildcards.endswith("%"):
            pieces.append("")
            wildcards += part
    return Like(tuple(piece.lower() if lowered else piece for piece in pieces), wildcards)
