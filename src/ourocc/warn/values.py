"""What can be said of an expression's value from its form alone."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.floats import format_of
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Assignment,
    Binary,
    Call,
    Conditional,
    Conversion,
    Expression,
    FloatConstant,
    IntegerConstant,
    Intrinsic,
    Name,
    StatementExpression,
    Symbol,
    Unary,
)
from ourocc.tree.queries import (
    alike,
    as_written,
    bit_field_of,
    operands_of,
)

DEEPEST: Final = 40
DEPTH_OF_NAME: Final = 10  # many names can share one value, so few may be followed
_NEVER_NEGATIVE: Final = frozenset(
    "abs clrsb clz constant_p cosh ctz exp exp2 fabs ffs hypot parity popcount sqrt".split()
)
_KEEP_SIGN: Final = frozenset("ceil floor lrint lround pow rint round trunc".split())


def is_truth_value(node: Expression) -> bool:
    node = as_written(node)
    if isinstance(node, Binary):
        if node.operator == tok.COMMA:
            return is_truth_value(node.right)
        return is_comparison(node.operator) or tok.AND_AND <= node.operator <= tok.OR_OR
    if isinstance(node, Unary) and node.operator == tok.BANG:
        return True
    return node.type.kind == ty.BOOL or node.flags & nodes.TRUTH_VALUE != 0


def width_of(node: Expression) -> i64:
    field = bit_field_of(node)
    return node.type.width if field is None else field.width


def unwidened(node: Expression) -> Expression:
    """An integer without the conversions that keep every value."""
    while isinstance(node, Conversion) and node.operand.type.is_integer:
        source, type = node.operand, node.type
        if source.type.is_unsigned == type.is_unsigned:
            if width_of(source) > type.width:
                break
        elif type.is_unsigned or width_of(source) >= type.width:
            break
        node = source
    return node


def range_of(width: int, is_unsigned: bool) -> tuple[int, int]:
    return (0, (1 << width) - 1) if is_unsigned else (-(1 << (width - 1)), (1 << (width - 1)) - 1)


def only_value(symbol: Symbol) -> Expression | None:
    """What a `const` scalar or string was initialised with."""
    if symbol.initialiser is None or symbol.type.qualifiers != ty.CONST:
        return None
    entries = symbol.initialiser.entries
    return entries[0].value if len(entries) == 1 else None


def followed(node: Expression) -> Expression:
    """The initialiser, if it names a `const` variable that has one."""
    return (only_value(node.symbol) or node) if isinstance(node, Name) else node


def is_fixed(node: Expression, depth: i64 = 0) -> bool:
    """Whether it is worked out from constants and `const` variables alone."""
    if isinstance(node, Name):
        value = only_value(node.symbol) if depth <= DEEPEST else None
        return value is not None and is_fixed(value, depth + DEPTH_OF_NAME)
    if isinstance(node, (Binary, Conversion)) and depth <= DEEPEST:
        return all([is_fixed(each, depth + 1) for each in operands_of(node)])
    return isinstance(node, IntegerConstant)


def is_zero(node: Expression) -> bool:
    return isinstance(node, IntegerConstant) and node.value == 0


def is_never_negative(node: Expression, depth: i64 = 0) -> bool:
    """Overflow is taken not to happen. What is too deep to follow gets the benefit of the doubt."""
    if isinstance(node, IntegerConstant):
        return node.value >= 0
    if isinstance(node, FloatConstant):
        return not format_of(node.type.width).is_negative(node.bits)
    if node.type.is_unsigned or is_truth_value(node) or depth > DEEPEST:
        return True
    depth += 1
    if isinstance(node, Name):
        value = only_value(node.symbol)
        return value is not None and is_never_negative(value, depth + DEPTH_OF_NAME)
    if isinstance(node, Conversion):
        source = node.operand
        if source.type.is_integer and node.type.is_integer:
            if width_of(source) + int(source.type.is_unsigned) > node.type.width:
                return False
        return source.type.is_real and is_never_negative(source, depth)
    if isinstance(node, Conditional):
        return _chooses_no_negative(node, depth)
    if isinstance(node, Assignment) or isinstance(node, StatementExpression):
        return node.value is not None and is_never_negative(node.value, depth)
    if isinstance(node, Intrinsic):
        if node.name == "expect":
            return is_never_negative(node.arguments[0], depth)
        return node.name in _NEVER_NEGATIVE
    if isinstance(node, Call):
        symbol = node.function()
        if symbol is not None and symbol.builtin in _KEEP_SIGN and node.arguments:
            return is_never_negative(node.arguments[0], depth)
        return symbol is not None and symbol.builtin in _NEVER_NEGATIVE
    if not isinstance(node, Binary) or node.operator == tok.SHIFT_LEFT:
        return False
    if node.operator == tok.MINUS or node.operator == tok.STAR:
        if alike(node.left, node.right):
            return True
        if node.operator == tok.MINUS:
            return is_zero(node.right) and is_never_negative(node.left, depth)
        if is_zero(node.left) or is_zero(node.right):
            return True
    left, right = is_never_negative(node.left, depth), is_never_negative(node.right, depth)
    if node.operator == tok.PERCENT or node.operator == tok.SHIFT_RIGHT:
        return left
    if node.operator == tok.COMMA:
        return right
    return (left or right) if node.operator == tok.AMPERSAND else left and right


def _chooses_no_negative(node: Conditional, depth: i64) -> bool:
    test = node.condition
    known = fold_integer(test)
    if known is not None:
        return is_never_negative(node.then if known else node.otherwise, depth)
    if isinstance(test, Binary) and tok.LESS <= test.operator <= tok.GREATER_EQUAL:
        is_less = test.operator == tok.LESS or test.operator == tok.LESS_EQUAL
        low, high = (test.left, test.right) if is_less else (test.right, test.left)
        return _is_raised(node.then, low, high, depth) and _is_raised(
            node.otherwise, high, low, depth
        )
    return is_never_negative(node.then, depth) and is_never_negative(node.otherwise, depth)


def _is_raised(node: Expression, low: Expression, high: Expression, depth: i64) -> bool:
    """Whether it is never negative where `low <= high`, as in the macros MAX and ABS."""
    if alike(node, high) and is_never_negative(low, depth + DEPTH_OF_NAME):
        return True
    if isinstance(node, Unary) and node.operator == nodes.NEGATE and is_zero(high):
        return alike(node.operand, low)
    return is_never_negative(node, depth)
