"""Indirect jumps, and operations on the stack itself."""

from mypy_extensions import i64

from ourocc.asm.instructions import NO_REGISTER, Label, Operand, immediate, memory, register
from ourocc.base.settings import FIXED_ADDRESS
from ourocc.codegen.machine import DISPATCH, LABEL, JumpTable, pseudo
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import I32, I64
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import RAX, RBP, RCX, RIP, RSP
from ourocc.targets.x86.select.operands import branch_operand, load_integer
from ourocc.targets.x86.select.vocabulary import (
    ADD,
    AND,
    GENERAL,
    JMP,
    LEA,
    MOV,
    SIGN_EXTEND_FROM,
    SSE,
    SUB,
)
from ourocc.targets.x86.table import NOTRACK, mnemonic


def _near(label: Label) -> Operand:
    operand = memory(RIP, 0)
    operand.symbol = label
    return operand


def select_switch(selection: Selection, switch: Value) -> None:
    edges: list[int] = []
    for case in switch.cases:
        edges += [case.successor] * (case.high - case.low + 1)
    is_relative = selection.settings.relocation_model != FIXED_ADDRESS
    label = selection.output.streamer.temporary()
    table = JumpTable(label, selection.machine_block(selection.block), edges, is_relative)
    selection.machine.tables.append(table)
    entry = memory(NO_REGISTER, 0)
    entry.index = selection.register_of(switch.args[0])
    entry.scale = 4 if is_relative else 8
    if is_relative:
        base, to = selection.new_register(I64), selection.new_register(I64)
        entry.register = base
        selection.emit(LEA.of(8), [_near(label), register(base, 8)])
        selection.emit(SIGN_EXTEND_FROM[4].of(8), [entry, register(to, 8)])
        selection.emit(ADD.of(8), [register(base, 8), register(to, 8)])
        entry = register(to, 8)
    else:
        entry.symbol = label
    step = selection.emit(JMP, [entry])
    step.kind, step.detail = DISPATCH, table
    if selection.settings.marks_branch_targets:
        step.prefixes = NOTRACK


def select_indirect_jump(selection: Selection, jump: Value) -> None:
    step = selection.emit(JMP, [branch_operand(selection, jump.args[0])])
    step.kind = DISPATCH
    step.has_folded_slot = selection.settings.indirect_thunk != "keep"


def select_stack_operation(selection: Selection, value: Value) -> None:
    op = value.op
    if op == ops.ALLOCA:
        _allocate(selection, value)
    elif op == ops.STACK_SAVE:
        selection.copy(RSP, selection.register_of(value), I64)
    elif op == ops.STACK_RESTORE:
        selection.copy(selection.register_of(value.args[0]), RSP, I64)
    elif op == ops.SAVE_CONTEXT:
        _save_context(selection, value)
    elif op == ops.RESUME_CONTEXT:
        _resume_context(selection, value)
    elif op == ops.TRAMPOLINE:
        _write_trampoline(selection, value)
    else:
        result = selection.register_of(value)
        selection.copy(RBP, result, I64)
        for _ in range(value.number):
            selection.emit(MOV.of(8), [memory(result, 0), register(result, 8)])
        if op == ops.RETURN_ADDRESS:
            selection.emit(MOV.of(8), [memory(result, 8), register(result, 8)])


def _allocate(selection: Selection, value: Value) -> None:
    alignment: i64 = max(value.number, 16)
    size, result = selection.new_register(I64), selection.register_of(value)
    selection.move_into(value.args[0], size)
    selection.emit(ADD.of(8), [immediate(alignment - 1), register(size, 8)])
    selection.emit(AND.of(8), [immediate(-16), register(size, 8)])
    selection.emit(SUB.of(8), [register(size, 8), register(RSP, 8)])
    bottom = selection.machine.stack_bottom.operand(alignment - 16)
    selection.emit(LEA.of(8), [bottom, register(result, 8)])
    if alignment > 16:
        selection.emit(AND.of(8), [immediate(-alignment), register(result, 8)])


def _save_context(selection: Selection, value: Value) -> None:
    """The buffer gets the frame pointer, where to resume, and the stack pointer."""
    buffer = selection.register_of(value.args[0])
    resume = selection.output.streamer.temporary()
    selection.emit(LEA.of(8), [_near(resume), register(RAX, 8)])
    for index, number in enumerate((RBP, RAX, RSP)):
        selection.emit(MOV.of(8), [register(number, 8), memory(buffer, 8 * index)])
    load_integer(selection, 0, 4, RAX)
    step = selection.add(pseudo(LABEL))
    step.detail = resume
    step.reads = 1 << RAX
    step.writes = (GENERAL.mask | SSE.mask) & ~(1 << RBP)
    if selection.settings.marks_branch_targets:
        # It keeps the registers taken, so that no reload comes between it and the label.
        selection.emit(mnemonic("endbr64"), []).reads = step.writes
    selection.machine.makes_calls = True  # whoever resumes may have written below the stack
    selection.copy(RAX, selection.register_of(value), I32)


def _resume_context(selection: Selection, value: Value) -> None:
    selection.output.unwinds_by_jumping = True
    selection.move_into(value.args[0], RCX)
    load_integer(selection, 1, 4, RAX)
    selection.emit(MOV.of(8), [memory(RCX, 16), register(RSP, 8)])
    selection.emit(MOV.of(8), [memory(RCX, 0), register(RBP, 8)])
    selection.emit(JMP, [memory(RCX, 8)]).reads = 1 << RAX


def _write_trampoline(selection: Selection, value: Value) -> None:
    """movabs $function, %r11; movabs $chain, %r10; jmp *%r11"""
    selection.output.needs_executable_stack = True
    code = selection.register_of(value.args[0])
    for offset, opcode, operand in ((0, 0xBB49, value.args[1]), (10, 0xBA49, value.args[2])):
        selection.emit(MOV.of(2), [immediate(opcode - 0x10000), memory(code, offset)])
        selection.emit(MOV.of(8), [selection.operand(operand), memory(code, offset + 2)])
    selection.emit(MOV.of(4), [immediate(0xE3FF41), memory(code, 20)])
