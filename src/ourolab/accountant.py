"""Runs commands, and adds up the time of every process that they start.

A compile server outlives the command that started it, so `wait` alone would miss its time. This
process, which `run_counted` starts, adopts such orphans and ends them when the commands are over.
"""

import ctypes
import json
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def _run_all(commands: list[list[str]], jobs: int) -> int:
    """The status of the first that fails, after which no more begin."""
    waiting, running, failure = commands[::-1], set[int](), 0
    environment = dict(os.environ)
    defaults = (signal.SIGPIPE, signal.SIGXFSZ)
    while running or (waiting and not failure):
        while waiting and len(running) < jobs and not failure:
            command = waiting.pop()
            running.add(os.posix_spawnp(command[0], command, environment, setsigdef=defaults))
        process, status = os.wait()
        if process in running:
            running.remove(process)
            failure = failure or os.waitstatus_to_exitcode(status)
    return failure


def _adopted() -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(path.parent.name))
    return found


def main(order: Path) -> None:
    """The figures replace the order in its file."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0):
        sys.exit("cannot adopt orphans")
    commands, jobs = json.loads(order.read_text())
    start = time.monotonic()
    status = _run_all(commands, jobs)
    wall_seconds = time.monotonic() - start
    while orphans := _adopted():
        for process in orphans:
            os.kill(process, signal.SIGKILL)
            os.waitpid(process, 0)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {
        "status": status,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "wall_seconds": wall_seconds,
        "peak_bytes": usage.ru_maxrss * 1024,
    }
    order.write_text(json.dumps(figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
