"""The swarm at a glance. All text goes in as `Text`, so that none of it is read as markup."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil
from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ouroswarm import queue
from ouroswarm.ledger import Ledger
from ouroswarm.results import printable


def is_running(ledger: Ledger) -> bool:
    with suppress(psutil.Error):
        if process := ledger.fact("process"):
            found = psutil.Process(process[0])
            return bool(abs(found.create_time() - process[1]) < 2 and found.status() != "zombie")
    return False


def histories(ledger: Ledger) -> list[dict[str, Any]]:
    """Each group with its tests and attempts: those that fail by rank, then the latest others."""
    found: dict[str, dict[str, Any]] = {}

    def entry(signature: str, size: int = 0, failures: int = 0) -> dict[str, Any]:
        facts = {"tests": size, "failures": failures, "parked": failures >= queue.PARKED}
        return found.setdefault(
            signature, {"signature": signature, **facts, "ids": [], "attempts": []}
        )

    for group in queue.ranked(ledger, []):
        entry(group.signature, group.size, group.failures)
    for test, signature in ledger.rows(
        "SELECT test, signature FROM results WHERE signature NOT NULL"
    ):
        if signature in found:
            found[signature]["ids"].append(test)
    logs = ledger.path.with_name("logs")
    written = {path.stem for path in logs.glob("*.log")}
    for row in ledger.rows("SELECT * FROM attempts ORDER BY id DESC"):
        history, number = entry(row["signature"]), row["id"]
        if not history["tests"]:
            history["ids"] = list(dict.fromkeys(history["ids"] + ledger.decoded(row["targets"])))
        is_kept = row["patch"] and not row["merged"]
        attempt = {
            "id": number,
            "state": row["state"],
            "commit": row["merged"],
            "patch": f"refs/ouroswarm/{number}" if is_kept else None,
            "log": str(logs / f"{number}.log") if str(number) in written else None,
        }
        history["attempts"].insert(0, attempt)
    return list(found.values())


def history_view(groups: list[dict[str, Any]], most: int | None = None) -> RenderableType:
    """With `most`, only that many groups, and of each that many tests and attempts."""
    lines = []
    for group in groups[:most]:
        state = f"{group['tests']} failing" if group["tests"] else "none failing"
        lines += ["", f"{group['signature']}  ({state})"]
        lines += [f"  {test}" for test in group["ids"][:most]]
        if rest := len(group["ids"]) - len(group["ids"][:most]):
            lines.append(f"  and {rest} more")
        for attempt in group["attempts"][-(most or 0) :]:
            places = (attempt["commit"] or "")[:10], attempt["patch"], attempt["log"]
            lines.append(
                "  ".join([f"  #{attempt['id']} {attempt['state']}", *filter(None, places)])
            )
    if rest := len(groups) - len(groups[:most]):
        lines += ["", f"and {rest} more groups; `ouroswarm status TEXT` shows those that match"]
    return Text(printable("\n".join(lines)))


def full_summary(ledger: Ledger) -> dict[str, Any]:
    groups = histories(ledger)
    return summary(ledger) | {
        "groups": [group for group in groups if group["tests"]],
        "closed": [group for group in groups if not group["tests"]],
    }


def summary(ledger: Ledger) -> dict[str, Any]:
    """Cheap enough for a live view."""
    passing, failing = ledger.counts()
    running = is_running(ledger)
    open_attempts = "SELECT id, state, holder, started, signature FROM attempts WHERE ended IS NULL"
    return {
        "running": running,
        "branch": ledger.fact("branch", "main"),
        "main": ledger.fact("main"),
        "passing": passing,
        "failing": failing,
        "flaky": sorted(ledger.quirks("flaky")),
        "spent": ledger.fact("spent"),
        "budget": ledger.fact("budget"),
        "activity": ledger.fact("activity", "") if running else "",
        "idle": ledger.fact("idle", ""),
        "attempts": [dict(row) for row in ledger.rows(open_attempts)],
        "groups": [
            {
                "signature": group.signature,
                "tests": group.size,
                "failures": group.failures,
                "parked": group.failures >= queue.PARKED,
            }
            for group in queue.ranked(ledger, [])
        ],
    }


def table(headings: list[str], rows: Iterable[Iterable[object]], wide: bool = True) -> Table:
    """If it is `wide`, its last column takes the spare room."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, expand=wide)
    for heading in headings:
        made.add_column(heading, no_wrap=True, ratio=1 if heading == headings[-1] else None)
    for row in rows:
        made.add_row(*(Text(printable(str(cell)).replace("\n", " ")) for cell in row))
    return made


def view(ledger: Ledger) -> RenderableType:
    facts, now = summary(ledger), time.time()
    passing, failing, groups = facts["passing"], facts["failing"], facts["groups"]
    money = f"${facts['spent']:.2f}" + (f" of ${facts['budget']:.2f}" if facts["budget"] else "")
    parked = [group for group in groups if group["parked"]]
    parts: list[RenderableType] = [
        Text.assemble(
            (f"{printable(facts['branch'])} {(facts['main'] or '')[:10]}", "bold"),
            (f"  {passing:,} passing", "green"),
            (f"  {failing:,} failing in {len(groups)} groups", "red" if failing else "dim"),
            f"  {len(parked)} parked  {len(facts['flaky'])} flaky  {money}",
        ),
        # A bare bar does not end its line.
        Padding(ProgressBar(max(1, passing + failing), passing, complete_style="green"), 0),
        Text(f"Gate: {facts['activity']}" if facts["running"] else "Not running"),
    ]
    if facts["idle"]:
        label = "Idle" if facts["running"] else "Stopped"
        parts.append(Text(f"{label}: {printable(facts['idle'])}", "yellow"))
    attempts = [
        (each["id"], each["state"], f"{now - each['started']:.0f} s", each["holder"] or "")
        + (each["signature"],)
        for each in sorted(facts["attempts"], key=lambda each: each["id"])
    ]
    busy = {each["signature"] for each in facts["attempts"]}
    rest = [group for group in groups if group["signature"] not in busy and not group["parked"]]
    waiting = [
        (group["tests"], "parked" if group["parked"] else group["failures"], group["signature"])
        for group in rest[:4] + parked[:4]
    ]
    events = [
        (time.strftime("%H:%M:%S", time.localtime(when)), kind, text)
        for when, kind, text in ledger.rows("SELECT * FROM events ORDER BY rowid DESC LIMIT 6")
    ]
    for headings, rows in (
        (["Attempt", "State", "Age", "Machine", "Group"], attempts),
        (["Tests", "Failures", "Waiting group"], waiting),
        (["Time", "Event", "Detail"], events[::-1]),
        (["Flaky test"], [(test,) for test in facts["flaky"][:5]]),
    ):
        if rows:
            parts += ["", table(headings, rows)]
    return Group(*parts)
