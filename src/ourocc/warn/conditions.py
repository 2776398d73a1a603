"""Values that are tested for truth, and are unlikely to be meant as tests."""

from __future__ import annotations

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Assignment,
    Binary,
    Compound,
    Conditional,
    Expression,
    If,
    IntegerConstant,
    Loop,
    Statement,
    Switch,
    Unary,
)
from ourocc.warn.addresses import check_truth
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import is_bare


def check_condition(p: Parser, node: Expression) -> None:
    if isinstance(node, Assignment):
        if is_bare(node):
            message = "suggest parentheses around assignment used as truth value"
            warn_about(p, "parentheses", node.position, message, [node])
    elif node.type.kind == ty.POINTER:
        check_truth(p, node, node.position)
    elif not p.unevaluated:
        _check_arithmetic(p, node)


def _check_arithmetic(p: Parser, node: Expression) -> None:
    while isinstance(node, Unary) and node.operator == nodes.NEGATE:
        node = node.operand
    message = ""
    if isinstance(node, Binary):
        if node.operator == tok.STAR:
            message = "'*' in boolean context, suggest '&&' instead"
        elif node.operator == tok.SHIFT_LEFT and not node.type.is_unsigned:
            message = "'<<' in boolean context, did you mean '<'?"
    elif isinstance(node, Conditional) and node.type.is_integer:
        values = [
            arm.value for arm in (node.then, node.otherwise) if isinstance(arm, IntegerConstant)
        ]
        if any([value != 0 and value != 1 for value in values]):
            message = "'?:' using integer constants in boolean context"
            if len(values) == 2 and all(values):
                message += ", the expression will always evaluate to 'true'"
    if message and not is_from_macro(node.position):
        warn_about(p, "int-in-bool-context", node.position, message, [node])


def check_chain(p: Parser, chain: If) -> None:
    if chain.otherwise is None and _ends_with_else(chain.branches[-1]):
        p.warn("dangling-else", chain.position, "suggest explicit braces to avoid ambiguous 'else'")
    if len(chain.conditions) > 1 and p.diagnostics.is_enabled("duplicated-cond"):
        from ourocc.warn.duplicates import check_conditions

        check_conditions(p, chain.conditions)


def _ends_with_else(statement: Statement | None) -> bool:
    """Whether it has an `else` that no braces keep from an `if` around it."""
    while not isinstance(statement, If):
        if isinstance(statement, Switch) or (isinstance(statement, Loop) and statement.tests_first):
            statement = statement.body
        elif isinstance(statement, Compound) and not statement.has_braces and statement.statements:
            statement = statement.statements[-1]
        else:
            return False
    return statement.otherwise is not None or len(statement.branches) > 1
