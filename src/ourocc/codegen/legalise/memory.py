"""Copies and fills: a few wide moves where they are short, and the C library where not.

Also misaligned loads and stores, for targets that have none.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.base.settings import Settings
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.addresses import split_address
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.library import call_library
from ourocc.ir.symbols import Module
from ourocc.ir.types import I32, VOID, Type, integer_of_size
from ourocc.ir.values import Value, datum_of

_MOST_MOVES: Final = 16
_MOST_NARROW_MOVES: Final = 8
_MOST_MOVES_FOR_SIZE: Final = 4


def is_left_to_target(value: Value, target: Target, settings: Settings, module: Module) -> bool:
    """Firmware that is built for size counts on GCC's making no call for a copy or a fill."""
    if not settings.for_size or not target.repeats_moves or module.has_c_library:
        return False
    return value.number > _MOST_MOVES_FOR_SIZE * target.word.size and value.access.space == 0


def expand_block_operation(
    build: Builder, value: Value, target: Target, settings: Settings
) -> None:
    to, source = value.args
    size = value.number
    widest = target.widest_move
    limit = _MOST_MOVES_FOR_SIZE if settings.for_size else _MOST_MOVES
    if value.op == ops.FILL and source.op != ops.CONST:
        widest = target.word
    access = value.access
    if target.needs_alignment:
        pointers = value.args if value.op == ops.COPY else [to]
        alignment = max(access.alignment, min([_alignment_of(each, 0) for each in pointers]))
        widest = integer_of_size(min(widest.size, alignment))
        access = _aligned(access, widest.size)
        if widest.size < target.word.size:
            limit = min(limit, _MOST_NARROW_MOVES)
    # The library cannot reach another address space.
    if size > limit * widest.size and value.access.space == 0:
        length = build.constant(build.pointer, size)
        if value.op == ops.COPY:
            call_library(build, "memcpy", VOID, [to, source, length])
        else:
            call_library(build, "memset", VOID, [to, build.resize(source, I32, False), length])
        return
    for offset, type in moves_covering(size, widest, not target.needs_alignment):
        if value.op == ops.COPY:
            piece = build.load(type, source, offset, access)
        else:
            piece = build.repeated_byte(source, type)
        build.store(to, offset, piece, access)


def moves_covering(size: i64, widest: Type, may_overlap: bool = True) -> list[tuple[i64, Type]]:
    """Offsets and types. The last move may overlap the one before, where that saves moves."""
    moves: list[tuple[i64, Type]] = []
    offset: i64 = 0
    while offset < size:
        left = size - offset
        width = widest.size
        while width > (size if may_overlap else left) or width >= 2 * left:
            width //= 2
        type = widest if width == widest.size else integer_of_size(width)
        moves.append((min(offset, size - width), type))
        offset += width
    return moves


def is_misaligned(value: Value, word: Type) -> bool:
    """Of a LOAD or a STORE."""
    type = datum_of(value).type
    size = min(type.size, word.size) if type.is_integer else type.size
    if value.access.alignment >= size or value.access.order != 0:
        return False
    return _alignment_of(value.args[0], value.number) < size


def split_misaligned(
    build: Builder, value: Value, loaded: dict[Value, list[Value]]
) -> Value | None:
    """`loaded` keeps the pieces of each load, so that a copy need not join and part them."""
    address = value.args[0]
    type = datum_of(value).type
    bits = integer_of_size(type.size)
    step = integer_of_size(max(value.access.alignment, _alignment_of(address, value.number)))
    access = _aligned(value.access, step.size)
    if value.op == ops.STORE:
        whole = build.convert(ops.BITCAST, value.args[1], bits)
        pieces = loaded.get(value.args[1])
        for offset in range(0, int(type.size), int(step.size)):
            if pieces is not None and pieces[0].type is step:
                part = pieces[offset // step.size]
            else:
                part = build.resize(build.with_constant(ops.LSHR, whole, 8 * offset), step, False)
            build.store(address, value.number + offset, part, access)
        return None
    whole = build.constant(bits, 0)
    pieces = []
    for offset in range(0, int(type.size), int(step.size)):
        pieces.append(build.load(step, address, value.number + offset, access))
        part = build.resize(pieces[-1], bits, False)
        whole = build.binary(ops.OR, whole, build.with_constant(ops.SHL, part, 8 * offset))
    result = build.convert(ops.BITCAST, whole, type)
    loaded[result] = pieces
    return result


def _aligned(access: Access, alignment: i64) -> Access:
    return Access(alignment, access.alias_class, access.record, access.member, access.volatile)


def _alignment_of(pointer: Value, displacement: int) -> i64:
    """What the address itself tells. A slot is given a word's alignment, which costs little."""
    base, offset = split_address(pointer)
    alignment: i64 = base.symbol.alignment if base.op == ops.GLOBAL else 1
    if base.op == ops.SLOT:
        slot = base.slot
        if slot.incoming_offset < 0:
            slot.alignment = max(slot.alignment, pointer.type.size)
        alignment = slot.alignment if slot.incoming_offset < 0 else 1
    alignment |= (offset + displacement) & 63
    return alignment & -alignment
