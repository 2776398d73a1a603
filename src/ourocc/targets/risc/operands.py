"""Leaves, addresses, loads and stores, and integers that must fill their registers."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import NO_REGISTER, Label, Operand, memory, register
from ourocc.base.settings import FIXED_ADDRESS, Settings
from ourocc.codegen.machine import PLAIN, READ_THEN_WRITE, Step
from ourocc.codegen.selection import Selection, register_size
from ourocc.elf.records import signed as as_signed
from ourocc.ir import ops
from ourocc.ir.linkage import binds_locally, may_be_null
from ourocc.ir.symbols import THREAD_LOCAL, Symbol
from ourocc.ir.types import I64
from ourocc.ir.values import Value
from ourocc.targets.risc.forms import ZERO
from ourocc.targets.risc.macros import CONSTANT, load_address, load_constant
from ourocc.targets.risc.target import RiscTarget, logarithm

# Small enough that a symbol with this added is still within reach of the code.
_LARGEST_ADDEND: Final = 1 << 20
_LARGEST_DISPLACEMENT: Final = 1 << 60


def is_direct(symbol: Symbol, settings: Settings) -> bool:
    """Whether its address is known without the global offset table."""
    if symbol.has(THREAD_LOCAL) or may_be_null(symbol):
        return False
    return settings.relocation_model == FIXED_ADDRESS or binds_locally(symbol, settings)


def at_label(label: Label, displacement: i64 = 0) -> Operand:
    operand = memory(NO_REGISTER, displacement)
    operand.symbol = label
    return operand


def load_leaf(target: RiscTarget, selection: Selection, leaf: Value, destination: i64) -> None:
    type = leaf.type
    if leaf.op == ops.SLOT:
        load_address(selection, selection.frame_slot(leaf).operand(), destination)
    elif leaf.op == ops.GLOBAL:
        place = at_label(selection.label(leaf))
        if not is_direct(leaf.symbol, selection.settings):
            place.modifier = target.got_modifier
        load_address(selection, place, destination)
    elif type.size == 16 and leaf.number != 0:
        operands = [at_label(selection.output.constant(leaf.number, 16)), register(destination, 16)]
        selection.add(Step(PLAIN, CONSTANT, operands, READ_THEN_WRITE))
    else:
        number = type.unsigned(leaf.number) if type.size < 4 else leaf.number
        load_constant(selection, as_signed(number), register_size(type), destination)


def is_sum(value: Value) -> bool:
    return value.op == ops.OFFSET or value.op == ops.ADD


def leaf_place(selection: Selection, base: Value, displacement: int) -> Operand | None:
    """Memory in the frame or at a symbol, which needs no register."""
    if base.op == ops.SLOT and abs(displacement) < _LARGEST_DISPLACEMENT:
        return selection.frame_slot(base).operand(displacement)
    if base.op == ops.GLOBAL and abs(displacement) < _LARGEST_ADDEND:
        if is_direct(base.symbol, selection.settings):
            return at_label(selection.label(base), displacement)
    return None


def accessed(target: RiscTarget, selection: Selection, access: Value, size: i64) -> Operand:
    """The memory that a LOAD or a STORE touches. The emitter sees to far displacements."""
    pointer, displacement = access.args[0], access.number
    while is_sum(pointer) and pointer.args[1].op == ops.CONST:
        pointer, displacement = pointer.args[0], I64.wrap(displacement + pointer.args[1].number)
    if pointer.op != ops.GLOBAL or target.can_access_symbol(pointer.symbol, displacement, size):
        place = leaf_place(selection, pointer, displacement)
        if place is not None:
            return place
    if displacement == 0 and is_sum(pointer) and not selection.is_wanted(pointer):
        if pointer.block is selection.block or selection.can_fold(pointer):
            place = target.indexed(selection, pointer.args[0], pointer.args[1], size)
            if place is not None:
                return place
    return memory(selection.register_of(pointer), displacement)


def pointed_to(selection: Selection, access: Value) -> Operand:
    """The memory of an atomic operation, as a register alone."""
    base = selection.register_of(access.args[0])
    if not access.has(ops.SCALAR_ACCESS) or access.number == 0:
        return memory(base, 0)
    moved = selection.new_register(I64)
    load_address(selection, memory(base, access.number), moved)
    return memory(moved, 0)


def transfer(
    target: RiscTarget, selection: Selection, is_store: bool, data: Operand, place: Operand
) -> None:
    """Load or store a whole word."""
    selection.emit(target.mover(is_store, False, 8), [data, place]).number = 8


def select_load(target: RiscTarget, selection: Selection, load: Value) -> None:
    load_into(target, selection, load, accessed(target, selection, load, load.type.size))


def load_into(target: RiscTarget, selection: Selection, load: Value, place: Operand) -> None:
    """A step that touches memory has the size as its `number`."""
    type = load.type
    size = max(type.size, 4) if type.is_integer else type.size
    operands = [register(selection.register_of(load), size), place]
    step = selection.emit(target.mover(False, not type.is_integer, type.size), operands)
    step.number, step.detail = type.size, load.access


def select_store(target: RiscTarget, selection: Selection, store: Value) -> None:
    value = store.args[1]
    place = accessed(target, selection, store, value.type.size)
    store_to(target, selection, value, place).detail = store.access


def store_to(target: RiscTarget, selection: Selection, value: Value, place: Operand) -> Step:
    size = value.type.size
    is_float = not value.type.is_integer and not (value.is_constant(0) and size <= 8)
    data = selection.operand(value) if is_float else source(selection, low_bits(value), size)
    step = selection.emit(target.mover(True, is_float, size), [data, place])
    step.number = size
    return step


def low_bits(value: Value) -> Value:
    """For an instruction that reads no more bits than the value's type has."""
    return value.args[0] if value.op == ops.TRUNC else value


