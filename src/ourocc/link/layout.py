"""Addresses: run the script from top to bottom, again and again, until nothing changes.

A pass reads what later commands set from the pass before it, which is how a script may use a
symbol or a section's size before it is known.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import align_up, encode_name, signed
from ourocc.link.machine import little
from ourocc.link.model import DEFINED, SCRIPTED, Chunk, LinkError, OutputSection, Symbol
from ourocc.link.options import parse_number
from ourocc.link.script.evaluation import MASK, Evaluator, round_up
from ourocc.link.script.tree import (
    DISCARD,
    Assertion,
    Assignment,
    Command,
    Data,
    Description,
    Node,
    Region,
    Selection,
    flattened,
)
from ourocc.link.segments import check_segments, make_segments
from ourocc.link.state import Link

_MAX_PASSES: Final = 30
_MAX_SECTION_SIZE: Final = 1 << 60
_REGION_LETTERS: Final = {"w": elf.SHF_WRITE, "x": elf.SHF_EXECINSTR, "a": elf.SHF_ALLOC}


@final
class Layout:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.evaluator = Evaluator(link)
        self.originals: list[tuple[Symbol, Chunk | None, int]] = []  # that the script overrides
        self.values: list[int] = []  # all that a pass decided, to compare with the next
        self.cursors: dict[Region, int] = {}
        self.previous: OutputSection | None = None  # the last that takes memory
        self.segment_names: list[str] = []
        self.previous_region = ""
        self.thread_end = 0
        self.starts: dict[str, int] = {}  # from the command line
        for name in ("text", "data", "bss"):
            if link.options.last("T" + name):
                self.starts["." + name] = parse_number(
                    link.options.last("T" + name), 16, "-T" + name
                )
        for setting in link.options.values["section-start"]:
            name, _, address = setting.partition("=")
            self.starts[name] = parse_number(address, 16, "--section-start")
        for command in flattened(link.script.commands):
            symbol = (
                link.find(command.name)
                if isinstance(command, Assignment) and command.is_active
                else None
            )
            if isinstance(command, Assignment) and symbol is not None:
                self.evaluator.scripted.add(command.name)
                if not symbol.flags & SCRIPTED:
                    self.evaluator.predefined.add(command.name)
                    self.originals.append((symbol, symbol.section, symbol.value))

    def settle(self) -> None:
        link, evaluator = self.link, self.evaluator
        evaluator.sections = {
            each.section.name: each.section for each in link.script.descriptions()
        }
        _align_thread_block(link)
        for _ in range(_MAX_PASSES):
            before = self.values
            self.run()
            if self.values == before:
                return
        raise LinkError("the script's addresses depend on themselves and never settle")

    def check(self) -> None:
        """Report what is wrong with the final layout."""
        link = self.link
        for region, end in self.cursors.items():
            excess = (
                end - self.evaluator.number(region.origin) - self.evaluator.number(region.length)
            )
            if excess > 0:
                link.error(f"memory region '{region.name}' overflows by {excess} bytes")
        for fault in dict.fromkeys(self.evaluator.faults):
            link.error(fault)
        if link.options.is_relocatable:
            return
        limit = 1 << 8 * int(link.machine.format.word)
        placed = [each for each in link.outputs if each.takes_memory()]
        for section in placed:
            if (int(section.address) & MASK) + int(section.size) > limit:
                link.error(f"section '{section.name}' does not fit in the address space")
        if link.options.on("check-sections", True):
            overlaid = {each.section for each in link.script.descriptions() if each.is_overlaid}
            _check_overlaps(
                link, [(each.address, each) for each in placed if each not in overlaid], ""
            )
            loaded = [each for each in placed if each.kind != elf.SHT_NOBITS]
            if any([each.load_address != each.address for each in loaded]):
                _check_overlaps(
                    link, [(each.load_address, each) for each in loaded], " where they are loaded"
                )
        if not link.diagnostics.error_count:
            check_segments(link)

    def run(self) -> None:
        link, evaluator = self.link, self.evaluator
        format = link.machine.format
        size = format.header_size + format.segment_size * len(link.segments)
        evaluator.headers_size = max(evaluator.headers_size, size)
        evaluator.dot, evaluator.home, evaluator.is_relro = 0, None, False
        evaluator.faults, evaluator.assigned = [], set()
        self.values, self.cursors, self.previous = [evaluator.headers_size], {}, None
        self.segment_names, self.thread_end = [], 0
        for symbol, section, value in self.originals:
            symbol.section, symbol.value = section, value
        commands = link.script.commands
        link.outputs = []
        for index, command in enumerate(commands):
            if isinstance(command, Description):
                if command.section.name != DISCARD:
                    self.place(command)
                continue
            # Once `.` has been moved, it belongs to the section that comes next.
            if evaluator.home is None or (isinstance(command, Assignment) and command.name == "."):
                evaluator.home = _next_section(commands, index) or evaluator.home
            self.execute(command)
        for symbol, name in link.boundaries:
            bounded = evaluator.sections.get(name)
            if bounded is not None:
                symbol.section = bounded.origin
                symbol.value = bounded.address + (
                    bounded.size if symbol.name.startswith(b"__stop_") else 0
                )
        if not link.options.is_relocatable:
            make_segments(link, evaluator)
            self.values += [len(link.segments), link.header.address]

    def execute(self, command: Command) -> None:
        evaluator = self.evaluator
        evaluator.where = command.where
        if isinstance(command, Assertion):
            evaluator.value(command.condition)
        elif isinstance(command, Assignment) and command.is_active:
            value = evaluator.value(command.value)
            number, section = value.number, value.section
            if evaluator.is_inside and not value.is_address and evaluator.home is not None:
                section = evaluator.home  # a plain number here is an offset
                number = (number + int(section.address)) & MASK
            if command.name != ".":
                self.define(command, number, section)
            elif evaluator.is_inside and not 0 <= number - evaluator.dot < _MAX_SECTION_SIZE:
                evaluator.fault(f"'.' cannot move from {hex(evaluator.dot)} back to {hex(number)}")
            else:
                evaluator.dot = number

    def define(self, assignment: Assignment, number: int, section: OutputSection | None) -> None:
        symbol = self.link.symbols.intern(encode_name(assignment.name))
        symbol.state, symbol.value = DEFINED, signed(number)
        symbol.section = None if section is None else section.origin
        if assignment.value.operator == "name":  # another name for a symbol is of its type
            original = self.link.find(assignment.value.name)
            if original is not None:
                symbol.kind, symbol.other = original.kind, symbol.other & 3 | original.other & ~3
        self.evaluator.assigned.add(assignment.name)
        self.values.append(number)

    def place(self, description: Description) -> None:
        link, evaluator = self.link, self.evaluator
        section = description.section
        evaluator.where = description.where
        outer_dot, outer_home = evaluator.dot, evaluator.home
        alignment = int(section.alignment)
        forced = (
            0
            if description.input_alignment is None
            else self.alignment(description.input_alignment)
        )
        alignment = forced or alignment
        asked = 1 if description.alignment is None else self.alignment(description.alignment)
        section.alignment = alignment = max(alignment, asked)

        region = self.region(description.region, section) if section.is_allocated() else None
        has_address = description.address is not None or section.name in self.starts
        free = evaluator.dot if region is None else self.cursor(region)
        if not section.takes_memory():  # a .tbss goes on from the one before, as `.` does not
            free = max(free, self.thread_end)
        if section.name in self.starts:
            start = self.starts[section.name]
        elif description.address is not None:
            start = round_up(evaluator.number(description.address), asked)
        elif not section.is_allocated():
            start = 0
        else:
            start = round_up(free, alignment)
        evaluator.dot = start = 0 if link.options.is_relocatable else start & MASK
        section.address = signed(start)
        self.place_load_address(description, has_address, 0 if has_address else start - free)

        evaluator.home, evaluator.is_inside = section, True
        section.fills = (
            [] if description.fill is None else [(section.address, self.fill(description.fill))]
        )
        moves_dot = self.place_contents(description, forced)
        evaluator.is_inside = False
        section.size = size = min(evaluator.dot - start, _MAX_SECTION_SIZE)
        self.values += [start, size, section.load_address]

        if description.segments is not None:
            self.segment_names = description.segments
        section.segment_names = self.segment_names
        section.is_relro = evaluator.is_relro
        section.index = 0
        if size or (link.options.is_relocatable and section.chunks):
            link.outputs.append(section)
            section.index = len(link.outputs)
        if section.flags & elf.SHF_TLS and size:
            self.thread_end = evaluator.dot
        if not section.takes_memory() or not (size or moves_dot):
            evaluator.dot, evaluator.home = outer_dot, outer_home
            return
        self.previous = section
        if region is not None:
            if start < evaluator.number(region.origin):
                evaluator.fault(
                    f"section '{section.name}' starts before its region '{region.name}'"
                )
            self.cursors[region] = evaluator.dot
        loaded = self.region(description.load_region, None)
        if loaded is not None and loaded is not region and section.kind != elf.SHT_NOBITS:
            self.cursors[loaded] = (int(section.load_address) & MASK) + size

    def place_load_address(self, description: Description, has_address: bool, padding: int) -> None:
        section, previous = description.section, self.previous
        region = self.region(description.load_region, None)
        load = int(section.address)
        if description.load_address is not None:
            load = self.evaluator.number(description.load_address)
        elif region is not None and description.load_region != description.region:
            load = self.cursor(region)
            load = (
                load + padding if description.is_padded_alike else round_up(load, section.alignment)
            )
        elif previous is not None and section.is_allocated() and not has_address:
            if self.previous_region == description.region:
                load += int(previous.load_address) - int(previous.address)
        section.load_address = 0 if self.link.options.is_relocatable else signed(load)
        self.previous_region = description.region if section.chunks else self.previous_region

    def place_contents(self, description: Description, forced: i64) -> bool:
        """Returns whether a command moves `.` itself."""
        evaluator, section = self.evaluator, description.section
        section.chunks = []
        moves_dot = False
        for command in description.commands:
            if isinstance(command, Selection):
                start = address = signed(evaluator.dot)
                for chunk in command.chunks:
                    chunk.address = address = align_up(address, forced or chunk.alignment)
                    address += chunk.size
                    if address - start > _MAX_SECTION_SIZE:
                        raise LinkError(f"section '{section.name}' is too large")
                evaluator.dot += int(address - start)
                section.chunks += command.chunks
            elif isinstance(command, Data):
                blob = command.blob
                evaluator.where = command.where
                if blob.size:
                    blob.address = signed(evaluator.dot)
                    blob.fill(little(signed(evaluator.number(command.value)), blob.size))
                    evaluator.dot += int(blob.size)
                    section.chunks.append(blob)
                else:
                    section.fills.append((signed(evaluator.dot), self.fill(command.value)))
            else:
                moves_dot = moves_dot or (isinstance(command, Assignment) and command.name == ".")
                self.execute(command)
        return moves_dot

    def alignment(self, node: Node) -> int:
        alignment = max(1, self.evaluator.number(node))
        if alignment & (alignment - 1) or alignment > 1 << 32:
            self.evaluator.fault(f"alignment {alignment} is not a power of two up to 4 GiB")
            return 1
        return alignment

    def fill(self, node: Node) -> bytes:
        if node.operator == "number" and node.name:
            return node.number.to_bytes(
                max((len(node.name) + 1) // 2, (node.number.bit_length() + 7) // 8), "big"
            )
        return (self.evaluator.number(node) & 0xFFFFFFFF).to_bytes(4, "big")

    def cursor(self, region: Region) -> int:
        cursor = self.cursors.get(region)
        return self.evaluator.number(region.origin) if cursor is None else cursor

    def region(self, name: str, section: OutputSection | None) -> Region | None:
        """The region of that name, or else the first whose attributes suit the section."""
        regions = self.link.script.regions
        if name:
            if name not in regions:
                raise LinkError(f"{self.evaluator.where}: there is no memory region '{name}'")
            return regions[name]
        for region in regions.values() if section is not None else []:
            wanted, _, refused = region.attributes.partition("!")
            if (
                section is not None
                and _has_any(section, wanted or "a")
                and not _has_any(section, refused)
            ):
                if region.attributes:
                    return region
        return None


def _has_any(section: OutputSection, letters: str) -> bool:
    for letter in letters:
        if letter == "r" and not section.flags & elf.SHF_WRITE:
            return True
        if section.flags & _REGION_LETTERS.get(letter, 0) or (
            letter in "il" and section.kind != elf.SHT_NOBITS
        ):
            return True
    return False


def _next_section(commands: list[Command], index: int) -> OutputSection | None:
    for at in range(index, len(commands)):
        command = commands[at]
        if isinstance(command, Description) and command.section.is_allocated():
            if command.section.size or any([chunk.size for chunk in command.section.chunks]):
                return command.section
    return None


def _align_thread_block(link: Link) -> None:
    """The block's start must be as aligned as anything in it."""
    block = [
        each.section for each in link.script.descriptions() if each.section.flags & elf.SHF_TLS
    ]
    alignment = max([int(section.alignment) for section in block] or [1])
    for section in block:
        section.alignment = alignment
        if any([chunk.size for chunk in section.chunks]):
            break


def _check_overlaps(link: Link, starts: list[tuple[i64, OutputSection]], where: str) -> None:
    spans = [(int(start) & MASK, section) for start, section in starts]
    spans.sort(key=lambda span: span[0])
    for (start, section), (after, following) in zip(spans, spans[1:], strict=False):
        if start + int(section.size) > after:
            link.error(f"sections '{section.name}' and '{following.name}' overlap{where}")
