"""Sibling scopes, inlined helpers, variable-length arrays and compound literals, in loops."""

from ourolab.fuzz.cases import Case, optional
from ourolab.fuzz.terms import INT, U64, any_of
from ourolab.fuzz.writer import Writer


def _object(w: Writer) -> tuple[str, str]:
    """Declares something in memory. Returns that, and a statement that lets its address escape."""
    type, name, length = w.type(), w.fresh("o"), w.random.choice([1, 2, 2, 4])
    values = ", ".join(w.term(1).text for _ in range(length))
    aligned = w.random.choice([""] * 9 + ["_Alignas(64) "])
    array = name
    forms = [f"{aligned}{type.name} {name}[{length}] = {{{values}}};"] * 3
    forms += [f"{type.name} *{name} = ({type.name}[]){{{values}}};"]
    fills = f"memcpy({name}, ({type.name}[]){{{values}}}, {length} * sizeof *{name});"
    forms += [f"{type.name} {name}[{length} + {w.term(0).masked(15)}]; {fills}"]
    text = w.random.choice(forms)
    if w.chance(0.25):
        text = f"struct {{ {type.name} m[{length}]; }} {name} = {{{{{values}}}}};"
        array = f"{name}.m"
    w.offer_array(array, type, length)
    return text + "\n", f"mix_bytes({array}, {length} * sizeof *{array});"


def _scope(w: Writer, depth: int) -> str:
    with w.scope():
        text, escape = _object(w)
        if w.chance(0.5):
            text += w.block(2, depth - 1)
        if w.chance(0.2):
            return f"{text}{escape}\n"
        test = w.random.choice([w.condition(), f"{w.places[-1]()} % 5 == 1"])
        return text + f"if ({test}) {{ {escape} return h | 1; }}\n" + optional(w.observation(0))


def _inlined(w: Writer, depth: int) -> str:
    name = w.global_name("inlined")
    with w.scope():
        w.values, w.places = [any_of("x", U64), any_of("y", U64)], []
        w.statements = [w.assignment, w.observation, w.branch]
        body = _scope(w, depth) + "h = 2 * h;\n"
    w.define(f"static {w.random.choice(['INLINED', 'inline'])} u64 {name}(u64 x, u64 y)", body)
    call = f"{name}({w.term(1)}, {w.term(1)})"
    return w.random.choice([f"if ({call} & 1) return h;", f"h += {call};"])


def scopes(w: Writer) -> Case:
    w.offer_array("((int *)p)", INT, 8)
    start = w.variables(0, 1)

    def sibling(depth: int) -> str:
        if depth <= 0:
            return w.assignment(0)
        if w.chance(0.35):
            return _inlined(w, depth)
        if w.chance(0.15):
            return f"h += ({{ {_scope(w, depth)} h & 7; }});"
        return f"{{\n{_scope(w, depth)}}}"

    def siblings() -> str:
        return "".join(optional(sibling(2) + "\n") for _ in range(w.random.randint(2, 3)))

    if w.chance(0.5):
        w.places.clear()  # a loop that writes nothing else is the most optimised
    w.statements += [sibling, w.branch]
    return w.finish(start + w.loop(1, siblings) + "\n" + w.everything_seen())
