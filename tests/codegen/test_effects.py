"""Each attribute and option changes the output, in the way that its row says.

A row of an `.effects` file is `subject ; target and flags ; +pattern`, and then indented C. The
pattern is in the assembly or the diagnostics with the subject, and not without; `-` is the reverse.
An attribute goes where the C has `@`. An option goes last on the command line, and if the C has
an `@` it is also tried there, in the attribute `optimize`.
"""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from ourocc.driver import option_table
from ourocc.tree import attribute_table


class Row(NamedTuple):
    subject: str
    flags: list[str]
    appears: bool
    pattern: str
    source: str


def rows(name):
    text = (Path(__file__).parent / f"{name}.effects").read_text()
    found = re.findall(r"^([^#\s].*?) ;(.*?); ([+-])(.*)\n((?:    .*\n)+)", text, re.MULTILINE)
    assert len(found) == len(re.findall(r"^[^#\s]", text, re.MULTILINE))
    return [
        Row(
            subject,
            [flag if flag[0] == "-" else f"--target={flag}" for flag in flags.split()],
            sign == "+",
            pattern,
            textwrap.dedent(source),
        )
        for subject, flags, sign, pattern, source in found
    ]


ATTRIBUTES, OPTIONS = rows("attributes"), rows("options")


@pytest.fixture
def shows(ourocc):
    def check(row, attribute="", options=()):
        source = row.source.replace("@", f"__attribute__(({attribute}))" if attribute else "")
        flags = [*row.flags, *options, "-fverify", "-S", "-o-", "-"]
        result = ourocc(*flags, input=source, status=None)
        # A pattern must not go missing merely because nothing was compiled.
        is_found = bool(re.search(row.pattern, result.stdout + result.stderr))
        assert result.returncode == 0 or is_found or row.subject.endswith("-float"), result.stderr
        return is_found

    return check


@pytest.mark.parametrize("row", ATTRIBUTES, ids=lambda row: row.subject)
def test_attribute(shows, row):
    assert shows(row, row.subject) == row.appears
    assert shows(row) != row.appears


@pytest.mark.parametrize("row", OPTIONS, ids=lambda row: row.subject)
def test_option(shows, row):
    assert shows(row, options=[row.subject]) == row.appears
    assert shows(row) != row.appears
    if "@" in row.source:
        assert shows(row, f'optimize("{row.subject}")') == row.appears


def test_every_attribute_that_is_done_has_a_row():
    lines = [line.split() for line in attribute_table._TABLE.strip().splitlines()]
    done = {name for name, _, _, status, *_ in lines if status == "done"}
    assert done <= {row.subject.partition("(")[0] for row in ATTRIBUTES}


def test_every_option_of_a_function_has_a_row():
    tried = {re.sub(r"^-f(no-)?|(?<==).*", "", row.subject) for row in OPTIONS if "@" in row.source}
    assert set(option_table.FOR_FUNCTIONS.split()) <= tried


def test_every_switch_of_a_pass_has_a_row():
    names = {name for name, row in option_table.OPTIONS.items() if row[0] == option_table.PASS}
    assert names <= {row.subject.replace("-fno-", "-f") for row in OPTIONS}
