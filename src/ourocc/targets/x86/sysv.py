"""The System V calling convention for x86-64."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import align_up
from ourocc.codegen.abi import Abi, Classification, incoming_slot, promoted, receive
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED, Place, Shape, Signature
from ourocc.ir.types import F80, I32, I64, I64X2
from ourocc.ir.values import Value
from ourocc.targets.x86.eightbytes import Eightbytes
from ourocc.targets.x86.registers import R8, R9, R10, RAX, RCX, RDI, RDX, RSI, ST0, XMM0

_INTEGER_ARGUMENTS: Final = [RDI, RSI, RDX, RCX, R8, R9]
_SSE_ARGUMENTS: Final = 8

# The fields of a va_list, and the area that they index.
_INTEGER_OFFSET: Final = 0
_SSE_OFFSET: Final = 4
_OVERFLOW_AREA: Final = 8
_SAVE_AREA: Final = 16
_SAVED_INTEGERS_END: Final = 48
_SAVED_SSE_END: Final = 176


def _register_counts(places: list[Place]) -> tuple[i64, i64]:
    integers: i64 = 0
    for place in places:
        integers += place.type.is_integer
    return integers, len(places) - integers


@final
class SystemV(Abi):
    def __init__(self, has_sse: bool, vector_size: i64) -> None:
        super().__init__()
        self.has_sse = has_sse
        self.vector_size = vector_size  # of the longest register
        self.eightbytes = Eightbytes()

    def pieces(self, shape: Shape, is_named: bool) -> list[Place] | None:
        """None if it goes in memory."""
        places = self.eightbytes.pieces(shape)
        longest = self.vector_size if is_named else 16
        return None if places and places[0].type.size > longest else places

    def classify(self, signature: Signature) -> Classification:
        # GCC ignores the 32-bit conventions here, and so headers apply them freely.
        if "ms_abi" in signature.convention:
            from ourocc.targets.x86 import microsoft

            return microsoft.classify(signature, self.has_sse)
        classified = Classification()
        placement = classified.placement
        results = [] if signature.result.is_padding else self.pieces(signature.result, True)
        if results is None:
            classified.result_address = Place(I64, RDI)
            placement.integer_registers = 1
            placement.results = [Place(I64, RAX)]
        else:
            placement.results = self.place_results(results)
        for index, shape in enumerate(signature.parameters):
            is_named = index < signature.named_count
            classified.parameters.append(self.place_argument(shape, is_named, classified))
        if signature.has_chain:
            classified.parameters.append([Place(I64, R10)])
        if not self.has_sse:
            if placement.float_registers or any([p.register >> 4 == 1 for p in placement.results]):
                raise CompileError(0, "passing floating point needs SSE, which is disabled")
        return classified

    def place_results(self, places: list[Place]) -> list[Place]:
        for index, place in enumerate(places):
            is_second = index == 1 and places[0].type.is_integer == place.type.is_integer
            if place.type.is_integer:
                place.register = RDX if is_second else RAX
            else:
                place.register = (ST0 if place.type is F80 else XMM0) + is_second
        return places

    def place_argument(
        self, shape: Shape, is_named: bool, classified: Classification
    ) -> list[Place]:
        placement = classified.placement
        places = self.pieces(shape, is_named)
        if places is not None and not shape.is_aggregate:
            places[0].type = promoted(places[0].type)
        if places is not None and (not places or places[0].type is not F80):
            integers, floats = _register_counts(places)
            if (
                placement.integer_registers + integers <= len(_INTEGER_ARGUMENTS)
                and placement.float_registers + floats <= _SSE_ARGUMENTS
            ):
                for place in places:
                    if place.type.is_integer:
                        place.register = _INTEGER_ARGUMENTS[placement.integer_registers]
                        placement.integer_registers += 1
                    else:
                        place.register = XMM0 + placement.float_registers
                        placement.float_registers += 1
                return places
        if shape.is_padding:
            return []
        if places is None or shape.is_aggregate:
            places = [Place(I64, -1)]
            places[0].copied_size = shape.size
        start = align_up(placement.stack_size, shape.alignment)
        for place in places:
            place.stack_offset = start + place.offset
        placement.stack_size = align_up(start + shape.size, 8)
        placement.stack_alignment = max(placement.stack_alignment, shape.alignment)
        return places

    def start_variadic(self, build: Builder, named: Classification) -> list[Value]:
        function, used = build.function, named.placement
        if "ms_abi" in function.signature.convention:
            raise CompileError(0, "'va_start' is not supported in an 'ms_abi' function")
        area = function.new_slot(_SAVED_SSE_END if self.has_sse else _SAVED_INTEGERS_END, 8)
        for index in range(used.integer_registers, len(_INTEGER_ARGUMENTS)):
            value = receive(function, Place(I64, _INTEGER_ARGUMENTS[index]))
            build.store(area, 8 * index, value, UNALIGNED)
        for index in range(used.float_registers, _SSE_ARGUMENTS if self.has_sse else 0):
            value = receive(function, Place(I64X2, XMM0 + index))
            build.store(area, _SAVED_INTEGERS_END + 16 * index, value, UNALIGNED)
        return [
            build.constant(I32, 8 * used.integer_registers),
            build.constant(I32, _SAVED_INTEGERS_END + 16 * used.float_registers),
            incoming_slot(function, used.stack_size, 0),
            area,
        ]

    def va_start(self, build: Builder, va_list: Value, saved: list[Value]) -> None:
        for index, offset in enumerate((_INTEGER_OFFSET, _SSE_OFFSET, _OVERFLOW_AREA, _SAVE_AREA)):
            build.store(va_list, offset, saved[index], UNALIGNED)

    def va_arg(self, build: Builder, va_list: Value, shape: Shape) -> Value:
        places = self.place_argument(shape, False, Classification())
        if not places or places[0].register < 0:
            return _next_on_stack(build, va_list, shape)
        function = build.function
        on_stack, done = function.new_block(), function.new_block()
        integers, floats = _register_counts(places)
        for field, needed, end in (
            (_INTEGER_OFFSET, 8 * integers, _SAVED_INTEGERS_END),
            (_SSE_OFFSET, 16 * floats, _SAVED_SSE_END),
        ):
            if needed:
                used = build.load(I32, va_list, field, UNALIGNED)
                has_room = function.new_block()
                build.branch(build.with_constant(ops.ULE, used, end - needed), has_room, on_stack)
                build.enter(has_room)
        saved = _next_in_registers(build, va_list, shape, places)
        build.jump(done)
        build.enter(on_stack)
        stacked = _next_on_stack(build, va_list, shape)
        build.jump(done)
        build.enter(done)
        return function.new_phi(done, I64, [saved, stacked])


def _next_in_registers(build: Builder, va_list: Value, shape: Shape, places: list[Place]) -> Value:
    area = build.load(I64, va_list, _SAVE_AREA, UNALIGNED)
    sources: list[Value] = []
    for place in places:
        field, size = (_INTEGER_OFFSET, 8) if place.type.is_integer else (_SSE_OFFSET, 16)
        used = build.load(I32, va_list, field, UNALIGNED)
        build.store(va_list, field, build.with_constant(ops.ADD, used, size), UNALIGNED)
        sources.append(build.binary(ops.OFFSET, area, build.resize(used, I64, False)))
    if len(places) == 1 and places[0].offset == 0 and shape.alignment <= 8:
        return sources[0]
    gathered = build.function.new_slot(16, 16)
    for index, place in enumerate(places):
        piece = build.load(place.type, sources[index], 0, UNALIGNED)
        build.store(gathered, place.offset, piece, UNALIGNED)
    return gathered


def _next_on_stack(build: Builder, va_list: Value, shape: Shape) -> Value:
    address = build.load(I64, va_list, _OVERFLOW_AREA, UNALIGNED)
    if shape.is_padding:
        return address
    if shape.alignment > 8:
        end = build.offset(address, shape.alignment - 1)
        address = build.with_constant(ops.AND, end, -shape.alignment)
    build.store(va_list, _OVERFLOW_AREA, build.offset(address, align_up(shape.size, 8)), UNALIGNED)
    return address
