"""What may be assumed about a symbol before linking."""

from typing import Final

from ourocc.base.settings import FIXED_ADDRESS, SHARED_LIBRARY, Settings
from ourocc.ir.symbols import (
    CODE_LABEL,
    COMMON,
    INDIRECT_FUNCTION,
    LOCAL,
    THREAD_LOCAL,
    WEAK,
    WEAK_REFERENCE,
    Symbol,
)

_LARGEST_NEAR: Final = 65536  # as the psABI suggests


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


def is_large(symbol: Symbol, settings: Settings) -> bool:
    """Data that x86-64's larger code models keep beyond the reach of a displacement."""
    is_apart = settings.code_model == "medium" or (
        settings.code_model == "large" and settings.relocation_model != FIXED_ADDRESS
    )
    if not is_apart or symbol.is_function or symbol.has(THREAD_LOCAL | CODE_LABEL):
        return False
    return symbol.size > _LARGEST_NEAR or (symbol.size == 0 and not symbol.is_defined())
