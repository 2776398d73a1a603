"""`ourolab bisect`."""

import json
import os
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import click

from ourolab.bisect import wrapper
from ourolab.bisect.passes import blame_pass
from ourolab.bisect.search import smallest_failing
from ourolab.process import command_words, run

_DAY = 24 * 60 * 60


@dataclass
class Session:
    folder: Path
    good: list[str]
    bad: list[str]
    build: str
    test: str
    timeout: float
    known: dict[frozenset[str], bool] = field(default_factory=dict)
    trials: int = 0
    last_output: str = ""

    def __post_init__(self) -> None:
        (self.folder / "cache").mkdir()
        (self.folder / "seen").touch()
        command = shlex.join([sys.executable, "-IS", wrapper.__file__, str(self.folder)])
        (self.folder / "cc").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (self.folder / "cc").chmod(0o755)

    def sources(self) -> list[str]:
        """The files that the last build compiled."""
        return sorted(set(os.fsdecode((self.folder / "seen").read_bytes()).splitlines()))

    def fails(self, suspects: frozenset[str]) -> bool:
        """Whether the build or the test fails when the bad compiler takes `suspects`."""
        if suspects not in self.known:
            title = f"{len(suspects)} file{'s' * (len(suspects) != 1)} by --bad"
            self.known[suspects] = bool(self._trial(title, dict.fromkeys(suspects, [])))
        return self.known[suspects]

    def blame_pass(self, source: str, suspects: list[str]) -> str:
        """Limit the passes for `source`, while the other suspects have them all."""

        @cache
        def trial(*options: str) -> tuple[str, str]:
            (self.folder / "messages").write_bytes(b"")
            plan = {each: [*options] if each == source else [] for each in suspects}
            step = self._trial(f"{source} with {options[-1]}", plan)
            return step, (self.folder / "messages").read_text(errors="replace")

        return blame_pass(lambda options: trial(*options))

    def _trial(self, title: str, suspects: dict[str, list[str]]) -> str:
        """`suspects` has the further options of each. Returns the step that fails, if one does."""
        self.trials += 1
        plan = {"good": self.good, "bad": self.bad, "suspects": suspects, "root": os.getcwd()}
        (self.folder / "plan.json").write_text(json.dumps(plan))
        (self.folder / "seen").write_bytes(b"")
        environment = {"CC": str(self.folder / "cc")}
        for step, command, limit in (
            ("build", self.build, _DAY),
            ("test", self.test, self.timeout),
        ):
            outcome = run(["/bin/sh", "-c", command], Path.cwd(), limit, environment)
            if not outcome.ok:
                self.last_output = outcome.stdout.decode(errors="replace") + outcome.stderr
                click.echo(f"Trial {self.trials}, {title}: the {step} fails ({outcome.ending()})")
                return step
            if step == "build" and not set(suspects).issubset(self.sources()):
                raise click.ClickException("--build must compile every file anew, as make -B does")
        click.echo(f"Trial {self.trials}, {title}: passes")
        return ""


@click.command()
@click.option("--good", default="gcc", show_default=True, help="The compiler that works.")
@click.option("--bad", default="ourocc", show_default=True, help="The compiler that does not.")
@click.option("--build", required=True, help="A shell command that builds everything with $CC.")
@click.option("--test", required=True, help="A shell command that succeeds if the build works.")
@click.option("--all", "find_all", is_flag=True, help="Go on to find independent failures.")
@click.option("--passes", is_flag=True, help="Go down to ourocc's pass and the function.")
@click.option("--timeout", default=600.0, help="Seconds after which the test counts as failed.")
def bisect(
    good: str, bad: str, build: str, test: str, find_all: bool, passes: bool, timeout: float
) -> None:
    """Find a smallest set of files that break a project when the bad compiler builds them."""
    with tempfile.TemporaryDirectory(prefix="ourolab-") as name:
        session = Session(Path(name), command_words(good), command_words(bad), build, test, timeout)
        if session.fails(frozenset()):
            raise click.ClickException(
                f"it fails with --good alone:\n{session.last_output[-2000:]}"
            )
        remaining = session.sources()
        if not remaining:
            raise click.ClickException('the build compiled nothing with $CC; try make -B CC="$CC"')
        if not session.fails(frozenset(remaining)):
            raise click.ClickException("it passes with --bad alone, so there is nothing to find")
        culprits: list[str] = []
        while remaining and session.fails(frozenset(remaining)):
            found = smallest_failing(remaining, session.fails)
            click.echo(f"Fails{' together' * (len(found) > 1)}: {shlex.join(found)}")
            for source in found if passes else []:
                click.echo(f"In {source}: {session.blame_pass(source, found)}")
            culprits += found
            remaining = [source for source in remaining if source not in found] if find_all else []
    click.echo(shlex.join(culprits))
