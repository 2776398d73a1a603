"""Switches with cases that are missing, or that can never be taken."""

from __future__ import annotations

from ourocc.context.state import Parser
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Assignment,
    Compound,
    Declare,
    Evaluate,
    Expression,
    Goto,
    IntegerConstant,
    Label,
    Loop,
    Name,
    Statement,
    Switch,
    Symbol,
    value_of_enumerator,
)
from ourocc.tree.queries import (
    bit_field_of,
    has_side_effects,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, wrap
from ourocc.warn.values import is_truth_value, range_of, width_of


def check_switch(p: Parser, switch: Switch, value: Expression) -> None:
    """`value` is as it was written."""
    if switch.default is None:
        p.warn("switch-default", switch.position, "switch missing default case")
    if switch.body is not None:
        _check_start(p, switch.body)
    if is_truth_value(value) and not value.flags & nodes.WRITTEN_CAST:
        values = {label.low for label in switch.cases} | {label.high for label in switch.cases}
        if values - {0, 1} or (len(values) == 2 and switch.default is not None):
            p.warn("switch-bool", switch.position, "switch condition has boolean value")
    if not isinstance(value, IntegerConstant):
        _check_range(p, switch, value)
        if value.type.kind == ty.ENUM and p.is_linting:
            _check_enumerators(p, switch, value.type)


def _check_start(p: Parser, statement: Statement) -> bool:
    """Returns whether the search for what comes before the first label is over."""
    if isinstance(statement, Compound):
        for each in statement.statements:
            if _check_start(p, each):
                return True
        return False
    if isinstance(statement, Declare):
        if statement.symbol.initialiser is None:
            return False
    elif isinstance(statement, Evaluate):
        if not has_side_effects(statement.expression):
            return False
        if isinstance(statement.expression, Assignment):
            target = statement.expression.target
            if isinstance(target, Name) and not target.symbol.name:
                return False  # the size of an array
    elif isinstance(statement, (Goto, Label, Loop)) or statement.has_labels:
        return True
    p.warn("switch-unreachable", statement.position, "statement will never be executed")
    return True


def _check_range(p: Parser, switch: Switch, value: Expression) -> None:
    if value.type.width >= switch.value.type.width or bit_field_of(value) is not None:
        return
    least, most = range_of(width_of(value), value.type.is_unsigned)
    for label in switch.cases:
        if label.low < least:
            p.warn(
                "switch-outside-range",
                label.position,
                "case label value is less than minimum value for type",
            )
        if label.high > most:
            p.warn(
                "switch-outside-range",
                label.position,
                "case label value exceeds maximum value for type",
            )


def _is_private(p: Parser, symbol: Symbol) -> bool:
    return symbol.name.startswith("_") and p.diagnostics.sources.is_system(symbol.position)


def _check_enumerators(p: Parser, switch: Switch, type: Type) -> None:
    name = "switch" if switch.default is None else "switch-enum"
    if not p.diagnostics.is_enabled(name):
        name = "switch-enum"
    singles = {label.low for label in switch.cases}
    ranges = [label for label in switch.cases if label.low != label.high]
    values = set()
    for symbol in type.members.enumerators:
        number = wrap(value_of_enumerator(symbol), switch.value.type)
        values.add(number)
        is_handled = number in singles or any(r.low <= number <= r.high for r in ranges)
        if not is_handled and not symbol.has("unused") and not _is_private(p, symbol):
            p.warn(
                name, switch.position, f"enumeration value '{symbol.name}' not handled in switch"
            )
    name = "switch" if p.diagnostics.is_enabled("switch") else "switch-enum"
    for label in switch.cases:
        for number in sorted({label.low, label.high} - values):
            p.warn(
                name,
                label.position,
                f"case value '{number}' not in enumerated type {quoted(type.bare)}",
            )
