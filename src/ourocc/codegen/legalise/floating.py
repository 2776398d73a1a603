"""Floating-point operations in terms of others, or of the runtime."""

from ourocc.base.floats import format_of
from ourocc.codegen.legalise.integers import select_by_branching
from ourocc.codegen.legalise.runtime import call_runtime, mode
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.library import call_library
from ourocc.ir.types import F16, F32, F64, F80, I32, I64, Type, integer_of_size
from ourocc.ir.values import Value


def expand(build: Builder, value: Value, word: Type) -> Value:
    op, args = value.op, value.args
    type = args[0].type
    if op == ops.SINT_TO_FLOAT or op == ops.UINT_TO_FLOAT:
        return _from_integer(build, args[0], value.type, op == ops.SINT_TO_FLOAT, word)
    if op == ops.FLOAT_CONVERT:
        return _convert(build, args[0], value.type)
    if op == ops.FNEG or op == ops.FABS:
        bits = build.convert(ops.BITCAST, args[0], integer_of_size(type.size))
        if op == ops.FNEG:
            bits = build.with_constant(ops.XOR, bits, bits.type.smallest)
        else:
            bits = build.with_constant(ops.AND, bits, bits.type.largest)
        return build.convert(ops.BITCAST, bits, type)
    if type is F16:
        # Single precision is wide enough that rounding twice changes nothing.
        widened = [build.emit(ops.FLOAT_CONVERT, F32, [argument]) for argument in args]
        result = build.compute(
            op, F32 if value.type is F16 else value.type, widened, 0, value.flags
        )
        return build.emit(ops.FLOAT_CONVERT, F16, [result]) if value.type is F16 else result
    if op == ops.FLOAT_TO_SINT or op == ops.FLOAT_TO_UINT:
        return _to_integer(build, args[0], value.type, op == ops.FLOAT_TO_SINT, word)
    if op == ops.FSQRT:
        return call_library(build, f"sqrtf{type.bits}", type, args)
    if ops.is_test(op):
        name = ["eq", "ne", "lt", "le", "unord"][op - ops.FEQ]
        order = call_runtime(build, f"{name}{mode(type)}2", I32, args)
        return build.with_constant(
            [ops.EQ, ops.NE, ops.SLT, ops.SLE, ops.NE][op - ops.FEQ], order, 0
        )
    name = ["add", "sub", "mul", "div"][op - ops.FADD]
    return call_runtime(build, f"{name}{mode(type)}3", type, args)


def _convert(build: Builder, value: Value, to: Type) -> Value:
    name = "extend" if to.bits > value.type.bits else "trunc"
    return call_runtime(build, f"{name}{mode(value.type)}{mode(to)}2", to, [value])


def _is_native(type: Type) -> bool:
    return type is F32 or type is F64 or type is F80


def _from_integer(build: Builder, value: Value, to: Type, signed: bool, word: Type) -> Value:
    type = value.type
    if to is F16:
        # Whatever single precision would round is already too large for half.
        single = build.convert(ops.SINT_TO_FLOAT if signed else ops.UINT_TO_FLOAT, value, F32)
        return build.emit(ops.FLOAT_CONVERT, F16, [single])
    if type.size < 4 or (type.size < word.size and not signed):
        wider = build.resize(value, I32 if type.size < 4 else word, signed)
        return build.emit(ops.SINT_TO_FLOAT, to, [wider])
    if type is I64 and word is I32 and _is_native(to):
        return build.convert(ops.FLOAT_CONVERT, _from_halves(build, value, signed), to)
    if signed or type is not word or not _is_native(to):
        name = "float" if signed else "floatun"
        return call_runtime(build, f"{name}{mode(type)}{mode(to)}", to, [value])
    is_huge = build.with_constant(ops.SLT, value, 0)
    if format_of(to.bits).precision >= type.bits:
        wrapped = build.convert(ops.SINT_TO_FLOAT, value, to)
        modulus = build.constant(to, format_of(to.bits).round(type.mask + 1))
        return select_by_branching(
            build, is_huge, build.binary(ops.FADD, wrapped, modulus), wrapped
        )
    # Halve it, keeping the lowest bit so that it rounds as the whole would.
    half = build.binary(
        ops.OR, build.with_constant(ops.LSHR, value, 1), build.with_constant(ops.AND, value, 1)
    )
    result = build.convert(ops.SINT_TO_FLOAT, build.select(is_huge, half, value), to)
    return select_by_branching(build, is_huge, build.binary(ops.FADD, result, result), result)


def _to_integer(build: Builder, value: Value, to: Type, signed: bool, word: Type) -> Value:
    type = value.type
    if to.size < 4 or (to.size < word.size and not signed):
        wider = build.convert(ops.FLOAT_TO_SINT, value, I32 if to.size < 4 else word)
        return build.convert(ops.TRUNC, wider, to)
    if to is I64 and word is I32 and _is_native(type):
        return _to_halves(build, build.convert(ops.FLOAT_CONVERT, value, F80), signed)
    if signed or to is not word or not _is_native(type):
        name = "fix" if signed else "fixuns"
        return call_runtime(build, f"{name}{mode(type)}{mode(to)}", to, [value])
    half_range = build.constant(type, format_of(type.bits).round(to.largest + 1))
    is_huge = build.test(ops.FLE, half_range, value)
    excess = select_by_branching(build, is_huge, half_range, build.constant(type, 0))
    low = build.convert(ops.FLOAT_TO_SINT, build.binary(ops.FSUB, value, excess), to)
    top_bit = build.with_constant(ops.SHL, build.resize(is_huge, to, False), to.bits - 1)
    return build.binary(ops.XOR, low, top_bit)


def _two_to_the_32(build: Builder) -> Value:
    return build.constant(F80, format_of(80).round(1 << 32))


def _from_halves(build: Builder, value: Value, signed: bool) -> Value:
    """The x87's format holds any 64-bit integer exactly, so this and `_to_halves` never round."""
    high = build.resize(build.with_constant(ops.LSHR, value, 32), I32, False)
    high = build.convert(ops.SINT_TO_FLOAT if signed else ops.UINT_TO_FLOAT, high, F80)
    low = build.convert(ops.UINT_TO_FLOAT, build.resize(value, I32, False), F80)
    return build.binary(ops.FADD, build.binary(ops.FMUL, high, _two_to_the_32(build)), low)


def _to_halves(build: Builder, value: Value, signed: bool) -> Value:
    size, scale = build.unary(ops.FABS, value), _two_to_the_32(build)
    high = build.convert(ops.FLOAT_TO_UINT, build.binary(ops.FDIV, size, scale), I32)
    taken = build.binary(ops.FMUL, build.convert(ops.UINT_TO_FLOAT, high, F80), scale)
    low = build.convert(ops.FLOAT_TO_UINT, build.binary(ops.FSUB, size, taken), I32)
    shifted = build.with_constant(ops.SHL, build.resize(high, I64, False), 32)
    whole = build.binary(ops.OR, shifted, build.resize(low, I64, False))
    is_negative = build.test(ops.FLT, value, build.constant(F80, 0))
    return build.select(is_negative, build.unary(ops.NEG, whole), whole) if signed else whole
