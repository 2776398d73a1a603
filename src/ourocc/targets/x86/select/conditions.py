"""Comparisons, and the branches, selects and truth values that read their flags.

A comparison is made again just before each reader, so the flags never live long.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, READ, WRITE, Operand, immediate, register
from ourocc.codegen.carries import lower_half, upper_operands
from ourocc.codegen.machine import BRANCH, pseudo
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.rules.arithmetic import has_constant
from ourocc.ir.types import I32
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import RAX, RDX
from ourocc.targets.x86.select import vocabulary as x
from ourocc.targets.x86.select import x87
from ourocc.targets.x86.select.integers import MUL
from ourocc.targets.x86.select.operands import (
    accessed,
    is_immediate,
    is_in_memory,
    register_or_immediate,
    register_or_memory,
    source,
)
from ourocc.targets.x86.select.vocabulary import Sized, scalar_sse

_CONDITIONS: Final = {
    ops.EQ: x.EQUAL,
    ops.NE: x.NOT_EQUAL,
    ops.SLT: x.LESS,
    ops.SGE: x.NOT_LESS,
    ops.SGT: x.GREATER,
    ops.SLE: x.NOT_GREATER,
    ops.ULT: x.BELOW,
    ops.UGE: x.NOT_BELOW,
    ops.UGT: x.ABOVE,
    ops.ULE: x.NOT_ABOVE,
}
_ADC: Final = Sized("adc")
_SBB: Final = Sized("sbb")
_BT: Final = Sized("bt")
_UCOMIS: Final = scalar_sse("ucomi")
_COMIS: Final = scalar_sse("comi")


def select_branch(selection: Selection, branch: Value) -> None:
    condition = _test_nonzero(selection, branch.args[0])
    selection.add(pseudo(BRANCH)).number = condition


def select_test(selection: Selection, value: Value) -> None:
    """A result that will not be spilled is cleared first, since `set` waits for the rest of it."""
    result = selection.register_of(value)
    is_brief = value.uses == 1 and selection.word.size == 8 and selection.settings.level > 1
    if not value.has(ops.COMPARISON) or not is_brief:
        set_from_flags(selection, _compare(selection, value), result)
        return
    selection.emit(x.MOV.of(4), [immediate(0), register(result, 4)])
    condition = _compare(selection, value)
    if condition > x.GREATER:  # an equality of floats, which takes two flags
        set_from_flags(selection, condition, result)
        return
    step = selection.emit(x.SET[condition], [register(result, 1)])
    step.number, step.roles = x.READS_FLAGS, READ | WRITE


def set_from_flags(selection: Selection, condition: i64, result: i64) -> None:
    """Make `result` 0 or 1."""
    byte = _set_byte(selection, x.EQUAL | condition & 1 if condition > x.GREATER else condition)
    if condition > x.GREATER:
        is_conjunction = condition == x.ORDERED_AND_EQUAL
        parity = _set_byte(selection, x.PARITY ^ 1 if is_conjunction else x.PARITY)
        combine = x.AND if is_conjunction else x.OR
        selection.emit(combine.of(1), [register(parity, 1), register(byte, 1)])
    selection.emit(x.ZERO_EXTEND[1], [register(byte, 1), register(result, 4)])


def _set_byte(selection: Selection, condition: i64) -> i64:
    byte = selection.new_register(I32)
    selection.emit(x.SET[condition], [register(byte, 1)]).number = x.READS_FLAGS
    return byte


def select_choice(selection: Selection, value: Value) -> None:
    if_true, if_false = value.args[1], value.args[2]
    keeps_true = _merit(selection, if_true) > _merit(selection, if_false)
    moved, kept = selection.register_of(if_true), selection.register_of(if_false)
    condition = _test_nonzero(selection, value.args[0])
    if condition == x.ORDERED_AND_EQUAL or (keeps_true and condition <= x.GREATER):
        moved, kept, condition = kept, moved, condition ^ 1
    result, size = selection.register_of(value), max(value.type.size, 4)
    selection.copy(kept, result, value.type)
    for each in [x.NOT_EQUAL, x.PARITY] if condition > x.GREATER else [condition]:
        step = selection.emit(
            x.CMOV[each].of(size), [register(moved, size), register(result, size)]
        )
        step.number = x.READS_FLAGS


def select_carry(selection: Selection, value: Value) -> bool:
    """Select a sum or a difference with `a < b` as one that takes the carry, if it is one."""
    low = lower_half(selection, value)
    if low is not None:
        _select_halves(selection, low, value)
        return True
    for side in range(1 if value.op == ops.SUB else 0, 2):
        test = value.args[side]
        if test.op == ops.ZEXT and test.uses == 1:
            test = test.args[0]
        if test.op == ops.ULT and test.uses == 1 and test.block is selection.block:
            if test.args[1].op != ops.CONST:
                size, result = max(value.type.size, 4), selection.register_of(value)
                other = selection.register_of(value.args[1 - side])
                _compare(selection, test)
                selection.copy(other, result, value.type)
                stem = _ADC if value.op == ops.ADD else _SBB
                step = selection.emit(stem.of(size), [immediate(0), register(result, size)])
                step.number = x.READS_FLAGS
                return True
    return False


def _select_halves(selection: Selection, low: Value, high: Value) -> None:
    size, is_sum = high.type.size, high.op == ops.ADD
    (a, b), (c, d) = low.args, upper_operands(selection, high)
    if is_sum and selection.can_fold_load(c) and not is_immediate(d):
        c, d = d, c
    sources = [source(selection, b, size), source(selection, d, size)]
    results = [selection.operand(low), selection.operand(high)]
    selection.move_into(a, results[0].register)
    selection.move_into(c, results[1].register)
    _sets_flags(selection, x.ADD if is_sum else x.SUB, size, [sources[0], results[0]])
    stem = _ADC if is_sum else _SBB
    selection.emit(stem.of(size), [sources[1], results[1]]).number = x.READS_FLAGS
    selection.skip(low)


def _merit(selection: Selection, arm: Value) -> i64:
    return 0 if not selection.dies_here(arm) else 2 if arm.op == ops.PHI else 1


def _sets_flags(selection: Selection, stem: Sized, size: i64, operands: list[Operand]) -> None:
    selection.emit(stem.of(size), operands).number = x.SETS_FLAGS


def _test_nonzero(selection: Selection, value: Value) -> i64:
    """Set the flags. Returns the condition that holds if `value` is not zero."""
    op, size = value.op, value.type.size
    if ops.is_test(op):
        is_simple = value.args[1].op == ops.CONST and ops.is_comparison(op)
        if value.block is selection.block or value.uses == 1 or is_simple:
            return _compare(selection, value)
    if op == ops.AND and (selection.can_fold(value) or _is_mask_test(selection, value)):
        return _test_bits(selection, value.args[0], value.args[1])
    if (
        (op == ops.SUB or op == ops.XOR)
        and value.args[0].op != ops.CONST
        and _is_only_tested(selection, value)
    ):
        _compare_integers(selection, value.args[0], value.args[1])
    elif selection.can_fold_load(value):
        _sets_flags(selection, x.CMP, size, [immediate(0), accessed(selection, value)])
    else:
        number = selection.register_of(value)
        _sets_flags(selection, x.TEST, size, [register(number, size), register(number, size)])
    return x.NOT_EQUAL


def _is_only_tested(selection: Selection, value: Value) -> bool:
    return value.uses == 1 and value.block is selection.block and not selection.is_wanted(value)


def _is_mask_test(selection: Selection, value: Value) -> bool:
    return is_immediate(value.args[1]) and not selection.is_wanted(value) and value.uses <= 2


def _test_bits(selection: Selection, value: Value, mask: Value) -> i64:
    size = value.type.size
    is_shift = value.op == ops.LSHR or value.op == ops.ASHR
    if mask.is_constant(1) and is_shift and size >= 4 and selection.can_fold(value):
        return _test_one_bit(selection, value.args[0], value.args[1])
    if (
        mask.op == ops.SHL
        and mask.args[0].is_constant(1)
        and size >= 4
        and selection.can_fold(mask)
    ):
        return _test_one_bit(selection, value, mask.args[1])
    if not is_immediate(mask):
        other = register(selection.register_of(mask), size)
        _sets_flags(selection, x.TEST, size, [other, register_or_memory(selection, value, size)])
        return x.NOT_EQUAL
    bits = mask.number
    is_extension = value.op == ops.ZEXT or value.op == ops.SEXT
    if is_extension and 0 <= bits <= value.args[0].type.mask and selection.can_fold(value):
        value = value.args[0]
        size = value.type.size
    operand = register_or_memory(selection, value, size)
    if 0 <= bits <= 0xFF and (size == 1 or operand.kind == MEMORY or selection.word.size == 8):
        size = 1
    elif operand.kind == MEMORY and 0 <= bits <= 0xFF00 and bits & 0xFF == 0 and size > 1:
        size, bits, operand.value = 1, bits >> 8, operand.value + 1
    elif bits >= 0:
        size = min(size, 4)
    if operand.kind != MEMORY:
        operand.size = size
    top = 1 << (8 * int(size) - 1)
    _sets_flags(
        selection, x.TEST, size, [immediate(bits - 2 * top if bits >= top else bits), operand]
    )
    return x.NOT_EQUAL


def _test_one_bit(selection: Selection, value: Value, index: Value) -> i64:
    size = value.type.size
    if index.op == ops.CONST:
        place = immediate(index.number & (8 * size - 1))
    else:
        place = register(selection.register_of(index), size)
    _sets_flags(selection, _BT, size, [place, selection.operand(value)])
    selection.steps[-1].has_folded_slot = True  # on memory it would index a string of bits
    return x.BELOW


def _compare(selection: Selection, test: Value) -> i64:
    op, left, right = test.op, test.args[0], test.args[1]
    size = left.type.size
    if test.has(ops.FLOAT_TEST):
        return _compare_floats(selection, test)
    if test.has(ops.OVERFLOW_TEST):
        return _overflow(selection, test)
    shift = (
        ops.ASHR if test.has(ops.SIGNED_ORDER) else ops.LSHR if test.has(ops.ORDER) else ops.NONE
    )
    if has_constant(left, shift) and right.op == ops.CONST and _is_only_tested(selection, left):
        left, right = _unshifted(selection, op, left, right)
    if right.is_constant(0):
        if ops.has(op, ops.EQUALITY):
            return _test_nonzero(selection, left) ^ (1 if op == ops.EQ else 0)
        if not selection.can_fold_load(left):
            number = selection.register_of(left)
            _sets_flags(selection, x.TEST, size, [register(number, size), register(number, size)])
            return _CONDITIONS[op]
    _compare_integers(selection, left, right)
    return _CONDITIONS[op]


def _unshifted(selection: Selection, op: i64, shift: Value, limit: Value) -> tuple[Value, Value]:
    """x >> k < c just when x < c << k, as where two pointers are subtracted."""
    count = shift.args[1].number
    if not 0 < count < 8 or not 0 <= limit.number < 1 << 23 or shift.type.size < 4:
        return shift, limit
    takes_equal = ops.has(op, ops.IF_LESS) == ops.has(op, ops.IF_EQUAL)  # <= and >
    number = (limit.number + 1 << count) - 1 if takes_equal else limit.number << count
    return shift.args[0], selection.function.module.leaves.constant(shift.type, number)


def _compare_integers(selection: Selection, left: Value, right: Value) -> None:
    size = left.type.size
    if selection.can_fold_load(left):
        operands = [register_or_immediate(selection, right, size), accessed(selection, left)]
    else:
        operands = [source(selection, right, size), selection.operand(left)]
    _sets_flags(selection, x.CMP, size, operands)


def _compare_floats(selection: Selection, test: Value) -> i64:
    """Compares right with left, as "above" is the only order that a NaN makes false."""
    op, left, right = test.op, test.args[0], test.args[1]
    is_order = op == ops.FLT or op == ops.FLE
    signals = is_order and test.flags & ops.QUIET == 0
    if not is_order:
        left, right = right, left
    if is_in_memory(selection, left.type):
        x87.compare(selection, right, left, signals)
    else:
        size = left.type.size
        operands = [register_or_memory(selection, left, size), selection.operand(right)]
        _sets_flags(selection, _COMIS if signals else _UCOMIS, size, operands)
    if is_order:
        return x.ABOVE if op == ops.FLT else x.NOT_BELOW
    if op == ops.UNORDERED:
        return x.PARITY
    return x.ORDERED_AND_EQUAL if op == ops.FEQ else x.UNORDERED_OR_UNEQUAL


def _overflow(selection: Selection, test: Value) -> i64:
    op, left, right = test.op, test.args[0], test.args[1]
    size = left.type.size
    operand = selection.operand(right)
    if op == ops.UMUL_OVERFLOWS:
        selection.move_into(left, RAX)
        _sets_flags(selection, MUL, size, [operand])
        selection.steps[-1].reads = 1 << RAX
        selection.steps[-1].writes = 1 << RAX | 1 << RDX
        return x.OVERFLOW
    scratch = selection.new_register(left.type)
    selection.move_into(left, scratch)
    stem = x.IMUL if op == ops.SMUL_OVERFLOWS else x.SUB if op == ops.SSUB_OVERFLOWS else x.ADD
    _sets_flags(selection, stem, size, [operand, register(scratch, size)])
    return x.BELOW if op == ops.UADD_OVERFLOWS else x.OVERFLOW
