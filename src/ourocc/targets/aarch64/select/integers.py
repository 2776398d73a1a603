"""Integer arithmetic and extensions. Narrow types are worked on as 32 bits where that is safe."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, immediate, register
from ourocc.codegen.carries import lower_half, upper_operands
from ourocc.codegen.machine import Step
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import F64, I32, Type
from ourocc.ir.values import Value
from ourocc.targets.aarch64.immediates import is_sum_immediate, pattern_bits
from ourocc.targets.aarch64.registers import vector
from ourocc.targets.aarch64.table import TABLE
from ourocc.targets.risc.forms import keyword_with
from ourocc.targets.risc.macros import load_address
from ourocc.targets.risc.operands import (
    extend_into,
    extended,
    is_constant_shift,
    leaf_place,
    shift_count,
    source,
)
from ourocc.targets.risc.target import RiscTarget, whole

LOGIC: Final = {ops.AND: "and", ops.OR: "orr", ops.XOR: "eor"}
_INVERTED_LOGIC: Final = {ops.AND: "bic", ops.OR: "orn", ops.XOR: "eon"}
_SHIFTS: Final = {ops.SHL: "lsl", ops.LSHR: "lsr", ops.ASHR: "asr", ops.ROTL: "ror"}
_DIVISIONS_AND_PRODUCTS: Final = {
    ops.SDIV: "sdiv",
    ops.SREM: "sdiv",
    ops.UDIV: "udiv",
    ops.UREM: "udiv",
    ops.SMUL_HIGH: "smulh",
    ops.UMUL_HIGH: "umulh",
}
_SIZE_LETTERS: Final = {1: "b", 2: "h", 4: "w"}


def emit(selection: Selection, name: str, operands: list[Operand]) -> Step:
    return selection.emit(TABLE.mnemonic(name), operands)


def general(selection: Selection, value: Value) -> Operand:
    return register(selection.register_of(value), max(value.type.size, 4))


def logical_immediate(value: Value) -> Operand | None:
    """A narrow constant may have any upper bits: it tries both extensions."""
    if value.op == ops.CONST:
        bits = max(value.type.bits, 32)
        if pattern_bits(value.number, bits) >= 0:
            return immediate(value.number)
        if bits > value.type.bits and pattern_bits(value.type.unsigned(value.number), bits) >= 0:
            return immediate(value.type.unsigned(value.number))
    return None


def takes_immediate(user: Value, constant: Value) -> bool:
    op = user.op
    if not constant.type.is_integer:
        return ops.has(op, ops.SHIFT) and constant is user.args[1]
    if op == ops.LOAD or op == ops.STORE or constant is not user.args[-1]:
        return False
    if op == ops.ADD or op == ops.OFFSET or ops.is_comparison(op):
        return is_sum_immediate(constant.number)
    if op == ops.MUL:
        return _is_one_past_a_power(constant.number)
    return ops.has(op, ops.TAKES_COUNT) or (op in LOGIC and logical_immediate(constant) is not None)


def select(target: RiscTarget, selection: Selection, value: Value) -> None:
    op = value.op
    result = general(selection, value)
    if (op == ops.ADD or op == ops.SUB) and (low := lower_half(selection, value)) is not None:
        _halves(selection, low, value)
    elif op == ops.ADD or op == ops.OFFSET or op == ops.SUB:
        _sum(selection, value, result)
    elif op == ops.SEXT or op == ops.ZEXT:
        _extension(target, selection, value, result)
    elif ops.has(op, ops.LOGIC):
        _logic(selection, value, result)
    elif ops.has(op, ops.TAKES_COUNT):
        _shift(target, selection, value, result)
    elif op == ops.MUL:
        _product(selection, value, result)
    elif ops.has(op, ops.DIVISION | ops.HIGH_PRODUCT):
        _divide_or_high_product(selection, value, result)
    elif op == ops.NEG or op == ops.NOT:
        emit(
            selection,
            "neg" if op == ops.NEG else "mvn",
            [result, *shifted(selection, value.args[0])],
        )
    else:
        _count_or_reverse(selection, value, result)


def extend(selection: Selection, narrow: i64, type: Type, signed: bool, to: i64) -> None:
    if signed:
        emit(selection, "sxt" + _SIZE_LETTERS[type.size], [whole(to), register(narrow, 4)])
    else:
        name = "mov" if type is I32 else "uxt" + _SIZE_LETTERS[type.size]
        emit(selection, name, [register(to, 4), register(narrow, 4)])


def _extension(target: RiscTarget, selection: Selection, value: Value, result: Operand) -> None:
    extend_into(target, selection, value.args[0], value.op == ops.SEXT, result.register)
    # 32 bits are written as such, since the upper ones are then taken to be clear.
    selection.steps[-1].operands[0].size = min(selection.steps[-1].operands[0].size, result.size)


def is_folded_shift(selection: Selection, value: Value) -> bool:
    if not value.has(ops.SHIFT) or not is_constant_shift(value, value.op):
        return False
    if value.op != ops.SHL and value.type.size < 4:
        return False
    return value.home.loop is selection.block.loop and not selection.is_wanted(value)


def shifted(selection: Selection, value: Value) -> list[Operand]:
    """A last operand, which may be shifted on its way."""
    if not is_folded_shift(selection, value):
        return [source(selection, value, value.type.size)]
    shift = keyword_with(_SHIFTS[value.op], value.args[1].number)
    return [general(selection, value.args[0]), shift]


def is_folded_extension(selection: Selection, value: Value) -> bool:
    if value.op != ops.SEXT and value.op != ops.ZEXT:
        return False
    if selection.is_alias(value) or selection.is_wanted(value):
        return False
    # An extending load is better still.
    return value.home.loop is selection.block.loop and not selection.can_fold_load(value.args[0])


def summand(selection: Selection, value: Value) -> list[Operand]:
    """The last operand of a sum or a comparison, which may be extended too."""
    inner, amount = value, 0
    if value.op == ops.SHL and is_folded_shift(selection, value) and value.args[1].number <= 4:
        inner, amount = value.args[0], value.args[1].number
    if not is_folded_extension(selection, inner):
        return shifted(selection, value)
    narrow = inner.args[0]
    name = ("sxt" if inner.op == ops.SEXT else "uxt") + _SIZE_LETTERS[narrow.type.size]
    return [general(selection, narrow), keyword_with(name, amount)]


def _is_folded_product(selection: Selection, value: Value) -> bool:
    if value.op != ops.MUL or not selection.can_fold(value):
        return False
    return value.args[1].op != ops.CONST or not _is_one_past_a_power(value.args[1].number)


def _folding_merit(selection: Selection, value: Value) -> i64:
    if _is_folded_product(selection, value):
        return 2
    return 1 if is_folded_shift(selection, value) or is_folded_extension(selection, value) else 0


def _halves(selection: Selection, low: Value, high: Value) -> None:
    size, is_sum = high.type.size, high.op == ops.ADD
    lower = [general(selection, each) for each in [low, *low.args]]
    upper = [source(selection, each, size) for each in upper_operands(selection, high)]
    emit(selection, "adds" if is_sum else "subs", lower)
    emit(selection, "adc" if is_sum else "sbc", [general(selection, high), *upper])
    selection.skip(low)


def _sum(selection: Selection, value: Value, result: Operand) -> None:
    left, right = value.args[0], value.args[1]
    name = "sub" if value.op == ops.SUB else "add"
    if right.op == ops.CONST and -(1 << 24) < right.number < 1 << 24:
        number = -right.number if value.op == ops.SUB else right.number
        place = leaf_place(selection, left, number)
        if place is not None:
            load_address(selection, place, result.register)
            return
        name, magnitude = ("sub", -number) if number < 0 else ("add", number)
        first = general(selection, left)
        if not is_sum_immediate(magnitude):
            partial = selection.new_register(value.type)
            emit(
                selection,
                name,
                [register(partial, result.size), first, immediate(magnitude & ~0xFFF)],
            )
            first, magnitude = register(partial, result.size), magnitude & 0xFFF
        emit(selection, name, [result, first, immediate(magnitude)])
        return
    if value.op != ops.SUB and _folding_merit(selection, left) > _folding_merit(selection, right):
        left, right = right, left
    if _is_folded_product(selection, right):
        prefix, factors = _factors(selection, right)
        name = f"{prefix}m{name}l" if prefix else "m" + name
        emit(selection, name, [result, *factors, general(selection, left)])
    else:
        emit(selection, name, [result, general(selection, left), *summand(selection, right)])


def _is_one_past_a_power(number: int) -> bool:
    return number > 2 and (number - 1) & (number - 2) == 0


def _factors(selection: Selection, product: Value) -> tuple[str, list[Operand]]:
    """Its operands, and `s` or `u` if they are 32-bit integers to be multiplied as 64."""
    left, right = product.args[0], product.args[1]
    is_extended = (left.op == ops.SEXT or left.op == ops.ZEXT) and left.args[0].type is I32
    if is_extended and right.op == left.op and right.args[0].type is I32:
        right = right.args[0]
    elif is_extended and right.op == ops.CONST and _fits_32_bits(right.number, left.op == ops.SEXT):
        right = selection.function.module.leaves.constant(I32, right.number)
    else:
        return "", [general(selection, left), general(selection, right)]
    factors = [general(selection, left.args[0]), general(selection, right)]
    return "s" if left.op == ops.SEXT else "u", factors


def _fits_32_bits(number: int, signed: bool) -> bool:
    return I32.wrap(number) == number if signed else 0 <= number <= I32.mask


def _product(selection: Selection, value: Value, result: Operand) -> None:
    left, right = value.args[0], value.args[1]
    if right.op == ops.CONST and _is_one_past_a_power(right.number):
        number = selection.register_of(left)
        shift = keyword_with("lsl", right.number.bit_length() - 1)
        twice = [register(number, result.size), register(number, result.size)]
        emit(selection, "add", [result, *twice, shift])
        return
    prefix, factors = _factors(selection, value)
    emit(selection, prefix + "mull" if prefix else "mul", [result, *factors])


def _divide_or_high_product(selection: Selection, value: Value, result: Operand) -> None:
    op, size = value.op, result.size
    left, right = selection.register_of(value.args[0]), selection.register_of(value.args[1])
    name = _DIVISIONS_AND_PRODUCTS[op]
    is_remainder = op == ops.SREM or op == ops.UREM
    quotient = selection.new_register(value.type) if is_remainder else result.register
    emit(selection, name, [register(each, size) for each in (quotient, left, right)])
    if is_remainder:
        emit(
            selection, "msub", [result, *[register(each, size) for each in (quotient, right, left)]]
        )


def _logic(selection: Selection, value: Value, result: Operand) -> None:
    op, left, right = value.op, value.args[0], value.args[1]
    if op == ops.AND and right.op == ops.CONST and right.number > 0:
        is_low_mask = right.number & (right.number + 1) == 0
        if is_low_mask and left.op != ops.SHL and is_folded_shift(selection, left):
            lowest, width = left.args[1].number, right.number.bit_length()
            if lowest + width <= value.type.bits:
                field = [immediate(lowest), immediate(width)]
                emit(selection, "ubfx", [result, general(selection, left.args[0]), *field])
                return
    constant = logical_immediate(right)
    if constant is not None:
        emit(selection, LOGIC[op], [result, general(selection, left), constant])
        return
    if _is_folded_not(selection, left) or (
        is_folded_shift(selection, left) and not _is_folded_not(selection, right)
    ):
        left, right = right, left
    name = LOGIC[op]
    if _is_folded_not(selection, right):
        name, right = _INVERTED_LOGIC[op], right.args[0]
    emit(selection, name, [result, general(selection, left), *shifted(selection, right)])


def _is_folded_not(selection: Selection, value: Value) -> bool:
    return value.op == ops.NOT and selection.can_fold(value)


def _shift(target: RiscTarget, selection: Selection, value: Value, result: Operand) -> None:
    op, operand, count = value.op, value.args[0], value.args[1]
    bits = 8 * result.size
    name = _SHIFTS[op]
    if count.op == ops.CONST:
        amount: i64 = (-count.number if op == ops.ROTL else count.number) & int(value.type.bits - 1)
        if op == ops.SHL and is_folded_extension(selection, operand):
            name = "sbfiz" if operand.op == ops.SEXT else "ubfiz"
            operand = operand.args[0]
            rest = [immediate(amount), immediate(min(operand.type.bits, bits - amount))]
        elif op != ops.SHL and value.type.size < 4:
            name = "sbfx" if op == ops.ASHR else "ubfx"
            rest = [immediate(amount), immediate(value.type.bits - amount)]
        else:
            rest = [immediate(amount)]
        emit(
            selection, name, [result, register(selection.register_of(operand), result.size), *rest]
        )
        return
    count = shift_count(count, bits)
    if op == ops.ROTL and count.op == ops.NEG:
        by = selection.register_of(count.args[0])
    elif op == ops.ROTL:
        by = selection.new_register(I32)
        emit(selection, "neg", [register(by, 4), register(selection.register_of(count), 4)])
    else:
        by = selection.register_of(count)
    if op == ops.SHL:
        number = selection.register_of(operand)
    else:
        number = extended(target, selection, operand, op == ops.ASHR)
    emit(selection, name, [result, register(number, result.size), register(by, result.size)])


def _count_or_reverse(selection: Selection, value: Value, result: Operand) -> None:
    op, size = value.op, result.size
    operand = general(selection, value.args[0])
    if op == ops.POPCOUNT:
        lanes = selection.new_register(F64)
        emit(selection, "fmov", [register(lanes, size), operand])
        emit(selection, "cnt", [vector(lanes, 1, 8), vector(lanes, 1, 8)])
        emit(selection, "addv", [register(lanes, 1), vector(lanes, 1, 8)])
        emit(selection, "fmov", [register(result.register, 4), register(lanes, 4)])
    elif op == ops.BSWAP:
        emit(selection, "rev16" if value.type.size == 2 else "rev", [result, operand])
    else:
        if op == ops.CTZ:
            mirrored = selection.new_register(value.type)
            emit(selection, "rbit", [register(mirrored, size), operand])
            operand = register(mirrored, size)
        emit(selection, "clz", [result, operand])
