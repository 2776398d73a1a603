"""gcov's text: the annotated source of a .gcov file, and the summaries."""

from typing import final

from ourocc.coverage.counts import FunctionCounts, LineCounts, StretchCounts, lines_of


@final
class Details:
    """What a listing shows beyond the count of each line."""

    def __init__(self, blocks: bool, branches: bool, branch_counts: bool) -> None:
        self.blocks = blocks
        self.branches = branches  # with calls and functions
        self.branch_counts = branch_counts  # in place of percentages


def _percentage(part: int, whole: int, decimals: int = 0) -> str:
    """Only none is 0%, and only all is 100%."""
    share, step = 100 * part / max(whole, 1), 1 / 10**decimals
    if 0 < part < whole:
        share = min(max(share, step), 100 - step)
    return f"{share:.{decimals}f}%"


def summary(lines: list[LineCounts], has_branches: bool) -> str:
    text = _share("Lines executed", [line.runs for line in lines]) or "No executable lines\n"
    if not has_branches:
        return text
    stretches = [stretch for line in lines for stretch in line.stretches]
    reached = [stretch.runs for stretch in stretches for _ in stretch.branches]
    taken = [count for stretch in stretches for count in stretch.branches]
    calls = [stretch.runs for stretch in stretches if stretch.returns is not None]
    text += _share("Branches executed", reached) or "No branches\n"
    text += _share("Taken at least once", taken)
    return text + (_share("Calls executed", calls) or "No calls\n")


def _share(title: str, counts: list[int]) -> str:
    run = len(counts) - counts.count(0)
    return f"{title}:{_percentage(run, len(counts), 2)} of {len(counts)}\n" if counts else ""


def listing(
    heading: dict[str, str], source: list[str], functions: list[FunctionCounts], details: Details
) -> str:
    rows = [f"{'-':>9}:{0:5}:{key}:{value}" for key, value in heading.items()]
    lines = lines_of(functions)
    starting: dict[int, list[FunctionCounts]] = {}
    for function in functions:
        if function.extent and details.branches:
            starting.setdefault(function.extent[0], []).append(function)
    # A `#line` may name any number, so only the lines with code are listed past the end.
    for number in sorted({*range(1, len(source) + 1), *lines}):
        text = source[number - 1] if 0 < number <= len(source) else "/*EOF*/"
        line = lines.get(number)
        rows += [_function_row(function) for function in starting.get(number, [])]
        rows.append(f"{_count_of(line):>9}:{number:5}:{text}")
        if line is not None:
            rows += _stretch_rows(number, line.stretches, details)
    return "\n".join(rows) + "\n"


def _count_of(line: LineCounts | None) -> str:
    if line is None:
        return "-"
    return f"{line.runs}{'*' * line.is_partly_unrun}" if line.runs else "#####"


def _function_row(function: FunctionCounts) -> str:
    returned = _percentage(function.returns, function.calls)
    run = _percentage(function.stretches_run, function.stretches)
    called = f"function {function.name} called {function.calls}"
    return f"{called} returned {returned} blocks executed {run}"


def _stretch_rows(number: int, stretches: list[StretchCounts], details: Details) -> list[str]:
    rows: list[str] = []
    ways = 0
    for index, stretch in enumerate(stretches):
        if details.blocks:
            rows.append(f"{str(stretch.runs or '%%%%%'):>9}:{number:5}-block {index:2}")
        exits = [("branch", "taken", count) for count in stretch.branches]
        if stretch.returns is not None:
            exits.append(("call  ", "returned", stretch.returns))
        for place, (kind, verb, count) in enumerate(exits if details.branches else []):
            amount = str(count) if details.branch_counts else _percentage(count, stretch.runs)
            remark = " (fallthrough)" if falls_through(stretch, place) else ""
            outcome = f"{verb} {amount}{remark}" if stretch.runs else "never executed"
            rows.append(f"{kind} {ways:2} {outcome}")
            ways += 1
    return rows


def falls_through(stretch: StretchCounts, branch: int) -> bool:
    return branch == 0 and len(stretch.branches) == 2
