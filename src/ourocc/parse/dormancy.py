"""Which symbols leave no trace in a unit that never names them.

This is the other side of what the end of parse/parser.py reports and lower/unit.py keeps.
"""

from typing import Final

from ourocc.base.function_options import FunctionOptions
from ourocc.tree import nodes
from ourocc.tree.nodes import Symbol
from ourocc.warn.unused import may_be_unused

_NAMING: Final = ("alias", "ifunc", "weakref")
_KEEPING: Final = ("constructor", "destructor", "externally_visible", "retain", "symver", "used")


def is_dormant(symbol: Symbol, options: FunctionOptions) -> bool:
    """Of one with linkage, unless it is declared again."""
    if _steers_calls(symbol) or symbol.is_register:
        return False
    for attribute in symbol.attributes or []:
        if attribute.name in _NAMING or attribute.name in _KEEPING:
            return False
    definition = symbol.definition
    if definition is None:
        if symbol.linkage == nodes.INTERNAL:
            return _is_dormant_static(symbol, options)
        return not symbol.is_defined and not symbol.is_inline
    if symbol.linkage == nodes.INTERNAL:
        return symbol.is_inline and not options.language.keeps_inline_functions
    is_silent = definition.static_use is None or symbol.has("gnu_inline")
    return symbol.is_inline_only and not symbol.has_inline_declaration and is_silent


def _steers_calls(symbol: Symbol) -> bool:
    """Those that the compiler makes of its own accord, such as to `memcpy`."""
    if symbol.assembler_name or symbol.name.startswith(nodes.UBSAN_HANDLER):
        return True
    return bool(symbol.visibility) and symbol.name in nodes.MEMORY_FUNCTIONS


def _is_dormant_static(symbol: Symbol, options: FunctionOptions) -> bool:
    is_kept = options.settings.level == 0 or options.language.keeps_order or symbol.has("section")
    is_whole = symbol.initialiser is not None  # a tentative definition is finished at the end
    return symbol.kind == nodes.OBJECT and is_whole and may_be_unused(symbol) and not is_kept


def refers_by_text(symbol: Symbol) -> list[str]:
    """The names of other symbols, from the strings in its attributes."""
    if symbol.attributes is None:
        return []
    return [each.text(0) for each in symbol.attributes if each.name in _NAMING and each.arguments]
