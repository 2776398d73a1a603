"""Gives a run's cases their ids, which must mean the same test in every run."""

import re
from collections import Counter

from ouroswarm.ledger import Ledger
from ouroswarm.results import LOAD, Outcome, Result, Run

_TWIN = "(in "


def as_reported(test: str) -> str:
    """The id that the test command knows."""
    return re.sub(r"^\(in [^)]*\) ", "", test).removeprefix(LOAD)


def name_cases(run: Run, asked: list[str], ledger: Ledger) -> None:
    """Fills in `run.results`."""
    results = _told_apart(run, ledger)
    if run.is_full:
        results |= _mended_loads(results, asked, ledger)
    else:
        # A tool may report what it was not asked for as skipped, or load more than it runs.
        extra = results.keys() - set(asked)
        ran = {test for test in ledger.known(extra) if results[test].outcome != Outcome.SKIPPED}
        results = {test: each for test, each in results.items() if test not in extra or test in ran}
    run.results |= results
    run.cases = []


def _told_apart(run: Run, ledger: Ledger) -> dict[str, Result]:
    """Of cases with one name, the first ever seen keeps it, and the others get their suite's."""
    twins = set(ledger.tests_beginning(_TWIN))
    counts = Counter(case.name for case in run.cases)
    shared = {name for name, count in counts.items() if count > 1} | set(map(as_reported, twins))
    owners = {test: row["suite"] for test, row in ledger.known(shared).items()}
    results: dict[str, Result] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for name, result in run.cases:
        if name in shared:
            seen[name, result.suite] += 1
            place = re.sub(r"[)\n]", " ", result.suite) or "the top"
            number = seen[name, result.suite]
            longer = f"{_TWIN}{place}{f' #{number}' * (number > 1)}) {name}"
            is_owner = name not in results and owners.get(name, result.suite) == result.suite
            name = name if is_owner and longer not in twins else longer
        results[name] = result
    return results


def _mended_loads(
    results: dict[str, Result], asked: list[str], ledger: Ledger
) -> dict[str, Result]:
    """A load error that is gone counts as a pass, if new tests have run in its place."""
    loads = set(ledger.tests_beginning(LOAD))
    # One that is asked for and not known has been mended on main meanwhile.
    mended = {test for test in asked if test.startswith(LOAD)} - loads - results.keys()
    gone = loads - results.keys()
    real = [test for test in results if not test.startswith(LOAD)]
    heirs = set(real) - ledger.known(real).keys() if gone else set()
    # pytest, for one, runs nothing while any file fails to load.
    if not real or any(results[test].outcome != Outcome.SKIPPED for test in heirs):
        mended |= gone
    return dict.fromkeys(mended, Result(Outcome.PASSED))
