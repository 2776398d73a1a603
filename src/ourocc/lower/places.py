"""Expressions as places: lvalues, and any value that the IR keeps in memory."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.details import UNALIGNED
from ourocc.ir.values import Value
from ourocc.lower import (
    assignments,
    atomics,
    calls,
    conditions,
    expressions,
    initialisers,
    multipart,
    statements,
    storage,
)
from ourocc.lower.representation import is_one_value, value_type
from ourocc.lower.state import FOR_PART, FOR_READING, Lowering, Place
from ourocc.lower.symbols import string_symbol
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressOf,
    Assignment,
    Binary,
    Call,
    CompoundLiteral,
    Conditional,
    Conversion,
    Dereference,
    Expression,
    Intrinsic,
    Lane,
    Member,
    Name,
    StatementExpression,
    StringLiteral,
    Unary,
)
from ourocc.tree.types import Type, innermost_element


def place_of(f: Lowering, node: Expression, use: i64 = FOR_READING) -> Place:
    """An rvalue gets a temporary. The result may be shared, so do not change it."""
    if isinstance(node, Name):
        return storage.place_of_symbol(f, node.symbol)
    f.descend(node.position)
    if isinstance(node, Member):
        place = _member(f, node, use)
    elif isinstance(node, Dereference):
        place = _pointed_to(f, node, use)
        if f.notes is not None and place.address is not None:
            f.notes.add_place(node, place.address, f.build.block)
    else:
        place = _other_place(f, node)
    if f.checks is not None and isinstance(node, (Member, Dereference)):
        moment = f.function.value_count
        f.checks.pointers.accessed(f, node, place, use)
        if f.notes is not None:
            f.notes.postpone_place(moment, f.build.block)
    f.depth -= 1
    return place


def _moved(f: Lowering, place: Place, type: Type, distance: Value, stride: i64) -> Place:
    """A part of `place`, at a distance that is a multiple of `stride`."""
    if distance.op == ops.CONST:
        return place.part(type, distance.number)
    part = place.part(type, 0)
    part.address = f.build.binary(ops.OFFSET, f.address(place), distance)
    part.offset = 0
    part.alignment = min(place.alignment, stride & -stride if stride > 0 else type.alignment)
    return part


def _member(f: Lowering, node: Member, use: i64) -> Place:
    field, type = node.field, node.record.type
    record = place_of(f, node.record, use | FOR_PART)
    if field.offset_variable is not None:
        distance = storage.load(f, storage.home_of(f, field.offset_variable))
        record = _moved(f, record, type, distance, field.alignment)
    if field.is_bit_field:
        place = record.part(node.type, 0)
        place.bit_field = field
    else:
        place = record.part(node.type, field.offset)
    place.is_member = True
    is_vector = innermost_element(node.type).kind == ty.VECTOR  # which keeps the native order
    place.is_big_endian = type.members.is_big_endian and not is_vector
    if type.kind == ty.UNION:
        place.aliases_anything = True
    else:
        place.record = f.representations.record_number(type.members)
        place.member = field.index
    return place


def _pointed_to(f: Lowering, node: Dereference, use: i64) -> Place:
    pointer, type = node.pointer, node.type
    f.note_possible_fault()
    base = pointer.left if isinstance(pointer, Binary) and pointer.operator == tok.PLUS else pointer
    if not isinstance(base, AddressOf):
        address = expressions.scalar(f, pointer)
        if f.checks is not None:
            f.checks.pointers.followed(f, node, address, use)
        return Place(type, address, type.alignment)
    # An element keeps what is known of its array: that it is packed, or inside a union.
    array = place_of(f, base.operand, use | FOR_PART)
    if base is pointer or not isinstance(pointer, Binary):
        distance = f.word(0)
    elif f.checks is None:
        distance = expressions.scalar(f, pointer.right)
    else:
        distance = f.checks.pointers.subscript(f, node, base.operand, array, pointer.right, use)
    if f.notes is not None and base is not pointer:
        f.notes.add_element(node, array.type, distance, f.build.block)
    place = _moved(f, array, type, distance, type.size)
    if (
        array.type.kind != ty.ARRAY
        or not node.flags & nodes.SUBSCRIPT
        or array.type.length in (0, 1)
    ):
        place.record = place.member = 0
    return place


def _lane(f: Lowering, node: Lane) -> Place:
    vector = place_of(f, node.vector)
    index = expressions.scalar(f, node.index)
    if vector.variable is not None:
        place = Place(node.type, None, 1)
        place.variable, place.mirror = vector.variable, vector.mirror
        place.lane = index
        return place
    if vector.address is None:
        vector = snapshot(f, node.vector)
    place = _moved(
        f, vector, node.type, f.build.with_constant(ops.MUL, index, node.type.size), node.type.size
    )
    place.aliases_anything = True
    return place


def _other_place(f: Lowering, node: Expression) -> Place:
    type = node.type
    if isinstance(node, StringLiteral):
        return Place(type, f.build.address_of(string_symbol(f.owner, node)), type.alignment)
    if isinstance(node, CompoundLiteral):
        symbol = node.symbol
        if symbol.is_static:
            return storage.place_of_symbol(f, symbol)
        place = storage.allocate(f, symbol, f.block_scope)
        initialisers.initialise(f, place, symbol)
        return place
    if isinstance(node, Lane):
        return _lane(f, node)
    if isinstance(node, Unary) and node.operator >= nodes.REAL_PART:
        distance = type.size if node.operator == nodes.IMAGINARY_PART else 0
        return place_of(f, node.operand).part(type, distance)
    if isinstance(node, Intrinsic) and node.name == "va_arg":
        return _next_argument(f, node)
    if isinstance(node, Intrinsic) and node.name.startswith("atomic_"):
        result = atomics.atomic_intrinsic(f, node)
        assert result is not None
        return result
    if not is_one_value(type):
        if isinstance(node, Binary) and node.operator == tok.COMMA:
            expressions.evaluate(f, node.left)
            return place_of(f, node.right)
        if isinstance(node, Conversion) and type.is_record:
            return place_of(f, node.operand)
        if isinstance(node, Conversion) and type.kind == ty.VECTOR:
            return multipart.reinterpreted(f, node.operand, type)
        if isinstance(node, Assignment) and type.kind != ty.COMPLEX:
            return assignments.assign_aggregate(f, node)
        if isinstance(node, StatementExpression) and type.size == ty.VARIABLE:
            return statements.variable_size_value(f, node)
    return snapshot(f, node)


def _next_argument(f: Lowering, node: Intrinsic) -> Place:
    type = node.type
    address = f.build.next_variadic(
        expressions.scalar(f, node.arguments[0]), f.representations.shape(type)
    )
    if type.size == ty.VARIABLE:
        address = f.build.load(f.pointer, address, 0, UNALIGNED)
    place = Place(type, address, min(type.alignment, f.pointer.size))
    place.aliases_anything = True
    return place


def snapshot(f: Lowering, node: Expression) -> Place:
    """The value of `node`, in memory that nothing else refers to."""
    place = storage.new_memory(f, node.type)
    compute_into(f, place, node)
    return place


def is_stored(node: Expression) -> bool:
    """Whether `place_of` finds the value of `node` somewhere, without computing it afresh."""
    if isinstance(node, Unary):
        return node.operator >= nodes.REAL_PART
    if isinstance(node, Intrinsic):
        return node.name == "va_arg" or node.name.startswith("atomic_")
    return isinstance(node, (Name, Member, Dereference, Lane, CompoundLiteral, StringLiteral))


def is_made_in_place(node: Expression) -> bool:
    """Whether it must be told where to put a value that lives in memory."""
    return isinstance(node, (Call, Conditional, StatementExpression))


def _is_moved_vector(node: Expression) -> bool:
    """Such a value is copied whole, so that one register can come to hold it."""
    is_comma = isinstance(node, Binary) and node.operator == tok.COMMA
    return node.type.kind == ty.VECTOR and (is_comma or isinstance(node, (Assignment, Conversion)))


def compute_into(f: Lowering, place: Place, node: Expression) -> None:
    """Evaluate `node`, of any type, straight into a place that it does not read."""
    type = node.type
    if value_type(type) is not ir.VOID or (
        type.has_limbs and (place.bit_field is not None or not is_made_in_place(node))
    ):
        storage.store(f, place, expressions.scalar(f, node))
    elif (
        isinstance(node, Call)
        and not place.type.qualifiers & ~ty.CONST
        and place.alignment >= type.alignment
        and not place.is_big_endian
    ):
        calls.lower_call(f, node, place)
    elif isinstance(node, Call):
        storage.copy_memory(f, place, snapshot(f, node))
    elif isinstance(node, Conditional):
        conditions.choose(f, node, place)
    elif isinstance(node, StatementExpression):
        statements.statement_value(f, node, place)
    elif type.is_aggregate or is_stored(node) or _is_moved_vector(node):
        storage.copy_memory(f, place, place_of(f, node))
    else:
        storage.store_parts(f, place, multipart.parts_of(f, node))
