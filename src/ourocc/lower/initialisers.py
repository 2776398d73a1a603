"""Initialising automatic objects."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.lower import expressions, places, storage
from ourocc.lower.data import chunks_of
from ourocc.lower.state import Lowering, Place
from ourocc.lower.symbols import read_only_data
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Entry,
    FloatConstant,
    IntegerConstant,
    StringLiteral,
    Symbol,
    end_bit,
    first_bit,
)
from ourocc.tree.types import array_of, qualified

_MOST_CONSTANT_STORES: Final = 24


def initialise(f: Lowering, place: Place, symbol: Symbol) -> None:
    initialiser = symbol.initialiser
    assert initialiser is not None
    for step in initialiser.setup or []:
        expressions.evaluate(f, step)
    entries = initialiser.entries
    if place.type.qualifiers & ty.ATOMIC:
        place = place.part(place.type.plain, 0)
    if not place.type.is_aggregate and entries and entries[0].value is not None:
        places.compute_into(f, place, entries[0].value)
        return
    is_zeroed = False
    constants = [
        entry for entry in entries if isinstance(entry.value, (IntegerConstant, FloatConstant))
    ]
    if (
        len(constants) > _MOST_CONSTANT_STORES
        and place.type.size < 64 * len(constants)
        and not _has_overlap(entries)
    ):
        image = read_only_data(
            f.owner, chunks_of(f.owner, constants), place.type.size, place.alignment, 0
        )
        storage.copy_memory(f, place, Place(place.type, f.build.address_of(image), place.alignment))
        entries = [
            entry
            for entry in entries
            if not isinstance(entry.value, (IntegerConstant, FloatConstant))
        ]
    elif not _covers(entries, place.type.size):
        storage.fill_memory(f, place, 0)
        is_zeroed = not _has_overlap(entries)
    for entry in entries:
        if not (is_zeroed and isinstance(entry.value, IntegerConstant) and entry.value.value == 0):
            _store_entry(f, place, entry)


def _stored_size(entry: Entry) -> i64:
    value = entry.value
    return min(entry.size, len(value.data)) if isinstance(value, StringLiteral) else entry.size


def _covers(entries: list[Entry], size: i64) -> bool:
    reached: i64 = 0
    for entry in entries:
        if entry.offset > reached or entry.field is not None:
            return False
        reached = max(reached, entry.offset + _stored_size(entry))
    return reached == size


def _has_overlap(entries: list[Entry]) -> bool:
    return any(first_bit(entries[i]) < end_bit(entries[i - 1]) for i in range(1, len(entries)))


def _store_entry(f: Lowering, whole: Place, entry: Entry) -> None:
    value, field = entry.value, entry.field
    volatility = whole.type.qualifiers & ty.VOLATILE
    if value is None or isinstance(value, StringLiteral):
        type = array_of(qualified(f.types.char, volatility), _stored_size(entry))
    else:
        type = qualified(value.type.bare, volatility)
    place = whole.part(type, entry.offset - (0 if field is None else field.offset))
    # The entry does not say whether its path leads through a union.
    place.aliases_anything = True
    place.is_big_endian = entry.is_big_endian
    if field is not None:
        place.bit_field = field
    if value is None:
        storage.fill_memory(f, place, 0)
    elif isinstance(value, StringLiteral):
        storage.copy_memory(f, place, places.place_of(f, value))
    else:
        places.compute_into(f, place, value)
