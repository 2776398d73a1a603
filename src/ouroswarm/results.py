"""What a run of tests says."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

LOAD = "(load) "  # begins the id of a case that stands for a file which does not load
CHECK = "(check) "
CHECKS = "(checks)"


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    MISSING = "missing"
    BROKEN = "broken"  # the run itself broke, and says nothing of any test


class Result(NamedTuple):
    outcome: Outcome
    suite: str = ""
    feature: str = ""
    message: str = ""
    seconds: float = 0


class Case(NamedTuple):
    name: str  # as the report has it, which two cases may share
    result: Result


@dataclass
class Run:
    commit: str
    is_full: bool
    results: dict[str, Result] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)  # until the hub has made results of them
    broken: str = ""  # why, if it is
    has_timed_out: bool = False
    seconds: float = 0

    def __getitem__(self, test: str) -> Result:
        if self.broken:
            return Result(Outcome.BROKEN, message=self.broken)
        return self.results.get(test) or Result(Outcome.MISSING, message="missing from the run")

    def passing(self, tests: Iterable[str]) -> list[str]:
        return [test for test in tests if self[test].outcome is Outcome.PASSED]

    def not_passing(self, tests: Iterable[str]) -> list[str]:
        return [test for test in tests if self[test].outcome is not Outcome.PASSED]

    def not_run(self, tests: Iterable[str]) -> list[str]:
        return [test for test in tests if self[test].outcome in (Outcome.SKIPPED, Outcome.MISSING)]

    def bad(self, tests: Iterable[str]) -> list[str]:
        return [test for test in tests if self[test].outcome in (Outcome.FAILED, Outcome.MISSING)]

    def describe(self, tests: list[str]) -> str:
        lines = [f"{test}: {self[test].outcome}: {headline(self[test].message)}" for test in tests]
        return "\n".join(lines[:5] + [f"and {len(lines) - 5} more"] * (len(lines) > 5))


def printable(text: str) -> str:
    """Without what a terminal would obey, or UTF-8 refuse."""
    return re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "?", text)


def headline(message: str) -> str:
    return printable(message.strip().partition("\n")[0][:200])
