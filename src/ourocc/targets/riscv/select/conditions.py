"""Comparisons, as branches, as choices and as truth values."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, Operand, immediate
from ourocc.codegen.machine import BRANCH, NO_MNEMONIC, Step
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.values import Value
from ourocc.targets.risc.forms import ZERO, symbolic
from ourocc.targets.risc.macros import Bundle
from ourocc.targets.risc.operands import extended, is_worth_comparing_again
from ourocc.targets.risc.target import RiscTarget, whole
from ourocc.targets.riscv.constants import is_small
from ourocc.targets.riscv.select.floats import compare
from ourocc.targets.riscv.select.integers import compute, emit, low

# The conditions of branches.
_EQUAL: Final = 0
_NOT_EQUAL: Final = 1
_LESS: Final = 2
_NOT_LESS: Final = 3
_BELOW: Final = 4


def _condition_of(op: i64) -> tuple[i64, bool]:
    """For a comparison: the condition, and whether its operands change places."""
    if ops.has(op, ops.EQUALITY):
        return _EQUAL if op == ops.EQ else _NOT_EQUAL, False
    is_mirrored = ops.has(op, ops.IF_LESS) == ops.has(op, ops.IF_EQUAL)
    below = _BELOW if ops.has(op, ops.UNSIGNED_ORDER) else _LESS
    return below + ops.has(op, ops.IF_EQUAL), is_mirrored


def _operand(target: RiscTarget, selection: Selection, test: Value, index: i64) -> Operand:
    return whole(extended(target, selection, test.args[index], test.has(ops.SIGNED_ORDER)))


def _condition(target: RiscTarget, selection: Selection, value: Value) -> tuple[i64, list[Operand]]:
    """The condition and operands of a branch that is taken if `value` is not zero."""
    op = value.op
    if op == ops.AND and value.args[1].op == ops.CONST and selection.can_fold(value):
        # A mask that no instruction holds: shift the other bits out.
        mask = value.type.unsigned(value.args[1].number)
        if not is_small(mask) and (mask & (mask - 1) == 0 or mask & (mask + 1) == 0):
            operands = [low(selection, value.args[0]), immediate(64 - mask.bit_length())]
            shifted = compute(selection, "slli", operands)
            return _NOT_EQUAL if mask & 1 else _LESS, [shifted, whole(ZERO)]
    is_with_zero = ops.is_comparison(op) and value.args[1].is_constant(0)
    if not ops.is_test(op) or not (is_with_zero or is_worth_comparing_again(selection, value)):
        return _NOT_EQUAL, [whole(extended(target, selection, value, False)), whole(ZERO)]
    if not ops.is_comparison(op):
        truth = selection.new_register(value.type)
        is_inverted = compare(selection, value, truth)
        return _EQUAL if is_inverted else _NOT_EQUAL, [whole(truth), whole(ZERO)]
    if ops.has(op, ops.EQUALITY) and is_with_zero:
        condition, operands = _condition(target, selection, value.args[0])
        return condition ^ (op == ops.EQ), operands
    if (op == ops.SGT or op == ops.SLE) and value.args[1].is_constant(-1):
        operands = [_operand(target, selection, value, 0), whole(ZERO)]
        return _NOT_LESS if op == ops.SGT else _LESS, operands
    operands = [_operand(target, selection, value, 0), _operand(target, selection, value, 1)]
    condition, is_mirrored = _condition_of(op)
    return condition, operands[::-1] if is_mirrored else operands


def select_branch(target: RiscTarget, selection: Selection, branch: Value) -> None:
    condition, operands = _condition(target, selection, branch.args[0])
    selection.add(Step(BRANCH, NO_MNEMONIC, operands, READ | READ << 2)).number = condition


def select_choice(target: RiscTarget, selection: Selection, value: Value) -> None:
    """A branch over one move."""
    moved, kept = value.args[1], value.args[2]
    condition, operands = _condition(target, selection, value.args[0])
    if _merit(selection, moved) > _merit(selection, kept):
        moved, kept, condition = kept, moved, condition ^ 1
    result, past = selection.register_of(value), selection.output.streamer.temporary()
    is_constant = moved.op == ops.CONST
    source = 0 if is_constant else selection.register_of(moved)
    selection.move_into(kept, result)
    bundle = Bundle(selection)
    emit(selection, target.branches[condition ^ 1], [*operands, symbolic(past, 0, 0)])
    if is_constant:
        selection.move_into(moved, result)
    else:
        emit(selection, "mv" if value.type.is_integer else "fmv.d", [whole(result), whole(source)])
    bundle.place(selection, past)
    bundle.close(selection, [])


def _merit(selection: Selection, arm: Value) -> i64:
    """Of being the arm that the result starts as."""
    if arm.op == ops.CONST or not selection.dies_here(arm):
        return 0
    return 2 if arm.op == ops.PHI else 1


def select_test(target: RiscTarget, selection: Selection, value: Value) -> None:
    op, right = value.op, value.args[1]
    result = selection.register_of(value)
    if not ops.is_comparison(op):
        is_inverted = compare(selection, value, result)
    else:
        is_signed = ops.has(op, ops.SIGNED_ORDER)
        number = (
            right.number if is_signed or right.type.size >= 4 else right.type.unsigned(right.number)
        )
        left = _operand(target, selection, value, 0)
        if ops.has(op, ops.EQUALITY):
            if right.op != ops.CONST or not is_small(-number):
                left = compute(selection, "sub", [left, _operand(target, selection, value, 1)])
            elif number:
                left = compute(selection, "addi", [left, immediate(-number)])
            emit(selection, "seqz" if op == ops.EQ else "snez", [whole(result), left])
            return
        condition, is_mirrored = _condition_of(op)
        is_inverted = condition & 1 != 0
        # x > c is not x < c + 1. The largest unsigned c has been folded away.
        if right.op == ops.CONST and is_small(number + is_mirrored) and (is_signed or number != -1):
            operands = [left, immediate(number + is_mirrored)]
            is_inverted = is_inverted != is_mirrored
        else:
            other = _operand(target, selection, value, 1)
            operands = [other, left] if is_mirrored else [left, other]
        emit(selection, "slt" if is_signed else "sltu", [whole(result), *operands])
    if is_inverted:
        emit(selection, "xori", [whole(result), whole(result), immediate(1)])
