"""Input sections that speak to the linker, and are not simply copied."""

from __future__ import annotations

import os
from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.base.host import digest
from ourocc.elf import constants as elf
from ourocc.elf.reader import get32
from ourocc.elf.records import align_up, decode_name, encode_name, put, put32
from ourocc.link.inputs import ObjectFile
from ourocc.link.model import REFERENCED, Blob, InputSection, LinkError
from ourocc.link.options import Options
from ourocc.link.state import Link

_BUILD_ID: Final = 3
_PACKAGE: Final = 0xCAFE1A7E
_X86_NEEDS: Final = 0xC0008000  # the first of the properties that the whole has if any part does
_NOTE_HEADER_SIZE: Final = 16
_HASH_SIZES: Final = {"sha1": 20, "md5": 16, "uuid": 16, "fast": 8, "tree": 20}


def collect_sections(link: Link) -> None:
    """Fill `link.sections` with those that may reach the output."""
    options = link.options
    is_final = not options.is_relocatable
    strips = options.on("strip-debug") or options.on("strip-all")
    features: i64 = -1 if link.objects else 0
    attributes: InputSection | None = None
    stack_users: list[str] = []
    needs: dict[int, int] = {}
    for file in link.objects:
        own: i64 = 0
        for section in file.sections:
            name = section.name
            if not section.is_live:
                continue
            if section.flags & elf.SHF_ALLOC and section.kind != elf.SHT_NOTE:
                section.is_live = not (is_final and section.flags & elf.SHF_EXCLUDE)
            elif name == ".note.gnu.property":
                own, section.is_live = own | _read_properties(link, section, needs), False
            elif name == ".note.GNU-stack" and (is_final or "execstack" in options.switches):
                section.is_live = False
                if section.flags & elf.SHF_EXECINSTR:
                    stack_users.append(file.describe())
            elif section.kind == elf.SHT_RISCV_ATTRIBUTES:
                # One file's stand for all: the longest names the most extensions.
                section.is_live = False
                attributes = (
                    section if attributes is None or section.size > attributes.size else attributes
                )
            elif is_final and name.startswith(".gnu.warning"):
                section.is_live = False
                _warn_of_use(link, file, section)
            elif (is_final and section.flags & elf.SHF_EXCLUDE) or (
                strips and name.startswith((".debug", ".stab"))
            ):
                section.is_live = False
            elif name == ".note.gnu.build-id" and options.build_id:
                section.is_live = False
            if section.is_live:
                link.sections.append(section)
        features &= own
        if options.on("force-bti") and not own & 1:
            link.warn(f"{file.describe()} does not mark its branch targets, as -z force-bti needs")
    if attributes is not None:
        attributes.is_live = True
        link.sections.append(attributes)
    _settle_stack(link, stack_users)
    forced = int(options.on("ibt")) | int(options.on("shstk")) << 1
    if forced and link.machine.format.machine not in (elf.EM_386, elf.EM_X86_64):
        raise LinkError("'-z ibt' and '-z shstk' are only for x86")
    if options.on("force-bti") and link.machine.format.machine != elf.EM_AARCH64:
        raise LinkError("'-z force-bti' is only for AArch64")
    features = link.machine.use_features(features | forced | options.on("force-bti"))
    _add_properties(link, {**needs, link.machine.feature_property: features})
    if options.last("package-metadata"):
        link.synthetic.append(_package_note(options.last("package-metadata")))


def _add_properties(link: Link, properties: dict[int, int]) -> None:
    word, out = link.machine.format.word, BytesWriter()
    for kind, bits in sorted(properties.items()):
        if bits:
            put32(out, kind)
            put32(out, 4)
            put(out, bits, word)
    if len(out):
        note = _note(".note.gnu.property", elf.NT_GNU_PROPERTY_TYPE_0, out.getvalue(), word)
        link.synthetic.append(note)


