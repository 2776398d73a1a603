"""Vectors, lane for lane, with SSE2 and what extends it."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import immediate, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import I32, I32X4
from ourocc.ir.values import Value
from ourocc.targets.x86.select import lanes, sse
from ourocc.targets.x86.select.operands import address, pooled, register_or_memory
from ourocc.targets.x86.table import mnemonic

# For each operation, the instruction by its operands' lane: i8, i16, i32, i64, f32 and f64.
# One that SSE2 lacks names its extension.
_PACKED: Final = {
    ops.ABS: "pabsb/ssse3 pabsw/ssse3 pabsd/ssse3 - - -",
    ops.ADD: "paddb paddw paddd paddq - -",
    ops.AND: "pand pand pand pand - -",
    ops.ASHR: "- psraw psrad - - -",
    ops.AVERAGE: "pavgb pavgw - - - -",
    ops.DISTANCE: "psubusb psubusw - - - -",
    ops.DOT: "- pmaddwd - - - -",
    ops.EQ: "pcmpeqb pcmpeqw pcmpeqd pcmpeqq/sse4.1 - -",
    ops.FEQ: "- - - - cmpeqps cmpeqpd",
    ops.FLE: "- - - - cmpleps cmplepd",
    ops.FLOAT_TO_SINT: "- - - - cvttps2dq -",
    ops.FLT: "- - - - cmpltps cmpltpd",
    ops.FMAX: "- - - - maxps maxpd",
    ops.FMIN: "- - - - minps minpd",
    ops.FNE: "- - - - cmpneqps cmpneqpd",
    ops.LOOK_UP: "pshufb/ssse3 - - - - -",
    ops.LSHR: "- psrlw psrld psrlq - -",
    ops.MUL: "- pmullw pmulld/sse4.1 - - -",
    ops.NOT: "pxor pxor pxor pxor - -",
    ops.OR: "por por por por - -",
    ops.PACK_SIGNED: "- packsswb packssdw - - -",
    ops.PACK_UNSIGNED: "- packuswb packusdw/sse4.1 - - -",
    ops.SADD_SATURATE: "paddsb paddsw - - - -",
    ops.SGT: "pcmpgtb pcmpgtw pcmpgtd pcmpgtq/sse4.2 - -",
    ops.SHL: "- psllw pslld psllq - -",
    ops.SINT_TO_FLOAT: "- - cvtdq2ps - - -",
    ops.SMAX: "pmaxsb/sse4.1 pmaxsw pmaxsd/sse4.1 - - -",
    ops.SMIN: "pminsb/sse4.1 pminsw pminsd/sse4.1 - - -",
    ops.SMUL_HIGH: "- pmulhw - - - -",
    ops.SMUL_LOW: "- - - pmuldq/sse4.1 - -",
    ops.SSUB_SATURATE: "psubsb psubsw - - - -",
    ops.SUB: "psubb psubw psubd psubq - -",
    ops.UADD_SATURATE: "paddusb paddusw - - - -",
    ops.UMAX: "pmaxub pmaxuw/sse4.1 pmaxud/sse4.1 - - -",
    ops.UMIN: "pminub pminuw/sse4.1 pminud/sse4.1 - - -",
    ops.UMUL_HIGH: "- pmulhuw - - - -",
    ops.UMUL_LOW: "- - - pmuludq - -",
    ops.UNORDERED: "- - - - cmpunordps cmpunordpd",
    ops.USUB_SATURATE: "psubusb psubusw - - - -",
    ops.USUM: "psadbw - - - - -",
    ops.XOR: "pxor pxor pxor pxor - -",
}
_SHIFTS_BY_LANE: Final = {ops.SHL: "vpsllv", ops.LSHR: "vpsrlv", ops.ASHR: "vpsrav"}
# What is done on a whole AVX-512 register. The rest is done on its halves.
_BITWISE: Final = [ops.AND, ops.NOT, ops.OR, ops.XOR]
_IN_64_BYTES: Final = [ops.ADD, ops.ASHR, ops.LSHR, ops.MUL, ops.SHL, ops.SUB]
_IN_64_BYTES.extend([ops.FADD, ops.FDIV, ops.FMA, ops.FMUL, ops.FSUB])


def _packed(value: Value) -> tuple[str, str]:
    """The instruction, or "-", and the extension that it needs."""
    lane = value.args[0].type.lane
    column = int(lane.size).bit_length() + (1 if lane.is_float else -1)
    entry = _PACKED[value.op].split()[column] if value.op in _PACKED else "-"
    name, _, feature = entry.partition("/")
    return name, feature or "sse2"


def supports(value: Value, word_size: i64, features: set[str]) -> bool:
    op, type, operand = value.op, value.type, value.args[0].type
    if max(type.lane.size, operand.lane.size) > 8:
        return False
    if type.size == 64 or operand.size == 64:
        needed = "avx512f" if type.lane.size >= 4 or op in _BITWISE else "avx512bw"
        if (op not in _BITWISE and op not in _IN_64_BYTES) or needed not in features:
            return False
    if value.has(ops.MOVES_LANES) and op not in _PACKED:
        return lanes.supports(value, word_size, features)
    is_for_floats = operand.lane.is_float or type.lane.is_float
    if type.size != operand.size or (type.size == 32 and not (is_for_floats or "avx2" in features)):
        return False
    if op == ops.BLEND:
        return True
    if value.has(ops.FLOAT_ARITHMETIC):
        needed = "fma" if op == ops.FMA else "sse4.1" if value.has(ops.ROUNDS) else "sse2"
        return needed in features
    if op in ops.SUMS and type.lane.size != (4 if op == ops.DOT else 8):
        return False
    name, feature = _packed(value)
    if ops.has(op, ops.SHIFT) and value.args[1].type.is_vector:
        feature = "avx2" if type.lane.size >= 4 else ""
    return name != "-" and feature in features and not value.flags & ops.QUIET


def select(selection: Selection, value: Value) -> None:
    op, size, first, last = value.op, value.type.size, value.args[0], value.args[-1]
    if value.has(ops.MOVES_LANES) and op not in _PACKED:
        lanes.select(selection, value)
        return
    if value.has(ops.FLOAT_ARITHMETIC):
        sse.select_arithmetic(selection, value)
        return
    name, result = _packed(value)[0], register(selection.register_of(value), size)
    if op == ops.BLEND:
        _blend(selection, value)
    elif ops.has(op, ops.SHIFT):
        _shift(selection, name, value)
    elif op == ops.NOT:
        sse.combine(selection, name, first, [pooled(selection, value.type.mask, size)], result)
    elif op == ops.AND and (first.op == ops.NOT or last.op == ops.NOT):
        first, last = (first, last) if first.op == ops.NOT else (last, first)
        kept = register_or_memory(selection, last, size)
        sse.combine(selection, "pandn", first.args[0], [kept], result)
    elif op == ops.DISTANCE:
        other = selection.new_register(value.type)
        sse.combine(selection, name, first, [selection.operand(last)], register(other, size))
        sse.combine(selection, name, last, [selection.operand(first)], result)
        selection.emit(mnemonic("por"), [register(other, size), register(result.register, size)])
    elif op == ops.USUM and first.op == ops.DISTANCE:
        operand = register_or_memory(selection, first.args[1], size)
        sse.combine(selection, name, first.args[0], [operand], result)
    elif op == ops.USUM:
        sse.combine(selection, name, first, [pooled(selection, 0, size)], result)
    elif len(value.args) == 1:
        selection.emit(mnemonic(name), [register_or_memory(selection, first, size), result])
    else:
        sse.select_binary(selection, name, value)
        if op in ops.JOINS and size == 32:  # each half of the register is packed on its own
            operands = [register(result.register, size), result]
            selection.emit(mnemonic("vpermq"), [immediate(0xD8), *operands])


def _shift(selection: Selection, name: str, value: Value) -> None:
    vector, count = value.args
    result = register(selection.register_of(value), value.type.size)
    if count.type.is_vector:
        operands = [selection.operand(count), selection.operand(vector), result]
        selection.emit(mnemonic(_SHIFTS_BY_LANE[value.op] + name[-1]), operands)
        return
    amount = immediate(count.number & 127)
    if count.op != ops.CONST:
        amount = register(selection.new_register(I32X4), 16)
        selection.copy(selection.register_of(count), amount.register, I32)
    sse.combine(selection, name, vector, [amount], result)


def _blend(selection: Selection, value: Value) -> None:
    mask, first, second = value.args
    size, result = value.type.size, selection.register_of(value)
    if sse.has_avx(selection):
        name = "vblendv" + sse.suffix_of(value.type) if value.type.lane.is_float else "vpblendvb"
        operands = [selection.operand(each) for each in (mask, first, second, value)]
        selection.emit(mnemonic(name), operands)
        return
    chosen = selection.new_register(value.type)
    sse.combine(selection, "pand", first, [selection.operand(mask)], register(chosen, size))
    sse.combine(selection, "pandn", mask, [selection.operand(second)], register(result, size))
    selection.emit(mnemonic("por"), [register(chosen, size), register(result, size)])


def select_masked(selection: Selection, access: Value) -> None:
    mask = access.args[1]
    place = address(selection, access.args[0], access.number)
    name = mnemonic("vmaskmovps" if mask.type.lane is I32 else "vmaskmovpd")
    if access.op == ops.MASKED_LOAD:
        selection.emit(name, [place, selection.operand(mask), selection.operand(access)])
    else:
        selection.emit(name, [selection.operand(access.args[2]), selection.operand(mask), place])
