"""The System V calling convention for i386, with regparm, stdcall, fastcall and thiscall."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import align_up
from ourocc.base.settings import Settings
from ourocc.codegen.abi import Abi, Classification, incoming_slot, promoted
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import (
    ARRAY,
    COMPLEX,
    FLEXIBLE,
    ODD_VECTOR,
    RECORD,
    UNALIGNED,
    UNION,
    Place,
    Shape,
    Signature,
)
from ourocc.ir.types import F16, F80, F128, I32, I64X4, I64X8, Type, integer_of_size
from ourocc.ir.values import Value
from ourocc.targets.x86.registers import RAX, RCX, RDX, ST0, XMM0

_VECTOR_FEATURES: Final = {4: "sse2", 8: "mmx", 16: "sse", 32: "avx", 64: "avx512f"}  # by size


def _words(size: int, registers: list[int]) -> list[Place]:
    places: list[Place] = []
    for offset in range(0, size, 4):
        register = registers[offset // 4] if registers else -1
        places.append(Place(integer_of_size(min(size - offset, 4)), register))
        places[-1].offset = offset
    return places


def _stack_size(shape: Shape) -> int:
    return 12 if shape.type is F80 else align_up(shape.size, 4)


def _stack_alignment(shape: Shape) -> i64:
    return shape.alignment if shape.has_aligned_leaf else 4


def _is_vector(shape: Shape) -> bool:
    return shape.type.is_vector or shape.kind == ODD_VECTOR


def _is_integer_in_lanes(shape: Shape) -> bool:
    is_small = shape.size < 8 or shape.length == 1
    return shape.kind == ODD_VECTOR and shape.element.type.is_integer and is_small


def _is_like_an_integer(shape: Shape, seen: set[Shape]) -> bool:
    """Whether it and each of its parts has the size of one, as GCC wants of a register's value."""
    if shape.length == FLEXIBLE or (shape.kind == ODD_VECTOR and shape.element.type.is_float):
        return False
    if shape in seen or not shape.size:
        return True
    seen.add(shape)
    parts = [shape.element, *[member.shape for member in shape.members]]
    return shape.size in (1, 2, 4, 8) and all([_is_like_an_integer(part, seen) for part in parts])


