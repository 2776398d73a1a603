"""C's operators and conversions, on IR values of scalar or vector type."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import details, ops
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.builder import Builder
from ourocc.ir.details import NO_RESULT, UNLIKELY, CallSite
from ourocc.ir.values import Value
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering
from ourocc.lower.symbols import library_function
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_shift
from ourocc.tree import types as ty
from ourocc.tree.types import Type


def narrowed(b: Builder, value: Value, width: i64, is_unsigned: bool) -> Value:
    """The low `width` bits of `value`, extended to fill it."""
    spare = value.type.bits - width
    if spare == 0:
        return value
    if is_unsigned:
        return b.with_constant(ops.AND, value, (1 << int(width)) - 1)
    return b.with_constant(ops.ASHR, b.with_constant(ops.SHL, value, spare), spare)


def byte_swapped(b: Builder, value: Value) -> Value:
    if value.type.size == 1:
        return value
    bits = b.convert(ops.BITCAST, value, ir.integer_of_size(value.type.size))
    return b.convert(ops.BITCAST, b.unary(ops.BSWAP, bits), value.type)


def is_nonzero(b: Builder, value: Value) -> Value:
    """An i32 that is 0 or 1."""
    return b.with_constant(ops.FNE if value.type.is_float else ops.NE, value, 0)


def _pinned(f: Lowering, value: Value) -> Value:
    """Where the floating-point environment matters, hide a value from the optimiser.

    An operation between two of these is neither folded nor moved past a call.
    """
    if not f.pins_floats:
        return value
    slot = f.function.new_slot(max(value.type.size, 16), 16, f.scope)
    access = f.representations.access(16, 0, 0, 0, ty.VOLATILE, details.NOT_ATOMIC)
    f.build.store(slot, 0, value, access)
    return f.build.load(value.type, slot, 0, access)


def square_root(f: Lowering, value: Value) -> Value:
    return _pinned(f, f.build.unary(ops.FSQRT, _pinned(f, value)))


def converted(f: Lowering, value: Value, source: Type, to: Type) -> Value:
    """Between real and pointer types."""
    b = f.build
    if source.has_limbs or to.has_limbs:
        from ourocc.lower import limbs

        return limbs.convert(f, value, source, to)
    type = value_type(to)
    if to.is_boolean:
        return value if source.kind == ty.BOOL else b.resize(is_nonzero(b, value), type, False)
    is_signed = not source.is_unsigned or source.kind == ty.POINTER
    if to.kind == ty.FLOAT:
        if source.kind == ty.FLOAT:
            return (
                value
                if value.type is type
                else _pinned(f, b.convert(ops.FLOAT_CONVERT, _pinned(f, value), type))
            )
        if value.type.bits < 32:
            value, is_signed = b.resize(value, ir.I32, is_signed), True
        operation = ops.SINT_TO_FLOAT if is_signed else ops.UINT_TO_FLOAT
        return _pinned(f, b.convert(operation, _pinned(f, value), type))
    if source.kind == ty.FLOAT:
        operation = ops.FLOAT_TO_UINT if to.is_unsigned and type.bits >= 32 else ops.FLOAT_TO_SINT
        value = b.convert(operation, value, type if type.bits >= 32 else ir.I32)
    return narrowed(b, b.resize(value, type, is_signed), to.width, to.is_unsigned)


def compared(b: Builder, operator: i64, type: Type, left: Value, right: Value) -> Value:
    """`type` is the operands', or that of their lanes."""
    if type.kind == ty.FLOAT:
        if operator >= tok.EQUAL:
            return b.test(ops.FEQ if operator == tok.EQUAL else ops.FNE, left, right)
        if operator == tok.GREATER or operator == tok.GREATER_EQUAL:
            left, right = right, left
        return b.test(ops.FLT if operator <= tok.GREATER else ops.FLE, left, right)
    if operator >= tok.EQUAL:
        return b.test(ops.EQ if operator == tok.EQUAL else ops.NE, left, right)
    if operator <= tok.GREATER:
        signed = ops.SLT if operator == tok.LESS else ops.SGT
    else:
        signed = ops.SLE if operator == tok.LESS_EQUAL else ops.SGE
    return b.test(ops.as_unsigned(signed) if type.is_unsigned else signed, left, right)


