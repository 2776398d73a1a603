"""Implicit conversions and casts."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import (
    real_conversion,
    survives_conversion,
)
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.constants import fold, fold_integer, is_strict_integer
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Call,
    CompoundLiteral,
    Conditional,
    Conversion,
    Dereference,
    Entry,
    Expression,
    FloatConstant,
    Initialiser,
    IntegerConstant,
    Member,
    Name,
    Unary,
)
from ourocc.tree.promotions import argument_type, promoted_type
from ourocc.tree.queries import (
    bit_field_of,
    enclosing_object,
    is_big_endian,
    is_lvalue,
    is_null_pointer_constant,
)
from ourocc.tree.spelling import quoted, spell_qualifiers, tag_keyword
from ourocc.tree.types import Field, Type, innermost_element
from ourocc.warn import casts
from ourocc.warn.byte_order import check_untyped_pointer
from ourocc.warn.conditions import check_condition
from ourocc.warn.conversions import check_enum_conversion, check_overflow
from ourocc.warn.extents import underline
from ourocc.warn.packing import check_packed_address

# What an assignment's constraints are being applied to. An argument is its number, from 1.
ASSIGNING: Final = 0
INITIALISING: Final = -1
RETURNING: Final = -2


def take_address(p: Parser, node: Expression, type: Type, position: i64) -> Expression:
    whole = enclosing_object(node)
    if isinstance(whole, Name) or isinstance(whole, CompoundLiteral):
        symbol = whole.symbol
        if symbol.is_register:
            p.error(position, f"address of register variable '{symbol.name}' requested")
        symbol.is_address_taken = True
    return AddressOf(type, position, node)


def rvalue(p: Parser, node: Expression) -> Expression:
    """`node` where its value is wanted: functions decay, and arrays but for C90's rvalues."""
    type = node.type
    if type.kind <= ty.NULLPTR:
        if isinstance(node, Name) and node.symbol.constant is not None:
            return copy_constant(node.symbol.constant, node.position)
        if type.is_complete or type.kind == ty.VOID:
            return node
    elif type.kind == ty.ARRAY:
        if p.language.standard < 1999 and not is_lvalue(node):
            return node
        if innermost_element(type).is_arithmetic and type.base.size > 1 and is_big_endian(node):
            raise CompileError(
                node.position, "cannot take address of array with reverse storage order"
            )
        return take_address(p, node, p.types.pointer_to(type.base), node.position)
    elif type.kind == ty.FUNCTION:
        return AddressOf(p.types.pointer_to(type), node.position, node)
    if not type.is_complete:
        raise CompileError(node.position, f"invalid use of undefined type {quoted(type)}")
    return node


def copy_constant(constant: Expression, position: i64) -> Expression:
    """A node of its own, since parentheses and casts mark the node that they apply to."""
    if isinstance(constant, IntegerConstant):
        return IntegerConstant(constant.type, position, constant.value)
    return Conversion(constant.type, position, constant)


def usable(p: Parser, node: Expression) -> Expression:
    """As `rvalue`, where void will not do."""
    if node.type.kind == ty.VOID:
        raise CompileError(node.position, "void value not ignored as it ought to be")
    node = rvalue(p, node)
    if node.type.kind == ty.ARRAY:
        raise CompileError(node.position, "invalid use of non-lvalue array")
    return node


def convert(node: Expression, type: Type) -> Expression:
    """A conversion that is known to be valid."""
    source = node.type
    if source.plain is type.plain:
        return node
    if node.flags & nodes.EXCESS_PRECISION:
        return convert(_unrounded(node), type)
    if type.kind == ty.FLOAT:
        return _to_float(node, type.bare)
    if isinstance(node, IntegerConstant) and type.is_scalar and type.kind != ty.COMPLEX:
        result = real_conversion(node, type.bare)
        assert result is not None
        result.flags = node.flags & nodes.FOLDING_FLAGS
        if source.kind == ty.POINTER:
            result.flags |= nodes.LOOSELY_CONSTANT
        return result
    if isinstance(node, FloatConstant) and type.is_real:
        result = real_conversion(node, type.bare)
        assert result is not None
        result.flags |= node.flags & nodes.FOLDING_FLAGS
        return result
    return Conversion(type.bare, node.position, node)


