"""Look at every relocation once, and decide what it needs: a slot, a stub, a copy or the loader."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.link import model
from ourocc.link.inputs import SharedFile, relocations_of
from ourocc.link.model import (
    CANONICAL,
    COPIED,
    EXPORTED,
    IMPORTED,
    REFERENCED,
    REQUIRED,
    SHARED,
    UNDEFINED,
    Blob,
    InputSection,
    Relocation,
    Symbol,
)
from ourocc.link.reports import Places
from ourocc.link.state import Link
from ourocc.link.values import follow_merge


def scan_relocations(link: Link) -> None:
    scanner = Scanner(link)
    for section in link.sections:
        if section.flags & elf.SHF_ALLOC:
            relocations = relocations_of(section, link.machine)
            link.machine.relax(link, section, relocations)
            for relocation in relocations:
                if relocation.howto.target != model.NOTHING:
                    scanner.scan(section, relocation)
    scanner.report_undefined()
    link.tables.put_resolvers_last()


def _is_distance_to_number(relocation: Relocation) -> bool:
    """To a file's absolute symbol. Scripts make absolute what they mean as addresses."""
    symbol, howto = relocation.symbol, relocation.howto
    if symbol.state != model.DEFINED or symbol.file is None or symbol.flags & IMPORTED:
        return False
    is_direct = howto.target == model.ADDRESS or howto.target == model.CALL
    return is_direct and howto.base > model.INVARIANT and symbol.name != b""


def _is_protected(symbol: Symbol) -> bool:
    library = symbol.file
    if not isinstance(library, SharedFile) or library.home_of(symbol.shared_index) is None:
        return False
    return library.cursor.other & 3 == elf.STV_PROTECTED


