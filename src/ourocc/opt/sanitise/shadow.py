"""ASan's shadow memory: a byte for each granule of eight.

It is 0 if the whole granule may be touched, the count of bytes if only the first few may, and
otherwise a negative number that says why none may.
"""

from typing import Final

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED
from ourocc.ir.types import integer_of_size
from ourocc.ir.values import Value

GRANULE: Final = 8
RED_ZONE: Final = 32  # the least, around a global or an `alloca`, and their alignment
RARELY: Final = [1, 5000]  # the weights of a branch to a report


def shadow_of(build: Builder, address: Value, settings: Settings) -> Value:
    scaled, offset = build.with_constant(ops.LSHR, address, 3), settings.shadow_offset
    if offset < 1 << 31:  # an access can take it as its displacement
        return build.offset(scaled, offset)
    return build.with_constant(ops.ADD, scaled, offset)


def shadow_of_object(size: int) -> bytes:
    """While it lives."""
    return bytes(size // GRANULE) + (bytes([size % GRANULE]) if size % GRANULE else b"")


def write_shadow(build: Builder, shadow: Value, start: int, content: bytes) -> None:
    done = 0
    while done < len(content):
        size = 1 << (min(len(content) - done, 4).bit_length() - 1)
        bits = int.from_bytes(content[done : done + size], "little")
        build.store(shadow, start + done, build.constant(integer_of_size(size), bits), UNALIGNED)
        done += size
