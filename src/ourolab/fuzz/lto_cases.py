"""Chance programs for -flto: the linker's cases, with small functions that use each other's files.

Each file has options of its own, and statics with the same names as every other's.
"""

from random import Random

from ourolab.fuzz.cases import plain
from ourolab.fuzz.link_cases import ARCHIVE, Case, Generator, Item, Module, Unit
from ourolab.fuzz.machines import draw_machine
from ourolab.fuzz.terms import U64, any_of
from ourolab.fuzz.writer import Writer
from ourolab.suites.model import Target

_PRELUDE = """\
typedef unsigned long long u64;
typedef long long i64;
struct pair { u64 a; unsigned char b[4]; };
static u64 own[2] = {%d};
static __thread u64 own_thread[2];
static __attribute__((noinline)) u64 step(u64 x) { return own[1] += x + %d; }"""
_OPTIONS = """-g -g -g -ffunction-sections -fdata-sections -fcommon -fno-strict-aliasing -fwrapv
    -fno-plt -fno-merge-constants -fstack-protector-all -fexceptions -fno-inline -fno-builtin
    -fno-delete-null-pointer-checks -fno-asynchronous-unwind-tables -fno-lto""".split()
_DEEPEST = 3  # of calls, each of which may be in a loop
# Each has its parameters, how its body begins, and its arguments.
_SHAPES = [
    ("u64 x, u64 y", "", "{0}, {1}"),
    ("u64 x, u64 y", "", "{0}, 5"),
    ("signed char c, unsigned short s", "u64 x = c, y = s;", "{0}, {1}"),
    ("struct pair p", "u64 x = p.a++, y = p.b[x & 3];", "(struct pair){{{0}, {{1, {1}}}}}"),
    ("u64 *p, u64 y", "u64 x = (*p)++;", "&kept, {0}"),
    ("double d, u64 y", "u64 x = d * 2;", "(unsigned char){0}, {1}"),
    ("u64 (*f)(u64), u64 y", "u64 x = f(y);", "step, {0}"),
    (
        "u64 x, ...",
        "__builtin_va_list v; __builtin_va_start(v, x); u64 y = __builtin_va_arg(v, u64);",
        "{0}, (u64){1}",
    ),
]
_ODDITIES = [
    "{ static u64 count; h += count++; }",
    '{ static const char *seen; const char *now = "a\\0b"; h += seen == now; seen = now; }',
    'h += "literal"[x & 7] + __builtin_strlen("abc" + (y & 1));',
    "h += step(x);",
    '__asm__ volatile("" : "+r"(own[0]) :: "memory");',
    "{ u64 cells[4] = {x, y, 3, 4}; cells[x & 3]++; h += cells[y & 3]; }",
    "{ u64 cells[(x & 3) + 1]; cells[0] = y; h += *(volatile u64 *)cells; }",
    "h += x / (y | 1);",
    'if (x % 61 == 3) printf("!");',
    "switch (x & 7) { case 0: h++; case 1: h *= y; break; case 2: own[0]++; case 3: h ^= 9; break;"
    " case 4: h -= x; case 5: own[1]--; break; case 6: h = 8; }",
    "{ __label__ a, b; static void *const to[] = {&&a, &&b}; goto *to[x & 1]; a: h++; b: h *= 3; }",
]


