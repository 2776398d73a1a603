"""What depends on how Python was built, or what it does not offer at all."""

import os
import sys
from typing import Any, Final

_CDECL_WITH_GIL_AND_ERRNO: Final = 13  # from ctypes
_MFD_CLOEXEC: Final = 1


class CLibrary:
    """The C functions of this process. Raises ImportError in a Python without ctypes."""

    def __init__(self) -> None:
        ffi: Any = __import__("_ctypes")  # `ctypes` would take another millisecond
        self.ffi: Any = ffi
        self.word: Any = type("word", (ffi._SimpleCData,), {"_type_": "P"})
        traits = {"_flags_": _CDECL_WITH_GIL_AND_ERRNO, "_restype_": self.word}
        self.function: Any = type("function", (ffi.CFuncPtr,), traits)
        self.process: Any = ffi.dlopen(None)

    def address(self, name: str) -> Any:
        return self.ffi.dlsym(self.process, name)

    def call(self, name: str, *arguments: object) -> int:
        """Integers go and come as words. Raises OSError if there is no such function."""
        words = [self.word(each) if isinstance(each, int) else each for each in arguments]
        return int(self.function(self.address(name))(*words) or 0)


def memory_file(name: str) -> int:
    """A descriptor for a file that is on no disk."""
    if hasattr(os, "memfd_create"):  # not if Python was built against an old C library
        return os.memfd_create(name)
    try:
        library = CLibrary()
    except ImportError:
        raise OSError(0, "this Python has neither os.memfd_create nor ctypes") from None
    descriptor = library.call("memfd_create", os.fsencode(name), _MFD_CLOEXEC) & 0xFFFFFFFF
    if descriptor == 0xFFFFFFFF:
        number = library.ffi.get_errno()
        raise OSError(number, os.strerror(number))
    return descriptor


def digest(pieces: list[bytes], size: int) -> bytes:
    """Of up to 32 bytes. It tells contents apart, and is not for keeping."""
    hasher: Any
    try:
        hasher = __import__("_blake2").blake2b(digest_size=size)  # hashlib takes 3 ms to load
    except ImportError:
        hasher = __import__("hashlib").sha256()
    for piece in pieces:
        hasher.update(piece)
    return bytes(hasher.digest()[:size])


def expect_foreign_code() -> None:
    """A command starts with stand-ins for some modules, which only our own code can do with."""
    for name in ("__future__", "mypy_extensions", "typing"):
        if name in sys.modules and "__file__" not in vars(sys.modules[name]):
            del sys.modules[name]
