"""Partial redundancy: a load that all ways into its block but one have just done moves to that one.

    a: x = load p; jump c;  b: call f; jump c;  c: y = load p
    ->    b: call f; z = load p; jump c;  c: y = phi x, z

The block is sure to reach the load and to leave its bytes alone until then. So no path gains a
load, and none reads at another time than could matter.
"""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.builder import absorb_offset
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.values import Block, Function, Value, resolve
from ourocc.opt.context import Context
from ourocc.opt.forwarding import MOST_WAYS_IN, first_loads, value_at_end

_WINDOW: Final = 12  # instructions at the top of a block


def move_partly_redundant_loads(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        if 2 <= len(block.predecessors) <= MOST_WAYS_IN:
            for load in first_loads(block, _WINDOW):
                changed |= _move(function, load, block)
    if changed:
        apply_replacements(function)
        remove_dead_code(function)
    return changed


def _move(function: Function, load: Value, block: Block) -> bool:
    address = resolve(load.args[0])
    if address.block is block and address.op != ops.PHI:
        return False
    values: list[Value] = []
    added: Value | None = None
    for index, source in enumerate(block.predecessors):
        there = resolve(address.args[index]) if address.block is block else address
        twin = function.new_value(ops.LOAD, load.type, [there])
        twin.number, twin.detail, twin.position = load.number, load.detail, load.position
        value = value_at_end(source, absorb_offset(twin))
        if value is None:
            if added is not None or source.terminator.op != ops.JUMP:
                return False
            value = added = twin
            twin.block = source
        values.append(value)
    if added is not None:
        added.home.body.append(added)
    load.replacement = function.new_phi(block, load.type, values)
    return True
