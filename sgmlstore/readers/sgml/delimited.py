"""Markup that reads the same in a DTD and in content: comments, instructions and ignored sections."""

import re

from sgmlstore.errors import ReadError
from sgmlstore.readers.sgml.inputs import Input, Inputs
from sgmlstore.readers.sgml.syntax import ConcreteSyntax

_DECLARATION_OPEN = re.compile("<!")
_DECLARATION_CLOSE = re.compile(">")
_COMMENT = re.compile(r"--.*?(?:--\s*|\Z)", re.DOTALL)
_LOOSE_COMMENT = re.compile(r"<!--(.*?)(--[ \t\n]{0,100}>|\Z)", re.DOTALL)
_SECTION_DELIMITER = re.compile(r"<!\[|\]\]>")


def read_comment(inputs: Inputs) -> str:
    """Reads a comment declaration, and returns it in a form that is valid SGML."""
    source = inputs.top
    source.hold()
    source.take(_DECLARATION_OPEN)
    while source.take(_COMMENT):
        pass
    if source.take(_DECLARATION_CLOSE):
        return source.release()
    # Two hyphens end a comment in SGML, but the writer of this one meant it to run to "-->".
    inputs.budget.spend(source.rewind())
    loose = source.peek(_LOOSE_COMMENT)
    if not loose or not loose[2]:
        raise ReadError("a comment is never closed")
    inputs.repairs.add("two hyphens inside a comment", loose[0][:30].split("\n")[0], "read up to -->")
    source.position = loose.end()
    return "<!--" + re.sub(r"-(?=-|\Z)", "- ", loose[1]) + "-->"


def read_instruction(source: Input, syntax: ConcreteSyntax) -> str:
    match = source.peek(re.compile(rf"<\?.*?({re.escape(syntax.instruction_close)}|\Z)", re.DOTALL))
    if not match or not match[1]:
        raise ReadError("a processing instruction is never closed")
    source.position = match.end()
    return match[0]


def skip_ignored_section(source: Input) -> None:
    first_text, first_position = source.text, source.position
    depth = 1
    while depth:
        if not source.has_more():
            if source.text is first_text:
                source.position = first_position
            raise ReadError("an ignored marked section is never closed")
        if match := _SECTION_DELIMITER.search(source.text, source.position):
            depth += 1 if match[0] == "<![" else -1
        source.position = match.end() if match else source.safe_end
