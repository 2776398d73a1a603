"""Rewrites each operation that the target lacks in terms of others, or of a library call.

What a rewrite builds may itself be unsupported, so the pass repeats until nothing changes.
"""

from typing import final

from ourocc.base.settings import Settings
from ourocc.codegen.legalise import atomics, crowded_asm, floating, integers, memory
from ourocc.codegen.legalise.division import divide_by_constant
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.values import Function, Value


@final
class OperationLegaliser(Rewriter):
    def __init__(self, function: Function, target: Target, settings: Settings) -> None:
        super().__init__(function)
        self.target = target
        self.settings = settings
        self.loaded_pieces: dict[Value, list[Value]] = {}

    def concerns(self, value: Value) -> bool:
        op = value.op
        if op == ops.COPY or op == ops.FILL:
            module = self.function.module
            return not memory.is_left_to_target(value, self.target, self.settings, module)
        if op == ops.MASKED_LOAD or op == ops.MASKED_STORE:
            return not self.target.can_mask(value.args[1].type)
        if op == ops.ASM:
            return crowded_asm.is_crowded(value, self.target)
        if op == ops.RESULT:
            return crowded_asm.has_moved(value)
        if ops.has(op, ops.DIVISION) and self.has_cheaper_division(value):
            return True
        return self.is_misaligned(value) or not self.target.supports(value)

    def is_misaligned(self, value: Value) -> bool:
        is_access = value.op == ops.LOAD or value.op == ops.STORE
        target = self.target
        return is_access and target.needs_alignment and memory.is_misaligned(value, target.word)

    def has_cheaper_division(self, value: Value) -> bool:
        type, divisor = value.type, value.args[1]
        if divisor.op != ops.CONST or not type.is_integer or -1 <= divisor.number <= 1:
            return False
        magnitude = abs(divisor.number)
        is_signed = value.op == ops.SDIV or value.op == ops.SREM
        if magnitude & (magnitude - 1) == 0 and (is_signed or divisor.number > 0):
            return type.size >= 4
        return 4 <= type.size <= self.target.word.size and not self.settings.for_size

    def rewrite(self, value: Value) -> Value | None:
        build, op = self.build, value.op
        if op == ops.COPY or op == ops.FILL:
            memory.expand_block_operation(build, value, self.target, self.settings)
            return None
        if op == ops.ASM:
            return crowded_asm.move_operands_to_memory(build, value)
        if op == ops.RESULT:
            return crowded_asm.load_result(build, value)
        if op == ops.MASKED_LOAD or op == ops.MASKED_STORE:
            return _by_lanes(build, value, self.target)
        if self.is_misaligned(value):
            return memory.split_misaligned(build, value, self.loaded_pieces)
        is_on_memory = value.has(ops.ACCESS)
        if is_on_memory or op == ops.SINT_TO_FLOAT or op == ops.FLOAT_TO_SINT:
            expansion = self.target.expand(build, value)
            if expansion is not value:
                return expansion
        if is_on_memory:
            return atomics.expand(build, value, self.target)
        if op == ops.SELECT:
            return integers.select_by_branching(build, value.args[0], value.args[1], value.args[2])
        operand = value.args[0].type
        if operand.is_vector or value.type.is_vector:
            return _by_lanes(build, value, self.target)
        if operand.is_float or value.type.is_float:
            return floating.expand(build, value)
        if ops.has(op, ops.DIVISION) and self.has_cheaper_division(value):
            return divide_by_constant(build, op, value.args[0], value.args[1].number)
        return integers.expand(build, value, self.target.word)


def legalise_operations(function: Function, target: Target, settings: Settings) -> bool:
    """Returns whether anything was rewritten."""
    legaliser = OperationLegaliser(function, target, settings)
    changed = False
    while legaliser.run():
        changed = True
    return changed


def _by_lanes(build: Builder, value: Value, target: Target) -> Value | None:
    from ourocc.codegen.legalise.vector.lanes import expand  # it is slow to load

    return expand(build, value, target)
