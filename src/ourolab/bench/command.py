"""`ourolab bench`."""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ourolab.bench.measure import Build, counting, measure
from ourolab.bench.programs import LOOPS, WHOLE_PROGRAMS
from ourolab.bench.small import LIBRARIES, PROBES
from ourolab.process import command_words
from ourolab.sources import conda_gcc
from ourolab.suites.model import ARCHITECTURES, Target

PROGRAMS = WHOLE_PROGRAMS | LOOPS | LIBRARIES | PROBES
# What the compiler was not tuned on shows how well its tuning carries over.
GROUPS = {
    "first-five": list(WHOLE_PROGRAMS)[:5],
    "other-four": list(WHOLE_PROGRAMS)[5:9],
    "tuned": list(WHOLE_PROGRAMS)[9:14],
    "untuned": list(WHOLE_PROGRAMS)[14:],
    "tuned-loops": list(LOOPS)[:15],
    "untuned-loops": list(LOOPS)[15:],
    "small-files": list(LIBRARIES),
    "probes": list(PROBES),
}
DIRECT = " (direct)"  # marks a compiler that is run with OUROCC_WARM=0
PEERS = ["gcc -O0", "gcc -Og", "clang -O2", "tcc"]
# For each figure: its heading, and what to divide it by.
COLUMNS = {
    "compile_seconds": ("compile s", 1),
    "wall_seconds": ("wall s", 1),
    "peak_bytes": ("peak MiB", 1 << 20),
    "run_seconds": ("run s", 1),
    "instructions": ("million instructions", 10**6),
    "text_bytes": (".text KiB", 1 << 10),
}
Results = dict[str, dict[str, Build]]  # by program, then by compiler, the reference first


@click.command()
@click.argument("programs", nargs=-1, type=click.Choice([*PROGRAMS, *GROUPS]))
@click.option("--cc", help="The compiler to measure.  [default: ourocc]")
@click.option("--target", "architecture", default="x86_64", type=click.Choice(ARCHITECTURES))
@click.option("--levels", default="0,2", show_default=True, help="Its -O levels.")
@click.option("--reference", help="What ratios are to.  [default: gcc -O2]")
@click.option("--peer", "peers", multiple=True, help="Measure this too, not the usual peers.")
@click.option("--no-peers", is_flag=True, help="Measure only --cc and the reference.")
@click.option("--gcc16", is_flag=True, help="Measure conda-forge's GCC 16 too, at -O2.")
@click.option("--jobs", "-j", default=1, type=click.IntRange(1), help="Files to compile at once.")
@click.option("--compiles", default=1, type=click.IntRange(1), help="Times to compile a program.")
@click.option("--runs", default=3, type=click.IntRange(1), help="Times to run a program.")
@click.option("--instructions", is_flag=True, help="Run under QEMU, and count instructions.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Build here.")
@click.option("--json", "record", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="An SVG or a PNG.")
def bench(
    programs: tuple[str, ...],
    cc: str | None,
    architecture: str,
    levels: str,
    reference: str | None,
    peers: tuple[str, ...],
    no_peers: bool,
    gcc16: bool,
    jobs: int,
    compiles: int,
    runs: int,
    instructions: bool,
    keep: Path | None,
    record: Path | None,
    plot: Path | None,
) -> None:
    """Measure compile time, memory, run time and code size on real programs."""
    target = Target(architecture)
    reference = reference or f"{target.oracle()} -O2"
    ours = [f"{cc or target.compiler()} -O{level}" for level in levels.split(",")]
    usual = PEERS if target.is_native and not no_peers else []
    installed = [peer for peer in usual if shutil.which(peer.split()[0])]
    emulator = target.qemu() if instructions else target.emulator()
    emulator = command_words(shlex.join(emulator)) if emulator else []
    commands = {name: command_words(name) for name in [reference, *(peers or installed), *ours]}
    if gcc16:
        commands["gcc-16 -O2"] = [str(conda_gcc(16)), "-O2"]
    commands |= {name + DIRECT: commands[name] for name in ours if "ourocc" in _label(name)}
    chosen = [name for word in programs or PROGRAMS for name in GROUPS.get(word, [word])]
    results: Results = {}
    with tempfile.TemporaryDirectory() as scratch, Console(stderr=True).status("") as status:
        root = keep.resolve() if keep else Path(scratch)
        emulator = counting(emulator, Path(scratch)) if instructions else emulator
        for name in dict.fromkeys(chosen):
            results[name] = {
                compiler: Build(
                    command, root / name / f"{index}-{_label(compiler)}".replace(" ", ""), emulator
                )
                for index, (compiler, command) in enumerate(commands.items())
            }
            for compiler, build in results[name].items():
                build.is_warm = not compiler.endswith(DIRECT)
                build.twin = results[name].get(compiler + DIRECT)
            builds = list(results[name].values())
            measure(PROGRAMS[name](), builds, compiles, runs, jobs, status.update)
            if builds[0].failure:
                raise click.ClickException(f"{reference} fails on {name}: {builds[0].failure}")
    table = _table(results, reference, "run_seconds" if instructions else "instructions")
    Console(width=max(130, shutil.get_terminal_size().columns)).print(table)
    for name, by_compiler in results.items():
        for compiler, build in by_compiler.items():
            if build.failure:
                click.echo(f"ERROR {name} with {compiler}: {build.failure}")
    if record:
        record.write_text(json.dumps(_plain(results), indent=1) + "\n")
    if plot:
        from ourolab.bench.plot import draw

        whole = {name: builds for name, builds in results.items() if name in WHOLE_PROGRAMS}
        points = {
            _label(compiler): (means["compile_seconds"], means["run_seconds"])
            for compiler, means in _means(whole, reference).items()
            if not compiler.endswith(DIRECT)
        }
        if not points:
            raise click.ClickException("a plot needs a program that is run")
        draw(points, reference, plot)
    sys.exit(any(builds[compiler].failure for builds in results.values() for compiler in ours))


