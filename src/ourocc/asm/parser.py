"""GNU assembly text: labels, conditionals, macros and repetition.

The parser takes one statement at a time and keeps all its state between them, so that what
one `asm` statement opens another may close.
"""

from __future__ import annotations

import os
from typing import Final, final

from mypy_extensions import i64

from ourocc.asm import data_directives, debug_directives, symbol_directives
from ourocc.asm.macros import Macro, read_argument, squeeze, substitute
from ourocc.asm.object_streamer import ObjectStreamer, TextReader
from ourocc.asm.scanner import END, Scanner, is_digit
from ourocc.asm.sections import AssemblyError, Subsection
from ourocc.asm.statements import Statement, split_statements
from ourocc.asm.streamer import IS_STATEMENT
from ourocc.base import deferral
from ourocc.base.diagnostics import CompileError
from ourocc.elf.records import encode_name

MAX_NESTING: Final = 100  # of macros, repetitions and includes
MAX_EXPANDED: Final = 50_000_000  # statements that those may make in all
MAX_STATEMENT: Final = 1 << 24  # characters, once arguments are substituted
_MAX_ERRORS: Final = 200

_REPEATS: Final = (".rept", ".rep", ".irp", ".irpc")
_RELATIONS: Final = {
    ".if": (True, False, True),  # whether it holds below zero, at zero and above
    ".ifne": (True, False, True),
    ".ifeq": (False, True, False),
    ".iflt": (True, False, False),
    ".ifle": (True, True, False),
    ".ifgt": (False, False, True),
    ".ifge": (False, True, True),
}
_LISTING: Final = (
    ".list",
    ".nolist",
    ".title",
    ".sbttl",
    ".psize",
    ".eject",
    ".line",
    ".func",
    ".endfunc",
)


@final
class Condition:
    def __init__(self, source: i64, is_taken: bool, is_done: bool) -> None:
        self.source = source
        self.is_taken = is_taken  # the present arm is assembled
        self.is_done = is_done  # no later arm will be
        self.has_else = False


@final
class Block:
    """The body of a macro or a repetition, while it is being gathered."""

    def __init__(self, source: i64, is_macro: bool) -> None:
        self.source = source
        self.is_macro = is_macro
        self.depth: i64 = 1
        self.body: list[Statement] = []
        self.count = 0  # of a .rept
        self.parameter = ""  # of an .irp or .irpc
        self.values: list[str] = []


