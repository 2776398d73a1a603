"""Calls that the compiler itself makes, to the C library and to its own runtime."""

from mypy_extensions import i64

from ourocc.ir.builder import Builder
from ourocc.ir.details import SIGN_EXTENDED, CallSite, Signature, scalar_shape
from ourocc.ir.symbols import EXTERNAL, LOCAL, NEVER_INLINE, Module
from ourocc.ir.types import Type
from ourocc.ir.values import Value


def can_call_library(module: Module, name: str) -> bool:
    """Not if the unit has taken the name for something of its own."""
    symbol = module.symbols.get(name)
    return symbol is None or (symbol.is_function and symbol.linkage != LOCAL)


def call_library(
    build: Builder, name: str, result: Type, arguments: list[Value], traits: i64 = 0
) -> Value:
    symbol = build.function.module.declare(name, True, EXTERNAL)
    if symbol.function is not None or build.function.module.is_patchable:
        traits |= NEVER_INLINE  # the call has no scope, so its slots might share live ones' stack
    shapes = [scalar_shape(argument.type, SIGN_EXTENDED) for argument in arguments]
    site = CallSite(Signature(scalar_shape(result), shapes), None, traits)
    return build.call(build.address_of(symbol), arguments, site)
