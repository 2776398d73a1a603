"""Reads the bodies of a plan into one module.

Two names are one symbol just if the linker has made them so. Whatever is not compiled again stays
in its object, statics and literals too, and the patch is bound to it there: so nothing that has
an address is ever made twice.
"""

from __future__ import annotations

from typing import Final, final

from ourocc.analysis.call_graph import references_of
from ourocc.analysis.references import find_references
from ourocc.base.source import Sources
from ourocc.dwarf import constants as dw
from ourocc.elf import constants as elf
from ourocc.ir import symbols
from ourocc.ir.debug import Entry, SourceUnit
from ourocc.ir.symbols import Module, Symbol
from ourocc.ir.text.excerpts import Origin, RecordReader
from ourocc.ir.types import integer_of_size
from ourocc.link import model
from ourocc.lto.planning import Plan
from ourocc.lto.recording import EFFECTS
from ourocc.lto.section import Unusable
from ourocc.lto.units import Program, Unit

Place = tuple[int, int]  # an object's position in the link, and an index in its symbol table

# What the optimiser may rely on only if every declaration says so, and must heed if any does.
_PROMISES: Final = EFFECTS | symbols.RETURNS_FRESH_MEMORY | symbols.LIBRARY | symbols.READ_ONLY
_CAUTIONS: Final = (
    symbols.RETURNS_TWICE
    | symbols.NEVER_INLINE
    | symbols.OPAQUE
    | symbols.NO_PLT
    | symbols.RETURNS_BY_JUMP
    | symbols.MAY_BE_NULL
    | symbols.COMMON
)
# These have had their effect within their own file.
_SPENT: Final = symbols.ALWAYS_INLINE | symbols.INLINE_ONLY


@final
class _Import(Origin):
    def __init__(self, merger: Merger, unit: Unit) -> None:
        super().__init__(unit.options, unit.paths_from(merger.home.directory))
        self.merger = merger
        self.unit = unit
        self.symbols: dict[str, Symbol] = {}
        self.names: dict[Symbol, str] = {}
        self.declared: set[Symbol] = set()
        self.reader = RecordReader(merger.module, self)

    def record(self, number: int) -> str:
        return self.unit.stored.record(number, self.merger.program.pages)

    def shared(self, number: int) -> str:
        return self.record(self.unit.first_shared + number)

    def symbol(self, name: str) -> Symbol:
        symbol = self.symbols.get(name)
        if symbol is None:
            symbol = self.symbols[name] = self.merger.symbol_for(self, name)
            if name in self.unit.declarations and self.names.setdefault(symbol, name) != name:
                raise Unusable(f"'{name}' and '{self.names[symbol]}' are one symbol")  # by --wrap
        return symbol

    def declaration(self, name: str, with_data: bool) -> Symbol:
        return self.reader.declaration(self.unit.declarations[name], with_data)


