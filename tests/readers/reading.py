"""Reads bytes or files, and gives the markup in a form that tests can compare."""

from itertools import chain, groupby

from sgmlstore.readers.markup import Verbatim, events_of
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.read import read_markup
from sgmlstore.sources.source import Source


class Read:
    """All that reading gives. A str is content, under `name`; a Path is a file."""

    def __init__(self, content, name="sample", **options):
        content = content.encode() if isinstance(content, str) else content
        source = Source.of_bytes(name, content) if isinstance(content, bytes) else Source.of_file(content)
        findings = Findings()
        self.chunks = list(read_markup(source, ReadOptions(**options), findings))
        self.syntax, self.documents = self.chunks[0].syntax, documents_of(self.chunks)
        self.findings, self.notes = findings, findings.notes

    @property
    def markup(self):
        return b"".join(chunk.markup for chunk in self.chunks).decode()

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


def documents_of(chunks):
    """The events of each document. Each chunk is read alone, so it must hold whole tokens."""
    documents, events = [], []
    for chunk in chunks:
        events += events_of(chunk.markup.decode())
        if chunk.ends_document:
            documents.append(joined(events))
            events = []
    assert not events
    return documents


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
