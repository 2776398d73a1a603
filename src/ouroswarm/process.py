"""Running one command within limits, and ending everything that it started."""

import os
import selectors
import shutil
import signal
import stat
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

OWNER = "SWARM_OWNER"  # in the environment of every process of a job: the job's folder
KEPT_OUTPUT = 4 << 20


@dataclass(frozen=True)
class Secrets:
    values: dict[str, bytes]

    @staticmethod
    def among(names: list[str]) -> "Secrets":
        """A value under eight bytes is no key, and would match all manner of text."""
        values = {name: os.fsencode(os.environ.get(name, "")) for name in names}
        longest_first = sorted(values.items(), key=lambda item: -len(item[1]))
        return Secrets({name: value for name, value in longest_first if len(value) >= 8})

    def hide(self, data: bytes) -> bytes:
        for name, value in self.values.items():
            for form in (value, value.replace(b"\n", b"\\n")):
                data = data.replace(form, f"[{name}]".encode())
        return data


class Output:
    """The end of what a process prints, with secrets hidden before anything is cut."""

    def __init__(self, secrets: Secrets, listener: Callable[[bytes], None] | None = None) -> None:
        self._secrets, self._listener = secrets, listener
        self._data = bytearray()

    def add(self, chunk: bytes) -> None:
        self._data += chunk
        if self._listener:
            self._listener(chunk)
        if len(self._data) > 2 * KEPT_OUTPUT:
            self._data[:] = self._secrets.hide(bytes(self._data))[-KEPT_OUTPUT:]

    def text(self) -> str:
        return self._secrets.hide(bytes(self._data)).decode(errors="replace")


def supervise(
    process: subprocess.Popen[bytes], outputs: tuple[Output, Output], watch: Callable[[], str]
) -> str:
    """Waits until the process ends, or `watch` gives a reason to end it, which is returned."""
    assert process.stdout and process.stderr
    family: set[psutil.Process] = set()
    reason, next_census = "", time.monotonic() + 0.2
    with selectors.DefaultSelector() as selector, process:
        selector.register(process.stdout, selectors.EVENT_READ, outputs[0])
        selector.register(process.stderr, selectors.EVENT_READ, outputs[1])

        def drain(seconds: float) -> bool:
            ready = selector.select(seconds if selector.get_map() else min(seconds, 0.001))
            for key, _ in ready:
                if chunk := os.read(key.fd, 1 << 16):
                    key.data.add(chunk)
                else:
                    selector.unregister(key.fd)
            return bool(ready)

        try:
            # WNOWAIT keeps the number of the process group from being used again.
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                drain(0.05)
                if reason := watch():
                    break
                if time.monotonic() > next_census:
                    family = {each for each in family if each.is_running()}
                    family.update(psutil.Process(process.pid).children(recursive=True))
                    next_census = time.monotonic() + 1
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
        for _ in range(64):  # a child that has got away may print for ever
            if not drain(0):
                break
    return reason


def end_processes(folder: Path) -> None:
    """Kills every process of the jobs in or at `folder`, and waits for them to go."""
    deadline = time.monotonic() + 10
    while (found := list(processes_of(folder))) and time.monotonic() < deadline:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.01)


def processes_of(folder: Path) -> Iterator[psutil.Process]:
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (process.environ().get(OWNER, "") + "/").startswith(f"{folder}/"):
                yield process


def disk_use(folder: Path) -> int:
    total, pending = 0, [str(folder)]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    total += max(status.st_blocks * 512, 512)
                    if stat.S_ISDIR(status.st_mode):
                        pending.append(entry.path)
    return total


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    with suppress(OSError, RecursionError):
        return shutil.rmtree(path)
    # Folders without permissions, or nested past Python's depth.
    subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
    subprocess.run(["rm", "-rf", path], capture_output=True)


def copy(source: Path, place: Path) -> None:
    """With times and links as they are, and sharing blocks where the file system can."""
    words = "cp", "-R", "--preserve=mode,timestamps,links", "-P", "--reflink=auto", "-T"
    if done := subprocess.run([*words, source, place], capture_output=True).stderr:
        raise OSError(done.decode(errors="replace").strip())


def read_untrusted(path: Path, limit: int) -> bytes | None:
    """None unless it is a plain file within the limit. A link could lead out of the sandbox."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
                return os.read(descriptor, status.st_size)
        finally:
            os.close(descriptor)
    return None