def _package_note(text: str) -> Blob:
    """What systemd reads from a core dump."""
    import json

    try:
        json.loads(text)
    except (ValueError, RecursionError):
        raise LinkError("the value of --package-metadata is not JSON") from None
    content = encode_name(text) + b"\0"
    return _note(".note.package", _PACKAGE, content + bytes(-len(content) & 3), 4, b"FDO\0")


def _settle_stack(link: Link, users: list[str]) -> None:
    """`users` are the objects that ask for an executable stack."""
    options = link.options
    is_told = "execstack" in options.switches
    link.has_executable_stack = options.on("execstack", bool(users))
    if options.is_relocatable:
        if is_told:
            flags = elf.SHF_EXECINSTR if link.has_executable_stack else 0
            link.sections.append(InputSection(".note.GNU-stack", elf.SHT_PROGBITS, flags, 1, b""))
    elif link.has_executable_stack and options.on("warn-execstack", not is_told):
        cause = "-z execstack" if is_told else users[0]
        link.caution("error-execstack", f"{cause} makes the stack executable")


def _warn_of_use(link: Link, owner: ObjectFile, section: InputSection) -> None:
    """The C library marks functions such as gets with a message for whoever links them."""
    message = decode_name(section.content().partition(b"\0")[0])
    name = section.name.removeprefix(".gnu.warning").removeprefix(".")
    symbol = link.find(name)
    if not name:
        link.warn(f"{owner.describe()}: {message}")
    elif symbol is not None and symbol.flags & REFERENCED:
        link.cautions[symbol] = message


def _read_properties(link: Link, section: InputSection, needs: dict[int, int]) -> i64:
    """Returns the features that it suits. What it needs is added to `needs`."""
    is_x86 = link.machine.format.machine in (elf.EM_386, elf.EM_X86_64)
    data = section.content()
    word = link.machine.format.word
    found: i64 = 0
    at: i64 = 0
    while at + _NOTE_HEADER_SIZE <= len(data):
        end = at + _NOTE_HEADER_SIZE + get32(data, at + 4)
        is_properties = get32(data, at + 8) == elf.NT_GNU_PROPERTY_TYPE_0
        at += _NOTE_HEADER_SIZE
        while is_properties and at + 12 <= min(end, len(data)):
            kind = get32(data, at)
            if kind == link.machine.feature_property:
                found |= get32(data, at + 8)
            elif is_x86 and kind >> 15 == _X86_NEEDS >> 15:
                needs[kind] = needs.get(kind, 0) | get32(data, at + 8)
            at += 8 + align_up(get32(data, at + 4), word)
        at = align_up(end, word)
    return found


def _note(
    name: str, kind: i64, description: bytes, alignment: i64, owner: bytes = b"GNU\0"
) -> Blob:
    out = BytesWriter()
    put32(out, 4)
    put32(out, len(description))
    put32(out, kind)
    note = Blob(name, elf.SHT_NOTE, elf.SHF_ALLOC, alignment)
    note.fill(out.getvalue() + owner + description + bytes(-len(description) & 3))
    return note


def build_id_note(options: Options) -> Blob | None:
    """A hash starts as zeros, and is filled in when the rest of the file is known."""
    style = options.build_id
    if not style:
        return None
    try:
        if style not in _HASH_SIZES and not style.startswith("0x"):
            raise ValueError
        given = (
            bytes(_HASH_SIZES[style])
            if style in _HASH_SIZES
            else bytes.fromhex(style[2:].replace("-", "").replace(":", ""))
        )
    except ValueError:
        raise LinkError(f"unknown --build-id style '{style}'") from None
    return _note(".note.gnu.build-id", _BUILD_ID, given, 4)


def stamp_build_id(options: Options, note: Blob, pieces: list[bytes]) -> None:
    """Every hash is BLAKE2, cut to the style's length: an identifier need only be unique."""
    size = _HASH_SIZES.get(options.build_id)
    if size is None:
        return
    stamp = os.urandom(size) if options.build_id == "uuid" else digest(pieces, size)
    for index, piece in enumerate(pieces):
        if piece is note.data:
            pieces[index] = piece[:_NOTE_HEADER_SIZE] + stamp
