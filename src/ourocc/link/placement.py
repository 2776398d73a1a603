"""Which output section each chunk goes to, and in what order."""

from __future__ import annotations

import os
from typing import Final, final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.link.inputs import relocations_of
from ourocc.link.model import Chunk, InputFile, InputSection, LinkError
from ourocc.link.script.tree import (
    DISCARD,
    Assignment,
    Command,
    Data,
    Description,
    Pattern,
    Selection,
)
from ourocc.link.state import Link

# An orphan follows the section of its own class, or else of the nearest class before it.
_NOTE: Final = 0
_CODE: Final = 1
_CONSTANT: Final = 2
_TLS_DATA: Final = 3
_TLS_ZEROS: Final = 4
_DATA: Final = 5
_ZEROS: Final = 6
_UNLOADED: Final = 7
_LEADERS: Final = {
    ".note.gnu.build-id": _NOTE,
    ".text": _CODE,
    ".rodata": _CONSTANT,
    ".tdata": _TLS_DATA,
    ".tbss": _TLS_ZEROS,
    ".data": _DATA,
    ".bss": _ZEROS,
}
_INHERITED_FLAGS: Final = elf.SHF_ALLOC | elf.SHF_WRITE | elf.SHF_EXECINSTR | elf.SHF_TLS
_UNANIMOUS_FLAGS: Final = (
    elf.SHF_MERGE | elf.SHF_STRINGS | elf.SHF_LINK_ORDER | elf.SHF_X86_64_LARGE
)


@final
class Rule:
    def __init__(
        self, description: Description, selection: Selection, pattern: Pattern, skipped: list[str]
    ) -> None:
        self.description = description
        self.selection = selection
        self.pattern = pattern
        self.skipped = skipped
        flags = selection.required_flags | selection.refused_flags
        self.is_by_name_alone = selection.files == "*" and not skipped and not flags

    def takes(self, chunk: Chunk) -> bool:
        selection, file = self.selection, chunk.file
        if self.is_by_name_alone:
            return True
        if (
            chunk.flags & (selection.required_flags | selection.refused_flags)
            != selection.required_flags
        ):
            return False
        if file is None:
            return selection.files == "*"
        return _is_file(selection.files, file) and not any(
            [_is_file(each, file) for each in self.skipped]
        )


def _is_file(text: str, file: InputFile) -> bool:
    archive, colon, member = text.partition(":")
    if colon:
        if not (Pattern(archive).matches(file.archive) if archive else not file.archive):
            return False
        return not member or Pattern(member).matches(file.name)
    pattern = Pattern(text)
    if pattern.matches(file.name) or (bool(file.archive) and pattern.matches(file.archive)):
        return True
    return pattern.is_exact and "/" not in text and os.path.basename(file.name) == text


