"""Conditions, lowered straight to branches."""

from __future__ import annotations

from typing import Final

from ourocc.base.floats import format_of
from ourocc.ir import types as ir
from ourocc.ir.details import LIKELY
from ourocc.ir.values import Block, Value
from ourocc.lower import expressions, limbs, multipart, places
from ourocc.lower.operations import is_nonzero
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering, Place
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Conditional,
    Conversion,
    Dereference,
    Expression,
    FloatConstant,
    IntegerConstant,
    Intrinsic,
    Member,
    Unary,
)
from ourocc.tree.queries import alike, has_side_effects

_CERTAIN: Final = 10_000


def truth_value(f: Lowering, node: Expression) -> Value:
    """An i32 that is 0 or 1."""
    if node.type.kind == ty.COMPLEX:
        return multipart.is_nonzero_complex(f, multipart.parts_of(f, node))
    if node.type.has_limbs:
        return limbs.is_nonzero(f, node.type, expressions.scalar(f, node))
    return is_nonzero(f.build, expressions.scalar(f, node))


def branch(
    f: Lowering, node: Expression, if_true: Block, if_false: Block, weights: list[int] | None = None
) -> None:
    """`weights` are those of true and false, where the program says what it expects."""
    f.descend(node.position)
    if isinstance(node, Binary) and (node.operator == tok.AND_AND or node.operator == tok.OR_OR):
        _short_circuit(f, node, if_true, if_false, weights)
    elif isinstance(node, Unary) and node.operator == tok.BANG:
        branch(f, node.operand, if_false, if_true, _reversed(weights))
    elif isinstance(node, Conversion) and _keeps_truth(node):
        branch(f, node.operand, if_true, if_false, weights)
    elif isinstance(node, Intrinsic) and (expected := expectation(node)):
        weights = expected[1] if expected[0] else _reversed(expected[1])
        branch(f, node.arguments[0], if_true, if_false, weights)
    elif isinstance(node, Binary) and node.operator == tok.COMMA:
        expressions.evaluate(f, node.left)
        branch(f, node.right, if_true, if_false, weights)
    elif isinstance(node, Binary) and _compares_with_zero(node):
        if node.operator == tok.NOT_EQUAL:
            branch(f, node.left, if_true, if_false, weights)
        else:
            branch(f, node.left, if_false, if_true, _reversed(weights))
    elif isinstance(node, Binary) and _compares_an_address_with_itself(node):
        f.build.jump(if_true if node.operator == tok.EQUAL else if_false)
    else:
        type = node.type
        is_integer = type.kind != ty.FLOAT and type.kind != ty.COMPLEX and not type.has_limbs
        value = expressions.scalar(f, node) if is_integer else truth_value(f, node)
        if f.marker is not None and not isinstance(node, IntegerConstant):
            f.marker.choice(node.position)
        if f.notes is not None and f.notes.is_full:
            f.notes.add(f.notes.tests, node, value, f.build.block)
        f.build.branch(value, if_true, if_false, weights)
    f.depth -= 1


def expectation(node: Intrinsic) -> tuple[int, list[int]] | None:
    """For `__builtin_expect`: the value, and the weights of its being that and of its not."""
    if node.name != "expect" or not isinstance(node.arguments[1], IntegerConstant):
        return None
    chance = node.arguments[-1]
    if not isinstance(chance, FloatConstant):
        return node.arguments[1].value, LIKELY
    format = format_of(chance.type.width)
    weight = format.to_integer(format.multiply(chance.bits, format.round(_CERTAIN))) or 0
    return node.arguments[1].value, [weight, _CERTAIN - weight]


def _reversed(weights: list[int] | None) -> list[int] | None:
    return None if weights is None else weights[::-1]


def _keeps_truth(node: Conversion) -> bool:
    source = node.operand.type
    return node.type.kind == ty.BOOL or (
        node.type.is_integer and source.is_integer and node.type.width >= source.width
    )


def _compares_with_zero(node: Binary) -> bool:
    right = node.right
    return (
        tok.EQUAL <= node.operator <= tok.NOT_EQUAL
        and isinstance(right, IntegerConstant)
        and right.value == 0
    )


def _compares_an_address_with_itself(node: Binary) -> bool:
    """Macros check a cast by `&p->a == &((T *) p)->a`, and rely on its folding even at -O0."""
    if not tok.EQUAL <= node.operator <= tok.NOT_EQUAL or node.left.type.kind != ty.POINTER:
        return False
    (left, one), (right, other) = _base_and_offset(node.left), _base_and_offset(node.right)
    return one == other and alike(left, right) and not has_side_effects(left)


def _base_and_offset(pointer: Expression) -> tuple[Expression, int]:
    offset = 0
    while True:
        if isinstance(pointer, Conversion) and pointer.operand.type.kind == ty.POINTER:
            pointer = pointer.operand
            continue
        place, within = pointer.operand if isinstance(pointer, AddressOf) else None, 0
        while isinstance(place, Member) and place.field.offset_variable is None:
            within += int(place.field.offset)
            place = place.record
        if not isinstance(place, Dereference):
            return pointer, offset
        pointer, offset = place.pointer, offset + within


def _short_circuit(
    f: Lowering, node: Binary, if_true: Block, if_false: Block, weights: list[int] | None
) -> None:
    operands = expressions.chain_of(node)
    last = operands.pop()
    is_likely = weights is not None and weights[0] > weights[1]
    for operand in operands:
        following = f.new_block()
        if node.operator == tok.AND_AND:
            branch(f, operand, following, if_false, weights if is_likely else None)
        else:
            branch(f, operand, if_true, following, None if is_likely else weights)
        if not f.resume(following):
            return
    branch(f, last, if_true, if_false, weights)


def _merged(f: Lowering, join: Block, type: ir.Type, values: list[Value]) -> Value:
    f.resume(join)
    if len(values) > 1:
        return f.function.new_phi(join, type, values)
    return values[0] if values else f.build.undefined(type)


def logical_value(f: Lowering, node: Binary) -> Value:
    b = f.build
    is_and = node.operator == tok.AND_AND
    open, settled, join = f.new_block(), f.new_block(), f.new_block()
    branch(f, node.left, open if is_and else settled, settled if is_and else open)
    values: list[Value] = []
    if f.resume(open):
        value = truth_value(f, node.right)
        if b.is_reachable:
            values.append(value)
            b.jump(join)
    if f.resume(settled):
        values.append(f.integer(0 if is_and else 1))
        b.jump(join)
    return _merged(f, join, ir.I32, values)


def choose(f: Lowering, node: Conditional, into: Place | None) -> Value:
    """The value of `?:`; or, if it has no IR type, put it `into` a place."""
    b = f.build
    type = value_type(node.type)
    then, otherwise, join = f.new_block(), f.new_block(), f.new_block()
    branch(f, node.condition, then, otherwise)
    values: list[Value] = []
    for block, arm in ((then, node.then), (otherwise, node.otherwise)):
        if not f.resume(block):
            continue
        if into is not None:
            places.compute_into(f, into, arm)
        elif type is ir.VOID:
            expressions.evaluate(f, arm)
        else:
            value = expressions.scalar(f, arm)
            if b.is_reachable:
                values.append(value)
        b.jump(join)
    return _merged(f, join, type, values)
