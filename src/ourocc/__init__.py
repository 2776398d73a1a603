"""An optimising, GCC-compatible C toolchain.

`load` compiles C into this process. `compile_to_object`, `compile_to_assembly` and `compile_to_ir`
give the compiler's output.
"""

__version__ = "0.1.0"

# Every command imports this file, so a name's module is imported only when it is first used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ourocc.ir.rewriter import rewrite as rewrite
    from ourocc.library.compiling import compile_to_assembly as compile_to_assembly
    from ourocc.library.compiling import compile_to_ir as compile_to_ir
    from ourocc.library.compiling import compile_to_object as compile_to_object
    from ourocc.library.editing import Cursor as Cursor
    from ourocc.library.errors import CompileError as CompileError
    from ourocc.library.errors import CompileWarning as CompileWarning
    from ourocc.library.errors import Diagnostic as Diagnostic
    from ourocc.library.ipython import load_ipython_extension as load_ipython_extension
    from ourocc.library.loading import Library as Library
    from ourocc.library.loading import load as load
    from ourocc.library.passes import function_pass as function_pass
    from ourocc.library.passes import module_pass as module_pass
    from ourocc.library.views import Block as Block
    from ourocc.library.views import Function as Function
    from ourocc.library.views import Location as Location
    from ourocc.library.views import Loop as Loop
    from ourocc.library.views import Module as Module
    from ourocc.library.views import Value as Value
else:
    _EXPORTS = {
        "ir.rewriter": "rewrite",
        "library.compiling": "compile_to_assembly compile_to_ir compile_to_object",
        "library.editing": "Cursor",
        "library.errors": "CompileError CompileWarning Diagnostic",
        "library.ipython": "load_ipython_extension",
        "library.loading": "Library load",
        "library.passes": "function_pass module_pass",
        "library.views": "Block Function Location Loop Module Value",
    }
    __all__ = " ".join(_EXPORTS.values()).split()

    def __getattr__(name):
        for module, names in _EXPORTS.items():
            if name in names.split():
                return getattr(__import__("ourocc." + module, fromlist=[name]), name)
        raise AttributeError(f"module 'ourocc' has no attribute '{name}'")

    def __dir__():
        return [*globals(), *__all__]
