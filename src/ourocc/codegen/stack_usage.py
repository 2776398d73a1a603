"""How much stack a function takes: -fstack-usage, -Wstack-usage= and -Wframe-larger-than=."""

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.codegen.machine import MachineFunction
from ourocc.ir import ops


def report_stack_usage(machine: MachineFunction, total: i64, diagnostics: Diagnostics) -> None:
    """`total` is all of the fixed frame, with saved registers and outgoing arguments."""
    function, policy = machine.source, diagnostics.policy
    position = function.symbol.position
    own = max([slot.offset + slot.size for slot in machine.slots if slot.incoming_offset < 0])
    limit = policy.limits.get("frame-larger-than")
    if limit is not None and own > limit:
        message = f"the frame size of {own} bytes is larger than {limit} bytes"
        diagnostics.warn("frame-larger-than", function.end_position, message)
    is_dynamic = machine.moves_stack_pointer and any(
        [value.op == ops.ALLOCA for block in function.blocks for value in block.body]
    )
    limit = policy.limits.get("stack-usage")
    if limit is not None and is_dynamic:
        diagnostics.warn("stack-usage", position, "stack usage might be unbounded")
    elif limit is not None and total > limit:
        diagnostics.warn("stack-usage", position, f"stack usage is {total} bytes")
    if diagnostics.stack_usage is not None:
        name = function.symbol.name
        if position:
            place = diagnostics.sources.locate(position)
            name = f"{place.path}:{place.line}:{place.column}:{name}"
        diagnostics.stack_usage.append(
            f"{name}\t{total}\t{'dynamic' if is_dynamic else 'static'}\n"
        )
