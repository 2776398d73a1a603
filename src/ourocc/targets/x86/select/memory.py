"""Loads, stores and atomic operations."""

from mypy_extensions import i64

from ourocc.asm.instructions import Mnemonic, Operand, immediate, memory, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.details import SEQUENTIAL
from ourocc.ir.types import Type, integer_of_size
from ourocc.ir.values import Value
from ourocc.targets.x86.features import has_sse_instructions
from ourocc.targets.x86.registers import RAX, RSP
from ourocc.targets.x86.select import x87
from ourocc.targets.x86.select.integers import TWO_ADDRESS
from ourocc.targets.x86.select.operands import (
    accessed,
    address,
    in_space,
    is_immediate,
    is_in_memory,
    register_or_immediate,
)
from ourocc.targets.x86.select.vocabulary import (
    MOV,
    MOV_FLOAT,
    MOVUPS,
    OR,
    ZERO_EXTEND,
    Sized,
    fits_32_bits,
)
from ourocc.targets.x86.table import LOCK, mnemonic


def _move(type: Type) -> Mnemonic:
    if type.is_integer:
        return MOV.of(type.size)
    return MOVUPS if type.size >= 16 else MOV_FLOAT.of(type.size)


def select_load(selection: Selection, load: Value) -> None:
    type = load.type
    if is_in_memory(selection, type):
        x87.load(selection, load)
        return
    result = register(selection.register_of(load), max(type.size, 4))
    move = ZERO_EXTEND[type.size] if type.size < 4 else _move(type)
    selection.emit(move, [accessed(selection, load), result])


def select_store(selection: Selection, store: Value) -> None:
    value = store.args[1]
    if store.access.order == SEQUENTIAL:
        scratch = selection.new_register(integer_of_size(value.type.size))
        selection.copy(selection.register_of(value), scratch, value.type)
        operands = [register(scratch, value.type.size), accessed(selection, store)]
        selection.emit(Sized("xchg").of(value.type.size), operands)
    elif not _modify_in_place(selection, store):
        store_to(selection, value, accessed(selection, store))


def store_to(selection: Selection, value: Value, to: Operand) -> None:
    type = value.type
    if is_in_memory(selection, type):
        x87.store(selection, value, to)
        return
    if value.op == ops.CONST and type.size <= selection.word.size:
        bits = integer_of_size(type.size).wrap(value.number)
        if fits_32_bits(bits):
            selection.emit(MOV.of(type.size), [immediate(bits), to])
            return
    move = MOV_FLOAT.of(4) if type.is_float and type.size < 4 else _move(type)
    selection.emit(move, [register_or_immediate(selection, value, type.size), to])


def _modify_in_place(selection: Selection, store: Value) -> bool:
    """Select `*p op= x` as one instruction, if that is what the store does."""
    change = store.args[1]
    type = change.type
    if change.op == ops.TRUNC and change.uses == 1:
        change = change.args[0]
    if change.op not in TWO_ADDRESS or change.uses != 1 or not type.is_integer:
        return False
    for side in range(2 if change.has(ops.COMMUTES) else 1):
        old, operand = change.args[side], change.args[1 - side]
        if (old.op == ops.ZEXT or old.op == ops.SEXT) and old.uses == 1:
            old = old.args[0]
        if old.type is type and selection.can_fold_load(old) and store.access.is_plain:
            if old.args[0] is store.args[0] and old.number == store.number:
                operands = [_low_part(selection, operand, type), accessed(selection, store)]
                selection.emit(TWO_ADDRESS[change.op].of(type.size), operands)
                return True
    return False


def _low_part(selection: Selection, value: Value, type: Type) -> Operand:
    if is_immediate(value):
        return immediate(type.wrap(value.number))
    return register(selection.register_of(value), type.size)


def select_atomic(selection: Selection, value: Value) -> None:
    op = value.op
    if op == ops.FENCE:
        if value.access.order == SEQUENTIAL and value.flags & ops.SIGNAL_ONLY == 0:
            # Any locked instruction is a full fence, and this one needs no SSE2.
            top = memory(RSP, 0)
            selection.emit(OR.of(4), [immediate(0), top]).prefixes = LOCK
        return
    type = value.type
    size: i64 = type.size
    place = in_space(address(selection, value.args[0]), value.access.space)
    if op == ops.COMPARE_EXCHANGE:
        desired = selection.operand(value.args[2])
        selection.move_into(value.args[1], RAX)
        step = selection.emit(Sized("cmpxchg").of(size), [desired, place])
        step.reads = step.writes = 1 << RAX
        step.prefixes = LOCK
        selection.copy(RAX, selection.register_of(value), type)
    elif op == ops.FETCH_AND_MODIFY and value.uses == 0:
        operands = [_low_part(selection, value.args[1], type), place]
        selection.emit(TWO_ADDRESS[value.number].of(size), operands).prefixes = LOCK
    else:
        result = selection.register_of(value)
        selection.move_into(value.args[1], result)
        if op == ops.FETCH_AND_MODIFY and value.number == ops.SUB:
            selection.emit(Sized("neg").of(size), [register(result, size)])
        stem = Sized("xchg" if op == ops.EXCHANGE else "xadd")
        step = selection.emit(stem.of(size), [register(result, size), place])
        step.prefixes = 0 if op == ops.EXCHANGE else LOCK


def select_prefetch(selection: Selection, value: Value) -> None:
    if not has_sse_instructions(selection.settings, selection.word.size):
        return  # it is only a hint
    name = ["prefetchnta", "prefetcht2", "prefetcht1", "prefetcht0"][value.number & 3]
    selection.emit(mnemonic(name), [address(selection, value.args[0])])
