"""AArch64 as the assembler sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from ourocc.asm.instructions import IMMEDIATE, MEMORY, REGISTER, Operand
from ourocc.asm.sections import ALIGN, LEB128, RUN, SPACE, AssemblyError, Fixup, Subsection
from ourocc.elf.constants import EM_AARCH64, SHF_EXECINSTR
from ourocc.targets.aarch64 import registers as r
from ourocc.targets.aarch64 import relocations
from ourocc.targets.aarch64.features import features_of
from ourocc.targets.aarch64.table import TABLE
from ourocc.targets.risc.assembler import RiscMachine
from ourocc.targets.risc.forms import HAS_AMOUNT, KEYWORD, word_of
from ourocc.targets.risc.table import WRITES_BACK, Row

if TYPE_CHECKING:
    from ourocc.asm.syntax import Syntax

_NOP: Final = b"\x1f\x20\x03\xd5"


@final
class A64Machine(RiscMachine):
    def __init__(self, architecture: str = "armv8-a") -> None:
        super().__init__(EM_AARCH64, TABLE)
        self.instruction_alignment = 4
        self.stack_register, self.return_register = r.SP, r.LR
        self.modifier_names = relocations.MODIFIER_NAMES
        self.first_thread_modifier = relocations.GOTTPREL
        self.data_relocations = relocations.DATA_RELOCATIONS
        self.architecture = architecture
        self.set_architecture(architecture)
        self.page_field: i64 = TABLE.field_names.index("page")
        self.descriptor_field: i64 = TABLE.field_names.index("descriptor")

    def set_architecture(self, name: str) -> None:
        features = features_of(name)
        if features is None:
            raise AssemblyError(f"unknown architecture '{name}'")
        self.features = features

    def configure(self, options: list[str]) -> None:
        for option in options:
            if option.startswith("-march="):
                self.set_architecture(option[7:])
            elif option not in ("-EL", "-mabi=lp64", "-mlittle-endian"):
                raise AssemblyError(f"unrecognized assembler option '{option}'")

    def write(self, row: Row, word: i64, operands: list[Operand], out: Subsection) -> None:
        self.align_after_data(out)
        if word == 0 and row.forms[0].field == self.descriptor_field:
            self.add_fixup(self.descriptor_field, operands[0], out)  # it marks the next one
            return
        super().write(row, word, operands, out)

    def align_after_data(self, out: Subsection) -> None:
        """In code, an instruction is aligned, though a label before it stays where it was."""
        last = out.last
        is_after_data = last.kind == RUN or last.kind == SPACE or last.kind == LEB128
        if is_after_data or (len(out.content) - last.position) & 3:
            if out.section.flags & SHF_EXECINSTR:
                out.add_fragment(ALIGN, 0).argument = 4
        out.section.alignment = max(out.section.alignment, 4)

    def padding(self, size: i64, mode: i64) -> bytes:
        return bytes(size % 4) + _NOP * (size // 4)

    def needs_linker(self, fixup: Fixup) -> bool:
        return fixup.modifier != 0 or fixup.kind == self.page_field

    def needs_symbol(self, fixup: Fixup, in_merged_section: bool) -> bool:
        modifier = fixup.modifier
        return relocations.GOT <= modifier < relocations.ABS_G0 or self.is_thread_local(modifier)

    def modified_value(self, modifier: i64, value: i64) -> i64:
        if modifier == relocations.LO12:
            return value & 0xFFF
        if not relocations.ABS_G0 <= modifier < relocations.GOTTPREL:
            raise AssemblyError(f"':{self.modifier_names[modifier]}:' needs a symbol")
        part = value >> 16 * relocations.group_of(modifier)
        is_checked = modifier >= relocations.ABS_G0_SIGNED or (
            modifier & 1 == 0 and modifier != relocations.ABS_G3
        )
        return part if is_checked else part & 0xFFFF

    def apply(self, fixup: Fixup, value: i64, out: BytesWriter) -> None:
        if relocations.ABS_G0_SIGNED <= fixup.modifier < relocations.GOTTPREL and value < 0:
            out[fixup.position + 3] &= u8(0xBF)  # movz becomes movn
            value = ~value
        super().apply(fixup, value, out)

    def modified_text(self, symbol: str, modifier: i64) -> str:
        return f":{self.modifier_names[modifier]}:{symbol}" if modifier else symbol

    def operand_text(self, operand: Operand) -> str:
        if operand.kind == REGISTER:
            return _register_text(operand)
        if operand.kind == KEYWORD:
            amount = f" #{operand.value}" if operand.variant == HAS_AMOUNT else ""
            return word_of(operand) + amount
        if operand.kind != MEMORY:
            return "#" * (operand.kind == IMMEDIATE) + self.value_text(operand)
        parts = [r.register_name(operand.register, 8)]
        if operand.variant & r.INDEXED:
            extension = operand.variant >> 2 & 7
            parts.append(r.register_name(operand.index, 8 if extension & 1 else 4))
            if operand.variant & r.SHIFT_IS_WRITTEN:
                parts.append(f"{r.EXTENSIONS[extension]} #{int(operand.scale).bit_length() - 1}")
            elif extension != r.LSL:
                parts.append(r.EXTENSIONS[extension])
        elif operand.value or operand.symbol is not None or operand.variant == WRITES_BACK:
            parts.append("#" + self.value_text(operand))
        return f"[{', '.join(parts)}]" + "!" * (operand.variant == WRITES_BACK)

    def preamble(self) -> str:
        return ".arch " + self.architecture

    def syntax(self) -> Syntax:
        from ourocc.targets.aarch64.syntax import A64Syntax

        return A64Syntax(self)


def _register_text(operand: Operand) -> str:
    variant = operand.variant
    if variant == 0:
        return r.register_name(operand.register, operand.size)
    lane = variant & r.LANE_SIZE
    shape = ("" if variant & r.ELEMENT else str(operand.size // lane)) + r.LETTER_OF[lane]
    first = operand.register - r.V0
    text = ", ".join([f"v{(first + index) % 32}.{shape}" for index in range(operand.scale)])
    if variant & r.LIST:
        text = "{" + text + "}"
    return f"{text}[{operand.value}]" if variant & r.ELEMENT else text
