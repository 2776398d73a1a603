"""The processes that a command starts: none outlives it, and each gets the user's own settings."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, for 5 ms
import os
from typing import Final

from ourocc.base.host import memory_file
from ourocc.driver.files import ENDING_SIGNALS, write_all

# Python ignores these, and a program that we start must not.
_IGNORED_BY_PYTHON: Final = (_signal.SIGPIPE, _signal.SIGXFSZ)


def tie(lifeline: int, process: int) -> None:
    """SIGIO ends `process` when the pipe that `lifeline` reads loses its last writer.

    The command is that writer, so this holds however the command ends.
    """
    import fcntl

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, process)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def heed_lifeline() -> None:
    _signal.signal(_signal.SIGIO, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGIO])


def user_environment() -> dict[bytes, bytes]:
    """As it was before Python added LC_CTYPE, which it does in the C locale."""
    environment = dict(os.environb)
    if b"LC_CTYPE" in environment and os.access("/proc/self/environ", os.R_OK):
        with open("/proc/self/environ", "rb") as file:
            given = [each for each in file.read().split(b"\0") if each.startswith(b"LC_CTYPE=")]
        if given:
            environment[b"LC_CTYPE"] = given[0].partition(b"=")[2]
        else:
            del environment[b"LC_CTYPE"]
    environment.pop(b"", None)  # execve refuses it
    return environment


def awaited_signals(mask: list[int]) -> list[int]:
    """Hold those that would end this process, and the one that says that a child has ended."""
    awaited = [each for each in ENDING_SIGNALS if _signal.getsignal(each) != _signal.SIG_IGN]
    awaited = [each for each in awaited if each not in mask] + [_signal.SIGCHLD]
    _signal.pthread_sigmask(_signal.SIG_BLOCK, awaited)
    return awaited


def run_program(command: list[str], mask: list[int]) -> int:
    """Its exit status. Ending signals must be held: one ends the program, and stays pending."""
    awaited = awaited_signals(mask)
    lifeline, held = os.pipe()
    try:
        os.set_inheritable(lifeline, True)
        process = os.posix_spawnp(
            command[0],
            command,
            user_environment(),
            setsigmask=[each for each in mask if each != _signal.SIGIO],
            setsigdef=[*_IGNORED_BY_PYTHON, _signal.SIGIO],
        )
        tie(lifeline, process)
        while True:
            number = _signal.sigwait(awaited)
            if number != _signal.SIGCHLD:
                os.kill(process, _signal.SIGKILL)
                os.kill(os.getpid(), number)
            ended, status = os.waitpid(process, os.WNOHANG if number == _signal.SIGCHLD else 0)
            if ended:
                return os.waitstatus_to_exitcode(status)
    finally:
        os.close(lifeline)
        os.close(held)


def become(image: bytes, arguments: list[str]) -> None:
    """Turn into a program, which never touches the disk."""
    from ourocc.launch import restore_inherited_state

    descriptor = memory_file(os.path.basename(arguments[0])[:60])
    write_all(descriptor, image)
    restore_inherited_state()
    for number in _IGNORED_BY_PYTHON:
        _signal.signal(number, _signal.SIG_DFL)
    program: int | str = descriptor if os.execve in os.supports_fd else f"/dev/fd/{descriptor}"
    os.execve(program, arguments, user_environment())
