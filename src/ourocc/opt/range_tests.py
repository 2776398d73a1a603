"""Range-test merging: two branches in a row that test one value against constants become one.

    x >= 48 && x <= 57    ->    (unsigned)(x - 48) <= 9
    (x & 1) && !(x & 4)    ->    (x & 5) == 1

The second block does nothing but test, and both leave for the same block with the same values.
"""

from typing import Final

from ourocc.analysis.branch_facts import Fact, fact_of_edge
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import keep_only_successor, predecessor_index
from ourocc.ir.rules.arithmetic import has_constant
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context

_WEIGHT_BITS: Final = 40  # a product of measured counts can be far larger


def merge_tests(function: Function, context: Context) -> bool:
    build = Builder(function)
    changed = False
    for second in function.blocks:
        if second.terminator.op == ops.BRANCH and len(second.predecessors) == 1:
            if second.predecessors[0].terminator.op == ops.BRANCH and _is_bare(second):
                changed = _merge(build, second.predecessors[0], second) or changed
    return changed


def _is_bare(block: Block) -> bool:
    """Whether it has only its test, and the mask and shift that lead up to that."""
    if block.phis or block.label is not None or not 0 < len(block.body) <= 3:
        return False
    wanted = block.terminator.args[0]
    for value in reversed(block.body):
        is_step = value.has(ops.COMPARISON) or value.op == ops.AND or value.op == ops.LSHR
        if value is not wanted or not is_step:
            return False
        wanted = value.args[0]
    return True


def _merge(build: Builder, first: Block, second: Block) -> bool:
    """`first` leaves for some block or goes on to `second`, which may leave for the same."""
    outside = first.successors[0 if first.successors[1] is second else 1]
    if outside not in second.successors:
        return False
    a, b = predecessor_index(outside, first), predecessor_index(outside, second)
    if any([phi.args[a] is not phi.args[b] for phi in outside.phis]):
        return False
    inside = second.successors[0 if second.successors[1] is outside else 1]
    one, other = (
        fact_of_edge(first, second, build.leaves),
        fact_of_edge(second, inside, build.leaves),
    )
    if one is None or other is None or one.right.op != ops.CONST or other.right.op != ops.CONST:
        return False
    build.enter(second)
    build.position = second.terminator.position
    is_direct = second.successors[0] is inside
    if one.left is other.left:
        test = _range_test(build, one, other, is_direct)
    else:
        test = _mask_test(build, one, other, is_direct)
    if test is None:
        return False
    second.terminator.args[0] = test
    early, late = first.terminator.weights, second.terminator.weights
    if early is not None and late is not None:
        within = early[first.successors.index(second)] * late[second.successors.index(inside)]
        weights = [within, sum(early) * sum(late) - within]
        excess = max(max(weights).bit_length() - _WEIGHT_BITS, 0)
        weights = [weight >> excess for weight in weights]
        second.terminator.detail = weights if second.successors[0] is inside else weights[::-1]
    keep_only_successor(build.function, first, second)
    return True


def _range_test(build: Builder, one: Fact, other: Fact, is_direct: bool) -> Value | None:
    """Of whether both hold; or if it is not direct, of the opposite."""
    span = _common_span(one, other)
    if span is None:
        return None
    low, high, is_within = span
    distance = build.with_constant(ops.SUB, one.left, low)
    return build.with_constant(ops.ULE if is_within == is_direct else ops.UGT, distance, high - low)


def _mask_test(build: Builder, one: Fact, other: Fact, is_direct: bool) -> Value | None:
    """Likewise."""
    subject, mask, bits = _known_bits(one)
    other_subject, other_mask, other_bits = _known_bits(other)
    if subject is not other_subject or not mask or not other_mask or mask & other_mask:
        return None
    masked = build.with_constant(ops.AND, subject, mask | other_mask)
    return build.with_constant(ops.EQ if is_direct else ops.NE, masked, bits | other_bits)


def _known_bits(fact: Fact) -> tuple[Value, int, int]:
    """The fact as `x & mask == bits`. The mask is 0 if it is no such thing."""
    if not ops.has(fact.op, ops.EQUALITY) or not has_constant(fact.left, ops.AND):
        return fact.left, 0, 0
    subject, type = fact.left.args[0], fact.left.type
    mask, bits = type.unsigned(fact.left.args[1].number), type.unsigned(fact.right.number)
    if bits & ~mask or (fact.op == ops.NE and mask.bit_count() != 1):
        return subject, 0, 0
    if fact.op == ops.NE:
        bits ^= mask
    count = subject.args[1].number if has_constant(subject, ops.LSHR) else -1
    if 0 <= count < type.bits and mask << count <= type.mask:
        return subject.args[0], mask << count, bits << count
    return subject, mask, bits


def _common_span(one: Fact, other: Fact) -> tuple[int, int, bool] | None:
    """The values for which both hold: those within a range, or those outside it."""
    if one.op == ops.NE and other.op == ops.NE:
        low = min(one.right.number, other.right.number)
        return (low, low + 1, False) if abs(one.right.number - other.right.number) == 1 else None
    if not ops.TRAITS[one.op] & ops.TRAITS[other.op] & ops.ORDER:
        return None
    low, high = max(one.bounds()[0], other.bounds()[0]), min(one.bounds()[1], other.bounds()[1])
    return (low, high, True) if low <= high else None
