"""Renames symbols, changes their bindings, and adds them."""

from typing import Final

from ourocc.binutils.model import Image, Symbol, ToolError, number
from ourocc.binutils.request import Request
from ourocc.binutils.stripping import symbol_names
from ourocc.elf import constants as elf
from ourocc.elf.records import ABSOLUTE, unsigned

_BINDINGS: Final = {"local": elf.STB_LOCAL, "global": elf.STB_GLOBAL, "weak": elf.STB_WEAK}
_KINDS: Final = {"function": elf.STT_FUNC, "object": elf.STT_OBJECT, "file": elf.STT_FILE}


def rename_symbols(image: Image, request: Request) -> None:
    names: dict[str, str] = {}
    for old, new in request.assignments("redefine-sym"):
        if names.setdefault(old, new) != new:
            raise ToolError(f"symbol '{old}' is redefined twice")
    prefix = request.last("prefix-symbols")
    for symbol in image.symbols:
        if symbol.name:
            symbol.name = prefix + names.get(symbol.name, symbol.name)


def rebind_symbols(image: Image, request: Request) -> None:
    local, weak = symbol_names(request, "localize-symbol"), symbol_names(request, "weaken-symbol")
    exported = symbol_names(request, "keep-global-symbol")
    made_global = symbol_names(request, "globalize-symbol")
    weakens_all, localises_hidden = request.has("weaken"), request.has("localize-hidden")
    for symbol in image.symbols:
        name = symbol.name
        if symbol.binding == elf.STB_LOCAL:
            if made_global.has(name) and symbol.kind not in (elf.STT_FILE, elf.STT_SECTION):
                symbol.binding = elf.STB_GLOBAL
            continue
        if (weakens_all or weak.has(name)) and not symbol.is_common():
            symbol.binding = elf.STB_WEAK
        if symbol.is_undefined() or symbol.is_common():
            continue
        is_hidden = localises_hidden and symbol.other & 3 in (elf.STV_HIDDEN, elf.STV_INTERNAL)
        if is_hidden or local.has(name) or not (exported.is_empty or exported.has(name)):
            symbol.binding = elf.STB_LOCAL


def add_symbols(image: Image, request: Request) -> None:
    for name, text in request.assignments("add-symbol"):
        words = text.split(",")
        place, _, value = words[0].rpartition(":")
        section = image.named(place) if place else None
        base = 0 if section is None or image.kind == elf.ET_REL else section.address
        binding = elf.STB_LOCAL if words[1:] else elf.STB_GLOBAL
        symbol = Symbol(name, binding, section, unsigned(base + number(value)))
        symbol.special = ABSOLUTE if section is None else 0
        for flag in words[1:]:
            if flag not in _BINDINGS and flag not in _KINDS:
                raise ToolError(f"the symbol flag '{flag}' is not supported")
            symbol.binding = _BINDINGS.get(flag, symbol.binding)
            symbol.kind = _KINDS.get(flag, symbol.kind)
        image.symbols.append(symbol)
