"""-fplugin: passes from a file of Python."""

import functools
import runpy
import traceback
from typing import Any

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.driver.invocation import UsageError
from ourocc.ir.symbols import Module
from ourocc.opt.user_passes import name_of, place_of


def passes_in(path: str) -> list[object]:
    """In the order of their definitions."""
    if not path.endswith(".py"):
        raise UsageError(f"option '-fplugin={path}' is not supported; a plug-in is a .py file")
    try:
        names = runpy.run_path(path)
    except Exception as error:
        raise UsageError(f"cannot load the plug-in {path}:\n{_described(error)}") from None
    found = [each for each in names.values() if hasattr(each, "place_in_pipeline")]
    if not found:
        raise UsageError(f"{path} has no pass; mark one with @ourocc.function_pass")
    return [_guarded(each) for each in dict.fromkeys(found)]


def _guarded(user_pass: Any) -> object:
    """Its exceptions are not bugs in the compiler."""
    name = name_of(user_pass)

    def run(module: Module, diagnostics: Diagnostics) -> None:
        try:
            user_pass(module, diagnostics)
        except Exception as error:
            raise CompileError(0, f"the pass '{name}' failed:\n{_described(error)}") from None

    guarded = functools.partial(run)
    vars(guarded).update(__name__=name, place_in_pipeline=place_of(user_pass))
    return guarded


def _described(error: Exception) -> str:
    """With the user's own frames."""
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [
        frame
        for frame in summary.stack
        if not frame.filename.endswith(("driver/plugins.py", "library/passes.py", "runpy>"))
    ]
    return "".join(summary.format()).rstrip()
