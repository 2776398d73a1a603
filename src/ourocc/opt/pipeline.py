"""The passes, in order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.settings import Settings
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.survey import survey
from ourocc.ir.symbols import ALWAYS_INLINE, MAY_BE_NULL, WEAK, Module
from ourocc.ir.values import Function
from ourocc.opt.byte_idioms import combine_bytes
from ourocc.opt.call_graph import callees_first, drop_unreferenced
from ourocc.opt.constant_arguments import adopt_constant_arguments, calls_to_private_functions
from ourocc.opt.dead_stores import remove_dead_stores
from ourocc.opt.effects import infer_effects
from ourocc.opt.hoist import hoist_invariants
from ourocc.opt.if_convert import convert_branches
from ourocc.opt.inline import Summary, inline_calls, inline_into_itself
from ourocc.opt.late_answers import answer_is_constant, report_forbidden_calls
from ourocc.opt.library_idioms import expand_library_idioms
from ourocc.opt.loop_idioms import replace_loop_idioms
from ourocc.opt.merge_tests import merge_tests
from ourocc.opt.number_values import number_values
from ourocc.opt.object_sizes import answer_member_sizes, answer_object_sizes
from ourocc.opt.printing import simplify_printing
from ourocc.opt.returns import drop_impossible_branches, duplicate_returns, note_private_frame
from ourocc.opt.rotate_loops import rotate_loops
from ourocc.opt.sink import sink
from ourocc.opt.split_aggregates import split_aggregates
from ourocc.opt.switch_tables import tabulate_switches
from ourocc.opt.tail_recursion import loop_last_calls
from ourocc.opt.thread_jumps import thread_jumps
from ourocc.opt.tidy import tidy
from ourocc.opt.unroll import unroll_loops
from ourocc.opt.vectorise import vectorise_loops
from ourocc.opt.widen import widen_counters

if TYPE_CHECKING:
    from collections.abc import Callable

    from ourocc.opt.trace import Trace

    # Returns whether it changed the function in a way that other passes should follow up.
    Pass = Callable[[Function, Settings], bool]

_INLINING_ROUNDS: Final = 3


def optimize_module(module: Module, settings: Settings, diagnostics: Diagnostics) -> None:
    pipeline = Pipeline(module, settings, diagnostics)
    pipeline.optimize_module()
    for function in module.functions():
        remove_dead_code(function)
    pipeline.finish()


@final
class Pipeline:
    def __init__(self, module: Module, settings: Settings, diagnostics: Diagnostics) -> None:
        self.module = module
        self.settings = settings
        self.diagnostics = diagnostics
        self.summaries: dict[Function, Summary] = {}
        self.trace: Trace | None = None
        if settings.is_traced():
            from ourocc.opt.trace import Trace

            self.trace = Trace(settings)

    def optimize_module(self) -> None:
        used = [self.settings] + [self.settings_of(each) for each in self.module.functions()]
        if not all([settings.null_is_no_address for settings in used]):
            for symbol in self.module.symbols.values():
                # As in GCC, what this unit defines for good is still taken to have an address.
                if symbol.linkage == WEAK or not symbol.is_defined():
                    symbol.traits |= MAY_BE_NULL
        for function in self.module.functions() if self.settings.user_passes else []:
            self.run_user_passes(function)
        for function in callees_first(self.module):
            self.optimize_as_callee(function)
        drop_unreferenced(self.module)
        if any([settings.level > 0 for settings in used]):
            self.pass_constants_down()
        for function in self.module.functions():
            self.optimize_for_good(function)
        drop_unreferenced(self.module)
        for function in self.module.functions():
            report_forbidden_calls(function, self.diagnostics)

    def run_user_passes(self, function: Function) -> None:
        """They come before anything is concluded about a function, so they may add effects."""
        from ourocc.opt.user_passes import name_of, run_user_pass

        self.simplify(function)
        function.has_new_direct_calls = False
        for user_pass in self.settings.user_passes:
            self.begin(name_of(user_pass), function)
            run_user_pass(user_pass, function)
            self.observe(name_of(user_pass), function)
        survey(function)

    def optimize_as_callee(self, function: Function) -> None:
        """What makes a function smaller, and so pays wherever it is inlined."""
        self.observe("lower", function)
        settings = self.settings_of(function)
        if settings.level == 0 and not function.has_member_marks:
            if not any(
                [each.has(ALWAYS_INLINE) for each in [function.symbol, *function.references]]
            ):
                return
        for _ in range(_INLINING_ROUNDS):
            self.begin("inline", function)
            inline_calls(function, self.summaries, settings, self.allows("inline", function))
            self.observe("inline", function)
            self.simplify(function)
            if not function.has_new_direct_calls:
                break
        if function.has_member_marks and self.run("member-sizes", answer_member_sizes, function):
            self.simplify(function)
        if self.optional("thread-jumps", thread_jumps, function):
            self.simplify(function)
        if self.optional("switch-tables", tabulate_switches, function):
            self.simplify(function)
        if self.optional("tail-recursion", loop_last_calls, function):
            self.simplify(function)
        self.optional("dead-stores", remove_dead_stores, function)
        self.begin("summarise", function)
        remove_dead_code(function)
        survey(function)
        summary = self.summaries[function] = Summary(function)
        if self.allows("effects", function):
            infer_effects(function, not summary.has_cycle, settings)

    def pass_constants_down(self) -> None:
        """Callers first, so that a constant can go down a chain of calls."""
        functions = callees_first(self.module)
        calls = calls_to_private_functions(functions)
        for function in reversed(functions):
            if function in calls and self.allows("constant-arguments", function):
                self.begin("constant-arguments", function)
                if adopt_constant_arguments(function, calls[function]):
                    self.observe("constant-arguments", function)
                    self.simplify(function)
                    survey(function)

    def optimize_for_good(self, function: Function) -> None:
        """What waits until nothing more will be inlined."""
        if function.has_open_questions:
            if self.run("object-sizes", answer_object_sizes, function):
                self.simplify(function, is_required=True)
            if self.run("is-constant", answer_is_constant, function):
                self.simplify(function, is_required=True)
            survey(function)
        if self.settings_of(function).level == 0:
            return
        if self.optional("inline-recursion", inline_into_itself, function):
            self.simplify(function)
        has_cycle = self.summaries[function].has_cycle
        # Outside loops, a pass that has made no value has left nothing to sweep up.
        swept = -1 if has_cycle else function.value_count
        self.optional("printing", simplify_printing, function)
        if self.optional("library-idioms", expand_library_idioms, function):
            self.simplify(function)
        self.optional("impossible-branches", drop_impossible_branches, function)
        if has_cycle:
            if self.optional("rotate-loops", rotate_loops, function):
                self.simplify(function)
            if self.optional("unroll", unroll_loops, function):
                self.simplify(function)
            if self.optional("hoist", hoist_invariants, function):
                self.optional("number-values", number_values, function)
            self.optional("widen", widen_counters, function)
        self.optional("byte-idioms", combine_bytes, function)
        if function.value_count > swept:
            remove_dead_code(function)
        self.optional("merge-tests", merge_tests, function)
        self.optional("if-convert", convert_branches, function)
        if function.value_count > swept:
            self.optional("tidy", tidy, function)
            remove_dead_code(function)
        if has_cycle:
            if self.optional("loop-idioms", replace_loop_idioms, function):
                self.simplify(function)
            if self.optional("vectorise", vectorise_loops, function):
                self.simplify(function)
        survey(function)

    def optimize_pieces(self, function: Function) -> None:
        """Once the ABI has taken aggregates apart, they need not be in memory."""
        self.simplify(function)
        self.optional("dead-stores", remove_dead_stores, function)
        remove_dead_code(function)

    def prepare_for_selection(self, function: Function) -> None:
        if self.optional("duplicate-returns", duplicate_returns, function):
            self.optional("tidy", tidy, function)
        self.optional("private-frame", note_private_frame, function)
        self.optional("sink", sink, function)

    def simplify(self, function: Function, is_required: bool = False) -> None:
        self.optional("split-aggregates", split_aggregates, function)
        self.optional("tidy", tidy, function)
        if is_required or self.allows("number-values", function):
            self.run("number-values", number_values, function)
        # Numbering exposes slots that were reached through pointers, or by `memcpy`.
        if self.optional("split-aggregates", split_aggregates, function):
            self.optional("number-values", number_values, function)
        self.optional("tidy", tidy, function)

    # Running a pass

    def optional(self, name: str, transform: Pass, function: Function) -> bool:
        return self.allows(name, function) and self.run(name, transform, function)

    def allows(self, name: str, function: Function) -> bool:
        settings = self.settings_of(function)
        if settings.level == 0 or (settings.disabled_passes and name in settings.disabled_passes):
            return False
        return self.trace is None or self.trace.allows(name, function)

    def settings_of(self, function: Function) -> Settings:
        options = function.symbol.options
        return self.settings if options is None else options.settings

    def run(self, name: str, transform: Pass, function: Function) -> bool:
        self.begin(name, function)
        changed = transform(function, self.settings_of(function))
        self.observe(name, function)
        return changed

    def begin(self, name: str, function: Function) -> None:
        self.diagnostics.begin(name, function.symbol.name)

    def observe(self, name: str, function: Function) -> None:
        if self.trace is not None:
            self.trace.observe(name, function)

    def finish(self) -> None:
        if self.trace is not None:
            self.trace.finish()
