"""-Wrestrict: arguments that must not overlap, and do."""

from __future__ import annotations

from ourocc.flow.calls import LibraryCall
from ourocc.flow.pointers import FAR, UNKNOWN, distance_between, targets_of
from ourocc.flow.wording import bracketed, byte_count
from ourocc.ir import ops
from ourocc.tree import types as ty
from ourocc.tree.nodes import Expression
from ourocc.tree.queries import without_conversions


def check_copy(call: LibraryCall) -> None:
    """Of a function that copies its second argument to its first."""
    study, name = call.study, call.name
    distance = distance_between(study, call.argument(0), call.argument(1), call.block)
    if distance is None or call.argument(0).op == ops.CONST:
        return
    near, far = distance
    bound = call.bound() if "n" in call.roles else (FAR, UNKNOWN)
    if near == far == 0 and bound[1] != 0:
        if name != "memcpy":  # which is what assigning a record to itself comes to
            call.warn("restrict", "source argument is the same as destination")
        return
    written = read = bound
    is_certain = True
    if name.startswith("st"):
        source = call.string(1)
        longest = UNKNOWN if source.most == UNKNOWN else source.most + 1
        most = longest if bound[1] == UNKNOWN or 0 <= longest < bound[1] else bound[1]
        read = min(source.least + 1, bound[0]), most
        written = bound if name.endswith("ncpy") else read
        if name.endswith("cat"):
            end = call.string(0)
            if not end.is_measured:
                return
            near, far = near - end.most, far - end.least
        is_certain = near == far or not source.is_measured
    limits = _limits_within_object(call, written[0], read[0])
    if limits is not None and not name.endswith("cat"):
        near, far = max(near, limits[0]), min(far, limits[1])
    if far < near or (limits is None and not is_certain):
        return
    # The source is `near` to `far` bytes above the destination.
    fewest = min([_shared(gap, written[0], read[0]) for gap in (near, far)])
    closest = min(max(near, 0), far)
    most = FAR if UNKNOWN in (written[1], read[1]) else _shared(closest, written[1], read[1])
    if fewest <= 0 and (is_certain or most <= 0 or most == FAR):
        return
    offsets = [_offset(call, 0), _offset(call, 1)]
    count = byte_count(max(fewest, 1), UNKNOWN if most == FAR else most)
    verb = "overlaps"
    if fewest <= 0:
        verb, count = "may overlap", count if most == 1 else f"up to {most} bytes"
    start = max(offsets[0][0], offsets[1][0]), max(offsets[0][1], offsets[1][1])
    message = f"accessing {byte_count(written[0], written[1])} at offsets {bracketed(*offsets[0])} "
    message += f"and {bracketed(*offsets[1])} {verb} {count} at offset {bracketed(*start)}"
    call.warn("restrict", message)


def _limits_within_object(call: LibraryCall, written: int, read: int) -> tuple[int, int] | None:
    """Those of the source's distance from the destination, if neither is to leave their array."""
    destination, source = call.target(0, False), call.target(1, False)
    if destination is None or source is None or destination.base is not source.base:
        return None
    variable = call.study.symbol_of(source.base)
    if variable is not None and variable.type.kind != ty.ARRAY:
        return None
    if call.name.startswith("st") and (variable is None or variable.type.base.size != 1):
        return None
    near = max(source.low, 0) - min(destination.high, source.size - written)
    return near, min(source.high, source.size - read) - max(destination.low, 0)


def _shared(gap: int, written: int, read: int) -> int:
    return min(written, gap + read) - max(gap, 0)


def _offset(call: LibraryCall, index: int) -> tuple[int, int]:
    targets = targets_of(call.study, call.argument(index), call.block)
    if len(targets) != 1 or (targets[0].low <= -FAR and targets[0].high >= FAR):
        return 0, 0
    return targets[0].low, targets[0].high


def check_restricted_arguments(call: LibraryCall) -> None:
    """One pointer, given for a `restrict` parameter that may be written through and another."""
    parameters = call.node.callee.type.base.function.parameters
    arguments = call.node.arguments
    for index, type in enumerate(parameters[:16]):
        if not type.qualifiers & ty.RESTRICT or type.base.qualifiers & ty.CONST:
            continue
        pointer = call.argument(index)
        if pointer.op == ops.CONST or pointer.op == ops.UNDEF:
            continue
        for other in range(len(parameters[:16])):
            if other != index and arguments[other].type.kind == ty.POINTER:
                if _record_behind(arguments[index]) is not _record_behind(arguments[other]):
                    continue  # a record starts where its first member does, but is more than that
                twin = call.argument(other)
                if distance_between(call.study, pointer, twin, call.block) == (0, 0):
                    message = f"passing argument {index + 1} to 'restrict'-qualified parameter "
                    call.warn("restrict", f"{message}aliases with argument {other + 1}", False)
                    return


def _record_behind(argument: Expression) -> ty.Tag | None:
    """The structure or union that it points at before any conversion, if it is one."""
    type = without_conversions(argument).type
    return type.base.members if type.kind == ty.POINTER and type.base.is_record else None
