"""Storage that is reused with new types; and overlapping copies, unions, strings and padding."""

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.terms import SMALL, U64, UNSIGNED
from ourolab.fuzz.writer import Writer

# Ways to name the scalar at the address `@`, with its type.
_VIEWS = [
    (f"*({type} *)(@)", type) for type in ("short", "int", "i64", "float", "double", "char *")
]
_VIEWS += [
    ("((struct S *)(@))->first", "int"),
    ("((struct S *)(@ - 4))->second", "int"),
    ("((struct T *)(@ - 8))->link", "char *"),
    ("((struct T *)(@))->items[0]", "float"),
]


class _Cells:
    """Cells of allocated storage, each reached through three pointers. A cell is read only as the
    type that it was last given, or as bytes.
    """

    def __init__(self, w: Writer) -> None:
        self.w = w
        self.views: list[tuple[str, str] | None] = [None] * w.random.randint(1, 3)
        w.definitions.append(
            f"struct {w.name}_S {{ int first, second; }};\n"
            f"struct {w.name}_T {{ float items[2]; char *link; }};"
        )

    def spell(self, view: str, cell: int) -> str:
        at = 16 * cell + 32
        address = self.w.random.choice([f"p + {at}", f"p + {at}", f"q + {at}", f"r + {at - 16}"])
        return view.replace("@", address).replace("struct ", f"struct {self.w.name}_")

    def store(self, view: tuple[str, str], cell: int) -> str:
        value = self.w.random.choice([self.w.term(1).text, "(h + 1)"])
        if view[1] == "char *":
            value = f"(char *)(long){value}"
        elif view[1] in ("float", "double"):
            value = f"(short){value}"
        return f"{self.spell(view[0], cell)} = {value};\n"

    def step(self, depth: int) -> str:
        w, random = self.w, self.w.random
        cell = random.randrange(len(self.views))
        view, chance = self.views[cell], random.random()
        if chance < 0.15 and depth:
            return self.control(depth - 1)
        if view is None or chance < 0.45:
            self.views[cell] = view = random.choice(_VIEWS)
            return self.store(view, cell)
        if chance < 0.55:
            return optional(self.store(view, cell))
        read = f"(long){self.spell(view[0], cell)}"
        if chance < 0.62:
            read = self.spell(f"((unsigned char *)(@))[{w.index(8)}]", cell)
        return optional(f"h = h * 33 + {read};\n")

    def control(self, depth: int) -> str:
        w, before = self.w, self.views.copy()
        is_loop = w.chance(0.6)
        # A later trip finds the types that the one before left.
        changing = [is_loop and w.chance(0.7) for _ in before]
        self.views = [None if changes else v for v, changes in zip(before, changing, strict=True)]
        body = self.steps(5, depth)
        for cell, view in enumerate(before):
            if is_loop and not changing[cell] and view is not None and self.views[cell] != view:
                body += self.store(view, cell)
                self.views[cell] = view
        self.views = [a if a == b else None for a, b in zip(before, self.views, strict=True)]
        return (w.loop(1, lambda: body) if is_loop else f"if ({w.condition()}) {{\n{body}}}") + "\n"

    def steps(self, most: int, depth: int) -> str:
        return "".join(self.step(depth) for _ in range(self.w.random.randint(2, most)))


def retyped_storage(w: Writer) -> Case:
    return w.finish(_Cells(w).steps(12, 2))


_MEMBERS = ["bytes", "words", "halves[1]", "bytes[2]", "real"]


