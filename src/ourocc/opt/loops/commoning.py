"""Predictive commoning: what one trip stores, the next has in a register and need not load.

    loop { a[i] = a[i - 1] + x }    ->    y = a[first - 1]; loop { y = y + x; a[i] = y }

Each trip is sure to reach the load, so the first trip's may come before the loop. On any other its
address is one stride on from the last trip's, and nothing has written there since the store.
"""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.cfg import apply_replacements, order_blocks
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.forwarding import first_loads, value_at_end
from ourocc.opt.loops.counted import CountedLoop, is_simple_loop

_WINDOW: Final = 40  # instructions at the top of the loop


def carry_stores_round(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks.copy():
        if block.phis and block in block.successors and _has_near_accesses(block):
            if is_simple_loop([block]):
                changed = _carry(CountedLoop(function, [block])) or changed
    if changed:
        order_blocks(function)
        apply_replacements(function)
        remove_dead_code(function)
    return changed


def _has_near_accesses(block: Block) -> bool:
    """Whether it loads through a pointer, and then stores beside that."""
    loaded: dict[Value, int] = {}
    for value in block.body:
        if value.op == ops.LOAD:
            loaded.setdefault(value.args[0], value.number)
        elif value.op == ops.STORE and loaded.get(value.args[0], value.number) != value.number:
            return True
    return False


def _carry(loop: CountedLoop) -> bool:
    block, function = loop.header, loop.function
    stored = {(each.args[0], each.number) for each in block.body if each.op == ops.STORE}
    carried: dict[Value, Value] = {}
    for load in first_loads(block, _WINDOW):
        stride = loop.strides.get(load.args[0], 0)
        if stride and (load.args[0], load.number + stride) in stored:
            next_load = function.new_value(ops.LOAD, load.type, load.args)
            next_load.number, next_load.detail = load.number + stride, load.detail
            value = value_at_end(block, next_load)
            if value is not None:
                carried[load] = value
    if not carried:
        return False
    start = function.new_block()
    loop.build.enter(start)
    for load, value in carried.items():
        first = loop.build.load(load.type, loop.first(load.args[0]), load.number, load.access)
        arguments = [first, value] if loop.again else [value, first]
        load.replacement = function.new_phi(block, load.type, arguments)
    loop.take_detour(start)
    return True
