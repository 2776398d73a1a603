"""Marks where each variable's block is entered and left, so that ASan finds a use after scope.

A way in that lacked its mark would bring a false report, so every label has those of the blocks
that a jump to it may enter. A way out may go unmarked, as a computed `goto` does. A `longjmp`
needs none, since ASan then clears the shadow of the whole stack.
"""

from __future__ import annotations

from typing import final

from ourocc.ir import ops
from ourocc.ir.lifetimes import mark_lifetime
from ourocc.ir.values import Value
from ourocc.lower.state import Lowering, Place
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Compound, If, Label, Loop, Statement, Switch


@final
class Lifetimes:
    def __init__(self) -> None:
        self.open: list[tuple[Compound, list[Value]]] = []  # with their slots, outermost first
        self.holders: dict[Statement, Compound] = {}  # the block around each block and label
        self.switches: dict[Label, Compound] = {}  # the block around each case's `switch`

    def enter(self, f: Lowering, block: Compound) -> None:
        if block not in self.holders:  # the function's body, or a statement expression's
            if self.open:
                self.holders[block] = self.open[-1][0]
            self.find_holders(block)
        slots: list[Value] = []
        for symbol in block.symbols:
            home, type = symbol.home, symbol.type
            may_be_pointed_to = symbol.is_address_taken or type.is_aggregate
            if symbol.kind == nodes.OBJECT and may_be_pointed_to and isinstance(home, Place):
                address = home.address
                if type.size != ty.VARIABLE and address is not None and address.op == ops.SLOT:
                    slots.append(address)
        self.open.append((block, slots))
        _mark(f, slots, True)

    def find_holders(self, root: Compound) -> None:
        pending: list[tuple[Statement | None, Compound]] = [(s, root) for s in root.statements]
        while pending:
            node, holder = pending.pop()
            if isinstance(node, Label):
                self.holders[node] = holder
            elif isinstance(node, Compound):
                self.holders[node] = holder
                pending += [(each, node) for each in node.statements]
            elif isinstance(node, If):
                pending += [(each, holder) for each in node.branches]
                pending.append((node.otherwise, holder))
            elif isinstance(node, Loop):
                pending += [(node.body, holder), (node.next, holder), (node.exit, holder)]
            elif isinstance(node, Switch):
                pending += [(node.body, holder), (node.exit, holder)]
                for case in node.cases + ([] if node.default is None else [node.default]):
                    self.switches[case] = holder

    def leave(self, f: Lowering) -> None:
        _mark(f, self.open.pop()[1], False)

    def land(self, f: Lowering, label: Label) -> None:
        outside = self.switches.get(label) or self.open[0][0]
        for block, slots in reversed(self.open):
            if block is outside:
                break
            _mark(f, slots, True)

    def jump(self, f: Lowering, label: Label) -> None:
        around: set[Compound] = set()
        holder = self.holders.get(label)
        while holder is not None:
            around.add(holder)
            holder = self.holders.get(holder)
        for block, slots in reversed(self.open):
            if block in around or not around:
                break
            _mark(f, slots, False)

    def leave_all(self, f: Lowering) -> None:
        """On return, since the function may be inlined."""
        for _, slots in reversed(self.open):
            _mark(f, slots, False)


def _mark(f: Lowering, slots: list[Value], is_alive: bool) -> None:
    for address in slots if f.build.is_reachable else []:
        mark_lifetime(f.build, address, is_alive)
