"""Integer arithmetic and extensions. Narrow types are worked on as 32 bits where that is safe."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, immediate
from ourocc.codegen.machine import Step
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.bits import possible_bits
from ourocc.ir.types import I8, I32, I64, Type
from ourocc.ir.values import Value
from ourocc.targets.risc.macros import load_address
from ourocc.targets.risc.operands import (
    extend_into,
    extended,
    is_constant_shift,
    leaf_place,
    low_bits,
    shift_count,
    source,
)
from ourocc.targets.risc.target import RiscTarget, whole
from ourocc.targets.riscv.constants import is_small
from ourocc.targets.riscv.table import TABLE

# From ADD on, for operations on two registers.
_NAMES: Final = {
    ops.SUB: "sub",
    ops.MUL: "mul",
    ops.SDIV: "div",
    ops.UDIV: "divu",
    ops.SREM: "rem",
    ops.UREM: "remu",
    ops.SMUL_HIGH: "mulh",
    ops.UMUL_HIGH: "mulhu",
    ops.AND: "and",
    ops.OR: "or",
    ops.XOR: "xor",
    ops.SHL: "sll",
    ops.LSHR: "srl",
    ops.ASHR: "sra",
    ops.ROTL: "rol",
}
_INVERTED_LOGIC: Final = {ops.AND: "andn", ops.OR: "orn", ops.XOR: "xnor"}
_COUNTS: Final = {ops.CLZ: "clz", ops.CTZ: "ctz", ops.POPCOUNT: "cpop"}


def emit(selection: Selection, name: str, operands: list[Operand]) -> Step:
    return selection.emit(TABLE.mnemonic(name), operands)


def compute(selection: Selection, name: str, operands: list[Operand]) -> Operand:
    """Emit an instruction whose result goes to a new register."""
    number = selection.new_register(I64)
    emit(selection, name, [whole(number), *operands])
    return whole(number)


def low(selection: Selection, value: Value) -> Operand:
    """For an instruction that reads no more bits than the value's type has."""
    return source(selection, low_bits(value), 8)


def fits_32_bits(value: Value) -> bool:
    """Whether a 64-bit integer is the sign extension of its low half."""
    if is_constant_shift(value, ops.ASHR) and value.args[1].number >= 32:
        return True
    return 0 <= possible_bits(value) <= I32.largest


def takes_immediate(user: Value, constant: Value) -> bool:
    op = user.op
    if not constant.type.is_integer or constant is not user.args[-1]:
        return False
    if op == ops.MUL:
        return _is_beside_a_power(constant.number)
    has_form = op == ops.ADD or op == ops.OFFSET or ops.has(op, ops.LOGIC | ops.TAKES_COUNT)
    return has_form and is_small(constant.number)


def _suffix(value: Value) -> str:
    return "" if value.type is I64 else "w"


def select(target: RiscTarget, selection: Selection, features: set[str], value: Value) -> None:
    op, operand = value.op, value.args[0]
    result = whole(selection.register_of(value))
    if op == ops.ADD or op == ops.OFFSET:
        _sum(selection, features, value, result)
    elif op == ops.TRUNC:
        emit(selection, "sext.w", [result, selection.operand(operand)])
    elif op == ops.SEXT or op == ops.ZEXT:
        extend_into(target, selection, operand, op == ops.SEXT, result.register)
    elif ops.has(op, ops.LOGIC):
        _logic(selection, features, value, result)
    elif ops.has(op, ops.TAKES_COUNT):
        _shift(target, selection, value, result)
    elif op == ops.MUL and value.args[1].op == ops.CONST and takes_immediate(value, value.args[1]):
        factor, number = value.args[1].number, selection.register_of(low_bits(operand))
        is_above = (factor - 1) & (factor - 2) == 0
        amount = immediate(factor.bit_length() - is_above)
        shifted = compute(selection, "slli", [whole(number), amount])
        name = ("add" if is_above else "sub") + _suffix(value)
        emit(selection, name, [result, shifted, whole(number)])
    elif ops.has(op, ops.RING | ops.DIVISION | ops.HIGH_PRODUCT):
        operands = [result, low(selection, operand), low(selection, value.args[1])]
        emit(selection, _NAMES[op] + _suffix(value), operands)
    elif op == ops.NOT:
        emit(selection, "not", [result, selection.operand(operand)])
    elif op != ops.BSWAP:
        emit(selection, _COUNTS.get(op, "neg") + _suffix(value), [result, low(selection, operand)])
    elif value.type is I64:
        emit(selection, "rev8", [result, low(selection, operand)])
    else:
        swapped = compute(selection, "rev8", [low(selection, operand)])
        emit(selection, "srai", [result, swapped, immediate(32)])


def _is_beside_a_power(number: int) -> bool:
    is_beside = (number - 1) & (number - 2) == 0 or number & (number + 1) == 0
    return is_beside and 2 < number < 1 << 31


def extend(
    selection: Selection, features: set[str], narrow: i64, type: Type, signed: bool, to: i64
) -> None:
    letter = "b" if type is I8 else "w" if type is I32 else "h"
    needs = "i" if type is (I32 if signed else I8) else "zba" if type is I32 else "zbb"
    if needs in features:
        emit(selection, ("sext." if signed else "zext.") + letter, [whole(to), whole(narrow)])
    else:
        _field(selection, whole(narrow), 64 - type.bits, 64 - type.bits, signed, whole(to))


