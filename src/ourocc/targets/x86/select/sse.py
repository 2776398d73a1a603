"""Scalar floating point and vectors, with SSE2 and what extends it."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, WRITE, Mnemonic, immediate, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import F32, I32, I32X4
from ourocc.ir.values import Value
from ourocc.targets.x86.select.integers import in_order
from ourocc.targets.x86.select.operands import pooled, register_or_memory, zero_sse
from ourocc.targets.x86.select.vocabulary import scalar_sse
from ourocc.targets.x86.table import mnemonic

_ARITHMETIC: Final = {
    op: scalar_sse(ops.NAMES[op][1:]) for op in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV)
}
_MINIMUM: Final = scalar_sse("min")
_MAXIMUM: Final = scalar_sse("max")

# For each operation, the instruction by its operands' lane: i8, i16, i32, i64, f32 and f64.
# One that SSE2 lacks names its extension.
_PACKED: Final = {
    ops.ABS: "pabsb/ssse3 pabsw/ssse3 pabsd/ssse3 - - -",
    ops.ADD: "paddb paddw paddd paddq - -",
    ops.AND: "pand pand pand pand - -",
    ops.ASHR: "- psraw psrad - - -",
    ops.EQ: "pcmpeqb pcmpeqw pcmpeqd pcmpeqq/sse4.1 - -",
    ops.FADD: "- - - - addps addpd",
    ops.FDIV: "- - - - divps divpd",
    ops.FEQ: "- - - - cmpeqps cmpeqpd",
    ops.FLE: "- - - - cmpleps cmplepd",
    ops.FLOAT_TO_SINT: "- - - - cvttps2dq -",
    ops.FLT: "- - - - cmpltps cmpltpd",
    ops.FMA: "- - - - vfmadd231ps/fma vfmadd231pd/fma",
    ops.FMAX: "- - - - maxps maxpd",
    ops.FMIN: "- - - - minps minpd",
    ops.FMUL: "- - - - mulps mulpd",
    ops.FNE: "- - - - cmpneqps cmpneqpd",
    ops.FSQRT: "- - - - sqrtps sqrtpd",
    ops.FSUB: "- - - - subps subpd",
    ops.LSHR: "- psrlw psrld psrlq - -",
    ops.MUL: "- pmullw pmulld/sse4.1 - - -",
    ops.OR: "por por por por - -",
    ops.SGT: "pcmpgtb pcmpgtw pcmpgtd pcmpgtq/sse4.2 - -",
    ops.SHL: "- psllw pslld psllq - -",
    ops.SINT_TO_FLOAT: "- - cvtdq2ps - - -",
    ops.SMAX: "pmaxsb/sse4.1 pmaxsw pmaxsd/sse4.1 - - -",
    ops.SMIN: "pminsb/sse4.1 pminsw pminsd/sse4.1 - - -",
    ops.SUB: "psubb psubw psubd psubq - -",
    ops.UMAX: "pmaxub pmaxuw/sse4.1 pmaxud/sse4.1 - - -",
    ops.UMIN: "pminub pminuw/sse4.1 pminud/sse4.1 - - -",
    ops.XOR: "pxor pxor pxor pxor - -",
}


def _packed(value: Value) -> tuple[str, str]:
    """The instruction, or "-", and the extension that it needs."""
    lane = value.args[0].type.lane
    column = int(lane.size).bit_length() + (1 if lane.is_float else -1)
    entry = _PACKED[value.op].split()[column] if value.op in _PACKED else "-"
    name, _, feature = entry.partition("/")
    return name, feature or "sse2"


def supports_vector(value: Value, word_size: i64, features: set[str]) -> bool:
    op, size, operand = value.op, value.type.size, value.args[0].type
    if op == ops.EXTRACT or op == ops.SPLAT or op == ops.INSERT:
        vector = operand if op == ops.EXTRACT else value.type
        lane = vector.lane
        is_in_one_register = (lane.is_float or lane.size <= word_size) and vector.size == 16
        return is_in_one_register and lane.size >= (2 if op == ops.INSERT else 4)
    if (ops.has(op, ops.SHIFT) and value.args[1].type.is_vector) or size != operand.size:
        return False
    if (
        size == 32
        and "avx2" not in features
        and not (operand.lane.is_float or value.type.lane.is_float)
    ):
        return False
    name, feature = _packed(value)
    return name != "-" and feature in features and not value.flags & ops.QUIET


def select_vector(selection: Selection, value: Value) -> None:
    op, size = value.op, value.type.size
    result = selection.register_of(value)
    if op == ops.EXTRACT or op == ops.SPLAT:
        _spread_lane(selection, value)
        return
    if op == ops.INSERT:
        _insert_lane(selection, value)
        return
    instruction = mnemonic(_packed(value)[0])
    if ops.has(op, ops.SHIFT):
        amount = immediate(value.args[1].number & 127)
        if value.args[1].op != ops.CONST:
            amount = register(selection.new_register(I32X4), 16)
            selection.copy(selection.register_of(value.args[1]), amount.register, I32)
        selection.move_into(value.args[0], result)
        selection.emit(instruction, [amount, register(result, size)])
    elif op == ops.FMA:
        _fused(selection, instruction, value)
    elif len(value.args) == 1:
        operand = register_or_memory(selection, value.args[0], size)
        selection.emit(instruction, [operand, register(result, size)])
    else:
        _two_address(selection, instruction, value)


def _fused(selection: Selection, instruction: Mnemonic, value: Value) -> None:
    size, result = value.type.size, selection.register_of(value)
    operands = [
        register_or_memory(selection, value.args[1], size),
        selection.operand(value.args[0]),
    ]
    selection.move_into(value.args[2], result)
    selection.emit(instruction, [*operands, register(result, size)])


def _spread_lane(selection: Selection, value: Value) -> None:
    """Copy one lane to all, which puts it in the lowest too."""
    is_splat = value.op == ops.SPLAT
    vector = value.type if is_splat else value.args[0].type
    source, spread = selection.register_of(value.args[0]), selection.new_register(vector)
    if is_splat:
        selection.copy(source, spread, vector.lane)
        source = spread
    order = 0x55 * value.number if vector.lanes == 4 else 0x44 + 0xAA * value.number
    selection.emit(
        mnemonic("pshufd"), [immediate(order), register(source, 16), register(spread, 16)]
    )
    selection.copy(spread, selection.register_of(value), value.type)


def _insert_lane(selection: Selection, value: Value) -> None:
    type, lane = value.type, value.number
    result = register(selection.register_of(value), 16)
    if type.lane.size == 2:
        scalar = register(selection.register_of(value.args[1]), 4)
        selection.move_into(value.args[0], result.register)
        selection.emit(mnemonic("pinsrw"), [immediate(lane), scalar, result])
        return
    old, new = selection.register_of(value.args[0]), selection.new_register(type)
    selection.copy(selection.register_of(value.args[1]), new, type.lane)
    # A shuffle takes its low half from the destination and its high half from the source.
    if type.lanes == 2:
        name, order = "shufpd", 0 if lane else 2
    else:
        neighbour = immediate(0x50 * (lane ^ 1))
        selection.emit(mnemonic("shufps"), [neighbour, register(old, 16), register(new, 16)])
        name, order = "shufps", [0xE8, 0xE2, 0x84, 0x24][lane]
    low, high = (new, old) if 2 * lane < type.lanes else (old, new)
    selection.copy(low, result.register, type)
    selection.emit(mnemonic(name), [immediate(order), register(high, 16), result])


def _two_address(selection: Selection, instruction: Mnemonic, value: Value) -> None:
    left, right = in_order(selection, value)
    size = value.type.size
    result = selection.register_of(value)
    operand = (
        register(result, size) if left is right else register_or_memory(selection, right, size)
    )
    selection.move_into(left, result)
    selection.emit(instruction, [operand, register(result, size)])


def select_arithmetic(selection: Selection, value: Value) -> None:
    op, type = value.op, value.type
    if op == ops.FMA:
        _fused(selection, mnemonic("vfmadd231ss" if type is F32 else "vfmadd231sd"), value)
        return
    if len(value.args) == 2:
        _two_address(selection, _ARITHMETIC[op].of(type.size), value)
        return
    result = selection.register_of(value)
    selection.move_into(value.args[0], result)
    if op == ops.FSQRT:
        name = "sqrtss" if type is F32 else "sqrtsd"
        selection.emit(mnemonic(name), [register(result, type.size), register(result, type.size)])
    else:
        mask = pooled(selection, type.largest + 1 if op == ops.FNEG else type.largest, 16)
        selection.emit(
            mnemonic("xorps" if op == ops.FNEG else "andps"), [mask, register(result, 16)]
        )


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
    selection.move_into(value.args[1], result)
    selection.emit(
        (_MINIMUM if is_minimum else _MAXIMUM).of(size), [operand, register(result, size)]
    )
