"""`long double`. Values live in memory: each operation pushes its operands and pops its result."""

from typing import Final

from ourocc.asm.instructions import READ, WRITE, Operand, immediate, register
from ourocc.codegen.machine import FrameSlot
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import F32, F80, I32, Type
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import ST0
from ourocc.targets.x86.select.operands import accessed, pooled
from ourocc.targets.x86.select.vocabulary import MOV, MOV_FLOAT, OR, SETS_FLAGS, ZERO_EXTEND
from ourocc.targets.x86.table import mnemonic

# In AT&T's syntax the reversed forms are the ones that take the top from what is under it.
_OPERATIONS: Final = {
    ops.FADD: "faddp",
    ops.FSUB: "fsubrp",
    ops.FMUL: "fmulp",
    ops.FDIV: "fdivrp",
    ops.FNEG: "fchs",
    ops.FABS: "fabs",
    ops.FSQRT: "fsqrt",
}
_ROUND_TO_ZERO: Final = 0xC00


def _emit(selection: Selection, name: str, operands: list[Operand]) -> None:
    selection.emit(mnemonic(name), operands)


def _scratch(selection: Selection) -> FrameSlot:
    return selection.machine.new_slot(8, 8, None)


def _suffix(type: Type) -> str:
    if type.is_integer:
        return "l" if type is I32 else "ll"
    return "s" if type is F32 else "l"


def push(selection: Selection, value: Value) -> None:
    """Any scalar, converted."""
    type = value.type
    if value.op == ops.UNDEF:
        _emit(selection, "fldz", [])
    elif type is not F80:
        slot = _scratch(selection)
        store = (MOV if type.is_integer else MOV_FLOAT).of(type.size)
        selection.emit(store, [selection.operand(value), slot.operand()])
        _emit(selection, ("fild" if type.is_integer else "fld") + _suffix(type), [slot.operand()])
    elif value.op == ops.CONST:
        _emit(selection, "fldt", [pooled(selection, value.number, 16)])
    elif selection.can_fold_load(value):
        _emit(selection, "fldt", [accessed(selection, value)])
    else:
        selection.emit(mnemonic("fldt"), [register(selection.register_of(value), 16)]).roles = READ


def pop(selection: Selection, result: Value | None) -> None:
    """Into `result`, converted to its type; or into nothing."""
    if result is None:
        _emit(selection, "fstp", [register(ST0, 10)])
        return
    type = result.type
    if type is F80:
        operand = register(selection.register_of(result), 16)
        selection.emit(mnemonic("fstpt"), [operand]).roles = WRITE
        return
    slot = _scratch(selection)
    if type.is_integer:
        _pop_truncated(selection, type, slot)
    else:
        _emit(selection, "fstp" + _suffix(type), [slot.operand()])
    load = (MOV if type.is_integer else MOV_FLOAT).of(type.size)
    selection.emit(load, [slot.operand(), selection.operand(result)])


def _pop_truncated(selection: Selection, type: Type, slot: FrameSlot) -> None:
    control = _scratch(selection)
    word = selection.new_register(I32)
    _emit(selection, "fnstcw", [control.operand()])
    selection.emit(ZERO_EXTEND[2], [control.operand(), register(word, 4)])
    selection.emit(OR.of(4), [immediate(_ROUND_TO_ZERO), register(word, 4)])
    selection.emit(MOV.of(2), [register(word, 2), control.operand(2)])
    _emit(selection, "fldcw", [control.operand(2)])
    _emit(selection, "fistp" + _suffix(type), [slot.operand()])
    _emit(selection, "fldcw", [control.operand()])


def select(selection: Selection, value: Value) -> None:
    """Arithmetic, and conversions to or from `long double`."""
    for argument in value.args:
        push(selection, argument)
    if value.op in _OPERATIONS:
        _emit(selection, _OPERATIONS[value.op], [])
    pop(selection, value)


def load(selection: Selection, value: Value) -> None:
    _emit(selection, "fldt", [accessed(selection, value)])
    pop(selection, value)


def store(selection: Selection, value: Value, to: Operand) -> None:
    push(selection, value)
    _emit(selection, "fstpt", [to])


def compare(selection: Selection, a: Value, b: Value, signals: bool) -> None:
    push(selection, b)
    push(selection, a)
    operands = [register(ST0 + 1, 10), register(ST0, 10)]
    selection.emit(mnemonic("fcomip" if signals else "fucomip"), operands).number = SETS_FLAGS
    pop(selection, None)
