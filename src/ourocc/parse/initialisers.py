"""Initialisers, flattened to values at offsets.

Within one pair of braces a stack of levels says which subobject comes next; leaving braces out
and designating both just move on that stack.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.accessors import find_member
from ourocc.check.conversions import INITIALISING, assignable, convert, rvalue, take_address
from ourocc.check.operators import after, integer, saved
from ourocc.context import keywords as kw
from ourocc.context.state import Parser
from ourocc.context.syntax import TypeName
from ourocc.parse import expressions
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import bits_of, survives_conversion, zero_of
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.constants import fold, fold_initialiser, is_strict_integer, truth_of
from ourocc.tree.nodes import (
    AddressConstant,
    CompoundLiteral,
    Conversion,
    Dereference,
    Entry,
    Expression,
    FloatConstant,
    Initialiser,
    IntegerConstant,
    Intrinsic,
    Member,
    Name,
    StringLiteral,
    Symbol,
    end_bit,
    first_bit,
)
from ourocc.tree.queries import has_side_effects, without_conversions
from ourocc.tree.spelling import quoted, tag_keyword
from ourocc.tree.types import Field, Tag, Type, aligned, array_of, qualified
from ourocc.warn import lint
from ourocc.warn.sequencing import check_sequencing
from ourocc.warn.spelling import blamed

_MAX_ENTRIES: Final = 1 << 24
_LONG_RANGE: Final = 4096


@final
class _Level:
    """An aggregate or vector that is being filled."""

    def __init__(self, type: Type, offset: i64, is_big_endian: bool) -> None:
        self.type = type
        self.offset = offset
        self.index: i64 = 0
        self.is_big_endian = is_big_endian  # for an array, whether the struct around it is
        self.last: i64 = -1  # the end of a range of indices being designated


@final
class _Builder:
    def __init__(self, p: Parser, symbol: Symbol) -> None:
        self.p = p
        self.symbol = symbol
        self.is_constant = symbol.is_static or symbol.is_constexpr
        self.entries: list[Entry] = []
        self.setup: list[Expression] = []
        self.reached = 0  # in bits, the furthest that any entry goes
        self.is_ordered = True
        self.size: i64 = max(symbol.type.size, 0)
        self.length: i64 = 0  # of an array that had none
        self.active_members: dict[tuple[int, Tag], Field] = {}
        self.has_warned_of_braces = False
        self.is_designating = False  # a list around this one has a designator
        self.is_big_endian = False  # the subobject that was reached last

    def add(self, entry: Entry) -> None:
        if first_bit(entry) < self.reached:
            self.is_ordered = False
        self.reached = max(self.reached, end_bit(entry))
        self.size = max(self.size, entry.offset + entry.size)
        self.entries.append(entry)

    def clear(self, type: Type, offset: i64) -> None:
        if 8 * int(offset) < self.reached and type.size > 0:
            self.add(Entry(offset, type.size, None, None))

    def put(self, type: Type, offset: i64, field: Field | None, node: Expression) -> None:
        """One expression, for the whole of a subobject."""
        p = self.p
        if type.kind == ty.ARRAY:
            self.put_array(type, offset, node)
            return
        if self.symbol.is_constexpr:
            _check_exact(p, rvalue(p, node), type)
        node = assignable(p, node, type, INITIALISING, "", field)
        if p.is_linting:
            check_sequencing(p, node)
        if self.is_constant and type.is_aggregate:
            self.splice(type, offset, node)
            return
        if self.is_constant:
            constant = fold_initialiser(node)
            if constant is None and node.type.is_arithmetic:
                from ourocc.check.mathematics import with_calls_worked_out

                constant = fold_initialiser(with_calls_worked_out(node))
                if constant is not None:
                    p.extension(node.position, "initializer element is not a constant expression")
            if constant is None or (field is not None and isinstance(constant, AddressConstant)):
                p.error(node.position, "initializer element is not constant")
                return
            node = constant
        elif (
            isinstance(node, Conversion)
            and isinstance(node.operand, FloatConstant)
            and not p.language.rounding_math
        ):
            node = fold(node) or node  # so that a table of floats can be copied from an image
        elif p.is_pedantic and type is not self.symbol.type and fold_initialiser(node) is None:
            p.extension(node.position, "initializer element is not computable at load time", 1999)
        size = type.size if field is None else (field.bit_offset + field.width + 7) >> 3
        entry = Entry(offset, size, field, node)
        entry.is_big_endian = self.is_big_endian and type.is_arithmetic
        self.add(entry)

    def put_array(self, type: Type, offset: i64, node: Expression) -> None:
        p = self.p
        if isinstance(node, CompoundLiteral) and compatible_unqualified(node.type, type):
            self.length = self.length or node.type.length
            self.splice(node.type, offset, node)
            return
        if not isinstance(node, StringLiteral) or not type.base.is_integer:
            raise CompileError(
                node.position, "array must be initialized with a brace-enclosed initializer"
            )
        element = node.type.base
        if not (
            type.base.is_character
            if element.size == 1
            else compatible_unqualified(type.base, element)
        ):
            message = (
                f"cannot initialize array of {quoted(type.base)} from a string literal with "
                f"type array of {quoted(element.bare)}"
            )
            raise CompileError(node.position, message)
        if node.flags & nodes.PARENTHESISED:
            p.extension(node.position, "array initialized from parenthesized string constant")
        if not type.is_complete:
            self.grow(type, node.type.length, node.position)
        elif node.type.length - 1 > type.length:
            p.violation(
                "",
                node.position,
                f"initializer-string for array of {quoted(type.base)} is too long",
            )
        self.add(Entry(offset, type.size if type.is_complete else node.type.size, None, node))

    def grow(self, array: Type, length: i64, position: i64) -> None:
        """Note that an array of unknown length has at least this many elements."""
        if array is self.symbol.type:
            self.length = max(self.length, length)
        elif not self.symbol.is_static:
            raise CompileError(position, "non-static initialization of a flexible array member")
        elif self.symbol.type.kind != ty.UNION and not _ends_in(self.symbol.type, array):
            raise CompileError(
                position, "initialization of flexible array member in a nested context"
            )
        else:
            self.p.extension(position, "initialization of a flexible array member")

    def splice(self, type: Type, offset: i64, node: Expression) -> None:
        """GNU C lets a compound literal or a constant object stand for its initialiser."""
        node = without_conversions(node)
        start: i64 = 0
        while isinstance(node, Member):
            start += node.field.offset
            node = node.record
        is_readable = isinstance(node, CompoundLiteral) or node.type.qualifiers == ty.CONST
        source = (
            node.symbol if isinstance(node, Name) or isinstance(node, CompoundLiteral) else None
        )
        if source is None or source.initialiser is None or not is_readable:
            raise CompileError(node.position, "initializer element is not constant")
        if not source.is_constexpr:
            self.p.extension(node.position, "initializer element is not constant")
        self.clear(type, offset)
        for entry in source.initialiser.entries:
            value = entry.value
            if value is None or not start <= entry.offset < start + type.size:
                continue
            at = offset + entry.offset - start
            if isinstance(value, StringLiteral):
                self.add(Entry(at, entry.size, None, value))
            else:
                self.is_big_endian = entry.is_big_endian
                self.put(value.type, at, entry.field, value)

    def braced(self, type: Type, offset: i64, field: Field | None) -> None:
        p = self.p
        position = p.position
        p.advance()
        p.descend()
        if p.kind == tok.RBRACE:
            p.extension(position, "ISO C forbids empty initializer braces", 2023)
        if type.is_aggregate:
            self.clear(type, offset)
            self.fill(_Level(type, offset, self.is_big_endian))
        elif type.kind == ty.VECTOR:
            self.put(type, offset, None, _vector(p, type, position))
        else:
            self.scalar(type, offset, field)
        p.nesting -= 1
        p.expect(tok.RBRACE)

    def scalar(self, type: Type, offset: i64, field: Field | None) -> None:
        p = self.p
        if p.kind == tok.RBRACE:
            self.put(type, offset, field, convert(integer(p, 0, p.position), type))
            return
        if p.kind == tok.LBRACE:
            p.warn("", p.position, "braces around scalar initializer")
            self.braced(type, offset, field)
        else:
            self.put(type, offset, field, expressions.assignment_expression(p))
        while p.accept(tok.COMMA) and p.kind != tok.RBRACE:
            _excess(p, type, None)

    def fill(self, outermost: _Level) -> None:
        p = self.p
        levels = [outermost]
        was_designating = self.is_designating
        start = len(self.entries)
        while p.kind != tok.RBRACE:
            first = len(self.entries)
            is_designated = (
                p.kind == tok.DOT
                or p.kind == tok.LBRACKET
                or (p.kind == tok.IDENTIFIER and p.peek() == tok.COLON)
            )
            if is_designated:
                self.is_designating = True
                del levels[1:]
                self.designate(levels)
            elif outermost.type.kind == ty.STRUCT and outermost.type.members.attributes is not None:
                lint.check_positional_initialiser(p, outermost.type)
            self.element(levels, is_designated)
            if is_designated:
                self.repeat_over_ranges(levels, first)
            _step(levels[-1])
            if p.kind == tok.COMMA and (embedded := p.embedded_after_comma()):
                self.put_embedded(levels[-1], embedded)
            if not p.accept(tok.COMMA):
                break
        is_positional, self.is_designating = not self.is_designating, was_designating
        if p.is_linting and is_positional and len(levels) == 1 and outermost.type.kind == ty.STRUCT:
            if not _is_full(outermost) and not _is_all_zero(self.entries, start):
                lint.report_missing_field(p, outermost.type, outermost.index)

    def put_embedded(self, level: _Level, embedded: str) -> None:
        """As one string, if the rest of an array of integers takes it. Else it is left."""
        p, array = self.p, level.type
        count: i64 = len(embedded)
        if array.kind != ty.ARRAY or 0 <= array.length < level.index + count:
            return
        element = array.base
        if element.kind != ty.INTEGER or element.width != 8 * element.size or level.is_big_endian:
            return
        if self.symbol.is_constexpr and element.size == 1 and not element.is_unsigned:
            return  # each must be checked to fit
        data = bytearray(count * element.size)
        data[:: element.size] = embedded.encode("latin-1")
        image = StringLiteral(array_of(element, count), p.position, bytes(data))
        # The number after it gives an array of unknown length its length.
        self.add(Entry(level.offset + level.index * element.size, len(data), None, image))
        level.index += count
        p.rewind(p.index + 2)

    def element(self, levels: list[_Level], is_designated: bool) -> None:
        p = self.p
        position = p.position
        node = None if p.kind == tok.LBRACE else expressions.assignment_expression(p)
        level = levels[-1]
        if len(levels) == 1 and level.index == 0 and not is_designated and node is not None:
            if level.type.kind == ty.ARRAY and _initialises_whole(node, level.type):
                self.put_array(level.type, level.offset, node)
                level.index = 1 << 62
                return
        while True:
            while _is_full(level):
                if len(levels) == 1:
                    _excess(p, level.type, node)
                    return
                levels.pop()
                level = levels[-1]
                _step(level)
            type, offset, field = self.subobject(level, position)
            if node is None:
                if type.is_scalar:
                    p.warn("", position, "braces around scalar initializer")
                self.braced(type, offset, field)
                return
            if type.is_scalar or _initialises_whole(node, type):
                self.put(type, offset, field, node)
                return
            if (
                p.is_linting
                and not self.has_warned_of_braces
                and not (_is_zero(node) and not self.entries and p.kind == tok.RBRACE)
            ):
                self.has_warned_of_braces = p.warn(
                    "missing-braces", position, "missing braces around initializer"
                )
            level = _Level(type, offset, self.is_big_endian)
            levels.append(level)
            if _is_full(level):
                _excess(p, type, node)
                return

    def subobject(self, level: _Level, position: i64) -> tuple[Type, i64, Field | None]:
        """The type and offset of what `level` is at, and its field if it is a bit-field."""
        type = level.type
        inherited = level.is_big_endian and type.kind != ty.VECTOR
        self.is_big_endian = type.members.is_big_endian if type.is_record else inherited
        if not type.is_record:
            if type.length == ty.UNKNOWN:
                if (int(level.index) + 2) * int(type.base.size) > self.p.types.largest_size:
                    raise CompileError(position, "size of array is too large")
                length = max(level.index, level.last) + 1
                self.grow(type, length, position)
                self.size = max(self.size, level.offset + length * type.base.size)
            return type.base, level.offset + level.index * type.base.size, None
        field = type.members.fields[level.index]
        if type.kind == ty.UNION:
            key = (int(level.offset), type.members)
            if self.active_members.get(key, field) is not field:
                self.clear(type, level.offset)
            self.active_members[key] = field
        return field.type, level.offset + field.offset, field if field.is_bit_field else None

    def designate(self, levels: list[_Level]) -> None:
        p = self.p
        p.extension(p.position, "ISO C90 forbids specifying subobject to initialize", 1999)
        if p.kind == tok.IDENTIFIER:
            p.extension(p.position, "obsolete use of designated initializer with ':'")
            self.designate_member(levels)
            p.advance()
            return
        count = 0
        is_index = False
        while p.kind == tok.DOT or p.kind == tok.LBRACKET:
            if count:
                self.descend(levels)
            count += 1
            is_index = p.kind == tok.LBRACKET
            p.advance()
            if is_index:
                _designate_element(p, levels[-1])
            else:
                self.designate_member(levels)
        if count == 1 and is_index and p.kind != tok.ASSIGN:
            p.extension(p.position, "obsolete use of designated initializer without '='")
        else:
            p.expect(tok.ASSIGN)

    def descend(self, levels: list[_Level]) -> None:
        type, offset, _ = self.subobject(levels[-1], self.p.position)
        levels.append(_Level(type, offset, self.is_big_endian))

    def designate_member(self, levels: list[_Level]) -> None:
        p = self.p
        position = p.position
        name = p.expect_identifier().text
        if not levels[-1].type.is_record:
            raise CompileError(position, "field name not in record or union initializer")
        while True:
            field = find_member(p, levels[-1].type, name, position)
            levels[-1].index = field.index
            if field.name:
                return
            self.descend(levels)

    def repeat_over_ranges(self, levels: list[_Level], first: i64) -> None:
        """Copy the entries from `first` on to the rest of each range, innermost range first."""
        for depth in range(len(levels) - 1, -1, -1):
            level = levels[depth]
            count = level.last - level.index
            level.last = -1
            if count <= 0:
                continue
            stride = level.type.base.size
            pattern = self.entries[first:]
            if self.is_ordered and _is_all_zero(pattern, 0):
                pattern = []
            elif (
                self.is_ordered
                and count >= _LONG_RANGE
                and pattern
                and self.repeat_bytes(pattern, stride, count)
            ):
                pattern = []
            if len(pattern) * int(count) > _MAX_ENTRIES:
                raise CompileError(
                    self.p.position, f"initializer has more than {_MAX_ENTRIES} elements"
                )
            for entry in pattern:
                if (
                    entry.value is not None
                    and not self.is_constant
                    and has_side_effects(entry.value)
                ):
                    entry.value = saved(self.p, entry.value, self.setup)
            for step in range(1, count + 1 if pattern else 0):
                for entry in pattern:
                    copy = Entry(entry.offset + step * stride, entry.size, entry.field, entry.value)
                    copy.is_big_endian = entry.is_big_endian
                    self.add(copy)
            level.index += count
            for inner in levels[depth + 1 :]:
                inner.offset += count * stride

    def repeat_bytes(self, pattern: list[Entry], stride: i64, count: i64) -> bool:
        """Add `count` copies of one plain number as a single string."""
        entry = pattern[0]
        value = entry.value
        if (
            len(pattern) > 1
            or entry.size != stride
            or entry.field is not None
            or entry.is_big_endian
        ):
            return False
        if (
            not isinstance(value, IntegerConstant)
            or not value.type.is_integer
            or count * stride > 1 << 30
        ):
            return False
        data = bits_of(value).to_bytes(stride, "little") * int(count)
        image = StringLiteral(array_of(value.type, count), value.position, data)
        self.add(Entry(entry.offset + stride, len(data), None, image))
        return True


def _designate_element(p: Parser, level: _Level) -> None:
    position = p.position
    low = high = expressions.integer_constant(p, "array index in initializer")
    if p.accept(tok.ELLIPSIS):
        p.extension(position, "ISO C forbids specifying range of elements to initialize")
        high = expressions.integer_constant(p, "array index in initializer")
    p.expect(tok.RBRACKET)
    type = level.type
    if type.kind != ty.ARRAY:
        raise CompileError(position, "array index in non-array initializer")
    limit = int(type.length)
    if limit < 0:
        limit = p.types.largest_size // int(max(type.base.size, 2))
    if low < 0 or high >= limit:
        raise CompileError(position, "array index in initializer exceeds array bounds")
    if high < low:
        raise CompileError(position, "empty index range in initializer")
    level.index, level.last = low, high


def _ends_in(record: Type, array: Type) -> bool:
    return record.kind == ty.STRUCT and record.members.fields[-1].type is array


def _step(level: _Level) -> None:
    level.index = len(level.type.members.fields) if level.type.kind == ty.UNION else level.index + 1


def _is_full(level: _Level) -> bool:
    """Also moves past unnamed bit-fields, which take no initialiser."""
    type = level.type
    if not type.is_record:
        return level.index >= (type.length if type.length >= 0 else 1 << 62)
    fields = type.members.fields
    while (
        level.index < len(fields)
        and fields[level.index].is_bit_field
        and not fields[level.index].name
    ):
        level.index += 1
    return level.index >= len(fields)


def _initialises_whole(node: Expression, type: Type) -> bool:
    if type.kind == ty.ARRAY:
        return isinstance(node, StringLiteral) and type.base.is_integer
    if type.kind == ty.VECTOR:
        return node.type.kind == ty.VECTOR
    return compatible_unqualified(node.type, type)


def _is_zero(node: Expression | None) -> bool:
    return node is not None and node.type.is_scalar and truth_of(fold(node)) is False


def _is_all_zero(entries: list[Entry], start: i64) -> bool:
    return len(entries) <= start + 1 and all(_is_zero(entry.value) for entry in entries[start:])


def _excess(p: Parser, type: Type, node: Expression | None) -> None:
    """Skip an element that has nowhere to go, unless it is `node`, which is parsed already."""
    kind = tag_keyword(type.kind) if type.is_record else "scalar" if type.is_scalar else "array"
    position = p.position if node is None else node.position
    if node is None and p.kind == tok.LBRACE and type.is_record:
        p.error(position, "extra brace group at end of initializer")
    p.violation("", blamed(p, position), f"excess elements in {kind} initializer")
    if node is None and p.kind != tok.LBRACE:
        expressions.assignment_expression(p)
    elif node is None:
        depth = 0
        while p.kind != tok.END and (depth or p.kind == tok.LBRACE):
            depth += 1 if p.kind == tok.LBRACE else -1 if p.kind == tok.RBRACE else 0
            p.advance()


def _vector(p: Parser, type: Type, position: i64) -> Expression:
    lanes: list[Expression] = []
    while p.kind != tok.RBRACE:
        is_braced = p.accept(tok.LBRACE)
        node = expressions.assignment_expression(p)
        if is_braced:
            p.expect(tok.RBRACE)
        if node.type.kind == ty.VECTOR and not lanes:
            p.accept(tok.COMMA)
            return node
        if len(lanes) < type.length:
            lanes.append(assignable(p, node, type.base, INITIALISING))
        else:
            _excess(p, type, node)
        if not p.accept(tok.COMMA):
            break
    lanes += [zero_of(type.base, position)] * (int(type.length) - len(lanes))
    return Intrinsic(type.bare, position, "vector", lanes)


def _check_exact(p: Parser, node: Expression, type: Type) -> None:
    """A constexpr object must get its value unchanged."""
    constant = fold(node)
    if type.is_aggregate:
        return
    if constant is None or (type.is_integer and not is_strict_integer(node)):
        raise CompileError(node.position, "'constexpr' initializer is not a constant expression")
    if type.kind == ty.POINTER and not _is_zero(constant):
        raise CompileError(node.position, "'constexpr' pointer initializer is not null")
    if type.is_real and isinstance(constant, (IntegerConstant, FloatConstant)):
        if not survives_conversion(constant, type):
            raise CompileError(
                node.position, "'constexpr' initializer not representable in type of object"
            )


def _without_overridden(p: Parser, entries: list[Entry]) -> list[Entry]:
    """Sort the entries, and drop each that a later one covers."""
    order = sorted([(first_bit(e), -end_bit(e), -index) for index, e in enumerate(entries)])
    kept: list[Entry] = []
    covering: list[tuple[int, int]] = []  # the end and index of the entries that are still open
    for _, negated_end, negated_index in order:
        entry = entries[-negated_index]
        while covering and covering[-1][0] < -negated_end:
            covering.pop()
        if covering and covering[-1][1] > -negated_index:
            later = entries[covering[-1][1]].value
            if entry.value is not None:
                lint.report_overwritten(p, entry.value, (later or entry.value).position)
            continue
        # A cancelling entry matters only inside a value that stays.
        if entry.value is not None or any(
            entries[index].value is not None for _, index in covering
        ):
            kept.append(entry)
        covering.append((-negated_end, -negated_index))
    return kept


def initialise(p: Parser, symbol: Symbol, value: Expression | None) -> None:
    """Parse the initialiser of `symbol`, unless it is `value`. An array may gain its length."""
    builder = _Builder(p, symbol)
    type = symbol.type
    if value is None and p.kind == tok.LBRACE:
        builder.braced(type, 0, None)
    else:
        builder.put(type, 0, None, value or expressions.assignment_expression(p))
    if not type.is_complete:
        if builder.length == 0:
            p.extension(symbol.position, f"zero or negative size array '{symbol.name}'")
        if type.base.size == ty.VARIABLE:
            raise CompileError(symbol.position, "variable-sized object may not be initialized")
        symbol.type = array_of(type.base, builder.length)
        if type.is_user_aligned:
            symbol.type = aligned(symbol.type, type.alignment)
    entries = builder.entries if builder.is_ordered else _without_overridden(p, builder.entries)
    symbol.initialiser = Initialiser(entries, max(builder.size, symbol.type.size))
    symbol.initialiser.setup = builder.setup or None
    if symbol.is_constexpr and type.is_scalar and entries:
        symbol.constant = entries[0].value


def compound_literal(p: Parser, name: TypeName, position: i64) -> Expression:
    type, specs = name.type, name.specifiers
    p.extension(position, "ISO C90 forbids compound literals", 1999)
    if type.size == ty.VARIABLE:
        raise CompileError(position, "compound literal has variable size")
    if not type.is_complete and type.kind != ty.ARRAY:
        raise CompileError(position, f"compound literal has invalid type {quoted(type)}")
    if 0 < specs.alignment < type.alignment:
        p.error(position, "'_Alignas' specifiers cannot reduce alignment of compound literal")
    symbol = p.temporary(qualified(type, ty.CONST) if specs.is_constexpr else type, position)
    symbol.is_static = symbol.is_defined = p.depth == 0 or specs.storage == kw.STATIC
    symbol.is_register = specs.storage == kw.REGISTER
    symbol.is_thread_local = specs.is_thread_local
    symbol.is_constexpr = specs.is_constexpr
    symbol.alignment = max(specs.alignment, 0)
    initialise(p, symbol, None)
    literal = CompoundLiteral(position, symbol)
    if not name.sizes:
        return literal
    address = take_address(p, literal, p.types.pointer_to(symbol.type), position)
    return Dereference(symbol.type, position, after(name.sizes, address))
