"""Questions about calls."""

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.symbols import CAUGHT, COLD, LIBRARY, RETURNS_TWICE, Symbol
from ourocc.ir.values import Value


def callee_of(call: Value) -> Symbol | None:
    """None for an indirect call."""
    target = call.args[0]
    return target.symbol if target.op == ops.GLOBAL else None


def call_has(call: Value, traits: i64) -> bool:
    """Whether the callee is known to have any of these traits."""
    if call.site.traits & CAUGHT:  # it may come back, and write, whatever the callee does
        traits &= CAUGHT | RETURNS_TWICE | COLD
    callee = callee_of(call)
    return call.site.traits & traits != 0 or (callee is not None and callee.has(traits))


def library_name(call: Value) -> str:
    """The name of the C library function that is called, or ""."""
    callee = callee_of(call)
    is_known = callee is not None and callee.has(LIBRARY) and not call.site.traits & CAUGHT
    return callee.name if callee is not None and is_known else ""
