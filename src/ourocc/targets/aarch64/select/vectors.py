"""Vectors of 16 bytes, with NEON."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, Operand, immediate, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops, shuffles
from ourocc.ir.rules.floating import fused_operands
from ourocc.ir.types import F32, I8, I8X16, I64X2
from ourocc.ir.values import Value
from ourocc.targets.aarch64.registers import LIST, element, vector
from ourocc.targets.aarch64.select import floats
from ourocc.targets.aarch64.select.integers import emit, general

_NAMES: Final = {
    ops.AVERAGE: "urhadd",
    ops.DISTANCE: "uabd",
    ops.POPCOUNT: "cnt",
    ops.SADD_SATURATE: "sqadd",
    ops.SSUB_SATURATE: "sqsub",
    ops.SSUM: "saddlp",
    ops.UADD_SATURATE: "uqadd",
    ops.USUB_SATURATE: "uqsub",
    ops.USUM: "uaddlp",
}
_BY_BYTES: Final = {ops.AND: "and", ops.OR: "orr", ops.XOR: "eor", ops.NOT: "mvn"}
# With a 2, each of these takes or gives the upper half of a register, not the lower.
_BY_HALVES: Final = {
    ops.FLOAT_PART: "fcvtl",
    ops.PACK_FLOATS: "fcvtn",
    ops.PACK_SIGNED: "sqxtn",
    ops.PACK_UNSIGNED: "sqxtun",
    ops.SEXT_PART: "sxtl",
    ops.SMUL_PART: "smull",
    ops.UMUL_PART: "umull",
    ops.ZEXT_PART: "uxtl",
}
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


def supports(value: Value) -> bool:
    op, type, operand = value.op, value.type, value.args[0].type
    if op == ops.MUL or op == ops.AVERAGE or op == ops.DISTANCE:
        return type is not I64X2
    if op in _TESTS:
        return value.flags & ops.QUIET == 0
    if op == ops.REDUCE:
        return type.size < 8 and (value.number == ops.ADD or ops.has(value.number, ops.EXTREMUM))
    if ops.has(op, ops.EXTREMUM):  # for floats, the instructions treat NaNs and zeros otherwise
        return type.lane.is_integer and type is not I64X2
    if ops.has(op, ops.CONVERSION):
        return type.lane.is_float != operand.lane.is_float
    if op == ops.SHUFFLE:
        return _shuffle_for(value)[0] != ""
    if op == ops.POPCOUNT:
        return type.lane is I8
    if op == ops.FLOAT_PART or op == ops.PACK_FLOATS:
        return F32 in (type.lane, operand.lane) and value.number % 2 == 0
    if value.has(ops.RESHAPES):
        is_doubled = type.lane.size == 2 * operand.lane.size and value.number % type.lanes == 0
        return (op in _BY_HALVES or op in _NAMES) and (is_doubled or op in ops.JOINS)
    is_plain = ops.has(op, ops.RING | ops.LOGIC | ops.SHIFT | ops.SATURATES)
    is_plain = is_plain or op in (ops.NEG, ops.NOT, ops.ABS, ops.BLEND)
    return is_plain or ops.has(op, ops.FLOAT_ARITHMETIC | ops.MOVES_LANES)


def _lanes(selection: Selection, value: Value, size: i64 = 0) -> Operand:
    return vector(selection.register_of(value), size or value.type.lane.size)


def _all(selection: Selection, values: list[Value], size: i64 = 0) -> list[Operand]:
    return [_lanes(selection, each, size) for each in values]


def _halves(selection: Selection, part: Value) -> list[Operand]:
    """The operands of an operation on a part, for an instruction that `_named` has named."""
    size = 16 if part.number else 8
    return [vector(selection.register_of(each), each.type.lane.size, size) for each in part.args]


def _named(stem: str, part: Value) -> str:
    return stem + "2" if part.number else stem


def select(selection: Selection, value: Value) -> None:
    op, args = value.op, value.args
    if (op == ops.ADD or op == ops.SUB) and _folded_sum(selection, value):
        return
    if op == ops.AND and (args[0].op == ops.NOT or args[1].op == ops.NOT):
        kept, cleared = args if args[1].op == ops.NOT else args[::-1]
        emit(selection, "bic", _all(selection, [value, kept, cleared.args[0]], 1))
    elif op in _BY_BYTES:
        emit(selection, _BY_BYTES[op], _all(selection, [value, *args], 1))
    elif op in _TESTS:
        name, is_reversed, is_inverted = _TESTS[op]
        emit(selection, name, _all(selection, [value, *(args[::-1] if is_reversed else args)]))
        if is_inverted:
            emit(selection, "mvn", _all(selection, [value, value], 1))
    elif ops.has(op, ops.SHIFT):
        _shift(selection, value)
    elif op == ops.BLEND:
        _accumulate(selection, "bsl", value, args[0], _all(selection, args[1:], 1), 1)
    elif op == ops.FMA:
        plain, negates_product, _ = fused_operands(value)
        name = "fmls" if negates_product else "fmla"
        _accumulate(selection, name, value, args[2], _all(selection, plain[:2]))
    elif value.has(ops.MOVES_LANES) and op not in _NAMES:
        _move_lanes(selection, value)
    else:
        name = _NAMES.get(op) or floats.NAMES.get(op, ops.NAMES[op])
        emit(selection, name, _all(selection, [value, *args]))


def _accumulate(
    selection: Selection, name: str, value: Value, old: Value, others: list[Operand], size: i64 = 0
) -> None:
    """An instruction that reads its destination."""
    selection.move_into(old, selection.register_of(value))
    emit(selection, name, [_lanes(selection, value, size), *others]).roles |= READ


def _folded_sum(selection: Selection, value: Value) -> bool:
    """Select a sum together with what makes one of its terms, if one instruction does both."""
    is_sum, stem = value.op == ops.ADD, ops.NAMES[value.op]
    for other, term in (value.args, value.args[::-1]) if is_sum else (value.args,):
        op = term.op
        if op == ops.SEXT_PART or op == ops.ZEXT_PART:
            is_long = other.op == op and other.number == term.number
            first = _halves(selection, other) if is_long else [_lanes(selection, other)]
            name = _named(_BY_HALVES[op][0] + stem + ("l" if is_long else "w"), term)
            emit(selection, name, [_lanes(selection, value), *first, *_halves(selection, term)])
        elif not term.has(ops.PURE) or not selection.can_fold(term):
            continue
        elif op == ops.MUL:
            _accumulate(selection, "ml" + stem[0], value, other, _all(selection, term.args))
        elif op == ops.SMUL_PART or op == ops.UMUL_PART:
            name = _named(f"{_BY_HALVES[op][0]}ml{stem[0]}l", term)
            _accumulate(selection, name, value, other, _halves(selection, term))
        elif is_sum and (op == ops.SSUM or op == ops.USUM):
            _accumulate(
                selection, _NAMES[op][0] + "adalp", value, other, _all(selection, term.args)
            )
        else:
            continue
        return True
    return False


def _move_lanes(selection: Selection, value: Value) -> None:
    op, args, result = value.op, value.args, selection.register_of(value)
    if op in ops.JOINS:
        low = vector(result, value.type.lane.size, 8)
        emit(selection, _BY_HALVES[op], [low, _lanes(selection, args[0])])
        emit(selection, _BY_HALVES[op] + "2", _all(selection, [value, args[1]])).roles |= READ
    elif op in _BY_HALVES:
        operands = [_lanes(selection, value), *_halves(selection, value)]
        emit(selection, _named(_BY_HALVES[op], value), operands)
    elif op == ops.SHUFFLE:
        _shuffle(selection, value)
    elif op == ops.LOOK_UP:
        table = vector(selection.register_of(args[0]), 1 | LIST)
        emit(selection, "tbl", [_lanes(selection, value), table, _lanes(selection, args[1])])
    elif op == ops.SPLAT:
        emit(selection, "dup", [_lanes(selection, value), _scalar(selection, args[0])])
    elif op == ops.EXTRACT:
        lane = element(selection.register_of(args[0]), value.type.size, value.number)
        name = "umov" if value.type.is_integer else "dup"
        emit(selection, name, [general(selection, value), lane])
    elif op == ops.INSERT:
        scalar = _scalar(selection, args[1])
        selection.move_into(args[0], result)
        emit(selection, "ins", [element(result, args[1].type.size, value.number), scalar])
    else:
        total, size = selection.new_register(I8X16), value.type.size
        name = ops.NAMES[value.number] + "v"
        emit(selection, name, [register(total, size), _lanes(selection, args[0])])
        emit(selection, "umov", [general(selection, value), element(total, size, 0)])


def _scalar(selection: Selection, value: Value) -> Operand:
    if value.type.is_integer:
        return general(selection, value)
    return element(selection.register_of(value), value.type.size, 0)


def _shift(selection: Selection, value: Value) -> None:
    op, count, lane = value.op, value.args[1], value.type.lane
    operands = _all(selection, [value, value.args[0]])
    amount = count.number & lane.mask
    is_uniform = not count.type.is_vector or count.number == amount * (count.type.mask // lane.mask)
    if count.op == ops.CONST and is_uniform and 0 < amount < lane.bits:
        name = "shl" if op == ops.SHL else "ushr" if op == ops.LSHR else "sshr"
        emit(selection, name, [*operands, immediate(amount)])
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


def _shuffle_for(shuffle: Value) -> tuple[str, int]:
    """The instruction, if there is one, and the size of the lanes that it moves."""
    picks = shuffles.oriented(shuffle)[2]
    for size in (8, 4, 2, 1):
        count, lanes = 16 // size, shuffles.in_lanes(picks, size)
        if len(set(lanes)) == 1:
            return "dup", size
        for is_second in (False, True) if lanes else ():
            crossed = [(index & -2) + is_second + index % 2 * count for index in range(count)]
            patterns = {
                "zip": shuffles.zipping(size, is_second),
                "uzp": shuffles.unzipping(size, is_second),
                "trn": shuffles.in_bytes(crossed, size),
            }
            for stem, pattern in patterns.items():
                if shuffles.matches(picks, pattern):
                    return f"{stem}{1 + is_second}", size
        for within in (2, 4, 8):
            if within > size and picks == shuffles.reversing(size, within):
                return f"rev{8 * within}", size
    return "ext" if shuffles.matches(picks, list(range(picks[0], picks[0] + 16))) else "", 1


def _shuffle(selection: Selection, value: Value) -> None:
    first, second, picks = shuffles.oriented(value)
    name, size = _shuffle_for(value)
    if name == "dup":
        lane = element(selection.register_of(first), size, picks[0] // size)
        emit(selection, name, [_lanes(selection, value, size), lane])
    elif name.startswith("rev"):
        emit(selection, name, _all(selection, [value, first], size))
    else:
        start = [immediate(picks[0])] if name == "ext" else []
        emit(selection, name, [*_all(selection, [value, first, second], size), *start])
