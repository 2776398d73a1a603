"""-Wsequence-point: an object that is changed and used with no order between the two."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree.nodes import (
    AddressOf,
    Assignment,
    Binary,
    Call,
    CompoundLiteral,
    Conditional,
    Dereference,
    Expression,
    IntegerConstant,
    Intrinsic,
    Member,
    Name,
    StatementExpression,
    Update,
)
from ourocc.tree.queries import (
    alike,
    enclosing_object,
    has_side_effects,
    operands_of,
)
from ourocc.warn.spelling import name_in

_MOST_NODES: Final = 500  # of one expression; the rest is not looked at


@final
class _Walk:
    """The accesses of a subexpression are those that its visit adds to the ends of the lists."""

    def __init__(self, p: Parser) -> None:
        self.p = p
        self.room: i64 = _MOST_NODES
        self.reads: list[Expression] = []
        self.writes: list[Expression] = []
        self.unsettled: list[Expression] = []  # the writes that no sequence point has followed
        self.reported: list[Expression] = []

    def visit(self, node: Expression) -> None:
        self.room -= 1
        if self.room < 0 or isinstance(
            node, (IntegerConstant, StatementExpression, CompoundLiteral)
        ):
            return
        if isinstance(node, Assignment):
            self.visit_store(node, node.target, node.value)
        elif isinstance(node, Update):
            self.visit_store(node, node.target, node.operand)
        elif isinstance(node, AddressOf):
            self.visit_place(node.operand)
        elif isinstance(node, (Name, Member, Dereference)):
            self.visit_place(node)
            self.reads.append(node)
        else:
            self.visit_operation(node, operands_of(node))

    def visit_operation(self, node: Expression, parts: list[Expression]) -> None:
        unsettled: i64 = len(self.unsettled)
        is_ordered = isinstance(node, Binary) and (
            node.operator == tok.COMMA or tok.AND_AND <= node.operator <= tok.OR_OR
        )
        if isinstance(node, Conditional) and isinstance(parts[0], IntegerConstant):
            self.visit(parts[1] if parts[0].value else parts[2])
        elif is_ordered or isinstance(node, Conditional):
            self.visit(parts[0])
            self.settle(unsettled)
            for part in parts[1:]:
                self.visit(part)
        else:
            reads: i64 = len(self.reads)
            writes: i64 = len(self.writes)
            for part in parts:
                self.visit_unordered(part, reads, writes)
            if isinstance(node, Call) or isinstance(node, Intrinsic):
                self.settle(unsettled)

    def settle(self, start: i64) -> None:
        while len(self.unsettled) > start:
            self.unsettled.pop()

    def visit_place(self, node: Expression) -> None:
        """What it takes to find an lvalue."""
        node = enclosing_object(node)
        if not isinstance(node, Name):
            self.visit(node.pointer if isinstance(node, Dereference) else node)

    def visit_store(self, node: Expression, target: Expression, value: Expression) -> None:
        reads: i64 = len(self.reads)
        writes: i64 = len(self.writes)
        unsettled: i64 = len(self.unsettled)
        self.visit_place(target)
        if isinstance(node, Update):
            self.reads.append(target)
        self.visit_unordered(value, reads, writes)
        if len(self.unsettled) > unsettled:
            self.compare([target], self.unsettled[unsettled:])
        self.writes.append(target)
        self.unsettled.append(target)

    def visit_unordered(self, node: Expression, first_read: i64, first_write: i64) -> None:
        """It has no order with the accesses from these on."""
        reads: i64 = len(self.reads)
        writes: i64 = len(self.writes)
        self.visit(node)
        if len(self.writes) > first_write and (reads > first_read or writes > first_write):
            earlier = self.writes[first_write:writes]
            self.compare(self.writes[writes:], self.reads[first_read:reads] + earlier)
            self.compare(earlier, self.reads[reads:])

    def compare(self, writes: list[Expression], others: list[Expression]) -> None:
        for place in writes:
            if _is_among(place, others) and not _has_changes(place):
                if not _is_among(place, self.reported):
                    self.reported.append(place)
                    name = name_in(place)
                    what = f"'{name}'" if name else "this object"
                    self.p.warn(
                        "sequence-point", place.position, f"operation on {what} may be undefined"
                    )


def _is_among(place: Expression, others: list[Expression]) -> bool:
    for other in others:
        if alike(place, other):
            return True
    return False


def _has_changes(place: Expression) -> bool:
    """Then two that are written alike are different objects. Temporaries are ours."""
    if isinstance(place, Name):
        return not place.symbol.name
    return has_side_effects(AddressOf(place.type, place.position, place))


def check_sequencing(p: Parser, node: Expression) -> None:
    """Of a full expression."""
    stores, p.stores = p.stores, 0
    if stores > int(isinstance(node, Assignment) or isinstance(node, Update)):
        if p.diagnostics.is_enabled("sequence-point") and not p.unevaluated:
            _Walk(p).visit(node)
