"""Shared libraries that are loaded from memory."""

import ctypes
import fcntl
import itertools
import os
import resource
import sys
from typing import Any

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.host import memory_file
from ourocc.base.source import Sources
from ourocc.driver.files import write_all
from ourocc.driver.system import canonical_triple

_serial_numbers = itertools.count()
_lasting: list["Code"] = []
_dlclose = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("dlclose", ctypes.CDLL(None)))


def host_triple() -> str:
    return canonical_triple(os.uname().machine if sys.maxsize > 1 << 32 else "i686")


class Code:
    """A loaded library, which is unloaded with the last reference to this."""

    def __init__(self, companions: object = None) -> None:
        self.companions = companions  # which must last as long
        self.library: ctypes.CDLL | None = None
        self.descriptor = -1

    def open(self, image: bytes, is_debugged: bool = False) -> None:
        """A debugger opens the path that the loader did, and so it must not lead to a pipe.

        So it names this process, and a descriptor that is either kept or seldom used again.
        """
        first = memory_file("ourocc")
        try:
            write_all(first, image)
            high = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 1024) // 2
            self.descriptor = fcntl.fcntl(first, fcntl.F_DUPFD_CLOEXEC, high)
        finally:
            os.close(first)
        # The loader knows a library by its path, so each must spell the path differently.
        spelling = f"{next(_serial_numbers):b}".replace("0", "/").replace("1", "./")
        folder = os.path.realpath("/proc/self/fd")
        self.library = ctypes.CDLL(f"{folder}/./{spelling}{self.descriptor}")
        if not is_debugged:
            self.close_file()

    def close_file(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
        self.descriptor = -1

    def address_of(self, name: str) -> int:
        assert self.library is not None
        return ctypes.addressof(ctypes.c_char.in_dll(self.library, name))

    def attach(self, item: Any, *_: object) -> Any:
        """Keep the code loaded while `item`, which may point into it, lives."""
        item._code = self
        return item

    def __del__(self, is_ending: Any = sys.is_finalizing) -> None:
        if not is_ending():
            self.close_file()
            if self.library is not None:
                _dlclose(self.library._handle)


def load_runtime(member: str) -> Code:
    """It is never unloaded."""
    from ourocc.driver.runtime import Runtime
    from ourocc.library.thread import run_on_own_stack
    from ourocc.link.main import link

    def build() -> bytes:
        content = Runtime(host_triple(), {}).member(member)
        supplier = Runtime(host_triple(), {member: content})
        return b"".join(
            link(
                ["-shared", "-Bsymbolic", "-znow", member], Diagnostics(Sources()), supplier
            ).pieces
        )

    code = Code()
    code.open(run_on_own_stack(build))
    _lasting.append(code)
    return code
