"""Questions about expressions that need no parser."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.builtin_table import is_pure_intrinsic
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.constants import fold, is_strict_integer
from ourocc.tree.nodes import (
    AddressConstant,
    AddressOf,
    Assignment,
    Binary,
    Call,
    CompoundLiteral,
    Conditional,
    Conversion,
    Dereference,
    Expression,
    FloatConstant,
    IntegerConstant,
    Intrinsic,
    Lane,
    Member,
    Name,
    StatementExpression,
    StringLiteral,
    Symbol,
    Unary,
    Update,
)
from ourocc.tree.types import Field

_DEEPEST_ALIKE: Final = 40


def enclosing_object(node: Expression) -> Expression:
    """What `node` is a member, lane or part of."""
    while True:
        if isinstance(node, Member):
            node = node.record
        elif isinstance(node, Lane):
            node = node.vector
        elif isinstance(node, Unary) and node.operator >= nodes.REAL_PART:
            node = node.operand
        else:
            return node


def is_lvalue(node: Expression) -> bool:
    node = enclosing_object(node)
    if isinstance(node, Name):
        return node.symbol.kind != nodes.FUNCTION_NAME
    if isinstance(node, Dereference):
        return node.type.kind != ty.FUNCTION
    return isinstance(node, CompoundLiteral) or isinstance(node, StringLiteral)


def variable_of(node: Expression) -> Symbol | None:
    """The variable that an lvalue is part of, array elements included."""
    while True:
        node = enclosing_object(node)
        if not isinstance(node, Dereference):
            return node.symbol if isinstance(node, Name) else None
        pointer = node.pointer
        while isinstance(pointer, Binary) and pointer.operator == tok.PLUS:
            pointer = pointer.left
        if not isinstance(pointer, AddressOf):
            return None
        node = pointer.operand


def bit_field_of(node: Expression) -> Field | None:
    """The bit-field whose value `node` is, which decides how it is promoted."""
    while not isinstance(node, Member):
        if isinstance(node, Assignment) or isinstance(node, Update):
            node = node.target
        elif isinstance(node, Binary) and node.operator == tok.COMMA:
            node = node.right
        elif isinstance(node, StatementExpression) and node.value is not None:
            node = node.value
        else:
            return None
    return node.field if node.field.is_bit_field else None


def is_null_pointer_constant(node: Expression) -> bool:
    if not isinstance(node, IntegerConstant) or node.value or node.flags & nodes.LOOSELY_CONSTANT:
        return False
    type = node.type
    return type.kind != ty.POINTER or (type.base.kind == ty.VOID and not type.base.qualifiers)


def without_conversions(node: Expression) -> Expression:
    while isinstance(node, Conversion):
        node = node.operand
    return node


def as_written(node: Expression) -> Expression:
    """`node` without its implicit conversions."""
    while isinstance(node, Conversion) and not node.flags & nodes.WRITTEN_CAST:
        node = node.operand
    return node


def string_in(node: Expression) -> bytes | None:
    """The bytes that a constant pointer into a string literal points at, to the literal's end."""
    address = fold(node)
    if isinstance(address, AddressConstant) and isinstance(address.base, StringLiteral):
        if 0 <= address.offset < len(address.base.data):
            return address.base.data[address.offset :]
    return None


def operands_of(node: Expression) -> list[Expression]:
    if isinstance(node, Binary):
        return [node.left, node.right]
    if isinstance(node, Conversion) or isinstance(node, Unary) or isinstance(node, AddressOf):
        return [node.operand]
    if isinstance(node, Member):
        return [node.record]
    if isinstance(node, Dereference):
        return [node.pointer]
    if isinstance(node, Conditional):
        return [node.condition, node.then, node.otherwise]
    if isinstance(node, Lane):
        return [node.vector, node.index]
    if isinstance(node, Call):
        return [node.callee, *node.arguments]
    if isinstance(node, Intrinsic):
        return node.arguments
    if isinstance(node, CompoundLiteral) and node.symbol.initialiser is not None:
        entries = node.symbol.initialiser.entries
        return [entry.value for entry in entries if entry.value is not None]
    return []


