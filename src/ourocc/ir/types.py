"""The types of IR values. There is one object a type, so compare them with `is`.

A pointer is an integer of the target's pointer width. Signedness belongs to operations.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

ODD_VECTOR_BIT: Final = 32


@final
class Type:
    def __init__(self, number: i64, name: str, bits: i64, lane: Type | None = None) -> None:
        self.number = number
        self.name = name
        self.bits = bits
        self.size: i64 = bits // 8  # the bytes that a load or a store touches
        self.lane: Type = lane or self
        self.lanes: i64 = bits // lane.bits if lane else 1
        self.vectors: list[Type] = []  # that have it as their lane, shortest first
        self.is_vector = lane is not None
        self.is_integer = lane is None and name[0] == "i"
        self.is_float = lane is None and name[0] == "f"
        self.size_bit: i64 = (
            ODD_VECTOR_BIT if lane else self.size if self.is_integer else 0
        )  # see Leaves.sizes_seen
        self.mask: int = (1 << int(bits)) - 1
        self.largest: int = self.mask >> 1
        self.smallest: int = -self.largest - 1

    def wrap(self, number: int) -> int:
        """`number` modulo this width, as the signed integer that constants are kept as."""
        if self.smallest <= number <= self.largest:
            return number
        return ((number - self.smallest) & self.mask) + self.smallest

    def unsigned(self, number: int) -> int:
        return number if number >= 0 else number & self.mask


VOID: Final = Type(0, "void", 0)
I8: Final = Type(1, "i8", 8)
I16: Final = Type(2, "i16", 16)
I32: Final = Type(3, "i32", 32)
I64: Final = Type(4, "i64", 64)
I128: Final = Type(5, "i128", 128)
F16: Final = Type(6, "f16", 16)
F32: Final = Type(7, "f32", 32)
F64: Final = Type(8, "f64", 64)
F80: Final = Type(9, "f80", 80)
F128: Final = Type(10, "f128", 128)
I8X16: Final = Type(11, "i8x16", 128, I8)
I16X8: Final = Type(12, "i16x8", 128, I16)
I32X4: Final = Type(13, "i32x4", 128, I32)
I64X2: Final = Type(14, "i64x2", 128, I64)
F32X4: Final = Type(15, "f32x4", 128, F32)
F64X2: Final = Type(16, "f64x2", 128, F64)
I64X4: Final = Type(17, "i64x4", 256, I64)

LANES: Final = [I8, I16, I32, I64, I128, F16, F32, F64, F128]
LARGEST_VECTOR: Final = 64  # in bytes
# Those that every target keeps whole, and that C passes as values. Legalising splits any other
# that the target has no register for.
BASIC_VECTORS: Final = [I8X16, I16X8, I32X4, I64X2, F32X4, F64X2]
ALL_TYPES: Final = [VOID, I8, I16, I32, I64, I128, F16, F32, F64, F80, F128, *BASIC_VECTORS, I64X4]


def _list_vectors() -> None:
    """Of every lane, by every count from two up."""
    for vector in BASIC_VECTORS:
        vector.size_bit = 0
    made = {vector.name: vector for vector in ALL_TYPES}
    for lane in LANES:
        for count in range(2, LARGEST_VECTOR // lane.size + 1):
            name = f"{lane.name}x{count}"
            if name not in made:
                made[name] = Type(len(ALL_TYPES), name, lane.bits * count, lane)
                ALL_TYPES.append(made[name])
            lane.vectors.append(made[name])


_list_vectors()
I64X8: Final = I64.vectors[8 - 2]


def integer_of_size(size: i64) -> Type:
    """The smallest integer type with at least `size` bytes."""
    if size <= 2:
        return I8 if size <= 1 else I16
    if size <= 8:
        return I32 if size <= 4 else I64
    return I128


def vector_of(lane: Type, lanes: i64) -> Type | None:
    """None where the IR has no such vector: keep that one in memory and work lane by lane."""
    return lane.vectors[lanes - 2] if 2 <= lanes < len(lane.vectors) + 2 else None


def truth_of(type: Type) -> Type:
    """What a test of this type gives."""
    return integer_of_size(type.lane.size).vectors[type.lanes - 2] if type.is_vector else I32
