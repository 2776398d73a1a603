"""Code sinking: moves computations down towards their users, off paths that do not need them
and past the last use of the value that they will replace.

    y = mul a, b; branch c, t, f; t: use y    ->    branch c, t, f; t: y = mul a, b; use y

The new place dominates every use and is in no deeper loop. A load moves only into the next block,
and only if nothing after it in its own may write memory.
"""

from ourocc.analysis.alias import orders_memory
from ourocc.analysis.cache import require
from ourocc.analysis.loops import find_loops
from ourocc.ir import analyses, ops
from ourocc.ir.cfg import split_edge
from ourocc.ir.dominators import common_dominator
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context


def sink(function: Function, context: Context) -> bool:
    if function.loops and not context.settings.for_size and _open_exits(function):
        find_loops(function)
    # For each value, the nearest block that dominates all of its uses seen so far.
    wanted_in: list[Block | None] = [None] * function.value_count
    for block in function.blocks:
        for phi in block.phis:
            for index, argument in enumerate(phi.args):
                _note_use(argument, block.predecessors[index], wanted_in)
    arrivals: dict[Block, list[Value]] = {}
    for block in reversed(function.blocks):
        for argument in block.terminator.args:
            _note_use(argument, block, wanted_in)
        is_memory_stable = not orders_memory(block.terminator)
        any_left = False
        for value in reversed(block.body):
            to = wanted_in[value.id]
            if to is not None and to is not block and _can_sink(value, to, is_memory_stable):
                value.block = to
                arrivals.setdefault(to, []).append(value)
                any_left = True
            elif orders_memory(value):
                is_memory_stable = False
            for argument in value.args:
                _note_use(argument, value.home, wanted_in)
        if any_left:
            block.body = [value for value in block.body if value.block is block]
    for block, values in arrivals.items():
        results = [
            value
            for value in block.body
            if value.op == ops.RESULT and value.args[0].block is not block
        ]
        block.body = results + values[::-1] + block.body[len(results) :]
    for block in function.blocks:
        if block.loop is not None:
            _delay_increments(block)
    return True


def _open_exits(function: Function) -> bool:
    """Give a block to each edge out of a loop that alone needs some value from the loop."""
    require(function, analyses.USES)
    opened = False
    for block in function.blocks.copy():
        for index, source in enumerate(block.predecessors if block.phis else []):
            loop = source.loop
            if loop is not None and source.terminator.op == ops.BRANCH and not loop.contains(block):
                for phi in block.phis:
                    value = phi.args[index]
                    if value.block is source and value.uses == 1 and value.has(ops.PURE):
                        split_edge(function, source, block)
                        opened = True
                        break
    return opened


def _note_use(value: Value, block: Block, wanted_in: list[Block | None]) -> None:
    if not value.has(ops.LEAF | ops.ON_ENTRY):
        known = wanted_in[value.id]
        wanted_in[value.id] = block if known is None else common_dominator(known, block)


def _can_sink(value: Value, to: Block, is_memory_stable: bool) -> bool:
    source = value.home
    if to.loop is not source.loop and (to.loop is not None and not to.loop.contains(source)):
        return False
    is_next = len(to.predecessors) == 1 and to.predecessors[0] is source
    if value.op == ops.LOAD:
        return is_next and is_memory_stable and value.access.is_plain
    if not value.has(ops.PURE):
        return False
    # Further off, two operands kept alive would cost more than the one result.
    return is_next or (ops.is_leaf(value.args[-1].op) and not value.has(ops.RAISES_FLAGS))


def _delay_increments(block: Block) -> None:
    """Put `p + 1` just before its first user, so that it can overwrite `p`."""
    body: list[Value] = []
    waiting: list[Value] = []
    for value in block.body:
        if waiting:
            for argument in value.args:
                if argument in waiting:
                    waiting.remove(argument)
                    body.append(argument)
        is_step = (value.op == ops.ADD or value.op == ops.OFFSET) and value.args[1].op == ops.CONST
        if is_step and len(waiting) < 8:
            waiting.append(value)
        else:
            body.append(value)
    block.body = body + waiting
