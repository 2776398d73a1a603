"""The addresses of thread-local variables."""

from mypy_extensions import i64

from ourocc.asm.instructions import NO_REGISTER, Operand, memory, register, target
from ourocc.base.settings import FIXED_ADDRESS, SHARED_LIBRARY
from ourocc.codegen.machine import BYTES, CALL, pseudo
from ourocc.codegen.selection import Selection
from ourocc.ir.linkage import binds_locally
from ourocc.ir.values import Value
from ourocc.targets.x86 import relocations as r
from ourocc.targets.x86.registers import FS, GS, RAX, RBX, RDI, XMM0
from ourocc.targets.x86.select.operands import table_entry, table_register
from ourocc.targets.x86.select.vocabulary import ADD, LEA, MOV
from ourocc.targets.x86.table import OPERAND_SIZE, REX_W, mnemonic


def load_thread_address(selection: Selection, leaf: Value, result: i64) -> None:
    symbol, settings, size = leaf.symbol, selection.settings, selection.word.size
    model = symbol.tls_model
    if settings.relocation_model != SHARED_LIBRARY and model != "local-exec":
        model = "local-exec" if binds_locally(symbol, settings) else "initial-exec"
    if model not in ("local-exec", "initial-exec"):
        if settings.has_tls_descriptors:
            _call_the_descriptor(selection, leaf, result)
        else:
            _ask_the_loader(selection, leaf, result)
        return
    selection.emit(MOV.of(size), [_thread_pointer(size), register(result, size)])
    offset = memory(result, 0)
    offset.symbol = selection.label(leaf)
    if model == "local-exec":
        offset.modifier = r.TPOFF if size == 8 else r.NTPOFF
    elif size == 4 and settings.relocation_model == FIXED_ADDRESS:
        offset.register, offset.modifier = NO_REGISTER, r.INDNTPOFF
    else:
        offset = table_entry(selection, leaf, r.GOTTPOFF, r.GOTNTPOFF)
    selection.emit(
        (LEA if model == "local-exec" else ADD).of(size), [offset, register(result, size)]
    )


def _thread_pointer(size: i64) -> Operand:
    pointer = memory(NO_REGISTER, 0)
    pointer.segment = FS if size == 8 else GS
    return pointer


def _call_the_descriptor(selection: Selection, leaf: Value, result: i64) -> None:
    """It should keep every register but one. Before 2.40, glibc's did not keep the vectors."""
    selection.machine.makes_calls = True
    size, vectors = selection.word.size, selection.target.caller_saved >> XMM0 << XMM0
    entry = table_entry(selection, leaf, r.TLSDESC, r.TLSDESC)
    if size == 4:
        selection.copy(table_register(selection), RBX, selection.word)
        entry.register = RBX
    selection.emit(LEA.of(size), [entry, register(RAX, size)])
    through = memory(RAX, 0)
    through.symbol, through.modifier = selection.label(leaf), r.TLSCALL
    step = selection.emit(mnemonic("call"), [through])
    step.kind, step.writes = CALL, vectors | 1 << RAX
    selection.emit(ADD.of(size), [_thread_pointer(size), register(RAX, size)])
    selection.copy(RAX, result, selection.word)


def _ask_the_loader(selection: Selection, leaf: Value, result: i64) -> None:
    """The psABIs fix these bytes, so that a linker can replace them. The first step takes the
    call's registers, so that the allocator has no cause to put a move before the call.
    """
    selection.machine.makes_calls = True
    is_wide, clobbered = selection.word.size == 8, selection.target.caller_saved
    entry = table_entry(selection, leaf, r.TLSGD, r.TLSGD)
    if is_wide:
        first = selection.emit(LEA.of(8), [entry, register(RDI, 8)])
        first.prefixes = OPERAND_SIZE
        selection.add(pseudo(BYTES)).detail = b"\x66"
    else:
        selection.copy(table_register(selection), RBX, selection.word)
        entry.register, entry.index = NO_REGISTER, RBX
        first = selection.emit(LEA.of(4), [entry, register(RAX, 4)])
    first.writes = clobbered
    routine = selection.output.streamer.named("__tls_get_addr" if is_wide else "___tls_get_addr")
    step = selection.emit(mnemonic("call"), [target(routine, r.PLT)])
    step.prefixes = OPERAND_SIZE | REX_W if is_wide else 0
    step.kind, step.writes = CALL, clobbered
    step.reads = clobbered if is_wide else clobbered | 1 << RBX
    selection.copy(RAX, result, selection.word)
