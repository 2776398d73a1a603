"""`ouroswarm`."""

import json
import signal
import sqlite3
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

try:
    import anyio
    import click
    from rich.console import Console
    from rich.live import Live

    from ouroswarm import SwarmError, config, starter, status
except ModuleNotFoundError as error:
    sys.exit(f"ouroswarm: {error}; install it with: pip install 'ourocc[swarm]'")

from ouroswarm.checkout import Checkout
from ouroswarm.compare import compare as compare_variants
from ouroswarm.hub import Hub
from ouroswarm.ledger import Ledger
from ouroswarm.results import printable
from ouroswarm.session import open_hub
from ouroswarm.swarm import work_queue
from ouroswarm.team import Crew

T = TypeVar("T")
_TEST_TOOLS = ["pytest", "ctest", "node", "cargo", "ourolab", "custom"]


@click.group()
def app() -> None:
    """Many coding agents turn failing tests into a green main."""


@app.command()
@click.option(
    "--tests",
    type=click.Choice(_TEST_TOOLS),
    help="What runs the tests. By default it is found out.",
)
@click.option(
    "--agent",
    type=click.Choice(["custom", "claude-code", "codex"]),
    default="custom",
    show_default=True,
    help="What writes the patches.",
)
def init(tests: str | None, agent: str) -> None:
    """Write a swarm.toml to start from."""
    checkout = Checkout(Path.cwd())
    path = checkout.root / config.FILE_NAME
    if path.exists():
        raise SwarmError(f"{path} is there already")
    kind, text = starter.settings(checkout, tests, agent)
    path.write_text(text, "utf-8", "replace")
    print(f"Wrote {path}, for {kind} tests. Look it over, then: ouroswarm run")


@app.command()
@click.option("--unpark", is_flag=True, help="Give parked groups and flaky tests another chance.")
def run(unpark: bool) -> None:
    """Work on the branch until a full run is green. Resumes after any stop."""

    async def work(hub: Hub) -> tuple[str, list[str]]:
        if unpark:
            hub.ledger.unpark()
        team = hub.config.team
        try:
            reason = await (Crew(hub, team).run() if team else work_queue(hub))
        except SwarmError as error:
            hub.say(idle=str(error))
            raise
        hub.say(idle=reason or "a full run is green")
        lines = [f"Flaky, and set aside: {test}" for test in sorted(hub.ledger.quirks("flaky"))]
        passing, spent = hub.ledger.counts()[0], hub.ledger.fact("spent")
        skipped = hub.ledger.value("SELECT count(*) FROM results WHERE outcome = 'skipped'")
        green = f"Green at {hub.main[:10]}: {passing} tests pass, {skipped} are skipped;"
        green += f" ${spent:.2f} spent."
        return reason, [*lines, f"Not green: {reason}" if reason else green]

    checkout = Checkout(Path.cwd())
    reason, lines = _drive(config.load(checkout.root), checkout, work)
    print(printable("\n".join(lines)))
    raise click.exceptions.Exit(1 if reason else 0)


@app.command("status")
@click.argument("text", required=False)
@click.option("--watch", is_flag=True, help="Keep the view up to date.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def show_status(text: str | None, watch: bool, as_json: bool) -> None:
    """Show the tests, the workers, the queue and why anything is idle.

    With TEXT, show in full the groups that have it in their name or tests.
    """
    ledger = _existing_ledger()
    if as_json:
        print(json.dumps(status.full_summary(ledger), indent=2))
    elif text is not None:
        every = status.histories(ledger)
        found = [each for each in every if text in "\n".join([each["signature"], *each["ids"]])]
        if not found:
            raise SwarmError(f"no group or test has '{text}' in its name")
        Console(soft_wrap=True).print(status.history_view(found))
    elif not watch:
        Console().print(status.view(ledger))
        Console(soft_wrap=True).print(status.history_view(status.histories(ledger), 8))
    else:
        with suppress(KeyboardInterrupt), Live(auto_refresh=False) as live:
            while True:
                live.update(status.view(ledger), refresh=True)
                time.sleep(1)


@app.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    default="swarm-report.html",
    show_default=True,
)
def report(output: Path) -> None:
    """Write one HTML page: tests passing, spend and losses by cause, over time."""
    from ouroswarm.report import page  # Matplotlib takes a second to import

    output.write_text(page(_existing_ledger(), Checkout(Path.cwd()).root.name), "utf-8")
    print(f"Wrote {output}")


