"""Reading SGML from a string, and events in a form that is easy to assert on."""

from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.sgml.document import read_sgml
from sgmlstore.sources.source import Source
from tests.readers.reading import documents_of


def documents(text, folder=None, findings=None, **options):
    chunks = [text] if isinstance(text, str) else text
    source = Source("doc.sgml", folder and folder / "doc.sgml")
    return documents_of(read_sgml(chunks, source, "utf-8", ReadOptions(**options), findings or Findings()))


def written_out(events):
    """The tree with every tag written out, and nothing escaped."""
    pieces, names = [], []
    for event in events:
        if isinstance(event, tuple):
            name, attributes = event
            names.append(name)
            pairs = zip(attributes[::2], attributes[1::2], strict=True)
            pieces.append(f"<{name}{''.join(f' {key}={value}' for key, value in pairs)}>")
        elif isinstance(event, str):
            pieces.append(event)
        elif event is None:
            pieces.append(f"</{names.pop()}>")
        elif event is False:
            names.pop()
    return "".join(pieces)


def tree(text, folder=None, findings=None, **options):
    (events,) = documents(text, folder, findings, **options)
    return written_out(events)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
