"""`ourolab coverage`: whether gcovr says the same of a project's lines with ourocc as with GCC."""

import json
import shlex
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import click

from ourolab.process import command_words, run_or_stop
from ourolab.sources import debian_source

_MIX = shlex.quote(str(Path(__file__).parent / "bench/mix.lua"))
# Debian's package, and what builds and runs it.
_PROJECTS = {
    "zlib": ("zlib", "./configure --static && make teststatic infcover && ./infcover"),
    "lua": ("lua5.4", f"$CC $CFLAGS -o lua $(ls src/*.c | grep -v luac) -lm && ./lua {_MIX}"),
}

Counts = dict[tuple[str, int], int]  # by file and line


@click.command()
@click.argument("project", default="zlib", type=click.Choice(list(_PROJECTS)))
@click.option("--cc", default="ourocc", show_default=True, help="The compiler to test.")
@click.option("--gcov", default="ourocc-gcov", show_default=True, help="Its gcov.")
@click.option("--level", default="0", show_default=True, help="Of optimisation, for both.")
@click.option("--list", "lists", is_flag=True, help="Show each line on which they differ.")
def coverage(project: str, cc: str, gcov: str, level: str, lists: bool) -> None:
    """Compare gcovr's line coverage of a project's tests with GCC's."""
    package, script = _PROJECTS[project]
    source = debian_source(package)
    ours = _measure(source, script, cc, gcov, level)
    theirs = _measure(source, script, "gcc", "gcov", level)
    verdicts = {line: (_verdict(ours, line), _verdict(theirs, line)) for line in ours | theirs}
    for (path, number), (one, other) in sorted(verdicts.items()) if lists else []:
        if one != other:
            text = (source / path).read_bytes().splitlines()[number - 1].decode(errors="replace")
            click.echo(f"{path}:{number}: {one}; with GCC, {other}: {text.strip()}")
    tally = Counter(verdicts.values())
    for (one, other), count in sorted(tally.items()):
        click.echo(f"{count:6} lines: {one}; with GCC, {other}")
    agreed = tally["run", "run"] + tally["not run", "not run"]
    shared = ours.keys() & theirs.keys()
    equal = sum(ours[line] == theirs[line] for line in shared)
    click.echo(f"They agree on {agreed / len(verdicts):.2%} of {len(verdicts)} lines.")
    click.echo(
        f"Of the {len(shared)} that both count, {equal / len(shared):.2%} have equal counts."
    )


def _verdict(counts: Counts, line: tuple[str, int]) -> str:
    return "no code" if line not in counts else "run" if counts[line] else "not run"


def _measure(source: Path, script: str, cc: str, gcov: str, level: str) -> Counts:
    with tempfile.TemporaryDirectory(prefix="ourolab-coverage-") as scratch:
        tree = Path(shutil.copytree(source, Path(scratch, "tree"), symlinks=True))
        variables = [f"CC={shlex.join(command_words(cc))}", f"CFLAGS=-O{level} --coverage"]
        run_or_stop(["env", *variables, "sh", "-c", script], tree)
        for notes in tree.glob("*ztest*.gc*"):  # of zlib's probes, whose sources have gone
            notes.unlink()
        command = ["gcovr", "--json", "--gcov-executable", shlex.join(command_words(gcov))]
        report = json.loads(run_or_stop(command, tree).stdout)
    counts: Counts = Counter()
    for file in report["files"]:
        for line in file["lines"]:
            counts[file["file"], line["line_number"]] += line["count"]
    return dict(counts)
