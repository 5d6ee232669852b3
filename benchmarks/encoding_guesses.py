"""How often an undeclared encoding is guessed right, on GNOME's translated help saved in old encodings.

python benchmarks/encoding_guesses.py /usr/share/help    (Debian's gnome-user-docs)
"""

import re
import sys
from collections import Counter
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers.decoding.text import decode
from sgmlstore.readers.options import Findings
from sgmlstore.sources.source import Source

GROUPS = {
    "Western European": ("C ca da de es fi fr it nl pt sv", "cp1252"),
    "Japanese": ("ja", "cp932 euc_jp"),
    "Korean": ("ko", "cp949"),
    "Chinese": ("zh_CN", "gbk"),
    "Cyrillic": ("ru uk sr", "cp1251 koi8_r"),
    "Greek": ("el", "cp1253"),
    "Central European": ("cs hr hu pl", "cp1250 iso8859_2"),
    "Turkish": ("tr", "cp1254"),
    "Baltic": ("lt lv", "cp1257"),
}


def outcome(content: bytes, encoding: str) -> str:
    try:
        text = "".join(decode(Source.of_bytes("page", content), None, Findings()))
    except ReadError:
        return "refused"
    return "right" if text == content.decode(encoding) else "wrong"


def main(folder: Path) -> None:
    print("| Text | Files | Right | Refused | Wrong |\n| --- | ---: | ---: | ---: | ---: |")
    for group, (languages, encodings) in GROUPS.items():
        counts: Counter[str] = Counter()
        for language in languages.split():
            for path in sorted((folder / language).glob("*/*.page")):
                page = re.sub(r"<\?xml.*?\?>", "", path.read_text("utf-8"))
                for encoding in encodings.split():
                    content = page.encode(encoding, "xmlcharrefreplace")
                    if not content.isascii():
                        counts[outcome(content, encoding)] += 1
        print(f"| {group} | {counts.total()} | {counts['right']} | {counts['refused']} | {counts['wrong']} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
