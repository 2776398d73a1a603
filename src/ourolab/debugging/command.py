"""`ourolab debug`."""

import json
import sys
import tempfile
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ourolab.bench.programs import WHOLE_PROGRAMS, Program
from ourolab.debugging.stops import mark, marks_in
from ourolab.debugging.verdicts import Sightings, Tally, agreed, judge
from ourolab.process import command_words, run_or_stop
from ourolab.suites.model import Target

_USUAL = ("lua", "mujs", "zlib", "bzip2", "chipmunk", "expat")
# Two fillings tell an uninitialised variable, and a second compiler an address in a number.
_REFERENCES = ["gcc -O0 -ftrivial-auto-var-init=zero", "gcc -O0 -ftrivial-auto-var-init=pattern"]
# Every build must then allocate alike.
_FLAGS = "-g -w -no-pie -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free".split()


@click.command()
@click.argument("programs", nargs=-1, type=click.Choice(list(WHOLE_PROGRAMS)))
@click.option("--cc", help="The compiler to judge.  [default: ourocc]")
@click.option("--levels", default="g,2", show_default=True, help="Its -O levels, and GCC's.")
@click.option("--share", default=0.1, show_default=True, help="Of statements, to stop at.")
@click.option("--seed", default=0, show_default=True)
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Build here.")
def debug(
    programs: tuple[str, ...],
    cc: str | None,
    levels: str,
    share: float,
    seed: int,
    keep: Path | None,
) -> None:
    """Stop real programs under gdb, and compare each variable with an unoptimised build's."""
    ours = cc or Target("x86_64").compiler()
    judged = [f"{compiler} -O{level}" for level in levels.split(",") for compiler in ("gcc", ours)]
    tallies: dict[str, list[Tally]] = {compiler: [] for compiler in judged}
    with tempfile.TemporaryDirectory() as scratch, Console(stderr=True).status("") as status:
        for name in programs or _USUAL:
            program, root = WHOLE_PROGRAMS[name](), (keep or Path(scratch)).resolve() / name
            root.mkdir(parents=True, exist_ok=True)
            sources = mark(program.sources, root, share, seed)
            seen = []
            for index, compiler in enumerate([*_REFERENCES, f"{ours} -O0", *judged]):
                status.update(f"{name}: {compiler}")
                seen.append(_watch(program, sources, compiler, root / str(index)))
            truth = agreed(seen[:3])
            for index, compiler in enumerate(judged, 3):
                tally = judge(truth, seen[index])
                (root / str(index) / "hidden.txt").write_text("\n".join(tally.hidden))
                tally.wrong = [f"{name}, {compiler}: {each}" for each in tally.wrong]
                tallies[compiler].append(tally)
    wrong = [each for key in judged[1::2] for tally in tallies[key] for each in tally.wrong]
    for finding in wrong:
        click.echo(finding)
    Console().print(_table(programs or _USUAL, tallies))
    sys.exit(1 if wrong else 0)


def _watch(program: Program, sources: list[Path], compiler: str, folder: Path) -> Sightings:
    folder.mkdir(exist_ok=True)
    homes = dict.fromkeys(f"-I{source.parent}" for source in program.sources)
    command = [*command_words(compiler), *_FLAGS, *homes, *program.flags, *map(str, sources)]
    run_or_stop([*command, *program.libraries, "-o", "program"], folder)
    (folder / "stops.json").write_text(json.dumps(marks_in(folder / "program")))
    script = Path(__file__).with_name("watcher.py")
    arguments = ["--args", "./program", *program.steps[0].arguments]
    run_or_stop(["gdb", "-q", "-nx", "-batch", "-x", script, *arguments], folder)
    seen: Sightings = json.loads((folder / "seen.json").read_text())
    return seen


def _table(programs: tuple[str, ...], tallies: dict[str, list[Tally]]) -> Table:
    names = [Text(compiler.rpartition("/")[2]) for compiler in tallies]
    table = Table("visible, wrong", "stops", "variables", box=box.SIMPLE_HEAD)
    for heading in names:
        table.add_column(heading)
    rows = [[each[index] for each in tallies.values()] for index in range(len(programs))]
    totals = [
        Tally(
            sum(tally.stops for tally in each),
            sum(tally.variables for tally in each),
            sum(tally.visible for tally in each),
            [finding for tally in each for finding in tally.wrong],
        )
        for each in tallies.values()
    ]
    for name, row in zip([*programs, "all"], [*rows, totals], strict=True):
        cells = [f"{each.visible / max(each.variables, 1):.1%}, {len(each.wrong)}" for each in row]
        table.add_row(name, f"{row[0].stops:,}", f"{row[0].variables:,}", *cells)
    return table
