"""Constant evaluation, for the places that need more than the folding done while parsing.

A constant is an IntegerConstant, a FloatConstant, an AddressConstant, a MAKE_COMPLEX of two
constants, or an Intrinsic "vector" with a constant for each lane.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base import floats
from ourocc.base.floats import format_of
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import exact, holds, is_comparison
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import (
    bits_of,
    from_bits,
    negated,
    real_conversion,
    real_operation,
    zero_of,
)
from ourocc.tree.nodes import (
    AddressConstant,
    AddressOf,
    Binary,
    CompoundLiteral,
    Conditional,
    Conversion,
    Dereference,
    Entry,
    Expression,
    FloatConstant,
    IntegerConstant,
    Intrinsic,
    LabelAddress,
    Lane,
    Member,
    Name,
    StringLiteral,
    Symbol,
    Unary,
)
from ourocc.tree.types import Field, Type, wrap, wrap_to_width

_MAX_DEPTH: Final = 60_000


def fold(expression: Expression) -> Expression | None:
    return _Folder(False).value(expression)


def fold_initialiser(expression: Expression) -> Expression | None:
    """GNU C also lets an initialiser read `const` objects."""
    return _Folder(True).value(expression)


def fold_integer(expression: Expression) -> int | None:
    constant = expression if isinstance(expression, IntegerConstant) else fold(expression)
    return constant.value if isinstance(constant, IntegerConstant) else None


def truth_of(constant: Expression | None) -> bool | None:
    if isinstance(constant, IntegerConstant):
        return constant.value != 0
    if isinstance(constant, FloatConstant):
        return not format_of(constant.type.width).is_zero(constant.bits)
    if isinstance(constant, Binary):
        return truth_of(constant.left) or truth_of(constant.right)
    if isinstance(constant, AddressConstant) and constant.minus is None:
        base = constant.base
        return None if isinstance(base, Name) and may_be_null(base.symbol) else True
    return None


def may_be_null(symbol: Symbol) -> bool:
    return symbol.has("weak") or symbol.has("weakref")


def is_strict_integer(expression: Expression) -> bool:
    return isinstance(expression, IntegerConstant) and not expression.flags & nodes.LOOSELY_CONSTANT


def _truth_value(like: Expression, is_true: bool | None) -> Expression | None:
    return None if is_true is None else IntegerConstant(like.type, like.position, int(is_true))


def _moved(address: Expression | None, type: Type, distance: int) -> Expression | None:
    if isinstance(address, IntegerConstant):
        return IntegerConstant(type, address.position, wrap(address.value + distance, type))
    if not isinstance(address, AddressConstant):
        return None
    result = AddressConstant(type, address.position, address.base, address.offset + distance)
    result.minus = address.minus
    return result


def _same_base(first: Expression, second: Expression) -> bool:
    if isinstance(first, Name) and isinstance(second, Name):
        return first.symbol is second.symbol
    if isinstance(first, StringLiteral) and isinstance(second, StringLiteral):
        return first.data == second.data
    if isinstance(first, LabelAddress) and isinstance(second, LabelAddress):
        return first.label is second.label
    return False


def _complex(
    type: Type, real: Expression | None, imaginary: Expression | None
) -> Expression | None:
    if real is None or imaginary is None:
        return None
    return Binary(type, real.position, nodes.MAKE_COMPLEX, real, imaginary)


def _vector(type: Type, position: i64, lanes: list[Expression | None]) -> Expression | None:
    known = [lane for lane in lanes if isinstance(lane, (IntegerConstant, FloatConstant))]
    return Intrinsic(type, position, "vector", list(known)) if len(known) == len(lanes) else None


def _real(operator: i64, left: Expression | None, right: Expression | None) -> Expression | None:
    return (
        None if left is None or right is None else real_operation(operator, left.type, left, right)
    )


def _complex_operation(node: Binary, x: Binary, y: Binary) -> Expression | None:
    operator, type = node.operator, node.type
    a, b, c, d = x.left, x.right, y.left, y.right
    if is_comparison(operator):
        real_differs = truth_of(real_operation(tok.NOT_EQUAL, type, a, c))
        differs = real_differs or truth_of(real_operation(tok.NOT_EQUAL, type, b, d))
        return _truth_value(node, differs == (operator == tok.NOT_EQUAL))
    if operator == tok.PLUS or operator == tok.MINUS:
        return _complex(type, _real(operator, a, c), _real(operator, b, d))
    if was_real(node.right):
        return _complex(type, _real(operator, a, c), _real(operator, b, c))
    if operator == tok.STAR and was_real(node.left):
        return _complex(type, _real(operator, a, c), _real(operator, a, d))
    ac, bd = _real(tok.STAR, a, c), _real(tok.STAR, b, d)
    bc, ad = _real(tok.STAR, b, c), _real(tok.STAR, a, d)
    if operator == tok.STAR:
        return _complex(type, _real(tok.MINUS, ac, bd), _real(tok.PLUS, bc, ad))
    norm = _real(tok.PLUS, _real(tok.STAR, c, c), _real(tok.STAR, d, d))
    real = _real(tok.SLASH, _real(tok.PLUS, ac, bd), norm)
    return _complex(type, real, _real(tok.SLASH, _real(tok.MINUS, bc, ad), norm))


def was_real(operand: Expression) -> bool:
    """Whether a complex operand is a promoted real, which has no imaginary part to compute with."""
    if not isinstance(operand, Conversion) or operand.flags & nodes.WRITTEN_CAST:
        return False
    return operand.operand.type.kind != ty.COMPLEX


def _address_operation(node: Binary, left: Expression, right: Expression) -> Expression | None:
    operator, type = node.operator, node.type
    if isinstance(left, IntegerConstant) and operator in (tok.PLUS, tok.EQUAL, tok.NOT_EQUAL):
        left, right = right, left
    if not isinstance(left, AddressConstant):
        return None
    if isinstance(right, IntegerConstant):
        if operator == tok.PLUS or operator == tok.MINUS:
            return _moved(left, type, right.value if operator == tok.PLUS else -right.value)
        if right.value == 0 and is_comparison(operator) and truth_of(left):
            return _truth_value(node, holds(operator, floats.GREATER))
        return None
    if not isinstance(right, AddressConstant) or left.minus is not None or right.minus is not None:
        return None
    if _same_base(left.base, right.base) and (operator == tok.MINUS or is_comparison(operator)):
        value = exact(operator, left.offset, right.offset)
        return None if value is None else IntegerConstant(type, node.position, wrap(value, type))
    if operator == tok.MINUS and isinstance(left.base, LabelAddress):
        if isinstance(right.base, LabelAddress):
            difference = AddressConstant(type, node.position, left.base, left.offset - right.offset)
            difference.minus = right.base
            return difference
    if operator in (tok.EQUAL, tok.NOT_EQUAL) and _is_distinct(left) and _is_distinct(right):
        return _truth_value(node, operator == tok.NOT_EQUAL)
    return None


def _is_distinct(address: AddressConstant) -> bool:
    """Whether it lies inside something defined here, which no other name can share."""
    base = address.base
    if not isinstance(base, Name) or not base.symbol.is_defined or base.symbol.attributes:
        return False
    return 0 <= address.offset < int(max(base.symbol.type.size, 1))


def _reinterpreted(constant: Expression, type: Type) -> Expression | None:
    lanes = constant.arguments if isinstance(constant, Intrinsic) else [constant]
    bits = 0
    for lane in reversed(lanes):
        if isinstance(lane, AddressConstant):
            return None
        bits = bits << (8 * int(lane.type.size)) | bits_of(lane)
    if type.kind != ty.VECTOR:
        return from_bits(type, constant.position, bits)
    step = 8 * int(type.base.size)
    lanes = [
        from_bits(type.base, constant.position, bits >> (i * step)) for i in range(int(type.length))
    ]
    return Intrinsic(type, constant.position, "vector", lanes)


@final
class _Folder:
    def __init__(self, reads_objects: bool) -> None:
        self.reads_objects = reads_objects
        self.depth: i64 = 0

    def value(self, node: Expression) -> Expression | None:
        if isinstance(node, IntegerConstant) or isinstance(node, FloatConstant):
            return node
        if self.depth > _MAX_DEPTH or node.type.kind == ty.VOID:
            return None
        self.depth += 1
        result = self.compute(node)
        self.depth -= 1
        return result

    def compute(self, node: Expression) -> Expression | None:
        if isinstance(node, AddressOf):
            return self.address(node.operand, node.type)
        if isinstance(node, Conversion):
            operand = self.value(node.operand)
            return None if operand is None else self.convert(operand, node.type)
        if isinstance(node, Binary):
            return self.binary(node)
        if isinstance(node, Unary):
            operand = self.value(node.operand)
            return None if operand is None else self.unary(node.operator, node.type, operand)
        if isinstance(node, Conditional):
            is_true = truth_of(self.value(node.condition))
            if is_true is None:
                return None
            return self.value(node.then if is_true else node.otherwise)
        if isinstance(node, AddressConstant):
            return node
        if isinstance(node, LabelAddress):
            return AddressConstant(node.type, node.position, node, 0)
        if isinstance(node, Intrinsic):
            return self.intrinsic(node)
        if isinstance(node, Lane):
            vector, index = self.value(node.vector), fold_integer(node.index)
            if isinstance(vector, Intrinsic) and index is not None:
                return vector.arguments[index % len(vector.arguments)]
            return None
        if isinstance(node, Name) and node.symbol.constant is not None:
            return node.symbol.constant
        return self.read(node)

    def intrinsic(self, node: Intrinsic) -> Expression | None:
        if node.name == "vector":
            return _vector(node.type, node.position, [self.value(a) for a in node.arguments])
        if node.name == "splat":
            lane = self.value(node.arguments[0])
            return _vector(node.type, node.position, [lane] * int(node.type.length))
        if node.name == "constant_p":
            return _truth_value(node, False)
        return self.value(node.arguments[0]) if node.name == "expect" else None

    def address(self, node: Expression, type: Type) -> Expression | None:
        offset = 0
        while isinstance(node, Member):
            if node.field.offset_variable is not None:
                return None
            offset += int(node.field.offset)
            node = node.record
        if isinstance(node, Dereference):
            return _moved(self.value(node.pointer), type, offset)
        if isinstance(node, Unary) and node.operator >= nodes.REAL_PART:
            offset += node.type.size if node.operator == nodes.IMAGINARY_PART else 0
            return _moved(self.address(node.operand, type), type, offset)
        if isinstance(node, CompoundLiteral):
            node = Name(node.type, node.position, node.symbol)
        if isinstance(node, Name):
            symbol = node.symbol
            if not symbol.is_static or symbol.is_thread_local or symbol.is_register:
                return None
        elif not isinstance(node, StringLiteral):
            return None
        return AddressConstant(type, node.position, node, offset)

    def read(self, node: Expression) -> Expression | None:
        """The value of part of a string, of a constant object or of a compound literal."""
        type = node.type
        field = node.field if isinstance(node, Member) and node.field.is_bit_field else None
        offset = 0
        while isinstance(node, Member):
            offset += node.field.offset
            node = node.record
        if isinstance(node, Dereference):
            address = self.value(node.pointer)
            if not isinstance(address, AddressConstant):
                return None
            node, offset = address.base, offset + address.offset
        if type.qualifiers & ty.VOLATILE or not 0 <= offset <= int(
            node.type.size - (0 if field else type.size)
        ):
            return None
        if isinstance(node, StringLiteral):
            return self.read_string(node, offset, type) if self.reads_objects else None
        if isinstance(node, CompoundLiteral):
            symbol = node.symbol
            is_readable = self.reads_objects
        elif isinstance(node, Name):
            symbol = node.symbol
            is_const = symbol.type.qualifiers == ty.CONST and not may_be_null(symbol)
            is_readable = self.reads_objects and is_const
        else:
            return None
        if symbol.initialiser is None or not (is_readable or symbol.is_constexpr):
            return None
        return self.read_entries(symbol.initialiser.entries, offset, type, field)

    def read_string(self, string: StringLiteral, offset: int, type: Type) -> Expression | None:
        if not type.is_integer:
            return None
        bits = int.from_bytes(string.data[offset : offset + type.size], "little")
        return from_bits(type, string.position, bits)

    def read_entries(
        self, entries: list[Entry], offset: int, type: Type, field: Field | None
    ) -> Expression | None:
        if type.kind == ty.VECTOR and not (entries and entries[0].size == type.size):
            offsets = [offset + lane * int(type.base.size) for lane in range(int(type.length))]
            lanes = [self.read_entries(entries, each, type.base, None) for each in offsets]
            return _vector(type, 0, lanes)
        for entry in reversed(entries):
            value = entry.value
            if entry.offset >= offset + type.size or entry.offset + entry.size <= offset:
                continue
            if isinstance(value, StringLiteral):
                return self.read_string(value, offset - entry.offset, type)
            if field is not None and entry.field is not None and entry.field is not field:
                continue
            if value is None or entry.offset != offset or value.type.plain is not type.plain:
                if (
                    value is None
                    or entry.offset != offset
                    or not type.kind == value.type.kind == ty.POINTER
                ):
                    return None
            constant = self.value(value)
            if field is not None and isinstance(constant, IntegerConstant):
                return IntegerConstant(
                    type, 0, wrap_to_width(constant.value, field.width, type.is_unsigned)
                )
            return constant
        return zero_of(type, 0) if type.is_real or type.kind == ty.POINTER else None

    def convert(self, constant: Expression, type: Type) -> Expression | None:
        if type.kind == ty.BOOL:
            is_true = truth_of(constant)
            return (
                None if is_true is None else IntegerConstant(type, constant.position, int(is_true))
            )
        if type.kind == ty.VECTOR or constant.type.kind == ty.VECTOR:
            return _reinterpreted(constant, type)
        if isinstance(constant, AddressConstant):
            is_wide_enough = type.size == constant.type.size or (
                constant.minus is not None and type.size < constant.type.size
            )
            if type.kind in (ty.FLOAT, ty.COMPLEX) or not is_wide_enough:
                return None
            return _moved(constant, type, 0)
        if type.kind == ty.COMPLEX:
            if isinstance(constant, Binary):
                real = real_conversion(constant.left, type.base)
                return _complex(type, real, real_conversion(constant.right, type.base))
            return _complex(type, real_conversion(constant, type.base), zero_of(type.base, 0))
        if not type.is_scalar:
            return None
        return real_conversion(constant.left if isinstance(constant, Binary) else constant, type)

    def unary(self, operator: i64, type: Type, operand: Expression) -> Expression | None:
        if operator == tok.BANG:
            is_true = truth_of(operand)
            return (
                None
                if is_true is None
                else IntegerConstant(type, operand.position, int(not is_true))
            )
        if isinstance(operand, Intrinsic):
            lanes = [self.unary(operator, type.base, lane) for lane in operand.arguments]
            return _vector(type, operand.position, lanes)
        if isinstance(operand, Binary):
            if operator >= nodes.REAL_PART:
                return operand.left if operator == nodes.REAL_PART else operand.right
            real = negated(operand.left) if operator == nodes.NEGATE else operand.left
            return _complex(type, real, negated(operand.right))
        if isinstance(operand, AddressConstant):
            return None
        if operator == tok.TILDE:
            return from_bits(type, operand.position, ~bits_of(operand))
        return negated(operand)

    def binary(self, node: Binary) -> Expression | None:
        operator = node.operator
        if operator == tok.AND_AND or operator == tok.OR_OR:
            is_true = truth_of(self.value(node.left))
            if is_true == (operator == tok.AND_AND):
                is_true = truth_of(self.value(node.right))
            return _truth_value(node, is_true)
        right = self.value(node.right)
        if operator == tok.COMMA and self.reads_objects and node.type.is_variably_modified:
            return right if node.flags & nodes.SYNTHETIC else None  # a cast, after its sizes
        left = None if right is None else self.value(node.left)
        if left is None or right is None or operator == tok.COMMA:
            return None
        if operator == nodes.MAKE_COMPLEX:
            return _complex(node.type, left, right)
        if isinstance(left, AddressConstant) or isinstance(right, AddressConstant):
            return _address_operation(node, left, right)
        if isinstance(left, Binary) and isinstance(right, Binary):
            return _complex_operation(node, left, right)
        if isinstance(left, Intrinsic) and isinstance(right, Intrinsic):
            lanes: list[Expression | None] = []
            for index, one in enumerate(left.arguments):
                lane = real_operation(operator, node.type.base, one, right.arguments[index])
                lanes.append(
                    negated(lane) if lane is not None and is_comparison(operator) else lane
                )
            return _vector(node.type, node.position, lanes)
        return real_operation(operator, node.type, left, right)
