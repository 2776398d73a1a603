"""-Wstring-compare: a test for equality between strings whose lengths cannot be equal."""

from __future__ import annotations

from ourocc.flow.calls import LibraryCall
from ourocc.flow.pointers import UNKNOWN
from ourocc.ir import ops
from ourocc.ir.values import Value


def check_comparison(call: LibraryCall) -> None:
    """Of `strcmp` or `strncmp`, where one string is too long for the other's array."""
    bound = call.bound()[0] if "n" in call.roles else UNKNOWN
    for index in range(2):
        length = call.string(index).least
        if length == 0 or call.is_nonstring(1 - index):
            continue
        other = call.string(1 - index)
        size = other.most + 1
        if other.is_measured or not 0 < size <= length or 0 <= bound <= size:
            continue
        users = call.study.users_of(call.value)
        if users and all([_tests_for_zero(user) for user in users]):
            limit = "" if bound == UNKNOWN else f" and bound of {bound}"
            message = f"of a string of length {length} and an array of size {size}{limit}"
            call.warn("string-compare", message + " evaluates to nonzero")
        return


def _tests_for_zero(user: Value) -> bool:
    return user.op == ops.BRANCH or (user.has(ops.EQUALITY) and user.args[1].is_constant(0))
