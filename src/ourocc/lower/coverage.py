"""For -ftest-coverage: decides which lines have code. It builds nothing, so the IR is as ever."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir.builder import Builder
from ourocc.ir.source_marks import CHOICE, CODE, Mark, SourceMarks
from ourocc.ir.values import Value
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressOf,
    Asm,
    Assignment,
    Binary,
    Call,
    ComputedGoto,
    Declare,
    Dereference,
    Expression,
    FunctionDefinition,
    Goto,
    IntegerConstant,
    Intrinsic,
    Loop,
    Member,
    Return,
    Statement,
    Switch,
    Unary,
    Update,
)

_OPERATIONS: Final = (Assignment, Binary, Dereference, Intrinsic, Member, Unary, Update)


@final
class Marker:
    def __init__(self, build: Builder, definition: FunctionDefinition) -> None:
        self.build = build
        self.marks = SourceMarks(definition.body.end_position)
        self.has_return = False
        self.arguments: set[Expression] = set()  # whose last operation counts as part of the call
        build.function.module.source_marks[build.function.symbol] = self.marks
        self.code(definition.symbol.position)

    def code(self, position: i64, kind: i64 = CODE) -> None:
        if self.build.is_reachable:
            self.marks.add(self.build.block, Mark(kind, position))

    def choice(self, position: i64) -> None:
        self.code(position, CHOICE)

    def call(self, call: Value) -> None:
        self.marks.add(call.home, Mark(CODE, call.position, call))

    def expression(self, node: Expression) -> None:
        if isinstance(node, AddressOf) and _is_through_pointer(node.operand):
            self.code(node.position)
        elif isinstance(node, _OPERATIONS) and node not in self.arguments:
            self.code(node.position)

    def effect(self, node: Expression) -> None:
        """Before it is evaluated."""
        if isinstance(node, (Assignment, Call, Intrinsic, Update)):
            self.code(node.position)

    def statement(self, node: Statement) -> None:
        if isinstance(node, Return):
            self.has_return = True
            self.code(node.position)
        elif isinstance(node, Declare):
            symbol = node.symbol
            if symbol.kind == nodes.OBJECT and not symbol.is_static:
                if symbol.initialiser is not None or symbol.type.size == ty.VARIABLE:
                    self.code(node.position)
        elif isinstance(node, Loop):
            test = node.condition
            if node.tests_first and test is not None and not isinstance(test, IntegerConstant):
                self.code(node.position)
        elif isinstance(node, Switch):
            if not isinstance(node.value, IntegerConstant):
                self.code(node.position)
        elif isinstance(node, (Asm, ComputedGoto, Goto)):
            self.code(node.position)

    def end(self, is_void: bool) -> None:
        """The closing brace stands for the `return` of a function that has none."""
        if is_void and not self.has_return:
            self.code(self.marks.end_position)


def _is_through_pointer(node: Expression) -> bool:
    """A member whose address takes an addition."""
    return isinstance(node, Member) and isinstance(node.record, Dereference)
