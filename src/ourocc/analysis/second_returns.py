"""What a second return, as from `setjmp`, may read. No edge of the graph shows the way there."""

from ourocc.analysis.alias import place_of, size_of
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.calls import call_has
from ourocc.ir.symbols import RETURNS_TWICE
from ourocc.ir.values import Block, Function, Value


def returns_twice(value: Value) -> bool:
    return value.op == ops.SAVE_CONTEXT or (value.op == ops.CALL and call_has(value, RETURNS_TWICE))


def revived_slots(function: Function) -> list[Value]:
    """Those that may be read, before they are wholly written, after such a return.

    This holds only of slots whose addresses go nowhere but to their own accesses.
    """
    bits = {address: 1 << index for index, address in enumerate(function.slots)}
    live_in: dict[Block, int] = {}
    pending = dict.fromkeys(function.blocks)
    revived = 0
    while pending:
        block = pending.popitem()[0]
        live = 0
        for successor in block.successors:
            live |= live_in.get(successor, 0)
        for value in reversed(block.body):
            if returns_twice(value):
                revived |= live
            elif value.has(ops.TRANSFER):
                live = _live_before(value, live, bits)
        if live != live_in.get(block, 0):
            live_in[block] = live
            pending.update(dict.fromkeys(block.predecessors))
    return [address for address, bit in bits.items() if revived & bit]


def _live_before(access: Value, live: int, bits: dict[Value, int]) -> int:
    if access.op == ops.LOAD:
        return live | bits.get(origin_of(access.args[0]), 0)
    pointer, displacement = place_of(access)
    if pointer in bits and displacement == 0 and size_of(access) == pointer.slot.size:
        live &= ~bits[pointer]
    return live | bits.get(origin_of(access.args[1]), 0) if access.op == ops.COPY else live
