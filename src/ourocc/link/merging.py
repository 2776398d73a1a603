"""Merging equal strings and constants."""

from __future__ import annotations

from typing import final

from librt.strings import BytesWriter
from librt.vecs import append, vec
from mypy_extensions import i64, u8

from ourocc.elf import constants as elf
from ourocc.link.model import Blob, Chunk, InputSection, Pieces, Symbol, defined_at
from ourocc.link.state import Link


@final
class Pool:
    """The distinct pieces of sections of one kind. It stands where the first of them stood."""

    def __init__(self, first: InputSection) -> None:
        self.blob = Blob(first.name, first.kind, first.flags, first.alignment)
        self.blob.entry_size, self.blob.output = first.entry_size, first.output
        self.home = defined_at(b"", self.blob, 0, elf.STT_SECTION)
        self.out = BytesWriter()
        self.places: dict[bytes, int] = {}

    def add(self, section: InputSection) -> None:
        width = section.entry_size
        content = section.content()
        terminator: i64 = 0  # bytes that follow each part
        if not section.flags & elf.SHF_STRINGS:
            parts = [content[at : at + width] for at in range(0, len(content), width)]
        elif width == 1:
            parts, terminator = content[:-1].split(b"\0"), 1
        else:
            parts = _wide_strings(content, width)
        starts, places = vec[i64](), vec[i64]()
        mask = section.alignment - 1
        out = self.out
        start: i64 = 0
        for part in parts:
            known = self.places.get(part)
            # A piece is as aligned as it was; the padding between pieces need not be.
            is_aligned = start & mask == 0
            place: i64 = -1 if known is None else known
            if place < 0 or (is_aligned and place & mask):
                while is_aligned and len(out) & mask:
                    out.append(u8(0))
                place = len(out)
                self.places[part] = place
                out.write(part)
                if terminator:
                    out.append(u8(0))
            starts, places = append(starts, start), append(places, place)
            start += len(part) + terminator
        section.pieces = Pieces(self.home, starts, places)


def _wide_strings(content: bytes, width: i64) -> list[bytes]:
    parts: list[bytes] = []
    zero = bytes(width)
    start: i64 = 0
    end = width
    while end <= len(content):
        if content[end - width : end] == zero or end == len(content):
            parts.append(content[start:end])
            start = end
        end += width
    return parts


def _is_mergeable(section: InputSection) -> bool:
    if section.flags & (elf.SHF_MERGE | elf.SHF_WRITE) != elf.SHF_MERGE or section.table_end:
        return False
    if section.entry_size <= 0 or section.size == 0 or section.size % section.entry_size:
        return False
    return section.byte(section.size - 1) == 0 or not section.flags & elf.SHF_STRINGS


def merge_sections(link: Link) -> None:
    for description in link.script.descriptions():
        for selection in description.selections():
            pools: dict[tuple[int, int, int], Pool] = {}
            chunks: list[Chunk] = []
            for chunk in selection.chunks:
                if not (isinstance(chunk, InputSection) and _is_mergeable(chunk)):
                    chunks.append(chunk)
                    continue
                key = (int(chunk.flags), int(chunk.entry_size), int(chunk.alignment))
                pool = pools.get(key)
                if pool is None:
                    pool = pools[key] = Pool(chunk)
                    chunks.append(pool.blob)
                pool.add(chunk)
            for pool in pools.values():
                pool.blob.fill(pool.out.getvalue())
            selection.chunks = chunks
    for file in link.objects:
        for index in range(file.first_global):
            _move(file.symbols[index])
    for symbol in link.symbols.all:
        _move(symbol)


def _move(symbol: Symbol) -> None:
    """A section symbol stays: each relocation's addend says which piece it means."""
    section = symbol.section
    if isinstance(section, InputSection) and symbol.kind != elf.STT_SECTION:
        pieces = section.pieces
        if pieces is not None:
            symbol.section, symbol.value = pieces.home.section, pieces.moved(symbol.value)
