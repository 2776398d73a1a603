"""Calls to the C library whose arguments say enough to do without the call."""

from typing import Final

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED
from ourocc.ir.library import call_library, can_call_library
from ourocc.ir.symbols import READS_NOTHING
from ourocc.ir.types import F32, F64, I8, I32, VOID, integer_of_size
from ourocc.ir.values import Value
from ourocc.opt.constants import constant_bytes
from ourocc.opt.string_calls import compare_first_bytes, simplify_string_call

_LONGEST_BLOCK: Final = 256
_ROUNDINGS: Final = ("ceil", "floor", "round", "trunc")  # exact for a float, in single precision
_SCALAR_SIZES: Final = (1, 2, 4, 8)


def simplify_library_call(
    build: Builder, name: str, call: Value, settings: Settings
) -> Value | None:
    """The call's result, having built what else it does; or None to keep the call."""
    args = call.args[1:]
    if name in _ROUNDINGS and len(args) == 1 and args[0].op == ops.FLOAT_CONVERT:
        single = args[0].args[0]
        module, is_own_callee = build.function.module, build.function.symbol.name == name + "f"
        exists = module.has_c99_library and can_call_library(module, name + "f")
        if single.type is F32 and call.type is F64 and exists and not is_own_callee:
            rounded = call_library(build, name + "f", F32, [single], READS_NOTHING)
            return build.convert(ops.FLOAT_CONVERT, rounded, F64)
    if len(args) == 1 and args[0].type is I32 and call.type is I32:
        return _classify_character(build, name, args[0])
    if call.type is VOID or not args or args[0].type is not build.pointer:
        return None
    if name not in ("memcmp", "memcpy", "memmove", "mempcpy", "memset"):
        return simplify_string_call(build, name, call, settings)
    if len(args) != 3 or args[2].op != ops.CONST or not 0 <= args[2].number <= _LONGEST_BLOCK:
        return None
    if name == "memcmp":
        return _compare_memory(build, args[0], args[1], args[2].number, settings)
    if args[2].number not in _SCALAR_SIZES and "inline-memory-calls" in settings.disabled_passes:
        return None  # a sanitiser's library checks the call, and for overlap too
    if call.type is not build.pointer or not _write_memory(build, name, args, settings):
        return None
    return build.offset(args[0], args[2].number) if name == "mempcpy" else args[0]


def _classify_character(build: Builder, name: str, character: Value) -> Value | None:
    """No locale changes these. Freestanding code uses the builtins and has no such functions."""
    if name == "isdigit":
        return build.with_constant(ops.ULT, build.with_constant(ops.SUB, character, ord("0")), 10)
    if name == "isascii":
        return build.with_constant(ops.ULT, character, 0x80)
    return build.with_constant(ops.AND, character, 0x7F) if name == "toascii" else None


def _write_memory(build: Builder, name: str, args: list[Value], settings: Settings) -> bool:
    size = args[2].number
    if args[1].type is not (I32 if name == "memset" else build.pointer):
        return False
    if name == "memset":
        build.fill(args[0], build.resize(args[1], I8, False), size, UNALIGNED)
    elif name != "memmove" or size == 0 or constant_bytes(args[1], 0, size, settings):
        build.copy(args[0], args[1], size, UNALIGNED)
    elif size in _SCALAR_SIZES:
        build.store(args[0], 0, build.load(integer_of_size(size), args[1], 0, UNALIGNED), UNALIGNED)
    else:
        return False
    return True


def _compare_memory(
    build: Builder, a: Value, b: Value, size: int, settings: Settings
) -> Value | None:
    if size == 0:
        return build.constant(I32, 0)
    left, right = constant_bytes(a, 0, size, settings), constant_bytes(b, 0, size, settings)
    if left is not None and right is not None and len(left) == len(right) == size:
        return build.constant(I32, (left > right) - (left < right))
    return compare_first_bytes(build, a, b) if size == 1 and b.type is build.pointer else None
