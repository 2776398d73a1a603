"""Floating-point operations in terms of others, or of the runtime."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.floats import format_of
from ourocc.codegen.legalise.runtime import call_runtime, mode
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.library import call_library
from ourocc.ir.types import F16, F32, F64, F80, F128, I32, I64, Type, integer_of_size
from ourocc.ir.values import Value

# For each test: the runtime's routine, and how its result is compared with zero.
_TESTS: Final = {
    ops.FEQ: ("eq", ops.EQ),
    ops.FNE: ("ne", ops.NE),
    ops.FLT: ("lt", ops.SLT),
    ops.FLE: ("le", ops.SLE),
    ops.UNORDERED: ("unord", ops.NE),
}


def expand(build: Builder, value: Value) -> Value:
    op, args = value.op, value.args
    type = args[0].type
    if op == ops.SINT_TO_FLOAT or op == ops.UINT_TO_FLOAT:
        return _from_integer(build, args[0], value.type, op == ops.SINT_TO_FLOAT)
    if op == ops.FLOAT_CONVERT:
        return _convert(build, args[0], value.type)
    if op == ops.FNEG or op == ops.FABS:
        bits = build.convert(ops.BITCAST, args[0], integer_of_size(type.size))
        if op == ops.FNEG:
            bits = build.with_constant(ops.XOR, bits, bits.type.smallest)
        else:
            bits = build.with_constant(ops.AND, bits, bits.type.largest)
        return build.convert(ops.BITCAST, bits, type)
    if op == ops.FMA:
        return _fused(build, args)
    if type is F16:
        # Single precision is wide enough that rounding twice changes nothing.
        widened = [build.emit(ops.FLOAT_CONVERT, F32, [argument]) for argument in args]
        result = build.compute(
            op, F32 if value.type is F16 else value.type, widened, 0, value.flags
        )
        return build.emit(ops.FLOAT_CONVERT, F16, [result]) if value.type is F16 else result
    if op == ops.FLOAT_TO_SINT or op == ops.FLOAT_TO_UINT:
        return _to_integer(build, args[0], value.type, op == ops.FLOAT_TO_SINT)
    if op == ops.FSQRT or value.has(ops.ROUNDS):
        name = "sqrt" if op == ops.FSQRT else "trunc" if op == ops.FTRUNC else ops.NAMES[op]
        return call_library(build, name + _suffix(type), type, args)
    if value.flags & ops.QUIET and (op == ops.FLT or op == ops.FLE):
        # The runtime's comparisons of order all signal, so they must not see a NaN.
        is_ordered = build.with_constant(ops.EQ, build.test(ops.UNORDERED, args[0], args[1]), 0)
        return _only_if(build, is_ordered, op, args, is_ordered)
    if ops.is_test(op):
        name, comparison = _TESTS[op]
        order = call_runtime(build, f"{name}{mode(type)}2", I32, args)
        return build.with_constant(comparison, order, 0)
    name = ops.NAMES[op].removeprefix("f")
    return call_runtime(build, f"{name}{mode(type)}3", type, args)


def _suffix(type: Type) -> str:
    return "f" if type is F32 else "" if type is F64 else "l" if type is F80 else "f128"


def _fused(build: Builder, args: list[Value]) -> Value:
    type = args[0].type
    if type is not F16:
        return call_library(build, "fma" + _suffix(type), type, args)
    exact = _fused(build, [build.convert(ops.FLOAT_CONVERT, each, F128) for each in args])
    return build.convert(ops.FLOAT_CONVERT, exact, F16)


def _convert(build: Builder, value: Value, to: Type) -> Value:
    name = "extend" if to.bits > value.type.bits else "trunc"
    return call_runtime(build, f"{name}{mode(value.type)}{mode(to)}2", to, [value])


def _is_native(type: Type) -> bool:
    return type is F32 or type is F64 or type is F80


def _only_if(
    build: Builder, condition: Value, op: i64, args: list[Value], otherwise: Value
) -> Value:
    """An operation that must neither round nor raise an exception where it is not wanted."""
    if condition.op == ops.CONST:
        return build.compute(op, otherwise.type, args) if condition.number else otherwise
    function = build.function
    arm, join = function.new_block(), function.new_block()
    build.branch(condition, arm, join)
    build.enter(arm)
    result = build.compute(op, otherwise.type, args)
    build.jump(join)
    build.enter(join)
    return function.new_phi(join, otherwise.type, [otherwise, result])


def _from_integer(build: Builder, value: Value, to: Type, signed: bool) -> Value:
    """Every target converts a signed i32 or i64 to each of its native floats."""
    type = value.type
    if to is F16:
        # Whatever single precision would round is already too large for half.
        single = build.convert(ops.SINT_TO_FLOAT if signed else ops.UINT_TO_FLOAT, value, F32)
        return build.emit(ops.FLOAT_CONVERT, F16, [single])
    if type.size < 4 or (type is I32 and not signed):
        wider = build.resize(value, I32 if type.size < 4 else I64, signed)
        return build.emit(ops.SINT_TO_FLOAT, to, [wider])
    if signed or type is not I64 or not _is_native(to):
        name = "float" if signed else "floatun"
        return call_runtime(build, f"{name}{mode(type)}{mode(to)}", to, [value])
    is_huge = build.with_constant(ops.SLT, value, 0)
    if format_of(to.bits).precision >= type.bits:
        wrapped = build.convert(ops.SINT_TO_FLOAT, value, to)
        modulus = build.constant(to, format_of(to.bits).round(type.mask + 1))
        return _only_if(build, is_huge, ops.FADD, [wrapped, modulus], wrapped)
    # Halve it, keeping the lowest bit so that it rounds as the whole would.
    half = build.binary(
        ops.OR, build.with_constant(ops.LSHR, value, 1), build.with_constant(ops.AND, value, 1)
    )
    result = build.convert(ops.SINT_TO_FLOAT, build.select(is_huge, half, value), to)
    return _only_if(build, is_huge, ops.FADD, [result, result], result)


def _to_integer(build: Builder, value: Value, to: Type, signed: bool) -> Value:
    type = value.type
    if to.size < 4 or (to is I32 and not signed):
        wider = build.convert(ops.FLOAT_TO_SINT, value, I32 if to.size < 4 else I64)
        return build.convert(ops.TRUNC, wider, to)
    if signed or to is not I64 or not _is_native(type):
        name = "fix" if signed else "fixuns"
        return call_runtime(build, f"{name}{mode(type)}{mode(to)}", to, [value])
    half_range = build.constant(type, format_of(type.bits).round(to.largest + 1))
    is_huge = build.test(ops.FLE, half_range, value)
    in_range = _only_if(build, is_huge, ops.FSUB, [value, half_range], value)
    top_bit = build.with_constant(ops.SHL, build.resize(is_huge, to, False), to.bits - 1)
    return build.binary(ops.XOR, build.convert(ops.FLOAT_TO_SINT, in_range, to), top_bit)
