"""The value of a relocation, once there are addresses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.link import model
from ourocc.link.model import InputSection, Relocation

if TYPE_CHECKING:
    from ourocc.link.state import Link


def value_of(link: Link, section: InputSection, relocation: Relocation) -> i64:
    howto, symbol, tables = relocation.howto, relocation.symbol, link.tables
    target = howto.target
    value: i64
    if target == model.ADDRESS:
        value = tables.address_of(symbol)
    elif target == model.CALL:
        slots = symbol.slots
        value = (
            symbol.address() if slots is None or slots.plt < 0 else tables.plt_address(slots.plt)
        )
    elif target <= model.MODULE_PAIR:
        value = tables.slot_address(symbol, target)
    elif target == model.GOT_ITSELF:
        value = tables.base.address
    elif target == model.TP_OFFSET:
        value = symbol.address() - tables.thread_pointer
    elif target == model.NEGATED_TP_OFFSET:
        value = tables.thread_pointer - symbol.address()
    elif target == model.MODULE_OFFSET:
        value = symbol.address() - tables.block.address - link.machine.module_offset_bias
    elif target == model.SYMBOL_SIZE:
        value = symbol.size
    else:
        partner = relocation.partner
        return 0 if partner is None else value_of(link, section, partner)
    value += relocation.addend

    base = howto.base
    if base <= model.INVARIANT:
        return value
    if base == model.PLACE:
        return value - section.address - relocation.offset
    if base == model.GOT_BASE:
        return value - tables.base.address
    if base == model.PLACE_PAGE:
        return (value & -4096) - ((section.address + relocation.offset) & -4096)
    return value - (tables.base.address & -4096)


def follow_merge(relocation: Relocation) -> None:
    """A section symbol and an addend pick a piece, which may have moved to a merged section."""
    section = relocation.symbol.section
    if isinstance(section, InputSection):
        pieces = section.pieces
        if pieces is not None:
            relocation.addend = pieces.moved(relocation.symbol.value + relocation.addend)
            relocation.symbol = pieces.home
