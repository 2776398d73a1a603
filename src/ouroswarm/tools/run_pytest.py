"""Runs pytest for ouroswarm, in the project's own Python. Arguments go to pytest.

A test's id is its node id, and its suite is its file. Importing a file is a test too, so that
a file which cannot be collected has something that fails now and passes later.
"""

import os
import re
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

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

    def write(self, path: str) -> None:
        root = ElementTree.Element("testsuites")
        suites: dict[str, ElementTree.Element] = {}
        for test, reports in self.reports.items():
            file, _, name = _xml(test).partition("::")
            if file not in suites:
                suites[file] = ElementTree.SubElement(root, "testsuite", name=file)
            seconds = str(sum(getattr(report, "duration", 0) for report in reports))
            case = ElementTree.SubElement(
                suites[file], "testcase", classname=file, name=name, time=seconds
            )
            if failed := next((report for report in reports if report.failed), None):
                text = failed.longreprtext
                crash = getattr(failed.longrepr, "reprcrash", None)
                message = crash.message if crash else text.rpartition("\n")[2].removeprefix("E ")
                ElementTree.SubElement(case, "failure", message=_xml(message)).text = _xml(text)
            elif any(report.skipped for report in reports):
                ElementTree.SubElement(case, "skipped")
        ElementTree.ElementTree(root).write(path, "utf-8")


def _xml(text: str) -> str:
    return re.sub("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)


def main() -> int:
    sys.path[0] = os.getcwd()  # as with `python -m pytest`
    reporter = Reporter()
    options = ["--continue-on-collection-errors", "--maxfail=0"]
    status = pytest.main([*sys.argv[1:], *options], plugins=[reporter])
    codes = pytest.ExitCode
    if status not in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED):
        return status
    reporter.write(os.environ["SWARM_JUNIT"])
    return status == codes.TESTS_FAILED


if __name__ == "__main__":
    sys.exit(main())
