"""Running one launcher's command in this process. client.h is the other half."""

import _io
import _socket
import fcntl
import os
import resource
import select
import sys

from ourocc.base import deferral, huge_pages, stopwatch
from ourocc.driver.children import tie
from ourocc.driver.files import say, temporary_beside
from ourocc.launch import CLAIM, LISTENER, command_named
from ourocc.server import peers

_READY, _WANTS_INPUT, _FINISHED = 1, 2, 3
_PATIENCE_SECONDS = 2.0
_LINE, _SPOOL, _INPUT, _LIFELINE = range(LISTENER + 1, LISTENER + 5)
_EXTRAS = 5  # the descriptors that follow the caller's own
_variables: list[bytes] = [b""]  # those of the latest job
_borrowed: list[int] = []  # the numbers of the caller's descriptors


def prepare_process() -> None:
    huge_pages.expect_more_jobs()
    sys.dont_write_bytecode = True
    sys.stderr = _Messages()
    sys.addaudithook(deferral.watch)


def answer(listener: _socket.socket) -> bool:
    """Take one call. Returns whether it was a job. An exception must end the process."""
    os.dup2(listener._accept()[0], _LINE)  # type: ignore[attr-defined]
    os.closerange(0, CLAIM)
    line = _socket.socket(fileno=_LINE)
    try:
        command = _receive(line)
        status = None if command is None else _run(line, command)
        # The caller goes on once it has the answer, and may wait for a pipe or a lock.
        _let_go()
        if status is not None:
            line.send(_packed(_FINISHED, status))
        return command is not None
    except (ConnectionError, TimeoutError, BlockingIOError):
        _let_go()
        return False
    finally:
        line.close()


def _receive(line: _socket.socket) -> list[str] | None:
    """Take on the caller's descriptors, directory and environment. Returns its words."""
    if not peers.is_equal(line):
        return None
    line.send(_packed(_READY, 0))
    line.settimeout(_PATIENCE_SECONDS)
    request, parcels, flags, _ = line.recvmsg(4 * (1 + CLAIM), _socket.CMSG_SPACE(4 * CLAIM))
    line.settimeout(None)
    if not parcels or flags:
        return None
    word_count, *numbers = memoryview(request).cast("i")
    received = memoryview(parcels[0][2]).cast("i")
    directory, spool, kept_input, lifeline, proof = received[-_EXTRAS:]
    if not peers.is_proof(proof):
        return None
    os.fchdir(directory)
    for descriptor, place in [(spool, _SPOOL), (kept_input, _INPUT), (lifeline, _LIFELINE)]:
        os.dup2(descriptor, place)
    os.closerange(directory, CLAIM)
    _borrowed[:] = numbers
    # They came as 0, 1, 2 and so on, so none is above its place.
    for descriptor in reversed(range(len(numbers))):
        if descriptor != numbers[descriptor]:
            os.dup2(descriptor, numbers[descriptor])
            os.close(descriptor)
    strings = os.pread(_SPOOL, os.fstat(_SPOOL).st_size, 0).split(b"\0")[:-1]
    _set_environment(strings[word_count:])
    return [os.fsdecode(word) for word in strings[:word_count]]


def _set_environment(variables: list[bytes]) -> None:
    if variables == _variables:
        return
    _variables[:] = variables
    # Of two with one name, the first counts.
    parts = [variable.partition(b"=") for variable in reversed(variables)]
    wanted = {name: value for name, equals, value in parts if name and equals}
    present = dict(os.environb)
    for name in present.keys() - wanted.keys() - {b""}:
        del os.environb[name]
    for name, value in wanted.items() - present.items():
        os.environb[name] = value


def _run(line: _socket.socket, command: list[str]) -> int | None:
    """The exit status, with the results in the spool; or None, if the launcher must run it."""

    def fetch_input(most: int) -> None:
        if fetched:
            return
        if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
            raise deferral.NeedsOwnProcess  # the copy would count as a file
        line.send(_packed(_WANTS_INPUT, most))
        if not line.recv(1):
            raise deferral.NeedsOwnProcess
        os.dup2(_INPUT, 0)
        fetched.append(True)

    fetched: list[bool] = []
    tie(_LIFELINE, os.getpid())
    if select.select([_LIFELINE], [], [], 0)[0]:  # the caller went before the line was tied
        return None
    script, name, *arguments = command
    module, first_arguments = command_named(name)
    if not module.startswith("ourocc.driver"):
        return None
    sys.argv = [script, *arguments]
    stopwatch.begin_command()
    __import__(module)
    results = deferral.Deferral(fetch_input)
    deferral.current.append(results)
    try:
        status: int = sys.modules[module].main(first_arguments + arguments)
    except deferral.NeedsOwnProcess:
        return None
    finally:
        deferral.current.clear()
    _spool(results)
    return status


def _spool(results: deferral.Deferral) -> None:
    start = os.lseek(_SPOOL, 0, os.SEEK_CUR)  # the launcher shares the position
    with open(_SPOOL, "wb", 1 << 16, closefd=False) as spool:
        for path, mode, pieces in results.files:
            names = os.fsencode(f"{temporary_beside(path)}\0{path}\0")
            spool.writelines([_packed(0, mode, len(names), sum(map(len, pieces))), names, *pieces])
        for descriptor, data in results.printed:
            spool.writelines([_packed(descriptor, 0, 0, len(data)), data])
    os.lseek(_SPOOL, start, os.SEEK_SET)


def _let_go() -> None:
    try:
        fcntl.fcntl(_LIFELINE, fcntl.F_SETFL, 0)  # the launcher's copy would keep it tied
    except OSError:
        pass  # it never came
    os.closerange(0, CLAIM)
    while _borrowed and _borrowed[-1] > _LIFELINE:
        os.close(_borrowed.pop())
    os.closerange(_SPOOL, _LIFELINE + 1)
    os.chdir("/")


def _packed(*numbers: int) -> bytes:
    return b"".join([number.to_bytes(8, sys.byteorder) for number in numbers])


class _Messages(_io._TextIOBase):
    def write(self, text: str) -> int:
        if deferral.current:
            say(2, text)
        return len(text)
