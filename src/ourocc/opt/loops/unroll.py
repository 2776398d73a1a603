"""Full unrolling: writes out every trip of a one-block loop that runs a few times.

    for (i = 0; i < 2; i++) f(i)    ->    f(0); f(1)

The trips are counted by running the counter and its test on constants, wrapping as they would.
"""

from typing import Final

from ourocc.analysis.induction import is_step
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.bindings import append_bindings, copy_points, moved, rebind
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements, keep_only_successor, predecessor_index
from ourocc.ir.evaluate import integer_test
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.duplication import can_duplicate
from ourocc.opt.misalignment import cost_of_splitting

_MOST_TRIPS: Final = 16
_MOST_INSTRUCTIONS: Final = 48  # four times that at -O3


def unroll_loops(function: Function, context: Context) -> bool:
    return _unroll_all(function, context, False)


def unroll_unless_vectorisable(function: Function, context: Context) -> bool:
    has_vectors = context.settings.vectorises and context.target.vector_width > 0
    return _unroll_all(function, context, has_vectors)


def _unroll_all(function: Function, context: Context, spares_vectors: bool) -> bool:
    most = _MOST_INSTRUCTIONS * (4 if context.settings.level > 2 else 1)
    changed = False
    for block in function.blocks:
        is_loop = block.terminator.op == ops.BRANCH and block in block.successors
        trips = _trip_count(block) if is_loop and len(block.predecessors) == 2 else 0
        if (
            trips
            and can_duplicate(block, 2 * most)
            and not (spares_vectors and _suits_vectors(block, trips))
        ):
            if (
                trips == 1
                or trips * (_cost(block) + cost_of_splitting(block, context.target)) <= most
            ):
                _unroll(function, block, trips)
                changed = True
    if changed:
        apply_replacements(function)
    return changed


def _cost(block: Block) -> int:
    """Of a trip, less what becomes a constant or a displacement once the counters are constants."""
    again = predecessor_index(block, block)
    known = {phi for phi in block.phis if is_step(phi.args[again], phi)}
    cost = 0
    for value in block.body:
        is_known = all([each in known or each.block is not block for each in value.args])
        if (
            is_known
            and value.has(ops.INTEGER_ARITHMETIC | ops.RESIZE | ops.TEST)
            and not value.has(ops.DIVISION)
        ):
            known.add(value)
        elif not value.has(ops.RESIZE):
            cost += 1 if value.has(ops.PURE | ops.SCALAR_ACCESS) else 4
    return max(cost, 1)


def _suits_vectors(block: Block, trips: int) -> bool:
    """An array in the frame is better off as values, which it can be once this is unrolled."""
    accesses = [value for value in block.body if not value.has(ops.PURE)]
    for access in accesses:
        if not access.has(ops.SCALAR_ACCESS) or origin_of(access.args[0]).op == ops.SLOT:
            return False
    is_storing = any([access.op == ops.STORE for access in accesses])
    has_floats = any([phi.type.is_float for phi in block.phis])
    return bool(accesses) and not has_floats and trips >= (8 if is_storing else 16)


def _trip_count(block: Block) -> int:
    """0 unless the loop compares a counter's next value with a constant."""
    test, again = block.terminator.args[0], predecessor_index(block, block)
    if not ops.is_comparison(test.op) or test.args[1].op != ops.CONST:
        return 0
    following = test.args[0].args[0] if test.args[0].op == ops.TRUNC else test.args[0]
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
        type = test.args[0].type
        holds = integer_test(test.op, type, type.wrap(number), test.args[1].number)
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
