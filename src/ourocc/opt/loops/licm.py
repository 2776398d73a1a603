"""Loop-invariant code motion: moves what a loop does not change to just before it.

    loop { y = mul a, b; ... }    ->    y = mul a, b; loop { ... }

A load moves only if nothing in the loop may write what it reads. What a trip might have skipped
moves only if it can neither fault nor raise an exception flag. A `const` function can: it may be
weak and absent, or need a test that the loop makes first.
"""

from typing import Final

from ourocc.analysis.alias import may_change_thread, may_clobber
from ourocc.analysis.cache import require
from ourocc.ir import analyses, ops
from ourocc.ir.dead_code import has_effect, is_function_of_arguments
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.loops.facts import (
    LoopFacts,
    cannot_fault,
    facts_of,
    is_safe_anywhere,
    may_stop,
    merge_entries,
)

_MOST_WRITES: Final = 48  # in a loop whose loads are looked at
_LEAST_GAIN: Final = 1.5  # a value that is hoisted holds a register throughout the loop
_LEAST_GAIN_ACROSS_CALLS: Final = 4.0


def hoist_invariants(function: Function, context: Context) -> bool:
    changed = merge_entries(function)
    if changed:
        function.known = 0
    require(function, analyses.FREQUENCIES | analyses.ESCAPES)
    for loop in function.loops:
        facts = facts_of(function, loop)
        if facts is None:
            continue
        gain = _LEAST_GAIN_ACROSS_CALLS if facts.is_call_heavy else _LEAST_GAIN
        for block in loop.blocks:
            if block.loop is not None and block.loop is not loop and block.loop.header is block:
                block = block.loop.preheader or block
            if block.loop is loop and block.frequency >= gain * facts.entry_frequency:
                changed = _hoist_from(facts, block) or changed
    return changed


def _hoist_from(facts: LoopFacts, block: Block) -> bool:
    is_sure_to_run = block is facts.loop.header or facts.runs_every_trip(block)
    kept: list[Value] = []
    for value in block.body:
        if _has_invariant_arguments(facts, value) and _can_move(facts, value, is_sure_to_run):
            value.block = facts.preheader()
            value.home.body.append(value)
        else:
            kept.append(value)
            is_sure_to_run = is_sure_to_run and not may_stop(value)
    moved = len(kept) < len(block.body)
    block.body = kept
    return moved


def _has_invariant_arguments(facts: LoopFacts, value: Value) -> bool:
    for argument in value.args:
        if not facts.is_invariant(argument):
            return False
    return True


def _can_move(facts: LoopFacts, value: Value, is_sure_to_run: bool) -> bool:
    op, writes = value.op, facts.writes
    if op == ops.LOAD:
        if not value.access.is_plain or len(writes) > _MOST_WRITES or facts.is_call_heavy:
            return False
        if not is_sure_to_run and not cannot_fault(value):
            return False
        return not any([may_clobber(writer, value) for writer in writes])
    if op == ops.CALL and not has_effect(value):
        if is_function_of_arguments(value):
            return is_sure_to_run or is_safe_anywhere(value)
        return is_sure_to_run and not writes
    if op == ops.MATERIALIZE:
        return not any([may_change_thread(writer) for writer in writes])
    if not value.has(ops.PURE) or ops.is_test(op):
        return False
    # A floating-point operation that would not have run may raise an exception flag.
    return is_sure_to_run or not value.has(ops.MAY_TRAP | ops.RAISES_FLAGS)
