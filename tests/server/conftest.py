"""A pool of workers for each test, which ends with it."""

import os
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Interpreted sources do not stay by themselves.
PROLOGUE = f"""#!{sys.executable}
import sys
sys.path.insert(0, {str(ROOT / "src")!r})
import ourocc.launch
ourocc.launch.is_worth_keeping = lambda: True
"""


@pytest.fixture(scope="session")
def commands(ourocc_command, tmp_path_factory):
    """The folder of an installation that has launchers."""
    given = Path(ourocc_command[0]).parent
    if len(ourocc_command) == 1 and (given / "ourocc-script").exists():
        version = subprocess.check_output([given / "ourocc", "--version"])
        if b"(compiled)" in version:
            return given
    folder = tmp_path_factory.mktemp("bin")
    (folder / "ourocc-script").write_text(PROLOGUE + (ROOT / "bin/ourocc").read_text())
    options = "-Os -static -nostdlib -ffreestanding -fno-pie".split()
    source = ROOT / "src/ourocc/launch.c"
    subprocess.run([*ourocc_command, *options, source, "-o", folder / "ourocc"], check=True)
    for name in ("ar", "as", "gcov", "ld", "ranlib", "sysroot"):
        shutil.copy(folder / "ourocc", folder / f"ourocc-{name}")
    return folder


class Pool:
    def __init__(self, commands, folder):
        self.commands, self.folder = commands, folder
        self.environment = os.environ | {
            "OUROCC_WARM": uuid.uuid4().hex,
            "PATH": f"{commands}:{os.environ['PATH']}",
        }

    def start(self, line, variables=None, **options):
        """Starts a line of bash."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        options = pipes | {"cwd": self.folder, "errors": "surrogateescape"} | options
        environment = self.environment | (variables or {})
        return subprocess.Popen(["bash", "-c", line], env=environment, **options)

    def run(self, line, variables=None, **options):
        process = self.start(line, variables, **options)
        output, messages = process.communicate(timeout=300)
        return process.returncode, output, messages

    def output(self, line, variables=None, **options):
        status, output, messages = self.run(line, variables, **options)
        assert status == 0, messages
        return output

    def server(self, before="", variables=None, **options):
        """The number of the worker that runs a command, or None if it runs directly."""
        line = f"exec {before} sh -c 'echo $$; exec ourocc -w -E -P -xc /proc/self/stat'"
        caller, runner = self.output(line, variables, **options).split()[:2]
        return None if caller == runner else int(runner)

    def warm(self, before="", variables=None, **options):
        for _ in range(20):  # on a busy machine, a new worker may give up waiting
            if worker := self.server(before, variables, **options):
                return worker
        raise AssertionError("no worker stays")

    def processes(self):
        mark = f"OUROCC_WARM={self.environment['OUROCC_WARM']}".encode()
        found = []
        for path in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (path / "environ").read_bytes():
                    found.append(int(path.name))
        return found

    def workers(self):
        """A worker leads a group, and no caller here does."""
        found = []
        for process in self.processes():
            with suppress(OSError):
                found += [process] * (os.getpgid(process) == process)
        return found

    def kill_workers(self):
        workers = self.workers()
        for worker in workers:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
        return len(workers)

    def sockets(self, worker):
        """The abstract addresses that a worker listens at."""
        held = {os.readlink(path) for path in Path(f"/proc/{worker}/fd").iterdir()}
        rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
        return ["\0" + row[7][1:] for row in rows if f"socket:[{row[6]}]" in held and row[7:]]

    def await_that(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def pool(commands, tmp_path):
    pool = Pool(commands, tmp_path)
    (tmp_path / "a.c").write_text("int f(void); int main(void) { int idle; return f(); }\n")
    (tmp_path / "b.c").write_text("int f(void) { return 0; }\n")
    yield pool
    pool.kill_workers()
