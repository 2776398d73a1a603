"""What a command does to the world, put off while a warm worker runs it.

The worker only reads. Its launcher writes the files and the messages once the job is whole, so a
job that is cut short has done nothing, and can be run again.
"""

from __future__ import annotations

import os
import stat
from typing import TYPE_CHECKING, Final, final

if TYPE_CHECKING:
    from collections.abc import Callable

_STARTS_PROCESS: Final = ("os.exec", "os.fork", "os.posix_spawn")


class NeedsOwnProcess(Exception):
    """The command is about to do something that cannot be put off."""


@final
class Deferral:
    def __init__(self, fetch_input: Callable[[int], None]) -> None:
        self.fetch_input = fetch_input  # makes descriptor 0 a copy of up to so many bytes of it
        self.files: list[tuple[str, int, list[bytes]]] = []  # path, mode and contents
        self.printed: list[tuple[int, bytes]] = []  # by descriptor, in order


current: Final[list[Deferral]] = []  # one entry, while a worker runs a job


def require_own_process() -> None:
    if current:
        raise NeedsOwnProcess


def takes_text(descriptor: int, data: bytes) -> bool:
    """Whether the launcher will write this to standard output or standard error."""
    if current and data:
        current[0].printed.append((descriptor, data))
    return bool(current)


def prepare_input(most: int) -> None:
    """Call this before reading standard input."""
    if current:
        current[0].fetch_input(most)


def is_null_device(status: os.stat_result) -> bool:
    return stat.S_ISCHR(status.st_mode) and status.st_rdev == os.makedev(1, 3)


def watch(event: str, details: tuple[object, ...]) -> None:
    """A worker's audit hook. It leaves rather than do what cannot be done twice.

    That is to write a file, to start a process, or to read from a pipe or a device. The command
    then runs directly.
    """
    if event == "open" and current:
        path, _, flags = details
        if not isinstance(path, (str, bytes)) or not isinstance(flags, int):
            return
        try:
            status = os.stat(path)
            is_plain = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
            is_harmless = is_plain or is_null_device(status)
        except PermissionError:  # the caller's session may have a key that ours has not
            is_harmless = False
        except (OSError, ValueError):
            is_harmless = True
        if flags & os.O_ACCMODE != os.O_RDONLY or not is_harmless:
            os._exit(0)
    elif event in _STARTS_PROCESS:
        os._exit(0)
