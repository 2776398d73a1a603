"""Leaves that are too dear to make anew at each use."""

from ourocc.base.settings import Settings
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.bindings import rebind
from ourocc.ir.builder import Builder
from ourocc.ir.values import Function, Loop, Value


def align_slots(function: Function, stack_alignment: int) -> None:
    """Work out, on entry, where the slots lie that are more aligned than the stack."""
    overaligned = [each for each in function.slots if each.slot.alignment > stack_alignment]
    if not overaligned:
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
        roomy.slot.take_contents_of(slot)
        end = build.offset(roomy, slot.alignment - 1)
        computed[address] = build.with_constant(ops.AND, end, -slot.alignment)
    for user in users:
        for index, argument in enumerate(user.args):
            user.args[index] = computed.get(argument, argument)
    entry.body += body
    for block in function.blocks if function.points else []:
        rebind(block, computed)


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
            for index, leaf in enumerate(user.args if user.op != ops.MATERIALIZE else []):
                if ops.is_leaf(leaf.op) and target.wants_in_register(user, leaf, settings):
                    if (loop, leaf) not in hoisted:
                        build.enter(before)
                        hoisted[loop, leaf] = build.emit(ops.MATERIALIZE, leaf.type, [leaf])
                    user.args[index] = hoisted[loop, leaf]
