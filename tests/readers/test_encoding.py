import io
import re

import pytest

from sgmlstore.errors import ReadError
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.read import read_markup
from sgmlstore.sources.source import Source
from sgmlstore.sources.streams import BLOCK_BYTES
from tests.readers.reading import Read, write

JAPANESE = "ポンプを止めてから、赤いバルブをゆっくり閉じてください。水が残っていると凍ります。"
KOREAN = (
    "펌프를 멈춘 다음 빨간 밸브를 천천히 닫으십시오. 물이 남아 있으면 겨울에 얼어서 관이 터질 수 있습니다."
)
CHINESE = "请先停止水泵，然后慢慢关闭红色阀门。如果管道里还有水，冬天就会结冰，这个问题需要我们注意。"
TAIWANESE = "請先停止水泵，然後慢慢關閉紅色閥門。如果管道裡還有水，冬天就會結冰。"
RUSSIAN = (
    "Остановите насос, а затем медленно закройте красный вентиль. Если в трубе останется вода, она замёрзнет."
)
POLISH = "Zatrzymaj pompę, a następnie powoli zamknij zawór. Jeśli zostanie woda, może zamarznąć złączka."
CZECH = "Příliš žluťoučký kůň úpěl ďábelské ódy. Před zapnutím tiskárny zkontrolujte, zda jsou válce čisté."
TURKISH = "Pompayı durdurun, ardından kırmızı vanayı yavaşça kapatın. Soğukta boruda kalan su donar."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (JAPANESE, "cp932"),
        (JAPANESE, "euc_jp"),
        (KOREAN, "euc_kr"),
        (CHINESE, "gbk"),
        (TAIWANESE, "big5"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8_r"),
        (POLISH, "cp1250"),
        (POLISH, "iso8859_2"),
        (CZECH, "cp1250"),
        (CZECH, "iso8859_2"),
        (TURKISH, "cp1254"),
        ("Arrêtez la pompe, puis fermez la vanne à côté de l’évier.", "cp1252"),
        ("Søren Müller paid £5", "cp1252"),
        ("Café", "latin-1"),
        ("Copyright © 1996. Thanks to Zoltán Kovács és László", "latin-1"),
        ("Café — 5% off", "cp1252"),
        ("José Peña, 20°C ± 2", "cp1252"),
    ],
)
def test_an_undeclared_encoding_is_guessed_and_told(text, encoding):
    read = Read(f"<p>{text}</p>".encode(encoding))
    assert read.text == text
    assert "read as" in read.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "iso2022_jp"])
def test_an_encoding_that_shows_itself_needs_no_note(encoding):
    read = Read(f"<p>{JAPANESE}</p>".encode(encoding))
    assert (read.text, read.notes) == (JAPANESE, [])


def test_a_doubtful_encoding_is_refused_until_it_is_named():
    content = "<p>東京都</p>".encode("euc_jp")
    with pytest.raises(ReadError, match=r"in doubt.*--encoding"):
        Read(content)
    assert Read(content, encoding="EUC-JP").text == "東京都"


def test_a_first_odd_byte_may_come_late():
    filler = "<p>plain</p>\n" * (BLOCK_BYTES // 4)
    assert Read(f"<a>{filler}<p>{RUSSIAN}</p></a>".encode("cp1251")).text.endswith(RUSSIAN)


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [("Shift_JIS", "cp932", "①髙"), ("euc-jp", "euc_jis_2004", "①円"), ("ISO-8859-1", "latin-1", "Ã©\x92")],
)
def test_xml_is_read_as_it_declares(label, encoding, text):
    assert Read(f'<?xml version="1.0" encoding="{label}"?><a>{text}</a>'.encode(encoding)).text == text


def test_a_declaration_that_cannot_be_true_is_passed_over(sqlite_store):
    assert Read('<?xml version="1.0" encoding="utf-16"?><a>é</a>').text == "é"
    sqlite_store.load(io.StringIO('<?xml version="1.0" encoding="latin1"?><a>é</a>'), name="text")
    assert ">é<" in sqlite_store.export("text")


