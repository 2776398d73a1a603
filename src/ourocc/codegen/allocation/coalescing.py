"""Merges ranges that a copy joins and that are never live together, hottest copies first.

This is what gives a loop's phi, its updates and every operand tied to them one register.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.asm.instructions import WRITE
from ourocc.codegen.allocation.ranges import Liveness, Range
from ourocc.codegen.machine import COPY, FIRST_VIRTUAL, NOTHING, Step

_STEP_BITS: Final = 26  # copies are sorted as one integer: minus the frequency, then the step


def coalesce(liveness: Liveness) -> None:
    copies: list[int] = []
    index: i64 = 0
    for step in liveness.steps:
        if step.kind == COPY and _joins_virtuals(step):
            copies.append(index - (liveness.block_of[index].frequency << _STEP_BITS))
        index += 1
    copies.sort()
    revived = _revived(liveness)
    for key in copies:
        step = liveness.steps[key & ((1 << _STEP_BITS) - 1)]
        source = _representative(liveness.range_of(step.operands[0].register))
        destination = _representative(liveness.range_of(step.operands[1].register))
        if revived and (source in revived or destination in revived):
            continue
        if source is destination or _merge(source, destination):
            step.kind = NOTHING
    if copies:
        _rename(liveness)


def _revived(liveness: Liveness) -> set[Range]:
    """After a longjmp, values that seemed dead are read again: nothing may take their place."""
    if not liveness.function.source.returns_twice or not liveness.ranges:
        return set()
    returns = Range(liveness.ranges[0].virtual, 0)
    for block in liveness.function.blocks:
        if block.returns_twice:
            returns.cover(block.start, block.end)
    return {live for live in liveness.ranges if live.meets(returns)}


def _joins_virtuals(copy: Step) -> bool:
    return min(copy.operands[0].register, copy.operands[1].register) >= FIRST_VIRTUAL


def _representative(live: Range) -> Range:
    while live.merged_into is not None:
        live = live.merged_into
    return live


def _merge(a: Range, b: Range) -> bool:
    if a.virtual.bank is not b.virtual.bank or a.virtual.is_confined() or b.virtual.is_confined():
        return False
    allowed = a.virtual.allowed & b.virtual.allowed
    if allowed != a.virtual.allowed and allowed != b.virtual.allowed:
        return False
    if a.virtual.recipe is not None or b.virtual.recipe is not None:
        return False
    if len(a.segments) < len(b.segments):
        a, b = b, a
    if a.meets(b):
        return False
    a.absorb(b)
    a.virtual.size = max(a.virtual.size, b.virtual.size)
    a.virtual.allowed = allowed
    b.merged_into = a
    return True


def _rename(liveness: Liveness) -> None:
    """Have each merged register stand for its representative, and list the mentions anew."""
    ranges = liveness.ranges
    for index, live in enumerate(ranges):
        live.settle()
        live.mentions = vec[i64]()
        ranges[index] = _representative(live)
    for block in liveness.function.blocks:
        liveness.collect_mentions(block)


def weigh(liveness: Liveness) -> list[Range]:
    """The ranges that need a place, each with its benefit and the registers it would like."""
    ranges: list[Range] = []
    number: i64 = FIRST_VIRTUAL
    for live in liveness.ranges:
        if live.number == number and len(live.mentions):
            ranges.append(live)
            for mention in live.mentions:
                frequency = liveness.block_of[mention >> 2].frequency
                live.benefit += frequency
                if mention & WRITE:
                    live.write_frequency += frequency
                step = liveness.steps[mention >> 2]
                if step.kind == COPY:
                    other = step.operands[0 if mention & WRITE else 1].register
                    _note_copy(liveness, live, other, frequency)
        number += 1
    return ranges


def _note_copy(liveness: Liveness, live: Range, other: i64, frequency: i64) -> None:
    if other >= FIRST_VIRTUAL:
        if frequency > live.partner_frequency:
            live.partner = liveness.range_of(other)
            live.partner_frequency = frequency
    elif other == live.wish:
        live.wish_frequency += frequency
    elif frequency > live.wish_frequency:
        live.wish = other
        live.wish_frequency = frequency
