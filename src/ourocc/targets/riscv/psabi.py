"""RISC-V's calling conventions: lp64d, and lp64, which passes floats as integers."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import align_up
from ourocc.codegen.abi import Abi, Classification, incoming_slot, receive
from ourocc.ir import details
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access, Member, Place, Placement, Shape, Signature
from ourocc.ir.types import F16, F32, I16, I32, I64, Type
from ourocc.ir.values import Value
from ourocc.targets.risc.arguments import next_in_memory, piece_at
from ourocc.targets.riscv.registers import A0, FA0, T2

_REGISTERS: Final = 8  # of each bank
_WORD: Final = Access(8)


def _float_piece(type: Type, offset: i64) -> Place:
    place = piece_at(F32 if type is F16 else type, offset)
    place.member = I16 if type is F16 else None
    return place


def _add_leaves(shape: Shape, offset: int, leaves: list[Member], empty: set[Shape]) -> bool:
    """Adds the numbers in it. Returns whether it holds just those, and they are at most two."""
    if shape.kind == details.SCALAR:
        leaves.append(Member(shape, offset))
        is_number = not shape.is_pointer and not shape.type.is_vector
        return is_number and shape.size <= 8 and len(leaves) <= 2
    if shape.kind == details.RECORD:
        for member in [] if shape in empty else shape.members:
            start = offset + member.offset
            if member.width and not _add_leaves(member.shape, start, leaves, empty):
                return False
        if not shape.size:
            empty.add(shape)
        return True
    if shape.kind != details.ARRAY and not shape.is_floating():
        return False
    for index in range(shape.length):
        before = len(leaves)
        is_flat = _add_leaves(shape.element, offset + index * shape.element.size, leaves, empty)
        if not is_flat or len(leaves) == before:
            return False
    return shape.length > 0


def _flattened(shape: Shape, needs_alignment: bool) -> list[Place]:
    """The pieces of a float, of a struct of one or two, or of one and an integer. Else none."""
    essence = shape.essence
    if essence.is_floating() and shape.is_aligned_as_essence(needs_alignment):
        shape = essence
    leaves: list[Member] = []
    if not shape.size or not _add_leaves(shape, 0, leaves, set()):
        return []
    places: list[Place] = []
    for leaf in leaves:
        type = leaf.shape.type
        if type.is_float:
            places.append(_float_piece(type, leaf.offset))
        else:
            places.append(piece_at(I64, leaf.offset))
            # A bit-field that ends a packed struct may be shorter than its type.
            places[-1].member = type if leaf.offset + type.size <= shape.size else None
    return places if any([place.type.is_float for place in places]) else []


@final
class Psabi(Abi):
    def __init__(self, has_float_registers: bool, needs_alignment: bool) -> None:
        super().__init__()
        self.has_references = True
        self.has_float_registers = has_float_registers
        self.needs_alignment = needs_alignment

    def is_passed_by_reference(self, shape: Shape) -> bool:
        return shape.size > 16

    def classify(self, signature: Signature) -> Classification:
        if signature.convention:
            raise CompileError(0, f"the '{signature.convention}' convention is not supported")
        classified = Classification()
        placement = classified.placement
        results = self.place(signature.result, Placement(), True)
        if results and results[0].is_reference:
            classified.result_address = Place(I64, A0)
            placement.integer_registers = 1
        else:
            placement.results = results
        for index, shape in enumerate(signature.parameters):
            classified.parameters.append(
                self.place(shape, placement, index < signature.named_count)
            )
        if signature.has_chain:
            classified.parameters.append([Place(I64, T2)])
        return classified

    def place(self, shape: Shape, placement: Placement, is_named: bool) -> list[Place]:
        may_float = is_named and self.has_float_registers
        places = _flattened(shape, self.needs_alignment) if may_float else []
        floats = len([place for place in places if place.type.is_float])
        if (
            not places
            or placement.float_registers + floats > _REGISTERS
            or placement.integer_registers + len(places) - floats > _REGISTERS
        ):
            return _as_integers(shape, placement, is_named)
        for place in places:
            if place.type.is_float:
                place.register = FA0 + placement.float_registers
                placement.float_registers += 1
            else:
                place.register = A0 + placement.integer_registers
                placement.integer_registers += 1
        return places

    def start_variadic(self, build: Builder, named: Classification) -> list[Value]:
        """The registers are stored just below the stack arguments, so one pointer walks both."""
        function, used = build.function, named.placement.integer_registers
        if used == _REGISTERS:
            return [incoming_slot(function, named.placement.stack_size, 0)]
        size = 8 * (_REGISTERS - used)
        assert function.placement is not None
        function.placement.spill_size = align_up(size, 16)
        area = incoming_slot(function, size % 16, size)
        for index in range(used, _REGISTERS):
            build.store(area, 8 * (index - used), receive(function, Place(I64, A0 + index)), _WORD)
        return [area]

    def va_start(self, build: Builder, va_list: Value, saved: list[Value]) -> None:
        build.store(va_list, 0, saved[0], _WORD)

    def va_arg(self, build: Builder, va_list: Value, shape: Shape) -> Value:
        if self.is_passed_by_reference(shape):
            return build.load(I64, next_in_memory(build, va_list, 8, 8), 0, _WORD)
        alignment = min(shape.alignment, 16) if shape.size else 8
        return next_in_memory(build, va_list, shape.size, alignment)


def _as_integers(shape: Shape, placement: Placement, is_named: bool) -> list[Place]:
    """In words, of which the first may be in a register and the second on the stack."""
    is_reference = shape.size > 16
    places = [piece_at(I64, at) for at in range(0, 8 if is_reference else shape.size, 8)]
    is_aligned = shape.alignment > 8 and not is_reference and (is_named or shape.size > 0)
    if is_aligned and not is_named:
        placement.integer_registers += placement.integer_registers & 1
    if is_aligned and placement.integer_registers == _REGISTERS:
        placement.stack_size = align_up(placement.stack_size, 16)
    is_narrow = shape.type.is_integer and shape.size <= 4
    for place in places:
        place.is_reference = is_reference
        if placement.integer_registers < _REGISTERS:
            place.register = A0 + placement.integer_registers
            placement.integer_registers += 1
            place.type = I32 if is_narrow else I64
        else:
            place.stack_offset = placement.stack_size
            placement.stack_size += 8
            place.member = I32 if is_narrow else None
    return places
