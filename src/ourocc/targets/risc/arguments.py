"""Parts of calling conventions that these machines have in common."""

from mypy_extensions import i64

from ourocc.base.layout import align_up
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access, Place
from ourocc.ir.types import I64, Type
from ourocc.ir.values import Value


def piece_at(type: Type, offset: i64) -> Place:
    """A piece of an argument, which has no register yet."""
    place = Place(type, -1)
    place.offset = offset
    return place


def next_in_memory(build: Builder, cursor: Value, size: int, alignment: int) -> Value:
    """Take an argument's address from the pointer at `cursor`, and move that past it."""
    address = build.load(I64, cursor, 0, Access(8))
    if alignment > 8:
        address = build.with_constant(ops.AND, build.offset(address, alignment - 1), -alignment)
    build.store(cursor, 0, build.offset(address, align_up(size, 8)), Access(8))
    return address
