"""Warnings about valid expressions. Each errs towards silence, since builds make them errors."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison, is_shift
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.constants import fold_integer, may_be_null
from ourocc.tree.nodes import (
    AddressOf,
    Assignment,
    Attribute,
    Binary,
    Call,
    Conditional,
    Conversion,
    Expression,
    IntegerConstant,
    Intrinsic,
    Name,
    StatementExpression,
    StringLiteral,
    Switch,
    Unary,
    Update,
    find_attribute,
    value_of_enumerator,
)
from ourocc.tree.queries import (
    as_written,
    bit_field_of,
    has_side_effects,
    is_null_pointer_constant,
    variable_of,
    without_conversions,
)
from ourocc.tree.spelling import quoted, spell_qualifiers
from ourocc.tree.types import Field, Type, fits, wrap, wrap_to_width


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


def report_shift_count(p: Parser, operator: i64, count: int, position: i64) -> None:
    direction = "left" if operator == tok.SHIFT_LEFT else "right"
    if count < 0:
        p.warn("shift-count-negative", position, f"{direction} shift count is negative")
    else:
        p.warn("shift-count-overflow", position, f"{direction} shift count >= width of type")


def report_pointer_arithmetic(p: Parser, position: i64, message: str) -> None:
    if p.is_pedantic or not p.diagnostics.is_enabled("pedantic"):
        p.violation("pointer-arith", position, message)


def _is_bare(node: Expression) -> bool:
    return not node.flags & (nodes.PARENTHESISED | nodes.SYNTHETIC)


def check_condition(p: Parser, node: Expression) -> None:
    if isinstance(node, Assignment) and _is_bare(node):
        p.warn(
            "parentheses",
            node.position,
            "suggest parentheses around assignment used as truth value",
        )
    _check_never_null(p, node, "will always evaluate as 'true'")


def _check_never_null(p: Parser, node: Expression, consequence: str) -> None:
    if (
        isinstance(node, AddressOf)
        and isinstance(node.operand, Name)
        and not is_from_macro(node.position)
    ):
        symbol = node.operand.symbol
        if not may_be_null(symbol) and not p.unevaluated and not p.pragmas.weak_names:
            p.warn("address", node.position, f"the address of '{symbol.name}' {consequence}")


def check_pointer_comparison(p: Parser, left: Expression, right: Expression, position: i64) -> None:
    for one, other in ((left, right), (right, left)):
        if is_null_pointer_constant(other):
            if not is_from_macro(position):
                _check_never_null(p, one, "will never be NULL")
        elif (
            isinstance(one, AddressOf)
            and isinstance(one.operand, StringLiteral)
            and not is_from_macro(position)
        ):
            p.warn(
                "address",
                position,
                "comparison with string literal results in unspecified behavior",
            )
            return


def _check_operand(p: Parser, operator: i64, operand: Binary) -> None:
    inner = operand.operator
    is_sum = inner == tok.PLUS or inner == tok.MINUS
    if is_shift(operator):
        is_unclear = is_sum
    elif tok.AMPERSAND <= operator <= tok.BAR:
        is_unclear = is_sum or is_comparison(inner) or tok.AMPERSAND <= inner < operator
    elif is_comparison(operator):
        is_unclear = is_comparison(inner)
    else:
        is_unclear = operator == tok.OR_OR and inner == tok.AND_AND
    if is_unclear:
        texts = p.words.all[inner].text, p.words.all[operator].text
        p.warn(
            "parentheses",
            operand.position,
            f"suggest parentheses around '{texts[0]}' in operand of '{texts[1]}'",
        )


def check_precedence(p: Parser, operator: i64, left: Expression, right: Expression) -> None:
    if isinstance(left, Binary) and _is_bare(left):
        _check_operand(p, operator, left)
    if isinstance(right, Binary) and _is_bare(right):
        _check_operand(p, operator, right)
    if (
        is_comparison(operator)
        and isinstance(left, Unary)
        and left.operator == tok.BANG
        and _is_bare(left)
    ):
        if (
            not _is_truth_value(right)
            and not _is_truth_value(left.operand)
            and fold_integer(right) not in (0, 1)  # it may have been a truth value
        ):
            p.warn(
                "logical-not-parentheses",
                left.position,
                "logical not is only applied to the left hand side of comparison",
            )


def _is_truth_value(node: Expression) -> bool:
    node = as_written(node)
    if isinstance(node, Binary):
        return is_comparison(node.operator) or node.operator in (tok.AND_AND, tok.OR_OR)
    return node.type.kind == ty.BOOL or (isinstance(node, Unary) and node.operator == tok.BANG)


def _is_never_negative(node: Expression, depth: i64 = 0) -> bool:
    if isinstance(node, IntegerConstant):
        return node.value >= 0
    if node.type.is_unsigned or _is_truth_value(node) or depth > 20:
        return True
    depth += 1
    if isinstance(node, Conversion):
        source = node.operand
        field = bit_field_of(source)
        width = source.type.width if field is None else field.width
        is_kept = width < node.type.width or (
            width == node.type.width and not source.type.is_unsigned
        )
        return source.type.is_integer and is_kept and _is_never_negative(source, depth)
    if isinstance(node, Conditional):
        return _is_never_negative(node.then, depth) and _is_never_negative(node.otherwise, depth)
    if isinstance(node, Assignment) or isinstance(node, StatementExpression):
        return node.value is not None and _is_never_negative(node.value, depth)
    if isinstance(node, Intrinsic):
        return node.name in ("abs", "clrsb", "clz", "ctz", "ffs", "parity", "popcount")
    if not isinstance(node, Binary) or node.operator in (tok.MINUS, tok.SHIFT_LEFT):
        return False
    left, right = _is_never_negative(node.left, depth), _is_never_negative(node.right, depth)
    if node.operator == tok.PERCENT or node.operator == tok.SHIFT_RIGHT:
        return left
    return (
        right
        if node.operator == tok.COMMA
        else (left or right)
        if node.operator == tok.AMPERSAND
        else left and right
    )


def check_comparison(
    p: Parser, operator: i64, left: Expression, right: Expression, type: Type, position: i64
) -> None:
    if p.unevaluated:
        return
    if type.kind == ty.FLOAT and operator >= tok.EQUAL:
        p.warn("float-equal", position, "comparing floating-point with '==' or '!=' is unsafe")
    if (
        left.type.kind == ty.ENUM
        and right.type.kind == ty.ENUM
        and left.type.plain is not right.type.plain
    ):
        p.warn(
            "enum-compare",
            position,
            f"comparison between {quoted(left.type.bare)} and {quoted(right.type.bare)}",
        )
    if not type.is_integer or not type.is_unsigned:
        return
    for one, other in ((left, right), (right, left)):
        if not _is_never_negative(one):
            is_small = isinstance(other, IntegerConstant) and fits(
                other.value, p.types.with_sign(type, False)
            )
            if operator < tok.EQUAL or not (
                is_small
                or other.type.kind == ty.ENUM
                or without_conversions(other).type.width < type.width
            ):
                types = f"{quoted(left.type.bare)} and {quoted(right.type.bare)}"
                p.warn(
                    "sign-compare",
                    position,
                    f"comparison of integer expressions of different signedness: {types}",
                )
    if (
        operator in (tok.LESS, tok.GREATER_EQUAL)
        and isinstance(right, IntegerConstant)
        and right.value == 0
    ):
        if (
            left.type.kind == ty.INTEGER
            and not isinstance(left, IntegerConstant)
            and not is_from_macro(position)
        ):
            text = "< 0' is always false" if operator == tok.LESS else ">= 0' is always true"
            p.warn("type-limits", position, f"comparison of unsigned expression in '{text}")


def check_conditional(p: Parser, then: Expression, otherwise: Expression, type: Type) -> None:
    if type.is_integer and type.is_unsigned and not p.unevaluated:
        for one, other in ((then, otherwise), (otherwise, then)):
            if (
                not isinstance(one, IntegerConstant)
                and not isinstance(other, IntegerConstant)
                and not _is_never_negative(one)
            ):
                message = (
                    f"operand of '?:' changes signedness from {quoted(one.type.bare)} to "
                    f"{quoted(type)} due to unsignedness of other operand"
                )
                p.warn("sign-compare", one.position, message)


def _report_overflow(
    p: Parser, node: IntegerConstant, width: int, is_unsigned: bool, type: str
) -> None:
    """A value that fits the width with either sign is taken to be meant."""
    if not -(1 << (width - 1)) <= node.value < 1 << width and not p.unevaluated:
        if not (is_unsigned and node.value >= -(1 << width)):
            result = wrap_to_width(node.value, width, is_unsigned)
            message = (
                f"conversion from {quoted(node.type)} to {type} changes value from "
                f"'{node.value}' to '{result}'"
            )
            p.warn("overflow", node.position, message)


def check_constant_conversion(p: Parser, node: Expression, type: Type) -> None:
    if (
        isinstance(node, IntegerConstant)
        and ty.INTEGER <= type.kind <= ty.ENUM
        and not fits(node.value, type)
    ):
        _report_overflow(p, node, type.width, type.is_unsigned, quoted(type.bare))


def check_bit_field_value(p: Parser, node: Expression, field: Field) -> None:
    if (
        isinstance(node, IntegerConstant)
        and node.value >> int(field.width) > 0
        and node.value < 1 << 31
    ):
        _report_overflow(p, node, field.width, field.type.is_unsigned, f"bit-field '{field.name}'")


def check_enum_conversion(p: Parser, node: Expression, type: Type) -> None:
    if node.type.kind == ty.ENUM and not isinstance(node, IntegerConstant):
        p.warn(
            "enum-conversion",
            node.position,
            f"implicit conversion from {quoted(node.type.bare)} to {quoted(type.bare)}",
        )


def check_pointer_cast(p: Parser, node: Expression, type: Type, position: i64) -> None:
    source, target = node.type.base, type.base
    lost = source.qualifiers & ~target.qualifiers & (ty.CONST | ty.VOLATILE)
    if lost:
        p.warn(
            "cast-qual",
            position,
            f"cast discards '{spell_qualifiers(lost)}' qualifier from pointer target type",
        )
    if (source.kind == ty.FUNCTION) != (
        target.kind == ty.FUNCTION
    ) and not is_null_pointer_constant(node):
        p.extension(
            position, "ISO C forbids conversion between function pointer and object pointer"
        )


def check_sizeof(p: Parser, operand: Expression, position: i64) -> None:
    if isinstance(operand, Name) and operand.symbol.was_array:
        message = (
            f"'sizeof' on array function parameter '{operand.symbol.name}' will return size "
            f"of {quoted(operand.type)}"
        )
        p.warn("sizeof-array-argument", position, message)


def check_returned_address(p: Parser, value: Expression) -> None:
    pointer = without_conversions(value)
    symbol = variable_of(pointer.operand) if isinstance(pointer, AddressOf) else None
    if (
        symbol is not None
        and not symbol.is_static
        and symbol.owner is p.function()
        and symbol.kind != nodes.FUNCTION_NAME
    ):
        p.warn("return-local-addr", value.position, "function returns address of local variable")


def check_discarded(p: Parser, node: Expression, is_before_comma: bool) -> None:
    """An expression whose value nothing uses."""
    while isinstance(node, Binary) and node.operator == tok.COMMA:
        node = node.right
    if isinstance(node, Call):
        attribute = node.attribute("warn_unused_result") or node.attribute("nodiscard")
        if node.type.tag is not None:
            attribute = attribute or find_attribute(node.type.tag.attributes, "nodiscard")
        if attribute is not None and node.type.kind != ty.VOID and not p.unevaluated:
            symbol = node.function()
            name = "function" if symbol is None else f"'{symbol.name}'"
            p.warn(
                "unused-result",
                node.position,
                f"ignoring return value of {name} declared with attribute '{attribute.name}'",
            )
    elif not p.is_linting:
        return
    elif isinstance(node, Assignment):
        variable = variable_of(node.target)
        if variable is not None:
            variable.reads -= 1
    elif node.type.kind != ty.VOID and not p.unevaluated and not isinstance(node, Update):
        if (
            not has_side_effects(node)
            and not is_from_macro(node.position)
            and not isinstance(node, Intrinsic)
        ):
            what = (
                "left-hand operand of comma expression has" if is_before_comma else "statement with"
            )
            p.warn("unused-value", node.position, f"{what} no effect")
        elif isinstance(node, Binary) and node.operator < tok.AND_AND:
            p.warn("unused-value", node.position, "value computed is not used")


def check_switch(p: Parser, switch: Switch, value: Expression) -> None:
    if switch.default is None:
        p.warn("switch-default", switch.position, "switch missing default case")
    type = value.type
    if type.kind != ty.ENUM or isinstance(value, IntegerConstant):
        return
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
        if not is_handled and not symbol.has("unused"):
            p.warn(
                name, switch.position, f"enumeration value '{symbol.name}' not handled in switch"
            )
    for label in switch.cases:
        if label.low not in values:
            p.warn(
                "switch",
                label.position,
                f"case value '{label.low}' not in enumerated type {quoted(type.bare)}",
            )


def check_positional_initialiser(p: Parser, type: Type) -> None:
    if find_attribute(type.members.attributes, "designated_init") is not None:
        if not (p.word.text == "0" and p.peek() == tok.RBRACE):
            p.warn(
                "designated-init",
                p.position,
                "positional initialization of field in 'struct' declared with "
                "'designated_init' attribute",
            )


def report_missing_field(p: Parser, type: Type, index: i64) -> None:
    field = type.members.fields[index]
    if field.name and field.type.size > 0:
        p.warn(
            "missing-field-initializers",
            p.position,
            f"missing initializer for field '{field.name}' of {quoted(type.bare)}",
        )


def report_long_long(p: Parser, position: i64) -> None:
    message = "ISO C90 does not support 'long long'"
    if (
        not p.warn("long-long", position, message)
        and "long-long" not in p.diagnostics.policy.switches
    ):
        p.extension(position, message, 1999)