@final
class Parser(TextReader):
    def __init__(self, streamer: ObjectStreamer) -> None:
        self.streamer = streamer
        self.syntax = streamer.machine.syntax()
        self.scanner = Scanner(streamer, self.syntax)
        self.macros: dict[str, Macro] = {}
        self.conditions: list[Condition] = []
        self.block: Block | None = None
        self.section_stack: list[tuple[Subsection, Subsection]] = []
        self.versions: list[symbol_directives.Version] = []
        self.uses: list[tuple[str, int]] = []  # the macros being expanded, and where
        self.source: i64 = 0
        self.depth: i64 = 0
        self.expanded: i64 = 0
        self.expansions: i64 = 0
        self.line_flags: i64 = IS_STATEMENT
        self.marked_files: dict[str, int] = {}
        self.marks_lines = streamer.options.marks_lines
        self.is_inline = False
        self.is_alternate = False
        self.is_leaving = False  # after .exitm
        self.is_ended = False  # after .end
        self.run([Statement(text, 0) for text in streamer.options.definitions])

    def read_inline(self, text: str, position: i64) -> None:
        self.is_inline = True
        self.marks_lines = False
        self.run(split_statements(encode_name(text), self.syntax.comment, position, None))

    def read_file(self, path: str, data: bytes) -> None:
        file = self.streamer.diagnostics.sources.add(path, data)
        self.run(split_statements(data, self.syntax.comment, file.start, file))

    def finish(self) -> None:
        block = self.block
        if block is not None:
            raise CompileError(block.source, f"missing '{'.endm' if block.is_macro else '.endr'}'")
        if self.conditions and not self.is_ended:
            raise CompileError(self.conditions[-1].source, "missing '.endif'")
        self.syntax.finish(self)
        symbol_directives.apply_versions(self)

    def warn(self, message: str) -> None:
        options = self.streamer.options
        if options.has_fatal_warnings:
            self.streamer.diagnostics.error(self.source, message)
        elif not options.hides_warnings:
            self.streamer.diagnostics.warn("", self.source, message)

    def run(self, statements: list[Statement]) -> None:
        for statement in statements:
            if self.is_leaving or self.is_ended:
                return
            self.source = statement.source
            self.streamer.out.source = self.uses[0][1] if self.uses else statement.source
            self.scanner.start(statement.text)
            try:
                self.statement(statement)
            except AssemblyError as error:
                self.report(statement, str(error))

    def report(self, statement: Statement, message: str) -> None:
        diagnostics = self.streamer.diagnostics
        diagnostics.error(statement.source, message)
        if self.is_inline or self.uses:
            diagnostics.note(statement.source, f"while assembling '{statement.text[:200]}'")
        for name, source in self.uses[:-6:-1]:
            diagnostics.note(source, f"in the macro '{name}', used here")
        if diagnostics.error_count >= _MAX_ERRORS:
            self.is_ended = True

    def statement(self, statement: Statement) -> None:
        scanner = self.scanner
        block = self.block
        if block is not None:
            self.gather(block, statement)
            return
        is_skipping = bool(self.conditions) and not self.conditions[-1].is_taken
        while True:
            is_quoted = scanner.peek() == ord('"') and not is_skipping
            name = scanner.string_text() if is_quoted else scanner.word()
            if not name or not scanner.take(":"):
                break
            if is_skipping:
                continue
            if is_digit(ord(name[0])) and not is_quoted:
                if not (name.isascii() and name.isdigit() and len(name) < 19):
                    raise AssemblyError(f"'{name}' is not a valid label")
                scanner.define_numeric(int(name))
            else:
                self.streamer.define(symbol_directives.redefinable(self, name))
        lower = name.lower()
        if lower.startswith((".if", ".else", ".endif")) and self.conditional(lower, is_skipping):
            return
        if is_skipping:
            return
        if scanner.take("="):
            symbol_directives.assign(self, name, not scanner.take("="))
        elif lower.startswith(".") and self.directive(lower):
            pass
        elif self.macros and lower in self.macros:
            self.expand(self.macros[lower])
            return
        elif lower.startswith("."):
            raise AssemblyError(f"unknown or unsupported directive '{name}'")
        elif name or scanner.peek() != END:
            if self.marks_lines:
                debug_directives.mark_line(self)
            self.syntax.instruction(self, lower, scanner)
        scanner.finish()

    def directive(self, name: str) -> bool:
        scanner = self.scanner
        return (
            data_directives.run(self, name, scanner)
            or debug_directives.run(self, name, scanner)
            or symbol_directives.run(self, name, scanner)
            or self.control(name, scanner)
            or self.syntax.directive(self, name, scanner)
        )

    # Conditionals

    def conditional(self, name: str, is_skipping: bool) -> bool:
        if name.startswith(".if"):
            condition = Condition(self.source, False, True)
            self.conditions.append(condition)
            if not is_skipping:
                holds = self.test(name)
                if holds is None:
                    self.conditions.pop()
                    return False
                condition.is_taken = condition.is_done = holds
            return True
        if name not in (".else", ".elseif", ".endif"):
            return False
        if not self.conditions:
            raise AssemblyError(f"'{name}' without '.if'")
        condition = self.conditions[-1]
        if name == ".endif":
            self.conditions.pop()
        elif condition.has_else:
            raise AssemblyError(f"'{name}' after '.else'")
        else:
            condition.has_else = name == ".else"
            condition.is_taken = False
            if not condition.is_done:
                condition.is_taken = condition.is_done = name == ".else" or self.test(".if") is True
        return True

    def test(self, name: str) -> bool | None:
        scanner = self.scanner
        if name in _RELATIONS:
            value = scanner.integer()
            below, at, above = _RELATIONS[name]
            holds = below if value < 0 else above if value else at
        elif name in (".ifdef", ".ifndef", ".ifnotdef"):
            label = self.streamer.labels.get(scanner.name())
            holds = (label is not None and label.is_defined()) == (name == ".ifdef")
        elif name == ".ifb" or name == ".ifnb":
            holds = (scanner.rest() == "") == (name == ".ifb")
        elif name == ".ifc" or name == ".ifnc":
            squeeze(scanner)
            first, comma, second = scanner.rest().partition(",")
            if not comma:
                raise AssemblyError(f"'{name}' needs two strings")
            holds = (first.strip("'") == second.strip("'")) == (name == ".ifc")
        elif name == ".ifeqs" or name == ".ifnes":
            left = scanner.string()
            scanner.expect(",")
            holds = (left == scanner.string()) == (name == ".ifeqs")
        else:
            return None
        scanner.finish()
        return holds

    # Macros, repetition and inclusion

    def control(self, name: str, scanner: Scanner) -> bool:
        if name == ".macro":
            block = self.block = Block(self.source, True)
            macro = Macro(scanner.name())
            macro.read_parameters(scanner)
            macro.body = block.body
            if self.macros.setdefault(macro.name.lower(), macro) is not macro:
                raise AssemblyError(f"macro '{macro.name}' is already defined")
        elif name in _REPEATS:
            self.open_repetition(name, scanner)
        elif name == ".purgem":
            for macro_name in scanner.rest().split(","):
                if self.macros.pop(macro_name.strip().lower(), None) is None:
                    self.warn(f"macro '{macro_name}' is not defined")
        elif name == ".exitm":
            if not self.uses:
                raise AssemblyError("'.exitm' outside a macro")
            self.is_leaving = True
        elif name == ".altmacro" or name == ".noaltmacro":
            self.is_alternate = name == ".altmacro"
        elif name == ".endm" or name == ".endr":
            self.warn(f"'{name}' closes nothing")
        elif name == ".include":
            path, data = self.load(scanner.string_text())
            scanner.finish()
            self.descend(0)
            self.read_file(path, data)
            self.ascend()
        elif name == ".end":
            self.is_ended = True
        elif name == ".err" or name == ".error" or name == ".abort":
            raise AssemblyError(scanner.string_text() if scanner.peek() != END else f"'{name}'")
        elif name == ".warning":
            self.warn(scanner.string_text() if scanner.peek() != END else "'.warning'")
        elif name == ".print":
            printed = scanner.string() + b"\n"
            if not deferral.takes_text(1, printed):
                os.write(1, printed)
        elif name in _LISTING:
            scanner.rest()
        else:
            return False
        return True

    def load(self, name: str) -> tuple[str, bytes]:
        for directory in ["", *self.streamer.options.include_paths]:
            path = os.path.join(directory, name)
            if os.path.isfile(path):
                try:
                    with open(path, "rb") as file:
                        return path, file.read()
                except OSError as error:
                    raise AssemblyError(f"cannot read '{path}': {error.strerror}") from None
        raise AssemblyError(f"file '{name}' was not found")

    def open_repetition(self, name: str, scanner: Scanner) -> None:
        block = self.block = Block(self.source, False)
        if not name.startswith(".irp"):
            block.count = scanner.constant()
            if block.count < 0:
                raise AssemblyError("'.rept' has a negative count")
            return
        squeeze(scanner)
        block.parameter = scanner.name()
        scanner.take(",")
        if name == ".irpc":
            block.values = list(scanner.rest().replace('"', "").replace(" ", ""))
        while scanner.peek() != END:
            block.values.append(read_argument(scanner, self.is_alternate))
            scanner.take(",")
        block.values = block.values or [""]

    def gather(self, block: Block, statement: Statement) -> None:
        scanner = self.scanner
        start = scanner.index
        name = scanner.word()
        while scanner.take(":"):
            start = scanner.index
            name = scanner.word()
        name = name.lower()
        if name == ".macro" if block.is_macro else name in _REPEATS:
            block.depth += 1
        elif name == (".endm" if block.is_macro else ".endr"):
            block.depth -= 1
        if block.depth:
            block.body.append(statement)
            return
        if start:
            block.body.append(Statement(statement.text[:start], statement.source))
        self.block = None
        if not block.is_macro:
            self.repeat(block)

    def repeat(self, block: Block) -> None:
        self.descend((block.count + len(block.values)) * len(block.body))
        for _ in range(block.count if block.body else 0):
            self.run(block.body)
        for value in block.values:
            self.run(self.substituted(block.body, {block.parameter: value}, -1))
        self.ascend()

    def expand(self, macro: Macro) -> None:
        values = macro.read_arguments(self.scanner, self.is_alternate)
        body = macro.body
        while self.is_alternate and body and body[0].text[:6].lower().split() == ["local"]:
            for name in body[0].text[6:].replace(",", " ").split():
                values[name] = f".LL{self.expansions}.{name}"
            body = body[1:]
        self.descend(len(body))
        self.expansions += 1
        self.uses.append((macro.name, self.source))
        open_conditions = len(self.conditions)
        self.run(self.substituted(body, values, self.expansions - 1))
        if self.is_leaving:
            del self.conditions[open_conditions:]
            self.is_leaving = False
        self.uses.pop()
        self.ascend()

    def substituted(
        self, body: list[Statement], values: dict[str, str], count: i64
    ) -> list[Statement]:
        statements: list[Statement] = []
        for statement in body:
            text = substitute(statement.text, values, count, self.is_alternate)
            if len(text) > MAX_STATEMENT:
                raise self.give_up(f"a statement has grown beyond {MAX_STATEMENT} characters")
            if text is statement.text:
                statements.append(statement)
            else:  # an argument may have brought in separators
                data = encode_name(text)
                statements += split_statements(data, self.syntax.comment, statement.source, None)
        return statements

    def descend(self, statements: int) -> None:
        if self.depth >= MAX_NESTING:
            raise self.give_up(f"macros and includes are nested more than {MAX_NESTING} deep")
        if statements + int(self.expanded) > MAX_EXPANDED:
            raise self.give_up(f"macros expand to more than {MAX_EXPANDED} statements")
        self.expanded += statements
        self.depth += 1

    def ascend(self) -> None:
        self.depth -= 1
        self.scanner.start("")

    def give_up(self, message: str) -> AssemblyError:
        self.is_ended = True
        return AssemblyError(message)
