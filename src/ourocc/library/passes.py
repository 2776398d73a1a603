"""The decorators that make a Python function a pass."""

import functools
from collections.abc import Callable
from typing import Any

from ourocc.base.diagnostics import Diagnostics
from ourocc.ir import symbols
from ourocc.library.views import Module
from ourocc.opt.user_passes import PLACES


class Pass:
    """What `function_pass` and `module_pass` give, for `passes=` or a file of `-fplugin=`."""

    def __init__(self, body: Callable[[Any], object], place: str, is_of_module: bool) -> None:
        if place not in PLACES:
            raise ValueError(f"a pass runs at one of {', '.join(PLACES)}; not at {place!r}")
        functools.update_wrapper(self, body)
        self._body, self._is_of_module = body, is_of_module
        self.place_in_pipeline = place

    def __call__(self, module: symbols.Module, diagnostics: Diagnostics) -> None:
        view = Module(module, diagnostics)
        for subject in [view] if self._is_of_module else view.functions:
            self._body(subject)


def function_pass(body: Callable[[Any], object] | None = None, *, at: str = "early") -> Any:
    """Have `body` called with each `Function`.

    `at` is "lowered", straight from the source; "early", once that is simplified and before
    anything is inlined; or "optimised".
    """
    return functools.partial(function_pass, at=at) if body is None else Pass(body, at, False)


def module_pass(body: Callable[[Any], object] | None = None, *, at: str = "early") -> Any:
    """Have `body` called once, with the `Module`. `at` is as for `function_pass`."""
    return functools.partial(module_pass, at=at) if body is None else Pass(body, at, True)
