"""The memory that each instruction reads or writes, and which of it is sure to be there."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.addresses import leaf_behind, origin_of, size_of_object, split_address
from ourocc.ir.bits import possible_bits
from ourocc.ir.builder import Builder
from ourocc.ir.details import GENERIC_SPACE, Shape
from ourocc.ir.lifetimes import begins_lifetime, marked_slot
from ourocc.ir.symbols import READ_ONLY, STRING_LITERAL
from ourocc.ir.values import Block, Function, Value, datum_of, resolve


@final
class Touch:
    def __init__(self, pointer: Value, displacement: int, size: int, alignment: i64, writes: bool):
        self.pointer = pointer
        self.displacement = displacement
        self.size = size
        self.alignment = alignment
        self.writes = writes

    def address(self, build: Builder) -> Value:
        return build.offset(resolve(self.pointer), self.displacement)

    def is_of_constant(self) -> bool:
        origin = origin_of(self.pointer)
        return origin.op == ops.GLOBAL and origin.symbol.has(READ_ONLY | STRING_LITERAL)

    def is_inside_object(self) -> bool:
        """Of a slot or a global. A masked index may not leave its table."""
        base, least = split_address(self.pointer)
        most = least = least + self.displacement
        if base.op == ops.OFFSET and self.is_of_constant() and possible_bits(base.args[1]) >= 0:
            base, most = base.args[0], most + possible_bits(base.args[1])
        return least >= 0 and most + self.size <= size_of_object(leaf_behind(base))


_NO_TOUCHES: Final[list[Touch]] = []


def touches_of(value: Value, function: Function) -> list[Touch]:
    """In order. Those of a callee or of assembly are their own affair."""
    op, args = value.op, value.args
    if op == ops.CALL:
        return _passed_by_value(value)
    if op == ops.RETURN:
        shape = function.signature.result
        return [_whole(args[0], shape, False)] if args and shape.is_aggregate else _NO_TOUCHES
    if not value.has(ops.TRANSFER | ops.ATOMIC_UPDATE) or value.access.space != GENERIC_SPACE:
        return _NO_TOUCHES
    alignment = value.access.alignment
    if op == ops.LOAD or op == ops.STORE:
        return [Touch(args[0], value.number, datum_of(value).type.size, alignment, op == ops.STORE)]
    if value.has(ops.ATOMIC_UPDATE):
        return [Touch(args[0], 0, value.type.size, alignment, True)]
    written = Touch(args[0], 0, value.number, alignment, True)
    return (
        [written]
        if op == ops.FILL
        else [Touch(args[1], 0, value.number, alignment, False), written]
    )


def _whole(address: Value, shape: Shape, writes: bool) -> Touch:
    return Touch(address, 0, shape.size, 1, writes)


def _passed_by_value(call: Value) -> list[Touch]:
    signature = call.site.signature
    first = 2 if signature.result.is_aggregate else 1
    touches = [
        _whole(call.args[first + index], shape, False)
        for index, shape in enumerate(signature.parameters)
        if shape.is_aggregate
    ]
    return [*touches, _whole(call.args[1], signature.result, True)] if first == 2 else touches


@final
class Exposure:
    """Finds the slots that a faulty access could involve, and the accesses that could be faulty.

    A slot is safe if every use of it is an access within its bounds and its lifetime. The blocks
    must be in order.
    """

    def __init__(self, function: Function) -> None:
        self.function = function
        self.exposed: set[Value] = set()
        self.doubtful: dict[Value, list[Touch]] = {}  # by instruction
        self.marks: list[Value] = []
        self.idle_marks: set[Value] = set()  # they begin a lifetime that cannot have ended
        self.bits: dict[Value, int] = {}  # for the sets of slots whose lifetime may have ended
        ended = self.ended_on_entry()
        for block in function.blocks:
            self.visit(block, ended.get(block, 0))

    def after(self, mark: Value, slot: Value, ended: int) -> int:
        bit = self.bits.setdefault(slot, 1 << len(self.bits))
        return ended & ~bit if begins_lifetime(mark) else ended | bit

    def ended_on_entry(self) -> dict[Block, int]:
        marks: dict[Block, list[Value]] = {}
        for block in self.function.blocks:
            for value in block.body:
                if marked_slot(value) is not None:
                    marks.setdefault(block, []).append(value)
        on_entry: dict[Block, int] = {}
        is_changing = bool(marks)
        while is_changing:
            is_changing = False
            for block in self.function.blocks:
                ended = on_entry.get(block, 0)
                for mark in marks.get(block, []):
                    ended = self.after(mark, mark.args[1], ended)
                for successor in block.successors:
                    known = on_entry.get(successor, 0)
                    if ended & ~known:
                        on_entry[successor] = known | ended
                        is_changing = is_changing or successor.order <= block.order
        return on_entry

    def visit(self, block: Block, ended: int) -> None:
        for value in [*block.phis, *block.body, block.terminator]:
            slot = marked_slot(value)
            if slot is not None:
                self.marks.append(value)
                before, ended = ended, self.after(value, slot, ended)
                if before == ended and begins_lifetime(value):
                    self.idle_marks.add(value)
            elif not ops.is_comparison(value.op):
                self.note_uses(value, ended)

    def note_uses(self, user: Value, ended: int) -> None:
        others = user.args[1:] if user.op == ops.OFFSET else user.args.copy()
        for touch in touches_of(user, self.function):
            has_ended = ended & self.bits.get(origin_of(touch.pointer), 0) != 0
            if touch.size == 0 or (touch.is_inside_object() and not has_ended):
                others.remove(touch.pointer)
            else:
                self.doubtful.setdefault(user, []).append(touch)
        for argument in others:
            origin = origin_of(argument)
            if origin.op == ops.SLOT:
                self.exposed.add(origin)
