"""`ourolab builds`: projects configured and built by their own scripts, timed beside GCC."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from unittest import mock

import click
from rich import box
from rich.console import Console
from rich.table import Table

from ourolab.linux.kbuild import Kbuild, Toolchain
from ourolab.linux.machines import MACHINES
from ourolab.process import command_words, run_or_stop
from ourolab.projects.attempt import Conditions, attempt
from ourolab.projects.recipes import RECIPES
from ourolab.sources import cache_folder, linux_source
from ourolab.suites.model import Target

Times = dict[str, tuple[float, float]]  # by step: seconds of CPU, and by the clock

_TARGET = Target("x86_64")
_GCC = "gcc"
# What a toolchain writes, other than ELF. Kbuild keeps dependencies in its .cmd files.
_OUTPUT_SUFFIXES = (".a", ".cmd", ".d", ".i", ".lds", ".Po", ".s")
_MESSAGES = ("configure.log", "build.log", "make-bzImage.log")


@dataclass(frozen=True)
class Project:
    name: str
    folder: Path  # one for all its builds, since outputs name it
    jobs: int
    steps: tuple[str, ...]

    def build(self, compiler: str) -> Times:
        shutil.rmtree(self.folder, ignore_errors=True)
        words = command_words(compiler)
        is_ours = "ourocc" in Path(words[0]).name
        if self.name == "linux":
            return self._build_linux(words, words[0] + "-ld" if is_ours else "ld")
        conditions = Conditions(_TARGET, self.jobs, 0, 0)
        made = attempt(RECIPES[self.name], words, conditions, self.folder, is_ours, self.steps)
        if made.complaint:
            raise click.ClickException(f"{self.name} failed with {compiler}:\n{made.complaint}")
        return {step: (cpu, made.wall_seconds[step]) for step, cpu in made.seconds.items()}

    def _build_linux(self, compiler: list[str], linker: str) -> Times:
        machine = MACHINES[_TARGET.architecture]
        toolchain = Toolchain(_TARGET, compiler, command_words(linker))
        kernel = Kbuild(linux_source(), self.folder, machine.arch, toolchain, self.jobs)
        kernel.configure("tinyconfig", machine.small_configuration(), "olddefconfig")
        made = kernel.make(Path(machine.image).name, "modules")
        return {"build": (made.cpu_seconds, made.wall_seconds)}

    def build_with_gcc(self, may_recall: bool) -> Times:
        version = run_or_stop([_GCC, "--version"], Path.cwd()).stdout.decode()
        recipe = asdict(RECIPES[self.name]) if self.name in RECIPES else self.name
        key = hashlib.sha256(json.dumps(["times", version, recipe, self.jobs]).encode())
        entry = cache_folder() / "oracle" / key.hexdigest()
        known = json.loads(entry.read_text()) if entry.exists() else {}
        if may_recall and self.steps[-1] in known:
            return {step: tuple(known[step]) for step in self.steps if step in known}
        times = self.build(_GCC)
        entry.parent.mkdir(exist_ok=True)
        entry.write_text(json.dumps(known | times))
        return times

    def digests(self) -> dict[str, bytes]:
        """Of each file that the toolchain may have written, and of the messages."""
        found = {}
        for path in self.folder.rglob("*"):
            if path.is_symlink() or not path.is_file():
                continue
            data = path.read_bytes()
            is_log = path.parent == self.folder and path.name in _MESSAGES
            if is_log and self.jobs > 1:
                data = b"\n".join(sorted(data.splitlines()))
            if is_log or path.suffix in _OUTPUT_SUFFIXES or data.startswith(b"\x7fELF"):
                found[str(path.relative_to(self.folder))] = hashlib.sha256(data).digest()
        return found


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(["linux", *RECIPES]))
@click.option("--cc", default="ourocc", show_default=True, help="The compiler to measure.")
@click.option(
    "--gcc",
    "asks_gcc",
    default="always",
    show_default=True,
    type=click.Choice(["always", "once", "never"]),
    help="When GCC builds too. With `once`, its last times are used again.",
)
@click.option("--direct", is_flag=True, help="Build with OUROCC_WARM=0 too, and compare outputs.")
@click.option("--configure-only", is_flag=True, help="Stop after that step.")
@click.option("--jobs", "-j", default=1, type=click.IntRange(1), help="Goes to make.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Build here.")
def builds(
    names: tuple[str, ...],
    cc: str,
    asks_gcc: str,
    direct: bool,
    configure_only: bool,
    jobs: int,
    keep: Path | None,
) -> None:
    """Time the configure and build steps of real projects."""
    if configure_only and "linux" in names:
        raise click.UsageError("only Linux's build is timed")
    steps = ("configure",) if configure_only else ("configure", "build")
    table = Table("project", "step", "compiler", "CPU s", "×", "wall s", "×", box=box.SIMPLE_HEAD)
    label, faults = Path(command_words(cc)[0]).name, []
    # Otherwise no two builds with `__TIME__` would be alike.
    fixed_date = mock.patch.dict(os.environ, SOURCE_DATE_EPOCH="1735689600")
    with fixed_date, tempfile.TemporaryDirectory(prefix="ourolab-") as scratch:
        root = keep.resolve() if keep else Path(scratch)
        for name in names:
            if (root / name).exists():
                raise click.ClickException(f"{root / name} is in the way")
            project, rows = Project(name, root / name, jobs, steps), dict[str, Times]()
            if asks_gcc != "never":
                rows[_GCC] = project.build_with_gcc(asks_gcc == "once")
            if direct:
                with mock.patch.dict(os.environ, OUROCC_WARM="0"):
                    rows[label + " (direct)"] = project.build(cc)
                expected = project.digests()
            rows[label] = project.build(cc)
            if direct:
                found = project.digests()
                unlike = sorted({path for path, _ in found.items() ^ expected.items()})
                click.echo(f"{name}: {len(found)} files compared, {len(unlike)} differ")
                faults += [f"{name}/{path} is not what a direct run makes" for path in unlike]
            _add_rows(table, name, rows)
    Console().print(table)
    for fault in faults:
        click.echo(f"ERROR {fault}")
    sys.exit(bool(faults))


def _add_rows(table: Table, name: str, rows: dict[str, Times]) -> None:
    for step in next(iter(rows.values())):
        references = rows[_GCC][step] if _GCC in rows else (0.0, 0.0)
        for compiler, times in rows.items():
            cells = []
            for seconds, reference in zip(times[step], references, strict=True):
                cells += [f"{seconds:.1f}", f"{seconds / reference:.2f}" if reference > 0.1 else ""]
            table.add_row(name, step, compiler, *cells)
    table.add_section()
