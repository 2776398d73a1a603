"""Guesses how often each block runs, from the shape of the code (after Wu and Larus)."""

from typing import Final

from ourocc.analysis.loops import find_loops
from ourocc.ir import analyses, ops
from ourocc.ir.calls import call_has
from ourocc.ir.cfg import successor_index
from ourocc.ir.symbols import COLD
from ourocc.ir.values import Block, Function, Loop, Value

_COLD_SHARE: Final = 0.0005
_LEAVING_SHARE: Final = 0.1  # of a loop; its exits share it
_LEAST_LEAVING_SHARE: Final = 0.025
_MOST_TRIPS: Final = 50.0


def estimate_frequencies(function: Function) -> list[Loop]:
    """Find the loops, as `find_loops` does, and set each block's `frequency`."""
    loops = find_loops(function)
    function.known |= analyses.FREQUENCIES
    _find_cold_blocks(function)
    for loop in loops:
        loop.exit_count = _count_exits(loop)
    for block in function.blocks:
        block.share = _share(block)
    for loop in loops:
        _propagate(loop.blocks)
        header = loop.header
        repeats = 0.0
        for latch in header.predecessors:
            if loop.contains(latch):  # an edge back from outside it has no frequency yet
                repeats += edge_frequency(latch, header)
        loop.trips = 1.0 / max(1.0 - repeats, 1.0 / _MOST_TRIPS)
    _propagate(function.blocks)
    return loops


def edge_frequency(source: Block, target: Block) -> float:
    if source.terminator.op == ops.BRANCH:
        share = source.share if target is source.successors[0] else 1.0 - source.share
    elif source.terminator.op == ops.SWITCH and (weights := source.terminator.weights):
        share = max(weights[successor_index(source, target)] * source.share, _COLD_SHARE)
    else:
        share = (
            _COLD_SHARE * source.share if target.is_cold and not source.is_cold else source.share
        )
    return source.frequency * share


def _propagate(blocks: list[Block]) -> None:
    """Frequencies within a loop or the function, for one run of its first block."""
    blocks[0].frequency = 1.0
    for index in range(1, len(blocks)):
        block = blocks[index]
        total = 0.0
        for predecessor in block.predecessors:
            if predecessor.order < block.order:
                total += edge_frequency(predecessor, block)
        if block.loop is not None and block.loop.header is block:
            total *= block.loop.trips
        block.frequency = total


def _count_exits(loop: Loop) -> int:
    count = 0
    for block in loop.blocks:
        if block.loop is loop and block.terminator.op == ops.BRANCH:
            count += not (loop.contains(block.successors[0]) and loop.contains(block.successors[1]))
    return count


def _find_cold_blocks(function: Function) -> None:
    """A block is cold if it is sure to lead to a cold call or never to return."""
    for block in function.blocks:
        block.is_cold = False
    for block in reversed(function.blocks):
        cold = block.terminator.op != ops.RETURN
        for successor in block.successors:
            cold = cold and successor.is_cold
        for value in block.body:
            cold = cold or (value.op == ops.CALL and call_has(value, COLD))
        block.is_cold = cold


def _share(block: Block) -> float:
    """See `Block.share`. Known weights come before any guess."""
    branch = block.terminator
    weights = branch.weights
    if weights is not None:
        total = sum(weights)
        if branch.op == ops.SWITCH:
            return 1.0 / max(total, 1)
        return min(max(weights[0] / total, _COLD_SHARE), 1.0 - _COLD_SHARE) if total else 0.5
    if branch.op != ops.BRANCH:
        warm = 0
        for successor in block.successors:
            if block.is_cold or not successor.is_cold:
                warm += 1
        return 1.0 / max(warm, 1)
    first, second = block.successors[0], block.successors[1]
    loop = block.loop
    stays = loop is not None and loop.contains(first)
    if loop is not None and stays != loop.contains(second):
        leaving = max(_LEAVING_SHARE / float(max(loop.exit_count, 1)), _LEAST_LEAVING_SHARE)
        return 1.0 - leaving if stays else leaving
    if first.is_cold != second.is_cold:
        return _COLD_SHARE if first.is_cold else 1.0 - _COLD_SHARE
    odds = _odds_of(branch.args[0]) * _appeal(first) / _appeal(second)
    return odds / (1.0 + odds)


def _odds_of(condition: Value) -> float:
    """Things are seldom equal, and seldom negative."""
    op = condition.op
    if not ops.is_test(op):
        return 1.5 if condition.type.size == 8 else 1.0
    if op == ops.UNORDERED or condition.has(ops.OVERFLOW_TEST):
        return 0.05
    if op == ops.EQ or op == ops.FEQ:
        return 0.55
    if op == ops.NE or op == ops.FNE:
        return 1.8
    if ops.has(op, ops.SIGNED_ORDER) and condition.args[1].op == ops.CONST:
        if -1 <= condition.args[1].number <= 1:
            return 0.5 if op == ops.SLT or op == ops.SLE else 2.0
    return 1.0


def _appeal(arm: Block) -> float:
    """An arm that makes a call tends to be the exception."""
    if len(arm.predecessors) == 1:
        for value in arm.body:
            if value.op == ops.CALL:
                return 0.5
    return 1.0
