"""C types.

A type with qualifiers, a typedef name or an alignment of its own is a *variant*: a copy whose
`plain` is the original. Basic and tagged types are equal exactly when their `plain` is the same
object. Sizes are the target's, so each unit has its own `Types`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

if TYPE_CHECKING:
    from ourocc.tree import nodes

MAX_ALIGNMENT: Final = 1 << 28
BIGGEST_ALIGNMENT: Final = 16

# The kinds, ordered so that each class of types is a range.
VOID: Final = 0
BOOL: Final = 1
INTEGER: Final = 2
ENUM: Final = 3
FLOAT: Final = 4
COMPLEX: Final = 5
POINTER: Final = 6
NULLPTR: Final = 7
VECTOR: Final = 8
STRUCT: Final = 9
UNION: Final = 10
ARRAY: Final = 11
FUNCTION: Final = 12

CONST: Final = 1
VOLATILE: Final = 2
RESTRICT: Final = 4
ATOMIC: Final = 8
SEG_FS: Final = 16
SEG_GS: Final = 32
ADDRESS_SPACES: Final = SEG_FS | SEG_GS

# In place of a size or an array's length.
UNKNOWN: Final = -1
VARIABLE: Final = -2

# The ranks that break a tie between integer types of one width.
BIT_FIELD_RANK: Final = 0
BIT_PRECISE_RANK: Final = 1
CHAR_RANK: Final = 3
INT_RANK: Final = 5
MASK_RANK: Final = 1  # of the vector that a comparison gives, which converts to any of its size

MAX_DERIVATIONS: Final = 20_000


@final
class Type:
    def __init__(self, kind: i64, size: i64, alignment: i64) -> None:
        self.kind = kind
        self.size = size
        self.alignment = alignment  # as a member of a struct
        self.qualifiers: i64 = 0  # an array has those of its elements
        self.name = ""  # of a basic type
        self.width: i64 = 0  # the bits of an integer's value, or of a floating format
        self.is_unsigned = False
        self.is_variably_modified = False
        self.is_user_aligned = False
        self.may_alias = False
        self.rank: i64 = 0
        self.length: i64 = 0  # of an array or a vector; the words of an integer with limbs
        self.derivations: i64 = 0  # how long the chain of `base` is
        self.tag: Tag | None = None
        self.signature: Signature | None = None
        self.size_variable: nodes.Symbol | None = None  # holds a VARIABLE size, in bytes
        self.length_variable: nodes.Symbol | None = None  # and an array's VARIABLE length
        self.typedef: nodes.Symbol | None = None
        self.cached_pointer: Type | None = None
        self.cached_const: Type | None = None
        self.base: Type = self  # what is pointed to, held or returned; an enum's integer type
        self.bare: Type = self  # without qualifiers
        self.plain: Type = self

    @property
    def is_integer(self) -> bool:
        return BOOL <= self.kind <= ENUM

    @property
    def has_limbs(self) -> bool:
        """Whether it is a `_BitInt` wider than two words, which lives in memory."""
        return self.kind == INTEGER and self.length > 0

    @property
    def is_boolean(self) -> bool:
        return self.kind == BOOL or (self.kind == ENUM and self.base.kind == BOOL)

    @property
    def is_real(self) -> bool:
        return BOOL <= self.kind <= FLOAT

    @property
    def is_arithmetic(self) -> bool:
        return BOOL <= self.kind <= COMPLEX

    @property
    def is_scalar(self) -> bool:
        return BOOL <= self.kind <= NULLPTR

    @property
    def is_record(self) -> bool:
        return self.kind == STRUCT or self.kind == UNION

    @property
    def is_aggregate(self) -> bool:
        return STRUCT <= self.kind <= ARRAY

    @property
    def is_complete(self) -> bool:
        if self.tag is not None:
            self.tag.consult()
        return self.size != UNKNOWN

    @property
    def is_character(self) -> bool:
        return self.kind == INTEGER and self.rank == CHAR_RANK

    @property
    def members(self) -> Tag:
        """The definition of a struct, union or enum."""
        assert self.tag is not None
        self.tag.consult()
        return self.tag

    @property
    def is_untagged_record(self) -> bool:
        return self.is_record and self.tag is not None and not self.tag.name

    @property
    def function(self) -> Signature:
        assert self.signature is not None
        return self.signature


@final
class Signature:
    def __init__(self, parameters: list[Type], is_prototype: bool, is_variadic: bool) -> None:
        self.parameters = parameters
        self.is_prototype = is_prototype
        self.is_variadic = is_variadic
        self.attributes: list[nodes.Attribute] | None = None


@final
class Field:
    def __init__(self, name: str, type: Type, position: i64) -> None:
        self.name = name  # empty for padding bits and for an anonymous struct or union
        self.type = type
        self.position = position
        self.record = type  # the struct or union that it is in, once that is defined
        self.index: i64 = 0
        self.offset: i64 = 0
        self.offset_variable: nodes.Symbol | None = None  # added to `offset`
        self.bit_offset: i64 = 0  # from `offset`, below 8
        self.width: i64 = -1  # of a bit-field
        self.run_first: i64 = 0  # the indices that its run of adjacent bit-fields spans
        self.run_last: i64 = 0
        self.alignment: i64 = 0  # what was asked for, and after layout what it got
        self.is_packed = False
        self.attributes: list[nodes.Attribute] | None = None

    @property
    def is_bit_field(self) -> bool:
        return self.width >= 0


@final
class Tag:
    """What all the variants of a struct, union or enum type share."""

    def __init__(self, name: str, position: i64) -> None:
        self.name = name
        self.position = position
        self.fields: list[Field] = []
        # A member of an anonymous struct or union maps to the anonymous field.
        self.by_name: dict[str, Field] = {}
        self.enumerators: list[nodes.Symbol] = []
        self.waiting_variants: list[Type] = []  # made before the type was complete
        self.attributes: list[nodes.Attribute] | None = None
        self.earlier: Type | None = None  # the definition that C23 lets this one repeat
        self.nesting: i64 = 0
        self.own_alignment: i64 = 0  # of a record that is no member
        self.held_as: i64 = 0  # see check/scalar_records.py
        self.compares_by_content = False  # as a named type does since C23
        self.is_being_compared = False
        self.is_defined = False  # true from the opening brace on
        self.is_transparent = False
        self.is_big_endian = False  # its scalars are, but not its pointers
        self.has_fixed_type = False
        self.has_const_member = False
        self.has_volatile_member = False
        self.has_flexible_array = False
        self.holds_array = False  # at any depth
        self.defined_at: i64 = 0  # the index of a token
        self.watch: TagWatch | None = None
        self.consulted_at: i64 = -1

    def consult(self) -> None:
        """Whatever may differ between a defined type and an undefined one must come this way."""
        watch = self.watch
        if watch is not None and self.consulted_at != watch.time:
            self.consulted_at = watch.time
            watch.names.append(self.name)


@final
class TagWatch:
    """Lists the tags at file scope whose definitions are consulted, once each."""

    def __init__(self) -> None:
        self.time: i64 = 0
        self.names: list[str] = []

    def take(self) -> list[str]:
        names, self.names = self.names, []
        self.time += 1
        return names


_DISCARDED: Final = Type(VOID, UNKNOWN, 1)


def discard(waiting: list[Type]) -> None:
    """Break the cycles in these types, and in all that they lead to."""
    while waiting:
        type = waiting.pop()
        if type.plain is _DISCARDED:
            continue
        waiting.append(type.base)
        waiting.append(type.bare)
        waiting.append(type.plain)
        if type.cached_pointer is not None:
            waiting.append(type.cached_pointer)
        if type.cached_const is not None:
            waiting.append(type.cached_const)
        if type.signature is not None:
            waiting += type.signature.parameters
        tag = type.tag
        if tag is not None and type.plain is type:
            for field in tag.fields:
                waiting.append(field.type)
            waiting += tag.waiting_variants
        type.base = type.bare = type.plain = _DISCARDED
        type.cached_pointer = type.cached_const = None
        type.tag, type.signature, type.typedef = None, None, None


def variant(type: Type) -> Type:
    copy = Type(type.kind, type.size, type.alignment)
    copy.qualifiers = type.qualifiers
    copy.name = type.name
    copy.width = type.width
    copy.is_unsigned = type.is_unsigned
    copy.is_variably_modified = type.is_variably_modified
    copy.is_user_aligned = type.is_user_aligned
    copy.may_alias = type.may_alias
    copy.rank = type.rank
    copy.length = type.length
    copy.derivations = type.derivations
    copy.tag = type.tag
    copy.signature = type.signature
    copy.size_variable = type.size_variable
    copy.length_variable = type.length_variable
    copy.typedef = type.typedef
    copy.base = type.base
    copy.plain = type.plain
    if type.qualifiers:
        copy.bare = type.bare
    if type.size == UNKNOWN and type.tag is not None:
        type.tag.waiting_variants.append(copy)
    return copy


def complete_variants(type: Type) -> None:
    """Hand the layout of a newly defined tagged type on to its variants."""
    for copy in type.members.waiting_variants:
        copy.size = type.size
        copy.size_variable = type.size_variable
        copy.alignment = max(copy.alignment, type.alignment)
        copy.is_user_aligned = copy.is_user_aligned or type.is_user_aligned
        copy.width = type.width
        copy.rank = type.rank
        copy.base = type.base
        copy.is_unsigned = type.is_unsigned
        copy.is_variably_modified = type.is_variably_modified
        copy.is_user_aligned = copy.is_user_aligned or type.is_user_aligned
        copy.may_alias = copy.may_alias or type.may_alias
    type.members.waiting_variants = []


def qualified(type: Type, qualifiers: i64) -> Type:
    """`type` with `qualifiers` added."""
    if not qualifiers & ~type.qualifiers:
        return type
    if qualifiers == CONST and type.cached_const is not None:
        return type.cached_const
    result = variant(type)
    result.qualifiers |= qualifiers
    result.bare = type.bare
    if type.kind == ARRAY:
        result.base = qualified(type.base, qualifiers)
    elif qualifiers & ATOMIC and 0 < type.size <= 16 and not type.size & (type.size - 1):
        result.alignment = max(type.alignment, type.size)
    if qualifiers == CONST:
        type.cached_const = result
    return result


def aligned(type: Type, alignment: i64) -> Type:
    result = variant(type)
    result.alignment = alignment
    result.is_user_aligned = True
    return result


def derived(kind: i64, base: Type, size: i64, alignment: i64) -> Type:
    type = Type(kind, size, alignment)
    type.base = base
    type.derivations = base.derivations + 1
    type.is_variably_modified = base.is_variably_modified
    return type


def array_of(element: Type, length: i64) -> Type:
    """The caller gives an array of VARIABLE size its `size_variable`."""
    size = length
    if length >= 0:
        size = VARIABLE if element.size == VARIABLE else length * element.size
    type = derived(ARRAY, element, size, element.alignment)
    type.length = length
    type.is_user_aligned = element.is_user_aligned
    if size == VARIABLE:
        type.is_variably_modified = True
    if element.qualifiers:
        type.qualifiers = element.qualifiers
        type.bare = array_of(element.bare, length)
    return type


def function_returning(result: Type, signature: Signature) -> Type:
    type = derived(FUNCTION, result, UNKNOWN, 1)
    type.signature = signature
    for parameter in signature.parameters:
        type.derivations = max(type.derivations, parameter.derivations + 1)
    return type


def innermost_element(type: Type) -> Type:
    while type.kind == ARRAY:
        type = type.base
    return type


def wrap(value: int, type: Type) -> int:
    """`value` as an integer or pointer of `type` holds it."""
    if 0 <= value < 128 and type.width >= 8:
        return value
    if type.is_boolean:
        return 1 if value else 0
    return wrap_to_width(value, type.width, type.is_unsigned)


def wrap_to_width(value: int, width: int, is_unsigned: bool) -> int:
    if 0 <= value < 1 << 31 and width >= 32:
        return value
    value &= (1 << width) - 1
    if not is_unsigned and value >> (width - 1):
        value -= 1 << width
    return value


def maximum(type: Type) -> int:
    width = int(type.width)
    return (1 << (width if type.is_unsigned else width - 1)) - 1


def minimum(type: Type) -> int:
    return 0 if type.is_unsigned else -maximum(type) - 1


def fits(value: int, type: Type) -> bool:
    return wrap(value, type) == value
