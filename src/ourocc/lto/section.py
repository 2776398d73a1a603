"""The section that -flto adds to an object: a header, an index, and the IR's records in pages."""

from __future__ import annotations

import json
import zlib
from bisect import bisect_right
from typing import Any, Final, final

from mypy_extensions import i64

from ourocc import __version__
from ourocc.base.function_options import FunctionOptions
from ourocc.base.language import Language
from ourocc.base.settings import Settings
from ourocc.elf import constants as elf
from ourocc.elf.reader import ElfFile, FormatError, SymbolCursor, get32, get_word
from ourocc.elf.records import decode_name, encode_name
from ourocc.ir.text import vocabulary as words
from ourocc.ir.text.excerpts import SEPARATOR

# Every version begins with this, the section's size, a checksum of the rest, and its stamp.
_MAGIC: Final = b"ourocc IR\0\0\0"
_SIZE_AT: Final = 12
_CHECKSUM_AT: Final = 16
_STAMP_AT: Final = 20
_SEAL_AT: Final = 24
_INDEX_SIZE_AT: Final = 28
_HEADER_SIZE: Final = 32
_PAGE_SIZE: Final = 16 << 10  # of text, past which a page takes no more records
_MOST_OPEN_PAGES: Final = 1000
_REVISION: Final = 1  # of the index

_stamps: Final[list[int]] = []


class Unusable(Exception):
    """The link must make do with the code that an object has. The message says why."""


def default_options() -> FunctionOptions:
    return FunctionOptions(Language(), Settings())


def stamp() -> int:
    """The compiler's identity: its version, and all the words and options that its IR can have."""
    if not _stamps:
        defaults = sorted(words.option_values(default_options()).items())
        fields = [words.SYMBOLS, words.SLOTS, words.ACCESSES, words.SIGNATURES, words.CALLS]
        fields += [kind.fields for kind in words.KINDS.values()]
        known = [list(words.OPERATIONS), words.TRAIT_BITS, list(words.FLAGS), fields, defaults]
        _stamps.append(zlib.crc32(repr([__version__, _REVISION, known]).encode()))
    return _stamps[0]


@final
class Names:
    """An object's named symbols. The IR reaches the link's symbols through them."""

    def __init__(self, file: ElfFile) -> None:
        self.indices: dict[str, int] = {}
        # A checksum, which shows whether a tool such as objcopy has changed what the names mean.
        self.seal: i64 = 0
        table = file.find(elf.SHT_SYMTAB)
        if table is None:
            return
        cursor = SymbolCursor(file, table)
        facts: list[str] = []
        for index in range(1, cursor.count):
            cursor.read(index)
            if cursor.name and cursor.kind != elf.STT_SECTION and cursor.kind != elf.STT_FILE:
                name = decode_name(cursor.name)
                home = file.sections[cursor.section].name if cursor.section > 0 else ""
                self.indices[name] = index
                facts.append(f"{name} {home} {cursor.binding} {cursor.other} {cursor.value}")
        self.seal = zlib.crc32(encode_name("\n".join(facts)))


def _word(number: int) -> bytes:
    return number.to_bytes(4, "little")


def pack(index: dict[str, Any], records: list[str], seal: int, level: int) -> bytes:
    firsts: list[int] = []
    size: i64 = _PAGE_SIZE
    for number, record in enumerate(records):
        if size >= _PAGE_SIZE:
            firsts.append(number)
            size = 0
        size += len(record)
    firsts.append(len(records))
    pages = [
        zlib.compress(SEPARATOR.join(records[firsts[at] : firsts[at + 1]]).encode(), level)
        for at in range(len(firsts) - 1)
    ]
    whole = [index, firsts, [len(page) for page in pages]]
    packed = zlib.compress(json.dumps(whole, separators=(",", ":")).encode(), level)
    rest = b"".join([_word(stamp()), _word(seal), _word(len(packed)), packed, *pages])
    return _MAGIC + _word(_STAMP_AT + len(rest)) + _word(zlib.crc32(rest)) + rest


def filled(file: ElfFile, content: bytes) -> bytes:
    """The object, with its empty section for the IR pointing at `content`, which ends it."""
    data, word = file.data, file.word
    number = [section.name for section in file.sections].index(elf.IR_SECTION)
    at = get_word(data, 24 + 2 * word, word) + number * (16 + 6 * word) + 8 + 2 * word
    extent = len(data).to_bytes(word, "little") + len(content).to_bytes(word, "little")
    return b"".join([data[:at], extent, data[at + 2 * word :], content])


@final
class Stored:
    """Raises FormatError if the section is damaged, and Unusable if it is whole but of no use."""

    def __init__(self, content: bytes, seal: int) -> None:
        size = get32(content, _SIZE_AT) if len(content) >= _HEADER_SIZE else 0
        if not content.startswith(_MAGIC) or not _HEADER_SIZE <= size <= len(content):
            raise FormatError("its IR is damaged or cut short")
        if zlib.crc32(memoryview(content)[_STAMP_AT:size]) != get32(content, _CHECKSUM_AT):
            raise FormatError("its IR is damaged")
        if get32(content, _STAMP_AT) != stamp():
            raise Unusable("another version of ourocc compiled it")
        if size < len(content) or get32(content, _SEAL_AT) != seal:  # `ld -r` joins the sections
            raise Unusable("another tool has changed it")
        self.content = content
        self.starts = [_HEADER_SIZE + int(get32(content, _INDEX_SIZE_AT))]
        index, firsts, sizes = json.loads(zlib.decompress(content[_HEADER_SIZE : self.starts[0]]))
        self.index: dict[str, Any] = index
        self.firsts: list[int] = firsts  # each page's first record, and then the count
        for page_size in sizes:
            self.starts.append(self.starts[-1] + page_size)

    def record(self, number: int, pages: Pages) -> str:
        """Nothing, if there is none of that number."""
        if number >= self.firsts[-1]:
            return ""
        at = bisect_right(self.firsts, number) - 1
        records = pages.get((self, at))
        if records is None:
            if len(pages) >= _MOST_OPEN_PAGES:
                pages.clear()
            text = zlib.decompress(self.content[self.starts[at] : self.starts[at + 1]])
            records = pages[self, at] = text.decode().split(SEPARATOR)
        return records[number - self.firsts[at]]


Pages = dict[tuple[Stored, int], list[str]]  # the records of those that have lately been opened
