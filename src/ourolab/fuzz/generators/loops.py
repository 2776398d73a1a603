"""Loops of every counter type, stride and exit, over arrays that overlap or end at a guard page."""

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.terms import INT, Integer, Term, any_of
from ourolab.fuzz.writer import Writer

_LONGEST = 35  # the most elements that the harness asks for


def _head(w: Writer, counter: Integer) -> tuple[str, str, str]:
    """What goes before and after the body, and an index that stays from 0 to n - 1."""
    edge = w.random.choice([counter.high - _LONGEST - 4, counter.low + 4, 0, 0, 0, 1])
    base = counter.spell(edge)
    start = w.random.choice([base, f"({counter.name})hide({base})"])
    wraps = f"({counter.name})hide(-9)" if not counter.is_signed else start
    step = w.random.choice([2, 3, 4])
    heads = [("for (i = s; i < s + n; i++)", start)] * 4 + [
        ("if (n) for (i = s; i <= s + n - 1; i++)", start),
        (f"for (i = s; i != ({counter.name})(s + n); i++)", wraps),
        (f"for (i = s; i < s + n; i += {step})", start),
        ("for (i = s + n; i-- > s;)", start),
        ("for (i = s + n; i-- != s;)", start),
        ("if (n >= 8) for (i = s; i < s + 8; i++)", start),
    ]
    if counter.is_signed:
        heads.append((f"for (i = s + n - 1; i >= s; i -= {w.random.choice([1, 1, step])})", start))
    head, first = w.random.choice([*heads, ("if (i = s, n) do", start)])
    index = f"({counter.name})(i - s)" if edge or first != base else "i"
    tail = " while (++i < s + n);" if head.endswith("do") else ""
    return f"{counter.name} s = {first}, n = x, i = 0;\n{head}", tail, index


class _Body:
    def __init__(self, w: Writer, element: str, index: str, is_walking: bool) -> None:
        self.w = w
        self.element = element
        self.index = index
        self.is_walking = is_walking  # the pointers move, not an index

    def item(self) -> str:
        random, array = self.w.random, self.w.random.choice("aabbc")
        if self.is_walking:
            return f"{array}[{0 if array == 'c' else random.choice([0, 0, 0, 1, -1])}]"
        near = [self.index] * 8 + [f"(int){self.index} + {random.choice([1, -1, 4])}"]
        near += [random.choice([f"2 * {self.index}", f"n - 1 - {self.index}", "0"])]
        return f"{array}[{self.index if array == 'c' else random.choice(near)}]"

    def real(self, depth: int) -> str:
        """Its size stays within that of its operands."""
        if depth == 0:
            # No cast: even at -O0, GCC folds `0.0f - (float)i` to a negation, which makes -0.
            counter = f"({self.element}){{(int){self.index}}}"
            return self.w.random.choice([self.item(), self.item(), "k", counter])
        a, b = self.real(depth - 1), self.real(self.w.random.randrange(depth))
        forms = [f"({self.element})({a} {sign} {b}) * 0.5f" for sign in "+-"]
        forms += [f"{a} {order} {b} ? {a} : {b}" for order in ("<", ">=")]
        forms += [f"__builtin_fabs{'f' * (self.element == 'float')}({a})", f"(int)({a})"]
        return optional(f"({self.element})({self.w.random.choice([*forms, '-' + a])})", a)

    def real_statement(self, depth: int) -> str:
        value = self.real(self.w.random.randint(0, 2))
        forms = [f"{self.item()} = {value};"] * 4 + [f"total += {value};"]
        return self.w.random.choice([*forms, f"if ({value} > total) total = {self.item()};"])

    def statement(self, depth: int) -> str:
        w = self.w
        value, item = w.term(w.random.choice([0, 1, 2])), self.item()
        forms = [f"{item} = {value};"] * 5 + [f"{item} = {w.terms.constant()};", f"*b ^= {value};"]
        forms += [f"total = (u64)total {sign} {value};" for sign in "+-^&|"]
        forms += [f"total = {item} > total ? {item} : total;", f"total = {value};"]
        other, order = self.item(), w.random.choice(["<", "<=", ">", ">="])
        forms += [f"{self.item()} = {item} {order} {other} ? {item} : {other};"]
        forms += [f"{other} = {item} < 0 ? -(u64){item} : {item};"]
        here, back = ("0", "-1") if self.is_walking else (self.index, f"(int){self.index} - 1")
        forms += [f"a[{here}] = (u64)a[{back}] {w.random.choice('+^')} {value};"] * 2
        forms += [f"if ({w.condition()}) {item} = {value};", f"{w.name}_kept ^= {value};"]
        return w.random.choice(forms)

    def late_sum(self, depth: int) -> str:
        """It overflows on the first three trips, which do not use it."""
        sum = f"({self.element})(top + (int)(n - {self.index}))"
        return f"{self.item()} = ({self.element}){self.index} >= three ? {sum} : 0;"

    def late_store(self, depth: int) -> str:
        """Likewise its subscript."""
        place = f"(i64)(bottom + ((int){self.index} - skipped)) - bottom"
        return f"if ((int){self.index} >= skipped) a[{place}] = {self.item()};"


