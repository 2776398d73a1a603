"""Rewrite rules: simpler ways to compute a pure operation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.ir import ops
from ourocc.ir.evaluate import evaluate_binary, evaluate_unary
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.ir.builder import Builder


def rewrite(build: Builder, value: Value) -> Value | None:
    args = value.args
    if value.op >= ops.SELECT or args[0].op != ops.CONST or args[0].type.is_vector:
        return None
    if len(args) == 1:
        number = evaluate_unary(value.op, value.type, args[0].type, args[0].number)
    elif args[1].op == ops.CONST:
        number = evaluate_binary(value.op, args[0].type, args[0].number, args[1].number)
    else:
        return None
    return None if number is None else build.constant(value.type, number)
