"""Puts a patch into a link.

A symbol that the patch defines is moved to the new code, with its aliases, and keeps all else. So
every reference follows it, and the old section is left for the collection of garbage.
"""

from typing import Final

from ourocc.elf import constants as elf
from ourocc.elf.reader import ElfFile, SymbolCursor
from ourocc.elf.records import decode_name
from ourocc.link.inputs import ObjectFile, SharedFile
from ourocc.link.model import DEFINED, REQUIRED, SHARED, Chunk, InputSection, Symbol, defined_at
from ourocc.link.state import Link
from ourocc.link.symbols import define
from ourocc.lto.merging import Place
from ourocc.lto.recompiling import DEBUG_INFO, Patch
from ourocc.lto.units import Program, is_definition

_MADE_BY_THE_LINKER: Final = b"_GLOBAL_OFFSET_TABLE_"


def _symbols_of(file: ElfFile) -> SymbolCursor:
    table = file.find(elf.SHT_SYMTAB)
    assert table is not None
    return SymbolCursor(file, table)


def missing_name(program: Program, patch: Patch) -> str:
    """One that the new code needs and the link lacks. To search for it could change the rest."""
    cursor = _symbols_of(ElfFile(patch.object))
    for index in range(cursor.first_global, cursor.count):
        cursor.read(index)
        name = decode_name(cursor.name)
        is_new = cursor.section == elf.SHN_UNDEF and name not in patch.places
        if is_new and not _can_be_had(program.usual_meaning(name)):
            return name
    return ""


def _can_be_had(symbol: Symbol) -> bool:
    """If an object needs it already, then the link either finds it or does without."""
    if symbol.state == DEFINED or symbol.flags & REQUIRED or symbol.name == _MADE_BY_THE_LINKER:
        return True
    file = symbol.file
    return symbol.state == SHARED and isinstance(file, SharedFile) and not file.is_indirect


def apply(link: Link, original: ObjectFile, patch: Patch) -> ObjectFile:
    """Returns the patch's object, which has the original's name for scripts and messages."""
    image, file = ElfFile(patch.object), ObjectFile(original.name)
    file.archive = original.archive
    sections = file.read_sections(image, link.machine)
    cursor = _symbols_of(image)
    file.first_global = cursor.first_global
    residents = _residents(original)
    successors: dict[Chunk, InputSection] = {}
    for index in range(cursor.count):
        cursor.read(index)
        section = sections[cursor.section] if cursor.section > 0 else None
        place = None if index < cursor.first_global else patch.places.get(decode_name(cursor.name))
        if index < cursor.first_global:
            symbol = Symbol(cursor.name)
            define(symbol, file, cursor, section)
        elif place is None:
            symbol = link.symbols.add_global(file, cursor, section)
        else:
            symbol = _symbol_at(link, place)
        old = symbol.section
        if place is not None and section is not None and old is not None:
            section.name, successors[old] = old.name, section
            old.flags &= ~elf.SHF_GNU_RETAIN
            for each in residents[old]:
                each.section, each.value, each.size = section, cursor.value, cursor.size
        file.symbols.append(symbol)
    # Each goes where its predecessor was, so the order of the output is kept.
    moved = set(successors.values())
    file.sections = [each for each in file.sections if each not in moved]
    before, original.sections = original.sections, []
    for own in before:
        original.sections += [own, successors[own]] if own in successors else [own]
    return file


def _residents(file: ObjectFile) -> dict[Chunk, list[Symbol]]:
    residents: dict[Chunk, list[Symbol]] = {}
    for symbol in file.symbols:
        if symbol.section is not None and symbol.value == 0 and is_definition(symbol):
            residents.setdefault(symbol.section, []).append(symbol)
    return residents


def _symbol_at(link: Link, place: Place) -> Symbol:
    file = link.objects[place[0]]
    if place[1] != DEBUG_INFO:
        return file.symbols[place[1]]
    section = next(each for each in file.sections if each.name == ".debug_info")
    return defined_at(b"", section, 0, elf.STT_SECTION)
