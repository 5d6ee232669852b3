"""Reads bytes or files, and spells the events out in a form that tests can compare."""

from itertools import chain, groupby

from sgmlstore.readers.events import Findings, ReadOptions, Verbatim
from sgmlstore.readers.read import read
from sgmlstore.readers.sources import find_sources


class Read:
    """All that reading gives. A str is content, under `name`; a Path is a file."""

    def __init__(self, content, name="sample", **options):
        content = content.encode() if isinstance(content, str) else content
        (source,) = find_sources(content, name if isinstance(content, bytes) else None)
        findings = Findings()
        self.documents = []
        for document in read(source, ReadOptions(**options), findings):
            self.syntax = document.syntax
            self.documents.append(joined(chain.from_iterable(document.events)))
        self.findings, self.notes = findings, findings.notes

    @property
    def events(self):
        return list(chain.from_iterable(self.documents))

    @property
    def content(self):
        """The events of elements and text alone."""
        return joined(event for event in self.events if not isinstance(event, Verbatim))

    @property
    def text(self):
        return "".join(event for event in self.events if isinstance(event, str))

    @property
    def verbatim(self):
        return "".join(event.markup for event in self.events if isinstance(event, Verbatim))

    @property
    def tree(self):
        """Such as `a[id=1](b('text') c)`, with white space collapsed."""
        levels = [[]]
        for event in self.content:
            if isinstance(event, tuple):
                pairs = zip(event[1][::2], event[1][1::2], strict=True)
                levels[-1].append(event[0] + "".join(f"[{name}={value}]" for name, value in pairs))
                levels.append([])
            elif isinstance(event, str):
                levels[-1] += [f"'{' '.join(event.split())}'"] if event.strip() else []
            elif children := levels.pop():
                levels[-1][-1] += f"({' '.join(children)})"
        return " ".join(levels[0])


def joined(events):
    """The events with neighbouring pieces of text as one."""
    result = []
    for is_text, group in groupby(events, lambda event: isinstance(event, str)):
        run = list(group)
        result += ["".join(run)] if is_text else run
    return result


def write(folder, files):
    """Write the files, and give the path of the first."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(files))
