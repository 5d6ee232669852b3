"""The errors of XML that is not well-formed."""

from pyexpat import ErrorString, ExpatError, errors

from sgmlstore.errors import ReadError

_PLAINER_CAUSES = {
    errors.XML_ERROR_INVALID_TOKEN: "this character cannot stand here",
    errors.XML_ERROR_SYNTAX: "this text cannot stand here",
    errors.XML_ERROR_NO_ELEMENTS: "the input ends before its top element is complete",
    errors.XML_ERROR_UNCLOSED_TOKEN: "the input ends inside the tag or comment that starts here",
    errors.XML_ERROR_TAG_MISMATCH: "this end tag is not that of the open element",
    errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "this text stands outside the top element",
    errors.XML_ERROR_ENTITY_DECLARED_IN_PE: "a standalone document must itself declare this entity",
}


class Malformed(ReadError):
    """Input that is not well-formed XML."""


class MalformedSubset(Malformed):
    """A fault in the internal subset of the DOCTYPE."""


def cause_of(error: ExpatError) -> str:
    cause = ErrorString(error.code)
    return f"not well-formed XML: {_PLAINER_CAUSES.get(cause, cause)}"
