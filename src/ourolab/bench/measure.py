"""Builds and runs one program with several compilers.

The compilers take turns, file by file and run by run, so that a machine whose speed drifts
slows them all alike. Of repeated measurements the least is kept.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ourolab.bench.programs import HERE, Program
from ourolab.process import run, run_or_stop


@dataclass
class Build:
    command: list[str]
    folder: Path
    emulator: list[str] = field(default_factory=list)
    failure: str = ""
    file_seconds: dict[str, float] = field(default_factory=dict)
    peak_bytes: int = 0
    run_seconds: float = float("inf")
    instructions: int = 0  # that a run executes, if the emulator counts them
    text_bytes: int = 0
    output_digest: str = ""

    def figures(self) -> dict[str, float]:
        return {
            "compile_seconds": sum(self.file_seconds.values()),
            "peak_bytes": self.peak_bytes,
            "run_seconds": self.run_seconds,
            "instructions": self.instructions,
            "text_bytes": self.text_bytes,
        }


def counting(emulator: list[str], folder: Path) -> list[str]:
    """The emulator, with a plug-in that counts instructions."""
    run_or_stop(["gcc", "-shared", "-fPIC", HERE / "counter.c", "-o", "counter.so"], folder)
    return [*emulator, "-plugin", str(folder / "counter.so")]


def measure(
    program: Program, builds: list[Build], compiles: int, runs: int, show: Callable[[str], None]
) -> None:
    """Fill in `builds`. The first is the reference, whose output the others must give."""
    for source in program.sources * compiles:
        show(source.name)
        for build in _alive(builds):
            _compile(program, build, source)
    for build in _alive(builds):
        _link(program, build)
    for number in range(runs):
        show(f"run {number + 1}")
        for build in _alive(builds):
            _run(program, build)
            if not build.failure and build.output_digest != builds[0].output_digest:
                build.failure = "its output is not the reference's"


def _alive(builds: list[Build]) -> list[Build]:
    return [] if builds[0].failure else [build for build in builds if not build.failure]


def _compile(program: Program, build: Build, source: Path) -> None:
    build.folder.mkdir(parents=True, exist_ok=True)
    command = [*build.command, *program.flags, "-w", "-c", str(source), "-o", f"{source.stem}.o"]
    outcome = run(command, build.folder, 3600)
    if not outcome.ok:
        build.failure = f"{source.name}: {outcome.complaint()}"
    earlier = build.file_seconds.get(source.name, outcome.cpu_seconds)
    build.file_seconds[source.name] = min(earlier, outcome.cpu_seconds)
    build.peak_bytes = max(build.peak_bytes, outcome.peak_bytes)


def _link(program: Program, build: Build) -> None:
    objects = [f"{source.stem}.o" for source in program.sources]
    outcome = run([*build.command, *objects, *program.libraries, "-o", "program"], build.folder)
    if not outcome.ok:
        build.failure = f"linking: {outcome.complaint()}"
        return
    table = run_or_stop(["size", "-A", *objects], build.folder).stdout.decode().splitlines()
    build.text_bytes = sum(int(line.split()[1]) for line in table if line.startswith(".text"))


def _run(program: Program, build: Build) -> None:
    digest = hashlib.sha256()
    seconds, build.instructions = 0.0, 0
    for step in program.steps:
        outcome = run(
            [*build.emulator, build.folder / "program", *step.arguments],
            build.folder,
            1200 if build.emulator else 120,
        )
        checked = step.relevant(outcome.stdout)
        if not outcome.ok or not checked:
            build.failure = f"running: {'no output' if outcome.ok else outcome.ending()}"
            return
        (build.folder / "previous").write_bytes(outcome.stdout)
        digest.update(checked)
        seconds += outcome.cpu_seconds
        for count in re.findall(r"(?m)^executed (\d+) instructions$", outcome.stderr):
            build.instructions += int(count)
    build.output_digest = digest.hexdigest()
    build.run_seconds = min(build.run_seconds, seconds)
