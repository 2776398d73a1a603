"""Rules for integer comparisons, and for selects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.addresses import are_distinct_objects, is_never_null, split_address
from ourocc.ir.bits import decide_by_range, possible_bits
from ourocc.ir.evaluate import integer_test
from ourocc.ir.rules.arithmetic import has_constant
from ourocc.ir.types import I32
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.ir.builder import Builder


def rewrite(build: Builder, value: Value) -> Value | None:
    op, left, right = value.op, value.args[0], value.args[1]
    if value.has(ops.OVERFLOW_TEST):
        return build.constant(I32, 0) if right.is_constant(0) else None
    if right.op == ops.CONST:
        return _against_constant(build, op, left, right)
    if left is right:
        return build.constant(I32, int(integer_test(op, left.type, 0, 0)))
    if left.op == right.op and (left.op == ops.SEXT or left.op == ops.ZEXT):
        if left.args[0].type is right.args[0].type:
            return build.test(_for_narrower(op, left), left.args[0], right.args[0])
    if ops.has(op, ops.UNSIGNED_ORDER) and has_constant(right, ops.ADD) and right.args[0] is left:
        return _against_own_sum(build, op, left, right.args[1].number)
    if ops.has(op, ops.UNSIGNED_ORDER) and has_constant(left, ops.ADD) and left.args[0] is right:
        return _against_own_sum(build, ops.mirrored(op), right, left.args[1].number)
    if op == ops.UGT and right.op == ops.UDIV and right.args[0].is_constant(-1):
        if 4 <= left.type.size <= build.pointer.size:
            return build.test(ops.UMUL_OVERFLOWS, left, right.args[1])
    if left.type is build.pointer:
        return _addresses(build, op, left, right)
    return None


def _against_own_sum(build: Builder, op: i64, value: Value, addend: int) -> Value | None:
    """Unsigned, x is less than x + c exactly when that does not wrap, and is never equal to it."""
    if addend == 0:
        return None
    return build.with_constant(
        ops.ULT if op == ops.ULT or op == ops.ULE else ops.UGE, value, -addend
    )


def _for_narrower(op: i64, extension: Value) -> i64:
    return ops.as_unsigned(op) if extension.op == ops.ZEXT else op


def _addresses(build: Builder, op: i64, left: Value, right: Value) -> Value | None:
    left_base, left_offset = split_address(left)
    right_base, right_offset = split_address(right)
    if left_base is right_base and (ops.has(op, ops.EQUALITY) or ops.is_leaf(left_base.op)):
        signed = ops.as_signed(op)
        return build.constant(I32, int(integer_test(signed, left.type, left_offset, right_offset)))
    if ops.has(op, ops.EQUALITY) and are_distinct_objects(
        left_base, left_offset, right_base, right_offset
    ):
        return build.constant(I32, int(op == ops.NE))
    return None


def _against_constant(build: Builder, op: i64, left: Value, right: Value) -> Value | None:
    type, limit = left.type, right.number
    bits = possible_bits(left)
    if ops.has(op, ops.UNSIGNED_ORDER):
        answer = decide_by_range(op, 0, type.unsigned(bits), type.unsigned(limit))
    elif bits >= 0:
        answer = decide_by_range(op, 0, bits, limit)
    else:
        answer = decide_by_range(op, type.smallest, type.largest, limit)
    if (
        answer < 0
        and not ops.has(op, ops.UNSIGNED_ORDER)
        and left.op == ops.ADD
        and left.args[1].op == ops.CONST
    ):
        most, addend = possible_bits(left.args[0]), left.args[1].number
        if most >= 0 and most + addend <= type.largest:
            answer = decide_by_range(op, addend, most + addend, limit)
    if answer >= 0:
        return build.constant(I32, answer)
    if ops.has(op, ops.UNSIGNED_ORDER) and limit == (1 if op == ops.ULT or op == ops.UGE else 0):
        return build.with_constant(ops.EQ if op == ops.ULT or op == ops.ULE else ops.NE, left, 0)
    if limit == -1 and (op == ops.ULT or op == ops.UGE):
        return build.test(ops.NE if op == ops.ULT else ops.EQ, left, right)
    if left.op == ops.SEXT or left.op == ops.ZEXT:
        narrow = left.args[0]
        kept = narrow.type.wrap(limit) if left.op == ops.SEXT else limit & narrow.type.mask
        if kept == limit:
            return build.with_constant(_for_narrower(op, left), narrow, limit)
    if left.op == ops.SELECT and left.args[1].op == ops.CONST and left.args[2].op == ops.CONST:
        answers = [build.test(op, arm, right) for arm in left.args[1:]]
        return build.select(left.args[0], answers[0], answers[1])
    return _equality(build, op, left, limit, bits) if ops.has(op, ops.EQUALITY) else None


def _equality(build: Builder, op: i64, left: Value, limit: int, bits: int) -> Value | None:
    if limit & ~bits or (limit == 0 and is_never_null(left)):
        return build.constant(I32, int(op == ops.NE))
    if limit != 0:
        # With one bit that may be set, to equal it is not to be zero.
        is_one_bit = bits == limit and bits & (bits - 1) == 0
        return build.with_constant(ops.negated(op), left, 0) if is_one_bit else None
    if left.op == ops.TRUNC and 0 <= possible_bits(left.args[0]) <= left.type.mask:
        return build.with_constant(op, left.args[0], 0)
    is_chosen_truth = bits == 1 and left.type is I32 and left.op in (ops.PHI, ops.SELECT)
    if op == ops.NE and (ops.is_test(left.op) or is_chosen_truth):
        return left
    if ops.is_comparison(left.op):
        return build.test(ops.negated(left.op), left.args[0], left.args[1])
    if left.op == ops.FEQ or left.op == ops.FNE:
        return build.test(ops.FNE if left.op == ops.FEQ else ops.FEQ, left.args[0], left.args[1])
    if has_constant(left, ops.SREM) and left.args[1].number.bit_count() == 1:
        low_bits = build.with_constant(ops.AND, left.args[0], abs(left.args[1].number) - 1)
        return build.with_constant(op, low_bits, 0)
    if left.op == ops.NEG:
        return build.with_constant(op, left.args[0], 0)
    return None


def rewrite_select(build: Builder, value: Value) -> Value | None:
    condition, first, second = value.args[0], value.args[1], value.args[2]
    if condition.op == ops.CONST:
        return first if condition.number else second
    if first is second or second.op == ops.UNDEF:
        return first
    if first.op == ops.UNDEF:
        return second
    if first.op == ops.CONST and second.op == ops.CONST and value.type.is_integer:
        step = first.number - second.number
        if step == 1 or step == -1:
            flag = build.with_constant(ops.NE if step == 1 else ops.EQ, condition, 0)
            least = second if step == 1 else first
            return build.binary(ops.ADD, build.resize(flag, value.type, False), least)
    return None
