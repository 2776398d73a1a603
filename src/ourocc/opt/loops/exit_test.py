"""Exit-test replacement: drops a counter that only ends a loop, if another can do that.

    do *p++ = 0; while (++i < n)    ->    end = p + n; do *p++ = 0; while (p != end)

The other must not come to its last value early, by wrapping. It cannot if it is as wide as a
pointer and the count is far narrower, or if each trip accesses memory through it.

A counter that stays is tested after its step if it can be, so that the two share a register:

    do ...; while (n-- != 0)    ->    do ...; while (--n != -1)
"""

from typing import Final

from ourocc.analysis.induction import is_step
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import order_blocks, predecessor_index
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.loops.counted import CountedLoop, has_few_trips, is_simple_loop

_LONGEST_BODY: Final = 24


def replace_exit_tests(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        changed = _test_after_step(function, block) or changed
    if changed:
        remove_dead_code(function)
    for block in function.blocks.copy():
        if len(block.phis) > 1 and len(block.body) <= _LONGEST_BODY and block in block.successors:
            if is_simple_loop([block]) and not has_few_trips(block) and _only_counts(block):
                changed = _replace(CountedLoop(function, [block])) or changed
    if changed:
        order_blocks(function)
    return changed


def _test_after_step(function: Function, block: Block) -> bool:
    test = block.terminator.args[0] if block.terminator.op == ops.BRANCH else block.terminator
    if not test.has(ops.EQUALITY) or test.uses != 1 or test.block is not block:
        return False
    counter, limit = test.args[0], test.args[1]
    if counter.op != ops.PHI or limit.op != ops.CONST or counter.block not in block.successors:
        return False
    step = counter.args[predecessor_index(counter.home, block)]
    if step.op != ops.ADD or not is_step(step, counter):
        return False
    build = Builder(function)
    build.enter(block)
    build.position = test.position
    moved = build.constant(counter.type, limit.number + step.args[1].number)
    block.terminator.args[0] = build.emit(test.op, test.type, [step, moved])
    step.flags = 0  # its last value is now used
    return True


def _only_counts(block: Block) -> bool:
    """Whether what the test looks at is a phi's step, and they have no other use."""
    test = block.terminator.args[0]
    if (
        not test.has(ops.COMPARISON)
        or test.uses != 1
        or any([v.op == ops.CALL for v in block.body])
    ):
        return False
    for step in test.args:
        if step.op == ops.ADD and step.block is block and step.uses == 2:
            return step.args[0] in block.phis and step.args[0].uses == 1
    return False


def _replace(loop: CountedLoop) -> bool:
    build, block = loop.build, loop.header
    others = [
        phi for phi in block.phis if loop.update(phi) is not loop.moving and _can_count(loop, phi)
    ]
    if not others or not loop.is_counted():
        return False
    start = loop.function.new_block()
    build.enter(start)
    end = loop.after(others[0], build.with_constant(ops.ADD, loop.repeats(), 1))
    loop.take_detour(start)
    build.enter(block)
    op = ops.NE if block.successors[0] is block else ops.EQ
    block.terminator.args[0] = build.test(op, loop.update(others[0]), end)
    return True


def _can_count(loop: CountedLoop, phi: Value) -> bool:
    stride, word = loop.strides.get(phi, 0), loop.build.pointer
    if phi.type is not word or not 0 < abs(stride) < 1 << 16:
        return False
    is_followed = any([v.has(ops.SCALAR_ACCESS) and v.args[0] is phi for v in loop.header.body])
    return loop.moving.type.size + 4 <= word.size or (
        is_followed and loop.update(phi).op == ops.OFFSET
    )
