"""The options of one function: the command line's, as its attributes change them."""

from __future__ import annotations

from typing import Final

from ourocc.base import settings as levels
from ourocc.base.diagnostics import CompileError
from ourocc.base.extensions import X87
from ourocc.base.function_options import FunctionOptions
from ourocc.base.settings import Settings
from ourocc.lower.state import UnitLowering
from ourocc.tree.function_attributes import listed_in, options_of
from ourocc.tree.nodes import Attribute, Symbol, joined

_OF_SETTINGS: Final = {
    "cf_check",
    "force_align_arg_pointer",
    "function_return",
    "indirect_branch",
    "interrupt",
    "no_caller_saved_registers",
    "no_stack_protector",
    "nocf_check",
    "patchable_function_entry",
    "stack_protect",
    "zero_call_used_regs",
}
_OF_SANITISERS: Final = ("no_sanitize", "no_address_safety_analysis")


def function_options(u: UnitLowering, symbol: Symbol) -> FunctionOptions:
    attributes = joined(symbol.attributes, symbol.type.function.attributes)
    if attributes is None:
        return u.reader.common
    try:
        read = options_of(u.reader, symbol)
        asked = tuple([(a.name, listed_in(a)) for a in attributes if _is_heeded(a, read.settings)])
        if not asked:
            return read
        options = u.variants.get((read, asked))
        if options is None:
            settings = read.settings.copy()
            for name, text in asked:
                _apply(settings, name, text, u.reader.machine)
            options = u.variants[read, asked] = FunctionOptions(read.language, settings)
            options.named_features = read.named_features
        return options
    except CompileError as error:
        raise CompileError(symbol.position, error.message) from None


def _is_heeded(attribute: Attribute, settings: Settings) -> bool:
    if attribute.name == "no_instrument_function":  # a kernel puts it on every inline function
        return settings.counts_calls
    if attribute.name.startswith(_OF_SANITISERS):
        return settings.sanitisers != 0
    return attribute.name in _OF_SETTINGS


def _apply(settings: Settings, name: str, text: str, machine: str) -> None:
    if name == "no_stack_protector":
        settings.stack_protector = levels.PROTECT_NONE
    elif name == "stack_protect":
        if settings.stack_protector != levels.PROTECT_NONE:
            settings.stack_protector = levels.PROTECT_ALL
    elif name == "nocf_check" or name == "cf_check":
        settings.marks_entry = name == "cf_check"
    elif name == "function_return" and text in ("keep", "thunk-extern"):
        settings.return_thunk = text
    elif name == "indirect_branch" and text in ("keep", "thunk-extern"):
        settings.indirect_thunk = text
    elif name == "interrupt" or name == "no_caller_saved_registers":
        if settings.features & {X87, "sse"}:
            raise CompileError(0, f"attribute '{name}' needs -mgeneral-regs-only")
        settings.saves_every_register, settings.tail_calls = True, False
        if name == "interrupt":
            settings.interrupt = text or "machine"
            settings.keep_frame_pointer |= machine == "x86"
    elif name == "force_align_arg_pointer":
        settings.realigns_stack = True
    elif name == "no_instrument_function":
        settings.counts_calls = False
    elif name.startswith(_OF_SANITISERS):
        from ourocc.base.sanitisers import excused_by

        settings.sanitisers &= ~excused_by(name, text)
    elif name == "patchable_function_entry":
        settings.patchable_entry = text
    elif name == "zero_call_used_regs" and text in levels.ZEROINGS.split():
        settings.zeroed_registers = text
    else:
        raise CompileError(0, f"attribute '{name}' with \"{text}\" is not supported")
