"""Makes two branches of one on the conjunction, or disjunction, of two comparisons.

    t = slt a, b; u = eq c, d; branch (or t, u), x, y    ->    branch t, x, n; n: branch u, x, y

Both comparisons were made before, so neither was poison. Machines branch on a comparison for less
than it takes them to make a number of it.
"""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.cfg import add_edge, order_blocks, predecessor_index, split_edge
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context

_VERY_RARE: Final = 4000  # as the failure of a sanitiser's check is


def split_tests(function: Function, context: Context) -> bool:
    pending = [block for block in function.blocks if _is_compound(block)]
    changed = bool(pending)
    while pending:
        block = pending.pop()
        pending += [each for each in (block, _split(function, block)) if _is_compound(each)]
    if changed:
        order_blocks(function)
    return changed


def _condition(block: Block) -> Value:
    test = block.terminator.args[0]
    return test.args[0] if test.op == ops.NE and test.args[1].is_constant(0) else test


def _is_compound(block: Block) -> bool:
    """Nothing says how weights would be shared, unless what either test settles is very rare."""
    if block.terminator.op != ops.BRANCH:
        return False
    condition, weights = _condition(block), block.terminator.weights
    if condition.op != ops.AND and condition.op != ops.OR:
        return False
    if weights is not None:
        settled, open = weights if condition.op == ops.OR else weights[::-1]
        if settled * _VERY_RARE >= open:
            return False
    return _is_truth(condition, 3)


def _is_truth(value: Value, depth: int) -> bool:
    if value.uses > 1:
        return False
    if (value.op == ops.AND or value.op == ops.OR) and depth:
        return _is_truth(value.args[0], depth - 1) and _is_truth(value.args[1], depth - 1)
    return value.has(ops.COMPARISON)


def _split(function: Function, block: Block) -> Block:
    """Returns the block for the second."""
    condition = _condition(block)
    is_either = condition.op == ops.OR
    settled, open = block.successors if is_either else block.successors[::-1]
    second = split_edge(function, block, open)
    for phi in settled.phis:
        phi.args.append(phi.args[predecessor_index(settled, block)])
    add_edge(second, settled)
    second.successors = [settled, open] if is_either else [open, settled]
    second.terminator.op, second.terminator.args = ops.BRANCH, [condition.args[1]]
    weights = block.terminator.weights
    second.terminator.detail = None if weights is None else weights.copy()
    block.terminator.args = [condition.args[0]]
    return second
