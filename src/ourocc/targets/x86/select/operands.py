"""Addresses, immediates and folded loads."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import (
    NO_REGISTER,
    READ,
    WRITE,
    Label,
    Operand,
    immediate,
    memory,
    register,
)
from ourocc.base.settings import FIXED_ADDRESS, SHARED_LIBRARY, Settings
from ourocc.codegen.machine import duplicate
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.details import SEGMENT_FS
from ourocc.ir.linkage import binds_locally, is_large, may_be_null
from ourocc.ir.symbols import THREAD_LOCAL, Symbol
from ourocc.ir.types import F80, Type
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import FS, GS, RIP
from ourocc.targets.x86.relocations import GOT, GOTOFF, GOTPCREL
from ourocc.targets.x86.select.vocabulary import LEA, MOV, MOV_FLOAT, MOVAPS, fits_32_bits
from ourocc.targets.x86.table import mnemonic

# Small enough that a symbol's address or a frame offset can be added without overflow.
LARGEST_DISPLACEMENT: Final = 1 << 24
_LARGEST_FROM_REGISTER: Final = (1 << 31) - 4096  # with room for the parts of a wide value


def is_far(symbol: Symbol, settings: Settings) -> bool:
    """Whether its address may take all 64 bits, and lie at any distance from the code."""
    return settings.code_model != "" and (
        settings.code_model == "large" or is_large(symbol, settings)
    )


def is_direct(symbol: Symbol, settings: Settings, word: Type) -> bool:
    """Whether a displacement reaches it, without the global offset table."""
    if symbol.has(THREAD_LOCAL) or is_far(symbol, settings):
        return False
    if settings.relocation_model == FIXED_ADDRESS or binds_locally(symbol, settings):
        return True
    # A 64-bit executable gets its own copy of a library's variable.
    is_executable = settings.relocation_model != SHARED_LIBRARY and word.size == 8
    return is_executable and not symbol.is_function and not may_be_null(symbol)


def _is_sum(value: Value) -> bool:
    return value.op == ops.OFFSET or value.op == ops.ADD


def _without_constant(value: Value, displacement: int) -> tuple[Value, int]:
    while _is_sum(value) and value.args[1].op == ops.CONST:
        total = displacement + value.args[1].number
        if not -LARGEST_DISPLACEMENT < total < LARGEST_DISPLACEMENT:
            break
        value, displacement = value.args[0], total
    return value, displacement


def is_scaled(selection: Selection, value: Value) -> bool:
    """Whether it is a shift that an address can do instead."""
    if value.op != ops.SHL or value.args[1].op != ops.CONST or not 1 <= value.args[1].number <= 3:
        return False
    return not selection.is_wanted(value)


def address(selection: Selection, pointer: Value, displacement: int = 0) -> Operand:
    if not -LARGEST_DISPLACEMENT < displacement < LARGEST_DISPLACEMENT:
        if abs(displacement) < _LARGEST_FROM_REGISTER and not ops.is_leaf(pointer.op):
            return memory(selection.register_of(pointer), displacement)
        distance = selection.function.module.leaves.constant(pointer.type, displacement)
        return _indexed(selection, pointer, distance, 0)
    pointer, displacement = _without_constant(pointer, displacement)
    if _is_sum(pointer) and not selection.is_wanted(pointer):
        is_into_array = (
            pointer.args[0].op in (ops.GLOBAL, ops.SLOT)
            and pointer.home.loop is selection.block.loop
        )
        if pointer.block is selection.block or selection.can_fold(pointer) or is_into_array:
            return _indexed(selection, pointer.args[0], pointer.args[1], displacement)
    return _based(selection, pointer, displacement, False)


def sum_as_address(selection: Selection, value: Value) -> Operand:
    """For `lea`: the address that equals an ADD or an OFFSET."""
    left, right = value.args[0], value.args[1]
    if right.op == ops.CONST and -LARGEST_DISPLACEMENT < right.number < LARGEST_DISPLACEMENT:
        if _is_sum(left) and selection.can_fold(left):
            return address(selection, left, right.number)
        if is_scaled(selection, left) and left.uses == 1:
            return _scaled(selection, memory(NO_REGISTER, right.number), left)
        return _based(selection, left, right.number, False)
    return _indexed(selection, left, right, 0)


def _indexed(selection: Selection, base: Value, index: Value, displacement: int) -> Operand:
    if is_scaled(selection, base) and not is_scaled(selection, index):
        base, index = index, base
    if _is_sum(base) and (ops.is_leaf(base.args[0].op) or selection.can_fold(base)):
        base, displacement = _without_constant(base, displacement)
    if _is_sum(index) and selection.can_fold(index):
        index, displacement = _without_constant(index, displacement)
    return _scaled(selection, _based(selection, base, displacement, True), index)


def _scaled(selection: Selection, operand: Operand, index: Value) -> Operand:
    if is_scaled(selection, index):
        operand.scale = 1 << index.args[1].number
        index = index.args[0]
    operand.index = selection.register_of(index)
    return operand


def _based(selection: Selection, base: Value, displacement: int, has_index: bool) -> Operand:
    if base.op == ops.SLOT:
        return selection.frame_slot(base).operand(displacement)
    if base.op == ops.GLOBAL and is_direct(base.symbol, selection.settings, selection.word):
        if not has_index or can_index_labels(selection.settings, selection.word):
            operand = at_label(selection, selection.label(base), has_index)
            operand.value = displacement
            return operand
    if base.op == ops.CONST and fits_32_bits(base.number + displacement):
        return memory(NO_REGISTER, base.number + displacement)
    return memory(selection.register_of(base), displacement)


def can_index_labels(settings: Settings, word: Type) -> bool:
    """An address relative to the instruction pointer takes no index."""
    return settings.has_low_addresses() or word.size == 4


def at_label(selection: Selection, label: Label, has_index: bool = False) -> Operand:
    """Memory in this executable or library."""
    operand = memory(RIP if selection.word.size == 8 and not has_index else NO_REGISTER, 0)
    operand.symbol = label
    if selection.word.size == 4 and selection.settings.relocation_model != FIXED_ADDRESS:
        operand.register, operand.modifier = table_register(selection), GOTOFF
    return operand


def table_entry(
    selection: Selection, leaf: Value, wide: i64 = GOTPCREL, narrow: i64 = GOT
) -> Operand:
    """A symbol's entry in the global offset table, given its modifier for each mode."""
    is_wide = selection.word.size == 8
    operand = memory(RIP if is_wide else table_register(selection), 0)
    operand.symbol = selection.label(leaf)
    operand.modifier = wide if is_wide else narrow
    return operand


