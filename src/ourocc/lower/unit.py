"""The entry point: lower what the unit exports, and then whatever that reaches."""

from __future__ import annotations

from typing import Final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.function_options import OptionReader
from ourocc.flow.notes import NEED_EVERY_FUNCTION
from ourocc.ir import symbols as objects
from ourocc.ir.symbols import Data, Module
from ourocc.lower.data import chunks_of
from ourocc.lower.functions import lower_function
from ourocc.lower.order import restore_source_order
from ourocc.lower.state import UnitLowering
from ourocc.lower.symbols import global_symbol, is_exported
from ourocc.tree.function_attributes import options_of
from ourocc.tree.nodes import Symbol, TranslationUnit

_DEFAULT_PRIORITY: Final = 65535


def lower(unit: TranslationUnit, reader: OptionReader, diagnostics: Diagnostics) -> Module:
    """The module is fit to compile only if `diagnostics` counts no error."""
    u = UnitLowering(unit, reader, diagnostics)
    settings = u.settings
    u.module.assembly = [(each.template, each.position) for each in unit.assembly]
    u.module.reserved_registers += settings.fixed_registers
    u.module.has_c_library = unit.language.builtins and not any(
        [name.startswith("mem") for name in unit.language.disabled_builtins]
    )
    language = unit.language
    u.module.has_c99_library = language.builtins and (language.gnu or language.standard >= 1999)
    if settings.debug or settings.dump_page:  # the page names the variables
        from ourocc.lower.debug import Describer

        u.describer = Describer(u)
    done = 0
    for symbol in unit.symbols:
        try:
            _keep_if_needed(u, symbol)
            while done < len(u.pending):
                done += 1
                _define(u, u.pending[done - 1])
        except CompileError as error:
            diagnostics.error(error.position, error.message)
    if not diagnostics.error_count:
        _check_flow(u)
    u.notes.clear()  # the collector cannot see through them
    restore_source_order(u)
    if u.describer is not None:
        u.describer.finish()
        u.describer = None  # which refers back, and would leave the tree to the collector
    return u.module


def _check_flow(u: UnitLowering) -> None:
    is_thorough = any([u.diagnostics.is_enabled(name) for name in NEED_EVERY_FUNCTION])
    chosen = [notes for notes in u.notes.values() if is_thorough or notes.triage.is_eventful()]
    if chosen:
        from ourocc.flow.checks import check_flow

        check_flow(u.diagnostics, u.unit, u.notes, u.declared, chosen)


def _keep_if_needed(u: UnitLowering, symbol: Symbol) -> None:
    if not symbol.linkage or symbol.is_inline_only:
        return
    if symbol.is_register:
        u.module.reserved_registers.append(symbol.assembler_name)
        return
    if not symbol.is_defined and (
        symbol.attributes is None or not (symbol.has("alias") or symbol.has("ifunc"))
    ):
        return
    if is_exported(u, symbol) or symbol.has("used"):
        global_symbol(u, symbol)
    elif _is_kept_unused(u, symbol):
        global_symbol(u, symbol).traits |= objects.USED
    if symbol.has("constructor"):
        u.module.constructors.append(_prioritised(u, symbol, "constructor"))
    if symbol.has("destructor"):
        u.module.destructors.append(_prioritised(u, symbol, "destructor"))


def _prioritised(u: UnitLowering, symbol: Symbol, role: str) -> tuple[int, objects.Symbol]:
    attributes = [each for each in symbol.attributes or [] if each.name == role]
    priorities = [each.number(0) if each.arguments else _DEFAULT_PRIORITY for each in attributes]
    function = global_symbol(u, symbol)
    function.traits |= objects.USED
    return min(priorities), function


def _is_kept_unused(u: UnitLowering, symbol: Symbol) -> bool:
    """As with GCC, -O0 keeps what a debugger may want to call or show."""
    if symbol.is_inline:
        is_wanted = u.language.keeps_inline_functions
    elif symbol.definition is None:
        is_wanted = u.settings.level == 0 or u.language.keeps_order
    else:
        own = options_of(u.reader, symbol)
        is_wanted = own.settings.level == 0 or own.language.keeps_order
        is_wanted = is_wanted or u.language.keeps_unused_statics
    return is_wanted and not (
        symbol.has("weakref") or symbol.has("always_inline") or symbol.is_constexpr
    )


def _define(u: UnitLowering, symbol: Symbol) -> None:
    result = global_symbol(u, symbol)
    if result.function is not None or result.data is not None:
        raise CompileError(symbol.position, f"symbol '{result.name}' is already defined")
    u.diagnostics.begin("lower", symbol.name if result.is_function else "")
    if symbol.definition is not None:
        lower_function(u, symbol.definition, result)
    else:
        result.data = Data(
            [] if symbol.initialiser is None else chunks_of(u, symbol.initialiser.entries)
        )
