"""How each C type is taken from Python, and given back."""

import ctypes
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ourocc.library.c_types import Converter, Unsupported
from ourocc.library.callbacks import Watch
from ourocc.tree import types as ty
from ourocc.tree.spelling import quoted

# As in runtime/python.c.
OTHER, NOTHING, TRUTH, INTEGER, REAL, ARRAY = range(6)
_WRITABLE, _CONTIGUOUS_WITH_FORMAT = 1, 0x3C
_GREATEST = (1 << 63) - 1
_CTYPES_OBJECT = ctypes.c_int.__mro__[-2]
_REFERENCE = type(ctypes.byref(ctypes.c_int()))

Kept = list[Callable[[], object]]  # held during the call, and called when it is over


class Part(ctypes.Structure):
    _fields_ = [
        *[(name, ctypes.c_int) for name in "kind offset size flags item_size alignment".split()],
        ("least", ctypes.c_longlong),
        ("most", ctypes.c_longlong),
        ("formats", ctypes.c_char * 8),
    ]


class Passing:
    """Of a record, a `long double`, and whatever else is a ctypes object. It keeps no C type."""

    def __init__(self, type: ty.Type, converter: Converter) -> None:
        self.spelling = quoted(type)
        self.part = Part(OTHER, size=max(type.size, 0))
        self.prepare(type, converter)

    def prepare(self, type: ty.Type, converter: Converter) -> None:
        self.kind = converter.convert(type)

    def take(self, value: Any, kept: Kept) -> Any:
        """Something with the bytes of the C value. The runtime has passed over what it could."""
        if isinstance(value, self.kind):
            return value
        if issubclass(self.kind, ctypes._SimpleCData):
            return self.kind(value)
        raise TypeError(f"not {type(value).__name__}")

    def give(self, raw: bytes) -> Any:
        result = self.kind.from_buffer_copy(raw)
        return result.value if isinstance(result, ctypes._SimpleCData) else result


class _Nothing(Passing):
    def prepare(self, type: ty.Type, converter: Converter) -> None:
        self.part.kind = NOTHING


class _Real(Passing):
    def prepare(self, type: ty.Type, converter: Converter) -> None:
        super().prepare(type, converter)
        self.part.kind = REAL if type.size <= 8 else OTHER


class _Integer(Passing):
    def prepare(self, type: ty.Type, converter: Converter) -> None:
        self.least, self.most = ty.minimum(type), ty.maximum(type)
        self.part.least, self.part.most = max(self.least, -_GREATEST), min(self.most, _GREATEST)
        if type.size <= 8 and type.width in (1, 8 * type.size):
            self.part.kind = TRUTH if type.is_boolean else INTEGER

    def take(self, value: Any, kept: Kept) -> Any:
        value = value.value if isinstance(value, ctypes._SimpleCData) else value
        number = bool(value) if self.part.kind == TRUTH else operator.index(value)
        if not self.least <= number <= self.most:
            raise OverflowError(f"the value is not from {self.least} to {self.most}")
        return number.to_bytes(self.part.size, "little", signed=self.least < 0)

    def give(self, raw: bytes) -> Any:
        width = (self.most - self.least).bit_length()
        return ty.wrap_to_width(int.from_bytes(raw, "little"), width, self.least == 0)


class _Complex(Passing):
    def prepare(self, type: ty.Type, converter: Converter) -> None:
        if type.base.kind != ty.FLOAT:
            raise Unsupported(f"Python has no {quoted(type)}")
        self.kind = converter.convert(type.base) * 2

    def take(self, value: Any, kept: Kept) -> Any:
        if isinstance(value, str):
            raise TypeError("not str")
        number = complex(value)
        return self.kind(number.real, number.imag)

    def give(self, raw: bytes) -> Any:
        return complex(*self.kind.from_buffer_copy(raw))