def table_register(selection: Selection) -> i64:
    if not selection.table_register:
        selection.table_register = selection.new_register(selection.word)
    return selection.table_register


def load_label(selection: Selection, label: Label, destination: i64) -> None:
    size = selection.word.size
    if selection.settings.has_low_addresses():
        selection.emit(MOV.of(size), [address_immediate(label, 0), register(destination, size)])
    else:
        selection.emit(LEA.of(size), [at_label(selection, label), register(destination, size)])


def address_immediate(label: Label, addend: i64) -> Operand:
    operand = immediate(addend)
    operand.symbol = label
    return operand


def is_in_memory(selection: Selection, type: Type) -> bool:
    """Whether values of this type have no registers to live in."""
    return not type.is_integer and selection.target.bank_of(type).mask == 0


def copy_through_x87(selection: Selection, source: Operand, to: Operand, size: i64) -> None:
    """From memory to memory. As integers, since loading a float would quieten a NaN."""
    suffix = "l" if size <= 4 else "ll"
    for offset in range(0, size, 8):
        parts = [duplicate(source), duplicate(to)]
        for part in parts:
            part.value += offset
        selection.emit(mnemonic("fild" + suffix), parts[:1]).roles = READ
        selection.emit(mnemonic("fistp" + suffix), parts[1:]).roles = (
            READ | WRITE if offset else WRITE
        )


def in_space(operand: Operand, space: i64) -> Operand:
    if space:
        operand.segment = FS if space == SEGMENT_FS else GS
    return operand


def accessed(selection: Selection, access: Value) -> Operand:
    """The memory that a LOAD or a STORE touches."""
    return in_space(address(selection, access.args[0], access.number), access.access.space)


def is_immediate(value: Value) -> bool:
    return value.op == ops.CONST and value.type.is_integer and fits_32_bits(value.number)


def source(selection: Selection, value: Value, size: i64) -> Operand:
    """An immediate, memory or a register: whichever gives `value` for least."""
    if is_immediate(value) or _is_fixed_address(selection, value):
        return register_or_immediate(selection, value, size)
    return register_or_memory(selection, value, size)


