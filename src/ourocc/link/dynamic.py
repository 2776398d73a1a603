"""What the dynamic loader reads: symbols, their hashes and versions, and .dynamic itself."""

from __future__ import annotations

import os
from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.libraries import gnu_hash
from ourocc.elf.records import StringTable, SymbolTable, encode_name, put, put16, put32, signed
from ourocc.link.inputs import SharedFile
from ourocc.link.model import (
    CANONICAL,
    COPIED,
    DEFINED,
    EXPORTED,
    IMPORTED,
    REQUIRED,
    SHARED,
    VERSION_GLOBAL,
    VERSIONED,
    Blob,
    Symbol,
)
from ourocc.link.script.tree import VersionNode
from ourocc.link.slots import SlotWriter
from ourocc.link.state import Link
from ourocc.link.symbol_table import SymbolWriter

_BLOOM_SHIFT: Final = 26
_ARRAYS: Final = (
    (elf.SHT_PREINIT_ARRAY, elf.DT_PREINIT_ARRAY, elf.DT_PREINIT_ARRAYSZ),
    (elf.SHT_INIT_ARRAY, elf.DT_INIT_ARRAY, elf.DT_INIT_ARRAYSZ),
    (elf.SHT_FINI_ARRAY, elf.DT_FINI_ARRAY, elf.DT_FINI_ARRAYSZ),
)
_DT_RELRSZ: Final = 35
_DT_RELR: Final = 36
_DT_RELRENT: Final = 37
# These tell the loader that some function must not be bound lazily.
_DT_VARIANT_CALLS: Final = {elf.EM_AARCH64: 0x70000005, elf.EM_RISCV: 0x70000001}


def sysv_hash(name: bytes) -> i64:
    value: i64 = 0
    for index in range(len(name)):
        value = (value << 4) + i64(name[index])
        value = (value ^ (value >> 24 & 0xF0)) & 0xFFFFFFF
    return value


def _plain_name(symbol: Symbol) -> bytes:
    return symbol.name.partition(b"@")[0] if symbol.flags & VERSIONED else symbol.name


