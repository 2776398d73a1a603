"""-Wstringop-overflow and -Wstringop-overread: calls that write or read past an object's end.

A call is reported only if the least that it touches is more than the most that there may be.
The string functions are held to a member that is an array, and the others to the whole object.
"""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.flow.calls import OVERFLOW, OVERREAD, LibraryCall, as_length
from ourocc.flow.pointers import (
    UNKNOWN,
    are_equal,
    is_trailing,
    may_be_sized,
    size_arguments,
)
from ourocc.flow.wording import between, bracketed, byte_count
from ourocc.ir import ops
from ourocc.tree.queries import string_in


def check_buffers(call: LibraryCall) -> bool:
    """Returns whether it has a fault."""
    roles = call.roles
    if "n" in roles and _exceeds_any_object(call):
        return True
    if "w" in roles and "f" not in roles and _overflows(call):
        return True
    for index, role in enumerate(roles):
        if role == "r" and _overreads(call, index):
            return True
        if role in "sbf" and _overreads_string(call, index, role == "b"):
            return True
    return False


def _exceeds_any_object(call: LibraryCall) -> bool:
    least, most = call.count(call.roles.index("n"))
    largest = call.study.unit.largest_object
    if least <= largest or "f" in call.roles:
        return False
    is_written = "w" in call.roles
    size = between(least, most) if is_written else bracketed(least, most)
    message = f"specified bound {size} exceeds maximum object size {largest}"
    call.warn(OVERFLOW if is_written else OVERREAD, message)
    return True


def _overflows(call: LibraryCall) -> bool:
    name, level = call.name, call.study.unit.level(OVERFLOW, 2)
    is_string = name.startswith("st")
    if name in ("strcpy", "stpcpy") and _lacks_room_for_null(call):
        return True
    if name == "strncpy" and _is_bound_by_source(call):
        return True
    target = call.destination(is_string and level != 1)
    if target is not None and target.member is not None and "n" not in call.roles:
        # The last member may be meant to run on, as it often is where a literal is put there.
        whole = call.destination(False)
        is_literal = string_in(call.node.arguments[1]) is not None
        if is_trailing(target.member) and (is_literal or whole is not None):
            target = whole
    if target is None:
        return False
    room = target.room()
    if "n" in call.roles and name != "strncat":
        least, most = call.bound()
    else:
        source = call.string(1)
        least, most = source.least + 1, source.most + 1 if source.most != UNKNOWN else UNKNOWN
        if name == "strncat":
            bound, length = call.bound()[0], call.measured_string(2)
            if length is not None and are_equal(call.study, length[0], call.argument(1)):
                if call.bound()[1] == UNKNOWN and not call.has_tested_a_length():
                    message = "specified bound depends on the length of the source argument"
                    return call.warn_of(OVERFLOW, message, target)
            if bound >= room and bound and not source.is_measured:
                relation = f"exceeds destination size {room}"
                relation = "equals destination size" if bound == room else relation
                return call.warn_of(OVERFLOW, f"specified bound {bound} {relation}", target)
            least = most = min(least, bound + 1)
        if name.endswith("cat") and least <= room:
            room = max(room - call.string(0).least, 0)
    if least <= room:
        return False
    region = between(min(target.least_room(), room), room) if target.low == target.high else room
    message = f"writing {byte_count(least, most)} into a region of size {region}"
    return call.warn_of(OVERFLOW, message + " overflows the destination", target)


def _lacks_room_for_null(call: LibraryCall) -> bool:
    """As in `strcpy (malloc (strlen (s)), s)`."""
    study = call.study
    base = study.same(call.argument(0))
    sizes = size_arguments(study, base) if base.op == ops.CALL or base.op == ops.ALLOCA else []
    sizes = [each for each in sizes if not each.is_constant(1)]
    length = as_length(study, sizes[0]) if len(sizes) == 1 else None
    if length is None or length[1] > 0 or not are_equal(study, length[0], call.argument(1)):
        return False
    message = "writing one too many bytes into a region of a size that depends on 'strlen'"
    if call.warn(OVERFLOW, message):
        study.note(base.position, "allocated here, with no room for the terminating nul")
    return True


def _is_bound_by_source(call: LibraryCall) -> bool:
    """A bound that guards nothing. That with no room for the null is -Wstringop-truncation's."""
    length = call.measured_string(2)
    if length is None or length[1] <= 0 or not are_equal(call.study, length[0], call.argument(1)):
        return False
    target = call.destination(True)
    if target is None or not target.base.has(ops.LEAF) or call.bound()[1] != UNKNOWN:
        return False
    return not call.has_tested_a_length() and call.warn(
        "stringop-truncation", "specified bound depends on the length of the source argument"
    )


def _overreads(call: LibraryCall, index: i64) -> bool:
    target = call.target(index, False)
    if target is None:
        return False
    least, most = call.bound()
    if least <= target.room():
        return False
    message = f"reading {byte_count(least, most)} from a region of size {target.room()}"
    if "w" not in call.roles:
        message = f"specified bound {bracketed(least, max(most, least))} exceeds source size "
        message += str(target.room())
    return call.warn_of(OVERREAD, message, target)


def _ends_in_time(call: LibraryCall, index: i64) -> bool:
    """Whether a comparison stops within an array, because the other string is shorter."""
    if call.roles not in ("ss", "bbn"):
        return False
    other, target = call.string(1 - index), call.target(index, True)
    is_short = target is None or other.most < target.room() or not other.is_measured
    return other.most != UNKNOWN and is_short


def _overreads_string(call: LibraryCall, index: i64, is_bounded: bool) -> bool:
    is_nonstring = call.is_nonstring(index) and not call.string(index).is_measured
    if is_nonstring and _ends_in_time(call, index):
        return False
    if is_nonstring and not is_bounded:
        message = f"argument {index + 1} declared attribute 'nonstring'"
        call.warn(OVERREAD, message)
        return True
    if (
        not may_be_sized(call.study, call.argument(index))
        and call.argument(index).op != ops.PHI
        and not is_nonstring
    ):
        return False
    target = call.target(index, is_nonstring)
    least, most = call.bound() if is_bounded else (1, UNKNOWN)
    if target is not None and target.room() == 0 and least:
        count = byte_count(1, most if call.name != "memchr" else least)
        return call.warn_of(OVERREAD, f"reading {count} from a region of size 0", target)
    bound = bracketed(least, max(most, least))
    if call.name == "memchr":
        if target is None or least <= target.room():
            return False
        message = f"specified bound {bound} exceeds source size {target.room()}"
        return call.warn_of(OVERREAD, message, target)
    if is_nonstring:
        if target is None or least <= target.room():
            return False
        message = f"argument {index + 1} declared attribute 'nonstring' is smaller than the "
        return call.warn_of(OVERREAD, f"{message}specified bound {bound}", target)
    array = call.string(index).unterminated
    if array is None or (is_bounded and least <= array.room()):
        return False
    message = "argument missing terminating nul"
    if is_bounded:
        size = f"{array.room()}" if array.low == array.high else f"of at most {array.room()}"
        message = f"specified bound {bound} exceeds the size {size} of unterminated array"
    return call.warn_of(OVERREAD, message, array)
