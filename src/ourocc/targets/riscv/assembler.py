"""RISC-V as the assembler sees it.

It asks the linker to relax nothing, so distances within a section are final. It shortens the
calls that stay within a section itself.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, REGISTER, Instruction, Operand, immediate
from ourocc.asm.machine import FAR
from ourocc.asm.sections import (
    BRANCH,
    DATA_FIELD,
    AssemblyError,
    Fixup,
    Fragment,
    Label,
    Relocation,
    Subsection,
)
from ourocc.elf.constants import EM_RISCV
from ourocc.elf.records import put
from ourocc.targets.risc.assembler import RiscMachine
from ourocc.targets.risc.forms import KEYWORD, symbolic, word_of
from ourocc.targets.risc.table import Row
from ourocc.targets.riscv import relocations as reloc
from ourocc.targets.riscv.constants import low_part, steps_to
from ourocc.targets.riscv.features import features_of
from ourocc.targets.riscv.forms import AnyConstant
from ourocc.targets.riscv.registers import register_name
from ourocc.targets.riscv.table import TABLE

if TYPE_CHECKING:
    from ourocc.asm.syntax import Syntax

_HAS_COMPRESSED: Final = 1
_ABI_FLAGS: Final = {"lp64": 0, "lp64f": 2, "lp64d": 4}

# Major opcodes.
_AUIPC: Final = 0x17
_STORES: Final = (0x23, 0x27)
_CONDITIONAL: Final = 0x63
_JALR: Final = 0x67
_JAL: Final = 0x6F
_SHORT_JUMP: Final = 0xA001
_SHORT_BRANCH: Final = 0xC001
_OPPOSITE: Final = 0x1000  # flips a branch's condition
_DESTINATION: Final = 0xF80


@final
class RiscvMachine(RiscMachine):
    """A BRANCH fragment has its instruction as `argument`, and a `limit` of 1 if it has a
    compressed form.
    """

    def __init__(
        self, architecture: str = "rv64gc", abi: str = "lp64d", is_pic: bool = False
    ) -> None:
        super().__init__(EM_RISCV, TABLE)
        self.stack_register, self.return_register = 2, 1
        self.gnu_leaves_distances_open = True
        self.gnu_doubles_thread_offsets = True
        self.modifier_names = reloc.MODIFIER_NAMES
        self.first_thread_modifier = reloc.TPREL_HI
        self.data_relocations = reloc.DATA_RELOCATIONS
        self.architecture = architecture
        self.elf_flags = _ABI_FLAGS[abi]
        self.features = {"relax", "pic"} if is_pic else {"relax"}  # `.option`s count as features
        self.binds_globals = False  # no other module's definition can take the place of one here
        self.set_architecture(architecture)

    def set_architecture(self, name: str) -> None:
        features = features_of(name)
        if features is None:
            raise AssemblyError(f"unknown or unsupported architecture '{name}'")
        self.set_features(features | (self.features & {"pic", "relax"}))

    def set_features(self, features: set[str]) -> None:
        self.features = features
        self.mode = 1 if "c" in features else 0

    def configure(self, options: list[str]) -> None:
        for option in options:
            if option.startswith("-march="):
                self.set_architecture(option[7:])
            elif option.startswith("-mabi=") and option[6:] in _ABI_FLAGS:
                self.elf_flags = _ABI_FLAGS[option[6:]]
            elif option in ("-fpic", "-fPIC", "-mrelax"):
                self.features.add(option[2:].lower())
            elif option in ("-fno-pic", "-mno-relax"):
                self.features.discard(option[5:])
            elif option not in ("-mno-arch-attr", "-mlittle-endian", "-misa-spec=20191213"):
                raise AssemblyError(f"unrecognized assembler option '{option}'")
        self.elf_flags |= self.mode

    def length_of(self, word: i64) -> i64:
        return 4 if word & 3 == 3 else 2

    def padding(self, size: i64, mode: i64) -> bytes:
        return bytes(size % 2) + b"\x01\0" * (size % 4 // 2) + b"\x13\0\0\0" * (size // 4)

    def write(self, row: Row, word: i64, operands: list[Operand], out: Subsection) -> None:
        if self.mode:
            self.elf_flags |= _HAS_COMPRESSED
        out.section.alignment = max(out.section.alignment, 2 if self.mode else 4)
        if word & 3 == 3 and operands:
            if isinstance(row.forms[-1], AnyConstant):
                self.write_constant(operands[0], operands[1].value, out)
                return
            for index, operand in enumerate(operands):
                if operand.symbol is not None and operand.modifier == 0:
                    field = TABLE.field_names[row.forms[index].field]
                    if self.write_symbolic(field, word, operand, out):
                        return
        super().write(row, word, operands, out)

    def write_constant(self, to: Operand, value: i64, out: Subsection) -> None:
        for name, number in steps_to(value):
            sources = [] if name == "li" or name == "lui" else [to]
            self.encode(Instruction(TABLE.mnemonic(name), [to, *sources, immediate(number)]), out)

    def write_symbolic(self, field: str, word: i64, operand: Operand, out: Subsection) -> bool:
        """Write a branch, a call or a pair. Returns whether it is one."""
        if field in reloc.PAIRS:
            start = out.place(Label(""))
            self.add_fixup(TABLE.field_names.index("pc_high"), operand, out)
            out.fixups[-1].modifier = reloc.PAIRS[field]
            put(out.content, _auipc_before(word), 4)
            low = TABLE.field_names.index("low_store" if word & 0x7F in _STORES else "low")
            self.add_fixup(low, symbolic(start, 0, reloc.PCREL_LO), out)
        elif field == "callee" and "relax" not in self.features:
            self.add_fixup(TABLE.field_names.index(field), operand, out)
            put(out.content, _auipc_before(word), 4)
        elif field == "branch" or field == "callee" or (field == "jump" and word == _JAL):
            branch = out.add_fragment(BRANCH, 0)
            branch.expression, branch.addend, branch.argument = operand.symbol, operand.value, word
            branch.limit = 1 if self.mode and _has_short_form(word) else 0
            branch.size = self.branch_size(branch, 0)
            return True
        else:
            return False
        put(out.content, word, 4)
        return True

    # Branches

    def settles_branch(self, branch: Fragment, target: Label) -> bool:
        return self.binds_globals or target.visibility != 0 or branch.argument & 0x7F != _JALR

    def branch_size(self, branch: Fragment, distance: i64) -> i64:
        kind = branch.argument & 0x7F
        short_reach: i64 = 1 << 8 if kind == _CONDITIONAL else 1 << 11
        if branch.limit and -short_reach <= distance < short_reach:
            return 2
        reach: i64 = 1 << 12 if kind == _CONDITIONAL else 1 << 20
        if kind == _JAL or -reach <= distance < reach:
            return 4
        return 6 if kind == _CONDITIONAL and branch.limit else 8

    def write_branch(self, branch: Fragment, distance: i64, out: BytesWriter) -> Fixup | None:
        word, size = branch.argument, branch.size
        if word & 0x7F == _CONDITIONAL:
            if size <= 4:
                self.put_conditional(word, distance, size, out)
                return None
            # The opposite branch, over a jump.
            self.put_conditional(word ^ _OPPOSITE, size, size - 4, out)
            distance = FAR if distance == FAR else distance - (size - 4)
            word, size = _JAL, 4
        start: i64 = len(out)
        if size == 8:
            field = "callee"
            put(out, _auipc_before(word), 4)
            put(out, word, 4)
        else:
            field = "short_jump" if size == 2 else "jump"
            put(out, _SHORT_JUMP if size == 2 else word & _DESTINATION | _JAL, size)
        assert branch.expression is not None
        fixup = Fixup(start, 4, branch.expression, branch.addend)
        fixup.kind, fixup.is_relative = TABLE.field_names.index(field), True
        if distance == FAR:
            return fixup
        self.apply(fixup, distance, out)
        return None

    def put_conditional(self, word: i64, distance: i64, size: i64, out: BytesWriter) -> None:
        if size == 2:
            word = _SHORT_BRANCH | (word & _OPPOSITE) << 1 | (word >> 15 & 7) << 7
        put(out, word | self.field_bits("short_branch" if size == 2 else "branch", distance), size)

    # Fixups

    def apply(self, fixup: Fixup, value: i64, out: BytesWriter) -> None:
        if TABLE.field_names[fixup.kind] != "callee":
            super().apply(fixup, value, out)
        elif -(1 << 31) <= value + 0x800 < 1 << 31:
            self.set_bits(out, fixup.position, (value + 0x800) & 0xFFFFF000)
            self.set_bits(out, fixup.position + 4, (value & 0xFFF) << 20)
        else:
            raise AssemblyError(f"the instruction cannot reach a target {value} bytes away")

    def modified_value(self, modifier: i64, value: i64) -> i64:
        if modifier > reloc.LO:
            raise AssemblyError(f"'%{self.modifier_names[modifier]}' needs a symbol")
        return low_part(value) if modifier == reloc.LO else value + 0x800 >> 12 & 0xFFFFF

    def difference_relocations(self, fixup: Fixup) -> tuple[i64, i64] | None:
        if fixup.kind != DATA_FIELD or fixup.is_relative or fixup.size not in reloc.ADD_RELOCATIONS:
            return None
        kind: i64 = reloc.ADD_RELOCATIONS[fixup.size]
        return kind, kind + reloc.ADD_TO_SUB

    def relocation(self, fixup: Fixup, symbol: Label | None) -> i64:
        if fixup.modifier == reloc.DTPREL:
            return reloc.DTPREL_RELOCATIONS[fixup.size]
        place = fixup.fragment
        is_distance = fixup.kind == DATA_FIELD and fixup.is_relative
        if not is_distance or place is None or -fixup.size in reloc.DATA_RELOCATIONS:
            return super().relocation(fixup, symbol)
        kind, address = reloc.ADD_RELOCATIONS[fixup.size], fixup.position + place.shift
        section = place.section
        section.symbol.is_needed = True
        section.relocations.append(
            Relocation(address, kind + reloc.ADD_TO_SUB, section.symbol, address)
        )
        return kind

    # Text

    def modified_text(self, symbol: str, modifier: i64) -> str:
        return f"%{self.modifier_names[modifier]}({symbol})" if modifier else symbol

    def operand_text(self, operand: Operand) -> str:
        if operand.kind == REGISTER:
            return register_name(operand.register)
        if operand.kind == MEMORY:
            return f"{self.value_text(operand)}({register_name(operand.register)})"
        return word_of(operand) if operand.kind == KEYWORD else self.value_text(operand)

    def preamble(self) -> str:
        model = "pic" if "pic" in self.features else "nopic"
        return f'.attribute arch, "{self.architecture}"\n\t.option {model}'

    def syntax(self) -> Syntax:
        from ourocc.targets.riscv.syntax import RiscvSyntax

        return RiscvSyntax(self)


def _auipc_before(word: i64) -> i64:
    """It fills the register that this instruction takes as its base."""
    return (word >> 15 & 31) << 7 | _AUIPC


def _has_short_form(word: i64) -> bool:
    """A jump that links nothing, or a test for zero of one of eight registers."""
    if word & 0x7F != _CONDITIONAL:
        return word & _DESTINATION == 0
    return word >> 13 & 3 == 0 and word >> 18 == 1
