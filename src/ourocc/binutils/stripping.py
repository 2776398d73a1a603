"""Chooses the sections and the symbols that stay."""

from typing import Final

from ourocc.binutils.model import Image, Names, Section, Symbol, ToolError
from ourocc.binutils.request import Request
from ourocc.elf import constants as elf

LEVELS: Final = "strip-all strip-debug strip-unneeded only-keep-debug"


def symbol_names(request: Request, option: str) -> Names:
    return Names(request.values(option), request.has("wildcard"))


def remove_sections(image: Image, request: Request) -> None:
    level = request.choice(LEVELS)
    drops_debugging = level != "only-keep-debug" and (level != "" or request.has("discard-all"))
    only = Names(request.values("only-section"), True)
    removed = Names(request.values("remove-section"), True)
    kept = Names(request.values("keep-section"), True)
    unrelocated = Names(request.values("remove-relocations"), True)
    gone: set[Section] = set()
    for section in image.sections:
        follows_others = section.holds_link_relocations() or section.kind == elf.SHT_GROUP
        is_unwanted = not (only.is_empty or only.has(section.name) or follows_others)
        is_unwanted = is_unwanted or (drops_debugging and section.is_debugging())
        if (is_unwanted or removed.has(section.name)) and not kept.has(section.name):
            gone.add(section)
    for section in image.sections:
        target = section.target
        if section.holds_link_relocations() and target is not None:
            if target in gone or unrelocated.has(target.name):
                gone.add(section)
    _drop(image, gone)
    if level == "only-keep-debug":
        for section in image.sections:
            if section.is_allocated() and section.kind != elf.SHT_NOTE:
                if not kept.has(section.name):
                    section.kind, section.data = elf.SHT_NOBITS, b""


def _drop(image: Image, gone: set[Section]) -> None:
    """With the groups that this empties, and the symbols that it leaves nowhere."""
    for group in image.sections:
        if group.kind == elf.SHT_GROUP:
            group.members = [member for member in group.members if member not in gone]
            if group in gone:
                for member in group.members:
                    member.flags &= ~elf.SHF_GROUP
            elif not group.members:
                gone.add(group)
    image.sections = [section for section in image.sections if section not in gone]
    image.symbols = [each for each in image.symbols if each.section not in gone]


def remove_symbols(image: Image, request: Request) -> None:
    level, discards = request.choice(LEVELS), request.choice("discard-all discard-locals")
    kept, named = symbol_names(request, "keep-symbol"), symbol_names(request, "strip-symbol")
    named_if_unneeded = symbol_names(request, "strip-unneeded-symbol")
    keeps_files, selects_sections = request.has("keep-file-symbols"), request.has("only-section")
    if level == "strip-all":
        _remove_references(image, kept)
    used: set[Symbol | None] = set()
    for section in image.sections:
        used.add(section.signature)
        used.update([relocation.symbol for relocation in section.relocations])
    is_object = image.kind == elf.ET_REL
    staying: list[Symbol] = []
    for symbol in image.symbols:
        is_local = symbol.binding == elf.STB_LOCAL
        if symbol in used:
            stays = True
        elif level == "strip-all" or (selects_sections and symbol.section is None):
            stays = False
        elif is_object and (symbol.is_mapping(image.machine) or not is_local):
            stays = not symbol.is_undefined() or level != "strip-unneeded"
        elif level == "strip-unneeded":
            stays = False
        elif symbol.kind == elf.STT_FILE or symbol.kind == elf.STT_SECTION:
            stays = level != "strip-debug"
        elif is_local and discards:
            stays = discards == "discard-locals" and not symbol.name.startswith(".L")
        else:
            stays = True
        if kept.has(symbol.name) or (keeps_files and symbol.kind == elf.STT_FILE):
            stays = True
        elif named.has(symbol.name) and symbol.name:
            if symbol in used:
                raise ToolError(f"cannot strip '{symbol.name}': a relocation or a group names it")
            stays = False
        elif named_if_unneeded.has(symbol.name) and symbol not in used:
            stays = False
        if stays:
            staying.append(symbol)
    image.symbols = staying


def _remove_references(image: Image, kept: Names) -> None:
    """The relocations and the groups, but for those of the symbols that are kept."""
    gone: set[Section] = set()
    for section in image.sections:
        if section.holds_link_relocations():
            section.relocations = [
                each for each in section.relocations if each.symbol and kept.has(each.symbol.name)
            ]
            if not section.relocations:
                gone.add(section)
        elif section.signature is not None and not kept.has(section.signature.name):
            gone.add(section)
    _drop(image, gone)
