"""C's types as those of ctypes."""

import ctypes
from collections.abc import Iterator
from typing import Any

from ourocc.library.callbacks import Callbacks
from ourocc.library.record_classes import classes_for, name_of
from ourocc.tree import types as ty
from ourocc.tree.spelling import quoted

_SIGNED = {1: ctypes.c_int8, 2: ctypes.c_int16, 4: ctypes.c_int32, 8: ctypes.c_int64}
_UNSIGNED = {1: ctypes.c_uint8, 2: ctypes.c_uint16, 4: ctypes.c_uint32, 8: ctypes.c_uint64}
_FLOATS = {32: ctypes.c_float, 64: ctypes.c_double}
_OTHER_CONVENTIONS = ("fastcall", "ms_abi", "regparm", "stdcall", "thiscall")


class Unsupported(Exception):
    """Why ctypes cannot stand for a type."""


class Converter:
    """Converts the types that it is made for, and their parts."""

    def __init__(self, types: list[ty.Type]) -> None:
        self.classes, self.numbers = classes_for(types)
        self.callbacks = Callbacks()
        self.unfilled: dict[ty.Tag, ty.Type] = {}  # so far only pointed to

    def convert(self, type: ty.Type) -> Any:
        if type.is_record:
            return self.filled(type)
        if type.kind == ty.ARRAY:
            if type.length == ty.VARIABLE:
                raise Unsupported(f"ctypes has no {quoted(type)}")
            return self.array(self.convert(type.base), max(type.length, 0))
        if type.kind == ty.POINTER:
            return self.pointer_to(type.base)
        return self.function(type) if type.kind == ty.FUNCTION else _scalar(type)

    def named(self, type: ty.Type) -> Any:
        """As `convert`, for a type that is only spoken of, and so need not be complete."""
        return self.record(type) if type.is_record else self.convert(type)

    def pointer_to(self, target: ty.Type) -> Any:
        try:
            if target.kind == ty.FUNCTION:
                return self.function(target)
            pointee = self.named(target)
        except Unsupported:
            return ctypes.c_void_p
        if pointee is ctypes.c_char:
            return ctypes.c_char_p
        return self.derived(ctypes.POINTER(pointee), [pointee])

    def array(self, element: Any, length: int) -> Any:
        if element not in self.classes.own:
            return element * length
        # ctypes' own cache of arrays keeps their elements' classes alive.
        if (element, length) not in self.classes.arrays:
            layout = {"_type_": element, "_length_": length}
            made = type(f"{element.__name__}_Array_{length}", (ctypes.Array,), layout)
            self.classes.arrays[element, length] = self.derived(made, [element])
        return self.classes.arrays[element, length]

    def function(self, type: ty.Type, passed: list[ty.Type] | None = None) -> Any:
        signature = type.function
        for attribute in signature.attributes or []:
            if attribute.name in _OTHER_CONVENTIONS:
                raise Unsupported(f"ctypes cannot call a function that is '{attribute.name}'")
        parameters = signature.parameters if signature.is_prototype else passed or []
        parts: list[Any] = [None if type.base.kind == ty.VOID else self.by_value(type.base)]
        parts += [self.by_value(each) for each in parameters]
        return self.derived(ctypes.CFUNCTYPE(*parts), parts)

    def by_value(self, type: ty.Type) -> Any:
        converted = self.convert(type)
        if type.is_record and converted not in self.classes.passable:
            raise Unsupported(f"ctypes cannot pass {quoted(type)} by value")
        return converted

    def derived(self, made: Any, parts: list[Any]) -> Any:
        if not self.classes.own.isdisjoint(parts):
            self.classes.own.add(made)
        return made

    # Structs and unions

    def record(self, record: ty.Type) -> Any:
        """Its members wait until they are needed, which keeps chains of pointers off the stack."""
        tag, known = record.members, self.classes.by_number
        number = self.numbers[tag]
        if number not in known:
            base = ctypes.Structure if record.kind == ty.STRUCT else ctypes.Union
            known[number] = type(name_of(record), (base,), {})
            self.classes.own.add(known[number])
            self.unfilled[tag] = record.plain
        return known[number]

    def filled(self, type: ty.Type) -> Any:
        made, tag = self.record(type), type.members
        record = self.unfilled.pop(tag, None)
        if record is not None and record.size >= 0 and not tag.is_big_endian:
            self.fill(made, record)
        if "_fields_" not in vars(made):
            raise Unsupported(f"the layout of '{made.__name__}' is not known to ctypes")
        return made

    def fill(self, made: Any, record: ty.Type) -> None:
        members = [(field, self.member(field)) for field in record.members.fields]
        members = [(field, kind) for field, kind in members if kind is not None]
        is_natural = _is_natural(record, members)
        fields: list[tuple[str, Any]] = []
        end = 0
        for field, kind in members:
            if not is_natural and field.offset > end:
                fields.append((f"(gap at {end})", ctypes.c_uint8 * (field.offset - end)))
            fields.append((field.name or f"(member {field.index})", kind))
            end = 0 if record.kind == ty.UNION else field.offset + ctypes.sizeof(kind)
        if not is_natural:
            made._pack_, made._layout_ = 1, "ms"
            fields.append(("(rest)", ctypes.c_uint8 * (record.size - end)))
        made._anonymous_ = [f"(member {field.index})" for field, _ in members if not field.name]
        made._fields_ = fields
        for field, offset in _bit_fields(record, 0):
            setattr(made, field.name, _bit_field_property(field, offset))
        if is_natural and record.kind == ty.STRUCT and record.size:
            if all(self.is_passable_member(field.type) for field, _ in members):
                self.classes.passable.add(made)

    def member(self, field: ty.Field) -> Any:
        """None for what is left as a gap."""
        try:
            return None if field.is_bit_field else self.convert(field.type)
        except Unsupported:
            return None

    def is_passable_member(self, type: ty.Type) -> bool:
        element = ty.innermost_element(type)
        if element is not type and (type.size <= 0 or type.base is not element):
            return False
        return (
            self.record(element) in self.classes.passable
            if element.is_record
            else (element.size <= 8)
        )

    def finish(self) -> dict[str, Any]:
        """Complete the records. Returns those with tags, by names such as `struct node`."""
        while self.unfilled:
            try:
                self.filled(next(iter(self.unfilled.values())))
            except (Unsupported, RecursionError):
                pass  # it can still be pointed to
        made = {tag: self.classes.by_number.get(number) for tag, number in self.numbers.items()}
        return {
            f"{'union' if issubclass(kind, ctypes.Union) else 'struct'} {tag.name}": kind
            for tag, kind in made.items()
            if tag.name and kind is not None
        }


