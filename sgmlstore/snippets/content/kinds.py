"""What the roles of names mean for a snippet. These defaults hold where no path rule says otherwise."""

from enum import IntEnum
from functools import cached_property

from sgmlstore.snippets.content.tag_rows import TagRow
from sgmlstore.storage.structure import PathNode, Structure
from sgmlstore.text.roles import Role, Vocabulary, local_name


class ElementKind(IntEnum):
    OTHER = 0
    BLOCK = 1  # a passage of its own, even with text beside it
    HEADING = 2
    TITLE = 3  # a heading that may name the element around it
    STOP = 4  # left out
    LINK = 5
    MAIN = 6  # a page's content


_KINDS: dict[Role | None, ElementKind] = {
    Role.HEADING: ElementKind.TITLE,
    Role.CAPTION: ElementKind.HEADING,
    Role.TERM: ElementKind.HEADING,
    Role.LINK: ElementKind.LINK,
    **dict.fromkeys((Role.MENU, Role.BOILERPLATE, Role.HIDDEN, Role.MARKER), ElementKind.STOP),
}


class ElementKinds(dict[int, ElementKind]):
    """The kind of the elements at each path, in one vocabulary."""

    def __init__(self, structure: Structure, vocabulary: Vocabulary) -> None:
        self._structure, self.vocabulary = structure, vocabulary
        self.is_html = vocabulary.name == "html"

    def __missing__(self, path: int) -> ElementKind:
        kind = self[path] = self._kind(self._structure.nodes[path])
        return kind

    def among(self, rows: list[TagRow], kind: ElementKind) -> list[TagRow]:
        return [row for row in rows if self[row.path] is kind]

    @cached_property
    def title_names(self) -> list[int]:
        stored = self._structure.elements.items()
        return [paths[0].name_id for name, paths in stored if self.vocabulary.role(name) is Role.HEADING]

    def _kind(self, path: PathNode) -> ElementKind:
        name, role = local_name(path.name), self.vocabulary.role(path.name)
        if self.is_html and name == "main":
            return ElementKind.MAIN
        if self.is_html and name == "header":
            # A page's header is its banner, but an article's holds its heading and its lead.
            above = (local_name(each.name) for each in path.upwards())
            is_inner = any(each == "main" or self.vocabulary.role(each) is Role.SECTION for each in above)
            return ElementKind.BLOCK if is_inner else ElementKind.STOP
        return _KINDS.get(role, ElementKind.BLOCK if self.vocabulary.is_block(name) else ElementKind.OTHER)
