"""The frame of a pass that replaces instructions with sequences of others."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from ourocc.ir.bindings import share_out
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements, replace_predecessor
from ourocc.ir.values import Block, Function, Value, resolve_arguments

if TYPE_CHECKING:
    from collections.abc import Callable


class Rewriter:
    """Visits each instruction with `build` placed where it stood."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.build = Builder(function)

    def concerns(self, value: Value) -> bool:
        """Whether `rewrite` should see this instruction."""
        raise NotImplementedError

    def rewrite(self, value: Value) -> Value | None:
        """Build what takes the place of `value`, control flow included, and return its result.

        Return `value` itself to keep it, or None if it leaves no result.
        """
        raise NotImplementedError

    def run(self) -> bool:
        """Returns whether anything was rewritten."""
        changed = False
        for block in self.function.blocks.copy():
            for value in block.body:
                if self.concerns(value):
                    self.rewrite_block(block)
                    changed = True
                    break
        if changed:
            apply_replacements(self.function)
        return changed

    def rewrite_block(self, block: Block) -> None:
        build = self.build
        body, terminator, successors = block.body, block.terminator, block.successors
        block.body = []
        block.successors = []
        build.enter(block)
        points, block.points = block.points, None
        homes: list[Block] = []
        for value in body:
            if points is not None:
                homes.append(build.block)
            resolve_arguments(value)
            build.position = value.position
            result = self.rewrite(value) if self.concerns(value) else value
            if result is value:
                build.append(value)
            else:
                value.replacement = result
        last = build.block
        last.terminator = terminator
        last.successors = successors
        if last is block:
            block.points = points
        else:
            if points is not None:
                share_out(body, points, homes, last)
            terminator.block = last
            for successor in successors:
                replace_predecessor(successor, block, last)


def rewrite(function: Function, rule: Callable[[Builder, Value], Value | None]) -> None:
    """Give each instruction to `rule`, which answers as `Rewriter.rewrite` does.

    This is for users' passes, as plain Python cannot extend a compiled class.
    """
    _ByRule(function, rule).run()


@final
class _ByRule(Rewriter):
    def __init__(self, function: Function, rule: Callable[[Builder, Value], Value | None]) -> None:
        super().__init__(function)
        self.rule = rule

    def concerns(self, value: Value) -> bool:
        return True

    def rewrite(self, value: Value) -> Value | None:
        return self.rule(self.build, value)
