"""Reading operands in Intel syntax, and naming the instruction as AT&T's table does."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.expressions import MAX_DEPTH, Binary, Constant, Register
from ourocc.asm.instructions import (
    IMMEDIATE,
    MEMORY,
    NO_REGISTER,
    TARGET,
    Operand,
    immediate,
    memory,
    register,
)
from ourocc.asm.scanner import END, PRECEDENCE, Scanner, combined, split_addend
from ourocc.asm.sections import AssemblyError, Expression
from ourocc.elf.records import signed
from ourocc.targets.x86 import table
from ourocc.targets.x86.registers import ES, GS, RBP, RBX, RSP, ST0, is_vector
from ourocc.targets.x86.table import X86Mnemonic

_FAR: Final = 6
_SIZES: Final = {
    "byte": 1,
    "word": 2,
    "dword": 4,
    "fword": _FAR,
    "near": 0,
    "qword": 8,
    "mmword": 8,
    "tbyte": 10,
    "oword": 16,
    "xmmword": 16,
    "ymmword": 32,
    "zmmword": 64,
}
_OPERATORS: Final = {
    "and": "&",
    "eq": "==",
    "ge": ">=",
    "gt": ">",
    "le": "<=",
    "lt": "<",
    "mod": "%",
    "ne": "!=",
    "or": "|",
    "shl": "<<",
    "shr": ">>",
    "xor": "^",
}
_SUM: Final = PRECEDENCE["+"]

_SUFFIXES: Final = {1: "b", 2: "w", 4: "l", 8: "q"}
_VECTOR_SUFFIXES: Final = {16: "x", 32: "y", 64: "z"}
_FLOAT_SUFFIXES: Final = {4: "s", 8: "l", 10: "t"}
_X87_INTEGER_SUFFIXES: Final = {2: "s", 4: "l", 8: "ll"}
# Their last letter is `l` in AT&T's names.
_DOUBLEWORDS: Final = set(
    "insd iretd lgdtd lidtd lodsd outsd popad popfd pushad pushfd retfd scasd sgdtd sidtd stosd "
    "sysexitd sysretd".split()
)
_IN_ONE_ORDER: Final = ("bound", "enter", "invlpga", "lcall", "ljmp", "monitor", "mwait")
# The size of their memory is not that of their register.
_MIXED_SIZES: Final = ("lar", "lds", "lea", "les", "lfs", "lgs", "lsl", "lss", "bound")


@final
class _Sum:
    """A number, and registers with their scales. A scale that is not written is 0."""

    def __init__(self, number: Expression, registers: list[tuple[Register, int]]) -> None:
        self.number = number
        self.registers = registers


@final
class IntelReader:
    """Reads the operands of one instruction."""

    def __init__(self, scanner: Scanner, name: str) -> None:
        self.scanner = scanner
        self.name = name[:-1] + "l" if name in _DOUBLEWORDS else name
        self.is_branch = name.startswith(("j", "call", "loop", "xbegin"))
        self.size: i64 = 0  # that a PTR gives
        self.is_broadcast = False
        self.selector: Operand | None = None  # of a far branch
        # Of the operand in hand.
        self.segment: i64 = NO_REGISTER
        self.has_brackets = False
        self.is_offset = False

    def operand(self) -> Operand:
        self.segment, self.has_brackets, self.is_offset = NO_REGISTER, False, False
        self.scanner.modifier = 0
        value = self.binary(1, 0)
        may_be_far = self.is_branch or self.name in ("lcall", "ljmp")
        if may_be_far and self.selector is None and self.scanner.take(":"):
            self.selector = self.filled(immediate(0), value)
            return self.filled(immediate(0), self.binary(1, 0))
        is_memory = self.has_brackets or self.segment != NO_REGISTER
        if value.registers and not is_memory:
            named, scale = value.registers[0]
            if len(value.registers) > 1 or scale or split_addend(value.number) != (None, 0):
                raise AssemblyError("an address needs brackets")
            return register(named.number, named.size)
        operand = self.filled(memory(NO_REGISTER, 0), value)
        if self.is_offset and not value.registers and self.segment == NO_REGISTER:
            operand.kind = TARGET if self.is_branch else IMMEDIATE
        elif self.is_branch and not is_memory and not self.size:
            operand.kind = TARGET
        elif not is_memory and not self.is_branch and self.is_number(operand):
            operand.kind = IMMEDIATE
        else:
            operand.segment = self.segment
            _place_registers(operand, value.registers)
        return operand

    def is_number(self, operand: Operand) -> bool:
        """A lone symbol is a place in memory, but `end - start` is not unless a PTR says so."""
        return operand.symbol is None or (isinstance(operand.symbol, Binary) and not self.size)

    def filled(self, operand: Operand, value: _Sum) -> Operand:
        operand.symbol, addend = split_addend(value.number)
        operand.value, operand.modifier = signed(addend), self.scanner.modifier
        return operand

    def binary(self, least: i64, depth: i64) -> _Sum:
        scanner = self.scanner
        left = self.unary(depth)
        while scanner.peek() != END:
            start = scanner.index
            operator = _OPERATORS.get(scanner.word().lower(), "")
            if not operator:
                operator = scanner.text[start : start + 2]
                operator = operator if operator in PRECEDENCE else operator[0]
                scanner.index = start if operator == "[" else start + len(operator)
            precedence: i64 = _SUM if operator == "[" else PRECEDENCE.get(operator, 0)
            if precedence < least:
                scanner.index = start
                break
            right = self.binary(precedence + 1, depth + 1)
            left = _applied("+" if operator == "[" else operator, left, right)
        return left

    def unary(self, depth: i64) -> _Sum:
        if depth > MAX_DEPTH // 2:
            raise AssemblyError(f"expression is nested more than {MAX_DEPTH // 2} deep")
        scanner = self.scanner
        code = scanner.peek()
        if scanner.take("[") or scanner.take("("):
            self.has_brackets = self.has_brackets or code == ord("[")
            inner = self.binary(1, depth + 1)
            scanner.expect("]" if code == ord("[") else ")")
            return inner
        if scanner.take("-") or scanner.take("+"):
            return _applied(chr(code), _Sum(Constant(0), []), self.unary(depth + 1))
        start = scanner.index
        word = scanner.word().lower()
        if word == "not":
            return _applied("^", self.unary(depth + 1), _Sum(Constant(-1), []))
        if word == "$":
            return _Sum(scanner.streamer.here(), [])
        if self.is_keyword(word):
            segment, inner = self.segment, self.unary(depth + 1)
            if word == "offset":  # which is all that it takes of an address
                self.segment = segment
            return inner
        scanner.index = start
        found = scanner.unary(depth)
        if not isinstance(found, Register):
            return _Sum(found, [])
        if ES <= found.number <= GS and scanner.take(":"):
            self.segment = found.number
            return self.unary(depth + 1)
        return _Sum(Constant(0), [(found, 0)])

    def is_keyword(self, word: str) -> bool:
        """If so, its effect is noted and the rest of it is read."""
        if word in _SIZES:
            following = self.scanner.word().lower()
            if following not in ("ptr", "bcst"):
                raise AssemblyError(f"expected 'ptr' after '{word}'")
            self.size = self.size or _SIZES[word]
            self.is_broadcast = following == "bcst"
            return True
        if word == "flat" and self.scanner.take(":"):
            self.has_brackets = self.has_brackets or not self.is_branch  # it means memory too
            return True
        self.is_offset = self.is_offset or word == "offset"
        return word in ("offset", "short")

    def reorder(self, operands: list[Operand]) -> None:
        """Into AT&T's order."""
        if self.selector is not None:
            operands.insert(0, self.selector)
        elif not self.name.startswith(_IN_ONE_ORDER) and not self.is_branch:
            operands.reverse()

    def broadcast(self, operands: list[Operand], mode: i64) -> i64:
        """The bits for a BCST, which leaves the count of lanes to the other operands."""
        if not self.is_broadcast:
            return 0
        from ourocc.targets.x86 import evex

        rows = evex.fitting_rows(self.name, operands, mode)
        rows = [row for row in rows if row.flags & table.BROADCASTS]
        if len(rows) != 1 or not self.size:
            raise AssemblyError(f"the count of lanes that '{self.name}' broadcasts is not given")
        return rows[0].memory_size // self.size << table.BROADCAST_SHIFT

    def mnemonic(self, operands: list[Operand], mode: i64) -> X86Mnemonic:
        """`operands` are in AT&T's order."""
        name, size = self.name, self.size
        in_memory = any([operand.kind == MEMORY for operand in operands])
        is_far = size == _FAR or (size == 4 and mode != table.MODE_32)
        if self.is_branch and in_memory and is_far:
            name, size = "l" + name, 4 if size == _FAR else 2
        elif name in ("movd", "vmovd") and size == 8:
            name = name[:-1] + "q"
        elif name in ("lgdt", "lidt", "sgdt", "sidt") and size == _FAR and mode != table.MODE_64:
            size = 4
        elif name.startswith(("fsub", "fdiv")) and not in_memory:
            # AT&T's names are the other way round unless the result goes to the top of the stack.
            if name.endswith("p") or not operands or (operands[1:] and operands[1].register != ST0):
                name = name.replace("r", "") if "r" in name else name[:4] + "r" + name[4:]
        suffixes = _suffixes_of(name)
        if size in suffixes:
            sized = table.known_mnemonic(name + suffixes[size])
            if sized is not None and (name.startswith("v") or sized.match(operands, mode)):
                return sized
        found = table.known_mnemonic(name)
        if found is None:
            raise AssemblyError(f"unknown instruction '{name}'")
        if in_memory:
            _check_size(found, found.match(operands, mode), size)
        return found


