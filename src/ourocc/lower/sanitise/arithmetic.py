"""Checks of operators, conversions and builtins. Each comes before the operation that it checks."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.base import sanitisers as san
from ourocc.base.floats import format_of
from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.addresses import is_never_null
from ourocc.ir.library import call_library
from ourocc.ir.symbols import NO_RETURN
from ourocc.ir.values import Value
from ourocc.lower import limbs
from ourocc.lower.operations import narrowed, signed_overflow_test
from ourocc.lower.representation import value_type
from ourocc.lower.sanitise.reports import Reports
from ourocc.lower.state import Lowering
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison, is_shift
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Binary, Conversion, Expression, IntegerConstant, Intrinsic, Name
from ourocc.tree.types import Type, maximum, minimum


def as_written(f: Lowering, node: Expression, value: Value) -> tuple[Type, Value]:
    """An index or a length, before the compiler widened it to a word."""
    if isinstance(node, Conversion) and not node.flags & nodes.WRITTEN_CAST:
        type = node.operand.type
        if type.is_integer and type.size <= node.type.size:
            return type, f.build.resize(value, value_type(type), False)
    return node.type, value


def _equals(f: Lowering, type: Type, value: Value, number: int) -> Value:
    if type.has_limbs:
        return limbs.compare(f, tok.EQUAL, type, value, limbs.constant(f, type, number))
    return f.build.with_constant(ops.EQ, value, number)


@final
class ArithmeticChecks:
    def __init__(self, reports: Reports) -> None:
        self.reports = reports

    def binary(self, f: Lowering, node: Binary, left: Value, right: Value) -> None:
        operator, chosen = node.operator, f.settings.sanitisers
        if node.flags & nodes.ARRAY_LENGTH:
            self.array_length(f, node, left)
        elif node.flags & nodes.IN_BYTES:
            if operator == tok.MINUS and chosen & san.POINTER_DIFFERENCE:
                call_library(f.build, "__sanitizer_ptr_sub", ir.VOID, [left, right])
        elif not is_comparison(operator):
            self.operation(f, node, operator, node.left.type, node.right.type, left, right)
        elif operator < tok.EQUAL and node.left.type.kind == ty.POINTER:
            if chosen & san.POINTER_COMPARISON:
                call_library(f.build, "__sanitizer_ptr_cmp", ir.VOID, [left, right])

    def operation(
        self,
        f: Lowering,
        node: Expression,
        operator: i64,
        type: Type,
        right_type: Type,
        left: Value,
        right: Value,
    ) -> None:
        position = node.position
        if type.kind == ty.POINTER:
            distance = right if operator == tok.PLUS else f.build.unary(ops.NEG, right)
            self.pointer_step(f, position, left, distance)
        elif operator == tok.PLUS or operator == tok.MINUS or operator == tok.STAR:
            op = ops.ADD if operator == tok.PLUS else ops.SUB if operator == tok.MINUS else ops.MUL
            self.overflow(f, position, op, type, [left, right])
        elif type.kind == ty.VECTOR:
            return
        elif operator == tok.SLASH or operator == tok.PERCENT:
            self.division(f, position, type, left, right)
        elif is_shift(operator):
            self.shift(f, position, operator == tok.SHIFT_LEFT, type, right_type, left, right)

    def on_parts(
        self, f: Lowering, node: Expression, operator: i64, left: list[Value], right: list[Value]
    ) -> None:
        """Of a vector that is kept in memory."""
        for index, one in enumerate(left if node.type.kind == ty.VECTOR else []):
            if operator == nodes.NEGATE:
                self.negation(f, node, one)
            else:
                self.operation(f, node, operator, node.type, node.type, one, right[index])

    def negation(self, f: Lowering, node: Expression, operand: Value) -> None:
        self.overflow(f, node.position, ops.NEG, node.type, [operand])

    def overflow(
        self, f: Lowering, position: i64, op: i64, type: Type, values: list[Value]
    ) -> None:
        b = f.build
        if not f.settings.sanitisers & san.SIGNED_OVERFLOW or f.language.signed_overflow_wraps:
            return
        if type.kind == ty.VECTOR:
            # The intrinsics' headers write instructions that wrap as operators.
            if type.base.is_integer and not f.owner.diagnostics.sources.is_system(position):
                self.overflow_in_lanes(f, position, op, type.base, values)
            return
        if not type.is_integer or type.is_unsigned:
            return
        if op == ops.NEG:
            has_failed = _equals(f, type, values[0], minimum(type))
        elif type.has_limbs:
            operator = tok.PLUS if op == ops.ADD else tok.MINUS if op == ops.SUB else tok.STAR
            has_failed = limbs.operate_exactly(f, operator, type, values, [type, type])[1]
        else:
            left, right = values
            if left.type.bits < 32:
                left, right = b.resize(left, ir.I32, True), b.resize(right, ir.I32, True)
            has_failed = b.test(signed_overflow_test(op), left, right)
            if type.width < left.type.bits:
                result = b.binary(op, left, right)
                is_cut = b.test(ops.NE, narrowed(b, result, type.width, False), result)
                has_failed = b.binary(ops.OR, has_failed, is_cut)
        handler = "negate_overflow" if op == ops.NEG else ops.NAMES[op] + "_overflow"
        self.reports.report_if(
            f, san.SIGNED_OVERFLOW, has_failed, handler, position, [type], values
        )

    def overflow_in_lanes(
        self, f: Lowering, position: i64, op: i64, lane: Type, values: list[Value]
    ) -> None:
        b, vector = f.build, values[0].type
        if lane.is_unsigned:
            return
        if not vector.is_vector:
            self.overflow(f, position, op, lane, values)
            return
        for index in range(int(vector.lanes)):
            lanes = [b.compute(ops.EXTRACT, vector.lane, [each], index) for each in values]
            self.overflow(f, position, op, lane, lanes)

    def division(self, f: Lowering, position: i64, type: Type, left: Value, right: Value) -> None:
        b, chosen = f.build, f.settings.sanitisers
        tests: list[tuple[int, Value]] = []
        if type.kind == ty.FLOAT:
            if chosen & san.FLOAT_DIVISION:
                tests.append((san.FLOAT_DIVISION, b.with_constant(ops.FEQ, right, 0)))
        else:
            if chosen & san.INTEGER_DIVISION:
                tests.append((san.INTEGER_DIVISION, _equals(f, type, right, 0)))
            if chosen & san.SIGNED_OVERFLOW and not type.is_unsigned:
                is_least = _equals(f, type, left, minimum(type))
                overflows = b.binary(ops.AND, _equals(f, type, right, -1), is_least)
                tests.append((san.SIGNED_OVERFLOW, overflows))
        for check, has_failed in tests:
            self.reports.report_if(
                f, check, has_failed, "divrem_overflow", position, [type], [left, right]
            )

    def shift(
        self,
        f: Lowering,
        position: i64,
        is_left: bool,
        type: Type,
        count_type: Type,
        value: Value,
        count: Value,
    ) -> None:
        b, chosen, language = f.build, f.settings.sanitisers, f.language
        top = int(type.width) - 1
        is_wide_enough = top <= count.type.largest
        places = count if is_wide_enough else b.resize(count, ir.I32, not count_type.is_unsigned)
        tests: list[tuple[int, Value]] = []
        if chosen & san.SHIFT_EXPONENT:
            tests.append((san.SHIFT_EXPONENT, b.with_constant(ops.UGT, places, top)))
        may_overflow = language.standard >= 1999 and not language.signed_overflow_wraps
        if chosen & san.SHIFT_BASE and is_left and may_overflow and not type.is_unsigned:
            kept = b.binary(ops.SUB, f.integer(top), b.resize(places, ir.I32, False))
            if type.has_limbs:
                lost = limbs.is_nonzero(
                    f, type, limbs.operate(f, tok.SHIFT_RIGHT, type, value, kept)
                )
            else:
                lost = b.binary(
                    ops.LSHR, value, b.with_constant(ops.AND, kept, value.type.bits - 1)
                )
            is_in_range = b.with_constant(ops.ULE, places, top)
            overflows = b.binary(ops.AND, b.with_constant(ops.NE, lost, 0), is_in_range)
            tests.append((san.SHIFT_BASE, overflows))
        for check, has_failed in tests:
            fields: list[Type | bytes] = [type, count_type]
            self.reports.report_if(
                f, check, has_failed, "shift_out_of_bounds", position, fields, [value, count]
            )

    def pointer_step(self, f: Lowering, position: i64, pointer: Value, distance: Value) -> None:
        """The sum is made by `add`, since the optimiser knows that an `offset` never wraps."""
        b = f.build
        if not f.settings.sanitisers & san.POINTER_OVERFLOW or distance.is_constant(0):
            return
        if distance.op == ops.CONST and is_never_null(b.offset(pointer, distance.number)):
            return
        result = b.binary(ops.ADD, pointer, distance)
        if distance.op != ops.CONST:
            # With its top bit flipped, an address is a signed number with the same bounds.
            flipped = b.with_constant(ops.XOR, pointer, pointer.type.smallest)
            has_failed = b.test(ops.SADD_OVERFLOWS, flipped, distance)
        elif distance.number > 0:
            has_failed = b.with_constant(ops.UGT, pointer, ~distance.number)
        else:
            has_failed = b.with_constant(ops.ULT, pointer, -distance.number)
        self.reports.report_if(
            f, san.POINTER_OVERFLOW, has_failed, "pointer_overflow", position, [], [pointer, result]
        )

    def array_length(self, f: Lowering, size: Binary, length: Value) -> None:
        if f.settings.sanitisers & san.VLA_BOUND and not isinstance(size.left, IntegerConstant):
            type, length = as_written(f, size.left, length)
            has_failed = f.build.with_constant(ops.EQ if type.is_unsigned else ops.SLE, length, 0)
            handler = "vla_bound_not_positive"
            self.reports.latest = None  # an array's lengths all have its position
            self.reports.report_if(
                f, san.VLA_BOUND, has_failed, handler, size.position, [type], [length]
            )

    def conversion(self, f: Lowering, position: i64, value: Value, source: Type, to: Type) -> None:
        is_cast = source.kind == ty.FLOAT and to.is_integer and not to.is_boolean
        if not is_cast or not f.settings.sanitisers & san.FLOAT_CAST:
            return
        b, format = f.build, format_of(source.width)
        below = format.round(minimum(to) - 1)
        # If that is rounded, it is to the least integer itself, which fits.
        is_excluded = format.to_integer(below) != minimum(to)
        above = b.constant(value.type, format.round(maximum(to) + 1))
        low_test = ops.FLT if is_excluded else ops.FLE
        is_high_enough = b.test(low_test, b.constant(value.type, below), value, ops.QUIET)
        fits = b.binary(ops.AND, is_high_enough, b.test(ops.FLT, value, above, ops.QUIET))
        has_failed = b.with_constant(ops.EQ, fits, 0)
        self.reports.report_if(
            f, san.FLOAT_CAST, has_failed, "float_cast_overflow", position, [source, to], [value]
        )

    def loaded(self, f: Lowering, node: Expression, value: Value) -> None:
        if isinstance(node, Name) and not (node.symbol.is_static or node.symbol.is_address_taken):
            return  # only a `_Bool` can have been written to it
        if node.type.is_boolean and f.settings.sanitisers & san.BOOL:
            has_failed, type = f.build.with_constant(ops.UGT, value, 1), node.type
            self.reports.report_if(
                f, san.BOOL, has_failed, "load_invalid_value", node.position, [type], [value]
            )

    def builtin(self, f: Lowering, node: Intrinsic, arguments: list[Value]) -> None:
        name, chosen, position = node.name, f.settings.sanitisers, node.position
        if name == "abs":
            self.negation(f, node, arguments[0])
        elif (name == "clz" or name == "ctz") and chosen & san.BUILTIN:
            is_zero, kind = f.build.with_constant(ops.EQ, arguments[0], 0), bytes([name == "clz"])
            self.reports.report_if(f, san.BUILTIN, is_zero, "invalid_builtin", position, [kind], [])
        elif name == "unreachable":
            self.unreachable(f, position)

    def returning(self, f: Lowering) -> None:
        if f.function.symbol.has(NO_RETURN):
            self.unreachable(f, f.build.position)

    def unreachable(self, f: Lowering, position: i64) -> None:
        if f.settings.sanitisers & san.UNREACHABLE:
            self.reports.report_if(
                f, san.UNREACHABLE, f.integer(1), "builtin_unreachable", position, [], []
            )
