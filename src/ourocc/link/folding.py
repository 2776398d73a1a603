"""--icf: identical code folding. Of sections of code that do the same, only the first is kept.

Sections start out in classes by their own bytes. A class is then split wherever its members refer
to different classes, until none is. So functions that call each other in a ring are folded too.
"""

from __future__ import annotations

from typing import final

from ourocc.elf import constants as elf
from ourocc.link import model
from ourocc.link.inputs import relocations_of
from ourocc.link.model import InputSection, Relocation, Symbol
from ourocc.link.state import Link
from ourocc.link.unwinding import Unwinding


@final
class Folding:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.classes: dict[InputSection, int] = {}  # in the order of the output
        self.sizes: list[int] = []  # of each class
        self.targets: dict[InputSection, list[InputSection]] = {}
        self.survivors: dict[InputSection, InputSection] = {}

    def drop_copies(self, unwinding: Unwinding) -> None:
        """Symbols stay in the dropped sections for now, so that their unwinding entries go too."""
        link = self.link
        homes = self.candidates()
        frames = unwinding.descriptions()
        known: dict[tuple[object, ...], int] = {}
        for section, home in homes.items():
            self.targets[section] = []
            references = [
                self.reference(section, relocation, homes)
                for relocation in relocations_of(section, link.machine)
            ]
            key = (home, section.content(), tuple(frames.get(section, [])), tuple(references))
            number = self.classes[section] = known.setdefault(key, len(known))
            if number == len(self.sizes):
                self.sizes.append(0)
            self.sizes[number] += 1
        self.refine()
        firsts: dict[int, InputSection] = {}
        for section, number in self.classes.items():
            first = firsts.setdefault(number, section)
            if first is not section:
                section.is_live = False
                first.alignment = max(first.alignment, section.alignment)
                self.survivors[section] = first
                if link.options.on("print-icf-sections"):
                    link.diagnostics.note(
                        0, f"folding {section.describe()} into {first.describe()}"
                    )
        link.sections = [section for section in link.sections if section.is_live]

    def move_symbols(self) -> None:
        for symbols in [self.link.symbols.all, *[file.symbols for file in self.link.objects]]:
            for symbol in symbols:
                section = symbol.section
                if isinstance(section, InputSection) and section in self.survivors:
                    symbol.section = self.survivors[section]

    def candidates(self) -> dict[InputSection, object]:
        """Each with the part of the script that places it, which it must not leave."""
        pinned = self.with_known_addresses() if self.link.options.last("icf") == "safe" else set()
        homes: dict[InputSection, object] = {}
        for description in self.link.script.descriptions():
            for selection in description.selections():
                for chunk in selection.chunks:
                    if isinstance(chunk, InputSection) and _may_fold(chunk) and chunk not in pinned:
                        homes[chunk] = selection
        return homes

    def with_known_addresses(self) -> set[InputSection]:
        """Those whose address the program could compare."""
        link = self.link
        is_x86 = link.machine.format.machine in (elf.EM_386, elf.EM_X86_64)
        symbols = [symbol for symbol in link.symbols.all if symbol.flags & model.EXPORTED]
        for section in link.sections:
            if section.flags & elf.SHF_ALLOC and section.name != ".eh_frame":
                for relocation in relocations_of(section, link.machine):
                    if not _is_branch(section, relocation, is_x86):
                        symbols.append(relocation.symbol)
        return {each.section for each in symbols if isinstance(each.section, InputSection)}

    def reference(
        self, section: InputSection, relocation: Relocation, homes: dict[InputSection, object]
    ) -> tuple[object, ...]:
        """All that a relocation means, but for which candidate it leads to."""
        symbol, addend = relocation.symbol, relocation.addend
        home = symbol.section
        target: object = symbol
        if _is_only_a_place(symbol) and relocation.howto.target != model.SYMBOL_SIZE:
            if isinstance(home, InputSection) and home in homes:
                self.targets[section].append(home)
                target = symbol.value
            elif isinstance(home, InputSection) and home.pieces is not None:
                target, addend = home.pieces.home, home.pieces.moved(symbol.value + addend)
            elif symbol.binding == elf.STB_LOCAL:
                target = (home, symbol.value)
        return relocation.offset, relocation.howto, target, addend

    def refine(self) -> None:
        """Only the users of a section that has changed its class are looked at again."""
        classes, sizes = self.classes, self.sizes
        users: dict[InputSection, list[InputSection]] = {}
        for section, targets in self.targets.items():
            for target in targets:
                users.setdefault(target, []).append(section)
        pending = list(classes)
        while pending:
            parts: dict[int, dict[tuple[int, ...], list[InputSection]]] = {}
            for section in pending:
                if sizes[classes[section]] > 1:
                    key = tuple([classes[target] for target in self.targets[section]])
                    parts.setdefault(classes[section], {}).setdefault(key, []).append(section)
            moved: list[InputSection] = []
            for number, by_key in parts.items():
                leaving = sorted(by_key.values(), key=len)
                if sum([len(part) for part in leaving]) == sizes[number]:
                    leaving.pop()  # the largest part keeps the number
                for part in leaving:
                    for section in part:
                        classes[section] = len(sizes)
                    sizes[number] -= len(part)
                    sizes.append(len(part))
                    moved += part
            pending = list(dict.fromkeys([user for each in moved for user in users.get(each, [])]))


def _may_fold(section: InputSection) -> bool:
    """Not code that a script keeps, or that another section describes."""
    if not section.is_live or not section.size or section.is_kept:
        return False
    if any([each.linked is section for each in section.dependents or []]):
        return False
    is_code = section.flags & (elf.SHF_EXECINSTR | elf.SHF_WRITE) == elf.SHF_EXECINSTR
    return is_code and (section.name == ".text" or section.name.startswith(".text."))


def _is_only_a_place(symbol: Symbol) -> bool:
    """Whether nothing but its section and value says where it leads."""
    return not symbol.flags & (model.IMPORTED | model.SCRIPTED) and symbol.kind != elf.STT_GNU_IFUNC


def _is_branch(section: InputSection, relocation: Relocation, is_x86: bool) -> bool:
    if not section.flags & elf.SHF_EXECINSTR:
        return False
    howto, symbol, at = relocation.howto, relocation.symbol, relocation.offset
    if is_x86:  # no ModRM byte that comes before a relative address is the opcode of a branch
        is_conditional = section.byte(at - 2) == 0x0F and section.byte(at - 1) >> 4 == 8
        is_jump = section.byte(at - 1) == 0xE8 or section.byte(at - 1) == 0xE9 or is_conditional
        return is_jump and howto.base == model.PLACE
    is_own_label = symbol.section is section and symbol.kind == elf.STT_NOTYPE
    return howto.target == model.CALL or (is_own_label and symbol.binding == elf.STB_LOCAL)
