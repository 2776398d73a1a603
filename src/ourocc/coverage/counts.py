"""What notes and profiles together say of each source file."""

from typing import final

from ourocc.coverage.notes import UNIT, FunctionNotes, Notes, Sum
from ourocc.opt.profile.format import Profile


@final
class StretchCounts:
    def __init__(self, runs: int, branches: list[int], returns: int | None) -> None:
        self.runs = runs
        self.branches = branches
        self.returns = returns  # of the call that ends it


@final
class LineCounts:
    def __init__(self) -> None:
        self.runs = 0
        self.is_partly_unrun = False
        self.stretches: list[StretchCounts] = []  # those that end on it

    def add(self, other: "LineCounts") -> None:
        self.runs += other.runs
        self.is_partly_unrun = self.is_partly_unrun or other.is_partly_unrun
        self.stretches += other.stretches


@final
class FunctionCounts:
    """Or the part of one that lies in another file than its name: that has no `extent`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.extent: list[int] = []
        self.calls = 0
        self.returns = 0
        self.stretches = 0
        self.stretches_run = 0
        self.lines: dict[int, LineCounts] = {}


Files = dict[str, list[FunctionCounts]]  # by path


def count_unit(notes: Notes, profile: Profile | None) -> Files:
    """The profile is of the build that made the notes; with none, nothing has run."""
    files: Files = {}
    for function in notes.functions:
        for path, counts in _count_function(function, _tallies(function, profile)).items():
            files.setdefault(path, []).append(counts)
    return files


def _tallies(function: FunctionNotes, profile: Profile | None) -> list[int]:
    if profile is None:
        return [0] * (1 + len(function.flow.edges) + len(function.call_counters))
    own, of_unit = profile.records[function.identity].counters, profile.records[UNIT].counters
    edges = [max(count, 0) for count in function.flow.edge_counts(own)]
    return [own[0], *edges, *[of_unit[place] for place in function.call_counters]]


def _total(numbers: Sum, tallies: list[int]) -> int:
    return sum([tallies[number] for number in numbers])


def _count_function(notes: FunctionNotes, tallies: list[int]) -> dict[str, FunctionCounts]:
    """A line has run as often as its busiest stretch."""
    whole = FunctionCounts(notes.name)
    whole.extent, whole.calls = notes.extent, tallies[0]
    whole.returns, whole.stretches = _total(notes.returns, tallies), len(notes.stretches)
    parts = {notes.path: whole}
    for stretch in notes.stretches:
        runs = _total(stretch.runs, tallies)
        whole.stretches_run += runs > 0
        for path, number in stretch.lines:
            if path not in parts:
                parts[path] = FunctionCounts(notes.name)
            line = parts[path].lines.setdefault(number, LineCounts())
            line.runs = max(line.runs, runs)
            line.is_partly_unrun = line.is_partly_unrun or runs == 0
        branches = [_total(each, tallies) for each in stretch.branches]
        returns = None if stretch.returns is None else _total(stretch.returns, tallies)
        line.stretches.append(StretchCounts(runs, branches, returns))
    return parts


def lines_of(functions: list[FunctionCounts]) -> dict[int, LineCounts]:
    """Functions share a line if a macro defines them, or if several units have a header's."""
    lines: dict[int, LineCounts] = {}
    for function in functions:
        for number, line in function.lines.items():
            lines.setdefault(number, LineCounts()).add(line)
    return lines
