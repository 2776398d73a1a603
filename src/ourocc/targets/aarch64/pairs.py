"""Compare-and-exchange of sixteen bytes."""

from typing import Final

from ourocc.codegen.snippets import Snippet, halves_of, joined
from ourocc.ir.builder import Builder
from ourocc.ir.types import I32, I64
from ourocc.ir.values import Value

# An exclusive load of a pair is atomic only if a store then succeeds, so one that finds something
# else stores that back. The barrier makes it a full one, as the `__sync` builtins are.
_LOOP: Final = """
.Lpair%=:
    ldaxp %0, %1, %5
    cmp %0, %6
    ccmp %1, %7, 0, eq
    csel %2, %8, %0, eq
    csel %3, %9, %1, eq
    stlxp %w4, %2, %3, %5
    cbnz %w4, .Lpair%=
    dmb ish
"""


def compare_exchange(build: Builder, value: Value) -> Value:
    inputs = halves_of(build, value.args[1]) + halves_of(build, value.args[2])
    snippet = Snippet(build)
    for type in (I64, I64, I64, I64, I32):
        snippet.output("r", type)
    snippet.memory(value.args[0])
    for half in inputs:
        snippet.input("r", half)
    return joined(build, snippet.run(_LOOP), value.type)
