"""Leaves that are too dear to make anew at each use."""

from ourocc.base.settings import Settings
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.symbols import THREAD_LOCAL
from ourocc.ir.values import Function, Loop, Value


def compute_on_entry(function: Function, stack_alignment: int, has_thread_locals: bool) -> None:
    """Work out the addresses of thread-local variables, and of slots that need more alignment
    than the stack has, once, as the function begins.
    """
    overaligned = [each for each in function.slots if each.slot.alignment > stack_alignment]
    if not overaligned and not has_thread_locals:
        return
    build = Builder(function)
    build.position = function.symbol.position
    entry = function.entry
    users = [
        value for block in function.blocks for value in [*block.phis, *block.body, block.terminator]
    ]
    body = entry.body
    entry.body = []
    computed: dict[Value, Value] = {}
    for address in overaligned:
        slot = address.slot
        roomy = function.new_slot(slot.size + slot.alignment, stack_alignment, slot.scope)
        end = build.offset(roomy, slot.alignment - 1)
        computed[address] = build.with_constant(ops.AND, end, -slot.alignment)
    for user in users:
        for index, argument in enumerate(user.args):
            if argument.op == ops.GLOBAL and argument.symbol.has(THREAD_LOCAL):
                if argument not in computed:
                    computed[argument] = build.emit(ops.MATERIALIZE, argument.type, [argument])
            user.args[index] = computed.get(argument, argument)
    entry.body += body


def hoist_from_loops(function: Function, target: Target, settings: Settings) -> None:
    """Make wide constants and addresses before the loops that use them. Allocation makes them
    again, instead of spilling, where registers are short.
    """
    build = Builder(function)
    hoisted: dict[tuple[Loop, Value], Value] = {}
    for block in function.blocks:
        loop = block.loop
        if loop is None:
            continue
        before = loop.header.dominator
        if before is None or block.frequency < 2 * before.frequency:
            continue
        for user in block.body:
            for index, leaf in enumerate(user.args):
                if ops.is_leaf(leaf.op) and target.wants_in_register(user, leaf, settings):
                    if (loop, leaf) not in hoisted:
                        build.enter(before)
                        hoisted[loop, leaf] = build.emit(ops.MATERIALIZE, leaf.type, [leaf])
                    user.args[index] = hoisted[loop, leaf]
