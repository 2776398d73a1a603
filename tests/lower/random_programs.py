"""Seeded programs that print what a C compiler made of their types and expressions."""

from random import Random

INTEGERS = {
    "_Bool": 1,
    "char": 8,
    "signed char": 8,
    "unsigned char": 8,
    "short": 16,
    "unsigned short": 16,
    "int": 32,
    "unsigned": 32,
    "long": 64,
    "unsigned long": 64,
    "long long": 64,
    "__int128": 128,
    "unsigned __int128": 128,
}
PROLOGUE = """int printf(const char *, ...);
static void dump(const void *object, unsigned long size) {
    for (const unsigned char *byte = object; size--;) printf("%02x", *byte++);
    printf("\\n");
}
#define SHOW(x) printf("%d %d %llx\\n", __LINE__, (int)sizeof((x) + 0), (long long)(x))
"""


def number(random):
    bits = random.choice([1, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64])
    value = random.choice([(1 << bits) - 1, 1 << (bits - 1), random.getrandbits(bits)])
    spelling = hex(value) if value >> 63 or random.random() < 0.5 else str(value)
    return f"({random.choice(['', '-'])}{spelling}{random.choice(['', '', 'u', 'l', 'ull'])})"


class Record:
    """A struct or union. A member is (name, scalar type or Record, array length or None)."""

    def __init__(self, random, name, earlier, attribute):
        self.is_union = random.random() < 0.25
        self.name = f"{'union' if self.is_union else 'struct'} {name}"
        self.members = []
        lines = [self.member(random, f"m{i}", earlier) for i in range(random.randint(1, 6))]
        packing = random.choice(["", "", "", "", "1", "2", "4"])
        attribute += random.choice(["", "", "", ", packed", ", aligned(16)"])
        body = f"{{ {' '.join(lines)} }} __attribute__(({attribute}))"
        self.text = f"#pragma pack({packing})\n{self.name} {body};\n"

    def member(self, random, name, earlier):
        type = random.choice(list(INTEGERS))
        extra = random.choice([""] * 10 + ["packed", "aligned(2)", "aligned(8)"])
        extra = f"__attribute__(({extra}))"
        if random.random() < 0.5:
            self.members.append((name, type, None))
            padding = f"{type} : {random.choice([0, 1])};" if random.random() < 0.2 else ""
            return f"{type} {name} : {random.randint(1, INTEGERS[type])} {extra}; {padding}"
        inner = random.choice(earlier) if earlier and random.random() < 0.4 else type
        length = random.choice([None, None, 1, 3])
        self.members.append((name, inner, length))
        spelling = getattr(inner, "name", inner)
        return f"{spelling} {name}{f'[{length}]' if length else ''} {extra};"

    def path(self, random, to_scalar):
        """A designator, and the type that it reaches, or None for an array."""
        name, type, length = random.choice(self.members)
        if length and not to_scalar and random.random() < 0.3:
            return f".{name}", None
        text = f".{name}" + (f"[{random.randrange(length)}]" if length else "")
        if isinstance(type, Record) and (to_scalar or random.random() < 0.6):
            rest, type = type.path(random, to_scalar)
            text += rest
        return text, type

    def initialiser(self, random):
        items = [number(random) for _ in range(random.randint(0, 3))]
        for _ in range(random.randint(0, 5)):
            path, type = self.path(random, False)
            if isinstance(type, Record) and random.random() < 0.7:
                items.append(f"{path} = {type.initialiser(random)}")
            else:
                items.append(f"{path} = {random.choice(['%s', '{%s}']) % number(random)}")
            items += [number(random) for _ in range(random.choice([0, 0, 1, 2]))]
        return "{" + ", ".join(items) + "}"


def records(seed, attribute=""):
    """Layout, static and automatic initialisers, and reading and writing members."""
    random = Random(seed)
    made, body = [], []
    for index in range(12):
        record = Record(random, f"r{index}", made[-3:] if index % 4 else [], attribute)
        made.append(record)
        values = record.initialiser(random)
        body.append(f"{{ static {record.name} fixed = {values};")
        body.append("SHOW(_Alignof(__typeof__(fixed))); dump(&fixed, sizeof fixed);")
        if not any(each.is_union for each in made):  # elsewhere, some bytes are unspecified
            body.append(f"{record.name} local = {values};")
            body += [f"SHOW(local{record.path(random, True)[0]});" for _ in range(5)]
        for _ in range(4):
            path, type = record.path(random, True)
            body.append(f"SHOW(fixed{path} = {number(random)});")
            body.append(f"SHOW(fixed{path} {random.choice('+^*')}= {number(random)});")
        body.append("dump(&fixed, sizeof fixed); }")
    lines = "\n".join(body)
    return f"{PROLOGUE}{''.join(each.text for each in made)}int main(void) {{\n{lines}\n}}\n"


def expression(random, depth):
    """Defined under -fwrapv. Each leaf is written L(type, value)."""
    if depth == 0:
        return f"L({random.choice(list(INTEGERS))}, {number(random)})"
    left, right = expression(random, depth - 1), expression(random, random.randrange(depth))
    forms = [
        f"{left} {random.choice('+ - * & | ^ < >= == != && ||'.split())} {right}",
        f"{left} {random.choice('+ - * <'.split())} {right}",
        f"{left} {random.choice('/%')} (({right} & 0x7e) + 1)",
        f"{left} {random.choice(['<<', '>>'])} ({right} & 31)",
        f"{random.choice('-~!+')}{left}",
        f"({random.choice(list(INTEGERS))}){left}",
        f"{expression(random, 0)} ? {left} : {right}",
        f"({random.choice(['float', 'double', 'long double'])}){left} / 3 > {right}",
        f"__builtin_{random.choice(['add', 'sub', 'mul'])}_overflow_p({left} + 0, {right} + 0, "
        f"({random.choice(list(INTEGERS)[1:])})0)",
    ]
    return f"({random.choice(forms)})"


def expressions(seed):
    """The same expressions, folded as constants and computed at run time."""
    random = Random(seed)
    trees = [expression(random, random.randint(1, 4)) for _ in range(60)]
    folded = "".join(f"{{ static long long x = {tree}; SHOW(x); }}\n" for tree in trees)
    computed = "".join(f"SHOW({tree});\n" for tree in trees)
    return (
        f"{PROLOGUE}int main(void) {{\n#define L(type, value) ((type)value)\n{folded}#undef L\n"
        f"#define L(type, value) ((type)(volatile type){{value}})\n{computed}}}\n"
    )
