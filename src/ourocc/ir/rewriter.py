"""The frame of a pass that replaces instructions with sequences of others."""

from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements, position_in
from ourocc.ir.values import Block, Function, Value, resolve_arguments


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
        for value in body:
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
        if last is not block:
            terminator.block = last
            for successor in successors:
                successor.predecessors[position_in(successor.predecessors, block)] = last
