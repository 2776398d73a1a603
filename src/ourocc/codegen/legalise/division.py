"""Division by a constant, as a multiplication (Granlund and Montgomery)."""

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.types import I32, I64
from ourocc.ir.values import Value


def divide_by_constant(
    build: Builder, op: i64, dividend: Value, divisor: int, may_widen: bool = True
) -> Value:
    """Any of the four divisions and remainders, by a constant other than -1, 0 and 1."""
    widens = may_widen and dividend.type is I32 and build.pointer is I64
    if op == ops.SDIV or op == ops.SREM:
        quotient = _signed_quotient(build, dividend, abs(divisor), widens)
        if divisor < 0:
            quotient = build.unary(ops.NEG, quotient)
    else:
        quotient = _unsigned_quotient(build, dividend, dividend.type.unsigned(divisor), widens)
    if op == ops.SDIV or op == ops.UDIV:
        return quotient
    return build.binary(ops.SUB, dividend, build.with_constant(ops.MUL, quotient, divisor))


def _multiplier(divisor: int, bits: int, precision: int) -> tuple[int, int]:
    """The smallest (m, s) such that n * m >> (bits + s) is n // divisor for n < 2**precision."""
    shift = 0
    while True:
        multiplier = (1 << (bits + shift)) // divisor + 1
        error = multiplier * divisor - (1 << (bits + shift))
        if error <= 1 << (bits + shift - precision):
            return multiplier, shift
        shift += 1


def _high_product(
    build: Builder, value: Value, multiplier: int, shift: int, signed: bool, widens: bool
) -> Value:
    """value * multiplier >> (bits + shift), for a multiplier that is unsigned and fits the type."""
    type = value.type
    shift_right = ops.ASHR if signed else ops.LSHR
    if widens:
        product = build.with_constant(ops.MUL, build.resize(value, I64, signed), multiplier)
        return build.resize(build.with_constant(shift_right, product, 32 + shift), I32, signed)
    high = build.with_constant(ops.SMUL_HIGH if signed else ops.UMUL_HIGH, value, multiplier)
    if signed and multiplier > type.largest:
        high = build.binary(ops.ADD, high, value)
    return build.with_constant(shift_right, high, shift)


def _signed_quotient(build: Builder, dividend: Value, divisor: int, widens: bool) -> Value:
    bits: int = dividend.type.bits
    sign = build.with_constant(ops.ASHR, dividend, bits - 1)
    if divisor & (divisor - 1) == 0:
        shift = divisor.bit_length() - 1
        rounding = build.with_constant(ops.LSHR, dividend if shift == 1 else sign, bits - shift)
        return build.with_constant(ops.ASHR, build.binary(ops.ADD, dividend, rounding), shift)
    multiplier, shift = _multiplier(divisor, bits, bits - 1)
    return build.binary(
        ops.SUB, _high_product(build, dividend, multiplier, shift, True, widens), sign
    )


def _unsigned_quotient(build: Builder, dividend: Value, divisor: int, widens: bool) -> Value:
    type = dividend.type
    bits: int = type.bits
    zeros = (divisor & -divisor).bit_length() - 1
    if divisor >> zeros == 1:
        return build.with_constant(ops.LSHR, dividend, zeros)
    if divisor > type.largest:
        return build.resize(build.with_constant(ops.UGE, dividend, divisor), type, False)
    multiplier, shift = _multiplier(divisor, bits, bits)
    if multiplier > type.mask and zeros:
        dividend = build.with_constant(ops.LSHR, dividend, zeros)
        multiplier, shift = _multiplier(divisor >> zeros, bits, bits - zeros)
    if multiplier <= type.mask:
        return _high_product(build, dividend, multiplier, shift, False, widens)
    # The multiplier has one bit too many: add the dividend back, halving so as not to overflow.
    high = _high_product(build, dividend, multiplier & type.mask, 0, False, widens)
    half = build.with_constant(ops.LSHR, build.binary(ops.SUB, dividend, high), 1)
    return build.with_constant(ops.LSHR, build.binary(ops.ADD, half, high), shift - 1)
