""".eh_frame, rebuilt without the entries of dead code or repeated CIEs, and its index."""

from __future__ import annotations

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.reader import get32
from ourocc.elf.records import patch, put32
from ourocc.link.inputs import ObjectFile, relocations_of
from ourocc.link.model import NOTHING, Blob, InputSection, LinkError, Relocation
from ourocc.link.state import Link

_FUNCTION_FIELD: Final = 8  # the offset in an FDE of its function's address


@final
class Record:
    """A CIE, or an FDE with the CIE that it uses."""

    def __init__(self, start: i64, size: i64) -> None:
        self.start = start
        self.size = size
        self.relocations: list[Relocation] = []
        self.common: Record | None = None
        self.place: i64 = -1  # in the output

    def function(self) -> Relocation | None:
        for relocation in self.relocations:
            if (
                relocation.offset == self.start + _FUNCTION_FIELD
                and relocation.howto.target != NOTHING
            ):
                return relocation
        return None


@final
class Unwinding:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.entries: dict[InputSection, list[Record]] = {}  # each input's FDEs
        self.whole = InputSection(".eh_frame", elf.SHT_PROGBITS, elf.SHF_ALLOC, 4, b"")
        self.functions: list[tuple[Relocation, int]] = []  # with the offset of each one's FDE
        self.index = Blob(".eh_frame_hdr", elf.SHT_PROGBITS, elf.SHF_ALLOC, 4)

    def read(self) -> None:
        for section in self.link.sections:
            if section.is_live and section.name == ".eh_frame" and section.kind != elf.SHT_NOBITS:
                self.entries[section] = self.split(section)

    def split(self, section: InputSection) -> list[Record]:
        relocations = relocations_of(section, self.link.machine)
        if any([a.offset > b.offset for a, b in zip(relocations, relocations[1:], strict=False)]):
            relocations.sort(key=lambda relocation: int(relocation.offset))
        commons: dict[int, Record] = {}
        entries: list[Record] = []
        taken: i64 = 0
        at: i64 = 0
        while at + 8 <= section.size:
            record = Record(at, get32(section.data, section.offset + at) + 4)
            back = get32(section.data, section.offset + at + 4)
            at += record.size
            while taken < len(relocations) and relocations[taken].offset < at:
                record.relocations.append(relocations[taken])
                taken += 1
            if record.size == 4:
                continue
            record.common = commons.get(record.start + 4 - back) if back else None
            if at > section.size or record.size < 12 or (back and record.common is None):
                raise LinkError(f"{section.describe()} is damaged")
            if back:
                entries.append(record)
            else:
                commons[record.start] = record
        return entries

    def note_needs(self) -> None:
        """For garbage collection: live code keeps its handlers and their tables alive."""
        for entries in self.entries.values():
            for entry in entries:
                function = entry.function()
                code = None if function is None else function.symbol.section
                if isinstance(code, InputSection) and entry.common is not None:
                    others = entry.common.relocations + entry.relocations[1:]
                    if others:
                        code.needs = code.needs or []
                        code.needs += [relocation.symbol for relocation in others]

    def descriptions(self) -> dict[InputSection, list[object]]:
        """For folding: the entries of each section of code, without where they are.

        One that names a handler or its table is like no other.
        """
        found: dict[InputSection, list[object]] = {}
        for section, entries in self.entries.items():
            for entry in entries:
                function, common = entry.function(), entry.common
                code = None if function is None else function.symbol.section
                if isinstance(code, InputSection) and function is not None and common is not None:
                    start = function.symbol.value + function.addend
                    rest = _bytes_of(section, entry)[_FUNCTION_FIELD + function.howto.size :]
                    row: object = (start, _bytes_of(section, common), rest.rstrip(b"\0"))
                    for relocation in common.relocations + entry.relocations:
                        if relocation.symbol.section is not code:
                            row = entry
                    found.setdefault(code, []).append(row)
        return found

    def rebuild(self) -> None:
        """One section takes the place of the first input's, and holds them all."""
        link, whole = self.link, self.whole
        sections = [section for section in self.entries if section.is_live]
        if not sections:
            return
        out = BytesWriter()
        relocations: list[Relocation] = []
        known: dict[tuple[bytes, tuple[object, ...]], int] = {}
        for section in sections:
            self.move_symbols(section, len(out))
            for entry in self.entries[section]:
                function, common = entry.function(), entry.common
                code = None if function is None else function.symbol.section
                if function is None or common is None or code is None or not code.is_live:
                    continue
                if code.file is not section.file:  # another file's copy of the function won
                    continue
                if common.place < 0:
                    targets = tuple([(each.symbol, each.addend) for each in common.relocations])
                    key = (_bytes_of(section, common), targets)
                    common.place = known.setdefault(key, len(out))
                    if common.place == len(out):
                        _copy(section, common, out, relocations)
                place: i64 = len(out)
                _copy(section, entry, out, relocations)
                patch(out, place + 4, place + 4 - common.place, 4)
                self.functions.append((function, place))
            whole.alignment = max(whole.alignment, section.alignment)
            whole.flags |= section.flags & elf.SHF_WRITE
            section.size, section.decoded = 0, []
        if not link.options.is_relocatable:
            put32(out, 0)
        whole.rewrite(out.getvalue())
        whole.decoded, whole.output = relocations, sections[0].output
        link.sections.append(whole)
        for description in link.script.descriptions():
            for selection in (
                description.selections() if description.section is whole.output else []
            ):
                selection.chunks = [
                    whole if each is sections[0] else each
                    for each in selection.chunks
                    if each is sections[0] or each not in self.entries
                ]
        if link.options.on("eh-frame-hdr") and not link.options.is_relocatable:
            self.index.size = 12 + 8 * len(self.functions)
            link.synthetic.append(self.index)

    def move_symbols(self, section: InputSection, place: i64) -> None:
        """Start-up files mark the ends of the table with symbols in sections of their own."""
        file = section.file
        if isinstance(file, ObjectFile):
            for symbol in file.symbols:
                if symbol.section is section:
                    symbol.section, symbol.value = self.whole, place

    def write_index(self) -> None:
        """A table sorted by address, in which the unwinder finds a function's FDE."""
        base = self.index.address
        rows = [
            (int(function.symbol.address() + function.addend - base), place)
            for function, place in self.functions
        ]
        rows.sort()
        out = BytesWriter()
        out.write(
            b"\x01\x1b\x03\x3b"
        )  # the version; then how the next two and the rows are encoded
        put32(out, self.whole.address - base - 4)
        put32(out, len(rows))
        for address, place in rows:
            put32(out, address)
            put32(out, self.whole.address + place - base)
        if rows and self.link.machine.format.word == 8 and max(-rows[0][0], rows[-1][0]) >> 31:
            self.link.error("code is too far from .eh_frame_hdr")
        self.index.fill(out.getvalue())


def _bytes_of(section: InputSection, record: Record) -> bytes:
    start = section.offset + record.start
    return section.data[start : start + record.size]


def _copy(
    section: InputSection, record: Record, out: BytesWriter, relocations: list[Relocation]
) -> None:
    for relocation in record.relocations:
        if relocation.offset + relocation.howto.size > record.start + record.size:
            raise LinkError(f"{section.describe()} is damaged")
        relocation.offset += len(out) - record.start
        relocations.append(relocation)
    out.write(_bytes_of(section, record))