def _field(
    selection: Selection, value: Operand, up: i64, down: i64, signed: bool, result: Operand
) -> None:
    """Shift left and then right. Both steps are in one register, so that they compress."""
    emit(selection, "slli", [result, value, immediate(up)])
    name = "srai" if signed else "srli"
    emit(selection, name, [whole(result.register), whole(result.register), immediate(down)])


def _sum(selection: Selection, features: set[str], value: Value, result: Operand) -> None:
    left, right = value.args[0], value.args[1]
    if right.op == ops.CONST:
        place = leaf_place(selection, left, right.number)
        if place is not None:
            load_address(selection, place, result.register)
            return
        if is_small(right.number):
            operands = [result, low(selection, left), immediate(right.number)]
            emit(selection, "addi" + _suffix(value), operands)
            return
    name = "add" + _suffix(value)
    if "zba" in features and value.type is I64:
        if not is_constant_shift(left, ops.SHL):
            left, right = right, left
        if is_constant_shift(left, ops.SHL) and 1 <= left.args[1].number <= 3:
            name, left = f"sh{left.args[1].number}add", left.args[0]
    emit(selection, name, [result, low(selection, left), low(selection, right)])


def _logic(selection: Selection, features: set[str], value: Value, result: Operand) -> None:
    op, left, right = value.op, value.args[0], value.args[1]
    name, mask = _NAMES[op], right.number
    if right.op == ops.CONST:
        if is_small(mask):
            is_narrowing = op == ops.AND and mask >= 0
            operand = low(selection, left) if is_narrowing else selection.operand(left)
            emit(selection, name + "i", [result, operand, immediate(mask)])
            return
        if op == ops.AND and mask > 0 and mask & (mask + 1) == 0 and selection.block.loop is None:
            _low_bits(selection, left, mask.bit_length(), result)
            return
    if "zbb" in features:
        if left.op == ops.NOT:
            left, right = right, left
        if right.op == ops.NOT and selection.can_fold(right):
            name, right = _INVERTED_LOGIC[op], right.args[0]
    emit(selection, name, [result, selection.operand(left), selection.operand(right)])


def _low_bits(selection: Selection, value: Value, count: i64, result: Operand) -> None:
    lowest: i64 = 0
    if is_constant_shift(value, ops.LSHR) or is_constant_shift(value, ops.ASHR):
        if value.args[1].number + count <= value.type.bits and selection.can_fold(value):
            value, lowest = value.args[0], value.args[1].number
    _field(selection, low(selection, value), 64 - count - lowest, 64 - count, False, result)


def _shift(target: RiscTarget, selection: Selection, value: Value, result: Operand) -> None:
    op, operand, count = value.op, value.args[0], value.args[1]
    type = value.type
    name, suffix = _NAMES[op], _suffix(value)
    amount: i64 = (-count.number if op == ops.ROTL else count.number) & int(type.bits - 1)
    if count.op == ops.CONST and op == ops.SHL:
        narrow, bits = _low_bits_of(selection, operand)
        if 0 < bits < type.bits - amount:
            _field(selection, low(selection, narrow), 64 - bits, 64 - bits - amount, False, result)
            return
    if op == ops.SHL or type.size >= 4:
        first = low(selection, operand)
    else:
        first = whole(extended(target, selection, operand, op == ops.ASHR))
    if count.op == ops.CONST:
        name = ("ror" if op == ops.ROTL else name) + "i"
        if suffix and operand.op != ops.TRUNC and _needs_no_wrapping(op, operand, amount):
            suffix = ""  # which compresses
        emit(selection, name + suffix, [result, first, immediate(amount)])
    else:
        by = selection.operand(shift_count(count, max(type.bits, 32)))
        emit(selection, name + suffix, [result, first, by])


def _needs_no_wrapping(op: i64, operand: Value, amount: int) -> bool:
    """Whether a 64-bit shift of an extended 32-bit value leaves an extended one."""
    if op == ops.ASHR or op == ops.ROTL:
        return op == ops.ASHR
    bits = possible_bits(operand) if operand.type is I32 else -1
    return bits >= 0 and (op == ops.LSHR or bits << amount <= I32.largest)


def _low_bits_of(selection: Selection, value: Value) -> tuple[Value, i64]:
    """What a mask or a zero extension keeps the low bits of, and how many; 0 for anything that
    a shift does not gain by folding.
    """
    while value.op == ops.ZEXT and selection.is_alias(value) and value.uses == 1:
        value = value.args[0]
    if (value.op != ops.ZEXT and value.op != ops.AND) or not selection.can_fold(value):
        return value, 0
    inner = value.args[0]
    if value.op == ops.ZEXT:
        return inner, 0 if selection.can_fold_load(inner) else inner.type.bits
    mask = value.args[1].number if value.args[1].op == ops.CONST else 0
    return inner, mask.bit_length() if mask > 0x7FF and mask & (mask + 1) == 0 else 0
