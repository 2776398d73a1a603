"""The stream that compiled code and parsed assembly both flow into.

One streamer makes an object file; the other prints the same stream as GNU assembly.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Instruction, Label

# Call-frame operations. Registers are DWARF numbers.
CFI_START: Final = 0
CFI_END: Final = 1
CFI_DEF_CFA: Final = 2
CFI_DEF_CFA_OFFSET: Final = 3
CFI_DEF_CFA_REGISTER: Final = 4
CFI_OFFSET: Final = 5
CFI_RESTORE: Final = 6
CFI_REMEMBER_STATE: Final = 7
CFI_RESTORE_STATE: Final = 8


class Streamer:
    def named(self, name: str) -> Label:
        """The one label with this name. Names that begin `.L` stay out of the symbol table."""
        raise NotImplementedError

    def temporary(self) -> Label:
        """A fresh label that no symbol table will show."""
        raise NotImplementedError

    def section(self, name: str, flags: str = "", kind: str = "", entry_size: i64 = 0) -> None:
        """As `.section name,"flags",@kind,entry_size`, with the same defaults."""
        raise NotImplementedError

    def define(self, label: Label) -> None:
        raise NotImplementedError

    def declare(self, label: Label, attribute: str) -> None:
        """`attribute` is globl, weak, local, hidden, protected, internal, or a `.type` name."""
        raise NotImplementedError

    def end_symbol(self, label: Label) -> None:
        """As `.size label, .-label`."""
        raise NotImplementedError

    def alias(self, label: Label, original: Label, weak_reference: bool = False) -> None:
        """As `.set`, or as `.weakref`."""
        raise NotImplementedError

    def common(self, label: Label, size: int, alignment: i64) -> None:
        raise NotImplementedError

    def align(self, alignment: i64, max_skip: i64 = 0) -> None:
        """Pad to a multiple of `alignment` bytes, with no-ops in code."""
        raise NotImplementedError

    def data(self, content: bytes) -> None:
        raise NotImplementedError

    def zeros(self, count: int) -> None:
        raise NotImplementedError

    def address(self, size: i64, label: Label, addend: int = 0, minus: Label | None = None) -> None:
        """`size` bytes holding label + addend - minus."""
        raise NotImplementedError

    def instruction(self, instruction: Instruction) -> None:
        raise NotImplementedError

    def cfi(self, operation: i64, register: i64 = 0, offset: i64 = 0) -> None:
        raise NotImplementedError

    def assembly(self, text: str, position: i64) -> None:
        """Assembly text from an `asm` statement at `position`, its operands filled in."""
        raise NotImplementedError

    def finish(self) -> bytes:
        """The object file, or the assembly text."""
        raise NotImplementedError