def loop(w: Writer) -> Case:
    random, type, counter = w.random, w.type(), w.type()
    real = random.choice(["float", "double"]) if w.chance(0.2) else ""
    third = w.type() if w.chance(0.2) else type
    element, last = real or type.name, real or third.name
    head, tail, index = _head(w, counter)
    if w.chance(0.2):  # the commonest loop, which is also the one that most can be assumed of
        head, tail, index = "int n = x, i = 0;\nfor (i = 0; i < n; i++)", "", "i"
    is_walking = w.chance(0.15)
    if is_walking:
        test = random.choice(["c < end", "c != end", "n--"])
        head = f"int n = x, i = 0;\nfor ({last} *end = c + n; {test}; a++, b++, c++)"
        tail, index = "", "1"
    body = _Body(w, element, index, is_walking)

    def item() -> Term:
        text = body.item()
        return any_of(text, third if text[0] == "c" else type)

    w.values = [any_of("k", type), Term(f"(int){index}", INT, 0, _LONGEST)]
    w.places = [] if real else [item]
    w.statements = [body.real_statement if real else body.statement] * 12
    w.statements += [body.late_sum, body.late_store] * 2 * (not real and not is_walking)
    w.statements.append(
        lambda _: f"if ({body.item()} == k) {random.choice(['break', 'return 1'])};"
    )
    storage = random.choice(["static", "static", "__thread"])
    w.definitions.append(f"{storage} {type.name} {w.name}_kept;")
    text = f"{element} *a = p, *b = q, k = {'(signed char)' * bool(real)}y, total = k;\n"
    text += f"{last} *c = r;\nint top = hide(0x7fffffff - x + (x > 3 ? 3 : 0));\n"
    text += "int bottom = hide(-0x7fffffff - 1), skipped = hide(3);\n"
    text += f"{element} three = hide(3);\n"  # so that a test of it stays as wide as the elements
    declarations, head = head.split("\n")
    outer = "for (int j = 0; j <= (y & 1); j++) " * (w.chance(0.15) and not is_walking)
    text += f"{declarations}\n{outer}{head} {{\n{w.block(random.choice([1, 1, 2, 3]), 0)}}}{tail}\n"
    text += f"h = {'real_bits' if real else '(u64)'}(total) + {w.name}_kept;\n"
    text += random.choice(["", "", "h += i;\n", f"h += a - ({element} *)p;\n"])
    sizes = [-4 if real == "float" else -8] * 2 if real else [type.bits // 8, third.bits // 8]
    return w.finish(text, tuple(sizes), random.choice(["", "restrict "]))
