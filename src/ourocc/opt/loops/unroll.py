"""Full unrolling: writes out every trip of a one-block loop that runs a few times.

    for (i = 0; i < 2; i++) f(i)    ->    f(0); f(1)

The trips are counted by running the counter and its test on constants, wrapping as they would.
"""

from typing import Final

from ourocc.analysis.induction import is_step
from ourocc.ir import ops
from ourocc.ir.bindings import append_bindings, copy_points, moved, rebind
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements, keep_only_successor, predecessor_index
from ourocc.ir.evaluate import integer_test
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.duplication import can_duplicate
from ourocc.opt.misalignment import cost_of_splitting

_MOST_TRIPS: Final = 16
_MOST_INSTRUCTIONS: Final = 64  # three times that at -O3


def unroll_loops(function: Function, context: Context) -> bool:
    most = _MOST_INSTRUCTIONS * (3 if context.settings.level > 2 else 1)
    changed = False
    for block in function.blocks:
        is_loop = block.terminator.op == ops.BRANCH and block in block.successors
        if is_loop and len(block.predecessors) == 2 and can_duplicate(block, most):
            trips = _trip_count(block)
            cost = len(block.body) - 2 + cost_of_splitting(block, context.target)
            if 0 < trips * cost <= most:
                _unroll(function, block, trips)
                changed = True
    if changed:
        apply_replacements(function)
    return changed


def _trip_count(block: Block) -> int:
    """0 unless the loop compares a counter's next value with a constant."""
    test, again = block.terminator.args[0], predecessor_index(block, block)
    if not ops.is_comparison(test.op) or test.args[1].op != ops.CONST:
        return 0
    following = test.args[0]
    counter = following.args[0] if following.op == ops.ADD else following
    if (
        counter not in block.phis
        or counter.args[again] is not following
        or not is_step(following, counter)
    ):
        return 0
    if counter.args[1 - again].op != ops.CONST:
        return 0
    number = counter.args[1 - again].number
    for trips in range(1, _MOST_TRIPS + 1):
        number = counter.type.wrap(number + following.args[1].number)
        holds = integer_test(test.op, counter.type, number, test.args[1].number)
        if holds != (block.successors[0] is block):
            return trips
    return 0


def _unroll(function: Function, block: Block, trips: int) -> None:
    """The block's own instructions do the last trip, so that later users need no change."""
    build = Builder(function)
    build.enter(block)
    again = predecessor_index(block, block)
    body = block.body
    block.body = []
    copies: dict[Value, Value] = {phi: phi.args[1 - again] for phi in block.phis}
    bindings, points = block.bindings, block.points
    block.bindings = block.points = None
    for _ in range(trips - 1):
        trip = Block(0)  # for this trip's debug values
        trip.bindings = None if bindings is None else bindings.copy()
        twins = copy_points(function, points, trip)
        for value in body:
            build.position = moved(value.position, twins)
            args = [copies.get(argument, argument) for argument in value.args]
            copies[value] = build.emit(value.op, value.type, args, value.number, value.detail)
            copies[value].flags = value.flags
        rebind(trip, copies)
        append_bindings(function, trip, block)
        copies = {phi: copies.get(phi.args[again], phi.args[again]) for phi in block.phis}
    trip = Block(0)
    trip.bindings, trip.points = bindings, points
    append_bindings(function, trip, block)
    for phi in block.phis:
        phi.replacement = copies[phi]
    block.body += body
    keep_only_successor(function, block, block.successors[1 if block.successors[0] is block else 0])