@final
class Dynamic:
    def __init__(self, link: Link) -> None:
        self.link = link
        word = link.machine.format.word
        self.section = Blob(".dynamic", elf.SHT_DYNAMIC, elf.SHF_ALLOC | elf.SHF_WRITE, word)
        self.interpreter = Blob(".interp", elf.SHT_PROGBITS, elf.SHF_ALLOC, 1)
        self.table = Blob(".dynsym", elf.SHT_DYNSYM, elf.SHF_ALLOC, word)
        self.strings = Blob(".dynstr", elf.SHT_STRTAB, elf.SHF_ALLOC, 1)
        self.hash = Blob(".hash", elf.SHT_HASH, elf.SHF_ALLOC, word)
        self.gnu_hash = Blob(".gnu.hash", elf.SHT_GNU_HASH, elf.SHF_ALLOC, word)
        self.versions = Blob(".gnu.version", elf.SHT_GNU_VERSYM, elf.SHF_ALLOC, 2)
        self.defined_versions = Blob(".gnu.version_d", elf.SHT_GNU_VERDEF, elf.SHF_ALLOC, word)
        self.needed_versions = Blob(".gnu.version_r", elf.SHT_GNU_VERNEED, elf.SHF_ALLOC, word)
        self.section.entry_size, self.table.entry_size = 2 * word, link.machine.format.symbol_size
        self.hash.entry_size, self.versions.entry_size, self.table.info = 4, 2, 1
        for blob in (self.section, self.table, self.defined_versions, self.needed_versions):
            blob.linked = self.strings
        for blob in (self.hash, self.gnu_hash, self.versions):
            blob.linked = self.table
        self.names = StringTable()
        self.symbols: list[Symbol] = []
        self.name_offsets: list[int] = []

    def chunks(self) -> list[Blob]:
        tables = [self.interpreter, self.hash, self.gnu_hash, self.table, self.strings]
        return [*tables, self.versions, self.defined_versions, self.needed_versions, self.section]

    def prepare(self, nodes: list[VersionNode], packs: bool) -> None:
        """Write all that does not depend on addresses."""
        link, options = self.link, self.link.options
        if options.on("interpreter", True) and not options.is_shared:
            self.interpreter.fill(
                encode_name(options.last("dynamic-linker", link.machine.interpreter)) + b"\0"
            )
        for _, relocation in link.tables.places:
            relocation.symbol.own_slots()
        # The GNU hash table covers only the symbols that a look-up may find, which come last.
        found: list[tuple[int, Symbol]] = []
        for symbol in link.symbols.all:
            home = symbol.section
            if home is not None and not home.is_live:
                continue
            if symbol.flags & EXPORTED or (symbol.flags & IMPORTED and symbol.flags & CANONICAL):
                found.append((gnu_hash(_plain_name(symbol)), symbol))
            elif symbol.flags & IMPORTED:
                # Even with no relocation, it makes later links keep a library that defines it.
                is_named = symbol.state == SHARED and symbol.flags & REQUIRED != 0
                if symbol.slots is not None or (is_named and not link.options.on("gc-sections")):
                    self.symbols.append(symbol)
        buckets = max(1, len(found) // 3)
        found.sort(key=lambda entry: entry[0] % buckets)
        first = len(self.symbols) + 1
        self.symbols += [symbol for _, symbol in found]
        for index, symbol in enumerate(self.symbols):
            symbol.own_slots().dynamic = index + 1
            self.name_offsets.append(self.names.append(_plain_name(symbol)))
        self.table.size = self.table.entry_size * (len(self.symbols) + 1)
        style = options.last("hash-style", "both")
        if style != "sysv":
            self.write_gnu_hash([value for value, _ in found], buckets, first)
        if style != "gnu":
            self.write_sysv_hash()
        self.write_versions(nodes, packs)

    def write_gnu_hash(self, hashes: list[int], buckets: i64, first: i64) -> None:
        word = int(self.link.machine.format.word)
        bits = 8 * word
        bloom = [0] * (1 << (len(hashes) * 12 // bits).bit_length())
        starts = [0] * buckets
        chains = BytesWriter()
        for index, value in enumerate(hashes):
            bloom[value // bits % len(bloom)] |= (
                1 << value % bits | 1 << (value >> _BLOOM_SHIFT) % bits
            )
            bucket = value % buckets
            starts[bucket] = starts[bucket] or first + index
            is_last = index + 1 == len(hashes) or hashes[index + 1] % buckets != bucket
            put32(chains, value & ~1 | is_last)
        out = BytesWriter()
        for number in [int(buckets), int(first), len(bloom), _BLOOM_SHIFT]:
            put32(out, number)
        for number in bloom:
            put(out, signed(number), word)
        for number in starts:
            put32(out, number)
        self.gnu_hash.fill(out.getvalue() + chains.getvalue())

    def write_sysv_hash(self) -> None:
        count = len(self.symbols) + 1
        buckets, chains = [0] * (count // 2 | 1), [0] * count
        for index, symbol in enumerate(self.symbols):
            bucket = sysv_hash(_plain_name(symbol)) % len(buckets)
            chains[index + 1], buckets[bucket] = buckets[bucket], index + 1
        out = BytesWriter()
        for number in [len(buckets), count, *buckets, *chains]:
            put32(out, number)
        self.hash.fill(out.getvalue())

    def write_versions(self, nodes: list[VersionNode], packs: bool) -> None:
        needed: dict[SharedFile, dict[bytes, int]] = {}
        count = len(nodes) + 2
        out = BytesWriter()
        put16(out, 0)
        for symbol in self.symbols:
            library = symbol.file
            version = (
                (symbol.version or VERSION_GLOBAL) if symbol.state == DEFINED else VERSION_GLOBAL
            )
            if (
                symbol.state == SHARED
                and isinstance(library, SharedFile)
                and symbol.version > VERSION_GLOBAL
            ):
                name = library.version_names.get(symbol.version)
                if name is not None:
                    version = needed.setdefault(library, {}).setdefault(name, count)
                    count += version == count
            put16(out, version)
        for library, versions in needed.items():
            # This makes an older glibc refuse the file, where it would skip the relocations.
            if (
                packs
                and library.soname.startswith("libc.so.")
                and any([b"GLIBC_2." in each for each in versions])
            ):
                versions[b"GLIBC_ABI_DT_RELR"] = count
        if nodes or needed:
            self.versions.fill(out.getvalue())
        if nodes:
            self.write_defined_versions(nodes)
        out = BytesWriter()
        for index, (library, versions) in enumerate(needed.items()):
            put32(out, 1 | len(versions) << 16)
            put32(out, self.string(library.soname))
            put32(out, 16)
            put32(out, 16 + 16 * len(versions) if index + 1 < len(needed) else 0)
            for rank, (name, number) in enumerate(versions.items()):
                put32(out, sysv_hash(name))
                put32(out, number << 16)
                put32(out, self.names.intern(name))
                put32(out, 16 if rank + 1 < len(versions) else 0)
        self.needed_versions.fill(out.getvalue())
        self.needed_versions.info = len(needed)

    def write_defined_versions(self, nodes: list[VersionNode]) -> None:
        own = VersionNode(self.link.options.own_name())
        out = BytesWriter()
        for index, node in enumerate([own, *nodes]):
            names = [node.name, *node.parents]
            put32(out, 1 | int(index == 0) << 16)
            put32(out, index + 1 | len(names) << 16)
            put32(out, sysv_hash(encode_name(node.name)))
            put32(out, 20)
            put32(out, 20 + 8 * len(names) if index < len(nodes) else 0)
            for rank, name in enumerate(names):
                put32(out, self.string(name))
                put32(out, 8 if rank + 1 < len(names) else 0)
        self.defined_versions.fill(out.getvalue())
        self.defined_versions.info = len(nodes) + 1

    def string(self, text: str) -> i64:
        return self.names.intern(encode_name(text))

    def write_symbols(self) -> None:
        writer = SymbolWriter(self.link, SymbolTable(self.link.machine.format, self.names))
        for symbol, name in zip(self.symbols, self.name_offsets, strict=True):
            is_own = symbol.state == DEFINED or symbol.flags & COPIED
            writer.add(symbol, name, symbol.binding if is_own else writer.reference_binding(symbol))
        self.table.fill(writer.table.out.getvalue())

    def write_tags(self, slots: SlotWriter) -> None:
        """This is done before layout too, for its size."""
        link, options = self.link, self.link.options
        format = link.machine.format
        tags: list[tuple[int, int]] = []
        tags += [(elf.DT_NEEDED, self.string(each.soname)) for each in link.libraries]
        if options.last("soname"):
            tags.append((elf.DT_SONAME, self.string(options.last("soname"))))
        path = ":".join(dict.fromkeys(options.values["rpath"])) or os.environ.get("LD_RUN_PATH", "")
        if path:
            tags.append(
                (
                    elf.DT_RUNPATH if options.on("new-dtags", True) else elf.DT_RPATH,
                    self.string(path),
                )
            )
        tags += [(elf.DT_FILTER, self.string(name)) for name in options.values["filter"]]
        tags += [(elf.DT_AUXILIARY, self.string(name)) for name in options.values["auxiliary"]]
        inherited = [name for each in link.libraries for name in each.auditors]
        for tag, auditors in (
            (elf.DT_AUDIT, options.values["audit"]),
            (elf.DT_DEPAUDIT, options.values["depaudit"] + inherited),
        ):
            if auditors:
                tags.append((tag, self.string(":".join(dict.fromkeys(auditors)))))
        self.strings.fill(self.names.out.getvalue())

        for tag, option in ((elf.DT_INIT, "init"), (elf.DT_FINI, "fini")):
            symbol = link.find(options.last(option, "_" + option))
            if (
                symbol is not None
                and symbol.state == DEFINED
                and symbol.section is not None
                and symbol.section.is_live
            ):
                tags.append((tag, symbol.address()))
        for kind, start, size in _ARRAYS:
            for description in link.script.descriptions():
                section = description.section
                is_named = kind != elf.SHT_PREINIT_ARRAY and section.name == (
                    ".init_array" if kind == elf.SHT_INIT_ARRAY else ".fini_array"
                )
                if (section.kind == kind or is_named) and any(
                    [chunk.size for chunk in section.chunks]
                ):
                    tags += [(start, section.address), (size, section.size)]
                    break
        for tag, blob in (
            (elf.DT_HASH, self.hash),
            (elf.DT_GNU_HASH, self.gnu_hash),
            (elf.DT_STRTAB, self.strings),
            (elf.DT_SYMTAB, self.table),
            (elf.DT_PLTGOT, link.tables.slots),
            (elf.DT_VERSYM, self.versions),
        ):
            if blob.size:
                tags.append((tag, blob.address))
        tags += [(elf.DT_STRSZ, self.strings.size), (elf.DT_SYMENT, format.symbol_size)]
        if self.defined_versions.size:
            tags += [
                (elf.DT_VERDEF, self.defined_versions.address),
                (elf.DT_VERDEFNUM, self.defined_versions.info),
            ]
        if self.needed_versions.size:
            tags += [
                (elf.DT_VERNEED, self.needed_versions.address),
                (elf.DT_VERNEEDNUM, self.needed_versions.info),
            ]
        out = BytesWriter()
        for tag, value in [
            *tags,
            *self.relocation_tags(slots),
            *self.flag_tags(),
            (elf.DT_NULL, 0),
        ]:
            put(out, tag, format.word)
            put(out, value, format.word)
        self.section.fill(out.getvalue())

    def relocation_tags(self, slots: SlotWriter) -> list[tuple[int, int]]:
        format = self.link.machine.format
        kind = elf.DT_RELA if format.has_addends else elf.DT_REL  # then its size, then an entry's
        tags: list[tuple[int, int]] = []
        start, size = slots.extent()
        if size:
            tags += [(kind, start), (kind + 1, size), (kind + 2, format.relocation_size)]
        if size and slots.combines:
            tags.append(
                (elf.DT_RELACOUNT if format.has_addends else elf.DT_RELCOUNT, slots.relative_count)
            )
        if slots.packed.size:
            tags += [(_DT_RELR, slots.packed.address), (_DT_RELRSZ, slots.packed.size)]
            tags.append((_DT_RELRENT, format.word))
        if slots.plt_relocations.size:
            tags += [(elf.DT_JMPREL, slots.plt_relocations.address), (elf.DT_PLTREL, kind)]
            tags.append((elf.DT_PLTRELSZ, slots.plt_relocations.size))
        if format.machine in _DT_VARIANT_CALLS:
            if any(
                [symbol.other & elf.STO_VARIANT_CALL for symbol in self.link.tables.plt_symbols]
            ):
                tags.append((_DT_VARIANT_CALLS[format.machine], 0))
        return tags

    def flag_tags(self) -> list[tuple[int, int]]:
        options, tables = self.link.options, self.link.tables
        tags: list[tuple[int, int]] = [] if options.is_shared else [(elf.DT_DEBUG, 0)]
        flags = elf.DF_STATIC_TLS if tables.has_static_tls else 0
        more = options.loader_flags | (elf.DF_1_PIE if options.is_pie else 0)
        if tables.has_text_relocations:
            tags.append((elf.DT_TEXTREL, 0))
            flags |= elf.DF_TEXTREL
        if options.on("now"):
            flags, more = flags | elf.DF_BIND_NOW, more | elf.DF_1_NOW
        if options.on("Bsymbolic") and options.is_shared and not options.lists_symbols():
            flags |= elf.DF_SYMBOLIC  # by which the loader would bind the listed ones here too
        flags |= elf.DF_ORIGIN if more & elf.DF_1_ORIGIN else 0
        tags += [(elf.DT_FLAGS, flags)] if flags else []
        tags += [(elf.DT_FLAGS_1, more)] if more else []
        return tags
