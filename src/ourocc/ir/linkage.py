"""What may be assumed about a symbol before linking."""

from ourocc.base.settings import SHARED_LIBRARY, Settings
from ourocc.ir.symbols import COMMON, INDIRECT_FUNCTION, LOCAL, WEAK, WEAK_REFERENCE, Symbol


def may_be_null(symbol: Symbol) -> bool:
    return symbol.has(WEAK_REFERENCE) or (symbol.linkage == WEAK and not symbol.is_defined())


def binds_locally(symbol: Symbol, settings: Settings) -> bool:
    """Whether it is sure to be defined in the executable or library that this object joins."""
    if may_be_null(symbol) or symbol.has(INDIRECT_FUNCTION):
        return False
    if symbol.linkage == LOCAL or symbol.visibility != "default":
        return True
    return symbol.is_defined() and settings.relocation_model != SHARED_LIBRARY


def is_final(symbol: Symbol, settings: Settings) -> bool:
    """Whether the definition in this module is the one that the program will use."""
    if symbol.linkage == WEAK or symbol.has(COMMON) or not symbol.is_defined():
        return False
    return binds_locally(symbol, settings) or not settings.semantic_interposition
