"""Everything that sgmlstore raises on purpose."""

from collections.abc import Sequence
from typing import Any

from sgmlstore.terminal import cell_width


class Error(Exception):
    """The base of all errors. The message names the cause and is fit to show to a user."""


class ReadError(Error):
    """A file that cannot be read as a document."""

    def __init__(self, cause: str, file: str = "", line: int = 0, column: int = 0) -> None:
        super().__init__(cause, file, line, column)
        self.cause, self.file, self.line, self.column = cause, file, line, column

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{place}: {self.cause}" if place else self.cause

    def placed(self, file: str, line: int = 0, column: int = 0) -> "ReadError":
        """The same error with this file and position, unless it names a file already."""
        return self if self.file else type(self)(self.cause, file, line, column)


class LoadError(Error):
    """Some files of a load failed. The others are stored; `report` lists both."""

    def __init__(self, message: str, report: Any = None) -> None:
        # Unpickling, as in a process pool, passes only the message and then restores the attributes.
        super().__init__(message)
        self.report = report


class QueryError(Error):
    """A query that is wrong. If `offset` is known, the message shows that line with a caret.

    For an ambiguous query, `rewrites` has a pair for each reading: its description, and a query for it.
    """

    def __init__(
        self,
        cause: str,
        query: str = "",
        offset: int | None = None,
        length: int = 1,
        rewrites: Sequence[tuple[str, str]] = (),
    ) -> None:
        super().__init__(cause, query, offset, length, rewrites)
        self.rewrites = rewrites
        self.cause, self.query, self.offset, self.length = cause, query, offset, length
        before = query[: offset or 0]
        self.line = before.count("\n") + 1
        self.column = len(before) - before.rfind("\n")

    def __str__(self) -> str:
        return self._with_caret() + "".join(f"\n{meaning}:\n  {query}" for meaning, query in self.rewrites)

    def _with_caret(self) -> str:
        if self.offset is None or not self.query:
            return self.cause
        line = self.query.split("\n")[self.line - 1].rstrip("\r").replace("\t", " ")
        start = max(0, self.column - 61)
        before, marked = line[start : self.column - 1], line[self.column - 1 :][: min(self.length, 60)]
        caret = " " * cell_width(before) + "^" * max(1, cell_width(marked))
        place = f"line {self.line}, column {self.column}"
        return f"{self.cause} ({place})\n  {line[start : self.column + 59]}\n  {caret}"


class QueryTimeout(Error):
    """A query that ran past its time limit and was stopped."""


class QueryCancelled(Error):
    """A query that was stopped from another thread."""


class NotFound(Error):
    """No such document, element or rule."""


class StoreError(Error):
    """The database cannot be opened, is no store, or failed."""


class ExtractionError(Error):
    """Examples from which no rule can be learnt, or a rule that cannot be used."""