def _scalar(type: ty.Type) -> Any:
    if type.is_boolean:
        return ctypes.c_bool
    if type.plain.name == "char":
        return ctypes.c_char
    if type.is_integer and type.size in _SIGNED and type.width == 8 * type.size:
        return (_UNSIGNED if type.is_unsigned else _SIGNED)[type.size]
    if type.plain.name == "long double":
        return ctypes.c_longdouble
    if type.kind == ty.FLOAT and type.width in _FLOATS:
        return _FLOATS[type.width]
    raise Unsupported(f"ctypes has no {quoted(type)}")


def _is_natural(record: ty.Type, members: list[tuple[ty.Field, Any]]) -> bool:
    """Whether ctypes, left to itself, lays out these members as the compiler did."""
    end = size = 0
    alignment = 1
    for field, kind in members:
        alignment = max(alignment, ctypes.alignment(kind))
        if field.offset != end + -end % ctypes.alignment(kind):
            return False
        size = max(size, field.offset + ctypes.sizeof(kind))
        end = 0 if record.kind == ty.UNION else size
    is_whole = len(members) == len(record.members.fields)
    return is_whole and (size + -size % alignment, alignment) == (record.size, record.alignment)


def _bit_fields(record: ty.Type, start: int) -> Iterator[tuple[ty.Field, int]]:
    """With their offsets, and those of anonymous members too."""
    for field in record.members.fields:
        if field.is_bit_field and field.name:
            yield field, start + field.offset
        elif field.type.is_record and not field.name:
            yield from _bit_fields(field.type, start + field.offset)


def _bit_field_property(field: ty.Field, offset: int) -> property:
    """ctypes has bit-fields of its own, but does not always place them as C does."""
    shift, width, is_unsigned = int(field.bit_offset), int(field.width), field.type.is_unsigned
    mask, size = (1 << width) - 1, (shift + width + 7) // 8

    def read(record: Any) -> int:
        return int.from_bytes(ctypes.string_at(ctypes.addressof(record) + offset, size), "little")

    def get(record: Any) -> int:
        return ty.wrap_to_width(read(record) >> shift, width, is_unsigned)

    def put(record: Any, value: int) -> None:
        bits = read(record) & ~(mask << shift) | (value & mask) << shift
        ctypes.memmove(ctypes.addressof(record) + offset, bits.to_bytes(size, "little"), size)

    return property(get, put)
