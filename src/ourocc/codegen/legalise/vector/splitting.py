"""Splits the vectors that the target has no register for.

Each gets a slot, and each operation on it goes through the slot in the widest pieces that the
target can work on, down to single lanes. Scalar replacement then makes values of the pieces.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.codegen.legalise.vector.lanes import (
    by_forms,
    lane_of_result,
    masked_lanes,
    reduced,
    slot_for,
)
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.details import Access
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.types import (
    BASIC_VECTORS,
    I32X4,
    VOID,
    Type,
    integer_of_size,
    vector_of,
)
from ourocc.ir.values import Function, Value, datum_of

_WIDEST_PIECE: Final = 32  # no other forms are tried for what a longer register cannot do


def split_vectors(function: Function, target: Target) -> bool:
    """Returns whether there were any."""
    splitter = _Splitter(function, target)
    phis = [phi for block in function.blocks for phi in block.phis if splitter.lacks(phi.type)]
    for block in function.blocks:
        if block.terminator.op == ops.ASM_GOTO and splitter.concerns(block.terminator):
            raise _refusal(block.terminator)
    changed = splitter.run()
    for phi in phis:
        splitter.split_phi(phi)
    return changed or bool(phis)


def _refusal(value: Value) -> CompileError:
    if value.op in (ops.ASM, ops.ASM_GOTO, ops.RESULT):
        return CompileError(value.position, "impossible constraint in 'asm'")
    return CompileError(value.position, f"'{ops.NAMES[value.op]}' needs a register for its vector")


@final
class _Splitter(Rewriter):
    def __init__(self, function: Function, target: Target) -> None:
        super().__init__(function)
        self.target = target
        self.homes: dict[Value, Value] = {}
        self.spills: dict[Value, Value] = {}  # of the whole operands of the instruction in hand

    def lacks(self, type: Type) -> bool:
        return type.is_vector and type not in BASIC_VECTORS and type not in self.target.wide_vectors

    def concerns(self, value: Value) -> bool:
        size = value.type.size
        for argument in value.args:
            if argument.type.is_vector:
                if self.lacks(argument.type):
                    return True
                size = max(size, argument.type.size)
        if size > _WIDEST_PIECE and value.has(ops.PURE) and value.op != ops.SELECT:
            return self.lacks(value.type) or not self.target.supports(value)
        return self.lacks(value.type)

    def home(self, value: Value) -> Value:
        if value not in self.homes:
            self.homes[value] = slot_for(self.build, value.type)
        return self.homes[value]

    def split_phi(self, phi: Value) -> None:
        """By way of a second slot, as all of a block's phis read before any is set."""
        build, block = self.build, phi.home
        incoming = slot_for(build, phi.type)
        build.position = 0
        for source, argument in zip(block.predecessors, phi.args, strict=True):
            build.enter(source)
            self.put(incoming, argument)
        block.phis.remove(phi)
        body, block.body = block.body, []
        build.enter(block)
        build.copy(self.home(phi), incoming, phi.type.size, Access(incoming.slot.alignment))
        block.body += body

    def rewrite(self, value: Value) -> Value | None:
        build, op, args = self.build, value.op, value.args
        self.spills = {}
        if value.has(ops.SCALAR_ACCESS) and value.access.order == 0:
            self.transfer(value)
            return None
        if op == ops.MASKED_LOAD or op == ops.MASKED_STORE:
            for index, lane in enumerate(masked_lanes(build, value, self.lane)):
                self.store(self.home(value), index * lane.type.size, lane)
            return None
        if not value.has(ops.PURE):
            raise _refusal(value)
        if op == ops.EXTRACT:
            return self.lane(args[0], value.number)
        if op == ops.REDUCE:
            return reduced(build, value, self.lane)
        result = self.home(value)
        if op == ops.BITCAST or op == ops.INSERT:
            self.put(result, args[0])
            if op == ops.INSERT:
                self.store(result, value.number * args[1].type.size, args[1])
        elif op == ops.SELECT:
            self.choose(result, args[0], args[1], args[2])
        else:
            self.compute(value, result)
        return None if self.lacks(value.type) else self.load(result, 0, value.type)

    # Memory

    def load(self, slot: Value, offset: int, type: Type) -> Value:
        return self.build.load(type, slot, offset, _within(slot.slot.alignment, offset))

    def store(self, slot: Value, offset: int, value: Value) -> None:
        self.build.store(slot, offset, value, _within(slot.slot.alignment, offset))

    def piece(self, vector: Value, offset: int, type: Type) -> Value:
        if vector.op == ops.CONST or vector.op == ops.UNDEF:
            return self.build.constant(type, vector.number >> 8 * offset)
        if self.lacks(vector.type):
            return self.load(self.home(vector), offset, type)
        if vector not in self.spills:
            self.spills[vector] = slot_for(self.build, vector.type)
            self.store(self.spills[vector], 0, vector)
        return self.load(self.spills[vector], offset, type)

    def lane(self, vector: Value, index: int) -> Value:
        return self.piece(vector, index * vector.type.lane.size, vector.type.lane)

    def moves(self, type: Type) -> list[tuple[int, Type]]:
        """The offsets and types of its pieces, for copying."""
        wide = vector_of(type.lane, 16 // type.lane.size)
        if wide is None or self.lacks(wide) or not self.target.has(ops.XOR, I32X4):
            wide = None
        moves: list[tuple[int, Type]] = []
        offset = 0
        while offset < type.size:
            left = min(type.size - offset, self.target.word.size)
            part = integer_of_size(1 << int(left).bit_length() - 1)
            moves.append((offset, wide if wide is not None and offset + 16 <= type.size else part))
            offset += moves[-1][1].size
        return moves

    def put(self, slot: Value, value: Value) -> None:
        if not self.lacks(value.type):
            self.store(slot, 0, value)
        elif not value.has(ops.LEAF):
            self.build.copy(slot, self.home(value), value.type.size, Access(slot.slot.alignment))
        else:
            for offset, type in self.moves(value.type):
                self.store(slot, offset, self.piece(value, offset, type))

    def transfer(self, access: Value) -> None:
        build, vector, old = self.build, datum_of(access), access.access
        address = access.args[0]
        if old.is_plain and not vector.has(ops.LEAF):
            home, far = self.home(vector), build.offset(address, access.number)
            to, source = (home, far) if access.op == ops.LOAD else (far, home)
            build.copy(
                to, source, vector.type.size, Access(min(old.alignment, home.slot.alignment))
            )
            return
        for offset, type in self.moves(vector.type):
            alignment = _within(old.alignment, offset).alignment
            how = Access(alignment, 0, 0, 0, old.volatile, 0, old.space)
            if access.op == ops.STORE:
                build.store(address, access.number + offset, self.piece(vector, offset, type), how)
            else:
                part = build.load(type, address, access.number + offset, how)
                self.store(self.home(vector), offset, part)

    def choose(self, result: Value, condition: Value, first: Value, second: Value) -> None:
        for offset, type in self.moves(first.type):
            arms = self.piece(first, offset, type), self.piece(second, offset, type)
            self.store(result, offset, self.build.select(condition, arms[0], arms[1]))

    # Arithmetic

    def compute(self, value: Value, result: Value) -> None:
        index, lane = 0, value.type.lane
        while index < value.type.lanes:
            part = self.wide_piece(value, index, _WIDEST_PIECE) or self.wide_piece(value, index, 16)
            part = part or lane_of_result(self.build, value, index, self.lane)
            self.store(result, index * lane.size, part)
            index += part.type.lanes

    def wide_piece(self, value: Value, index: int, size: i64) -> Value | None:
        """The lanes from `index` on that fill so many bytes, if the target can do them at once."""
        build, count = self.build, size // value.type.lane.size
        if index + count > value.type.lanes or (
            value.has(ops.MOVES_LANES) and value.op != ops.SPLAT
        ):
            return None
        types = [
            vector_of(each.type.lane, count) or VOID if each.type.is_vector else each.type
            for each in [value, *value.args]
        ]
        if any([type is VOID or self.lacks(type) for type in types]):
            return None
        args = [
            self.piece(each, index * each.type.lane.size, type) if each.type.is_vector else each
            for each, type in zip(value.args, types[1:], strict=True)
        ]
        part = build.make(value.op, types[0], args, 0, None)
        part.flags = value.flags
        return by_forms(build, part, self.target)


def _within(alignment: i64, offset: int) -> Access:
    both = alignment | offset
    return Access(both & -both)
