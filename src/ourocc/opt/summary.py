"""What callers need to know about a function that has been optimised."""

from typing import final

from mypy_extensions import i64

from ourocc.codegen.target import Target
from ourocc.ir import ops, symbols
from ourocc.ir.values import Function, Value
from ourocc.opt.misalignment import cost_of_splitting


@final
class Summary:
    """Needs the dominators."""

    def __init__(self, function: Function, target: Target) -> None:
        self.cost: i64 = 0  # roughly, machine instructions
        self.frame = sum([address.slot.size for address in function.slots])
        self.can_be_copied = not function.returns_twice
        self.likes_own_frame = False
        self.is_reducible = True  # each cycle has one entry
        self.has_cycle = False
        self.makes_calls = False
        for label in function.labels:
            self.can_be_copied = self.can_be_copied and not label.has(symbols.USED)
        for block in function.blocks:
            self.cost += cost_of_splitting(block, target)
            for value in block.body:
                self.cost += cost_of(value)
                self.makes_calls = self.makes_calls or value.op == ops.CALL
                if value.op == ops.VA_START or value.op == ops.RESUME_CONTEXT:
                    self.can_be_copied = False
                elif value.op in (ops.ALLOCA, ops.FRAME_ADDRESS, ops.RETURN_ADDRESS):
                    self.likes_own_frame = True
            if block.terminator.op == ops.JUMP_INDIRECT:
                self.can_be_copied = False
            for successor in block.successors:
                if successor.order <= block.order:
                    self.has_cycle = True
                    self.is_reducible = self.is_reducible and successor.dominates(block)
            if len(block.successors) > 1:
                self.cost += len(block.successors) - 1


def cost_of(value: Value) -> i64:
    op = value.op
    if op == ops.CALL:
        return 1 + len(value.args)
    if op == ops.COPY or op == ops.FILL:
        return 4
    return 0 if op in (ops.TRUNC, ops.ZEXT, ops.OFFSET, ops.RESULT) else 1
