"""Two floats in one register, as a struct's are passed: they need not go by way of an integer."""

from ourocc.asm.instructions import immediate, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import F32, F64
from ourocc.ir.values import Value
from ourocc.targets.x86.select.operands import is_in_memory
from ourocc.targets.x86.select.sse import combine
from ourocc.targets.x86.table import mnemonic


def select_pair(selection: Selection, cast: Value) -> bool:
    """Select a bitcast that takes a float from a pair, or makes a pair, if it is one."""
    bits = cast.args[0]
    if is_in_memory(selection, F64):
        return False
    if cast.type is F32 and bits.op == ops.TRUNC:
        return _take(selection, bits.args[0], cast)
    return cast.type is F64 and bits.op == ops.OR and _join(selection, bits, cast)


def _is_by_half(value: Value, shift: int) -> bool:
    return value.op == shift and value.args[1].is_constant(32)


def _take(selection: Selection, bits: Value, cast: Value) -> bool:
    is_upper = _is_by_half(bits, ops.LSHR)
    whole = bits.args[0] if is_upper else bits
    if whole.op != ops.BITCAST or whole.args[0].type is not F64:
        return False
    pair, result = selection.register_of(whole.args[0]), selection.register_of(cast)
    if is_upper:
        selection.emit(mnemonic("pshufd"), [immediate(1), register(pair, 16), register(result, 16)])
    else:
        selection.copy(pair, result, F32)
    return True


def _join(selection: Selection, bits: Value, cast: Value) -> bool:
    if not _is_by_half(bits.args[1], ops.SHL):
        return False
    lower, upper = _float_in(bits.args[0]), _float_in(bits.args[1].args[0])
    if lower is None or upper is None:
        return False
    other = register(selection.register_of(upper), 16)
    combine(selection, "unpcklps", lower, [other], register(selection.register_of(cast), 16))
    return True


def _float_in(bits: Value) -> Value | None:
    if bits.op != ops.ZEXT or bits.args[0].op != ops.BITCAST:
        return None
    value = bits.args[0].args[0]
    return value if value.type is F32 else None
