"""The length of the string that a pointer points at."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.analysis.alias import orders_memory, place_of, size_of
from ourocc.flow.contents import constant_bytes, index_of
from ourocc.flow.pointers import (
    UNKNOWN,
    Target,
    are_equal,
    is_trailing,
    may_be_sized,
    member_target,
    roomiest_target,
    targets_of,
)
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of, split_address
from ourocc.ir.symbols import READ_ONLY
from ourocc.ir.values import Value
from ourocc.tree import types as ty
from ourocc.tree.nodes import Expression, Member

if TYPE_CHECKING:
    from ourocc.flow.study import Study

_LOOK_BACK: Final = 60
_LARGEST_FOLLOWED: Final = 4096  # of the arrays whose bytes are followed
_APPENDS: Final = 8  # that are added up
_UNSET: Final = -1


@final
class String:
    def __init__(self, least: int, most: int, is_measured: bool) -> None:
        self.least = least
        self.most = most  # or UNKNOWN
        self.is_measured = is_measured  # from the contents, and not only from the array's size
        self.longest_known = most  # of those that it may be, if the rest have no limit
        self.text: bytes | None = None
        self.unterminated: Target | None = None  # an array that it may be, which has no null


def string_at(study: Study, pointer: Value, call: Value, node: Expression | None) -> String:
    """As the call finds it. `node` is the argument, which may show it to be a member."""
    result = _copied_string(study, pointer, call)
    if result is not None:
        return result
    is_known = may_be_sized(study, pointer) or pointer.op == ops.PHI
    for target in targets_of(study, pointer, call.home) if is_known else []:
        if target.base.is_constant(0):
            continue
        string = _string_in(study, target, call)
        if result is not None:
            string.least = min(string.least, result.least)
            string.longest_known = max(string.longest_known, result.longest_known)
            is_bounded = string.most != UNKNOWN and result.most != UNKNOWN
            string.most = max(string.most, result.most) if is_bounded else UNKNOWN
            string.is_measured = string.is_measured and result.is_measured
            string.unterminated, string.text = string.unterminated or result.unterminated, None
        result = string
    result = result or String(0, UNKNOWN, False)
    if node is not None and not result.is_measured:
        member = member_target(study, node, pointer, call.home)
        if member is not None and isinstance(member.member, Member) and member.room():
            if not is_trailing(member.member):
                result.most = result.longest_known = member.room() - 1
    return result


def _copied_string(study: Study, pointer: Value, call: Value) -> String | None:
    """What a `strcpy`, and any `strcat` after it, have just left there."""
    origin, body = origin_of(pointer), call.home.body
    if origin.op == ops.GLOBAL and origin.symbol.has(READ_ONLY):
        return None
    added: list[Value] = []
    end = index_of(call)
    for index in range(end - 1, max(end - _LOOK_BACK, 0) - 1, -1):
        writer = body[index]
        if not orders_memory(writer):
            continue
        has_two_arguments = writer.op == ops.CALL and len(writer.args) == 3
        name = study.unit.library_name(writer) if has_two_arguments else ""
        if name in ("strcat", "strcpy") and are_equal(study, writer.args[1], pointer):
            if name == "strcpy" or len(added) >= _APPENDS:
                return _joined(study, [*added, writer], name == "strcpy")
            added.append(writer)
        else:
            other = origin_of(writer.args[0]) if writer.has(ops.TRANSFER) else origin
            is_apart = other.op == ops.SLOT and (origin.has(ops.LEAF) or origin.op == ops.PARAM)
            if other is origin or not is_apart:
                break
    return _joined(study, added, False) if added else None


def _joined(study: Study, copies: list[Value], is_complete: bool) -> String | None:
    """Of their sources, if all are measured. Else what the first was added to counts too."""
    least = most = 0
    for index, copy in enumerate(copies):
        is_source = is_complete or index < len(copies) - 1
        for pointer in copy.args[2:] if is_source else copy.args[1:]:
            target = roomiest_target(study, pointer, copy.home)
            if target is None or target.low != target.high or origin_of(pointer).op == ops.PHI:
                return None
            string = _string_in(study, target, copy)
            if not string.is_measured:
                return None
            least, most = least + string.least, most + string.most
    return String(least, most, True)


def _unterminated_part(study: Study, target: Target) -> Target | None:
    """A row or a member of a constant, in which no null follows where the target points."""
    variable = study.symbol_of(target.base)
    if variable is None or target.is_strided or not 0 <= target.anchor < int(variable.type.size):
        return None
    type, offset = variable.type, target.anchor
    while type.kind != ty.ARRAY or type.base.size != 1 or type.base.is_aggregate:
        if type.kind == ty.ARRAY and type.base.size > 0:
            type, offset = type.base, offset % type.base.size
            continue
        fields = type.members.fields[:_LOOK_BACK] if type.kind == ty.STRUCT else []
        fields = [each for each in fields if each.offset <= offset < each.offset + each.type.size]
        if not fields:
            return None
        type, offset = fields[0].type, offset - fields[0].offset
    start = target.anchor - offset
    data = constant_bytes(target.base, start, start + type.size)
    if data is None or 0 in (data[offset:] if target.low == target.high else data):
        return None
    part = Target(target.base, offset, offset if target.low == target.high else type.size - 1)
    part.least_size = part.size = int(type.size)
    return part


def _string_in(study: Study, target: Target, call: Value) -> String:
    room = target.room()
    if room <= 0:
        return String(0, UNKNOWN, False)
    start, end = max(target.low, 0), target.size
    variable = study.symbol_of(target.base)
    is_flat = variable is None or (variable.type.kind == ty.ARRAY and variable.type.base.size == 1)
    if not is_flat and target.base.op == ops.GLOBAL and target.base.symbol.has(READ_ONLY):
        string = String(0, UNKNOWN, False)
        string.unterminated = _unterminated_part(study, target)
        if string.unterminated is not None:
            return string
    data = constant_bytes(target.base, start, min(end, start + _LARGEST_FOLLOWED))
    if data is None and target.low == target.high:
        data = _written_bytes(study, target, call)
    elif not is_flat and target.low != target.high:
        data = None
    length = -1 if data is None else data.find(b"\0")
    if data is not None and length >= 0:
        if target.low == target.high:
            string = String(length, length, True)
            string.text = data[:length]
            return string
        spread = target.high - start
        if spread <= length or not data[length:].strip(b"\0"):
            return String(max(length - spread, 0), length, True)
    if data is not None and length < 0 and len(data) == room:
        string = String(0, UNKNOWN, False)
        string.unterminated = target
        return string
    is_array = is_flat and target.base.has(ops.LEAF)
    return String(len(data or b"") if length < 0 else 0, room - 1 if is_array else UNKNOWN, False)


def _written_bytes(study: Study, target: Target, call: Value) -> bytes | None:
    """Those from the target on that the code just before the call has written."""
    base = target.base
    if target.size > _LARGEST_FOLLOWED or target.low < 0:
        return None
    variable = study.symbol_of(base)
    is_constant = variable is not None and variable.type.qualifiers & ty.CONST != 0
    known: dict[int, int] = {}
    block = call.home
    index: i64 = index_of(call)
    for _ in range(_LOOK_BACK):
        if index == 0:
            if block.dominator is None or (len(block.predecessors) != 1 and not is_constant):
                break
            block = block.dominator
            index = len(block.body)
            continue
        index -= 1
        writer = block.body[index]
        if orders_memory(writer) and not _add_write(study, writer, base, known):
            if not is_constant or (writer.has(ops.ACCESS) and origin_of(writer.args[0]) is base):
                break
    data = bytearray()
    while known.get(target.low + len(data), _UNSET) != _UNSET:
        data.append(known[target.low + len(data)])
    return bytes(data) if data else None


def _add_write(study: Study, writer: Value, base: Value, known: dict[int, int]) -> bool:
    """Later writes are known already. Returns whether all that it does to the object is known."""
    data: bytes | None = None
    if writer.has(ops.TRANSFER):
        pointer, start = place_of(writer)
        source, size = writer.args[-1], size_of(writer)
        if origin_of(pointer) is not base:
            return origin_of(pointer).has(ops.LEAF)
        if writer.op == ops.COPY:
            data = _constant_at(source, size)
        elif source.op == ops.CONST and size <= _LARGEST_FOLLOWED:
            bits = source.type.unsigned(source.number).to_bytes(source.type.size, "little")
            data = bits * size if writer.op == ops.FILL else bits
    elif writer.op == ops.CALL and len(writer.args) > 2:
        name, args = study.unit.library_name(writer), writer.args
        pointer, start = split_address(args[1])
        size = args[-1].number if args[-1].op == ops.CONST else -1
        if name not in ("memcpy", "memset", "strcpy"):
            return False
        if origin_of(pointer) is not base:
            return origin_of(pointer).has(ops.LEAF)
        if name == "strcpy":
            source, offset = split_address(args[2])
            data = _constant_at(
                args[2], source.symbol.size - offset if source.op == ops.GLOBAL else 0
            )
            data = None if data is None else data[: data.find(b"\0") + 1]
        elif name == "memcpy":
            data = _constant_at(args[2], size)
        elif args[2].op == ops.CONST and 0 <= size <= _LARGEST_FOLLOWED:
            data = bytes([args[2].number & 255]) * size
    else:
        return False
    if not data or pointer is not base:
        return False
    for index, byte in enumerate(data):
        known.setdefault(start + index, byte)
    return True


def _constant_at(pointer: Value, size: int) -> bytes | None:
    base, start = split_address(pointer)
    return constant_bytes(base, start, start + size) if size <= _LARGEST_FOLLOWED else None
