"""A linker script, parsed."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.elf.constants import SHF_ALLOC, SHT_PROGBITS
from ourocc.link.model import Blob, Chunk, OutputSection

DISCARD: Final = "/DISCARD/"


@final
class Node:
    """An expression: a number, a name, or an operator or function with its operands."""

    def __init__(
        self, operator: str, operands: list[Node], name: str = "", number: int = 0
    ) -> None:
        self.operator = operator
        self.operands = operands
        self.name = name
        self.number = number

    def symbols(self) -> list[str]:
        if self.operator == "name":
            return [] if self.name == "." else [self.name]
        return [name for operand in self.operands for name in operand.symbols()]


def number_node(value: int) -> Node:
    return Node("number", [], "", value)


@final
class Pattern:
    """A shell wildcard."""

    def __init__(self, text: str, is_literal: bool = False) -> None:
        self.text = text
        end = 0
        while end < len(text) and (is_literal or text[end] not in "*?[\\"):
            end += 1
        self.prefix = text[:end]
        self.is_exact = end == len(text)
        self.is_prefix = text[end:] == "*"

    def matches(self, name: str) -> bool:
        if self.is_exact:
            return name == self.text
        return name.startswith(self.prefix) and (self.is_prefix or _matches(self.text, name))


def _matches(pattern: str, name: str) -> bool:
    """Only the last `*` is ever retried, so this takes at most the product of the lengths."""
    at: i64 = 0
    index: i64 = 0
    star: i64 = -1
    resume: i64 = 0
    while index < len(name):
        if at < len(pattern) and pattern[at] == "*":
            at += 1
            star, resume = at, index
            continue
        after = _match_one(pattern, at, name[index]) if at < len(pattern) else -1
        if after >= 0:
            at, index = after, index + 1
        elif star < 0:
            return False
        else:
            resume += 1
            at, index = star, resume
    return not pattern[at:].strip("*")


def _match_one(pattern: str, at: i64, character: str) -> i64:
    """Where the pattern goes on, if its element at `at` takes `character`; or -1."""
    first = pattern[at]
    if first == "\\" and at + 1 < len(pattern):
        return at + 2 if pattern[at + 1] == character else -1
    close: i64 = pattern.find("]", at + 2) if first == "[" else -1
    if close < 0:
        return at + 1 if first == "?" or first == character else -1
    is_negated = pattern[at + 1] in "!^"
    index = at + 2 if is_negated else at + 1
    found = False
    while index < close:
        is_range = index + 2 < close and pattern[index + 1] == "-"
        found = found or pattern[index] <= character <= pattern[index + 2 if is_range else index]
        index += 3 if is_range else 1
    return close + 1 if found != is_negated else -1


class Command:
    def __init__(self, where: str) -> None:
        self.where = where  # the script and line

    def symbols(self) -> list[str]:
        """Those that its own expressions use."""
        return []


@final
class Assignment(Command):
    def __init__(self, where: str, name: str, value: Node) -> None:
        super().__init__(where)
        self.name = name
        self.value = value
        self.is_provided = False  # only if something wants the symbol and nothing defines it
        self.is_hidden = False
        self.is_active = True

    def symbols(self) -> list[str]:
        return self.value.symbols()


@final
class Assertion(Command):
    def __init__(self, where: str, condition: Node) -> None:
        super().__init__(where)
        self.condition = condition

    def symbols(self) -> list[str]:
        return self.condition.symbols()


@final
class Data(Command):
    """BYTE, SHORT, LONG or QUAD; with a size of 0, FILL."""

    def __init__(self, where: str, size: i64, value: Node) -> None:
        super().__init__(where)
        self.value = value
        self.blob = Blob("(data)", SHT_PROGBITS, SHF_ALLOC, 1)
        self.blob.size = size

    def symbols(self) -> list[str]:
        return self.value.symbols()


@final
class Selection(Command):
    """Input sections, as in `*(.text .text.*)`."""

    def __init__(self, where: str, files: str) -> None:
        super().__init__(where)
        self.files = files
        self.patterns: list[tuple[Pattern, list[str]]] = []  # each with the files that it skips
        self.required_flags: i64 = 0
        self.refused_flags: i64 = 0
        self.sorts: list[str] = []  # by file, name, alignment or priority; or none
        self.is_kept = False
        self.chunks: list[Chunk] = []


@final
class Description(Command):
    """An output section."""

    def __init__(self, where: str, name: str) -> None:
        super().__init__(where)
        self.section = OutputSection(name)
        self.commands: list[Command] = []
        self.address: Node | None = None
        self.load_address: Node | None = None
        self.alignment: Node | None = None
        self.input_alignment: Node | None = None
        self.fill: Node | None = None
        self.kind = ""  # NOLOAD, INFO, READONLY ...
        self.constraint = ""  # ONLY_IF_RO or ONLY_IF_RW
        self.region = ""
        self.load_region = ""
        self.segments: list[str] | None = None
        self.is_orphan = False
        self.is_overlaid = False
        self.is_padded_alike = False  # ALIGN_WITH_INPUT: where it is loaded, as where it runs

    def symbols(self) -> list[str]:
        nodes = [self.address, self.load_address, self.alignment]
        return [name for node in nodes if node is not None for name in node.symbols()]

    def selections(self) -> list[Selection]:
        return [command for command in self.commands if isinstance(command, Selection)]


@final
class Region:
    """An entry of MEMORY."""

    def __init__(self, name: str, attributes: str, origin: Node, length: Node) -> None:
        self.name = name
        self.attributes = attributes
        self.origin = origin
        self.length = length


@final
class SegmentDescription:
    """An entry of PHDRS."""

    def __init__(self, name: str, kind: i64) -> None:
        self.name = name
        self.kind = kind
        self.has_headers = False
        self.flags: Node | None = None
        self.load_address: Node | None = None


@final
class VersionNode:
    def __init__(self, name: str) -> None:
        self.name = name
        self.exported: list[Pattern] = []
        self.hidden: list[Pattern] = []
        self.parents: list[str] = []


@final
class Script:
    """All that the scripts of one link say."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.has_sections = False
        self.insertions: list[tuple[str, bool, list[Command]]] = []  # the section; if after it
        self.regions: dict[str, Region] = {}
        self.segments: list[SegmentDescription] = []
        self.versions: list[VersionNode] = []
        self.separate: list[list[str]] = []  # NOCROSSREFS
        self.entry = ""
        self.output = ""
        self.format = ""
        self.externs: list[str] = []
        self.directories: list[str] = []
        self.allocates_commons = False

    def descriptions(self) -> list[Description]:
        return [command for command in self.commands if isinstance(command, Description)]


def flattened(commands: list[Command]) -> list[Command]:
    """With each output section's own commands after it."""
    found: list[Command] = []
    for command in commands:
        found.append(command)
        if isinstance(command, Description):
            found += command.commands
    return found
