"""The types of the binary and conditional operators, and their folding."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.floats import format_of
from ourocc.check.conversions import (
    ASSIGNING,
    assignable,
    convert,
    promoted_type_of,
    rvalue,
    usable,
)
from ourocc.check.excess import has_excess, passed_on, with_excess
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import exact, is_comparison, is_shift
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import survives_conversion
from ourocc.tree.compatibility import compatible_unqualified, composite
from ourocc.tree.constants import fold, truth_of
from ourocc.tree.nodes import (
    Assignment,
    Binary,
    Conditional,
    Dereference,
    Expression,
    FloatConstant,
    FunctionDefinition,
    IntegerConstant,
    Intrinsic,
    Member,
    Name,
    Symbol,
    Update,
)
from ourocc.tree.promotions import common_type
from ourocc.tree.queries import (
    as_written,
    has_only_integer_constants,
    is_lvalue,
    is_null_pointer_constant,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, minimum, qualified, wrap
from ourocc.warn import addresses, comparisons, lint
from ourocc.warn import operators as operator_warnings
from ourocc.warn.extents import underline


def integer(p: Parser, value: int, position: i64) -> IntegerConstant:
    return IntegerConstant(p.types.integer, position, value)


def size_of(p: Parser, type: Type, position: i64) -> Expression:
    """In bytes. As in GNU C, void and functions have one."""
    if type.size != ty.VARIABLE:
        return IntegerConstant(p.types.size_t, position, type.size if type.size >= 0 else 1)
    if type.size_variable is None:  # [*], which exists only in prototypes
        return Name(p.types.size_t, position, p.temporary(p.types.size_t, position))
    return name_of(p, type.size_variable, position)


def name_of(p: Parser, symbol: Symbol, position: i64) -> Name:
    """A use of an object or a function."""
    owner = symbol.owner
    if (
        owner is not None
        and p.body is not None
        and owner is not p.body.definition
        and not symbol.is_static
    ):
        _capture(p, p.body.definition, symbol, owner)
    return Name(symbol.type, position, symbol)


def _capture(
    p: Parser, user: FunctionDefinition, symbol: Symbol, owner: FunctionDefinition
) -> None:
    """A nested function uses something that belongs to a function around it."""
    callee = symbol.definition
    if callee is user or (callee is not None and callee.is_finished and not callee.needs_chain):
        return
    user.reach(owner)
    if symbol.kind != nodes.FUNCTION_NAME and not symbol.is_captured:
        symbol.is_captured = symbol.is_address_taken = True
        owner.captured.append(symbol)


def sequence(first: Expression, then: Expression) -> Expression:
    result = Binary(then.type.bare, then.position, tok.COMMA, first, then)
    result.flags = nodes.SYNTHETIC
    return passed_on(result, then)


def saved(p: Parser, node: Expression, setup: list[Expression]) -> Expression:
    """What can stand for `node` many times, once `setup` has been evaluated."""
    if isinstance(node, IntegerConstant) or isinstance(node, FloatConstant):
        return node
    name = Name(node.type.bare, node.position, p.temporary(node.type.bare, node.position))
    setup.append(Assignment(node.position, name, node))
    return name


def after(setup: list[Expression], node: Expression) -> Expression:
    for step in reversed(setup):
        node = sequence(step, node)
    return node


def operate(
    p: Parser, operator: i64, type: Type, left: Expression, right: Expression, position: i64
) -> Expression:
    """An operation whose operands already have their types, folded if they are integers."""
    if isinstance(left, IntegerConstant) and isinstance(right, IntegerConstant):
        value = exact(operator, left.value, right.value)
        if value is not None:
            result = IntegerConstant(type, left.position, wrap(value, type))
            result.flags = (left.flags | right.flags) & nodes.FOLDING_FLAGS
            if is_comparison(operator):
                result.flags |= nodes.TRUTH_VALUE
            if left.type.kind == ty.POINTER:
                result.flags |= nodes.LOOSELY_CONSTANT
            elif result.value != value and not type.is_unsigned and not p.unevaluated:
                _note_overflow(p, operator, result, position)
            return result
    return Binary(type, position, operator, left, right)


def _note_overflow(p: Parser, operator: i64, result: IntegerConstant, position: i64) -> None:
    if operator == tok.SHIFT_LEFT:
        if p.is_pedantic and p.language.standard >= 1999:
            result.flags |= nodes.LOOSELY_CONSTANT
        return
    if not result.flags & nodes.OVERFLOWED:
        message = (
            f"integer overflow in expression of type {quoted(result.type)} results in "
            f"'{result.value}'"
        )
        p.warn("overflow", position, message)
    result.flags |= nodes.OVERFLOWED


def _invalid(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> CompileError:
    have = f"(have {quoted(left.type.bare)} and {quoted(right.type.bare)})"
    p.error(position, f"invalid operands to binary {p.words.all[operator].text} {have}")
    underline(p, left)
    underline(p, right)
    return CompileError(position, "")


def _needs_integers(operator: i64) -> bool:
    return operator == tok.PERCENT or is_shift(operator) or tok.AMPERSAND <= operator <= tok.BAR


def binary(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> Expression:
    left, right = usable(p, left), usable(p, right)
    if left.type.is_arithmetic and right.type.is_arithmetic:
        return _arithmetic(p, operator, left, right, position)
    if left.type.kind == ty.VECTOR or right.type.kind == ty.VECTOR:
        return _on_vectors(p, operator, left, right, position)
    if is_comparison(operator) and left.type.is_scalar and right.type.is_scalar:
        return _compare_pointers(p, operator, left, right, position)
    if operator == tok.PLUS and right.type.kind == ty.POINTER and left.type.is_integer:
        left, right = right, left
    if left.type.kind == ty.POINTER and (operator == tok.PLUS or operator == tok.MINUS):
        if right.type.is_integer:
            distance = _scaled(p, left.type, right, position)
            return operate(p, operator, left.type.bare, left, distance, position)
        if operator == tok.MINUS and right.type.kind == ty.POINTER:
            one, other = left.type.base, right.type.base
            if (
                compatible_unqualified(one, other)
                and not (one.qualifiers ^ other.qualifiers) & ty.ATOMIC
            ):
                return _difference(p, left, right, position)
    raise _invalid(p, operator, left, right, position)


def _arithmetic(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> Expression:
    one, other = promoted_type_of(p, left), promoted_type_of(p, right)
    if _needs_integers(operator) and not (one.is_integer and other.is_integer):
        raise _invalid(p, operator, left, right, position)
    if is_shift(operator):
        other = p.types.long_long if other.has_limbs else other
        result = operate(p, operator, one, convert(left, one), convert(right, other), position)
        if (
            isinstance(right, IntegerConstant)
            and not 0 <= right.value < int(one.width)
            and not p.unevaluated
        ):
            operator_warnings.report_shift_count(p, operator, right.value, position)
            result.flags |= nodes.LOOSELY_CONSTANT
        elif operator == tok.SHIFT_LEFT and isinstance(left, IntegerConstant) and not p.unevaluated:
            if (
                left.value < 0
                and p.language.standard >= 1999
                and not p.language.signed_overflow_wraps
            ):
                p.warn("shift-negative-value", position, "left shift of negative value")
                result.flags |= nodes.LOOSELY_CONSTANT if p.is_pedantic else 0
            if isinstance(right, IntegerConstant) and not one.is_unsigned:
                operator_warnings.check_shifted_constant(p, left.value, right.value, one, position)
        return result
    type = result_type = common_type(p.types, one, other)
    if p.minds_narrowing:
        from ourocc.warn.narrowing import check_operands

        check_operands(p, operator, left, right, type)
    if is_comparison(operator):
        if type.kind == ty.COMPLEX and operator < tok.EQUAL:
            raise _invalid(p, operator, left, right, position)
        if p.is_linting:
            comparisons.check_comparison(p, operator, left, right, type, position)
        result_type = p.types.integer
    elif (operator == tok.SLASH or operator == tok.PERCENT) and isinstance(right, IntegerConstant):
        if right.value == 0 and not p.unevaluated:
            p.warn("div-by-zero", position, "division by zero")
    if p.keeps_excess_precision and type.kind == ty.FLOAT and type.width <= 80:
        left, right = convert(left, p.types.long_double), convert(right, p.types.long_double)
        if has_excess(p, result_type):
            return with_excess(Binary(left.type, position, operator, left, right), result_type)
        return Binary(result_type, position, operator, left, right)
    return operate(p, operator, result_type, convert(left, type), convert(right, type), position)


def _element_size(p: Parser, pointer: Type, position: i64) -> Expression:
    target = pointer.base
    if target.kind == ty.VOID or target.kind == ty.FUNCTION:
        if p.is_linting:
            message = f"pointer of type {quoted(pointer)} used in arithmetic"
            lint.report_pointer_arithmetic(p, position, message)
    elif not target.is_complete:
        raise CompileError(
            position, f"arithmetic on pointer to the incomplete type {quoted(target)}"
        )
    return convert(size_of(p, target, position), p.types.ptrdiff_t)


def _scaled(p: Parser, pointer: Type, index: Expression, position: i64) -> Expression:
    type = p.types.ptrdiff_t
    size = _element_size(p, pointer, position)
    index = convert(index, type)
    if isinstance(size, IntegerConstant):
        if size.value == 1:
            return index
        if isinstance(index, IntegerConstant):
            return IntegerConstant(type, position, wrap(index.value * size.value, type))
    distance = Binary(type, position, tok.STAR, index, size)
    distance.flags = nodes.IN_BYTES
    return distance


def _difference(p: Parser, left: Expression, right: Expression, position: i64) -> Expression:
    type = p.types.ptrdiff_t
    size = _element_size(p, left.type, position)
    _element_size(p, right.type, position)
    distance = operate(p, tok.MINUS, type, convert(left, type), convert(right, type), position)
    distance.flags |= nodes.IN_BYTES
    if isinstance(size, IntegerConstant) and size.value <= 1:
        if size.value == 0:
            raise CompileError(position, "arithmetic on pointer to an empty aggregate")
        return distance
    result = operate(p, tok.SLASH, type, distance, size, position)
    result.flags |= nodes.SYNTHETIC | nodes.IN_BYTES
    return result


def _compare_pointers(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> Expression:
    pointer, other = (left, right) if left.type.kind >= ty.POINTER else (right, left)
    if pointer.type.kind == ty.NULLPTR and other.type.kind == ty.POINTER:
        pointer, other = other, pointer
    is_equality = operator >= tok.EQUAL
    if other.type.kind == ty.NULLPTR or pointer.type.kind == ty.NULLPTR:
        if not is_equality or not (
            other.type.kind == ty.NULLPTR or is_null_pointer_constant(other)
        ):
            raise _invalid(p, operator, left, right, position)
    elif other.type.kind == ty.POINTER:
        one, two = pointer.type.base, other.type.base
        has_null = is_null_pointer_constant(left) or is_null_pointer_constant(right)
        if (one.qualifiers ^ two.qualifiers) & ty.ADDRESS_SPACES and not has_null:
            raise CompileError(position, "comparison of pointers to disjoint address spaces")
        if compatible_unqualified(one, two):
            if one.kind == ty.FUNCTION and not is_equality:
                p.extension(position, "ISO C forbids ordered comparisons of pointers to functions")
        elif not is_equality or (one.kind != ty.VOID and two.kind != ty.VOID):
            p.violation("", position, "comparison of distinct pointer types lacks a cast")
        elif (one.kind == ty.FUNCTION or two.kind == ty.FUNCTION) and not has_null:
            p.extension(position, "ISO C forbids comparison of 'void *' with function pointer")
    elif not other.type.is_integer:
        raise _invalid(p, operator, left, right, position)
    elif not is_null_pointer_constant(other):
        p.violation("", position, "comparison between pointer and integer")
    elif not is_equality:
        p.extension(position, "ordered comparison of pointer with integer zero")
    if is_equality and other.type.is_integer and is_null_pointer_constant(other):
        addresses.check_null_character(p, other, position)
    if p.is_linting:
        addresses.check_pointer_comparison(p, operator, left, right, position)
    if other.type.is_integer:
        left, right = convert(left, pointer.type), convert(right, pointer.type)
    return operate(p, operator, p.types.integer, left, right, position)


def _broadcast(
    p: Parser, scalar: Expression, vector: Type, is_count: bool, position: i64
) -> Expression:
    """A scalar operand as a vector. No value may be lost on the way."""
    lane, type = vector.base, scalar.type
    constant = fold(scalar)
    if lane.is_integer and not type.is_integer:
        is_exact = False
    elif isinstance(constant, IntegerConstant) and lane.is_integer:
        is_exact = minimum(p.types.with_sign(lane, False)) <= constant.value < 1 << int(lane.width)
    elif isinstance(constant, IntegerConstant) or isinstance(constant, FloatConstant):
        is_exact = survives_conversion(constant, lane)
    elif type.is_integer and lane.kind == ty.FLOAT:
        is_exact = type.width <= format_of(lane.width).precision
    else:
        is_exact = as_written(scalar).type.width <= lane.width
    if not is_exact and not (is_count and type.is_integer):
        message = (
            f"conversion of scalar {quoted(type)} to vector {quoted(vector)} involves truncation"
        )
        raise CompileError(position, message)
    return Intrinsic(vector.bare, position, "splat", [convert(scalar, lane)])


def _on_vectors(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> Expression:
    if is_shift(operator) and isinstance(right, IntegerConstant) and not p.unevaluated:
        if not 0 <= right.value < int(left.type.base.width):
            operator_warnings.report_shift_count(p, operator, right.value, position)
    if left.type.is_real:
        left = _broadcast(p, left, right.type, False, position)
    elif right.type.is_real:
        right = _broadcast(p, right, left.type, is_shift(operator), position)
    type, other = left.type.bare, right.type
    if (
        type.kind != other.kind
        or type.size != other.size
        or type.length != other.length
        or type.base.is_integer != other.base.is_integer
        or (_needs_integers(operator) and not type.base.is_integer)
    ):
        raise _invalid(p, operator, left, right, position)
    if is_comparison(operator):
        if p.is_linting:
            comparisons.check_vectors(p, left, right, position)
        if other.base.is_unsigned:
            left = convert(left, other)
        type = p.types.vector_of(p.types.integer_of_size(type.base.size, False), type.length)
        type.rank = ty.MASK_RANK
    return Binary(type, position, operator, left, right)


def logical(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> Expression:
    """`&&` or `||`, on operands that have been through `condition`."""
    if p.is_linting and p.diagnostics.is_enabled("logical-op"):
        from ourocc.warn.logic import check_logic

        check_logic(p, operator, left, right, position)
    if isinstance(left, IntegerConstant):
        is_settled = (left.value != 0) == (operator == tok.OR_OR)
        if is_settled or isinstance(right, IntegerConstant):
            result = integer(p, 1 if truth_of(left if is_settled else right) else 0, left.position)
            result.flags = left.flags & nodes.FOLDING_FLAGS | nodes.TRUTH_VALUE
            if not left.type.is_integer or not has_only_integer_constants(right):
                result.flags |= nodes.LOOSELY_CONSTANT
            return result
    return Binary(p.types.integer, position, operator, left, right)


def conditional(
    p: Parser, test: Expression, then: Expression, otherwise: Expression, position: i64
) -> Expression:
    then, otherwise = rvalue(p, then), rvalue(p, otherwise)
    type = _conditional_type(p, then, otherwise, position)
    if has_excess(p, type) and then.type.plain is not otherwise.type.plain:
        wide = p.types.long_double
        then, otherwise = [with_excess(convert(arm, wide), type) for arm in (then, otherwise)]
    then, otherwise = convert(then, type), convert(otherwise, type)
    if isinstance(test, IntegerConstant):
        chosen, dropped = (then, otherwise) if test.value else (otherwise, then)
        if isinstance(chosen, IntegerConstant):
            result = IntegerConstant(type, test.position, chosen.value)
            result.flags = (test.flags | chosen.flags) & nodes.FOLDING_FLAGS
            is_excused = test.flags & nodes.CONSTANT_TEST != 0
            if not test.type.is_integer or not (is_excused or has_only_integer_constants(dropped)):
                result.flags |= nodes.LOOSELY_CONSTANT
            return result
    return passed_on(passed_on(Conditional(type, position, test, then, otherwise), then), otherwise)


def _conditional_type(p: Parser, then: Expression, otherwise: Expression, position: i64) -> Type:
    one, other = then.type, otherwise.type
    if one.is_arithmetic and other.is_arithmetic:
        type = common_type(p.types, promoted_type_of(p, then), promoted_type_of(p, otherwise))
        if p.is_linting:
            comparisons.check_arms(p, then, otherwise, type)
        if p.minds_narrowing:
            from ourocc.warn.narrowing import check_operands

            check_operands(p, tok.QUESTION, then, otherwise, type)
        return type
    if one.kind == ty.ARRAY or other.kind == ty.ARRAY:
        raise CompileError(position, "non-lvalue array in conditional expression")
    if one.plain is other.plain:
        return one.bare
    if one.kind == ty.VOID or other.kind == ty.VOID:
        p.extension(position, "ISO C forbids conditional expr with only one void side")
        return p.types.void
    if one.kind == ty.VECTOR and compatible_unqualified(one, other):
        return one.bare
    if one.kind == ty.POINTER and (is_null_pointer_constant(otherwise) or other.kind == ty.NULLPTR):
        return one.bare
    if other.kind == ty.POINTER and (is_null_pointer_constant(then) or one.kind == ty.NULLPTR):
        return other.bare
    if one.kind == ty.POINTER and other.kind == ty.POINTER:
        return _merged_pointer(p, one.base, other.base, position)
    if (one.kind == ty.POINTER and other.is_integer) or (
        other.kind == ty.POINTER and one.is_integer
    ):
        p.violation("", position, "pointer/integer type mismatch in conditional expression")
        return one.bare if one.kind == ty.POINTER else other.bare
    raise CompileError(position, "type mismatch in conditional expression")


def _merged_pointer(p: Parser, one: Type, other: Type, position: i64) -> Type:
    qualifiers = one.qualifiers | other.qualifiers
    differing = one.qualifiers ^ other.qualifiers
    if differing & ty.ADDRESS_SPACES:
        raise CompileError(
            position, "pointers to disjoint address spaces used in conditional expression"
        )
    if compatible_unqualified(one, other) and not differing & ty.ATOMIC:
        return p.types.pointer_to(qualified(composite(p.types, one, other), qualifiers))
    if one.kind != ty.VOID and other.kind != ty.VOID:
        p.violation("", position, "pointer type mismatch in conditional expression")
        qualifiers &= ty.ADDRESS_SPACES
    elif p.language.standard < 2023 and (one.kind == ty.ARRAY or other.kind == ty.ARRAY):
        qualifiers = (one if one.kind == ty.VOID else other).qualifiers
    elif one.kind == ty.FUNCTION or other.kind == ty.FUNCTION:
        p.extension(
            position, "ISO C forbids conditional expr between 'void *' and function pointer"
        )
    return p.types.pointer_to(qualified(p.types.void, qualifiers & ~ty.ATOMIC))


def require_modifiable(p: Parser, target: Expression, action: str, position: i64) -> None:
    type = target.type
    if type.kind == ty.ARRAY:
        raise CompileError(position, f"{action} to expression with array type")
    if not is_lvalue(target):
        role = "left operand of assignment" if action == "assignment" else f"{action} operand"
        raise CompileError(position, f"lvalue required as {role}")
    if isinstance(target, Name):
        target.symbol.is_modified = True
    elif isinstance(target, Dereference):
        addresses.check_written_place(p, target, action, position)
    if not type.is_complete:
        raise CompileError(position, f"invalid use of incomplete type {quoted(type)}")
    if type.qualifiers & ty.CONST or (type.is_record and type.members.has_const_member):
        what = "location"
        if isinstance(target, Name):
            kind = "parameter" if target.symbol.kind == nodes.PARAMETER else "variable"
            what = f"{kind} '{target.symbol.name}'"
        elif isinstance(target, Member):
            what = f"member '{target.field.name}'"
        raise CompileError(position, f"{action} of read-only {what}")


def assignment(p: Parser, target: Expression, value: Expression, position: i64) -> Expression:
    require_modifiable(p, target, "assignment", position)
    p.stores += 1
    return Assignment(position, target, _stored(p, value, target))


def _stored(p: Parser, value: Expression, target: Expression) -> Expression:
    field = target.field if isinstance(target, Member) and target.field.is_bit_field else None
    return assignable(p, value, target.type, ASSIGNING, "", field)


def update(
    p: Parser, operator: i64, target: Expression, operand: Expression, position: i64
) -> Update:
    """`target operator= operand`, once the target is known to be modifiable."""
    operation = binary(p, operator, target, operand, position)
    _stored(p, operation, target)
    p.stores += 1
    if target.type.kind != ty.POINTER and operation.type.kind == ty.POINTER:
        as_integer = convert(rvalue(p, operand), p.types.ptrdiff_t)
        return Update(position, operator, target, as_integer, as_integer.type)
    if target.type.kind == ty.POINTER and operation.type.kind != ty.POINTER:
        raise _invalid(p, operator, target, operand, position)
    operation = as_written(operation)
    assert isinstance(operation, Binary)
    return Update(position, operator, target, operation.right, operation.type)


def computed_size(p: Parser, size: Expression) -> Symbol:
    """A variable that gets `size` when the type being parsed is reached."""
    variable = p.temporary(p.types.size_t, size.position)
    target = Name(variable.type, size.position, variable)
    if variable.owner is not None:
        variable.owner.sizes.append(variable)
    p.pending_sizes.append(Assignment(size.position, target, size))
    return variable