@app.command()
@click.argument("variants", nargs=-1)
@click.option(
    "--groups",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="How many groups each one tries.",
)
def compare(variants: tuple[str, ...], groups: int) -> None:
    """Try worker configurations on the same groups and base. Nothing is merged.

    VARIANTS name [variants.NAME] tables; by default all are tried.
    """
    checkout = Checkout(Path.cwd())
    settings = config.load(checkout.root)
    chosen = {name: settings.variant(name) for name in variants or settings.variants}
    if not chosen:
        raise SwarmError(f"{config.FILE_NAME}: variants: add a [variants.NAME] table for each")
    scores = _drive(settings, checkout, lambda hub: compare_variants(hub, chosen, groups))
    rows = [
        (
            name,
            f"{score.solved}/{score.tried}",
            f"{score.solved / score.tried:.0%}" if score.tried else "-",
            f"${score.dollars:.2f}",
            f"${score.dollars / score.solved:.2f}" if score.solved else "-",
            f"{score.seconds:.0f}",
            score.void,
        )
        for name, score in scores.items()
    ]
    headings = ["Variant", "Solved", "Rate", "Cost", "Cost a solve", "Seconds", "Outages"]
    Console().print(status.table(headings, rows, wide=False))


def _existing_ledger() -> Ledger:
    path = Checkout(Path.cwd()).state / "ledger.sqlite"
    if not path.exists():
        raise SwarmError("no swarm has run in this repository yet")
    return Ledger(path)


def _drive(settings: config.Config, checkout: Checkout, work: Callable[[Hub], Awaitable[T]]) -> T:
    """Does the work while showing it. A signal ends every job first, and then the program."""
    results: list[T] = []
    signals: list[int] = []
    began = time.time()

    async def listen(scope: anyio.CancelScope) -> None:
        stops = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
        heeded = [each for each in stops if signal.getsignal(each) != signal.SIG_IGN]  # nohup
        with anyio.open_signal_receiver(*heeded) as received:
            signals.append(await anext(received))
            scope.cancel()

    async def session() -> None:
        async with anyio.create_task_group() as outer:
            outer.start_soon(listen, outer.cancel_scope)
            async with open_hub(settings, checkout) as hub, anyio.create_task_group() as inner:
                inner.start_soon(_show, hub.ledger, began)
                results.append(await work(hub))
                inner.cancel_scope.cancel()
            outer.cancel_scope.cancel()

    anyio.run(session)
    if not results:
        print("Stopped. `ouroswarm run` resumes.", file=sys.stderr)
        raise click.exceptions.Exit(128 + signals[0])
    return results[0]


async def _show(ledger: Ledger, began: float) -> None:
    """A live view on a terminal; elsewhere, a line for each event."""
    console = Console(stderr=True)
    seen, idle = ledger.value("SELECT max(rowid) FROM events WHERE time < ?", began) or 0, ""

    def print_news() -> None:
        nonlocal seen, idle
        for row in ledger.rows("SELECT rowid, * FROM events WHERE rowid > ?", seen):
            seen = row["rowid"]
            if not console.is_terminal or row["kind"] == "notice":
                console.out(f"{row['kind']}: {row['text']}", highlight=False)

    with Live(console=console, auto_refresh=False, transient=True) as live:
        try:
            while True:
                print_news()
                if console.is_terminal:
                    live.update(status.view(ledger), refresh=True)
                elif idle != (idle := ledger.fact("idle")) and idle:
                    console.out(f"idle: {printable(idle)}", highlight=False)
                await anyio.sleep(1)
        finally:
            print_news()


def main() -> None:
    try:
        app()
    except* (SwarmError, OSError, sqlite3.DatabaseError) as group:
        first: BaseException = group
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        source = "the ledger: " * isinstance(first, sqlite3.DatabaseError)
        print(f"ouroswarm: {source}{printable(str(first))}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
