"""Appends instructions to blocks, folding them as it goes.

After a terminator the builder has no block; whatever is built until the next `enter` goes into
one that nothing reaches, so callers need not check.
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.bindings import new_point
from ourocc.ir.cfg import add_edge
from ourocc.ir.details import Access, CallSite, Case, Cases, InlineAsm, Shape
from ourocc.ir.numbering import ValueTable
from ourocc.ir.rules.rewrite import rewrite
from ourocc.ir.symbols import CODE_LABEL, THREAD_LOCAL, Symbol
from ourocc.ir.types import I32, VOID, Type, truth_of
from ourocc.ir.values import Block, Function, Value


@final
class Builder:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.leaves = function.module.leaves
        self.pointer = function.module.pointer
        self.block = function.entry
        self.is_reachable = True  # false from a terminator to the next `enter`
        self.position: i64 = 0  # given to each new instruction
        self.point: i64 = 0  # with -g, lowering adds this to that
        self.table: ValueTable | None = None  # if set, equal computations are shared

    # Leaves

    def constant(self, type: Type, number: int) -> Value:
        """An integer, wrapped to the type; or a float or a vector, given by its bits."""
        return self.leaves.constant(type, number)

    def undefined(self, type: Type) -> Value:
        return self.leaves.undefined_of(type)

    def address_of(self, symbol: Symbol) -> Value:
        """A leaf, unless the symbol is thread-local."""
        leaf = self.leaves.address_of(symbol)
        return self.emit(ops.MATERIALIZE, leaf.type, [leaf]) if symbol.has(THREAD_LOCAL) else leaf

    def label_of(self, block: Block) -> Symbol:
        if block.label is None:
            block.label = self.function.module.anonymous(CODE_LABEL)
            self.function.labels.append(block.label)
        return block.label

    # Instructions in general

    def append(self, value: Value) -> Value:
        if not self.is_reachable:
            self.enter(self.function.new_block())
        value.block = self.block
        self.block.body.append(value)
        return value

    def make(self, op: i64, type: Type, args: list[Value], number: int, detail: object) -> Value:
        value = self.function.new_value(op, type, args)
        value.number = number
        value.detail = detail
        value.position = self.position | self.point
        return value

    def emit(
        self, op: i64, type: Type, args: list[Value], number: int = 0, detail: object = None
    ) -> Value:
        """Any instruction, just as it is given."""
        return self.append(self.make(op, type, args, number, detail))

    def compute(
        self, op: i64, type: Type, args: list[Value], number: int = 0, flags: i64 = 0
    ) -> Value:
        """A pure operation, or something simpler that equals it."""
        value = self.make(op, type, args, number, None)
        value.flags = flags
        return self.simplified(value)

    def simplified(self, value: Value) -> Value:
        """Append the pure `value`, unless something simpler or earlier equals it."""
        simpler = rewrite(self, value)
        if simpler is not None:
            return simpler
        if self.table is not None:
            earlier = self.table.find_or_add(value, self.block)
            if earlier is not None:
                return earlier
        return self.append(value)

    # Arithmetic

    def unary(self, op: i64, operand: Value) -> Value:
        return self.compute(op, operand.type, [operand])

    def binary(self, op: i64, left: Value, right: Value, flags: i64 = 0) -> Value:
        return self.compute(op, left.type, [left, right], 0, flags)

    def with_constant(self, op: i64, left: Value, number: int) -> Value:
        """`binary` or `test`, with a constant on the right."""
        right = self.constant(I32 if ops.has(op, ops.TAKES_COUNT) else left.type, number)
        return self.test(op, left, right) if ops.is_test(op) else self.binary(op, left, right)

    def test(self, op: i64, left: Value, right: Value, flags: i64 = 0) -> Value:
        return self.compute(op, truth_of(left.type), [left, right], 0, flags)

    def convert(self, op: i64, operand: Value, type: Type) -> Value:
        return operand if operand.type is type else self.compute(op, type, [operand])

    def resize(self, operand: Value, type: Type, signed: bool) -> Value:
        """An integer, extended or truncated to `type`."""
        if type.bits < operand.type.bits:
            return self.convert(ops.TRUNC, operand, type)
        return self.convert(ops.SEXT if signed else ops.ZEXT, operand, type)

    def select(self, condition: Value, if_nonzero: Value, if_zero: Value) -> Value:
        return self.compute(ops.SELECT, if_nonzero.type, [condition, if_nonzero, if_zero])

    def offset(self, pointer: Value, distance: int) -> Value:
        return pointer if distance == 0 else self.with_constant(ops.OFFSET, pointer, distance)

    def repeated_byte(self, byte: Value, type: Type) -> Value:
        """An integer, or for a constant byte any type, with `byte` in each of its bytes."""
        ones = type.mask // 255
        if byte.op == ops.CONST:
            return self.constant(type, ones * (byte.number & 255))
        return self.with_constant(ops.MUL, self.resize(byte, type, False), ones)

    # Memory

    def load(self, type: Type, address: Value, displacement: int, access: Access) -> Value:
        return self.append(
            absorb_offset(self.make(ops.LOAD, type, [address], displacement, access))
        )

    def store(self, address: Value, displacement: int, value: Value, access: Access) -> None:
        store = self.make(ops.STORE, VOID, [address, value], displacement, access)
        self.append(absorb_offset(store))

    def copy(self, to: Value, source: Value, size: int, access: Access) -> None:
        if size:
            self.emit(ops.COPY, VOID, [to, source], size, access)

    def fill(self, to: Value, byte: Value, size: int, access: Access) -> None:
        if size:
            self.emit(ops.FILL, VOID, [to, byte], size, access)

    # Calls

    def call(self, callee: Value, arguments: list[Value], site: CallSite) -> Value:
        """`arguments` begins with where the result goes, if that is an aggregate."""
        return self.emit(ops.CALL, site.signature.result.type, [callee, *arguments], 0, site)

    def assembly(self, statement: InlineAsm, arguments: list[Value]) -> Value:
        return self.emit(ops.ASM, VOID, arguments, 0, statement)

    def result(self, of: Value, index: int, type: Type) -> Value:
        return self.emit(ops.RESULT, type, [of], index)

    def next_variadic(self, va_list: Value, shape: Shape) -> Value:
        """The address of the next variadic argument."""
        return self.emit(ops.VA_ARG, self.pointer, [va_list], 0, shape)

    # Control

    def enter(self, block: Block) -> None:
        self.block = block
        self.is_reachable = True
        if self.point:
            self.point = new_point(self.function, block, self.function.points[0].activation)

    def terminate(
        self,
        op: i64,
        args: list[Value],
        successors: list[Block],
        number: int = 0,
        detail: object = None,
    ) -> Value:
        """End the block. `successors` must all differ."""
        terminator = self.make(op, VOID, args, number, detail)
        if not self.is_reachable:
            self.enter(self.function.new_block())
        terminator.block = self.block
        self.block.terminator = terminator
        for successor in successors:
            add_edge(self.block, successor)
        self.is_reachable = False
        return terminator

    def jump(self, to: Block) -> None:
        if self.is_reachable:
            self.terminate(ops.JUMP, [], [to])

    def branch(
        self, condition: Value, if_nonzero: Block, if_zero: Block, weights: list[int] | None = None
    ) -> None:
        if condition.op == ops.CONST or if_nonzero is if_zero:
            self.jump(if_zero if condition.is_constant(0) else if_nonzero)
        elif self.is_reachable:
            self.terminate(ops.BRANCH, [condition], [if_nonzero, if_zero], 0, weights)

    def switch(
        self,
        value: Value,
        cases: list[tuple[int, int, Block]],
        default: Block,
        weights: dict[Block, int] | None = None,
    ) -> None:
        """Each case is (low, high, block): signed or unsigned numbers, in any order."""
        type = value.type
        successors = {default: 0}
        ranges: list[tuple[int, int, int]] = []
        for low, high, block in cases:
            successor = successors.setdefault(block, len(successors))
            low, high = type.wrap(low), type.wrap(high)
            if low > high:  # an unsigned range across the sign bit
                ranges.append((low, type.largest, successor))
                low = type.smallest
            ranges.append((low, high, successor))
        if len(successors) == 1:
            self.jump(default)
            return
        table = Cases([Case(low, high, successor) for low, high, successor in sorted(ranges)])
        if weights is not None:
            table.weights = [weights.get(block, 0) for block in successors]
        self.terminate(ops.SWITCH, [value], list(successors), 0, table)

    def return_(self, result: Value | None) -> None:
        """With no result, a function that has one returns an undefined value."""
        self.terminate(ops.RETURN, [] if result is None else [result], [])

    def unreachable(self) -> None:
        self.terminate(ops.UNREACHABLE, [], [])


def absorb_offset(access: Value) -> Value:
    """Move a constant part of a load's or a store's address into its displacement."""
    address = access.args[0]
    if address.op == ops.OFFSET and address.args[1].op == ops.CONST:
        access.number = address.type.wrap(access.number + address.args[1].number)
        access.args[0] = address.args[0]
    return access
