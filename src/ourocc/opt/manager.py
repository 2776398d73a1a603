"""The pass manager: takes functions through the pipeline's stages, and keeps their analyses."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from ourocc.analysis.cache import require
from ourocc.analysis.call_graph import callees_first, calls_to_private_functions, drop_unreferenced
from ourocc.analysis.frequencies import is_measured
from ourocc.analysis.references import find_references
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.settings import Settings
from ourocc.ir import analyses
from ourocc.ir.symbols import ALWAYS_INLINE, MAY_BE_NULL, WEAK, Module
from ourocc.ir.values import Function
from ourocc.opt import passes, pipeline
from ourocc.opt.context import Context, Interlude, Interprocedural
from ourocc.opt.is_constant import report_forbidden_calls
from ourocc.opt.passes import Pass
from ourocc.opt.pipeline import Step
from ourocc.opt.summary import Summary
from ourocc.targets.choice import Targets

if TYPE_CHECKING:
    from ourocc.opt.trace import Trace


@final
class PassManager:
    def __init__(self, module: Module, targets: Targets, diagnostics: Diagnostics) -> None:
        self.module = module
        self.targets = targets
        self.diagnostics = diagnostics
        self.settings = module.options.settings
        self.others = Interprocedural()
        self.contexts: dict[Settings, Context] = {}
        self.latest_context: Context | None = None  # each step asks for it
        self.interlude: Interlude | None = None
        self.trace: Trace | None = None
        if self.settings.is_traced():
            from ourocc.opt.trace import Trace

            self.trace = Trace(self.settings, diagnostics.sources)

    # The module

    def optimize(self, makes_code: bool = True) -> None:
        """Named passes stand for the pipeline. To make code, what the language requires follows."""
        module = self.module
        used = [self.settings] + [self.context_of(each).settings for each in module.functions()]
        if not all([settings.null_is_no_address for settings in used]):
            for symbol in module.symbols.values():
                # As in GCC, what this unit defines for good is still taken to have an address.
                if symbol.linkage == WEAK or not symbol.is_defined():
                    symbol.traits |= MAY_BE_NULL
        if self.settings.user_passes:
            self.run_user_passes("lowered")
            self.run_user_passes("early")
        for name in self.settings.only_passes or []:
            self.run_everywhere(passes.PASSES[name])
        if makes_code or self.settings.only_passes is None:
            self.run_pipeline(any([settings.level > 0 for settings in used]))
        if self.settings.user_passes:
            self.run_user_passes("optimised")

    def run_pipeline(self, is_optimising: bool) -> None:
        module = self.module
        for function in module.functions():
            if is_measured(function) and self.run_stage(pipeline.MEASURED, function):
                find_references(function)
        for function in callees_first(module):
            self.observe("lower", function)
            if self.interlude is not None and self.interlude.is_settled(function):
                self.summarise(function)
            elif self.context_of(function).settings.level > 0 or _needs_early_stage(function):
                self.run_stage(pipeline.EARLY, function)
                self.summarise(function)
        drop_unreferenced(module)
        for function in self.privately_called() if is_optimising else []:
            if self.run_stage(pipeline.INTERPROCEDURAL, function):
                find_references(function)
        if self.interlude is not None:
            self.interlude.run(self.others)
        for function in module.functions():
            if self.run_stage(pipeline.LATE, function):
                require(function, analyses.USES)
                find_references(function)
        drop_unreferenced(module)
        for function in module.functions():
            report_forbidden_calls(function, self.diagnostics)

    def run_everywhere(self, each: Pass) -> None:
        functions = self.privately_called() if each is passes.IPCP else callees_first(self.module)
        self.others.summaries.clear()
        for function in functions:
            self.run(each, function)
            self.summarise(function)

    def privately_called(self) -> list[Function]:
        """Callers first."""
        functions = callees_first(self.module)
        self.others.calls = calls_to_private_functions(functions)
        return [function for function in reversed(functions) if function in self.others.calls]

    def summarise(self, function: Function) -> None:
        self.begin("summarise", function)
        require(function, analyses.USES | analyses.DOMINATORS)
        find_references(function)
        self.others.summaries[function] = Summary(function, self.context_of(function).target)

    def run_user_passes(self, place: str) -> None:
        """Any of them may add effects, so nothing is concluded of a function before the last."""
        from ourocc.opt.user_passes import functions_of_source, name_of, place_of, run_user_pass

        functions = functions_of_source(self.module)
        places = [place_of(each) for each in self.settings.user_passes]
        for function in functions if place == "early" else []:
            if "optimised" in places:
                self.context_of(function).settings.disabled_passes.add(passes.FUNCTION_ATTRS.name)
            if "early" in places:
                self.run_stage(pipeline.SIMPLIFY, function)
                function.has_new_direct_calls = False
        for user_pass in self.settings.user_passes:
            if place_of(user_pass) == place:
                self.diagnostics.begin(name_of(user_pass))
                run_user_pass(user_pass, self.module, self.diagnostics)
                for function in functions:
                    self.observe(name_of(user_pass), function)
                    find_references(function)

    # One function

    def run_stage(self, steps: list[Step], function: Function) -> bool:
        """Returns whether the function changed."""
        changed = False
        for step in steps:
            if step.when == pipeline.ALWAYS or self.holds(step.when, function):
                chosen = step.do if self.allows(step.do, function) else step.otherwise
                if chosen is not None and self.run(chosen, function):
                    changed = True
                    self.run_stage(step.then, function)
        return changed

    def holds(self, condition: int, function: Function) -> bool:
        if condition == pipeline.HAS_NEW_CALLS:
            return function.has_new_direct_calls
        if condition == pipeline.IS_SANITISED:
            return self.settings.sanitisers != 0
        if condition == pipeline.HAS_MEMBER_MARKS:
            return function.has_member_marks
        if condition == pipeline.HAS_DEFERRED_BUILTINS:
            return function.has_deferred_builtins
        summary = self.others.summaries.get(function)
        if summary is None or not summary.has_cycle:
            return False
        if condition == pipeline.HAS_CYCLE:
            return True
        # The loops are those that the passes before this step saw, if any of them ran.
        return any([loop.depth > 1 for loop in function.loops])

    def allows(self, each: Pass, function: Function) -> bool:
        if each.level == 0:
            return True
        settings = self.context_of(function).settings
        if settings.level < each.level or (each.grows and settings.for_size):
            return False
        if settings.for_debugging and each not in passes.FOR_DEBUGGING:
            return False
        if settings.disabled_passes and each.name in settings.disabled_passes:
            return False
        return self.trace is None or self.trace.allows(each.name, function)

    def run(self, each: Pass, function: Function) -> bool:
        self.begin(each.name, function)
        if each.needs & ~function.known:
            require(function, each.needs)
        changed = each.run(function, self.context_of(function))
        if changed:
            function.known &= each.keeps
        self.observe(each.name, function)
        return changed

    def context_of(self, function: Function) -> Context:
        settings = self.module.options_of(function.symbol).settings
        context = self.latest_context
        if context is None or context.settings is not settings:
            context = self.contexts.get(settings)
            if context is None:
                context = Context(settings, self.targets, self.others, self.diagnostics)
            self.latest_context = self.contexts[settings] = context
        return context

    def begin(self, name: str, function: Function) -> None:
        self.diagnostics.begin(name, function.symbol.name)

    def observe(self, name: str, function: Function) -> None:
        if self.trace is not None:
            self.trace.observe(name, function)

    def finish(self) -> None:
        if self.trace is not None:
            self.trace.finish()


def _needs_early_stage(function: Function) -> bool:
    """Even without optimisation."""
    symbols = [function.symbol, *function.references]
    return function.has_member_marks or any([each.has(ALWAYS_INLINE) for each in symbols])
