"""Floating point without SSE. Values live in memory, and are on the stack for one expression."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, WRITE, Operand, immediate, register
from ourocc.codegen.machine import FrameSlot, duplicate
from ourocc.codegen.selection import Selection, register_size
from ourocc.ir import ops
from ourocc.ir.types import F32, F80, I32, Type
from ourocc.ir.values import Value
from ourocc.targets.x86.features import has_i686_instructions
from ourocc.targets.x86.registers import RAX, ST0
from ourocc.targets.x86.select.operands import accessed, copy_through_x87, is_in_memory, pooled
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
_ROOM: Final = 4  # levels of operations within one; each may take one of the eight registers


def _emit(selection: Selection, name: str, operands: list[Operand]) -> None:
    selection.emit(mnemonic(name), operands)


def _scratch(selection: Selection) -> FrameSlot:
    return selection.machine.new_slot(8, selection.word.size, None)


def _suffix(type: Type) -> str:
    if type.is_integer:
        return "l" if type is I32 else "ll"
    return "s" if type is F32 else "t" if type is F80 else "l"


def push(selection: Selection, value: Value, room: i64 = _ROOM) -> None:
    """Any scalar, converted. A long double needs no rounding, so it can be computed right here."""
    type = value.type
    if value.op == ops.UNDEF or value.is_constant(0):
        _emit(selection, "fldz", [])
    elif type is F80 and room and _is_foldable(selection, value):
        _compute(selection, value, room - 1)
    else:
        _read(selection, ("fild" if type.is_integer else "fld") + _suffix(type), value)


def _read(selection: Selection, name: str, value: Value) -> None:
    type = value.type
    if value.op == ops.CONST:
        operand = pooled(selection, value.number & type.mask, register_size(type))
    elif selection.can_fold_load(value):
        operand = accessed(selection, value)
    elif is_in_memory(selection, type):
        operand = selection.operand(value)
    else:
        slot = _scratch(selection)
        store = (MOV if type.is_integer else MOV_FLOAT).of(type.size)
        selection.emit(store, [selection.operand(value), slot.operand()])
        operand = slot.operand()
    selection.emit(mnemonic(name), [operand]).roles = READ


def pop(selection: Selection, result: Value | None) -> None:
    """Into `result`, converted to its type; or into nothing."""
    if result is None:
        _emit(selection, "fstp", [register(ST0, 10)])
        return
    type = result.type
    if is_in_memory(selection, type):
        selection.emit(mnemonic("fstp" + _suffix(type)), [selection.operand(result)]).roles = WRITE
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
    """Arithmetic and conversions. Each result is rounded to its type, as it is stored."""
    _compute(selection, value, _ROOM)
    pop(selection, value)


def _is_foldable(selection: Selection, value: Value) -> bool:
    """Not past a call, which might change the rounding mode or look at the exceptions."""
    if value.op not in _OPERATIONS and value.op != ops.FLOAT_CONVERT:
        return False
    return selection.can_fold(value) and value.mark == selection.current.mark


def _compute(selection: Selection, value: Value, room: i64) -> None:
    push(selection, value.args[0], room)
    if len(value.args) == 2 and value.type is not F80:
        _read(selection, ops.NAMES[value.op] + _suffix(value.type), value.args[1])
    elif value.op in _OPERATIONS:
        for argument in value.args[1:]:
            push(selection, argument, room)
        _emit(selection, _OPERATIONS[value.op], [])


def load(selection: Selection, value: Value) -> None:
    source = accessed(selection, value)
    if value.type is F80:
        _emit(selection, "fldt", [source])
        pop(selection, value)
    else:
        copy_through_x87(selection, source, selection.operand(value), value.type.size)


def store(selection: Selection, value: Value, to: Operand) -> None:
    if value.type is F80:
        push(selection, value)
        _emit(selection, "fstpt", [to])
    elif value.op == ops.CONST:
        for offset in range(0, value.type.size, 4):
            part = duplicate(to)
            part.value += offset
            selection.emit(MOV.of(4), [immediate(I32.wrap(value.number >> 8 * int(offset))), part])
    else:
        copy_through_x87(selection, selection.operand(value), to, value.type.size)


def compare(selection: Selection, a: Value, b: Value, signals: bool) -> None:
    push(selection, b)
    push(selection, a)
    if has_i686_instructions(selection.settings):
        operands = [register(ST0 + 1, 10), register(ST0, 10)]
        selection.emit(mnemonic("fcomip" if signals else "fucomip"), operands).number = SETS_FLAGS
        pop(selection, None)
        return
    _emit(selection, "fcompp" if signals else "fucompp", [])
    selection.emit(mnemonic("fnstsw"), [register(RAX, 2)]).roles = WRITE
    step = selection.emit(mnemonic("sahf"), [])
    step.reads, step.number = 1 << RAX, SETS_FLAGS
