"""Ways to watch the passes: the IR after each, and a limit on how many may run."""

import sys
from typing import Any, Final, cast, final

from ourocc.analysis.cache import stale_analysis
from ourocc.base.diagnostics import CompileError
from ourocc.base.settings import Settings
from ourocc.base.source import NO_POSITION, Sources
from ourocc.ir.text.printer import format_function
from ourocc.ir.values import Function
from ourocc.ir.verifier import MalformedIR, verify
from ourocc.opt.passes import PASSES
from ourocc.opt.trace_page import FunctionHistory, page_of
from ourocc.opt.user_passes import name_of

STAGES: Final = ("lower", "abi", "legalise")  # the IR can be shown after these too


def _check_names(names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise CompileError(NO_POSITION, f"there is no pass '{name}'; --list-passes lists them")


@final
class Trace:
    def __init__(self, settings: Settings, sources: Sources) -> None:
        _check_names(settings.exempt_passes + (settings.only_passes or []), list(PASSES))
        shown = [*PASSES, *STAGES, "all", *[name_of(each) for each in settings.user_passes]]
        _check_names(settings.dumped_passes, shown)
        self.settings = settings
        self.optional_runs = 0
        self.unseen = set(settings.dumped_functions)
        self.history: dict[str, FunctionHistory] = {}
        self.sources = sources

    def allows(self, name: str, function: Function) -> bool:
        """Whether a pass that could be left out may run."""
        if self.settings.only_passes is not None:
            return False
        if name in self.settings.exempt_passes:
            return True
        self.optional_runs += 1
        if self.optional_runs == self.settings.pass_limit:
            sys.stderr.write(f"last pass allowed: '{name}' on '{function.symbol.name}'\n")
        return self.settings.pass_limit < 0 or self.optional_runs <= self.settings.pass_limit

    def observe(self, name: str, function: Function) -> None:
        """Call after each pass."""
        settings = self.settings
        if settings.verify:
            if stale := stale_analysis(function):
                raise MalformedIR(f"what is known of the {stale} is out of date")
            verify(function)
        for observer in settings.observers:
            cast(Any, observer)(name, function)
        self.unseen.discard(function.symbol.name)
        if settings.dumped_functions and function.symbol.name not in settings.dumped_functions:
            return
        if name in settings.dumped_passes or "all" in settings.dumped_passes:
            sys.stderr.write(f"; after {name}\n{format_function(function)}")
        if settings.dump_page:
            if function.symbol.name not in self.history:
                self.history[function.symbol.name] = FunctionHistory(function, self.sources)
            self.history[function.symbol.name].add(name, function)

    def finish(self) -> None:
        for name in sorted(self.unseen):
            sys.stderr.write(f"; this unit compiles no function '{name}'\n")
        if self.optional_runs < self.settings.pass_limit:
            sys.stderr.write(f"optional passes run: {self.optional_runs}\n")
        if self.settings.dump_page:
            with open(self.settings.dump_page, "w", encoding="utf-8", errors="replace") as file:
                file.write(page_of(self.history))
