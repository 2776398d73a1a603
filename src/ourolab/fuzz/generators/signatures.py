"""A caller and a callee in two files, of which GCC compiles one, and types of every odd shape."""

from dataclasses import dataclass

from ourolab.fuzz.cases import Case
from ourolab.fuzz.writer import Writer

_INTEGERS = {"signed char": 8, "unsigned char": 8, "short": 16, "unsigned short": 16, "int": 32}
_INTEGERS |= {"unsigned": 32, "long long": 64}
_FLOATS = ["float", "double", "long double"]
_PROMOTED = {"float": "double", "_Bool": "int"} | {n: "int" for n, b in _INTEGERS.items() if b < 32}
_LANES = {"char": 1, "short": 2, "int": 4, "long long": 8, "float": 4, "double": 8}


@dataclass
class _Type:
    name: str
    leaves: list[tuple[str, str, int]]  # the path to each scalar, its type, and its width or 0


class _Types:
    def __init__(self, w: Writer) -> None:
        self.w = w
        self.random = w.random
        self.has_int128 = w.machine.word_bits == 64

    def define(self, before: str, after: str = "") -> str:
        name = self.w.global_name("t")
        self.w.definitions.append(f"typedef {before} {name} {after};")
        return name

    def scalar(self, depth: int) -> _Type:
        random = self.random
        names = [
            *_INTEGERS,
            *_FLOATS[:2] * 6,
            "long double",
            "_Bool",
            *["__int128"] * self.has_int128,
        ]
        name = random.choice([*names, "pointer", "complex", "complex", "vector", "vector"])
        if name == "vector":
            return self.vector(depth)
        if name == "pointer":
            return _Type(self.define("void *"), [("", "void *", 0)])
        if name == "complex":
            name = "_Complex " + random.choice([*_FLOATS, *_FLOATS[:2], "int", "char"])
        return _Type(name, [("", name, 0)])

    def vector(self, depth: int) -> _Type:
        # On x86-64, GCC's own callers and callees disagree about these within a record.
        lanes = _LANES | ({"__int128": 16} if self.has_int128 and not depth else {})
        lane = self.random.choice(list(lanes))
        size = max(self.random.choice([2, 4, 8, 8, 16, 16, 16, 32]), lanes[lane])
        if size == 8 and not self.has_int128 and "-mfpmath=sse" in self.w.machine.shared:
            size = 16  # it would go in an MMX register, which is refused
        name = self.define(lane, f"__attribute__((vector_size({size})))")
        return _Type(name, [(f"[{at}]", lane, 0) for at in range(size // lanes[lane])][-3:])

    def member(self, type: _Type, name: str) -> tuple[str, list[tuple[str, str, int]]]:
        random, chance = self.random, self.random.random()
        if type.name in _INTEGERS and chance < 0.3:
            width = random.randint(2, _INTEGERS[type.name])
            return f"{type.name} {name} : {width};", [("", type.name, width)]
        if chance > 0.8:
            count = random.choice([0, 1, 1, 2, 2, 3])
            leaves = [(f"[{at}]{p}", t, w) for at in range(count) for p, t, w in type.leaves]
            return f"{type.name} {name}[{count}];", leaves
        attribute = random.choice(
            [""] * 30 + ["packed", "aligned(8)", "aligned(16)", "aligned(64)"]
        )
        return f"{type.name} {name} __attribute__(({attribute}));", type.leaves

    def record(self, depth: int) -> _Type:
        random = self.random
        kind = random.choice(["struct"] * 5 + ["union"])
        shared = self.scalar(depth + 1) if self.w.chance(0.3) else None
        members: list[str] = []
        leaves: list[tuple[str, str, int]] = []
        for index in range(random.choice([0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5])):
            text, inner = self.member(shared or self.draw(depth + 1), f"m{index}")
            members.append(text)
            if kind == "struct" or not leaves:
                leaves += [(f".m{index}{path}", type, width) for path, type, width in inner]
        if self.w.chance(0.12):
            odd = [
                "int : 0;",
                "long long : 0;",
                "char : 5;",
                "int z[0];",
                "struct {} z;",
                "union {} z;",
            ]
            members.insert(
                random.randint(0, len(members)), random.choice([*odd, "struct {} z[2];"])
            )
        if kind == "struct" and leaves and depth == 0 and self.w.chance(0.03):
            members.append(f"{random.choice(['int', 'float'])} rest[];")
        attribute = random.choice([""] * 12 + ["packed", "packed", "aligned(16)"])
        return _Type(
            self.define(f"{kind} __attribute__(({attribute})) {{ {' '.join(members)} }}"), leaves
        )

    def draw(self, depth: int = 0) -> _Type:
        return self.record(depth) if self.w.chance([0.6, 0.25, 0][depth]) else self.scalar(depth)

    def value(self, name: str, width: int) -> str:
        random = self.random
        if name.startswith("_Complex"):
            return f"({random.randint(1, 99)} + {random.randint(1, 99)}i)"
        if name in _FLOATS:
            return f"{random.randint(-9999, 9999)}.75"
        if width:
            return str(random.getrandbits(width - 1))
        if name == "__int128":
            return f"((__int128){random.getrandbits(62)} << 64 | {random.getrandbits(63)})"
        return f"({name}){'(long)' * (name == 'void *')}{random.getrandbits(64)}ull"

    def variable(self, name: str, type: _Type) -> tuple[str, str]:
        """Its definition with a value, and statements that count where it lacks that value."""
        values = [(path, self.value(leaf, width)) for path, leaf, width in type.leaves[:12]]
        stores = "".join(f" {name}{path} = {value};" for path, value in values)
        checks = "".join(f" wrong += {name}{path} != {value};" for path, value in values)
        return f"{type.name} {name};{stores}\n", checks + "\n"


def signature(w: Writer) -> Case:
    types, random, callee = _Types(w), w.random, f"{w.name}_callee"
    result = types.draw()
    # Plain arguments first use up registers, so that the odd ones meet every boundary.
    plain = random.choices(["int", "double"], k=random.choice([0, 0, 0, 2, 6, 10, 15]))
    passed = [_Type(name, [("", name, 0)]) for name in plain]
    passed += [types.draw() for _ in range(random.randint(1, 4))] + [_Type("int", [("", "int", 0)])]
    named = random.randint(1, len(passed) - 1) if w.chance(0.25) else len(passed)
    parameters = [f"{type.name} a{at}" for at, type in enumerate(passed[:named])]
    conventions = ["regparm(3)", "regparm(1)", "fastcall", "stdcall"] * (w.machine.word_bits == 32)
    head = f"__attribute__(({random.choice([''] * 8 + conventions)})) {result.name} {callee}"
    head += f"({', '.join(parameters + ['...'] * (named < len(passed)))})"
    variables = [types.variable(f"a{at}", type) for at, type in enumerate(passed)]
    returned, returned_checks = types.variable("r", result)
    shared = "\n".join([*w.definitions, "extern int wrong;", head + ";"])

    body = ""
    if named < len(passed):
        body = f"__builtin_va_list list; __builtin_va_start(list, a{named - 1});\n"
        for at, type in list(enumerate(passed))[named:]:
            promoted = _PROMOTED.get(type.name, type.name)
            body += f"{type.name} a{at} = __builtin_va_arg(list, {promoted});\n"
    body += "".join(checks for _, checks in variables)
    last = len(passed) - 2  # the callee's copy is its own to change
    body += (
        f'__builtin_memset(&a{last}, 77, sizeof a{last}); asm("" : : "r"(&a{last}) : "memory");\n'
    )
    other = f"{shared}\n{head} {{\n{body}{returned}return r;\n}}"

    arguments = ", ".join(f"a{at}" for at in range(len(passed)))
    body = "".join(definition for definition, _ in variables)
    body += f"{result.name} r = {callee}({arguments});\n{returned_checks}{variables[last][1]}"
    text = f"{shared}\nint wrong;\nvoid {w.name}(void) {{\n{body}}}"
    # Where GCC's caller and callee disagree, its build fails, and so the program is skipped.
    trial = f'{w.name}(); printf("{w.name}\\n"), fflush(0); if (wrong) return 1;'
    return Case(w.name, text, trial, 2, other)
