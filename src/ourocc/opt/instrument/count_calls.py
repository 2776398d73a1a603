"""For -pg: each function tells the C library's profiler that it has been entered, and from where.

    body    ->    _mcount(return_address); body

It comes after inlining, so that only real calls are counted.
"""

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.library import call_library
from ourocc.ir.symbols import NAKED
from ourocc.ir.types import VOID
from ourocc.ir.values import Function
from ourocc.opt.context import Context


def count_calls(function: Function, context: Context) -> bool:
    """x86's `_mcount` finds the caller by the frame pointer, which asking for it ensures."""
    if not context.settings.counts_calls or function.symbol.has(NAKED):
        return False
    if context.settings.counts_before_prologue:
        return False
    entry = function.entry
    body, entry.body = entry.body, []
    build = Builder(function)
    build.position = function.symbol.position
    call_library(build, "_mcount", VOID, [build.emit(ops.RETURN_ADDRESS, build.pointer, [])])
    entry.body += body
    return True
