"""What memory is known to hold: constant data, and what was just stored or loaded."""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from ourocc.analysis.alias import may_clobber, orders_memory
from ourocc.ir import ops
from ourocc.ir.symbols import READ_ONLY, WEAK
from ourocc.ir.values import Block, Value, datum_of

if TYPE_CHECKING:
    from ourocc.flow.study import Study

_OF_THE_HEAP: Final = ("calloc", "free", "malloc")  # they change nothing that is in use
_LOOK_BACK: Final = 40
_LONGEST_READ: Final = 1 << 16


def constant_bytes(base: Value, start: int, end: int) -> bytes | None:
    """Part of a constant object, unless an address lies there."""
    if base.op != ops.GLOBAL or not base.symbol.has(READ_ONLY) or base.symbol.linkage == WEAK:
        return None
    data = base.symbol.data
    if data is None or not 0 <= start <= end <= min(base.symbol.size, start + _LONGEST_READ):
        return None
    if len(data.chunks) > 256:
        return None
    pieces: list[bytes] = []
    for chunk in data.chunks:
        if chunk.offset < end and start < chunk.offset + chunk.size:
            if chunk.symbol is not None:
                return None
            pieces.append(bytes(max(chunk.offset - start, 0)))
            pieces.append(chunk.content[max(start - chunk.offset, 0) : end - chunk.offset])
            start = min(end, chunk.offset + chunk.size)
    return b"".join(pieces) + bytes(end - start)


def constant_loaded(load: Value) -> int | None:
    if load.args[0].op != ops.GLOBAL:
        return None
    data = constant_bytes(load.args[0], load.number, load.number + int(load.type.size))
    return None if data is None else int.from_bytes(data, "little")


def earlier_value(study: Study, value: Value) -> Value:
    """For a load, what an earlier store or load shows it to be; else the value itself."""
    if value.op != ops.LOAD or not value.access.is_plain:
        return value
    found = study.forwarded.get(value)
    if found is None:
        study.forwarded[value] = value
        found = study.forwarded[value] = _forwarded(study, value)
    return found


def _forwarded(study: Study, load: Value) -> Value:
    block = load.home
    index: i64 = index_of(load)
    for _ in range(_LOOK_BACK):
        if index == 0:
            if len(block.predecessors) != 1:
                break
            block = block.predecessors[0]
            index = len(block.body)
            continue
        index -= 1
        other = block.body[index]
        if other.op == ops.LOAD or other.op == ops.STORE:
            if other.number == load.number and datum_of(other).type is load.type:
                if other.access.is_plain and _is_same(study, other.args[0], load.args[0]):
                    return earlier_value(study, datum_of(other))
        if orders_memory(other) and may_clobber(other, load):
            if other.op != ops.CALL or study.unit.library_name(other) not in _OF_THE_HEAP:
                break
    return load


def _is_same(study: Study, a: Value, b: Value) -> bool:
    if a is b:
        return True
    are_loads = a.op == ops.LOAD and b.op == ops.LOAD and a.number == b.number
    return are_loads and earlier_value(study, a) is earlier_value(study, b)


def index_of(instruction: Value) -> i64:
    return index_from(instruction.home, instruction.id)


def index_from(block: Block, moment: i64) -> i64:
    """The place in the body of the first whose id is no less. Lowering leaves the ids rising."""
    return bisect_left(block.body, moment, key=_id_of)


def _id_of(value: Value) -> int:
    return value.id
