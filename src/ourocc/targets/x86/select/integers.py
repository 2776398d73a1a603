"""Integer arithmetic and extensions. Narrow types are worked on as 32 bits where that is safe."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import NO_REGISTER, Operand, immediate, memory, register
from ourocc.codegen.machine import Step
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import I32
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import RAX, RCX, RDX
from ourocc.targets.x86.select.operands import (
    LARGEST_DISPLACEMENT,
    address,
    in_space,
    is_immediate,
    is_scaled,
    register_or_memory,
    source,
    sum_as_address,
)
from ourocc.targets.x86.select.vocabulary import (
    ADD,
    AND,
    IMUL,
    LEA,
    MOV,
    OR,
    SIGN_EXTEND_FROM,
    SUB,
    XOR,
    ZERO_EXTEND,
    Sized,
)
from ourocc.targets.x86.table import REP, mnemonic

TWO_ADDRESS: Final = {
    ops.ADD: ADD,
    ops.OFFSET: ADD,
    ops.SUB: SUB,
    ops.AND: AND,
    ops.OR: OR,
    ops.XOR: XOR,
}
_SHIFTS: Final = {
    ops.SHL: Sized("shl"),
    ops.LSHR: Sized("shr"),
    ops.ASHR: Sized("sar"),
    ops.ROTL: Sized("rol"),
}
_ROR: Final = Sized("ror")
_DIVISIONS: Final = [Sized("idiv"), Sized("div")]
MUL: Final = Sized("mul")
_UNARY: Final = {ops.NEG: Sized("neg"), ops.NOT: Sized("not"), ops.BSWAP: Sized("bswap")}
_PHIS_FOLLOWED: Final = 3
_PHIS_SEARCHED: Final = 8


def select(selection: Selection, value: Value) -> None:
    op = value.op
    if op == ops.ADD or op == ops.OFFSET:
        _add(selection, value)
    elif op == ops.MUL:
        _multiply(selection, value)
    elif op == ops.AND and _extension_size(value.args[1]):
        _extend(selection, value, value.args[0], _extension_size(value.args[1]), False)
    elif (op == ops.SUB or op == ops.XOR) and (count := _count_from_top(selection, value)):
        _scan(selection, "bsr", count.args[0], selection.register_of(value))
    elif op == ops.SUB or ops.has(op, ops.LOGIC):
        _two_address(selection, TWO_ADDRESS[op], value)
    elif ops.has(op, ops.TAKES_COUNT):
        _shift(selection, value)
    elif ops.has(op, ops.DIVISION | ops.HIGH_PRODUCT):
        _in_rax_and_rdx(selection, value)
    elif ops.has(op, ops.BIT_COUNT):
        _count_bits(selection, value)
    else:
        result = selection.register_of(value)
        selection.move_into(value.args[0], result)
        if op == ops.BSWAP and value.type.size == 2:
            selection.emit(_SHIFTS[ops.ROTL].of(2), [immediate(8), register(result, 2)])
        else:
            selection.emit(_UNARY[op].of(_width(value)), [register(result, _width(value))])


def _width(value: Value) -> i64:
    return max(value.type.size, 4)


def in_order(selection: Selection, value: Value) -> tuple[Value, Value]:
    """The operand to overwrite, then the other."""
    left, right = value.args[0], value.args[1]
    if value.has(ops.COMMUTES) or value.op == ops.OFFSET:
        if _overwriting_merit(selection, right, value) > _overwriting_merit(selection, left, value):
            return right, left
    return left, right


def _overwriting_merit(selection: Selection, operand: Value, user: Value) -> i64:
    if operand.op == ops.CONST:
        return 0 if is_immediate(operand) or not operand.type.is_integer else 3
    if selection.can_fold_load(operand):
        return 1
    if not selection.dies_here(operand):
        return 2
    if operand.op != ops.PHI:
        return 3
    is_small = len(operand.args) == 2 and len(operand.home.phis) <= _PHIS_SEARCHED
    if is_small and user not in operand.args:
        if any([user in phi.args for phi in operand.home.phis]):
            return 2  # the result goes round as another, and must not take this one's register
    return 4


def _two_address(selection: Selection, stem: Sized, value: Value) -> None:
    left, right = in_order(selection, value)
    width = _width(value)
    result = selection.register_of(value)
    operand = register(result, width) if left is right else source(selection, right, width)
    selection.move_into(left, result)
    selection.emit(stem.of(width), [operand, register(result, width)])


def _add(selection: Selection, value: Value) -> None:
    left, right = value.args[0], value.args[1]
    is_nested = (left.op == ops.ADD or left.op == ops.OFFSET) and selection.can_fold(left)
    if (
        left.op == ops.SLOT
        or (left.op == ops.GLOBAL and right.op == ops.CONST)
        or (is_nested and right.op == ops.CONST and abs(right.number) < LARGEST_DISPLACEMENT)
        or (is_scaled(selection, right) and not selection.can_fold_load(left))
        or (is_scaled(selection, left) and not selection.can_fold_load(right))
    ):
        result = register(selection.register_of(value), _width(value))
        place = sum_as_address(selection, value)
        is_absolute = place.register == NO_REGISTER and place.index == NO_REGISTER
        if is_absolute and place.symbol is not None and selection.settings.is_16_bit:
            # With no register in it, an address has only 16 bits there.
            number = immediate(place.value)
            number.symbol = place.symbol
            selection.emit(MOV.of(result.size), [number, result])
        else:
            selection.emit(LEA.of(result.size), [place, result])
    else:
        _two_address(selection, ADD, value)


def _multiply(selection: Selection, value: Value) -> None:
    left, right = value.args[0], value.args[1]
    if not is_immediate(right):
        _two_address(selection, IMUL, value)
        return
    width = _width(value)
    result = selection.register_of(value)
    factor = right.number
    shift = (factor & -factor).bit_length() - 1 if factor > 0 else 0
    if factor >> shift in (3, 5, 9) and not (shift and selection.settings.for_size):
        operand = memory(selection.register_of(left), 0)
        operand.index = operand.register
        operand.scale = (factor >> shift) - 1
        selection.emit(LEA.of(width), [operand, register(result, width)])
        if shift:
            selection.emit(_SHIFTS[ops.SHL].of(width), [immediate(shift), register(result, width)])
    elif _is_beside_a_power(factor) and not selection.settings.for_size:
        # A cycle sooner than a product, which a hash of bytes waits for on each trip.
        shifted = register(selection.new_register(value.type), width)
        selection.move_into(left, shifted.register)
        selection.emit(
            _SHIFTS[ops.SHL].of(width), [immediate((factor + 1).bit_length() - 1), shifted]
        )
        selection.move_into(left, result)
        if factor & 2:
            selection.emit(_UNARY[ops.NEG].of(width), [register(result, width)])
        selection.emit(ADD.of(width), [register(shifted.register, width), register(result, width)])
    else:
        operand = register_or_memory(selection, left, width)
        selection.emit(IMUL.of(width), [immediate(factor), operand, register(result, width)])


def _is_beside_a_power(factor: int) -> bool:
    return 7 <= factor <= 129 and (factor & (factor + 1) == 0 or (factor - 1) & (factor - 2) == 0)


def _shift(selection: Selection, value: Value) -> None:
    op, count = value.op, value.args[1]
    size = _width(value) if op == ops.SHL else value.type.size
    stem = _SHIFTS[op]
    result = selection.register_of(value)
    if count.op == ops.CONST:
        amount = count.number & (8 * size - 1 if size >= 4 else 31)
        left = size - amount // 8  # bytes
        top = _loaded_part(selection, value, left) if left in (1, 2, 4) else None
        if top is not None:
            _emit_extension(selection, value, top, left, op == ops.ASHR)
            return
        if op == ops.SHL and 1 <= amount <= 3 and not selection.dies_here(value.args[0]):
            index = selection.register_of(value.args[0])
            operand = memory(index if amount == 1 else NO_REGISTER, 0)
            operand.index = index
            operand.scale = 1 if amount == 1 else 1 << amount
            selection.emit(LEA.of(size), [operand, register(result, size)])
            return
        selection.move_into(value.args[0], result)
        selection.emit(stem.of(size), [immediate(amount), register(result, size)])
        return
    # The instruction masks its count.
    mask = 63 if size == 8 else 31
    if count.op == ops.AND and count.args[1].op == ops.CONST and ~count.args[1].number & mask == 0:
        count = count.args[0]
    if op == ops.ROTL and count.op == ops.NEG:
        stem, count = _ROR, count.args[0]
    selection.copy(selection.register_of(count), RCX, I32)
    selection.move_into(value.args[0], result)
    selection.emit(stem.of(size), [register(RCX, 1), register(result, size)])


def _in_rax_and_rdx(selection: Selection, value: Value) -> None:
    op, size = value.op, value.type.size
    left, right = in_order(selection, value)
    operand = register_or_memory(selection, right, size)
    selection.move_into(left, RAX)
    both = 1 << RAX | 1 << RDX
    if op == ops.SMUL_HIGH or op == ops.UMUL_HIGH:
        step = selection.emit((IMUL if op == ops.SMUL_HIGH else MUL).of(size), [operand])
        step.reads = 1 << RAX
    else:
        is_signed = op == ops.SDIV or op == ops.SREM
        if is_signed:
            step = selection.emit(mnemonic("cqto" if size == 8 else "cltd"), [])
            step.reads, step.writes = 1 << RAX, 1 << RDX
        else:
            selection.move_into(selection.function.module.leaves.constant(I32, 0), RDX)
        step = selection.emit(_DIVISIONS[0 if is_signed else 1].of(size), [operand])
        step.reads = both
    step.writes = both
    is_quotient = op == ops.SDIV or op == ops.UDIV
    selection.copy(RAX if is_quotient else RDX, selection.register_of(value), value.type)
    low = selection.previous()
    if (
        ops.has(op, ops.HIGH_PRODUCT)
        and low is not None
        and low.op == ops.MUL
        and low.args == value.args
    ):
        selection.copy(RAX, selection.register_of(low), value.type)
        selection.skip(low)


def _count_bits(selection: Selection, value: Value) -> None:
    size = value.type.size
    result = selection.register_of(value)
    stem = "bsr" if value.op == ops.CLZ else "bsf" if value.op == ops.CTZ else "popcnt"
    step = _scan(selection, stem, value.args[0], result)
    if value.op == ops.CTZ:
        step.prefixes = REP  # tzcnt, where there is one
    elif value.op == ops.CLZ:
        selection.emit(XOR.of(size), [immediate(8 * size - 1), register(result, size)])


def _scan(selection: Selection, stem: str, bits: Value, result: i64) -> Step:
    """In place, as these instructions wait for their destination's old value anyway."""
    size = bits.type.size
    selection.move_into(bits, result)
    operands = [register(result, size), register(result, size)]
    return selection.emit(mnemonic(stem + ("q" if size == 8 else "l")), operands)


