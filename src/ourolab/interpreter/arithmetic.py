"""The pure operations on scalars. Integers owe nothing to the compiler's own folding."""

import operator
from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor, isqrt, trunc

from ourocc.base import floats
from ourocc.base.floats import Format, format_of
from ourocc.ir import ops
from ourocc.ir.types import Type
from ourolab.interpreter.outcomes import Datum, Poison, UndefinedBehaviour

# Given the type of its first operand, that of its result, and the operands' bits. What it returns
# is then cut to the result's width.
Meaning = Callable[..., Datum]


def signed(bits: int, type: Type) -> int:
    return bits - type.mask - 1 if bits > type.largest else bits


def _on_unsigned(function: Callable[..., int]) -> Meaning:
    return lambda type, _, *operands: function(*operands)


def _on_signed(function: Callable[[int, int], int]) -> Meaning:
    return lambda type, _, a, b: function(signed(a, type), signed(b, type))


def _divide(op: int) -> Meaning:
    def meaning(type: Type, _: Type, a: int, b: int) -> int:
        if b == 0:
            raise UndefinedBehaviour("division by zero")
        if op in (ops.SDIV, ops.SREM):
            a, b = signed(a, type), signed(b, type)
            if (a, b) == (type.smallest, -1):
                raise UndefinedBehaviour("a quotient overflows")
        quotient = abs(a) // abs(b) * (-1 if a * b < 0 else 1)
        return quotient if op in (ops.SDIV, ops.UDIV) else a - quotient * b

    return meaning


def _shift(function: Callable[[Type, int, int], int]) -> Meaning:
    too_far = Poison("a shift by the width or more")
    return lambda type, _, a, count: function(type, a, count) if count < type.bits else too_far


def _overflows_signed(function: Callable[[int, int], int]) -> Meaning:
    return lambda type, _, a, b: not _fits(function(signed(a, type), signed(b, type)), type)


def _fits(number: int, type: Type) -> bool:
    return type.smallest <= number <= type.largest


def _on_floats(function: Callable[..., int]) -> Meaning:
    return lambda type, _, *operands: function(format_of(type.bits), *operands)


def _float_test(*outcomes: int) -> Meaning:
    return lambda type, _, a, b: format_of(type.bits).compare(a, b) in outcomes


