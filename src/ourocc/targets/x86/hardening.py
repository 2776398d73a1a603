"""x86's part in hardening: the stack guard's home, CET's note, and speculation thunks."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import REGISTER, Mnemonic, target
from ourocc.base.settings import Settings
from ourocc.codegen.machine import CALL, DISPATCH, LEAVE, Step
from ourocc.codegen.output import Output
from ourocc.elf import constants as elf
from ourocc.ir.builder import Builder
from ourocc.ir.details import SEGMENT_FS, SEGMENT_GS, Access
from ourocc.ir.symbols import EXTERNAL
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import register_name
from ourocc.targets.x86.select.vocabulary import JMP
from ourocc.targets.x86.table import mnemonic

RETURN_THUNK: Final = "__x86_return_thunk"
INDIRECT_THUNK: Final = "__x86_indirect_thunk_"  # and the name of a register


def load_stack_guard(build: Builder, settings: Settings) -> Value:
    """It is the sixth word of the thread's control block, unless a kernel says otherwise."""
    word = build.pointer
    default = "fs" if word.size == 8 and settings.code_model != "kernel" else "gs"
    space = SEGMENT_FS if (settings.guard_register or default) == "fs" else SEGMENT_GS
    address = build.constant(
        word, settings.guard_offset if settings.guard_offset >= 0 else 5 * word.size
    )
    if settings.guard_symbol:
        address = build.address_of(
            build.function.module.declare(settings.guard_symbol, False, EXTERNAL)
        )
    return build.load(word, address, 0, Access(word.size, volatile=True, space=space))


def emit_property_note(output: Output, word_size: i64) -> None:
    settings = output.settings
    shadow = settings.suits_shadow_stack and not output.unwinds_by_jumping
    features = settings.marks_branch_targets + 2 * shadow
    output.note_features(elf.GNU_PROPERTY_X86_FEATURE_1_AND, features, word_size)


def end_branch(word_size: i64) -> Mnemonic:
    return mnemonic("endbr64" if word_size == 8 else "endbr32")


def use_thunks(steps: list[Step], output: Output) -> None:
    """Send returns and indirect branches through routines that the program supplies."""
    settings, streamer = output.settings, output.streamer
    for step in steps:
        if step.kind == LEAVE and not step.operands:
            if settings.return_thunk != "keep" and step.number == 0:
                step.mnemonic = JMP
                step.operands = [target(streamer.named(RETURN_THUNK))]
        elif step.kind in (CALL, DISPATCH, LEAVE) and step.operands[0].kind == REGISTER:
            if settings.indirect_thunk != "keep":
                name = register_name(step.operands[0].register, step.operands[0].size)
                step.operands = [target(streamer.named(INDIRECT_THUNK + name))]
                step.prefixes = 0
