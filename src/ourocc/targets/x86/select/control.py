"""Indirect jumps, and operations on the stack itself."""

from mypy_extensions import i64

from ourocc.asm.instructions import NO_REGISTER, WRITE, immediate, memory, register, target
from ourocc.codegen.machine import DISPATCH, LABEL, NO_MNEMONIC, SEQUENCE, Step, pseudo
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import I32
from ourocc.ir.values import Value
from ourocc.targets.x86.hardening import INDIRECT_THUNK, end_branch
from ourocc.targets.x86.registers import RAX, RBP, RCX, RSP, register_name
from ourocc.targets.x86.select import vocabulary as x
from ourocc.targets.x86.select.operands import branch_operand, load_integer, load_label
from ourocc.targets.x86.table import NOTRACK


def find_offset_table(selection: Selection) -> None:
    """32-bit code cannot address relative to itself, so it keeps the table's address."""
    selection.add(Step(SEQUENCE, NO_MNEMONIC, [register(selection.table_register, 4)], WRITE))
    selection.steps[-1].has_folded_slot = True


def select_switch(selection: Selection, switch: Value) -> None:
    word, size = selection.word, selection.word.size
    is_relative = not selection.settings.has_low_addresses()
    table = selection.jump_table(switch, is_relative)
    label = table.label
    entry = memory(NO_REGISTER, 0)
    entry.index = selection.register_of(switch.args[0])
    entry.scale = 4 if is_relative else size
    if is_relative:
        base, to = selection.new_register(word), selection.new_register(word)
        entry.register = base
        load_label(selection, label, base)
        load = x.SIGN_EXTEND_FROM[4].of(8) if size == 8 else x.MOV.of(4)
        selection.emit(load, [entry, register(to, size)])
        selection.emit(x.ADD.of(size), [register(base, size), register(to, size)])
        entry = register(to, size)
    else:
        entry.symbol = label
        if not selection.settings.may_branch_through_memory():
            loaded = selection.new_register(word)
            selection.emit(x.MOV.of(size), [entry, register(loaded, size)])
            entry = register(loaded, size)
    step = selection.emit(x.JMP, [entry])
    step.kind, step.detail = DISPATCH, table
    step.has_folded_slot = not selection.settings.may_branch_through_memory()
    if selection.settings.marks_branch_targets:
        step.prefixes = NOTRACK


def select_indirect_jump(selection: Selection, jump: Value) -> None:
    step = selection.emit(x.JMP, [branch_operand(selection, jump.args[0])])
    step.kind = DISPATCH
    step.has_folded_slot = not selection.settings.may_branch_through_memory()


def select_stack_operation(selection: Selection, value: Value) -> None:
    op, word = value.op, selection.word
    if op == ops.ALLOCA:
        _allocate(selection, value)
    elif op == ops.STACK_SAVE:
        selection.copy(RSP, selection.register_of(value), word)
    elif op == ops.STACK_RESTORE:
        selection.copy(selection.register_of(value.args[0]), RSP, word)
    elif op == ops.SAVE_CONTEXT:
        _save_context(selection, value)
    elif op == ops.RESUME_CONTEXT:
        _resume_context(selection, value)
    elif op == ops.TRAMPOLINE:
        _write_trampoline(selection, value)
    else:
        result = selection.register_of(value)
        selection.copy(RBP, result, word)
        for _ in range(value.number):
            _load_word(selection, result, 0, result)
        if op == ops.RETURN_ADDRESS:
            _load_word(selection, result, 1, result)


def _load_word(selection: Selection, base: i64, index: i64, to: i64) -> None:
    size = selection.word.size
    selection.emit(x.MOV.of(size), [memory(base, index * size), register(to, size)])


def _allocate(selection: Selection, value: Value) -> None:
    boundary, size = selection.target.stack_alignment, selection.word.size
    alignment: i64 = max(value.number, boundary)
    amount, result = selection.new_register(selection.word), selection.register_of(value)
    selection.move_into(value.args[0], amount)
    selection.emit(x.ADD.of(size), [immediate(alignment - 1), register(amount, size)])
    selection.emit(x.AND.of(size), [immediate(-boundary), register(amount, size)])
    selection.emit(x.SUB.of(size), [register(amount, size), register(RSP, size)])
    bottom = selection.machine.stack_bottom.operand(alignment - boundary)
    selection.emit(x.LEA.of(size), [bottom, register(result, size)])
    if alignment > boundary:
        selection.emit(x.AND.of(size), [immediate(-alignment), register(result, size)])


def _save_context(selection: Selection, value: Value) -> None:
    """The buffer gets the frame pointer, where to resume, and the stack pointer."""
    buffer, size = selection.register_of(value.args[0]), selection.word.size
    resume = selection.output.streamer.temporary()
    load_label(selection, resume, RAX)
    for index, number in enumerate((RBP, RAX, RSP)):
        selection.emit(x.MOV.of(size), [register(number, size), memory(buffer, size * index)])
    load_integer(selection, 0, 4, RAX)
    step = selection.add(pseudo(LABEL))
    step.detail = resume
    step.reads = 1 << RAX
    step.writes = x.EVERY_REGISTER & ~selection.machine.reserved
    if selection.settings.marks_branch_targets:
        # It keeps the registers taken, so that no reload comes between it and the label.
        selection.emit(end_branch(size), []).reads = step.writes
    selection.machine.makes_calls = True  # whoever resumes may have written below the stack
    selection.copy(RAX, selection.register_of(value), I32)


def _resume_context(selection: Selection, value: Value) -> None:
    selection.output.unwinds_by_jumping = True
    selection.move_into(value.args[0], RCX)
    load_integer(selection, 1, 4, RAX)
    _load_word(selection, RCX, 2, RSP)
    _load_word(selection, RCX, 0, RBP)
    _load_word(selection, RCX, 1, RCX)
    to = register(RCX, selection.word.size)
    if selection.settings.indirect_thunk != "keep":
        thunk = INDIRECT_THUNK + register_name(RCX, to.size)
        to = target(selection.output.streamer.named(thunk))
    selection.emit(x.JMP, [to]).reads = 1 << RAX | 1 << RCX


def _write_trampoline(selection: Selection, value: Value) -> None:
    """mov $function, %r11; mov $chain, %r10; jmp *%r11. In 32 bits, with %eax and %ecx."""
    selection.output.needs_executable_stack = True
    code, size = selection.register_of(value.args[0]), selection.word.size
    opcodes = (0xBB49, 0xBA49, 0xE3FF41) if size == 8 else (0xB890, 0xB990, 0xE0FF)
    is_marked = selection.settings.marks_branch_targets
    if is_marked:  # endbr64 or endbr32
        mark = immediate(0xFA1E0FF3 - (1 << 32) + (0 if size == 8 else 1 << 24))
        selection.emit(x.MOV.of(4), [mark, memory(code, 0)])
    for index in range(3):
        start = index * (2 + size) + (4 if is_marked else 0)
        selection.emit(x.MOV.of(4), [immediate(opcodes[index]), memory(code, start)])
        if index < 2:
            operand = selection.operand(value.args[index + 1])
            selection.emit(x.MOV.of(size), [operand, memory(code, start + 2)])
