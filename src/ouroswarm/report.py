"""One self-contained HTML page of how the swarm has done."""

import io
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from jinja2 import Environment
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ouroswarm import status
from ouroswarm.ledger import SUCCESSES, Ledger

Series = dict[str, Sequence[tuple[float, float]]]


def page(ledger: Ledger, name: str) -> str:
    attempts = ledger.rows("SELECT * FROM attempts WHERE ended IS NOT NULL ORDER BY ended")
    progress = ledger.rows("SELECT time, passing FROM progress")
    times = [row["time"] for row in progress] + [row["ended"] for row in attempts] or [time.time()]
    span = min(times), max(times)
    by_state = defaultdict(list)
    for attempt in attempts:
        by_state[attempt["state"]].append(attempt)
    states = sorted(by_state.items(), key=lambda item: -len(item[1]))

    def running_total(rows: list[Any], steps: list[float]) -> list[tuple[float, float]]:
        points = zip((row["ended"] for row in rows), accumulate(steps), strict=True)
        return [(span[0], 0), *points]

    spend = running_total(attempts, [row["dollars"] for row in attempts])
    losses: Series = {
        state: running_total(rows, [1] * len(rows))
        for state, rows in states
        if state not in SUCCESSES
    }
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    return (
        Environment(autoescape=True)
        .from_string(template)
        .render(
            name=name,
            facts=status.full_summary(ledger),
            charts={
                "Tests passing": _chart({"": [(when, count) for when, count in progress]}, span),
                "Spend, in dollars": _chart({"": spend}, span, counts=False),
                "Attempts lost, by cause": _chart(losses, span),
            },
            states=[(state, len(rows), sum(r["dollars"] for r in rows)) for state, rows in states],
            attempts=attempts[::-1][:200],
            total=len(attempts),
        )
    )


def _chart(series: Series, span: tuple[float, float], counts: bool = True) -> str:
    start, end = span
    units = [("days", 86400), ("hours", 3600), ("minutes", 60)]
    unit, size = next((each for each in units if end - start > 3 * each[1]), ("seconds", 1))
    with rc_context({"svg.fonttype": "none", "axes.spines.top": 0, "axes.spines.right": 0}):
        figure = Figure((10, 2.6), layout="constrained")
        axes = figure.subplots()
        for number, (label, points) in enumerate(series.items()):
            if points:
                times, values = zip(*points, (end, points[-1][1]), strict=True)
                elapsed = [(when - start) / size for when in times]
                style = "-" if number < 10 else "--"  # the colours repeat
                axes.step(elapsed, values, style, where="post", label=label, linewidth=2)
        axes.set_xlabel(f"{unit} since the start")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=counts))
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
        axes.grid(axis="y", alpha=0.3)
        if any(series):
            axes.legend(loc="upper left", ncols=4, frameon=False)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Type"]))
    return "<svg" + text.getvalue().partition("<svg")[2]
