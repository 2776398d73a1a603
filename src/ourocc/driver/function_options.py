"""The attributes `optimize` and `target`, read as if they ended the command line."""

from ourocc.base.diagnostics import CompileError
from ourocc.base.function_options import FunctionOptions
from ourocc.base.settings import Settings
from ourocc.base.source import NO_POSITION
from ourocc.driver import option_table as table
from ourocc.driver.command_line import with_more_options, without_negation
from ourocc.driver.invocation import Invocation, UsageError
from ourocc.targets.platform import Platform


def read_function_options(
    invocation: Invocation, platform: Platform, optimize: str, target: str
) -> FunctionOptions:
    options = [_as_option(text) for text in optimize.split(",")] if optimize else []
    try:
        known = [option for option in options if _is_for_functions(invocation, option)]
        own = with_more_options(invocation, known)
    except UsageError as error:
        raise CompileError(NO_POSITION, str(error)) from None
    named_features: set[str] = set()
    if target:
        platform.apply_target(own.settings, target)
        # The vectoriser asks the unit's target what it can do.
        own.settings.vectorises &= _keeps_vectors(invocation.settings, own.settings)
        bare = invocation.settings.copy()
        bare.features = set()
        platform.apply_target(bare, target)
        named_features = bare.features & own.settings.features
    result = FunctionOptions(own.language, own.settings)
    result.named_features = named_features
    result.unknown = [option for option in options if option not in known]
    return result


def _keeps_vectors(common: Settings, own: Settings) -> bool:
    lost = common.features - own.features
    return not lost & {"sse2", "simd"} and own.strict_alignment <= common.strict_alignment


def _as_option(text: str) -> str:
    if text.startswith("-"):
        return text
    if text[:1].isdigit() or text == "s":
        return "-O" + text
    return "-" + text if text.startswith("O") else "-f" + text


def _is_for_functions(invocation: Invocation, option: str) -> bool:
    from ourocc.driver import hints

    if not option.startswith("-f"):
        return option.startswith("-O")
    head, equals, _ = without_negation(option).partition("=")
    name = head[2:] + equals
    if hints.is_among(name, table.NOT_FOR_FUNCTIONS):
        if not hints.is_among(option, hints.ALREADY_SO) and _changes_the_unit(invocation, option):
            raise UsageError(f"option '{option}' is not supported for a single function")
        return True
    if head + equals in hints.VALUED_OPTIMISATIONS or hints.is_among(name, hints.OPTIMISATIONS):
        return True
    listed = table.FOR_FUNCTIONS
    is_alignment = name.startswith("align-") and hints.is_among(name + "=", listed)
    return is_alignment or hints.is_among(name, listed)


def _changes_the_unit(invocation: Invocation, option: str) -> bool:
    """Its types, the way that they are passed, or how its profile is read."""
    traits = [
        (
            each.language.struct_packing,
            each.language.short_enums,
            each.language.short_wchar,
            each.settings.returns_records_in_registers,
            each.profile.is_used,
            each.profile.promotes_calls,
        )
        for each in (invocation, with_more_options(invocation, [option]))
    ]
    return traits[0] != traits[1]
