"""What the readers of XML, HTML and SGML without a DTD tell the user about one file."""

from sgmlstore.readers.events import Findings, ReadOptions
from sgmlstore.readers.repairs import Repairs


class Notes:
    """Gathers repairs as the SGML reader does, from readers that know the place of each."""

    def __init__(self, options: ReadOptions, findings: Findings) -> None:
        self._strict = options.strict
        self._findings = findings
        self._place = ("", 0)
        self._repairs: Repairs | None = None
        self._remarks: dict[str, str] = {}

    def repair(self, fault: str, subject: str, remedy: str, file: str, line: int) -> None:
        self._place = file, line
        self._repairs = self._repairs or Repairs(self._strict, lambda: self._place)
        self._repairs.add(fault, subject, remedy)

    def unknown_entity(self, name: str, file: str, line: int) -> None:
        self.repair("an unknown entity", f"&{name};", "kept as text", file, line)

    def remark(self, message: str, place: str) -> None:
        """Say something, once, that is no fault of the file."""
        self._remarks.setdefault(message, f"{place}: {message}")

    def finish(self) -> None:
        self._findings.notes += self._repairs.summary() if self._repairs else ()
        self._findings.notes += self._remarks.values()
