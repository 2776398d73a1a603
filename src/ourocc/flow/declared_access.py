"""Holds the arguments of a function to what its attribute `access` or its array bounds declare."""

from __future__ import annotations

from ourocc.flow.calls import OVERFLOW, OVERREAD, LibraryCall
from ourocc.flow.library import attributes_of
from ourocc.flow.pointers import (
    UNKNOWN,
    Target,
)
from ourocc.flow.study import Unit
from ourocc.flow.wording import bracketed, byte_count
from ourocc.tree import types as ty
from ourocc.tree.nodes import INTERNAL, Name, Symbol, WrittenArray
from ourocc.tree.queries import without_conversions


def check_declared_access(call: LibraryCall) -> None:
    arguments = call.node.arguments
    parameters = call.node.callee.type.base.function.parameters
    for attribute in attributes_of(call.node, "access"):
        indices = [attribute.number(index) - 1 for index in range(len(attribute.arguments))]
        if not indices or not all([0 <= each < len(parameters) for each in indices]):
            continue
        pointer, least, most = indices[0], 1, 1
        if parameters[pointer].kind != ty.POINTER:
            continue
        if len(indices) > 1:
            if not arguments[indices[1]].type.is_integer:
                continue
            least, most = call.count(indices[1])
            value = f"{'value' if least == most else 'range'} {bracketed(least, most)}"
            if most < 0:
                call.warn(OVERFLOW, f"argument {indices[1] + 1} {value} is negative", False)
                continue
            if least > 0 and call.study.ranges.at(call.argument(pointer), call.block).is_zero():
                message = f"argument {pointer + 1} is null but the corresponding size argument "
                message += f"{indices[1] + 1} {value.replace(' ', ' is ', 1)}"
                call.warn("nonnull", message, False)
                continue
        elif attribute.identifier == "none" or parameters[pointer].base.kind == ty.VOID:
            continue
        target = call.target(pointer, False)
        unit = max(int(parameters[pointer].base.size), 1)
        if target is not None and least * unit > target.room():
            _report_access(call, attribute.identifier, least * unit, most * unit, target)


def has_arrays(unit: Unit, function: Symbol) -> bool:
    for parameter in unit.first_parameters.get(function.name, []):
        if parameter.written_array is not None:
            return True
    return False


def check_array_parameters(call: LibraryCall) -> None:
    """`int a[4]` asks for four. GCC lets a callee off if it inlines it, so one that it may is."""
    unit, function = call.study.unit, call.node.function()
    if function is None or function.has("access"):
        return
    parameters = unit.first_parameters.get(function.name, [])
    is_own = function.is_inline or function.linkage == INTERNAL
    for index, parameter in enumerate(parameters[: len(call.node.arguments)]):
        array = parameter.written_array
        if array is None or call.node.arguments[index].type.kind != ty.POINTER:
            continue
        element = array.type.base
        least = _least_length(call, array, parameters) * max(int(element.size), 0)
        target = call.target(index, False) if least and (array.is_static or not is_own) else None
        if target is not None and least > target.room():
            mode = "read_only" if element.qualifiers & ty.CONST else "read_write"
            _report_access(call, mode, least, least, target)


def _least_length(call: LibraryCall, array: WrittenArray, parameters: list[Symbol]) -> int:
    bound = array.variable_bounds[0] if len(array.variable_bounds) == 1 else None
    name = None if bound is None else without_conversions(bound)
    if array.type.length == ty.VARIABLE and isinstance(name, Name) and name.symbol in parameters:
        index = parameters.index(name.symbol)
        if index < len(call.node.arguments) and call.node.arguments[index].type.is_integer:
            return max(call.count(index)[0], 0)
    return max(int(array.type.length), 0)


def _report_access(call: LibraryCall, mode: str, least: int, most: int, target: Target) -> None:
    count = byte_count(least, most if most < call.study.unit.largest_object else UNKNOWN)
    region = f"a region of size {target.room()}"
    if mode == "read_only":
        call.warn_of(OVERREAD, f"reading {count} from {region}", target)
    elif mode == "write_only":
        call.warn_of(OVERFLOW, f"writing {count} into {region} overflows the destination", target)
    elif mode == "none":
        call.warn_of(OVERREAD, f"expecting {count} in {region}", target)
    else:
        call.warn_of(OVERFLOW, f"accessing {count} in {region}", target)
