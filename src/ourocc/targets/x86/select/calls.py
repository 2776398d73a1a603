"""Calls and returns."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, REGISTER, Operand, immediate, memory, register, target
from ourocc.base.layout import align_up
from ourocc.base.settings import FIXED_ADDRESS
from ourocc.codegen.clobbers import clobbered_by
from ourocc.codegen.legalise.memory import moves_covering
from ourocc.codegen.machine import CALL, LEAVE, duplicate
from ourocc.codegen.selection import Selection
from ourocc.codegen.target import PAGE
from ourocc.ir import ops
from ourocc.ir.calls import call_has
from ourocc.ir.details import Place, Placement
from ourocc.ir.linkage import binds_locally
from ourocc.ir.symbols import MUST_TAIL, NO_PLT, RETURNS_BY_JUMP, RETURNS_TWICE, UNTRACKED
from ourocc.ir.values import Value
from ourocc.targets.x86.hardening import end_branch
from ourocc.targets.x86.registers import R11, RAX, RBX, RCX, RDI, RSI, RSP, ST0
from ourocc.targets.x86.relocations import PLT
from ourocc.targets.x86.select import x87
from ourocc.targets.x86.select.memory import store_to
from ourocc.targets.x86.select.operands import (
    address,
    branch_operand,
    load_integer,
    table_entry,
    table_register,
)
from ourocc.targets.x86.select.vocabulary import AND, JMP, LEA, MOV, MOVUPS, OR, SSE
from ourocc.targets.x86.table import NOTRACK, REP, mnemonic

_CALL: Final = mnemonic("call")
_RET: Final = mnemonic("ret")
_MOST_MOVES: Final = 16


def select_call(selection: Selection, call: Value) -> None:
    placement = call.site.placement
    assert placement is not None
    machine, word = selection.machine, selection.word
    machine.makes_calls = True
    machine.outgoing_size = max(
        machine.outgoing_size, align_up(placement.stack_size, selection.target.stack_alignment)
    )
    old_stack: i64 = 0
    alignment = max(placement.stack_alignment, selection.target.call_alignment)
    if alignment > selection.target.stack_alignment:
        old_stack = selection.new_register(word)
        selection.copy(RSP, old_stack, word)
        if selection.settings.probes_stack and alignment > PAGE:
            for depth in range(PAGE, alignment + 1, PAGE):
                selection.emit(OR.of(4), [immediate(0), memory(RSP, -depth)])
        selection.emit(AND.of(word.size), [immediate(-alignment), register(RSP, word.size)])
    if placement.stack_size:
        _pass_on_stack(selection, call, placement)
    callee = _direct(selection, call.args[0], selection.settings.may_branch_through_memory())
    callee = callee or branch_operand(selection, call.args[0])
    reads = _pass_in_registers(selection, call, placement)
    if _needs_table_register(selection, call.args[0]):
        selection.copy(table_register(selection), RBX, word)
        reads |= 1 << RBX
    step = selection.emit(_CALL, [callee])
    step.kind, step.reads, step.writes = CALL, reads, _changed_by(selection, call, placement)
    step.number = placement.popped_size
    step.has_folded_slot = not selection.settings.may_branch_through_memory()
    step.prefixes = _prefix(selection, call, callee)
    if selection.settings.marks_branch_targets and call_has(call, RETURNS_TWICE | RETURNS_BY_JUMP):
        selection.emit(end_branch(word.size), []).reads = step.writes
    results = {result.number: result for result in selection.results_of(call)}
    for index, place in enumerate(placement.results):
        if place.register >= ST0:
            x87.pop(selection, results.get(index))
        elif index in results:
            selection.copy(place.register, selection.register_of(results[index]), place.type)
    if old_stack:
        selection.copy(old_stack, RSP, word)


def _changed_by(selection: Selection, call: Value, placement: Placement) -> i64:
    """The emitter has uses of its own for %r11 in a prologue, and for vectors' upper halves."""
    changed = clobbered_by(call, selection.output) | 1 << R11
    for place in placement.results:  # a cast may have given the call other results than its callee
        changed |= 1 << place.register if place.register < ST0 else 0
    if "avx" in selection.settings.features:
        changed |= SSE.mask
    return selection.target.caller_saved & (changed if selection.word.size == 8 else -1)


def _prefix(selection: Selection, call: Value, callee: Operand) -> i64:
    """A function that is `nocf_check` has no mark, so an indirect call must not look for one."""
    is_indirect = callee.kind == REGISTER or callee.kind == MEMORY
    is_tracking = selection.settings.marks_branch_targets
    return NOTRACK if is_tracking and is_indirect and call_has(call, UNTRACKED) else 0


