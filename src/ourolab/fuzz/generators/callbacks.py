"""Calls through pointers that mostly lead to one function, as a profile will find."""

from ourolab.fuzz.cases import Case
from ourolab.fuzz.terms import U64
from ourolab.fuzz.writer import Writer


def callbacks(w: Writer) -> Case:
    random, table, record = w.random, w.global_name("table"), f"struct {w.name}_R"
    w.definitions.append(f"{record} {{ u64 m[{random.choice([1, 2, 5])}]; }};")
    w.global_variable()
    w.statements.append(w.branch)
    # For each kind of result: how a callee makes it of `h`, and how a caller reads it.
    result, making, reading = random.choice(
        [
            ("u64", "h", "u64 t = {}; h += t;"),
            (record, f"({record}){{{{h}}}}", "u64 t = {}.m[0]; h += t;"),
            ("void", "", "{};"),
        ]
    )
    parameters = f"(u64 x, {record} s, u64 *to, u64 y)"
    w.definitions.append(f"static {result} (*{table}[4]){parameters};")

    def call(first: str) -> str:
        index = f"{w.condition()} ? {w.index(4)} : {random.randrange(4)}"
        text = reading.format(f"{table}[{index}]({first}, ({record}){{{{y}}}}, &h, y)")
        return f"{{ {text} }}"

    names = [w.global_name("callback") for _ in range(3)]
    for name in names:
        with w.scope():
            w.offer("s.m[0]", U64)
            body = w.block(3, 1) + f"if (x & 3) {call('(x & 3) - 1')}\n" * w.chance(0.3)
        head = random.choice(["", "static", "static inline", "static NOINLINE"])
        w.functions += 1
        w.definitions.append(
            f"{head} {result} {name}{parameters} {{\n"
            f"u64 h = 0;\n{body}*to ^= h + s.m[0];\nreturn {making};\n}}"
        )
    entries = ", ".join(random.choices(names, k=4))
    w.definitions.append(f"static {result} (*{table}[4]){parameters} = {{{entries}}};")
    w.statements += [lambda _: call(w.term(1).text)] * 5 + [w.loop]
    return w.finish(w.block(5, 2) + w.everything_seen())