def source(selection: Selection, value: Value, size: i64) -> Operand:
    """An integer register, of at least 32 bits, where the zero register may stand."""
    return register(ZERO if value.is_constant(0) else selection.register_of(value), max(size, 4))


def extend_into(
    target: RiscTarget, selection: Selection, value: Value, signed: bool, to: i64
) -> None:
    """Extend a narrow integer to all 64 bits."""
    size = value.type.size
    if selection.can_fold_load(value):
        name = (target.signed_loads if signed else target.unsigned_loads)[logarithm(size)]
        operands = [register(to, 8 if signed else 4), accessed(target, selection, value, size)]
        target.emit(selection, name, operands).number = size
    else:
        target.extend(selection, selection.register_of(low_bits(value)), value.type, signed, to)


def extended(target: RiscTarget, selection: Selection, value: Value, signed: bool) -> i64:
    """A register in which an 8- or 16-bit integer is extended; a wider one is left as it is."""
    if value.is_constant(0):
        return ZERO
    if value.type.size >= 4:
        return selection.register_of(value)
    if not signed and (value.op == ops.CONST or target.leaves_upper_bits_zero(value)):
        return selection.register_of(value)
    number = selection.new_register(I64)
    if value.op == ops.CONST:
        load_constant(selection, value.number, 8, number)
    else:
        extend_into(target, selection, value, signed, number)
    return number


def shift_count(value: Value, bits: i64) -> Value:
    """The instructions mask their counts themselves."""
    if value.op == ops.AND and value.args[1].op == ops.CONST:
        if ~value.args[1].number & int(bits - 1) == 0:
            value = value.args[0]
    return low_bits(value)


def is_constant_shift(value: Value, op: i64) -> bool:
    if value.op != op or value.args[1].op != ops.CONST:
        return False
    return 0 <= value.args[1].number < value.type.bits


def is_worth_comparing_again(selection: Selection, test: Value) -> bool:
    """Whether a branch or a choice should repeat a test, and not read its truth value."""
    is_simple = ops.is_comparison(test.op) and test.args[1].op == ops.CONST
    return test.block is selection.block or test.uses == 1 or is_simple
