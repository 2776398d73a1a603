"""What vectors are for: loops and runs of like statements, over arrays of different types."""

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.terms import (
    I64,
    INT,
    SMALL,
    U64,
    UNSIGNED,
    WIDE,
    Integer,
    Term,
    any_of,
    common_type,
)
from ourolab.fuzz.writer import Writer

_SPREAD = 4  # elements for each trip
_LONGEST = 127
_ELEMENTS = [*SMALL, *SMALL, INT, INT, UNSIGNED, I64, U64]
_SHIFTS = [-1, -1, 1, 2, 5, -2, -4, -5, -8, -9, -16, -17, -18]  # of a load, from the store
_REALS = {"float": -4, "double": -8}


class _Arrays:
    """`a` and `b` may overlap; `c` has just the elements that can be reached. `@` is the index."""

    def __init__(self, w: Writer) -> None:
        self.w = w
        self.random = random = w.random
        kinds: list[Integer | str] = [*_ELEMENTS, "float", "float", "double"]
        first = random.choice(kinds)
        self.types = {"a": first, "b": first, "c": first if w.chance(0.5) else random.choice(kinds)}
        self.strides = {name: random.choice([1] * 8 + [-1, 2, 2, 3, 4]) for name in "abc"}
        self.written = random.choice("ac")
        self.is_wide = w.machine.word_bits == 64 and w.chance(0.15)  # it uses __int128

    def name_of(self, array: str) -> str:
        type = self.types[array]
        return type if isinstance(type, str) else type.name

    def item(self, array: str, member: int | None = None) -> str:
        random, stride = self.random, self.strides[array]
        if stride < 0:
            return f"{array}[n - 1 - @]"
        if member is None and array != "c" and self.w.chance(0.15):
            return f"({array} + {random.choice(_SHIFTS)})[{stride} * @]"
        member = random.randrange(stride) if member is None else member
        return f"{array}[{stride} * @ + {member}]"

    def read(self, is_real: bool) -> str:
        """The name of an array of that kind, or nothing."""
        arrays = [name for name, type in self.types.items() if isinstance(type, str) == is_real]
        others = [name for name in arrays if name != self.written]
        return self.random.choice(arrays + others * 3) if arrays else ""

    # Integers

    def leaf(self) -> Term:
        array = self.read(False)
        type = self.types.get(array)
        if not isinstance(type, Integer):
            return Term(f"(int){self.real(1)}", INT, -(1 << 15), 1 << 15)
        if array != "c" and self.w.chance(0.04):
            return any_of(f"{array}[{self.random.choice(['0', '(y & 3) * @', '@ ^ 1'])}]", type)
        if array != "c" and type.bits < 32 and self.w.chance(0.06):
            return self.several(array)
        return any_of(self.item(array), type)

    def several(self, array: str) -> Term:
        """The last of the elements that one load reads."""
        type, size = self.types[array], self.random.choice([4, 8])
        assert isinstance(type, Integer)
        at = f"{array} - {abs(self.random.choice(_SHIFTS))} + {abs(self.strides[array])} * @"
        word = f"({{ u64 w = 0; __builtin_memcpy(&w, {at}, {size}); w; }})"
        return any_of(f"({type.name})({word} >> {8 * size - type.bits})", type)

    def integer(self, depth: int) -> Term:
        if depth == 0:
            return self.w.leaf()
        if self.w.chance(0.3):
            return self.w.term(1)
        if self.is_wide and self.w.chance(0.3):
            gap = f"((__int128){self.leaf()} - {self.leaf()})"
            return any_of(f"({{ __int128 gap = {gap}; (u64)(gap < 0 ? -gap : gap); }})", U64)
        a, b = self.integer(depth - 1), self.integer(self.random.randrange(depth))
        term = (
            self.idiom(a, b)
            if -(1 << 30) < min(a.low, b.low) and max(a.high, b.high) < 1 << 30
            else None
        )
        if term is None or common_type(a, b) is not INT:
            return self.w.term(2)
        return Term(
            optional(f"({term})", str(max(term.low, 0) if term.high >= 0 else term.low)),
            term.type,
            term.low,
            term.high,
        )

    def idiom(self, a: Term, b: Term) -> Term | None:
        random = self.random
        low, high = random.choice(
            [(t.low, t.high) for t in SMALL] * 2 + [(16, 235), (-3, 9), (0, 256)]
        )
        most, by = max(a.high - b.low, b.high - a.low, 0), random.choice([2, 3, 7, 10, 255, 1000])
        x = Term(f"({a} {random.choice('+-')} {b})", INT, -(1 << 31), (1 << 31) - 1)
        clamps = [
            f"{x} < {low} ? {low} : {x} > {high} ? {high} : {x}",
            f"{a} >= {high} ? {high} : {a} <= {low} ? {low} : {a}",
        ]
        forms = [Term(clamp, INT, low, high) for clamp in clamps]
        forms += [
            Term(f"__builtin_abs({a} - {b})", INT, 0, most),
            Term(f"{a} > {b} ? {a} - {b} : {random.choice(['0', f'{b} - {a}'])}", INT, 0, most),
            Term(f"{a} + {b} + 1 >> 1", INT, a.low + b.low >> 1, a.high + b.high + 1 >> 1),
            Term(f"{a} + {b}", INT, a.low + b.low, a.high + b.high),
            Term(
                f"{a} {random.choice('<>')} {b} ? {a} : {b}",
                INT,
                min(a.low, b.low),
                max(a.high, b.high),
            ),
            Term(f"{a} / {by}", INT, min(a.low // by, 0), a.high // by + 1),
            Term(f"{a} % {by}", INT, -by, by),
        ]
        products = [p * q for p in (a.low, a.high) for q in (b.low, b.high)]
        for shift in (0, 0, 8, 15, 16) if INT.holds(min(products), max(products)) else ():
            forms.append(
                Term(f"{a} * {b} >> {shift}", INT, min(products) >> shift, max(products) >> shift)
            )
        return random.choice(forms)

    # Floats

    def real(self, depth: int) -> str:
        """It lies within 2 ** 15, and never grows past its operands and 32."""
        random, array = self.random, self.read(True)
        type = self.name_of(array) if array else random.choice(list(_REALS))
        if depth == 0:
            converted = f"({type}){{(short){self.w.term(0)}}}" if self.read(False) else "f"
            return random.choice(
                [self.item(array) if array else converted] * 5 + [converted, "f", "2.5f"]
            )
        a, b, suffix = (
            self.real(depth - 1),
            self.real(random.randrange(depth)),
            "f" * (type == "float"),
        )
        forms = [f"({type})({a} {sign} {b}) * 0.5f" for sign in "+-"] * 2
        forms += [f"{a} {order} {b} ? {a} : {b}" for order in ("<", ">", ">=", "==")]
        forms += [f"__builtin_{name}{suffix}({a})" for name in ("fabs", "floor", "ceil", "trunc")]
        forms += [
            f"{a} > 0 ? __builtin_sqrt{suffix}({a}) : {b}",
            f"{b} > 1 ? {a} / {b} : {a} * 0.25f",
        ]
        return optional(f"({type})({random.choice([*forms, f'(double){a} * 0.3'])})", a)

    # Statements

    def value_for(self, array: str) -> str:
        depth = self.random.choice([0, 1, 1, 2])
        return self.real(depth) if isinstance(self.types[array], str) else self.integer(depth).text

    def condition(self) -> str:
        forms = [self.w.condition(), self.w.condition(), "y & 4"]
        return self.random.choice(
            forms + [f"{self.real(0)} < {self.real(0)}"] * bool(self.read(True))
        )

    def stores(self, depth: int) -> str:
        array = self.written
        members = range(max(self.strides[array], 1))
        members = members[: -1 if members[1:] and self.w.chance(0.2) else None]
        return " ".join(f"{self.item(array, each)} = {self.value_for(array)};" for each in members)

    def root(self, depth: int) -> str:
        """Once errno is set it stays so, and no NaN is stored."""
        if not isinstance(self.types[self.written], str):
            return self.stores(depth)
        root = f"double root = __builtin_sqrt({self.real(0)} + 31);"
        return f"{{ {root} {self.item(self.written, 0)} = errno ? 7 : root; }}"

    def branch(self, depth: int) -> str:
        arms = [self.random.choice([self.stores, self.stores, self.reduction])(0) for _ in "ab"]
        return (
            f"if ({self.condition()}) {{ {arms[0]} }}"
            + f" else {{ {arms[1]} }}" * self.w.chance(0.7)
        )

    def reduction(self, depth: int) -> str:
        random, total = self.random, self.random.choice(["s", "t"])
        value = self.integer(random.choice([0, 1, 1, 2]))
        wrapping = "unsigned __int128" if self.is_wide else "u64"
        forms = [f"{total} = ({wrapping}){total} {sign} {value};" for sign in "++++-^&|*"]
        forms += [f"if ({value} {order} {total}) {total} = {value};" for order in "<>"]
        return random.choice([*forms, f"{total} = {value};"])


def _loop(w: Writer, arrays: _Arrays, carried: Integer) -> str:
    random = w.random
    counter = random.choice(["int"] * 3 + ["unsigned", "long", "u64"])
    count = random.choice([4, 8, 8, 12, 16, 16, 32, 64])
    head = f"for ({counter} i = 0; i < n; i++)"
    head = random.choice(
        [head] * 4 + [f"if (n >= {count}) for ({counter} i = 0; i < {count}; i++)"]
    )
    w.values += [any_of("before", carried)] * w.chance(0.1) + [
        Term("(int)@", INT, 0, _LONGEST)
    ] * w.chance(0.3)
    w.statements = [*[arrays.stores] * 4, arrays.root, *[arrays.reduction, arrays.branch] * 2]
    body = w.block(random.choice([1, 1, 1, 2, 3]), 0)
    if any(value.text == "before" for value in w.values):
        body += f"before = {arrays.leaf()};\n"
    return f"{head} {{\n{body}}}\n".replace("@", "i")


def _statements(w: Writer, arrays: _Arrays) -> str:
    count = w.random.choice([2, 4, 4, 8, 16])
    arrays.strides = {
        name: 1 if name == arrays.written else w.random.choice([1, 1, 1, -1]) for name in "abc"
    }
    line = arrays.stores(0).replace("n - 1 - @", f"{count - 1} - @")
    lines = [line, line.replace(") * 0.5f", ") * 0.25f"), line.replace(" + 1 >> 1", " + 0 >> 1")]
    order = w.random.sample(range(count), count) if w.chance(0.2) else range(count)
    body = "".join(
        optional(w.random.choice(lines).replace("@", str(index)) + "\n") for index in order
    )
    return f"if (n >= {count}) {{\n{body}}}\n"


def arrays(w: Writer) -> Case:
    random, data = w.random, _Arrays(w)
    key, carried = random.choice(_ELEMENTS), random.choice(_ELEMENTS)
    w.values, w.places = [any_of("k", key)], [data.leaf]
    w.terms.types = [*SMALL, INT, INT, UNSIGNED]
    body = _statements(w, data) if w.chance(0.2) else _loop(w, data, carried)
    # Its last element that can be reached is the last of the array, or its first is the first.
    shift = (_SPREAD - abs(data.strides["c"])) * w.chance(0.7)
    text = f"int n = x;\n{data.name_of('a')} *a = p, *b = q;\n"
    text += f"{data.name_of('c')} *c = ({data.name_of('c')} *)r + {shift} * n;\n"
    text += f"{key.name} k = y;\n{carried.name} before = y >> 3;\nfloat f = (signed char)y;\n"
    s, t = random.choice(_ELEMENTS), random.choice(WIDE if data.is_wide else _ELEMENTS)
    text += f"{s.name} s = y >> 5;\n{t.name} t = 0;\n" + "errno = 0;\n" * ("errno" in body)
    sizes = [
        _REALS[t] if isinstance(t, str) else t.bits // 8 for t in (data.types["a"], data.types["c"])
    ]
    text += f"{body}h = (u64)s * 3 + t + before;\n" + "h += t >> 64;\n" * data.is_wide
    return w.finish(text, (*sizes, _SPREAD), random.choice(["", "restrict "]))
