"""Reading instructions, with operands in AT&T syntax unless a directive asks for Intel's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.asm.expressions import Register
from ourocc.asm.instructions import (
    IMMEDIATE,
    MEMORY,
    NO_REGISTER,
    REGISTER,
    TARGET,
    Instruction,
    Operand,
    immediate,
    memory,
    register,
)
from ourocc.asm.machine import Machine
from ourocc.asm.scanner import END, Scanner, is_name_part, split_addend
from ourocc.asm.sections import AssemblyError, Expression
from ourocc.asm.syntax import Syntax
from ourocc.elf.records import signed
from ourocc.targets.x86 import table
from ourocc.targets.x86.encoder import SEGMENT_PREFIXES, encode
from ourocc.targets.x86.registers import (
    ES,
    GS,
    K0,
    RDX,
    RIP,
    ST0,
    dwarf_number,
    is_vector,
    register_named,
)
from ourocc.targets.x86.relocations import MODIFIER_NAMES

if TYPE_CHECKING:
    from ourocc.asm.parser import Parser

_MODES: Final = {
    ".code16": table.MODE_16,
    ".code16gcc": table.MODE_16_GCC,
    ".code32": table.MODE_32,
    ".code64": table.MODE_64,
}
# A prefix's bit in an instruction, and its byte when it stands alone.
_PREFIXES: Final = {
    "lock": (table.LOCK, 0xF0),
    "rep": (table.REP, 0xF3),
    "repe": (table.REP, 0xF3),
    "repz": (table.REP, 0xF3),
    "xrelease": (table.REP, 0xF3),
    "repne": (table.REPNE, 0xF2),
    "repnz": (table.REPNE, 0xF2),
    "xacquire": (table.REPNE, 0xF2),
    "bnd": (table.REPNE, 0xF2),
    "notrack": (table.NOTRACK, 0x3E),
    "data16": (table.OPERAND_SIZE, 0x66),
    "data32": (table.OPERAND_SIZE, 0x66),
    "addr16": (table.ADDRESS_SIZE, 0x67),
    "addr32": (table.ADDRESS_SIZE, 0x67),
    "rex64": (table.REX_W, 0x48),
    "rex.w": (table.REX_W, 0x48),
    "es": (SEGMENT_PREFIXES[0] << table.SEGMENT_SHIFT, SEGMENT_PREFIXES[0]),
    "cs": (SEGMENT_PREFIXES[1] << table.SEGMENT_SHIFT, SEGMENT_PREFIXES[1]),
    "ss": (SEGMENT_PREFIXES[2] << table.SEGMENT_SHIFT, SEGMENT_PREFIXES[2]),
    "ds": (SEGMENT_PREFIXES[3] << table.SEGMENT_SHIFT, SEGMENT_PREFIXES[3]),
    "fs": (SEGMENT_PREFIXES[4] << table.SEGMENT_SHIFT, SEGMENT_PREFIXES[4]),
    "gs": (SEGMENT_PREFIXES[5] << table.SEGMENT_SHIFT, SEGMENT_PREFIXES[5]),
}
_HINTS: Final = {
    "vex": table.ONLY_VEX,
    "vex2": table.ONLY_VEX,
    "vex3": table.ONLY_VEX | table.LONG_VEX,
    "evex": table.ONLY_EVEX,
    "disp8": table.BYTE_DISPLACEMENT,
    "disp32": table.LONG_DISPLACEMENT,
}
# What may stand in braces among the operands, besides a mask register.
_DECORATIONS: Final = {
    "z": table.ZEROING,
    "rn-sae": 1 << table.ROUNDING_SHIFT,
    "rd-sae": 2 << table.ROUNDING_SHIFT,
    "ru-sae": 3 << table.ROUNDING_SHIFT,
    "rz-sae": 4 << table.ROUNDING_SHIFT,
    "sae": table.ONLY_SUPPRESS << table.ROUNDING_SHIFT,
    "1to2": 2 << table.BROADCAST_SHIFT,
    "1to4": 4 << table.BROADCAST_SHIFT,
    "1to8": 8 << table.BROADCAST_SHIFT,
    "1to16": 16 << table.BROADCAST_SHIFT,
}


@final
class X86Syntax(Syntax):
    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self.machine = machine
        self.word_characters = "*%-([{}"
        self.word_size = 2
        self.aligns_by_bytes = True
        self.is_intel = False

    def directive(self, parser: Parser, name: str, scanner: Scanner) -> bool:
        if name in _MODES:
            self.machine.mode = _MODES[name]
        elif name == ".arch":
            scanner.rest()  # it could only forbid instructions, and never changes their bytes
        elif name == ".att_syntax" or name == ".intel_syntax":
            choice = scanner.word()
            if choice not in ("", "prefix", "noprefix"):
                raise AssemblyError(f"'{name}' takes 'prefix' or 'noprefix'")
            self.is_intel, self.has_bare_registers = name == ".intel_syntax", choice == "noprefix"
        else:
            return False
        return True

    def modifier(self, name: str) -> i64:
        return MODIFIER_NAMES.index(name.upper()) if name.upper() in MODIFIER_NAMES else 0

    def register(self, scanner: Scanner) -> Register | None:
        scanner.expect("%")
        name = scanner.word()
        found = self.bare_register(scanner, name)
        if found is None:
            raise AssemblyError(f"unknown register '%{name}'")
        return found

    def bare_register(self, scanner: Scanner, name: str) -> Register | None:
        number, size = register_named(name)
        if number < 0:
            number, size = register_named(name.lower())
        if number < 0:
            return None
        if number == ST0 and scanner.take("("):
            depth = scanner.binary(1, 1)
            symbol, offset = split_addend(depth)
            if symbol is not None or not 0 <= offset < 8:
                raise AssemblyError("the x87 stack has registers 0 to 7")
            number += offset
            scanner.expect(")")
        return Register(number, size)

    def dwarf_register(self, scanner: Scanner) -> i64:
        start = scanner.index
        scanner.take("%")
        name = scanner.word().lower()
        is_wide = self.machine.format.word == 8
        if name == "rflags" or name == "eflags":
            return 49 if is_wide else 9
        number = register_named(name)[0]
        if number < 0:
            scanner.index = start
            found = scanner.expression()
            if isinstance(found, Register):
                return dwarf_number(found.number, is_wide)
            scanner.index = start
            return -1
        return dwarf_number(number, is_wide)

    def instruction(self, parser: Parser, name: str, scanner: Scanner) -> None:
        prefixes: i64 = 0
        while name in _PREFIXES or (not name and scanner.take("{")):
            if name:
                bit, byte = _PREFIXES[name]
                if scanner.peek() == END and not prefixes:
                    parser.streamer.out.content.append(byte)
                    return
                scanner.take("/")
            else:
                name = scanner.word().lower()
                if name not in _HINTS:
                    raise AssemblyError(f"the pseudo-prefix '{{{name}}}' is not supported")
                bit = _HINTS[name]
                scanner.expect("}")
            prefixes |= bit
            name = scanner.word().lower()
        if not name:
            raise scanner.unexpected("an instruction")
        if name.endswith((".d8", ".d32")):  # the older spelling of {disp8} and {disp32}
            name, _, bits = name.rpartition(".d")
            prefixes |= _HINTS["disp" + bits]
        if self.is_intel:
            instruction = self.in_intel(scanner, name, prefixes)
        else:
            instruction = self.in_att(parser, name, prefixes)
        operands = instruction.operands
        if name in ("lea", "leal") and len(operands) == 2 and operands[1].size == 4:
            if 0 <= operands[0].value < 1 << 32:  # only the low half of the sum is kept
                operands[0].value = (operands[0].value ^ 0x80000000) - 0x80000000
        instruction = self.machine.preferred(instruction)
        if encode(instruction, self.machine.mode, parser.streamer.out).flags & table.GUESSED_SIZE:
            parser.warn(f"'{name}' has no size suffix and no register to give its size")

    def in_intel(self, scanner: Scanner, name: str, prefixes: i64) -> Instruction:
        from ourocc.targets.x86.intel import IntelReader

        reader, mode = IntelReader(scanner, name), self.machine.mode
        operands: list[Operand] = []
        while scanner.peek() != END:
            if scanner.peek() != ord("{"):
                operands.append(reader.operand())
                if operands[-1].kind == MEMORY:
                    self.check_address(operands[-1])
            while scanner.take("{"):
                prefixes |= _decoration(scanner, prefixes)
            if not scanner.take(","):
                break
        scanner.finish()
        reader.reorder(operands)
        instruction = Instruction(reader.mnemonic(operands, mode), operands)
        if not prefixes >> table.BROADCAST_SHIFT:
            prefixes |= reader.broadcast(operands, mode)
        instruction.prefixes = prefixes
        return instruction

    def in_att(self, parser: Parser, name: str, prefixes: i64) -> Instruction:
        scanner = parser.scanner
        mnemonic = table.known_mnemonic(name)
        if mnemonic is None:
            raise AssemblyError(f"unknown instruction '{name}'")
        if name.startswith("j") and scanner.take(","):  # a hint of whether the branch is taken
            hint = scanner.word().lower()
            if hint not in ("pt", "pn"):
                raise AssemblyError(f"'{hint}' is no branch hint")
            parser.streamer.data(b"\x3e" if hint == "pt" else b"\x2e")
        operands: list[Operand] = []
        while scanner.peek() != END:
            if scanner.peek() != ord("{"):
                operands.append(self.operand(scanner, mnemonic))
            while scanner.take("{"):
                prefixes |= _decoration(scanner, prefixes)
            if not scanner.take(","):
                break
        scanner.finish()
        if prefixes & table.OPERAND_SIZE and self.is_sized_by_prefix(name, operands):
            suffix = "l" if self.machine.mode < table.MODE_32 else "w"
            mnemonic = table.known_mnemonic(name + suffix) or mnemonic
        instruction = Instruction(mnemonic, operands)
        instruction.prefixes = prefixes
        return instruction

    def is_sized_by_prefix(self, name: str, operands: list[Operand]) -> bool:
        """Whether `data16` or `data32` changes the length of an immediate or of a call."""
        kinds = [operand.kind for operand in operands]
        if name == "call":  # in 64-bit code the prefix is only padding
            return self.machine.mode != table.MODE_64
        return IMMEDIATE in kinds and REGISTER not in kinds

    def operand(self, scanner: Scanner, mnemonic: table.X86Mnemonic) -> Operand:
        is_indirect = scanner.take("*")
        if scanner.take("$"):
            return _with_value(immediate(0), scanner.expression(), scanner)
        operand = memory(NO_REGISTER, 0)
        if not self.at_address(scanner):
            value = scanner.expression()
            if isinstance(value, Register):
                if not (ES <= value.number <= GS and scanner.take(":")):
                    return register(value.number, value.size)
                operand.segment = value.number
                if not self.at_address(scanner):
                    _with_value(operand, scanner.expression(), scanner)
            else:
                _with_value(operand, value, scanner)
        if scanner.take("("):
            self.address(operand, scanner, mnemonic.name.startswith(("in", "out")))
        elif mnemonic.is_branch() and not is_indirect and operand.segment == NO_REGISTER:
            operand.kind = TARGET
        return operand

    def at_address(self, scanner: Scanner) -> bool:
        """Whether a parenthesis here opens an address's registers, not an expression."""
        start = scanner.index
        if not scanner.take("("):
            return False
        code = scanner.peek()
        found = code == ord("%") or code == ord(",")
        if is_name_part(code):
            name = scanner.word()
            label = scanner.streamer.labels.get(name)
            found = label is not None and isinstance(label.definition, Register)
            found = found or (self.has_bare_registers and register_named(name.lower())[0] >= 0)
        scanner.index = start
        return found

    def address(self, operand: Operand, scanner: Scanner, is_port: bool) -> None:
        if scanner.peek() != ord(","):
            base = _register(scanner)
            operand.register, operand.size = base.number, base.size
        if scanner.take(",") and scanner.peek() != ord(")"):
            index = Register(NO_REGISTER, 0) if scanner.peek() == ord(",") else scanner.expression()
            if isinstance(index, Register):
                operand.index = index.number
                if is_vector(index.number):
                    operand.index_size = index.size
                elif operand.size and index.size and operand.size != index.size:
                    raise AssemblyError("an address's registers must be of one size")
                elif index.size:
                    operand.size = index.size
                operand.scale = scanner.integer() if scanner.take(",") else 1
            elif split_addend(index) != (None, 1):
                raise AssemblyError("expected an index register")
            if operand.scale not in (1, 2, 4, 8):
                raise AssemblyError("the scale must be 1, 2, 4 or 8")
        scanner.expect(")")
        if is_port and operand.register == RDX and operand.size == 2:
            # No address, but an old spelling of the port in %dx.
            operand.kind = REGISTER
        else:
            self.check_address(operand)

    def check_address(self, operand: Operand) -> None:
        is_long_mode = self.machine.mode == table.MODE_64
        if operand.size not in (0, 4, 8 if is_long_mode else 2) or (
            operand.register == RIP and not is_long_mode
        ):
            raise AssemblyError("these registers cannot form an address in this mode")


def _decoration(scanner: Scanner, earlier: i64) -> i64:
    """The bits for what follows an opening brace."""
    start = scanner.index
    bits: i64 = _DECORATIONS.get(scanner.until("}"), 0)
    if not bits:
        scanner.index = start
        mask = scanner.expression()
        if not isinstance(mask, Register) or mask.number <= K0:
            raise AssemblyError("expected a mask from %k1 to %k7, {z}, a broadcast or a rounding")
        bits = mask.number - K0 << table.MASK_SHIFT
    scanner.expect("}")
    for field in (7 << table.MASK_SHIFT, 7 << table.ROUNDING_SHIFT, 63 << table.BROADCAST_SHIFT):
        if bits & field and earlier & field:
            raise AssemblyError("an instruction takes one mask, one broadcast and one rounding")
    return bits


def _register(scanner: Scanner) -> Register:
    found = scanner.expression()
    if not isinstance(found, Register):
        raise AssemblyError("expected a register")
    return found


def _with_value(operand: Operand, value: Expression, scanner: Scanner) -> Operand:
    operand.symbol, addend = split_addend(value)
    operand.value, operand.modifier = signed(addend), scanner.modifier
    return operand
