"""`ourolab test`."""

import hashlib
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ourolab.process import command_words, locate, processor_count
from ourolab.projects.attempt import Conditions
from ourolab.projects.judge import ProjectJudge
from ourolab.projects.recipes import RECIPES
from ourolab.suites import report, warnings
from ourolab.suites.catalog import SUITES, csmith_tests, local_tests
from ourolab.suites.judge import Judge, Status
from ourolab.suites.model import ARCHITECTURES, Target, Test

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(
    epilog=f"Suites: {', '.join(SUITES)} (the default is all of these), and csmith. "
    f"Projects: {', '.join(RECIPES)}; or `projects` for all. "
    "For the kernel, see `ourolab test linux --help`."
)
@click.argument("suites", nargs=-1)
@click.option("--cc", help="The compiler to test, in one or more words.  [default: ourocc]")
@click.option("--oracle", help="The compiler that is right.  [default: gcc]")
@click.option("--target", "architecture", default="x86_64", type=click.Choice(ARCHITECTURES))
@click.option("--levels", default="0,2", show_default=True, help="The -O levels.")
@click.option(
    "--fast",
    type=click.FloatRange(0, 100),
    is_flag=False,
    flag_value=10,
    help="Take this percentage of the tests; 10 if none is given.",
)
@click.option(
    "--seed", default=0, type=click.IntRange(0), help="Chooses the sample, and csmith's programs."
)
@click.option("--count", default=100, show_default=True, help="How many programs csmith makes.")
@click.option("--match", "-k", default="", help="Only tests whose names hold this pattern.")
@click.option("--failed", is_flag=True, help="Only the tests that failed in the log.")
@click.option("--jobs", "-j", default=processor_count, type=click.IntRange(1))
@click.option("--timeout", default=10.0, help="Seconds for a run; a build gets six times as many.")
@click.option("--log", default="ourolab.log", type=FILE, show_default=True)
@click.option("--baseline", type=FILE, help="Known failures.  [default: baselines/TARGET.txt]")
@click.option("--update-baseline", is_flag=True, help="Record this run's failures as known.")
@click.option("--junit", type=FILE, help="Write JUnit XML here.")
@click.option(
    "--ask-oracle",
    type=click.Choice(["needed", "always", "never"]),
    default="needed",
    show_default=True,
    help="When GCC builds a project too. 'always' gives the ratios of times.",
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Build projects in this folder, and resume the builds that it holds.",
)
@click.option(
    "--warnings",
    "only_warnings",
    is_flag=True,
    help="Build projects without testing them, and fail each warning that GCC does not give.",
)
def test(
    suites: tuple[str, ...],
    cc: str | None,
    oracle: str | None,
    architecture: str,
    levels: str,
    fast: float | None,
    seed: int,
    count: int,
    match: str,
    failed: bool,
    jobs: int,
    timeout: float,
    log: Path,
    baseline: Path | None,
    update_baseline: bool,
    junit: Path | None,
    ask_oracle: str,
    keep: Path | None,
    only_warnings: bool,
) -> None:
    """Run SUITES, real projects, or your own files and folders of C, with GCC as the oracle."""
    target = Target(architecture)
    suites = tuple(
        name for suite in suites for name in (RECIPES if suite == "projects" else [suite])
    )
    for program in target.emulator()[:1]:
        locate(program)
    compilers = command_words(cc or target.compiler()), command_words(oracle or target.oracle())
    try:
        pattern = re.compile(match)
    except re.error as error:
        raise click.BadParameter(str(error), param_hint="--match") from None
    earlier = _failures_in(log) if failed else None
    chosen = [
        (suite, variant)
        for suite in suites or SUITES
        if suite not in RECIPES
        for each in _collect(suite, target, seed, count)
        if fast is None or is_sampled(each.name, seed, fast)
        for variant in _at_levels(each, levels.split(","))
        if pattern.search(variant.name) and (earlier is None or variant.name in earlier)
    ]
    projects = [RECIPES[suite] for suite in suites if suite in RECIPES]
    if not chosen and not projects:
        raise click.ClickException("no test was chosen")
    verdicts = _run(Judge(*compilers, target, timeout), chosen, jobs, log)
    conditions = Conditions(target, jobs, 100.0 if fast is None else fast, seed)
    judge = ProjectJudge(*compilers, conditions, ask_oracle, keep, only_warnings)
    with log.open("a", buffering=1, errors="replace") as file:
        for recipe in projects:
            verdicts[recipe.name], times = judge.judge(recipe)
            file.write("".join(map(report.log_entry, verdicts[recipe.name])))
            if times:
                file.write(f"# {times}\n")
                click.echo(times)
        file.write("".join(f"# {line}\n" for line in report.summary(verdicts, sys.maxsize)))
    tallies = [each.tally for suite in verdicts.values() for each in suite if each.tally]
    if tallies:
        click.echo("\n".join(warnings.table(tallies, warnings.usual_options(compilers[1]))))
    click.echo("\n".join(report.summary(verdicts, 10)))
    if junit:
        report.write_junit(junit, verdicts)
    baseline = baseline or Path("baselines", f"{architecture}.txt")
    is_worse = _compare(verdicts, baseline)
    if update_baseline:
        report.update_baseline(baseline, verdicts)
    click.echo(f"Details: grep ^ERROR {log}")
    sys.exit(is_worse and not update_baseline)


