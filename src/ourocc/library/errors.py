"""Diagnostics as Python's exceptions and warnings."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.render import Style, render_reports
from ourocc.base.source import NO_POSITION


class Diagnostic(NamedTuple):
    """One message. Lines and columns count from 1, columns in bytes; with no place they are 0."""

    severity: str  # "error", "warning" or "note"
    message: str
    path: str = ""
    line: int = 0
    column: int = 0


class _Report(Exception):
    """`str` gives what the command would print. The position is that of the first fault."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics) or [Diagnostic("error", text)]
        first = min(self.diagnostics, key=lambda each: each.severity != "error")
        _, self.message, self.path, self.line, self.column = first


class CompileError(_Report):
    """The source does not compile or link. `diagnostics` has every message, in order."""


class CompileWarning(_Report, UserWarning):
    """One warning about a source that compiles. `diagnostics` has it and its notes."""


Reports = list[tuple[str, int, str]]


def error_of(diagnostics: Diagnostics, style: Style) -> CompileError:
    return CompileError(*_describe(diagnostics, diagnostics.reports, style))


def warnings_of(diagnostics: Diagnostics, style: Style) -> list[CompileWarning]:
    groups: list[Reports] = []
    for report in diagnostics.reports:
        if report[0] != "note" or not groups:
            groups.append([])
        groups[-1].append(report)
    return [CompileWarning(*_describe(diagnostics, group, style)) for group in groups]


def warn_caller(found: list[CompileWarning]) -> None:
    """Call this from the function that the user called."""
    for warning in found:
        warnings.warn(warning, stacklevel=3)


def _describe(
    diagnostics: Diagnostics, reports: Reports, style: Style
) -> tuple[str, list[Diagnostic]]:
    described = []
    for severity, position, message in reports:
        if position == NO_POSITION:
            described.append(Diagnostic(severity, message))
        else:
            place = diagnostics.sources.locate(position)
            described.append(Diagnostic(severity, message, place.path, place.line, place.column))
    return render_reports(diagnostics, reports, style).rstrip("\n"), described
