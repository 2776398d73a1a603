"""Compiles the patch of one unit: those of its functions that other files' bodies have changed."""

import json
from typing import Final, final

from ourocc.asm.options import Options
from ourocc.asm.streamer import Streamer
from ourocc.backend import compile_module
from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.codegen.debug.sections import Relocated
from ourocc.dwarf import constants as dw
from ourocc.ir import symbols
from ourocc.ir.debug import Entry
from ourocc.ir.symbols import Symbol
from ourocc.ir.values import Function
from ourocc.lto.merging import Merger, Place
from ourocc.lto.planning import Plan
from ourocc.lto.section import Unusable
from ourocc.lto.units import Program
from ourocc.opt.context import Interlude, Interprocedural
from ourocc.targets.platform import load

DEBUG_INFO: Final = -1  # in a place, for the start of that section


@final
class Patch:
    def __init__(self) -> None:
        self.object = b""  # empty if no function has changed
        self.places: dict[str, Place] = {}  # for the object's symbols, defined or not
        self.functions: list[str] = []
        self.refusal = ""  # why it is not to be used

    def encoded(self) -> bytes:
        facts = json.dumps([self.places, self.functions, self.refusal])
        return facts.encode() + b"\n" + self.object


def decoded(data: bytes) -> Patch:
    patch = Patch()
    facts, _, patch.object = data.partition(b"\n")
    places, patch.functions, patch.refusal = json.loads(facts)
    patch.places = {name: (place[0], place[1]) for name, place in places.items()}
    return patch


def recompile(program: Program, plan: Plan, triple: str, diagnostics: Diagnostics) -> Patch:
    """The unit has compiled once, so an error now is only a reason to keep the code that it has."""
    patch = Patch()
    merger = Merger(program, plan, diagnostics.sources)
    diagnostics.begin("read")
    try:
        merger.read()
    except Unusable as reason:
        patch.refusal = str(reason)
        return patch
    chooser = _Chooser(merger)
    platform = load(triple)
    platform.configure(plan.unit.options.settings.copy())
    streamer = platform.new_streamer(diagnostics, False, Options(plan.unit.for_assembler))
    _refer_to_types(merger, streamer)
    try:
        compile_module(merger.module, platform, diagnostics, streamer, chooser)
    except CompileError as error:
        diagnostics.error(error.position, error.message)
    diagnostics.begin("assemble")
    content = streamer.finish() if chooser.changed else b""
    errors = [message for severity, _, message in diagnostics.reports if severity == "error"]
    if errors:
        patch.refusal = errors[0]
    else:
        patch.object, patch.places, patch.functions = content, merger.places, chooser.changed
    return patch


def _refer_to_types(merger: Merger, streamer: Streamer) -> None:
    """Each unit's object describes its types already, so the patch's entries point into it."""
    for unit, origin in merger.imports.items():
        start = f"debug_info {unit.position}"
        merger.places[start] = (unit.position, DEBUG_INFO)
        for entry in origin.reader.entries():
            for index, (attribute, value) in enumerate(entry.attributes):
                if isinstance(value, Entry):
                    reference = Relocated(dw.FORM_REF_ADDR, 4, streamer.named(start))
                    reference.addend = value.offset
                    entry.attributes[index] = (attribute, reference)


@final
class _Chooser(Interlude):
    """Once inlining is done, it keeps the bodies that are worth more than the code that exists."""

    def __init__(self, merger: Merger) -> None:
        self.module = merger.module
        self.tables = merger.tables
        self.names = merger.importing(merger.home).names
        constants = {
            name for each in merger.plan.bodies[merger.home].values() for name in each.constants
        }
        self.imported = {
            symbol
            for symbol in self.module.symbols.values()
            if symbol.function is not None or self.names.get(symbol) in constants
        }
        self.before = {each: self.imports_of(each) for each in self.module.functions()}
        self.changed: list[str] = []
        for tables in self.tables.values():
            for table in tables:
                table.traits |= symbols.USED  # other data may lead the function to it

    def imports_of(self, function: Function) -> list[str]:
        return sorted([symbol.name for symbol in function.references if symbol in self.imported])

    def is_settled(self, function: Function) -> bool:
        return not self.imports_of(function)

    def makes_patch(self) -> bool:
        return True

    def run(self, others: Interprocedural) -> None:
        for function in self.module.functions():
            symbol = function.symbol
            if symbol in self.tables and self.imports_of(function) != self.before[function]:
                self.changed.append(self.names[symbol])
                for table in self.tables[symbol]:
                    table.traits &= ~symbols.ELSEWHERE
            else:
                function.discard_body()
                _forget([symbol, *self.tables.get(symbol, [])])


def _forget(definitions: list[Symbol]) -> None:
    for symbol in definitions:
        symbol.function = symbol.data = None
