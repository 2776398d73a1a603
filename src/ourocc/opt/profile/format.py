"""A profile's file, which is all 64-bit words. runtime/profile.c writes it."""

import os
import struct
from typing import Final, final

from ourocc.ir.symbols import LOCAL, Module, Symbol

WORD: Final = 8
SITE_WORDS: Final = 17  # the number of calls, then eight callees, each with its count

_MAGIC: Final = b"ouroprf1"
_HEADER_WORDS: Final = 6
_RECORD_WORDS: Final = 4
_MASK: Final = (1 << 64) - 1


class DamagedProfile(Exception):
    pass


@final
class Record:
    """What a profile holds for one function."""

    def __init__(self, identity: int, checksum: int, counter_count: int, site_count: int) -> None:
        self.identity = identity
        self.checksum = checksum
        self.counter_count = counter_count
        self.site_count = site_count
        self.counters: list[int] = []
        self.sites: list[list[int]] = []


@final
class Profile:
    def __init__(self, total: int, records: list[Record]) -> None:
        self.total = total  # of all the counters in the program or library, over every run
        self.records = {record.identity: record for record in records}


def hash_words(words: list[int]) -> int:
    state = len(words)
    for word in words:
        state = (state ^ word) * 0x9E3779B97F4A7C15 & _MASK
        state ^= state >> 32
    return state


def identity_of(module: Module, key: str, symbol: Symbol) -> int:
    """Never 0, and the same in every module and in every folder that the build may be made in."""
    name = f"{os.path.basename(module.path)}:{key}" if symbol.linkage == LOCAL else key
    text = name.encode("utf-8", "surrogateescape")
    return hash_words(_words_of(text + bytes(-len(text) % WORD))) >> 2 | 1


def layout_of(records: list[Record]) -> bytes:
    """The part of the file that no run changes."""
    words = [len(records), sum([r.counter_count for r in records])]
    words.append(sum([record.site_count for record in records]))
    for record in records:
        words += [record.identity, record.checksum, record.counter_count, record.site_count]
    return struct.pack(f"<{len(words)}Q", *words)


def read_profile(data: bytes) -> Profile:
    if not data.startswith(_MAGIC[: len(data)]):
        raise DamagedProfile("was not written by a program that this compiler built")
    words = _words_of(data)
    if len(words) < _HEADER_WORDS or len(data) % WORD or words[1] != hash_words(words[2:]):
        raise DamagedProfile("is damaged")
    total, record_count, counter_count, site_count = words[2:_HEADER_WORDS]
    counters = _HEADER_WORDS + _RECORD_WORDS * record_count
    sites = end_of_counters = counters + counter_count
    if len(words) != sites + SITE_WORDS * site_count:
        raise DamagedProfile("is damaged")
    records: list[Record] = []
    for at in range(_HEADER_WORDS, counters, _RECORD_WORDS):
        record = Record(words[at], words[at + 1], words[at + 2], words[at + 3])
        end = sites + SITE_WORDS * record.site_count
        if counters + record.counter_count > end_of_counters or end > len(words):
            raise DamagedProfile("is damaged")
        record.counters = words[counters : counters + record.counter_count]
        record.sites = [words[site : site + SITE_WORDS] for site in range(sites, end, SITE_WORDS)]
        counters, sites = counters + record.counter_count, end
        records.append(record)
    return Profile(total, records)


def _words_of(data: bytes) -> list[int]:
    return list(struct.unpack_from(f"<{len(data) // WORD}Q", data))
