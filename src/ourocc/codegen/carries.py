"""Finds the two halves of a sum or a difference, which a carry joins."""

from typing import Final

from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.values import Value

_WINDOW: Final = 6


def lower_half(selection: Selection, high: Value) -> Value | None:
    """For `(c + d) + (a + b < a)`, or `(c - d) - (a < b)`: the operation on a and b.

    The caller selects that with it, so nothing but the test may use it before `high`, and the
    test must not be selected. It is if a later address has taken `high` apart.
    """
    op, (upper, test) = high.op, high.args
    if test.op == ops.ZEXT and test.uses == 1:
        test = test.args[0]
    if test.op != ops.ULT or test.uses != 1 or high.type.size < 4:
        return None
    if selection.is_wanted(test) or selection.is_wanted(high.args[1]):
        return None
    body, index = selection.block.body, selection.index
    for at in range(index - 1, max(index - _WINDOW, -1), -1):
        low = body[at]
        if low.op == op and low.type is high.type and _gives_carry(low, test):
            between = [value for value in body[at + 1 : index] if value is not test]
            is_used = low is upper or any([low in value.args for value in between])
            is_taken = is_used or selection.is_skipped(low)
            return None if is_taken or test not in body[at:index] else low
    return None


def _gives_carry(low: Value, test: Value) -> bool:
    if low.op == ops.SUB:
        return low.args == test.args
    return test.args[0] is low and test.args[1] in low.args


def _is_carry(value: Value) -> bool:
    return (value.args[0] if value.op == ops.ZEXT else value).op == ops.ULT


def upper_operands(selection: Selection, high: Value) -> tuple[Value, Value]:
    """Its c and d."""
    upper = high.args[0]
    if upper.op == high.op and selection.can_fold(upper) and upper.block is selection.block:
        if not any([_is_carry(operand) for operand in upper.args]):  # that has its own `adc`
            return upper.args[0], upper.args[1]
    return upper, selection.function.module.leaves.constant(high.type, 0)
