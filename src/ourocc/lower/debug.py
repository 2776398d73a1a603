"""Describes types, functions and variables for a debugger."""

from __future__ import annotations

from typing import Final, final

from ourocc.dwarf import constants as dw
from ourocc.ir import debug
from ourocc.ir.bindings import bind_on_entry, new_point
from ourocc.ir.debug import Entry, SourceBlock, SourceUnit, SourceVariable
from ourocc.ir.ssa import Variable
from ourocc.ir.values import Function
from ourocc.lower.state import Global, Lowering, Place, UnitLowering
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import IntegerConstant, Symbol
from ourocc.tree.types import Type

_QUALIFIER_TAGS: Final = (
    (ty.ATOMIC, dw.TAG_ATOMIC_TYPE),
    (ty.RESTRICT, dw.TAG_RESTRICT_TYPE),
    (ty.VOLATILE, dw.TAG_VOLATILE_TYPE),
    (ty.CONST, dw.TAG_CONST_TYPE),
)


@final
class Describer:
    def __init__(self, u: UnitLowering) -> None:
        self.u = u
        self.unit = u.module.source = SourceUnit(Entry(dw.TAG_COMPILE_UNIT))
        self.named: dict[object, Entry] = {}  # by typedef, tag or plain type
        self.wrapped: dict[tuple[int, Entry | None], Entry] = {}
        self.unfilled: list[tuple[Entry, Type]] = []  # records may refer to each other at length
        self.watched: dict[Symbol, SourceVariable] = {}  # those that are in no memory
        self.lengths: dict[Symbol, SourceVariable] = {}

    def begin_function(self, f: Lowering) -> None:
        symbol = f.definition.symbol
        entry = self.declaration(dw.TAG_SUBPROGRAM, symbol, symbol.type.base)
        if symbol.type.function.is_prototype:
            entry.add(dw.AT_PROTOTYPED, True)
        activation = debug.Activation(debug.SourceFunction(entry, SourceBlock(0, 0)), 0)
        new_point(f.function, f.function.entry, activation)
        f.build.point = new_point(f.function, f.function.entry, activation)

    def watch(self, f: Lowering, symbol: Symbol, variable: Variable) -> None:
        """Have each write to it bind the source's variable."""
        if symbol.name or symbol.is_length:
            described = self.watched[symbol] = self.local_variable(symbol)
            variable.local = debug.Local(described, f.function.points[0].activation)
            variable.phis = {}

    def describe_locals(self, f: Lowering) -> None:
        sources, body = self.u.diagnostics.sources, f.function.points[0].activation.source.body
        for parameter in f.definition.parameters:
            self.describe_local(parameter, body, f.function)
        for size in f.definition.sizes:
            self.describe_local(size, body, f.function)
        open_blocks = [body]
        for compound in f.declaring_blocks:
            block = body
            if compound is not f.definition.body:
                start = sources.outermost_use(compound.position)
                block = SourceBlock(start, max(sources.outermost_use(compound.end_position), start))
                while (
                    len(open_blocks) > 1
                    and not open_blocks[-1].start <= start <= open_blocks[-1].end
                ):
                    open_blocks.pop()
                open_blocks[-1].children.append(block)
                open_blocks.append(block)
            for declared in compound.symbols:
                self.describe_local(declared, block, f.function)
        if f.definition.symbol.type.function.is_variadic:
            body.variables.append(SourceVariable(Entry(dw.TAG_UNSPECIFIED_PARAMETERS)))

    def describe_local(self, symbol: Symbol, block: SourceBlock, function: Function) -> None:
        if symbol.kind > nodes.PARAMETER or not (symbol.name or symbol.is_length) or symbol.linkage:
            return
        variable = self.watched.pop(symbol, None) or self.local_variable(symbol)
        block.variables.append(variable)
        home = symbol.home
        if isinstance(home, Global):
            variable.static = home.symbol
        elif isinstance(home, Place) and home.offset == 0:
            address = home.address or home.mirror
            if address is not None:
                variable.indirections += 1
                local = debug.Local(variable, function.points[0].activation)
                bind_on_entry(function.entry, local, address)

    def length(self, symbol: Symbol) -> SourceVariable:
        variable = self.lengths.get(symbol)
        if variable is None:
            entry = self.unit.entry.child(dw.TAG_VARIABLE).add(dw.AT_ARTIFICIAL, True)
            variable = self.lengths[symbol] = SourceVariable(_typed(entry, self.type(symbol.type)))
            variable.is_length = True
        return variable

    def local_variable(self, symbol: Symbol) -> SourceVariable:
        if symbol.is_length:
            return self.length(symbol)
        tag = dw.TAG_FORMAL_PARAMETER if symbol.kind == nodes.PARAMETER else dw.TAG_VARIABLE
        variable = SourceVariable(self.declaration(tag, symbol, symbol.type))
        variable.indirections = 1 if symbol.type.size == ty.VARIABLE else 0
        return variable

    def finish(self) -> None:
        for symbol in self.u.unit.symbols:
            home = symbol.home
            if symbol.kind == nodes.OBJECT and symbol.linkage and isinstance(home, Global):
                variable = SourceVariable(self.declaration(dw.TAG_VARIABLE, symbol, symbol.type))
                variable.static = home.symbol
                if not symbol.is_defined:
                    variable.entry.add(dw.AT_DECLARATION, True)
                self.unit.variables.append(variable)
        while self.unfilled:
            entry, record = self.unfilled.pop()
            self.add_members(entry, record)

    def declaration(self, tag: int, symbol: Symbol, type: Type) -> Entry:
        entry = Entry(tag).add(dw.AT_NAME, symbol.name)
        entry.position = symbol.position
        if symbol.linkage == nodes.EXTERNAL:
            entry.add(dw.AT_EXTERNAL, True)
        return _typed(entry, self.type(type))

    def type(self, type: Type) -> Entry | None:
        """None for void."""
        typedef = type.typedef
        meaning = None if typedef is None else typedef.aliased_type
        qualifiers = 0 if type.kind == ty.ARRAY else type.qualifiers
        if typedef is not None and meaning is not None:
            qualifiers &= ~meaning.qualifiers
            entry = self.named.get(typedef)
            if entry is None:
                entry = self.named[typedef] = self.declaration(dw.TAG_TYPEDEF, typedef, meaning)
                self.unit.entry.children.append(entry)
        else:
            entry = self.unqualified(type)
        for qualifier, tag in _QUALIFIER_TAGS:
            if qualifiers & qualifier:
                entry = self.wrap(tag, entry)
        return entry

    def wrap(self, tag: int, inner: Entry | None) -> Entry:
        entry = self.wrapped.get((tag, inner))
        if entry is None:
            entry = self.wrapped[tag, inner] = _typed(self.unit.entry.child(tag), inner)
            if tag == dw.TAG_POINTER_TYPE:
                entry.add(dw.AT_BYTE_SIZE, self.u.module.pointer.size)
        return entry

    def unqualified(self, type: Type) -> Entry | None:
        if type.kind == ty.VOID:
            return None
        if type.kind == ty.POINTER or type.kind == ty.NULLPTR:
            return self.wrap(
                dw.TAG_POINTER_TYPE, self.type(type.base) if type.kind == ty.POINTER else None
            )
        key: object = type if type.kind == ty.ARRAY else type.tag or type.plain
        entry = self.named.get(key)
        if entry is None:
            entry = self.named[key] = self.unit.entry.child(dw.TAG_BASE_TYPE)
            if type.tag is not None:
                self.fill_tagged(entry, type.plain)
            elif type.kind == ty.FUNCTION:
                self.fill_function(entry, type)
            elif type.kind == ty.ARRAY or type.kind == ty.VECTOR:
                self.fill_array(entry, type, self.type(type.base))
            else:
                _fill_base(entry, type)
        return entry

    def big_endian(self, type: Type) -> Entry | None:
        """As a member of a record whose numbers are stored in that order."""
        if type.kind != ty.ARRAY and not (type.is_arithmetic and type.size > 1):
            return self.type(type)
        entry = self.named.get((type, dw.END_BIG))
        if entry is None:
            entry = self.named[type, dw.END_BIG] = self.unit.entry.child(dw.TAG_BASE_TYPE)
            if type.kind == ty.ARRAY:
                self.fill_array(entry, type, self.big_endian(type.base))
            else:
                _fill_base(entry, type.base if type.kind == ty.ENUM else type.plain)
                entry.add(dw.AT_ENDIANITY, dw.END_BIG)
        return entry

    def fill_tagged(self, entry: Entry, type: Type) -> None:
        tag = type.members
        entry.tag = dw.TAG_UNION_TYPE if type.kind == ty.UNION else dw.TAG_STRUCTURE_TYPE
        entry.position = tag.position
        if tag.name:
            entry.add(dw.AT_NAME, tag.name)
        entry.add(
            dw.AT_BYTE_SIZE if type.size >= 0 else dw.AT_DECLARATION,
            type.size if type.size >= 0 else True,
        )
        if type.kind != ty.ENUM:
            self.unfilled.append((entry, type))
            return
        entry.tag = dw.TAG_ENUMERATION_TYPE
        if type.size >= 0:
            _typed(entry, self.type(type.base))
        for enumerator in tag.enumerators:
            constant = enumerator.constant
            if isinstance(constant, IntegerConstant):
                child = entry.child(dw.TAG_ENUMERATOR).add(dw.AT_NAME, enumerator.name)
                child.add(dw.AT_CONST_VALUE, constant.value)

    def add_members(self, entry: Entry, record: Type) -> None:
        for field in record.members.fields:
            if field.is_bit_field and not field.name:
                continue
            is_swapped = record.members.is_big_endian and not field.is_bit_field
            type = self.big_endian(field.type) if is_swapped else self.type(field.type)
            member = _typed(entry.child(dw.TAG_MEMBER), type)
            if field.name:
                member.add(dw.AT_NAME, field.name)
            if field.is_bit_field:
                member.add(dw.AT_BIT_SIZE, field.width)
                member.add(dw.AT_DATA_BIT_OFFSET, 8 * field.offset + field.bit_offset)
            else:
                member.add(dw.AT_DATA_MEMBER_LOCATION, field.offset)

    def fill_function(self, entry: Entry, type: Type) -> None:
        entry.tag = dw.TAG_SUBROUTINE_TYPE
        _typed(entry, self.type(type.base))
        if type.function.is_prototype:
            entry.add(dw.AT_PROTOTYPED, True)
        for parameter in type.function.parameters:
            _typed(entry.child(dw.TAG_FORMAL_PARAMETER), self.type(parameter))
        if type.function.is_variadic:
            entry.child(dw.TAG_UNSPECIFIED_PARAMETERS)

    def fill_array(self, entry: Entry, type: Type, element: Entry | None) -> None:
        entry.tag = dw.TAG_ARRAY_TYPE
        if type.kind == ty.VECTOR:
            entry.add(dw.AT_GNU_VECTOR, True)
        _typed(entry, element)
        bounds = entry.child(dw.TAG_SUBRANGE_TYPE)
        if type.length >= 0:
            bounds.add(dw.AT_COUNT, type.length)
        elif type.length_variable is not None:
            bounds.add(dw.AT_COUNT, self.length(type.length_variable).entry)


def _typed(entry: Entry, type: Entry | None) -> Entry:
    return entry if type is None else entry.add(dw.AT_TYPE, type)


def _fill_base(entry: Entry, type: Type) -> None:
    name = type.name or ("complex " + type.base.name if type.kind == ty.COMPLEX else "int")
    entry.add(dw.AT_NAME, name).add(dw.AT_BYTE_SIZE, type.size).add(dw.AT_ENCODING, _encoding(type))


def _encoding(type: Type) -> int:
    if type.kind == ty.COMPLEX:
        return dw.ATE_COMPLEX_FLOAT if type.base.kind == ty.FLOAT else dw.ATE_GNU_COMPLEX_INTEGER
    if type.kind != ty.INTEGER:
        return dw.ATE_FLOAT if type.kind == ty.FLOAT else dw.ATE_BOOLEAN
    if type.is_character:
        return dw.ATE_UNSIGNED_CHAR if type.is_unsigned else dw.ATE_SIGNED_CHAR
    return dw.ATE_UNSIGNED if type.is_unsigned else dw.ATE_SIGNED
