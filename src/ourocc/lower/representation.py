"""How C's types look to the IR: value types, the shapes of arguments, and kinds of access."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import details
from ourocc.ir import types as ir
from ourocc.ir.details import ALIASES_ANYTHING, NO_RESULT, Access, Shape
from ourocc.tree import types as ty
from ourocc.tree.basic_types import Types
from ourocc.tree.function_attributes import convention_of
from ourocc.tree.types import Tag, Type


def value_type(type: Type) -> ir.Type:
    """VOID for what the IR keeps in memory: aggregates, complex numbers, odd vectors, limbs."""
    kind = type.kind
    if kind == ty.FLOAT:
        width = type.width
        if width <= 64:
            return ir.F64 if width == 64 else ir.F32 if width == 32 else ir.F16
        return ir.F80 if width == 80 else ir.F128
    if type.is_scalar:
        return ir.VOID if kind == ty.COMPLEX or type.length else ir.integer_of_size(type.size)
    if kind == ty.VECTOR:
        vector = whole_vector(type)
        return vector if vector is not None and vector in ir.BASIC_VECTORS else ir.VOID
    return ir.VOID


def is_one_value(type: Type) -> bool:
    """While it is computed with. For an integer with limbs, that value is an address."""
    return value_type(type) is not ir.VOID or type.has_limbs


def whole_vector(type: Type) -> ir.Type | None:
    """What an odd vector is while it is computed with, if the IR has such a type."""
    return ir.vector_of(value_type(type.base), type.length) if type.kind == ty.VECTOR else None


def part_count(type: Type) -> i64:
    """Of a complex number or a vector."""
    return 2 if type.kind == ty.COMPLEX else type.length


@final
class Representations:
    """Interns the shapes, signatures and accesses of one unit."""

    def __init__(self, types: Types) -> None:
        self.types = types
        self.shapes: dict[Type, Shape] = {types.void: NO_RESULT}
        self.accesses: dict[int, Access] = {}
        self.signatures: dict[ty.Signature, details.Signature] = {}  # of the latest call to each
        self.record_numbers: dict[Tag, i64] = {}
        self.record_identities = [0]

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
        return self.shape_of_part(type.plain)

    def shape_of_part(self, type: Type) -> Shape:
        shape = self.shapes.get(type)
        if shape is None:
            shape = self.shapes[type] = (
                self.new_record_shape(type) if type.is_record else self.new_shape(type)
            )
        return shape

    def new_shape(self, type: Type) -> Shape:
        scalar = value_type(type)
        if scalar is not ir.VOID:
            is_signed = type.is_integer and not type.is_unsigned
            extension = details.SIGN_EXTENDED if is_signed else details.ZERO_EXTENDED
            shape = Shape(details.SCALAR, scalar, type.size, type.alignment, extension)
            shape.is_pointer = type.kind == ty.POINTER or type.kind == ty.NULLPTR
            return shape
        if type.has_limbs:  # every ABI takes it for a struct of these
            type = ty.aligned(ty.array_of(self.types.size_t, type.length), type.alignment)
        kind = details.COMPLEX if type.kind == ty.COMPLEX else details.ODD_VECTOR
        if type.kind == ty.ARRAY:
            kind = details.ARRAY
        shape = Shape(kind, ir.VOID, max(type.size, 0), type.alignment)
        element = shape.element = self.shape_of_part(type.base)
        shape.length = part_count(type) if type.is_complete else details.FLEXIBLE
        if kind == details.ARRAY:
            shape.has_aligned_leaf &= element.has_aligned_leaf
            shape.is_padding = shape.length <= 0 or element.is_padding
            shape.essence = element.essence if shape.length == 1 else shape
        return shape

    def new_record_shape(self, type: Type) -> Shape:
        kind = details.UNION if type.kind == ty.UNION else details.RECORD
        shape = Shape(kind, ir.VOID, type.size, type.alignment)
        shape.member_alignment = 1
        shape.is_padding = True
        has_aligned_leaf = False
        for field in type.members.fields:
            part = self.shape_of_part(field.type)
            has_aligned_leaf = has_aligned_leaf or part.has_aligned_leaf
            shape.member_alignment = max(shape.member_alignment, field.alignment)
            if field.is_bit_field:
                shape.member_alignment = max(shape.member_alignment, field.type.alignment)
                shape.is_padding &= not field.name
                part = details.scalar_shape(ir.integer_of_size((field.width + 7) >> 3))
            else:
                shape.is_padding &= part.is_padding
                if kind == details.RECORD and part.size == shape.size > 0:
                    shape.essence = part.essence
            shape.members.append(details.Member(part, field.offset, field.bit_offset, field.width))
        shape.has_aligned_leaf &= has_aligned_leaf
        if type.members.has_flexible_array:
            shape.essence = shape
        return shape

    def record_number(self, tag: Tag) -> i64:
        """Small, and only for `access`."""
        number = self.record_numbers.get(tag, 0)
        if number == 0:
            number = self.record_numbers[tag] = len(self.record_identities)
            self.record_identities.append(record_identity(tag))
        return number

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
                alignment,
                alias_class,
                self.record_identities[record],
                member,
                is_volatile,
                order,
                space,
            )
        return access


_POINTER_CLASS: Final = 200
_IDENTITIES: Final = 999_999_999_989  # a prime


def record_identity(tag: Tag) -> int:
    """The same in every unit that declares this struct, so modules can be merged.

    It is a hash of what C asks compatible structs to share. Structs that are not compatible may
    have one identity too, but then no program may reach the same bytes through both.
    """
    words = [tag.name, *[f"{field.name}@{field.offset}" for field in tag.fields]]
    return 1 + int.from_bytes(" ".join(words).encode(errors="replace"), "little") % _IDENTITIES


def alias_class(type: Type, is_member: bool) -> i64:
    """Characters alias anything, unless they are reached as a struct's own members."""
    if type.kind == ty.POINTER or type.kind == ty.NULLPTR:
        return _POINTER_CLASS
    if type.kind == ty.FLOAT:
        return 32 + type.width
    if type.is_integer and (type.size > 1 or is_member):
        return type.size
    return ALIASES_ANYTHING
