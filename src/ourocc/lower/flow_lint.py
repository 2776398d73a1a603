"""The warnings that need a function's flow graph."""

from __future__ import annotations

from ourocc.ir.values import Block
from ourocc.lower.state import Lowering
from ourocc.tree import types as ty


def check_ends(f: Lowering, end: Block | None) -> None:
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