@final
class Scanner:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.tables = link.tables
        self.is_pic = link.options.is_pic
        self.is_shared = link.options.is_shared
        self.word = link.machine.format.word
        self.is_x86 = link.machine.format.machine in (elf.EM_386, elf.EM_X86_64)
        self.reports_undefined = link.options.reports_undefined
        self.places = Places(link)
        self.undefined: dict[Symbol, list[tuple[InputSection, int]]] = {}
        self.has_cautions = bool(link.cautions)
        self.has_barriers = bool(link.script.separate)

    def scan(self, section: InputSection, relocation: Relocation) -> None:
        follow_merge(relocation)
        symbol, howto = relocation.symbol, relocation.howto
        home = symbol.section
        if home is None:
            if symbol.state == UNDEFINED and symbol.flags & REQUIRED:
                if self.reports_undefined or symbol.other & 3 or symbol.flags & model.VERSIONED:
                    self.undefined.setdefault(symbol, []).append((section, relocation.offset))
                    if not self.link.options.on("warn-unresolved-symbols"):
                        return
            elif self.is_pic and self.is_x86 and _is_distance_to_number(relocation):
                message = f"'{symbol.describe()}' is absolute, and this code may be moved"
                self.fail(section, relocation, message + "; recompile with -fPIC")
        elif not home.is_live:
            self.refuse_discarded(section, relocation)
            return
        if self.has_cautions or self.has_barriers:
            self.check_use(section, relocation)

        target = howto.target
        is_imported = symbol.flags & IMPORTED != 0
        is_indirect = symbol.kind == elf.STT_GNU_IFUNC and not is_imported
        if is_indirect and not self.is_pic:
            self.make_canonical(symbol)
        if howto.base == model.GOT_BASE or target == model.GOT_ITSELF:
            self.tables.is_base_used = True
        if target == model.CALL:
            if is_imported or is_indirect:
                self.tables.add_plt(symbol)
        elif target == model.ADDRESS:
            if is_imported or is_indirect or (self.is_pic and howto.base == model.ABSOLUTE):
                self.scan_address(section, relocation)
        elif target <= model.MODULE_PAIR:
            self.tables.add_slot(symbol, target)
            if target == model.TP_SLOT and self.is_shared:
                self.tables.has_static_tls = True
            if howto.base == model.ABSOLUTE and self.is_pic:
                self.refuse(section, relocation)
        elif target == model.TP_OFFSET or target == model.NEGATED_TP_OFFSET:
            if self.is_shared or symbol.state == SHARED:
                self.refuse(section, relocation)
        elif target == model.SYMBOL_SIZE and is_imported and section.flags & elf.SHF_WRITE:
            self.leave_to_loader(section, relocation, True)
        if symbol.state != UNDEFINED and target != model.MODULE_PAIR and target < model.SYMBOL_SIZE:
            is_tls = symbol.kind == elf.STT_TLS or (
                home is not None and home.flags & elf.SHF_TLS != 0
            )
            if is_tls != (target > model.GOT_SLOT and target != model.GOT_ITSELF):
                what = "is" if is_tls else "is not"
                self.fail(
                    section,
                    relocation,
                    f"'{symbol.describe()}' {what} thread-local where it is defined",
                )

    def scan_address(self, section: InputSection, relocation: Relocation) -> None:
        """A reference to an address that is not fixed relative to the place."""
        symbol, howto = relocation.symbol, relocation.howto
        is_imported = symbol.flags & IMPORTED != 0
        is_absolute = howto.base == model.ABSOLUTE
        if not is_imported and symbol.is_absolute():
            return
        is_pointer = is_absolute and howto.size == self.word and howto.form == 0
        is_writable = section.output is not None and section.output.flags & elf.SHF_WRITE != 0
        is_function = symbol.kind == elf.STT_FUNC or symbol.kind == elf.STT_GNU_IFUNC
        lacks_plt = self.is_pic and self.link.machine.pic_plt_needs_register
        if is_pointer and (self.is_pic or (is_writable and is_imported)):
            self.leave_to_loader(section, relocation, is_writable)
        elif is_absolute and self.is_pic:
            # Real-mode code in firmware runs where it was linked, before the rest is moved.
            is_real_mode = self.word == 4 and howto.size == 2 and not is_imported
            if self.is_shared or (symbol.state != UNDEFINED and not is_real_mode):
                self.refuse(section, relocation)
        elif not is_imported:
            self.make_canonical(symbol)
        elif lacks_plt and howto.base == model.PLACE and howto.size == self.word:
            self.leave_to_loader(section, relocation, is_writable)
        elif self.is_shared:
            if howto.base != model.INVARIANT:  # the instruction with the high part has the error
                self.refuse(section, relocation)
        elif symbol.state == SHARED:
            if _is_protected(symbol):
                self.report_protected(section, relocation, is_function)
            is_branch = howto.name == "R_386_PC32" and section.flags & elf.SHF_EXECINSTR != 0
            if is_function and is_branch:  # no other instruction of the 386 is relative
                relocation.howto = self.link.machine.by_name["PLT32"]
                self.tables.add_plt(symbol)
            elif is_function:
                self.make_canonical(symbol)
            elif self.link.options.on("copyreloc", True):
                self.copy(symbol)
            else:
                self.refuse(section, relocation)

    def leave_to_loader(
        self, section: InputSection, relocation: Relocation, is_writable: bool
    ) -> None:
        relocation.is_dynamic = True
        self.tables.places.append((section, relocation))
        if is_writable or self.tables.has_text_relocations:
            return
        self.tables.has_text_relocations = True
        options = self.link.options
        name = relocation.symbol.describe()
        message = f"the loader must write to read-only '{section.name}' for '{name}'"
        if options.on("text"):
            self.fail(section, relocation, message + "; recompile with -fPIC")
        elif options.on("warn-textrel", options.on("text", True)):
            self.link.warn(f"{self.places.describe(section, relocation.offset)}: {message}")

    def make_canonical(self, symbol: Symbol) -> None:
        self.tables.add_plt(symbol)
        symbol.flags |= CANONICAL

    def copy(self, symbol: Symbol) -> None:
        """The program holds the variable, under each name that the library has for it."""
        library = symbol.file
        if symbol.flags & COPIED or not isinstance(library, SharedFile):
            return
        origin, cursor = library.home_of(symbol.shared_index), library.cursor
        address, number = cursor.value, cursor.section
        if origin is None or not 0 <= symbol.size < 1 << 40:
            symbol.value = address  # it is absolute, and there is nothing to copy
            return
        alignment: i64 = min(origin.alignment, address & -address) if address else origin.alignment
        is_constant = not origin.flags & elf.SHF_WRITE or origin.name == ".data.rel.ro"
        name, kind = (
            (".data.rel.ro", elf.SHT_PROGBITS) if is_constant else (".dynbss", elf.SHT_NOBITS)
        )
        room = Blob(name, kind, elf.SHF_ALLOC | elf.SHF_WRITE, alignment)
        room.size = symbol.size
        self.link.synthetic.append(room)
        self.tables.copies.append(symbol)
        for index in range(cursor.count):
            if cursor.value_of(index) == address and not cursor.is_undefined(index):
                cursor.read(index)
                self.link.symbols.intern(cursor.name)
        for alias in [symbol, *library.symbols]:
            if alias.file is library and alias.kind != elf.STT_FUNC:
                cursor.read(alias.shared_index)
                if cursor.value == address and cursor.section == number:
                    alias.section, alias.binding = room, cursor.binding
                    alias.flags |= COPIED | EXPORTED | REFERENCED

    # Faults

    def fail(self, section: InputSection, relocation: Relocation, message: str) -> None:
        self.link.error(f"{self.places.describe(section, relocation.offset)}: {message}")

    def refuse(self, section: InputSection, relocation: Relocation) -> None:
        kind, flag = ("a shared library", "-fPIC") if self.is_shared else ("this program", "-fPIE")
        message = f"relocation {relocation.howto.name} against '{relocation.symbol.describe()}'"
        self.fail(section, relocation, f"{message} cannot be used in {kind}; recompile with {flag}")

    def report_protected(
        self, section: InputSection, relocation: Relocation, is_function: bool
    ) -> None:
        """The library would go on using its own copy, or its own address."""
        name, howto = relocation.symbol.describe(), relocation.howto
        message = f"the program and its library would disagree on the protected '{name}'"
        message += "; recompile with -fPIC"
        if not is_function or (self.is_x86 and howto.base == model.ABSOLUTE):
            self.fail(section, relocation, message)
        elif (
            not self.is_x86 and not relocation.symbol.flags & CANONICAL
        ):  # on x86, it may be a call
            self.link.warn(f"{self.places.describe(section, relocation.offset)}: {message}")

    def refuse_discarded(self, section: InputSection, relocation: Relocation) -> None:
        home = relocation.symbol.section
        if home is not None and section.name not in (".eh_frame", ".gcc_except_table"):
            name = relocation.symbol.describe()
            self.fail(section, relocation, f"'{name}' is in {home.describe()}, which was discarded")
        relocation.howto = self.link.machine.by_name["NONE"]

    def check_use(self, section: InputSection, relocation: Relocation) -> None:
        symbol = relocation.symbol
        if symbol.binding and symbol.file is not section.file and symbol in self.link.cautions:
            place = self.places.describe(section, relocation.offset)
            self.link.warn(f"{place}: {self.link.cautions.pop(symbol)}")
        here, there = section.output, None if symbol.section is None else symbol.section.output
        if here is not None and there is not None and here is not there:
            for names in self.link.script.separate:
                if here.name in names and there.name in names:
                    self.fail(
                        section,
                        relocation,
                        f"prohibited reference to '{symbol.describe()}' in '{there.name}'",
                    )

    def report_undefined(self) -> None:
        self.link.recall_libraries(list(self.undefined))
        for symbol, uses in self.undefined.items():
            hidden = "hidden symbol " if symbol.other & 3 else ""
            shown = list(
                dict.fromkeys(
                    [self.places.describe(section, offset) for section, offset in uses[:20]]
                )
            )
            message = f"{shown[0]}: undefined reference to {hidden}'{symbol.describe()}'"
            self.link.report_undefined(message)
            for library in self.link.symbols.libraries:
                if library.is_indirect and symbol in library.symbols:
                    note = f"{library.name} defines it, but is not on the command line"
                    self.link.diagnostics.note(0, note)
            for place in shown[1:4]:
                self.link.diagnostics.note(0, f"{place}: also refers to it")
            self.advise(symbol.describe())

    def advise(self, name: str) -> None:
        from ourocc.base.standard_names import library_of

        option = library_of(name)
        if option:
            self.link.diagnostics.note(
                0, f"to link '{name}', put '{option}' after the files that use it"
            )
        elif name == "main":
            self.link.diagnostics.note(
                0, "a program needs a 'main'; to compile without linking, use '-c'"
            )
