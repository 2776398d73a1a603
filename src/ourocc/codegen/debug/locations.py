"""Tells a debugger how to get a value: from where it is, from what it was computed of, or from
the caller's record of the call.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.codegen.debug.contents import NOWHERE, Contents, bit_of
from ourocc.codegen.debug.sections import Location
from ourocc.codegen.debug.unit import DebugUnit
from ourocc.codegen.machine import FIRST_SLOT
from ourocc.codegen.selection import Selection
from ourocc.dwarf import constants as dw
from ourocc.dwarf.leb128 import encoded
from ourocc.ir import ops
from ourocc.ir.bindings import DEEPEST_FORMULA, is_formula
from ourocc.ir.details import Slot
from ourocc.ir.symbols import CODE_LABEL, MUST_TAIL, THREAD_LOCAL
from ourocc.ir.values import Function, Value, resolve

if TYPE_CHECKING:
    from ourocc.codegen.emission import Emitter

_OPERATORS: Final = {
    ops.ADD: dw.OP_PLUS,
    ops.OFFSET: dw.OP_PLUS,
    ops.SUB: dw.OP_MINUS,
    ops.MUL: dw.OP_MUL,
    ops.SDIV: dw.OP_DIV,
    ops.AND: dw.OP_AND,
    ops.OR: dw.OP_OR,
    ops.XOR: dw.OP_XOR,
    ops.SHL: dw.OP_SHL,
    ops.LSHR: dw.OP_SHR,
    ops.ASHR: dw.OP_SHRA,
    ops.NEG: dw.OP_NEG,
    ops.NOT: dw.OP_NOT,
    ops.EQ: dw.OP_EQ,
    ops.NE: dw.OP_NE,
    ops.SLT: dw.OP_LT,
    ops.SGE: dw.OP_GE,
    ops.SGT: dw.OP_GT,
    ops.SLE: dw.OP_LE,
    ops.ULT: dw.OP_LT,
    ops.UGE: dw.OP_GE,
    ops.UGT: dw.OP_GT,
    ops.ULE: dw.OP_LE,
}
_DEREF: Final = bytes([dw.OP_DEREF])
_STACK_VALUE: Final = bytes([dw.OP_STACK_VALUE])


def _has_same_bits(value: Value) -> bool:
    """As its operand, or as the low part of it."""
    is_cut = value.op == ops.TRUNC and not value.type.is_vector
    return is_cut or value.op == ops.BITCAST or value.op == ops.MATERIALIZE


def register_location(number: i64) -> bytes:
    """From DWARF's number for the register."""
    return (
        bytes([dw.OP_REG0 + number])
        if number < 32
        else bytes([dw.OP_REGX]) + encoded(number, False)
    )


def _push(number: int) -> bytes:
    if 0 <= number < 32:
        return bytes([dw.OP_LIT0 + number])
    return bytes([dw.OP_CONSTS]) + encoded(number, True)