@final
class I386(Abi):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings

    def classify(self, signature: Signature) -> Classification:
        convention = signature.convention
        if F16 in [shape.type for shape in [signature.result, *signature.parameters]]:
            raise CompileError(0, "passing '_Float16' is not supported in 32-bit code")
        classified = Classification()
        placement = classified.placement
        is_variadic = signature.is_variadic and signature.has_prototype
        free = [] if is_variadic else self.registers_for(convention)
        takes_registers = bool(free)
        results = self.place_result(signature.result)
        placement.results = [Place(I32, RAX)] if results is None else results
        if results is None:
            classified.result_address = Place(I32, free.pop(0) if free else -1)
            if classified.result_address.register < 0:
                placement.stack_size = 4
                is_left = "ms_abi" in convention or bool(self.registers_for(convention))
                placement.popped_size = 0 if is_left else 4
        only_words = "fastcall" in convention or "thiscall" in convention
        vectors = [] if is_variadic else [XMM0, XMM0 + 1, XMM0 + 2]
        for shape in signature.parameters:
            vector = self.vector_type(shape)
            if vector is not None and vectors:
                classified.parameters.append([Place(vector, vectors.pop(0))])
                continue
            count = (shape.size + 3) // 4
            is_integral = self.takes_integer_registers(shape)
            is_word = count == 1 and (not shape.is_aggregate or _is_integer_in_lanes(shape))
            fits = count <= len(free) and (is_word or not only_words)
            if is_integral and fits:
                places = _words(shape.size, free)
            else:
                places = self.place_on_stack(shape, classified)
            if not shape.is_aggregate:
                places[0].type = promoted(places[0].type)
            classified.parameters.append(places)
            if is_integral:
                del free[:count]
        if signature.has_chain:
            if takes_registers:
                raise CompileError(0, "a nested function with register parameters is not supported")
            classified.parameters.append([Place(I32, RCX)])
        pops = "stdcall" in convention or (self.settings.callee_pops and "cdecl" not in convention)
        if not is_variadic and (only_words or pops):
            placement.popped_size = placement.stack_size
        return classified

    def registers_for(self, convention: str) -> list[int]:
        if "fastcall" in convention or "thiscall" in convention:
            return [RCX, RDX] if "fastcall" in convention else [RCX]
        _, has_count, rest = convention.partition("regparm(")
        return [RAX, RDX, RCX][: int(rest[0]) if has_count else self.settings.register_parameters]

    def takes_integer_registers(self, shape: Shape) -> bool:
        """A vector counts as the bytes of a record where the processor has none like it."""
        essence = shape.essence
        if not _is_vector(essence):
            return essence.type.is_integer or essence.kind in (RECORD, UNION, ARRAY)
        if essence.length == 1:
            if essence.element.type.is_float:
                return True
        elif shape.size == 2 or (shape is essence and shape.size in (8, 16)):
            return False
        return _VECTOR_FEATURES.get(shape.size, "") not in self.settings.features

    def vector_type(self, shape: Shape) -> Type | None:
        """What it is as a whole SSE register, if the options let it be passed in one."""
        features = self.settings.features
        if shape.kind != ODD_VECTOR:
            return shape.type if shape.type.is_vector and "sse" in features else None
        if shape.size == 8 and "mmx" in features:
            raise CompileError(0, "passing a vector in an MMX register is not supported")
        if shape.size == 64 and "avx512f" in features:
            return I64X8
        return I64X4 if shape.size == 32 and "avx" in features else None

    def place_result(self, shape: Shape) -> list[Place] | None:
        """None if it goes in memory."""
        vector = self.vector_type(shape)
        if vector is not None:
            return [Place(vector, XMM0)]
        if not shape.is_aggregate:
            if shape.type.is_vector or shape.type is F128:
                return None
            return (
                [Place(shape.type, ST0)] if shape.type.is_float else _words(shape.size, [RAX, RDX])
            )
        if shape.kind == COMPLEX or _is_integer_in_lanes(shape):
            return _words(shape.size, [RAX, RDX]) if shape.size <= 8 else None
        if self.settings.returns_records_in_registers and shape.kind != ODD_VECTOR:
            if shape.essence.type.is_float and shape.size <= 12:
                return [Place(shape.essence.type, ST0)]
            vector = self.vector_type(shape.essence)
            if vector is not None:
                return [Place(vector, XMM0)]
            if shape.size and _is_like_an_integer(shape, set()):
                return _words(shape.size, [RAX, RDX])
        return None

    def place_on_stack(self, shape: Shape, classified: Classification) -> list[Place]:
        placement = classified.placement
        places = _words(shape.size, []) if shape.type.is_integer else [Place(shape.type, -1)]
        if shape.is_aggregate:
            places = [Place(I32, -1)] if shape.size else []
        alignment = _stack_alignment(shape)
        start = align_up(placement.stack_size, alignment)
        for place in places:
            place.stack_offset = start + place.offset
            place.copied_size = shape.size if shape.is_aggregate else 0
        placement.stack_size = start + _stack_size(shape)
        placement.stack_alignment = max(placement.stack_alignment, alignment)
        return places

    def start_variadic(self, build: Builder, named: Classification) -> list[Value]:
        return [incoming_slot(build.function, named.placement.stack_size, 0)]

    def va_start(self, build: Builder, va_list: Value, saved: list[Value]) -> None:
        build.store(va_list, 0, saved[0], UNALIGNED)

    def va_arg(self, build: Builder, va_list: Value, shape: Shape) -> Value:
        address, alignment = build.load(I32, va_list, 0, UNALIGNED), _stack_alignment(shape)
        if alignment > 4:
            address = build.with_constant(ops.AND, build.offset(address, alignment - 1), -alignment)
        build.store(va_list, 0, build.offset(address, _stack_size(shape)), UNALIGNED)
        return address
