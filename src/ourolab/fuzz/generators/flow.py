"""Irreducible flow, switches, computed gotos, cleanups and `setjmp`."""

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.terms import INT, U64
from ourolab.fuzz.writer import Writer


def _switch(w: Writer, depth: int) -> str:
    random, type = w.random, w.type()
    first = random.choice([0, 0, 1, -3 * type.is_signed, type.high - 20, type.low])
    labels = sorted(random.sample(range(first, first + 20), random.randint(2, 9)))
    place = random.choice(w.places)()
    is_table = w.chance(0.5)
    arms = []
    for label in labels:
        last = label + (label + 1 not in labels and w.chance(0.2))
        action = f"{place} = {w.terms.constant()};" if is_table else w.block(1, depth - 1)
        ending = "break;" if is_table or w.chance(0.7) else ""
        arms.append(
            optional(f"case {type.spell(label)} ... {type.spell(last)}: {action} {ending}\n")
        )
    arms.insert(random.randrange(len(arms)), f"default: {w.assignment(0)} break;\n" * w.chance(0.6))
    subject = f"({type.name})({type.spell(first)} + (u64){w.term(1).masked(31)} - 2)"
    return f"switch ({subject}) {{\n{''.join(arms)}}}"


def _tangle(w: Writer) -> str:
    """Labels that jump to each other while there is fuel."""
    labels = [w.fresh("l") for _ in range(w.random.randint(2, 5))]
    fuel, is_computed = w.fresh("fuel"), w.chance(0.3)

    def jump(depth: int) -> str:
        one, other = w.random.choices(labels, k=2)
        way = (
            f"goto *((void *[]){{&&{one}, &&{other}}})[{w.index(2)}]"
            if is_computed
            else f"goto {one}"
        )
        return f"if (({w.condition()}) && {fuel}-- > 0) {way};"

    with w.scope():
        w.statements += [jump] * 4
        text = f"int {fuel} = 9;\n{optional(jump(0))}\n"
        return text + "".join(f"{label}:;\n{w.block(3, 1)}" for label in labels)


def _cleanup(w: Writer, depth: int) -> str:
    if depth <= 0:
        return w.assignment(0)
    name, variable = w.global_name("cleanup"), w.fresh("c")
    w.definitions.append(f"static {'NOINLINE ' * w.chance(0.5)}void {name}(u64 *p) {{ mix(*p); }}")
    w.functions += 1
    with w.scope():
        start = f"u64 {variable} __attribute__((cleanup({name}))) = {w.term(1)};\n"
        w.offer(variable, U64)
        w.statements.append(lambda _: f"if ({w.condition()}) return h + {variable};")
        return f"{{\n{start}{w.block(3, depth - 1)}}}"


def _long_jump(w: Writer) -> str:
    """What is written between `setjmp` and `longjmp` is volatile. The rest must survive."""
    name = w.global_name("leave")
    is_builtin = w.chance(0.3)
    jump = "__builtin_longjmp(to, 1)" if is_builtin else "_longjmp(to, 2)"
    w.definitions.append("int _setjmp(void *); void _longjmp(void *, int);")
    w.define(f"NOIPA u64 {name}(void *to, int leaves)", f"if (leaves) {jump};\n")
    with w.scope():
        w.values += [place() for place in w.places]
        w.places = []
        start = "".join(w.variable(qualifier="volatile ") for _ in range(2))
        w.statements = [w.assignment, w.branch, lambda _: f"{name}(context, {w.condition()});"]
        inside = w.block(5, 1).replace("h = h * 33 +", "hide(0), (void)")
        save = "__builtin_setjmp" if is_builtin else "_setjmp"
        text = (
            f"_Alignas(16) u64 context[64];\n{start}if (!{save}((void *)context)) {{\n{inside}}}\n"
        )
        return text + w.everything_seen()


def flow(w: Writer) -> Case:
    w.offer_array("((int *)q)", INT, 4)
    start = w.variables(1, 4)
    w.statements.append(lambda depth: _switch(w, depth) if depth > 0 else w.assignment(0))
    w.allow_control()
    chance = w.random.random()
    if chance < 0.5:
        body = _tangle(w)
    elif chance < 0.65:
        w.places.pop(0)
        body = _long_jump(w)
    else:
        w.statements += [lambda depth: _cleanup(w, depth)] * 2
        body = w.block(4, 3)
    return w.finish(start + body + w.everything_seen())
