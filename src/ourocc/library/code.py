"""Shared libraries that are loaded from memory."""

import ctypes
import itertools
import os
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
        """A debugger opens the path that the loader did, and so it must never lead to a pipe.

        It names this process, and either a descriptor that is kept or a folder that is closed.
        """
        self.descriptor = memory_file("ourocc")
        write_all(self.descriptor, image)
        # The loader knows a library by its path, so each must spell the path differently.
        spelling = f"{next(_serial_numbers):b}".replace("0", "/").replace("1", "./")
        name = f"{spelling}{self.descriptor}"
        folder = os.path.realpath("/proc/self/fd")
        if is_debugged:
            self.library = ctypes.CDLL(f"{folder}/./{name}")
            return
        way_in = os.open(folder, os.O_PATH)
        try:
            self.library = ctypes.CDLL(f"{folder}/{way_in}/./{name}")
        finally:
            os.close(way_in)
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
