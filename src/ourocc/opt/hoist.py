"""Moves computations and loads that a loop does not change to just before it.

What a trip might have skipped moves only if it can neither fault nor raise an exception flag.
A `const` function can: it may be weak and absent, or need a test that the loop makes first.
"""

from typing import Final

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.dead_code import has_effect, is_function_of_arguments
from ourocc.ir.frequency import estimate_frequencies
from ourocc.ir.ssa import Variables
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.alias import find_escapes, may_change_thread, may_write
from ourocc.opt.loop_context import (
    LoopContext,
    cannot_fault,
    context_of,
    is_safe_anywhere,
    may_stop,
    merge_entries,
)
from ourocc.opt.promote import promote_memory
from ourocc.opt.reduce_strength import reduce_strength

_MOST_WRITES: Final = 48  # in a loop whose loads are looked at
_LEAST_GAIN: Final = 1.5  # a value that is hoisted holds a register throughout the loop
_LEAST_GAIN_ACROSS_CALLS: Final = 4.0


def hoist_invariants(function: Function, settings: Settings) -> bool:
    if settings.for_size:
        return False
    merge_entries(function)
    loops = estimate_frequencies(function)
    if loops:
        find_escapes(function)
    innermost: list[LoopContext] = []
    moved = 0
    for loop in loops:
        context = context_of(function, loop)
        if context is not None:
            gain = _LEAST_GAIN_ACROSS_CALLS if context.is_call_heavy else _LEAST_GAIN
            for block in loop.blocks:
                if block.loop is not None and block.loop is not loop and block.loop.header is block:
                    block = block.loop.preheader or block
                if block.loop is loop and block.frequency >= gain * context.entry_frequency:
                    moved += _hoist_from(context, block)
            if loop.height == 1:
                innermost.append(context)
    if settings.level > 1 and any([reduce_strength(context) for context in innermost]):
        apply_replacements(function)
        moved += 1
    variables = Variables(function)
    for context in innermost:
        # An earlier loop's exit may have become this one's entry.
        predecessors = context.loop.header.predecessors
        [context.entry] = [block for block in predecessors if not context.loop.contains(block)]
        promote_memory(context, variables)
    if variables.all:
        variables.finish()
    # What came from different places may now be the same.
    return moved > 1 and len(loops) > len(innermost)


def _hoist_from(context: LoopContext, block: Block) -> int:
    """Returns how many instructions moved."""
    is_sure_to_run = block is context.loop.header or context.runs_every_trip(block)
    kept: list[Value] = []
    for value in block.body:
        if _has_invariant_arguments(context, value) and _can_move(context, value, is_sure_to_run):
            value.block = context.preheader()
            value.home.body.append(value)
        else:
            kept.append(value)
            is_sure_to_run = is_sure_to_run and not may_stop(value)
    moved = len(block.body) - len(kept)
    block.body = kept
    return moved


def _has_invariant_arguments(context: LoopContext, value: Value) -> bool:
    for argument in value.args:
        if not context.is_invariant(argument):
            return False
    return True


def _can_move(context: LoopContext, value: Value, is_sure_to_run: bool) -> bool:
    op, writes = value.op, context.writes
    if op == ops.LOAD:
        if not value.access.is_plain or len(writes) > _MOST_WRITES or context.is_call_heavy:
            return False
        if not is_sure_to_run and not cannot_fault(value):
            return False
        return not any([may_write(writer, value) for writer in writes])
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
