"""Moves computations and loads that a loop does not change to just before it."""

from typing import Final, final

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.addresses import size_of_object
from ourocc.ir.cfg import split_edge
from ourocc.ir.dead_code import has_effect, is_function_of_arguments
from ourocc.ir.frequency import edge_frequency, estimate_frequencies
from ourocc.ir.linkage import may_be_null
from ourocc.ir.values import Block, Function, Loop, Value
from ourocc.opt.alias import find_escapes, may_write, orders_memory

_MOST_WRITES: Final = 48  # in a loop whose loads are looked at
_LEAST_GAIN: Final = 1.5  # a value that is hoisted holds a register throughout the loop
_LEAST_GAIN_ACROSS_CALLS: Final = 4.0


def hoist_invariants(function: Function, settings: Settings) -> bool:
    if settings.for_size:
        return False
    loops = estimate_frequencies(function)
    if loops:
        find_escapes(function)
    for loop in loops:
        entries = [block for block in loop.header.predecessors if not loop.contains(block)]
        if len(entries) == 1:
            _Hoisting(function, loop, entries[0]).run()
    return False


@final
class _Hoisting:
    def __init__(self, function: Function, loop: Loop, entry: Block) -> None:
        self.function = function
        self.loop = loop
        self.entry = entry
        self.entry_frequency = edge_frequency(entry, loop.header)
        self.writes: list[Value] = []
        call_frequency = 0.0
        for block in loop.blocks:
            for value in block.body:
                if orders_memory(value):
                    self.writes.append(value)
                call_frequency += block.frequency if value.op == ops.CALL else 0.0
            if orders_memory(block.terminator):
                self.writes.append(block.terminator)
        self.is_call_heavy = call_frequency > 0.3 * loop.header.frequency

    def run(self) -> None:
        gain = _LEAST_GAIN_ACROSS_CALLS if self.is_call_heavy else _LEAST_GAIN
        for block in self.loop.blocks:
            if block.loop is self.loop and block.frequency >= gain * self.entry_frequency:
                self.hoist_from(block)

    def hoist_from(self, block: Block) -> None:
        is_sure_to_run = block is self.loop.header
        kept: list[Value] = []
        for value in block.body:
            if self.is_invariant(value) and self.can_move(value, is_sure_to_run):
                value.block = self.preheader()
                value.home.body.append(value)
            else:
                kept.append(value)
                if value.op != ops.STORE and has_effect(value):
                    is_sure_to_run = False
        block.body = kept

    def is_invariant(self, value: Value) -> bool:
        for argument in value.args:
            if argument.block is not None and self.loop.contains(argument.block):
                return False
        return True

    def can_move(self, value: Value, is_sure_to_run: bool) -> bool:
        op = value.op
        if op == ops.LOAD:
            if not value.access.is_plain or len(self.writes) > _MOST_WRITES or self.is_call_heavy:
                return False
            if not is_sure_to_run and not _cannot_fault(value):
                return False
            return not any([may_write(writer, value) for writer in self.writes])
        if op == ops.CALL and is_sure_to_run and not has_effect(value):
            return is_function_of_arguments(value) or not self.writes
        if not value.has(ops.PURE) or ops.is_test(op):
            return False
        # A floating-point operation that would not have run may raise an exception flag.
        return is_sure_to_run or not (value.has(ops.MAY_TRAP) or ops.may_raise_flag(op))

    def preheader(self) -> Block:
        if len(self.entry.successors) > 1:
            entry = self.entry
            self.entry = split_edge(self.function, entry, self.loop.header)
            self.entry.frequency = self.entry_frequency
            enclosing = self.entry.loop = self.loop.parent
            while enclosing is not None:
                enclosing.blocks.insert(enclosing.blocks.index(self.loop.header), self.entry)
                enclosing = enclosing.parent
        return self.entry


def _cannot_fault(load: Value) -> bool:
    base = load.args[0]
    if base.op == ops.GLOBAL and may_be_null(base.symbol):
        return False
    return 0 <= load.number and load.number + load.type.size <= size_of_object(base)
