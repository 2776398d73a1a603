"""Where the time goes, for -ftime-report."""

from time import process_time
from typing import Final, final

_command_began: Final[list[float]] = [0.0]


def begin_command() -> None:
    """In a process that has run others."""
    _command_began[0] = process_time()


@final
class Stopwatch:
    def __init__(self) -> None:
        self.totals: dict[str, float] = {}
        self.stage = "start-up"
        self.since = _command_began[0]

    def switch_to(self, stage: str) -> None:
        now = process_time()
        self.totals[self.stage] = self.totals.get(self.stage, 0.0) + now - self.since
        self.stage, self.since = stage, now

    def report(self) -> str:
        self.switch_to("")
        total = sum(self.totals.values())
        rows = [*self.totals.items(), ("total", total)]
        lines = [
            f"{name:<22}{1000 * time:9.1f} ms{100 * time / total:7.1f}%" for name, time in rows
        ]
        return "\n".join(lines) + "\n"
