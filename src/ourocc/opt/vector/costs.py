"""What code costs, in quarters of a simple instruction."""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.values import Value
from ourocc.opt.loops.counted import CountedLoop

STEP: Final = 4


def cost_of(value: Value) -> int:
    op = value.op
    if op == ops.BITCAST or (op == ops.PART and value.number == 0):
        return 0
    if not value.type.is_vector and (value.has(ops.RESIZE) or op == ops.OFFSET):
        return 0  # a load, or an address, does it
    if value.has(ops.DIVISION) or op in (ops.FDIV, ops.FSQRT, ops.CALL, ops.MASKED_STORE):
        return 5 * STEP
    if op == ops.EXTRACT or op == ops.STORE or op == ops.BLEND or op == ops.PACK_FLOATS:
        return STEP * 3 // 2
    if op == ops.SHL and not value.type.is_vector and value.args[1].number in (1, 2, 3):
        return STEP // 4  # mostly for an address
    return STEP


def scalar_cost(loop: CountedLoop) -> int:
    """Of a trip. Of each arm it counts half, and a branch that may be mispredicted."""
    total = STEP
    for block in loop.blocks:
        cost = sum([cost_of(value) for value in block.body if value not in loop.strides])
        total += cost if block.dominates(loop.latch) else cost // 2 + 2 * STEP
    return total