def _label(compiler: str) -> str:
    return " ".join(word.rpartition("/")[2] for word in compiler.split())


def _ratio(builds: dict[str, Build], compiler: str, reference: str, figure: str) -> float:
    tiny = 1e-6  # a process can be too quick for the clock
    return (builds[compiler].figures()[figure] or tiny) / (
        builds[reference].figures()[figure] or tiny
    )


def _table(results: Results, reference: str, left_out: str) -> Table:
    columns = {figure: column for figure, column in COLUMNS.items() if figure != left_out}
    table = Table("program", "compiler", box=box.SIMPLE_HEAD, caption=Text(f"× {reference}"))
    for heading, _ in columns.values():
        table.add_column(heading, justify="right")
        table.add_column("×", justify="right", style="bold")
    for name, builds in results.items():
        for compiler, build in builds.items():
            cells = []
            for figure, (_, unit) in columns.items():
                value = build.figures()[figure] / unit
                ratio = _ratio(builds, compiler, reference, figure)
                shown = [f"{value:.2f}" if unit == 1 else f"{value:.0f}", f"{ratio:.2f}"]
                cells += shown if value else ["", ""]
            table.add_row(name, Text(_label(compiler)), *(["failed"] if build.failure else cells))
        table.add_section()
    for group, names in GROUPS.items():
        chosen = {name: results[name] for name in names if name in results}
        label = group if len(chosen) == len(names) else "geomean"
        for compiler, means in _means(chosen, reference).items():
            measured = next(iter(chosen.values()))[compiler].figures()
            shown = [f"{means[figure]:.2f}" if measured[figure] else "" for figure in columns]
            cells = [cell for mean in shown for cell in ("", mean)]
            table.add_row(label, Text(_label(compiler)), *cells)
        table.add_section()
    return table


def _means(results: Results, reference: str) -> dict[str, dict[str, float]]:
    """The geometric mean of each figure's ratios, for the compilers that never failed."""
    every = list(results.values())
    return {
        compiler: {
            figure: geometric_mean(_ratio(builds, compiler, reference, figure) for builds in every)
            for figure in COLUMNS
        }
        for compiler in (every[0] if every else [])
        if not any(builds[compiler].failure for builds in every)
    }


def _plain(results: Results) -> list[dict[str, object]]:
    return [
        {"program": name, "compiler": compiler}
        | ({"failure": b.failure} if b.failure else {**b.figures()})
        for name, builds in results.items()
        for compiler, b in builds.items()
    ]