class _Pointer(Passing):
    def prepare(self, type: ty.Type, converter: Converter) -> None:
        super().prepare(type, converter)
        item = ty.innermost_element(type.base)
        part, self.item = self.part, quoted(item.bare)
        self.may_write = not item.qualifiers & ty.CONST
        part.flags = _CONTIGUOUS_WITH_FORMAT | _WRITABLE * self.may_write
        part.formats, part.item_size = _formats_of(item), max(item.size, 0)
        part.alignment = max(item.alignment, 1)
        part.kind = ARRAY if part.formats or item.kind == ty.VOID else OTHER

    def take(self, value: Any, kept: Kept) -> Any:
        is_text = isinstance(value, bytes) and self.kind in (ctypes.c_char_p, ctypes.c_void_p)
        if is_text and self.may_write:
            kept.append(_guard_of(value))
        elif not is_text and not isinstance(value, _CTYPES_OBJECT) and self.part.kind == ARRAY:
            self.refuse_array(value)
        if isinstance(value, str) and self.kind is ctypes.c_void_p:
            value = ctypes.c_wchar_p(value)
        kept.append(partial(id, value))  # it may be all that owns the memory
        passed = self.kind.from_param(value)
        # For an object of the type that is pointed to, ctypes passes its address.
        is_pointed_to = isinstance(passed, _REFERENCE) and issubclass(self.kind, ctypes._Pointer)
        return ctypes.cast(passed if is_pointed_to else value, ctypes.c_void_p)

    def refuse_array(self, value: Any) -> None:
        try:
            view = memoryview(value)
        except TypeError:
            return
        if not view.c_contiguous:
            raise TypeError("the array is not contiguous in C's order")
        if view.readonly and self.may_write:
            raise TypeError("the array is read-only, and the pointer is not to 'const'")
        if not view.ndim:
            raise TypeError(f"{type(value).__name__} is not an array")
        letter = view.format.lstrip("@=<")[:1].encode()
        if letter in self.part.formats and view.itemsize == self.part.item_size:
            raise TypeError(f"the array is not aligned for {self.item}")
        found = getattr(value, "dtype", f"of format '{view.format}'")
        raise TypeError(f"the array's elements are {found}, not {self.item}")


class _Function(Passing):
    def prepare(self, type: ty.Type, converter: Converter) -> None:
        super().prepare(type, converter)
        self.callbacks = converter.callbacks

    def take(self, value: Any, kept: Kept) -> Any:
        if callable(value) and not isinstance(value, _CTYPES_OBJECT):
            if self.kind is ctypes.c_void_p:
                raise TypeError("ctypes cannot make a callback of that type")
            kept.append(Watch())
            value = self.callbacks.pointer_to(value, self.kind)
        elif value is not None:
            self.kind.from_param(value)
        return ctypes.cast(value, ctypes.c_void_p)


def _guard_of(text: bytes) -> Callable[[], None]:
    """Much C takes `char *` for what it only reads, so `bytes` are let through and watched."""
    before = bytearray(text)

    def check() -> None:
        if text != before:
            ctypes.memmove(ctypes.c_char_p(text), bytes(before), len(before))
            raise TypeError("C wrote to read-only 'bytes'; pass a 'bytearray'")

    return check


def _formats_of(item: ty.Type) -> bytes:
    """The letters of Python's buffers; the sizes of their items must agree too."""
    if item.is_boolean:
        return b"?"
    if item.is_integer:
        return b"bBc" if item.size == 1 else b"HILQN" if item.is_unsigned else b"hilqn"
    if item.kind == ty.FLOAT and (item.width <= 64 or item.plain.name == "long double"):
        return b"efdg"
    if item.kind == ty.COMPLEX and item.base.kind == ty.FLOAT:
        return b"ZFDG"
    return b"T" if item.kind == ty.STRUCT and item.size > 0 else b""


def passing_of(type: ty.Type, converter: Converter) -> Passing:
    kind = Passing
    if type.kind == ty.VOID:
        kind = _Nothing
    elif type.kind == ty.POINTER:
        kind = _Function if type.base.kind == ty.FUNCTION else _Pointer
    elif type.is_integer and type.plain.name != "char":
        kind = _Integer
    elif type.kind == ty.FLOAT or type.kind == ty.COMPLEX:
        kind = _Real if type.kind == ty.FLOAT else _Complex
    return kind(type, converter)
