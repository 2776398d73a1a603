"""Rules for floating point. Each gives exactly the same result for every input but a NaN."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.base.floats import format_of
from ourocc.ir import ops
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.ir.builder import Builder


def rewrite(build: Builder, value: Value) -> Value | None:
    op, left, right = value.op, value.args[0], value.args[-1]
    if op == ops.FNEG and left.op == op:
        return left.args[0]
    if op == ops.FABS and (left.op == ops.FNEG or left.op == op):
        return build.unary(op, left.args[0])
    if op == ops.FADD or op == ops.FSUB:
        opposite = _without_negation(build, right)
        if opposite is not None:
            return build.binary(ops.FSUB if op == ops.FADD else ops.FADD, left, opposite)
        opposite = _without_negation(build, left) if op == ops.FADD else None
        return None if opposite is None else build.binary(ops.FSUB, right, opposite)
    if ops.is_test(op) and (_is_nan(left) or _is_nan(right)):
        return build.constant(value.type, int(op == ops.FNE or op == ops.UNORDERED))
    if op == ops.FLT and left.op == ops.FABS and right.is_constant(0):
        return build.constant(value.type, 0)
    if right.op != ops.CONST or (op != ops.FMUL and op != ops.FDIV):
        return None
    format = format_of(value.type.bits)
    one = format.round(1)
    if right.number == one:
        return left
    if op == ops.FMUL:
        return build.binary(ops.FADD, left, left) if right.number == format.round(2) else None
    inverse = format.divide(one, right.number)
    if format.is_finite(right.number) and format.is_finite(inverse):
        is_power_of_two = abs(format.split(right.number)[0]) == format.leading_bit
        if is_power_of_two and abs(format.split(inverse)[0]) == format.leading_bit:
            return build.binary(ops.FMUL, left, build.constant(value.type, inverse))
    return None


def _is_nan(value: Value) -> bool:
    return value.op == ops.CONST and format_of(value.type.bits).is_nan(value.number)


def _without_negation(build: Builder, value: Value) -> Value | None:
    """The negative of `value`, if that is simpler."""
    if value.op == ops.FNEG:
        return value.args[0]
    for side in range(2 if value.op == ops.FMUL else 0):
        if value.args[side].op == ops.FNEG:
            return build.binary(ops.FMUL, value.args[side].args[0], value.args[1 - side])
    return None


def fused_operands(fma: Value) -> tuple[list[Value], bool, bool]:
    """Without their negations; then whether the product is negated, and whether the addend is."""
    a, b, addend = fma.args
    plain = [each.args[0] if each.op == ops.FNEG else each for each in fma.args]
    return plain, (a.op == ops.FNEG) != (b.op == ops.FNEG), addend.op == ops.FNEG


def chooses_extremum(condition: Value, first: Value, second: Value) -> bool:
    """Whether choosing so is `a < b ? a : b` or `a < b ? b : a`, which some machines can do."""
    if condition.op != ops.FLT or condition.flags & ops.QUIET:
        return False
    return condition.args == [first, second] or condition.args == [second, first]
