"""A worker's life: one job at a time, until it is idle, large or in doubt."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, for 5 ms
import _socket
import gc
import select
import time

from ourocc.launch import LISTENER, resident_bytes

FIRST_WAIT_SECONDS = 1.0  # one command is no sign of a build
WAIT_SECONDS = 5.0
MOST_KEPT_BYTES = 320 << 20  # between jobs
_SMALL_BYTES = 80 << 20


def serve() -> None:
    """The listener is the only descriptor, so that each job's can have their caller's numbers."""
    listener = _socket.socket(fileno=LISTENER)
    for number in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGIO, _signal.SIGTERM):
        _signal.signal(number, _signal.SIG_DFL)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_IGN)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, [])
    deadline = time.monotonic() + FIRST_WAIT_SECONDS
    if not _is_called(deadline):
        return
    # Only now, so that a lone command does not pay for them.
    from ourocc.server import job, peers

    if not peers.is_our_proc():
        return
    job.prepare_process()
    while _is_called(deadline):
        if job.answer(listener):
            deadline = time.monotonic() + WAIT_SECONDS
            if not _make_room():
                return


def _is_called(deadline: float) -> bool:
    left = deadline - time.monotonic()
    return left > 0 and bool(select.select([LISTENER], [], [], left)[0])


def _make_room() -> bool:
    """Free what the job left, while its caller goes on. Returns whether to stay."""
    size = resident_bytes()
    if size > MOST_KEPT_BYTES:
        return False  # a new worker costs less than freeing so much
    if size < _SMALL_BYTES:
        gc.freeze()  # a job's few cycles cost less to keep than to find
    else:
        gc.collect(0)  # the collector is otherwise off, so the youngest generation is this job's
    return True
