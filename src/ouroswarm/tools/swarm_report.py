"""Writes JUnit XML for the runners beside it."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree


class Case(NamedTuple):
    suite: str
    name: str
    outcome: str = ""  # "failure" or "skipped", unless it passed
    text: str = ""
    message: str = ""
    seconds: float = 0


def write(path: str, cases: Iterable[Case]) -> None:
    root = ElementTree.Element("testsuites")
    suites: dict[str, ElementTree.Element] = {}
    for case in cases:
        suite = _legal(case.suite)
        if suite not in suites:
            suites[suite] = ElementTree.SubElement(root, "testsuite", name=suite)
        names = {"classname": suite, "name": _legal(case.name), "time": str(case.seconds)}
        element = ElementTree.SubElement(suites[suite], "testcase", names)
        if case.outcome:
            detail = ElementTree.SubElement(element, case.outcome, message=_legal(case.message))
            detail.text = _legal(case.text)
    ElementTree.ElementTree(root).write(path, "utf-8")


def build_failure(output: str) -> Case:
    """Building is a test too, so that code which does not compile has something to mend."""
    start = re.search(
        r"(?m)^.*(\berror(\[\w+\])?:|undefined reference|multiple definition)", output
    )
    text = output[start.start() :][:1500] if start else output[-1500:]
    return Case("", "(build)", "failure", text, text.partition("\n")[0] if start else "")


def _legal(text: str) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    return re.sub("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)
