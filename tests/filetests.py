"""Data-driven tests. A `.test` file holds cases like this one:

    [case addition] -O2
    int f(int x) { return x + 1; }
    [file extra.h]
    #define EXTRA
    [out]
    what is expected

A test module turns such files into tests by giving the function that makes the output:

    @file_cases("*.test")
    def test_lowering(case):
        case.check(lower(case.source, case.flags))

`pytest --update-data` rewrites each `[out]` with what was made. Do not run it in parallel.
"""

import inspect
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import pytest

SECTION = re.compile(r"^\[(case|file|out)(?: ([^\]\n]+))?\](.*)\n", re.MULTILINE)


@dataclass
class Case:
    path: Path
    name: str
    flags: list[str]
    source: str
    files: dict[str, str] = field(default_factory=dict)
    expected: str = ""
    end_of_input: int = 0  # offsets in the file's text
    end: int = 0
    update = False

    def write_files(self, folder, main="main.c"):
        for name, text in {main: self.source, **self.files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def check(self, actual):
        __tracebackhide__ = True
        actual = tidy(actual)
        if Case.update and actual != self.expected:
            [now] = [case for case in read_cases(self.path) if case.name == self.name]
            text = self.path.read_text()
            before, after = text[: now.end_of_input].rstrip("\n"), text[now.end :]
            self.path.write_text(f"{before}\n[out]\n{actual}" + ("\n" + after if after else ""))
        else:
            assert actual == self.expected, f"{self.path.name}: case {self.name}"


def tidy(text):
    text = "\n".join(line.rstrip() for line in text.split("\n")).rstrip("\n")
    return text + "\n" if text else ""


def definitions(ir):
    """The IR's text without its heading, and without what it only declares."""
    only_names = re.compile(r"module |declare |data [^[]*$")
    return "".join(line for line in ir.splitlines(True) if not only_names.match(line))


def read_cases(path):
    text = path.read_text()
    headings = list(SECTION.finditer(text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    cases = []
    for heading, end in zip(headings, ends, strict=True):
        kind, name, flags = heading.groups()
        body = text[heading.end() : end]
        if kind == "case":
            assert name not in [case.name for case in cases], f"{path}: two cases named {name}"
            cases.append(Case(path, name, shlex.split(flags), body))
        elif kind == "file":
            cases[-1].files[name] = body
        else:
            cases[-1].expected = tidy(body)
        cases[-1].end = end
        if kind != "out":
            cases[-1].end_of_input = end
    return cases


def file_cases(pattern):
    """Run the test once a case of the files that match `pattern`, beside the test's module."""

    def decorate(test):
        paths = sorted(Path(inspect.getfile(test)).parent.glob(pattern))
        cases = [case for path in paths for case in read_cases(path)]
        assert cases, f"no cases in {pattern}"
        names = [f"{case.path.stem}:{case.name}" for case in cases]
        return pytest.mark.parametrize("case", cases, ids=names)(test)

    return decorate
