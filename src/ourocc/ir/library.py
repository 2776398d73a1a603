"""Calls that the compiler itself makes, to the C library and to its own runtime."""

from mypy_extensions import i64

from ourocc.ir.builder import Builder
from ourocc.ir.details import SIGN_EXTENDED, CallSite, Signature, scalar_shape
from ourocc.ir.symbols import EXTERNAL
from ourocc.ir.types import Type
from ourocc.ir.values import Value


def call_library(
    build: Builder, name: str, result: Type, arguments: list[Value], traits: i64 = 0
) -> Value:
    symbol = build.function.module.declare(name, True, EXTERNAL)
    shapes = [scalar_shape(argument.type, SIGN_EXTENDED) for argument in arguments]
    site = CallSite(Signature(scalar_shape(result), shapes), None, traits)
    return build.call(build.address_of(symbol), arguments, site)
