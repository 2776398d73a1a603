"""From a file that ourocc gets wrong to the pass and the function, by `-fpass-limit`."""

import re
from bisect import bisect_left
from collections.abc import Callable

# Some code, such as Linux's, does not build unless constants reach inlined functions.
_BASIC_PASSES = ["inline", "sroa", "simplify-cfg", "gvn", "jump-threading"]
_EVERY_PASS = 10**8

# Builds with these options for the one file. Returns the step that failed, or "", and what the
# compiler said about that file.
Trial = Callable[[list[str]], tuple[str, str]]


def blame_pass(trial: Trial) -> str:
    """The first pass whose running makes the failure appear."""
    exempt: list[str] = []

    def with_limit(limit: int) -> tuple[str, str]:
        return trial([*exempt, f"-fpass-limit={limit}"])

    failure, messages = with_limit(_EVERY_PASS)
    if failure != "test":
        return "the fault is not in a build that succeeds with -fpass-limit"
    if with_limit(0)[0] == "build":
        exempt += [f"-fpass-exempt={name}" for name in _BASIC_PASSES]
        messages = with_limit(_EVERY_PASS)[1]
    total = re.search(r"optional passes run: (\d+)", messages)
    if total is None:
        return "the compiler does not count its passes"
    first = bisect_left(range(int(total[1])), True, key=lambda n: with_limit(n)[0] == failure)
    if first == 0:
        kept = f"only {', '.join(_BASIC_PASSES)}" if exempt else "no optional pass"
        return f"it fails with {kept}"
    last = re.search(r"last pass allowed: (.*)", with_limit(first)[1])
    assert last is not None
    return f"{last[1]} ({' '.join([*exempt, f'-fpass-limit={first}'])})"
