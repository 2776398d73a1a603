"""Alias analysis: the one oracle for whether memory operations may touch the same bytes.

Two accesses miss each other if they are at different offsets from one pointer, come from different
objects, or have types that C keeps apart. Offsets and objects hold in either order. Types do not:
a store may give memory a new type, so they only show that a *later load* does not read what an
*earlier store* wrote. `may_clobber` and `may_observe` answer that; `can_swap` leaves types out.
"""

from ourocc.ir import ops
from ourocc.ir.addresses import origin_of, split_address
from ourocc.ir.calls import call_has
from ourocc.ir.dead_code import has_effect
from ourocc.ir.details import ALIASES_ANYTHING, Access
from ourocc.ir.symbols import ONLY_REPORTS, READ_ONLY, RETURNS_FRESH_MEMORY, STRING_LITERAL
from ourocc.ir.values import Value, datum_of


def size_of(access: Value) -> int:
    """The bytes that a LOAD, STORE, COPY or FILL touches."""
    if access.op == ops.LOAD or access.op == ops.STORE:
        return datum_of(access).type.size
    return access.number


def place_of(access: Value) -> tuple[Value, int]:
    """The pointer and displacement that a LOAD reads, or that the others write."""
    if access.op == ops.LOAD or access.op == ops.STORE:
        return access.args[0], access.number
    return split_address(access.args[0])


def may_clobber(writer: Value, access: Value) -> bool:
    """Whether an instruction that modifies memory may change what a LOAD or STORE touches."""
    origin = origin_of(access.args[0])
    if _is_constant(origin):
        return False
    if writer.has(ops.TRANSFER) and writer.access.order == 0:
        pointer, displacement = place_of(writer)
        return _may_overlap(pointer, displacement, size_of(writer), writer.access, access, origin)
    if writer.op == ops.CALL and writer.site.traits & ONLY_REPORTS:
        return False
    return origin.op != ops.SLOT or origin.slot.escapes


def may_change_thread(writer: Value) -> bool:
    """Whether what follows it may run on another thread, as a coroutine does that is moved."""
    return writer.op in (ops.CALL, ops.ASM, ops.ASM_GOTO, ops.SAVE_CONTEXT)


def can_swap(store: Value, access: Value) -> bool:
    """Whether they miss each other on all trips of a loop, so that either may go first.

    Types say nothing here: a store may give memory a new type, and must not move above an access
    that had the old one.
    """
    written, origin = origin_of(store.args[0]), origin_of(access.args[0])
    if origin is written or store.access.space != access.access.space:
        return False
    return _is_constant(origin) or _are_apart(written, origin)


def never_feeds(store: Value, load: Value) -> bool:
    """Whether the load sees nothing that the store wrote on any trip, and so may go above it."""
    return can_swap(store, load) or not _types_may_alias(store.access, load.access)


def may_observe(reader: Value, store: Value) -> bool:
    """Whether an instruction that reads memory may see what a STORE wrote."""
    origin = origin_of(store.args[0])
    if reader.op == ops.LOAD or reader.op == ops.COPY:
        if reader.access.order == 0:
            is_load = reader.op == ops.LOAD
            pointer, displacement = place_of(reader) if is_load else split_address(reader.args[1])
            return _may_overlap(
                pointer, displacement, size_of(reader), reader.access, store, origin
            )
    return origin.op != ops.SLOT or origin.slot.escapes


def orders_memory(value: Value) -> bool:
    """Whether loads after it may see something new."""
    if value.op == ops.ASM or value.op == ops.CALL:
        return has_effect(value)
    return value.has(ops.MODIFIES_MEMORY) or (value.op == ops.LOAD and value.access.order != 0)


def _may_overlap(
    pointer: Value, displacement: int, size: int, how: Access, other: Value, other_origin: Value
) -> bool:
    if how.space != other.access.space:
        return True
    if pointer is other.args[0]:
        return displacement < other.number + size_of(other) and other.number < displacement + size
    origin = origin_of(pointer)
    if origin is not other_origin and _are_apart(origin, other_origin):
        return False
    return _types_may_alias(how, other.access)


def _types_may_alias(a: Access, b: Access) -> bool:
    if a.record and a.record == b.record and a.member != b.member:
        return False
    return ALIASES_ANYTHING in (a.alias_class, b.alias_class) or a.alias_class == b.alias_class


def _are_apart(a: Value, b: Value) -> bool:
    if (a.op == ops.SLOT and not a.slot.escapes) or (b.op == ops.SLOT and not b.slot.escapes):
        return True
    if b.op == ops.SLOT or _is_fresh(b):
        a, b = b, a
    if a.op == ops.SLOT or _is_fresh(a):
        return b.op in (ops.SLOT, ops.GLOBAL, ops.PARAM) or _is_fresh(b)
    if a.op == ops.GLOBAL and b.op == ops.GLOBAL:
        return not a.symbol.may_be_another() and not b.symbol.may_be_another()
    # Any other pointer might have been computed from the restricted one.
    are_independent = a.op in (ops.GLOBAL, ops.PARAM) and b.op in (ops.GLOBAL, ops.PARAM)
    return are_independent and (a.flags | b.flags) & ops.RESTRICT != 0


def _is_constant(origin: Value) -> bool:
    return origin.op == ops.GLOBAL and origin.symbol.has(READ_ONLY | STRING_LITERAL)


def _is_fresh(origin: Value) -> bool:
    return origin.op == ops.CALL and call_has(origin, RETURNS_FRESH_MEMORY)
