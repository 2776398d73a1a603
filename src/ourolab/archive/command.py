"""`ourolab archive`."""

import json
import os
import re
import shlex
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from ourolab.archive.drawing import c_packages, drawn
from ourolab.archive.roots import Root
from ourolab.process import Outcome, command_words
from ourolab.sources import cache_folder, debian_indices

_PASSED, _FAILED, _SKIPPED = "passed", "failed", "skipped"
_SIGNS = (
    "internal compiler error",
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
@click.option("--flags", default="", help="Add these to Debian's CFLAGS and LDFLAGS.")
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
    latest = {each["package"]: each for each in _read(journal)}
    names = [*packages, *[name for name in latest if failed and latest[name]["verdict"] == _FAILED]]
    if not packages and not failed:
        order = drawn(c_packages(*debian_indices()), seed)
        names = [name for name in order if name not in latest][:count]

    def attempt(name: str) -> None:
        verdict, cause = _try(name, compiler, flags, timeout, folder / f"{name}.log")
        with journal.open("a") as file:
            file.write(json.dumps({"package": name, "verdict": verdict, "cause": cause}) + "\n")
        click.echo(f"{name}: {verdict}" + f": {cause}" * bool(cause))

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(attempt, names))
    results = _read(journal)
    click.echo(summary(results))
    verdicts = {each["package"]: each["verdict"] for each in results}
    sys.exit(any(verdicts[name] == _FAILED for name in names))


def _read(journal: Path) -> list[dict[str, str]]:
    return list(map(json.loads, journal.read_text().splitlines())) if journal.exists() else []


def _try(name: str, compiler: list[str], flags: str, timeout: int, log: Path) -> tuple[str, str]:
    """GCC builds only what fails, to tell whose fault it is."""
    options = f"DEB_CFLAGS_APPEND={shlex.quote(flags)} DEB_LDFLAGS_APPEND={shlex.quote(flags)}"
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        root = Root(Path(scratch))
        prepared = root.prepare(name)
        log.write_bytes(prepared.stdout)
        if not prepared.ok:
            return _SKIPPED, "its source or its dependencies cannot be had"
        root.replace_gcc(compiler)
        ours = root.build(options, timeout)
        log.write_bytes(ours.stdout)
        if ours.ok:
            return (_PASSED, "") if root.has_compiled() else (_SKIPPED, "it compiles no C")
        root.restore_gcc()
        return (
            (_FAILED, cause_of(ours))
            if root.build(options, timeout).ok
            else (_SKIPPED, "GCC fails")
        )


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


def summary(results: list[dict[str, str]]) -> str:
    firsts = {each["package"]: each["verdict"] for each in reversed(results)}
    latest = {each["package"]: each for each in results}
    at_first, now = Counter(firsts.values()), Counter(each["verdict"] for each in latest.values())
    causes = defaultdict(list)
    for name, each in latest.items():
        if each["verdict"] == _FAILED:
            causes[each["cause"]].append(name)
    lines = [
        f"Of {len(latest) - now[_SKIPPED]} packages that GCC builds, {now[_PASSED]} pass; "
        f"{at_first[_PASSED]} did at the first try. {now[_SKIPPED]} were skipped."
    ]
    for cause, names in sorted(causes.items(), key=lambda item: -len(item[1])):
        lines.append(f"{len(names):5}  {cause}  ({', '.join(names)})")
    return "\n".join(lines)
