"""Runs pytest for ouroswarm, in the project's own Python. Arguments go to pytest.

A test's id is its node id, and its suite is its file. Importing a file is a test too, so that
a file which cannot be collected has something that fails now and passes later.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from swarm_report import Case, write

IMPORT = "(import)"


class Reporter:
    def __init__(self) -> None:
        listing = os.environ.get("SWARM_TESTS")
        self.wanted = set(Path(listing).read_text("utf-8").split("\n")) if listing else None
        self.reports: dict[str, list[Any]] = {}

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed or report.nodeid.endswith(".py"):
            self.reports[f"{report.nodeid}::{IMPORT}"] = [report]

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self.wanted is not None:
            items[:] = [item for item in items if item.nodeid in self.wanted]

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.setdefault(report.nodeid, []).append(report)

    def cases(self) -> Iterator[Case]:
        for test, reports in self.reports.items():
            file, _, name = test.partition("::")
            seconds = sum(getattr(report, "duration", 0) for report in reports)
            if failed := next((report for report in reports if report.failed), None):
                crash = getattr(failed.longrepr, "reprcrash", None)
                message = crash.message if crash else ""
                yield Case(file, name, "failure", failed.longreprtext, message, seconds)
            else:
                is_skipped = any(report.skipped for report in reports)
                yield Case(file, name, "skipped" * is_skipped, seconds=seconds)


def main() -> int:
    sys.path[0] = os.getcwd()  # as with `python -m pytest`
    reporter = Reporter()
    options = ["--continue-on-collection-errors", "--maxfail=0"]
    status = pytest.main([*sys.argv[1:], *options], plugins=[reporter])
    codes = pytest.ExitCode
    if status not in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED):
        return status
    write(os.environ["SWARM_JUNIT"], reporter.cases())
    return status == codes.TESTS_FAILED


if __name__ == "__main__":
    sys.exit(main())
