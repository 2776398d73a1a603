"""Fixed sequences of instructions, which a target gives as assembly in place of an operation."""

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import GENERIC_SPACE, AsmOperand, InlineAsm
from ourocc.ir.types import VOID, Type
from ourocc.ir.values import Value


@final
class Snippet:
    """Operands are numbered as they are added, outputs first. It may read and write any memory."""

    def __init__(self, build: Builder) -> None:
        self.build = build
        self.operands: list[AsmOperand] = []
        self.arguments: list[Value] = []

    def output(self, constraint: str, type: Type, initial: Value | None = None) -> None:
        operand = AsmOperand(constraint, type, True)
        operand.is_read = initial is not None
        operand.is_early_clobber = initial is None
        self.operands.append(operand)
        if initial is not None:
            self.arguments.append(initial)

    def input(self, constraint: str, value: Value) -> None:
        self.operands.append(AsmOperand(constraint, value.type, False))
        self.arguments.append(value)

    def memory(self, address: Value, space: i64 = GENERIC_SPACE) -> None:
        operand = AsmOperand("m", VOID, False)
        operand.in_memory, operand.space = True, space
        self.operands.append(operand)
        self.arguments.append(address)

    def run(self, template: str, clobbers: list[str] | None = None) -> list[Value]:
        """Returns the outputs."""
        build = self.build
        statement = InlineAsm(template, self.operands, ["memory", "cc", *(clobbers or [])])
        assembly = build.assembly(statement, self.arguments)
        outputs = [operand for operand in self.operands if operand.is_output]
        return [build.result(assembly, index, each.type) for index, each in enumerate(outputs)]


def halves_of(build: Builder, pair: Value) -> list[Value]:
    word = build.pointer
    high = build.with_constant(ops.LSHR, pair, word.bits)
    return [build.resize(pair, word, False), build.resize(high, word, False)]


def joined(build: Builder, halves: list[Value], type: Type) -> Value:
    low, high = build.resize(halves[0], type, False), build.resize(halves[1], type, False)
    return build.binary(ops.OR, low, build.with_constant(ops.SHL, high, build.pointer.bits))