def _unrounded(node: Expression) -> Expression:
    """One that has excess precision, as a long double."""
    if isinstance(node, Conversion):
        return node.operand
    if isinstance(node, Unary):
        wide = _unrounded(node.operand)
        return Unary(wide.type, node.position, nodes.NEGATE, wide)
    if isinstance(node, Binary):
        wide = _unrounded(node.right)
        return Binary(wide.type, node.position, tok.COMMA, node.left, wide)
    assert isinstance(node, Conditional)
    if node.then.flags & nodes.EXCESS_PRECISION:
        then = _unrounded(node.then)
        otherwise = convert(node.otherwise, then.type)
    else:
        otherwise = _unrounded(node.otherwise)
        then = convert(node.then, otherwise.type)
    return Conditional(then.type, node.position, node.condition, then, otherwise)


def _to_float(node: Expression, type: Type) -> Expression:
    """A constant is converted now only if no rounding mode could give another result."""
    result = real_conversion(node, type)
    if result is None or not survives_conversion(node, type):
        return Conversion(type, node.position, node)
    result.flags = nodes.LOOSELY_CONSTANT
    return result


def promoted_type_of(p: Parser, node: Expression) -> Type:
    type = node.type
    if type.is_integer and type.width >= 32 and type.rank != ty.BIT_PRECISE_RANK:
        field = bit_field_of(node)
        if field is not None and field.width < type.width:
            if field.width < 32:
                return p.types.integer
            if field.width == 32 or field.width == 64:
                return p.types.integer_holding(field.width, type.is_unsigned)
            return p.types.odd_integer(field.width, type.is_unsigned, ty.BIT_FIELD_RANK)
    return promoted_type(p.types, type)


def promote(p: Parser, node: Expression) -> Expression:
    return convert(node, promoted_type_of(p, node))


def promote_argument(p: Parser, node: Expression) -> Expression:
    type = argument_type(p.types, promoted_type_of(p, node))
    if p.minds_narrowing:
        from ourocc.warn.narrowing import check_promotion

        check_promotion(p, node, type, "when passing argument to function")
    if type.is_integer and type.rank == ty.BIT_FIELD_RANK:
        type = p.types.integer_of_size(type.size, type.is_unsigned)
    return convert(node, type)


def condition(p: Parser, node: Expression) -> Expression:
    """`node` where it is tested against zero."""
    node = usable(p, node)
    if not node.type.is_scalar:
        kind = "vector" if node.type.kind == ty.VECTOR else tag_keyword(node.type.kind)
        raise CompileError(node.position, f"used {kind} type value where scalar is required")
    if p.is_linting:
        check_condition(p, node)
    return _unrounded(node) if node.flags & nodes.EXCESS_PRECISION else node


def cast(p: Parser, node: Expression, type: Type, position: i64) -> Expression:
    node = rvalue(p, node)
    source = node.type
    type = type.bare
    if type.kind == ty.UNION and source.plain is not type.plain:
        return _cast_to_union(p, node, type, position)
    if type.kind != ty.VOID:
        _check_cast(p, usable(p, node), type, position)
        if p.is_linting and isinstance(node, Call):
            casts.check_cast_of_call(p, node, type, position)
    result = convert(node, type)
    if result is node:
        if isinstance(node, IntegerConstant):
            result = IntegerConstant(type, position, node.value)
            result.flags = node.flags & nodes.FOLDING_FLAGS
            if type.kind == ty.POINTER:
                result.flags |= nodes.LOOSELY_CONSTANT
        else:
            result = Conversion(type, position, node)
    result.flags |= nodes.WRITTEN_CAST
    result.position = position
    return result


def _check_cast(p: Parser, node: Expression, type: Type, position: i64) -> None:
    source = node.type
    problem = ""
    if type.kind == ty.ARRAY or type.kind == ty.FUNCTION:
        problem = f"cast specifies {'array' if type.kind == ty.ARRAY else 'function'} type"
    elif not type.is_complete:
        problem = "conversion to incomplete type"
    elif type.is_record:
        if source.plain is not type.plain:
            problem = "conversion to non-scalar type requested"
        p.extension(position, "ISO C forbids casting nonscalar to the same type")
    elif type.kind == ty.VECTOR or source.kind == ty.VECTOR:
        other = source if type.kind == ty.VECTOR else type
        if source.size != type.size or other.kind not in (ty.INTEGER, ty.ENUM, ty.VECTOR):
            problem = f"cannot convert a value of type {quoted(source)} to {quoted(type)}"
    elif not source.is_scalar:
        problem = "aggregate value used where a scalar was expected"
    elif type.kind == ty.NULLPTR:
        if source.kind != ty.NULLPTR and not is_null_pointer_constant(node):
            problem = f"conversion from {quoted(source)} to 'nullptr_t'"
    elif source.kind == ty.NULLPTR:
        if type.kind != ty.POINTER and type.kind != ty.BOOL:
            problem = f"conversion from 'nullptr_t' to {quoted(type)}"
    elif type.kind == ty.POINTER:
        if source.kind == ty.POINTER:
            if p.is_linting:
                casts.check_pointer_cast(p, node, type, position)
        elif not source.is_integer:
            problem = "cannot convert to a pointer type"
        elif source.kind == ty.INTEGER and source.size != type.size:
            if not isinstance(node, IntegerConstant):
                message = "cast to pointer from integer of different size"
                p.warn("int-to-pointer-cast", position, message)
    elif source.kind == ty.POINTER:
        if not type.is_integer:
            problem = "pointer value used where a floating-point was expected"
        elif source.size != type.size and type.kind == ty.INTEGER:
            p.warn(
                "pointer-to-int-cast", position, "cast from pointer to integer of different size"
            )
    if problem:
        raise CompileError(position, problem)


