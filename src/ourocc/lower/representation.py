"""How C's types look to the IR: value types, the shapes of arguments, and kinds of access."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import details
from ourocc.ir import types as ir
from ourocc.ir.details import ALIASES_ANYTHING, NO_RESULT, Access, Shape
from ourocc.parse import types as ty
from ourocc.parse.attribute_rules import convention_of
from ourocc.parse.basic_types import Types
from ourocc.parse.types import Tag, Type


def value_type(type: Type) -> ir.Type:
    """VOID for what the IR keeps in memory: aggregates, complex numbers and odd vectors."""
    kind = type.kind
    if kind == ty.FLOAT:
        width = type.width
        if width <= 64:
            return ir.F64 if width == 64 else ir.F32 if width == 32 else ir.F16
        return ir.F80 if width == 80 else ir.F128
    if type.is_scalar:
        return ir.VOID if kind == ty.COMPLEX else ir.integer_of_size(type.size)
    if kind == ty.VECTOR:
        return ir.vector_of(value_type(type.base), type.length) or ir.VOID
    return ir.VOID


def part_count(type: Type) -> i64:
    """Of a complex number or a vector."""
    return 2 if type.kind == ty.COMPLEX else type.length


def _flatten(type: Type, offset: i64, shape: Shape) -> None:
    """Add the scalars of `type` to the shape's fields."""
    scalar = value_type(type)
    fields = shape.fields
    if type.kind == ty.UNION:
        shape.kind = details.UNION
    if scalar is not ir.VOID:
        is_pointer = type.kind == ty.POINTER or type.kind == ty.NULLPTR
        kind = details.POINTER_FIELD if is_pointer else details.NUMBER_FIELD
        fields.append(details.Field(offset, scalar, kind))
    elif type.kind == ty.VECTOR:
        piece = ir.F64 if type.size == 8 else ir.integer_of_size(type.size)
        if type.size > 16:
            piece, shape.has_odd_member = ir.I8X16, True
        for at in range(0, int(type.size), 16):
            fields.append(details.Field(offset + at, piece, details.VECTOR_FIELD))
    elif type.is_record:
        for field in type.members.fields:
            start = offset + field.offset
            if not field.is_bit_field:
                _flatten(field.type, start, shape)
            elif field.width:
                fields.append(details.Field(start, ir.I8))
                for at in range(1, int(field.bit_offset + field.width + 7) >> 3):
                    fields.append(details.Field(start + at, ir.I8, details.BIT_FIELD_REST))
    elif type.size > 0:
        for index in range(part_count(type)):
            _flatten(type.base, offset + index * type.base.size, shape)
    else:
        shape.has_odd_member = True


def _has_aligned_leaf(type: Type) -> bool:
    if type.alignment < 16:
        return False
    if type.is_record:
        return any([_has_aligned_leaf(field.type) for field in type.members.fields])
    return _has_aligned_leaf(type.base) if type.kind == ty.ARRAY else True


def _shape(type: Type) -> Shape:
    scalar = value_type(type)
    if scalar is not ir.VOID:
        is_signed = type.is_integer and not type.is_unsigned
        extension = details.SIGN_EXTENDED if is_signed else details.ZERO_EXTENDED
        return Shape(details.SCALAR, scalar, type.size, type.alignment, [], extension)
    kind = details.RECORD
    if not type.is_aggregate:
        kind = details.COMPLEX if type.kind == ty.COMPLEX else details.ODD_VECTOR
    shape = Shape(kind, ir.VOID, type.size, type.alignment, [])
    if type.size <= details.LARGEST_DESCRIBED_AGGREGATE:
        _flatten(type, 0, shape)
    shape.has_aligned_leaf = _has_aligned_leaf(type)
    if type.is_record:
        shape.member_alignment = 1
        for field in type.members.fields:
            declared = field.type.alignment if field.is_bit_field else 1
            shape.member_alignment = max(shape.member_alignment, field.alignment, declared)
    return shape


@final
class Representations:
    """Interns the shapes, signatures and accesses of one unit."""

    def __init__(self, types: Types) -> None:
        self.types = types
        self.shapes: dict[Type, Shape] = {types.void: NO_RESULT}
        self.accesses: dict[int, Access] = {}
        self.signatures: dict[ty.Signature, details.Signature] = {}  # of the latest call to each
        self.record_count: i64 = 0

    def signature(
        self, declared: ty.Signature, result: Shape, arguments: list[Shape], has_chain: bool
    ) -> details.Signature:
        """Of a call. Like calls share one, so that the ABI classifies it once."""
        known = self.signatures.get(declared)
        if known is not None and known.result is result and known.has_chain == has_chain:
            if known.parameters == arguments:
                return known
        named: i64 = -1
        if declared.is_variadic or not declared.is_prototype:
            named = len(declared.parameters) if declared.is_variadic else len(arguments)
        signature = self.signatures[declared] = details.Signature(result, arguments, named)
        signature.convention = convention_of(declared)
        signature.has_prototype = declared.is_prototype
        signature.has_chain = has_chain
        return signature

    def shape(self, type: Type) -> Shape:
        """Something of variable size is passed by its address."""
        if type.kind == ty.POINTER or type.size == ty.VARIABLE:
            type = self.types.void_pointer
        shape = self.shapes.get(type.plain)
        if shape is None:
            shape = self.shapes[type.plain] = _shape(type.plain)
        return shape

    def record_number(self, tag: Tag) -> i64:
        """0 where another struct could be compatible with this one."""
        if not tag.number and not tag.compares_by_content:
            self.record_count += 1
            tag.number = self.record_count
        return tag.number

    def access(
        self,
        alignment: i64,
        alias_class: i64,
        record: i64,
        member: i64,
        qualifiers: i64,
        order: i64,
    ) -> Access:
        alignment = min(alignment, 64)
        if record >= 1 << 20 or member >= 1 << 16:
            record = member = 0
        qualifiers &= ty.VOLATILE | ty.ADDRESS_SPACES
        key = (
            (((record << 16 | member) << 8 | alias_class) << 7 | alignment) << 6 | qualifiers
        ) << 3 | order
        access = self.accesses.get(key)
        if access is None:
            space = details.SEGMENT_FS if qualifiers & ty.SEG_FS else details.GENERIC_SPACE
            space = details.SEGMENT_GS if qualifiers & ty.SEG_GS else space
            is_volatile = qualifiers & ty.VOLATILE != 0
            access = self.accesses[key] = Access(
                alignment, alias_class, record, member, is_volatile, order, space
            )
        return access


_POINTER_CLASS: Final = 200


def alias_class(type: Type, is_member: bool) -> i64:
    """Characters alias anything, unless they are reached as a struct's own members."""
    if type.kind == ty.POINTER or type.kind == ty.NULLPTR:
        return _POINTER_CLASS
    if type.kind == ty.FLOAT:
        return 32 + type.width
    if type.is_integer and (type.size > 1 or is_member):
        return type.size
    return ALIASES_ANYTHING
