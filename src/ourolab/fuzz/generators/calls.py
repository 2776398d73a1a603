"""Const, pure and recursive helpers; and many live values across calls and `asm`."""

from collections.abc import Callable

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.terms import I64, INT, U64, UNSIGNED
from ourolab.fuzz.writer import Writer

_CONST, _PURE, _WRITES = range(3)


class _Helpers:
    """Each takes a record by value or by its address, and two numbers."""

    def __init__(self, w: Writer) -> None:
        self.w = w
        self.length = w.random.choice([1, 2, 4, 8])
        self.record = f"struct {w.name}_R"
        w.definitions.append(f"{self.record} {{ i64 m[{self.length}]; }};")
        w.global_variable()
        self.shared = w.places.copy()
        self.made: list[tuple[int, Callable[[str], str]]] = []  # its effect, and a call on a record

    def call(self, effect: int, record: str) -> str:
        allowed = [call for its, call in self.made if its <= effect]
        return self.w.random.choice(allowed)(record) if allowed else "1"

    def add(self) -> None:
        w, random, name = self.w, self.w.random, self.w.global_name("helper")
        effect = random.choice([_CONST, _CONST, _PURE, _PURE, _WRITES])
        is_by_value = effect == _CONST or w.chance(0.2)
        own = "s" if is_by_value else "(*s)"

        def spell(record: str, first: str = "") -> str:
            passed = record if is_by_value else "&" + record
            return f"{name}({passed}, {first or random.choice(['1', 'x', w.term(1).text])}, y)"

        with w.scope():
            w.places = [] if effect == _CONST or w.chance(0.6) else self.shared.copy()
            if is_by_value or w.chance(0.5):
                w.offer_array(f"{own}.m", I64, self.length)
            w.statements = [
                w.observation,
                *[w.assignment] * (effect == _WRITES or effect == _CONST),
            ]
            w.statements += [lambda _: f"h += {self.call(effect, own)};"] * 3 * bool(self.made)
            body = w.block(2, 0) + optional(w.observation(0) + "\n")
            if w.chance(0.2):
                join = random.choice("+*^|-")
                again = spell(own, "(x & 7) - 1")
                body += optional(f"if (x & 7) return {random.choice(['', f'h {join} '])}{again};\n")
        promise = ["__attribute__((const))", "__attribute__((pure))", ""][effect] * w.chance(0.6)
        head = f"{random.choice(['static', ''])} {random.choice(['NOINLINE'] * 3 + [''])} {promise}"
        w.define(f"{head} u64 {name}({self.record} {'*' * (not is_by_value)}s, u64 x, u64 y)", body)
        self.made.append((effect, spell))

    def guarded(self, depth: int) -> str:
        """A const function that must not be called ahead of its test."""
        w, name = self.w, self.w.global_name("risky")
        if w.chance(0.5):
            w.definitions.append(f"u64 {name}(void) __attribute__((weak, const));")
            return f"h += {name} ? {name}() : 3;"
        w.define(
            f"NOINLINE __attribute__((const)) u64 {name}(int d)", "if (!d) __builtin_trap();\n"
        )
        divisor = w.random.choice(w.values).masked(1)
        return f"h += {divisor} ? {name}({divisor}) : 3;"


def helpers(w: Writer) -> Case:
    made = _Helpers(w)
    for _ in range(w.random.randint(2, 4)):
        made.add()
    records = ["local", f"(*({made.record} *)p)", f"(*({made.record} *)q)"]
    for record in records:
        w.offer_array(f"{record}.m", I64, made.length)

    def twice(depth: int) -> str:
        call = made.call(_WRITES, w.random.choice(records))
        use = f"{{ u64 t = {call}; h = h * 33 + t; }}"
        return f"{use}\n{w.block(2, 0)}{optional(use)}" if depth else use

    w.statements += [twice] * 4 + [made.guarded]
    w.allow_control()
    start = f"{made.record} local = {{{{x, y}}}};\n".replace(", y", ", y" * (made.length > 1))
    return w.finish(start + w.block(5, 2) + w.everything_seen())


