"""The link map, and the other tables that a link can print."""

from __future__ import annotations

import os

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import unsigned
from ourocc.link.layout import Layout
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


def cross_references(link: Link) -> str:
    """For each global symbol, the file that defines it and then those that refer to it."""
    users: dict[Symbol, dict[str, None]] = {}
    for file in link.objects:
        for symbol in file.symbols:
            if symbol is not None and symbol.name and symbol.binding != elf.STB_LOCAL:
                owner = {} if symbol.file is None else {symbol.file.describe(): None}
                users.setdefault(symbol, owner)[file.describe()] = None
    lines = ["", "Cross Reference Table", "", "Symbol".ljust(50) + "File"]
    for symbol in sorted(users, key=lambda each: each.name):
        for index, name in enumerate(users[symbol]):
            lines.append(("" if index else symbol.describe()).ljust(49) + " " + name)
    return "\n".join(lines) + "\n"


def memory_usage(layout: Layout) -> str:
    lines = ["Memory region         Used Size  Region Size  %age Used"]
    for region in layout.link.script.regions.values():
        length = layout.evaluator.number(region.length)
        used = layout.cursor(region) - layout.evaluator.number(region.origin)
        share = f"{100 * used / length:.2f}%".rjust(11) if length else ""
        lines.append(f"{region.name.rjust(16)}: {_amount(used)}{_amount(length)}{share}")
    return "\n".join(lines) + "\n"


def _amount(size: int) -> str:
    for shift, unit in ((30, "GB"), (20, "MB"), (10, "KB")):
        if size % (1 << shift) == 0:
            return f"{size >> shift} {unit}".rjust(13)
    return f"{size} B".rjust(13)
