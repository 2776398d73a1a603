"""What a run of tests says, and how failures are told to be alike."""

import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from junitparser import JUnitXml, JUnitXmlError, Skipped, TestCase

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


@dataclass
class Run:
    commit: str
    is_full: bool
    results: dict[str, Result] = field(default_factory=dict)
    broken: str = ""  # why, if it is
    has_timed_out: bool = False
    seconds: float = 0

    def __getitem__(self, test: str) -> Result:
        if self.broken:
            return Result(Outcome.BROKEN, message=self.broken)
        return self.results.get(test) or Result(Outcome.MISSING, message="missing from the run")

    def passing(self, tests: Iterable[str]) -> list[str]:
        return [test for test in tests if self[test].outcome is Outcome.PASSED]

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


_PARTICULARS = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`']*[`']|‘[^’]*’)  # quoted
    | [\w.+-]*/[\w./+-]+                  # a path
    | \b[\w.]+(?=\()                      # a function
    | (?<!\w)-?\w*[\d_.]\w[\w.]* | -?\b\w*[\d_]\b  # a number, or a name that is no plain word
    | \b[a-z]+[A-Z]\w*
    """,
    re.VERBOSE,
)


def signature(result: Result) -> str:
    """The message without identifiers and numbers. It is the name of the test's group."""
    if result.suite == CHECKS:
        return CHECKS
    stripped = _PARTICULARS.sub("_", headline(result.message))
    return re.sub(r"_(?:[\s,:]*_)+", "_", " ".join(stripped.split())) or "(no message)"


def read_junit(document: bytes) -> dict[str, Result]:
    """Raises ValueError if it is not JUnit XML."""
    results: dict[str, Result] = {}
    severity = [Outcome.SKIPPED, Outcome.PASSED, Outcome.FAILED].index
    try:
        for top in JUnitXml.fromfile(io.BytesIO(document)):
            for suite, case in _cases(top):
                test = "::".join(part for part in (case.classname, case.name) if part)
                test, result = test.replace("\n", " "), _result(suite, case)
                known = results.get(test)
                if not known or severity(result.outcome) > severity(known.outcome):
                    results[test] = result
    except (SyntaxError, JUnitXmlError, RecursionError, LookupError) as error:
        raise ValueError(str(error)) from None
    return results


def _cases(suite: Any) -> Iterator[tuple[str, TestCase]]:
    name = suite.name or ""
    for case in suite.iterchildren(TestCase):
        yield name, case
    for inner in suite.testsuites():
        yield from _cases(inner)


def _result(suite: str, case: TestCase) -> Result:
    outcome, message = Outcome.PASSED, ""
    for entry in case.result:
        if isinstance(entry, Skipped):
            outcome = Outcome.SKIPPED
            continue
        text = (entry.text or case.system_out or "").strip()
        first = entry.message or text.rpartition("\n")[2]
        outcome, message = Outcome.FAILED, first[:1000] + f"\n{text[-1500:]}" * (text != first)
        break
    seconds = case.time or 0
    seconds = seconds if math.isfinite(seconds) else 0
    return Result(outcome, suite, case.classname or suite, message.strip(), seconds)
