"""`ourolab fuzz`."""

import itertools
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import click

from ourolab.fuzz import links
from ourolab.fuzz.generators import GENERATORS, draw_cases
from ourolab.fuzz.machines import draw_machine
from ourolab.fuzz.trial import OracleError, Trial
from ourolab.process import command_words, locate, processor_count
from ourolab.suites.model import ARCHITECTURES, Target

LINKS = "links"
KINDS = [*GENERATORS, LINKS]


@dataclass
class Campaign:
    compiler: list[str]
    kinds: tuple[str, ...]
    targets: list[Target]
    findings: Path
    agreed: Counter[str] = field(default_factory=Counter)  # functions, by target
    links: int = 0
    skipped: int = 0
    found: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def try_seed(self, seed: int) -> None:
        """A seed makes the same program whichever kinds and targets are beside its own."""
        choose = Random(f"choose {seed}")
        kind, target = choose.choice(self.kinds), choose.choice(self.targets)
        name = f"{kind}-{target.architecture}-{seed}"
        with tempfile.TemporaryDirectory(prefix="ourolab-") as folder:
            try:
                if kind == LINKS:
                    finding = self.try_link(seed, target, Path(folder))
                else:
                    finding = self.try_program(kind, seed, target, Path(folder))
            except OracleError as error:
                click.echo(f"{name}: skipped, as GCC fails: {error}")
                with self.lock:
                    self.skipped += 1
                return
            if finding:
                shutil.copytree(folder, self.findings / name, dirs_exist_ok=True)
                click.echo(f"{self.findings / name}: {finding}")
                with self.lock:
                    self.found += 1

    def try_link(self, seed: int, target: Target, folder: Path) -> str | None:
        finding = links.try_seed(seed, self.compiler, target.architecture, folder)
        with self.lock:
            self.links += not finding
        return finding

    def try_program(self, kind: str, seed: int, target: Target, folder: Path) -> str | None:
        random = Random(seed)
        trial = Trial(self.compiler, draw_machine(random, target), folder)
        cases = draw_cases(kind, random, trial.machine)
        expected = trial.expect(cases)
        for trial.our_file in ["main.c", "other.c"] if cases[0].other_unit else ["main.c"]:
            if symptom := trial.compare(expected):
                culprit = trial.reduce(symptom, cases)
                return f"with {' '.join(trial.machine.own)}, {symptom}: {culprit}"
        with self.lock:
            self.agreed[target.architecture] += sum(case.functions for case in cases)
        return None


@click.command(epilog=f"Kinds: {', '.join(KINDS)} (the default is all of these).")
@click.argument("kinds", nargs=-1, type=click.Choice(KINDS), metavar="[KINDS]...")
@click.option("--cc", default="ourocc", show_default=True, help="The compiler to test.")
@click.option(
    "--target",
    "architectures",
    multiple=True,
    type=click.Choice(ARCHITECTURES),
    help="May be repeated.  [default: each whose GCC and emulator are installed]",
)
@click.option("--seconds", default=60.0, show_default=True, help="Start no program after this.")
@click.option("--seed", default=0, show_default=True, help="That of the first program.")
@click.option("--count", type=click.IntRange(1), help="Stop after so many programs.")
@click.option("--most", default=3, show_default=True, help="Stop after so many findings.")
@click.option("--jobs", "-j", default=processor_count, type=click.IntRange(1))
@click.option(
    "--output",
    "-o",
    default="findings",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Gets a folder for each finding.",
)
def fuzz(
    kinds: tuple[str, ...],
    cc: str,
    architectures: tuple[str, ...],
    seconds: float,
    seed: int,
    count: int | None,
    most: int,
    jobs: int,
    output: Path,
) -> None:
    """Compare generated programs with GCC's builds, reduce any that differs, and name the pass."""
    targets = [Target(each) for each in architectures] or _installed_targets()
    for target in targets:
        for program in _tools_of(target):
            locate(program)
    campaign = Campaign(command_words(cc), kinds or tuple(KINDS), targets, output)
    seeds = itertools.islice(itertools.count(seed), count)
    deadline = time.monotonic() + seconds

    def work(_: int) -> None:
        while time.monotonic() < deadline and campaign.found < most:
            if (next_seed := next(seeds, None)) is None:
                return
            campaign.try_seed(next_seed)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list(pool.map(work, range(jobs)))
        finally:
            deadline = 0  # after ^C or an error, the other workers stop too
    shares = ", ".join(f"{name} {number:,}" for name, number in sorted(campaign.agreed.items()))
    click.echo(f"{campaign.agreed.total():,} functions agree ({shares or 'no target'})")
    click.echo(
        f"{campaign.links:,} links agree; {campaign.skipped} skipped; {campaign.found} found"
    )
    sys.exit(campaign.found > 0 or not (campaign.agreed or campaign.links))


def _tools_of(target: Target) -> list[str]:
    return [target.oracle(), *target.emulator()[:1]]


def _installed_targets() -> list[Target]:
    targets = [Target(each) for each in ARCHITECTURES]
    return [t for t in targets if t.is_native or all(map(shutil.which, _tools_of(t)))]