class _Copies:
    def __init__(self, w: Writer) -> None:
        self.w = w
        self.blocks = ["p", "q", "r", "a.bytes", "b.bytes"]  # each has 48 bytes at least
        self.union = f"union {w.name}_U"
        w.definitions.append(
            f"{self.union} {{ unsigned char bytes[48]; short halves[16]; unsigned words[8]; "
            "u64 longs[4]; double real; long double wide; struct { char c[7]; } odd[4]; };"
        )

    def size(self) -> int:
        return self.w.random.choice([1, 2, 4, 8, 16, 24, self.w.random.randint(0, 24)])

    def address(self, block: str = "") -> str:
        random = self.w.random
        start = random.choice([0, 0, 4, 8, 16, random.randrange(24), self.w.index(8)])
        return f"(unsigned char *){block or random.choice(self.blocks)} + {start}"

    def copy(self, depth: int) -> str:
        w, random = self.w, self.w.random
        local = random.choice(self.blocks[3:])
        apart = [self.address(local), self.address(random.choice(self.blocks[:3]))]
        random.shuffle(apart)
        size = random.choice([self.size(), self.size(), self.size(), w.index(16)])
        one, other = random.choices(
            ["a", "b", f"(*({self.union} *)p)", f"(*({self.union} *)q)"], k=2
        )
        return random.choice(
            [
                f"memcpy({apart[0]}, {apart[1]}, {size});",
                f"memmove({self.address()}, {self.address()}, {size});",
                f"memset({self.address()}, {w.term(1)}, {size});",
                f"{one} = {other};",
                f"{one} = {w.condition()} ? a : {other};",
                f"{one}.odd[{w.index(4)}] = {other}.odd[{w.index(4)}];",
                _SIGN.format(f"memcmp({self.address()}, {self.address()}, {size})"),
            ]
        )

    def assemble(self, depth: int) -> str:
        w = self.w
        count = w.random.choice([2, 3, 4, 8])
        shifts = list(range(0, 8 * count, 8))[:: w.random.choice([1, -1])]
        if w.chance(0.2):
            w.random.shuffle(shifts)
        wide, join = "u64" if count > 4 else "unsigned", w.random.choice(" | ^ + ".split())
        parts = [f"(({wide})s[{at}] << {shift})" for at, shift in enumerate(shifts)]
        between = w.random.choice(["", "", w.assignment(0)])
        text = (
            f"{wide} low = {parts[0]}; {between} h = h * 33 + (low {join} {join.join(parts[1:])});"
        )
        return f"{{ unsigned char *s = {self.address()}; {text} }}"

    def string(self, depth: int) -> str:
        w, random = self.w, self.w.random
        texts = ['""', '"a"', '"abc"', '"ab\\0cd"', '"\\377b"', '"abcdefghijk"', '"abc" + 1']
        one, other = random.choice([*texts, "t", "t"]), random.choice(texts)
        count, letter = (
            random.choice([0, 1, 2, 3, 5, 12]),
            random.choice(["0", "'b'", "255", "354"]),
        )
        uses = [f"strlen({one})", f"strspn({one}, {other})", f"strcspn({one}, {other})"]
        uses += [
            f"strlen({one}) == 0",
            f"strcmp({one}, {other}) > 0",
            f"strncmp({other}, {one}, {count}) < 0",
        ]
        uses += [f"strcpy(t, {other})[0]", f"stpcpy(t, {other}) - t", f"strcat(t, {other})[1]"]
        uses += [f"strncpy(t, {other}, {count})[2]", f"strncat(t, {other}, {count})[3]"]
        uses += [f"sprintf(t, {form})" for form in (other, f'"%s", {other}', f'"%c", {letter}')]
        uses += [f"snprintf(t, {count}, {other})", f"strnlen({one}, {count})"]
        finds = [f"strchr(s, {letter})", f"strrchr(s, {letter})", f"strstr(s, {other})"]
        finds += [f"strpbrk(s, {other})", f"memchr(s, {letter}, 1)"]
        use = random.choice(
            [f"__builtin_{use}" for use in uses]
            + [f"((char *)__builtin_{f} ?: s + 1) - s" for f in finds]
        )
        start = f"char t[32] = {{{w.term(1)} & 99, 'b', {w.term(0)} & 1}}; const char *s = {one};"
        return f"{{ {start} h = h * 33 + ({use}); mix_bytes(t, 16); }}"

    def same_address(self, depth: int) -> str:
        """Members that may be at one place, behind pointers that may be the same."""
        random = self.w.random
        bases = [f"(({self.union} *){random.choice(['p', 'p', '&a', '(void *)&a'])})" for _ in "12"]
        left, right = [f"(void *)&{base}->{random.choice(_MEMBERS)}" for base in bases]
        return f"h = h * 33 + ({left} {random.choice(['==', '!='])} {right});"

    def padding(self, depth: int) -> str:
        """Whatever the padding holds, it is the same to this function as to another."""
        w, random = self.w, self.w.random
        types = [w.type() for _ in range(random.randint(2, 4))]
        widths = [f" : {random.randint(1, 8)}" * w.chance(0.25) for _ in types]
        members = " ".join(f"{type.name} m{n}{widths[n]};" for n, type in enumerate(types))
        stores = " ".join(f"v.m{n} = {w.term(1)};" for n in range(len(types)))
        copy = random.choice(
            ["*to = v;", "memcpy(to, &v, sizeof v);", "memmove(to, &v, sizeof v);"]
        )
        at = f"(char *)to + {random.randrange(8)} % (sizeof v - sizeof seen + 1)"
        return (
            f"{{ struct {{ {members} int last; }} v, *to = p; {w.type().name} seen; "
            f"{stores} v.last = 1; {copy} memcpy(&seen, {at}, sizeof seen); "
            f"h = h * 33 + differ(&(u64){{seen}}, {at}, sizeof seen); memset(to, 1, sizeof v); }}"
        )


_SIGN = "h = h * 33 + ({0} > 0) - ({0} < 0);"  # only that is defined


def copies(w: Writer) -> Case:
    writer = _Copies(w)
    start = f"{writer.union} a = {{{{0}}}}, b; memcpy(&b, r, sizeof b);\n"
    for variable in "ab":
        w.offer_array(f"{variable}.bytes", SMALL[1], 16)
        w.offer_array(f"{variable}.halves", SMALL[2], 8)
        w.offer(f"{variable}.words[{w.random.randrange(8)}]", UNSIGNED)
        w.offer(f"{variable}.longs[{w.random.randrange(4)}]", U64)
    w.offer_array("((unsigned char *)q)", SMALL[1], 32)
    w.statements += [writer.copy] * 6 + [writer.assemble, writer.string, writer.padding]
    # Bytes that pass through a float's register must come out as they went in.
    w.statements.append(lambda _: f"h += a.{w.random.choice(['real', 'real', 'wide'])} == 0.5;")
    w.statements.append(writer.same_address)
    w.allow_control()
    body = w.block(7, 1)
    return w.finish(
        start + body + optional("memcpy(p + 64, &a, sizeof a);\n") + w.everything_seen()
    )
