"""x86 as the assembler sees it, and the way in to its streamers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from ourocc.asm.instructions import Instruction
from ourocc.asm.machine import FAR, Machine
from ourocc.asm.object_streamer import ObjectStreamer
from ourocc.asm.options import Options
from ourocc.asm.sections import DATA_FIELD, AssemblyError, Fixup, Fragment, Label, Subsection
from ourocc.asm.streamer import Streamer
from ourocc.asm.text_streamer import TextStreamer
from ourocc.base.diagnostics import Diagnostics
from ourocc.elf.constants import EM_386, EM_X86_64
from ourocc.elf.records import Format, patch, put
from ourocc.targets.x86 import printer, relocations
from ourocc.targets.x86.encoder import LONG_BRANCH, NARROW_BRANCH, encode
from ourocc.targets.x86.table import MODE_16_GCC, MODE_32, MODE_64

if TYPE_CHECKING:
    from ourocc.asm.syntax import Syntax

_JMP: Final = 0xEB

# No-ops of each length from one byte up, for 64-, 32- and 16-bit code.
_LONG_NOPS: Final = (
    "90 6690 0f1f00 0f1f4000 0f1f440000 660f1f440000 0f1f8000000000 0f1f840000000000 "
    "660f1f840000000000 662e0f1f840000000000 66662e0f1f840000000000"
)
_NOPS_32: Final = "90 6690 8d7600 8d742600 8d74260090 8db600000000 8db42600000000"
_NOPS_16: Final = "90 89f6 8d7400 8db40000"


def new_streamer(
    diagnostics: Diagnostics, bits: i64, as_text: bool, options: Options | None = None
) -> Streamer:
    """A streamer for compiled code. With 16 bits that is the code of `.code16gcc`."""
    machine = X86Machine(bits)
    if as_text:
        return TextStreamer(machine)
    return ObjectStreamer(machine, diagnostics, options or Options([]))


@final
class X86Machine(Machine):
    def __init__(self, bits: i64) -> None:
        is_wide = bits == 64
        super().__init__(Format(EM_X86_64, 8, True) if is_wide else Format(EM_386, 4, False))
        self.mode = MODE_64 if is_wide else MODE_32 if bits == 32 else MODE_16_GCC
        self.stack_register = 7 if is_wide else 4
        self.return_register = 16 if is_wide else 8
        self.return_address_size = self.format.word
        self.relaxes_got = True
        self.prefers_avx = False
        self.paddings: dict[int, bytes] = {}

    def configure(self, options: list[str]) -> None:
        for option in options:
            name, _, value = option.partition("=")
            if name == "-mrelax-relocations" and value in ("yes", "no"):
                self.relaxes_got = value == "yes"
            elif option == "-msse2avx":
                self.prefers_avx = True
            elif name not in ("-mtune", "-march") and option != "-mx86-used-note=no":
                raise AssemblyError(f"unrecognized assembler option '{option}'")

    def encode(self, instruction: Instruction, out: Subsection) -> None:
        encode(self.preferred(instruction), self.mode, out)

    def preferred(self, instruction: Instruction) -> Instruction:
        if not self.prefers_avx:
            return instruction
        from ourocc.targets.x86.avx import upgraded

        return upgraded(instruction, self.mode)

    def branch_size(self, branch: Fragment, distance: i64) -> i64:
        if -128 <= distance - 2 < 128 and not branch.argument & LONG_BRANCH:
            return 2
        opcode_size: i64 = 1 if branch.argument & 0xFF == _JMP else 2
        return opcode_size + (2 if branch.argument & NARROW_BRANCH else 4)

    def write_branch(self, branch: Fragment, distance: i64, out: BytesWriter) -> Fixup | None:
        opcode = branch.argument & 0xFF
        width: i64 = 1 if branch.size == 2 else 2 if branch.argument & NARROW_BRANCH else 4
        if width == 1:
            out.append(u8(opcode))
        elif opcode == _JMP:
            out.append(u8(0xE9))
        else:
            out.append(u8(0x0F))
            out.append(u8(opcode + 0x10))
        if distance != FAR:
            put(out, distance - branch.size, width)
            return None
        assert branch.expression is not None
        fixup = Fixup(len(out), width, branch.expression, branch.addend - width)
        fixup.modifier, fixup.is_relative = branch.modifier, True
        if branch.addend == 0:
            fixup.kind = relocations.BRANCH_FIELD
        put(out, 0, width)
        return fixup

    def settles_branch(self, branch: Fragment, target: Label) -> bool:
        return branch.modifier == 0 or target.visibility != 0

    def padding(self, size: i64, mode: i64) -> bytes:
        padding = self.paddings.get(size << 4 | mode)
        if padding is None:
            padding = self.paddings[size << 4 | mode] = self.no_ops(size, mode)
        return padding

    def no_ops(self, size: i64, mode: i64) -> bytes:
        forms = _NOPS_16 if mode < MODE_32 else _LONG_NOPS if self.format.word == 8 else _NOPS_32
        nops = [b""] + [bytes.fromhex(form) for form in forms.split()]
        longest: i64 = len(nops) - 1
        out = BytesWriter()
        if size // longest > (7 if forms == _LONG_NOPS else 2):
            # Jumping over so many is quicker than running them.
            is_short = size - 2 < 128
            out.write(b"\xeb" if is_short else b"\x66\xe9" if mode < MODE_32 else b"\xe9")
            size -= len(out) + (1 if is_short else 4)
            put(out, size, 1 if is_short else 4)
        return out.getvalue() + nops[longest] * (size // longest) + nops[size % longest]

    def relocation(self, fixup: Fixup, symbol: Label | None) -> i64:
        is_got = symbol is not None and symbol.name == relocations.GOT_SYMBOL
        place = None if symbol is None else symbol.fragment
        is_section = symbol is None or (place is not None and place.section.symbol is symbol)
        if fixup.kind >= relocations.RELAXABLE_FIELD and not self.relaxes_got:
            fixup.kind = relocations.SIGNED_FIELD
        if self.format.word == 8:
            return relocations.relocation_64(fixup, is_got, is_section)
        return relocations.relocation_32(fixup, is_got, is_section)

    def needs_linker(self, fixup: Fixup) -> bool:
        return fixup.modifier > relocations.PLT

    def needs_symbol(self, fixup: Fixup, in_merged_section: bool) -> bool:
        if fixup.modifier == relocations.GOTOFF and fixup.kind != DATA_FIELD:
            return in_merged_section
        return fixup.modifier > relocations.PLT

    def is_thread_local(self, modifier: i64) -> bool:
        return modifier >= relocations.TLSGD

    def apply(self, fixup: Fixup, value: i64, out: BytesWriter) -> None:
        if fixup.kind == relocations.SIGNED_FIELD and not -0x80000000 <= value < 0x80000000:
            raise AssemblyError(f"value {value} does not fit in 32 signed bits")
        if fixup.size == 0 or (fixup.size == 2 and fixup.is_relative and abs(value) < 0x10000):
            patch(out, fixup.position, value, fixup.size)  # 16-bit code wraps within its segment
        else:
            super().apply(fixup, value, out)

    def instruction_text(self, instruction: Instruction) -> str:
        return printer.instruction_text(instruction, self.format.word)

    def modified_text(self, symbol: str, modifier: i64) -> str:
        return printer.modified_text(symbol, modifier)

    def preamble(self) -> str:
        return ".code16gcc" if self.mode == MODE_16_GCC else ""

    def syntax(self) -> Syntax:
        from ourocc.targets.x86.syntax import X86Syntax

        return X86Syntax(self)
