"""Rules for sums, products, quotients and pointer offsets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.ir import ops
from ourocc.ir.bits import is_nonnegative
from ourocc.ir.types import I32
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.ir.builder import Builder


def rewrite(build: Builder, value: Value) -> Value | None:
    op = value.op
    if op == ops.OFFSET:
        return _offset(build, value.args[0], value.args[1])
    if op == ops.ADD:
        return _add(build, value)
    if op == ops.SUB:
        return _subtract(build, value)
    if op == ops.MUL:
        return _multiply(build, value)
    if value.has(ops.DIVISION):
        return _divide(build, value)
    operand = value.args[0]
    if op == ops.SMUL_HIGH or op == ops.UMUL_HIGH:
        return value.args[1] if value.args[1].is_constant(0) else None
    if operand.op == op and (op == ops.NEG or op == ops.NOT or op == ops.BSWAP):
        return operand.args[0]
    if op == ops.NEG and operand.op == ops.SUB:
        return build.binary(ops.SUB, operand.args[1], operand.args[0])
    return None


def has_constant(value: Value, op: int) -> bool:
    """Whether it is `x op constant`."""
    return value.op == op and value.args[1].op == ops.CONST


def _add(build: Builder, value: Value) -> Value | None:
    left, right = value.args[0], value.args[1]
    if right.op == ops.CONST:
        if right.number == 0:
            return left
        if has_constant(left, ops.ADD):
            total = left.args[1].number + right.number
            flags = value.flags & left.flags if value.type.wrap(total) == total else 0
            return build.binary(ops.ADD, left.args[0], build.constant(value.type, total), flags)
        if left.op == ops.SUB and left.args[0].op == ops.CONST:
            return build.binary(ops.SUB, build.binary(ops.ADD, left.args[0], right), left.args[1])
        return None
    if right.op == ops.NEG:
        return build.binary(ops.SUB, left, right.args[0])
    if left.op == ops.NEG:
        return build.binary(ops.SUB, right, left.args[0])
    if left.op == ops.SUB and left.args[1] is right:
        return left.args[0]
    if right.op == ops.SUB and right.args[1] is left:
        return right.args[0]
    return None


def _subtract(build: Builder, value: Value) -> Value | None:
    left, right = value.args[0], value.args[1]
    type = value.type
    if right.op == ops.CONST:
        flags = 0 if right.number == type.smallest else value.flags
        return build.binary(ops.ADD, left, build.constant(type, -right.number), flags)
    if left is right:
        return build.constant(type, 0)
    if left.is_constant(0):
        return build.unary(ops.NEG, right)
    if right.op == ops.NEG:
        return build.binary(ops.ADD, left, right.args[0])
    left_is_sum = left.op == ops.ADD or left.op == ops.OFFSET
    if left_is_sum and left.args[0] is right:
        return left.args[1]
    if left.op == ops.ADD and left.args[1] is right:
        return left.args[0]
    if right.op == ops.ADD or right.op == ops.OFFSET:
        if right.args[0] is left:
            return build.unary(ops.NEG, right.args[1])
        if left_is_sum and left.args[0] is right.args[0]:
            return build.binary(ops.SUB, left.args[1], right.args[1])
    if right.op == ops.SUB and right.args[0] is left:
        return right.args[1]
    return None


def _multiply(build: Builder, value: Value) -> Value | None:
    left, right = value.args[0], value.args[1]
    if right.op != ops.CONST:
        return None
    factor = right.number
    if factor == 0:
        return right
    if factor == -1:
        return build.unary(ops.NEG, left)
    if has_constant(left, ops.MUL):
        return build.with_constant(ops.MUL, left.args[0], left.args[1].number * factor)
    if has_constant(left, ops.SHL) and 0 <= left.args[1].number < value.type.bits:
        return build.with_constant(ops.MUL, left.args[0], factor << left.args[1].number)
    if factor > 0 and factor & (factor - 1) == 0:
        return build.binary(
            ops.SHL, left, build.constant(I32, factor.bit_length() - 1), value.flags
        )
    return None


def _divide(build: Builder, value: Value) -> Value | None:
    op, left, right = value.op, value.args[0], value.args[1]
    is_quotient = op == ops.SDIV or op == ops.UDIV
    if op == ops.SDIV or op == ops.SREM:
        if right.is_constant(1) or right.is_constant(-1):
            return (
                build.binary(ops.MUL, left, right) if is_quotient else build.constant(left.type, 0)
            )
        factor = _exact_factor(left)
        if factor and right.op == ops.CONST and right.number and factor % right.number == 0:
            return build.with_constant(ops.MUL, left.args[0], factor // right.number * is_quotient)
        if is_nonnegative(right) and _is_natural(left):
            return build.binary(ops.UDIV if is_quotient else ops.UREM, left, right)
        return None
    divisor = value.type.unsigned(right.number) if right.op == ops.CONST else 0
    if divisor == 0 or divisor & (divisor - 1):
        return None
    if is_quotient:
        return build.with_constant(ops.LSHR, left, divisor.bit_length() - 1)
    return build.with_constant(ops.AND, left, divisor - 1)


def _is_natural(value: Value) -> bool:
    """Whether it is not negative, unless it is poison."""
    if is_nonnegative(value) or _counts_up_from_zero(value):
        return True
    is_exact_sum = has_constant(value, ops.ADD) and value.flags & ops.NO_SIGNED_WRAP != 0
    return is_exact_sum and value.args[1].number > 0 and _is_natural(value.args[0])


def _counts_up_from_zero(phi: Value) -> bool:
    """Or from above it. It could become negative only by becoming poison."""
    if phi.op != ops.PHI or len(phi.args) != 2:
        return False
    start, step = phi.args if phi.args[0].op == ops.CONST else phi.args[::-1]
    is_step = has_constant(step, ops.ADD) and step.args[0] is phi and step.args[1].number > 0
    return (
        is_step
        and step.flags & ops.NO_SIGNED_WRAP != 0
        and start.op == ops.CONST
        and start.number >= 0
    )


def _exact_factor(value: Value) -> int:
    """The c of a product x * c that does not overflow, or 0."""
    if value.flags & ops.NO_SIGNED_WRAP == 0:
        return 0
    if has_constant(value, ops.SHL):
        return 1 << value.args[1].number
    return value.args[1].number if has_constant(value, ops.MUL) else 0


def _offset(build: Builder, pointer: Value, distance: Value) -> Value | None:
    """Constants move outwards, where a load or a store can take them as its displacement."""
    if distance.op == ops.CONST:
        if has_constant(pointer, ops.OFFSET):
            return build.offset(pointer.args[0], pointer.args[1].number + distance.number)
        return pointer if distance.number == 0 else None
    constant = _constant_part(distance)
    if constant:
        distance = _variable_part(build, distance)
    elif not has_constant(pointer, ops.OFFSET):
        return None
    if has_constant(pointer, ops.OFFSET):
        pointer, constant = pointer.args[0], constant + pointer.args[1].number
    return build.offset(build.binary(ops.OFFSET, pointer, distance), constant)


def _constant_part(index: Value) -> int:
    """The c in an index that is some x + c, scaled or extended."""
    if index.op == ops.SEXT:
        inner = index.args[0]
        is_exact = inner.flags & ops.NO_SIGNED_WRAP != 0 and has_constant(inner, ops.ADD)
        return inner.args[1].number if is_exact else 0
    if has_constant(index, ops.ADD):
        return index.args[1].number
    if has_constant(index, ops.MUL):
        return _constant_part(index.args[0]) * index.args[1].number
    if has_constant(index, ops.SHL) and 0 <= index.args[1].number < 32:
        return _constant_part(index.args[0]) << index.args[1].number
    return 0


def _variable_part(build: Builder, index: Value) -> Value:
    if index.op == ops.ADD:
        return index.args[0]
    inner = _variable_part(build, index.args[0])
    if index.op == ops.SEXT:
        return build.convert(ops.SEXT, inner, index.type)
    return build.binary(index.op, inner, index.args[1])
