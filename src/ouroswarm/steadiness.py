"""Telling a test that fails from one that wavers, and whose fault the wavering is."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from ouroswarm.tester import Tester

# Reruns for a test that wavers. Clearing a base takes more, as a patch is refused on it.
TRIALS, BASE_TRIALS = 10, 30
LEAST_TRIALS, PATIENCE_SECONDS = 4, 600


class Sorted(NamedTuple):
    steady: list[str]
    wavering: list[str]


async def confirm(tester: Tester, commit: str, suspects: list[str]) -> Sorted:
    """Sorts tests that were just seen not to pass into those that stay so, and the rest."""
    if not suspects:
        return Sorted([], [])
    passed: set[str] = set()
    for _ in range(2):
        passed.update((await tester.run(commit, suspects)).passing(suspects))
    # A test that passes alone may still fail every time in the company of the rest.
    crowded = set(passed)
    for _ in range(2):
        if crowded:
            crowded.difference_update((await tester.run(commit, None)).passing(crowded))
    tester.ledger.add_quirk("needs all", sorted(crowded))
    wavering = passed - crowded
    return Sorted([test for test in suspects if test not in wavering], sorted(wavering))


async def never(
    tester: Tester, commit: str, tests: Iterable[str], passes: bool, trials: int = TRIALS
) -> list[str]:
    """Those of the tests that never pass in many runs, or with `passes` false, never fail."""
    left, deadline = list(tests), time.monotonic() + PATIENCE_SECONDS
    for trial in range(trials):
        if not left or trial >= LEAST_TRIALS and time.monotonic() > deadline:
            break
        passing = set((await tester.run(commit, tester.with_sample(left))).passing(left))
        left = [test for test in left if (test in passing) != passes]
    return left


async def made_flaky(tester: Tester, base: str, commit: str, wavering: list[str]) -> list[str]:
    """Those that fail again at `commit`, and never at `base`. The others are set aside."""
    once = await never(tester, commit, wavering, passes=False)
    again = [test for test in wavering if test not in once]
    harmed = await never(tester, base, again, passes=False, trials=BASE_TRIALS)
    tester.ledger.add_quirk("flaky", [test for test in wavering if test not in harmed])
    return harmed


async def set_aside(tester: Tester, main: str, tests: list[str]) -> None:
    """Tries failing tests of main again, since no worker can be judged by one that wavers."""
    tester.ledger.add_quirk("flaky", (await confirm(tester, main, tests)).wavering)


async def take_back(tester: Tester, main: str, flaky: list[str]) -> list[str]:
    """Of tests that were set aside, those that no longer ever pass on main count again."""
    if lost := await never(tester, main, flaky, passes=True):
        tester.ledger.remove_quirks(lost)
        await tester.on_main(main, lost, blame=False)
    return lost
