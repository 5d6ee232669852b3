"""`search`, `snippet`, and their settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sgmlstore.cli.options import (
    format_option,
    missing_option,
    output_options,
    param_option,
    parameters,
    store_options,
    with_store,
)
from sgmlstore.cli.output import counted, print_rows, say
from sgmlstore.terminal import one_line

if TYPE_CHECKING:
    from sgmlstore.search import Hit
    from sgmlstore.snippets.api import Snippet
    from sgmlstore.store import Store

_Function = TypeVar("_Function", bound=Callable[..., Any])

_HIT_COLUMNS = ("score", "document", "title", "path", "id", "snippet")
_FACET_COLUMNS = ("facet", "value", "hits")

_length_option = click.option(
    "--length",
    type=click.IntRange(min=1),
    help="The most characters in a snippet.  [default: 160 to 400, growing with the text]",
)


def _highlighted(snippet: Snippet) -> str:
    """click drops the colours when stdout is no terminal."""
    return "".join(
        click.style(one_line(part), fg="yellow", bold=True) if is_match else one_line(part)
        for part, is_match in snippet.parts()
    )


def _lines_of(hit: Hit, rank: int) -> Iterator[str]:
    yield f"{rank}. " + click.style(one_line(hit.title or hit.path), bold=True)
    yield "   " + click.style(one_line(f"{hit.document}  {hit.path}  score {hit.score:.2f}"), dim=True)
    yield "   " + _highlighted(hit.snippet)
    yield ""


def search_options(function: _Function) -> _Function:
    """The argument and options that `search` and `concordance` share."""
    options = (
        click.argument("words", nargs=-1, required=True),
        click.option("--where", metavar="CONDITION", help="A DQL condition that the element must pass."),
        param_option,
        missing_option,
        click.option("--plain", is_flag=True, help="Take no character of the words as an operator."),
        click.option("--exact", is_flag=True, help="Respect accents, and look for no other inflections."),
    )
    for option in reversed(options):
        function = option(function)
    return function


@click.command()
@click.option(
    "--in", "within", metavar="NAME", help="Rank these elements, not whole documents: 'sect1 | refentry'."
)
@search_options
@click.option("--facet", "facets", metavar="VALUE", multiple=True, help="Count the hits by a DQL value.")
@click.option("--limit", type=click.IntRange(min=0), default=10, show_default=True, help="The most hits.")
@click.option("--offset", type=click.IntRange(min=0), default=0, help="Skip this many of the best hits.")
@click.option("--explain", is_flag=True, help="Say how the words were read.")
@_length_option
@output_options
@with_store
def search(
    store: Store,
    words: tuple[str, ...],
    params: tuple[tuple[str, str], ...],
    explain: bool,
    format: str | None,
    **options: Any,
) -> None:
    """Find the best matches for some words, each with a snippet.

    A hit has any of the WORDS, in any inflection. Put them in one argument if they have "a phrase",
    +must, -not, a prefix*, a near spelling~ or a command's --option:

    \b
      sgmlstore search --in sect1 '"disk space" +vacuum -windows'
    """
    hits = store.search(" ".join(words), params=parameters(params), **options)
    counts = [(facet, *each) for facet, values in hits.facets.items() for each in values.items()]
    if not format:
        for rank, hit in enumerate(hits, options["offset"] + 1):
            click.echo("\n".join(_lines_of(hit, rank)))
        if counts:
            print_rows(None, _FACET_COLUMNS, counts)
        say(f"{counted(hits.total, 'hit')}." if hits.total else "No hits.", dim=bool(hits.total))
    elif options["facets"] and not options["limit"]:
        print_rows(format, _FACET_COLUMNS, counts)
    else:
        rows = [(h.score, h.document, h.title, h.path, h.element.id, h.snippet.text) for h in hits]
        print_rows(format, _HIT_COLUMNS, rows)
        for facet, value, count in counts:
            say(f"{facet} = {value}: {counted(count, 'hit')}")
    if explain:
        say(f"Read as: {hits.interpretation}")
    if hits.suggestion:
        say(f"Did you mean: {hits.suggestion}")


@click.command()
@click.argument("document")
@click.argument("words", nargs=-1, required=True)
@_length_option
@click.option("--html", is_flag=True, help="Print escaped HTML, with each match in <mark>.")
@click.option("--save", is_flag=True, help="Keep the snippet in the store, by document and words.")
@with_store
def snippet(
    store: Store, document: str, words: tuple[str, ...], length: int | None, html: bool, save: bool
) -> None:
    """Print the parts of a document that best answer some words."""
    made = store.snippet(document, " ".join(words), length=length, save=save)
    click.echo(one_line(made.html) if html else _highlighted(made))


@click.group("search-settings")
@store_options
def search_settings(**_: object) -> None:
    """Stemming language, synonyms, snippet weights and rules, saved snippets."""


@search_settings.command()
@click.argument("name", required=False)
@with_store
def language(store: Store, name: str | None) -> None:
    """Print the stemming language, or set it to NAME, such as german or none."""
    if name is not None:
        store.search_settings.language = name
    click.echo(one_line(store.search_settings.language))


@search_settings.command()
@click.option("--query", type=float, help="What a word of the query counts for.")
@click.option("--related", type=float, help="What a synonym counts for, in ranking too.")
@click.option("--entity", type=float, help="What a name, a date or a number counts for.")
@format_option
@with_store
def weights(store: Store, format: str | None, **given: float | None) -> None:
    """Print the weights that snippets are chosen by, after setting those given."""
    if any(weight is not None for weight in given.values()):
        store.search_settings.set_weights(**given)
    print_rows(format, ("name", "weight"), vars(store.search_settings.weights).items())


@search_settings.command()
@click.argument("file", required=False)
@click.option("--clear", is_flag=True, help="Delete the synonyms that are stored now.")
@format_option
@with_store
def synonyms(store: Store, file: str | None, clear: bool, format: str | None) -> None:
    """List the synonyms, or import a FILE in Solr's format."""
    if file is not None:
        say(f"Imported {counted(store.search_settings.import_synonyms(file, replace=clear), 'pair')}.")
    elif clear:
        store.search_settings.clear_synonyms()
    else:
        print_rows(format, ("word", "related"), store.search_settings.synonyms)


