"""Indexed addresses, atomic operations and thread-local addresses."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, immediate, memory, register
from ourocc.codegen.machine import CALL
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.details import ACQUIRE, RELAXED, RELEASE, SEQUENTIAL
from ourocc.ir.types import I32, I64
from ourocc.ir.values import Value
from ourocc.targets.aarch64 import relocations as reloc
from ourocc.targets.aarch64.registers import LSL, SXTW, UXTW, indexed_memory
from ourocc.targets.aarch64.select.integers import (
    LOGIC,
    emit,
    general,
    is_folded_extension,
    is_folded_shift,
)
from ourocc.targets.risc.forms import keyword, keyword_with, symbolic
from ourocc.targets.risc.macros import Bundle
from ourocc.targets.risc.operands import extended, pointed_to, source
from ourocc.targets.risc.target import DYNAMIC, LOCAL_EXEC, RiscTarget, whole

_SIZE_SUFFIXES: Final = {1: "b", 2: "h", 4: "", 8: ""}
_LSE_OPERATIONS: Final = {
    ops.ADD: "add",
    ops.SUB: "add",
    ops.AND: "clr",
    ops.OR: "set",
    ops.XOR: "eor",
}


def indexed(selection: Selection, base: Value, index: Value, size: i64) -> Operand | None:
    if base.op == ops.SHL:
        base, index = index, base
    scale: i64 = 1
    if index.op == ops.SHL and is_folded_shift(selection, index):
        if 1 << index.args[1].number != size:
            return None  # the sum does the shift
        index, scale = index.args[0], size
    extension: i64 = LSL
    if is_folded_extension(selection, index) and index.args[0].type is I32:
        index, extension = index.args[0], SXTW if index.op == ops.SEXT else UXTW
    return indexed_memory(
        selection.register_of(base), selection.register_of(index), extension, scale
    )


def select_trap(selection: Selection) -> None:
    emit(selection, "brk", [immediate(1000)])


def select_prefetch(selection: Selection, value: Value) -> None:
    hint = ["l1strm", "l3keep", "l2keep", "l1keep"][value.number & 3]
    place = memory(selection.register_of(value.args[0]), 0)
    emit(selection, "prfm", [keyword(("pst" if value.number & 4 else "pld") + hint), place])


def _acquires(value: Value) -> bool:
    return value.access.order != RELAXED and value.access.order != RELEASE


def _releases(value: Value) -> bool:
    return value.access.order >= RELEASE


def select_atomic(target: RiscTarget, selection: Selection, value: Value, has_lse: bool) -> None:
    op, order = value.op, value.access.order
    if op == ops.FENCE:
        if order != RELAXED and value.flags & ops.SIGNAL_ONLY == 0:
            emit(selection, "dmb", [keyword("ishld" if order <= ACQUIRE else "ish")])
        return
    place = pointed_to(selection, value)
    if op == ops.LOAD:
        name = ("ldr" if order == RELAXED else "ldar") + _SIZE_SUFFIXES[value.type.size]
        emit(selection, name, [general(selection, value), place])
    elif op == ops.STORE:
        size = value.args[1].type.size
        name = ("str" if order == RELAXED else "stlr") + _SIZE_SUFFIXES[size]
        emit(selection, name, [source(selection, value.args[1], size), place])
    elif has_lse and not (op == ops.FETCH_AND_MODIFY and value.number == ops.NOT):
        _in_one_instruction(selection, value, place)
    else:
        _until_stored(target, selection, value, place.register)


def _in_one_instruction(selection: Selection, value: Value, place: Operand) -> None:
    suffix = "a" * _acquires(value) + "l" * _releases(value) + _SIZE_SUFFIXES[value.type.size]
    operand, result = general(selection, value.args[-1]), general(selection, value)
    if value.op == ops.COMPARE_EXCHANGE:
        selection.move_into(value.args[1], result.register)
        emit(selection, "cas" + suffix, [result, operand, place])
        return
    name = "swp" if value.op == ops.EXCHANGE else "ld" + _LSE_OPERATIONS[value.number]
    if value.op == ops.FETCH_AND_MODIFY and value.number in (ops.SUB, ops.AND):
        opposite = selection.new_register(value.type)
        negation = "neg" if value.number == ops.SUB else "mvn"
        emit(selection, negation, [register(opposite, result.size), operand])
        operand = register(opposite, result.size)
    emit(selection, name + suffix, [operand, result, place])


def _until_stored(target: RiscTarget, selection: Selection, value: Value, address: i64) -> None:
    """A loop of an exclusive load and store, with no spill between them."""
    type, streamer = value.type, selection.output.streamer
    size, suffix = max(type.size, 4), _SIZE_SUFFIXES[type.size]
    is_compared = value.op == ops.COMPARE_EXCHANGE
    expected = extended(target, selection, value.args[1], False) if is_compared else 0
    operand = new = selection.register_of(value.args[-1])
    old, status = selection.new_register(I64), selection.new_register(I64)
    scratch: list[int] = [old, status]
    again, done = streamer.temporary(), streamer.temporary()
    bundle = Bundle(selection)
    bundle.place(selection, again)
    load = "ldaxr" if _acquires(value) else "ldxr"
    emit(selection, load + suffix, [register(old, size), memory(address, 0)])
    if is_compared:
        emit(selection, "cmp", [register(old, size), register(expected, size)])
        emit(selection, "b.ne", [symbolic(done, 0, 0)])
    elif value.op == ops.FETCH_AND_MODIFY:
        new = selection.new_register(I64)
        scratch.append(new)
        name = (
            "and" if value.number == ops.NOT else LOGIC.get(value.number, ops.NAMES[value.number])
        )
        emit(selection, name, [register(each, size) for each in (new, old, operand)])
        if value.number == ops.NOT:
            emit(selection, "mvn", [register(new, size), register(new, size)])
    store = "stlxr" if _releases(value) else "stxr"
    emit(selection, store + suffix, [register(status, 4), register(new, size), memory(address, 0)])
    emit(selection, "cbnz", [register(status, 4), symbolic(again, 0, 0)])
    bundle.place(selection, done)
    bundle.close(selection, scratch)
    if value.access.order == SEQUENTIAL:
        # The `__sync` builtins are full barriers, but a later load could pass this store.
        emit(selection, "dmb", [keyword("ish")])
    selection.copy(old, selection.register_of(value), type)


def load_thread_address(selection: Selection, leaf: Value, model: i64, result: i64) -> None:
    label = selection.label(leaf)
    offset, pointer = selection.new_register(I64), selection.new_register(I64)
    if model == DYNAMIC:
        # The linker may rewrite this, and the routine that it calls changes only x0.
        bundle = Bundle(selection)
        emit(selection, "adrp", [whole(0), symbolic(label, 0, reloc.TLSDESC)])
        emit(selection, "ldr", [whole(1), _low_part(0, leaf, selection, reloc.TLSDESC_LO12)])
        emit(selection, "add", [whole(0), whole(0), symbolic(label, 0, reloc.TLSDESC_LO12)])
        emit(selection, ".tlsdesccall", [symbolic(label, 0, 0)])
        emit(selection, "blr", [whole(1)])
        step = bundle.close(selection, [])
        step.kind, step.writes = CALL, 0b11
        selection.machine.makes_calls = True
        selection.copy(0, offset, I64)
    emit(selection, "mrs", [whole(pointer), keyword("tpidr_el0")])
    if model == LOCAL_EXEC:
        high = [symbolic(label, 0, reloc.TPREL_HI12), keyword_with("lsl", 12)]
        emit(selection, "add", [whole(offset), whole(pointer), *high])
        low = symbolic(label, 0, reloc.TPREL_LO12_NC)
        emit(selection, "add", [whole(result), whole(offset), low])
        return
    if model != DYNAMIC:
        # One register for both, or a linker could not replace them with a constant.
        bundle = Bundle(selection)
        emit(selection, "adrp", [whole(offset), symbolic(label, 0, reloc.GOTTPREL)])
        entry = _low_part(offset, leaf, selection, reloc.GOTTPREL_LO12)
        emit(selection, "ldr", [whole(offset), entry])
        bundle.close(selection, [offset])
    emit(selection, "add", [whole(result), whole(pointer), whole(offset)])


def _low_part(page: i64, leaf: Value, selection: Selection, modifier: i64) -> Operand:
    operand = memory(page, 0)
    operand.symbol, operand.modifier = selection.label(leaf), modifier
    return operand
