"""The stack of open files, and the operations that directives share."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.language import Language
from ourocc.base.source import FIRST_KEPT_POSITION
from ourocc.preprocess.expander import Expander, Stack
from ourocc.preprocess.headers import UNSEARCHED, Header, Headers, directory_of
from ourocc.preprocess.lexer import Dialect, Lexer
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.tokens import (
    END,
    GREATER,
    LESS,
    MARKER,
    SPACING,
    STRING,
    Meaning,
    Word,
    make_token,
    position_of,
    word_of,
)

if TYPE_CHECKING:
    from ourocc.preprocess.macro_log import MacroLog
    from ourocc.preprocess.memory import HeaderMemory, Inclusion


@final
class Conditional:
    """An open `#if`. It is never changed, since pieces of headers keep it."""

    def __init__(
        self, position: i64, outer: Conditional | None, has_else: bool, guard: Word | None
    ) -> None:
        self.position = position
        self.outer = outer
        self.has_else = has_else
        self.guard = guard  # set while this may be the file's include guard


@final
class OpenFile:
    def __init__(self, header: Header, directory: i64, lexer: Lexer) -> None:
        self.header = header
        self.directory = directory  # its index in the search path
        self.lexer = lexer
        self.conditional: Conditional | None = None  # the innermost
        self.inclusion: Inclusion | None = None  # if its pieces are kept
        self.first_token_offset: i64 = -1  # found when first needed


class Reader(Expander):
    def __init__(
        self,
        dialect: Dialect,
        language: Language,
        options: PreprocessorOptions,
        memory: HeaderMemory | None,
    ) -> None:
        super().__init__(dialect, language)
        self.options = options
        self.headers = Headers(options, memory)
        self.memory = memory
        self.files: list[OpenFile] = []
        self.output = Stack() if memory is None else memory.output
        self.dependencies: dict[str, bool] = {}  # whether each path is a system header
        self.inclusions: list[tuple[int, str]] = []  # depth and path, for -H
        self.macro_log: MacroLog | None = None
        self.pushed_macros: dict[str, list[Meaning | None]] = {}
        # The options of `#pragma GCC optimize` and `target`: those pushed, then the present.
        self.function_options = [("", "")]
        self.poisoned: set[str] = set()
        self.counter: i64 = 0
        self.start_time = time.time()

    def enter(self, header: Header, directory: i64, included_at: i64, is_system: bool) -> None:
        text = header.text
        if self.sources.next_position + len(text.data) >= FIRST_KEPT_POSITION:
            raise CompileError(included_at, "more than 1920 MiB of source in one translation unit")
        file = self.sources.add(header.path, text.data, is_system)
        file.splices = text.splices
        file.included_at = self.sources.own(included_at)
        inclusion = None if self.memory is None else self.memory.include(text, is_system)
        if inclusion is not None:
            self.sources.own_starts[inclusion.start] = file.start
        self.lexer = Lexer(self.dialect, file, file.start if inclusion is None else inclusion.start)
        self.lexer.keep_comments = self.options.keep_comments
        self.files.append(OpenFile(header, directory, self.lexer))
        self.files[-1].inclusion = inclusion
        if self.macro_log is not None:
            self.macro_log.enter(header.path, included_at)
        self.mark(" 1" if len(self.files) > 1 else "", file.start)

    def _check_text(self, file: OpenFile) -> None:
        """At its end, when its pragmas are known."""
        lexer, diagnostics = file.lexer, self.diagnostics
        if lexer.file.is_system or diagnostics.policy.silent:
            return
        if file.header.text.may_deceive() or "bidi-chars" in diagnostics.policy.levels:
            from ourocc.preprocess.deceptions import check_text

            check_text(diagnostics, lexer.data, lexer.file.start, not self.options.trigraphs)
        if file.header.text.has_more_than_splices():
            from ourocc.preprocess.deceptions import check_rewriting

            original = file.header.text.original
            check_rewriting(diagnostics, lexer.file, original, self.options.trigraphs)

    def leave(self) -> None:
        if self.macro_log is not None:
            self.macro_log.leave()
        self._check_text(self.files[-1])
        unterminated: list[int] = []
        conditional = self.files.pop().conditional
        while conditional is not None:
            unterminated.append(conditional.position)
            conditional = conditional.outer
        for position in reversed(unterminated):
            self.diagnostics.error(position, "unterminated conditional directive")
        if self.files:
            self.lexer = self.files[-1].lexer
            self.mark(" 2", self.next_line_position())

    def next_line_position(self) -> i64:
        """Where the line after the current directive starts."""
        return self.lexer.file.start + self.lexer.offset + 1

    def mark(self, flags: str, position: i64) -> None:
        """Tell -E that the file or its numbering changes at `position`."""
        if self.options.for_text:
            self.emit(MARKER, flags, position)

    def emit(self, kind: i64, text: str, position: i64) -> None:
        self.output.push(make_token(self.words.add(kind, text).number, position))

    def in_system_header(self) -> bool:
        return self.lexer.file.regions[-1].is_system

    def header_name(self) -> str:
        """The operand of `#include` and its kin, with its delimiters."""
        name = self.lexer.header_name() if self.pending.size == 0 else ""
        position = self.lexer.start + self.lexer.offset
        if not name:
            token = self.next()
            position = position_of(token)
            if self.words.of(token).kind == STRING:
                name = self.words.of(token).text
            elif word_of(token) == LESS:
                tokens = vec[i64]([token])
                while word_of(token) != GREATER and word_of(token) != END:
                    token = self.next()
                    tokens = append(tokens, token)
                name = self._joined(tokens) if word_of(token) == GREATER else ""
        if not name or name[0] not in '<"':
            raise CompileError(position, 'expected "FILENAME" or <FILENAME>')
        if len(name) == 2:
            raise CompileError(position, "empty file name")
        return name

    def _joined(self, tokens: vec[i64]) -> str:
        """A header's name that macros made. Only a space between two words is part of it."""
        text = ""
        for token in tokens:
            spelling = self.words.of(token).text
            is_apart = token & SPACING and text[-1:].isalpha() and spelling[0].isalpha()
            text += " " + spelling if is_apart else spelling
        return text

    def find_header(self, name: str, is_next: bool, position: i64) -> tuple[Header | None, i64]:
        current = self.files[-1]
        if is_next and current.directory != UNSEARCHED:
            return self.headers.find(name[1:-1], None, current.directory + 1, position)
        if name.startswith("<"):
            return self.headers.find_angled(name, position)
        return self.headers.find(name[1:-1], directory_of(current.header.path), 0, position)

    def include(self, name: str, directive: str, position: i64) -> None:
        header, directory = self.find_header(name, directive == "include_next", position)
        if header is None:
            if not self.options.missing_headers_are_generated:
                raise CompileError(position, f"{name[1:-1]}: No such file or directory")
            self.dependencies.setdefault(name[1:-1], name[0] == "<" or self.in_system_header())
            return
        is_spent = len(self.headers.once) > 0 and header.identity() in self.headers.once
        if directive == "import":
            self.headers.once.add(header.identity())
            is_spent = is_spent or header.path in self.dependencies
        if is_spent or (header.guard is not None and header.guard.macro is not None):
            return
        is_system = directory >= self.headers.first_system or self.in_system_header()
        self.dependencies.setdefault(header.path, is_system)
        self.inclusions.append((len(self.files), header.path))
        self.enter(header, directory, position, is_system)

    def expanded_line(self) -> vec[i64]:
        """The rest of the directive, with its macros expanded."""
        tokens = vec[i64]()
        while True:
            token = self.next()
            if word_of(token) == END:
                return tokens
            tokens = append(tokens, token)

    def expect(self, word: i64, after: str) -> None:
        token = self.next()
        if word_of(token) != word:
            message = f"missing '{self.words.all[word].text}' after {after}"
            raise CompileError(position_of(token), message)
