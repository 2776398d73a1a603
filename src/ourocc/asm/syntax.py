"""What the text parser needs to know of a target."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.asm.expressions import Register

if TYPE_CHECKING:
    from ourocc.asm.parser import Parser
    from ourocc.asm.scanner import Scanner


class Syntax:
    def __init__(self) -> None:
        self.comment = b"#"  # starts a comment anywhere; `#` always does at a line's start
        self.word_characters = ""  # punctuation that spaces beside it part macro arguments at
        self.word_size: i64 = 4  # of `.word`
        self.aligns_by_bytes = False  # `.align 8` means 8 bytes, not 256
        self.has_bare_registers = False  # their names need no `%` in an expression

    def instruction(self, parser: Parser, name: str, scanner: Scanner) -> None:
        """Read the operands of `name`, in lower case, and emit the instruction."""
        raise NotImplementedError

    def directive(self, parser: Parser, name: str, scanner: Scanner) -> bool:
        """Carry out a directive of the target's own, if `name` is one."""
        return False

    def finish(self, parser: Parser) -> None:
        """Emit whatever was held back, such as a pool of literals."""

    def register(self, scanner: Scanner) -> Register | None:
        """Read a register where an expression has a `%`."""
        return None

    def bare_register(self, scanner: Scanner, name: str) -> Register | None:
        """Read the rest of a register, if `name` begins one."""
        return None

    def modifier(self, name: str) -> i64:
        """The relocation specifier written `@name`, or 0."""
        return 0

    def dwarf_register(self, scanner: Scanner) -> i64:
        """Read a register's name in a call-frame directive; -1 if none is there."""
        raise NotImplementedError
