"""The symbol table and section list of a relocatable ELF file."""

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.asm.contents import is_hidden_name
from ourocc.asm.expressions import constant_value, evaluate
from ourocc.asm.machine import Machine
from ourocc.asm.sections import UNBOUND, AssemblyError, Label, Section
from ourocc.elf import constants as elf
from ourocc.elf.records import (
    ABSOLUTE,
    COMMON,
    FileImage,
    SectionHeader,
    StringTable,
    SymbolTable,
    encode_name,
    put32,
    signed,
)


def write_object(
    machine: Machine, sections: list[Section], labels: list[Label], unit_name: str, compresses: bool
) -> bytes:
    format = machine.format
    image = FileImage(format, elf.ET_REL)
    image.flags = machine.elf_flags

    # Groups come first, and a section's relocations straight after it.
    groups: dict[str, list[Section]] = {}
    for section in sections:
        if section.group:
            groups.setdefault(section.group, []).append(section)
    count: i64 = len(groups) + 1
    for section in sections:
        section.index = count
        count += 2 if section.relocations else 1
        if section.flags & elf.SHF_GNU_RETAIN:
            image.os_abi = elf.ELFOSABI_GNU

    symbols = SymbolTable(format, StringTable())
    if unit_name:
        symbols.add(symbols.names.append(encode_name(unit_name)), elf.STT_FILE, 0, ABSOLUTE, 0, 0)
    for section in sections:
        if section.symbol.is_needed:
            section.symbol.index = symbols.add(0, elf.STT_SECTION, 0, section.index, 0, 0)
    signatures = _add_symbols(symbols, labels, groups, image)

    for number, members in enumerate(groups.values()):
        header = SectionHeader(".group", elf.SHT_GROUP, 0, 4)
        header.link, header.info, header.entry_size = count, signatures[number], 4
        header.add(_group_content(members))
        image.sections.append(header)
    for section in sections:
        image.sections.append(_header(section))
        if compresses and section.name.startswith(".debug") and not section.flags & elf.SHF_ALLOC:
            image.sections[-1].compress(format.word)
        if section.relocations:
            image.sections.append(_relocations(section, machine, count))
    image.sections.extend(symbols.sections(count))
    return b"".join(image.pieces())


def _add_symbols(
    symbols: SymbolTable, labels: list[Label], groups: dict[str, list[Section]], image: FileImage
) -> list[int]:
    """Returns the symbol that names each group."""
    signatures: dict[str, Label] = {}
    exported: list[Label] = []
    for label in labels:
        if groups and label.name in groups and (label.is_defined() or label.is_needed):
            signatures[label.name] = label
            label.is_needed = True
        if label.binding == UNBOUND:
            if label.is_defined():
                label.binding = elf.STB_LOCAL
            elif label.is_needed or label.common_alignment or label.visibility:
                label.binding = elf.STB_GLOBAL
            else:
                continue
        if label.kind == elf.STT_GNU_IFUNC or label.binding == elf.STB_GNU_UNIQUE:
            image.os_abi = elf.ELFOSABI_GNU
        if label.binding != elf.STB_LOCAL or (label.is_needed and not label.is_defined()):
            exported.append(label)
        elif label.is_defined():
            if label.is_needed or label.is_pinned or not is_hidden_name(label.name):
                _add_symbol(symbols, label)
    for number, name in enumerate(groups):
        if name not in signatures:
            signatures[name] = label = Label(name)
            label.index = symbols.add(
                symbols.names.append(encode_name(name)), 0, 0, number + 1, 0, 0
            )
    for label in exported:
        if label.binding == elf.STB_LOCAL:
            label.binding = elf.STB_GLOBAL
        if label.binding != elf.STB_WEAK or label.is_needed or label.is_defined():
            _add_symbol(symbols, label)
    return [signatures[name].index for name in groups]


def _add_symbol(symbols: SymbolTable, label: Label) -> None:
    section: i64 = elf.SHN_UNDEF
    value: i64 = 0
    kind = label.kind
    place = label.fragment
    if place is not None:
        section, value = place.section.index, label.address()
        if place.section.flags & elf.SHF_TLS:
            kind = elf.STT_TLS
    elif label.definition is not None:
        result = evaluate(label.definition, True)
        if result is None or not result.is_constant():
            return  # another name for a register or for an undefined symbol
        section, value = ABSOLUTE, signed(result.addend)
    elif label.common_alignment:
        section, value = COMMON, label.common_alignment
    size = 0 if label.size is None else constant_value(label.size, True)
    if size is None:
        raise AssemblyError(f"the size of '{label.name}' does not reduce to a constant")
    name = symbols.names.append(encode_name(label.name))
    info = label.binding << 4 | kind
    label.index = symbols.add(name, info, label.visibility, section, value, signed(size))


def _group_content(members: list[Section]) -> bytes:
    out = BytesWriter()
    put32(out, elf.GRP_COMDAT if members[0].is_comdat else 0)
    for member in members:
        put32(out, member.index)
        if member.relocations:
            put32(out, member.index + 1)
    return out.getvalue()


def _header(section: Section) -> SectionHeader:
    header = SectionHeader(section.name, section.kind, section.flags, section.alignment)
    header.pieces, header.size, header.entry_size = section.pieces, section.size, section.entry_size
    linked = section.linked
    if linked is not None:
        if linked.fragment is None:
            raise AssemblyError(f"'{section.name}' is linked to the undefined '{linked.name}'")
        header.link = linked.fragment.section.index
    return header


def _relocations(section: Section, machine: Machine, symbol_table: i64) -> SectionHeader:
    format = machine.format
    out = BytesWriter()
    for relocation in section.relocations:
        label = relocation.label
        index = 0 if label is None else label.index
        format.relocation(out, relocation.offset, relocation.kind, index, relocation.addend)
    flags = elf.SHF_INFO_LINK | section.flags & elf.SHF_GROUP
    name = format.relocation_prefix + section.name
    header = SectionHeader(name, format.relocation_kind, flags, format.word)
    header.link, header.info = symbol_table, section.index
    header.entry_size = format.relocation_size
    header.add(out.getvalue())
    return header
