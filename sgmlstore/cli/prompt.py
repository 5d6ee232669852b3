"""The REPL's prompt: editing, history, highlighting and completion."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from sgmlstore.cli.dot_commands import Settings, as_command, dot_commands, summary
from sgmlstore.cli.output import counted, say
from sgmlstore.dql.syntax.completion import complete
from sgmlstore.dql.syntax.lexemes import lexemes, statements
from sgmlstore.errors import Error
from sgmlstore.storage.structure import Structure
from sgmlstore.terminal import one_line

if TYPE_CHECKING:
    from sgmlstore.store import Store

# The terminal's own sixteen colours suit its background, light or dark.
_STYLE = Style.from_dict(
    {
        "prompt": "bold",
        "keyword": "ansiblue bold",
        "function": "ansimagenta",
        "attribute": "ansicyan",
        "string": "ansigreen",
        "number": "ansiyellow",
        "parameter": "ansiyellow",
        "comment": "ansibrightblack italic",
        "bottom-toolbar": "noreverse ansibrightblack",
    }
)


class Prompt:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        say(_contents(store))
        say("End a query with a semicolon. Tab completes names, and .help lists the commands.", dim=True)
        self._session = PromptSession[str](
            "dql> ",
            multiline=True,
            prompt_continuation=lambda width, line, wraps: " " * width if wraps else "...> ",
            history=_history(),
            lexer=_Highlighter(),
            key_bindings=_keys(),
            style=_STYLE,
            bottom_toolbar=self._toolbar,
            complete_in_thread=True,
            enable_suspend=True,
            enable_open_in_editor=True,
            tempfile_suffix=".sql",
            output=None if sys.stdout.isatty() else create_output(sys.stderr),
        )

    def read(self) -> str:
        # A new completer sees what has been loaded since, here or by another process.
        return self._session.prompt(completer=_Completer(self._store))

    def _toolbar(self) -> str:
        timing = "on" if self._settings.timing else "off"
        return f"format: {self._settings.format or 'auto'}   timing: {timing}   .help   Ctrl-D leaves"


def _contents(store: Store) -> str:
    try:
        structure = store.structure()
    except Error as error:
        return str(error)
    documents = counted(sum(root.count for root in structure.roots), "document")
    return f"{store.database.name}: {documents}, {counted(len(structure.elements), 'element name')}."


def _history() -> History:
    path = Path(os.path.expanduser(os.environ.get("SGMLSTORE_HISTORY") or "~/.sgmlstore_history"))
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError as error:
        say(f"The history will not be saved: {error}")
        return InMemoryHistory()
    return FileHistory(path)


def _is_command(text: str) -> bool:
    return as_command(text) is not None and "\n" not in text.strip()


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus(DEFAULT_BUFFER))
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        text = buffer.text
        if buffer.complete_state and buffer.complete_state.current_completion and not _is_command(text):
            buffer.complete_state = None
        elif _is_command(text) or not statements(text)[1] or text[: buffer.cursor_position].endswith("\n"):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    @keys.add("tab", filter=has_focus(DEFAULT_BUFFER))
    def tab(event: KeyPressEvent) -> None:
        # The menu is filled in the background, so it may not be there yet when a quick typist presses Tab.
        buffer = event.current_buffer
        asked = CompleteEvent(completion_requested=True)
        state = buffer.complete_state
        found = state.completions if state else list(buffer.completer.get_completions(buffer.document, asked))
        if len(found) == 1:
            buffer.apply_completion(found[0])
        elif state:
            buffer.complete_next()
        else:
            buffer.start_completion(insert_common_part=True)

    return keys


class _Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        text, end = document.text, 0
        fragments: StyleAndTextTuples = []
        for lexeme in () if _is_command(text) else lexemes(text):
            fragments += [("", text[end : lexeme.start]), (f"class:{lexeme.kind}", lexeme.text)]
            end = lexeme.end
        return list(split_lines([*fragments, ("", text[end:])])).__getitem__


class _Completer(Completer):
    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _structure(self) -> Structure:
        try:
            return self._store.structure()
        except Error:
            return Structure([])  # a query will say what is wrong

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        typed, cursor = document.text_before_cursor, document.cursor_position
        # Without Tab, the menu opens only within a word or a path.
        if not complete_event.completion_requested and not typed[-1:].strip():
            return []
        if _is_command(typed):
            return self._in_command(typed.lstrip(), complete_event)
        return [
            Completion(
                found.text,
                found.start - cursor,
                display=one_line(found.text),
                display_meta=found.kind if found.count is None else f"{found.count:,}",
            )
            for found in complete(document.text, cursor, self._structure)
        ]

    def _in_command(self, typed: str, event: CompleteEvent) -> Iterable[Completion]:
        name, word = typed.partition(" ")[0], typed.rpartition(" ")[2]
        commands = dot_commands()
        if name == typed:
            choices = {name: summary(command) for name, command in commands.items()}
        elif name == ".load" and not word.startswith("-"):
            return PathCompleter(expanduser=True).get_completions(Document(word), event)
        else:
            choices = dict.fromkeys(self._arguments(name, word) if name in commands else (), "")
        return [
            Completion(choice, -len(word), display=one_line(choice), display_meta=about)
            for choice, about in choices.items()
            if choice.startswith(word)
        ]

    def _arguments(self, name: str, word: str) -> Iterable[str]:
        parameters = dot_commands()[name].params
        if word.startswith("-"):
            return [
                option for parameter in parameters for option in parameter.opts if option.startswith("--")
            ]
        if name == ".structure":
            return sorted(self._structure.elements)
        first = parameters[0].type if parameters and isinstance(parameters[0], click.Argument) else None
        return first.choices if isinstance(first, click.Choice) else ()
