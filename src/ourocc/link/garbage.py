"""--gc-sections: keep only the sections that the entry point and the exports can reach."""

from __future__ import annotations

from typing import Final, final

from ourocc.elf import constants as elf
from ourocc.link.inputs import referenced_symbols
from ourocc.link.model import DEFINED, EXPORTED, InputSection, LinkError, Symbol
from ourocc.link.script.tree import flattened
from ourocc.link.state import Link

_ROOT_KINDS: Final = (elf.SHT_INIT_ARRAY, elf.SHT_FINI_ARRAY, elf.SHT_PREINIT_ARRAY, elf.SHT_NOTE)


def collect_garbage(link: Link, only: set[InputSection] | None) -> None:
    """If `only` some sections may go, every other keeps what it reaches."""
    options = link.options
    entry = options.last("entry") or link.script.entry
    names = [*options.values["undefined"], *options.values["require-defined"], *link.script.externs]
    if options.is_relocatable and not (entry or names or options.on("gc-keep-exported")):
        raise LinkError("--gc-sections with -r needs an entry point or -u")
    names += [entry, options.last("init", "_init"), options.last("fini", "_fini")]
    names += [name for command in flattened(link.script.commands) for name in command.symbols()]

    candidates = [
        section for section in link.sections if section.is_live and _is_collectable(section)
    ]
    for section in candidates:
        section.is_live = False
    marker = Marker(link, set(candidates))
    for section in candidates:
        is_root = section.kind in _ROOT_KINDS and section.group is None and section.linked is None
        is_root = is_root or (only is not None and section not in only)
        if is_root or section.is_kept or section.flags & elf.SHF_GNU_RETAIN:
            marker.mark(section)
    for name in names:
        symbol = link.find(name)
        if symbol is not None:
            marker.mark_symbol(symbol)
    keeps_visible = options.on("gc-keep-exported")
    for symbol in link.symbols.all:
        if symbol.flags & EXPORTED or (
            keeps_visible and symbol.state == DEFINED and symbol.other & 3 in (0, elf.STV_PROTECTED)
        ):
            marker.mark_symbol(symbol)
    marker.spread()
    if options.on("print-gc-sections") and only is None:
        for section in candidates:
            if not section.is_live and section.size:
                link.diagnostics.note(0, f"removing unused section {section.describe()}")


def _is_collectable(section: InputSection) -> bool:
    """Debugging sections stay, unless they belong to code. Unwinding entries go one by one."""
    if section.flags & elf.SHF_ALLOC:
        return section.name != ".eh_frame"
    group = section.group
    if group is not None:
        return any([member.flags & elf.SHF_ALLOC for member in group.members])
    return section.linked is not None


@final
class Marker:
    def __init__(self, link: Link, unreached: set[InputSection]) -> None:
        self.link = link
        self.unreached = unreached
        self.pending: list[InputSection] = []
        # A reference to __start_name or __stop_name keeps the sections called name.
        self.bounded: dict[Symbol, list[InputSection]] = {}
        if link.boundaries and not link.options.on("start-stop-gc"):
            by_name: dict[str, list[InputSection]] = {name: [] for _, name in link.boundaries}
            for section in link.sections:
                if section.name in by_name and section.linked is None:
                    by_name[section.name].append(section)
            self.bounded = {symbol: by_name[name] for symbol, name in link.boundaries}

    def mark(self, section: InputSection) -> None:
        if not section.is_live and section in self.unreached:
            section.is_live = True
            self.pending.append(section)

    def mark_symbol(self, symbol: Symbol) -> None:
        section = symbol.section
        if isinstance(section, InputSection):
            self.mark(section)
        elif section is not None and symbol in self.bounded:
            for each in self.bounded.pop(symbol):
                self.mark(each)

    def spread(self) -> None:
        while self.pending:
            section = self.pending.pop()
            if section.flags & elf.SHF_ALLOC:
                for symbol in referenced_symbols(section, self.link.machine):
                    self.mark_symbol(symbol)
            if section.needs is not None:
                for symbol in section.needs:
                    self.mark_symbol(symbol)
            if section.dependents is not None:
                for dependent in section.dependents:
                    self.mark(dependent)
