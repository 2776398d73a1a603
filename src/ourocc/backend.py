"""From a module of IR to an object's worth of code and data."""

from ourocc.asm.streamer import Streamer
from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.settings import Settings
from ourocc.codegen.abi import AbiLowering
from ourocc.codegen.data import emit_data
from ourocc.codegen.function import allocate, select_instructions
from ourocc.codegen.legalise.leaves import compute_on_entry
from ourocc.codegen.legalise.operations import legalise_operations
from ourocc.codegen.legalise.switches import lower_switches
from ourocc.codegen.legalise.wide import split_wide_integers
from ourocc.codegen.output import Output
from ourocc.codegen.target import Target
from ourocc.ir.symbols import INLINE_ONLY, THREAD_LOCAL, Module
from ourocc.ir.values import Function
from ourocc.opt.pipeline import Pipeline
from ourocc.targets.platform import Platform


def compile_module(
    module: Module,
    platform: Platform,
    settings: Settings,
    diagnostics: Diagnostics,
    streamer: Streamer,
) -> None:
    pipeline = Pipeline(module, settings, diagnostics)
    pipeline.optimize_module()
    target = platform.new_target()
    output = Output(streamer, settings, diagnostics)
    for text, position in module.assembly:
        streamer.assembly(text, position)
    has_thread_locals = any([symbol.has(THREAD_LOCAL) for symbol in module.symbols.values()])
    for function in module.functions():
        if not function.symbol.has(INLINE_ONLY):
            try:
                _legalise(function, pipeline, target, has_thread_locals)
                _generate(function, pipeline, target, output)
            except CompileError as error:
                diagnostics.error(error.position or function.symbol.position, error.message)
        function.discard_body()
    emit_data(module, output)
    streamer.section(".note.GNU-stack", "x" if output.needs_executable_stack else "", "progbits")


def _legalise(function: Function, pipeline: Pipeline, target: Target, has_tls: bool) -> None:
    settings = pipeline.settings
    pipeline.begin(function, "abi")
    lowering = AbiLowering(function, target.abi())
    lowering.lower_entry_and_exits()
    pipeline.begin(function, "legalise")
    legalise_operations(function, target, settings)
    pipeline.begin(function, "abi")
    lowering.run()
    if lowering.took_aggregates_apart:
        pipeline.optimize_pieces(function)
        legalise_operations(function, target, settings)
    pipeline.prepare_for_selection(function)
    pipeline.begin(function, "switches")
    lower_switches(function, settings)
    pipeline.begin(function, "wide integers")
    split_wide_integers(function, target.word)
    compute_on_entry(function, target.stack_alignment, has_tls)


def _generate(function: Function, pipeline: Pipeline, target: Target, output: Output) -> None:
    pipeline.begin(function, "select")
    machine = select_instructions(function, target, output)
    pipeline.begin(function, "allocate", False)
    allocate(machine, target, output)
    pipeline.begin(function, "emit", False)
    target.new_emitter(machine, output).emit_function()
    machine.discard()
