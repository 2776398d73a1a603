"""Floats and complex numbers; vectors; and bit-fields, atomics and wide integers."""

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.terms import I64, INT, SMALL, U64, UNSIGNED, WIDE, Integer, Term
from ourolab.fuzz.writer import Statement, Writer

_REALS = ["float", "double", "double", "long double"]
_CONSTANTS = '0 -0. 1 -1 2 0.5 3 0x1p24 0x1.8p63 0x1p-140 __builtin_inf() __builtin_nan("")'.split()


class _Floats:
    """Each result is cast, so that no excess precision is left. GCC leaves some in a cast of an
    integer, so that is a compound literal.
    """

    def __init__(self, w: Writer) -> None:
        self.w = w
        self.variables: list[str] = []

    def draw(self, depth: int) -> str:
        w, random = self.w, self.w.random
        type = random.choice(_REALS)
        if depth <= 0:
            leaves = [f"({type}){random.choice(_CONSTANTS)}", f"({type}){{{w.leaf()}}}"]
            return random.choice([*leaves, *random.choices(self.variables or leaves, k=4)])
        a, b = self.draw(depth - 1), self.draw(random.randrange(depth))
        forms = [f"{a} {sign} {b}" for sign in "+-*/*"]
        forms += [f"(float)((double)(float){a} {random.choice('+-*/')} (double)(float){b})"]
        forms += [f"-({a})", f"__builtin_fabs({a})", f"__builtin_sqrt(__builtin_fabs({a}))"]
        forms += [f"{a} < {b} ? {a} : {b}", f"{self.test(0)} ? {a} : {b}"]
        forms += [f"__builtin_{random.choice(['floor', 'ceil', 'trunc', 'round'])}({a})"]
        forms += [f"{b} == {b} ? __builtin_copysign({a}, {b}) : {a}"]
        part = random.choice(["__real__", "__imag__"])
        z = f"__builtin_complex(({type})(signed char){w.leaf()}, ({type})(signed char){w.leaf()})"
        forms += [f"{part} ({z} {random.choice('+-*')} ~{z})"]
        return optional(f"({type})({random.choice(forms)})", f"({type})3")

    def test(self, depth: int) -> str:
        random, a, b = self.w.random, self.draw(depth), self.draw(0)
        order = random.choice(["<", "<=", ">", ">=", "==", "!="])
        quiet = random.choice(["less", "greaterequal", "lessgreater", "unordered"])
        kind = random.choice(["nan", "finite", "normal", "inf"])
        forms = [f"{a} {order} {b}", f"!({a} {order} {b})", f"{a} {order} {b} || {b} < {a}"]
        forms += [f"__builtin_is{quiet}({a}, {b})", f"!!__builtin_is{kind}({a})"]
        return f"({random.choice(forms)})"

    def statement(self, depth: int) -> str:
        w, random = self.w, self.w.random
        variable, type = random.choice(self.variables), w.type()
        low, high = (
            f"-0x1p{type.bits - 1}" if type.is_signed else "0",
            f"0x1p{type.bits - type.is_signed}",
        )
        return random.choice(
            [
                *[f"{variable} = {self.draw(random.randint(1, 2))};"] * 3,
                f"h = h * 33 + {self.test(1)};",
                f"if ({self.test(0)}) {{ {w.block(2, depth - 1) if depth > 0 else 'h++;'} }}",
                f"if ({variable} >= {low} && {variable} < {high}) h += ({type.name}){variable};",
            ]
        )


def floats(w: Writer) -> Case:
    writer = _Floats(w)
    w.terms.types += WIDE * (w.machine.word_bits == 64 and w.chance(0.3))
    start = w.variables(1, 2)
    for name in [w.fresh("d") for _ in range(w.random.randint(2, 4))]:
        start += f"{w.random.choice(_REALS)} {name} = {writer.draw(0)};\n"
        writer.variables.append(name)
    w.statements = [*[writer.statement] * 8, w.assignment, w.loop]
    body = w.block(6, 2)
    ending = "".join(optional(f"h = h * 33 + real_bits({each});\n") for each in writer.variables)
    return w.finish(start + body + ending)


