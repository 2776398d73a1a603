"""Random function signatures, as a caller and a callee that check each other's values."""

import random

INTEGERS = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned"]
INTEGERS += ["long", "unsigned long long"]
FLOATS = ["float", "double", "long double"]
PROMOTED = {"float": "double", "_Bool": "int", **dict.fromkeys(INTEGERS[:4], "int")}

PRELUDE = """\
#include <stdarg.h>
int printf(const char *, ...);
void exit(int);
#define CHECK(x) if (!(x)) { printf("%s: line %d: %s\\n", __func__, __LINE__, #x); exit(1); }
typedef void *pointer;
typedef int v2si __attribute__((vector_size(8)));
typedef short v8hi __attribute__((vector_size(16)));
typedef int v8si __attribute__((vector_size(32)));
typedef float v4sf __attribute__((vector_size(16)));
"""
VECTORS = {"v2si": ("int", 2), "v8hi": ("short", 8), "v4sf": ("float", 4), "v8si": ("int", 8)}


class Generator:
    """A type is its name and its leaves: the path to each scalar, its type, and its width."""

    def __init__(self, seed, is_64_bit, vectors):
        self.rng = random.Random(seed)
        self.is_64_bit = is_64_bit
        self.vectors = vectors
        self.types = []

    def scalar(self):
        rng = self.rng
        choices = INTEGERS + FLOATS[:2] * 5 + ["long double", "pointer", "_Bool", "complex"]
        name = rng.choice(choices + ["__int128"] * self.is_64_bit + ["vector"] * 2)
        if name == "complex":
            name = "_Complex " + rng.choice(FLOATS)
        elif name == "vector":
            name = rng.choice(self.vectors)
            lane, count = VECTORS[name]
            return name, [(f"[{index}]", lane, 0) for index in range(count)]
        return name, [("", name, 0)]

    def record(self, depth):
        rng = self.rng
        kind = rng.choice(["struct"] * 6 + ["union"])
        shared = self.scalar() if rng.random() < 0.3 else None
        members, leaves = [], []
        for index in range(rng.choice([0, *[1, 2, 2, 2, 3, 4, 5] * 4])):
            name, inner = shared or self.any_type(depth + 1)
            suffix, chance = "", rng.random()
            if name in INTEGERS and chance < 0.3:
                width = rng.randint(2, 8 if "char" in name else 16 if "short" in name else 32)
                suffix, inner = f" : {width}", [("", name, width)]
            elif chance > 0.85:
                count = rng.randint(1, 3)
                suffix = f"[{count}]"
                inner = [(f"[{at}]{path}", *rest) for at in range(count) for path, *rest in inner]
            elif chance > 0.83:
                suffix = " __attribute__((aligned(16)))"
            members.append(f"{name} m{index}{suffix};")
            if kind == "struct" or index == 0:
                leaves += [(f".m{index}{path}", *rest) for path, *rest in inner]
        attribute = rng.choice([""] * 12 + ["packed", "packed", "aligned(16)"])
        name = f"{kind} t{len(self.types)}"
        self.types.append(f"{name} {{ {' '.join(members)} }} __attribute__(({attribute}));")
        return name, leaves

    def any_type(self, depth=0):
        return self.record(depth) if self.rng.random() < [0.5, 0.2, 0][depth] else self.scalar()

    def value(self, name, width):
        rng = self.rng
        if name.startswith("_Complex"):
            return f"({rng.randint(-999, 999)}.5 + {rng.randint(1, 999)}.25i)"
        if name in FLOATS:
            return f"{rng.randint(-9999, 9999)}.75"
        if width:
            return str(rng.getrandbits(width - 1))
        if name == "__int128":
            return f"((__int128){rng.getrandbits(62)} << 64 | {rng.getrandbits(63)})"
        return f"({name})" + "(long)" * (name == "pointer") + f"{rng.getrandbits(64)}ull"

    def variable(self, label, type):
        """Its definition with a value, and the checks that it has that value."""
        name, leaves = type
        values = [(path, self.value(leaf, width)) for path, leaf, width in leaves]
        stores = "".join(f" {label}{path} = {value};" for path, value in values)
        checks = "".join(f"  CHECK({label}{path} == {value})\n" for path, value in values)
        return f"  {name} {label};{stores}\n", checks

    def function(self, index):
        rng = self.rng
        result = self.any_type()
        types = [self.any_type() for _ in range(rng.choice([1, 2, 3, 5, 8, 12, 16]))]
        named = rng.randint(1, len(types)) if rng.random() < 0.3 else len(types) + 1
        variables = [self.variable(f"a{at}", type) for at, type in enumerate(types)]
        parameters = [f"{name} a{at}" for at, (name, _) in enumerate(types[:named])]
        head = f"{result[0]} f{index}({', '.join(parameters + ['...'] * (named <= len(types)))})"
        callee = head + " {\n"
        if named <= len(types):
            callee += f"  va_list list; va_start(list, a{named - 1});\n"
            for at, (name, _) in list(enumerate(types))[named:]:
                callee += f"  {name} a{at} = va_arg(list, {PROMOTED.get(name, name)});\n"
        definition, checks = self.variable("r", result)
        callee += "".join(check for _, check in variables)
        # The callee's copies are its own to change.
        callee += "".join(f"  smear(&a{at}, sizeof a{at});\n" for at in range(0, len(types), 3))
        callee += definition + "  return r;\n}\n"
        arguments = ", ".join(f"a{at}" for at in range(len(types)))
        caller = f"{head};\nvoid call{index}(void) {{\n" + "".join(each for each, _ in variables)
        caller += f"  {result[0]} r = f{index}({arguments});\n{checks}{variables[0][1]}}}\n"
        return caller, callee


def program(seed, count, is_64_bit, vectors):
    """The caller's source and the callee's."""
    generator = Generator(seed, is_64_bit, vectors)
    callers, callees = zip(*[generator.function(index) for index in range(count)], strict=True)
    shared = PRELUDE + "\n".join(generator.types) + "\nvoid smear(void *, unsigned);\n"
    calls = "".join(f"call{index}(); " for index in range(count))
    smear = "void smear(void *p, unsigned n) { while (n) ((char *)p)[--n] = 77; }\n"
    main = f"{smear}int main(void) {{ {calls}return 0; }}\n"
    return shared + "".join(callers) + main, shared + "".join(callees)
