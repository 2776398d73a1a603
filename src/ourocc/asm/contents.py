"""After layout: turn each section into bytes, and each open fixup into a relocation."""

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.asm.expressions import constant_value, evaluate
from ourocc.asm.layout import computed_size
from ourocc.asm.machine import FAR, Machine
from ourocc.asm.sections import (
    BRANCH,
    LEB128,
    ORIGIN,
    SPACE,
    AssemblyError,
    Fixup,
    Fragment,
    Label,
    Relocation,
    Section,
    Subsection,
)
from ourocc.base.diagnostics import Diagnostics
from ourocc.dwarf.leb128 import encoded
from ourocc.elf.constants import SHF_MERGE, SHF_TLS, SHT_NOBITS, STB_LOCAL, STT_GNU_IFUNC, STT_TLS
from ourocc.elf.records import signed

_LARGE_FILL: Final = 4096  # a longer one is a piece of its own, and is never copied twice
_MAX_FILE_SECTION: Final = 1 << 32


def is_hidden_name(name: str) -> bool:
    return not name or name.startswith(".L")


@final
class ContentWriter:
    def __init__(self, machine: Machine, diagnostics: Diagnostics) -> None:
        self.machine = machine
        self.diagnostics = diagnostics
        self.unnamed: list[Label] = []  # temporaries that relocations name

    def write(self, section: Section) -> None:
        if section.kind != SHT_NOBITS and section.size > _MAX_FILE_SECTION:
            self.diagnostics.error(0, f"section '{section.name}' is larger than 4 GiB")
            return
        for subsection in section.subsections:
            for fixup in subsection.fixups:
                place = fixup.fragment
                assert place is not None
                try:
                    self.resolve(fixup, section, fixup.position + place.shift, subsection.content)
                except AssemblyError as error:
                    self.diagnostics.error(fixup.source, str(error))
            if section.kind == SHT_NOBITS:
                self.check_empty(subsection)
            else:
                self.splice(subsection)
        section.relocations.sort(key=lambda relocation: int(relocation.offset))

    def check_empty(self, subsection: Subsection) -> None:
        content = subsection.content.getvalue() + b"".join([f.fill for f in subsection.fragments])
        section = subsection.section
        if content.count(0) != len(content) or section.relocations:
            self.diagnostics.error(
                subsection.source, f"section '{section.name}' can hold nothing but zeros"
            )
        for fragment in subsection.fragments:
            try:
                self.check_size(fragment)
            except AssemblyError as error:
                self.diagnostics.error(fragment.source, str(error))

    def check_size(self, fragment: Fragment) -> None:
        if fragment.kind >= SPACE:
            size = computed_size(fragment, fragment.position + fragment.shift - fragment.size)
            if size < 0 and fragment.kind == ORIGIN:
                raise AssemblyError("'.org' cannot move backwards")

    def splice(self, subsection: Subsection) -> None:
        content = subsection.content.getvalue()
        pieces = subsection.section.pieces
        out = BytesWriter()
        done: i64 = 0
        for fragment in subsection.fragments:
            if fragment.size == 0 and fragment.kind < SPACE:
                continue
            if fragment.position > done:
                out.write(content[done : fragment.position])
                done = fragment.position
            try:
                if fragment.kind == BRANCH:
                    self.write_branch(fragment, out)
                elif fragment.size <= _LARGE_FILL:
                    out.write(self.filling(fragment))
                else:
                    pieces.append(out.getvalue())
                    pieces.append(self.filling(fragment))
                    out.truncate(0)
            except AssemblyError as error:
                self.diagnostics.error(fragment.source, str(error))
        pieces.append(out.getvalue())
        pieces.append(content[done:])

    def write_branch(self, branch: Fragment, out: BytesWriter) -> None:
        address = branch.position + branch.shift - branch.size
        target = branch.target
        start: i64 = len(out)
        distance = FAR if target is None else target.address() + branch.addend - address
        fixup = self.machine.write_branch(branch, distance, out)
        if fixup is not None:
            self.resolve(fixup, branch.section, address + fixup.position - start, out)

    def filling(self, fragment: Fragment) -> bytes:
        self.check_size(fragment)
        size, fill = fragment.size, fragment.fill
        if fragment.kind == LEB128:
            assert fragment.expression is not None
            return encoded(
                constant_value(fragment.expression, True) or 0, fragment.argument == 1, size
            )
        if not fill:
            return self.machine.padding(size, fragment.modifier)
        if fill == b"\0":
            return bytes(size)
        return bytes(size % len(fill)) + fill * (size // len(fill))

    def resolve(self, fixup: Fixup, section: Section, address: i64, out: BytesWriter) -> None:
        machine = self.machine
        expression = fixup.expression
        addend = fixup.addend
        symbol: Label | None
        if isinstance(expression, Label) and expression.definition is None:
            symbol = expression
        else:
            value = evaluate(expression, True)
            if value is None:
                raise AssemblyError("expression is too complex for a relocation")
            symbol = value.symbol
            addend = signed(value.addend + int(addend))
            minus = value.minus
            if minus is not None:
                place = minus.fragment
                if place is None or place.section is not section or fixup.is_relative:
                    self.leave_difference(fixup, section, address, symbol, minus, addend)
                    return
                fixup.is_relative = True
                addend += address - minus.address()

        if symbol is None:
            if not fixup.is_relative:
                machine.apply(fixup, addend, out)
                return
        else:
            place = symbol.fragment
            if place is not None and symbol.binding <= STB_LOCAL and symbol.kind != STT_GNU_IFUNC:
                home = place.section
                if home is section and fixup.is_relative and not machine.needs_linker(fixup):
                    machine.apply(fixup, symbol.address() + addend - address, out)
                    return
                # The linker finds a merged piece by the symbol, so an addend must stay apart.
                is_merged = home.flags & SHF_MERGE != 0
                if not (
                    (is_merged and (addend != 0 or fixup.is_relative))
                    or home.flags & SHF_TLS
                    or symbol.is_pinned
                    or machine.needs_symbol(fixup, is_merged)
                ):
                    addend += symbol.address()
                    symbol = home.symbol
            self.require(symbol, fixup)
        kind = machine.relocation(fixup, symbol)
        if not machine.format.has_addends:
            machine.apply(fixup, addend, out)
        section.relocations.append(Relocation(address, kind, symbol, addend))

    def leave_difference(
        self, fixup: Fixup, section: Section, at: i64, plus: Label | None, minus: Label, addend: i64
    ) -> None:
        kinds = self.machine.difference_relocations(fixup)
        if kinds is None or plus is None:
            what = f"'{minus.name}'" if minus.name else "a label"
            raise AssemblyError(f"cannot subtract {what}, which is not in this section")
        self.require(plus, fixup)
        self.require(minus, fixup)
        section.relocations.append(Relocation(at, kinds[0], plus, addend))
        section.relocations.append(Relocation(at, kinds[1], minus, 0))

    def require(self, symbol: Label, fixup: Fixup) -> None:
        if fixup.modifier and self.machine.is_thread_local(fixup.modifier):
            symbol.kind = STT_TLS
        if symbol.is_needed:
            return
        if symbol.fragment is None and symbol.binding < 0 and is_hidden_name(symbol.name):
            shown = symbol.name.partition("\x02")[0].removeprefix(".L") + "f"
            name = shown if "\x02" in symbol.name else symbol.name
            raise AssemblyError(f"local label '{name}' is not defined")
        symbol.is_needed = True
        if not symbol.name:
            self.unnamed.append(symbol)