@final
class Placer:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.apply_insertions()
        self.apply_constraints()
        self.rules = [
            Rule(description, selection, pattern, skipped)
            for description in link.script.descriptions()
            for selection in description.selections()
            for pattern, skipped in selection.patterns
        ]
        self.candidates: dict[str, list[Rule]] = {}
        self.orphans: list[Chunk] = []

    def apply_insertions(self) -> None:
        commands = self.link.script.commands
        for name, is_after, added in self.link.script.insertions:
            found = [each for each in self.link.script.descriptions() if each.section.name == name]
            if not found:
                raise LinkError(f"INSERT names the section '{name}', which the script lacks")
            index = commands.index(found[0]) + is_after
            commands[index:index] = added

    def apply_constraints(self) -> None:
        writable = {each.name for each in self.link.sections if each.flags & elf.SHF_WRITE}
        for description in self.link.script.descriptions():
            if description.constraint:
                patterns = [
                    each for selection in description.selections() for each, _ in selection.patterns
                ]
                is_writable = any([each.matches(name) for each in patterns for name in writable])
                if is_writable != (description.constraint == "ONLY_IF_RW"):
                    self.link.script.commands.remove(description)

    def match(self, chunk: Chunk) -> None:
        """Give a chunk to the first rule that takes it."""
        rules = self.candidates.get(chunk.name)
        if rules is None:
            rules = self.candidates[chunk.name] = []
            for rule in self.rules:
                if rule.pattern.matches(chunk.name):
                    rules.append(rule)
                    if rule.is_by_name_alone:
                        break
        for rule in rules:
            if not rule.takes(chunk):
                continue
            if rule.description.section.name == DISCARD:
                discard(chunk)
            elif self.own_key(chunk):
                break
            else:
                rule.selection.chunks.append(chunk)
                if rule.selection.is_kept and isinstance(chunk, InputSection):
                    chunk.is_kept = True
            return
        self.orphans.append(chunk)

    def own_key(self, chunk: Chunk) -> object:
        """With -r, a member of a group must stay apart from sections of the same name."""
        if self.link.options.is_relocatable and isinstance(chunk, InputSection):
            return chunk.group
        return None

    def place_orphans(self) -> None:
        link = self.link
        policy = link.options.last("orphan-handling", "place")
        homes: dict[tuple[str, object], Selection] = {}
        described = {each.section.name: each for each in link.script.descriptions()[::-1]}
        created: list[Description] = []
        for chunk in self.orphans:
            if policy == "discard":
                discard(chunk)
            if not chunk.is_live:
                continue
            name = ".bss" if chunk.name in ("COMMON", ".dynbss") else chunk.name
            apart = self.own_key(chunk)
            if link.options.is_relocatable and chunk.linked is not None and apart is None:
                apart = chunk.linked.name
            selection = homes.get((name, apart))
            if selection is None:
                selection = homes[name, apart] = Selection("", "*")
                description = described.get(name) if apart is None else None
                if description is None:
                    description = Description("", name)
                    description.is_orphan = True
                    created.append(description)
                description.commands.append(selection)
            selection.chunks.append(chunk)
            if (policy == "warn" or policy == "error") and chunk.size:
                message = f"orphan section {chunk.describe()} is placed in '{name}'"
                link.warn(message) if policy == "warn" else link.error(message)
        self.orphans = []
        for description in link.script.descriptions() + created:
            self.gather(description)
        self.insert(created)

    def gather(self, description: Description) -> None:
        """Put a section's chunks in order, and derive its type and flags from them."""
        section = description.section
        chunks: list[Chunk] = []
        for command in description.commands:
            if isinstance(command, Selection):
                command.chunks = [chunk for chunk in command.chunks if chunk.is_live]
                _sort(command, self.link.options.last("sort-section"))
                chunks += command.chunks
            elif isinstance(command, Data) and command.blob.size:
                chunks.append(command.blob)
        section.chunks = chunks
        section.kind, section.flags = elf.SHT_NOBITS, 0 if chunks else elf.SHF_ALLOC | elf.SHF_WRITE
        unanimous = _UNANIMOUS_FLAGS if chunks else 0
        inherited = _INHERITED_FLAGS
        if self.link.options.is_relocatable:
            inherited |= elf.SHF_GROUP | elf.SHF_GNU_RETAIN | elf.SHF_EXCLUDE
        section.entry_size = chunks[0].entry_size if chunks else 0
        for chunk in chunks:
            chunk.output = section
            section.flags |= chunk.flags & inherited
            section.alignment = max(section.alignment, chunk.alignment)
            unanimous &= chunk.flags
            if chunk.entry_size != section.entry_size:
                section.entry_size = 0
                unanimous &= ~(elf.SHF_MERGE | elf.SHF_STRINGS)
            if section.kind == elf.SHT_NOBITS:
                section.kind = chunk.kind
        section.flags |= unanimous
        if section.kind == elf.SHT_X86_64_UNWIND and section.is_allocated():
            section.kind = elf.SHT_PROGBITS
        if description.kind == "NOLOAD":
            section.kind = elf.SHT_NOBITS
        elif description.kind == "READONLY":
            section.flags &= ~elf.SHF_WRITE
        elif description.kind:
            section.flags &= ~elf.SHF_ALLOC

    def insert(self, orphans: list[Description]) -> None:
        commands = self.link.script.commands
        # The index of the last description of each class. A leader by name holds its place.
        last: dict[int, int] = {}
        led: set[int] = set()
        for index, command in enumerate(commands):
            if isinstance(command, Description) and command.section.name != DISCARD:
                section = command.section
                if command.is_overlaid:  # what followed it would lie within the overlay
                    continue
                rank = _LEADERS.get(section.name)
                if rank is not None:
                    last[rank] = index
                    led.add(rank)
                elif section.chunks and (command.is_orphan or _rank(command) not in led):
                    last[_rank(command)] = index
        before: dict[int, list[Command]] = {}
        for orphan in sorted(orphans, key=lambda orphan: int(_rank(orphan))):
            rank = _rank(orphan)
            earlier = [each for each in last if each <= rank]
            if rank == _UNLOADED or not last:
                at = len(commands)
            else:
                anchor = commands[last[max(earlier) if earlier else min(last)]]
                assert isinstance(anchor, Description)
                orphan.region, orphan.load_region = anchor.region, anchor.load_region
                at = _gap_after(commands, last[max(earlier) if earlier else min(last)])
            before.setdefault(at, []).append(orphan)
        for at in sorted(before, reverse=True):
            commands[at:at] = before[at]