def register_or_memory(selection: Selection, value: Value, size: i64) -> Operand:
    if value.type.size >= size and selection.can_fold_load(value):
        # Before AVX, packed instructions fault on memory that is not aligned.
        if size < 16 or value.access.alignment >= 16 or "avx" in selection.settings.features:
            return accessed(selection, value)
    if value.op == ops.CONST and not value.type.is_integer:
        return pooled(selection, value.number, max(size, 4))
    return register(selection.register_of(value), size)


def branch_operand(selection: Selection, destination: Value) -> Operand:
    """For an indirect call or jump. A thunk takes only a register."""
    if selection.settings.may_branch_through_memory():
        return register_or_memory(selection, destination, destination.type.size)
    return selection.operand(destination)


def register_or_immediate(selection: Selection, value: Value, size: i64) -> Operand:
    if is_immediate(value):
        return immediate(value.number)
    if _is_fixed_address(selection, value):
        return address_immediate(selection.label(value), 0)
    return register(selection.register_of(value), size)


def _is_fixed_address(selection: Selection, value: Value) -> bool:
    settings = selection.settings
    is_fixed = value.op == ops.GLOBAL and settings.relocation_model == FIXED_ADDRESS
    return is_fixed and not is_far(value.symbol, settings)


def pooled(selection: Selection, bits: int, size: i64) -> Operand:
    return at_label(selection, selection.output.constant(bits, size))


def zero_sse(selection: Selection, destination: i64, size: i64 = 16) -> None:
    step = selection.emit(
        mnemonic("xorps"), [register(destination, size), register(destination, size)]
    )
    step.roles = WRITE | WRITE << 2


def load_leaf(selection: Selection, leaf: Value, destination: i64) -> None:
    type = leaf.type
    if leaf.op == ops.SLOT:
        to = register(destination, type.size)
        selection.emit(LEA.of(type.size), [selection.frame_slot(leaf).operand(), to])
    elif leaf.op == ops.GLOBAL:
        _load_address(selection, leaf, destination)
    elif type.is_integer:
        number = type.unsigned(leaf.number) if type.size < 4 else leaf.number
        load_integer(selection, number, type.size, destination)
    elif type is F80:
        selection.emit(mnemonic("fldt"), [pooled(selection, leaf.number, 16)])
        selection.emit(mnemonic("fstpt"), [register(destination, 16)]).roles = WRITE
    elif is_in_memory(selection, type):
        size = max(type.size, 4)
        copy_through_x87(
            selection, pooled(selection, leaf.number, size), register(destination, size), size
        )
    elif leaf.number == 0:
        zero_sse(selection, destination, max(type.size, 16))
    else:
        size = max(type.size, 4)
        move = MOVAPS if size >= 16 else MOV_FLOAT.of(size)
        selection.emit(move, [pooled(selection, leaf.number, size), register(destination, size)])


def load_integer(selection: Selection, number: int, size: i64, destination: i64) -> None:
    """Never touches the flags; a zero becomes `xor` later, where they are dead."""
    if size == 8 and fits_32_bits(number):
        selection.emit(MOV.of(8), [immediate(number), register(destination, 8)])
    elif size < 8 or 0 <= number <= 0xFFFFFFFF:
        signed = number if number <= 0x7FFFFFFF else number - 0x100000000
        selection.emit(MOV.of(4), [immediate(signed), register(destination, 4)])
    else:
        selection.emit(mnemonic("movabsq"), [immediate(number), register(destination, 8)])


def _load_address(selection: Selection, leaf: Value, destination: i64) -> None:
    size = selection.word.size
    if is_direct(leaf.symbol, selection.settings, selection.word):
        load_label(selection, selection.label(leaf), destination)
    elif not is_far(leaf.symbol, selection.settings):
        selection.emit(MOV.of(size), [table_entry(selection, leaf), register(destination, size)])
    elif selection.settings.relocation_model == FIXED_ADDRESS:
        address = address_immediate(selection.label(leaf), 0)
        selection.emit(mnemonic("movabsq"), [address, register(destination, 8)])
    else:  # a linker would turn one `mov` from the table into a `lea` that cannot reach
        selection.emit(LEA.of(8), [table_entry(selection, leaf), register(destination, 8)])
        selection.emit(MOV.of(8), [memory(destination, 0), register(destination, 8)])
