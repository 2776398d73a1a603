"""The GOT and the PLT: which symbols have entries, and where those are."""

from typing import final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.link.machine import Machine
from ourocc.link.model import (
    CANONICAL,
    GOT_SLOT,
    IMPORTED,
    MODULE_PAIR,
    TLS_PAIR,
    TP_SLOT,
    Blob,
    Chunk,
    InputSection,
    Relocation,
    Symbol,
    defined_at,
)


@final
class Tables:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.word = word = machine.format.word
        data = elf.SHF_ALLOC | elf.SHF_WRITE
        self.got = Blob(".got", elf.SHT_PROGBITS, data, word)
        self.slots = Blob(".got.plt", elf.SHT_PROGBITS, data, word)
        self.plt = Blob(".plt", elf.SHT_PROGBITS, elf.SHF_ALLOC | elf.SHF_EXECINSTR, 16)
        self.got.entry_size = self.slots.entry_size = word
        self.base = self.slots if machine.got_starts_at_slots else self.got
        self.is_base_used = False
        self.got_entries: list[tuple[Symbol, int]] = []  # each with the kind of its slots
        self.got_count = machine.got_header
        self.plt_symbols: list[Symbol] = []
        self.plt_header_size: i64 = 0  # a static program binds nothing lazily, and has none
        # What is left to the loader, besides those.
        self.places: list[tuple[InputSection, Relocation]] = []
        self.copies: list[Symbol] = []
        self.has_text_relocations = False
        self.has_static_tls = False
        # This module's thread-local block, and where the thread pointer is relative to it.
        self.block = Chunk("", elf.SHT_NOBITS, elf.SHF_ALLOC | elf.SHF_TLS, 1)
        self.block_start = defined_at(b"", self.block, 0, elf.STT_TLS)
        self.thread_pointer: i64 = 0

    def slot_index(self, symbol: Symbol, kind: i64) -> i64:
        slots = (self.block_start if kind == MODULE_PAIR else symbol).own_slots()
        if kind == GOT_SLOT:
            return slots.got
        if kind == TP_SLOT:
            return slots.tp
        return slots.pair if kind == TLS_PAIR or kind == MODULE_PAIR else slots.descriptor

    def add_slot(self, symbol: Symbol, kind: i64) -> None:
        if self.slot_index(symbol, kind) >= 0:
            return
        if kind == MODULE_PAIR:
            symbol = self.block_start
        slots = symbol.own_slots()
        if kind == GOT_SLOT:
            slots.got = self.got_count
        elif kind == TP_SLOT:
            slots.tp = self.got_count
        elif kind == TLS_PAIR or kind == MODULE_PAIR:
            slots.pair = self.got_count
        else:
            slots.descriptor = self.got_count
        self.got_count += 1 if kind == GOT_SLOT or kind == TP_SLOT else 2
        self.got_entries.append((symbol, kind))

    def slot_address(self, symbol: Symbol, kind: i64) -> i64:
        return self.got.address + self.word * self.slot_index(symbol, kind)

    def add_plt(self, symbol: Symbol) -> None:
        slots = symbol.own_slots()
        if slots.plt < 0:
            slots.plt = len(self.plt_symbols)
            self.plt_symbols.append(symbol)

    def put_resolvers_last(self) -> None:
        """The loader fills slots in order, and a resolver may call through the others."""
        self.plt_symbols.sort(key=lambda symbol: symbol.flags & IMPORTED == 0)
        for index, symbol in enumerate(self.plt_symbols):
            symbol.own_slots().plt = index

    def plt_address(self, index: i64) -> i64:
        return self.plt.address + self.plt_header_size + index * self.machine.plt_entry_size

    def address_of(self, symbol: Symbol) -> i64:
        """The address that the program sees."""
        if symbol.flags & CANONICAL:
            return self.plt_address(symbol.own_slots().plt)
        return symbol.address()
