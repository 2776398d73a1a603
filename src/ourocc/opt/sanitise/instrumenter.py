"""The frame of a pass that adds a sanitiser's code to a function."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.library import call_library
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.types import VOID
from ourocc.ir.values import Block, Function, Value, resolve_arguments


class Instrumenter(Rewriter):
    """A block's beginning and its terminator are no part of its body, so each gets a stand-in."""

    def __init__(self, function: Function) -> None:
        super().__init__(function)
        self.beginnings: dict[Value, Block] = {}
        self.endings: dict[Value, Value] = {}  # the terminators

    def begin(self, block: Block) -> None:
        """Build what comes first in a block that `watch_beginning` was given."""

    def precede(self, value: Value) -> None:
        """Build what comes before an instruction, or before a terminator that is watched."""

    def replace(self, value: Value) -> Value | None:
        """As `Rewriter.rewrite`."""
        return value

    def watch_beginning(self, block: Block) -> None:
        index = 0
        while index < len(block.body) and block.body[index].op == ops.RESULT:
            index += 1
        following = block.body[index] if index < len(block.body) else block.terminator
        is_entry = block is self.function.entry
        stand_in = self.stand_in(self.function.symbol.position if is_entry else following.position)
        block.body.insert(index, stand_in)
        self.beginnings[stand_in] = block

    def watch_terminator(self, block: Block) -> None:
        block.body.append(self.stand_in(block.terminator.position))
        self.endings[block.body[-1]] = block.terminator

    def watch_returns(self) -> None:
        for block in self.function.blocks:
            if block.terminator.op == ops.RETURN:
                self.watch_terminator(block)

    def stand_in(self, position: i64) -> Value:
        value = self.function.new_value(ops.TRAP, VOID, [])
        value.position = position
        return value

    def concerns(self, value: Value) -> bool:
        return not value.has(ops.PURE)

    def rewrite(self, value: Value) -> Value | None:
        if value in self.beginnings:
            self.begin(self.beginnings[value])
            return None
        if value in self.endings:
            resolve_arguments(self.endings[value])
            self.precede(self.endings[value])
            return None
        body = self.build.block.body
        catch = body.pop() if value.op == ops.CALL and body and body[-1].op == ops.CATCH else None
        self.precede(value)
        if catch is not None:  # it is for the very next call
            self.build.append(catch)
        return self.replace(value)

    def call(self, name: str, arguments: list[Value], traits: i64 = 0) -> None:
        call_library(self.build, name, VOID, arguments, traits)

    def word(self, number: int) -> Value:
        return self.build.constant(self.build.pointer, number)
