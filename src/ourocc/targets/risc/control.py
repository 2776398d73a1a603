"""Indirect jumps, and operations on the stack itself."""

from mypy_extensions import i64

from ourocc.asm.instructions import memory
from ourocc.codegen.machine import DISPATCH, LABEL, pseudo
from ourocc.codegen.selection import Selection
from ourocc.elf.records import signed
from ourocc.ir import ops
from ourocc.ir.types import I32, I64
from ourocc.ir.values import Value
from ourocc.targets.risc.macros import load_address, load_constant
from ourocc.targets.risc.operands import at_label, transfer
from ourocc.targets.risc.target import RiscTarget, whole


def select_switch(target: RiscTarget, selection: Selection, switch: Value) -> None:
    table = selection.jump_table(switch, True)
    base, distance, to = [selection.new_register(I64) for _ in range(3)]
    load_address(selection, at_label(table.label), base)
    entry = target.table_entry(selection, base, selection.register_of(switch.args[0]))
    target.emit(selection, target.signed_loads[2], [whole(distance), entry])
    target.emit(selection, "add", [whole(to), whole(distance), whole(base)])
    step = target.emit(selection, target.jump_register, [whole(to)])
    step.kind, step.detail = DISPATCH, table


def select_indirect_jump(target: RiscTarget, selection: Selection, jump: Value) -> None:
    target.emit(selection, target.jump_register, [selection.operand(jump.args[0])]).kind = DISPATCH


def select_stack_operation(target: RiscTarget, selection: Selection, value: Value) -> None:
    op = value.op
    if op == ops.ALLOCA:
        _allocate(target, selection, value)
    elif op == ops.STACK_SAVE:
        _move(selection, target.stack_pointer, selection.register_of(value))
    elif op == ops.STACK_RESTORE:
        _move(selection, selection.register_of(value.args[0]), target.stack_pointer)
    elif op == ops.SAVE_CONTEXT:
        _save_context(target, selection, value)
    elif op == ops.RESUME_CONTEXT:
        _resume_context(target, selection, value)
    elif op == ops.TRAMPOLINE:
        _write_trampoline(target, selection, value)
    else:
        result = selection.register_of(value)
        selection.copy(target.frame_pointer, result, I64)
        for _ in range(value.number):
            transfer(target, selection, False, whole(result), memory(result, target.record_offset))
        if op == ops.RETURN_ADDRESS:
            link = memory(result, target.record_offset + 8)
            transfer(target, selection, False, whole(result), link)
            target.strip_signature(selection, result)


def _move(selection: Selection, source: i64, to: i64) -> None:
    """A copy may become a load or a store, and AArch64 has none for the stack pointer."""
    load_address(selection, memory(source, 0), to)


def _round_down(target: RiscTarget, selection: Selection, number: i64, alignment: i64) -> None:
    mask = selection.new_register(I64)
    load_constant(selection, -alignment, 8, mask)
    target.emit(selection, "and", [whole(number), whole(number), whole(mask)])


def _allocate(target: RiscTarget, selection: Selection, value: Value) -> None:
    alignment: i64 = max(value.number, 16)
    size, result = selection.new_register(I64), selection.register_of(value)
    load_address(selection, memory(selection.register_of(value.args[0]), alignment - 1), size)
    _round_down(target, selection, size, 16)
    stack = target.stack_pointer
    target.emit(selection, "sub", [whole(stack), whole(stack), whole(size)])
    load_address(selection, selection.machine.stack_bottom.operand(alignment - 16), result)
    if alignment > 16:
        _round_down(target, selection, result, alignment)


def _save_context(target: RiscTarget, selection: Selection, value: Value) -> None:
    """The buffer gets the frame pointer, where to resume, and the stack pointer."""
    buffer = selection.register_of(value.args[0])
    resume = selection.output.streamer.temporary()
    code, stack = selection.new_register(I64), selection.new_register(I64)
    load_address(selection, at_label(resume), code)
    _move(selection, target.stack_pointer, stack)
    for index, number in enumerate((target.frame_pointer, code, stack)):
        transfer(target, selection, True, whole(number), memory(buffer, 8 * index))
    load_constant(selection, 0, 4, target.first_argument)
    step = selection.add(pseudo(LABEL))
    step.detail = resume
    step.reads = 1 << target.first_argument
    step.writes = (target.caller_saved | target.callee_saved) & ~(1 << target.frame_pointer)
    selection.machine.makes_calls = True
    target.mark_landing(selection)
    selection.copy(target.first_argument, selection.register_of(value), I32)


def _resume_context(target: RiscTarget, selection: Selection, value: Value) -> None:
    """Only physical registers will do, as the frame is lost halfway."""
    flag = target.first_argument
    buffer, code, stack = flag + 1, flag + 2, flag + 3
    selection.move_into(value.args[0], buffer)
    for offset, number in ((8, code), (16, stack), (0, target.frame_pointer)):
        transfer(target, selection, False, whole(number), memory(buffer, offset))
    _move(selection, stack, target.stack_pointer)
    load_constant(selection, 1, 4, flag)
    target.emit(selection, target.jump_register, [whole(code)]).reads = 1 << flag


def _write_trampoline(target: RiscTarget, selection: Selection, value: Value) -> None:
    selection.output.needs_executable_stack = True
    code, words = selection.register_of(value.args[0]), target.trampoline
    for index in range(2):
        pair = selection.new_register(I64)
        load_constant(selection, signed(words[2 * index] | words[2 * index + 1] << 32), 8, pair)
        transfer(target, selection, True, whole(pair), memory(code, 8 * index))
        data = selection.operand(value.args[1 + index])
        transfer(target, selection, True, data, memory(code, 16 + 8 * index))
