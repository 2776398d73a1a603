"""Floating point, with SSE2 and what extends it."""

from typing import Final

from ourocc.asm.instructions import READ, WRITE, Operand, immediate, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.rules.floating import fused_operands
from ourocc.ir.types import F32, I32, Type
from ourocc.ir.values import Value
from ourocc.targets.x86.select.integers import in_order
from ourocc.targets.x86.select.operands import pooled, register_or_memory, zero_sse
from ourocc.targets.x86.table import mnemonic

_STEMS: Final = {ops.FADD: "add", ops.FSUB: "sub", ops.FMUL: "mul", ops.FDIV: "div"}
_ROUNDINGS: Final = {ops.FLOOR: 9, ops.CEIL: 10, ops.FTRUNC: 11}  # none signals "inexact"


def has_avx(selection: Selection) -> bool:
    return "avx" in selection.settings.features


def combine(
    selection: Selection, name: str, left: Value, others: list[Operand], result: Operand
) -> None:
    """An instruction that SSE does in place, and that AVX gives a destination of its own."""
    if has_avx(selection):
        first = register(selection.register_of(left), result.size)
        selection.emit(mnemonic("v" + name), [*others, first, result])
    else:
        selection.move_into(left, result.register)
        selection.emit(mnemonic(name), [*others, result])


def select_binary(selection: Selection, name: str, value: Value) -> None:
    left, right = in_order(selection, value)
    size = value.type.size
    result = selection.register_of(value)
    if left is right and not has_avx(selection):
        operand = register(result, size)
    else:
        operand = register_or_memory(selection, right, size)
    combine(selection, name, left, [operand], register(result, size))


def suffix_of(type: Type) -> str:
    return ("p" if type.is_vector else "s") + ("s" if type.lane is F32 else "d")


def _select_fused(selection: Selection, value: Value) -> None:
    """Negations are folded into it, and it overwrites an operand that is wanted no more."""
    (a, b, addend), negates_product, negates_addend = fused_operands(value)
    stem = ("vfnm" if negates_product else "vfm") + ("sub" if negates_addend else "add")
    if selection.can_fold_load(a) or (not selection.dies_here(a) and selection.dies_here(b)):
        a, b = b, a
    if selection.dies_here(addend) and not selection.can_fold_load(addend):
        order, kept, other, last = "231", addend, a, b
    elif selection.can_fold_load(addend):
        a, b = (a, b) if selection.dies_here(a) else (b, a)
        order, kept, other, last = "213", a, b, addend
    else:
        order, kept, other, last = "132", a, addend, b
    size, result = value.type.size, selection.register_of(value)
    operands = [register_or_memory(selection, last, size), selection.operand(other)]
    selection.move_into(kept, result)
    name = stem + order + suffix_of(value.type)
    selection.emit(mnemonic(name), [*operands, register(result, size)])


def select_arithmetic(selection: Selection, value: Value) -> None:
    """On floats, or vectors of them."""
    op, type, first = value.op, value.type, value.args[0]
    if op == ops.FMA:
        _select_fused(selection, value)
        return
    if len(value.args) == 2:
        select_binary(selection, _STEMS[op] + suffix_of(type), value)
        return
    result = register(selection.register_of(value), type.size)
    if op == ops.FNEG or op == ops.FABS:
        result.size, lane = max(type.size, 16), type.lane
        bits = (lane.largest + 1 if op == ops.FNEG else lane.largest) * (type.mask // lane.mask)
        mask = pooled(selection, bits, result.size)
        combine(selection, "xorps" if op == ops.FNEG else "andps", first, [mask], result)
        return
    mode = [] if op == ops.FSQRT else [immediate(_ROUNDINGS[op])]
    if type.is_vector:
        operand = register_or_memory(selection, first, type.size)
    else:  # in place, or it would wait for whatever wrote its destination last
        operand = register(result.register, type.size)
        selection.move_into(first, result.register)
    name = ("round" if mode else "sqrt") + suffix_of(type)
    selection.emit(mnemonic(name), [*mode, operand, result])


def select_conversion(selection: Selection, value: Value) -> None:
    source, to = value.args[0].type, value.type
    operand = register_or_memory(selection, value.args[0], source.size)
    result = register(selection.register_of(value), to.size)
    if value.op == ops.FLOAT_TO_SINT:
        name = "cvttss2si" if source is F32 else "cvttsd2si"
        selection.emit(mnemonic(name), [operand, result])
        return
    if value.op == ops.FLOAT_CONVERT:
        name = "cvtsd2ss" if to is F32 else "cvtss2sd"
    else:
        name = ("cvtsi2ss" if to is F32 else "cvtsi2sd") + ("l" if source is I32 else "q")
    # These keep the destination's upper lanes, and so would wait for whatever wrote it last.
    zero_sse(selection, result.register)
    selection.emit(mnemonic(name), [operand, result]).roles = READ | (READ | WRITE) << 2


def select_extremum(selection: Selection, value: Value) -> None:
    """The instructions give their source whenever the comparison fails, as the select does."""
    less, greater = value.args[0].args
    is_minimum = less is value.args[1] or greater is value.args[2]  # a constant may be hoisted
    size, result = value.type.size, selection.register_of(value)
    operand = register_or_memory(selection, value.args[2], size)
    name = ("min" if is_minimum else "max") + suffix_of(value.type)
    combine(selection, name, value.args[1], [operand], register(result, size))
