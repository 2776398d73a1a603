"""From a module of IR to an object's worth of code and data."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, final

from ourocc import __version__
from ourocc.analysis.cache import require
from ourocc.asm.streamer import Streamer
from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.settings import Settings
from ourocc.base.source import NO_POSITION
from ourocc.codegen.abi import AbiLowering
from ourocc.codegen.data import DataWriter
from ourocc.codegen.function import generate
from ourocc.codegen.legalise.leaves import align_slots
from ourocc.codegen.legalise.operations import legalise_operations
from ourocc.codegen.legalise.soften import soften
from ourocc.codegen.legalise.switches import lower_switches
from ourocc.codegen.legalise.wide import split_wide_integers
from ourocc.codegen.output import Output
from ourocc.codegen.target import Target
from ourocc.ir import analyses
from ourocc.ir.symbols import Module
from ourocc.ir.types import I32, I64, ODD_VECTOR_BIT
from ourocc.ir.values import Function
from ourocc.opt import pipeline
from ourocc.opt.context import Interlude
from ourocc.opt.manager import PassManager
from ourocc.targets.choice import Targets
from ourocc.targets.platform import Platform

if TYPE_CHECKING:
    from ourocc.codegen.debug.unit import DebugUnit


def compile_module(
    module: Module,
    platform: Platform,
    diagnostics: Diagnostics,
    streamer: Streamer,
    interlude: Interlude | None = None,
) -> None:
    backend = _Backend(module, platform, Output(streamer, module.options.settings, diagnostics))
    backend.manager.interlude = interlude
    backend.run()


def optimize_module(module: Module, platform: Platform, diagnostics: Diagnostics) -> None:
    """For its IR to be shown."""
    manager = PassManager(module, Targets(platform, module), diagnostics)
    manager.optimize(makes_code=False)
    for function in module.functions():
        require(function, analyses.USES)
    manager.finish()


def discard_module(module: Module) -> None:
    """Once it is compiled, break its cycles, so that the memory is freed without the collector."""
    for symbol in module.symbols.values():
        symbol.function, symbol.data, symbol.address = None, None, None
    entries = [] if module.source is None else [module.source.entry]
    while entries:
        entry = entries.pop()
        entry.attributes.clear()
        entries += entry.children
    module.source = None


@final
class _Backend:
    def __init__(self, module: Module, platform: Platform, output: Output) -> None:
        self.module = module
        self.output = output
        self.targets = Targets(platform, module)
        self.target = self.usual_target = self.targets.of(output.settings)
        self.abi = self.target.abi()
        self.manager = PassManager(module, self.targets, output.diagnostics)

    def run(self) -> None:
        module, output = self.module, self.output
        streamer = output.streamer
        self.manager.optimize()
        interlude = self.manager.interlude
        if output.settings.sanitisers and not (interlude is not None and interlude.makes_patch()):
            from ourocc.opt.sanitise.start_up import start_sanitisers

            start_sanitisers(module, output.diagnostics.sources)
        output.is_patchable = module.is_patchable
        streamer.unit_name(os.path.basename(module.path))
        debug = self.start_debugging_information()
        data = DataWriter(module, output)
        if module.sequence:
            self.write_in_sequence(data, debug)
        for text, position in [] if module.sequence else module.assembly:
            streamer.assembly(text, position)
        written = set(module.sequence)
        for function in module.functions():
            if function.symbol not in written:
                self.compile(function, debug)
        self.switch_to(self.usual_target)
        output.diagnostics.begin("data")
        data.write_all_but(written)
        if debug is not None:
            output.diagnostics.begin("debugging information")
            debug.finish()
        if output.settings.has_options_section:
            streamer.section(".GCC.command.line", "MS", "progbits", 1)
            streamer.data(os.fsencode(f"ourocc {__version__} {output.settings.recorded_options}\0"))
        self.target.finish_module(output)
        streamer.section(
            ".note.GNU-stack", "x" if output.needs_executable_stack else "", "progbits"
        )
        self.manager.finish()

    def write_in_sequence(self, data: DataWriter, debug: DebugUnit | None) -> None:
        """As in GCC, an `asm` carries on in the section of the definition before it."""
        output = self.output
        for item in self.module.sequence:
            if isinstance(item, int):
                self.switch_to(self.usual_target)
                output.resume_section()
                output.streamer.assembly(*self.module.assembly[item])
            elif item.function is not None:
                self.compile(item.function, debug)
            else:
                data.write(item)

    def compile(self, function: Function, debug: DebugUnit | None) -> None:
        output, usual = self.output, self.output.settings
        own = output.settings = self.module.options_of(function.symbol).settings
        try:
            self.switch_to(self.targets.of(own))
            self.legalise(function, own)
            generate(function, self.target, output, debug)
        except CompileError as error:
            output.diagnostics.error(error.position or function.symbol.position, error.message)
        function.discard_body()
        output.settings = usual

    def switch_to(self, target: Target) -> None:
        if target.directive != self.target.directive:
            self.output.streamer.assembly(target.directive, NO_POSITION)
        if target is not self.target:
            self.target, self.abi = target, target.abi()

    def start_debugging_information(self) -> DebugUnit | None:
        settings = self.output.settings
        if self.module.source is None or (settings.dump_page and not settings.debug):
            return None
        from ourocc.codegen.debug.unit import DebugUnit

        options = [self.module.options_of(each.symbol) for each in self.module.functions()]
        if not any([each.settings.unwind_tables for each in [self.module.options, *options]]):
            self.output.streamer.cfi_sections(False, True)
        return DebugUnit(self.module.source, self.module.path, self.target, self.output)

    def legalise(self, function: Function, settings: Settings) -> None:
        """Leave only what the target's rules can select."""
        manager, target = self.manager, self.target
        require(function, analyses.USES)  # what nothing uses need not be legal
        manager.run_stage(pipeline.INSTRUMENT, function)
        manager.begin("abi", function)
        lowering = AbiLowering(function, self.abi)
        lowering.lower_entry_and_exits()
        lowering.run()
        function.known, function.frame_is_private = 0, False
        manager.observe("abi", function)
        if _split_vectors(function, target) or lowering.took_aggregates_apart:
            function.known = 0
            manager.run_stage(pipeline.AFTER_ABI, function)
            require(function, analyses.USES)
        manager.begin("legalise", function)
        # Legalising makes calls to the runtime, whose pieces may need legalising in turn.
        while legalise_operations(function, target, settings) and lowering.run():
            pass
        function.known = 0
        manager.run_stage(pipeline.BEFORE_SELECTION, function)
        manager.begin("legalise", function)
        lower_switches(function, settings)
        if target.soft_types:
            soften(function, target.soft_types)
        if target.word is I32:
            split_wide_integers(function, I64)  # the bits of a binary128
        if split_wide_integers(function, target.word):
            legalise_operations(function, target, settings)
        align_slots(function, target.stack_alignment)
        function.known = 0
        manager.observe("legalise", function)


def _split_vectors(function: Function, target: Target) -> bool:
    if not function.module.leaves.sizes_seen & ODD_VECTOR_BIT:
        return False
    from ourocc.codegen.legalise.vector.splitting import split_vectors  # it is slow to load

    return split_vectors(function, target)
