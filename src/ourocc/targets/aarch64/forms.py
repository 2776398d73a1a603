"""A64's operands whose bits are more than a rearrangement of their value."""

from typing import final

from mypy_extensions import i64

from ourocc.asm.instructions import IMMEDIATE, MEMORY, REGISTER, Operand
from ourocc.targets.aarch64 import immediates
from ourocc.targets.aarch64.keywords import keyword_set, system_encoding
from ourocc.targets.aarch64.registers import INDEXED, SHIFT_IS_WRITTEN, SP
from ourocc.targets.aarch64.relocations import group_of
from ourocc.targets.risc.forms import NO_FIT, ZERO, Form, Number, word_of


class Computed(Form):
    """A constant, in an instruction that works on `width` bits."""

    def __init__(self, kind: str, width: int) -> None:
        super().__init__()
        self.kind = kind
        self.width = width

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        if operand.kind != IMMEDIATE:
            return NO_FIT
        if self.width == 32 and not -(1 << 32) <= operand.value < 1 << 32:
            return NO_FIT
        return self.encode(int(operand.value), operands)

    def encode(self, value: int, operands: list[Operand]) -> i64:
        kind = self.kind
        if kind[0] == "~":
            kind, value = kind[1:], ~value
        if kind == "wide":
            return immediates.wide_bits(value, self.width) << 5
        if kind == "pattern":
            return immediates.pattern_bits(value, self.width) << 10
        if kind == "bytemask":
            return _spread(immediates.byte_mask_code(value))
        return _spread(value & 0xFF) if -128 <= value <= 255 else NO_FIT


@final
class BitField(Computed):
    """The aliases of `ubfm` and its kin give positions and widths, not rotations."""

    def encode(self, value: int, operands: list[Operand]) -> i64:
        kind, width = self.kind, self.width
        if kind == "left" or kind == "position":
            if not 0 <= value < width:
                return NO_FIT
            return -value % width << 16 | ((width - 1 - value) << 10 if kind == "left" else 0)
        lowest = int(operands[-2].value)
        if not 1 <= value <= width - lowest:
            return NO_FIT
        return (value - 1 + (lowest if kind == "extracted" else 0)) << 10


def _spread(code: i64) -> i64:
    """Where a vector instruction keeps eight bits."""
    return NO_FIT if code < 0 else (code & 31) << 5 | code >> 5 << 16


@final
class Fraction(Form):
    """A floating-point constant, which the parser hands over as a keyword."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind

    def knows(self, word: str) -> bool:
        return word == "fraction"

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        try:
            value = float(word_of(operand))
        except ValueError:
            return NO_FIT
        if self.kind == "zero":
            return 0 if value == 0 else NO_FIT
        for code in range(256):
            if immediates.small_float(code) == value:
                return code << 13 if self.kind == "fraction" else _spread(code)
        return NO_FIT


@final
class Group(Form):
    """The 16 bits of `movz` and its kin. A relocation specifier implies their shift."""

    def __init__(self, number: Number, width: int) -> None:
        super().__init__()
        self.number = number
        self.field = number.field
        self.width: i64 = width

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        group = group_of(operand.modifier) if operand.modifier else 0
        if not 0 <= group < self.width // 16:
            return NO_FIT
        return self.number.bits(operand, operands) | group << 21


@final
class Indexed(Form):
    """Memory at a register plus another, which is scaled by the access's size or not at all."""

    def __init__(self, size: i64) -> None:
        super().__init__()
        self.size = size

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        variant = operand.variant
        if operand.kind != MEMORY or variant & INDEXED == 0 or variant >> 2 & 2 == 0:
            return NO_FIT
        if operand.scale != 1 and operand.scale != self.size:
            return NO_FIT
        if operand.register > SP or SP <= operand.index < ZERO:
            return NO_FIT
        is_scaled = operand.scale == self.size and variant & SHIFT_IS_WRITTEN != 0
        registers = min(operand.index, 31) << 16 | operand.register << 5
        return registers | (variant >> 2 & 7) << 13 | (1 << 12 if is_scaled else 0)


@final
class After(Form):
    """How far a structure's load or store moves its base, if it does."""

    def __init__(self, size: i64) -> None:
        super().__init__()
        self.size = size
        self.default = 0
        self.takes_register = True

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        if operand.kind == IMMEDIATE:
            return 0x9F0000 if operand.value == self.size else NO_FIT
        is_general = operand.kind == REGISTER and operand.size == 8 and operand.register < SP
        return 0x800000 | operand.register << 16 if is_general else NO_FIT


@final
class SystemRegister(Form):
    """By name, or by number as in `s3_0_c1_c0_0`."""

    def __init__(self) -> None:
        super().__init__()
        self.names = keyword_set("system")

    def encoding(self, word: str) -> int:
        if word in self.names or not word.startswith("s"):
            return self.names.get(word, NO_FIT)
        parts = [part.removeprefix("c") for part in word[1:].split("_")]
        if len(parts) != 5 or not all([part.isascii() and part.isdigit() for part in parts]):
            return NO_FIT
        fields = [int(part[:9]) for part in parts]
        fits = all([fields[index] < limit for index, limit in enumerate([4, 8, 16, 16, 8])])
        return system_encoding(fields) if fits else NO_FIT

    def knows(self, word: str) -> bool:
        return self.encoding(word) >= 0

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        return self.encoding(word_of(operand)) << 5
