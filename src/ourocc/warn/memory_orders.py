"""-Winvalid-memory-model: an order that an atomic operation cannot have."""

from __future__ import annotations

from typing import Final

from ourocc.context.state import Parser
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Expression,
)

_NAMES: Final = ("relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst")
_ORDER_BITS: Final = 0xFFFF  # above these are hints to the processor


def check_orders(p: Parser, name: str, arguments: list[Expression]) -> None:
    """Of an `__atomic` builtin, whose last argument is an order."""
    order = fold_integer(arguments[-1])
    if order is None or p.unevaluated:
        return
    order &= _ORDER_BITS
    position = p.diagnostics.sources.outermost_use(arguments[-1].position)
    if order >= len(_NAMES):
        p.warn("invalid-memory-model", position, f"invalid memory model {order} for '{name}'")
        return
    word = _NAMES[order]
    problem = ""
    if "compare_exchange" in name:
        success = fold_integer(arguments[-2]) if len(arguments) > 1 else None
        if word in ("release", "acq_rel"):
            problem = f"invalid failure memory model 'memory_order_{word}'"
        elif success is not None and order > success & _ORDER_BITS:
            problem = f"failure memory model 'memory_order_{word}' is stronger than that of success"
    elif ("load" in name and word in ("release", "acq_rel")) or (
        ("store" in name or "clear" in name) and word in ("consume", "acquire", "acq_rel")
    ):
        problem = f"invalid memory model 'memory_order_{word}'"
    if problem:
        p.warn("invalid-memory-model", position, f"{problem} for '{name}'")
