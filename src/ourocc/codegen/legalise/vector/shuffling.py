"""Any shuffle, by the few kinds that the target has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.ir import ops, shuffles
from ourocc.ir.shuffles import BLOCK
from ourocc.ir.types import I8
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.codegen.legalise.vector.forms import Forms


def simplified(f: Forms, value: Value) -> Value | None:
    if value.op == ops.SHUFFLE:
        first, _, picks = shuffles.oriented(value)
        return first if picks == list(range(len(picks))) else None
    if value.op != ops.PART:
        return None
    whole, type = value.args[0], value.type
    if whole.type is type:
        return whole
    if whole.op == ops.JOIN and whole.args[0].type is type and value.number % type.lanes == 0:
        return whole.args[value.number > 0]
    if whole.op == ops.CONST:
        return f.build.constant(type, whole.number >> value.number * int(type.lane.bits))
    return None


def expand(f: Forms, shuffle: Value) -> Value | None:
    first, second, picks = shuffles.oriented(shuffle)
    size = int(shuffle.type.size)
    if not f.has(ops.SUB, f.type_of(I8, size)):
        return _by_blocks(f, first, second, picks) if size == 2 * BLOCK else None
    for lane_size in (1, 2):
        for is_odd in (False, True):
            if shuffles.matches(picks, shuffles.unzipping(lane_size, is_odd, size)):
                return _by_packing(f, first, second, lane_size, is_odd)
    block = shuffles.in_one_block(picks)
    if not block:
        return _by_blocks(f, first, second, picks)
    if f.target.shuffles_halves and shuffles.in_lanes(block, 4):
        return _by_halves(f, first, second, shuffles.in_lanes(block, 4))
    if f.has(ops.LOOK_UP, f.type_of(I8, size)):
        return _by_looking_up(f, first, second, block)
    return _by_words(f, first, block) if first is second else None


def _by_packing(f: Forms, first: Value, second: Value, size: int, is_odd: bool) -> Value:
    """Each lane that is wanted is first extended over its neighbour, so packing keeps it."""
    pairs = [f.as_lanes(each, 2 * size) for each in (first, second)]
    type, bits = f.as_lanes(first, size).type, 8 * size
    is_unsigned = f.has(ops.PACK_UNSIGNED, pairs[0].type, type)
    for index, pair in enumerate(pairs):
        if is_unsigned and not is_odd:
            pairs[index] = f.with_constant(ops.AND, pair, type.lane.mask)
        else:
            pair = f.with_constant(ops.SHL, pair, 0 if is_odd else bits)
            pairs[index] = f.with_constant(ops.LSHR if is_unsigned else ops.ASHR, pair, bits)
    packed = f.make(ops.PACK_UNSIGNED if is_unsigned else ops.PACK_SIGNED, type, pairs)
    return f.cast(packed, first.type)


def _by_blocks(f: Forms, first: Value, second: Value, picks: list[int]) -> Value | None:
    """Each half of a long result on its own, if it draws on at most two blocks."""
    halves: list[Value] = []
    for wanted in (picks[:BLOCK], picks[BLOCK:]):
        blocks = sorted({pick // BLOCK for pick in wanted})
        if len(blocks) > 2:
            return None
        parts = [f.part(second if block >= 2 else first, block % 2 * BLOCK) for block in blocks]
        within = [blocks.index(pick // BLOCK) * BLOCK + pick % BLOCK for pick in wanted]
        halves.append(f.shuffle(parts[0], parts[-1], within))
    return f.join(halves[0], halves[1])


def _by_halves(f: Forms, first: Value, second: Value, lanes: list[int]) -> Value:
    """For a target that can pick two lanes of four from one operand, then two from another."""
    sources: list[Value] = []
    places: list[int] = []
    for a, b in (lanes[:2], lanes[2:]):
        left, right = second if a >= 4 else first, second if b >= 4 else first
        a, b = a % 4, b % 4
        if left is not right:
            left, a, b = f.shuffle(left, right, shuffles.in_bytes([a, a, b + 4, b + 4], 4)), 0, 2
        places += [a + 4 * len(sources), b + 4 * len(sources)]
        sources.append(left)
    return f.shuffle(sources[0], sources[1], shuffles.in_bytes(places, 4))


def _by_looking_up(f: Forms, first: Value, second: Value, picks: list[int]) -> Value:
    found = [
        f.looked_up(source, [pick % BLOCK if pick // BLOCK == side else -1 for pick in picks])
        for side, source in enumerate([first] if first is second else [first, second])
    ]
    return f.cast(f.binary(ops.OR, found[0], found[1]) if found[1:] else found[0], first.type)


def _by_words(f: Forms, source: Value, picks: list[int]) -> Value | None:
    """Bring each half the two lanes of four bytes that it needs, then order it."""
    vector, words = f.as_lanes(source, 2), shuffles.in_lanes(picks, 2)
    if not words:
        words = shuffles.in_lanes([pick ^ 1 for pick in picks], 2)
        vector = f.with_constant(ops.ROTL, vector, 8)
    needs = [sorted({word // 2 for word in half}) for half in (words[:4], words[4:])]
    if not words or len(needs[0]) > 2 or len(needs[1]) > 2:
        return None
    brought = [needs[0][0], needs[0][-1], needs[1][0], needs[1][-1]]
    vector = f.shuffle(vector, vector, shuffles.in_bytes(brought, 4))
    for half, start in enumerate((0, 4)):
        order = list(range(8))
        for index in range(start, start + 4):
            order[index] = start + 2 * needs[half].index(words[index] // 2) + words[index] % 2
        vector = f.shuffle(vector, vector, shuffles.in_bytes(order, 2))
    return f.cast(vector, source.type)
