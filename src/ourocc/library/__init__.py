"""The interface for Python programs. `ourocc` itself exports these names.

This package is never compiled, so that `help` and `inspect` see it as it is written.
"""

from ourocc.ir.rewriter import rewrite
from ourocc.library.compiling import compile_to_assembly, compile_to_ir, compile_to_object
from ourocc.library.editing import Cursor
from ourocc.library.errors import CompileError, CompileWarning, Diagnostic
from ourocc.library.ipython import load_ipython_extension
from ourocc.library.loading import Library, load
from ourocc.library.passes import function_pass, module_pass
from ourocc.library.views import Block, Function, Location, Loop, Module, Value

__all__ = [
    "Block",
    "CompileError",
    "CompileWarning",
    "Cursor",
    "Diagnostic",
    "Function",
    "Library",
    "Location",
    "Loop",
    "Module",
    "Value",
    "compile_to_assembly",
    "compile_to_ir",
    "compile_to_object",
    "function_pass",
    "load",
    "load_ipython_extension",
    "module_pass",
    "rewrite",
]
