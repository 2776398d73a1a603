"""The warnings that GCC's tests expect, and a tally of them for each option.

A test fails in DejaGnu on any warning that no `dg-warning` announces, so what GCC says of it is
what it expects, and all else is bogus, marked `dg-bogus` or not. Warnings are compared by line
and option, never by their words.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ourolab.process import run_or_stop

_NO_OPTION = "(unnamed)"
_WARNING = re.compile(
    r"^([^:\n]+):(\d+):(?:\d+:)? (?:warning: |error: (?=.*\[-Werror))"
    r".*?(?: \[-W(?:error=?)?([\w+=-]*?)=?\])?$",
    re.MULTILINE,
)
_KNOWN_FAULT = re.compile(r"\{\s*dg-(?:warning|bogus)\b.*\bxfail\b[^.\n]*(?:\.([-+]\d+))?")
_FLOW = """aggressive-loop-optimizations alloc-size-larger-than array-bounds clobbered
    dangling-pointer format-overflow format-truncation free-nonheap-object infinite-recursion
    maybe-uninitialized mismatched-dealloc null-dereference restrict string-compare
    stringop-overflow stringop-overread stringop-truncation uninitialized use-after-free
    zero-length-bounds""".split()
# Those that projects often ask for by name, and two that GCC does not list as on.
_NAMED = """arith-conversion cast-align conversion duplicated-branches duplicated-cond
    float-conversion frame-larger-than logical-op shadow shadow=compatible-local shadow=local
    sign-conversion stack-usage packed-bitfield-compat shift-negative-value""".split()


@dataclass
class Tally:
    """Each count is of lines, by option."""

    expected: Counter[str] = field(default_factory=Counter)
    given: Counter[str] = field(default_factory=Counter)  # of the expected
    bogus: Counter[str] = field(default_factory=Counter)


def is_about_warnings(text: str) -> bool:
    return (
        re.search(r"dg-warning|dg-bogus|dg-(additional-)?options.*[\" ]-W(?!no-)", text) is not None
    )


def warnings_in(messages: str) -> list[str]:
    """Each as `FILE:LINE OPTION`."""
    found = _WARNING.findall(messages)
    return sorted({f"{Path(path).name}:{line} {name or _NO_OPTION}" for path, line, name in found})


def _unsettled_places(source: Path) -> set[str]:
    """The lines of which the test says that GCC is wrong."""
    return {
        f"{source.name}:{number + int(match[1] or 0)}"
        for number, line in enumerate(source.read_text(errors="replace").split("\n"), 1)
        if (match := _KNOWN_FAULT.search(line))
    }


def compare(source: Path, ours: list[str], expected: list[str]) -> tuple[Tally, list[str]]:
    """Also returns a line for each difference, the bogus warnings first."""
    unsettled = _unsettled_places(source)
    tally = Tally()
    bogus, missing = [], []
    for warning in sorted({*ours, *expected}):
        place, _, option = warning.rpartition(" ")
        if place in unsettled:
            continue
        if warning not in expected:
            tally.bogus[option] += 1
            bogus.append(f"{place}: bogus {option}")
            continue
        tally.expected[option] += 1
        if warning in ours:
            tally.given[option] += 1
        else:
            missing.append(f"{place}: missing {option}")
    return tally, bogus + missing


def usual_options(oracle: list[str]) -> set[str]:
    """Those that are on by default or with -Wall -Wextra, and those that projects name."""
    command = [*oracle, "-Q", "--help=warnings", "-Wall", "-Wextra", "-xc", "-fsyntax-only", "-"]
    listing = run_or_stop(command, Path.cwd()).stdout.decode()
    rows = re.findall(
        r"^ +-W([\w+-]+)\S*\s+(?:\[enabled\]|-?[1-9]|unpaired|nfc)$", listing, re.MULTILINE
    )
    return {*rows, *_NAMED, _NO_OPTION}


def table(tallies: Iterable[Tally], usual: set[str]) -> list[str]:
    total = Tally()
    for tally in tallies:
        total.expected += tally.expected
        total.given += tally.given
        total.bogus += tally.bogus
    groups: dict[str, list[str]] = {"Front end": [], "Flow": [], "Seldom asked for": []}
    for option in sorted({*total.expected, *total.bogus}):
        kind = "Flow" if option in _FLOW else "Front end" if option in usual else "Seldom asked for"
        groups[kind].append(option)
    lines = []
    for title, options in groups.items():
        if options:
            lines.append(_row(title, options, total))
            lines += [_row("  " + option, [option], total) for option in options]
    return lines


def _row(title: str, options: list[str], total: Tally) -> str:
    expected, given, bogus = (
        sum(counts[option] for option in options)
        for counts in (total.expected, total.given, total.bogus)
    )
    share = f"{1000 * given // expected / 10:5.1f}%" if expected else "     -"
    return f"{title:<36} {share} {given:5} of {expected:<5} {bogus:4} bogus"
