"""Range-test merging: two branches in a row that test one value against constants become one.

    x >= 48 && x <= 57    ->    (unsigned)(x - 48) <= 9

The second block does nothing but test, and both leave for the same block with the same values.
"""

from typing import Final

from ourocc.analysis.branch_facts import Fact, fact_of_edge
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import keep_only_successor, predecessor_index
from ourocc.ir.values import Block, Function
from ourocc.opt.context import Context

_WEIGHT_BITS: Final = 40  # a product of measured counts can be far larger


def merge_tests(function: Function, context: Context) -> bool:
    build = Builder(function)
    changed = False
    for second in function.blocks:
        if second.terminator.op == ops.BRANCH and len(second.predecessors) == 1:
            is_bare = second.body == second.terminator.args and not second.phis
            if is_bare and second.predecessors[0].terminator.op == ops.BRANCH:
                changed = _merge(build, second.predecessors[0], second) or changed
    return changed


def _merge(build: Builder, first: Block, second: Block) -> bool:
    """`first` leaves for some block or goes on to `second`, which may leave for the same."""
    outside = first.successors[0 if first.successors[1] is second else 1]
    if outside not in second.successors or second.body[0].uses != 1 or second.label is not None:
        return False
    a, b = predecessor_index(outside, first), predecessor_index(outside, second)
    if any([phi.args[a] is not phi.args[b] for phi in outside.phis]):
        return False
    inside = second.successors[0 if second.successors[1] is outside else 1]
    one, other = (
        fact_of_edge(first, second, build.leaves),
        fact_of_edge(second, inside, build.leaves),
    )
    if one is None or other is None or one.left is not other.left:
        return False
    if one.right.op != ops.CONST or other.right.op != ops.CONST:
        return False
    build.enter(second)
    build.position = second.terminator.position
    span = _common_span(one, other)
    if span is None:
        return False
    low, high, is_within = span
    distance = build.with_constant(ops.SUB, one.left, low)
    goes_inside = is_within == (second.successors[0] is inside)
    second.terminator.args[0] = build.with_constant(
        ops.ULE if goes_inside else ops.UGT, distance, high - low
    )
    early, late = first.terminator.weights, second.terminator.weights
    if early is not None and late is not None:
        within = early[first.successors.index(second)] * late[second.successors.index(inside)]
        weights = [within, sum(early) * sum(late) - within]
        excess = max(max(weights).bit_length() - _WEIGHT_BITS, 0)
        weights = [weight >> excess for weight in weights]
        second.terminator.detail = weights if second.successors[0] is inside else weights[::-1]
    keep_only_successor(build.function, first, second)
    return True


def _common_span(one: Fact, other: Fact) -> tuple[int, int, bool] | None:
    """The values for which both hold: those within a range, or those outside it."""
    if one.op == ops.NE and other.op == ops.NE:
        low = min(one.right.number, other.right.number)
        return (low, low + 1, False) if abs(one.right.number - other.right.number) == 1 else None
    if not ops.TRAITS[one.op] & ops.TRAITS[other.op] & ops.ORDER:
        return None
    low, high = max(one.bounds()[0], other.bounds()[0]), min(one.bounds()[1], other.bounds()[1])
    return (low, high, True) if low <= high else None