def _cast_to_union(p: Parser, node: Expression, type: Type, position: i64) -> Expression:
    for field in type.members.fields:
        if compatible_unqualified(field.type, node.type):
            p.extension(position, "ISO C forbids casts to union type")
            return _union_holding(p, type, field, node)
    raise CompileError(position, "cast to union type from type not present in union")


def _union_holding(p: Parser, type: Type, field: Field, node: Expression) -> Expression:
    symbol = p.temporary(type, node.position)
    entry = Entry(
        0, field.type.size, field if field.is_bit_field else None, convert(node, field.type)
    )
    symbol.initialiser = Initialiser([entry], type.size)
    return Conversion(type, node.position, CompoundLiteral(node.position, symbol))


def _check_number(p: Parser, node: Expression, type: Type, field: Field | None) -> None:
    constant = node
    if isinstance(node, Conversion) and isinstance(node.operand, FloatConstant):
        constant = fold(node) or node
    if isinstance(constant, (IntegerConstant, FloatConstant)):
        if check_overflow(p, constant, type, field):
            return
    if p.is_linting and type.kind == ty.ENUM and field is None:
        check_enum_conversion(p, node, type)
    if p.minds_narrowing:
        from ourocc.warn.narrowing import check_narrowing

        check_narrowing(p, node, type, field)


def assignable(
    p: Parser, node: Expression, type: Type, use: i64, callee: str = "", field: Field | None = None
) -> Expression:
    """`node` converted to `type`, which may be a bit-field's, as if by assignment."""
    node = usable(p, node)
    source = node.type
    if source.plain is type.plain and field is None:
        if type.kind == ty.POINTER and not isinstance(node, Name):
            check_packed_address(p, node, type)
        return node
    if p.is_linting and type.kind == ty.BOOL and source.is_scalar and source.kind != ty.BOOL:
        check_condition(p, node)
    if type.is_arithmetic and source.is_arithmetic:
        if not type.is_complete:
            raise CompileError(node.position, f"invalid use of undefined type {quoted(type)}")
        _check_number(p, node, type, field)
    elif type.kind == ty.POINTER and source.kind == ty.POINTER:
        if p.language.plan9_extensions:
            part = _anonymous_part(Dereference(source.base, node.position, node), type.base)
            if part is not None:
                node = AddressOf(p.types.pointer_to(part.type), node.position, part)
        if not is_null_pointer_constant(node):
            _check_pointers(p, node, type, use, callee)
            check_packed_address(p, node, type)
    elif type.kind == ty.POINTER and source.is_integer:
        if not is_null_pointer_constant(node):
            action = _describe(source, type, use, callee)
            _object_to(
                p, "int-conversion", node, f"{action} makes pointer from integer without a cast"
            )
    elif source.kind == ty.POINTER and type.is_integer:
        if type.kind != ty.BOOL:
            action = _describe(source, type, use, callee)
            _object_to(
                p, "int-conversion", node, f"{action} makes integer from pointer without a cast"
            )
    elif not _is_assignable_otherwise(p, node, type):
        if use > 0 and type.kind == ty.UNION and type.members.is_transparent:
            for member in type.members.fields:
                if _suits_transparent_member(node, member.type):
                    return _union_holding(p, type, member, node)
        p.error(node.position, _incompatibility(source, type, use, callee))
        underline(p, node)
        raise CompileError(node.position, "")
    return convert(node, type)


def _object_to(p: Parser, warning: str, node: Expression, message: str) -> bool:
    is_shown = p.violation(warning, node.position, message)
    if is_shown:
        underline(p, node)
    return is_shown


def _anonymous_part(record: Expression, wanted: Type) -> Expression | None:
    type = record.type
    for field in type.members.fields if type.is_record and type.is_complete else []:
        if not field.name and field.type.is_record:
            part = Member(ty.qualified(field.type, type.qualifiers), record.position, record, field)
            is_wanted = compatible_unqualified(field.type, wanted)
            found = part if is_wanted else _anonymous_part(part, wanted)
            if found is not None:
                return found
    return None


