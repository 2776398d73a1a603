"""Store merging: one store for several of adjacent constants, or of the bytes of one value.

    store.i8 p, x >> 8; store.i8 p+1, x    ->    store.i16 p, bswap x

The same bytes are written. Nothing between the first store and the last may touch them.
"""

from ourocc.analysis.alias import size_of
from ourocc.analysis.cache import require
from ourocc.ir import analyses, ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.types import Type, integer_of_size
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.load_combine import bytes_of
from ourocc.opt.store_runs import LONGEST_GROUP, Insertions, may_have_runs, store_runs


def merge_stores(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        if not may_have_runs(block) or not (runs := store_runs(block, False)):
            continue
        require(function, analyses.ESCAPES)
        edits = Insertions(block)
        for run in runs:
            at = 0
            while at < len(run) - 1:
                at += _merge_first(function, edits, run[at : at + LONGEST_GROUP], context)
        if edits.removed:
            edits.apply()
            changed = True
    return changed


def _merge_first(function: Function, edits: Insertions, run: list[Value], context: Context) -> int:
    """Returns how many of the stores are done with."""
    first = run[0]
    for size in (8, 4, 2):
        stores = [store for store in run[:size] if store.number < first.number + size]
        is_aligned = first.access.alignment >= size or not context.target.needs_alignment
        is_filled = len(stores) > 1 and sum([size_of(store) for store in stores]) == size
        if is_filled and is_aligned and size <= function.module.pointer.size:
            build, last = Builder(function), edits.last_of(stores)
            build.enter(Block(-1))
            build.position = last.position
            content = _content(build, stores, integer_of_size(size))
            if content is not None and edits.can_gather(stores):
                build.store(first.args[0], first.number, content, Access(first.access.alignment))
                for value in build.block.body:
                    edits.add(last, value)
                edits.removed.update(stores)
                return len(stores)
    return 1


def _content(build: Builder, stores: list[Value], type: Type) -> Value | None:
    parts = [store.args[1] for store in stores]
    if all([part.op == ops.CONST for part in parts]):
        shifts = [8 * (store.number - stores[0].number) for store in stores]
        bits = [
            (part.number & part.type.mask) << shift
            for part, shift in zip(parts, shifts, strict=True)
        ]
        return build.constant(type, sum(bits))
    found = [byte for part in parts if part.op == ops.TRUNC for byte in bytes_of(part)]
    known = [byte for byte in found if byte is not None]
    if len(known) != type.size or any([byte.source is not known[0].source for byte in known]):
        return None
    source, indices = known[0].source, [byte.index for byte in known]
    lowest, is_swapped = min(indices), indices[0] > indices[1]
    if (indices[::-1] if is_swapped else indices) != list(range(lowest, lowest + type.size)):
        return None
    lowest -= source.number if source.op == ops.LOAD else 0
    whole = build.resize(build.with_constant(ops.LSHR, source, 8 * lowest), type, False)
    return build.unary(ops.BSWAP, whole) if is_swapped else whole
