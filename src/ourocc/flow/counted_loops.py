"""Finds the trip on which a loop with a constant count carries a value out of its bounds."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.analysis.branch_facts import fact_of_edge
from ourocc.analysis.cache import require
from ourocc.analysis.induction import step_of
from ourocc.flow.pointers import UNKNOWN, may_be_sized, targets_of
from ourocc.flow.study import Study
from ourocc.ir import analyses, ops
from ourocc.ir.values import Block, Loop, Value

_LINEAR: Final = (ops.ADD, ops.OFFSET, ops.SUB, ops.MUL, ops.SHL, ops.SEXT, ops.ZEXT)


def may_count(value: Value, depth: i64 = 8) -> bool:
    """A quick look at whether it is worked out from a loop's counter."""
    if value.op == ops.PHI:
        for argument in value.args[:4]:
            if argument.op in (ops.ADD, ops.OFFSET) and argument.args[0] is value:
                return True
    elif depth and value.op in _LINEAR:
        for argument in value.args:
            if may_count(argument, depth - 1):
                return True
    return False


def first_trip_outside(
    study: Study, value: Value, block: Block, least: int, most: int
) -> tuple[int, Value] | None:
    """With the loop's test. The value is an index, or a pointer that counts from its object."""
    if not may_count(value):
        return None
    require(study.function, analyses.LOOPS)
    loop = block.loop
    for _ in range(3):
        if loop is None:
            break
        test = _only_exit(study, loop)
        if test is None:
            break
        line = _line_of(study, value, loop, 8)
        if line is not None and line[1]:
            start, stride = line
            trip = (most - start if stride > 0 else start - least) // abs(stride) + 1
            if not least <= start <= most or not all(
                [block.dominates(each) for each in _latches(loop)]
            ):
                return None
            passes = _passes(study, loop, test)
            runs = passes if test.dominates(block) and test is not block else passes + 1
            return (trip, test.terminator) if passes >= 0 and trip < runs else None
        latches = _latches(loop)
        if not all([block.dominates(each) for each in latches]):
            break
        if _passes(study, loop, test) <= 0:
            break
        block, loop = loop.header, loop.parent
    return None


def _latches(loop: Loop) -> list[Block]:
    return [source for source in loop.header.predecessors if loop.contains(source)]


def _only_exit(study: Study, loop: Loop) -> Block | None:
    if loop not in study.exits:
        exits = [b for b in loop.blocks if not all([loop.contains(s) for s in b.successors])]
        is_counted = len(exits) == 1 and all([exits[0].dominates(b) for b in _latches(loop)])
        study.exits[loop] = exits[0] if is_counted else None
    return study.exits[loop]


def _passes(study: Study, loop: Loop, test: Block) -> int:
    """How many times the test lets the loop go on, or -1."""
    inside = [each for each in test.successors if loop.contains(each)]
    fact = fact_of_edge(test, inside[0], study.leaves) if inside else None
    if fact is None:
        return -1
    left, right = _line_of(study, fact.left, loop, 8), _line_of(study, fact.right, loop, 8)
    if left is None or right is None:
        return -1
    if fact.left.type is study.function.module.pointer:
        bases = [{t.base for t in targets_of(study, v, test)} for v in (fact.left, fact.right)]
        if bases[0] != bases[1] and any([b.op in (ops.SLOT, ops.GLOBAL) for b in bases[0]]):
            return -1
    gap, closing = right[0] - left[0], left[1] - right[1]
    outcomes = ops.outcomes(fact.op)
    if closing < 0:
        gap, closing, outcomes = -gap, -closing, ops.exchanged(outcomes)
    if closing == 0 or gap < 0 or not outcomes & ops.IF_LESS:
        return -1
    if outcomes & ops.IF_GREATER:
        return gap // closing if gap % closing == 0 else -1
    return gap // closing + 1 if outcomes & ops.IF_EQUAL else -(-gap // closing)


def _line_of(study: Study, value: Value, loop: Loop, depth: i64) -> tuple[int, int] | None:
    """Its value on the first trip, and its stride."""
    op, args = value.op, value.args
    if value.block is None or not loop.contains(value.home):
        return _fixed(study, value, loop)
    if depth == 0:
        return None
    if op == ops.PHI:
        step = step_of(value) if value.block is loop.header else None
        entries = [each for each in args if each is not step]
        start = _fixed(study, entries[0], loop) if len(entries) == 1 else None
        return None if step is None or start is None else (start[0], step.args[1].number)
    if op == ops.SEXT or op == ops.ZEXT:
        line = _line_of(study, args[0], loop, depth - 1)
        return line if line is None or op == ops.SEXT or line[0] >= 0 else None
    if op not in _LINEAR:
        return None
    left = _line_of(study, args[0], loop, depth - 1)
    right = None if left is None else _line_of(study, args[1], loop, depth - 1)
    if left is None or right is None:
        return None
    if op == ops.MUL or op == ops.SHL:
        factor = right[0] if op == ops.MUL else 1 << (right[0] & 63)
        return None if right[1] else (left[0] * factor, left[1] * factor)
    sign = -1 if op == ops.SUB else 1
    return left[0] + sign * right[0], left[1] + sign * right[1]


def _fixed(study: Study, value: Value, loop: Loop) -> tuple[int, int] | None:
    if not value.type.is_integer:
        return None
    span = study.ranges.at(value, loop.header)
    if span.is_single():
        return span.low, 0
    targets = targets_of(study, value, loop.header) if may_be_sized(study, value) else []
    if len(targets) == 1 and targets[0].size != UNKNOWN and targets[0].low == targets[0].high:
        return targets[0].low, 0
    return None
