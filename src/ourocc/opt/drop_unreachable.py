"""Forgets the edges that lead straight to `__builtin_unreachable`.

    branch c, a, b; b: unreachable    ->    jump a

A run that takes such an edge has no meaning, so any is as good. This comes late: until then the
branch tells other passes that `c` holds.
"""

from ourocc.ir import ops
from ourocc.ir.cfg import keep_only_successor
from ourocc.ir.values import Function
from ourocc.opt.context import Context


def drop_impossible_branches(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        if block.terminator.op == ops.BRANCH:
            for index, successor in enumerate(block.successors):
                if successor.terminator.op == ops.UNREACHABLE and not successor.body:
                    keep_only_successor(function, block, block.successors[1 - index])
                    changed = True
                    break
    return changed
