"""The warnings that need a function's flow graph."""

from __future__ import annotations

from ourocc.base.source import is_from_macro
from ourocc.ir import ops
from ourocc.ir.values import Block, Value, resolve
from ourocc.lower.state import Lowering, Place
from ourocc.tree import types as ty
from ourocc.tree.nodes import Name, Symbol


def note_read(f: Lowering, name: Name) -> None:
    home = name.symbol.home
    variable = (home.variable or home.shadow) if isinstance(home, Place) else None
    if variable is not None and name.type.kind != ty.VECTOR:
        value = f.read(variable)
        if value.op == ops.PARAM:
            f.reads.append((value, name))


def _is_uninitialised(read: Value) -> bool:
    """On every path; or, as in `sum += x` at the top of a loop, on the first time round."""
    value = resolve(read)
    if value.op != ops.PHI:
        return value.op == ops.UNDEF
    head = value.home
    is_in_loop = any(read.home.dominates(each) for each in head.predecessors)
    is_reached = read.home is head or (is_in_loop and read.home.predecessors == [head])
    entries = [arg for i, arg in enumerate(value.args) if not head.dominates(head.predecessors[i])]
    return is_reached and all(arg.op == ops.UNDEF for arg in entries)


def check_flow(f: Lowering, end: Block | None) -> None:
    """Once the blocks are ordered. `end` is the one that runs off the end of the function."""
    diagnostics, symbol = f.owner.diagnostics, f.definition.symbol
    if end is not None and end.order >= 0 and not symbol.has("naked"):
        position = f.definition.body.end_position
        if symbol.has("noreturn"):
            diagnostics.warn("", position, "'noreturn' function does return")
        elif symbol.type.base.kind != ty.VOID and (
            symbol.name != "main" or f.owner.language.standard < 1999
        ):
            diagnostics.warn("return-type", position, "control reaches end of non-void function")
    for block, where in f.fall_throughs:
        if block.order >= 0:
            diagnostics.warn("implicit-fallthrough", where, "this statement may fall through")
    reported: set[Symbol] = set()
    for value, name in f.reads:
        variable = name.symbol
        if value.home.order < 0 or variable in reported or not _is_uninitialised(value):
            continue
        reported.add(variable)
        # `int x = x;` is the idiom for silencing this.
        is_plain = (
            variable.initialiser is None
            and variable.name != ""
            and not is_from_macro(name.position)
        )
        if is_plain and diagnostics.warn(
            "uninitialized", name.position, f"'{variable.name}' is used uninitialized"
        ):
            diagnostics.note(variable.position, f"'{variable.name}' was declared here")
