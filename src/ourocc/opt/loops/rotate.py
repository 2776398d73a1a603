"""Loop rotation: a loop that tests at the top becomes a test before it and one at its bottom.

    while (c) body    ->    if (c) do body while (c)

The ways in get a copy of the header, so every run meets the same instructions in the same order.
"""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.cfg import split_edge
from ourocc.ir.values import Function, Loop
from ourocc.opt.context import Context
from ourocc.opt.duplication import Duplication, can_duplicate

_MOST_COPIED: Final = 12


def rotate_loops(function: Function, context: Context) -> bool:
    duplication = Duplication(function)
    for loop in [each for each in function.loops if _tests_at_top(each)]:
        header = loop.header
        if can_duplicate(header, 1 if context.settings.for_size else _MOST_COPIED):
            for inside in header.successors.copy():
                # It becomes the header, which it cannot if it already heads an inner loop.
                if loop.contains(inside) and len(inside.predecessors) > 1:
                    split_edge(function, header, inside).loop = loop
            entries = [block for block in header.predecessors if not loop.contains(block)]
            duplication.duplicate(header, entries).loop = loop.parent
    return duplication.finish()


def _tests_at_top(loop: Loop) -> bool:
    header = loop.header
    if header.terminator.op != ops.BRANCH:
        return False
    first, second = header.successors
    if loop.contains(first) == loop.contains(second):
        return False
    if first is header or second is header:
        return False
    for latch in header.predecessors:
        if loop.contains(latch) and latch.terminator.op == ops.BRANCH:
            if not all([loop.contains(successor) for successor in latch.successors]):
                return False
    return True
