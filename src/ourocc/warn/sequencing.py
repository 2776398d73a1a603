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
    parts_of,
)
from ourocc.warn.spelling import name_in

_MOST_NODES: Final = 500  # of one expression; the rest is not looked at


@final
class _Accesses:
    def __init__(self) -> None:
        self.reads: list[Expression] = []
        self.writes: list[Expression] = []
        self.unsettled: list[Expression] = []  # the writes that no sequence point has followed

    def add(self, other: _Accesses) -> None:
        self.reads += other.reads
        self.writes += other.writes
        self.unsettled += other.unsettled


@final
class _Walk:
    def __init__(self, p: Parser) -> None:
        self.p = p
        self.room: i64 = _MOST_NODES
        self.reported: list[Expression] = []

    def accesses(self, node: Expression) -> _Accesses:
        self.room -= 1
        if self.room < 0 or isinstance(node, StatementExpression):
            return _Accesses()
        if isinstance(node, Assignment) or isinstance(node, Update):
            return self.of_store(node, node.target, parts_of(node)[1])
        if isinstance(node, AddressOf):
            return self.of_place(node.operand)
        if isinstance(node, (Name, Member, Dereference)):
            found = self.of_place(node)
            found.reads.append(node)
            return found
        parts = operands_of(node)
        if isinstance(node, Conditional) and isinstance(parts[0], IntegerConstant):
            return self.accesses(parts[1] if parts[0].value else parts[2])
        is_ordered = isinstance(node, Binary) and (
            node.operator == tok.COMMA or tok.AND_AND <= node.operator <= tok.OR_OR
        )
        if is_ordered or isinstance(node, Conditional):
            found = self.accesses(parts[0])
            found.unsettled = []
            for part in parts[1:]:
                found.add(self.accesses(part))
            return found
        if isinstance(node, CompoundLiteral):
            return _Accesses()
        found = self.unordered([self.accesses(part) for part in parts])
        if isinstance(node, Call) or isinstance(node, Intrinsic):
            found.unsettled = []
        return found

    def of_place(self, node: Expression) -> _Accesses:
        """What it takes to find an lvalue."""
        node = enclosing_object(node)
        if isinstance(node, Name):
            return _Accesses()
        return self.accesses(node.pointer if isinstance(node, Dereference) else node)

    def of_store(self, node: Expression, target: Expression, value: Expression) -> _Accesses:
        place = self.of_place(target)
        if isinstance(node, Update):
            place.reads.append(target)
        found = self.unordered([place, self.accesses(value)])
        self.compare([target], found.unsettled)
        found.writes.append(target)
        found.unsettled.append(target)
        return found

    def unordered(self, parts: list[_Accesses]) -> _Accesses:
        found = _Accesses()
        for part in parts:
            self.compare(part.writes, found.reads + found.writes)
            self.compare(found.writes, part.reads)
            found.add(part)
        return found

    def compare(self, writes: list[Expression], others: list[Expression]) -> None:
        for place in writes:
            if any([alike(place, other) for other in others]) and not _has_changes(place):
                if not any([alike(place, earlier) for earlier in self.reported]):
                    self.reported.append(place)
                    name = name_in(place)
                    what = f"'{name}'" if name else "this object"
                    self.p.warn(
                        "sequence-point", place.position, f"operation on {what} may be undefined"
                    )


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
            _Walk(p).accesses(node)