def _suffixes_of(name: str) -> dict[int, str]:
    if name.startswith("f"):
        return _X87_INTEGER_SUFFIXES if name.startswith("fi") else _FLOAT_SUFFIXES
    return _VECTOR_SUFFIXES if name.startswith("v") and "si2" not in name else _SUFFIXES


def _check_size(mnemonic: X86Mnemonic, row: table.Row | None, size: i64) -> None:
    """No suffix could say the size of the memory, so the row must have no choice of it."""
    name = mnemonic.name
    if row is None or name in _MIXED_SIZES or name.endswith(("2si", "dt")):
        return
    if row.flags & table.GUESSED_SIZE or name in ("fild", "fld", "movsx", "movzx"):
        raise AssemblyError(f"'{name}' needs a valid size for its operand in memory")
    if size and row.size and size != row.size:
        raise AssemblyError(f"the operands of '{name}' differ in size")


def _applied(operator: str, left: _Sum, right: _Sum) -> _Sum:
    if operator == "*" and right.registers:
        left, right = right, left
    number = combined("!=" if operator == "<>" else operator, left.number, right.number)
    if operator == "+" or (operator == "-" and not right.registers):
        return _Sum(number, left.registers + right.registers)
    if not left.registers and not right.registers:
        return _Sum(number, [])
    symbol, factor = split_addend(right.number)
    if operator != "*" or right.registers or symbol is not None or not factor:
        raise AssemblyError(f"a register cannot be an operand of '{operator}' here")
    return _Sum(number, [(named, (scale or 1) * factor) for named, scale in left.registers])


def _place_registers(operand: Operand, registers: list[tuple[Register, int]]) -> None:
    if len(registers) == 2 and registers[1][0].number == RSP and not registers[1][1]:
        registers = registers[::-1]  # it cannot be an index
    for named, scale in registers:
        is_lanes = is_vector(named.number)
        if operand.register == NO_REGISTER and not scale and not is_lanes:
            operand.register = named.number
        elif operand.index == NO_REGISTER and scale in (0, 1, 2, 4, 8):
            operand.index, operand.scale = named.number, scale or 1
        else:
            raise AssemblyError("an address has one base, and one index scaled by 1, 2, 4 or 8")
        if is_lanes:
            operand.index_size = named.size
        elif operand.size and operand.size != named.size:
            raise AssemblyError("an address's registers must be of one size")
        else:
            operand.size = named.size
    if operand.size == 2 and operand.index in (RBX, RBP) and not registers[-1][1]:  # bases only
        operand.register, operand.index = operand.index, operand.register
