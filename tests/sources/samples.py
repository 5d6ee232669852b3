"""Small files and archives to load."""

import io
import tarfile
import zipfile


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def write(folder, files):
    """Writes the files, and gives the path of the first."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder / next(iter(files))


class _Pipe(io.BytesIO):
    def seek(self, *arguments):
        raise OSError("not seekable")


def zipped(files, method=zipfile.ZIP_DEFLATED, streamed=False):
    """A streamed zip has each member's sizes after its data, as those that servers make on the fly do."""
    file = _Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def tarred(files, links=None):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
        for name, target in (links or {}).items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
    return file.getvalue()


def warc_record(address, body, *headers, status="200 OK", kind="response"):
    lines = [f"HTTP/1.1 {status}", *(headers or ["Content-Type: text/html"]), "", ""]
    block = "\r\n".join(lines).encode() + as_bytes(body)
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"
