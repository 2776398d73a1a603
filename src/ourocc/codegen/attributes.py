"""Function attributes that change the settings for one function."""

from ourocc.base import settings as levels
from ourocc.base.diagnostics import CompileError
from ourocc.base.extensions import X87
from ourocc.base.settings import Settings
from ourocc.ir.symbols import Module, Symbol


def settings_for(symbol: Symbol, common: Settings, module: Module) -> Settings:
    if symbol.options is None:
        return common
    own = common.copy()
    own.features = module.features_of(symbol)
    for name, text in symbol.options.items():
        if name == "no_stack_protector" or name == "stack_protect":
            is_on = name == "stack_protect" and common.stack_protector != levels.PROTECT_NONE
            own.stack_protector = levels.PROTECT_ALL if is_on else levels.PROTECT_NONE
        elif name == "nocf_check" or name == "cf_check":
            own.marks_branch_targets = name == "cf_check" and common.marks_branch_targets
        elif name == "function_return" and text in ("keep", "thunk-extern"):
            own.return_thunk = text
        elif name == "indirect_branch" and text in ("keep", "thunk-extern"):
            own.indirect_thunk = text
        elif name == "interrupt" or name == "no_caller_saved_registers":
            if own.features & {X87, "sse"}:
                raise CompileError(symbol.position, f"attribute '{name}' needs -mgeneral-regs-only")
            own.saves_every_register, own.tail_calls = True, False
            own.is_interrupt_handler |= name == "interrupt"
            own.keep_frame_pointer |= name == "interrupt"
        elif name == "force_align_arg_pointer":
            own.realigns_stack = True
        elif name == "no_instrument_function":
            own.counts_calls = False
        elif name == "patchable_function_entry":
            own.patchable_entry = text
        elif name == "optimize":
            own.keep_frame_pointer = common.keep_frame_pointer or "no-omit-frame-pointer" in text
        elif name != "target" and (name, text) != ("zero_call_used_regs", "skip"):
            argument = f' with "{text}"' if text else ""
            raise CompileError(symbol.position, f"attribute '{name}'{argument} is not supported")
    return own
