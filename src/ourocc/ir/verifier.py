"""Checks the invariants that every pass may rely on and must keep."""

from typing import final

from ourocc.ir import ops
from ourocc.ir.details import Access, CallSite
from ourocc.ir.dominators import find_dominators
from ourocc.ir.text.printer import format_function
from ourocc.ir.types import F32, F64, I8, I32, Type, truth_of
from ourocc.ir.typings import has_its_typing
from ourocc.ir.values import Block, Function, Value


class MalformedIR(Exception):
    def __init__(self, message: str, rule: str = "", value: Value | None = None) -> None:
        super().__init__(message)
        self.rule = rule  # that `value` breaks
        self.value = value


def verify(function: Function) -> None:
    """Raise MalformedIR, with the function's text, at the first fault. Blocks get ordered."""
    _Verifier(function).run()


@final
class _Verifier:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.pointer = function.module.pointer
        self.slots = set(function.slots)
        self.places: dict[Value, int] = {parameter: -2 for parameter in function.parameters}

    def require(self, holds: bool, where: Block, value: Value, rule: str) -> None:
        if not holds:
            text = format_function(self.function)
            message = f"b{where.order}, {ops.NAMES[value.op]}: {rule}\n{text}"
            raise MalformedIR(message, rule, value)

    def run(self) -> None:
        function = self.function
        find_dominators(function)
        entry = function.entry
        self.require(not entry.predecessors, entry, entry.terminator, "the entry is jumped to")
        for block in function.blocks:
            self.check_edges(block)
            for phi in block.phis:
                self.places[phi] = -1
            for index, value in enumerate([*block.body, block.terminator]):
                self.require(value not in self.places, block, value, "it appears twice")
                self.places[value] = index
        for block in function.blocks:
            for phi in block.phis:
                self.check_phi(phi, block)
            for value in [*block.body, block.terminator]:
                self.require(value.block is block, block, value, "its block is wrong")
                in_place = value.has(ops.TERMINATOR) == (value is block.terminator)
                self.require(
                    in_place and not value.has(ops.LEAF | ops.ON_ENTRY),
                    block,
                    value,
                    "it is out of place",
                )
                for argument in value.args:
                    self.check_use(argument, value, block, self.places[value])
                self.require(self.is_well_typed(value), block, value, "the types are wrong")

    def check_edges(self, block: Block) -> None:
        end = block.terminator
        count = len(block.successors)
        self.require(block.is_terminated(), block, end, "the block has no terminator")
        self.require(len(set(block.successors)) == count, block, end, "two edges coincide")
        if end.op == ops.SWITCH:
            fits = count > 0 and all([case.successor < count for case in end.cases])
        elif end.op == ops.JUMP_INDIRECT or end.op == ops.ASM_GOTO:
            fits = all([len(successor.predecessors) == 1 for successor in block.successors])
        else:
            fits = count == (1 if end.op == ops.JUMP else 2 if end.op == ops.BRANCH else 0)
        self.require(fits, block, end, "the successors do not suit the terminator")
        weights = end.weights
        if weights is not None:
            fits = len(weights) == count and min(weights) >= 0
            self.require(fits, block, end, "the weights do not suit the successors")
        for successor in block.successors:
            self.require(block in successor.predecessors, block, end, "an edge is one-sided")
        for predecessor in block.predecessors:
            self.require(block in predecessor.successors, block, end, "an edge is one-sided")

    def check_phi(self, phi: Value, block: Block) -> None:
        self.require(phi.op == ops.PHI and phi.block is block, block, phi, "it is out of place")
        self.require(len(phi.args) == len(block.predecessors), block, phi, "wrong argument count")
        for argument, source in zip(phi.args, block.predecessors, strict=True):
            self.require(argument.type is phi.type, block, phi, "the types are wrong")
            self.check_use(argument, phi, source, len(source.body) + 1)

    def check_use(self, used: Value, user: Value, block: Block, place: int) -> None:
        self.require(used.replacement is None, block, user, "an argument was replaced")
        if ops.is_leaf(used.op):
            self.require(used.op != ops.SLOT or used in self.slots, block, user, "unknown slot")
            return
        self.require(used in self.places, block, user, "an argument is not in the function")
        reaches = self.places[used] < place if used.block is block else used.home.dominates(block)
        self.require(reaches, block, user, "an argument does not dominate its use")

    def is_well_typed(self, value: Value) -> bool:
        if not has_its_typing(value, self.pointer):
            return False
        types = [argument.type for argument in value.args]
        if value.has(ops.ACCESS):
            return isinstance(value.detail, Access)
        if value.has(ops.RESHAPES):
            return _has_its_shape(value.op, types[0], value.type, value.number)
        if value.op == ops.MASKED_STORE:
            return types[2].is_vector and types[1] is truth_of(types[2])
        if value.has(ops.MOVES_LANES):
            return _names_its_lanes(value)
        if value.op == ops.CALL and value.site.placement is None:
            return types == self.call_types(value.site)
        if value.op == ops.RETURN and types and self.function.placement is None:
            result = self.function.signature.result
            return types == [self.pointer if result.is_aggregate else result.type]
        return True

    def call_types(self, site: CallSite) -> list[Type]:
        signature = site.signature
        types = [self.pointer] * (2 if signature.result.is_aggregate else 1)
        types += [self.pointer if each.is_aggregate else each.type for each in signature.parameters]
        return types + [self.pointer] * signature.has_chain


def _has_its_shape(op: int, source: Type, to: Type, first: int) -> bool:
    if op in ops.JOINS:
        is_counted = to.lanes == 2 * source.lanes and first == 0
    elif op in ops.SUMS:
        is_counted = to.size == source.size and first == 0
    else:
        is_counted = 0 <= first <= source.lanes - to.lanes
    if not to.is_vector or not is_counted:
        return False
    if op == ops.PART or op == ops.JOIN:
        return to.lane is source.lane
    if op == ops.FLOAT_PART or op == ops.PACK_FLOATS:
        narrow, wide = (source, to) if op == ops.FLOAT_PART else (to, source)
        return narrow.lane in (I32, F32) and wide.lane is F64
    if op in ops.JOINS:
        return to.lane.is_integer and to.size == source.size
    return to.lane.is_integer and to.lane.size > source.lane.size


def _names_its_lanes(value: Value) -> bool:
    number, lanes = value.number, int(value.args[0].type.lanes)
    if value.op == ops.LOOK_UP:
        return value.type.lane is I8 and lanes % 16 == 0
    if value.op == ops.REDUCE:
        return number in ops.REDUCTIONS
    if value.op != ops.SHUFFLE:
        return 0 <= number < lanes
    return 0 <= number < 1 << 8 * lanes and max(number.to_bytes(lanes, "little")) < 2 * lanes
