"""Strength reduction: gives a counter of its own to an index that a loop keeps multiplying.

    loop { j = i * 12; i += 1 }    ->    loop { j += 12; i += 1 }

Sums and products distribute modulo a word's width. Through an extension that holds only if the
narrow operation cannot wrap, so each must be marked so.
"""

from typing import Final, final

from ourocc.analysis.induction import Induction, step_of
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context
from ourocc.opt.loops.facts import LoopFacts, innermost_loops

_MOST_COUNTERS: Final = 6  # each holds a register throughout the loop
_LONGEST_LOOP: Final = 120
_DEEPEST: Final = 6


def reduce_strength(function: Function, context: Context) -> bool:
    changed = False
    for facts in innermost_loops(function):
        changed = _reduce(facts) or changed
    if changed:
        apply_replacements(function)
    return changed


def _reduce(facts: LoopFacts) -> bool:
    loop, word = facts.loop, facts.function.module.pointer
    if facts.may_stop or sum([len(block.body) for block in loop.blocks]) > _LONGEST_LOOP:
        return False
    reduction = _Reduction(facts)
    chosen = [
        value
        for block in loop.blocks
        for value in block.body
        if (value.op == ops.MUL or value.op == ops.SEXT) and value.type is word
        if block.frequency > 0.7 * loop.header.frequency and reduction.is_worthwhile(value)
    ]
    # A product of an extension takes the extension's place.
    inner = {argument for value in chosen for argument in value.args}
    chosen = [value for value in chosen if value not in inner]
    chosen = chosen[: max(_MOST_COUNTERS - len(loop.header.phis), 0)]
    for value in chosen:
        value.replacement = reduction.new_counter(value)
    return bool(chosen)


@final
class _Reduction:
    def __init__(self, facts: LoopFacts) -> None:
        self.facts = facts
        self.header = facts.loop.header
        self.build = Builder(facts.function)
        steps = {phi: step for phi in self.header.phis if (step := step_of(phi)) is not None}
        self.induction = Induction(facts.loop.blocks, steps, None)

    def is_worthwhile(self, value: Value) -> bool:
        if value.op == ops.SEXT and value.args[0].op == ops.PHI:
            return False  # widening the counter itself does better
        recurrence = self.induction.of(value)
        return recurrence is not None and recurrence.moves and recurrence.depth <= _DEEPEST

    def new_counter(self, value: Value) -> Value:
        build, header = self.build, self.header
        entry = self.facts.preheader()
        build.enter(entry)
        build.position = value.position
        first, stride = self.first_and_stride(value)
        counter = self.facts.function.new_phi(header, build.pointer, [])
        for source in header.predecessors:
            build.enter(source)
            counter.args.append(
                first if source is entry else build.binary(ops.ADD, counter, stride)
            )
        return counter

    def first_and_stride(self, value: Value) -> tuple[Value, Value]:
        """In whole words, since a trip that skips the value may be one where it overflows."""
        build, op, word = self.build, value.op, self.build.pointer
        if self.facts.is_invariant(value):
            return build.resize(value, word, True), build.constant(word, 0)
        step = step_of(value)
        if step is not None:
            start = value.args[self.header.predecessors.index(self.facts.entry)]
            return build.resize(start, word, True), build.constant(word, step.args[1].number)
        left, left_stride = self.first_and_stride(value.args[0])
        if op == ops.SEXT:
            return left, left_stride
        if op == ops.SHL:
            return build.binary(op, left, value.args[1]), build.binary(
                op, left_stride, value.args[1]
            )
        right, right_stride = self.first_and_stride(value.args[1])
        if op == ops.MUL:
            one, other = build.binary(op, left_stride, right), build.binary(op, left, right_stride)
            return build.binary(op, left, right), build.binary(ops.ADD, one, other)
        return build.binary(op, left, right), build.binary(op, left_stride, right_stride)
