"""What misaligned accesses will cost where they must be split, which happens after the passes."""

from mypy_extensions import i64

from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.values import Block


def cost_of_splitting(block: Block, target: Target) -> i64:
    """How many instructions that adds to a block."""
    cost: i64 = 0
    for value in block.body if target.needs_alignment else []:
        if value.op == ops.LOAD:  # each further piece is a load, a shift and an or
            cost += 3 * ((value.type.size - 1) // value.access.alignment)
        elif value.op == ops.STORE:
            cost += 2 * ((value.args[1].type.size - 1) // value.access.alignment)
    return cost
