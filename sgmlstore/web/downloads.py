"""Rows as a file for the browser to save."""

import codecs
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile

from flask import Response, send_file

from sgmlstore.errors import Error
from sgmlstore.formats import Row, save

# Each format's file ending and media type. Markup goes as plain text, which no browser runs.
DOWNLOADS = {
    "csv": ("csv", "text/csv"),
    "json": ("json", "application/json"),
    "jsonl": ("jsonl", "application/jsonl"),
    "parquet": ("parquet", "application/vnd.apache.parquet"),
    "markup": ("txt", "text/plain"),
}


def download(
    stem: str, format: str, columns: Sequence[str], rows: Iterable[Row], kinds: Sequence[str] = ()
) -> Response:
    """The file is written whole before it is sent, so a failure is an error answer and never a short file."""
    ending, media_type = DOWNLOADS[format]
    with ExitStack() as unless_sent:
        try:
            file = unless_sent.enter_context(TemporaryFile())
            # Without a byte order mark, Excel reads a CSV file in the system's old code page.
            file.write(codecs.BOM_UTF8 if format == "csv" else b"")
            save(file, format, columns, rows, kinds=kinds)
            file.seek(0)
        except OSError as error:
            raise Error(f"cannot write the file in the temporary folder: {error.strerror}") from None
        unless_sent.pop_all()
    response = send_file(file, media_type, as_attachment=True, download_name=f"{stem}.{ending}")
    response.headers["Cache-Control"] = "no-store"
    return response
