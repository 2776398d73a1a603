"""The contents of the GOT and the PLT, and the relocations that are left to the loader.

They are written before layout, for their sizes, and again after it.
"""

from __future__ import annotations

from typing import final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import put
from ourocc.link import model
from ourocc.link.model import CANONICAL, IMPORTED, Blob, Chunk, LinkError, Symbol
from ourocc.link.state import Link


@final
class SlotWriter:
    def __init__(self, link: Link, dynamic: Chunk) -> None:
        self.link = link
        self.dynamic = dynamic
        self.format = format = link.machine.format
        self.relocations = self.table(".dyn")
        self.plt_relocations = self.table(".plt")
        self.packed = Blob(".relr.dyn", elf.SHT_RELR, elf.SHF_ALLOC, format.word)
        self.packed.entry_size = format.word
        self.packs = link.options.on("pack-relative-relocs")
        self.combines = link.options.on("combreloc", True)
        self.separate: dict[str, Blob] = {}  # if not, a table for each input section's name
        self.relative_count: i64 = 0
        # The relative ones go first, so the loader can run through them; resolvers go last,
        # even after the PLT's, since they run code that needs the others.
        self.relative: list[tuple[int, int]] = []  # places and values
        self.symbolic = BytesWriter()
        self.indirect = BytesWriter()
        self.own_indirect = BytesWriter()  # these name a symbol, so they cannot join the PLT's
        self.packable: list[int] = []

    def table(self, suffix: str) -> Blob:
        format = self.link.machine.format
        blob = Blob(
            format.relocation_prefix + suffix, format.relocation_kind, elf.SHF_ALLOC, format.word
        )
        blob.entry_size = format.relocation_size
        return blob

    def chunks(self) -> list[Blob]:
        tables = self.link.tables
        if not self.link.is_dynamic:  # start-up code looks for these by this name, and applies them
            self.plt_relocations.name = self.format.relocation_prefix + ".iplt"
        return [
            tables.got,
            tables.slots,
            tables.plt,
            *self.relocation_tables(),
            self.plt_relocations,
            self.packed,
        ]

    def relocation_tables(self) -> list[Blob]:
        """Those that the loader takes for one."""
        return [*self.separate.values(), self.relocations]

    def extent(self) -> tuple[int, int]:
        """Their address and their size."""
        used = [table for table in self.relocation_tables() if table.size and table.is_live]
        return min([table.address for table in used] or [0]), sum([table.size for table in used])

    def check_extent(self) -> None:
        start, size = self.extent()
        for table in self.relocation_tables():
            is_read = table.size > 0 and table.is_live and self.dynamic.is_live
            if is_read and table.address + table.size > start + size:
                message = f"'{table.name}' is not placed beside the other dynamic relocations"
                raise LinkError(message)

    def write(self) -> None:
        self.symbolic, self.indirect = BytesWriter(), BytesWriter()
        self.own_indirect = BytesWriter()
        self.relative, self.packable = [], []
        link = self.link
        tables, machine = link.tables, link.machine
        for table in self.separate.values():
            table.fill(b"")
        self.write_got()
        self.write_plt()
        name = ".got"
        for section, relocation in tables.places:
            if not self.combines and section.name != name:
                self.set_apart(name)
                name = section.name
            place = section.address + relocation.offset
            symbol = relocation.symbol
            if symbol.flags & IMPORTED:
                self.add(place, relocation.howto.number, symbol, relocation.addend)
            else:
                is_aligned = (section.alignment | relocation.offset) & (self.format.word - 1) == 0
                self.add_local(place, symbol, relocation.addend, is_aligned)
        self.set_apart(name)
        for symbol in tables.copies:
            self.add(symbol.address(), machine.copy_type, symbol, 0)
        self.set_apart(".bss")
        self.relative_count = len(self.relative)
        self.relocations.fill(self.take_entries())
        last = self.plt_relocations if tables.plt_symbols else self.relocations
        last.fill(last.data + self.indirect.getvalue())
        self.relocations.fill(self.relocations.data + self.own_indirect.getvalue())
        self.write_packed()

    def take_entries(self) -> bytes:
        """Those that have been added since the last were taken."""
        out = BytesWriter()
        for address, value in sorted(self.relative):  # firmware that moves itself relies on that
            self.format.relocation(out, address, self.link.machine.relative_type, 0, value)
        out.write(self.symbolic.getvalue())
        self.relative, self.symbolic = [], BytesWriter()
        return out.getvalue()

    def set_apart(self, name: str) -> None:
        """Under `-z nocombreloc`, the entries so far go in the table for sections of this name."""
        if not self.combines:
            if name not in self.separate:
                self.separate[name] = self.table(name)
            self.separate[name].fill(self.separate[name].data + self.take_entries())

    def add(self, place: i64, kind: i64, symbol: Symbol | None, addend: i64) -> None:
        index = 0 if symbol is None else max(0, symbol.own_slots().dynamic)
        is_indirect = symbol is not None and symbol.kind == elf.STT_GNU_IFUNC
        out = self.own_indirect if is_indirect else self.symbolic
        self.format.relocation(out, place, kind, index, addend)

    def add_local(self, place: i64, symbol: Symbol, addend: i64, is_aligned: bool) -> None:
        """The address of something in this module, wherever that is loaded."""
        machine = self.link.machine
        value = self.link.tables.address_of(symbol) + addend
        if symbol.kind == elf.STT_GNU_IFUNC and not symbol.flags & CANONICAL:
            self.format.relocation(self.indirect, place, machine.indirect_type, 0, value)
        elif self.packs and is_aligned:
            self.packable.append(place)
        else:
            self.relative.append((place, value))

    def write_got(self) -> None:
        link = self.link
        tables, machine = link.tables, link.machine
        if not tables.got_entries and not (tables.is_base_used and tables.base is tables.got):
            return
        out = BytesWriter()
        for _ in range(machine.got_header):
            put(out, self.dynamic.address, tables.word)
        for symbol, kind in tables.got_entries:
            place = tables.got.address + len(out)
            if kind != model.GOT_SLOT:
                for value in self.thread_slots(place, symbol, kind):
                    put(out, value, tables.word)
            elif symbol.flags & IMPORTED:
                self.add(place, machine.got_type, symbol, 0)
                put(out, 0, tables.word)
            else:
                if link.options.is_pic and not symbol.is_absolute():
                    self.add_local(place, symbol, 0, True)
                put(out, tables.address_of(symbol), tables.word)
        tables.got.fill(out.getvalue())

    def thread_slots(self, place: i64, symbol: Symbol, kind: i64) -> list[int]:
        link = self.link
        tables, machine = link.tables, link.machine
        imported = symbol if symbol.flags & IMPORTED else None
        is_known = imported is None and not link.options.is_shared
        offset = symbol.address() - tables.block.address if imported is None else 0
        if kind == model.TP_SLOT:
            if is_known:
                return [symbol.address() - tables.thread_pointer]
            self.add(place, machine.tp_type, imported, offset)
            return [offset]
        if kind == model.TLS_DESCRIPTOR:
            self.add(place, machine.descriptor_type, imported, offset)
            return [0, 0 if self.format.has_addends else offset]
        if not is_known:
            self.add(place, machine.module_type, imported, 0)
        if imported is not None:
            self.add(place + tables.word, machine.module_offset_type, imported, 0)
            return [0, 0]
        return [
            int(is_known),
            0 if kind == model.MODULE_PAIR else offset - machine.module_offset_bias,
        ]

    def write_plt(self) -> None:
        link = self.link
        tables, machine = link.tables, link.machine
        if not tables.plt_symbols and not (tables.is_base_used and tables.base is tables.slots):
            return
        plt, base, is_pic = tables.plt.address, tables.slots.address, link.options.is_pic
        slots, code, relocations = BytesWriter(), BytesWriter(), BytesWriter()
        for index in range(machine.slots_header):
            put(
                slots,
                self.dynamic.address if index == 0 and tables.base is tables.slots else 0,
                tables.word,
            )
        if link.is_dynamic and tables.plt_symbols:
            tables.plt_header_size = machine.plt_header_size
            code.write(machine.plt_header(plt, base, is_pic))
        for number, symbol in enumerate(tables.plt_symbols):
            entry, slot = plt + len(code), base + len(slots)
            code.write(machine.plt_entry(entry, slot, number, plt, base, is_pic))
            if symbol.flags & IMPORTED:
                put(slots, machine.lazy_target(entry, plt), tables.word)
                self.format.relocation(
                    relocations, slot, machine.plt_type, max(0, symbol.own_slots().dynamic), 0
                )
            else:
                put(slots, symbol.address(), tables.word)
                self.format.relocation(
                    relocations, slot, machine.indirect_type, 0, symbol.address()
                )
        tables.slots.fill(slots.getvalue())
        tables.plt.fill(code.getvalue())
        self.plt_relocations.fill(relocations.getvalue())

    def write_packed(self) -> None:
        """RELR: an address, then bitmaps of which of the following words are relocated too."""
        word = int(self.format.word)
        span = 8 * word - 1
        places = sorted(set(self.packable))
        entries: list[int] = []
        base = 0
        for place in places:
            distance = (place - base) // word
            if entries and entries[-1] & 1 and -span <= distance < 0:
                entries[-1] |= 1 << distance + span + 1
            elif entries and 0 <= distance < span:
                entries.append(1 | 1 << distance + 1)
                base += span * word
            else:
                entries.append(place & (1 << 8 * word) - 1)
                base = place + word
        # It never shrinks, or layout might not settle; an empty bitmap relocates nothing.
        entries += [1] * (self.packed.size // word - len(entries))
        self.packed.fill(b"".join([entry.to_bytes(word, "little") for entry in entries]))