def square_root(format: Format, a: int) -> int:
    if format.is_zero(a) or a == format.infinity:
        return a
    if format.is_nan(a) or format.is_negative(a):
        return format.nan
    mantissa, exponent = format.split(a)
    scale = 2 * format.precision + 4 + exponent % 2
    root = isqrt(mantissa << scale)
    is_inexact = root * root != mantissa << scale
    return format.round(2 * root + is_inexact, 2, (exponent - scale) // 2)


def fused(format: Format, a: int, b: int, c: int) -> int:
    if not (format.is_finite(a) and format.is_finite(b)) or format.is_zero(a) or format.is_zero(b):
        return format.add(format.multiply(a, b), c)  # the product is exact
    if not format.is_finite(c):
        return format.add(c, c)
    (x, x_scale), (y, y_scale), (z, z_scale) = map(format.split, (a, b, c))
    scale = min(x_scale + y_scale, z_scale)
    return format.round((x * y << x_scale + y_scale - scale) + (z << z_scale - scale), 1, scale)


def _float_extremum(outcome: int) -> Meaning:
    return lambda type, _, a, b: a if format_of(type.bits).compare(a, b) == outcome else b


def _to_integer(is_signed: bool) -> Meaning:
    def meaning(type: Type, to: Type, a: int) -> Datum:
        whole = format_of(type.bits).to_integer(a)
        if whole is not None and (_fits(whole, to) if is_signed else 0 <= whole <= to.mask):
            return whole
        return Poison("a conversion of a float that is out of range")

    return meaning


def saturated(number: int, type: Type, is_signed: bool) -> int:
    low, high = (type.smallest, type.largest) if is_signed else (0, type.mask)
    return min(max(number, low), high)


def _low_half(bits: int, type: Type, is_signed: bool) -> int:
    modulus = 1 << type.bits // 2
    return (bits + modulus // 2) % modulus - modulus // 2 if is_signed else bits % modulus


def _rounded(function: Callable[[Fraction], int]) -> Meaning:
    def meaning(type: Type, _: Type, a: int) -> int:
        format = format_of(type.bits)
        if not format.is_finite(a):
            return a
        mantissa, exponent = format.split(a)
        whole = format.round(abs(function(mantissa * Fraction(2) ** exponent)))
        return format.negate(whole) if format.is_negative(a) else whole

    return meaning


_NO_BIT = Poison("a count of the zeros of zero")

MEANINGS: dict[int, Meaning] = {
    ops.ADD: _on_unsigned(operator.add),
    ops.SUB: _on_unsigned(operator.sub),
    ops.MUL: _on_unsigned(operator.mul),
    **{op: _divide(op) for op in (ops.SDIV, ops.UDIV, ops.SREM, ops.UREM)},
    ops.SMUL_HIGH: lambda t, _, a, b: signed(a, t) * signed(b, t) >> t.bits,
    ops.UMUL_HIGH: lambda t, _, a, b: a * b >> t.bits,
    ops.AND: _on_unsigned(operator.and_),
    ops.OR: _on_unsigned(operator.or_),
    ops.XOR: _on_unsigned(operator.xor),
    ops.SHL: _shift(lambda t, a, count: a << count),
    ops.LSHR: _shift(lambda t, a, count: a >> count),
    ops.ASHR: _shift(lambda t, a, count: signed(a, t) >> count),
    ops.ROTL: lambda t, _, a, count: a << count % t.bits | a >> -count % t.bits,
    ops.OFFSET: _on_unsigned(operator.add),
    ops.NEG: _on_unsigned(operator.neg),
    ops.NOT: _on_unsigned(operator.invert),
    ops.CLZ: lambda t, _, a: t.bits - a.bit_length() if a else _NO_BIT,
    ops.CTZ: lambda t, _, a: (a & -a).bit_length() - 1 if a else _NO_BIT,
    ops.POPCOUNT: _on_unsigned(int.bit_count),
    ops.BSWAP: lambda t, _, a: int.from_bytes(a.to_bytes(t.size, "little"), "big"),
    ops.FADD: _on_floats(Format.add),
    ops.FSUB: _on_floats(Format.subtract),
    ops.FMUL: _on_floats(Format.multiply),
    ops.FDIV: _on_floats(Format.divide),
    ops.FNEG: _on_floats(Format.negate),
    ops.FABS: _on_floats(Format.magnitude),
    ops.FSQRT: _on_floats(square_root),
    ops.FMA: _on_floats(fused),
    ops.FLOOR: _rounded(floor),
    ops.CEIL: _rounded(ceil),
    ops.FTRUNC: _rounded(trunc),
    ops.SADD_SATURATE: lambda t, _, a, b: saturated(signed(a, t) + signed(b, t), t, True),
    ops.SSUB_SATURATE: lambda t, _, a, b: saturated(signed(a, t) - signed(b, t), t, True),
    ops.UADD_SATURATE: lambda t, _, a, b: saturated(a + b, t, False),
    ops.USUB_SATURATE: lambda t, _, a, b: saturated(a - b, t, False),
    ops.DISTANCE: lambda t, _, a, b: abs(a - b),
    ops.AVERAGE: lambda t, _, a, b: (a + b + 1) // 2,
    ops.SMUL_LOW: lambda t, _, a, b: _low_half(a, t, True) * _low_half(b, t, True),
    ops.UMUL_LOW: lambda t, _, a, b: _low_half(a, t, False) * _low_half(b, t, False),
    ops.SMIN: _on_signed(min),
    ops.SMAX: _on_signed(max),
    ops.UMIN: _on_unsigned(min),
    ops.UMAX: _on_unsigned(max),
    ops.FMIN: _float_extremum(floats.LESS),
    ops.FMAX: _float_extremum(floats.GREATER),
    ops.ABS: lambda t, _, a: abs(signed(a, t)),
    ops.EQ: _on_unsigned(operator.eq),
    ops.NE: _on_unsigned(operator.ne),
    ops.SLT: _on_signed(operator.lt),
    ops.SGE: _on_signed(operator.ge),
    ops.SGT: _on_signed(operator.gt),
    ops.SLE: _on_signed(operator.le),
    ops.ULT: _on_unsigned(operator.lt),
    ops.UGE: _on_unsigned(operator.ge),
    ops.UGT: _on_unsigned(operator.gt),
    ops.ULE: _on_unsigned(operator.le),
    ops.FEQ: _float_test(floats.EQUAL),
    ops.FNE: _float_test(floats.LESS, floats.GREATER, floats.UNORDERED),
    ops.FLT: _float_test(floats.LESS),
    ops.FLE: _float_test(floats.LESS, floats.EQUAL),
    ops.UNORDERED: _float_test(floats.UNORDERED),
    ops.SADD_OVERFLOWS: _overflows_signed(operator.add),
    ops.UADD_OVERFLOWS: lambda t, _, a, b: a + b > t.mask,
    ops.SSUB_OVERFLOWS: _overflows_signed(operator.sub),
    ops.SMUL_OVERFLOWS: _overflows_signed(operator.mul),
    ops.UMUL_OVERFLOWS: lambda t, _, a, b: a * b > t.mask,
    ops.SEXT: lambda t, _, a: signed(a, t),
    ops.ZEXT: _on_unsigned(int),
    ops.TRUNC: _on_unsigned(int),
    ops.SINT_TO_FLOAT: lambda t, to, a: format_of(to.bits).round(signed(a, t)),
    ops.UINT_TO_FLOAT: lambda t, to, a: format_of(to.bits).round(a),
    ops.FLOAT_TO_SINT: _to_integer(True),
    ops.FLOAT_TO_UINT: _to_integer(False),
    ops.FLOAT_CONVERT: lambda t, to, a: format_of(t.bits).convert(a, format_of(to.bits)),
    ops.BITCAST: _on_unsigned(int),
    ops.MEMBER: _on_unsigned(int),
    ops.COUNTED: lambda t, to, address, size: address,
}


def compute(op: int, flags: int, type: Type, to: Type, operands: list[Datum]) -> Datum:
    """`type` is that of the first operand."""
    for operand in reversed(operands):
        if isinstance(operand, Poison):
            if operand is operands[-1] and ops.has(op, ops.DIVISION):
                raise UndefinedBehaviour(f"a divisor depends on {operand.cause}")
            return operand
    result = MEANINGS[op](type, to, *operands)
    if isinstance(result, Poison):
        return result
    if flags & ops.NO_SIGNED_WRAP:
        exact = MEANINGS[op](type, to, *[signed(a, type) for a in operands if isinstance(a, int)])
        if isinstance(exact, int) and not _fits(exact, to):
            return Poison(f"a signed {ops.NAMES[op]} that overflowed")
    return result & to.mask
