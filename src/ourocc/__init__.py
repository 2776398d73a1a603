"""An optimising, GCC-compatible C toolchain.

`load` compiles C into this process. `compile_to_object`, `compile_to_assembly` and `compile_to_ir`
give the compiler's output.
"""

__version__ = "0.1.0"

# Every command imports this file, so the library is imported only when it is first used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ourocc.library import *  # noqa: F403
else:
    __all__ = (
        "Block CompileError CompileWarning Cursor Diagnostic Function Library Location Loop Module "
        "Value compile_to_assembly compile_to_ir compile_to_object function_pass load "
        "load_ipython_extension module_pass rewrite"
    ).split()

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'ourocc' has no attribute '{name}'")
        from ourocc import library

        return getattr(library, name)

    def __dir__():
        return [*globals(), *__all__]
