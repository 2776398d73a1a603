"""Taking memory from the system 2 MiB at a time, for jobs that do little but fill it.

Those are units with megabytes of headers, and links: at 4 KiB, page faults are a fifth of their
time. Other jobs gain little, and lose where a virtual machine has handed idle memory back to its
host. This changes the allocators of the whole process, so only commands allow it.
"""

from typing import Any, Final

_LARGE_JOB: Final = 8 << 20
_HEAP: Final = 96 << 20  # past this, pages are small again
_LARGEST_PAGE: Final = 1 << 16

# From the C library's headers.
_M_TRIM_THRESHOLD: Final = -1
_M_TOP_PAD: Final = -2
_M_MMAP_THRESHOLD: Final = -3
_MADV_HUGEPAGE: Final = 14

_shortfall: Final[list[int]] = []  # of a large job; one entry, from `allow` until the switch
_may_move_arenas: Final[list[bool]] = [True]
_moved_from: Final[list[tuple[Any, Any]]] = []  # the C library, and Python's own arena allocator


def allow() -> None:
    _shortfall.append(_LARGE_JOB)


def expect_more_jobs() -> None:
    """An arena that Python frees leaves a hole in malloc's heap, so only one job may move them."""
    _may_move_arenas[0] = False
    while _moved_from:
        library, allocator = _moved_from.pop()
        library.call("PyObject_SetArenaAllocator", allocator)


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

    library = CLibrary()
    call = library.call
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
        if _may_move_arenas[0]:
            _move_arenas(library)


def _move_arenas(library: Any) -> None:
    """Python gets an arena by `alloc(context, size)`, so the context can be an alignment.

    It still ends one with munmap, which is safe on whole pages that malloc has given away.
    """
    own = (library.word * 3)()
    library.call("PyObject_GetArenaAllocator", own)
    _moved_from.append((library, own))
    from_heap = (library.word * 3)(_LARGEST_PAGE, library.address("memalign"), own[2])
    library.call("PyObject_SetArenaAllocator", from_heap)
