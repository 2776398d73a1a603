"""Finding and reading headers. Each path is tried, and each file read, once a unit."""

from __future__ import annotations

import os
import stat
from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base import huge_pages
from ourocc.base.diagnostics import CompileError
from ourocc.preprocess.logical_lines import TRIGRAPH_ENDINGS, logical_lines
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.tokens import Word, to_bytes

if TYPE_CHECKING:
    from ourocc.preprocess.memory import HeaderMemory, Inclusion

MAX_FILE_SIZE: Final = 1 << 29

# The `directory` of a header that was not found along the search path.
BESIDE_INCLUDER: Final = -1
UNSEARCHED: Final = -2


@final
class Text:
    """What a file holds. Units that find the same at the same path may share it."""

    def __init__(self, data: bytes, trigraphs: bool) -> None:
        self.original = data
        text, splices = logical_lines(data, trigraphs)
        self.data: bytes = text
        self.splices: vec[i64] = splices
        self.inclusions: dict[int, Inclusion] | None = None  # if it is kept
        self._may_deceive: bool | None = None

    def may_deceive(self) -> bool:
        """Whether it has what looks like a trigraph or a bidirectional control."""
        if self._may_deceive is None:
            self._may_deceive = _has_trigraph(self.data) or _has_control(self.data)
        return self._may_deceive

    def has_more_than_splices(self) -> bool:
        """Whether making its logical lines took out anything but backslashes and line ends."""
        size = len(self.original) + int(not self.original.endswith(b"\n"))
        lost = size - len(self.data) - 2 * len(self.splices)
        return lost != 0 and lost != self.original.count(b"\r\n")


def _has_trigraph(data: bytes) -> bool:
    offset: i64 = data.find(ord("?"))
    while offset >= 0:
        if data[offset + 1] == ord("?") and data[offset + 2] in TRIGRAPH_ENDINGS:
            return True
        offset = data.find(ord("?"), offset + 1)
    return False


def _has_control(data: bytes) -> bool:
    """Those that open something lie from U+202A to U+2068."""
    offset: i64 = data.find(0xE2)
    while offset >= 0:
        if b"\x80\xaa" <= data[offset + 1 : offset + 3] <= b"\x81\xa8":
            return True
        offset = data.find(0xE2, offset + 1)
    return False


@final
class Header:
    def __init__(self, path: str, text: Text, status: os.stat_result | None = None) -> None:
        self.path = path
        self.text = text
        self.status = status
        self.guard: Word | None = None  # the macro that, once defined, leaves the file empty

    def identity(self) -> tuple[int, bytes]:
        """For `#pragma once`. As in GCC, a copy that kept its time stamp is the same file."""
        return int(self.modified()), self.text.original

    def modified(self) -> float:
        return 0.0 if self.status is None else self.status.st_mtime


def _identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def read_file(path: str, most: int = MAX_FILE_SIZE + 1) -> tuple[bytes, os.stat_result]:
    """Up to `most` bytes of a file, which may be a pipe or a device."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        status = os.fstat(descriptor)
        return read_all(descriptor, path, status.st_size, most), status
    finally:
        os.close(descriptor)


def read_all(descriptor: int, name: str, expected: int, most: int) -> bytes:
    pieces: list[bytes] = []
    size = 0
    while size < most and expected <= MAX_FILE_SIZE:
        piece = os.read(descriptor, min(expected + 1 if expected > size else 1 << 14, most - size))
        pieces.append(piece)
        size += len(piece)
        if not piece or size == expected:  # asking for a byte more has shown that to be the end
            break
    if max(size, expected) > MAX_FILE_SIZE:
        raise OSError(0, f"larger than {MAX_FILE_SIZE >> 20} MiB", name)
    return b"".join(pieces)


def _exists(path: str) -> bool:
    return "\0" not in path and os.access(path, os.F_OK)


def directory_of(path: str) -> str:
    """The part of `path` up to and with its last slash."""
    return path[: path.rfind("/") + 1]


@final
class Headers:
    def __init__(self, options: PreprocessorOptions, memory: HeaderMemory | None = None) -> None:
        self.options = options
        self.memory = memory
        # A directory named both ways keeps its place among the system's, as in GCC.
        seen: set[str] = set()
        system = _distinct_directories(options.system_directories, seen)
        angled = _distinct_directories(options.directories, set(seen))
        quoted = _distinct_directories(options.quote_directories, seen)
        self.search_path = quoted + angled + system
        self.first_angled: i64 = len(quoted)
        self.first_system: i64 = len(quoted) + len(angled)
        self.by_path: dict[str, Header | None] = {}
        self.by_angled_name: dict[str, tuple[Header | None, i64]] = {}
        self.folders: dict[str, bool] = {}
        self.once: set[tuple[int, bytes]] = set()

    def find(self, name: str, beside: str | None, start: i64, at: i64) -> tuple[Header | None, i64]:
        """Look in the directory `beside`, then along the search path from index `start`."""
        if name.startswith("/"):
            return self.load(name, at), UNSEARCHED
        if beside is not None:
            header = self.load(beside + name, at)
            if header is not None:
                return header, BESIDE_INCLUDER
        folder = directory_of(name)
        for index in range(start, len(self.search_path)):
            if folder and not self._has_folder(self.search_path[index] + folder):
                continue
            header = self.load(self.search_path[index] + name, at)
            if header is not None:
                return header, index
        return None, UNSEARCHED

    def find_angled(self, name: str, at: i64) -> tuple[Header | None, i64]:
        """`name` still has its brackets."""
        if name not in self.by_angled_name:
            self.by_angled_name[name] = self.find(name[1:-1], None, self.first_angled, at)
        return self.by_angled_name[name]

    def _has_folder(self, path: str) -> bool:
        """One question to the system then answers for every header in a folder that is absent."""
        if path not in self.folders:
            self.folders[path] = _exists(path)
        return self.folders[path]

    def load(self, path: str, position: i64) -> Header | None:
        if path in self.by_path:
            return self.by_path[path]
        header: Header | None = None
        # Asking first is quicker than failing to open it, unless it is likely to be there.
        is_likely = self.memory is not None and path in self.memory.texts
        if is_likely or _exists(path):
            try:
                data, status = read_file(path)
            except IsADirectoryError:
                pass
            except OSError as error:
                if _exists(path):
                    raise CompileError(position, f"{path}: {error.strerror}") from None
            else:
                huge_pages.expect_more(8 * len(data))
                header = self.new_header(path, data, status, True)
        self.by_path[path] = header
        return header

    def text_of(self, path: str, data: bytes, trigraphs: bool) -> Text:
        memory = self.memory
        return Text(data, trigraphs) if memory is None else memory.text_of(path, data, trigraphs)

    def new_header(
        self, path: str, data: bytes, status: os.stat_result | None, may_keep: bool
    ) -> Header:
        trigraphs = self.options.trigraphs
        if self.options.input_charset:
            data = to_bytes(data.decode(self.options.input_charset, "surrogateescape"))
        text = self.text_of(path, data, trigraphs) if may_keep else Text(data, trigraphs)
        return Header(path, text, status)


def _distinct_directories(paths: list[str], seen: set[str]) -> list[str]:
    """Those of `paths` that exist and are not in `seen`, each ending in a slash."""
    kept: list[str] = []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        identity = _identity(status)
        if stat.S_ISDIR(status.st_mode) and identity not in seen:
            seen.add(identity)
            kept.append(path.rstrip("/") + "/")
    return kept
