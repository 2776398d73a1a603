"""A guess at which way a branch goes, from its test and its arms (after Ball and Larus).

Each sign multiplies the odds. The factors are a logistic regression on the measured branches of
the benchmark's tuned programs.
"""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.cfg import predecessor_index
from ourocc.ir.values import Block, Value

_SHORT: Final = 3  # instructions of a block that does little but pass on


def guess_odds(block: Block) -> float:
    """How many times its branch goes to the first successor for each time to the second."""
    first, second = block.successors[0], block.successors[1]
    odds = _odds_of(block.terminator.args[0])
    return odds * _appeal(block, first, second) / _appeal(block, second, first)


def _odds_of(condition: Value) -> float:
    op = condition.op
    if not ops.is_test(op):
        return 1.0 / _odds_of_zero(condition)
    if op == ops.UNORDERED or condition.has(ops.OVERFLOW_TEST):
        return 0.05
    if op == ops.FEQ or op == ops.FNE:
        return 0.55 if op == ops.FEQ else 1.8
    if op == ops.EQ or op == ops.NE:
        odds = _odds_of_equal(condition.args[0], condition.args[1])
        return odds if op == ops.EQ else 1.0 / odds
    if op in (ops.SLT, ops.SLE, ops.ULT, ops.ULE):
        return _odds_of_less(condition)
    if op in (ops.SGT, ops.SGE, ops.UGT, ops.UGE):
        return 1.0 / _odds_of_less(condition)
    return 1.0


def _odds_of_equal(value: Value, other: Value) -> float:
    if other.op != ops.CONST:
        return 1.0
    return _odds_of_zero(value) if other.number == 0 else 0.66


def _odds_of_zero(value: Value) -> float:
    """Flags are mostly clear, and pointers seldom null."""
    if value.op == ops.AND:
        return 3.0
    return 0.47 if value.type.size == 8 else 1.3


def _odds_of_less(comparison: Value) -> float:
    """Numbers are seldom negative, and mostly below their limits."""
    limit = comparison.args[1]
    if limit.op != ops.CONST:
        return 2.0
    if comparison.has(ops.SIGNED_ORDER):
        return 0.46 if limit.number <= 1 else 2.0
    return 3.2


def _appeal(block: Block, arm: Block, other: Block) -> float:
    """Calls, special values and early returns are the exceptions. Loops are the rule."""
    appeal = 1.0
    source, reached = block, arm
    if len(arm.predecessors) == 1:
        if any([value.op == ops.CALL for value in arm.body]):
            appeal *= 0.35
        if arm.terminator.op == ops.JUMP:
            if arm.successors[0] is other:
                appeal *= 0.57
            if len(arm.body) <= _SHORT:
                source, reached = arm, arm.successors[0]
    elif not arm.phis and _is_shared_with_a_neighbour(block, arm, other):
        appeal *= 0.59
    if reached.loop is not None and reached.loop.header is reached:
        return appeal if reached.loop.contains(block) else appeal * 1.67
    if _gives_a_constant(source, reached):
        appeal *= 0.26
    if arm.terminator.op == ops.RETURN and len(arm.body) <= _SHORT:
        appeal *= 0.49
    return appeal


def _is_shared_with_a_neighbour(block: Block, arm: Block, other: Block) -> bool:
    """Whether the test before or after goes there too, as in `a && b`."""
    after = other.terminator.op == ops.BRANCH and arm in other.successors
    if after or len(block.predecessors) != 1:
        return after
    before = block.predecessors[0]
    return before.terminator.op == ops.BRANCH and arm in before.successors


def _gives_a_constant(source: Block, target: Block) -> bool:
    if not target.phis or len(target.predecessors) > 16:
        return False
    index = predecessor_index(target, source)
    return any([phi.args[index].op in (ops.CONST, ops.GLOBAL) for phi in target.phis])
