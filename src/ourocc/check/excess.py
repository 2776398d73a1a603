"""Excess precision as ISO C has it where FLT_EVAL_METHOD is 2, which is on the x87.

A float or double operation or constant is worked out as a long double. Its node is a conversion
to its own type, flagged EXCESS_PRECISION. Assignments, casts and calls round, by keeping that
conversion; operators look through it, by converting to long double. `-`, `,` and `?:` pass on
the flag.
"""

from __future__ import annotations

from ourocc.context.state import Parser
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Conversion, Expression
from ourocc.tree.types import Type


def has_excess(p: Parser, type: Type) -> bool:
    return p.keeps_excess_precision and type.kind == ty.FLOAT and type.width <= 64


def with_excess(wide: Expression, type: Type) -> Expression:
    node = Conversion(type, wide.position, wide)
    node.flags = nodes.EXCESS_PRECISION
    return node


def passed_on(result: Expression, operand: Expression) -> Expression:
    result.flags |= operand.flags & nodes.EXCESS_PRECISION
    return result
