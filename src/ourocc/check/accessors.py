"""The types of the unary and postfix operators, calls apart."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.conversions import condition, convert, promote, rvalue, take_address, usable
from ourocc.check.excess import has_excess, passed_on, with_excess
from ourocc.check.operators import binary, integer, operate, require_modifiable, sequence, update
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import negated, zero_of
from ourocc.tree.nodes import (
    AddressOf,
    Conversion,
    Dereference,
    Expression,
    FloatConstant,
    IntegerConstant,
    LabelAddress,
    Lane,
    Member,
    Name,
    Unary,
    Update,
)
from ourocc.tree.queries import enclosing_object, has_side_effects, is_big_endian, is_lvalue
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Field, Type, qualified, wrap
from ourocc.warn import lint
from ourocc.warn.casts import check_punning
from ourocc.warn.operators import check_complement
from ourocc.warn.suggestions import nearest


def unary(p: Parser, operator: i64, operand: Expression, position: i64) -> Expression:
    """Prefix `+`, `-` or `~`."""
    operand = usable(p, operand)
    type = operand.type
    lane = type.base if type.kind == ty.VECTOR else type
    if not lane.is_arithmetic or (operator == tok.TILDE and lane.kind == ty.FLOAT):
        name = (
            "bit-complement"
            if operator == tok.TILDE
            else "unary minus"
            if operator == tok.MINUS
            else "unary plus"
        )
        raise CompileError(position, f"wrong type argument to {name}")
    if p.is_linting and operator == tok.TILDE:
        check_complement(p, operand, position)
    operand = promote(p, operand)
    type = operand.type.bare
    if isinstance(operand, IntegerConstant):
        left = IntegerConstant(type, position, wrap(-1, type) if operator == tok.TILDE else 0)
        return operate(
            p, tok.CARET if operator == tok.TILDE else operator, type, left, operand, position
        )
    if operator == tok.PLUS:
        if has_excess(p, type):
            return with_excess(convert(operand, p.types.long_double), type)
        return Conversion(type, position, operand)
    if operator == tok.MINUS:
        if isinstance(operand, FloatConstant):
            result = negated(operand)
            result.flags = nodes.LOOSELY_CONSTANT
            result.position = position
            return result
        return passed_on(Unary(type, position, nodes.NEGATE, operand), operand)
    if type.kind == ty.COMPLEX:
        p.extension(position, "ISO C does not support '~' for complex conjugation")
        return Unary(type, position, nodes.CONJUGATE, operand)
    return Unary(type, position, tok.TILDE, operand)


def logical_not(p: Parser, operand: Expression, position: i64) -> Expression:
    if not usable(p, operand).type.is_scalar:
        raise CompileError(position, "wrong type argument to unary exclamation mark")
    operand = condition(p, operand)
    if isinstance(operand, IntegerConstant):
        zero = IntegerConstant(operand.type, position, 0)
        result = operate(p, tok.EQUAL, p.types.integer, zero, operand, position)
        if p.is_linting and isinstance(result, IntegerConstant):
            result.origin = Unary(result.type, position, tok.BANG, operand)
        return result
    return Unary(p.types.integer, position, tok.BANG, operand)


def complex_part(p: Parser, operator: i64, operand: Expression, position: i64) -> Expression:
    type = operand.type
    if type.kind == ty.COMPLEX:
        return Unary(
            qualified(type.base, type.qualifiers & ~ty.ATOMIC), position, operator, operand
        )
    if not type.is_real:
        raise CompileError(position, "wrong type argument to __real or __imag")
    if operator == nodes.REAL_PART:
        return operand
    zero = zero_of(type.bare, position)
    return sequence(operand, zero) if has_side_effects(operand) else zero


def increment(p: Parser, token: i64, target: Expression, position: i64) -> Update:
    action = "increment" if token == tok.INCREMENT else "decrement"
    require_modifiable(p, target, action, position)
    if target.type.is_record or target.type.kind == ty.NULLPTR:
        raise CompileError(position, f"wrong type argument to {action}")
    if target.type.kind == ty.COMPLEX:
        p.extension(position, "ISO C does not support '++' and '--' on complex types")
    operator = tok.PLUS if token == tok.INCREMENT else tok.MINUS
    if target.type.kind == ty.BOOL:
        p.warn("bool-operation", position, f"{action} of a boolean expression")
    p.unevaluated += 1  # the conversions in it are not the program's
    result = update(p, operator, target, integer(p, 1, position), position)
    p.unevaluated -= 1
    return result


def address_of(p: Parser, operand: Expression, position: i64) -> Expression:
    if operand.type.kind != ty.FUNCTION and not is_lvalue(operand):
        raise CompileError(position, "lvalue required as unary '&' operand")
    if isinstance(operand, Member) and operand.field.is_bit_field:
        raise CompileError(position, f"cannot take address of bit-field '{operand.field.name}'")
    if operand.type.is_arithmetic and is_big_endian(operand):
        raise CompileError(position, "cannot take address of scalar with reverse storage order")
    if isinstance(operand, Name) and operand.type.kind == ty.VOID and not operand.type.qualifiers:
        p.violation("", position, "taking address of expression of type 'void'")
    return take_address(p, operand, p.types.pointer_to(operand.type), position)


def dereference(p: Parser, operand: Expression, position: i64) -> Expression:
    pointer = usable(p, operand)
    if pointer.type.kind != ty.POINTER:
        raise CompileError(
            position, f"invalid type argument of unary '*' (have {quoted(pointer.type)})"
        )
    if p.is_linting and isinstance(pointer, Conversion):
        check_punning(p, pointer)
    return _target_of(p, pointer, position)


def _target_of(p: Parser, pointer: Expression, position: i64) -> Expression:
    if (
        pointer.type.base.kind == ty.VOID
        and not p.unevaluated
        and not isinstance(pointer, LabelAddress)
    ):
        p.warn("", position, "dereferencing 'void *' pointer")
    return Dereference(pointer.type.base, position, pointer)


def subscript(p: Parser, array: Expression, index: Expression, position: i64) -> Expression:
    if array.type.is_integer and index.type.kind in (ty.POINTER, ty.ARRAY):
        array, index = index, array
    elif (
        p.is_linting and index.type.plain is p.types.char and not isinstance(index, IntegerConstant)
    ):
        p.warn("char-subscripts", position, "array subscript has type 'char'")
    type = array.type
    if type.kind != ty.POINTER and type.kind != ty.ARRAY and type.kind != ty.VECTOR:
        raise CompileError(position, "subscripted value is neither array nor pointer nor vector")
    index = rvalue(p, index)
    if not index.type.is_integer:
        raise CompileError(position, "array subscript is not an integer")
    if type.kind == ty.VECTOR:
        lane = qualified(type.base, type.qualifiers)
        return Lane(lane, position, array, convert(index, p.types.ptrdiff_t))
    if type.base.kind == ty.FUNCTION:
        raise CompileError(position, "subscripted value is pointer to function")
    if type.kind == ty.ARRAY:
        # GNU C lets some arrays be subscripted that cannot decay.
        whole = enclosing_object(array)
        if isinstance(whole, Name) and whole.symbol.is_register:
            p.extension(position, "ISO C forbids subscripting 'register' array")
        elif not is_lvalue(array):
            p.extension(position, "ISO C90 forbids subscripting non-lvalue array", 1999)
        array = AddressOf(p.types.pointer_to(type.base), array.position, array)
    element = _target_of(p, binary(p, tok.PLUS, array, index, position), position)
    element.flags = nodes.SUBSCRIPT
    return element


def find_member(p: Parser, type: Type, name: str, position: i64) -> Field:
    """The member of this name, or the anonymous one that holds it."""
    if not type.is_record:
        raise CompileError(
            position, f"request for member '{name}' in something not a structure or union"
        )
    if not type.is_complete:
        raise CompileError(position, f"invalid use of undefined type {quoted(type.bare)}")
    field = type.members.by_name.get(name)
    if field is None:
        meant = nearest(name, list(type.members.by_name))
        hint = f"; did you mean '{meant}'?" if meant else ""
        p.error(position, f"{quoted(type.bare)} has no member named '{name}'{hint}")
        written = p.tokens[p.index - 1]
        if meant and p.words.of(written).text == name:
            p.diagnostics.suggest(tok.position_of(written), len(tok.to_bytes(name)), meant)
        raise CompileError(position, "")
    return field


def member(p: Parser, record: Expression, name: str, position: i64) -> Expression:
    if record.type.kind == ty.POINTER and record.type.base.is_record:
        p.error(position, f"request for member '{name}' in a pointer; did you mean to use '->'?")
        p.diagnostics.suggest(position, 1, "->")
        raise CompileError(position, "")
    if record.type.qualifiers & ty.ATOMIC and not p.unevaluated:
        p.warn("", position, f"accessing a member '{name}' of an atomic structure or union")
    while True:
        field = find_member(p, record.type, name, position)
        type = qualified(field.type, record.type.qualifiers & ~(ty.ATOMIC | ty.RESTRICT))
        record = Member(type, position, record, field)
        if field.name or name not in field.type.members.by_name:  # Plan 9 names it by its typedef
            if field.attributes is not None:
                lint.check_deprecated(p, name, field.attributes, position)
            return record


def pointed_member(p: Parser, operand: Expression, name: str, position: i64) -> Expression:
    pointer = rvalue(p, operand)
    if pointer.type.kind != ty.POINTER:
        hint = "; did you mean to use '.'?" if pointer.type.is_record else ""
        p.error(position, f"invalid type argument of '->' (have {quoted(pointer.type)}){hint}")
        if hint:
            p.diagnostics.suggest(position, 2, ".")
        raise CompileError(position, "")
    if p.is_linting and isinstance(pointer, Conversion):
        check_punning(p, pointer)
    return member(p, Dereference(pointer.type.base, position, pointer), name, position)


def measured(p: Parser, type: Type, operator: str, position: i64) -> None:
    """Check that `sizeof` or `_Alignof` can apply to `type`."""
    if type.kind == ty.VOID or type.kind == ty.FUNCTION:
        if p.is_linting:
            kind = "void" if type.kind == ty.VOID else "function"
            lint.report_pointer_arithmetic(
                p, position, f"invalid application of '{operator}' to a {kind} type"
            )
    elif not type.is_complete:
        raise CompileError(
            position, f"invalid application of '{operator}' to incomplete type {quoted(type)}"
        )


def alignment_of(p: Parser, operand: Expression) -> i64:
    """What `__alignof__` says of an expression."""
    if isinstance(operand, Member):
        return operand.field.alignment
    if isinstance(operand, Name) and operand.symbol.alignment:
        return operand.symbol.alignment
    alignment = p.types.preferred_alignment(operand.type)
    if isinstance(operand, Dereference):
        pointer = operand.pointer
        while isinstance(pointer, Conversion) and pointer.operand.type.kind == ty.POINTER:
            pointer = pointer.operand
            alignment = max(alignment, pointer.type.base.alignment)
    return alignment
