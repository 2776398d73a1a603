"""Taking memory from the system 2 MiB at a time, for jobs that do little but fill it.

Those are units with megabytes of headers, and links: at 4 KiB, page faults are a fifth of their
time. Other jobs gain little, and lose where a virtual machine has handed idle memory back to its
host. This changes malloc for the whole process, so only commands allow it.
"""

from typing import Final

_LARGE_JOB: Final = 8 << 20
_HEAP: Final = 96 << 20  # past this, pages are small again

# From the C library's headers.
_M_TRIM_THRESHOLD: Final = -1
_M_TOP_PAD: Final = -2
_M_MMAP_THRESHOLD: Final = -3
_MADV_HUGEPAGE: Final = 14

_shortfall: Final[list[int]] = []  # of a large job; one entry, from `allow` until the switch


def allow() -> None:
    _shortfall.append(_LARGE_JOB)


def expect_more(size: int) -> None:
    """Say that the job will need about `size` more bytes."""
    if not _shortfall:
        return
    _shortfall[0] -= size
    if _shortfall[0] <= 0:
        _shortfall.clear()
        try:
            _switch()
        except (ImportError, OSError):  # a Python without ctypes, or a C library without mallopt
            pass


def _switch() -> None:
    from ourocc.base.host import CLibrary

    call = CLibrary().call
    # Have malloc's heap grow once, by the whole amount, and never shrink.
    call("mallopt", _M_TRIM_THRESHOLD, -1)
    call("mallopt", _M_MMAP_THRESHOLD, 32 << 20)
    call("mallopt", _M_TOP_PAD, _HEAP)
    start = call("valloc", _LARGE_JOB)
    call("mallopt", _M_TOP_PAD, 1 << 20)
    call("free", start)
    # With too little address space, or with another malloc, the heap will not have grown.
    if start and _HEAP <= call("sbrk", 0) - start < 2 * _HEAP:
        call("madvise", start, _HEAP, _MADV_HUGEPAGE)
