"""Turns reads and writes of variables into SSA form.

Lowering, splitting aggregates and copying blocks all use it. A read that follows a write in
its block is answered at once. Any other gets a placeholder, which `finish` resolves by walking
up the dominator tree, making a phi where it meets the iterated dominance frontier of the
writes. So only phis that something reads are made, and nothing recurses.
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.bindings import bind_on_entry, unknown
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.debug import Local
from ourocc.ir.dominators import find_dominators
from ourocc.ir.types import Type
from ourocc.ir.values import NO_ARGUMENTS, Block, Function, Value


@final
class Variable:
    def __init__(self, type: Type) -> None:
        self.type = type
        self.initial: Value | None = None  # a leaf, for where nothing was written; else undefined
        self.block: Block | None = None  # where it was last read or written
        self.value: Value | None = None  # what it holds there
        self.written_in: list[Block] = []
        self.written: list[Value] = []  # what it holds at the end of each of those
        self.placeholders: list[Value] = []
        self.local: Local | None = None  # with -g, the source's variable that it is
        self.phis: dict[Block, Value] | None = None  # if set, those that it gets are kept here


@final
class Variables:
    """Do all of one block's reads and writes of a variable before another block's."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.all: list[Variable] = []
        self.made_resolver: Resolver | None = None

    def new(self, type: Type) -> Variable:
        variable = Variable(type)
        self.all.append(variable)
        return variable

    def write(self, variable: Variable, block: Block, value: Value) -> None:
        if variable.written_in and variable.written_in[-1] is block:
            variable.written[-1] = value
        else:
            variable.written_in.append(block)
            variable.written.append(value)
        variable.block = block
        variable.value = value

    def read(self, variable: Variable, block: Block) -> Value:
        if variable.block is not block or variable.value is None:
            variable.block = block
            variable.value = self.on_entry(variable, block)
        return variable.value

    def on_entry(self, variable: Variable, block: Block) -> Value:
        """What the variable holds as `block` begins. This may be asked at any time."""
        placeholder = self.function.new_value(ops.PARAM, variable.type, NO_ARGUMENTS)
        placeholder.block = block
        variable.placeholders.append(placeholder)
        return placeholder

    def finish(self) -> None:
        """Call once every block that can be reached has its terminator."""
        find_dominators(self.function)
        for variable in self.all:
            if variable.placeholders:
                self.resolver().resolve(variable, variable.placeholders)
            if variable.local is not None:
                self.bind_at_merges(variable, variable.local)
        apply_replacements(self.function)

    def resolver(self) -> Resolver:
        if self.made_resolver is None:
            self.made_resolver = Resolver(self.function)
        return self.made_resolver

    def bind_at_merges(self, variable: Variable, local: Local) -> None:
        """Even with one write: a path that misses it may keep the value of an earlier trip."""
        for block, phi in (variable.phis or {}).items():
            bind_on_entry(block, local, phi)
        if any([block is not self.function.entry for block in variable.written_in]):
            for block in self.resolver().merges_of(variable.written_in):
                bind_on_entry(block, local, unknown(self.function))


@final
class _State:
    """One block's part in resolving. A field counts only if its stamp is the variable's."""

    def __init__(self) -> None:
        self.frontier: list[Block] = []  # enough of it to reach all the iterated frontier
        self.header: Block | None = None  # a dominator that is in its iterated frontier
        self.merge_stamp: i64 = 0
        self.write_stamp: i64 = 0
        self.entry_stamp: i64 = 0
        self.at_entry: Value | None = None
        self.at_exit: Value | None = None


@final
class Resolver:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.states = [_State() for _ in function.blocks]
        self.stamp: i64 = 0
        self.unfilled: list[Value] = []
        self.merges: list[Block] = []
        self.phis: dict[Block, Value] | None = None
        self.makes_phis = True
        for block in reversed(function.blocks):
            if len(block.predecessors) > 1:
                for predecessor in block.predecessors:
                    self.add_to_frontiers(block, predecessor)

    def add_to_frontiers(self, join: Block, runner: Block | None) -> None:
        """Inner joins come first. A loop's blocks leave outer joins to its header."""
        is_back_edge = runner is not None and join.dominates(runner)
        while runner is not None and runner is not join.dominator:
            state = self.states[runner.order]
            above = state.header
            if above is join or (state.frontier and state.frontier[-1] is join):
                return
            if above is None:
                state.frontier.append(join)
            if is_back_edge and runner is not join:
                state.header = join
            runner = above or runner.dominator

    def merges_of(self, blocks: list[Block]) -> list[Block]:
        """Their iterated dominance frontier."""
        self.stamp += 1
        self.merges = []
        self.mark_merges([block for block in blocks if block.order >= 0])
        return self.merges

    def resolve(
        self, variable: Variable, placeholders: list[Value], makes_phis: bool = True
    ) -> None:
        """Without making phis, it is undefined wherever one would be needed that it lacks."""
        self.stamp += 1
        self.merges, self.phis, self.makes_phis = [], variable.phis, makes_phis
        initial = variable.initial or self.function.module.leaves.undefined_of(variable.type)
        pending: list[Block] = []
        for index, block in enumerate(variable.written_in):
            if block.order >= 0:
                state = self.states[block.order]
                state.write_stamp = self.stamp
                state.at_exit = variable.written[index]
                pending.append(block)
        only_write = pending[0] if len(pending) == 1 else None
        for placeholder in placeholders:
            block = placeholder.home
            if block.order < 0:
                placeholder.replacement = initial
            elif only_write is not None and only_write is not block and only_write.dominates(block):
                placeholder.replacement = self.states[only_write.order].at_exit
            else:
                self.mark_merges(pending)
                placeholder.replacement = self.at_entry(block, initial)
        while self.unfilled:
            phi = self.unfilled.pop()
            phi.args = [self.at_exit(block, initial) for block in phi.home.predecessors]

    def mark_merges(self, pending: list[Block]) -> None:
        while pending:
            for join in self.states[pending.pop().order].frontier:
                state = self.states[join.order]
                if state.merge_stamp != self.stamp:
                    state.merge_stamp = self.stamp
                    pending.append(join)
                    self.merges.append(join)

    def at_exit(self, block: Block, initial: Value) -> Value:
        state = self.states[block.order]
        if state.write_stamp == self.stamp and state.at_exit is not None:
            return state.at_exit
        return self.at_entry(block, initial)

    def phi_in(self, block: Block, initial: Value) -> Value:
        if not self.makes_phis:
            return (self.phis or {}).get(block, initial)
        phi = self.function.new_phi(block, initial.type, NO_ARGUMENTS)
        self.unfilled.append(phi)
        if self.phis is not None:
            self.phis[block] = phi
        return phi

    def at_entry(self, start: Block, initial: Value) -> Value:
        found: Value | None = initial
        top = start
        while True:
            state = self.states[top.order]
            if state.entry_stamp == self.stamp:
                found = state.at_entry
                break
            if state.merge_stamp == self.stamp:
                found = self.phi_in(top, initial)
                break
            if top.dominator is None:
                break
            above = self.states[top.dominator.order]
            if above.write_stamp == self.stamp:
                found = above.at_exit
                break
            top = top.dominator
        block: Block | None = start
        while block is not None and block is not top.dominator:
            state = self.states[block.order]
            state.entry_stamp = self.stamp
            state.at_entry = found
            block = block.dominator
        return found or initial
