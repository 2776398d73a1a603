"""Calls, returns and thread-local addresses."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, immediate, memory, register, target
from ourocc.base.layout import align_up
from ourocc.base.settings import SHARED_LIBRARY
from ourocc.codegen.legalise.memory import moves_covering
from ourocc.codegen.machine import BYTES, CALL, LEAVE, duplicate, pseudo
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.calls import call_has
from ourocc.ir.details import Place, Placement
from ourocc.ir.linkage import binds_locally
from ourocc.ir.symbols import INDIRECT_FUNCTION, LOCAL, RETURNS_TWICE
from ourocc.ir.types import F80, I64, I64X2
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import FS, R11, RAX, RCX, RDI, RSI, RSP, ST0
from ourocc.targets.x86.relocations import GOTPCREL, GOTTPOFF, PLT, TLSGD, TPOFF
from ourocc.targets.x86.select import x87
from ourocc.targets.x86.select.memory import store_to
from ourocc.targets.x86.select.operands import (
    address,
    branch_operand,
    load_integer,
    symbol_memory,
)
from ourocc.targets.x86.select.vocabulary import ADD, AND, CALLER_SAVED, JMP, LEA, MOV, MOVUPS
from ourocc.targets.x86.table import OPERAND_SIZE, REP, REX_W, mnemonic

_CALL: Final = mnemonic("call")
_RET: Final = mnemonic("ret")
_LONGEST_UNROLLED_COPY: Final = 256


def select_call(selection: Selection, call: Value) -> None:
    placement = call.site.placement
    assert placement is not None
    machine = selection.machine
    machine.makes_calls = True
    machine.outgoing_size = max(machine.outgoing_size, align_up(placement.stack_size, 16))
    old_stack: i64 = 0
    if placement.stack_alignment > 16:
        old_stack = selection.new_register(I64)
        selection.copy(RSP, old_stack, I64)
        selection.emit(AND.of(8), [immediate(-placement.stack_alignment), register(RSP, 8)])
    if placement.stack_size:
        _pass_on_stack(selection, call, placement)
    callee = _direct(selection, call.args[0]) or branch_operand(selection, call.args[0])
    reads = _pass_in_registers(selection, call, placement)
    step = selection.emit(_CALL, [callee])
    step.kind, step.reads, step.writes = CALL, reads, CALLER_SAVED
    step.has_folded_slot = selection.settings.indirect_thunk != "keep"
    if selection.settings.marks_branch_targets and call_has(call, RETURNS_TWICE):
        selection.emit(mnemonic("endbr64"), []).reads = CALLER_SAVED
    results = {result.number: result for result in selection.results_of(call)}
    for index, place in enumerate(placement.results):
        if place.type is F80:
            x87.pop(selection, results.get(index))
        elif index in results:
            selection.copy(place.register, selection.register_of(results[index]), place.type)
    if old_stack:
        selection.copy(old_stack, RSP, I64)


def _direct(selection: Selection, callee: Value) -> Operand | None:
    if callee.op != ops.GLOBAL:
        return None
    symbol = callee.symbol
    is_near = symbol.linkage == LOCAL or binds_locally(symbol, selection.settings)
    is_plain = is_near and not symbol.has(INDIRECT_FUNCTION)
    if not is_near and not selection.settings.uses_plt:
        return symbol_memory(selection, callee, GOTPCREL)
    return target(selection.label(callee), 0 if is_plain else PLT)


def _pass_on_stack(selection: Selection, call: Value, placement: Placement) -> None:
    for index, place in enumerate(placement.arguments):
        if place.copied_size:
            _copy_to_stack(selection, call.args[index + 1], place)
        elif place.register < 0:
            store_to(selection, call.args[index + 1], memory(RSP, place.stack_offset))


def _copy_to_stack(selection: Selection, source: Value, place: Place) -> None:
    if place.copied_size > _LONGEST_UNROLLED_COPY:
        selection.move_into(source, RSI)
        selection.emit(LEA.of(8), [memory(RSP, place.stack_offset), register(RDI, 8)])
        load_integer(selection, place.copied_size, 8, RCX)
        step = selection.emit(mnemonic("movsb"), [])
        step.prefixes = REP
        step.reads = step.writes = 1 << RSI | 1 << RDI | 1 << RCX
        return
    start = address(selection, source)
    for offset, type in moves_covering(place.copied_size, I64X2):
        move = MOV.of(type.size) if type.is_integer else MOVUPS
        piece, scratch = duplicate(start), selection.new_register(type)
        piece.value += offset
        selection.emit(move, [piece, register(scratch, type.size)])
        selection.emit(
            move, [register(scratch, type.size), memory(RSP, place.stack_offset + offset)]
        )


def _pass_in_registers(selection: Selection, call: Value, placement: Placement) -> i64:
    """Returns the mask of those that now hold something."""
    mask: i64 = 0
    # Leaves last: a register that they fill may yet hold another argument's value.
    for leaves in (False, True):
        for index, place in enumerate(placement.arguments):
            argument = call.args[index + 1]
            if place.register >= 0 and ops.is_leaf(argument.op) == leaves:
                selection.move_into(argument, place.register)
                mask |= 1 << place.register
    if call.site.signature.is_variadic:
        load_integer(selection, placement.float_registers, 4, RAX)
        mask |= 1 << RAX
    return mask


def select_return(selection: Selection, value: Value) -> None:
    call = selection.tail_call()
    if call is not None:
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
    step.kind, step.reads = LEAVE, reads


def _tail_call(selection: Selection, call: Value) -> None:
    placement = call.site.placement
    assert placement is not None
    selection.skip(call)
    selection.position = call.position
    callee = _direct(selection, call.args[0])
    if callee is None:
        # A register that the epilogue does not restore and that no argument takes.
        selection.move_into(call.args[0], R11)
        callee = register(R11, 8)
    reads = _pass_in_registers(selection, call, placement)
    step = selection.emit(JMP, [callee])
    step.kind, step.reads = LEAVE, reads


def load_thread_address(selection: Selection, leaf: Value, result: i64) -> None:
    symbol, settings = leaf.symbol, selection.settings
    model = symbol.tls_model
    if settings.relocation_model != SHARED_LIBRARY and model != "local-exec":
        model = "local-exec" if binds_locally(symbol, settings) else "initial-exec"
    if model not in ("local-exec", "initial-exec"):
        _ask_for_thread_address(selection, leaf, result)
        return
    thread_pointer = memory(-1, 0)
    thread_pointer.segment = FS
    selection.emit(MOV.of(8), [thread_pointer, register(result, 8)])
    if model == "initial-exec":
        selection.emit(ADD.of(8), [symbol_memory(selection, leaf, GOTTPOFF), register(result, 8)])
    else:
        operand = symbol_memory(selection, leaf, TPOFF)
        operand.register = result
        selection.emit(LEA.of(8), [operand, register(result, 8)])


def _ask_for_thread_address(selection: Selection, leaf: Value, result: i64) -> None:
    """The psABI fixes these 16 bytes, so that a linker can replace them. The first step takes
    the call's registers, so that the allocator has no cause to put a move between them.
    """
    selection.machine.makes_calls = True
    first = selection.emit(LEA.of(8), [symbol_memory(selection, leaf, TLSGD), register(RDI, 8)])
    first.prefixes = OPERAND_SIZE
    padding = selection.add(pseudo(BYTES))
    padding.detail = b"\x66"
    step = selection.emit(_CALL, [target(selection.output.streamer.named("__tls_get_addr"), PLT)])
    step.prefixes = OPERAND_SIZE | REX_W
    step.kind, step.reads, step.writes = CALL, CALLER_SAVED, CALLER_SAVED
    first.writes = CALLER_SAVED
    selection.copy(RAX, result, I64)
