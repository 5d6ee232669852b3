"""Documents cut into pieces of Markdown along their structure, for embedding and for language models."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain, compress, groupby, islice
from typing import TYPE_CHECKING, TypeAlias

from sgmlstore.errors import Error
from sgmlstore.markdown.blocks import SHORTEST_PIECE, BlockGroup, Heading, Lead, MarkdownBlock, packed_blocks
from sgmlstore.markdown.inline import number_notes
from sgmlstore.ranking.arrays import ints
from sgmlstore.search.scope import SearchScope
from sgmlstore.storage.documents.lookup import DocumentInfo, list_documents, select_documents
from sgmlstore.storage.elements.rendering.renderer import Renderer

if TYPE_CHECKING:
    from sgmlstore.dql.runner import Parameters, Runner
    from sgmlstore.storage.session import Session

_Headings: TypeAlias = tuple[Heading, ...]
_Piece: TypeAlias = tuple[list[MarkdownBlock], _Headings]

_CHUNKS_IN_A_BATCH = 200


@dataclass(frozen=True, slots=True)
class Chunk:
    """`key` depends only on the document's name, `headings` and `text`, and is unique in the store."""

    key: str
    text: str
    headings: list[str]  # from the outermost down
    document: str
    elements: list[int]  # the ids of the paragraphs, headings, tables and so on that it was made from


def chunks(
    runner: Runner,
    names: Sequence[str] | None,
    length: int,
    where: str | None,
    params: Parameters,
) -> Iterator[Chunk]:
    """The chunks of these documents, or with None of all documents."""
    if type(length) is not int or length < SHORTEST_PIECE:
        raise Error(f"length must be a whole number of at least {SHORTEST_PIECE} characters, not {length!r}")
    session = runner.database.read()
    try:
        documents = list(list_documents(session) if names is None else select_documents(session, names))
        if where is not None:
            scope = SearchScope(lambda: runner, session, None, where, params)
            documents = list(
                compress(documents, scope.passes(ints([document.root for document in documents])))
            )
    except BaseException:
        session.close()
        raise
    return (chunk for batch in session.deliver(_batches(session, documents, length)) for chunk in batch)


def _batches(session: Session, documents: Iterable[DocumentInfo], length: int) -> Iterator[list[Chunk]]:
    renderer = Renderer(session)
    chunks = (chunk for document in documents for chunk in _chunks_of(renderer, document, length))
    return iter(lambda: list(islice(chunks, _CHUNKS_IN_A_BATCH)), [])


def _chunks_of(renderer: Renderer, document: DocumentInfo, length: int) -> Iterator[Chunk]:
    seen: Counter[str] = Counter()
    pieces = _pieces(renderer.content_blocks(document), (), length)
    for blocks, headings in _with_lone_headings_joined(pieces, length):
        text = number_notes("\n\n".join([block.text for block in blocks]))
        # A page's title often repeats its first heading.
        titles = [title for title, _ in groupby(heading.title for heading in headings)]
        digest = blake2b(
            json.dumps([document.name, titles]).encode() + text.encode(), digest_size=16
        ).hexdigest()
        seen[digest] += 1
        key = digest if seen[digest] == 1 else f"{digest}-{seen[digest]}"
        elements = dict.fromkeys(element for block in blocks for element in block.elements())
        yield Chunk(key, text, titles, document.name, list(elements))


def _pieces(
    content: Iterator[tuple[MarkdownBlock, _Headings]], above: _Headings, length: int
) -> Iterator[_Piece]:
    """A section whole if it fits; otherwise its own blocks and each of its subsections in turn."""
    beginning, size = [], -2
    for placed in content:
        beginning.append(placed)
        size += len(placed[0].text) + 2
        if size > length:
            break
    else:
        if beginning:
            first = beginning[0][1]
            is_one_section = all(headings[: len(first)] == first for _, headings in beginning)
            yield [block for block, _ in beginning], first if is_one_section else above
        return
    depth = len(above)
    for below, section in groupby(chain(beginning, content), lambda placed: placed[1][depth : depth + 1]):
        if below:
            yield from _pieces(section, above + below, length)
        else:
            for blocks in packed_blocks(_fitted((block for block, _ in section), length), length):
                yield blocks, above


def _fitted(blocks: Iterable[MarkdownBlock], length: int) -> Iterator[MarkdownBlock]:
    """Blocks of at most `length` characters. A heading, term or caption is tied to what follows it."""
    leads: list[MarkdownBlock] = []
    room = length
    for block in blocks:
        size = len(block.text)
        if size > room:
            # A block that must be split anyway is split so that its first piece fits beside the leads.
            is_split_to_fit = size > length and room >= max(length // 2, SHORTEST_PIECE)
            pieces = list(block.within(room if is_split_to_fit else length))
            if leads and pieces and len(pieces[0].text) <= room:
                pieces[0] = BlockGroup([*leads, pieces[0]])
            else:
                yield from leads
            yield from pieces
        elif isinstance(block, Heading | Lead):
            leads.append(block)
            room -= size + 2
            continue
        else:
            yield BlockGroup([*leads, block]) if leads else block
        leads, room = [], length
    yield from leads


def _with_lone_headings_joined(pieces: Iterable[_Piece], length: int) -> Iterator[_Piece]:
    """Headings with no text of their own begin the first piece below them, where there is room."""
    lone: _Piece | None = None
    for blocks, headings in pieces:
        if lone is not None:
            joined = lone[0] + blocks
            is_below = headings[: len(lone[1])] == lone[1]
            if is_below and sum(len(block.text) + 2 for block in joined) <= length + 2:
                blocks = joined
            else:
                yield lone
            lone = None
        if all(isinstance(block, Heading) for block in blocks):
            lone = blocks, headings
        else:
            yield blocks, headings
    if lone is not None:
        yield lone
