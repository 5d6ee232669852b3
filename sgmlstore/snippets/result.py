"""Stage 5: the snippet itself."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True, slots=True)
class Snippet:
    """`spans` are the start and end of each match in `text`; `elements` the ids of the elements it quotes."""

    text: str
    spans: list[tuple[int, int]]
    elements: list[int]

    def parts(self) -> Iterator[tuple[str, bool]]:
        """The text in pieces, each with whether it is a match."""
        done = 0
        for start, end in self.spans:
            yield self.text[done:start], False
            yield self.text[start:end], True
            done = end
        yield self.text[done:], False

    @property
    def html(self) -> str:
        """The text, escaped, with each match in `<mark>`."""
        return "".join(
            f"<mark>{escape(part)}</mark>" if match else escape(part) for part, match in self.parts()
        )

    def __str__(self) -> str:
        return self.text
