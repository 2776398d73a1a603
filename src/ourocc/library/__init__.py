"""The interface for Python programs. `ourocc` itself exports these names.

This package is never compiled, so that `help` and `inspect` see it as it is written.
"""

from ourocc.ir.rewriter import rewrite
from ourocc.library.compiling import compile_to_assembly, compile_to_ir, compile_to_object
from ourocc.library.errors import CompileError, CompileWarning, Diagnostic
from ourocc.library.ipython import load_ipython_extension
from ourocc.library.loading import Library, load

__all__ = [
    "CompileError",
    "CompileWarning",
    "Diagnostic",
    "Library",
    "compile_to_assembly",
    "compile_to_ir",
    "compile_to_object",
    "load",
    "load_ipython_extension",
    "rewrite",
]
