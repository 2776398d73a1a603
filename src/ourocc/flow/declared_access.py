"""Holds the arguments of a function to what its attribute `access` declares."""

from __future__ import annotations

from ourocc.flow.calls import OVERFLOW, OVERREAD, LibraryCall
from ourocc.flow.library import attributes_of
from ourocc.flow.pointers import (
    UNKNOWN,
    Target,
)
from ourocc.flow.wording import bracketed, byte_count
from ourocc.tree import types as ty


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
