"""The link map: where every section and global symbol went."""

from __future__ import annotations

import os

from mypy_extensions import i64

from ourocc.elf.records import unsigned
from ourocc.link.model import DEFINED, Chunk, Symbol
from ourocc.link.state import Link


def map_path(given: str, output: str) -> str:
    """-Map may name a folder, or have `%` for the output."""
    before, percent, after = given.partition("%")
    if percent:
        return before + output + (after or ".map")
    return os.path.join(given, os.path.basename(output) + ".map") if os.path.isdir(given) else given


def link_map(link: Link) -> str:
    digits = 2 * int(link.machine.format.word)
    owned: dict[Chunk | None, list[Symbol]] = {}
    for symbol in link.symbols.all:
        if symbol.state == DEFINED:
            owned.setdefault(symbol.section, []).append(symbol)

    def row(name: str, address: i64, size: i64, text: str) -> str:
        lead = name.ljust(16) if len(name) < 15 else name + "\n" + " " * 16
        shown = hex(size).rjust(10) if size >= 0 else " " * 14
        return f"{lead}0x{hex(unsigned(address))[2:].zfill(digits)} {shown} {text}".rstrip()

    def symbols_of(chunk: Chunk | None) -> list[str]:
        symbols = sorted(owned.get(chunk, []), key=lambda symbol: unsigned(symbol.address()))
        return [row("", symbol.address(), -1, symbol.describe()) for symbol in symbols]

    lines = ["Archive members included", ""]
    lines += [file.describe() for file in link.objects if file.archive]
    lines += ["", "Discarded input sections", ""]
    for file in link.objects:
        for section in file.sections:
            if not section.is_live and section.size:
                lines.append(row(" " + section.name, 0, section.size, file.describe()))
    lines += ["", "Linker script and memory map", "", *symbols_of(None)]
    for description in link.script.descriptions():
        output = description.section
        if not output.index and output.origin not in owned:
            continue
        is_moved = output.load_address != output.address
        note = f"load address {hex(unsigned(output.load_address))}" if is_moved else ""
        lines += [
            "",
            row(output.name, output.address, output.size, note),
            *symbols_of(output.origin),
        ]
        for chunk in output.chunks:
            origin = "(linker)" if chunk.file is None else chunk.file.describe()
            if chunk.size:
                lines.append(row(" " + chunk.name, chunk.address, chunk.size, origin))
            lines += symbols_of(chunk)
    return "\n".join(lines) + "\n"
