"""Notes that no callee can see the function's frame, so that a last call may be a jump.

That holds if no slot's address escapes, nothing is allocated on the stack as it runs, and no
`setjmp` can come back to it.
"""

from ourocc.analysis.cache import require
from ourocc.ir import analyses, ops
from ourocc.ir.values import Function
from ourocc.opt.context import Context


def mark_private_frame(function: Function, context: Context) -> bool:
    function.frame_is_private = has_private_frame(function)
    return False


def has_private_frame(function: Function) -> bool:
    require(function, analyses.ESCAPES)
    if function.returns_twice or any([address.slot.escapes for address in function.slots]):
        return False
    return not any([value.op == ops.ALLOCA for block in function.blocks for value in block.body])
