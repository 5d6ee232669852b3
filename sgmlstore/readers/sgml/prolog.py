"""What comes before a document's content: the SGML declaration and the DOCTYPE."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.locating.reach import OutOfReach
from sgmlstore.readers.sgml.declarations import MalformedDeclaration, Tokens
from sgmlstore.readers.sgml.delimited import read_comment, read_instruction
from sgmlstore.readers.sgml.docbook import add_docbook_facts, is_docbook
from sgmlstore.readers.sgml.dtd import DeclaredContent, Dtd, ElementType, Entity, EntityKind, missing_dtd
from sgmlstore.readers.sgml.inputs import Inputs
from sgmlstore.readers.sgml.parameters import Parameters
from sgmlstore.readers.sgml.subset import SubsetReader, add_external_subset
from sgmlstore.readers.sgml.syntax import ConcreteSyntax, parse_syntax, unsupported

_NEXT = re.compile(
    r"\s*(?=(?P<comment><!--|<!>)|(?P<instruction><\?)|(?P<sgml><!SGML\b)|(?P<doctype><!DOCTYPE\b)|)",
    re.IGNORECASE,
)
_KEYWORD = re.compile(r"<!\w+")
# These document types leave out start tags, so that not even a file with all its end tags shows its tree.
_MINIMIZED_DOCTYPES = {"debiandoc", "linuxdoc", "linuxdoctr", "qwertz"}


@dataclass(frozen=True, slots=True)
class Prolog:
    dtd: Dtd
    markup: list[str]
    notes: list[str]


def read_prolog(inputs: Inputs, empty_elements: Callable[[], list[str]]) -> Prolog:
    """Read up to the end of the DOCTYPE. A file that has none is taken for a part of a DocBook document."""
    markup: list[str] = []
    length = 0
    syntax = None
    while (match := inputs.top.take(_NEXT)) and match.lastgroup:
        if match.lastgroup == "comment":
            markup.append(read_comment(inputs))
        elif match.lastgroup == "instruction":
            markup.append(read_instruction(inputs.top, syntax or ConcreteSyntax()))
        elif match.lastgroup == "sgml":
            markup.append(_read_sgml_declaration(inputs))
            syntax = parse_syntax(markup[-1])
        else:
            return _read_doctype(inputs, syntax, markup, empty_elements)
        length += len(markup[-1])
        if length > limits.MAX_TOKEN_LENGTH:
            raise ReadError(f"more than {limits.MAX_TOKEN_LENGTH:,} characters come before the DOCTYPE")
    dtd = _new_dtd("", syntax or ConcreteSyntax(xml_empty_tags=True), inputs)
    dtd.missing = "the DocBook DTD and a DOCTYPE that names it"
    add_docbook_facts(dtd, "")
    return Prolog(dtd, markup, [])


def _read_sgml_declaration(inputs: Inputs) -> str:
    inputs.top.hold()
    inputs.top.take(_KEYWORD)
    Parameters(Dtd("", ConcreteSyntax()), inputs).read(">")
    return inputs.top.release()


def _catalogued_syntax(public: str | None, inputs: Inputs) -> ConcreteSyntax:
    path = inputs.locator.find_declaration(public)
    if path is None:
        return ConcreteSyntax()
    return parse_syntax(inputs.locator.open(path).read().decode("latin-1"))


def _new_dtd(name: str, syntax: ConcreteSyntax, inputs: Inputs) -> Dtd:
    switches = (syntax.entity(f"%{switch}") for switch in inputs.options.include)
    return Dtd(name, syntax, {switch: Entity(switch, EntityKind.TEXT, "INCLUDE") for switch in switches})


def _read_doctype(
    inputs: Inputs, syntax: ConcreteSyntax | None, markup: list[str], empty_elements: Callable[[], list[str]]
) -> Prolog:
    source = inputs.top
    source.hold()
    source.take(_KEYWORD)
    written = Parameters(Dtd("", ConcreteSyntax()), inputs).read("[", ">")
    name, public, system, names_file = _parse_doctype(written, inputs)
    syntax = syntax or _catalogued_syntax(public, inputs)
    dtd = _new_dtd(syntax.name(name), syntax, inputs)
    if written[-1] == "[":
        reader = SubsetReader(dtd, inputs)
        reader.read(internal=True)
        if len(reader.parameters.read(">")) > 1:
            raise ReadError("the DOCTYPE does not end after its internal subset")
    markup = [*markup, source.release()]

    path = refusal = None
    if names_file or not dtd.elements:
        try:
            path = inputs.locator.find(public, system, doctype=name)
        except OutOfReach as error:
            refusal = error
    if path:
        dtd = add_external_subset(dtd, path, inputs)
    if dtd.elements and not dtd.missing and (path or not names_file):
        return Prolog(dtd, markup, [])

    identifier = Entity(f"for <!DOCTYPE {name}>", EntityKind.TEXT, None, public, system).identifier
    if not path and (names_file or not dtd.missing):
        dtd.missing = f"the DTD {identifier}"
    dtd.missing = dtd.missing or f"element declarations in the DTD {identifier}"
    if dtd.name in dtd.elements and (path or not names_file):
        return Prolog(dtd, markup, [])
    if is_docbook(f"{identifier} {dtd.missing}"):
        add_docbook_facts(dtd, public or "")
        return Prolog(dtd, markup, [f"{dtd.missing} was not found; read by the built-in facts of DocBook"])
    if refusal and inputs.locator.folder:
        raise refusal
    if name.lower() in _MINIMIZED_DOCTYPES:
        raise missing_dtd(dtd.missing, "it implies tags")
    dtd.has_standard_entities = True
    dtd.syntax = replace(dtd.syntax, xml_empty_tags=True)
    note = f"{dtd.missing} was not found; the tags were taken as they are written"
    if empty := [name for name in map(dtd.syntax.name, empty_elements()) if name not in dtd.elements]:
        dtd.elements = dtd.elements | {
            name: ElementType(name, DeclaredContent.EMPTY, declared=False) for name in empty
        }
        note += f", and these elements as empty: {', '.join(empty[:20])}{', ...' * (len(empty) > 20)}"
    return Prolog(dtd, markup, [note])


def _parse_doctype(written: list[str], inputs: Inputs) -> tuple[str, str | None, str | None, bool]:
    """The name, the public and system identifiers, and whether it asks for an external subset."""
    tokens = Tokens(written, ConcreteSyntax(folds_names=False))
    with suppress(MalformedDeclaration):
        name = tokens.name("#IMPLIED")
        if name == "#IMPLIED":
            raise unsupported("IMPLYDEF")
        if tokens.at_end:
            return name, None, None, False
        public, system = tokens.identifiers()
        if not tokens.at_end:
            inputs.repairs.add("text at the end of the DOCTYPE", tokens.next, "ignored")
        return name, public, system, True
    raise ReadError("the DOCTYPE is malformed")
