"""The stream that compiled code and parsed assembly both flow into.

One streamer makes an object file; the other prints the same stream as GNU assembly.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from ourocc.asm.instructions import Instruction, Label

if TYPE_CHECKING:
    from collections.abc import Callable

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
CFI_ADJUST_CFA_OFFSET: Final = 9
CFI_REL_OFFSET: Final = 10
CFI_UNDEFINED: Final = 11
CFI_SAME_VALUE: Final = 12
CFI_REGISTER: Final = 13  # the other register goes where the offset does
CFI_VAL_OFFSET: Final = 14
CFI_ESCAPE: Final = 15  # given by Streamer.cfi_escape

# Each operation's directive after `.cfi_`, and whether it takes a register (r) and a number (n).
CFI_DIRECTIVES: Final = (
    ("startproc", ""),
    ("endproc", ""),
    ("def_cfa", "rn"),
    ("def_cfa_offset", "n"),
    ("def_cfa_register", "r"),
    ("offset", "rn"),
    ("restore", "r"),
    ("remember_state", ""),
    ("restore_state", ""),
    ("adjust_cfa_offset", "n"),
    ("rel_offset", "rn"),
    ("undefined", "r"),
    ("same_value", "r"),
    ("register", "rr"),
    ("val_offset", "rn"),
)

# Flags of a row of the line table.
IS_STATEMENT: Final = 1
PROLOGUE_END: Final = 2
EPILOGUE_BEGIN: Final = 4
BASIC_BLOCK: Final = 8


class Streamer:
    def __init__(self) -> None:
        self.splits = False  # `finish` moves the sections named *.dwo to a file of their own
        self.split_file = b""

    def named(self, name: str) -> Label:
        """The one label with this name. Names that begin `.L` stay out of the symbol table."""
        raise NotImplementedError

    def temporary(self) -> Label:
        """A fresh label that no symbol table will show."""
        raise NotImplementedError

    def spelling(self, label: Label) -> str:
        """How text given to `assembly` can refer to `label`, temporary or not."""
        raise NotImplementedError

    def section(
        self,
        name: str,
        flags: str = "",
        kind: str = "",
        entry_size: i64 = 0,
        group: str = "",
        linked: Label | None = None,
    ) -> None:
        """As `.section name,"flags",@kind,entry_size`, with the same defaults.

        `group` names a COMDAT group (flag G) and `linked` is the label of flag o.
        """
        raise NotImplementedError

    def unique_section(self, name: str, flags: str) -> None:
        """Begin a section that is apart from any other of that name. Only for an object file."""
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

    def address(
        self,
        size: i64,
        label: Label,
        addend: int = 0,
        minus: Label | None = None,
        modifier: i64 = 0,
    ) -> None:
        """`size` bytes holding label@modifier + addend - minus."""
        raise NotImplementedError

    def distance(self, label: Label, minus: Label) -> None:
        """As `.uleb128 label - minus`."""
        raise NotImplementedError

    def after_layout(self, write: Callable[[], None]) -> None:
        """Have `write` add to the debugging sections when that is cheapest: once code is placed."""
        write()

    def can_measure_code(self) -> bool:
        """Whether `distance` takes labels with instructions between them."""
        return True

    def can_locate_thread_locals(self) -> bool:
        """Whether `address` takes the modifier for an offset in the module's block."""
        return True

    def instruction(self, instruction: Instruction) -> None:
        raise NotImplementedError

    def cfi(self, operation: i64, register: i64 = 0, offset: i64 = 0) -> None:
        raise NotImplementedError

    def cfi_escape(self, content: bytes) -> None:
        """Raw call-frame instructions."""
        raise NotImplementedError

    def cfi_handler(self, personality: Label, encoding: i64, data: Label, data_form: i64) -> None:
        """As `.cfi_personality encoding, personality` and `.cfi_lsda data_form, data`."""
        raise NotImplementedError

    def cfi_sections(self, eh_frame: bool, debug_frame: bool) -> None:
        """Where call-frame information goes. At first that is .eh_frame alone."""
        raise NotImplementedError

    def unit_name(self, name: str) -> None:
        """As `.file "name"`: the file symbol."""
        raise NotImplementedError

    def source_file(self, number: i64, path: str, directory: str = "") -> None:
        """As `.file number "directory" "path"`. File 0 is the unit, in its working directory."""
        raise NotImplementedError

    def source_line(self, file: i64, line: i64, column: i64, flags: i64 = IS_STATEMENT) -> None:
        """As `.loc`: a row of .debug_line for the next instruction."""
        raise NotImplementedError

    def assembly(self, text: str, position: i64) -> None:
        """Assembly text from an `asm` statement at `position`, its operands filled in."""
        raise NotImplementedError

    def finish(self) -> bytes:
        """The object file, or the assembly text."""
        raise NotImplementedError

    def discard(self) -> None:
        """After `finish`, break the cycles, so that the memory is freed without the collector."""
