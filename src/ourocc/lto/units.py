"""The objects that hold IR, and what the linker has decided about the names in them."""

import os
from typing import Final, final

from mypy_extensions import i64

from ourocc.base import settings as models
from ourocc.base.function_options import FunctionOptions
from ourocc.base.source import NO_POSITION
from ourocc.elf import constants as elf
from ourocc.elf.reader import ElfFile
from ourocc.elf.records import decode_name, encode_name
from ourocc.ir.symbols import Module
from ourocc.ir.text.field_reader import FieldReader
from ourocc.ir.text.function_reader import read_options
from ourocc.ir.text.scanner import Line, words_of
from ourocc.ir.text.vocabulary import option_values
from ourocc.ir.types import I64
from ourocc.link.inputs import ObjectFile
from ourocc.link.model import DEFINED, IMPORTED, Chunk, InputSection, Symbol
from ourocc.link.script.tree import Assignment, flattened
from ourocc.link.state import Link
from ourocc.lto.outline import unpacked
from ourocc.lto.section import Names, Pages, Stored, default_options

# A body may be compiled under other values of these than its own file had: lowering has done all
# that they ask, or they say how to compile and not what, or `can_host` and the inliner check them.
# Files must agree on every other option, including any that is added later.
_FREE_TO_DIFFER: Final = """
architecture asm_keywords common data_sections debug default_visibility describes_macros
debug_compression has_options_section names_options_in_producer recorded_options
dwarf_version features for_debugging
for_size function_alignment function_sections gnu gnu89_inline jump_alignment keeps_idents
keeps_inline_functions keeps_unused_statics label_alignment lax_vector_conversions level
loop_alignment ms_extensions plan9_extensions relocation_model semantic_interposition standard
tuning verify zeros_in_bss
"""


@final
class Unit:
    """It outlasts one attempt at the link, so it knows its object by position."""

    def __init__(self, position: i64, ir: InputSection, known: dict[str, FunctionOptions]) -> None:
        """Raises as `Stored` does. `known` has the options that earlier units were given."""
        names = Names(ElfFile(ir.data))
        self.position = position  # among the link's objects
        self.indices = names.indices
        self.stored = Stored(ir.content(), names.seal)
        index = self.stored.index
        self.path: str = index["path"]
        self.directory: str = index["directory"]
        self.paths: list[str] = index["paths"]
        self.for_assembler: list[str] = index["assembler"]
        self.libraries: list[bool] = index["libraries"]
        self.reserved_registers: list[str] = index["registers"]
        self.first_shared: int = index["first shared"]
        self.declarations: dict[str, int] = index["declarations"]
        self.constants: set[str] = set(index["constants"])
        self.effects: dict[str, int] = index["effects"]
        self.kept: list[str] = index["kept"]
        self.functions = {name: unpacked(each) for name, each in index["functions"].items()}
        if index["options"] not in known:
            known[index["options"]] = _options_from(index["options"])
        self.options = known[index["options"]]

    def paths_from(self, directory: str) -> list[str]:
        if directory == self.directory:
            return self.paths
        return [os.path.join(self.directory, path) for path in self.paths]


def _options_from(text: str) -> FunctionOptions:
    fields = FieldReader(Module(I64))
    fields.options = default_options()
    return read_options(Line(words_of(text), NO_POSITION), fields)