def operation_of(operator: i64, type: Type) -> i64:
    is_float = type.kind == ty.FLOAT
    if operator == tok.PLUS:
        return ops.FADD if is_float else ops.ADD
    if operator == tok.MINUS:
        return ops.FSUB if is_float else ops.SUB
    if operator == tok.STAR:
        return ops.FMUL if is_float else ops.MUL
    if operator == tok.SLASH:
        return ops.FDIV if is_float else ops.UDIV if type.is_unsigned else ops.SDIV
    if operator == tok.PERCENT:
        return ops.UREM if type.is_unsigned else ops.SREM
    if is_shift(operator):
        return ops.SHL if operator == tok.SHIFT_LEFT else ops.LSHR if type.is_unsigned else ops.ASHR
    return ops.AND if operator == tok.AMPERSAND else ops.OR if operator == tok.BAR else ops.XOR


def _overflow_flags(f: Lowering, type: Type, value: Value) -> i64:
    """Narrow lanes wrap, as they would if they were promoted."""
    is_plain = type.width == value.type.bits and type.width >= 32
    return ops.NO_SIGNED_WRAP if is_plain and not type.is_unsigned and not f.wraps else 0


def signed_overflow_test(operation: i64) -> i64:
    if operation == ops.MUL:
        return ops.SMUL_OVERFLOWS
    return ops.SADD_OVERFLOWS if operation == ops.ADD else ops.SSUB_OVERFLOWS


def _trap_if(f: Lowering, overflows: Value) -> None:
    """For -ftrapv, which ends the program as `abort` does."""
    b = f.build
    failure, rest = f.new_block(), f.new_block()
    b.branch(overflows, failure, rest, UNLIKELY)
    if f.resume(failure):
        abort = library_function(f.owner, "abort", objects.NO_RETURN | objects.COLD)
        b.call(b.address_of(abort), [], CallSite(details.Signature(NO_RESULT, []), f.scope))
        b.unreachable()
    f.resume(rest)


def operated(f: Lowering, operator: i64, type: Type, left: Value, right: Value) -> Value:
    """An arithmetic operator. `type` is the result's, or that of its lanes."""
    b = f.build
    if type.kind == ty.POINTER:
        return b.binary(
            ops.OFFSET, left, right if operator == tok.PLUS else b.unary(ops.NEG, right)
        )
    operation = operation_of(operator, type)
    if ops.has(operation, ops.MAY_TRAP) or type.kind == ty.FLOAT:
        f.note_possible_fault()
    if type.kind == ty.FLOAT:
        return _pinned(f, b.binary(operation, _pinned(f, left), _pinned(f, right)))
    if is_shift(operator) and not right.type.is_vector:
        right = b.resize(right, ir.I32, False)
    if type.has_limbs:
        from ourocc.lower import limbs

        if f.traps and not f.wraps and not type.is_unsigned and ops.has(operation, ops.RING):
            _trap_if(f, limbs.operate_exactly(f, operator, type, [left, right], [type, type])[1])
        return limbs.operate(f, operator, type, left, right)
    flags = _overflow_flags(f, type, left) if ops.has(operation, ops.RING) else 0
    if flags and f.traps:
        _trap_if(f, b.test(signed_overflow_test(operation), left, right))
    result = b.binary(operation, left, right, flags)
    return narrowed(b, result, type.width, type.is_unsigned) if result.type.is_integer else result


def unary_operated(f: Lowering, operator: i64, type: Type, operand: Value) -> Value:
    """Negation or complement."""
    b = f.build
    if type.kind == ty.FLOAT:
        return b.unary(ops.FNEG, operand)
    if type.has_limbs:  # ~x is -1 - x
        from ourocc.lower import limbs

        first = limbs.constant(f, type, -1 if operator == tok.TILDE else 0)
        return operated(f, tok.MINUS, type, first, operand)
    if operator == tok.TILDE:
        result = b.unary(ops.NOT, operand)
    else:
        flags = _overflow_flags(f, type, operand)
        if flags and f.traps:
            _trap_if(f, b.test(ops.SSUB_OVERFLOWS, b.constant(operand.type, 0), operand))
        result = b.compute(ops.NEG, operand.type, [operand], 0, flags)
    return narrowed(b, result, type.width, type.is_unsigned) if result.type.is_integer else result