@final
class Locator:
    """A debugger computes in words. As in registers, the bits beyond a value's hold anything."""

    def __init__(
        self, selection: Selection, unit: DebugUnit, emitter: Emitter, contents: Contents
    ) -> None:
        self.function = selection.function
        self.numbers: vec[i64] = selection.registers
        self.unit = unit
        self.emitter = emitter
        self.contents = contents
        self.word: i64 = unit.target.word.size
        self.consulted: i64 = 0  # the mask of the values that have been looked for
        # gdb 13 looks for an entry value in the wrong frame if it starts from an inlined call's.
        self.is_inlined = False
        self.places: dict[i64, Location] = {}
        self.lasting: dict[Value, Location | None] = {}  # for those that need no place
        self.is_in_code = vec[i64]([0] * self.function.value_count)
        for block in self.function.blocks:
            for value in block.body:
                self.is_in_code[value.id] = 1
        self.arguments = _unchanged_arguments(self.function)

    def locate(self, value: Value, loads: i64) -> Location | None:
        """Of a variable that this many loads lead to, from `value`."""
        value = resolve(value)
        if loads:
            address = self.formula(value, DEEPEST_FORMULA)
            return None if address is None else address.then(_DEREF * (loads - 1))
        place, depth = self.place_of(value), DEEPEST_FORMULA
        while place == NOWHERE and depth and _has_same_bits(value) and self.has_operands(value):
            value = resolve(value.args[0])
            place, depth = self.place_of(value), depth - 1
        if place != NOWHERE:
            return self.in_place(place)
        if not value.has(ops.LEAF if self.is_inlined else ops.LEAF | ops.ON_ENTRY):
            return self.computed(value, depth)
        if value not in self.lasting:
            self.lasting[value] = self.computed(value, 0)
        return self.lasting[value]

    def has_operands(self, value: Value) -> bool:
        """Those of a value that went with its block have not been kept up."""
        return is_formula(value) or (value.block is not None and self.is_in_code[value.id] != 0)

    def place_of(self, value: Value) -> i64:
        number = number_of(self.numbers, value)
        if number == 0:
            return NOWHERE
        self.consulted |= bit_of(number)
        return self.contents.find(number)

    def in_place(self, place: i64) -> Location:
        location = self.places.get(place)
        if location is None:
            expression = self.in_frame(place) if place <= FIRST_SLOT else self.in_register(place)
            location = self.places[place] = Location(expression)
        return location

    def in_register(self, register: i64) -> bytes:
        return register_location(self.unit.target.dwarf_number(register))

    def in_frame(self, base: i64) -> bytes:
        offset = self.emitter.frame_offset(self.emitter.function.slot_at(base))
        return bytes([dw.OP_FBREG]) + encoded(offset, True)

    def address_of(self, slot: Value) -> Location | None:
        if slot.slot.moved_to is not None:
            return self.in_guarded_frame(*slot.slot.moved_to)
        slots, index = self.emitter.function.slots, slot.slot.index
        # Each frame slot follows the first, which is the emitter's, in the order of the IR's.
        is_kept = 0 < index <= len(self.function.slots) and self.function.slots[index - 1] is slot
        return Location(self.in_frame(slots[index].base)) if is_kept else None

    def in_guarded_frame(self, holder: Slot, offset: int) -> Location | None:
        then = _DEREF + bytes([dw.OP_PLUS_UCONST]) + encoded(offset, False)
        for each in self.function.slots:
            if each.slot is holder:
                address = self.address_of(each)
                return None if address is None else address.then(then)
        return None

    def computed(self, value: Value, depth: i64) -> Location | None:
        size = value.type.size
        if value.op == ops.CONST:
            size = 16 if size == 10 else size  # a long double has padding
            content = (value.number & value.type.mask).to_bytes(size, "little")
            return Location(bytes([dw.OP_IMPLICIT_VALUE, size]) + content)
        if value.op == ops.LOAD:
            return self.among_arguments(value)
        formula = self.formula(value, depth)
        return None if formula is None else formula.then(_STACK_VALUE)

    def among_arguments(self, load: Value) -> Location | None:
        if not load.args or load.args[0] not in self.arguments:
            return None
        offset = load.args[0].slot.incoming_offset + load.number
        return Location(bytes([dw.OP_FBREG]) + encoded(offset, True))

    # Expressions that push a value

    def formula(self, value: Value, depth: i64) -> Location | None:
        value = resolve(value)
        if not value.type.is_integer or value.type.is_vector or value.type.size > self.word:
            return None
        op = value.op
        if op == ops.CONST:
            return Location(_push(value.number))
        if op == ops.SLOT:
            return self.address_of(value)
        if op == ops.GLOBAL:
            symbol = value.symbol
            is_ours = (
                symbol.is_defined() and self.function.module.symbols.get(symbol.name) is symbol
            )
            if is_ours and not symbol.has(THREAD_LOCAL | CODE_LABEL):
                return Location(b"", self.unit.output.label(symbol))
            return None
        place = self.place_of(value)
        if place <= FIRST_SLOT:
            return Location(self.in_frame(place) + bytes([dw.OP_DEREF_SIZE, value.type.size]))
        if place != NOWHERE:
            number = self.unit.target.dwarf_number(place)
            return Location(bytes([dw.OP_BREG0 + number, 0])) if number < 32 else None
        if op == ops.PARAM:
            return None if self.is_inlined else self.on_entry(value)
        if op == ops.LOAD:
            where = self.among_arguments(value)
            return None if where is None else where.then(bytes([dw.OP_DEREF_SIZE, value.type.size]))
        return self.operation(value, depth - 1) if depth and self.has_operands(value) else None

    def on_entry(self, parameter: Value) -> Location | None:
        placement, parameters = self.function.placement, self.function.parameters
        if (
            placement is None
            or parameter not in parameters[parameter.number : parameter.number + 1]
        ):
            return None
        register = self.in_register(placement.arguments[parameter.number].register)
        return Location(bytes([self.unit.dialect.entry_value, len(register)]) + register)

    def operation(self, value: Value, depth: i64) -> Location | None:
        op, args = value.op, value.args
        if _has_same_bits(value):
            return self.formula(args[0], depth)
        if op == ops.SEXT or op == ops.ZEXT:
            return self.extended(args[0], op == ops.SEXT, depth)
        if op not in _OPERATORS or (
            value.has(ops.UNSIGNED_ORDER) and args[0].type.size == self.word
        ):
            return None
        operands: list[Location] = []
        for index, argument in enumerate(args):
            is_count = index == 1 and value.has(ops.TAKES_COUNT)
            if is_count or op in (ops.LSHR, ops.ASHR, ops.SDIV) or value.has(ops.COMPARISON):
                is_signed = op == ops.ASHR or op == ops.SDIV or value.has(ops.SIGNED_ORDER)
                operand = self.extended(argument, is_signed, depth)
            else:
                operand = self.formula(argument, depth)
            if operand is None:
                return None
            operands.append(operand)
        if operands[-1].address is not None and value.has(ops.COMMUTES):
            operands.reverse()
        rest = b""
        if len(operands) == 2:
            if operands[1].address is not None:
                return None
            rest = operands[1].expression
        return operands[0].then(rest + bytes([_OPERATORS[op]]))

    def extended(self, value: Value, is_signed: bool, depth: i64) -> Location | None:
        formula, spare = self.formula(value, depth), 8 * self.word - value.type.bits
        if formula is None or spare == 0:
            return formula
        back = dw.OP_SHRA if is_signed else dw.OP_SHR
        return formula.then(_push(spare) + bytes([dw.OP_SHL]) + _push(spare) + bytes([back]))


def number_of(numbers: vec[i64], value: Value) -> i64:
    """Its virtual register, or 0."""
    return 0 if value.block is None or value.flags & ops.REMOVED else max(numbers[value.id], 0)


def _unchanged_arguments(function: Function) -> set[Value]:
    """The slots on the caller's stack that nothing but loads refer to."""
    slots = {address for address in function.slots if address.slot.incoming_offset >= 0}
    for block in function.blocks if slots else []:
        for user in [*block.phis, *block.body, block.terminator]:
            if user.op == ops.CALL and user.site.traits & MUST_TAIL:
                return set()  # it may put its own there
            if user.op != ops.LOAD:
                slots.difference_update(user.args)
    return slots
