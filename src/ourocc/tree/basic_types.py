"""The basic types of one unit, sized for its target."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.base.language import Language
from ourocc.base.layout import VA_LIST_AARCH64, VA_LIST_X86_64, DataLayout, align_up
from ourocc.tree import types as ty
from ourocc.tree.types import Field, Tag, Type, array_of, derived, innermost_element, maximum


def _integer(name: str, size: i64, alignment: i64, rank: i64, is_unsigned: bool) -> Type:
    type = Type(ty.INTEGER, size, alignment)
    type.name = name
    type.width = size * 8
    type.rank = rank
    type.is_unsigned = is_unsigned
    return type


def _float(name: str, width: i64, size: i64, alignment: i64, rank: i64) -> Type:
    type = Type(ty.FLOAT, size, alignment)
    type.name = name
    type.width = width
    type.rank = rank
    return type


@final
class Types:
    def __init__(self, layout: DataLayout, language: Language) -> None:
        word = layout.pointer_size
        eight = layout.eight_byte_alignment
        self.layout = layout
        self.has_variable_records = False  # whether any struct or union has a variable size
        self.void = Type(ty.VOID, ty.UNKNOWN, 1)
        self.void.name = "void"
        self.boolean = _integer("_Bool", 1, 1, 2, True)
        self.boolean.kind = ty.BOOL
        self.boolean.width = 1
        self.char = _integer("char", 1, 1, ty.CHAR_RANK, not layout.char_is_signed)
        self.signed_char = _integer("signed char", 1, 1, ty.CHAR_RANK, False)
        self.unsigned_char = _integer("unsigned char", 1, 1, ty.CHAR_RANK, True)
        self.short = _integer("short int", 2, 2, 4, False)
        self.unsigned_short = _integer("short unsigned int", 2, 2, 4, True)
        self.integer = _integer("int", 4, 4, ty.INT_RANK, False)
        self.unsigned = _integer("unsigned int", 4, 4, ty.INT_RANK, True)
        self.long = _integer("long int", word, word, 6, False)
        self.unsigned_long = _integer("long unsigned int", word, word, 6, True)
        self.long_long = _integer("long long int", 8, eight, 7, False)
        self.unsigned_long_long = _integer("long long unsigned int", 8, eight, 7, True)
        self.int128 = _integer("__int128", 16, 16, 8, False)
        self.unsigned_int128 = _integer("__int128 unsigned", 16, 16, 8, True)

        # Between formats of one width, _FloatN beats a standard type, which beats _FloatNx.
        bits = layout.long_double_bits
        size = layout.long_double_size
        alignment = layout.long_double_alignment
        self.single = _float("float", 32, 4, 4, 1)
        self.double = _float("double", 64, 8, eight, 1)
        self.long_double = _float("long double", bits, size, alignment, 2)
        self.float16 = _float("_Float16", 16, 2, 2, 3)
        self.float32 = _float("_Float32", 32, 4, 4, 3)
        self.float64 = _float("_Float64", 64, 8, eight, 3)
        self.float128 = _float("_Float128", 128, 16, 16, 3)
        self.float32x = _float("_Float32x", 64, 8, eight, 0)
        self.float64x = _float("_Float64x", bits, size, alignment, 0)

        self.nullptr = Type(ty.NULLPTR, word, word)
        self.nullptr.name = "typeof (nullptr)"
        self.nullptr.width = word * 8
        self.nullptr.is_unsigned = True
        self.size_t = self.unsigned_long if word == 8 else self.unsigned
        self.ptrdiff_t = self.long if word == 8 else self.integer
        self.largest_size = maximum(self.ptrdiff_t)  # of any object
        self.wchar_t = self.unsigned
        if language.short_wchar:
            self.wchar_t = self.unsigned_short
        elif layout.wchar_is_signed:
            self.wchar_t = self.integer if word == 8 else self.long
        self.made: dict[str, Type] = {}  # complex and odd-width types, by name
        self.void_pointer = self.pointer_to(self.void)
        self.va_list = self._va_list()

    def interchange_floats(self) -> list[Type]:
        return [
            self.float16,
            self.float32,
            self.float64,
            self.float128,
            self.float32x,
            self.float64x,
        ]

    def float_of_suffix(self, suffix: str) -> Type | None:
        if not suffix or suffix == "d":
            return self.double
        if suffix == "f":
            return self.single
        if suffix == "l" or (suffix == "w" and self.long_double.width == 80):
            return self.long_double
        if suffix == "q":
            return self.float128
        for type in self.interchange_floats():
            if suffix[0] == "f" and suffix[1:] == type.name[6:]:
                return type
        return None

    def pointer_to(self, base: Type) -> Type:
        type = base.cached_pointer
        if type is None:
            word = self.layout.pointer_size
            type = base.cached_pointer = derived(ty.POINTER, base, word, word)
            type.width = word * 8
            type.is_unsigned = True
        return type

    def complex_of(self, part: Type) -> Type:
        part = part.base.plain if part.kind == ty.ENUM else part.plain
        name = "_Complex " + part.name
        type = self.made.get(name)
        if type is None:
            type = self.made[name] = derived(ty.COMPLEX, part, part.size * 2, part.alignment)
            type.name = name
        return type

    def integer_of_size(self, size: i64, is_unsigned: bool) -> Type:
        if size == 1:
            return self.unsigned_char if is_unsigned else self.signed_char
        if size == 2:
            return self.unsigned_short if is_unsigned else self.short
        if size == 4:
            return self.unsigned if is_unsigned else self.integer
        if size == self.long.size:
            return self.unsigned_long if is_unsigned else self.long
        if size == 8:
            return self.unsigned_long_long if is_unsigned else self.long_long
        return self.unsigned_int128 if is_unsigned else self.int128

    def integer_holding(self, width: i64, is_unsigned: bool) -> Type:
        size: i64 = 1
        while size * 8 < width:
            size *= 2
        return self.integer_of_size(size, is_unsigned)

    def odd_integer(self, width: i64, is_unsigned: bool, rank: i64) -> Type:
        """A `_BitInt`, or the type that GNU C gives a bit-field wider than int."""
        holder = self.integer_holding(width, is_unsigned)
        name = f"{holder.name}:{width}"
        if rank == ty.BIT_PRECISE_RANK:
            name = f"{'unsigned ' if is_unsigned else ''}_BitInt({width})"
        type = self.made.get(name)
        if type is None:
            alignment = min(holder.alignment, self.layout.wide_bit_int_alignment)
            type = self.made[name] = _integer(name, holder.size, alignment, rank, is_unsigned)
            type.width = width
            if width > 16 * self.long.size:  # as many of the ABI's chunks as it needs
                type.alignment = self.layout.wide_bit_int_alignment
                type.size = align_up((width + 7) >> 3, type.alignment)
                type.length = type.size // self.long.size
        return type

    def with_sign(self, type: Type, is_unsigned: bool) -> Type:
        """The signed or unsigned counterpart of an integer type."""
        if type.rank <= ty.BIT_PRECISE_RANK:
            return self.odd_integer(type.width, is_unsigned, type.rank)
        if type.rank == self.long.rank:
            return self.unsigned_long if is_unsigned else self.long
        if type.rank == self.long_long.rank:
            return self.unsigned_long_long if is_unsigned else self.long_long
        return self.integer_of_size(type.size, is_unsigned)

    def vector_of(self, element: Type, length: i64) -> Type:
        size = element.size * length
        alignment = min(size, self.layout.largest_vector_alignment)
        if size == 8 and element.is_integer:
            alignment = self.layout.integer_vector_alignment
        type = ty.derived(ty.VECTOR, element.plain, size, alignment)
        type.length = length
        return type

    def preferred_alignment(self, type: Type) -> i64:
        """What `__alignof__` says: on i686, more than a double gets inside a struct."""
        element = innermost_element(type)
        if element.is_record and not type.is_user_aligned:
            return max(type.alignment, element.members.own_alignment)
        if element.kind == ty.COMPLEX:
            element = element.base
        is_number = element.is_real or element.kind == ty.VECTOR
        if is_number and element.size == 8 and not type.is_user_aligned:
            return 8
        return type.alignment

    def _va_list(self) -> Type:
        pointer = self.void_pointer
        if self.layout.va_list == VA_LIST_X86_64:
            names = ["gp_offset", "fp_offset", "overflow_arg_area", "reg_save_area"]
            types = [self.unsigned, self.unsigned, pointer, pointer]
            return array_of(_struct("__va_list_tag", names, types), 1)
        if self.layout.va_list == VA_LIST_AARCH64:
            names = ["__stack", "__gr_top", "__vr_top", "__gr_offs", "__vr_offs"]
            types = [pointer, pointer, pointer, self.integer, self.integer]
            return _struct("__va_list", names, types)
        return self.pointer_to(self.char) if self.layout.pointer_size == 4 else pointer


def _struct(name: str, names: list[str], types: list[Type]) -> Type:
    """A struct of the ABI's, which needs no padding."""
    record = Type(ty.STRUCT, 0, 8)
    tag = record.tag = Tag(name, 0)
    tag.is_defined = True
    for index, type in enumerate(types):
        field = tag.by_name[names[index]] = Field(names[index], type, 0)
        field.index = index
        field.offset = record.size
        field.alignment = type.alignment
        tag.fields.append(field)
        record.size += type.size
    return record
