"""Floating point, and vectors of 16 bytes."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, Operand, immediate, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import I8X16, I64X2
from ourocc.ir.values import Value
from ourocc.targets.aarch64.registers import LIST, element, vector
from ourocc.targets.aarch64.select.integers import emit, general

_SCALAR: Final = {
    ops.SINT_TO_FLOAT: "scvtf",
    ops.UINT_TO_FLOAT: "ucvtf",
    ops.FLOAT_TO_SINT: "fcvtzs",
    ops.FLOAT_TO_UINT: "fcvtzu",
    ops.FLOAT_CONVERT: "fcvt",
    ops.FMA: "fmadd",
}
_BY_BYTES: Final = {ops.AND: "and", ops.OR: "orr", ops.XOR: "eor", ops.NOT: "mvn"}
# The instruction, whether it takes the operands the other way round, and whether to invert.
_TESTS: Final = {
    ops.EQ: ("cmeq", False, False),
    ops.NE: ("cmeq", False, True),
    ops.SLT: ("cmgt", True, False),
    ops.SGE: ("cmge", False, False),
    ops.SGT: ("cmgt", False, False),
    ops.SLE: ("cmge", True, False),
    ops.ULT: ("cmhi", True, False),
    ops.UGE: ("cmhs", False, False),
    ops.UGT: ("cmhi", False, False),
    ops.ULE: ("cmhs", True, False),
    ops.FEQ: ("fcmeq", False, False),
    ops.FNE: ("fcmeq", False, True),
    ops.FLT: ("fcmgt", True, False),
    ops.FLE: ("fcmge", True, False),
}


def select_scalar(selection: Selection, value: Value) -> None:
    """The arithmetic instructions have the names of the IR's operations."""
    operands = [selection.operand(each) for each in [value, *value.args]]
    emit(selection, _SCALAR.get(value.op, ops.NAMES[value.op]), operands)


def supports_vector(value: Value) -> bool:
    op = value.op
    if op == ops.MUL:
        return value.type is not I64X2
    if op in _TESTS:
        return value.flags & ops.QUIET == 0
    if op == ops.REDUCE:
        return value.type.size < 8 and (
            value.number == ops.ADD or ops.has(value.number, ops.EXTREMUM)
        )
    if ops.has(op, ops.EXTREMUM):  # for floats, the instructions treat NaNs and zeros otherwise
        return value.type.lane.is_integer and value.type is not I64X2
    if ops.has(op, ops.CONVERSION):
        return value.type.lane.is_float != value.args[0].type.lane.is_float
    is_plain = ops.has(op, ops.RING | ops.LOGIC | ops.SHIFT) or op in (ops.NEG, ops.NOT, ops.ABS)
    return is_plain or ops.has(op, ops.FLOAT_ARITHMETIC | ops.MOVES_LANES)


def _lanes(selection: Selection, value: Value, size: i64 = 0) -> Operand:
    return vector(selection.register_of(value), size or value.type.lane.size)


def select_vector(selection: Selection, value: Value) -> None:
    op, args = value.op, value.args
    if op in _BY_BYTES:
        emit(selection, _BY_BYTES[op], [_lanes(selection, each, 1) for each in [value, *args]])
    elif op in _TESTS:
        name, is_reversed, is_inverted = _TESTS[op]
        operands = [value, *(args[::-1] if is_reversed else args)]
        emit(selection, name, [_lanes(selection, each) for each in operands])
        if is_inverted:
            emit(selection, "mvn", [_lanes(selection, value, 1), _lanes(selection, value, 1)])
    elif ops.has(op, ops.SHIFT):
        _shift(selection, value)
    elif op == ops.SHUFFLE:
        _shuffle(selection, value)
    elif op == ops.SPLAT:
        emit(selection, "dup", [_lanes(selection, value), _scalar(selection, args[0])])
    elif op == ops.EXTRACT:
        lane = element(selection.register_of(args[0]), value.type.size, value.number)
        emit(
            selection, "umov" if value.type.is_integer else "dup", [general(selection, value), lane]
        )
    elif op == ops.INSERT:
        scalar, result = _scalar(selection, args[1]), selection.register_of(value)
        selection.move_into(args[0], result)
        emit(selection, "ins", [element(result, args[1].type.size, value.number), scalar])
    elif op == ops.REDUCE:
        total, size = selection.new_register(I8X16), value.type.size
        emit(
            selection,
            ops.NAMES[value.number] + "v",
            [register(total, size), _lanes(selection, args[0])],
        )
        emit(selection, "umov", [general(selection, value), element(total, size, 0)])
    elif op == ops.FMA:
        factors = [_lanes(selection, each) for each in args[:2]]
        selection.move_into(args[2], selection.register_of(value))
        emit(selection, "fmla", [_lanes(selection, value), *factors]).roles |= READ
    else:
        name = _SCALAR.get(op, ops.NAMES[op])
        emit(selection, name, [_lanes(selection, each) for each in [value, *args]])


