"""Builds and runs one program with several compilers.

The compilers take turns, build by build and run by run, so that a machine whose speed drifts
slows them all alike. Of repeated measurements the least is kept.
"""

import filecmp
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ourolab.bench.programs import HERE, Program
from ourolab.process import run, run_counted, run_or_stop


@dataclass
class Build:
    command: list[str]
    folder: Path
    emulator: list[str] = field(default_factory=list)
    is_warm: bool = True
    twin: "Build | None" = None  # whose outputs this one's must be, byte for byte
    failure: str = ""
    compile_seconds: float = float("inf")
    wall_seconds: float = float("inf")
    peak_bytes: int = 0
    run_seconds: float = float("inf")
    instructions: int = 0  # that a run executes, if the emulator counts them
    text_bytes: int = 0
    output_digest: str = ""

    def figures(self) -> dict[str, float]:
        return {
            "compile_seconds": self.compile_seconds,
            "wall_seconds": self.wall_seconds,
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
    program: Program,
    builds: list[Build],
    compiles: int,
    runs: int,
    jobs: int,
    show: Callable[[str], None],
) -> None:
    """Fill in `builds`. The first is the reference, whose output the others must give."""
    for build in _alive(builds):
        if "-fprofile-use" in build.command and program.steps:
            show(f"training {build.folder.name}")
            _train(program, build, jobs)
    for _ in range(compiles):
        for build in _alive(builds):
            show(build.folder.name)
            _compile(program, build, jobs)
    for build in _alive(builds):
        _inspect(program, build)
    if not program.steps:
        for build in builds:
            build.run_seconds = 0.0
        return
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


def _outputs(program: Program) -> list[str]:
    suffix = {"-c": ".o", "-E": ".i", "": ""}[program.stage]
    return [source.stem + suffix for source in program.sources]


def _compile(program: Program, build: Build, jobs: int) -> None:
    build.folder.mkdir(parents=True, exist_ok=True)
    commands = [
        [*build.command, *program.flags, "-w", *program.stage.split(), str(source), "-o", output]
        for source, output in zip(program.sources, _outputs(program), strict=True)
    ]
    outcome = run_counted(commands, build.folder, 3600, jobs, build.is_warm)
    if not outcome.ok:
        build.failure = f"compiling: {outcome.complaint()}"
    build.compile_seconds = min(build.compile_seconds, outcome.cpu_seconds)
    build.wall_seconds = min(build.wall_seconds, outcome.wall_seconds)
    build.peak_bytes = max(build.peak_bytes, outcome.peak_bytes)


def _train(program: Program, build: Build, jobs: int) -> None:
    """Leave in the build's folder the profile of one run, the same that will be timed."""
    for stale in build.folder.glob("*.gcda"):
        stale.unlink()
    command = [word.replace("-fprofile-use", "-fprofile-generate") for word in build.command]
    trainer = replace(build, command=command)
    _compile(program, trainer, jobs)
    for step in (_link, _run):
        if not trainer.failure:
            step(program, trainer)
    build.failure = trainer.failure and f"training: {trainer.failure}"


def _inspect(program: Program, build: Build) -> None:
    outputs, twin = _outputs(program), build.twin
    # Two training runs need not count alike, as when a program hashes addresses.
    if twin is not None and not twin.failure and "-fprofile-use" not in build.command:
        _, different, missing = filecmp.cmpfiles(build.folder, twin.folder, outputs, shallow=False)
        if different or missing:
            build.failure = f"{[*different, *missing][0]} is not what a direct run makes"
    if program.stage == "-c":
        table = run_or_stop(["size", "-A", *outputs], build.folder).stdout.decode().splitlines()
        build.text_bytes = sum(int(line.split()[1]) for line in table if line.startswith(".text"))


def _link(program: Program, build: Build) -> None:
    command = [*build.command, *_outputs(program), *program.libraries, "-o", "program"]
    outcome = run(command, build.folder, environment={"OUROCC_WARM": "0"})
    if not outcome.ok:
        build.failure = f"linking: {outcome.complaint()}"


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
