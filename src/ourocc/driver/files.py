"""Writing outputs whole or not at all."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, for 5 ms
import os
import stat
from typing import Final

from ourocc.base import deferral
from ourocc.base.deferral import is_null_device

# SIGIO is how a child or a worker learns that its command has ended.
ENDING_SIGNALS: Final[list[int]] = [
    _signal.SIGHUP,
    _signal.SIGINT,
    _signal.SIGIO,
    _signal.SIGPIPE,
    _signal.SIGQUIT,
    _signal.SIGTERM,
]


def hold_signals() -> list[int]:
    """Put off the signals that would end the process, while there are files to clear away."""
    return list(_signal.pthread_sigmask(_signal.SIG_BLOCK, ENDING_SIGNALS))


def release_signals(previous: list[int]) -> None:
    _signal.pthread_sigmask(_signal.SIG_SETMASK, previous)


def write_all(descriptor: int, data: bytes) -> None:
    if descriptor in (1, 2) and deferral.takes_text(descriptor, data):
        return
    view = memoryview(data)
    while len(view) > 0:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # whoever shares the pipe has made it non-blocking
            import select

            select.select([], [descriptor], [])


def say(descriptor: int, text: str) -> None:
    """A message that cannot be shown is no failure, but an answer that cannot be given is."""
    try:
        write_all(descriptor, text.encode("utf-8", "surrogateescape"))
    except OSError as error:
        if descriptor != 2:
            raise OSError(error.errno, error.strerror, "standard output") from None


def describe(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)


def is_same_file(one: str, other: str) -> bool:
    """Only a regular file can be lost by writing to it."""
    return os.path.isfile(one) and os.path.exists(other) and os.path.samefile(one, other)


def unique_name() -> str:
    return "ourocc-" + os.urandom(8).hex()


def temporary_beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), "." + unique_name())


def write_output(path: str, data: bytes, mode: int = 0o666) -> None:
    write_pieces(path, [data], mode)


def write_pieces(path: str, data: list[bytes], mode: int) -> None:
    """A regular file is replaced in one step. A device, pipe or link is written through."""
    try:
        if path == "-":
            write_all(1, b"".join(data))
        elif _is_replaceable(path):
            _replace(path, data, mode)
        elif not (deferral.current and os.path.exists(path) and is_null_device(os.stat(path))):
            deferral.require_own_process()
            _write(path, os.O_TRUNC, data, mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def rewrite_file(path: str, data: list[bytes], like: os.stat_result, keeps_times: bool) -> None:
    """Replace an input in one step or not at all. It gets the mode and owner that are in `like`."""
    deferral.require_own_process()
    try:
        _replace(os.path.realpath(path), data, 0o600, like, keeps_times)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def _imitate(path: str, like: os.stat_result, keeps_times: bool) -> None:
    mode = stat.S_IMODE(like.st_mode)
    try:
        os.chown(path, like.st_uid, like.st_gid)
    except OSError:  # it stays ours, and must not run with our rights
        mode &= ~(stat.S_ISUID | stat.S_ISGID)
    os.chmod(path, mode)
    if keeps_times:
        os.utime(path, ns=(like.st_atime_ns, like.st_mtime_ns))


def _is_replaceable(path: str) -> bool:
    try:
        is_regular = stat.S_ISREG(os.lstat(path).st_mode)
    except FileNotFoundError:
        return True
    return is_regular and os.access(os.path.dirname(path) or ".", os.W_OK)


def _replace(
    path: str,
    data: list[bytes],
    mode: int,
    like: os.stat_result | None = None,
    keeps_times: bool = False,
) -> None:
    if deferral.current:
        deferral.current[0].files.append((path, mode, data))
        return
    temporary = temporary_beside(path)
    signals = hold_signals()
    try:
        _write(temporary, os.O_EXCL, data, mode)
        if like is not None:
            _imitate(temporary, like, keeps_times)
        os.rename(temporary, path)
    except OSError:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise
    finally:
        release_signals(signals)


def _write(path: str, flags: int, data: list[bytes], mode: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | flags, mode), "wb", 1 << 16) as file:
        file.writelines(data)
