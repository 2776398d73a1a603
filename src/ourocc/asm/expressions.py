"""Expressions over labels, and their reduction to `symbol - minus + addend`."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.sections import AssemblyError, Expression, Fragment, Label
from ourocc.elf.records import signed

MAX_DEPTH: Final = 400

_COMPARISONS: Final = ("==", "!=", "<", "<=", ">", ">=")


@final
class Constant(Expression):
    def __init__(self, value: int) -> None:
        self.value = value


@final
class Binary(Expression):
    def __init__(self, operator: str, left: Expression, right: Expression) -> None:
        self.operator = operator
        self.left = left
        self.right = right


@final
class Register(Expression):
    """A register, which GNU syntax lets a symbol stand for and `.if` compare."""

    def __init__(self, number: i64, size: i64) -> None:
        self.number = number
        self.size = size


@final
class Value:
    def __init__(self, symbol: Label | None, addend: int) -> None:
        self.symbol = symbol
        self.addend = addend
        self.minus: Label | None = None

    def is_constant(self) -> bool:
        return self.symbol is None and self.minus is None


def fold(operator: str, left: int, right: int) -> int:
    """GNU as's arithmetic: 64 bits, signed but for `>>`, and a true comparison is -1."""
    if operator == "+":
        return left + right
    if operator == "-":
        return left - right
    left = signed(left)
    right = signed(right)
    if operator == "*":
        return signed(left * right)
    if operator == "&":
        return left & right
    if operator == "|":
        return left | right
    if operator == "^":
        return left ^ right
    if operator == "<<":
        return signed(left << right) if 0 <= right < 64 else 0
    if operator == ">>":
        return signed((left & ((1 << 64) - 1)) >> right) if 0 <= right < 64 else 0
    if operator == "/" or operator == "%":
        if right == 0:
            raise AssemblyError("division by zero")
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if operator == "/" else left - quotient * right
    if operator == "!":
        return left | ~right
    if operator == "&&":
        return int(left != 0 and right != 0)
    if operator == "||":
        return int(left != 0 or right != 0)
    if left == right:
        return -int(operator in ("==", "<=", ">="))
    return -int(operator == "!=" or operator[0] == ("<" if left < right else ">"))


def evaluate(expression: Expression, laid_out: bool, depth: i64 = 0) -> Value | None:
    """The expression's value, or None if it has no form that a relocation could take.

    Before layout, two labels cancel only when nothing of unknown length lies between them.
    """
    if depth > MAX_DEPTH:
        raise AssemblyError(f"expression is nested more than {MAX_DEPTH} deep")
    if isinstance(expression, Label):
        definition = expression.definition
        if definition is None:
            return Value(expression, 0)
        if expression.is_visiting:
            raise AssemblyError(f"symbol '{expression.name}' is defined in terms of itself")
        expression.is_visiting = True
        try:
            value = evaluate(definition, laid_out, depth + 1)
        finally:
            expression.is_visiting = False
        if value is not None and not laid_out and value.is_constant():
            expression.definition = Constant(value.addend)
        return value
    if isinstance(expression, Constant):
        return Value(None, expression.value)
    if isinstance(expression, Binary):
        left = evaluate(expression.left, laid_out, depth + 1)
        right = evaluate(expression.right, laid_out, depth + 1) if left is not None else None
        if left is None or right is None:
            return None
        return _combine(expression.operator, left, right, laid_out)
    return None


def constant_value(expression: Expression, laid_out: bool) -> int | None:
    if isinstance(expression, Constant):
        return expression.value
    value = evaluate(expression, laid_out)
    return value.addend if value is not None and value.is_constant() else None


def _combine(operator: str, left: Value, right: Value, laid_out: bool) -> Value | None:
    if left.is_constant() and right.is_constant():
        return Value(None, fold(operator, left.addend, right.addend))
    if operator == "+":
        return _add(left, right, laid_out)
    if operator != "-" and operator not in _COMPARISONS:
        return None
    right.symbol, right.minus, right.addend = right.minus, right.symbol, -right.addend
    difference = _add(left, right, laid_out)
    if operator == "-" or difference is None:
        return difference
    return Value(None, fold(operator, difference.addend, 0)) if difference.is_constant() else None


def _add(left: Value, right: Value, laid_out: bool) -> Value | None:
    """The sum, built in `left`."""
    distance = _cancel(left, right, laid_out) + _cancel(right, left, laid_out)
    left.addend += right.addend + distance
    if right.symbol is not None:
        if left.symbol is not None:
            return None
        left.symbol = right.symbol
    if right.minus is not None:
        if left.minus is not None:
            return None
        left.minus = right.minus
    return left


def _cancel(first: Value, second: Value, laid_out: bool) -> int:
    """Remove `first.symbol` and `second.minus` if their distance is known, and give it."""
    symbol, minus = first.symbol, second.minus
    if symbol is None or minus is None:
        return 0
    distance: i64 = 0
    if symbol is not minus:
        here, there = symbol.fragment, minus.fragment
        if here is None or there is None or here.section is not there.section:
            return 0
        if not laid_out and _anchor(here) is not _anchor(there):
            return 0
        distance = symbol.address() - minus.address()
    first.symbol = second.minus = None
    return distance


def _anchor(fragment: Fragment) -> Fragment:
    """Until layout, a RUN's shift counts from the last fragment of unknown size."""
    start = fragment.run_start
    return fragment if start is None else start