@final
class Program:
    """One attempt at the link, once its symbols are resolved."""

    def __init__(self, link: Link, units: list[Unit]) -> None:
        self.link = link
        self.units = [unit for unit in units if _suits(unit, link)]
        self.by_file = {link.objects[unit.position]: unit for unit in self.units}
        commands = flattened(link.script.commands)
        # A script's assignment outranks an object's definition.
        self.assigned = {
            link.find(c.name) for c in commands if isinstance(c, Assignment) and c.is_active
        }
        self.outputs: dict[Chunk, str] = {}
        for description in link.script.descriptions():
            for selection in description.selections():
                self.outputs.update(dict.fromkeys(selection.chunks, description.section.name))
        self.name_counts: dict[Chunk, int] = {}
        self.by_profile_id: dict[int, Symbol | None] = {}
        for unit in self.units:
            self.count_names(self.file_of(unit))
            for name, outline in unit.functions.items():
                if outline.profile_id:
                    self.by_profile_id[outline.profile_id] = self.meaning(unit, name)
        self.pages: Pages = {}
        self.agreements: dict[tuple[FunctionOptions, FunctionOptions], bool] = {}

    def count_names(self, file: ObjectFile) -> None:
        for symbol in file.symbols:
            if symbol.file is file and symbol.section is not None and is_definition(symbol):
                self.name_counts[symbol.section] = self.name_counts.get(symbol.section, 0) + 1

    def file_of(self, unit: Unit) -> ObjectFile:
        return self.link.objects[unit.position]

    def meaning(self, unit: Unit, name: str) -> Symbol | None:
        """None if the unit's code never came to use the name."""
        index = unit.indices.get(name)
        if index is None:
            return None
        symbol = self.file_of(unit).symbols[index]
        # On some targets a block's label is in the table, but a new copy of it is another label.
        return None if name.startswith(".L") and not is_definition(symbol) else symbol

    def usual_meaning(self, name: str) -> Symbol:
        """To an object that does not define it."""
        table, spelled = self.link.symbols, encode_name(name)
        return table.intern(table.renamed.get(spelled, spelled))

    def owner(self, symbol: Symbol) -> Unit | None:
        """The unit whose definition won."""
        section = symbol.section
        if symbol.state != DEFINED or section is None or symbol in self.assigned:
            return None
        file = section.file
        return self.by_file.get(file) if isinstance(file, ObjectFile) else None

    def is_final(self, symbol: Symbol) -> bool:
        """Whether a unit defines it, and the dynamic loader has no say."""
        is_open = symbol.flags & IMPORTED or symbol.kind == elf.STT_GNU_IFUNC
        return not is_open and self.owner(symbol) is not None

    def definition(self, symbol: Symbol | None) -> tuple[Unit, str] | None:
        """Where its IR would be, if whatever the program finds at run time must do the same."""
        unit = None if symbol is None else self.owner(symbol)
        if symbol is None or unit is None or symbol.kind == elf.STT_GNU_IFUNC:
            return None
        is_promised = not unit.options.settings.semantic_interposition
        if self.is_final(symbol) or (is_promised and symbol.binding != elf.STB_WEAK):
            return unit, decode_name(symbol.name)
        return None

    def has_own_bytes(self, symbol: Symbol) -> bool:
        """Whether it is a unit's definition, and that unit has no alias for it."""
        unit, section = self.owner(symbol), symbol.section
        if unit is None or section is None or symbol.flags & IMPORTED:
            return False
        return self.name_counts.get(section) == 1 or section.name == "COMMON"

    def are_placed_together(self, one: Symbol, other: Symbol) -> bool:
        """A script may put some code where other code cannot run, as in the RAM of a device."""
        if one.section is None or other.section is None:
            return False
        return self.outputs.get(one.section) == self.outputs.get(other.section)

    def can_host(self, caller: Unit, callee: Unit) -> bool:
        """Whether a body from `callee` keeps its meaning in a function of `caller`."""
        key = (caller.options, callee.options)
        if key not in self.agreements:
            self.agreements[key] = _can_host(caller.options, callee.options)
        is_alike = caller.reserved_registers == callee.reserved_registers
        return self.agreements[key] and is_alike and caller.for_assembler == callee.for_assembler


def is_definition(symbol: Symbol) -> bool:
    """Of a function or a variable, and not a place in one."""
    if symbol.kind == elf.STT_NOTYPE:
        is_data = symbol.section is not None and not symbol.section.flags & elf.SHF_EXECINSTR
        return is_data and symbol.name.startswith(b".LC")
    return symbol.kind != elf.STT_SECTION


def _suits(unit: Unit, link: Link) -> bool:
    """Code for another kind of output may link by luck, but code that is added to it may not."""
    model = unit.options.settings.relocation_model
    if link.options.is_shared:
        return model == models.SHARED_LIBRARY
    return model != models.FIXED_ADDRESS or not link.options.is_pic


def _can_host(caller: FunctionOptions, callee: FunctionOptions) -> bool:
    ours, theirs = caller.settings, callee.settings
    if not theirs.features <= ours.features or theirs.architecture not in ("", ours.architecture):
        return False
    # Code for a fixed address needs a copy of a library's variable, and some cannot be copied.
    if ours.relocation_model == models.FIXED_ADDRESS != theirs.relocation_model:
        return False
    free, own = set(_FREE_TO_DIFFER.split()), option_values(caller)
    return all(
        [name in free or own[name] == value for name, value in option_values(callee).items()]
    )
