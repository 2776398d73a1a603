"""`ourolab archive`."""

import json
import os
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from ourolab.archive.distributions import DISTRIBUTIONS, build_variables
from ourolab.archive.drawing import c_packages, drawn
from ourolab.archive.roots import Root
from ourolab.process import Outcome, command_words
from ourolab.sources import cache_folder, debian_indices

Result = dict[str, str]

_PASSED, _FAILED, _SKIPPED = "passed", "failed", "skipped"
_RECENT = 50
_SIGNS = (
    "internal compiler error",
    r"\.l?o\] Segmentation fault",  # as make reports a compiler's, and may then carry on
    "ourocc: error:",
    r"\d: (fatal )?error:",
    "Segmentation fault|Aborted|^FAIL",
    "[Ee]rror",
)


@click.command()
@click.argument("packages", nargs=-1)
@click.option("--cc", default="ourocc", show_default=True, help="The compiler to test.")
@click.option("--seed", default=0, show_default=True, help="Gives the order of the packages.")
@click.option("--count", default=25, show_default=True, help="How many new ones to draw.")
@click.option("--failed", is_flag=True, help="Try those that have failed again.")
@click.option(
    "--distribution",
    "distributions",
    multiple=True,
    type=click.Choice([*DISTRIBUTIONS, "all"]),
    help="Build with its flags in place of the mirror's. May be repeated.",
)
@click.option("--flags", default="", help="Add these to CFLAGS and LDFLAGS.")
@click.option("--timeout", default=900, show_default=True, help="Seconds for one build.")
@click.option("-j", "jobs", default=1, type=click.IntRange(1), help="Packages at once.")
@click.option(
    "-o",
    "folder",
    default="archive",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="For the results and logs.",
)
def archive(
    packages: tuple[str, ...],
    cc: str,
    seed: int,
    count: int,
    failed: bool,
    distributions: tuple[str, ...],
    flags: str,
    timeout: int,
    jobs: int,
    folder: Path,
) -> None:
    """Build Debian's packages and run their tests, with ourocc as the only C compiler."""
    if os.getuid() != 0:
        raise click.ClickException("installing each package's dependencies needs root")
    for name in packages:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
            raise click.ClickException(f"{name!r} is not the name of a package")
    compiler, journal = command_words(cc), folder / "results.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    latest = _latest(_read(journal))
    if not packages and not failed:
        order = drawn(c_packages(*debian_indices()), seed)
        tried = {name for name, _ in latest}
        packages = tuple(name for name in order if name not in tried)[:count]
    chosen = list(DISTRIBUTIONS) if "all" in distributions else list(distributions) or [""]
    wanted = defaultdict(list, {name: list(chosen) for name in packages})
    for (name, distribution), each in latest.items():
        if failed and each["verdict"] == _FAILED and distribution not in wanted[name]:
            wanted[name].append(distribution)

    def attempt(name: str) -> bool:
        has_failed = False
        for result in _try(name, wanted[name], compiler, flags, timeout, folder):
            with journal.open("a") as file:
                file.write(json.dumps(result) + "\n")
            verdict, cause = result["verdict"], result["cause"]
            click.echo(f"{_title(*_key(result))}: {verdict}" + f": {cause}" * bool(cause))
            has_failed |= verdict == _FAILED
        return has_failed

    with ThreadPoolExecutor(jobs) as pool:
        failures = list(pool.map(attempt, wanted))
    click.echo(summary(_read(journal)))
    sys.exit(any(failures))


def _read(journal: Path) -> list[Result]:
    return list(map(json.loads, journal.read_text().splitlines())) if journal.exists() else []


def _key(result: Result) -> tuple[str, str]:
    return result["package"], result.get("distribution", "")


def _latest(results: list[Result]) -> dict[tuple[str, str], Result]:
    """In the order of the first tries."""
    return {_key(each): each for each in results}


def _title(package: str, distribution: str) -> str:
    return f"{package}@{distribution}" if distribution else package


def _try(
    name: str, distributions: list[str], compiler: list[str], flags: str, timeout: int, folder: Path
) -> Iterator[Result]:
    """One root serves every distribution's flags."""
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        root = Root(Path(scratch))
        prepared = root.prepare(name)
        for distribution in distributions:
            log = folder / f"{_title(name, distribution)}.log"
            log.write_bytes(prepared.stdout)
            verdict, cause = _SKIPPED, "its source or its dependencies cannot be had"
            if prepared.ok:
                variables = build_variables(distribution, flags)
                verdict, cause = _judge(root, compiler, variables, timeout, log)
            yield {
                "package": name,
                "distribution": distribution,
                "verdict": verdict,
                "cause": cause,
            }


def _judge(
    root: Root, compiler: list[str], variables: dict[str, str], timeout: int, log: Path
) -> tuple[str, str]:
    """GCC builds only what fails, to tell whose fault it is."""
    ours = root.build(compiler, variables, timeout)
    log.write_bytes(ours.stdout)
    if ours.ok:
        return (_PASSED, "") if root.has_compiled() else (_SKIPPED, "it compiles no C")
    theirs = root.build(None, variables, timeout)
    log.with_suffix(".gcc.log").write_bytes(theirs.stdout)
    return (_FAILED, cause_of(ours)) if theirs.ok else (_SKIPPED, "GCC fails")


def cause_of(outcome: Outcome) -> str:
    """The line that best says what went wrong, less its place."""
    lines = outcome.stdout.decode(errors="replace").splitlines()
    # debhelper ends by printing the logs of configure, which are full of harmless errors.
    end = next((i for i, line in enumerate(lines) if "tail -v -n +0" in line), len(lines))
    for sign in [] if outcome.timed_out else _SIGNS:
        for line in lines[:end]:
            if re.search(sign, line) and "-Werror=format-security " not in line:
                return re.sub(r"^\S+:\d+(:\d+)?: ", "", line.strip())[:160]
    return outcome.ending()


def summary(results: list[Result]) -> str:
    latest, earliest = _latest(results), _latest(results[::-1])
    firsts = [earliest[key]["verdict"] for key in latest if earliest[key]["verdict"] != _SKIPPED]
    now = Counter(each["verdict"] for each in latest.values())
    causes = defaultdict(list)
    for key, each in latest.items():
        if each["verdict"] == _FAILED:
            causes[each["cause"]].append(_title(*key))
    lines = [
        f"Of {len(latest) - now[_SKIPPED]} packages that GCC builds, {now[_PASSED]} pass; "
        f"{firsts.count(_PASSED)} did at the first try. {now[_SKIPPED]} were skipped."
    ]
    if len(firsts) > _RECENT:
        recent = firsts[-_RECENT:].count(_PASSED)
        lines.append(f"Of the last {_RECENT}, {recent} passed at the first try.")
    for cause, names in sorted(causes.items(), key=lambda item: -len(item[1])):
        lines.append(f"{len(names):5}  {cause}  ({', '.join(names)})")
    return "\n".join(lines)
