"""Data that describes the program to a sanitiser's library."""

import os
from typing import final

from mypy_extensions import i64

from ourocc.base.source import POSITION_MASK, Sources
from ourocc.ir.symbols import (
    READ_ONLY,
    STRING_LITERAL,
    UNSANITISED,
    Chunk,
    Data,
    Module,
    Symbol,
    address_chunk,
)


def number_bytes(number: int, size: int) -> bytes:
    return number.to_bytes(size, "little")


@final
class RuntimeData:
    def __init__(self, module: Module, sources: Sources) -> None:
        self.module = module
        self.sources = sources
        self.texts: dict[str, Symbol] = {}

    def word(self, number: int) -> bytes:
        return number_bytes(number, self.module.pointer.size)

    def record(self, fields: list[Symbol | bytes], traits: i64 = 0) -> Symbol:
        """Addresses and bytes, one after another."""
        word = self.module.pointer.size
        symbol = self.module.anonymous(traits | UNSANITISED)
        chunks: list[Chunk] = []
        for field in fields:
            if isinstance(field, bytes):
                chunks.append(Chunk(symbol.size, field))
            else:
                chunks.append(address_chunk(symbol.size, word, field, 0))
            symbol.size += chunks[-1].size
        symbol.data, symbol.alignment = Data(chunks), word
        return symbol

    def text(self, text: str) -> Symbol:
        symbol = self.texts.get(text)
        if symbol is None:
            content = os.fsencode(text) + b"\0"
            symbol = self.texts[text] = self.record([content], READ_ONLY | STRING_LITERAL)
            symbol.alignment = 1
        return symbol

    def path(self, path: str) -> Symbol:
        return self.text(self.module.options.settings.recorded_path(path))

    def location(self, position: i64) -> list[Symbol | bytes]:
        """The fields of a file, a line and a column."""
        place = self.sources.locate(position & POSITION_MASK)
        return [self.path(place.path), number_bytes(int(place.line) | int(place.column) << 32, 8)]
