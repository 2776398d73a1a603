"""Integer expressions that have no undefined behaviour.

Each knows the range of its values, so signed arithmetic is used as it is wherever it cannot
overflow: that is what lets the optimiser assume things.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from ourolab.fuzz.cases import optional


@dataclass(frozen=True)
class Integer:
    name: str
    bits: int
    is_signed: bool

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def high(self) -> int:
        return (1 << self.bits - self.is_signed) - 1

    def holds(self, low: int, high: int) -> bool:
        return self.low <= low and high <= self.high

    def spell(self, number: int) -> str:
        if self is INT and number > self.low:
            return str(number) if number >= 0 else f"({number})"
        top, bits = divmod(number % (1 << 128), 1 << 64)
        if self.bits > 64:
            return f"({self.name})((unsigned __int128){top:#x} << 64 | {bits:#x}u)"
        return f"({self.name}){bits:#x}ull"


INT = Integer("int", 32, True)
UNSIGNED = Integer("unsigned", 32, False)
I64 = Integer("i64", 64, True)
U64 = Integer("u64", 64, False)
WIDE = [Integer("__int128", 128, True), Integer("unsigned __int128", 128, False)]
SMALL = [
    Integer("signed char", 8, True),
    Integer("unsigned char", 8, False),
    Integer("short", 16, True),
    Integer("unsigned short", 16, False),
]
INTEGERS = [*SMALL, INT, INT, UNSIGNED, I64, U64]
_UNSIGNED_OF = {32: UNSIGNED, 64: U64, 128: WIDE[1]}


@dataclass(frozen=True)
class Term:
    text: str
    type: Integer
    low: int
    high: int

    def __str__(self) -> str:
        return self.text

    def cast(self, type: Integer) -> "Term":
        text = self.text if type is self.type else f"({type.name}){self.text}"
        return ranged(text, type, self.low, self.high)

    def masked(self, mask: int) -> "Term":
        return Term(f"(int)({self.text} & {mask})", INT, 0, mask)


def any_of(text: str, type: Integer) -> Term:
    return Term(text, type, type.low, type.high)


def ranged(text: str, type: Integer, low: int, high: int) -> Term:
    """It is taken to have wrapped if the range does not fit."""
    return Term(text, type, low, high) if type.holds(low, high) else any_of(text, type)


def common_type(*terms: Term) -> Integer:
    """By the usual arithmetic conversions."""
    return max([INT, *(term.type for term in terms)], key=lambda t: (t.bits, not t.is_signed))


class Terms:
    def __init__(self, random: Random, leaf: Callable[[], Term], types: list[Integer]) -> None:
        self.random = random
        self.leaf = leaf
        self.types = types

    def constant(self, type: Integer | None = None) -> Term:
        random = self.random
        type = type or random.choice([INT, INT, INT, *self.types])
        bit = 1 << random.randrange(type.bits)
        numbers = [random.randrange(-2, 10), random.randrange(300), bit, bit - 1, -bit, type.high]
        number = random.choice([*numbers, numbers[0], random.getrandbits(type.bits)])
        number = (number - type.low) % (1 << type.bits) + type.low
        return Term(type.spell(number), type, number, number)

    def draw(self, depth: int) -> Term:
        if depth <= 0 or self.random.random() < 0.15:
            return self.leaf() if self.random.random() < 0.85 else self.constant()
        forms = [self.arithmetic] * 5 + [self.bitwise, self.shift, self.conversion, self.choice] * 2
        forms += [self.quotient, self.condition, self.guarded, self.idiom, self.chain]
        forms += [self.many_tests, self.both_divisions]
        term = self.random.choice(forms)(depth - 1)
        simplest = term.type.spell(min(max(1, term.low), term.high))
        return Term(optional(f"({term.text})", simplest), term.type, term.low, term.high)

    def operands(self, depth: int) -> tuple[Term, Term, Integer]:
        """Their ranges are those that they have once converted to their common type."""
        a, b = self.draw(depth), self.draw(depth) if self.random.random() < 0.6 else self.constant()
        type = common_type(a, b)
        return ranged(a.text, type, a.low, a.high), ranged(b.text, type, b.low, b.high), type

    def arithmetic(self, depth: int) -> Term:
        a, b, type = self.operands(depth)
        sign = self.random.choice("++-*")
        ends = [
            x + y if sign == "+" else x - y if sign == "-" else x * y
            for x in (a.low, a.high)
            for y in (b.low, b.high)
        ]
        if type.holds(min(ends), max(ends)) or not type.is_signed:
            return ranged(f"{a} {sign} {b}", type, min(ends), max(ends))
        if I64.holds(min(ends), max(ends)) and self.random.random() < 0.3:
            return Term(f"(i64){a} {sign} {b}", I64, min(ends), max(ends))
        return any_of(f"({type.name})(({_UNSIGNED_OF[type.bits].name}){a} {sign} {b})", type)

    def bitwise(self, depth: int) -> Term:
        a, b, type = self.operands(depth)
        sign = self.random.choice("&&|^")
        text = f"{a} {sign} {b}"
        if sign == "&" and b.low >= 0:
            return Term(text, type, 0, b.high)
        if min(a.low, b.low) >= 0:
            return Term(text, type, 0, (1 << max(a.high, b.high).bit_length()) - 1)
        return any_of(text, type)

    def chain(self, depth: int) -> Term:
        """Many terms under one operator, of which some take longer than others."""
        type = self.random.choice([UNSIGNED, U64])
        terms = [self.draw(depth), *[self.draw(0) for _ in range(self.random.randint(2, 5))]]
        self.random.shuffle(terms)
        sign = f" {self.random.choice('+++^^|&')} "
        return any_of(sign.join(f"({type.name}){term}" for term in terms), type)

    def shift(self, depth: int) -> Term:
        random, a = self.random, self.draw(depth)
        type = common_type(a)
        least = most = random.choice([1, 2, 3, 8, 16, type.bits - 1, random.randrange(type.bits)])
        if random.random() < 0.15:
            least = most = random.randrange(0, type.bits, 8)
        count = str(most)
        if random.random() < 0.3:
            least, most, count = 0, type.bits - 1, self.draw(depth).masked(type.bits - 1).text
        if random.random() < 0.5:
            ends = [end >> places for end in (a.low, a.high) for places in (least, most)]
            return Term(f"{a} >> {count}", type, min(ends), max(ends))
        if a.low >= 0 and type.holds(0, a.high << most):
            return Term(f"{a} << {count}", type, 0, a.high << most)
        return any_of(f"({type.name})(({_UNSIGNED_OF[type.bits].name}){a} << {count})", type)

    def quotient(self, depth: int) -> Term:
        a, b, type = self.operands(depth)
        if b.low <= 0 and b.high >= -1:
            b = Term(f"({b.masked(255)} + 1)", INT, 1, 256)
            a = a.cast(type := common_type(a))
            a = Term(f"({type.name}){a}", type, a.low, a.high)
        is_quotient = self.random.random() < 0.5
        most = max(-a.low, a.high) if is_quotient else max(-b.low, b.high) - 1
        least = 0 if min(a.low, b.low) >= 0 else -most
        return ranged(f"{a} {'/' if is_quotient else '%'} {b}", type, least, most)

    def conversion(self, depth: int) -> Term:
        a = self.draw(depth)
        type = common_type(a)
        if self.random.random() < 0.8:
            return a.cast(self.random.choice(self.types))
        if self.random.random() < 0.5 and (not type.is_signed or a.low > type.low):
            return ranged(f"-{a}", type, -a.high, -a.low)
        return ranged(f"~{a}", type, ~a.high, ~a.low)

    def condition(self, depth: int) -> Term:
        random = self.random
        a, b, _ = self.operands(depth)
        order = random.choice(["<", "<=", ">", ">=", "==", "!="])
        forms = [f"{a} {order} {b}"] * 4 + [f"!{a}", f"({a} & {1 << random.randrange(8)}) != 0"]
        low = random.randrange(-4, 200)
        forms += [f"{a} >> {random.randint(1, 4)} {order} {random.randrange(9)}", f"!({a} ^ {b})"]
        forms += [f"{a} {order} {b} {random.choice(['&&', '||'])} {self.draw(depth)}"]
        forms += [
            f"{a} >= {low} && {a} {random.choice(['<', '<=', '!='])} {low + random.randrange(60)}"
        ]
        return Term(random.choice(forms), INT, 0, 1)

    def many_tests(self, depth: int) -> Term:
        """Of one value: whether it is among some that are near each other, or has certain bits."""
        random, a = self.random, self.leaf()
        if random.random() < 0.4:
            masks = [random.choice([1, 1, 1, 3]) << random.randrange(8) for _ in range(3)]
            tests = [
                f"{random.choice(['', '!'])}({a} >> {random.choice('003')} & {m})" for m in masks
            ]
            return Term(random.choice([" && ", " || "]).join(tests), INT, 0, 1)
        subject = random.choice([a.text, f"({a} & 15)", f"(signed char){a}"])
        low = random.choice([0, 0, -4, 120])
        numbers = [low + random.randrange(16) for _ in range(random.randint(3, 8))]
        tests = [f"{subject} == {number}" for number in numbers]
        if random.random() < 0.5:
            return Term(f"{' || '.join(tests)} ? {self.leaf().masked(255)} : 256", INT, 0, 256)
        arms = "".join(f"{test} ? {self.leaf().masked(255)} : " for test in tests)
        return Term(arms + "256", INT, 0, 256)

    def both_divisions(self, depth: int) -> Term:
        type = self.random.choice([INT, UNSIGNED, I64, U64])
        a, b = self.leaf().cast(type), f"({self.leaf().masked(255)} + 1)"
        b = self.random.choice([b, b, "10", "8"])
        first, second = self.random.sample("/%", 2)
        return any_of(f"(u64)({a} {first} {b}) * 77 + (u64)({a} {second} {b})", U64)

    def choice(self, depth: int) -> Term:
        a, b, type = self.operands(depth)
        test = self.random.choice([f"{a} < {b}", f"{a} >= {b}", self.condition(depth).text])
        return Term(f"({test}) ? {a} : {b}", type, min(a.low, b.low), max(a.high, b.high))

    def guarded(self, depth: int) -> Term:
        """An operation that is undefined for some operands, behind a test for them."""
        type = self.random.choice([INT, INT, I64])
        a, b = (f"({type.name}){self.leaf()}" for _ in range(2))
        step, high = self.random.choice([1, 2, 7, 1000]), type.spell(type.high)
        forms = [
            f"{a} <= {high} - {step} ? (i64)({a} + {step}) : {b}",
            f"{a} >= -({high} / {step}) && {a} <= {high} / {step} ? (i64)({a} * {step}) : 0",
            f"{b} > 0 ? (i64)({a} {self.random.choice('/%')} {b}) : {a}",
            f"{b} >= 0 && {b} < {type.bits} ? (i64)({a} >> {b}) : 0",
            f"{a} ? (i64)__builtin_{self.random.choice(['clz', 'ctz'])}ll({a}) : 64",
            f"{a} < 0 && {a} >= -{high} ? (i64)-{a} : {a}",
        ]
        return any_of(self.random.choice(forms), I64)

    def idiom(self, depth: int) -> Term:
        random, type = self.random, self.random.choice([UNSIGNED, U64])
        a, b = f"({type.name}){self.leaf()}", self.draw(depth)
        bits, count = type.bits, random.choice([str(random.randrange(1, 32)), f"{self.leaf()}"])
        sign, result = random.choice(["add", "sub", "mul"]), random.choice(self.types).name
        counting = random.choice(["popcount", "parity", "ffs", "clrsb"])
        short = f"(unsigned short){self.leaf()}"
        forms = [
            f"{a} << ({count} & {bits - 1}) | {a} >> (-(unsigned){count} & {bits - 1})",
            f"({type.name})__builtin_bswap{random.choice([16, 32, 64])}({b})",
            f"({a} & 255) << 8 | {a} >> 8 & 255",
            f"({type.name})__builtin_{counting}ll({b})",
            f"({type.name})(31 {random.choice('-^')} __builtin_clz({a} | 1))",
            f"({type.name})(unsigned short)({short} << 8 | {short} >> 8)",
            f"({type.name})({a} > ({type.name})-1 / (({type.name}){b} | 1))",
            f"{a} * {(1 << random.randint(3, 8)) + random.choice([1, -1])}",
            f"({type.name})__builtin_{sign}_overflow_p(+{self.leaf()}, +{b}, ({result})0)",
        ]
        return any_of(random.choice(forms), type)
