"""Microsoft's calling convention for x86-64, which the `ms_abi` attribute asks for."""

from typing import Final

from ourocc.base.diagnostics import CompileError
from ourocc.codegen.abi import Classification, promoted
from ourocc.ir.details import Place, Shape, Signature
from ourocc.ir.types import I64, I64X2, Type, integer_of_size
from ourocc.targets.x86.registers import R8, R9, RAX, RCX, RDI, RDX, RSI, XMM0

_ARGUMENTS: Final = [RCX, RDX, R8, R9]


def classify(signature: Signature, has_sse: bool) -> Classification:
    """Each argument has a word of the stack, even the first four, which go in registers."""
    if signature.has_chain:
        raise CompileError(0, "'ms_abi' is not supported on a nested function")
    classified = Classification()
    placement, result = classified.placement, signature.result
    if result.type.is_vector:
        placement.results = [Place(result.type, XMM0)]
    elif result.size:
        type = _word_type(result)
        placement.results = [Place(type or I64, XMM0 if type and type.is_float else RAX)]
        classified.result_address = None if type else Place(I64, RCX)
    position = 0 if classified.result_address is None else 1
    for index, shape in enumerate(signature.parameters):
        type = _word_type(shape)
        place = Place(promoted(type or I64), -1, 8 * position)
        place.is_reference = type is None
        classified.parameters.append([place])
        if position < len(_ARGUMENTS):
            place.register = XMM0 + position if place.type.is_float else _ARGUMENTS[position]
            if place.type.is_float and index >= signature.named_count:
                classified.parameters[-1].append(Place(I64, _ARGUMENTS[position]))
        position += 1
    placement.stack_size = 8 * max(position, len(_ARGUMENTS))
    classified.preserved = [Place(I64, RSI), Place(I64, RDI)]
    if has_sse:
        classified.preserved += [Place(I64X2, XMM0 + number) for number in range(6, 16)]
        return classified
    places = placement.results + [place for each in classified.parameters for place in each]
    if any([not place.type.is_integer for place in places]):
        raise CompileError(0, "passing floating point needs SSE, which is disabled")
    return classified


def _word_type(shape: Shape) -> Type | None:
    """None for an aggregate that goes by its address."""
    if shape.is_aggregate:
        return integer_of_size(shape.size) if shape.size in (1, 2, 4, 8) else None
    if shape.size > 8 or (shape.type.is_float and shape.size < 4):
        raise CompileError(0, f"'ms_abi' is not supported with a value of type {shape.type.name}")
    return shape.type
