"""Delta debugging."""

from collections.abc import Callable


def smallest_failing(items: list[str], fails: Callable[[frozenset[str]], bool]) -> list[str]:
    """A subset of `items` that fails, and passes without any one member.

    All of `items` must fail, and none of them pass. For k culprits among n items this takes
    about 2k log n trials.
    """

    def narrow(suspects: list[str], fixed: frozenset[str]) -> list[str]:
        if len(suspects) == 1:
            return suspects
        left, right = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        for half in (left, right):
            if fails(fixed.union(half)):
                return narrow(half, fixed)
        # Each half holds a part of the cause.
        left = narrow(left, fixed.union(right))
        return left + narrow(right, fixed.union(left))

    found = narrow(items, frozenset())
    # Halving assumes that adding an item never hides a failure. This does not.
    while spare := [item for item in found if fails(frozenset(found) - {item})]:
        found = [item for item in found if item != spare[0]]
    return found
