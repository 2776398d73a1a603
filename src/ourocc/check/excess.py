"""Excess precision as ISO C has it where FLT_EVAL_METHOD is 2, which is on the x87.

A float or double operation or constant is worked out as a long double. Its node is a conversion
to its own type, flagged EXCESS_PRECISION. Assignments, casts and calls round, by keeping that
conversion; operators look through it.
"""

from __future__ import annotations

from ourocc.check.conversions import convert
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Binary, Conditional, Conversion, Expression, Unary
from ourocc.tree.types import Type


def has_excess(p: Parser, type: Type) -> bool:
    return p.keeps_excess_precision and type.kind == ty.FLOAT and type.width <= 64


def with_excess(wide: Expression, type: Type) -> Expression:
    node = Conversion(type, wide.position, wide)
    node.flags = nodes.EXCESS_PRECISION
    return node


def widened(p: Parser, node: Expression) -> Expression:
    """As a long double, with whatever precision it has beyond its type."""
    wide = p.types.long_double
    if has_excess(p, node.type):
        if isinstance(node, Unary) and node.operator == nodes.NEGATE:
            return Unary(wide, node.position, nodes.NEGATE, widened(p, node.operand))
        if isinstance(node, Binary) and node.operator == tok.COMMA:
            return Binary(wide, node.position, tok.COMMA, node.left, widened(p, node.right))
        if isinstance(node, Conditional):
            then, otherwise = widened(p, node.then), widened(p, node.otherwise)
            return Conditional(wide, node.position, node.condition, then, otherwise)
    return convert(node, wide)