def reverse_old_constructors(link: Link) -> None:
    """.ctors runs from last to first, and .init_array the other way. So too with destructors."""
    word = link.machine.format.word
    for description in link.script.descriptions():
        if description.section.name not in (".init_array", ".fini_array"):
            continue
        for chunk in description.section.chunks:
            if isinstance(chunk, InputSection) and chunk.name.startswith((".ctors", ".dtors")):
                if chunk.size % word:
                    raise LinkError(f"{chunk.describe()} is not a list of addresses")
                for relocation in relocations_of(chunk, link.machine):
                    within = relocation.offset % word
                    if within + relocation.howto.size > word:
                        raise LinkError(f"{chunk.describe()} is not a list of addresses")
                    relocation.offset = chunk.size - word - relocation.offset + 2 * within
                old = chunk.content()
                chunk.rewrite(
                    b"".join([old[at : at + word] for at in range(0, len(old), word)][::-1])
                )


def discard(chunk: Chunk) -> None:
    chunk.is_live = False
    if isinstance(chunk, InputSection):
        for dependent in chunk.dependents or []:
            if dependent.linked is chunk:
                dependent.is_live = False


def _gap_after(commands: list[Command], index: int) -> int:
    """Symbols that mark a section's end stay with it; a move of `.` belongs to the next."""
    for at in range(index + 1, len(commands)):
        command = commands[at]
        if isinstance(command, Description) or (
            isinstance(command, Assignment) and command.name == "."
        ):
            return at
    return len(commands)


def _rank(description: Description) -> i64:
    section = description.section
    if not section.is_allocated():
        return _UNLOADED
    has_zeros = section.kind == elf.SHT_NOBITS
    if section.flags & elf.SHF_TLS:
        return _TLS_ZEROS if has_zeros else _TLS_DATA
    if section.flags & elf.SHF_WRITE or has_zeros:
        return _ZEROS if has_zeros else _DATA
    if section.flags & elf.SHF_EXECINSTR:
        return _CODE
    return _NOTE if section.kind == elf.SHT_NOTE else _CONSTANT


def _sort(selection: Selection, default: str) -> None:
    chunks = selection.chunks
    keys = selection.sorts
    if not keys or keys == ["name"] or keys == ["alignment"]:  # --sort-section breaks ties
        keys = [*keys, default]
    for key in keys[::-1]:
        if key == "name":
            chunks.sort(key=lambda chunk: chunk.name)
        elif key == "alignment":
            chunks.sort(key=lambda chunk: -int(chunk.alignment))
        elif key == "priority":
            chunks.sort(key=lambda chunk: (_priority(chunk), chunk.name))
        elif key == "file":
            chunks.sort(key=lambda chunk: "" if chunk.file is None else chunk.file.describe())


def _priority(chunk: Chunk) -> int:
    digits = chunk.name.rpartition(".")[2]
    if not (digits.isascii() and digits.isdigit() and len(digits) < 10):
        return 65536
    return 65535 - int(digits) if chunk.name.startswith((".ctors", ".dtors")) else int(digits)
