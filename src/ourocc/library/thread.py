"""Running the compiler inside someone else's process.

Compiled recursion is bounded by the language's limits and not by Python's, so it needs more stack
than a caller may have. Each job therefore gets a thread of its own. It is made with the C library,
because `threading` can size a stack only by changing the size for the whole process.
"""

import contextvars
import ctypes
import os
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

STACK_BYTES = 256 << 20  # of address space; pages are taken only as they are reached

_LIBC = ctypes.CDLL(None)
_Start = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
_Attributes = ctypes.c_long * 16  # room for any pthread_attr_t
# Jobs take turns, because they share tables that are filled on first use. The lock is by process,
# so that a fork never inherits one that is held.
_turns: dict[int, threading.Lock] = {}
_own = threading.local()


def run_on_own_stack(job: Callable[[], Result]) -> Result:
    if getattr(_own, "is_compiling", False):  # a user's pass is compiling something else
        return job()
    results: list[Result] = []
    failures: list[BaseException] = []
    context = contextvars.copy_context()

    def start(_: object) -> None:
        _own.is_compiling = True
        try:
            results.append(context.run(job))
        except BaseException as failure:
            failures.append(failure)

    with _turns.setdefault(os.getpid(), threading.Lock()):
        _start_and_join(_Start(start))
    if failures:
        raise failures.pop()
    return results.pop()


def _start_and_join(start: object) -> None:
    attributes, thread = _Attributes(), ctypes.c_void_p()
    _LIBC.pthread_attr_init(attributes)
    _LIBC.pthread_attr_setstacksize(attributes, ctypes.c_size_t(STACK_BYTES))
    status = None
    try:
        status = _LIBC.pthread_create(ctypes.byref(thread), attributes, start, None)
    finally:
        # Even after ^C, the thread must not outlive its turn, or the code that starts it.
        if thread.value and not status:
            _LIBC.pthread_join(thread, None)
        _LIBC.pthread_attr_destroy(attributes)
    if status:
        raise OSError(status, f"cannot start the compiler's thread: {os.strerror(status)}")
