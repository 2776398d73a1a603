"""Assignments, simple and compound."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import details, ops
from ourocc.ir.values import Value
from ourocc.lower import atomics, expressions, limbs, multipart, places, storage
from ourocc.lower.operations import converted, narrowed, operated
from ourocc.lower.representation import is_one_value, value_type
from ourocc.lower.state import FOR_WRITING, Lowering, Place
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.nodes import Assignment, Name, Update


def _as_stored(f: Lowering, place: Place, value: Value) -> Value:
    field = place.bit_field
    if field is None or field.type.kind == ty.BOOL:
        return value
    if field.type.has_limbs:
        return limbs.as_stored(f, value, field)
    return narrowed(f.build, value, field.width, field.type.is_unsigned)


def assign(f: Lowering, node: Assignment, is_used: bool) -> Value:
    value = expressions.scalar(f, node.value)
    place = places.place_of(f, node.target, FOR_WRITING)
    storage.store(f, place, value)
    return _as_stored(f, place, value) if is_used else value


def assign_aggregate(f: Lowering, node: Assignment) -> Place:
    """Returns a place that holds the value, and that can be read without any effect."""
    source = storage.readable(f, places.place_of(f, node.value))
    if (
        node.target.type.qualifiers & (ty.VOLATILE | ty.ATOMIC)
        and source.type.qualifiers & ty.VOLATILE
    ):
        volatile, source = source, storage.new_memory(f, node.type)
        storage.copy_memory(f, source, volatile)
    place = places.place_of(f, node.target, FOR_WRITING)
    storage.copy_memory(f, place, source)
    return source if place.type.qualifiers & (ty.VOLATILE | ty.ATOMIC) else place


def _load_any(f: Lowering, place: Place) -> list[Value]:
    return [storage.load(f, place)] if is_one_value(place.type) else storage.load_parts(f, place)


def _store_any(f: Lowering, place: Place, values: list[Value]) -> None:
    if is_one_value(place.type):
        storage.store(f, place, values[0])
    else:
        storage.store_parts(f, place, values)


def _updated(f: Lowering, node: Update, old: list[Value], operand: list[Value]) -> list[Value]:
    type, working = node.type, node.working_type
    checks = None if f.checks is None else f.checks.arithmetic
    if working.kind == ty.VECTOR:
        if checks is not None:
            checks.on_parts(f, node, node.operator, old, operand)
        return [
            operated(f, node.operator, working.base, lane, operand[i]) for i, lane in enumerate(old)
        ]
    if working.kind == ty.COMPLEX:
        left = multipart.convert_parts(
            f, old, type, working if type.kind == ty.COMPLEX else working.base
        )
        return multipart.convert_parts(
            f, multipart.complex_operation(f, node.operator, working, left, operand), working, type
        )
    value = converted(f, old[0], type, working)
    if checks is not None:
        checks.operation(f, node, node.operator, working, node.operand.type, value, operand[0])
    result = operated(f, node.operator, working, value, operand[0])
    if checks is not None:
        checks.conversion(f, node.position, result, working, type)
    return [converted(f, result, working, type)]


def _atomic_operation(node: Update) -> i64:
    """The IR's operation that does this update in one step, or 0."""
    type, operator = node.type, node.operator
    if type.has_limbs or node.working_type.has_limbs:
        return 0
    if type.kind == ty.POINTER or (
        type.is_integer and type.width == 8 * type.size and node.working_type.is_integer
    ):
        if operator == tok.PLUS or operator == tok.MINUS:
            return ops.ADD if operator == tok.PLUS else ops.SUB
        if tok.AMPERSAND <= operator <= tok.BAR:
            return (
                ops.AND if operator == tok.AMPERSAND else ops.OR if operator == tok.BAR else ops.XOR
            )
    return 0


def update_parts(f: Lowering, node: Update) -> list[Value]:
    """The value of the expression: one IR value, or the parts of one that has no IR type."""
    if node.working_type.kind == ty.COMPLEX:
        operand = multipart.complex_operand(f, node.operand)
    elif not is_one_value(node.working_type):
        operand = multipart.right_parts(f, node.operator, node.operand)
    else:
        operand = [expressions.right_operand(f, node.operator, node.operand)]
    place = places.place_of(f, node.target)
    if place.type.qualifiers & ty.ATOMIC:
        return _atomic_update(f, node, place, operand)
    old = _load_any(f, place)
    if f.notes is not None and isinstance(node.target, Name) and not place.type.has_limbs:
        f.notes.add_read(node.target, old[0], f.build.block)
    new = _updated(f, node, old, operand)
    _store_any(f, place, new)
    if node.is_postfix:
        return old
    return new if place.bit_field is None else [_as_stored(f, place, new[0])]


def _atomic_update(f: Lowering, node: Update, place: Place, operand: list[Value]) -> list[Value]:
    operation = _atomic_operation(node)
    if operation:
        value = f.build.resize(operand[0], value_type(node.type), False)
        return [
            atomics.fetch_and_modify(
                f, place, operation, value, details.SEQUENTIAL, node.is_postfix
            )
        ]
    is_floating = any([part.type.is_float for part in operand])
    retry = atomics.Retry(f, place, details.SEQUENTIAL, is_floating)
    _store_any(f, retry.new, _updated(f, node, _load_any(f, retry.old), operand))
    retry.finish(f)
    return _load_any(f, retry.old if node.is_postfix else retry.new)
