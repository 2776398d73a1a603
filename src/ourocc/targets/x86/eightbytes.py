"""Classifies the eightbytes of an argument or a result, by section 3.2.3 of the x86-64 psABI.

Where that is silent, as on empty arrays, packed members and odd vectors, this does as GCC does.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import details
from ourocc.ir.details import Place, Shape
from ourocc.ir.types import (
    F32,
    F64,
    F80,
    I64,
    I64X2,
    I64X4,
    I64X8,
    I128,
    VOID,
    Type,
    integer_of_size,
)

_NO_CLASS: Final = 0
_INTEGER: Final = 1
_SSE: Final = 2
_SSEUP: Final = 3
_X87: Final = 4
_X87UP: Final = 5
_MEMORY: Final = 6

_LARGEST: Final = 64  # in registers: an AVX-512 vector
_WHOLE_REGISTERS: Final = {16: I64X2, 32: I64X4, 64: I64X8}


@final
class _Eightbyte:
    def __init__(self, kind: i64, sole: Type = VOID) -> None:
        self.kind = kind
        self.sole = sole  # the type of the one scalar in it, if it begins with that


_EMPTY: Final = _Eightbyte(_NO_CLASS)


def _merged(a: _Eightbyte, b: _Eightbyte) -> _Eightbyte:
    if a.kind == _NO_CLASS or b.kind == _NO_CLASS:
        return b if a.kind == _NO_CLASS else a
    if a.kind == b.kind:
        return a if a.sole is b.sole else _Eightbyte(a.kind)
    if _INTEGER in (a.kind, b.kind) and _MEMORY not in (a.kind, b.kind):
        return _Eightbyte(_INTEGER)
    return _Eightbyte(_MEMORY if max(a.kind, b.kind) >= _X87 else _SSE)


def _of_scalar(type: Type, offset: int) -> list[_Eightbyte] | None:
    if offset % min(type.size if type is not F80 else 16, _LARGEST):
        return None
    if type is F80:
        return [_Eightbyte(_X87, type), _Eightbyte(_X87UP)]
    if type is I128:
        return [_Eightbyte(_INTEGER, I64)] * 2
    first = _Eightbyte(_INTEGER if type.is_integer else _SSE, VOID if offset % 8 else type)
    return [first] + [_Eightbyte(_SSEUP)] * ((type.size - 1) >> 3)


def _of_odd_vector(shape: Shape, offset: int) -> list[_Eightbyte] | None:
    lane = shape.element.type
    if shape.size > _LARGEST or lane.is_float and (shape.length == 1 or lane.size > 8):
        return None
    if shape.size < 8 and lane.is_integer:
        return _of_scalar(integer_of_size(shape.size), offset)
    if shape.size > 16:
        return None if lane is I128 else _of_scalar(_WHOLE_REGISTERS[shape.size], offset)
    return _of_scalar(I64X2 if shape.size == 16 else F64 if shape.size == 8 else F32, offset)


def _fit_registers(classes: list[_Eightbyte]) -> bool:
    """The psABI's clean-up after merging."""
    before: i64 = _NO_CLASS
    for index, each in enumerate(classes):
        if each.kind == _MEMORY or (each.kind == _X87UP and before != _X87):
            return False
        if len(classes) > 2 and each.kind != (_SSEUP if index else _SSE):
            return False
        if each.kind == _SSEUP and before != _SSE and before != _SSEUP:
            classes[index] = _Eightbyte(_SSE)
        before = classes[index].kind
    return True


@final
class Eightbytes:
    def __init__(self) -> None:
        self.known: dict[tuple[Shape, int], list[_Eightbyte] | None] = {}

    def pieces(self, shape: Shape) -> list[Place] | None:
        """Places that have no register yet; None if it goes in memory."""
        if not shape.is_aggregate and shape.size <= 8:
            return [Place(shape.type, -1)] if shape.size else []
        if shape.kind == details.COMPLEX and shape.element.type is F80:
            return [_piece(F80, 0), _piece(F80, 16)]
        classes = self.classify(shape, 0)
        if classes is None:
            return None
        if len(classes) > 1 and classes[1].kind == _SSEUP:
            whole = I64X2 if len(classes) == 2 else I64X4 if len(classes) <= 4 else I64X8
            return [_piece(classes[0].sole if classes[0].sole.size == whole.size else whole, 0)]
        places: list[Place] = []
        for index, each in enumerate(classes):
            length = min(shape.size - 8 * index, 8)
            if each.kind == _X87 or (each.sole is not VOID and each.sole.size <= length):
                places.append(_piece(each.sole, 8 * index))
            elif each.kind == _INTEGER:
                places.append(_piece(integer_of_size(length), 8 * index))
            elif each.kind == _SSE:
                places.append(_piece(F64 if length > 4 else F32, 8 * index))
        return places

    def classify(self, shape: Shape, offset: int) -> list[_Eightbyte] | None:
        """Of the eightbytes that it touches, from the one that `offset` is in."""
        if shape.kind == details.SCALAR:
            return _of_scalar(shape.type, offset)
        if shape.kind == details.ODD_VECTOR:
            return _of_odd_vector(shape, offset)
        key = (shape, offset % _LARGEST)
        if key not in self.known:
            classes = self.classify_parts(shape, offset) if shape.size <= _LARGEST else None
            self.known[key] = classes if classes is not None and _fit_registers(classes) else None
        return self.known[key]

    def classify_parts(self, shape: Shape, offset: int) -> list[_Eightbyte] | None:
        classes = [_EMPTY] * ((offset % 8 + shape.size + 7) >> 3)
        if shape.kind == details.ARRAY and classes:
            # The first element stands for all, even if there is none.
            first = self.classify(shape.element, offset)
            if first is None or shape.length == 1:
                return first
            return [_Eightbyte(first[at % len(first)].kind) for at in range(len(classes))]
        members = shape.members
        if shape.kind == details.COMPLEX:
            members = [details.Member(shape.element, at) for at in (0, shape.element.size)]
        for member in members if classes else []:
            start = offset % 8 + member.offset
            if member.width >= 0 and shape.kind == details.RECORD:
                last = (8 * start + member.bit_offset + member.width - 1) >> 6
                part: list[_Eightbyte] | None = [_Eightbyte(_INTEGER)] * (last + 1 - (start >> 3))
                part = part if member.width else []
            elif member.shape.length == details.FLEXIBLE:
                part = []
            else:
                part = self.classify(member.shape, offset + member.offset)
            if part is None:
                return None
            for index in range(start >> 3, min((start >> 3) + len(part), len(classes))):
                classes[index] = _merged(classes[index], part[index - (start >> 3)])
        return classes


def _piece(type: Type, offset: i64) -> Place:
    place = Place(type, -1)
    place.offset = offset
    return place
