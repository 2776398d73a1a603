"""Atomic builtins with an order that they cannot have, or that write to what is `const`."""

from __future__ import annotations

from typing import Final

from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Expression,
)
from ourocc.tree.spelling import spell_qualifiers

_NAMES: Final = ("relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst")
_ORDER_BITS: Final = 0xFFFF  # above these are hints to the processor
# For each argument that is a pointer, whether it is read or written.
_GENERIC: Final = {
    "__atomic_compare_exchange": "wwr",
    "__atomic_exchange": "wrw",
    "__atomic_load": "rw",
    "__atomic_store": "wr",
}


def check_atomic(p: Parser, name: str, arguments: list[Expression]) -> None:
    """Of an `__atomic` builtin, whose last argument is an order."""
    _check_order(p, name, arguments)
    for index, use in enumerate(_GENERIC.get(name, "")[: len(arguments)]):
        node = arguments[index]
        if node.type.kind == ty.POINTER:
            unwanted = (ty.CONST if use == "w" else 0) | (ty.VOLATILE if index else 0)
            lost = spell_qualifiers(node.type.base.qualifiers & unwanted)
            if lost:
                message = f"argument {index + 1} of '{name}' discards '{lost}' qualifier"
                p.warn("incompatible-pointer-types", node.position, message)


def _check_order(p: Parser, name: str, arguments: list[Expression]) -> None:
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