def _count_from_top(selection: Selection, value: Value) -> Value | None:
    """The CLZ in `31 - clz x` or `clz x ^ 31`, which are the place of the highest bit."""
    top, count = value.args if value.op == ops.SUB else value.args[::-1]
    if top.op != ops.CONST or count.op != ops.CLZ or not selection.can_fold(count):
        return None
    return count if top.number == count.type.bits - 1 else None


def _extension_size(mask: Value) -> i64:
    if mask.op != ops.CONST:
        return 0
    number = mask.number
    return 1 if number == 0xFF else 2 if number == 0xFFFF else 4 if number == 0xFFFFFFFF else 0


def select_extension(selection: Selection, value: Value) -> None:
    _extend(selection, value, value.args[0], value.args[0].type.size, value.op == ops.SEXT)


def _extend(selection: Selection, value: Value, narrow: Value, size: i64, signed: bool) -> None:
    operand = _loaded_part(selection, narrow, size) or register_or_memory(selection, narrow, size)
    _emit_extension(selection, value, operand, size, signed)


def _loaded_part(selection: Selection, value: Value, size: i64) -> Operand | None:
    """The memory that has its low `size` bytes, if it is a load that is shifted down by bytes."""
    if value.op == ops.TRUNC and value.uses == 1:
        value = value.args[0]
    if value.op != ops.LSHR and value.op != ops.ASHR:
        return None
    load, count = value.args[0], value.args[1]
    if value.uses != 1 or count.op != ops.CONST or not selection.can_fold_load(load):
        return None
    if count.number & 7 or not 0 < count.number <= 8 * (load.type.size - size):
        return None
    place = address(selection, load.args[0], load.number + count.number // 8)
    return in_space(place, load.access.space)


def _emit_extension(
    selection: Selection, value: Value, operand: Operand, size: i64, signed: bool
) -> None:
    width = _width(value) if signed else 4
    move = SIGN_EXTEND_FROM[size].of(width) if signed else ZERO_EXTEND[size]
    selection.emit(move, [operand, register(selection.register_of(value), width)])


def leaves_upper_bits_zero(value: Value, depth: i64 = 0) -> bool:
    """An instruction that writes 32 bits clears the rest, and narrow loads extend."""
    op = value.op
    if op == ops.LOAD or op == ops.CONST:
        return True
    if op == ops.PHI:
        if depth == _PHIS_FOLLOWED or len(value.args) > 8:
            return False
        return all(
            [each is value or leaves_upper_bits_zero(each, depth + 1) for each in value.args]
        )
    if value.type is not I32:
        return False
    return ops.has(op, ops.INTEGER_ARITHMETIC | ops.TEST) or op in (ops.SEXT, ops.ZEXT, ops.SELECT)
