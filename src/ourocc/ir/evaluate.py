"""What pure operations give on constants."""

from mypy_extensions import i64

from ourocc.base import floats
from ourocc.base.floats import format_of
from ourocc.ir import ops
from ourocc.ir.types import Type


def evaluate_binary(op: i64, type: Type, a: int, b: int) -> int | None:
    """For scalar operands of `type`. The result is not yet wrapped.

    None where the operation is undefined, or would raise a floating-point exception that a
    program may test for: those are left to run.
    """
    if type.is_float:
        return _float_binary(op, format_of(type.bits), a, b)
    if ops.is_test(op):
        return 1 if integer_test(op, type, a, b) else 0
    if op == ops.ADD or op == ops.OFFSET:
        return a + b
    if op == ops.SUB:
        return a - b
    if op == ops.MUL:
        return a * b
    if op == ops.AND:
        return a & b
    if op == ops.OR:
        return a | b
    if op == ops.XOR:
        return a ^ b
    bits: int = type.bits
    if op == ops.SMUL_HIGH:
        return a * b >> bits
    if op == ops.UMUL_HIGH:
        return type.unsigned(a) * type.unsigned(b) >> bits
    if op == ops.ROTL:
        return a << b % bits | type.unsigned(a) >> -b % bits
    if ops.has(op, ops.SHIFT):
        if not 0 <= b < bits:
            return None
        return a << b if op == ops.SHL else a >> b if op == ops.ASHR else type.unsigned(a) >> b
    if b == 0:
        return None
    if op == ops.UDIV:
        return type.unsigned(a) // type.unsigned(b)
    if op == ops.UREM:
        return type.unsigned(a) % type.unsigned(b)
    quotient = abs(a) // abs(b) if (a < 0) == (b < 0) else -(abs(a) // abs(b))
    return quotient if op == ops.SDIV else a - quotient * b


def integer_test(op: i64, type: Type, a: int, b: int) -> bool:
    if ops.has(op, ops.UNSIGNED_ORDER) or op == ops.UADD_OVERFLOWS or op == ops.UMUL_OVERFLOWS:
        a, b = type.unsigned(a), type.unsigned(b)
    if ops.is_comparison(op):
        return ops.has(op, ops.IF_LESS if a < b else ops.IF_EQUAL if a == b else ops.IF_GREATER)
    if op == ops.UADD_OVERFLOWS or op == ops.UMUL_OVERFLOWS:
        return (a + b if op == ops.UADD_OVERFLOWS else a * b) > type.mask
    exact = a + b if op == ops.SADD_OVERFLOWS else a - b if op == ops.SSUB_OVERFLOWS else a * b
    return type.wrap(exact) != exact


def _float_binary(op: i64, format: floats.Format, a: int, b: int) -> int | None:
    if ops.is_test(op):
        order = format.compare(a, b)
        if op == ops.FEQ or op == ops.FNE:
            return int((order == floats.EQUAL) == (op == ops.FEQ))
        if op == ops.UNORDERED:
            return int(order == floats.UNORDERED)
        return int(order == floats.LESS or (op == ops.FLE and order == floats.EQUAL))
    if op == ops.FADD:
        result = format.add(a, b)
    elif op == ops.FSUB:
        result = format.subtract(a, b)
    else:
        result = format.multiply(a, b) if op == ops.FMUL else format.divide(a, b)
    if format.is_nan(result) or (
        format.is_infinite(result) and format.is_finite(a) and format.is_finite(b)
    ):
        return None
    return result


def evaluate_unary(op: i64, to: Type, source: Type, a: int) -> int | None:
    """As `evaluate_binary`, for an operand of type `source` and a result of type `to`."""
    if op == ops.SEXT or op == ops.TRUNC or op == ops.BITCAST:
        return a
    if source.is_float:
        return _float_unary(op, to, format_of(source.bits), a)
    if op == ops.NEG:
        return -a
    if op == ops.NOT:
        return ~a
    if op == ops.SINT_TO_FLOAT:
        return format_of(to.bits).round(a)
    a = source.unsigned(a)
    if op == ops.ZEXT:
        return a
    if op == ops.UINT_TO_FLOAT:
        return format_of(to.bits).round(a)
    if op == ops.POPCOUNT:
        return a.bit_count()
    if op == ops.BSWAP:
        return int.from_bytes(a.to_bytes(source.size, "little"), "big")
    if op == ops.CLZ:
        return int(source.bits) - a.bit_length()
    if op == ops.CTZ:
        return (a & -a).bit_length() - 1 if a else int(source.bits)
    return None


def _float_unary(op: i64, to: Type, format: floats.Format, a: int) -> int | None:
    if op == ops.FNEG:
        return format.negate(a)
    if op == ops.FABS:
        return format.magnitude(a)
    if op == ops.FLOAT_CONVERT:
        return format.convert(a, format_of(to.bits))
    if op != ops.FLOAT_TO_SINT and op != ops.FLOAT_TO_UINT:
        return None
    whole = format.to_integer(a)
    if whole is None:
        return None
    # Out of range is undefined; saturate, as GCC's folding does.
    if op == ops.FLOAT_TO_SINT:
        return max(to.smallest, min(whole, to.largest))
    return max(0, min(whole, to.mask))
