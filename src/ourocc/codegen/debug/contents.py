"""What each register and spill slot holds, as allocated code runs.

Allocation says where a value is while it is needed. It stays there, and wherever it has been
copied to, until a step overwrites it. A value is known by the number of its virtual register, and a
place is a physical register or the base of a slot.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, REGISTER, WRITE, Operand
from ourocc.codegen.machine import CALL, COPY, FIRST_SLOT, NOTHING, SWAP, Step

NOWHERE: Final = -1

_CAPACITY: Final = 96  # past it the oldest holding gives way, so that a step's cost is bounded
_PLACE_SHIFT: Final = 40
_SIZE_SHIFT: Final = 32
_WIDEST_KEPT: Final = 8  # a callee may keep only the low part of a vector register


def holding(number: i64, size: i64, place: i64) -> i64:
    """The fact that a value is in a place, as one integer."""
    return place << _PLACE_SHIFT | size << _SIZE_SHIFT | number


def bit_of(number: i64) -> i64:
    """For masks of values or of slots, in which several may share a bit."""
    one: i64 = 1
    return one << (number if number >= 0 else -number) % 62


def _number(held: i64) -> i64:
    return held & 0xFFFFFFFF


def _size(held: i64) -> i64:
    return held >> _SIZE_SHIFT & 0xFF


def _place(operand: Operand) -> i64:
    is_slot = operand.kind == MEMORY and operand.register <= FIRST_SLOT
    return operand.register if is_slot or operand.kind == REGISTER else NOWHERE


@final
class Writes:
    """The places that some steps overwrite."""

    def __init__(self) -> None:
        self.registers: i64 = 0
        self.slots: i64 = 0
        self.has_call = False

    def clear(self) -> None:
        self.registers = self.slots = 0
        self.has_call = False

    def add(self, step: Step) -> None:
        if step.kind == NOTHING:
            return
        self.registers |= step.writes
        self.has_call = self.has_call or step.kind == CALL
        roles = step.roles
        for operand in step.operands:
            if roles & WRITE or step.kind == SWAP:
                place = _place(operand)
                if place <= FIRST_SLOT:
                    self.slots |= bit_of(place)
                elif 0 <= place < 63:
                    self.registers |= 1 << place
            roles >>= 2

    def absorb(self, other: "Writes") -> None:
        self.registers |= other.registers
        self.slots |= other.slots
        self.has_call = self.has_call or other.has_call

    def spoils(self, held: i64) -> bool:
        place = held >> _PLACE_SHIFT
        if place < 0:
            return self.slots & bit_of(place) != 0
        return self.registers >> place & 1 != 0 or (self.has_call and _size(held) > _WIDEST_KEPT)


@final
class Contents:
    def __init__(self) -> None:
        self.held = vec[i64]([0] * _CAPACITY)  # oldest first
        self.count: i64 = 0
        self.changed: i64 = 0  # the mask of the values that have come or gone
        self.writes = Writes()

    def find(self, number: i64) -> i64:
        """The place that has had the value longest."""
        for index in range(self.count):
            if _number(self.held[index]) == number:
                return self.held[index] >> _PLACE_SHIFT
        return NOWHERE

    def add(self, held: i64) -> None:
        for index in range(self.count):
            if self.held[index] == held:
                return
        if self.count == _CAPACITY:
            self.changed |= bit_of(_number(self.held[0]))
            self.count -= 1
            for index in range(self.count):
                self.held[index] = self.held[index + 1]
        self.held[self.count] = held
        self.count += 1
        self.changed |= bit_of(_number(held))

    def remove(self, writes: Writes) -> None:
        kept: i64 = 0
        for index in range(self.count):
            held = self.held[index]
            if writes.spoils(held):
                self.changed |= bit_of(_number(held))
            else:
                self.held[kept] = held
                kept += 1
        self.count = kept

    def run(self, step: Step) -> None:
        source, to = NOWHERE, NOWHERE
        if step.kind == COPY:
            source, to = _place(step.operands[0]), _place(step.operands[1])
            if source == to:
                return
        writes = self.writes
        writes.clear()
        writes.add(step)
        if writes.registers or writes.slots:
            self.remove(writes)
        is_whole = step.kind == COPY and not step.operands[0].value and not step.operands[1].value
        if is_whole and source != NOWHERE and to != NOWHERE and to < 63:
            for index in range(self.count):
                held = self.held[index]
                if held >> _PLACE_SHIFT == source and _size(held) <= step.number:
                    self.add(holding(_number(held), _size(held), to))

    def saved(self) -> vec[i64]:
        return self.held[: self.count]

    def restore(self, saved: vec[i64]) -> None:
        self.count = len(saved)
        for index in range(self.count):
            self.held[index] = saved[index]

    def keep_shared_with(self, other: vec[i64]) -> None:
        kept: i64 = 0
        for index in range(self.count):
            if self.held[index] in other:
                self.held[kept] = self.held[index]
                kept += 1
        self.count = kept
