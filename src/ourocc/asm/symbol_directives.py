"""Directives that define symbols and choose sections."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.asm import data_directives
from ourocc.asm.layout import MAX_SIZE
from ourocc.asm.scanner import END, Scanner, is_digit
from ourocc.asm.section_names import section_attributes
from ourocc.asm.sections import UNBOUND, AssemblyError, Label
from ourocc.base.diagnostics import CompileError
from ourocc.elf import constants as elf

if TYPE_CHECKING:
    from ourocc.asm.parser import Parser

_ATTRIBUTES: Final = (".globl", ".global", ".weak", ".local", ".hidden", ".protected", ".internal")
_TYPE_ALIASES: Final = {
    "STT_FUNC": "function",
    "STT_OBJECT": "object",
    "STT_NOTYPE": "notype",
    "STT_TLS": "tls_object",
    "STT_COMMON": "common",
    "STT_GNU_IFUNC": "gnu_indirect_function",
    "0": "notype",
    "1": "object",
    "2": "function",
}


@final
class Version:
    """A `.symver`, which takes effect when it is known whether its symbol is defined."""

    def __init__(self, label: Label, name: str, original: str, source: i64) -> None:
        self.label = label
        self.name = name
        self.original = original  # what becomes of the plain name: local, hidden or remove
        self.source = source


def run(parser: Parser, name: str, scanner: Scanner) -> bool:
    streamer = parser.streamer
    if name in _ATTRIBUTES:
        while True:
            streamer.declare(scanner.label(), "globl" if name == ".global" else name[1:])
            if not scanner.take(",") or scanner.peek() == END:
                break
    elif name == ".type":
        label = scanner.label()
        scanner.take(",")
        kind = _type_name(scanner)
        streamer.declare(label, _TYPE_ALIASES.get(kind, kind))
    elif name == ".size":
        label = scanner.label()
        scanner.expect(",")
        label.size = scanner.expression()
    elif name in (".set", ".equ", ".equiv"):
        symbol = scanner.name()
        scanner.expect(",")
        assign(parser, symbol, name != ".equiv")
    elif name == ".comm" or name == ".lcomm":
        _common(parser, scanner, name == ".lcomm")
    elif name == ".weakref":
        label = scanner.label()
        scanner.expect(",")
        streamer.alias(label, scanner.label(), True)
    elif name == ".symver":
        label = scanner.label()
        scanner.expect(",")
        versioned = scanner.until(",")
        original = scanner.word() if scanner.take(",") else ""
        if "@" not in versioned or original not in ("", "local", "hidden", "remove"):
            raise AssemblyError("expected '.symver name, name@version[, local|hidden|remove]'")
        parser.versions.append(Version(label, versioned, original, parser.source))
    elif name == ".extern":
        scanner.rest()  # every undefined symbol is external
    else:
        return _section_directive(parser, name, scanner)
    return True


def _type_name(scanner: Scanner) -> str:
    if scanner.peek() in (ord("@"), ord("%"), ord("#")):
        scanner.index += 1
    return scanner.name()


def redefinable(parser: Parser, name: str) -> Label:
    """The label to define as `name`. Earlier uses of a `.set` keep the earlier value."""
    streamer = parser.streamer
    old = streamer.named(name)
    if old.definition is None:
        return old
    label = streamer.labels[name] = Label(name)
    label.binding, label.kind, label.visibility = old.binding, old.kind, old.visibility
    label.size = old.size
    old.name, old.binding = "", UNBOUND
    return label


def assign(parser: Parser, name: str, may_redefine: bool) -> None:
    if name == ".":
        data_directives.origin(parser, parser.scanner)
        return
    if not name:
        raise AssemblyError("expected a name before '='")
    value = parser.scanner.expression()
    if parser.scanner.modifier:
        raise AssemblyError("a symbol cannot stand for a relocation specifier")
    label = parser.streamer.named(name)
    if label.fragment is not None or (label.is_defined() and not may_redefine):
        raise AssemblyError(f"symbol '{name}' is already defined")
    parser.streamer.equate(redefinable(parser, name), value)


def _common(parser: Parser, scanner: Scanner, is_local: bool) -> None:
    label = scanner.label()
    scanner.expect(",")
    size = scanner.constant()
    if is_local:
        label.binding = elf.STB_LOCAL
        natural = min(8, 1 << max(0, size.bit_length() - 1))
    else:
        natural = 1 if label.binding == elf.STB_LOCAL else min(16, 1 << (size - 1).bit_length())
    alignment = scanner.optional_integer(0) or natural
    if not 0 <= size <= MAX_SIZE:
        raise AssemblyError(f"size {size} is out of range")
    if not 0 < alignment <= data_directives.MAX_ALIGNMENT or alignment & (alignment - 1):
        raise AssemblyError("alignment must be a power of two")
    if label.is_defined():
        raise AssemblyError(f"symbol '{label.name}' is already defined")
    parser.streamer.common(label, size, alignment)


def apply_versions(parser: Parser) -> None:
    streamer = parser.streamer
    for version in parser.versions:
        label = version.label
        if not label.is_defined():
            name = version.name.replace("@@@", "@")
            if "@@" in name:
                raise CompileError(version.source, f"default version '{name}' is not defined")
            label.name = name
        elif "@@@" in version.name or version.original == "remove":
            label.name = version.name.replace("@@@", "@@")
        else:
            alias = streamer.named(version.name)
            alias.binding, alias.visibility = label.binding, label.visibility
            streamer.alias(alias, label)
            if version.original:
                streamer.declare(label, version.original)


def _section_directive(parser: Parser, name: str, scanner: Scanner) -> bool:
    streamer = parser.streamer
    if name == ".text" or name == ".data" or name == ".bss" or name == ".subsection":
        section = streamer.out.section if name == ".subsection" else streamer.find_section(name)
        streamer.enter(section.subsection(0 if scanner.peek() == END else scanner.integer()))
    elif name == ".section" or name == ".pushsection":
        before = (streamer.out, streamer.previous)
        _section(parser, scanner, name == ".pushsection")
        if name == ".pushsection":
            parser.section_stack.append(before)
    elif name == ".popsection":
        if not parser.section_stack:
            raise AssemblyError("'.popsection' without '.pushsection'")
        streamer.out, streamer.previous = parser.section_stack.pop()
    elif name == ".previous":
        streamer.enter(streamer.previous)
    elif name == ".ident":
        comments = streamer.find_section(".comment", "MS", "", 1).subsection(0).content
        comments.write((b"" if len(comments) else b"\0") + scanner.string() + b"\0")
    else:
        return False
    return True


def _section(parser: Parser, scanner: Scanner, is_pushed: bool) -> None:
    streamer = parser.streamer
    name = scanner.until(",")
    if not name:
        raise scanner.unexpected("a section's name")
    flags = kind = group = unique = ""
    number: i64 = 0
    entry_size: i64 = 0
    linked: Label | None = None
    is_comdat = False
    has_more = scanner.take(",")
    if has_more and is_pushed and is_digit(scanner.peek()):
        number = scanner.integer()
        has_more = scanner.take(",")
    if has_more:
        flags = scanner.string_text()
        has_more = scanner.take(",")
    if has_more and scanner.peek() in (ord("@"), ord("%"), ord('"')):
        if scanner.peek() != ord('"') and is_digit(scanner.at(scanner.index + 1)):
            scanner.index += 1
            kind = str(scanner.integer())
        else:
            kind = _type_name(scanner)
        has_more = scanner.take(",")
    if "M" in flags:
        if not has_more:
            raise AssemblyError("a section with flag M needs an entry size")
        entry_size = scanner.integer()
        has_more = scanner.take(",")
    if has_more and "o" in flags:
        target = scanner.symbol(scanner.name())
        linked = target if isinstance(target, Label) else None
        has_more = scanner.take(",")
    if "G" in flags:
        group = scanner.until(",")
        if not group:
            raise AssemblyError("a section with flag G needs a group's name")
        has_more = scanner.take(",")
    elif "?" in flags:
        group, is_comdat = streamer.out.section.group, streamer.out.section.is_comdat
    while has_more:
        word = scanner.word()
        if word == "comdat" and group:
            is_comdat = True
        elif word == "unique" and scanner.take(","):
            unique = str(scanner.integer())
        else:
            raise AssemblyError(f"unexpected '{word}{scanner.rest()}' in a section directive")
        has_more = scanner.take(",")

    flags = flags.replace("?", "")
    known = len(streamer.sections)
    unique += "R" if "R" in flags else ""  # a retained section is apart from its namesake
    section = streamer.find_section(name, flags, kind, entry_size, group, linked, unique)
    if len(streamer.sections) > known:
        section.is_comdat = is_comdat
    elif flags and section_attributes(name, flags, kind)[1] & ~section.flags:
        parser.warn(f"section '{name}' keeps the flags that it was first given")
    streamer.enter(section.subsection(number))
