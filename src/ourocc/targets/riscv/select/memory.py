"""Atomic operations and thread-local addresses."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import memory
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.details import ACQUIRE, RELAXED, RELEASE, SEQUENTIAL
from ourocc.ir.types import I64
from ourocc.ir.values import Value
from ourocc.targets.risc.calls import emit_call
from ourocc.targets.risc.forms import keyword, symbolic
from ourocc.targets.risc.macros import Bundle
from ourocc.targets.risc.operands import accessed, load_into, pointed_to, source, store_to
from ourocc.targets.risc.target import INITIAL_EXEC, LOCAL_EXEC, RiscTarget, whole
from ourocc.targets.riscv import relocations as reloc
from ourocc.targets.riscv.registers import A0, TP
from ourocc.targets.riscv.select.integers import compute, emit

# By atomic order.
_AMO_ORDERS: Final = ["", "", ".aq", ".aq", ".rl", ".aqrl", ".aqrl"]
_RESERVE_ORDERS: Final = ["", "", ".aq", ".aq", "", ".aq", ".aqrl"]


def _fence(selection: Selection, before: str, after: str) -> None:
    emit(selection, "fence", [keyword(before), keyword(after)])


def select_atomic(target: RiscTarget, selection: Selection, value: Value) -> None:
    op, order = value.op, value.access.order
    if op == ops.FENCE:
        if order != RELAXED and value.flags & ops.SIGNAL_ONLY == 0:
            _fence(selection, "r" if order <= ACQUIRE else "rw", "w" if order == RELEASE else "rw")
    elif op == ops.LOAD:
        if order == SEQUENTIAL:
            _fence(selection, "rw", "rw")
        load_into(target, selection, value, accessed(target, selection, value, value.type.size))
        if order != RELAXED:
            _fence(selection, "r", "rw")
    elif op == ops.STORE:
        if order != RELAXED:
            _fence(selection, "rw", "w")
        stored = value.args[1]
        store_to(target, selection, stored, accessed(target, selection, value, stored.type.size))
        if order == SEQUENTIAL:
            _fence(selection, "rw", "rw")
    elif op == ops.COMPARE_EXCHANGE:
        _compare_and_exchange(selection, value)
    else:
        operand = source(selection, value.args[1], 8)
        name = "swap" if op == ops.EXCHANGE else ops.NAMES[value.number]
        if name == "sub":
            name, operand = "add", compute(selection, "neg", [operand])
        operands = [selection.operand(value), operand, pointed_to(selection, value)]
        emit(selection, "amo" + name + _width(value) + _AMO_ORDERS[order], operands)


def _width(value: Value) -> str:
    return ".d" if value.type is I64 else ".w"


def _compare_and_exchange(selection: Selection, value: Value) -> None:
    order, streamer = value.access.order, selection.output.streamer
    address = selection.register_of(value.args[0])
    expected, desired = source(selection, value.args[1], 8), source(selection, value.args[2], 8)
    old, status = selection.new_register(I64), selection.new_register(I64)
    again, done = streamer.temporary(), streamer.temporary()
    bundle = Bundle(selection)
    bundle.place(selection, again)
    emit(selection, "lr" + _width(value) + _RESERVE_ORDERS[order], [whole(old), memory(address, 0)])
    emit(selection, "bne", [whole(old), expected, symbolic(done, 0, 0)])
    store = "sc" + _width(value) + (".rl" if order >= RELEASE else "")
    emit(selection, store, [whole(status), desired, memory(address, 0)])
    emit(selection, "bnez", [whole(status), symbolic(again, 0, 0)])
    bundle.place(selection, done)
    bundle.close(selection, [old, status])
    selection.copy(old, selection.register_of(value), value.type)


def load_thread_address(
    target: RiscTarget, selection: Selection, leaf: Value, model: i64, result: i64
) -> None:
    label = selection.label(leaf)
    if model == LOCAL_EXEC:
        high = compute(selection, "lui", [symbolic(label, 0, reloc.TPREL_HI)])
        near = compute(selection, "add", [high, whole(TP), symbolic(label, 0, reloc.TPREL_ADD)])
        emit(selection, "addi", [whole(result), near, symbolic(label, 0, reloc.TPREL_LO)])
    elif model == INITIAL_EXEC:
        offset = compute(selection, "la.tls.ie", [symbolic(label, 0, 0)])
        emit(selection, "add", [whole(result), offset, whole(TP)])
    else:
        emit(selection, "la.tls.gd", [whole(A0), symbolic(label, 0, 0)])
        routine = symbolic(selection.output.streamer.named("__tls_get_addr"), 0, 0)
        emit_call(target, selection, "call", routine).reads = 1 << A0
        selection.copy(A0, result, I64)