class _Vectors:
    """Of one shape, with signed, unsigned and perhaps floating lanes."""

    def __init__(self, w: Writer) -> None:
        self.w = w
        signed, unsigned = w.random.choice([SMALL[:2], SMALL[2:], (INT, UNSIGNED), (I64, U64)])
        self.lane = unsigned
        size = max(w.random.choice([4, 8, 16, 16, 16, 32, 32]), signed.bits // 8)
        self.count = size * 8 // signed.bits
        self.signed, self.unsigned, self.real = (f"{w.name}_{letter}" for letter in "SUF")
        lanes = {self.signed: signed.name, self.unsigned: unsigned.name}
        lanes[self.real] = "float" if signed.bits <= 32 else "double"
        self.other = f"{w.name}_O"  # its lanes are wider or narrower
        lanes[self.other] = w.random.choice([*SMALL, INT, UNSIGNED, I64]).name
        for name, lane in lanes.items():
            size_attribute = f"__attribute__((vector_size({self.count} * sizeof({lane}))))"
            w.definitions.append(f"typedef {lane} {name} {size_attribute};")

    def draw(self, depth: int) -> str:
        w, random, U, S = self.w, self.w.random, self.unsigned, self.signed
        if depth <= 0:
            lanes = [random.choice([w.leaf, w.terms.constant])().text for _ in range(self.count)]
            return random.choice([*"abcabc", f"({U}){{{', '.join(lanes[:8])}}}"])
        a, b = self.draw(depth - 1), self.draw(random.randrange(depth))
        a, b = random.choice([(a, b), (a, b), (a, f"({self.lane.name}){w.leaf()}")])
        other, top = self.draw(0), self.lane.bits - 1
        order, side = random.choice(["<", "<=", ">", ">=", "==", "!="]), random.choice([U, S])
        picks = ", ".join(str(random.randrange(2 * self.count)) for _ in range(self.count))
        counts = f"(({side})({other} & {top}))"
        count = random.choice([str(random.randint(0, top)), counts, counts + "[0]"])
        real = f"__builtin_convertvector(({S}){a} >> {max(top - 6, 0)}, {self.real})"
        forms = [f"{a} {sign} {b}" for sign in "+-*&|^"] + [f"-{a}", f"~{a}", f"{a} << {top & 3}"]
        forms += [f"({side}){a} >> {count}", f"({side}){a} {order} ({side}){other}"] * 2
        forms += [f"({side}){a} {random.choice('/%')} ({side})({other} & 15 | 1)"]
        forms += [
            f"__builtin_shufflevector({a}, {other}, {picks})",
            f"__builtin_shuffle({a}, {other})",
        ]
        forms += [f"__builtin_convertvector({real} * 0.5f - 1, {S})"]
        through = f"__builtin_convertvector(({side}){a}, {self.other})"
        forms += [f"__builtin_convertvector({through} ^ 5, {U})"]
        forms += [f"__builtin_convertvector(-{real} {order} {real} * {real}, {S})"]
        return optional(f"({U})({random.choice(forms)})", "a")

    def statement(self, depth: int) -> str:
        w, variable = self.w, self.w.random.choice("abc")
        at = w.random.choice([0, 1, 16, 24])
        forms = [f"{variable} = {self.draw(w.random.randint(1, 2))};"] * 5
        forms += [
            f"memcpy(p + {at}, &{variable}, sizeof a);",
            f"memcpy(&{variable}, r + {at}, sizeof a);",
        ]
        return w.random.choice(forms)


def vectors(w: Writer) -> Case:
    writer = _Vectors(w)
    start = f"{writer.unsigned} a, b, c = {{x}};\n"
    start += "memcpy(&a, p, sizeof a), memcpy(&b, p + 32, sizeof b);\n"
    for variable in "abc":
        w.offer_array(variable, writer.lane, writer.count)
    w.statements += [writer.statement] * 8
    w.allow_control()
    body = w.block(5, 1)
    ending = (f"memcpy(p + {32 * at}, &{name}, sizeof a);\n" for at, name in enumerate("abc"))
    return w.finish(start + body + "".join(map(optional, ending)))


def _assigning(w: Writer, target: str) -> Statement:
    return lambda _: f"{target} = {w.term()};"


def _bit_fields(w: Writer) -> str:
    """Offers the members of a new record, as a local and in memory."""
    members, record = [], f"struct {w.global_name('B')}"
    for number in range(w.random.randint(2, 5)):
        type = w.type()
        width = w.random.choice([1, type.bits, *w.random.choices(range(1, type.bits), k=3)])
        members.append(f"{type.name} m{number} : {width};")
        members.append(f"{type.name} : {w.random.choice([0, 3])};" * w.chance(0.1))
        values = Integer("", width, type.is_signed)
        for member in (f"local.m{number}", f"memory->m{number}"):
            w.statements.append(_assigning(w, member))
            w.values.append(Term(f"({type.name}){member}", type, values.low, values.high))
    packed = w.random.choice(["", "", "__attribute__((packed))"])
    w.definitions.append(f"{record} {{ {' '.join(members)} }} {packed};")
    return f"{record} local = {{x, y}};\n{'volatile ' * w.chance(0.3)}{record} *memory = p;\n"


def _atomic(w: Writer) -> str:
    random, type = w.random, w.type()
    if type.bits > w.machine.widest_exchange:
        type = U64
    at, value = f"({type.name} *)(p + 112)", w.term(1)
    sign = random.choice(["add", "sub", "and", "or", "xor", "nand"])
    forms = [f"__sync_fetch_and_{sign}({at}, {value})", f"__sync_{sign}_and_fetch({at}, {value})"]
    forms += [f"__sync_val_compare_and_swap({at}, {random.choice(['*' + at, '1'])}, {value})"]
    forms += [f"__atomic_exchange_n({at}, {value}, 5)", f"__atomic_load_n({at}, 2)"]
    forms += [f"(__atomic_store_n({at}, {value}, {random.choice([0, 3, 5])}), 0)"]
    return f"{{ u64 t = {random.choice(forms)}; h = h * 33 + t; }}"


def _carried(w: Writer) -> str:
    """The upper half of a sum or a difference is an address."""
    sign, carry = w.random.choice([("+", "low < a"), ("-", "a < b")])
    halves = f"low = a {sign} b, high = (unsigned long)(p + 1) {sign} ({carry})"
    uses = "h += hide(high) - (unsigned long)p; h += *(unsigned char *)high + low;"
    return f"{{ unsigned long a = {w.term(1)}, b = {w.term(1)}, {halves}; {uses} }}"


def integers(w: Writer) -> Case:
    is_wide = w.machine.word_bits == 64 and w.chance(0.5)
    w.terms.types += WIDE * 2 * is_wide
    start = w.variables(1, 4)
    if w.chance(0.6):
        start += _bit_fields(w)
    w.statements += [lambda _: _atomic(w), lambda _: _carried(w)]
    w.statements.append(lambda _: f"h += (u64)({w.terms.draw(3)} {'/ 3 ' * is_wide}>> 1);")
    w.allow_control()
    body = w.block(7, 2)
    tops = [p().text for p in w.places if p().type.bits > 64]
    ending = "".join(optional(f"h = h * 33 + (u64)({each} >> 64);\n") for each in tops)
    ending += "".join(optional(f"h = h * 33 + {each};\n") for each in w.values[2:])
    return w.finish(start + body + ending + w.everything_seen())
