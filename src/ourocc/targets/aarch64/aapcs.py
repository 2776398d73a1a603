"""The procedure call standard for AArch64."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import align_up
from ourocc.codegen.abi import Abi, Classification, incoming_slot, promoted, receive
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import (
    COMPLEX,
    ODD_VECTOR,
    RECORD,
    SCALAR,
    UNION,
    Access,
    Place,
    Placement,
    Shape,
    Signature,
)
from ourocc.ir.types import F64, I32, I64, I64X2, VOID, Type, integer_of_size
from ourocc.ir.values import Value
from ourocc.targets.aarch64.registers import RESULT_ADDRESS, STATIC_CHAIN, V0
from ourocc.targets.risc.arguments import next_in_memory, piece_at

_REGISTERS: Final = 8  # of each bank

# The fields of a va_list. Each offset counts up to zero, from the top of its save area.
_STACK: Final = 0
_INTEGER_TOP: Final = 8
_VECTOR_TOP: Final = 16
_INTEGER_OFFSET: Final = 24
_VECTOR_OFFSET: Final = 28
_FIELD: Final = Access(8)
_OFFSET: Final = Access(4)


@final
class _Homogeneous:
    """So many floats of one type, or short vectors of one size, with no padding."""

    def __init__(self, unit: Type, is_vector: bool, count: int) -> None:
        self.unit = unit
        self.is_vector = is_vector
        self.count = count


_NOTHING: Final = _Homogeneous(VOID, False, 0)


def _joined(parts: list[_Homogeneous | None], overlap: bool) -> _Homogeneous | None:
    whole = _NOTHING
    for part in parts:
        if part is None:
            return None
        if part.count and whole.count:
            if part.unit.size != whole.unit.size or part.is_vector != whole.is_vector:
                return None
            count = max(whole.count, part.count) if overlap else whole.count + part.count
            whole = _Homogeneous(whole.unit, whole.is_vector, count)
        elif part.count:
            whole = part
    return whole


def _integer_pieces(shape: Shape) -> list[Place]:
    if not shape.is_aggregate and 0 < shape.size <= 8:
        return [piece_at(shape.type, 0)]
    offsets = range(0, shape.size, 8)
    return [piece_at(integer_of_size(min(shape.size - at, 8)), at) for at in offsets]


def _ends_integer_registers(shape: Shape) -> bool:
    """GCC passes a tiny vector of floats on the stack, and so every integer after it."""
    return shape.kind == ODD_VECTOR and shape.size < 8 and shape.element.type.is_float


def _alignment(shape: Shape) -> i64:
    """A struct's own `aligned` attribute does not count."""
    return 16 if shape.member_alignment >= 16 else 8


