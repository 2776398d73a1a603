"""How often each block runs, from the weights of edges or else the code's shape (Wu and Larus).

Guesses are kept within modest bounds. What a profile has measured is taken as it is.
"""

from typing import Final

from ourocc.analysis.branch_odds import guess_odds
from ourocc.analysis.loops import find_loops
from ourocc.ir import analyses, ops
from ourocc.ir.calls import call_has
from ourocc.ir.cfg import successor_index
from ourocc.ir.symbols import COLD
from ourocc.ir.values import Block, Function, Loop

_COLD_SHARE: Final = 0.0005
_LEAVING_SHARE: Final = 0.1  # of a loop; its exits share it
_LEAST_LEAVING_SHARE: Final = 0.025
_MOST_TRIPS: Final = 50.0
_MOST_MEASURED_TRIPS: Final = 1e12
_UNSEEN_COUNT: Final = 0.001  # of an edge that the profile never saw taken


def is_measured(function: Function) -> bool:
    """Whether its weights are counts from a profile."""
    return function.symbol.entry_count > 0


def highest_frequency(function: Function) -> float:
    return max([block.frequency for block in function.blocks])


def estimate_frequencies(function: Function) -> list[Loop]:
    """Find the loops, as `find_loops` does, and set each block's `frequency`."""
    loops = find_loops(function)
    function.known |= analyses.FREQUENCIES
    _find_cold_blocks(function)
    for loop in loops:
        loop.exit_count = _count_exits(loop)
    has_counts, most_trips = is_measured(function), _MOST_TRIPS
    for block in function.blocks:
        block.least_share = _COLD_SHARE
        if has_counts and (weights := block.terminator.weights):
            total = min(float(sum(weights)), _MOST_MEASURED_TRIPS)
            block.least_share = _UNSEEN_COUNT / max(total, 1.0)
            most_trips = max(most_trips, total)  # for a loop that only `exit` or `longjmp` left
        block.share = _share(block)
    for loop in loops:
        _propagate(loop.blocks)
        header = loop.header
        repeats = 0.0
        for latch in header.predecessors:
            if loop.contains(latch):  # an edge back from outside it has no frequency yet
                repeats += edge_frequency(latch, header)
        loop.trips = 1.0 / max(1.0 - repeats, 1.0 / most_trips)
    _propagate(function.blocks)
    if has_counts and _has_tangled_cycle(function):
        _solve(function, most_trips)
    return loops


def edge_frequency(source: Block, target: Block) -> float:
    return source.frequency * _chance(source, target)


def _chance(source: Block, target: Block) -> float:
    if source.terminator.op == ops.BRANCH:
        return source.share if target is source.successors[0] else 1.0 - source.share
    if weights := source.terminator.weights:
        return max(weights[successor_index(source, target)] * source.share, source.least_share)
    return _COLD_SHARE * source.share if target.is_cold and not source.is_cold else source.share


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


def _has_tangled_cycle(function: Function) -> bool:
    """One with several entries. It is no loop, so `_propagate` loses all that goes round it."""
    for block in function.blocks:
        for successor in block.successors:
            if successor.order <= block.order and not successor.dominates(block):
                return True
    return False


def _solve(function: Function, most_trips: float) -> None:
    """Frequencies for any graph, unless it is too dense to be worth the time."""
    from ourocc.analysis.markov import expected_visits

    blocks = function.blocks
    chances = [{to.order: _chance(block, to) for to in block.successors} for block in blocks]
    visits = expected_visits(chances, most_trips)
    if visits is None:
        return
    for block in blocks:
        block.frequency = visits[block.order]
    for loop in function.loops:
        header = loop.header
        entries = [edge_frequency(b, header) for b in header.predecessors if not loop.contains(b)]
        if sum(entries) > 0.0:
            loop.trips = header.frequency / sum(entries)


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
        if branch.op != ops.BRANCH:
            return 1.0 / max(total, 1)
        least = block.least_share
        return min(max(weights[0] / total, least), 1.0 - least) if total else 0.5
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
    odds = guess_odds(block)
    return odds / (1.0 + odds)
