"""What misaligned accesses will cost where they must be split, which happens after the passes."""

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.symbols import Module
from ourocc.ir.values import Block


def cost_of_splitting(block: Block, module: Module) -> i64:
    """How many instructions that adds to a block."""
    cost: i64 = 0
    for value in [] if module.allows_misalignment else block.body:
        if value.op == ops.LOAD:  # each further piece is a load, a shift and an or
            cost += 3 * ((value.type.size - 1) // value.access.alignment)
        elif value.op == ops.STORE:
            cost += 2 * ((value.args[1].type.size - 1) // value.access.alignment)
    return cost