def has_side_effects(root: Expression) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, (Assignment, Update, StatementExpression)):
            return True
        if node.type.qualifiers & (ty.VOLATILE | ty.ATOMIC) and node.type.kind != ty.ARRAY:
            return True
        if isinstance(node, Call) and not (node.attribute("const") or node.attribute("pure")):
            return True
        if isinstance(node, Intrinsic) and not is_pure_intrinsic(node.name):
            return True
        if isinstance(node, AddressOf):
            pending.extend(operands_of(enclosing_object(node.operand)))
        else:
            pending.extend(operands_of(node))
    return False


def has_only_integer_constants(root: Expression) -> bool:
    """Whether it could be the unevaluated part of an integer constant expression, as 1 / 0 can."""
    if isinstance(root, IntegerConstant):
        return root.type.is_integer and is_strict_integer(root)
    pending = [root]
    while pending:
        node = pending.pop()
        if not node.type.is_integer:
            return False
        if isinstance(node, (Binary, Unary, Conversion, Conditional)):
            pending.extend(operands_of(node))
        elif not is_strict_integer(node):
            return False
    return True


def returns_twice(function: Symbol) -> bool:
    """The C library declares `setjmp` and its kin without saying so."""
    if function.linkage == nodes.EXTERNAL:
        name = function.name.lstrip("_")
        if name in ("setjmp", "sigsetjmp", "savectx", "vfork", "getcontext"):
            return True
    return function.attributes is not None and function.has("returns_twice")


def allows_only_memory(constraint: str) -> bool:
    letters = constraint.replace(",", "").strip("=+&%*?!")
    return letters != "" and all(letter in "moV<>" for letter in letters)


def is_big_endian(node: Expression) -> bool:
    """Whether it is a member, or an element of one, of a struct that is."""
    while isinstance(node, Dereference):
        pointer = node.pointer.left if isinstance(node.pointer, Binary) else node.pointer
        if not isinstance(pointer, AddressOf):
            return False
        node = pointer.operand
    return isinstance(node, Member) and node.record.type.members.is_big_endian


def alike(one: Expression, other: Expression, depth: i64 = 0) -> bool:
    """Whether they are the same operations on the same names. They may have side effects."""
    if isinstance(one, Name):
        return isinstance(other, Name) and one.symbol is other.symbol
    if isinstance(one, IntegerConstant):
        return isinstance(other, IntegerConstant) and one.value == other.value
    if type(one) is not type(other) or depth > _DEEPEST_ALIKE:
        return False
    depth += 1
    if isinstance(one, Member) and isinstance(other, Member):
        return one.field is other.field and alike(one.record, other.record, depth)
    if isinstance(one, Binary) and isinstance(other, Binary):
        if one.operator != other.operator:
            return False
        return alike(one.right, other.right, depth) and alike(one.left, other.left, depth)
    if not _is_same_operation(one, other) or not compatible_unqualified(one.type, other.type):
        return False
    firsts, seconds = parts_of(one), parts_of(other)
    if len(firsts) != len(seconds):
        return False
    for index in range(len(firsts)):
        if not alike(firsts[index], seconds[index], depth):
            return False
    return True


def _is_same_operation(one: Expression, other: Expression) -> bool:
    if isinstance(one, Unary) and isinstance(other, Unary):
        return one.operator == other.operator
    if isinstance(one, Update) and isinstance(other, Update):
        return one.operator == other.operator and one.is_postfix == other.is_postfix
    if isinstance(one, Intrinsic) and isinstance(other, Intrinsic):
        return one.name == other.name
    if isinstance(one, FloatConstant) and isinstance(other, FloatConstant):
        return one.bits == other.bits
    if isinstance(one, StringLiteral) and isinstance(other, StringLiteral):
        return one.data == other.data
    return isinstance(
        one, (AddressOf, Assignment, Call, Conditional, Conversion, Dereference, Lane)
    )


def parts_of(node: Expression) -> list[Expression]:
    """Its operands, with those of assignments."""
    if isinstance(node, Assignment):
        return [node.target, node.value]
    return [node.target, node.operand] if isinstance(node, Update) else operands_of(node)
