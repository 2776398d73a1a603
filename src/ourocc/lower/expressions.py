"""Expressions whose values have an IR type, and expressions evaluated for their effects."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.values import Value
from ourocc.lower import (
    assignments,
    calls,
    conditions,
    intrinsics,
    limbs,
    multipart,
    places,
    statements,
    storage,
)
from ourocc.lower.operations import compared, converted, operated, unary_operated
from ourocc.lower.representation import is_one_value, value_type
from ourocc.lower.state import FOR_ADDRESS, Lowering, Place
from ourocc.lower.symbols import base_symbol, label_symbol
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison, is_shift
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressConstant,
    AddressOf,
    Assignment,
    Binary,
    Call,
    Conditional,
    Conversion,
    Dereference,
    Expression,
    FloatConstant,
    IntegerConstant,
    Intrinsic,
    LabelAddress,
    Lane,
    Member,
    Name,
    StatementExpression,
    Unary,
    Update,
)
from ourocc.tree.object_sizes import is_part, member_size
from ourocc.tree.queries import is_lvalue


def scalar(f: Lowering, node: Expression) -> Value:
    if isinstance(node, IntegerConstant):
        if node.type.has_limbs:
            return limbs.constant(f, node.type, node.value)
        return f.build.constant(ir.integer_of_size(node.type.size), node.value)
    if isinstance(node, Name):
        home = node.symbol.home
        if isinstance(home, Place) and home.variable is not None:
            value = f.read(home.variable)
        else:
            value = loaded(f, node, storage.place_of_symbol(f, node.symbol))
        if f.notes is not None and not node.type.has_limbs:
            f.notes.add_read(node, value, f.build.block)
        return value
    f.descend(node.position)
    value = _compute(f, node)
    if f.marker is not None:
        f.marker.expression(node)
    f.depth -= 1
    return value


def loaded(f: Lowering, node: Expression, place: Place) -> Value:
    value = storage.load(f, place)
    if f.checks is not None:
        f.checks.arithmetic.loaded(f, node, value)
    return value


def _compute(f: Lowering, node: Expression) -> Value:
    b = f.build
    if isinstance(node, Binary):
        return _binary(f, node)
    if isinstance(node, Conversion):
        return _conversion(f, node)
    if isinstance(node, Member) or isinstance(node, Dereference):
        return loaded(f, node, places.place_of(f, node))
    if isinstance(node, AddressOf):
        return _address(f, node.operand)
    if node.type.has_limbs and places.is_made_in_place(node):
        return limbs.load(f, places.snapshot(f, node))
    if isinstance(node, Call):
        return calls.lower_call(f, node, None)
    if isinstance(node, Assignment):
        return assignments.assign(f, node, True)
    if isinstance(node, Update):
        return assignments.update_parts(f, node)[0]
    if isinstance(node, FloatConstant):
        return b.constant(value_type(node.type), node.bits)
    if isinstance(node, Conditional):
        return conditions.choose(f, node, None)
    if isinstance(node, Unary):
        return _unary(f, node)
    if isinstance(node, StatementExpression):
        return statements.statement_value(f, node, None)
    if isinstance(node, LabelAddress):
        return b.address_of(label_symbol(node.label))
    if isinstance(node, AddressConstant):
        return b.offset(b.address_of(base_symbol(f.owner, node.base)), node.offset)
    if isinstance(node, Intrinsic) and not places.is_stored(node):
        return intrinsics.lower_intrinsic(f, node)
    if (
        isinstance(node, Lane)
        and not is_lvalue(node)
        and value_type(node.vector.type) is not ir.VOID
    ):
        if isinstance(node.index, IntegerConstant):
            vector = scalar(f, node.vector)
            return b.compute(
                ops.EXTRACT, vector.type.lane, [vector], node.index.value % vector.type.lanes
            )
    return storage.load(f, places.place_of(f, node))


def _address(f: Lowering, node: Expression) -> Value:
    is_measured = f.definition.measures_members or f.definition.measures_at_run_time
    if is_measured and isinstance(node, Dereference):
        return scalar(f, node.pointer)
    address = f.address(places.place_of(f, node, FOR_ADDRESS))
    if f.notes is not None:
        f.notes.add_address(node, address, f.build.block)
    if f.definition.measures_at_run_time and f.settings.level > 0:
        length = storage.counted_length(f, node, address)
        if length is not None:
            f.function.has_member_marks = True
            size = f.build.with_constant(ops.MUL, length, node.type.base.size)
            return f.build.compute(ops.COUNTED, f.pointer, [address, size])
    if f.definition.measures_members and is_part(node):
        return f.build.compute(
            ops.MEMBER, f.pointer, [address], member_size(node, f.language.strict_flexible_arrays)
        )
    return address


def _unary(f: Lowering, node: Unary) -> Value:
    operator, operand = node.operator, node.operand
    if operator == tok.BANG:
        return f.build.with_constant(ops.XOR, conditions.truth_value(f, operand), 1)
    if operator < nodes.REAL_PART:
        type = node.type.base if node.type.kind == ty.VECTOR else node.type
        value = scalar(f, operand)
        if f.checks is not None and operator == nodes.NEGATE:
            f.checks.arithmetic.negation(f, node, value)
        return unary_operated(f, operator, type, value)
    if is_lvalue(operand) and not operand.type.qualifiers & ty.ATOMIC:
        return storage.load(f, places.place_of(f, node))
    return multipart.parts_of(f, operand)[operator - nodes.REAL_PART]


def _conversion(f: Lowering, node: Conversion) -> Value:
    operand, type = node.operand, node.type
    source = operand.type
    if source.kind == ty.COMPLEX:
        return multipart.convert_parts(f, multipart.parts_of(f, operand), source, type)[0]
    if source.kind != ty.VECTOR and type.kind != ty.VECTOR:
        value = scalar(f, operand)
        if f.checks is not None:
            f.checks.arithmetic.conversion(f, node.position, value, source, type)
        return converted(f, value, source, type)
    if value_type(source) is not ir.VOID and not type.has_limbs:
        return f.build.convert(ops.BITCAST, scalar(f, operand), value_type(type))
    return storage.load(f, multipart.reinterpreted(f, operand, type))


def _is_strict(node: Binary) -> bool:
    """Whether it evaluates both operands as scalars, and works on the two values."""
    return tok.STAR <= node.operator <= tok.BAR and node.left.type.kind != ty.COMPLEX


def _binary(f: Lowering, node: Binary) -> Value:
    if node.operator == tok.COMMA:
        evaluate(f, node.left)
        return scalar(f, node.right)
    if node.operator == tok.AND_AND or node.operator == tok.OR_OR:
        return conditions.logical_value(f, node)
    if not _is_strict(node):
        return multipart.compare_complex(f, node)
    left = node.left
    if not isinstance(left, Binary) or not _is_strict(left):
        return _apply(f, node, scalar(f, left))
    # A chain such as a + b + c + ... may be too long to recurse along.
    chain = [node]
    while isinstance(left, Binary) and _is_strict(left):
        chain.append(left)
        left = left.left
    value = scalar(f, left)
    while chain:
        value = _apply(f, chain[-1], value)
        if f.marker is not None:
            f.marker.expression(chain[-1])
        chain.pop()
    return value


def right_operand(f: Lowering, operator: i64, node: Expression) -> Value:
    """A vector is shifted by a scalar, where all its lanes are shifted alike."""
    if is_shift(operator) and isinstance(node, Intrinsic) and node.name == "splat":
        node = node.arguments[0]
    return scalar(f, node)


def _apply(f: Lowering, node: Binary, left: Value) -> Value:
    b, operator = f.build, node.operator
    right = right_operand(f, operator, node.right)
    if f.checks is not None:
        f.checks.arithmetic.binary(f, node, left, right)
    type = node.left.type
    if type.kind == ty.VECTOR:
        type = type.base
    if is_comparison(operator):
        if type.has_limbs:
            return limbs.compare(f, operator, type, left, right)
        return compared(b, operator, type, left, right)
    if operator == tok.SLASH and node.flags & nodes.SYNTHETIC and right.op == ops.CONST:
        if right.number & (right.number - 1) == 0:
            return b.with_constant(ops.ASHR, left, right.number.bit_length() - 1)
    return operated(f, operator, type, left, right)


def evaluate(f: Lowering, node: Expression) -> None:
    """For its effects alone."""
    f.descend(node.position)
    if f.marker is not None:
        f.marker.effect(node)
    if isinstance(node, Binary) and node.operator == tok.COMMA:
        for operand in chain_of(node):
            evaluate(f, operand)
    elif isinstance(node, Assignment) and is_one_value(node.type):
        assignments.assign(f, node, False)
    elif isinstance(node, Call) and (
        node.type.kind == ty.VOID or value_type(node.type) is not ir.VOID
    ):
        calls.lower_call(f, node, None)
    elif isinstance(node, Conversion):
        evaluate(f, node.operand)
    elif isinstance(node, Conditional) and node.type.kind == ty.VOID:
        conditions.choose(f, node, None)
    elif isinstance(node, StatementExpression) and node.type.kind == ty.VOID:
        statements.statement_value(f, node, None)
    elif isinstance(node, Intrinsic) and node.type.kind == ty.VOID:
        intrinsics.lower_intrinsic(f, node)
    elif isinstance(node, (Name, Member, Dereference)):
        is_read = (
            node.type.qualifiers & (ty.VOLATILE | ty.ATOMIC)
            and node.type.size > 0
            and node.type.kind != ty.ARRAY
        )
        if is_read:
            places.snapshot(f, node)
        elif not isinstance(node, Name):
            places.place_of(f, node, FOR_ADDRESS)
    elif is_one_value(node.type):
        scalar(f, node)
    else:
        places.place_of(f, node)
    f.depth -= 1


def chain_of(node: Binary) -> list[Expression]:
    """The operands of a run of one left-associative operator."""
    operands = [node.right]
    left = node.left
    while isinstance(left, Binary) and left.operator == node.operator:
        operands.append(left.right)
        left = left.left
    operands.append(left)
    operands.reverse()
    return operands
