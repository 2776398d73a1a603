"""Directives, and the loop that turns a source file into the tokens of a translation unit."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.language import Language
from ourocc.base.source import NO_POSITION
from ourocc.preprocess import builtin_macros
from ourocc.preprocess.condition import Condition, is_defined
from ourocc.preprocess.embed import embed
from ourocc.preprocess.expander import Stack
from ourocc.preprocess.headers import UNSEARCHED, Header
from ourocc.preprocess.lexer import Dialect
from ourocc.preprocess.literals import unquote
from ourocc.preprocess.macros import DefinitionReader, Macro
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.pragmas import run_pragma
from ourocc.preprocess.reader import Conditional, Reader
from ourocc.preprocess.tokens import (
    END,
    FIRST_DIGRAPH,
    IDENTIFIER,
    LAST_DIGRAPH,
    NUMBER,
    PRAGMA,
    STARTS_DIRECTIVE,
    STRING,
    VERBATIM,
    WORD_MASK,
    Word,
    Words,
    position_of,
    punctuator_of,
    spell,
    to_bytes,
    to_text,
    with_word,
    word_of,
)

if TYPE_CHECKING:
    from ourocc.preprocess.memory import HeaderMemory
    from ourocc.preprocess.reuse import Reuse

_GNU_DIRECTIVES: Final = ("ident", "import", "include_next", "sccs")
_C23_DIRECTIVES: Final = ("elifdef", "elifndef", "embed", "warning")


@final
class Preprocessor(Reader):
    def __init__(
        self,
        words: Words,
        diagnostics: Diagnostics,
        language: Language,
        options: PreprocessorOptions,
        memory: HeaderMemory | None = None,
    ) -> None:
        """With a `memory`, `words` are its own, and so are the language and options."""
        if memory is None:
            dialect = Dialect(words, diagnostics, language, options)
        else:
            dialect = memory.begin_unit(diagnostics)
        super().__init__(dialect, language, options, memory)
        self.reuse: Reuse | None = None
        is_modern = language.gnu or language.standard >= 2023
        self.definitions = DefinitionReader(words, language.standard, is_modern)
        self.has_elifdef = is_modern
        self.is_pedantic = diagnostics.is_enabled("pedantic")
        self.main_macros: list[Macro] = []

    def run(self, path: str, data: bytes, status: os.stat_result | None = None) -> vec[i64]:
        """The tokens of the unit whose main file holds `data`, ending in END."""
        options = self.options
        if self.memory is not None:
            from ourocc.preprocess.reuse import Reuse

            self.reuse = Reuse(self, self.memory)
            self.pauses = True
        main = self.headers.new_header(path, data, status, False)
        self.enter(main, UNSEARCHED, NO_POSITION, False)
        if not options.already_preprocessed:
            self._prelude()
        self.mark("", self.lexer.start)
        self.output.push(self._read_file())
        self.reuse = None  # which refers back, and would leave every header to the collector
        for macro in self.main_macros:
            if not macro.is_used:
                message = f"macro '{macro.name.text}' is not used"
                self.diagnostics.warn("unused-macros", macro.position, message)
        return self.output.contents()

    def expansion_of(self, name: str) -> vec[i64]:
        """After `run`: the tokens that it would give, ending in END."""
        self.pauses, self.output = False, Stack()
        self._enter_text("<command-line>", name, False)
        self.output.push(self._read_file())
        return self.output.contents()

    def _prelude(self) -> None:
        """Define what the compiler and the command line define, and read the forced includes."""
        options = self.options
        memory = self.memory
        for macro in builtin_macros.new_builtins(self.words) if memory is None else memory.builtins:
            macro.name.macro = macro
        self._read_text("<built-in>", options.predefined, True)
        self._read_text("<command-line>", "\n".join(options.definitions), False)
        for name in options.macro_files:
            size = self.output.size
            self._force_include(f'"{name}"')
            self.output.size = size
            if memory is not None:
                memory.placed.clear()
        implicit = f"<{options.implicit_include}>"
        if options.implicit_include and self.find_header(implicit, False, 0)[0] is not None:
            self._force_include(implicit)
        for name in options.forced_includes:
            self._force_include(f'"{name}"')

    def _force_include(self, name: str) -> None:
        self._enter_text("<command-line>", "", False)
        self.include(name, "include", self.lexer.start)
        if len(self.files) > 2:
            self._read_file()
        self._read_file()

    def _read_text(self, name: str, text: str, is_system: bool) -> None:
        self._enter_text(name, text, is_system)
        self._read_file()

    def _enter_text(self, name: str, text: str, is_system: bool) -> None:
        header = Header(name, self.headers.text_of(name, to_bytes(text), False))
        self.enter(header, UNSEARCHED, NO_POSITION, is_system)

    def _read_file(self) -> i64:
        """Put out the current file, with all that it includes. Returns its END."""
        depth = len(self.files)
        output = self.output
        keeps_digraphs = self.options.for_text
        reuse = self.reuse
        while True:
            if reuse is not None:
                reuse.before_token()
            token = self.next()
            word = token & WORD_MASK
            if word == END:
                if reuse is not None:
                    reuse.end_piece()
                self.leave()
                if len(self.files) < depth:
                    return token
            elif reuse is not None and token & STARTS_DIRECTIVE:
                reuse.after_directive()
            else:
                if FIRST_DIGRAPH <= word <= LAST_DIGRAPH and not keeps_digraphs:
                    token = with_word(token, punctuator_of(token))
                output.push(token)
                if reuse is not None:
                    reuse.after_token(token & WORD_MASK)

    def expand_builtin(self, name: i64) -> i64:
        pauses, self.pauses = self.pauses, False  # not among its operands
        try:
            return builtin_macros.expand_builtin(self, name)
        finally:
            self.pauses = pauses

    def run_directive(self, hash_token: i64) -> None:
        lexer = self.lexer
        lexer.in_directive = True
        token = lexer.next()
        name = self.words.of(token).text
        position = position_of(token)
        if self.is_pedantic:
            self._check_portability(name, position)
        if _is_inclusion(name):
            self.recorder.spoil()
            self._include(name)
        elif name in ("if", "ifdef", "ifndef"):
            self._open_conditional(name, position, position_of(hash_token))
        elif name == "endif":
            self._close_conditional(position)
        elif self._is_alternative(name):
            if self._start_alternative(name, position):
                self._skip_groups(True)
        else:
            if name != "define" and name != "undef":
                self.recorder.spoil()
            try:
                self._simple_directive(name, token, hash_token)
            except CompileError as error:
                self._recover(error)
        lexer.in_directive = False

    def _is_alternative(self, name: str) -> bool:
        return name in ("else", "elif") or (self.has_elifdef and name in ("elifdef", "elifndef"))

    def _check_portability(self, name: str, position: i64) -> None:
        if name in _GNU_DIRECTIVES or (name in _C23_DIRECTIVES and self.language.standard < 2023):
            self.diagnostics.pedantic("pedantic", position, f"#{name} is an extension")

    def _recover(self, error: CompileError) -> None:
        if self.nesting > 0:
            raise error
        self.diagnostics.error(error.position, error.message)
        self.abandon_line()

    def _simple_directive(self, name: str, token: i64, hash_token: i64) -> None:
        position = position_of(token)
        if name == "define":
            self._define()
        elif name == "undef":
            self._undefine()
        elif name == "pragma":
            run_pragma(self, self.lexer.rest_of_line(), position)
        elif name == "line":
            self._line(self.next(), False)
        elif name == "error":
            self.diagnostics.error(position, self._message(name))
        elif name == "warning":
            self.diagnostics.warn("cpp", position, self._message(name))
        elif name == "embed":
            embed(self, position)
        elif name == "ident" or name == "sccs":
            text = spell(self.words, self.expanded_line())
            if not text.startswith('"'):
                raise CompileError(position, f"#{name} expects a string")
            if self.options.for_text:
                self.emit(VERBATIM, f"#ident {text}", position)
            elif self.language.keeps_idents:
                self.emit(PRAGMA, f"ident {text}", position)
        elif word_of(token) == END:
            pass
        elif self.options.assembly:
            self.pending.push(token)  # a comment, for the assembler to drop
            self.pending.push(hash_token & ~STARTS_DIRECTIVE)
        elif self.words.of(token).kind == NUMBER:
            self._line(token, True)
        elif name == "assert" or name == "unassert":
            raise CompileError(position, f"#{name} is not supported")
        else:
            raise CompileError(position, f"invalid preprocessing directive #{name}")

    def _message(self, name: str) -> str:
        lexer = self.lexer
        start = lexer.offset
        lexer.skip_line()
        return " ".join(["#" + name, *to_text(lexer.data[start : lexer.offset]).split()])

    def _end_directive(self, name: str, warning: str = "") -> None:
        token = self.next() if _is_inclusion(name) else self.raw()
        if word_of(token) != END:
            if not self.options.assembly:
                message = f"extra tokens at end of #{name} directive"
                self.diagnostics.pedantic(warning, position_of(token), message)
            self.abandon_line()

    def _macro_name(self, directive: str) -> i64:
        token = self.lexer.next()
        word = self.words.of(token)
        if word.kind != IDENTIFIER:
            raise CompileError(position_of(token), f"#{directive} expects a macro name")
        if word.text == "defined" and directive in ("define", "undef"):
            raise CompileError(position_of(token), "'defined' cannot be used as a macro name")
        if len(self.poisoned) > 0 and word.text in self.poisoned:
            raise CompileError(position_of(token), f"attempt to use poisoned '{word.text}'")
        return token

    def _define(self) -> None:
        macro = self.definitions.read(self.lexer, self._macro_name("define"))
        if self.options.already_preprocessed:
            return
        if self.memory is not None and self.files[-1].inclusion is not None:
            macro = self.memory.keep_macro(macro)
        name = macro.name
        self.recorder.note_change(name)
        if name.macro is not None:
            self._check_redefinition(cast(Macro, name.macro), macro)
        name.macro = macro
        if self.macro_log is not None:
            self.macro_log.note(name, macro.position)
        if len(self.files) == 1:
            self.main_macros.append(macro)
        if self.options.keep_definitions:
            self.emit(VERBATIM, macro.definition(self.words), macro.position)

    def _check_redefinition(self, old: Macro, new: Macro) -> None:
        message = f"'{new.name.text}' redefined"
        if old.is_builtin:
            self.diagnostics.pedantic("builtin-macro-redefined", new.position, message)
        elif not old.same_as(new) and self.diagnostics.pedantic("", new.position, message):
            self.diagnostics.note(old.position, "the previous definition is here")

    def _undefine(self) -> None:
        token = self._macro_name("undef")
        name = self.words.of(token)
        self.recorder.note_change(name)
        if name.macro is not None and cast(Macro, name.macro).is_builtin:
            message = f"undefining '{name.text}'"
            self.diagnostics.warn("builtin-macro-redefined", position_of(token), message)
        name.macro = None
        if self.macro_log is not None:
            self.macro_log.note(name, position_of(token))
        self._end_directive("undef")
        if self.options.keep_definitions:
            self.emit(VERBATIM, f"#undef {name.text}", position_of(token))

    def _include(self, directive: str) -> None:
        lexer = self.lexer
        position = lexer.start + lexer.skip_blanks(lexer.offset, False)
        try:
            name = self.header_name()
        except CompileError as error:
            self._recover(error)
            return
        self._end_directive(directive)
        limit = self.options.max_include_depth
        if len(self.files) >= limit:
            raise CompileError(position, f"#include nested more than {limit} deep")
        self.include(name, directive, position)

    def _line(self, token: i64, is_marker: bool) -> None:
        """`#line 5 "name"`, or the marker `# 5 "name" flags` that -E writes."""
        position = position_of(token)
        digits = self.words.of(token).text.replace("'", "")
        if not digits.isdecimal() or not digits.isascii() or len(digits) > 100:
            raise CompileError(position, "expected a line number")
        if not is_marker and not 0 < int(digits) < 1 << 31:
            self.diagnostics.pedantic("pedantic", position, "line number out of range")
        operands = [self.words.of(operand) for operand in self.expanded_line()]
        region = self.lexer.file.regions[-1]
        path = region.path
        is_system = region.is_system
        if operands:
            if operands[0].kind != STRING or not operands[0].text.startswith('"'):
                raise CompileError(position, f"{operands[0].text} is not a valid file name")
            path = unquote(operands[0].text, position)
            if is_marker:
                is_system = "3" in [flag.text for flag in operands]
            elif len(operands) > 1:
                self.diagnostics.pedantic("", position, "extra tokens at end of #line directive")
        self.lexer.file.renumber(self.lexer.offset + 1, path, int(digits) % (1 << 32), is_system)
        self.mark("", self.next_line_position())

    def _open_conditional(self, directive: str, position: i64, hash_position: i64) -> None:
        file = self.files[-1]
        guard: Word | None = None
        if file.conditional is None:
            if self.lexer.start + self._first_token_offset() == hash_position:
                guard = self._guard_candidate(directive)
        file.conditional = Conditional(position, file.conditional, False, guard)
        if not self._test(directive):
            self._skip_groups(False)

    def _first_token_offset(self) -> i64:
        file = self.files[-1]
        if file.first_token_offset < 0:
            file.first_token_offset = self.lexer.skip_blanks(0, True)
        return file.first_token_offset

    def _guard_candidate(self, directive: str) -> Word | None:
        """NAME, if the directive is `#ifndef NAME` or `#if !defined NAME`."""
        start = self.lexer.offset
        line = [self.words.of(token) for token in self.lexer.rest_of_line()]
        self.lexer.offset = start
        texts = [word.text for word in line]
        if directive == "ifndef" and len(line) == 1:
            return line[0]
        if directive == "if" and texts[:2] == ["!", "defined"]:
            if len(line) == 3:
                return line[2]
            if len(line) == 5 and texts[2] == "(":
                return line[3]
        return None

    def _test(self, directive: str) -> bool:
        try:
            if not directive.endswith("def"):
                return Condition(self, self.options).evaluate(END) != 0
            name = self.words.of(self._macro_name(directive))
            self._end_directive(directive)
            return is_defined(self, name) != directive.endswith("ndef")
        except CompileError as error:
            self._recover(error)
            return False

    def _start_alternative(self, directive: str, position: i64) -> bool:
        """Check an `#else` or `#elif`, leaving its condition unread. Returns whether it fits."""
        file = self.files[-1]
        conditional = file.conditional
        if conditional is None:
            self._recover(CompileError(position, f"#{directive} without #if"))
            return False
        if conditional.has_else:
            self.diagnostics.error(position, f"#{directive} after #else")
            self.diagnostics.note(conditional.position, "the conditional began here")
        has_else = conditional.has_else or directive == "else"
        file.conditional = Conditional(conditional.position, conditional.outer, has_else, None)
        if directive == "else":
            self._end_directive(directive, "endif-labels")
        return True

    def _close_conditional(self, position: i64) -> None:
        file = self.files[-1]
        conditional = file.conditional
        if conditional is None:
            self._recover(CompileError(position, "#endif without #if"))
            return
        self._end_directive("endif", "endif-labels")
        file.conditional, guard = conditional.outer, conditional.guard
        lexer = self.lexer
        if guard is not None and lexer.skip_blanks(lexer.offset, True) == len(lexer.data):
            file.header.guard = self.recorder.guard = guard

    def _skip_groups(self, has_taken_one: bool) -> None:
        """Pass over text up to the group that the innermost conditional takes, or its end."""
        lexer = self.lexer
        depth: i64 = 0
        while lexer.skip_to_directive():
            initial = lexer.data[lexer.skip_blanks(lexer.offset, False)]
            if initial != ord("i") and initial != ord("e"):
                continue
            token = lexer.next()
            name = self.words.of(token).text
            if name in ("if", "ifdef", "ifndef"):
                depth += 1
            elif name == "endif":
                if depth == 0:
                    self._close_conditional(position_of(token))
                    return
                depth -= 1
            elif depth == 0 and self._is_alternative(name):
                self._check_portability(name, position_of(token))
                self._start_alternative(name, position_of(token))
                if not has_taken_one and (name == "else" or self._test(name)):
                    return


def _is_inclusion(directive: str) -> bool:
    return directive in ("include", "include_next", "import")
