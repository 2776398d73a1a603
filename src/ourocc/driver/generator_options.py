"""The options of the code generator whose values need reading."""

from typing import Final

from ourocc.base import settings as levels
from ourocc.base.settings import Settings
from ourocc.driver.invocation import UsageError, one_of

_PROTECTORS: Final = {
    "-fno-stack-protector": levels.PROTECT_NONE,
    "-fstack-protector": levels.PROTECT_BUFFERS,
    "-fstack-protector-all": levels.PROTECT_ALL,
    "-fstack-protector-explicit": levels.PROTECT_MARKED,
    "-fstack-protector-strong": levels.PROTECT_STRONG,
}
# What may follow -g. Every level gives lines, types and variables.
_DEBUG_ON: Final = ",1,2,3,gdb,gdb1,gdb2,gdb3,dwarf,dwarf-2,dwarf-3,dwarf-4,dwarf-5"
_DEBUG_AS_IT_IS: Final = "column-info no-strict-dwarf no-variable-location-views"


def set_generator_option(settings: Settings, case: str, name: str, value: str) -> None:
    if case == "debug":
        if value in _DEBUG_ON.split(",") or value in ("0", "gdb0"):
            settings.debug = not value.endswith("0")
            if value.startswith("dwarf-"):
                settings.dwarf_version = int(value[-1])
            elif value[-1:].isdecimal():
                settings.describes_macros = value.endswith("3")
        elif value in ("z", "z=zlib", "z=none"):
            settings.debug_compression = value[2:] or "zlib"
        elif value.removeprefix("no-") == "split-dwarf":
            settings.splits_debugging = not value.startswith("no-")
        elif value.removeprefix("no-") == "record-gcc-switches":
            settings.names_options_in_producer = not value.startswith("no-")
        elif value not in _DEBUG_AS_IT_IS.split():
            raise UsageError(f"option '-g{value}' is not supported")
    elif case == "protector":
        settings.stack_protector = _PROTECTORS[name]
    elif case == "tls":
        models = ["global-dynamic", "initial-exec", "local-dynamic", "local-exec"]
        settings.tls_model = one_of(name, value, models)
    elif case == "descriptors":
        settings.has_tls_descriptors = one_of(name, value, ["gnu", "gnu2"]) == "gnu2"
    elif case == "zeroing":
        settings.zeroed_registers = one_of(name, value, levels.ZEROINGS.split())
    elif case == "cet":
        kind = one_of(name, value or "full", ["branch", "full", "none", "return"])
        settings.marks_branch_targets = kind in ("branch", "full")
        settings.suits_shadow_stack = kind in ("return", "full")
    elif name == "-mfunction-return=":
        settings.return_thunk = one_of(name, value, ["keep", "thunk-extern"])
    elif name == "-mindirect-branch=":
        settings.indirect_thunk = one_of(name, value, ["keep", "thunk-extern"])
    elif name == "-mstack-protector-guard=":
        settings.guard_kind = one_of(name, value, ["global", "tls"])
    elif name == "-mstack-protector-guard-reg=":
        settings.guard_register = one_of(name, value, ["fs", "gs"])
    elif case == "patchable":
        counts = [_number(name, part) for part in value.split(",", 1)]
        if counts[-1] > counts[0]:
            raise UsageError(f"'{name}' takes N or N,M, where M is at most N")
        settings.patchable_entry = value
    elif case == "reuse":
        settings.shares_stack = one_of(name, value, ["all", "named_vars", "none"]) != "none"
    elif case == "parameter":
        from ourocc.driver.parameters import set_parameter

        set_parameter(settings, value)
    else:
        assert case == "alignment", case
        set_alignment(settings, name, [_number(name, part) for part in value.split(":", 3)][0])


def set_alignment(settings: Settings, name: str, wanted: int) -> None:
    """0 leaves it to the level."""
    alignment = 1 << (wanted - 1).bit_length() if wanted else 0
    if "loops" in name:
        settings.loop_alignment = alignment
    elif "jumps" in name:
        settings.jump_alignment = alignment
    elif "labels" in name:
        settings.label_alignment = alignment
    else:
        settings.function_alignment = alignment


def _number(name: str, text: str) -> int:
    if not text.isdecimal() or len(text) > 4:
        raise UsageError(f"'{name}' takes a number below 10000, not '{text}'")
    return int(text)
