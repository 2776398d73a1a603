"""Rules for masks, shifts and rotations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.bits import is_nonnegative, possible_bits
from ourocc.ir.rules.arithmetic import has_constant
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.ir.builder import Builder


def rewrite(build: Builder, value: Value) -> Value | None:
    op, left, right = value.op, value.args[0], value.args[1]
    if value.has(ops.TAKES_COUNT):
        if right.op == ops.CONST:
            return _shift(build, op, left, right.number)
        keeps_ones = op == ops.ASHR or op == ops.ROTL
        return left if left.is_constant(0) or (keeps_ones and left.is_constant(-1)) else None
    if left is right:
        return build.constant(value.type, 0) if op == ops.XOR else left
    if right.op != ops.CONST:
        return None if op == ops.AND else _rotation(build, op, left, right)
    if has_constant(left, op):
        return build.binary(op, left.args[0], build.binary(op, left.args[1], right))
    if op == ops.AND:
        return _mask(build, left, right)
    if right.number == 0:
        return left
    if right.number == -1:
        return right if op == ops.OR else build.unary(ops.NOT, left)
    if op == ops.XOR and right.number == 1 and ops.is_comparison(left.op):
        return build.test(ops.negated(left.op), left.args[0], left.args[1])
    return None


def _mask(build: Builder, value: Value, mask: Value) -> Value | None:
    bits = possible_bits(value)
    if bits & ~mask.number == 0:
        return value
    if bits & mask.number == 0:
        return build.constant(value.type, 0)
    relevant = without_irrelevant(value, mask.number)
    if relevant is not value:
        return build.binary(ops.AND, relevant, mask)
    if value.op == ops.SEXT and 0 <= mask.number <= value.args[0].type.mask:
        return build.binary(ops.AND, build.convert(ops.ZEXT, value.args[0], value.type), mask)
    return None


def without_irrelevant(value: Value, wanted: int) -> Value:
    """Something simpler that agrees with `value` in the wanted bits; or `value` itself."""
    op = value.op
    if op == ops.OR or op == ops.XOR:
        for side in range(2):
            if possible_bits(value.args[side]) & wanted == 0:
                return value.args[1 - side]
    if has_constant(value, ops.AND) and wanted & ~value.args[1].number == 0:
        return value.args[0]
    return value


def _shift(build: Builder, op: i64, value: Value, count: int) -> Value | None:
    type = value.type
    bits: int = type.bits
    if count == 0:
        return value
    if op == ops.ROTL or not 0 < count < bits:
        return None
    if op == ops.ASHR and is_nonnegative(value):
        return build.with_constant(ops.LSHR, value, count)
    if op == ops.LSHR:
        if 0 <= possible_bits(value) < 1 << count:
            return build.constant(type, 0)
        relevant = without_irrelevant(value, -1 << count)
        if relevant is not value:
            return build.with_constant(op, relevant, count)
    if not value.has(ops.SHIFT) or value.args[1].op != ops.CONST:
        return None
    inner, earlier = value.args[0], value.args[1].number
    if not 0 < earlier < bits:
        return None
    if value.op == op:
        if earlier + count < bits or op == ops.ASHR:
            return build.with_constant(op, inner, min(earlier + count, bits - 1))
        return build.constant(type, 0)
    if earlier == count and op == ops.SHL:
        return build.with_constant(ops.AND, inner, -1 << count)
    if earlier == count and op == ops.LSHR and value.op == ops.SHL:
        if bits - count <= 32 or inner.op == ops.ZEXT:  # else the mask would be a wide constant
            return build.with_constant(ops.AND, inner, type.mask >> count)
    return None


def _rotation(build: Builder, op: i64, a: Value, b: Value) -> Value | None:
    """x << n | x >> (bits - n), in its several spellings."""
    if a.op == ops.LSHR:
        a, b = b, a
    if a.op != ops.SHL or b.op != ops.LSHR or a.args[0] is not b.args[0]:
        return None
    value, up, down = a.args[0], a.args[1], b.args[1]
    bits: int = value.type.bits
    if bits > build.pointer.bits:
        return None
    if up.op == ops.CONST and down.op == ops.CONST:
        fits = 0 < up.number < bits and up.number + down.number == bits
        return build.binary(ops.ROTL, value, up) if fits else None
    up, down = _unmasked(up, bits), _unmasked(down, bits)
    if op == ops.OR and _is_complement(down, up, bits):
        return build.binary(ops.ROTL, value, up)
    if op == ops.OR and _is_complement(up, down, bits):
        return build.binary(ops.ROTL, value, build.unary(ops.NEG, down))
    return None


def _unmasked(count: Value, bits: int) -> Value:
    return count.args[0] if count.op == ops.AND and count.args[1].is_constant(bits - 1) else count


def _is_complement(count: Value, other: Value, bits: int) -> bool:
    if count.op == ops.SUB and count.args[0].is_constant(bits):
        return _unmasked(count.args[1], bits) is other
    return count.op == ops.NEG and _unmasked(count.args[0], bits) is other
