"""The passes, in order."""

from typing import final

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.calls import may_return_twice
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.symbols import Module
from ourocc.ir.values import Function
from ourocc.opt.call_graph import callees_first, drop_unreferenced
from ourocc.opt.dead_stores import remove_dead_stores
from ourocc.opt.effects import infer_effects
from ourocc.opt.hoist import hoist_invariants
from ourocc.opt.if_convert import convert_branches
from ourocc.opt.inline import Summary, inline_calls
from ourocc.opt.late_answers import LateAnswers, report_forbidden_calls
from ourocc.opt.number_values import number_values
from ourocc.opt.returns import drop_impossible_branches, duplicate_returns, note_private_frame
from ourocc.opt.rotate_loops import rotate_loops
from ourocc.opt.sink import sink
from ourocc.opt.split_aggregates import split_aggregates
from ourocc.opt.thread_jumps import thread_jumps
from ourocc.opt.tidy import tidy


def optimize_module(module: Module, settings: Settings, diagnostics: Diagnostics) -> None:
    Pipeline(module, settings, diagnostics).optimize_module()


@final
class Pipeline:
    def __init__(self, module: Module, settings: Settings, diagnostics: Diagnostics) -> None:
        self.module = module
        self.settings = settings
        self.diagnostics = diagnostics
        self.summaries: dict[Function, Summary] = {}

    def optimize_module(self) -> None:
        for function in callees_first(self.module):
            self.optimize_as_callee(function)
        drop_unreferenced(self.module)
        for function in self.module.functions():
            self.optimize_for_good(function)
        drop_unreferenced(self.module)

    def optimize_as_callee(self, function: Function) -> None:
        """What makes a function smaller, and so pays wherever it is inlined."""
        settings = self.settings
        function.returns_twice = may_return_twice(function)
        self.begin(function, "inline")
        inline_calls(function, self.summaries, settings)
        if settings.level > 0:
            self.simplify(function)
            self.begin(function, "thread jumps")
            if thread_jumps(function, settings):
                self.simplify(function)
            self.begin(function, "dead stores")
            remove_dead_stores(function)
        remove_dead_code(function)
        summary = self.summaries[function] = Summary(function)
        if settings.level > 0:
            infer_effects(function, not summary.has_cycle, settings)

    def optimize_for_good(self, function: Function) -> None:
        """What waits until nothing more will be inlined."""
        settings = self.settings
        for question in (ops.OBJECT_SIZE, ops.IS_CONSTANT):
            self.begin(function, "late answers")
            if LateAnswers(function, question).run():
                self.simplify(function)
        report_forbidden_calls(function, self.diagnostics)
        if settings.level == 0:
            return
        drop_impossible_branches(function)
        if self.summaries[function].has_cycle:
            self.begin(function, "rotate loops")
            if rotate_loops(function, settings):
                self.simplify(function)
            self.begin(function, "hoist")
            hoist_invariants(function)
        self.begin(function, "if-convert")
        convert_branches(function)
        tidy(function)
        remove_dead_code(function)

    def optimize_pieces(self, function: Function) -> None:
        """Once the ABI has taken aggregates apart, they need not be in memory."""
        if self.settings.level > 0:
            self.simplify(function)
            remove_dead_stores(function)
            remove_dead_code(function)

    def prepare_for_selection(self, function: Function) -> None:
        if self.settings.level == 0:
            return
        self.begin(function, "returns")
        if self.settings.level > 1 and duplicate_returns(function):
            tidy(function)
        note_private_frame(function)
        self.begin(function, "sink")
        sink(function)

    def simplify(self, function: Function) -> None:
        if self.settings.level > 0:
            self.begin(function, "split aggregates")
            split_aggregates(function)
        self.begin(function, "number values")
        tidy(function)
        number_values(function, self.settings)
        if self.settings.level > 0:
            # Numbering exposes slots that were reached through pointers or by `memcpy`.
            self.begin(function, "split aggregates")
            if split_aggregates(function):
                self.begin(function, "number values")
                number_values(function, self.settings)
        self.begin(function, "tidy")
        tidy(function)

    def begin(self, function: Function, name: str, has_ir: bool = True) -> None:
        """Check what the last pass left, and name the next one for any internal error."""
        if self.settings.verify and has_ir:
            from ourocc.ir.verifier import verify

            verify(function)
        self.diagnostics.activity = f"function '{function.symbol.name}', pass '{name}'"
