"""What the branches that led to a block say about its values."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.bits import decide_by_outcomes, decide_by_range
from ourocc.ir.evaluate import integer_test
from ourocc.ir.values import Block, Leaves, Value

UNKNOWN: Final = -1
_FACTS_TRIED: Final = 8


@final
class Fact:
    """`left op right` holds throughout what `block` dominates."""

    def __init__(self, op: i64, left: Value, right: Value, block: Block) -> None:
        self.op = op
        self.left = left
        self.right = right
        self.block = block
        self.older: Fact | None = None

    def decides(self, op: i64, left: Value, right: Value) -> i64:
        """1 if it follows that `left op right`, 0 if the opposite does, else UNKNOWN."""
        if left is self.right and right is self.left:
            op, left, right = ops.mirrored(op), right, left
        if left is not self.left:
            return UNKNOWN
        if right.op == ops.CONST and self.right.op == ops.CONST and self.op != ops.NE:
            return self.decides_by_range(op, right.number)
        is_comparable = (ops.TRAITS[op] | ops.TRAITS[self.op]) & ops.ORDER != ops.ORDER
        if right is not self.right or not is_comparable:
            return UNKNOWN
        return decide_by_outcomes(op, ops.outcomes(self.op))

    def bounds(self) -> tuple[int, int]:
        """Of `left`, in the signedness of a fact that orders it against a constant."""
        type, bound = self.left.type, self.right.number
        low, high = type.smallest, type.largest
        if ops.has(self.op, ops.UNSIGNED_ORDER):
            low, high, bound = 0, type.mask, type.unsigned(bound)
        margin = 0 if ops.has(self.op, ops.IF_EQUAL) else 1
        return (low, bound - margin) if ops.has(self.op, ops.IF_LESS) else (bound + margin, high)

    def decides_by_range(self, op: i64, limit: int) -> i64:
        type, bound = self.left.type, self.right.number
        if self.op == ops.EQ:
            return int(integer_test(op, type, bound, limit))
        is_unsigned = ops.has(self.op, ops.UNSIGNED_ORDER)
        low, high = self.bounds()
        asks_unsigned = ops.has(op, ops.UNSIGNED_ORDER) or (
            ops.has(op, ops.EQUALITY) and is_unsigned
        )
        if asks_unsigned != is_unsigned and (low < 0 or high > type.largest):
            return UNKNOWN
        return decide_by_range(op, low, high, type.unsigned(limit) if asks_unsigned else limit)


def as_comparison(condition: Value, leaves: Leaves) -> tuple[i64, Value, Value]:
    if ops.is_comparison(condition.op):
        return condition.op, condition.args[0], condition.args[1]
    return ops.NE, condition, leaves.constant(condition.type, 0)


def fact_of_edge(source: Block, target: Block, leaves: Leaves) -> Fact | None:
    terminator = source.terminator
    if terminator.op != ops.BRANCH:
        return None
    op, left, right = as_comparison(terminator.args[0], leaves)
    return Fact(op if target is source.successors[0] else ops.negated(op), left, right, target)


@final
class Facts:
    """Visit blocks in dominator-tree preorder: then a fact that lapses never holds again."""

    def __init__(self, leaves: Leaves) -> None:
        self.leaves = leaves
        self.newest: dict[Value, Fact] = {}

    def enter(self, block: Block) -> None:
        source = only_way_in(block)
        if source is not None:
            fact = fact_of_edge(source, block, self.leaves)
            if fact is not None:
                self.add(fact, fact.left)
                if (
                    fact.left.has(ops.FLOAT_TEST)
                    and ops.has(fact.op, ops.EQUALITY)
                    and fact.right.is_constant(0)
                ):
                    self.add(Fact(fact.op, fact.left, fact.right, block), fact.left.args[0])

    def add(self, fact: Fact, subject: Value) -> None:
        """A float's facts are those of the tests that have it on the left."""
        fact.older = self.about(subject, fact.block)
        self.newest[subject] = fact

    def about(self, value: Value, block: Block) -> Fact | None:
        fact = newest = self.newest.get(value)
        while fact is not None and not fact.block.dominates(block):
            fact = fact.older
        if fact is not newest:
            if fact is None:
                del self.newest[value]
            else:
                self.newest[value] = fact
        return fact

    def decide(self, op: i64, left: Value, right: Value, block: Block) -> i64:
        answer = _first_answer(self.about(left, block), op, left, right)
        if answer == UNKNOWN and ops.has(op, ops.EQUALITY) and left.op == ops.ADD:
            if left.args[1].op == ops.CONST and right.op == ops.CONST:
                right = self.leaves.constant(left.type, right.number - left.args[1].number)
                return _first_answer(self.about(left.args[0], block), op, left.args[0], right)
        if answer == UNKNOWN and right.op != ops.CONST:
            return _first_answer(self.about(right, block), op, left, right)
        return answer

    def decide_float_test(self, test: Value, block: Block) -> i64:
        left, right = test.args
        possible = self.outcomes(left, right, block)
        mirrored = self.outcomes(right, left, block)
        possible &= ops.exchanged(mirrored)
        signals = (test.op == ops.FLT or test.op == ops.FLE) and not test.flags & ops.QUIET
        if possible & ops.IF_UNORDERED and signals:
            return UNKNOWN  # it may have to raise an exception
        return decide_by_outcomes(test.op, possible)

    def outcomes(self, left: Value, right: Value, block: Block) -> i64:
        """Those that the earlier tests of two floats, in this order, leave possible."""
        possible: i64 = ops.IF_LESS | ops.IF_EQUAL | ops.IF_GREATER | ops.IF_UNORDERED
        fact = self.about(left, block)
        for _ in range(_FACTS_TRIED):
            if fact is None:
                break
            if fact.left.args[1] is right:
                passing = ops.outcomes(fact.left.op)
                possible &= passing if fact.op == ops.NE else ~passing
            fact = fact.older
        return possible


def only_way_in(block: Block) -> Block | None:
    """What holds on the way into a loop holds throughout it."""
    source = block.dominator
    if len(block.predecessors) == 1:
        return block.predecessors[0]
    for predecessor in block.predecessors:
        if predecessor is not source and not block.dominates(predecessor):
            return None
    return source if block.predecessors else None


def _first_answer(fact: Fact | None, op: i64, left: Value, right: Value) -> i64:
    for _ in range(_FACTS_TRIED):
        if fact is None:
            break
        answer = fact.decides(op, left, right)
        if answer != UNKNOWN:
            return answer
        fact = fact.older
    return UNKNOWN
