"""`ourolab bisect`."""

import json
import os
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import click

from ourolab.bisect import wrapper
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
            failure = self._trial(suspects)
            self.known[suspects] = bool(failure)
            count = f"{len(suspects)} file{'s' * (len(suspects) != 1)}"
            click.echo(f"Trial {len(self.known)}, {count} by --bad: {failure or 'passes'}")
        return self.known[suspects]

    def _trial(self, suspects: frozenset[str]) -> str:
        plan = {"good": self.good, "bad": self.bad, "suspects": [*suspects], "root": os.getcwd()}
        (self.folder / "plan.json").write_text(json.dumps(plan))
        (self.folder / "seen").write_bytes(b"")
        environment = {"CC": str(self.folder / "cc")}
        for step, command, limit in (
            ("build", self.build, _DAY),
            ("test", self.test, self.timeout),
        ):
            outcome = run(["/bin/sh", "-c", command], Path.cwd(), limit, environment)
            if not outcome.ok:
                self.last_output = (outcome.stdout.decode(errors="replace") + outcome.stderr)[
                    -2000:
                ]
                return f"the {step} fails ({outcome.ending()})"
            if step == "build" and not suspects.issubset(self.sources()):
                raise click.ClickException("--build must compile every file anew, as make -B does")
        return ""


@click.command()
@click.option("--good", default="gcc", show_default=True, help="The compiler that works.")
@click.option("--bad", default="ourocc", show_default=True, help="The compiler that does not.")
@click.option("--build", required=True, help="A shell command that builds everything with $CC.")
@click.option("--test", required=True, help="A shell command that succeeds if the build works.")
@click.option("--all", "find_all", is_flag=True, help="Go on to find independent failures.")
@click.option("--timeout", default=600.0, help="Seconds after which the test counts as failed.")
def bisect(good: str, bad: str, build: str, test: str, find_all: bool, timeout: float) -> None:
    """Find a smallest set of files that break a project when the bad compiler builds them."""
    with tempfile.TemporaryDirectory(prefix="ourolab-") as name:
        session = Session(Path(name), command_words(good), command_words(bad), build, test, timeout)
        if session.fails(frozenset()):
            raise click.ClickException(f"it fails with --good alone:\n{session.last_output}")
        remaining = session.sources()
        if not remaining:
            raise click.ClickException('the build compiled nothing with $CC; try make -B CC="$CC"')
        if not session.fails(frozenset(remaining)):
            raise click.ClickException("it passes with --bad alone, so there is nothing to find")
        culprits: list[str] = []
        while remaining and session.fails(frozenset(remaining)):
            found = smallest_failing(remaining, session.fails)
            click.echo(f"Fails{' together' * (len(found) > 1)}: {shlex.join(found)}")
            culprits += found
            remaining = [source for source in remaining if source not in found] if find_all else []
    click.echo(shlex.join(culprits))
