"""What a generator makes, and the programs that are packed with it.

A case's text marks what reduction may change without making its behaviour undefined: `«this¦that»`
may become `that`. The marks nest.
"""

import re
from dataclasses import dataclass
from pathlib import Path

HARNESS = Path(__file__).with_name("harness.c")
_MARK = re.compile("[«¦»]")


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    trial: str  # the statement that runs it, and prints a line that begins with its name
    functions: int = 1  # how many it defines
    other_unit: str = ""  # what it puts in a second file
    element_sizes: tuple[int, ...] = ()  # of p and of r, negative for floats; then any spread


def optional(text: str, simpler: str = "") -> str:
    return f"«{text}¦{simpler}»"


def _choices(text: str) -> list[tuple[int, int, int]]:
    """Where each choice opens, divides and closes, outer ones first."""
    found: list[list[int]] = []
    pending: list[list[int]] = []
    for mark in _MARK.finditer(text):
        if mark[0] == "«":
            pending.append([mark.start()])
            found.append(pending[-1])
        else:
            (pending[-1] if mark[0] == "¦" else pending.pop()).append(mark.start())
    return [(start, middle, end) for start, middle, end in found]


def simplified(text: str, index: int) -> str | None:
    """The text with choice number `index` made the simpler way; None past the last."""
    choices = _choices(text)
    if index >= len(choices):
        return None
    start, middle, end = choices[index]
    return text[:start] + text[middle + 1 : end] + text[end + 1 :]


def plain(text: str) -> str:
    """C, with every choice made the first way."""
    parts, position = [], 0
    for middle, end in sorted((middle, end) for _, middle, end in _choices(text)):
        if middle >= position:
            parts.append(text[position:middle])
            position = end + 1
    return "".join([*parts, text[position:]]).replace("«", "")


def sources(cases: list[Case]) -> dict[str, str]:
    """By their files' names."""
    trials = "".join(f"    {case.trial}\n" for case in cases)
    texts = "\n".join(plain(case.text) for case in cases)
    files = {"main.c": f'#include "harness.c"\n{texts}\nint main(void) {{\n{trials}}}\n'}
    if any(case.other_unit for case in cases):
        files["other.c"] = "\n".join(plain(case.other_unit) for case in cases) + "\n"
    return files