def _direct(selection: Selection, callee: Value, may_use_memory: bool) -> Operand | None:
    if callee.op != ops.GLOBAL or selection.settings.code_model == "large":
        return None
    symbol = callee.symbol
    is_plain = binds_locally(symbol, selection.settings)
    uses_plt = selection.settings.uses_plt and not symbol.has(NO_PLT)
    if is_plain or (uses_plt and selection.settings.relocation_model == FIXED_ADDRESS):
        return target(selection.label(callee))
    if not (uses_plt if selection.word.size == 8 else _needs_table_register(selection, callee)):
        if may_use_memory:
            return table_entry(selection, callee)
        if selection.settings.relocation_model == FIXED_ADDRESS:
            # Its address as a constant would be that of a stub in the linkage table.
            to = register(selection.new_register(selection.word), selection.word.size)
            selection.emit(MOV.of(to.size), [table_entry(selection, callee), to])
            return to
        return None
    return target(selection.label(callee), PLT)


def _needs_table_register(selection: Selection, callee: Value) -> bool:
    """The position-independent 32-bit linkage table wants the offset table's address in %ebx."""
    settings = selection.settings
    if selection.word.size == 8 or settings.relocation_model == FIXED_ADDRESS:
        return False
    if callee.op != ops.GLOBAL or selection.target.fixed_registers & 1 << RBX:
        return False
    symbol = callee.symbol
    return settings.uses_plt and not symbol.has(NO_PLT) and not binds_locally(symbol, settings)


def _pass_on_stack(selection: Selection, call: Value, placement: Placement) -> None:
    for index, place in enumerate(placement.arguments):
        if place.copied_size:
            _copy_to_stack(selection, call.args[index + 1], place)
        elif place.register < 0:
            store_to(selection, call.args[index + 1], memory(RSP, place.stack_offset))


def select_repeated_move(selection: Selection, value: Value) -> None:
    name, source = ("movsb", RSI) if value.op == ops.COPY else ("stosb", RAX)
    selection.move_into(value.args[1], source)
    selection.move_into(value.args[0], RDI)
    _repeat(selection, name, value.number, source)


def _repeat(selection: Selection, name: str, count: int, source: i64) -> None:
    load_integer(selection, count, selection.word.size, RCX)
    step = selection.emit(mnemonic(name), [])
    step.prefixes = REP
    step.reads = step.writes = 1 << source | 1 << RDI | 1 << RCX


def _copy_to_stack(selection: Selection, source: Value, place: Place) -> None:
    size = selection.word.size
    widest = selection.target.widest_move if size == 8 else selection.word
    if place.copied_size > _MOST_MOVES * widest.size:
        selection.move_into(source, RSI)
        selection.emit(LEA.of(size), [memory(RSP, place.stack_offset), register(RDI, size)])
        _repeat(selection, "movsb", place.copied_size, RSI)
        return
    start = address(selection, source)
    for offset, type in moves_covering(place.copied_size, widest):
        move = MOV.of(type.size) if type.is_integer else MOVUPS
        piece, scratch = duplicate(start), selection.new_register(type)
        piece.value += offset
        selection.emit(move, [piece, register(scratch, type.size)])
        selection.emit(
            move, [register(scratch, type.size), memory(RSP, place.stack_offset + offset)]
        )


def _pass_in_registers(selection: Selection, call: Value, placement: Placement) -> i64:
    """Returns the mask of those that now hold something."""
    mask = selection.pass_in_registers(call)
    if call.site.signature.is_variadic and selection.word.size == 8:
        load_integer(selection, placement.float_registers, 4, RAX)
        mask |= 1 << RAX
    return mask


def select_return(selection: Selection, value: Value) -> None:
    call = selection.tail_call()
    if call is not None and (selection.word.size == 8 or not _takes_ecx(call)):
        # The linkage table's register is one that the epilogue restores.
        if call.site.traits & MUST_TAIL or not _needs_table_register(selection, call.args[0]):
            _tail_call(selection, call)
            return
    placement = selection.function.placement
    assert placement is not None
    reads: i64 = 0
    for index in range(len(value.args) - 1, -1, -1):
        place = placement.results[index]
        if place.register >= ST0:
            x87.push(selection, value.args[index])
        else:
            selection.move_into(value.args[index], place.register)
            reads |= 1 << place.register
    step = selection.emit(_RET, [])
    step.kind, step.reads, step.number = LEAVE, reads, placement.popped_size


def _takes_ecx(call: Value) -> bool:
    placement = call.site.placement
    return placement is None or any([place.register == RCX for place in placement.arguments])


def _tail_call(selection: Selection, call: Value) -> None:
    placement = call.site.placement
    assert placement is not None
    selection.skip(call)
    selection.position = call.position
    is_far = _needs_table_register(selection, call.args[0])
    callee = None if is_far else _direct(selection, call.args[0], False)
    through = selection.target.tail_register
    if callee is None:
        selection.move_into(call.args[0], through)
    elif callee.kind == REGISTER:
        selection.copy(callee.register, through, selection.word)
    if callee is None or callee.kind == REGISTER:
        callee = register(through, selection.word.size)
    reads = _pass_in_registers(selection, call, placement)
    step = selection.emit(JMP, [callee])
    step.kind, step.reads, step.prefixes = LEAVE, reads, _prefix(selection, call, callee)
