"""Running a command under limits, and measuring it."""

import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import click

MAX_FILE_BYTES = 1 << 30

# Hears of each group of processes as it begins and, negated, as it ends. Its input ends when we
# do, however that comes about, and then it kills those that are left.
_WATCHMAN = """
import contextlib, os, signal, sys
groups = set()
for number in map(int, sys.stdin):
    groups.add(number) if number > 0 else groups.discard(-number)
for group in groups:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
"""
_watchmen: list[int] = []  # the pipe to the one watchman, once there is one
_hiring = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    status: int  # negative for a signal
    timed_out: bool
    stdout: bytes
    stderr: str
    cpu_seconds: float
    peak_bytes: int
    wall_seconds: float = 0.0  # only `run_counted` measures it

    @property
    def ok(self) -> bool:
        return self.status == 0

    def ending(self) -> str:
        if self.timed_out:
            return "timed out"
        if self.status < 0:
            return signal.strsignal(-self.status) or f"signal {-self.status}"
        return f"exit status {self.status}"

    def complaint(self) -> str:
        """The line that best says what went wrong."""
        lines = self.stderr.splitlines()
        for sign in ("internal compiler error", "undefined reference", "error:", "Error"):
            for line in lines:
                if sign in line:
                    return line.strip()
        return self.ending()


def run(
    command: Sequence[str | Path],
    folder: Path,
    timeout: float = 600,
    environment: Mapping[str, str] | None = None,
    most_file_bytes: int = MAX_FILE_BYTES,
) -> Outcome:
    """Run `command` in `folder`. Whatever it has started ends with it."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            env={**os.environ, "LC_ALL": "C", **(environment or {})},
            start_new_session=True,
        )
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(timeout, expire)
        timer.daemon = True
        try:
            _tell_watchman(process.pid)
            timer.start()
            with suppress(OSError):
                resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most_file_bytes,) * 2)
            # Until it is reaped, no other group can have its number.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        finally:
            timer.cancel()
            os.killpg(process.pid, signal.SIGKILL)
            if timer.is_alive():
                timer.join()
            _tell_watchman(-process.pid)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        return Outcome(
            process.returncode,
            expired.is_set(),
            stdout.read(),
            stderr.read(1 << 22).decode(errors="replace"),
            usage.ru_utime + usage.ru_stime,
            usage.ru_maxrss * 1024,
        )


def run_counted(
    commands: list[list[str]],
    folder: Path,
    timeout: float,
    jobs: int = 1,
    is_warm: bool = True,
    environment: Mapping[str, str] | None = None,
    sandbox: Sequence[str] = (),
) -> Outcome:
    """Run commands until one fails. ourocc's workers start cold, are counted, and end with them.

    `sandbox` is a command to run them all under, which lets them write in `folder`.
    """
    pool = "0" if not is_warm or os.environ.get("OUROCC_WARM") == "0" else uuid.uuid4().hex
    with tempfile.NamedTemporaryFile("w+", prefix=".", dir=folder) as order:
        json.dump([commands, jobs], order)
        order.flush()
        accountant = [sys.executable, "-IS", str(Path(__file__).with_name("accountant.py"))]
        variables = {**(environment or {}), "OUROCC_WARM": pool}
        command = [*sandbox, *accountant, order.name]
        # SQLite's and CPython's tests make sparse files of many gigabytes.
        outcome = run(command, folder, timeout, variables, resource.RLIM_INFINITY)
        order.seek(0)
        return replace(outcome, **json.load(order)) if outcome.ok else outcome


def _tell_watchman(number: int) -> None:
    with _hiring:
        if not _watchmen:
            heard, told = os.pipe()
            command = [sys.executable, "-IS", "-c", _WATCHMAN]
            streams = [(os.POSIX_SPAWN_DUP2, heard, 0)]
            os.posix_spawn(sys.executable, command, os.environ, file_actions=streams, setpgroup=0)
            os.close(heard)
            _watchmen.append(told)
    os.write(_watchmen[0], b"%d\n" % number)


@contextmanager
def ending_with_us(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """`process` leads a group, which is killed when the block is left or we are."""
    try:
        _tell_watchman(process.pid)
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        _tell_watchman(-process.pid)
        process.wait()


def run_or_stop(command: Sequence[str | Path], folder: Path) -> Outcome:
    outcome = run([locate(str(command[0])), *command[1:]], folder, 1800)
    if not outcome.ok:
        raise click.ClickException(f"{shlex.join(map(str, command))} failed:\n{outcome.stderr}")
    return outcome


def locate(program: str) -> str:
    """The absolute path of a program. The `ourocc` installed with us is found off PATH too."""
    path = shutil.which(program) or shutil.which(program, path=os.path.dirname(sys.executable))
    if path is None:
        raise click.ClickException(f"cannot find the program '{program}'")
    return os.path.abspath(path)


def command_words(text: str) -> list[str]:
    """A command of one or more words, made to work from any folder."""
    try:
        program, *arguments = shlex.split(text)
    except ValueError:
        raise click.ClickException(f"{text!r} is not a command") from None
    return [locate(program), *arguments]


def processor_count() -> int:
    return len(os.sched_getaffinity(0))
