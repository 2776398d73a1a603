"""Running a pass that is not ours, which cannot be trusted to leave the IR well formed.

One with a `place_in_pipeline` takes the module. Any other callable takes each function in turn.
"""

from typing import Any, Final

from ourocc.base import collector
from ourocc.base.diagnostics import Diagnostics
from ourocc.ir.cfg import apply_replacements, order_blocks
from ourocc.ir.symbols import Module
from ourocc.ir.values import Function
from ourocc.ir.verifier import MalformedIR, verify

PLACES: Final = ("lowered", "early", "optimised")


def name_of(user_pass: object) -> str:
    return str(getattr(user_pass, "__name__", type(user_pass).__name__))


def place_of(user_pass: object) -> str:
    return str(getattr(user_pass, "place_in_pipeline", "early"))


def functions_of_source(module: Module) -> list[Function]:
    return [each for each in module.functions() if not each.symbol.name.startswith("__ourocc")]


def run_user_pass(user_pass: Any, module: Module, diagnostics: Diagnostics) -> None:
    collector.resume()
    if hasattr(user_pass, "place_in_pipeline"):
        user_pass(module, diagnostics)
    else:
        for function in functions_of_source(module):
            user_pass(function)
    collector.pause()
    for function in functions_of_source(module):
        function.known = 0
        apply_replacements(function)
        order_blocks(function)
        try:
            verify(function)
        except MalformedIR as fault:
            culprit = f"the pass '{name_of(user_pass)}' broke '{function.symbol.name}'"
            raise MalformedIR(f"{culprit}: {fault}") from None
