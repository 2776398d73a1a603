"""A module's constructor, which starts the sanitiser's library and tells ASan of the globals.

It comes after optimising, so that no variable is kept only to be listed.
"""

from __future__ import annotations

from typing import Final

from ourocc.analysis.references import find_references
from ourocc.base import sanitisers as san
from ourocc.base.layout import align_up
from ourocc.base.source import Sources
from ourocc.ir import symbols
from ourocc.ir.builder import Builder
from ourocc.ir.details import NO_RESULT, Signature
from ourocc.ir.library import call_library
from ourocc.ir.linkage import binds_locally
from ourocc.ir.runtime_data import RuntimeData
from ourocc.ir.symbols import Data, Module, Symbol
from ourocc.ir.types import VOID
from ourocc.ir.values import Function, Value
from ourocc.opt.sanitise.shadow import RED_ZONE

_BEFORE_THE_PROGRAM: Final = 99  # priorities up to 100 are the implementation's
_DEFAULT_PRIORITY: Final = 65535
# The linker decides where these end, or they are not at one address.
_UNGUARDED: Final = symbols.COMMON | symbols.THREAD_LOCAL | symbols.UNSANITISED

Call = tuple[str, list[Value]]


def start_sanitisers(module: Module, sources: Sources) -> None:
    settings = module.options.settings
    starting: list[Call] = []
    if settings.sanitisers & san.THREAD:
        starting.append(("__tsan_init", []))
    if settings.sanitisers & san.USER_ADDRESS:
        starting += [("__asan_init", []), ("__asan_version_mismatch_check_v8", [])]
    priority = _BEFORE_THE_PROGRAM if starting else _DEFAULT_PRIORITY
    guarded = [each for each in module.symbols.values() if _can_be_guarded(each)]
    if guarded and settings.sanitisers & san.ADDRESS and settings.sanitised_parts & san.GLOBALS:
        data = RuntimeData(module, sources)
        table = data.record([field for each in guarded for field in _guard(each, data)])
        count = module.leaves.constant(module.pointer, len(guarded))
        arguments = [module.leaves.address_of(table), count]
        starting.append(("__asan_register_globals", arguments))
        stopping = [("__asan_unregister_globals", arguments)]
        module.destructors.append((priority, _function(module, "sanitiser.stop", stopping)))
    if starting:
        module.constructors.append((priority, _function(module, "sanitiser.start", starting)))


def _can_be_guarded(symbol: Symbol) -> bool:
    """Programs walk from one variable of a named section to the next."""
    if symbol.data is None or symbol.size == 0 or symbol.section or symbol.has(_UNGUARDED):
        return False
    return not symbol.name.startswith(".L") or symbol.has(symbols.STRING_LITERAL)


def _guard(symbol: Symbol, data: RuntimeData) -> list[Symbol | bytes]:
    """Gives it a red zone, and returns the library's description of it."""
    module, none = data.module, data.word(0)
    settings = module.options.settings
    symbol.alignment = max(symbol.alignment, RED_ZONE)
    symbol.padding = align_up(symbol.size, RED_ZONE) + RED_ZONE - symbol.size
    own = symbol
    if symbol.linkage == symbols.WEAK or not binds_locally(symbol, settings):
        own = module.anonymous(0)  # the name may lead to a definition that has no red zone
        own.alias_of = symbol
    name = "<string literal>" if symbol.name.startswith(".L") else symbol.name.partition(".")[0]
    is_unique = symbol.linkage == symbols.EXTERNAL and settings.sanitisers & san.USER_ADDRESS != 0
    return [
        own,
        data.word(symbol.size),
        data.word(symbol.size + symbol.padding),
        data.text(name),
        data.path(module.path),
        none,  # it has no dynamic initialiser
        data.record(data.location(symbol.position)) if symbol.position else none,
        _definition_flag(module, symbol) if is_unique else none,
    ]


def _definition_flag(module: Module, symbol: Symbol) -> Symbol:
    """The library sets it, and so finds a variable that two libraries define."""
    flag = module.declare("__odr_asan." + symbol.name, False, symbols.EXTERNAL)
    flag.data, flag.size, flag.visibility = Data([]), 1, symbol.visibility
    return flag


def _function(module: Module, name: str, calls: list[Call]) -> Symbol:
    symbol = module.declare(name, True, symbols.LOCAL)
    symbol.traits |= symbols.USED | symbols.UNSANITISED
    build = Builder(Function(module, symbol, Signature(NO_RESULT, [])))
    for callee, arguments in calls:
        call_library(build, callee, VOID, arguments)
    build.return_(None)
    find_references(build.function)
    return symbol
