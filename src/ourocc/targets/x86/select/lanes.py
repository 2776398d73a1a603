"""Moving lanes: within vectors, between vectors of different shapes, and to and from scalars."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, immediate, register
from ourocc.codegen.selection import Selection
from ourocc.ir import ops, shuffles
from ourocc.ir.types import F32, I32X4
from ourocc.ir.values import Value
from ourocc.targets.x86.select.operands import address, register_or_memory
from ourocc.targets.x86.select.sse import combine
from ourocc.targets.x86.table import mnemonic

_LETTERS: Final = " bw d   q"
_UNPACKS: Final = {1: "bw", 2: "wd", 4: "dq", 8: "qdq"}


def supports(value: Value, word_size: i64, features: set[str]) -> bool:
    op, type, operand = value.op, value.type, value.args[0].type
    if op == ops.EXTRACT or op == ops.SPLAT or op == ops.INSERT:
        vector = operand if op == ops.EXTRACT else type
        lane = vector.lane
        if vector.size > 16 or (lane.is_integer and lane.size > word_size):
            return False
        if op == ops.SPLAT or lane.size > 1:
            return lane.size >= (4 if op == ops.SPLAT else 2)
        return "sse4.1" in features or (op == ops.INSERT and _begins_a_vector(value))
    if op == ops.PART:
        return (type.size, operand.size) == (16, 32) and value.number % type.lanes == 0
    if op == ops.JOIN:
        return type.size == 32
    if op == ops.PACK_FLOATS:
        return True
    if op == ops.FLOAT_PART:
        return value.number % type.lanes == 0
    if type.size == 32 and "avx2" not in features:
        return False
    if op == ops.SEXT_PART or op == ops.ZEXT_PART:
        return "sse4.1" in features and value.number % type.lanes == 0
    return op == ops.SHUFFLE and _shuffle_for(value, features)[0] != ""


def _begins_a_vector(insert: Value) -> bool:
    return insert.args[0].op == ops.UNDEF and insert.number == 0


def _shuffle_for(shuffle: Value, features: set[str]) -> tuple[str, int]:
    """The instruction, if there is one, and its immediate, or -1."""
    first, second, whole = shuffles.oriented(shuffle)
    picks = shuffles.in_one_block(whole)
    lanes, words = shuffles.in_lanes(picks, 4), shuffles.in_lanes(picks, 2)
    if lanes and first is second:
        return "pshufd", _order(lanes)
    for size, suffix in _UNPACKS.items():
        for half in "lh":
            if shuffles.matches(picks, shuffles.zipping(size, half == "h")):
                if shuffle.type.lane.is_float:
                    return f"unpck{half}p{'s' if size == 4 else 'd'}", -1
                return f"punpck{half}{suffix}", -1
    if [lane // 4 for lane in lanes] == [0, 0, 1, 1]:
        return "shufps", _order(lanes)
    if words and first is second and words[4:] == [4, 5, 6, 7] and max(words[:4]) < 4:
        return "pshuflw", _order(words[:4])
    if words and first is second and words[:4] == [0, 1, 2, 3] and min(words[4:]) >= 4:
        return "pshufhw", _order(words[4:])
    if picks and "ssse3" in features:
        if shuffles.matches(picks, list(range(picks[0], picks[0] + 16))):
            return "palignr", picks[0]
    return "", -1


def _order(lanes: list[int]) -> int:
    return sum([lane % 4 << 2 * index for index, lane in enumerate(lanes)])


def select(selection: Selection, value: Value) -> None:
    op, first, last = value.op, value.args[0], value.args[-1]
    result = selection.operand(value)
    if op == ops.SHUFFLE:
        _shuffle(selection, value)
    elif op == ops.INSERT:
        _insert_lane(selection, value)
    elif op == ops.EXTRACT and value.type.size < 4:
        result.size = 4
        name = "pextr" + _LETTERS[value.type.size]
        selection.emit(mnemonic(name), [immediate(value.number), selection.operand(first), result])
    elif op == ops.EXTRACT or op == ops.SPLAT:
        _spread_lane(selection, value)
    elif op == ops.PART and value.number:
        selection.emit(mnemonic("vextractf128"), [immediate(1), selection.operand(first), result])
    elif op == ops.PART:
        selection.copy(selection.register_of(first), result.register, value.type)
    elif op == ops.JOIN:
        halves = [
            register_or_memory(selection, last, 16),
            register(selection.register_of(first), 32),
        ]
        selection.emit(mnemonic("vinsertf128"), [immediate(1), *halves, result])
    elif op == ops.PACK_FLOATS:
        _pack_floats(selection, value)
    elif op == ops.FLOAT_PART:
        name = "cvtps2pd" if first.type.lane is F32 else "cvtdq2pd"
        selection.emit(mnemonic(name), [_part(selection, value), result])
    else:
        name = "pmovsx" if op == ops.SEXT_PART else "pmovzx"
        name += _LETTERS[first.type.lane.size] + _LETTERS[value.type.lane.size]
        selection.emit(mnemonic(name), [_part(selection, value), result])


def _part(selection: Selection, value: Value) -> Operand:
    """Memory, or a register, that begins with the lanes that `value` takes."""
    whole = value.args[0]
    start = value.number * whole.type.lane.size
    if whole.op == ops.LOAD and whole.access.is_plain and whole.mark == value.mark:
        return address(selection, whole.args[0], whole.number + start)
    number = selection.register_of(whole)
    if start >= 16:
        source, number = register(number, 32), selection.new_register(I32X4)
        selection.emit(mnemonic("vextractf128"), [immediate(1), source, register(number, 16)])
    if start % 16:
        source, number = register(number, 16), selection.new_register(I32X4)
        if start % 4:
            selection.copy(source.register, number, I32X4)
            selection.emit(mnemonic("psrldq"), [immediate(start % 16), register(number, 16)])
        else:
            order = immediate(0xE4 >> start % 16 // 2)
            selection.emit(mnemonic("pshufd"), [order, source, register(number, 16)])
    return register(number, 16)


def _pack_floats(selection: Selection, value: Value) -> None:
    size, result = value.type.size, selection.register_of(value)
    name = "cvtpd2ps" if value.type.lane is F32 else "cvttpd2dq"
    name = f"v{name}y" if size == 32 else name
    upper = selection.new_register(I32X4)
    for source, to in ((value.args[1], upper), (value.args[0], result)):
        selection.emit(mnemonic(name), [selection.operand(source), register(to, 16)])
    operands = [register(upper, 16), register(result, size)]
    if size == 32:
        selection.emit(mnemonic("vinsertf128"), [immediate(1), *operands, register(result, size)])
    else:
        selection.emit(mnemonic("movlhps"), operands)


def _shuffle(selection: Selection, value: Value) -> None:
    first, second, _ = shuffles.oriented(value)
    name, order = _shuffle_for(value, selection.settings.features)
    operands = [immediate(order)] if order >= 0 else []
    if name == "palignr":
        first, second = second, first
    operands.append(selection.operand(second))
    if name.startswith("pshuf"):
        selection.emit(mnemonic(name), [*operands, selection.operand(value)])
    else:
        combine(selection, name, first, operands, selection.operand(value))


def _spread_lane(selection: Selection, value: Value) -> None:
    """Copy one lane to all, which puts it in the lowest too."""
    is_splat = value.op == ops.SPLAT
    vector = value.type if is_splat else value.args[0].type
    source = selection.register_of(value.args[0])
    if is_splat or value.number:
        spread = selection.new_register(vector)
        if is_splat:
            selection.copy(source, spread, vector.lane)
            source = spread
        order = 0x55 * value.number if vector.lanes == 4 else 0x44 + 0xAA * value.number
        operands = [immediate(order), register(source, 16), register(spread, 16)]
        selection.emit(mnemonic("pshufd"), operands)
        source = spread
    selection.copy(source, selection.register_of(value), value.type)


def _insert_lane(selection: Selection, value: Value) -> None:
    type, lane, (vector, scalar) = value.type, value.number, value.args
    result = register(selection.register_of(value), 16)
    if _begins_a_vector(value):
        if scalar.type.is_integer and scalar.type.size >= 4 and selection.can_fold_load(scalar):
            place = register_or_memory(selection, scalar, scalar.type.size)
            selection.emit(mnemonic("mov" + _LETTERS[scalar.type.size]), [place, result])
        else:
            selection.copy(selection.register_of(scalar), result.register, type.lane)
        return
    if type.lane.size < 4:
        operands = [immediate(lane), register(selection.register_of(scalar), 4)]
        combine(selection, "pinsr" + _LETTERS[type.lane.size], vector, operands, result)
        return
    old, new = selection.register_of(vector), selection.new_register(type)
    selection.copy(selection.register_of(scalar), new, type.lane)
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
