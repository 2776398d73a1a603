"""Verdicts as a summary, a baseline and JUnit XML."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from junitparser import Failure, JUnitXml, Skipped, TestCase, TestSuite

from ourolab.suites.judge import Status, Verdict

Verdicts = dict[str, list[Verdict]]  # by suite


def normalise(message: str) -> str:
    """The message without what differs between tests that fail for one reason."""
    message = re.sub(r"\S+:\d+(:\d+)?: |\S+\.[cho]:(\(\S+\):)? ", "", message)
    if not re.search(r"option|not supported|undefined reference|__builtin", message):
        message = re.sub(r"'[^']*'|\"[^\"]*\"", "'_'", message)
    return re.sub(r"\b(0x[0-9a-f]+|\d+)\b", "N", message)[:160]


def having(status: Status, verdicts: Verdicts) -> list[Verdict]:
    return [each for suite in verdicts.values() for each in suite if each.status is status]


def summary(verdicts: Verdicts, most_groups: int) -> list[str]:
    lines = []
    for suite, members in verdicts.items():
        count = Counter(verdict.status for verdict in members)
        counted = count[Status.PASS] + count[Status.FAIL]
        share = f"{1000 * count[Status.PASS] // counted / 10:5.1f}%" if counted else "     -"
        figures = ", ".join(f"{count[status]} {status.value}" for status in Status)
        lines.append(f"{suite:<10} {share}  {figures}")
    skips = Counter(verdict.reason for verdict in having(Status.SKIP, verdicts))
    if skips:
        lines.append("Skipped: " + "; ".join(f"{n} {reason}" for reason, n in skips.most_common()))
    groups = defaultdict(list)
    for verdict in having(Status.FAIL, verdicts):
        groups[normalise(verdict.reason)].append(verdict.name)
    ranked = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    lines += [f"{len(names):6}  {reason}  ({names[0]})" for reason, names in ranked[:most_groups]]
    if len(ranked) > most_groups:
        lines.append(f"        and {len(ranked) - most_groups} more kinds of failure")
    return lines


def log_entry(verdict: Verdict) -> str:
    """Only a failure has a line that begins with ERROR; what the tools printed is indented."""
    label = "ERROR" if verdict.status is Status.FAIL else verdict.status.name
    heading = f"{label} {verdict.name}" + (f": {verdict.reason}" if verdict.reason else "")
    return "\n    ".join([heading, *verdict.log.splitlines()]) + "\n"


def read_baseline(path: Path) -> set[str]:
    """The tests that are known to fail, one a line."""
    return set(path.read_text().splitlines()) if path.exists() else set()


def update_baseline(path: Path, verdicts: Verdicts) -> None:
    """Tests that were not run keep their standing."""
    names = read_baseline(path) - {each.name for suite in verdicts.values() for each in suite}
    names |= {verdict.name for verdict in having(Status.FAIL, verdicts)}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(name + "\n" for name in sorted(names)))


def write_junit(path: Path, verdicts: Verdicts) -> None:
    document = JUnitXml("ourolab")
    for name, members in verdicts.items():
        suite = TestSuite(_xml_text(name))
        cases = []
        for verdict in members:
            case = TestCase(_xml_text(verdict.name), _xml_text(name), round(verdict.seconds, 3))
            if verdict.status is Status.FAIL:
                case.result = [Failure(_xml_text(verdict.reason))]
                case.system_out = _xml_text(verdict.log)
            elif verdict.status is Status.SKIP:
                case.result = [Skipped(verdict.reason)]
            cases.append(case)
        suite.add_testcases(cases)
        document.add_testsuite(suite)
    document.write(str(path))


def _xml_text(text: str) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)
