"""The bytes of the output: sections with their relocations applied, and the file around them."""

from __future__ import annotations

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import FileImage, SectionHeader, patch, put32, signed, unsigned
from ourocc.link.inputs import read_relocation, relocations_of
from ourocc.link.model import (
    DEFINED,
    IMPORTED,
    NOTHING,
    PAIRED,
    RELOCATED,
    Chunk,
    Group,
    InputSection,
    LinkError,
    OutputSection,
    Relocation,
)
from ourocc.link.options import parse_number
from ourocc.link.reports import Places
from ourocc.link.segments import program_headers
from ourocc.link.state import Link
from ourocc.link.symbol_table import write_symbols
from ourocc.link.values import follow_merge, value_of

MAX_FILE_SIZE: Final = 1 << 36


@final
class Writer:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.machine = link.machine
        self.format = link.machine.format
        self.is_relocatable = link.options.is_relocatable
        self.keeps_relocations = link.options.keeps_relocations
        self.fills_dynamic = link.options.on("apply-dynamic-relocs", True) or link.options.on(
            "pack-relative-relocs"
        )
        self.kept: dict[OutputSection, list[Relocation]] = {}  # for -r and --emit-relocs

    def file(self) -> list[bytes]:
        link, options = self.link, self.link.options
        kind = elf.ET_REL if self.is_relocatable else elf.ET_DYN if options.is_pic else elf.ET_EXEC
        loads = [each for each in link.segments if each.kind == elf.PT_LOAD]
        if options.is_pie and loads and all([each.address != 0 for each in loads]):
            kind = elf.ET_EXEC  # it was given an address, which the loader must respect
        image = FileImage(self.format, kind)
        image.flags = self.machine.elf_flags
        if not self.is_relocatable:
            image.segments, image.entry = program_headers(link), self.entry()
        groups = self.number_sections()
        image.sections = [SectionHeader(".group", elf.SHT_GROUP, 0, 4) for _ in groups]
        image.sections += [self.section(section) for section in link.outputs]
        for symbol in link.symbols.all:
            if symbol.state == DEFINED and (
                symbol.kind == elf.STT_GNU_IFUNC or symbol.binding == elf.STB_GNU_UNIQUE
            ):
                image.os_abi = elf.ELFOSABI_GNU
        if any([section.flags & elf.SHF_GNU_RETAIN for section in link.outputs]):
            image.os_abi = elf.ELFOSABI_GNU
        if options.on("strip-all"):
            return image.pieces()

        for group in groups:
            group.signature.flags |= RELOCATED
        symbols = write_symbols(link)
        table: i64 = len(image.sections) + len(self.kept) + 1
        companions: dict[OutputSection, int] = {}
        for section, relocations in self.kept.items():
            image.sections.append(self.relocation_table(section, relocations, table))
            companions[section] = len(image.sections)
        for header, group in zip(image.sections, groups, strict=False):
            _write_group(header, group, table, companions)
        image.sections += symbols.sections(table)
        return image.pieces()

    def raw_image(self) -> list[bytes]:
        """--oformat binary: the loaded sections as they lie in memory."""
        loaded = [
            each
            for each in self.link.outputs
            if each.is_allocated() and each.kind != elf.SHT_NOBITS
        ]
        loaded.sort(key=lambda section: unsigned(section.load_address))
        pieces: list[bytes] = []
        end = loaded[0].load_address if loaded else 0
        for section in loaded:
            pieces += [_filler(b"\0", section.load_address - end), *self.contents(section)]
            end = section.load_address + section.size
        return pieces

    def entry(self) -> i64:
        link = self.link
        name = link.options.last("entry") or link.script.entry or "_start"
        symbol = link.find(name)
        if symbol is not None and symbol.state == DEFINED:
            return symbol.address()
        if name[0].isdigit():
            return signed(parse_number(name, 10, "-e"))
        if link.options.is_shared:
            return 0
        code = [section for section in link.outputs if section.name == ".text"]
        start = code[0].address if code else 0
        if link.options.last("entry") or link.script.entry:
            link.warn(f"cannot find the entry symbol '{name}'; starting at {hex(unsigned(start))}")
        return start

    def number_sections(self) -> list[Group]:
        """With -r the groups stay, and must come before their members."""
        link = self.link
        groups: list[Group] = []
        if self.is_relocatable:
            groups = [group for file in link.objects for group in file.groups]
            groups = [
                group for group in groups if any([member.is_live for member in group.members])
            ]
        for index, section in enumerate(link.outputs):
            section.index = len(groups) + index + 1
        return groups

    def section(self, section: OutputSection) -> SectionHeader:
        header = SectionHeader(section.name, section.kind, section.flags, section.alignment)
        header.address, header.size, header.offset = section.address, section.size, section.offset
        header.entry_size = section.entry_size
        if section.chunks:
            first = section.chunks[0]
            linked = None if first.linked is None else first.linked.output
            header.link, header.info = 0 if linked is None else linked.index, first.info
        if section.kind != elf.SHT_NOBITS:
            if max(section.size, section.offset) > MAX_FILE_SIZE:
                raise LinkError(f"section '{section.name}' would make the file larger than 64 GiB")
            header.pieces = self.contents(section)
            style = self.link.options.last("compress-debug-sections", "none")
            if style != "none" and section.name.startswith(".debug") and not section.is_allocated():
                header.compress(self.format.word)
        return header

    def contents(self, section: OutputSection) -> list[bytes]:
        pieces: list[bytes] = []
        fill = self.machine.code_fill if section.flags & elf.SHF_EXECINSTR else b"\0"
        fills = section.fills[::-1]
        end = section.address
        marker = Chunk("", elf.SHT_NOBITS, 0, 1)
        marker.address = section.address + section.size
        for chunk in [*section.chunks, marker]:
            while end < chunk.address:
                while fills and fills[-1][0] <= end:
                    fill = fills.pop()[1]
                stop: i64 = min(chunk.address, fills[-1][0]) if fills else chunk.address
                pieces.append(_filler(fill, stop - end))
                end = stop
            if isinstance(chunk, InputSection):
                pieces.append(self.relocated(chunk))
            elif chunk.size:
                pieces.append(chunk.content() or bytes(chunk.size))
            end += chunk.size
        return pieces

    def relocated(self, section: InputSection) -> bytes:
        if not section.table_end and not section.decoded:
            return section.content()
        out = BytesWriter()
        out.write(section.content())
        if section.edits is not None:
            for at, replacement in section.edits:
                if at < 0 or at + len(replacement) > section.size:
                    raise LinkError(f"{section.describe()}: a relocation is not on its instruction")
                for index in range(len(replacement)):
                    out[at + index] = replacement[index]
        if section.flags & elf.SHF_ALLOC or self.keeps_relocations:
            relocations = relocations_of(section, self.machine)
            for relocation in relocations:
                self.relocate(section, relocation, out)
            if self.keeps_relocations:
                self.keep(section, relocations, out)
            return out.getvalue()
        # Debugging sections have most of the relocations, and none is needed again.
        spent: Relocation | None = None
        at, stride = section.table_start, self.format.relocation_size
        while at + stride <= section.table_end:
            spent = read_relocation(section, self.machine, at, spent)
            self.relocate(section, spent, out)
            at += stride
        return out.getvalue()

    def relocate(self, section: InputSection, relocation: Relocation, out: BytesWriter) -> None:
        if relocation.howto.target == NOTHING:
            return
        if self.is_relocatable:
            self.retarget(section, relocation, out)
        elif section.flags & elf.SHF_ALLOC or self.retarget(section, relocation, out):
            self.apply(section, relocation, out)

    def retarget(self, section: InputSection, relocation: Relocation, out: BytesWriter) -> bool:
        """For what was not scanned. Returns False if the relocation points at nothing any more."""
        symbol = relocation.symbol
        home = symbol.section
        if home is None or home.is_live:
            follow_merge(relocation)
            return True
        if isinstance(home, InputSection) and not home.flags & elf.SHF_ALLOC:
            twin = home.stand_in
            if twin is not None and twin.is_live:
                symbol.section = twin
                follow_merge(relocation)
                return True
        # In a list of ranges, two zeros would end it early.
        if relocation.howto.form == 0:
            marker = 1 if section.name == ".debug_ranges" or section.name == ".debug_loc" else 0
            patch(out, relocation.offset, marker, relocation.howto.size)
        relocation.howto = self.machine.by_name["NONE"]
        return False

    def apply(self, section: InputSection, relocation: Relocation, out: BytesWriter) -> None:
        howto = relocation.howto
        if relocation.is_dynamic:
            if self.format.has_addends and not self.fills_dynamic:
                return
            if relocation.symbol.flags & IMPORTED:
                return  # the place already holds the addend, if it is to
        value = value_of(self.link, section, relocation)
        if howto.high and not howto.low <= value <= howto.high:
            self.fail(
                section,
                relocation,
                f"is out of range: {hex(value)} is not in [{hex(howto.low)}, {hex(howto.high)}]",
            )
        elif howto.form == 0:
            patch(out, relocation.offset, value, howto.size)
        elif not self.machine.store(out, relocation.offset, howto, value):
            self.fail(section, relocation, f"is misaligned: {hex(value)}")

    def fail(self, section: InputSection, relocation: Relocation, fault: str) -> None:
        name = relocation.symbol.describe()
        place = Places(self.link).describe(section, relocation.offset)
        self.link.error(f"{place}: relocation {relocation.howto.name} against '{name}' {fault}")

    def keep(self, section: InputSection, relocations: list[Relocation], out: BytesWriter) -> None:
        """An input section's symbol becomes its output section's, with a larger addend."""
        output = section.output
        assert output is not None
        kept = self.kept.setdefault(output, [])
        for relocation in relocations:
            symbol, howto = relocation.symbol, relocation.howto
            home = symbol.section
            if howto.number == 0 and (home is None or not home.is_live or not self.is_relocatable):
                continue
            addend = relocation.addend
            if home is not None and symbol.kind == elf.STT_SECTION and howto.target != PAIRED:
                addend += symbol.address() - (0 if home.output is None else home.output.address)
                if self.is_relocatable and not self.format.has_addends:
                    patch(out, relocation.offset, addend, howto.size)
            symbol.flags |= RELOCATED
            kept.append(Relocation(section.address + relocation.offset, howto, symbol, addend))

    def relocation_table(
        self, section: OutputSection, relocations: list[Relocation], symbols: i64
    ) -> SectionHeader:
        format = self.format
        out = BytesWriter()
        for relocation in relocations:
            symbol = relocation.symbol
            output = None if symbol.section is None else symbol.section.output
            index = (
                output.symbol_index
                if output is not None and symbol.kind == elf.STT_SECTION
                else symbol.index
            )
            addend = relocation.addend
            if output is not None and not output.index and symbol.kind == elf.STT_SECTION:
                addend += output.address  # the section was empty, and has no symbol
            format.relocation(out, relocation.offset, relocation.howto.number, index, addend)
        flags = elf.SHF_INFO_LINK | section.flags & elf.SHF_GROUP
        header = SectionHeader(
            format.relocation_prefix + section.name, format.relocation_kind, flags, format.word
        )
        header.link, header.info, header.entry_size = symbols, section.index, format.relocation_size
        header.add(out.getvalue())
        return header


def _write_group(
    header: SectionHeader, group: Group, symbols: i64, companions: dict[OutputSection, int]
) -> None:
    out = BytesWriter()
    put32(out, group.flags)
    for output in dict.fromkeys([member.output for member in group.members if member.is_live]):
        if output is not None:
            put32(out, output.index)
            if output in companions:
                put32(out, companions[output])
    signature = group.signature
    home = None if signature.section is None else signature.section.output
    is_section = signature.kind == elf.STT_SECTION
    header.info = home.symbol_index if home is not None and is_section else signature.index
    header.link, header.entry_size = symbols, 4
    header.add(out.getvalue())


def _filler(pattern: bytes, size: i64) -> bytes:
    if not 0 <= size <= MAX_FILE_SIZE:
        raise LinkError("sections overlap, or lie more than 64 GiB apart in the file")
    return bytes(size) if pattern == b"\0" else (pattern * (size // len(pattern) + 1))[:size]
