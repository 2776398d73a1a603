"""`ourolab reduce`: shrinking a failing program with C-Vise.

C-Vise runs this module as its test of whether a candidate still shows the failure.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import click

from ourolab.process import Outcome, command_words, ending_with_us, locate, processor_count, run
from ourolab.sources import csmith_program
from ourolab.suites.catalog import CSMITH_FLAGS
from ourolab.suites.report import normalise

CANDIDATE = "candidate.c"
WRONG_CODE = "the program behaves differently from GCC's"
# What the sanitizers cannot see, GCC's warnings must.
_FORBIDDEN = """return-type uninitialized implicit-function-declaration implicit-int int-conversion
    incompatible-pointer-types format sequence-point return-local-addr strict-aliasing""".split()
_SANITIZED = ["-O0", "-w", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_HAS_ENDED = os.WEXITED | os.WNOHANG | os.WNOWAIT


@dataclass
class Problem:
    compiler: list[str]
    oracle: list[str]
    flags: list[str]
    timeout: float
    symptom: str = ""

    def observe(self, folder: Path) -> tuple[str, str]:
        """The symptom that the candidate in `folder` shows or, failing that, why it shows none."""
        if not self._build(self.oracle, ["-fsyntax-only"], folder).ok:
            return "", "GCC refuses it"
        compiled = self._build(self.compiler, ["-c"], folder)
        if not compiled.ok:
            return normalise(compiled.complaint()), ""
        expected = self._behaviour(self.oracle, [], folder)
        if expected is None or expected[0] != 0:
            return "", "built by GCC, it does not exit with 0"
        if self._behaviour(self.compiler, [], folder) == expected:
            return "", "it behaves as it does when built by GCC"
        strict = ["-O2", "-c", *(f"-Werror={name}" for name in _FORBIDDEN)]
        checked = self._build(self.oracle, strict, folder)
        if not checked.ok:
            return "", f"its behaviour may be undefined: {checked.complaint()}"
        for flags in (
            [*_SANITIZED, "-ftrivial-auto-var-init=pattern"],
            ["-O1", "-w", "-ftrivial-auto-var-init=zero"],
        ):
            if self._behaviour(self.oracle, flags, folder) != expected:
                return "", f"its behaviour is undefined: it changes under gcc {shlex.join(flags)}"
        return WRONG_CODE, ""

    def _build(self, compiler: list[str], flags: list[str], folder: Path) -> Outcome:
        command = [*compiler, *self.flags, *flags, CANDIDATE, "-lm", "-o", "program"]
        return run(command, folder, self.timeout * 6)

    def _behaviour(
        self, compiler: list[str], flags: list[str], folder: Path
    ) -> tuple[int, bytes] | None:
        if not self._build(compiler, flags, folder).ok:
            return None
        outcome = run(["./program"], folder, self.timeout, {"ASAN_OPTIONS": "detect_leaks=0"})
        return outcome.status, outcome.stdout


@click.command()
@click.argument("source")
@click.option("--cc", default="ourocc", show_default=True, help="The compiler that fails.")
@click.option("--oracle", default="gcc", show_default=True, help="The compiler that is right.")
@click.option("--flags", default="-O2", show_default=True, help="Options for both.")
@click.option(
    "--output", "-o", default="reduced.c", type=click.Path(dir_okay=False, path_type=Path)
)
@click.option("--jobs", "-j", default=processor_count, type=click.IntRange(1))
@click.option("--timeout", default=5.0, help="Seconds for one run of the program.")
def reduce(
    source: str, cc: str, oracle: str, flags: str, output: Path, jobs: int, timeout: float
) -> None:
    """Shrink SOURCE, a C file or csmith/SEED, while it still fails and is still valid."""
    if output.exists():
        raise click.ClickException(f"{output} exists; choose another name with --output")
    options = [flag for flag in shlex.split(flags) if flag != "-w"]
    problem = Problem(command_words(cc), command_words(oracle), options, timeout)
    with tempfile.TemporaryDirectory(prefix="ourolab-") as name:
        folder = Path(name)
        _prepare(source, problem, folder)
        problem.symptom, reason = problem.observe(folder)
        if not problem.symptom:
            raise click.ClickException(f"nothing to reduce: {reason}")
        click.echo(f"Keeping: {problem.symptom}")
        check = [sys.executable, "-m", "ourolab.reduce", json.dumps(asdict(problem))]
        package = shlex.quote(str(Path(__file__).parent.parent))
        (folder / "check").write_text(f"#!/bin/sh\nPYTHONPATH={package} {shlex.join(check)}\n")
        (folder / "check").chmod(0o755)
        command = [locate("cvise"), "--n", str(jobs), "--tidy", "./check", CANDIDATE]
        try:
            status = _supervise(command, folder)
        finally:
            shutil.copy(folder / CANDIDATE, output)  # after ^C too: it is the smallest so far
            click.echo(f"{output}: {output.stat().st_size} bytes")
    sys.exit(status)


def _supervise(command: list[str], folder: Path) -> int:
    """Run C-Vise in a session of its own, so that it can be ended whole."""
    endings: list[int] = []
    for ending in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: endings.append(number))
    environment = os.environ | {"TMPDIR": str(folder)}  # its scratch folders go with ours
    cvise = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True)
    with ending_with_us(cvise):
        while not (endings or os.waitid(os.P_PID, cvise.pid, _HAS_ENDED)):
            time.sleep(0.1)
    return 128 + endings[0] if endings else cvise.returncode


def _prepare(source: str, problem: Problem, folder: Path) -> None:
    """Write the first candidate, and let it find its headers."""
    if Path(source).is_file():
        shutil.copy(source, folder / CANDIDATE)
        problem.flags.append(f"-I{Path(source).resolve().parent}")
    elif re.fullmatch(r"csmith/[0-9]+", source):
        shutil.copy(csmith_program(int(source.partition("/")[2])), folder / CANDIDATE)
        problem.flags += [flag for flag in CSMITH_FLAGS if flag != "-w"]
    else:
        raise click.ClickException(f"{source}: no such file")


if __name__ == "__main__":
    wanted = Problem(**json.loads(sys.argv[1]))
    sys.exit(wanted.observe(Path.cwd())[0] != wanted.symptom)
