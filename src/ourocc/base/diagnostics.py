"""Errors, warnings and notes."""

from typing import final

from mypy_extensions import i64

from ourocc.base.source import Sources


class CompileError(Exception):
    """An error that the current stage cannot carry on from. Whoever recovers reports it."""

    def __init__(self, position: int, message: str) -> None:
        super().__init__(message)
        self.position = position
        self.message = message


@final
class Diagnostics:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.error_count: i64 = 0
        self.reports: list[tuple[str, i64, str]] = []

    def error(self, position: i64, message: str) -> None:
        self.error_count += 1
        self.reports.append(("error", position, message))

    def is_enabled(self, name: str) -> bool:
        """Whether -W`name` can be reported anywhere, so that its check is worth running."""
        return True

    def warn(self, name: str, position: i64, message: str) -> bool:
        """Report under -W`name` ("" has no switch). Returns whether anything was shown."""
        self.reports.append(("warning", position, message))
        return True

    def pedantic(self, name: str, position: i64, message: str) -> bool:
        """A warning that ISO C requires, and that -pedantic-errors makes an error."""
        return self.warn(name, position, message)

    def note(self, position: i64, message: str) -> None:
        self.reports.append(("note", position, message))
