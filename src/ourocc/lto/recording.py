"""Compiling with -flto: the usual object, with each definition in its own section, and IR.

The IR is taken after inlining and before the late stage. By then every assumption that one function
makes of another is in the IR, so a function that is compiled from it again fits the old code.
"""

import os
from typing import Any, Final, final

from mypy_extensions import i64

from ourocc.analysis.call_graph import references_of
from ourocc.asm.streamer import Streamer
from ourocc.backend import compile_module
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.function_options import FunctionOptions
from ourocc.base.settings import Settings
from ourocc.elf.constants import IR_SECTION
from ourocc.elf.reader import ElfFile
from ourocc.ir import symbols
from ourocc.ir.symbols import Module, Symbol
from ourocc.ir.text.excerpts import RecordWriter
from ourocc.ir.values import Function
from ourocc.lto import section
from ourocc.lto.inline_assembly import names_in, reaches_far, templates_of
from ourocc.lto.outline import Outline, outline_of
from ourocc.opt.context import Interlude, Interprocedural
from ourocc.targets.platform import Platform

EFFECTS: Final = symbols.READS_NOTHING | symbols.WRITES_NOTHING | symbols.NO_RETURN
_LARGEST_CONSTANT: Final = 1024  # whose bytes a link may read
# What only concerns this run, and would make the object depend on where it was built.
_UNRECORDED: Final = (
    "debug_prefix_map dump_page dumped_functions dumped_passes exempt_passes observers "
    "only_passes pass_limit user_passes"
)


@final
class Recorder(Interlude):
    def __init__(self, module: Module, diagnostics: Diagnostics, for_assembler: list[str]) -> None:
        self.module = module
        self.diagnostics = diagnostics
        self.for_assembler = for_assembler
        self.has_bodies = True  # without them, a link can only drop what is unused
        self.writer = RecordWriter(module, diagnostics.sources)
        self.outlines: dict[str, Outline] = {}
        self.declarations: dict[str, int] = {}  # their records
        self.assembly_names: dict[str, list[str]] = {}  # by function
        self.index: dict[str, Any] = {}

    def compile(self, platform: Platform, streamer: Streamer, compression: i64) -> bytes:
        module, diagnostics = self.module, self.diagnostics
        module.is_patchable = not module.assembly and not module.sequence
        compile_module(module, platform, diagnostics, streamer, self)
        diagnostics.begin("assemble")
        if module.is_patchable:
            streamer.section(IR_SECTION, "e", "progbits")
        data = b"" if diagnostics.error_count else streamer.finish()
        if not module.is_patchable or not data:
            return data
        diagnostics.begin("record the IR")
        file = ElfFile(data)
        names = section.Names(file)
        self.index["functions"] = {
            name: outline.packed()
            for name, outline in self.outlines.items()
            if not any([word in names.indices for word in self.assembly_names[name]])
        }
        records = self.writer.finish()
        return section.filled(file, section.pack(self.index, records, names.seal, compression))

    def run(self, others: Interprocedural) -> None:
        module = self.module
        self.diagnostics.begin("record the IR")
        for function in module.functions():
            templates = templates_of(function)
            # A table of places to patch would list the function that was replaced.
            is_listed = bool(module.options_of(function.symbol).settings.patchable_entry)
            if is_listed or any([reaches_far(template) for template in templates]):
                module.is_patchable = False
            self.assembly_names[function.symbol.name] = names_in("\n".join(templates))
        if not module.is_patchable:
            return
        tables, tied = _label_users(module)
        for function in module.functions() if self.has_bodies else []:
            symbol, summary = function.symbol, others.summaries.get(function)
            settings = module.options_of(symbol).settings
            is_fixed = bool(symbol.section) or symbol.has(symbols.OPAQUE) or function in tied
            # The object has a weak reference's target, and not its name.
            is_fixed |= any([each.has(symbols.WEAK_REFERENCE) for each in function.references])
            if summary is not None and settings.level > 0 and not is_fixed:
                outline = outline_of(function, summary, settings)
                if outline is not None:
                    self.add_function(function, outline, tables.get(function, []))
        self.make_index()

    def add_function(self, function: Function, outline: Outline, tables: list[Symbol]) -> None:
        outline.record = self.writer.add_function(function)
        outline.tables = [table.name for table in tables]
        self.outlines[function.symbol.name] = outline
        self.declare([function.symbol, *function.references, *function.labels, *tables])

    def declare(self, pending: list[Symbol]) -> None:
        while pending:
            symbol = pending.pop()
            if symbol.name not in self.declarations:
                has_data = _is_small_constant(symbol) or bool(_labels_in(symbol))
                self.declarations[symbol.name] = self.writer.add_declaration(symbol, has_data)
                pending += references_of(symbol) if has_data else []

    def make_index(self) -> None:
        module, writer, settings = self.module, self.writer, self.module.options.settings
        defined = [symbol for symbol in module.symbols.values() if symbol.is_defined()]
        exported = [symbol for symbol in defined if symbol.linkage != symbols.LOCAL]
        self.declare([symbol for symbol in exported if _is_small_constant(symbol)])
        writer.add_shared()
        options = writer.bare_fields.options(_recorded(module.options), section.default_options())
        self.index = {
            "path": settings.recorded_path(module.path)
            if settings.debug
            else os.path.basename(module.path),
            "directory": settings.recorded_path(os.getcwd()) if settings.debug else "",
            "paths": [settings.recorded_path(path) for path in writer.paths],
            "options": " ".join(options),
            "assembler": self.for_assembler,
            "libraries": [module.has_c_library, module.has_c99_library],
            "registers": module.reserved_registers,
            "first shared": writer.first_shared,
            "declarations": self.declarations,
            "constants": [
                symbol.name
                for symbol in defined
                if _is_small_constant(symbol) and symbol.name in self.declarations
            ],
            "effects": {s.name: s.traits & EFFECTS for s in exported if s.has(EFFECTS)},
            "kept": [s.name for s in defined if s.section or s.has(symbols.USED)],
        }