def is_sampled(name: str, seed: int, percentage: float) -> bool:
    digest = hashlib.sha256(f"{seed} {name}".encode(errors="replace")).digest()
    return int.from_bytes(digest[:4]) < percentage / 100 * 2**32


def _collect(suite: str, target: Target, seed: int, count: int) -> list[Test]:
    if suite == "csmith":
        return list(csmith_tests(seed * 1_000_000 + 1, count))
    if suite in SUITES:
        return list(SUITES[suite](target))
    if not Path(suite).exists():
        names = ", ".join([*SUITES, "csmith", *RECIPES])
        raise click.UsageError(f"'{suite}' is no file, nor one of {names}")
    return list(local_tests(Path(suite), target))


def _at_levels(test: Test, levels: list[str]) -> list[Test]:
    if not test.takes_levels:
        return [test]
    return [
        replace(test, name=f"{test.name} -O{level}", flags=[f"-O{level}", *test.flags])
        for level in levels
    ]


def _failures_in(log: Path) -> set[str]:
    if not log.exists():
        raise click.ClickException(f"--failed needs the log of an earlier run, {log}")
    return set(re.findall(r"^ERROR (.*?): ", log.read_text(errors="replace"), re.MULTILINE))


def _run(judge: Judge, chosen: list[tuple[str, Test]], jobs: int, log: Path) -> report.Verdicts:
    verdicts: report.Verdicts = {suite: [] for suite, _ in chosen}
    console = Console(stderr=True)
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    pool = ThreadPoolExecutor(jobs)
    failures = 0
    with progress, log.open("w", buffering=1, errors="replace") as file:
        task = progress.add_task("", total=len(chosen))
        try:
            results = pool.map(judge.judge, [test for _, test in chosen])
            for (suite, _), verdict in zip(chosen, results, strict=True):
                verdicts[suite].append(verdict)
                file.write(report.log_entry(verdict))
                failures += verdict.status is Status.FAIL
                progress.update(task, advance=1, description=f"{failures} failed")
        finally:
            pool.shutdown(cancel_futures=True)
    return verdicts


def _compare(verdicts: report.Verdicts, baseline: Path) -> bool:
    """Say how the run differs from the baseline. Returns whether anything new fails."""
    known = report.read_baseline(baseline)
    new = [each.name for each in report.having(Status.FAIL, verdicts) if each.name not in known]
    mended = [each for each in report.having(Status.PASS, verdicts) if each.name in known]
    if baseline.exists():
        click.echo(f"Against {baseline}: {len(new)} newly failing, {len(mended)} newly passing")
        for name in new[:10]:
            click.echo(f"  new: {name}")
    return bool(new)