def _scalar(selection: Selection, value: Value) -> Operand:
    if value.type.is_integer:
        return general(selection, value)
    return element(selection.register_of(value), value.type.size, 0)


def _shift(selection: Selection, value: Value) -> None:
    op, count, lane = value.op, value.args[1], value.type.lane
    operands = [_lanes(selection, value), _lanes(selection, value.args[0])]
    amount = count.number & lane.mask
    is_uniform = not count.type.is_vector or count.number == amount * (count.type.mask // lane.mask)
    if count.op == ops.CONST and is_uniform and 0 < amount < lane.bits:
        emit(
            selection,
            "shl" if op == ops.SHL else "ushr" if op == ops.LSHR else "sshr",
            [*operands, immediate(amount)],
        )
        return
    counts = selection.register_of(count)
    if not count.type.is_vector:
        # Only the lowest byte of each lane counts.
        scalar, counts = counts, selection.new_register(I8X16)
        emit(selection, "dup", [vector(counts, 1), register(scalar, 4)])
    if op != ops.SHL:
        left, counts = counts, selection.new_register(I8X16)
        emit(selection, "neg", [vector(counts, 1), vector(left, 1)])
    emit(selection, "sshl" if op == ops.ASHR else "ushl", [*operands, vector(counts, lane.size)])


def _shuffle(selection: Selection, value: Value) -> None:
    type = value.type
    lanes, size = int(type.lanes), int(type.lane.size)
    picks = list(value.number.to_bytes(lanes, "little"))
    half = lanes // 2
    patterns = {
        "zip1": [index // 2 + index % 2 * lanes for index in range(lanes)],
        "zip2": [half + index // 2 + index % 2 * lanes for index in range(lanes)],
        "uzp1": [2 * index for index in range(lanes)],
        "uzp2": [2 * index + 1 for index in range(lanes)],
        "trn1": [index - index % 2 + index % 2 * lanes for index in range(lanes)],
        "trn2": [(index | 1) + index % 2 * lanes for index in range(lanes)],
    }
    for name, pattern in patterns.items():
        if picks == pattern:
            emit(selection, name, [_lanes(selection, each) for each in [value, *value.args]])
            return
    if picks[0] < lanes and picks == list(range(picks[0], picks[0] + lanes)):
        operands = [_lanes(selection, each, 1) for each in [value, *value.args]]
        emit(selection, "ext", [*operands, immediate(picks[0] * size)])
        return
    # Look the bytes up in each source that has some; an index past a table picks nothing.
    name = "tbl"
    for side, source in enumerate(value.args):
        if any([pick // lanes == side for pick in picks]):
            indices = [pick * size + at - 16 * side & 0xFF for pick in picks for at in range(size)]
            bits = int.from_bytes(bytes(indices), "little")
            constant = selection.function.module.leaves.constant(I8X16, bits)
            table = vector(selection.register_of(source), 1 | LIST)
            emit(selection, name, [_lanes(selection, value, 1), table, _lanes(selection, constant)])
            name = "tbx"