@final
class Merger:
    def __init__(self, program: Program, plan: Plan, sources: Sources) -> None:
        self.program = program
        self.plan = plan
        self.sources = sources
        self.home = home = plan.unit
        self.module = module = Module(integer_of_size(program.link.machine.format.word))
        module.options, module.path, module.is_patchable = home.options, home.path, True
        module.has_c_library, module.has_c99_library = home.libraries
        module.reserved_registers = home.reserved_registers
        if self.is_debugged(home):
            module.source = SourceUnit(Entry(dw.TAG_COMPILE_UNIT))
            module.source.directory = home.directory
        self.imports: dict[Unit, _Import] = {}
        self.by_target: dict[model.Symbol, Symbol] = {}
        self.targets: dict[Symbol, model.Symbol] = {}
        self.places: dict[str, Place] = {}  # what the module's names are to be bound to
        self.described: dict[Symbol, None] = {}
        self.tables: dict[Symbol, list[Symbol]] = {}  # for each function that may be replaced

    def is_debugged(self, unit: Unit) -> bool:
        """Not if the information is stripped, from the object or by this link."""
        sections = self.program.file_of(unit).sections
        return bool(unit.paths) and any([s.name == ".debug_info" and s.is_live for s in sections])

    def importing(self, unit: Unit) -> _Import:
        if unit not in self.imports:
            self.imports[unit] = _Import(self, unit)
        return self.imports[unit]

    def read(self) -> None:
        home = self.importing(self.home)
        mentions: list[tuple[_Import, Symbol]] = []
        for unit, bodies in self.plan.bodies.items():
            origin = self.importing(unit)
            is_debugged = self.module.source is not None and self.is_debugged(unit)
            records = [outline.record for outline in bodies.values()]
            for function in origin.reader.functions(records, self.sources if is_debugged else None):
                function.symbol.options = function.symbol.options or unit.options
                self.declare(origin, function.symbol)
                find_references(function)
                mentions += [(origin, each) for each in function.references + function.labels]
        for name in self.plan.functions:
            tables = self.tables[home.symbol(name)] = []
            for table in self.home.functions[name].tables:
                tables.append(home.symbol(table))
                mentions += [(home, tables[-1]), *self.read_data(home, table, tables[-1])]
        for origin, symbol in mentions:  # which grows
            if self.declare(origin, symbol):
                mentions += self.read_constant(origin, symbol)
        for symbol in self.described:
            self.settle(symbol)
        for function in self.module.functions():
            find_references(function)  # now that its callees' traits are known

    # Names

    def symbol_for(self, origin: _Import, name: str) -> Symbol:
        program, unit = self.program, origin.unit
        target = program.meaning(unit, name)
        is_placed = target is not None
        if target is None and name in unit.declarations:
            if origin.declaration(name, False).linkage != symbols.LOCAL:
                target = program.usual_meaning(name)
        symbol = None if target is None else self.by_target.get(target)
        if symbol is None:
            symbol = self.module.declare(self.name_for(unit, name, target), True, symbols.EXTERNAL)
        if target is not None:
            self.by_target[target], self.targets[symbol] = symbol, target
            if is_placed:
                self.places[symbol.name] = (unit.position, unit.indices[name])
                symbol.traits |= symbols.ELSEWHERE if program.owner(target) is not None else 0
                symbol.traits |= symbols.THREAD_LOCAL if target.kind == elf.STT_TLS else 0
        return symbol

    def name_for(self, unit: Unit, name: str, target: model.Symbol | None) -> str:
        """A plain name has its usual meaning, since passes call `puts` and the like by name."""
        is_free = name not in self.module.symbols
        if is_free and target is not None and target.binding != elf.STB_LOCAL:
            if unit is self.home or target is self.program.usual_meaning(name):
                return name
        if target is not None:
            name = name.removeprefix(".")  # the assembler would want a `.L` name to be defined
        number = len(self.module.symbols)
        while f"{name}.lto.{number}" in self.module.symbols:
            number += 1
        return f"{name}.lto.{number}"

    # What is known of each

    def declare(self, origin: _Import, symbol: Symbol) -> bool:
        """Add what one unit says of a symbol. Returns whether it was the first to speak."""
        if symbol in origin.declared:
            return False
        origin.declared.add(symbol)
        said = origin.declaration(origin.names[symbol], False)
        if said.has(symbols.WEAK_REFERENCE):
            raise Unusable(f"it uses the weak reference '{said.name}'")
        if symbol in self.described:
            _weaken(symbol, said)
            return False
        self.described[symbol] = None
        symbol.is_function, symbol.linkage = said.is_function, said.linkage
        symbol.traits = said.traits & ~_SPENT | symbol.traits & symbols.ELSEWHERE
        symbol.visibility, symbol.section = said.visibility, said.section
        symbol.size, symbol.alignment = said.size, said.alignment
        symbol.tls_model, symbol.object_sizes = said.tls_model, said.object_sizes
        return True

    def read_constant(self, origin: _Import, symbol: Symbol) -> list[tuple[_Import, Symbol]]:
        """Returns what its bytes mention."""
        target = self.targets.get(symbol)
        found = self.program.definition(target)
        if target is None:
            # The first compilation did without it, so one copy of it is as good as the original.
            name = origin.names[symbol]
            if origin.unit is self.home or name.startswith(".L"):
                found = origin.unit, name
        elif symbol.name not in self.places:
            return []
        if found is None or found[1] not in found[0].constants:
            return []
        return self.read_data(self.importing(found[0]), found[1], symbol)

    def read_data(self, origin: _Import, name: str, symbol: Symbol) -> list[tuple[_Import, Symbol]]:
        definition = origin.declaration(name, True)
        symbol.data, symbol.size = definition.data, definition.size
        return [(origin, each) for each in references_of(definition)]

    def settle(self, symbol: Symbol) -> None:
        """Add what the linker knows."""
        program, target = self.program, self.targets.get(symbol)
        if target is None:
            return
        section = target.section
        if not program.has_own_bytes(target):
            symbol.traits |= symbols.SHARES_ADDRESS
        # Some headers call a variable const that its own file writes to.
        if symbol.data is None and (section is None or _is_writable(section)):
            symbol.traits &= ~symbols.READ_ONLY
        if target.kind == elf.STT_GNU_IFUNC:
            symbol.traits |= symbols.INDIRECT_FUNCTION
        if not symbol.has(symbols.ELSEWHERE) or section is None:
            return
        if program.is_final(target):  # a static too, which code outside the patch can reach
            symbol.linkage, symbol.visibility = symbols.EXTERNAL, "hidden"
            symbol.alignment = min(symbol.alignment, section.alignment)
        found = program.definition(target)
        if found is not None and not symbol.has(symbols.OPAQUE):
            if program.can_host(self.home, found[0]):
                symbol.traits |= found[0].effects.get(found[1], 0)


def _is_writable(section: model.Chunk) -> bool:
    return section.flags & elf.SHF_WRITE != 0 and not section.name.startswith(".data.rel.ro")


def _weaken(symbol: Symbol, said: Symbol) -> None:
    differences = said.traits ^ symbol.traits
    if said.is_function != symbol.is_function or differences & symbols.THREAD_LOCAL:
        raise Unusable(f"files disagree on what kind of thing '{said.name}' is")
    symbol.traits &= said.traits | ~_PROMISES
    symbol.traits |= said.traits & _CAUTIONS
    if said.linkage == symbols.WEAK:
        symbol.linkage = symbols.WEAK
    if not symbol.is_function:
        symbol.alignment = min(symbol.alignment, said.alignment)
    if said.size != symbol.size and symbol.data is None:
        symbol.size = 0
    if said.object_sizes != symbol.object_sizes:
        symbol.object_sizes = None
