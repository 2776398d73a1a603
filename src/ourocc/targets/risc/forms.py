"""Forms: what one operand of a table row may be, and the bits that it sets."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import (
    IMMEDIATE,
    MEMORY,
    NO_REGISTER,
    READ,
    REGISTER,
    TARGET,
    Label,
    Operand,
)

FIRST_FLOAT: Final = 32
ZERO: Final = 64  # the register that reads as zero; it is beyond the allocator's sight
KEYWORD: Final = 4  # a kind of operand: a word such as `eq`, or with an amount, as in `lsl #2`
HAS_AMOUNT: Final = 1  # a keyword's variant
NO_FIT: Final = -1


def keyword(word: str) -> Operand:
    operand = Operand(KEYWORD, NO_REGISTER, 0, 0)
    operand.symbol = Label(word)
    return operand


def keyword_with(word: str, amount: i64) -> Operand:
    operand = keyword(word)
    operand.value, operand.variant = amount, HAS_AMOUNT
    return operand


def word_of(operand: Operand) -> str:
    """Empty unless it is a keyword."""
    symbol = operand.symbol
    return symbol.name if operand.kind == KEYWORD and isinstance(symbol, Label) else ""


def symbolic(label: Label, addend: i64, modifier: i64) -> Operand:
    operand = Operand(TARGET, NO_REGISTER, 0, addend)
    operand.symbol = label
    operand.modifier = modifier
    return operand


class Form:
    def __init__(self) -> None:
        self.role: i64 = READ
        self.default: i64 = NO_FIT  # its bits if it may be left out
        self.field: i64 = 0  # the kind of fixup that a symbol here makes
        self.takes_register = False

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        """NO_FIT if the operand is not of this form."""
        raise NotImplementedError

    def knows(self, word: str) -> bool:
        """Whether this word is a keyword here, and so no symbol."""
        return False


@final
class RegisterForm(Form):
    """Registers `low` to `high`, encoded as their distance from `base`."""

    def __init__(self, low: i64, high: i64, base: i64, places: i64) -> None:
        super().__init__()
        self.takes_register = True
        self.low = low
        self.high = high
        self.base = base
        self.places = places  # a bit for each field that the number goes into
        self.zero: i64 = NO_FIT  # the number of ZERO, if that is allowed
        self.size: i64 = 0  # 0 for any
        self.variant: i64 = 0
        self.count: i64 = 1  # of a list
        self.lane: Number | None = None

    def number_bits(self, number: i64) -> i64:
        if self.low <= number <= self.high:
            return ((number - self.base) & 31) * self.places
        return self.zero * self.places if number == ZERO and self.zero >= 0 else NO_FIT

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        if operand.kind != REGISTER or (self.size and operand.size != self.size):
            return NO_FIT
        if operand.variant != self.variant or operand.scale != self.count:
            return NO_FIT
        bits = self.number_bits(operand.register)
        lane = self.lane
        return bits if lane is None else bits | lane.encode(operand.value)


@final
class Tied(Form):
    """The register of an earlier operand, or the odd one that makes a pair with it."""

    def __init__(self, other: i64, step: i64) -> None:
        super().__init__()
        self.takes_register = True
        self.other = other
        self.step = step

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        other = operands[self.other]
        is_tied = operand.kind == REGISTER and operand.register == other.register + self.step
        if self.step and (operand.size != other.size or other.register & 1 or other.register > 28):
            return NO_FIT
        return 0 if is_tied else NO_FIT


@final
class Number(Form):
    """Written `u(11:5@25,4:0@7)`: unsigned, with bits 11 to 5 at bit 25 and so on.

    `s` is signed, and `uz` and `sz` exclude zero. Bits that are not mentioned must be zero.
    `8-u(...)` and `1+u(...)` say how the value follows from the field; `#4` is just 4.
    `<5` at the end is a further limit.
    """

    def __init__(self, text: str) -> None:
        super().__init__()
        self.pieces: list[tuple[i64, i64, i64]] = []  # lowest bit, mask, place
        self.modifiers: dict[int, int] = {}  # those that a symbol may have here
        self.origin: i64 = 0
        self.sign: i64 = 1
        self.least: i64 = 0
        self.most: i64 = 0
        self.stride: i64 = 1
        text, _, limit = text.partition("<")
        head, _, pieces = text.rstrip(")").partition("(")
        self.excludes_zero = head.endswith("z")
        head = head.removesuffix("z")
        if head[0] == "#":
            self.origin = int(head[1:])
            return
        if len(head) > 1:
            self.origin, self.sign = int(head[:-2]), -1 if head[-2] == "-" else 1
        for piece in pieces.split(","):
            span, _, place = piece.partition("@")
            high, _, low = span.partition(":")
            lowest: i64 = int(low or high)
            mask: i64 = (2 << int(high) - int(lowest)) - 1
            self.pieces.append((lowest, mask, int(place)))
            self.most |= mask << lowest
        self.stride = self.most & -self.most
        if head[-1] == "s":
            self.least = -((self.most + self.stride) >> 1)
            self.most += self.least
        if limit:
            self.most = int(limit) - 1

    def encode(self, value: i64) -> i64:
        if not -(1 << 40) < value < 1 << 40:
            return NO_FIT
        value = (value - self.origin) * self.sign
        if not self.least <= value <= self.most or value & (self.stride - 1):
            return NO_FIT
        bits: i64 = 0
        for lowest, mask, place in self.pieces:
            bits |= (value >> lowest & mask) << place
        return NO_FIT if self.excludes_zero and value == 0 else bits

    def value_bits(self, operand: Operand) -> i64:
        if operand.symbol is None:
            return self.encode(operand.value)
        return 0 if operand.modifier in self.modifiers else NO_FIT

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        is_number = operand.kind == IMMEDIATE or operand.kind == TARGET
        return self.value_bits(operand) if is_number else NO_FIT


@final
class Memory(Form):
    """A base register and a displacement."""

    def __init__(self, base: RegisterForm, offset: Number, variant: i64) -> None:
        super().__init__()
        self.base = base
        self.offset = offset
        self.variant = variant
        self.field = offset.field

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        if operand.kind != MEMORY or operand.variant != self.variant:
            return NO_FIT
        return self.base.number_bits(operand.register) | self.offset.value_bits(operand)


@final
class Keywords(Form):
    def __init__(self, values: dict[str, int], place: i64, amount: Number | None) -> None:
        super().__init__()
        self.values = values
        self.place = place
        self.amount = amount

    def knows(self, word: str) -> bool:
        return word in self.values

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        value: i64 = self.values.get(word_of(operand), NO_FIT)
        amount = self.amount
        if value < 0 or (amount is None and operand.variant == HAS_AMOUNT):
            return NO_FIT
        return value << self.place | (0 if amount is None else amount.encode(operand.value))
