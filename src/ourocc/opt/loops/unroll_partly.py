"""Unrolling with a count that is known only at run time: four trips for each test.

    for (i = 0; i < n; i++) f(i)    ->    for (; i + 4 < n; i += 4) f(i), ... f(i + 3); ...

The same instructions run in the same order, but for the tests that the count has answered. The
original loop makes the last trips, at least one, so whatever it leaves is still its own.
"""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.cfg import order_blocks
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context
from ourocc.opt.loops.counted import CountedLoop, has_few_trips, is_simple_loop
from ourocc.opt.loops.growth import is_wanted, may_grow

_TIMES: Final = 4
_LONGEST_BODY: Final = 14  # three times that with -funroll-loops


def unroll_partly(function: Function, context: Context) -> bool:
    settings = context.settings
    if not is_wanted(function, settings.unrolls_loops, settings.level):
        return False
    longest = _LONGEST_BODY * (3 if settings.unrolls_loops else 1)
    changed = False
    for block in function.blocks.copy():
        if block in block.successors and len(block.body) <= longest and is_simple_loop([block]):
            is_plain = all(
                [v.has(ops.PURE | ops.SCALAR_ACCESS) and not v.type.is_vector for v in block.body]
            )
            if is_plain and not has_few_trips(block) and may_grow(function, block):
                loop = CountedLoop(function, [block])
                if loop.is_counted():
                    _unroll(loop)
                    changed = True
    if changed:
        order_blocks(function)
    return changed


def _unroll(loop: CountedLoop) -> None:
    function, build, phis = loop.function, loop.build, loop.header.phis
    start, body, rest = loop.begin_detour(), function.new_block(), function.new_block()
    rounds = build.with_constant(ops.UDIV, loop.repeats(), _TIMES)
    build.terminate(ops.BRANCH, [rounds], [body, rest])
    build.enter(body)
    carried = [function.new_phi(body, phi.type, [loop.initial(phi)]) for phi in phis]
    remaining = function.new_phi(body, rounds.type, [rounds])
    copies: dict[Value, Value] = dict(zip(phis, carried, strict=True))
    for _ in range(_TIMES):
        for value in loop.header.body:
            build.position = value.position
            args = [copies.get(argument, argument) for argument in value.args]
            copies[value] = build.emit(value.op, value.type, args, value.number, value.detail)
            copies[value].flags = value.flags
        copies = {phi: copies.get(loop.update(phi), loop.update(phi)) for phi in phis}
    remaining.args.append(build.with_constant(ops.SUB, remaining, 1))
    build.terminate(ops.BRANCH, [remaining.args[1]], [body, rest])
    for phi, twin in zip(phis, carried, strict=True):
        twin.args.append(copies[phi])
        phi.args[1 - loop.again] = function.new_phi(rest, phi.type, twin.args.copy())
    build.enter(rest)
    loop.take_detour(start)
    loop.expect_few_trips()
