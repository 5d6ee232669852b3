"""The pieces of most worth that fit a number of characters: a knapsack in which every cut has a price."""

from dataclasses import dataclass

import numpy as np

from sgmlstore.ranking.finding import Span

_NOTHING = -np.inf


@dataclass(slots=True)
class Piece:
    """A span of the text that is shown whole or not at all. Only a cut within a sentence has a price."""

    start: int
    end: int
    length: int
    worth: float
    cut_before: float = 0
    cut_after: float = 0


def pack(pieces: list[Piece], budget: int, ellipsis: int, jump: float) -> list[Span]:
    """The best runs of these pieces, which are in order.

    An ellipsis of the given length stands between runs, and before the first if that begins with a cut;
    one character marks a cut after the last. Every run but the first costs `jump` in worth.
    """
    pieces = [piece for piece in pieces if piece.length <= budget]
    # The most worth within so many characters: with this piece as the last, and with only pieces before it.
    taken = np.full((len(pieces), budget + 1), _NOTHING)
    closed = np.full((len(pieces) + 1, budget + 1), _NOTHING)
    best, last, room = _NOTHING, -1, 0
    for number, piece in enumerate(pieces):
        before = np.full(budget + 1, _NOTHING)
        np.subtract(closed[number, :-ellipsis], jump, out=before[ellipsis:])
        opening = before[ellipsis if piece.cut_before else 0 :]
        np.maximum(opening, 0, out=opening)
        before -= piece.cut_before
        if number and pieces[number - 1].end == piece.start:
            np.maximum(before, taken[number - 1], out=before)
        np.add(before[: -piece.length], piece.worth, out=taken[number, piece.length :])
        np.maximum(closed[number], taken[number] - piece.cut_after, out=closed[number + 1])
        usable = budget - bool(piece.cut_after)
        if (worth := taken[number, usable] - piece.cut_after) > best:
            best, last, room = worth, number, usable

    runs: list[Span] = []
    while last >= 0:
        end = pieces[last].end
        while True:
            piece = pieces[last]
            worth, room = taken[last, room], room - piece.length
            if not (
                last and pieces[last - 1].end == piece.start and taken[last - 1, room] + piece.worth == worth
            ):
                break
            last -= 1
        runs.append((piece.start, end))
        room -= ellipsis
        if room < 0 or closed[last, room] <= jump:
            break
        last = int(closed[: last + 1, room].argmax()) - 1
    return runs[::-1]
