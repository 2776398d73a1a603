"""After loading: which libraries are needed, and what is defined, exported and imported."""

from __future__ import annotations

import os

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import decode_name, encode_name
from ourocc.link.inputs import ObjectFile, SharedFile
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
    VERSION_GLOBAL,
    VERSION_HIDDEN,
    VERSIONED,
    Chunk,
    InputSection,
    Symbol,
)
from ourocc.link.options import read_file
from ourocc.link.script.reader import read_version
from ourocc.link.script.tokens import Tokens
from ourocc.link.script.tree import Assignment, Pattern, VersionNode, flattened
from ourocc.link.state import Link


def choose_libraries(link: Link) -> None:
    """An --as-needed library stays if it serves a strong reference that nothing else explains."""
    for symbol in link.symbols.all:
        if (
            symbol.state == SHARED
            and symbol.flags & REQUIRED
            and isinstance(symbol.file, SharedFile)
        ):
            symbol.file.is_needed = True
    pending = [library for library in link.libraries if library.is_needed]
    while pending:
        user = pending.pop()
        for symbol in user.required:
            owner = symbol.file
            if isinstance(owner, SharedFile) and not owner.is_needed:
                if owner.soname not in user.dependencies:
                    owner.is_needed = True
                    pending.append(owner)
    for library in link.libraries:
        for symbol in [] if library.is_needed else library.symbols:
            if symbol.file is library and not symbol.flags & REQUIRED and symbol.flags & REFERENCED:
                symbol.state, symbol.version = UNDEFINED, 0
    link.is_dynamic = link.options.is_pic or any([each.is_needed for each in link.libraries])


def allocate_commons(link: Link) -> None:
    if link.options.is_relocatable and not (
        link.options.on("define-common") or link.script.allocates_commons
    ):
        return
    for symbol in link.symbols.all:
        file = symbol.file
        if symbol.state == COMMON and isinstance(file, ObjectFile):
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
    """Whether something refers to a symbol that no object file defines."""
    if symbol is None:
        return False
    if symbol.state == SHARED:
        return symbol.flags & REFERENCED != 0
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
            each for each in assignments if not each.is_active and is_wanted(link.find(each.name))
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
        ("__executable_start", link.header),
    ):
        symbol = link.find(name)
        if symbol is not None and section is not None and is_wanted(symbol):
            _claim(symbol, section, elf.STV_HIDDEN)
            if section is tables.block:
                symbol.kind = elf.STT_TLS
            tables.is_base_used = tables.is_base_used or section is tables.base

    names = {section.name for section in link.sections}
    names.update([description.section.name for description in link.script.descriptions()])
    for name in sorted([name for name in names if name.isidentifier()]):
        for prefix in ("__start_", "__stop_"):
            symbol = link.find(prefix + name)
            if symbol is not None and is_wanted(symbol):
                _claim(symbol, link.header, elf.STV_PROTECTED)
                link.boundaries.append((symbol, name))


def _read_nodes(paths: list[str]) -> list[VersionNode]:
    nodes: list[VersionNode] = []
    for path in paths:
        tokens = Tokens(path, decode_name(read_file(path)))
        while tokens.peek():
            nodes.append(read_version(tokens))
    return nodes


def assign_versions(link: Link) -> list[VersionNode]:
    """Apply version scripts and `name@version` definitions. Version n + 2 is the nth returned."""
    nodes = link.script.versions + _read_nodes(link.options.values["version-script"])
    named = [node for node in nodes if node.name]
    usual: int = VERSION_GLOBAL  # of a symbol that nothing gives a version
    if link.options.on("default-symver"):
        named.append(VersionNode(link.options.own_name()))
        usual = len(named) + 1
    numbers = {encode_name(node.name): index + 2 for index, node in enumerate(named)}
    # An exact name wins over a wildcard, and any other wildcard over `*`. 0 makes a symbol local.
    exact: dict[bytes, int] = {}
    wildcards: list[tuple[Pattern, int]] = []
    for is_exported in (True, False):
        for node in nodes:
            version = numbers.get(encode_name(node.name), usual) if is_exported else 0
            for pattern in node.exported if is_exported else node.hidden:
                if not pattern.is_exact:
                    wildcards.append((pattern, version))
                    continue
                exact.setdefault(encode_name(pattern.text), version)
                symbol = link.find(pattern.text)
                if is_exported and (symbol is None or symbol.state < COMMON):
                    if not link.options.on("undefined-version", True):
                        link.error(
                            f"the version script exports '{pattern.text}', which is undefined"
                        )
    wildcards.sort(key=lambda entry: entry[0].text == "*")

    for symbol in link.symbols.all:
        if symbol.state != DEFINED:
            continue
        own = link.symbols.default_versions.get(symbol)
        if own is None and symbol.flags & VERSIONED:
            own = symbol.name.partition(b"@")[2]
        if own is not None:
            if own not in numbers:
                if link.options.is_shared:
                    link.error(
                        f"'{symbol.describe()}' has the undeclared version '{decode_name(own)}'"
                    )
                numbers[own] = len(named) + 2
                named.append(VersionNode(decode_name(own)))
            symbol.version = numbers[own] | (VERSION_HIDDEN if symbol.flags & VERSIONED else 0)
        elif nodes or usual != VERSION_GLOBAL:
            found = exact.get(symbol.name)
            if found is None:
                name = decode_name(symbol.name)
                found = next((number for each, number in wildcards if each.matches(name)), usual)
            symbol.version = found
            symbol.flags |= 0 if found else LOCALIZED
    return named


def mark_dynamic_symbols(link: Link) -> None:
    options = link.options
    listed = [
        each for node in _read_nodes(options.values["dynamic-list"]) for each in node.exported
    ]
    is_symbolic = options.on("Bsymbolic") or bool(options.values["dynamic-list"])
    binds_functions = options.on("Bsymbolic-functions") or options.on("dynamic-list-data")
    listed += [Pattern(name) for name in options.values["export-dynamic-symbol"]]
    for node in _read_nodes(options.values["export-dynamic-symbol-list"]):
        listed += node.exported
    names = {encode_name(pattern.text) for pattern in listed if pattern.is_exact}
    wildcards = [pattern for pattern in listed if not pattern.is_exact]
    excluded = ",".join(options.values["exclude-libs"]).replace(":", ",").split(",")
    exports_all = options.is_shared or options.on("export-dynamic")
    exports_data = options.on("dynamic-list-data")
    has_loader = options.is_shared or options.on("interpreter", True)
    allows_undefined = options.is_shared or not reports_undefined(link)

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
            is_listed = symbol.name in names
            for pattern in wildcards:
                is_listed = is_listed or pattern.matches(decode_name(symbol.name))
            is_function = symbol.kind == elf.STT_FUNC or symbol.kind == elf.STT_GNU_IFUNC
            if (
                exports_all
                or is_listed
                or symbol.flags & SEEN_SHARED
                or (exports_data and not is_function)
            ):
                symbol.flags |= EXPORTED
            if options.is_shared and not visibility:  # another module may interpose
                if is_listed or not (is_symbolic or (binds_functions and is_function)):
                    symbol.flags |= IMPORTED


def reports_undefined(link: Link) -> bool:
    policy = link.options.last("unresolved-symbols")
    if link.options.on("defs") or policy == "report-all" or policy == "ignore-in-shared-libs":
        return True
    return not policy and not link.options.is_shared
