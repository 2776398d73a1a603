"""If-conversion: replaces a branch around a few cheap instructions with selects.

    branch c, a, j; a: y = add x, 1; j: phi(x, y)    ->    y = add x, 1; select c, y, x

Both arms now always run, so they may hold only what is pure and neither traps nor raises a flag.
If an arm overflows where it would have been skipped, the select does not choose its result.
"""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import keep_only_successor, order_blocks, predecessor_index
from ourocc.ir.rules.floating import chooses_extremum
from ourocc.ir.values import Block, Function
from ourocc.opt.context import Context

_MOST_INSTRUCTIONS: Final = 4  # that both arms and the selects come to
_LEAST_PREDICTABLE_ODDS: Final = 9


def convert_branches(function: Function, context: Context) -> bool:
    build = Builder(function)
    changed = False
    most = _MOST_INSTRUCTIONS if context.settings.has_conditional_move else 1
    for block in reversed(function.blocks):
        if block.terminator.op == ops.BRANCH and not _is_predictable(block.terminator.weights):
            changed = _convert(build, block, most) or changed
    if changed:
        order_blocks(function)
    return changed


def _is_predictable(weights: list[int] | None) -> bool:
    """Then a branch costs less than doing both arms."""
    return weights is not None and max(weights) >= _LEAST_PREDICTABLE_ODDS * min(weights)


def _is_arm(block: Block) -> bool:
    if len(block.predecessors) != 1 or block.terminator.op != ops.JUMP or block.label is not None:
        return False
    for value in block.body:
        if not value.has(ops.PURE) or value.has(ops.MAY_TRAP | ops.RAISES_FLAGS):
            return False
    return not block.phis


def _convert(build: Builder, block: Block, most: int) -> bool:
    first, second = block.successors[0], block.successors[1]
    arms = [arm for arm in block.successors if _is_arm(arm)]
    if len(arms) == 2 and first.successors[0] is not second.successors[0]:
        arms = [arm for arm in arms if arm.successors[0] in block.successors]
    if not arms:
        return False
    join = arms[0].successors[0]
    if len(arms) == 1 and join is not first and join is not second:
        return False
    if_true = predecessor_index(join, first if first in arms else block)
    if_false = predecessor_index(join, second if second in arms else block)
    chosen = [phi for phi in join.phis if phi.args[if_true] is not phi.args[if_false]]
    if len(chosen) + sum([len(arm.body) for arm in arms]) > most:
        return False
    condition = block.terminator.args[0]
    for phi in chosen:
        is_word = phi.type.is_integer and phi.type.size <= build.pointer.size
        if not is_word and not chooses_extremum(condition, phi.args[if_true], phi.args[if_false]):
            return False
    build.enter(block)
    build.position = block.terminator.position
    for arm in arms:
        for value in arm.body:
            build.append(value)
        arm.body = []
        arm.bindings = arm.points = None  # the join has its own
    for phi in chosen:
        choice = build.select(condition, phi.args[if_true], phi.args[if_false])
        phi.args[if_true] = phi.args[if_false] = choice
    keep_only_successor(build.function, block, first)
    if second in arms:
        keep_only_successor(build.function, second, None)
    return True