def _recorded(options: FunctionOptions) -> FunctionOptions:
    settings, usual = options.settings.copy(), Settings()
    for name in _UNRECORDED.split():
        setattr(settings, name, getattr(usual, name))
    return FunctionOptions(options.language, settings)


def _is_small_constant(symbol: Symbol) -> bool:
    is_constant = symbol.data is not None and symbol.has(symbols.READ_ONLY | symbols.STRING_LITERAL)
    return is_constant and symbol.size <= _LARGEST_CONSTANT and not _labels_in(symbol)


def _labels_in(symbol: Symbol) -> list[Symbol]:
    mentioned = [] if symbol.data is None else references_of(symbol)
    return [each for each in mentioned if each.has(symbols.CODE_LABEL)]


def _label_users(module: Module) -> tuple[dict[Function, list[Symbol]], set[Function]]:
    """The tables of each function's labels; and the functions that cannot move with just those.

    A label's address leads into one copy of a function, as when a nested function jumps out.
    """
    owners = {label: function for function in module.functions() for label in function.labels}
    tables: dict[Function, list[Symbol]] = {}
    tied: set[Function] = set()
    for symbol in module.symbols.values() if owners else {}.values():
        for label in _labels_in(symbol):
            owner = owners.get(label)
            if owner is None:  # its function is gone
                continue
            if symbol not in owners:
                owners[symbol] = owner
                tables.setdefault(owner, []).append(symbol)
            if symbol.section or owners[symbol] is not owner:
                tied.update([owner, owners[symbol]])
    for function in module.functions() if owners else []:
        for symbol in function.references:
            if owners.get(symbol, function) is not function:
                tied.update([function, owners[symbol]])
    return tables, tied
