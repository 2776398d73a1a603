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
from ourolab.fuzz.cases import Case
from ourolab.fuzz.generators import GENERATORS, draw_cases
from ourolab.fuzz.machines import draw_machine
from ourolab.fuzz.pass_trial import PassTrial
from ourolab.fuzz.trial import OracleError, Trial
from ourolab.process import command_words, locate, processor_count
from ourolab.suites.model import ARCHITECTURES, Target

LINKS, LTO = "links", "lto"
KINDS = [*GENERATORS, LINKS, LTO]
_LINKS_A_PROGRAM = 10  # a link takes a small part of the time that a program does
OUTPUT, PASSES, BOTH = "output", "passes", "both"
_NOT_INTERPRETED = (LINKS, LTO, "signatures")  # they test what comes after the passes
_SAMPLE_LENGTH = 30_000  # the characters of a program that are interpreted


@dataclass
class Campaign:
    compiler: list[str]
    kinds: tuple[str, ...]
    targets: list[Target]
    findings: Path
    check: str
    is_profiled: bool = False
    agreed: Counter[str] = field(default_factory=Counter)  # functions, by target
    interpreted: int = 0  # cases that every pass left with their meaning
    runs: int = 0  # of those cases, after a pass
    uninterpreted: Counter[str] = field(default_factory=Counter)  # cases, by what they need
    links: int = 0
    skipped: int = 0
    found: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def try_seed(self, seed: int) -> None:
        """A seed makes the same program whichever kinds and targets are beside its own."""
        choose = Random(f"choose {seed}")
        weights = [_LINKS_A_PROGRAM if kind == LINKS else 1 for kind in self.kinds]
        kind, target = choose.choices(self.kinds, weights)[0], choose.choice(self.targets)
        name = f"{kind}-{target.architecture}-{seed}"
        with tempfile.TemporaryDirectory(prefix="ourolab-") as folder:
            try:
                if kind in (LINKS, LTO):
                    finding = self.try_link(seed, target, Path(folder), kind == LTO)
                else:
                    finding = self.try_passes(kind, seed, target, Path(folder))
                    finding = finding or self.try_program(kind, seed, target, Path(folder))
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

    def try_link(self, seed: int, target: Target, folder: Path, is_lto: bool) -> str | None:
        finding = links.try_seed(seed, self.compiler, target.architecture, folder, is_lto)
        with self.lock:
            self.links += not finding
        return finding

    def try_passes(self, kind: str, seed: int, target: Target, folder: Path) -> str | None:
        """On the first few cases of the seed's program."""
        if self.check == OUTPUT or kind in _NOT_INTERPRETED:
            return None
        random = Random(seed)
        trial = PassTrial([], draw_machine(random, target), folder)
        cases = draw_cases(kind, random, trial.machine, _SAMPLE_LENGTH)
        if symptom := trial.compare(trial.expect(cases)):
            return _reduced(trial, symptom, cases)
        with self.lock:
            self.interpreted += len(cases) - len(trial.verdict.skipped)
            self.runs += trial.verdict.runs
            self.uninterpreted.update(trial.verdict.skipped)
        return None

    def try_program(self, kind: str, seed: int, target: Target, folder: Path) -> str | None:
        if self.check == PASSES:
            return None
        random = Random(seed)
        trial = Trial(self.compiler, draw_machine(random, target), folder)
        trial.is_profiled = self.is_profiled
        cases = draw_cases(kind, random, trial.machine)
        expected = trial.expect(cases)
        for trial.our_file in ["main.c", "other.c"] if cases[0].other_unit else ["main.c"]:
            if symptom := trial.compare(expected):
                return _reduced(trial, symptom, cases)
        with self.lock:
            self.agreed[target.architecture] += sum(case.functions for case in cases)
        return None

    def report(self) -> None:
        if self.check != OUTPUT:
            click.echo(
                f"{self.interpreted:,} cases keep their meaning ({self.runs:,} runs after a pass)"
            )
        for need, number in self.uninterpreted.most_common():
            click.echo(f"{number:,} not interpreted, for {need}")
        if self.check != PASSES:
            shares = ", ".join(f"{name} {number:,}" for name, number in sorted(self.agreed.items()))
            click.echo(f"{self.agreed.total():,} functions agree ({shares or 'no target'})")
        click.echo(f"{self.links:,} links agree; {self.skipped} skipped; {self.found} found")


def _reduced(trial: Trial, symptom: str, cases: list[Case]) -> str:
    culprit = trial.reduce(symptom, cases)
    return f"with {' '.join(trial.machine.own)}, {symptom}: {culprit}"


@click.command(epilog=f"Kinds: {', '.join(KINDS)} (the default is all of these).")
@click.argument("kinds", nargs=-1, type=click.Choice(KINDS), metavar="[KINDS]...")
@click.option("--cc", default="ourocc", show_default=True, help="The compiler to test.")
@click.option(
    "--check",
    type=click.Choice([OUTPUT, PASSES, BOTH]),
    default=BOTH,
    show_default=True,
    help="Compare each program's output with GCC's; or interpret a sample of its IR after each "
    "pass, of the ourocc that Python imports, whatever --cc is.",
)
@click.option(
    "--target",
    "architectures",
    multiple=True,
    type=click.Choice(ARCHITECTURES),
    help="May be repeated.  [default: each whose GCC and emulator are installed]",
)
@click.option(
    "--profile",
    is_flag=True,
    help="Build each program with counters, then with its profile, then with an untrue one.",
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
    check: str,
    architectures: tuple[str, ...],
    profile: bool,
    seconds: float,
    seed: int,
    count: int | None,
    most: int,
    jobs: int,
    output: Path,
) -> None:
    """Check generated programs against GCC and the IR's meaning; reduce faults; name the pass."""
    if check == PASSES:
        if refused := [kind for kind in kinds if kind in _NOT_INTERPRETED]:
            raise click.UsageError(f"programs of the kind '{refused[0]}' are not interpreted")
        kinds = kinds or tuple(kind for kind in KINDS if kind not in _NOT_INTERPRETED)
        targets = [Target(each) for each in architectures or ARCHITECTURES]
    else:
        targets = [Target(each) for each in architectures] or _installed_targets()
        for target in targets:
            for program in _tools_of(target):
                locate(program)
    compiler = [] if check == PASSES else command_words(cc)
    campaign = Campaign(compiler, kinds or tuple(KINDS), targets, output, check, profile)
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
    campaign.report()
    has_agreed = campaign.interpreted if check == PASSES else campaign.agreed or campaign.links
    sys.exit(campaign.found > 0 or not has_agreed)


def _tools_of(target: Target) -> list[str]:
    return [target.oracle(), *target.emulator()[:1]]


def _installed_targets() -> list[Target]:
    targets = [Target(each) for each in ARCHITECTURES]
    return [t for t in targets if t.is_native or all(map(shutil.which, _tools_of(t)))]
