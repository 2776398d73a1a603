"""Comparisons, and the branches, choices and truth values that read their flags.

A comparison is made again just before each reader, so the flags never live long.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, Operand, immediate, register
from ourocc.codegen.machine import BRANCH, NO_MNEMONIC, Step
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.values import Value
from ourocc.targets.aarch64.immediates import is_sum_immediate, pattern_bits
from ourocc.targets.aarch64.keywords import CONDITIONS
from ourocc.targets.aarch64.select.integers import emit, general, shifted, summand
from ourocc.targets.risc.forms import ZERO, keyword
from ourocc.targets.risc.operands import (
    extended,
    is_constant_shift,
    is_worth_comparing_again,
    source,
)
from ourocc.targets.risc.target import RiscTarget

_NAMES: Final = CONDITIONS.split()
_NOT_EQUAL: Final = 1
# After the sixteen conditions of the flags, each with its opposite.
IS_ZERO: Final = 16
BIT_CLEAR: Final = 18
# For each test, from EQ on.
_CONDITION_OF: Final = {
    op: _NAMES.index(name)
    for op, name in {
        ops.EQ: "eq",
        ops.NE: "ne",
        ops.SLT: "lt",
        ops.SGE: "ge",
        ops.SGT: "gt",
        ops.SLE: "le",
        ops.ULT: "cc",
        ops.UGE: "cs",
        ops.UGT: "hi",
        ops.ULE: "ls",
        ops.FEQ: "eq",
        ops.FNE: "ne",
        ops.FLT: "mi",
        ops.FLE: "ls",
        ops.UNORDERED: "vs",
        ops.SADD_OVERFLOWS: "vs",
        ops.UADD_OVERFLOWS: "cs",
        ops.SSUB_OVERFLOWS: "vs",
    }.items()
}


def select_branch(target: RiscTarget, selection: Selection, branch: Value) -> None:
    value = branch.args[0]
    is_set: i64 = 1
    operands: list[Operand] = []
    is_with_zero = ops.is_comparison(value.op) and value.args[1].is_constant(0)
    if is_with_zero and value.has(ops.EQUALITY):
        value, is_set = value.args[0], 1 if value.op == ops.NE else 0
        is_with_zero = False
    if is_with_zero and (value.op == ops.SLT or value.op == ops.SGE):
        condition = BIT_CLEAR + (value.op == ops.SLT)
        operands = [general(selection, value.args[0]), immediate(value.args[0].type.bits - 1)]
    elif _is_sign_test(value):
        condition = BIT_CLEAR + (is_set ^ (value.op == ops.SGT))
        operands = [general(selection, value.args[0]), immediate(value.args[0].type.bits - 1)]
    elif _is_mask(selection, value) and _only_bit(value.args[1]) >= 0:
        condition = BIT_CLEAR + is_set
        operands = _bit_of(selection, value.args[0], _only_bit(value.args[1]))
    elif _sets_flags(selection, value):
        condition = _test_nonzero(target, selection, value) ^ is_set ^ 1
    else:
        condition = IS_ZERO + is_set
        operands = [register(extended(target, selection, value, False), max(value.type.size, 4))]
    selection.add(Step(BRANCH, NO_MNEMONIC, operands, READ)).number = condition


def _is_sign_test(value: Value) -> bool:
    return (value.op == ops.SGT or value.op == ops.SLE) and value.args[1].is_constant(-1)


def _only_bit(mask: Value) -> int:
    bits = mask.type.unsigned(mask.number)
    return bits.bit_length() - 1 if mask.op == ops.CONST and bits & (bits - 1) == 0 else -1


def _bit_of(selection: Selection, value: Value, bit: int) -> list[Operand]:
    if is_constant_shift(value, ops.LSHR) or is_constant_shift(value, ops.ASHR):
        if selection.can_fold(value) and bit + value.args[1].number < value.type.bits:
            value, bit = value.args[0], bit + value.args[1].number
    return [general(selection, value), immediate(bit)]


def _is_mask(selection: Selection, value: Value) -> bool:
    if value.op != ops.AND or selection.is_wanted(value):
        return False
    return selection.can_fold(value) or (value.args[1].op == ops.CONST and value.uses <= 2)


def _sets_flags(selection: Selection, value: Value) -> bool:
    """Whether the flags tell if it is zero for less than it takes to compute it."""
    if ops.is_test(value.op):
        return is_worth_comparing_again(selection, value)
    return _is_mask(selection, value) and (value.type.size >= 4 or value.args[1].op == ops.CONST)


def _test_nonzero(target: RiscTarget, selection: Selection, value: Value) -> i64:
    """Set the flags. Returns the condition that holds if `value` is not zero."""
    type = value.type
    if not _sets_flags(selection, value):
        if type.size < 4:
            emit(selection, "tst", [general(selection, value), immediate(type.mask)])
        else:
            emit(selection, "cmp", [general(selection, value), immediate(0)])
        return _NOT_EQUAL
    if value.op != ops.AND:
        return _compare(target, selection, value)
    left, mask = value.args[0], value.args[1]
    bits = type.unsigned(mask.number) if type.size < 4 else mask.number
    if mask.op == ops.CONST and pattern_bits(bits, max(type.bits, 32)) >= 0:
        emit(selection, "tst", [general(selection, left), immediate(bits)])
    else:
        emit(selection, "tst", [general(selection, left), *shifted(selection, mask)])
    return _NOT_EQUAL


def _compare(target: RiscTarget, selection: Selection, test: Value) -> i64:
    op, left, right = test.op, test.args[0], test.args[1]
    type = left.type
    if ops.has(op, ops.FLOAT_TEST):
        signals = (op == ops.FLT or op == ops.FLE) and test.flags & ops.QUIET == 0
        other = keyword("0.0") if right.is_constant(0) else selection.operand(right)
        emit(selection, "fcmpe" if signals else "fcmp", [selection.operand(left), other])
    elif ops.has(op, ops.OVERFLOW_TEST):
        name = "cmp" if op == ops.SSUB_OVERFLOWS else "cmn"
        emit(selection, name, [general(selection, left), general(selection, right)])
    elif ops.has(op, ops.EQUALITY) and right.is_constant(0):
        return _test_nonzero(target, selection, left) ^ (op == ops.EQ)
    else:
        signed, size = ops.has(op, ops.SIGNED_ORDER), max(type.size, 4)
        number = right.number if signed or type.size >= 4 else type.unsigned(right.number)
        if right.op == ops.CONST and is_sum_immediate(number):
            others = [immediate(number)]
        elif type.size < 4:
            others = [register(extended(target, selection, right, signed), size)]
        else:
            others = summand(selection, right)
        first = extended(target, selection, left, signed)
        if first == ZERO:
            first = selection.register_of(left)
        emit(selection, "cmp", [register(first, size), *others])
    return _CONDITION_OF[op]


def select_test(target: RiscTarget, selection: Selection, value: Value) -> None:
    condition = _compare(target, selection, value)
    emit(selection, "cset", [general(selection, value), keyword(_NAMES[condition])])


def _variation(selection: Selection, arm: Value) -> tuple[str, Value | None]:
    """The instruction that makes this arm as it chooses, and what from; None stands for zero."""
    if arm.is_constant(1) or arm.is_constant(-1):
        return "csinc" if arm.number == 1 else "csinv", None
    if (arm.op == ops.NEG or arm.op == ops.NOT) and selection.can_fold(arm):
        return "csneg" if arm.op == ops.NEG else "csinv", arm.args[0]
    if arm.op == ops.ADD and arm.args[1].is_constant(1) and selection.can_fold(arm):
        return "csinc", arm.args[0]
    return "csel", arm


def select_choice(target: RiscTarget, selection: Selection, value: Value) -> None:
    first, second, size = value.args[1], value.args[2], value.type.size
    is_swapped = False
    if value.type.is_float:
        name, arms = "fcsel", [selection.operand(first), selection.operand(second)]
    else:
        is_swapped = _variation(selection, second)[0] == "csel" != _variation(selection, first)[0]
        if is_swapped:
            first, second = second, first
        name, other = _variation(selection, second)
        last = register(ZERO, max(size, 4)) if other is None else source(selection, other, size)
        arms = [source(selection, first, size), last]
    condition = _test_nonzero(target, selection, value.args[0]) ^ is_swapped
    emit(selection, name, [general(selection, value), *arms, keyword(_NAMES[condition])])
