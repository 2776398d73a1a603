"""Compiles C in this process, so that its IR can be run between the passes."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ourocc.driver.invocation import EMIT_IR
from ourocc.ir.values import Function
from ourocc.library.compiling import Request
from ourocc.library.thread import run_on_own_stack

# Given the name of a pass, and the function that it has just run on. At the first call, every
# function of the module is still as it was lowered.
Observer = Callable[[str, Function], None]


def observe_passes(source: str | Path, options: Sequence[str], observer: Observer) -> None:
    request = Request(source, options, "", ())

    def job() -> None:
        invocation = request.invocation()
        invocation.settings.observers.append(observer)
        request.translate(invocation, EMIT_IR)

    run_on_own_stack(job)