@search_settings.command()
@click.argument("pattern", required=False)
@click.option("--title", metavar="PATH", help="Where the title is.")
@click.option("--content", metavar="PATH", multiple=True, help="Where the content is; may be repeated.")
@click.option("--stop", metavar="PATH", multiple=True, help="What to leave out; may be repeated.")
@click.option("--remove", is_flag=True, help="Delete the rule for PATTERN.")
@format_option
@with_store
def paths(
    store: Store,
    pattern: str | None,
    title: str | None,
    content: tuple[str, ...],
    stop: tuple[str, ...],
    remove: bool,
    format: str | None,
) -> None:
    """List the path rules, or set the one for documents named like PATTERN.

    \b
      sgmlstore search-settings paths '*/news/*.html' --title h1 --content "div[@id='story']"
    """
    settings, sets = store.search_settings, bool(title or content or stop)
    if (sets and remove) or (sets or remove) != (pattern is not None):
        raise click.UsageError("A PATTERN goes with --title, --content or --stop, or else with --remove.")
    if pattern is None:
        rows = [(r.pattern, r.title, " | ".join(r.content), " | ".join(r.stop)) for r in settings.rules]
        print_rows(format, ("pattern", "title", "content", "stop"), rows)
    elif remove:
        settings.remove_rule(pattern)
    else:
        settings.set_rule(pattern, title=title, content=content, stop=stop)


@search_settings.command()
@click.argument("document", required=False)
@click.option("--forget", is_flag=True, help="Delete them.")
@format_option
@with_store
def saved(store: Store, document: str | None, forget: bool, format: str | None) -> None:
    """List the saved snippets, of all documents or of one."""
    if forget:
        say(f"Deleted {counted(store.search_settings.forget_snippets(document), 'snippet')}.")
        return
    rows = [(name, query, made.text) for name, query, made in store.search_settings.saved_snippets(document)]
    print_rows(format, ("document", "query", "snippet"), rows)
