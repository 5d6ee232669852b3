"""XML as common programs export it: slightly malformed, but with nothing to drop or guess."""

import pytest

from sgmlstore.errors import ReadError
from sgmlstore.sources.streams import BLOCK_BYTES
from tests.readers.reading import Read


def read(content, **options):
    return Read(content, "a.xml", **options)


@pytest.mark.parametrize(
    ("written", "character", "note"),
    [
        ("&#55357;&#56842;", "😊", "two surrogates, joined: U+1F60A"),
        ("&#xD83D;&#xde0a;", "😊", "two surrogates, joined: U+1F60A"),
        ("\x0b", "\x0b", "does not allow, kept: U+000B"),
        ("\x1a", "\x1a", "does not allow, kept: U+001A"),
        ("&#x1B;", "\x1b", "does not allow, kept: U+001B"),
        ("&#3;", "\x03", "does not allow, kept: U+0003"),
        ("\uffff", "\uffff", "does not allow, kept: U+FFFF"),
    ],
)
def test_a_forbidden_character_is_kept_and_reported(written, character, note):
    content = f'<a>\n<b c="1{written}2">3{written}4</b></a>'
    result = read(content)
    assert result.markup == content.replace(written, character)
    assert result.notes[0].startswith("a.xml:2: ")
    assert result.notes[0].endswith(f"{note} (2 times)")
    with pytest.raises(ReadError, match=r"a\.xml:2: a character"):
        read(content, strict=True)


def test_such_a_reference_is_plain_text_in_a_comment_or_cdata_section():
    result = read("<!--&#1;--><a><![CDATA[&#55357;&#56842;&#x01;]]></a>", strict=True)
    assert (result.verbatim, result.text) == ("<!--&#1;-->", "&#55357;&#56842;&#x01;")


def test_surrogates_are_joined_wherever_a_block_ends():
    for shift in range(16):
        text = read("<a>" + "x" * (BLOCK_BYTES - 100 + shift) + "&#55357;&#56842;" * 12 + "</a>").text
        assert text.lstrip("x") == "😊" * 12


@pytest.mark.parametrize("content", ["&#55357;", "&#56842;&#55357;", "&#0;", "\0", "R&D", "<b>"])
def test_what_would_need_a_guess_is_refused_and_the_lenient_option_reads_it(content):
    with pytest.raises(ReadError, match=r"not well-formed XML.*; --syntax sgml reads the file leniently"):
        read(f"<a>one {content} two</a>")
    assert read(f"<a>one {content} &#55357;&#56842;</a>", syntax="sgml").text.endswith(" 😊")


@pytest.mark.parametrize(
    "fault",
    [
        "<!ATTLIST b c CDATA #IMPLIED\n",
        "<!ELEMENT b EMPTY>\n  device CDATA #IMPLIED\n>",
        "<!ELEMENT b (c,,d)>",
        "<!-- it's -- odd -->",
        '<!ATTLIST b c CDATA "v"\n',
    ],
)
def test_a_broken_internal_subset_keeps_its_entities_and_defaults(fault):
    content = f'<!DOCTYPE a [\n<!ENTITY e "1">{fault}<!ENTITY f "2"><!ATTLIST a g CDATA "3">]><a>&e;&f;</a>'
    result = read(content)
    assert result.tree == "a[g=3]('12')"
    assert "a faulty internal subset" in result.notes[0]
    assert read(result.verbatim + "<a/>", strict=True).tree == "a[g=3]"
    with pytest.raises(ReadError, match="internal subset"):
        read(content, strict=True)


@pytest.mark.parametrize("fault", ["<!ENTITY e one>", '<!ATTLIST a b "v">'])
def test_a_broken_entity_or_default_is_refused(fault):
    content = f"<!DOCTYPE a [{fault}]><a>text</a>"
    with pytest.raises(ReadError, match="--syntax sgml --no-dtd"):
        read(content)
    assert read(content, syntax="sgml", no_dtd=True).tree == "a('text')"
