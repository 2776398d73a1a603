"""After loading: what is defined, exported and imported."""

from __future__ import annotations

import os

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import decode_name, encode_name
from ourocc.link.inputs import ObjectFile
from ourocc.link.model import (
    COMMON,
    DEFINED,
    EXPORTED,
    IMPORTED,
    LOCALIZED,
    REFERENCED,
    REQUIRED,
    SCRIPTED,
    SEEN_SHARED,
    SHARED,
    UNDEFINED,
    Chunk,
    InputSection,
    Symbol,
)
from ourocc.link.script.tree import Assignment, Pattern, VersionNode, flattened
from ourocc.link.state import Link
from ourocc.link.versions import read_nodes


def allocate_commons(link: Link) -> None:
    if link.options.is_relocatable and not (
        link.options.on("define-common") or link.script.allocates_commons
    ):
        return
    commons = [symbol for symbol in link.symbols.all if symbol.state == COMMON]
    order = link.options.last("sort-common")
    if order:
        commons.sort(key=lambda symbol: int(symbol.value), reverse=order == "descending")
    for symbol in commons:
        file = symbol.file
        if isinstance(file, ObjectFile):
            is_tls = symbol.kind == elf.STT_TLS
            flags = elf.SHF_ALLOC | elf.SHF_WRITE | (elf.SHF_TLS if is_tls else 0)
            alignment = 1 << max(0, int(symbol.value) - 1).bit_length()
            section = InputSection(
                ".tbss" if is_tls else "COMMON", elf.SHT_NOBITS, flags, alignment, b""
            )
            section.size, section.file = symbol.size, file
            file.sections.append(section)
            symbol.state, symbol.section, symbol.value = DEFINED, section, 0
            symbol.kind = elf.STT_TLS if is_tls else elf.STT_OBJECT


def is_wanted(symbol: Symbol | None) -> bool:
    """Whether something, be it a library, refers to a symbol that no object file defines."""
    if symbol is None:
        return False
    if symbol.state == SHARED:  # one without a type is what that library's own link provided
        return symbol.flags & REFERENCED != 0 or symbol.kind == elf.STT_NOTYPE
    return symbol.state == UNDEFINED and symbol.flags & (REFERENCED | SEEN_SHARED) != 0


def _claim(symbol: Symbol, section: Chunk | None, visibility: i64) -> None:
    symbol.state, symbol.file, symbol.section = DEFINED, None, section
    symbol.value = symbol.size = symbol.version = symbol.kind = 0
    symbol.binding = elf.STB_GLOBAL
    symbol.flags |= SCRIPTED | REFERENCED
    if visibility and symbol.other & 3 != elf.STV_HIDDEN:
        symbol.other = symbol.other & ~3 | visibility


def declare_script_symbols(link: Link) -> None:
    """Their values come with layout, but from here on they count as defined."""
    commands = flattened(link.script.commands)
    assignments = [each for each in commands if isinstance(each, Assignment) and each.name != "."]
    for assignment in assignments:
        assignment.is_active = False
    for command in commands:
        if not isinstance(command, Assignment) or command.name == ".":
            for name in command.symbols():
                link.symbols.intern(encode_name(name)).flags |= REFERENCED
    # One PROVIDE can bring another into use.
    pending = [each for each in assignments if not each.is_provided]
    while True:
        for assignment in pending:
            symbol = link.symbols.intern(encode_name(assignment.name))
            if assignment.is_provided and not is_wanted(symbol):
                continue
            assignment.is_active = True
            if symbol.state < COMMON:
                _claim(symbol, link.header, 0)
            if assignment.is_hidden:
                symbol.other = symbol.other & ~3 | elf.STV_HIDDEN
            for name in assignment.value.symbols():
                link.symbols.intern(encode_name(name)).flags |= REFERENCED
        pending = [
            each
            for each in assignments
            if not each.is_active and is_wanted(link.symbols.intern(encode_name(each.name)))
        ]
        if not pending:
            return


