"""-Wstringop-truncation: a bounded copy that may leave a string cut short or unterminated."""

from __future__ import annotations

from typing import Final

from ourocc.analysis.alias import place_of
from ourocc.flow.calls import LibraryCall
from ourocc.flow.contents import index_of
from ourocc.flow.pointers import UNKNOWN, are_equal
from ourocc.flow.wording import byte_count
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Value

_OPTION: Final = "stringop-truncation"
_LOOK_AHEAD: Final = 40


def check_truncation(call: LibraryCall) -> None:
    """Of `strncpy`, `stpncpy` or `strncat`."""
    if call.is_nonstring(0) or call.has_tested_a_length() or _is_terminated_afterwards(call):
        return
    least, most = call.bound()
    source, is_append = call.string(1), call.name == "strncat"
    length = call.measured_string(2)
    cut = "output truncated before terminating nul copying"
    if length is not None and length[1] == 0 and least != most:
        if not is_append and are_equal(call.study, length[0], call.argument(1)):
            call.warn(_OPTION, f"{cut} as many bytes from a string as its length")
        return
    count = byte_count(least, most)
    if most == 0 and not is_append:
        known = f" from a string of length {source.least}" if source.least else ""
        call.warn(_OPTION, "destination unchanged after copying no bytes" + known)
    elif most == UNKNOWN or most == 0:
        return
    elif least == most == source.least == source.most and not is_append:
        call.warn(_OPTION, f"{cut} {count} from a string of the same length")
    elif source.least > most or (source.least == most and least < most):
        call.warn(
            _OPTION, f"output truncated copying {count} from a string of length {source.least}"
        )
    elif source.is_measured:
        if source.most >= most + int(is_append):
            message = f"output may be truncated copying {count} from a string of length"
            call.warn(_OPTION, f"{message} {source.most}")
    elif least == most and not is_append and not 0 <= source.most < least:
        # An array that ends its record is taken at its word here, though it may run on.
        origin = call.target(1, True)
        target = None if origin is not None and origin.room() <= least else call.destination(True)
        if target is not None and target.low == target.high and target.room() == least:
            if call.warn(_OPTION, f"specified bound {least} equals destination size"):
                target.explain(call.study, "destination object")


def _is_terminated_afterwards(call: LibraryCall) -> bool:
    """Whether a byte of the destination is stored to or tested soon after."""
    study, block = call.study, call.block
    start = index_of(call.value) + 1
    following = block.body[start : start + _LOOK_AHEAD]
    blocks = [block]
    for each in blocks:
        for successor in each.successors[:2]:
            if (
                len(following) < _LOOK_AHEAD
                and len(blocks) < _LOOK_AHEAD
                and successor not in blocks
            ):
                blocks.append(successor)
                following += successor.body[:_LOOK_AHEAD]
    destination = origin_of(call.argument(0))
    for value in following:
        if value.op == ops.STORE or value.op == ops.LOAD:
            is_byte = (value.args[1] if value.op == ops.STORE else value).type.size == 1
            origin = origin_of(place_of(value)[0])
            if is_byte and (origin is call.value or _has_same_shape(call, origin, destination)):
                return True
        elif value.op == ops.CALL and study.call_of(value) is not None:
            if call.argument(0) in value.args:
                break
    return False


def _has_same_shape(call: LibraryCall, a: Value, b: Value) -> bool:
    """The call may have changed a pointer that is loaded again, but it hardly has."""
    while a.op == ops.LOAD and b.op == ops.LOAD and a.number == b.number:
        a, b = origin_of(a.args[0]), origin_of(b.args[0])
    return are_equal(call.study, a, b)
