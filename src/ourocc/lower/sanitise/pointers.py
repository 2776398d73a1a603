"""Checks of what pointers and subscripts reach, and of the attributes that forbid null."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base import sanitisers as san
from ourocc.ir import ops
from ourocc.ir.addresses import is_never_null, origin_of, size_of_object, split_address
from ourocc.ir.runtime_data import number_bytes
from ourocc.ir.values import Value
from ourocc.lower import expressions, storage
from ourocc.lower.sanitise.arithmetic import as_written
from ourocc.lower.sanitise.reports import Reports
from ourocc.lower.state import FOR_ADDRESS, FOR_PART, FOR_WRITING, Lowering, Place
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.counted_arrays import counter_of
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Call,
    Conversion,
    Dereference,
    Expression,
    IntegerConstant,
    Member,
)
from ourocc.tree.types import Type, innermost_element

# What the library calls the access.
_LOAD: Final = 0
_STORE: Final = 1
_MEMBER_ACCESS: Final = 3
# Their builtins forbid null even where no header says so.
_TAKE_NO_NULL: Final = ("memcmp", "memcpy", "memmove", "memset", "strcmp", "strcpy", "strlen")


@final
class PointerChecks:
    def __init__(self, reports: Reports) -> None:
        self.reports = reports

    def followed(self, f: Lowering, node: Dereference, pointer: Value, use: i64) -> None:
        """Null and misaligned pointers."""
        b, type, settings = f.build, node.type, f.settings
        is_member = use & FOR_PART != 0 and type.is_record
        if use & FOR_ADDRESS and (not is_member or _is_literal(node.pointer)):  # as `offsetof`
            return
        if type.kind == ty.ARRAY and use & FOR_PART:
            type = innermost_element(type)
        if not _is_object(type):
            return
        kind = _MEMBER_ACCESS if is_member else _STORE if use & FOR_WRITING else _LOAD
        is_null = is_misaligned = f.integer(0)
        if settings.sanitisers & san.NULL:
            is_null = b.with_constant(ops.EQ, pointer, 0)
        alignment = type.alignment if settings.sanitisers & san.ALIGNMENT else 1
        if alignment > 1:
            low_bits = b.with_constant(ops.AND, pointer, alignment - 1)
            is_misaligned = b.with_constant(ops.NE, low_bits, 0)
        both = san.NULL | san.ALIGNMENT
        endings = [settings.recovering_sanitisers & both, settings.trapping_sanitisers & both]
        if all([ending == 0 or ending == both for ending in endings]):
            is_null, is_misaligned = f.integer(0), b.binary(ops.OR, is_null, is_misaligned)
        self.mismatch(f, san.NULL, is_null, node, type, alignment, kind, pointer)
        self.mismatch(f, san.ALIGNMENT, is_misaligned, node, type, alignment, kind, pointer)

    def mismatch(
        self,
        f: Lowering,
        check: i64,
        has_failed: Value,
        node: Expression,
        type: Type,
        alignment: i64,
        kind: i64,
        pointer: Value,
    ) -> None:
        """The library works out from the pointer what is wrong with it."""
        fields: list[Type | bytes] = [type, bytes([int(alignment).bit_length() - 1, kind])]
        self.reports.report_if(
            f, check, has_failed, "type_mismatch_v1", node.position, fields, [pointer]
        )

    def accessed(self, f: Lowering, node: Expression, place: Place, use: i64) -> None:
        """That the object has room for the access, where optimising finds the object's size."""
        b, address = f.build, place.address
        if not f.settings.sanitisers & san.OBJECT_SIZE or f.settings.level == 0:
            return
        if use & (FOR_ADDRESS | FOR_PART) or address is None or place.bit_field is not None:
            return
        origin = origin_of(address)
        if not _is_object(node.type) or node.type.size <= 0:
            return
        if origin.op == ops.LOAD and origin.args[0].op != ops.SLOT:  # it will never be found
            return
        base, start = split_address(address)
        if 0 <= start + place.offset <= size_of_object(base) - node.type.size:
            return
        end = f.word(place.offset + node.type.size)
        while address.op == ops.OFFSET:
            address, end = address.args[0], b.binary(ops.ADD, end, address.args[1])
        room = b.compute(ops.OBJECT_SIZE, f.pointer, [address], 0)
        # The pointer may be into the middle of its object, so what lies before it passes.
        is_ahead = b.with_constant(ops.SGE, end, 0)
        has_failed = b.binary(ops.AND, b.test(ops.UGT, end, room), is_ahead)
        kind = _STORE if use & FOR_WRITING else _LOAD
        self.mismatch(f, san.OBJECT_SIZE, has_failed, node, node.type, 1, kind, f.address(place))

    def subscript(
        self,
        f: Lowering,
        node: Dereference,
        array: Expression,
        start: Place,
        distance: Expression,
        use: i64,
    ) -> Value:
        """Evaluates the distance in bytes, with a check of the index that it is made from."""
        b, type = f.build, array.type
        is_counted = f.settings.sanitisers & san.BOUNDS != 0 and counter_of(array) is not None
        if not node.flags & nodes.SUBSCRIPT or not (is_counted or _has_bounds(f, array)):
            return expressions.scalar(f, distance)
        if isinstance(distance, Binary) and distance.flags & nodes.IN_BYTES and type.base.size != 1:
            written, index = distance.left, expressions.scalar(f, distance.left)
            result = b.binary(ops.MUL, index, expressions.scalar(f, distance.right))
        else:
            written = distance
            index = result = expressions.scalar(f, distance)
            if isinstance(distance, IntegerConstant):
                index = f.word(distance.value // max(type.base.size, 1))
        length = storage.counted_length(f, array, f.address(start)) if is_counted else None
        length = length or f.word(type.length)
        if type.length == ty.VARIABLE:
            stride = storage.size_in_bytes(f, type.base)
            size = storage.size_in_bytes(f, type)
            quotient = b.binary(ops.UDIV, size, b.select(stride, stride, f.word(1)))
            length = b.select(stride, quotient, f.word(-1))
        has_failed = b.test(ops.UGT if use == FOR_ADDRESS else ops.UGE, index, length)
        index_type, index = as_written(f, written, index)
        self.reports.report_if(
            f, san.BOUNDS, has_failed, "out_of_bounds", node.position, [type, index_type], [index]
        )
        return result

    def call(self, f: Lowering, node: Call, arguments: list[Value]) -> None:
        if not f.settings.sanitisers & san.NONNULL_ARGUMENT:
            return
        for index in _never_null(node):
            if index < len(arguments) and node.arguments[index].type.kind == ty.POINTER:
                is_null = f.build.with_constant(ops.EQ, arguments[index], 0)
                fields: list[Type | bytes] = [self.nowhere() + number_bytes(index + 1, 4)]
                self.reports.report_if(
                    f, san.NONNULL_ARGUMENT, is_null, "nonnull_arg", node.position, fields, []
                )

    def returned(self, f: Lowering, value: Value) -> None:
        b, symbol, data = f.build, f.definition.symbol, self.reports.data
        if not f.settings.sanitisers & san.NONNULL_RESULT or not symbol.has("returns_nonnull"):
            return
        if symbol.type.base.kind == ty.POINTER and not is_never_null(value):
            is_null = b.with_constant(ops.EQ, value, 0)
            here = b.address_of(data.record(data.location(b.position)))
            self.reports.report_if(
                f, san.NONNULL_RESULT, is_null, "nonnull_return_v1", symbol.position, [], [here]
            )

    def nowhere(self) -> bytes:
        return self.reports.data.word(0) + bytes(8)


def _is_literal(pointer: Expression) -> bool:
    while isinstance(pointer, Conversion):
        pointer = pointer.operand
    return isinstance(pointer, IntegerConstant)


def _is_object(type: Type) -> bool:
    """One that is read or written whole, at an ordinary address."""
    return ty.VOID < type.kind < ty.ARRAY and not type.qualifiers & ty.ADDRESS_SPACES


def _has_bounds(f: Lowering, array: Expression) -> bool:
    type, chosen = array.type, f.settings.sanitisers
    if not chosen & san.BOUNDS or type.kind != ty.ARRAY or type.length == ty.UNKNOWN:
        return False
    if not isinstance(array, Member):
        return True
    return type.length != 0 and (chosen & san.TRAILING_BOUNDS != 0 or not _may_run_on(array))


def _may_run_on(array: Member) -> bool:
    """Whether it ends a struct that a pointer reaches, as flexible arrays did before C99."""
    node: Expression = array
    while isinstance(node, Member):
        record = node.record.type
        if record.kind == ty.STRUCT and node.field is not record.members.fields[-1]:
            return False
        node = node.record
    if not isinstance(node, Dereference):
        return False
    pointer = node.pointer
    return not (isinstance(pointer, Binary) and isinstance(pointer.left, AddressOf))


def _never_null(node: Call) -> list[int]:
    """The indices of the arguments."""
    symbol, every = node.function(), list(range(len(node.arguments)))
    attributes = node.callee.type.base.function.attributes
    if symbol is not None:
        if symbol.builtin in _TAKE_NO_NULL:
            return every
        attributes = nodes.joined(attributes, symbol.attributes)
    indices: set[int] = set()
    for attribute in attributes or []:
        if attribute.name == "nonnull":
            listed = [each for each in attribute.arguments if isinstance(each, IntegerConstant)]
            indices.update([each.value - 1 for each in listed] if attribute.arguments else every)
    return [index for index in every if index in indices]