# A move and a sum of words, and registers that `asm` may spoil.
_ASSEMBLY = {
    "x86_64": (
        "mov %1, %0",
        "add %2, %0",
        "xor %%{0}, %%{0}",
        "rax rbx rcx rdx rsi rdi r8 r12 r15",
    ),
    "i686": ("mov %1, %0", "add %2, %0", "xor %%{0}, %%{0}", "eax ecx edx esi edi"),
    "aarch64": ("mov %0, %1", "add %0, %0, %2", "mov {0}, 0", "x0 x1 x8 x9 x16 x19 x20 x28"),
    "riscv64": ("mv %0, %1", "add %0, %0, %2", "li {0}, 0", "a0 a1 a7 t0 t1 s1 s2 s11"),
}


def _assembly(w: Writer) -> str:
    random = w.random
    move, add, spoil, names = _ASSEMBLY[w.machine.target.architecture]
    spoilt = random.sample(names.split(), random.randint(0, 1 if w.machine.word_bits == 32 else 5))
    clobbers = ", ".join(f'"{name}"' for name in [*spoilt, "cc", *["memory"] * w.chance(0.3)])
    spoils = "".join(spoil.format(name) + "; " for name in spoilt)
    first, second = (f"(long){w.leaf()}" for _ in range(2))
    source = random.choice(["r", "rm", "rme"] if w.machine.is_x86 else ["r"])
    rest = f'"{source}"({second}) : {clobbers}'
    forms = [
        f'asm("{spoils}{move}; {add}" : "=&r"(t) : "r"({first}), {rest});',
        f'asm("{spoils}{add}" : "=r"(t) : "0"({first}), {rest});',
        f't = {first}; asm volatile("{spoils}" : "+r"(t) : : {clobbers});',
        f't = {first}; asm("" : "+m"(t));',
    ]
    return f"{{ long t; {random.choice(forms)} {random.choice(w.places)()} = t; }}"


def pressure(w: Writer) -> Case:
    random, name = w.random, w.global_name("callee")
    w.terms.types = [INT, UNSIGNED, I64, U64, w.type()]
    types = [random.choice([w.type().name] * 2 + ["double"]) for _ in range(random.randint(1, 11))]
    parameters = ", ".join(f"{type} a{at}" for at, type in enumerate(types))
    sums = "".join(f"h = h * 3 + (i64)a{at};\n" for at in range(len(types)))
    w.define(f"NOIPA u64 {name}({parameters})", sums)
    start = w.variables(4, 24)
    reals = [w.fresh("d") for _ in range(random.choice([1, 1, 6, 18]))]
    start += "".join(f"double {real} = (short){w.leaf()};\n" for real in reals)

    def call(depth: int) -> str:
        arguments = [random.choice(reals) if t == "double" else w.leaf().text for t in types]
        return f"{{ u64 t = {name}({', '.join(arguments)}); {random.choice(w.places)()} = t; }}"

    def rotation(depth: int) -> str:
        """Makes phis that exchange their values."""
        pool = reals if w.chance(0.3) else [place().text for place in w.places]
        chain = random.sample(pool, min(len(pool), random.randint(2, 5)))
        moves = " ".join(f"{a} = {b};" for a, b in zip(chain, [*chain[1:], "t"], strict=True))
        return f"{{ __auto_type t = {chain[0]}; {moves} }}"

    def average(depth: int) -> str:
        return f"{random.choice(reals)} = (int)({random.choice(reals)} + (short){w.leaf()}) / 2;"

    w.statements += [call, call, rotation, average, lambda _: _assembly(w), lambda _: _assembly(w)]
    w.allow_control()
    body = w.loop(1, lambda: w.block(8, 2)) + "\n" + w.block(3, 1)
    ending = "".join(optional(f"h = h * 33 + (i64){real};\n") for real in reals)
    return w.finish(start + body + ending + w.everything_seen())
