"""What a command does to the world, put off while a warm worker runs it.

The worker only reads. Its launcher writes the files and the messages once the job is whole, so a
job that is cut short has done nothing, and can be run again.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

if TYPE_CHECKING:
    from collections.abc import Callable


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