class LtoGenerator(Generator):
    def __init__(self, seed: int, target: str) -> None:
        super().__init__(seed, target)
        self.names = self.names[: self.chance.randint(0, 3)]
        self.protection = ""
        self.machine = draw_machine(Random(seed), Target(target))
        self.usual = self.some(0.03, *_OPTIONS[:-1]) + self.some(0.3, "-g")
        self.usual += self.some(0.2, "-fcf-protection") * ("86" in target)
        # What the module in hand may use, and how its files declare that.
        self.declarations: list[str] = []
        self.arrays: list[str] = []
        self.constants: list[str] = []
        self.callees: list[tuple[str, int]] = []  # a call's pattern, and how deep it goes

    def flags(self, is_shared: bool) -> list[str]:
        model = super().flags(is_shared)[0]
        level = self.pick("-O0", "-O1", "-Os", "-O3", "-O3", *["-O2"] * 8)
        machine = self.machine.shared[1:] if self.maybe(0.8) else ()
        return [
            "-flto",
            "-fverify",
            model,
            level,
            *machine,
            *self.usual,
            *self.some(0.015, *_OPTIONS),
        ]

    def case(self) -> Case:
        case = super().case()
        case.program.options += self.some(0.1, "-flto=2")
        modules = case.modules
        case.program.inputs = [each.file for each in modules if each.kind != ARCHIVE]
        archives = [each.file for each in modules if each.kind == ARCHIVE]
        case.program.inputs += ["-Wl,--start-group", *archives, "-Wl,--end-group"]
        return case

    def module(self, name: str, kind: str, earlier: list[Module]) -> Module:
        """Only the program uses another module's functions, and only if they are exported."""
        before = self.declarations, self.arrays, self.constants, self.callees
        self.declarations, self.arrays, self.constants, self.callees = [], [], [], []
        module = super().module(name, kind, earlier)
        if module.versions:
            self.declarations, self.arrays, self.constants, self.callees = [], [], [], []
        self.declarations += before[0]
        self.arrays += before[1]
        self.constants += before[2]
        self.callees += before[3]
        return module

    def units(
        self, stem: str, count: int, is_shared: bool, versions: list[str], may_clash: bool = False
    ) -> list[Unit]:
        units = super().units(stem, count + 1, is_shared, versions, may_clash)
        for _ in range(self.chance.randint(1, 3)):
            self.chance.choice(units).items.append(self.variable(is_shared))
        for _ in range(self.chance.randint(4, 12)):
            self.function(units)
        for unit in units:
            prelude = _PRELUDE % (self.fresh(), self.fresh())
            unit.items.insert(0, Item("\n".join([prelude, *self.declarations])))
        return units

    def variable(self, is_shared: bool) -> Item:
        name = f"w{self.fresh()}"
        storage = self.pick("", "", "__thread ", "const ", "const ")
        value = f" = {{{self.fresh()}, 7}}" if storage or self.maybe(0.5) else ""
        text = f"{storage}u64 {name}[2]{value};"
        # When GNU ld copies a library's variable, it leaves the other names behind.
        if value and not is_shared and self.maybe(0.5):
            text += f'\nextern {storage}u64 {name}_too[2] __attribute__((alias("{name}")));'
            # Only through a call, since a file that declares both may take them to be apart.
            text += f"\nu64 {name}_get(void) {{ return {name}_too[0]; }}"
            self.declarations.append(f"u64 {name}_get(void);")
            if "const" not in storage:
                use = f"({{{{ u64 a = {name}_get(); {name}[0] += 3; a ^ {name}_get(); }}}})"
                self.callees += [(use, 0)] * 2
        self.declarations.append(f"extern {storage}u64 {name}[{self.pick('', '2')}];")
        (self.constants if "const" in storage else self.arrays).append(name)
        return Item(text)

    def function(self, units: list[Unit]) -> None:
        name, depth = f"g{self.fresh()}", self.chance.randint(0, _DEEPEST)
        parameters, start, arguments = self.chance.choice(_SHAPES)
        head = f"u64 {name}({parameters})"
        unit, other = self.chance.sample(units, 2)
        attribute = self.pick(*[""] * 12, "weak", "weak", "noinline", "used", "cold", "flatten")
        text = f"__attribute__(({attribute})) {head} {{\n{start}\n{self.body(depth)}}}"
        if attribute == "weak" and self.maybe(0.6):
            rival = f"__attribute__(({self.pick('', 'weak')})) {head} {{\n{start}\n{self.body(0)}}}"
            other.items.append(Item(rival))
        call = f"{name}({arguments})"
        self.declarations.append(head + ";")
        if self.maybe(0.15):
            text += f'\n__typeof__({name}) {name}_too __attribute__((alias("{name}")));'
            text += f"\n__typeof__({name}) *const {name}_at = {name};"
            self.declarations.append(f"extern __typeof__({name}) {name}_too, *const {name}_at;")
            self.callees += [(f"{name}{end}({arguments})", depth) for end in ("_too", "_at")]
            held = f"({{{{ void *volatile a = {name}_too; a == {name}; }}}})"
            self.callees += [(f"({name}_at == {name})", 0), (held, 0)]
        self.callees.append((call, depth))
        first = call.format(self.chance.getrandbits(16), self.chance.getrandbits(7))
        unit.items.append(
            Item(text, f'{{ u64 kept = 1; printf(" {name}=%llx", {first}); }}' * self.maybe(0.7))
        )

    def body(self, depth: int) -> str:
        w = Writer(self.chance, self.machine, "")
        for array in [
            "own",
            "own_thread",
            *self.chance.sample(self.arrays, min(3, len(self.arrays))),
        ]:
            w.offer_array(array, U64, 2)
        w.values += [any_of(f"{name}[{self.pick('0', '1')}]", U64) for name in self.constants[-2:]]
        callees = [call for call, deepest in self.callees if deepest < depth]

        def call(_: int) -> str:
            arguments = f"({w.term(1)})", f"({w.term(0)})"
            return (
                f"{{ u64 t = {self.chance.choice(callees).format(*arguments)}; h = h * 33 + t; }}"
            )

        w.statements += [lambda _: self.chance.choice(_ODDITIES)]
        if callees:
            w.statements += [call] * 5
            w.allow_control()
        statements = w.block(2 + depth, 1 if depth else 0)
        return plain(f"u64 h = 0, kept = x;\n{statements}return h + kept;\n")