def test_a_meta_tag_counts_unless_the_page_is_utf8():
    page = '<meta http-equiv=Content-Type content="text/html; charset=iso-8859-1"><p>“é”'
    assert Read(page.encode("cp1252"), "a.html").text == Read(page, "a.html").text == "“é”"
    assert Read("<meta charset=koi8-r>да".encode("koi8_r"), "a.html").text == "да"


def test_a_header_line_can_name_the_encoding():
    assert Read("CHARSET:1251\n\n<A><B>да</A>".encode("cp1251")).text == "да"


def test_damaged_utf8_is_refused_at_its_line_and_never_read_as_latin():
    with pytest.raises(ReadError, match=r"sample:3: the byte 0xE9 is not valid utf-8.*--encoding"):
        Read("<a>\nnaïve café\n".encode() + b"caf\xe9</a>")


def test_bad_bytes_in_html_are_replaced_and_reported():
    page = "<p>naïve café ".encode() + b"\xff"
    read = Read(page, "a.html")
    assert read.text == "naïve café \ufffd"
    assert "0xFF" in read.notes[0]
    with pytest.raises(ReadError, match="0xFF"):
        Read(page, "a.html", strict=True)


@pytest.mark.parametrize("label", ["klingon", "zlib", "utf-7", "unicode_escape"])
def test_what_is_no_character_set_is_refused(label):
    with pytest.raises(ReadError, match="is not known"):
        Read(f'<?xml version="1.0" encoding="{label}"?><a/>')


def test_a_short_entity_takes_the_encoding_of_its_document(tmp_path):
    document = '<?xml version="1.0" encoding="euc-jp"?><!DOCTYPE a [<!ENTITY e SYSTEM "e.ent">]><a>&e;</a>'
    assert Read(write(tmp_path, {"a.xml": document, "e.ent": "東京都".encode("euc_jp")})).text == "東京都"


@pytest.mark.parametrize(
    ("text", "encoding"), [(TURKISH, "cp1254"), (POLISH, "iso8859_2"), ("Café", "cp1252")]
)
def test_sgml_with_a_doctype_is_guessed_like_any_file(text, encoding):
    assert Read(f"<!doctype a [<!element a - - (#pcdata)>]><a>{text}</a>".encode(encoding)).text == text


@pytest.mark.parametrize(
    ("start", "content", "text"),
    [
        ('<meta charset="euc-jp">', b"\xfc\xe2\xa1\xc1", "髙～"),
        ('<meta charset="big5">', b"\x87\x40\x88\x62", "䏰Ê̄"),
        ('<meta charset="gbk">', b"\x80\xa8\xbc", "€ḿ"),
        ('<meta charset="tis-620">', b"\x93\xa1\x94", "“ก”"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', b"\x93\xe9\x94", "“é”"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><meta charset="koi8-r">', b"\xc4\xc1", "да"),
        (f"<!--{' ' * 2_000}--><meta charset=koi8-r>", b"\xc4\xc1", "да"),
    ],
)
@pytest.mark.parametrize("name", ["a.html", "page"])
def test_a_page_is_decoded_as_browsers_decode_it(start, content, text, name):
    declaration, _, meta = start.rpartition("?>")
    page = f"{declaration and declaration + '?>'}<html>{meta}<p>".encode() + content
    read = Read(page, name)
    assert (read.text, read.notes) == (text, [])


def test_the_http_charset_ranks_between_the_option_and_the_page():
    def text(charset, **options):
        source = Source.of_bytes("a.html", b"<meta charset=koi8-r>\xe4\xe0")._replace(charset=charset)
        (chunk,) = read_markup(source, ReadOptions(**options), Findings())
        return re.sub("<.*?>", "", chunk.markup.decode())

    assert [text("windows-1251"), text("klingon"), text("us-ascii"), text("cp1251", encoding="latin1")] == [
        "да",
        "ДЮ",
        "ДЮ",
        "äà",
    ]


def test_a_first_escape_of_iso_2022_may_come_late():
    filler = "<p>plain</p>\n" * (BLOCK_BYTES // 4)
    assert Read(f"<a>{filler}<p>{JAPANESE}</p></a>".encode("iso2022_jp")).text.endswith(JAPANESE)