@final
class Aapcs(Abi):
    def __init__(self, has_floats: bool, needs_alignment: bool) -> None:
        super().__init__()
        self.has_references = True
        self.has_floats = has_floats
        self.needs_alignment = needs_alignment
        self.known: dict[Shape, _Homogeneous | None] = {}

    def homogeneous(self, shape: Shape) -> _Homogeneous | None:
        if shape.kind == SCALAR:
            return (
                None if shape.type.is_integer else _Homogeneous(shape.type, shape.type.is_vector, 1)
            )
        if shape.kind == ODD_VECTOR:
            unit = F64 if shape.size == 8 else I64X2
            return _Homogeneous(unit, True, 1) if shape.size == unit.size else None
        if shape not in self.known:
            found: _Homogeneous | None = None
            if shape.kind == RECORD or shape.kind == UNION:
                members = [each for each in shape.members if each.width or shape.kind == UNION]
                found = _joined([self.homogeneous(m.shape) for m in members], shape.kind == UNION)
            elif shape.length > 0 and (part := self.homogeneous(shape.element)):
                found = _Homogeneous(part.unit, part.is_vector, part.count * shape.length)
            is_dense = found is not None and found.count * found.unit.size == shape.size
            self.known[shape] = found if is_dense else None
        return self.known[shape]

    def float_pieces(self, shape: Shape) -> list[Place]:
        """Of a float, a short vector, or up to four of one kind. Else none."""
        essence = shape.essence
        is_complex = essence.kind == COMPLEX and essence.is_floating()
        is_lone_integer = essence.length == 1 and essence.element.type.is_integer
        is_vector = essence.type.is_vector or (essence.kind == ODD_VECTOR and not is_lone_integer)
        is_aligned = shape.is_aligned_as_essence(self.needs_alignment)
        stands_in = (is_complex or is_vector) and is_aligned  # whatever empty arrays lie beside it
        found = self.homogeneous(essence if stands_in else shape) if shape.size else None
        if found is None or found.count > 4:
            return []
        return [piece_at(found.unit, at) for at in range(0, shape.size, int(found.unit.size))]

    def is_passed_by_reference(self, shape: Shape) -> bool:
        return shape.size > 16 and not self.float_pieces(shape)

    def classify(self, signature: Signature) -> Classification:
        if signature.convention:
            raise CompileError(0, f"the '{signature.convention}' convention is not supported")
        classified = Classification()
        if self.is_passed_by_reference(signature.result):
            classified.result_address = Place(I64, RESULT_ADDRESS)
        else:
            classified.placement.results = self.place(signature.result, Placement(), False)
        for shape in signature.parameters:
            classified.parameters.append(self.place(shape, classified.placement, True))
        if signature.has_chain:
            classified.parameters.append([Place(I64, STATIC_CHAIN)])
        return classified

    def place(self, shape: Shape, placement: Placement, is_argument: bool) -> list[Place]:
        places = self.float_pieces(shape)
        size, alignment = shape.size, _alignment(shape)
        if places:
            if not self.has_floats:
                raise CompileError(0, "a floating-point or vector value needs the 'fp' extension")
            first, limit = V0 + placement.float_registers, V0 + _REGISTERS
            placement.float_registers = min(first + len(places), limit) - V0
        else:
            if size > 16:
                places, size, alignment = [piece_at(I64, 0)], 8, 8
                places[0].is_reference = True
            else:
                places = _integer_pieces(shape)
                if is_argument and not shape.is_aggregate:
                    places[0].type = promoted(places[0].type)
            if is_argument and _ends_integer_registers(shape):
                placement.integer_registers = _REGISTERS
            first, limit = placement.integer_registers, _REGISTERS
            if alignment == 16 and len(places) == 2:
                first += first & 1
            placement.integer_registers = min(first + len(places), limit)
        if first + len(places) <= limit:
            for index, place in enumerate(places):
                place.register = first + index
            return places
        start = align_up(placement.stack_size, alignment)
        for place in places:
            place.stack_offset = start + place.offset
        placement.stack_size = align_up(start + size, 8)
        return places

    def start_variadic(self, build: Builder, named: Classification) -> list[Value]:
        used = named.placement
        floats = used.float_registers if self.has_floats else _REGISTERS
        return [
            incoming_slot(build.function, used.stack_size, 0),
            _save(build, I64, 0, used.integer_registers),
            _save(build, I64X2, V0, floats),
            build.constant(I32, 8 * (used.integer_registers - _REGISTERS)),
            build.constant(I32, 16 * (floats - _REGISTERS)),
        ]

    def va_start(self, build: Builder, va_list: Value, saved: list[Value]) -> None:
        fields = [_STACK, _INTEGER_TOP, _VECTOR_TOP, _INTEGER_OFFSET, _VECTOR_OFFSET]
        for index, field in enumerate(fields):
            build.store(va_list, field, saved[index], _FIELD if index < 3 else _OFFSET)

    def va_arg(self, build: Builder, va_list: Value, shape: Shape) -> Value:
        places = self.place(shape, Placement(), True)
        if not places:
            return va_list
        is_reference, is_float = places[0].is_reference, places[0].register >= V0
        size, alignment = (8, 8) if is_reference else (shape.size, int(_alignment(shape)))
        function = build.function
        might_fit, fits, on_stack, done = [function.new_block() for _ in range(4)]
        field = _VECTOR_OFFSET if is_float else _INTEGER_OFFSET
        if _ends_integer_registers(shape):
            build.store(va_list, field, build.constant(I32, 0), _OFFSET)
        offset = build.load(I32, va_list, field, _OFFSET)
        build.branch(build.with_constant(ops.SLT, offset, 0), might_fit, on_stack)
        build.enter(might_fit)
        if alignment == 16 and not is_float and len(places) == 2:
            offset = build.with_constant(ops.AND, build.with_constant(ops.ADD, offset, 15), -16)
        end = build.with_constant(ops.ADD, offset, len(places) * (16 if is_float else 8))
        build.store(va_list, field, end, _OFFSET)
        build.branch(build.with_constant(ops.SLE, end, 0), fits, on_stack)
        build.enter(fits)
        top = build.load(I64, va_list, _VECTOR_TOP if is_float else _INTEGER_TOP, _FIELD)
        saved = build.binary(ops.OFFSET, top, build.resize(offset, I64, True))
        if is_float and len(places) > 1:
            saved = _gather(build, saved, shape, places)
        build.jump(done)
        build.enter(on_stack)
        stacked = next_in_memory(build, va_list, size, alignment)
        build.jump(done)
        build.enter(done)
        address = function.new_phi(done, I64, [saved, stacked])
        return build.load(I64, address, 0, _FIELD) if is_reference else address


def _save(build: Builder, type: Type, first: i64, used: i64) -> Value:
    """Store the argument registers that no named parameter took. Returns the area's top."""
    size = align_up((_REGISTERS - used) * type.size, 16)
    area = build.function.new_slot(size, 16)
    for index in range(used, _REGISTERS):
        value = receive(build.function, Place(type, first + index))
        build.store(area, size - (_REGISTERS - index) * type.size, value, Access(type.size))
    return build.offset(area, size)


def _gather(build: Builder, saved: Value, shape: Shape, places: list[Place]) -> Value:
    gathered = build.function.new_slot(shape.size, 16)
    for index, place in enumerate(places):
        access = Access(place.type.size)
        build.store(
            gathered, place.offset, build.load(place.type, saved, 16 * index, access), access
        )
    return gathered
