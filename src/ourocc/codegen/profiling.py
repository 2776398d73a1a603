"""-pg: each function tells the C library's profiler that it has been entered, and from where."""

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.library import call_library
from ourocc.ir.types import VOID
from ourocc.ir.values import Function


def count_entries(function: Function) -> None:
    """x86's `_mcount` finds the caller by the frame pointer, which asking for it ensures."""
    entry = function.entry
    body, entry.body = entry.body, []
    build = Builder(function)
    build.position = function.symbol.position
    call_library(build, "_mcount", VOID, [build.emit(ops.RETURN_ADDRESS, build.pointer, [])])
    entry.body += body
