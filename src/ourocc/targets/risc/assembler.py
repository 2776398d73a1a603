"""The assembler's view of a machine whose instructions are rows of a table."""

from __future__ import annotations

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from ourocc.asm.instructions import Instruction, Operand
from ourocc.asm.machine import Machine
from ourocc.asm.object_streamer import ObjectStreamer
from ourocc.asm.options import Options
from ourocc.asm.sections import DATA_FIELD, AssemblyError, Fixup, Label, Subsection
from ourocc.asm.streamer import Streamer
from ourocc.asm.text_streamer import TextStreamer, addend_text, symbol_text
from ourocc.base.diagnostics import Diagnostics
from ourocc.elf.records import Format, put
from ourocc.targets.risc.forms import KEYWORD
from ourocc.targets.risc.table import Row, Table, TableMnemonic


class RiscMachine(Machine):
    def __init__(self, elf_machine: i64, table: Table) -> None:
        super().__init__(Format(elf_machine, 8, True))
        self.table = table
        self.features: set[str] = set()
        self.modifier_names: list[str] = []
        self.first_thread_modifier: i64 = 0
        self.data_relocations: dict[int, int] = {}  # by size, which is negated if it is relative

    # What a target supplies

    def modified_value(self, modifier: i64, value: i64) -> i64:
        """The part of a constant that a modifier picks."""
        raise NotImplementedError

    def operand_text(self, operand: Operand) -> str:
        raise NotImplementedError

    def length_of(self, word: i64) -> i64:
        return 4

    # The rest

    def encode(self, instruction: Instruction, out: Subsection) -> None:
        row, word = self.choose(instruction)
        self.write(row, word, instruction.operands, out)

    def choose(self, instruction: Instruction) -> tuple[Row, i64]:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        assert isinstance(mnemonic, TableMnemonic)
        missing = ""
        for row in mnemonic.rows:
            word = row.encode(operands)
            if word >= 0:
                if not row.feature or self.has(row.feature):
                    return row, word
                missing = row.feature
        if missing:
            raise AssemblyError(f"'{mnemonic.name}' needs the '{missing}' extension")
        if not mnemonic.rows:
            raise AssemblyError(f"unknown instruction '{mnemonic.name}'")
        text = ", ".join([self.operand_text(operand) for operand in operands])
        raise AssemblyError(f"no form of '{mnemonic.name}' takes the operands '{text}'")

    def has(self, feature: str) -> bool:
        """`a+b` needs both."""
        if feature in self.features:
            return True
        return "+" in feature and all([each in self.features for each in feature.split("+")])

    def write(self, row: Row, word: i64, operands: list[Operand], out: Subsection) -> None:
        index: i64 = 0
        for operand in operands:
            if operand.symbol is not None and operand.kind != KEYWORD:
                self.add_fixup(row.forms[index].field, operand, out)
            index += 1
        put(out.content, word, self.length_of(word))
        if out.section.alignment < self.instruction_alignment:
            out.section.alignment = self.instruction_alignment

    def add_fixup(self, field: i64, operand: Operand, out: Subsection) -> None:
        assert operand.symbol is not None
        fixup = out.add_fixup(4, operand.symbol, operand.value)
        fixup.kind, fixup.modifier = field, operand.modifier
        fixup.is_relative = self.table.fields[self.table.field_names[field]].is_relative

    def field_bits(self, name: str, value: i64) -> i64:
        bits = self.table.fields[name].encoder().encode(value)
        if bits < 0:
            if self.table.fields[name].is_relative:
                raise AssemblyError(f"the instruction cannot reach a target {value} bytes away")
            raise AssemblyError(f"the value {value} does not fit the instruction")
        return bits

    def apply(self, fixup: Fixup, value: i64, out: BytesWriter) -> None:
        if fixup.kind == DATA_FIELD:
            super().apply(fixup, value, out)
            return
        if fixup.modifier:
            value = self.modified_value(fixup.modifier, value)
        self.set_bits(
            out, fixup.position, self.field_bits(self.table.field_names[fixup.kind], value)
        )

    def set_bits(self, out: BytesWriter, position: i64, bits: i64) -> None:
        while bits:
            out[position] |= u8(bits & 0xFF)
            bits >>= 8
            position += 1

    def relocation(self, fixup: Fixup, symbol: Label | None) -> i64:
        if fixup.kind == DATA_FIELD:
            kind = self.data_relocations.get(-fixup.size if fixup.is_relative else fixup.size, 0)
        else:
            field = self.table.fields[self.table.field_names[fixup.kind]]
            is_as_meant = field.is_relative == fixup.is_relative
            kind = field.relocations[fixup.modifier] if is_as_meant else 0
        if not kind:
            name = "the expression" if symbol is None else f"'{symbol.name}'"
            raise AssemblyError(f"{name} must be a constant here, as no relocation fits")
        return kind

    def is_thread_local(self, modifier: i64) -> bool:
        return modifier >= self.first_thread_modifier

    def instruction_text(self, instruction: Instruction) -> str:
        texts = [self.operand_text(operand) for operand in instruction.operands]
        return (instruction.mnemonic.name + "\t" + ", ".join(texts)).rstrip()

    def value_text(self, operand: Operand) -> str:
        """An operand's number, or its symbol with the modifier and the addend."""
        symbol = operand.symbol
        if symbol is None:
            return str(operand.value)
        name = symbol_text(symbol.name) if isinstance(symbol, Label) else "(expression)"
        return self.modified_text(name + addend_text(operand.value), operand.modifier)


def new_streamer(
    machine: Machine, diagnostics: Diagnostics, as_text: bool, options: Options | None
) -> Streamer:
    if as_text:
        return TextStreamer(machine)
    return ObjectStreamer(machine, diagnostics, options or Options([]))
