"""Errors, warnings and notes. They are collected here and worded for people in `render`."""

from typing import final

from mypy_extensions import i64

from ourocc.base.marks import Fix, Marks
from ourocc.base.source import NO_POSITION, POSITION_MASK, Sources, is_from_macro
from ourocc.base.stopwatch import Stopwatch
from ourocc.base.warnings import ERROR, IGNORED, WarningPolicy, belongs_to


class CompileError(Exception):
    """An error that the current stage cannot carry on from. Whoever recovers reports it."""

    def __init__(self, position: int, message: str) -> None:
        super().__init__(message)
        self.position = position
        self.message = message
        self.insertion = ""  # what would mend it, at `position`


@final
class Diagnostics:
    def __init__(self, sources: Sources, policy: WarningPolicy | None = None) -> None:
        self.sources = sources
        self.policy = policy or WarningPolicy()
        self.error_count: i64 = 0
        self.reports: list[tuple[str, i64, str]] = []  # severity, position, message
        self.marks: dict[tuple[str, i64, str], Marks] = {}  # of the reports that have any
        self.stack_usage: list[str] | None = None  # the lines for -fstack-usage, if it is on
        # Work that leaves these as they were can be left undone. Neither counts what is off.
        self.unseen_count: i64 = 0  # of the reports that a pragma has silenced
        self.system_count: i64 = 0  # of those that a system header has
        self.ignored_attributes = list(self.policy.ignored_attributes)  # pragmas add to them
        self.stage = ""  # with `function`, what an internal error would be blamed on
        self.function = ""
        self.stopwatch: Stopwatch | None = None
        # `#pragma GCC diagnostic`: from each key on, in reading order, a state holds.
        self._pragma_keys: list[list[int]] = [[]]
        self._pragma_states: list[dict[str, int]] = [{}]
        self._pushed_states: list[dict[str, int]] = []
        self._enabled_by_pragma: set[str] = set()

    def begin(self, stage: str, function: str = "") -> None:
        self.stage, self.function = stage, function
        if self.stopwatch is not None:
            self.stopwatch.switch_to(stage)

    def error(self, position: i64, message: str) -> None:
        self.error_count += 1
        self.reports.append(("error", position & POSITION_MASK, message))

    def _latest_marks(self) -> Marks:
        return self.marks.setdefault(self.reports[-1], Marks())

    def underline(self, start: i64, end: i64) -> None:
        """Add a range of one file to the latest report."""
        if start < end and self.sources.file_at(start) is self.sources.file_at(end - 1):
            self._latest_marks().ranges.append((start, end))

    def suggest(self, position: i64, size: i64, text: str) -> None:
        """Add a fix to the latest report. A macro's text serves other uses, and so gets none."""
        if position != NO_POSITION and not is_from_macro(position):
            start = self.sources.own(position)
            self._latest_marks().fixes = [Fix(start, start + size, text)]

    def remark_count(self) -> i64:
        """How many reports there are, or would be but for pragmas."""
        return len(self.reports) + self.unseen_count

    def take_back(self, count: i64) -> None:
        """Forget all but the first `count` reports."""
        for report in self.reports[count:]:
            self.marks.pop(report, None)
        del self.reports[count:]
        self.error_count = len([report for report in self.reports if report[0] == "error"])

    def pragma_switches(self) -> str:
        """What pragmas have added to the warnings of the command line."""
        return " ".join(sorted(self._enabled_by_pragma)) if self._enabled_by_pragma else ""

    def is_enabled(self, name: str) -> bool:
        """Whether -W`name` can be reported anywhere, so that its check is worth running."""
        if self.policy.is_on(name):
            return True
        for group in self._enabled_by_pragma:
            if belongs_to(name, group):
                return True
        return False

    def is_turned_off(self, name: str, position: i64) -> bool:
        """By -Wno-`name` or by a pragma, which says more than that nothing has turned it on."""
        severity = ERROR if self.policy.switches.get(name, True) else IGNORED
        is_off = self._by_pragma(name, position & POSITION_MASK, severity) == IGNORED
        if is_off and severity != IGNORED:
            self.unseen_count += 1
        return is_off

    def warn(self, name: str, position: i64, message: str) -> bool:
        """Report under -W`name` ("" has no switch). Returns whether anything was shown."""
        return self._report(name, position & POSITION_MASK, message, False)

    def pedantic(self, name: str, position: i64, message: str) -> bool:
        """A warning that ISO C requires, and that -pedantic-errors makes an error."""
        return self._report(name, position & POSITION_MASK, message, True)

    def note(self, position: i64, message: str) -> None:
        self.reports.append(("note", position & POSITION_MASK, message))

    def _report(self, name: str, position: i64, message: str, is_pedantic: bool) -> bool:
        if self.policy.silent or not self.is_enabled(name):
            return False
        if self._is_hidden(name, position):
            self.system_count += 1
            return False
        severity = self._by_pragma(name, position, self.policy.severity(name, is_pedantic))
        if severity == IGNORED:
            self.unseen_count += 1
            return False
        label = f" [-W{name}]" if name else ""
        if severity != ERROR:
            self.reports.append(("warning", position, message + label))
        elif is_pedantic and self.policy.pedantic_errors:
            self.error(position, message + label)
        else:
            self.error(position, message + (f" [-Werror={name}]" if name else " [-Werror]"))
        return True

    def _is_hidden(self, name: str, position: i64) -> bool:
        if name in ("cpp", "attribute-warning") or self.policy.is_on("system-headers"):
            return False
        if name in ("implicit-function-declaration", "int-conversion", "deprecated-declarations"):
            # These blame the use of a system macro, such as NULL, and not its text.
            position = self.sources.outermost_use(position)
        return self.sources.is_system(position)

    def _by_pragma(self, name: str, position: i64, severity: i64) -> i64:
        """`severity`, unless a pragma has chosen another."""
        if len(self._pragma_keys) > 1 and position != NO_POSITION:
            from bisect import bisect_right

            index = bisect_right(self._pragma_keys, self.sources.reading_order(position)) - 1
            for group, chosen in self._pragma_states[index].items():
                if belongs_to(name, group):
                    severity = chosen
        return severity

    def push_state(self) -> None:
        self._pushed_states.append(self._pragma_states[-1])

    def pop_state(self, position: i64) -> None:
        self._change_state(position, self._pushed_states.pop() if self._pushed_states else {})

    def set_severity(self, position: i64, name: str, severity: i64) -> None:
        """From `position` on, -W`name` is IGNORED, a WARNING or an ERROR."""
        state = dict(self._pragma_states[-1])
        state.pop(name, None)  # the latest pragma must come last, to win over its group's
        state[name] = severity
        if severity != IGNORED:
            self._enabled_by_pragma.add(name)
        self._change_state(position, state)

    def _change_state(self, position: i64, state: dict[str, int]) -> None:
        self._pragma_keys.append(max(self.sources.reading_order(position), self._pragma_keys[-1]))
        self._pragma_states.append(state)
