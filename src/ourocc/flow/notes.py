"""What lowering jots down beside a function's IR, so that a warning can speak of the source."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from ourocc.flow.triage import Triage
from ourocc.ir import ops
from ourocc.ir.details import Scope
from ourocc.ir.values import Block, Function, Value
from ourocc.tree.nodes import (
    PARAMETER,
    AddressOf,
    Binary,
    Call,
    Conversion,
    Dereference,
    Expression,
    FunctionDefinition,
    Member,
    Name,
    Statement,
    Symbol,
)
from ourocc.tree.types import ARRAY, RESTRICT, VECTOR, Signature, Type

# These follow variables by name.
NEED_NAMES: Final = (
    "dangling-pointer",
    "maybe-uninitialized",
    "null-dereference",
    "uninitialized",
    "use-after-free",
)
# These may find something in a function that triage passes over.
NEED_EVERY_FUNCTION: Final = (
    *NEED_NAMES,
    "array-bounds",
    "clobbered",
    "format-overflow",
    "format-truncation",
    "infinite-recursion",
    "nonnull",
    "restrict",
    "string-compare",
)


@final
@mypyc_attr(acyclic=True)
class Sighting:
    """An expression, and a value that it led to. Later instructions have ids from `moment`."""

    def __init__(self, node: Expression, value: Value, block: Block, moment: i64) -> None:
        self.node = node
        self.value = value
        self.block = block
        self.moment = moment
        self.is_address_only = False  # of a subscript: nothing is read or written there
        self.is_described = False  # of a call: its callee's declaration says what it does


@final
class Notes:
    """Each list of sightings is in the order of lowering."""

    def __init__(self, definition: FunctionDefinition, function: Function, is_full: bool) -> None:
        self.definition = definition
        self.function = function
        self.is_full = is_full  # or else reads and tests are left out
        self.triage = Triage()
        self.reads: list[Sighting] = []  # a local scalar's name, and its value
        self.subscripts: list[Sighting] = []  # an element of an array, and its distance in bytes
        self.places: list[Sighting] = []  # any dereference, and its address
        self.members: list[Sighting] = []  # the address of a member or a row that is an array
        self.calls: list[Sighting] = []
        self.tests: list[Sighting] = []  # what a branch is about to test against zero
        self.returns: list[Sighting] = []  # of pointers, with the RETURN
        self.left_out: list[Statement] = []  # which cannot be reached, and so have no IR
        self.inspected: list[Value] = []  # slots that are in memory only for a debugger's sake
        self.settled: list[Value] = []  # more of those, which are set only where they are declared
        self.objects: dict[Value, Symbol] = {}  # the other slots that hold variables
        self.variable_arrays: dict[Value, Symbol] = {}  # by their ALLOCAs
        self.scope_ends: dict[Scope, int] = {}  # the moment at which each block is left

    def add(self, to: list[Sighting], node: Expression, value: Value, block: Block) -> None:
        to.append(Sighting(node, value, block, self.function.value_count))

    def add_slot(self, slot: Value, variable: Symbol, is_inspected: bool) -> None:
        if not is_inspected:
            self.objects[slot] = variable
        elif variable.is_modified:
            self.inspected.append(slot)
        else:
            self.settled.append(slot)

    def add_variable_array(self, allocation: Value, variable: Symbol) -> None:
        self.variable_arrays[allocation] = variable
        self.triage.loose_addresses += 1

    def add_call(self, node: Call, call: Value) -> None:
        self.add(self.calls, node, call, call.home)
        self.calls[-1].is_described = _is_described(node)
        self.triage.see_call(node)

    def add_return(self, node: Expression, exit: Block) -> None:
        self.add(self.returns, node, exit.terminator, exit)
        self.triage.trusts_pointers = True

    def add_place(self, node: Dereference, address: Value, block: Block) -> None:
        self.add(self.places, node, address, block)
        if isinstance(node.pointer, Conversion):
            self.triage.see_cast_access(node.pointer, node.type.size)

    def postpone_place(self, moment: i64, block: Block) -> None:
        """A sanitiser's check, begun at this moment, has come between a place and its access."""
        if self.places and self.places[-1].moment == moment:
            self.places[-1].block, self.places[-1].moment = block, self.function.value_count

    def add_read(self, name: Name, value: Value, block: Block) -> None:
        symbol = name.symbol
        if self.is_full and not symbol.is_static and name.type.kind != VECTOR:
            # What the caller gave is set, and is no address of this call's.
            if symbol.kind != PARAMETER or symbol.is_modified:
                self.add(self.reads, name, value, block)

    def add_element(self, node: Dereference, array: Type, distance: Value, block: Block) -> None:
        """Of `*(&array + distance)`."""
        if array.kind != ARRAY or node.type.size <= 0 or array.base.size != node.type.size:
            return
        if distance.op != ops.CONST or not 0 <= distance.number < array.size:
            self.add(self.subscripts, node, distance, block)
            self.triage.is_suspect = self.triage.is_suspect or distance.op == ops.CONST

    def add_address(self, node: Expression, address: Value, block: Block) -> None:
        """Of `&node`, or of the array `node` as it decays."""
        if node.type.kind == ARRAY and (isinstance(node, Member) or _is_row(node)):
            self.add(self.members, node, address, block)
        self.triage.see_address(node)
        if self.subscripts and self.subscripts[-1].node is node:
            self.subscripts[-1].is_address_only = True
            pointer = node.pointer if isinstance(node, Dereference) else None
            if isinstance(pointer, Binary) and isinstance(pointer.left, AddressOf):
                self.add_row(pointer.left.operand)
        elif isinstance(node, Dereference) and isinstance(node.pointer, Binary):
            if isinstance(node.pointer.left, AddressOf):
                self.add_row(node.pointer.left.operand)

    def add_row(self, node: Expression) -> None:
        """`&a[n][0]` is a fair way to write the end of `a`."""
        for sighting in self.subscripts[-2:]:
            sighting.is_address_only = sighting.is_address_only or sighting.node is node


def _is_described(call: Call) -> bool:
    symbol, signature = call.function(), call.callee.type.base.function
    if symbol is not None and (symbol.attributes is not None or symbol.builtin != ""):
        return True
    return signature.attributes is not None or has_restricted(signature)


def has_restricted(signature: Signature) -> bool:
    for type in signature.parameters:
        if type.qualifiers & RESTRICT:
            return True
    return False


def _is_row(node: Expression) -> bool:
    pointer = node.pointer if isinstance(node, Dereference) else None
    pointer = pointer.left if isinstance(pointer, Binary) else pointer
    return isinstance(pointer, AddressOf) and pointer.operand.type.kind == ARRAY
