"""What the assembler needs to know of a target."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.asm.instructions import Instruction
from ourocc.asm.sections import AssemblyError, Fixup, Fragment, Label, Subsection
from ourocc.elf.records import Format, patch

if TYPE_CHECKING:
    from ourocc.asm.syntax import Syntax

# Stands for the distance of a branch that the linker must settle.
FAR: Final = 1 << 60


class Machine:
    """One is made for each object file, so it may hold modes that directives change."""

    def __init__(self, format: Format) -> None:
        self.format = format
        self.elf_flags: i64 = 0
        self.mode: i64 = 0  # what decides the form of no-ops
        self.instruction_alignment: i64 = 1
        self.gnu_leaves_distances_open = False  # for its linker, which may shorten code
        self.gnu_doubles_thread_offsets = False  # in data, as of binutils 2.40
        # Call frames: DWARF numbers, and the bytes that a call leaves on the stack.
        self.stack_register: i64 = 0
        self.return_register: i64 = 0
        self.return_address_size: i64 = 0

    def configure(self, options: list[str]) -> None:
        """Take the -m options that the assembler was given, or raise AssemblyError."""
        raise NotImplementedError

    def preferred(self, instruction: Instruction) -> Instruction:
        """The form of it that the options ask for."""
        return instruction

    def encode(self, instruction: Instruction, out: Subsection) -> None:
        """Append bytes, fixups and BRANCH fragments, or raise AssemblyError."""
        raise NotImplementedError

    def branch_size(self, branch: Fragment, distance: i64) -> i64:
        """The shortest form that reaches `distance` bytes from its own start."""
        raise NotImplementedError

    def write_branch(self, branch: Fragment, distance: i64, out: BytesWriter) -> Fixup | None:
        """Append the form of `branch.size` bytes. For FAR, give its fixup within `out`."""
        raise NotImplementedError

    def settles_branch(self, branch: Fragment, target: Label) -> bool:
        """Whether a branch to a global label of its own section needs no relocation."""
        return False

    def padding(self, size: i64, mode: i64) -> bytes:
        """No-ops."""
        raise NotImplementedError

    def relocation(self, fixup: Fixup, symbol: Label | None) -> i64:
        """The relocation type for a fixup, or raise AssemblyError."""
        raise NotImplementedError

    def difference_relocations(self, fixup: Fixup) -> tuple[i64, i64] | None:
        """Those that add one symbol to a field and subtract another, if the target has them."""
        return None

    def needs_linker(self, fixup: Fixup) -> bool:
        """Whether a relative fixup to a local label of its own section is still relocated."""
        return fixup.modifier != 0

    def needs_symbol(self, fixup: Fixup, in_merged_section: bool) -> bool:
        """Whether the relocation must name the local label itself, and not its section."""
        return fixup.modifier != 0

    def is_thread_local(self, modifier: i64) -> bool:
        raise NotImplementedError

    def apply(self, fixup: Fixup, value: i64, out: BytesWriter) -> None:
        """Store a settled value. A target whose fields are not whole bytes extends this."""
        bits = 8 * fixup.size
        if bits < 64:
            limit: i64 = 1 << (bits - 1 if fixup.is_relative else bits)
            wraps = fixup.size == self.format.word
            if not wraps and (value >= limit or value < -limit):
                raise AssemblyError(f"value {value} does not fit in {bits} bits")
        patch(out, fixup.position, value, fixup.size)

    def instruction_text(self, instruction: Instruction) -> str:
        raise NotImplementedError

    def modified_text(self, symbol: str, modifier: i64) -> str:
        raise NotImplementedError

    def preamble(self) -> str:
        """Directives that put another assembler into this machine's mode."""
        return ""

    def syntax(self) -> Syntax:
        """The target's half of the text parser, which is imported only now."""
        raise NotImplementedError