def declare_linker_symbols(link: Link, dynamic: Chunk, frame_index: Chunk) -> None:
    tables = link.tables
    for name, section in (
        ("_GLOBAL_OFFSET_TABLE_", tables.base),
        ("_DYNAMIC", dynamic if link.is_dynamic else None),
        ("__GNU_EH_FRAME_HDR", frame_index if link.options.on("eh-frame-hdr") else None),
        ("_TLS_MODULE_BASE_", tables.block),
        ("__ehdr_start", link.header),
        ("__executable_start", None if link.options.is_shared else link.header),
    ):
        symbol = link.find(name)
        if symbol is not None and section is not None and is_wanted(symbol):
            _claim(symbol, section, 0 if name == "__executable_start" else elf.STV_HIDDEN)
            if section is tables.block:
                symbol.kind = elf.STT_TLS
            tables.is_base_used = tables.is_base_used or section is tables.base

    names = {section.name for section in link.sections}
    names.update([description.section.name for description in link.script.descriptions()])
    for name in sorted([name for name in names if name.isidentifier()]):
        for prefix in ("__start_", "__stop_"):
            symbol = link.symbols.intern(encode_name(prefix + name))  # a library may have it too
            if is_wanted(symbol):
                _claim(symbol, link.header, elf.STV_PROTECTED)
                link.boundaries.append((symbol, name))


def declare_version_symbols(link: Link, nodes: list[VersionNode]) -> None:
    """Each version has an absolute symbol of its name, by which packaging tools list versions."""
    for index, node in enumerate(nodes):
        symbol = link.symbols.intern(encode_name(node.name))
        if symbol.state < COMMON and not symbol.flags & REFERENCED:
            _claim(symbol, None, 0)
            symbol.kind, symbol.version = elf.STT_OBJECT, index + 2
            symbol.flags |= EXPORTED


def mark_dynamic_symbols(link: Link) -> None:
    options = link.options
    listed = [each for node in read_nodes(options.values["dynamic-list"]) for each in node.exported]
    binds_functions = options.on("Bsymbolic-functions")
    exports_data = options.on("dynamic-list-data")
    is_symbolic = options.on("Bsymbolic") or exports_data or bool(options.values["dynamic-list"])
    listed += [Pattern(name) for name in options.values["export-dynamic-symbol"]]
    for node in read_nodes(options.values["export-dynamic-symbol-list"]):
        listed += node.exported
    names = {encode_name(pattern.text) for pattern in listed if pattern.is_exact}
    wildcards = [pattern for pattern in listed if not pattern.is_exact]
    excluded = ",".join(options.values["exclude-libs"]).replace(":", ",").split(",")
    exports_all = options.is_shared or options.on("export-dynamic")
    has_loader = options.is_shared or options.on("interpreter", True)
    allows_undefined = options.is_shared or not options.reports_undefined

    for symbol in link.symbols.all:
        visibility = symbol.other & 3
        if not symbol.flags & REFERENCED:
            continue
        if symbol.state == SHARED:
            symbol.flags |= IMPORTED
        elif symbol.state == UNDEFINED:
            if has_loader and not visibility and (allows_undefined or not symbol.flags & REQUIRED):
                symbol.flags |= IMPORTED
        elif visibility != elf.STV_HIDDEN and visibility != elf.STV_INTERNAL:
            file = symbol.file
            if file is not None and file.archive and excluded != [""]:
                archive = os.path.basename(file.archive)
                if (
                    "ALL" in excluded
                    or archive in excluded
                    or archive.removesuffix(".a") in excluded
                ):
                    symbol.flags |= LOCALIZED
            if symbol.flags & LOCALIZED:
                continue
            is_function = symbol.kind == elf.STT_FUNC or symbol.kind == elf.STT_GNU_IFUNC
            is_listed = symbol.name in names or (exports_data and not is_function)
            for pattern in wildcards:
                is_listed = is_listed or pattern.matches(decode_name(symbol.name))
            if exports_all or is_listed:
                symbol.flags |= EXPORTED
            elif symbol.flags & SEEN_SHARED and not link.symbols.is_namesake(symbol):
                symbol.flags |= EXPORTED
            if options.is_shared and not visibility:  # another module may interpose
                if is_listed or not (is_symbolic or (binds_functions and is_function)):
                    symbol.flags |= IMPORTED
