"""JUnit XML, as test tools really write it."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ouroswarm import causes
from ouroswarm.results import LOAD, Case, Outcome, Result

_SKIPS = {"disabled", "ignored", "notrun", "pending", "skip", "skipped", "suppressed", "todo"}
_FAILURES = {"error", "errored", "fail", "failed", "failure", "timeout"}
# CTest counts these as failures, and writes them as skips.
_NOT_STARTED = re.compile(r"Unable to find|Required Files Missing|Fixture dependency failed")
_FORBIDDEN = re.compile(
    r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01]|6553[45])"
    r"|[xX]0*(?i:[0-8bcef]|1[\da-f]|d[89a-f][\da-f]{2}|fff[ef]));"
)
# Cases that tools make up for a file which does not load or build. They go when it is mended.
# Each is matched against the id, a line break and the message attribute.
_STAND_IN = re.compile(
    r""".*\ncollection\ failure$                           # pytest
    | unittest\.loader\._FailedTest::
    | Test\ suite\ failed\ to\ run::                       # jest-junit
    | .*\.[cm]?[jt]s\ntest\ failed$                        # node --test
    | (.*\.[cm]?[jt]sx?)::\1\n                             # Vitest
    | (.*::)?(TestMain|\[(build|setup)\ failed\])\n        # Go
    | .*::initializationError\n                            # JUnit itself
    """,
    re.VERBOSE,
)


def read(document: bytes) -> list[Case]:
    """Raises ValueError if it is not XML."""
    try:
        return list(_cases(_parse(document), ""))
    except (SyntaxError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _parse(document: bytes) -> Element:
    with suppress(SyntaxError, ValueError, LookupError):
        return ElementTree.fromstring(document)
    # Tools copy captured output as it is, and scripts join several reports in one file.
    text = causes.plain(document.decode("utf-8-sig", "replace"))
    text = _FORBIDDEN.sub("?", re.sub(r"<\?xml\s[^>]*>", "", text))
    return ElementTree.fromstring(f"<testsuites>{text}</testsuites>")


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _cases(element: Element, suite: str) -> Iterator[Case]:
    if _tag(element) == "testsuite":
        suite = element.get("name", "")
    own: list[Case] = []
    for child in element:
        if _tag(child) == "testcase":
            case = _case(child, suite)
            if suite and own and _is_repeat(own[-1], case):
                own[-1] = own[-1] if own[-1].result.outcome is Outcome.FAILED else case
            else:
                own.append(case)
        elif _tag(child) in ("error", "failure"):  # of the suite itself
            message = causes.message(child.get("message", ""), child.text or "")
            own.append(Case(LOAD + _one_line(suite), Result(Outcome.FAILED, suite, suite, message)))
        elif _tag(child) in ("testsuite", "testsuites"):
            yield from _cases(child, suite)
    yield from own


def _is_repeat(first: Case, second: Case) -> bool:
    """A rerun, or a failed teardown, follows its test as a case of the same name."""
    outcomes = first.result.outcome, second.result.outcome
    return first.name == second.name and Outcome.SKIPPED not in outcomes


def _one_line(name: str) -> str:
    return re.sub(r"[\n\r]", " ", name)


def _case(case: Element, suite: str) -> Case:
    parts: dict[str, Element] = {}
    for child in case:
        parts.setdefault(_tag(child), child)
    feature = case.get("classname", "")
    name = _one_line("::".join(filter(None, [feature, case.get("name")])))
    status = {case.get(key, "").lower() for key in ("status", "result")}
    skip, fault = parts.get("skipped"), parts.get("failure", parts.get("error"))
    if skip is not None and _NOT_STARTED.match(skip.get("message", "")):
        fault = skip
    is_expected = skip is not None and skip.get("type") == "todo"
    outcome, message = Outcome.PASSED, ""
    if fault is not None and not is_expected or status & _FAILURES:
        said, text = ("", "") if fault is None else (fault.get("message", ""), fault.text or "")
        output = [parts[tag].text or "" for tag in ("system-out", "system-err") if tag in parts]
        outcome, message = Outcome.FAILED, causes.message(said, text.strip() or "\n".join(output))
        if _STAND_IN.match(f"{name}\n{said}"):
            name = LOAD + name
    elif skip is not None or status & _SKIPS:
        outcome = Outcome.SKIPPED
    return Case(name, Result(outcome, suite, feature or suite, message, _seconds(case)))


def _seconds(case: Element) -> float:
    with suppress(ValueError):
        if math.isfinite(seconds := float(case.get("time", "").replace(",", ""))):
            return seconds
    return 0
