"""The options in force for one function, which attributes and pragmas can change."""

from typing import final

from ourocc.base.language import Language
from ourocc.base.settings import Settings


@final
class FunctionOptions:
    """Shared between the functions that ask for the same, and so never changed once made."""

    def __init__(self, language: Language, settings: Settings) -> None:
        self.language = language
        self.settings = settings
        self.meaning = _meaning(language)  # of C's operators
        self.promises = _promises(settings)  # of the body; those of the entry alone do not count
        self.named_features: set[str] = set()  # those that `target` asks for, not merely keeps
        self.unknown: list[str] = []  # what `optimize` names that is no option of a function


def _meaning(language: Language) -> list[bool]:
    return [
        language.signed_overflow_wraps,
        language.signed_overflow_traps,
        language.strict_aliasing,
        language.rounding_math,
        language.signalling_nans,
        language.trapping_math,
        language.signed_zeros,
        language.finite_math,
        language.associative_math,
        language.reciprocal_math,
        language.unsafe_math,
        language.may_contract(),
        language.exceptions,
        language.traps_unwind,
    ]


def _promises(settings: Settings) -> list[object]:
    return [
        settings.inline_functions,
        settings.tail_calls,
        settings.vectorises,
        settings.vectorises_statements,
        settings.replaces_loops,
        settings.jump_tables,
        settings.disabled_passes,
        settings.keep_frame_pointer,
        settings.uses_plt,
        settings.realigns_stack,
        settings.strict_alignment,
        settings.saves_every_register,
        settings.shares_stack,
        settings.stack_protector,
        settings.probes_stack,
        settings.indirect_thunk,
        settings.return_thunk,
    ]


class OptionReader:
    """Reads the text of the attributes `optimize` and `target`, which only the driver can."""

    def __init__(self, language: Language, settings: Settings, machine: str) -> None:
        self.common = FunctionOptions(language, settings)  # the command line's
        self.machine = machine  # "x86", "aarch64" or "riscv"
        # Whether any options so far read ask for one. Any function may be inlined into theirs.
        self.has_protector = settings.stack_protector != 0

    def read(self, optimize: str, target: str) -> FunctionOptions:
        """Each is a list with commas. Raises a CompileError that has no position."""
        raise NotImplementedError
