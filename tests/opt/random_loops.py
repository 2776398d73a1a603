"""Programs full of the loops, switches and recursions that the optimiser rewrites.

Each prints a line for every function, has no undefined behaviour, and tries arrays that overlap.
"""

import random

INTEGERS = ["unsigned char", "signed char", "short", "unsigned short", "int", "unsigned"]
INTEGERS += ["long long", "unsigned long long"]
COUNTERS = ["int", "unsigned", "long", "unsigned long", "unsigned char", "short"]

PRELUDE = """
int printf(const char *, ...);
typedef unsigned long long u64;
static u64 hash, state = 1;
static void mix(u64 value) { hash = (hash ^ value) * 0x100000001b3; }
static u64 draw(void) { return (state = state * 6364136223846793005 + 1) >> 20; }
static const int lengths[] = {0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 33, 64};
static const int leads[] = {-17, -4, -1, 0, 1, 2, 3, 8, 15, 16, 80};
#define EACH(x, list) for (const int *x = list; x < list + sizeof list / sizeof *list; x++)
#define TRY(T, f, DRAW) EACH(n, lengths) EACH(lead, leads) { \\
    static T area[420]; \\
    for (int i = 0; i < 420; i++) area[i] = DRAW; \\
    mix((long long)f(area + 100, area + 100 + *lead, area + 260, *n, DRAW)); \\
    for (int i = 0; i < 420; i++) mix((long long)area[i]); }
"""


def expression(choose, kind, at, depth):
    if depth == 0 or choose.random() < 0.2:
        near = f"{choose.choice('abbc')}[{at} + {choose.choice([0, 0, 0, 1, -1, 4])}]"
        return choose.choice([near, near, near, "k", str(choose.randrange(9)), f"({kind})({at})"])
    left, right = (expression(choose, kind, at, depth - 1) for _ in range(2))
    forms = [f"({left} {order} {right} ? {left} : {right})" for order in ("<", ">=")]
    if kind in INTEGERS:
        wide = "(u64)" if "long" in kind else "(unsigned)"
        forms += [f"({kind})({wide}{left} {sign} {right})" for sign in "++-*&|^"]
        forms += [f"({left} >> {choose.randrange(8)})", f"({kind})({wide}{left} << 3)"]
        forms += [f"({left} == {right})", f"({kind})~{left}", f"({left} % 4)"]
    else:
        forms += [f"({left} - {right}) / 4", f"({left} + {right}) / 4", f"(-{left})"]
    return choose.choice(forms)


def statement(choose, kind, at):
    value = expression(choose, kind, at, choose.choice([0, 0, 1, 2]))
    forms = [f"a[{at}] = {value};"] * 4 + [f"b[{at}] = {value};", f"a[{at}] = 0;"]
    forms += [f"if ({value} > s) s = {value};", f"s = {value};", f"if (c[{at}] > k) a[{at}] = k;"]
    forms += [f"a[2 * ({at})] = {value};", f"if ({value} == k) break;"]
    if kind in INTEGERS:
        forms += [f"s = (u64)s {sign} {value};" for sign in "+-^&|"]
        forms += [f"*c = (u64)*c + {value};", f"global = (u64)global + {value};"]
        forms += [f"global = {value};", f"*c = {value};"]
    return choose.choice(forms)


def loop(choose, kind):
    counter = choose.choice(COUNTERS)
    head, at = choose.choice(
        [
            ("i = 0; i < n; i++", "(long)i"),
            ("i = 0; i < n; i++", "i + 0L"),
            ("i = 1; i <= n; i++", "(long)i"),
            ("i = 0; i != n; i++", "(long)i"),
            ("i = 3; i < n; i += 2", "(long)i"),
            ("i = n; i > 0; i--", "(long)i"),
            ("i = n; i--;", "(long)i"),
            ("i = 0; i < 32; i++", "(long)i"),
            ("i = 0; i < n; i++, a++, b++", "0"),
        ]
    )
    body = " ".join(statement(choose, kind, at) for _ in range(choose.choice([1, 1, 1, 2, 3])))
    outer = choose.choice(["", "", "for (int j = 0; j < (n & 1) + 1; j++)"]) * (at != "0")
    restrict = choose.choice(["", "restrict"])
    return (
        f"({kind} *a, {kind} *b, {kind} *{restrict} c, {counter} n, {kind} k) {{ {kind} s = k; "
        f"static {kind} global; {counter} i = 0; {outer} for ({head}) {{ {body} }} "
        f"{choose.choice(['', '', 'mix(i);', 'mix(a - b);'])} mix((long long)global); return s; }}"
    )


def switch(choose, kind):
    low = choose.randrange(-3, 9)
    labels = choose.sample(range(low, low + 14), choose.randrange(4, 14))
    actions = [f"s = {choose.randrange(-99, 99)}; t = {label * 1000}; break;" for label in labels]
    if choose.random() < 0.4:
        actions = [f"return {choose.randrange(-99, 99)};" for _ in labels]
    actions[0] = choose.choice([actions[0], "", "s = k; break;", "return 1;"])
    actions[-1] += choose.choice(["", " default: return 5;"])
    cases = " ".join(f"case {each}: {action}" for each, action in zip(labels, actions, strict=True))
    return (
        f"({kind} *a, {kind} *b, {kind} *c, int n, {kind} k) {{ {kind} s = 3; int t = 7; "
        f"switch (({choose.choice(COUNTERS)})(n % 5 + (b - a))) {{ {cases} }} mix(t); return s; }}"
    )


def recursion(choose, kind, name):
    def call(step):
        return f"{name}(a + 1, {choose.choice(['b', 'c', '&k'])}, c, n / 2 - {step}, *b)"

    join = choose.choice("+*^-|") if kind in INTEGERS else "-"
    other = choose.choice(["a[0]", "k", "3", call(1)] if kind in INTEGERS else ["a[0]", "k"])
    wide = "(u64)" * (kind in INTEGERS)
    result = choose.choice(
        [call(0), f"{wide}{call(0)} {join} {other}", f"{wide}{other} {join} {call(0)}"]
    )
    return (
        f"({kind} *a, {kind} *b, {kind} *c, int n, {kind} k) {{ if (n <= 0) return *b; "
        f"if (n == 7) return {call(1)}; return {result}; }}"
    )


def program(seed, functions):
    choose, texts, trials = random.Random(seed), [PRELUDE], []
    for number in range(functions):
        kind, name = choose.choice([*INTEGERS, "float", "double"]), f"f{number}"
        rest = choose.choices(
            [loop(choose, kind), switch(choose, kind), recursion(choose, kind, name)], [8, 1, 1]
        )[0]
        texts.append(f"__attribute__((noinline)) {kind} {name}{rest}")
        drawn = f"({kind})(draw() * 0x9e3779b97f4a7c15 >> 3)" if kind in INTEGERS else "draw() % 64"
        texts.append(f"static void try_{name}(void) {{ TRY({kind}, {name}, {drawn}) }}")
        trials.append(f'hash = 0; try_{name}(); printf("{name} %llx\\n", hash);')
    return "\n".join([*texts, "int main(void) {", *trials, "}\n"])
