"""Copies and fills: a few wide moves where they are short, and the C library where not."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.settings import Settings
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.library import call_library
from ourocc.ir.types import I32, VOID, Type, integer_of_size
from ourocc.ir.values import Value

_MOST_MOVES: Final = 16
_MOST_MOVES_FOR_SIZE: Final = 4


def expand_block_operation(
    build: Builder, value: Value, target: Target, settings: Settings
) -> None:
    to, source = value.args
    size = value.number
    widest = target.widest_move
    limit = _MOST_MOVES_FOR_SIZE if settings.for_size else _MOST_MOVES
    if value.op == ops.FILL and source.op != ops.CONST:
        widest = target.word
    # The library cannot reach another address space.
    if size > limit * widest.size and value.access.space == 0:
        length = build.constant(build.pointer, size)
        if value.op == ops.COPY:
            call_library(build, "memcpy", VOID, [to, source, length])
        else:
            call_library(build, "memset", VOID, [to, build.resize(source, I32, False), length])
        return
    for offset, type in moves_covering(size, widest):
        if value.op == ops.COPY:
            piece = build.load(type, source, offset, value.access)
        else:
            piece = build.repeated_byte(source, type)
        build.store(to, offset, piece, value.access)


def moves_covering(size: i64, widest: Type) -> list[tuple[i64, Type]]:
    """Offsets and types. The last move may overlap the one before, where that saves moves."""
    moves: list[tuple[i64, Type]] = []
    offset: i64 = 0
    while offset < size:
        left = size - offset
        width = widest.size
        while width > size or width >= 2 * left:
            width //= 2
        type = widest if width == widest.size else integer_of_size(width)
        moves.append((min(offset, size - width), type))
        offset += width
    return moves