def _is_assignable_otherwise(p: Parser, node: Expression, type: Type) -> bool:
    source = node.type
    if source.kind == ty.NULLPTR:
        return type.kind == ty.POINTER or type.kind == ty.BOOL
    if type.kind == ty.NULLPTR:
        return is_null_pointer_constant(node)
    if type.kind == ty.VECTOR and source.kind == ty.VECTOR and type.size == source.size:
        if source.rank == ty.MASK_RANK or compatible_unqualified(source, type):
            return True
        return p.language.lax_vector_conversions and source.base.kind == type.base.kind
    return False


def _suits_transparent_member(node: Expression, member: Type) -> bool:
    source = node.type
    if member.kind != ty.POINTER:
        return compatible_unqualified(member, source)
    if source.kind != ty.POINTER:
        return is_null_pointer_constant(node)
    if source.base.kind == ty.VOID or member.base.kind == ty.VOID:
        return True
    return compatible_unqualified(member.base, source.base)


def _check_pointers(p: Parser, node: Expression, type: Type, use: i64, callee: str) -> None:
    to, source = type.base, node.type.base
    position = node.position
    if (to.qualifiers ^ source.qualifiers) & ty.ADDRESS_SPACES:
        action = _describe(node.type, type, use, callee)
        raise CompileError(position, f"{action} changes the pointer's address space")
    lost = source.qualifiers & ~to.qualifiers & ~ty.ATOMIC
    if to.kind == ty.VOID or source.kind == ty.VOID:
        if to.kind == ty.FUNCTION or source.kind == ty.FUNCTION:
            p.extension(position, "ISO C forbids conversion between function pointer and 'void *'")
        check_untyped_pointer(p, node, type, callee)
    elif (to.qualifiers ^ source.qualifiers) & ty.ATOMIC or not compatible_unqualified(to, source):
        action = _describe(node.type, type, use, callee)
        if not _differ_only_in_sign(to, source):
            message = f"{action} from incompatible pointer type"
            if use <= 0:
                message = f"{action}: incompatible pointer type"
            if _object_to(p, "incompatible-pointer-types", node, message) and use > 0:
                p.note(
                    position, f"expected {quoted(type)} but argument is of type {quoted(node.type)}"
                )
            return
        if not lost:
            p.violation(
                "pointer-sign", position, f"pointer targets in {action} differ in signedness"
            )
    if lost and source.kind != ty.FUNCTION and to.kind != ty.FUNCTION:
        action = _describe(node.type, type, use, callee)
        message = f"{action} discards '{spell_qualifiers(lost)}' qualifier from pointer target type"
        if source.kind == ty.ARRAY:
            p.warn("discarded-array-qualifiers", position, message)
        else:
            _object_to(p, "discarded-qualifiers", node, message)


def _differ_only_in_sign(first: Type, second: Type) -> bool:
    if (first.qualifiers ^ second.qualifiers) & ty.ATOMIC:
        return False
    return (
        first.is_integer
        and second.is_integer
        and first.rank == second.rank
        and first.width == second.width
    )


def _describe(source: Type, type: Type, use: i64, callee: str) -> str:
    if use > 0:
        return f"passing argument {use} of '{callee}'"
    if use == RETURNING:
        return f"returning {quoted(source)} from a function with return type {quoted(type)}"
    verb = "assignment to" if use == ASSIGNING else "initialization of"
    return f"{verb} {quoted(type)} from {quoted(source)}"


def _incompatibility(source: Type, type: Type, use: i64, callee: str) -> str:
    if use > 0:
        return (
            f"incompatible type for argument {use} of '{callee}': expected {quoted(type)} but "
            f"got {quoted(source)}"
        )
    if use == RETURNING:
        return (
            f"incompatible types when returning type {quoted(source)} but {quoted(type)} was "
            "expected"
        )
    if use == ASSIGNING:
        return (
            f"incompatible types when assigning to type {quoted(type)} from type {quoted(source)}"
        )
    return f"incompatible types when initializing type {quoted(type)} using type {quoted(source)}"


def require_integer(p: Parser, expression: Expression, what: str) -> int:
    """The value of what must be an integer constant expression."""
    value = fold_integer(expression) if expression.type.is_integer else None
    if value is None:
        raise CompileError(expression.position, f"{what} is not an integer constant")
    if p.is_pedantic:
        if not is_strict_integer(expression):
            p.extension(expression.position, f"{what} is not an integer constant expression")
        elif expression.flags & nodes.OVERFLOWED:
            p.extension(expression.position, "overflow in constant expression")
    return value
