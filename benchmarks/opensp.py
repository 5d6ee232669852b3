"""Compares the SGML reader with OpenSP: elements, attributes and text, white space included."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from sgmlstore.readers.decoding.text import decode
from sgmlstore.readers.entities import entity_text
from sgmlstore.readers.markup import events_of
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.sgml.document import read_sgml
from sgmlstore.sources.source import Source

_ESCAPE = re.compile(r"\\\|(.*?)\\\||\\([0-7]{3})|\\[#%](\d+);|\\(.)")
# Where a short reference map makes an accent of a typed ^ or ~, the reader keeps what was typed.
# OpenSP reads the backslash and the tilde of EUC-JP as a yen sign and an overline.
_LOOKALIKES = str.maketrans("ˆ˜¥‾", "^~\\~")


class Tokens(str):
    """An attribute value that OpenSP gives in upper case and the reader as it is written."""

    def __eq__(self, other):
        return self.upper() == other.upper()

    __hash__ = None


@dataclass
class Case:
    """A line of a corpus's manifest."""

    path: Path
    is_valid: bool
    command: list[str]
    environment: dict[str, str]
    options: ReadOptions


def manifest(folder):
    """The cases that are read as SGML. HTML is read as browsers read it."""
    for line in (folder / "manifest.jsonl").read_text().splitlines():
        entry = json.loads(line)
        if not entry["file"].startswith("html/"):
            words = shlex.split(entry["opensp"])
            start = words.index("onsgmls")
            environment = dict(word.split("=") for word in words[:start])
            # The manifest gives the encoding that OpenSP is told, which is not always the file's own.
            options = ReadOptions(
                encoding=environment.get("SP_ENCODING"),
                catalogs=tuple(str(folder / words[at + 1]) for at, word in enumerate(words) if word == "-c"),
                include=tuple(word[2:] for word in words if word.startswith("-i")),
            )
            yield Case(folder / entry["file"], entry["valid"], words[start:], environment, options)


def run_opensp(command, folder, environment):
    environment = {**os.environ, "SGML_CATALOG_FILES": "", **environment}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)


def opensp_items(output):
    """What onsgmls printed, as start tags (name, attributes), text, and None for each end."""
    items, attributes = [], {}
    for line in output.decode(errors="replace").split("\n"):
        code, rest = line[:1], line[1:]
        if code == "A":
            name, kind, value = [*rest.split(" ", 2), ""][:3]
            if kind != "IMPLIED":
                attributes[name.lower()] = _unescape(value) if kind == "CDATA" else Tokens(_unescape(value))
        elif code == "(":
            items.append((rest.lower(), attributes))
        elif code == ")":
            items.append(None)
        elif code == "-":
            _add_text(items, _unescape(rest))
        if code in "(-)&":
            attributes = {}
    return items


def reader_markup(path, options, findings):
    text = decode(Source.of_file(path), options.encoding, findings)
    return b"".join(chunk.markup for chunk in read_sgml(text, text.source, text.encoding, options, findings))


def reader_events(path, options, findings):
    return list(events_of(reader_markup(path, options, findings).decode()))


def reader_items(events):
    items = []
    for event in events:
        if isinstance(event, tuple):
            names, values = event[1][::2], event[1][1::2]
            pairs = zip(names, values, strict=True)
            items.append(
                (event[0].lower(), {name.lower(): value.translate(_LOOKALIKES) for name, value in pairs})
            )
        elif isinstance(event, str):
            _add_text(items, event.translate(_LOOKALIKES))
        elif not event:
            items.append(None)
    return items


def difference(ours, theirs):
    """Where two lists of items first differ; empty if they do not."""
    for index, (our, their) in enumerate(zip_longest(ours, theirs, fillvalue=0)):
        if our != their:
            if isinstance(our, str) and isinstance(their, str):
                start = max(0, next(at for at, (a, b) in enumerate(zip_longest(our, their)) if a != b) - 30)
                our, their = our[start : start + 70], their[start : start + 70]
            before = ours[max(0, index - 3) : index]
            return f"item {index}: {our!r:.200} against {their!r:.200}, after {before!r:.300}"
    return ""


def compare(case, folder):
    """The difference between the reader and OpenSP on a case, and the reader's notes."""
    findings = Findings()
    ours = reader_items(reader_events(case.path, case.options, findings))
    theirs = opensp_items(run_opensp(case.command, folder, case.environment).stdout)
    if len(set(re.findall(rb"\r\n|\r|\n", case.path.read_bytes()))) > 1:
        # In a file with mixed line ends OpenSP counts each CRLF twice.
        ours, theirs = _without_line_ends(ours), _without_line_ends(theirs)
    return difference(ours, theirs), findings.notes


def _without_line_ends(items):
    return [
        item.replace("\n", "") if isinstance(item, str) else item for item in items if not _is_line_ends(item)
    ]


def _is_line_ends(item):
    return isinstance(item, str) and not item.strip("\n")


def _add_text(items, text):
    if items and isinstance(items[-1], str):
        items[-1] += text
    elif text:
        items.append(text)


def _unescape(text):
    return _ESCAPE.sub(_unescaped, text).translate(_LOOKALIKES)


def _unescaped(match):
    system_data, octal, decimal, letter = match.groups()
    if system_data is not None:
        return (system_data.startswith("[") and entity_text(system_data.strip("[ ]"))) or system_data
    if letter:
        return "\n" if letter == "n" else letter
    # onsgmls prints record starts in CDATA entities, and says that applications should drop them.
    return "" if octal == "012" else chr(int(octal, 8) if octal else int(decimal))
