"""Where the members of a struct or union go, by the System V rules."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import align_up
from ourocc.check.attribute_rules import requested_alignment
from ourocc.check.operators import computed_size, name_of, operate, size_of
from ourocc.check.scalar_records import limit_alignment
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.nodes import Conditional, Expression, IntegerConstant, Symbol, find_attribute
from ourocc.tree.spelling import quoted
from ourocc.tree.types import MAX_ALIGNMENT, Field, Type, wrap


def lay_out(p: Parser, type: Type, packing: i64) -> None:
    """`packing` is the limit that `#pragma pack` puts on alignments, or 0."""
    tag = type.members
    is_packed = find_attribute(tag.attributes, "packed") is not None
    alignment = requested_alignment(p, tag.attributes)
    type.is_user_aligned = alignment > 0
    alignment = max(alignment, 1)
    end = 0  # in bits, from `start`
    start: Symbol | None = None  # set from the first member of variable size on
    is_microsoft = find_attribute(tag.attributes, "ms_struct") is not None or (
        p.language.ms_bit_fields and find_attribute(tag.attributes, "gcc_struct") is None
    )
    unit = _Unit()
    for field in tag.fields:
        field.is_packed = field.is_packed or is_packed
        if field.type.kind == ty.ARRAY or (field.type.is_record and field.type.members.holds_array):
            tag.holds_array = True
        if field.type.is_user_aligned or (
            field.alignment and field.alignment >= p.types.preferred_alignment(field.type)
        ):
            type.is_user_aligned = True
        bit = 0 if type.kind == ty.UNION else end
        if is_microsoft:
            if type.kind == ty.UNION:
                unit = _Unit()
            bit = unit.place(field, bit, packing)
            if field.width <= 0 or not field.is_packed:
                alignment = max(alignment, field.alignment)
        elif field.is_bit_field:
            bit = _place_bit_field(field, bit, packing)
            if field.name or p.layout.unnamed_bit_fields_align:
                alignment = max(alignment, field.alignment)
        else:
            field.alignment = _alignment_of(field, packing)
            alignment = max(alignment, field.alignment)
            bit = align_up(bit, 8 * field.alignment)
        if start is not None and type.kind == ty.STRUCT:
            if not field.is_bit_field or end == 0:
                start = computed_size(p, _aligned(p, _end(p, start, end), field.alignment))
                bit = 0
            field.offset_variable = start
        if (bit >> 3) + int(max(field.type.size, 0)) > p.types.largest_size:
            raise CompileError(tag.position, f"type {quoted(type)} is too large")
        field.offset = bit >> 3
        field.bit_offset = bit & 7
        if field.type.size == ty.VARIABLE:
            size = size_of(p, field.type, field.position)
            if type.kind == ty.STRUCT:
                start = computed_size(p, _operation(p, tok.PLUS, _end(p, start, bit), size))
                end = 0
            else:
                start = computed_size(p, _larger(p, _end(p, start, 0), size))
        else:
            width = int(field.width) if field.is_bit_field else 8 * int(max(field.type.size, 0))
            end = max(end, bit + width) if type.kind == ty.UNION else bit + width
    _find_runs(tag.fields)
    type.alignment = tag.own_alignment = alignment
    if type.kind == ty.STRUCT:
        end = max(end, unit.end)
    if start is None:
        total = align_up((end + 7) >> 3, alignment)
        if total > p.types.largest_size:
            raise CompileError(tag.position, f"type {quoted(type)} is too large")
        type.size = total
        limit_alignment(p.types, type)
    else:
        size = (
            _end(p, start, end)
            if type.kind == ty.STRUCT
            else _larger(p, _end(p, start, 0), _end(p, None, end))
        )
        p.types.has_variable_records = True
        type.size = ty.VARIABLE
        type.size_variable = computed_size(p, _aligned(p, size, alignment))
        type.is_variably_modified = True


@final
class _Unit:
    """Microsoft's rules: bit-fields share a whole object of their type, while its size holds."""

    def __init__(self) -> None:
        self.size: i64 = 0  # 0 unless the last member was a bit-field
        self.end = 0

    def place(self, field: Field, bit: int, packing: i64) -> int:
        is_aligned = field.alignment != 0
        field.alignment = _alignment_of(field, packing)
        if field.width == 0 and not self.size:
            field.alignment = 1
        elif field.width <= 0 or field.type.size != self.size or bit + int(field.width) > self.end:
            bit = max(bit, self.end)
            if field.type.size != self.size or not field.is_bit_field or is_aligned:
                bit = align_up(bit, 8 * field.alignment)
            self.size = field.type.size if field.width > 0 else 0
            self.end = bit + 8 * int(self.size)
            if field.width == 0:
                field.alignment = min(field.type.alignment, packing or MAX_ALIGNMENT)
        return bit


def _find_runs(fields: list[Field]) -> None:
    for field in fields:
        is_joined = field.index > 0 and fields[field.index - 1].width > 0
        field.run_first = fields[field.index - 1].run_first if is_joined else field.index
    for field in reversed(fields):
        is_joined = field.index + 1 < len(fields) and fields[field.index + 1].width > 0
        field.run_last = fields[field.index + 1].run_last if is_joined else field.index


def _alignment_of(field: Field, packing: i64) -> i64:
    alignment = max(field.alignment, 1 if field.is_packed else field.type.alignment)
    return min(alignment, packing) if packing else alignment


def _place_bit_field(field: Field, bit: int, packing: i64) -> int:
    unit = 8 * int(field.type.alignment)
    if field.width == 0:
        field.alignment = max(field.alignment, field.type.alignment)
        return align_up(bit, 8 * field.alignment)
    if field.alignment:
        bit = align_up(bit, 8 * (min(field.alignment, packing) if packing else field.alignment))
    # It may span no more units of its type's alignment than the type itself does.
    spans = (bit % unit + int(field.width) + unit - 1) // unit
    if not field.is_packed and not packing and spans > 8 * field.type.size // unit:
        bit = align_up(bit, unit)
    if packing:
        field.alignment = min(max(field.alignment, field.type.alignment), packing)
    else:
        field.alignment = _alignment_of(field, 0)
    return bit


def _operation(p: Parser, operator: i64, left: Expression, right: Expression) -> Expression:
    return operate(p, operator, p.types.size_t, left, right, left.position)


def _size(p: Parser, value: int) -> Expression:
    return IntegerConstant(p.types.size_t, p.position, wrap(value, p.types.size_t))


def _end(p: Parser, start: Symbol | None, bits: int) -> Expression:
    distance = _size(p, (bits + 7) >> 3)
    return (
        distance
        if start is None
        else _operation(p, tok.PLUS, name_of(p, start, p.position), distance)
    )


def _aligned(p: Parser, size: Expression, alignment: int) -> Expression:
    return _operation(
        p,
        tok.AMPERSAND,
        _operation(p, tok.PLUS, size, _size(p, alignment - 1)),
        _size(p, -alignment),
    )


def _larger(p: Parser, first: Expression, second: Expression) -> Expression:
    is_less = operate(p, tok.LESS, p.types.integer, first, second, first.position)
    return Conditional(first.type, first.position, is_less, second, first)
