"""Warnings that take a few lines each: deprecated names, extensions and initialisers."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree.nodes import (
    Attribute,
    Expression,
    find_attribute,
)
from ourocc.tree.queries import (
    has_side_effects,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type


def check_deprecated(p: Parser, name: str, attributes: list[Attribute], position: i64) -> None:
    for attribute in attributes:
        if attribute.name == "deprecated" or attribute.name == "unavailable":
            message = f"'{name}' is {attribute.name}" + (
                f": {attribute.text(0)}" if attribute.arguments else ""
            )
            function = p.function()
            if attribute.name == "unavailable":
                p.error(position, message)
            elif function is None or not function.symbol.has("deprecated"):
                p.warn("deprecated-declarations", position, message)
            return


def report_pointer_arithmetic(p: Parser, position: i64, message: str) -> None:
    if p.is_pedantic or not p.diagnostics.is_enabled("pedantic"):
        p.violation("pointer-arith", position, message)


def check_positional_initialiser(p: Parser, type: Type) -> None:
    if find_attribute(type.members.attributes, "designated_init") is not None:
        if not (p.word.text == "0" and p.peek() == tok.RBRACE):
            p.warn(
                "designated-init",
                p.position,
                "positional initialization of field in 'struct' declared with "
                "'designated_init' attribute",
            )


def report_overwritten(p: Parser, value: Expression, position: i64) -> None:
    if has_side_effects(value):
        message = "initialized field with side-effects overwritten"
        p.warn("override-init-side-effects", position, message)
    else:
        p.warn("override-init", position, "initialized field overwritten")


def report_missing_field(p: Parser, type: Type, index: i64) -> None:
    field = type.members.fields[index]
    if field.name and field.type.size > 0:
        p.warn(
            "missing-field-initializers",
            p.position,
            f"missing initializer for field '{field.name}' of {quoted(type.bare)}",
        )


def report_long_long(p: Parser, position: i64) -> None:
    report_of_c99(p, "long-long", position, "ISO C90 does not support 'long long'")


def report_of_c99(p: Parser, name: str, position: i64, message: str) -> None:
    """A feature of C99 with a warning of its own, which speaks for -pedantic if it is named."""
    if p.diagnostics.is_turned_off(name, position):
        return
    if not p.diagnostics.is_enabled(name):
        p.extension(position, message, 1999)
    elif p.is_pedantic and p.language.standard < 1999:
        p.violation(name, position, message)
    else:
        p.warn(name, position, message)
