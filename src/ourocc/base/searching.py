"""Finding an object in a list that is being edited from one end to the other."""

from typing import Any

from mypy_extensions import i64


def index_near(items: list[Any], item: object, guess: i64) -> i64:
    """Look outwards from `guess`, so that finding each of a long list in turn takes linear time."""
    count: i64 = len(items)
    up = min(guess, count)
    down = up - 1
    while up < count or down >= 0:
        if up < count and items[up] is item:
            return up
        if down >= 0 and items[down] is item:
            return down
        up += 1
        down -= 1
    raise AssertionError("it is not in the list")
