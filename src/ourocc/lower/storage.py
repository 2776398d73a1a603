"""Where variables live, and loading from and storing to places."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.layout import VA_LIST_X86_64, align_up
from ourocc.ir import details, ops
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.details import UNALIGNED, AsmOperand, CallSite, InlineAsm, Scope, scalar_shape
from ourocc.ir.values import Value
from ourocc.lower import atomics, limbs
from ourocc.lower.bit_fields import load_bit_field, store_bit_field
from ourocc.lower.operations import byte_swapped, narrowed
from ourocc.lower.representation import part_count, value_type, whole_vector
from ourocc.lower.state import Frame, Lowering, Place
from ourocc.lower.symbols import alignment_of_object, global_symbol, library_function
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.counted_arrays import counter_of
from ourocc.tree.nodes import Expression, FunctionDefinition, Label, Symbol
from ourocc.tree.types import Type, qualified

_CONTEXT_WORDS: Final = 5


def frame_layout(f: Lowering, definition: FunctionDefinition) -> Frame:
    frame = definition.home
    if isinstance(frame, Frame):
        return frame
    word = f.pointer.size
    frame = definition.home = Frame(word, 16)
    items: list[tuple[Symbol | Label, int, int]] = []
    for symbol in definition.captured:
        if symbol.type.size == ty.VARIABLE:
            items.append((symbol, word, word))
        else:
            items.append((symbol, symbol.type.size, alignment_of_object(f.types, symbol)))
    for nested in definition.nested:
        if nested.needs_chain and nested.symbol.is_address_taken and not nested.outlined:
            items.append((nested.symbol, ops.TRAMPOLINE_SIZE, 16))
    items += [
        (label, _CONTEXT_WORDS * word, word) for label in definition.labels if label.is_nonlocal
    ]
    for item, size, alignment in items:
        frame.offsets[item] = align_up(frame.size, alignment)
        frame.size = frame.offsets[item] + size
        frame.alignment = max(frame.alignment, alignment)
    return frame


def frame_address(f: Lowering, owner: FunctionDefinition) -> Value:
    """The frame of this function, or of one around it."""
    if owner is f.definition:
        assert f.frame is not None
        return f.frame
    address, function = f.function.parameters[-1], f.definition
    while not function.outlined:
        assert function.outer is not None
        if function.outer is owner:
            return address
        address, function = f.build.load(f.pointer, address, 0, UNALIGNED), function.outer
    offset = 0
    while function.outer is not None and function.outer is not owner:
        offset, function = offset + f.pointer.size, function.outer
    return f.build.load(f.pointer, address, offset, UNALIGNED)


def list_frames(f: Lowering, data: Value) -> None:
    """For an outlined function: our frame, and those that we can reach, from the innermost."""
    function: FunctionDefinition | None = f.definition
    offset = 0
    while function is not None:
        f.build.store(data, offset, frame_address(f, function), UNALIGNED)
        offset, function = offset + f.pointer.size, function.outer if function.needs_chain else None


def address_in_frame(f: Lowering, owner: FunctionDefinition | None, item: Symbol | Label) -> Value:
    assert owner is not None
    return f.build.offset(frame_address(f, owner), frame_layout(f, owner).offsets[item])


def allocate(f: Lowering, symbol: Symbol, scope: Scope | None) -> Place:
    """Give a local variable its home. That of a variable-length one holds its address."""
    type, alignment = symbol.type, alignment_of_object(f.types, symbol)
    is_pinned = symbol.is_address_taken or type.qualifiers & (ty.VOLATILE | ty.ATOMIC) != 0
    if type.size == ty.VARIABLE:
        type, alignment, is_pinned = f.types.void_pointer, f.pointer.size, False
    place = symbol.home = Place(type, None, alignment)
    scalar = value_type(type)
    is_shown = (symbol.name != "" or symbol.is_length) and not f.function.symbol.has(objects.NAKED)
    is_inspected = is_shown and f.settings.level == 0 and not symbol.is_register
    is_kept = is_shown and f.settings.for_debugging
    if scalar is not ir.VOID and not (is_pinned or is_inspected or f.definition.calls_setjmp):
        place.variable = f.variables.new(scalar)
        if is_kept:
            place.mirror = f.function.new_slot(type.size, alignment, scope, symbol.name)
        elif f.owner.describer is not None:
            f.owner.describer.watch(f, symbol, place.variable)
    else:
        is_array = type.kind == ty.ARRAY
        if is_array and type.size >= 16 and f.types.layout.va_list == VA_LIST_X86_64:
            place.alignment = max(alignment, 16)
        size = type.size if symbol.initialiser is None else max(type.size, symbol.initialiser.size)
        place.address = f.function.new_slot(size, place.alignment, scope, symbol.name)
        if f.guards_stack and symbol.name:
            place.address.slot.line = f.owner.diagnostics.sources.locate(symbol.position).line
        place.address.slot.holds_array = is_array or (type.is_record and type.members.holds_array)
        place.address.slot.is_kept = is_kept
        if f.notes is not None:
            is_plain = scalar is not ir.VOID and not (is_pinned or f.definition.calls_setjmp)
            f.notes.add_slot(place.address, symbol, is_plain)
        if f.owner.reader.has_protector:
            from ourocc.lower.buffers import note_buffers

            place.address.slot.is_kept = is_kept or is_inspected
            note_buffers(place.address.slot, type)
    return place


def home_of(f: Lowering, symbol: Symbol) -> Place:
    """Of an automatic variable."""
    if symbol.is_captured or (symbol.owner is not f.definition and symbol.owner is not None):
        type = f.types.void_pointer if symbol.type.size == ty.VARIABLE else symbol.type
        return Place(type, address_in_frame(f, symbol.owner, symbol), type.alignment)
    home = symbol.home
    return home if isinstance(home, Place) else allocate(f, symbol, None)


def place_of_symbol(f: Lowering, symbol: Symbol) -> Place:
    type = symbol.type
    if symbol.is_static or symbol.kind == nodes.FUNCTION_NAME:
        if symbol.is_register:
            place = Place(type, None, 1)
            place.register = symbol.assembler_name
            return place
        definition = symbol.definition
        if definition is not None and definition.needs_chain and not definition.outlined:
            return Place(type, address_in_frame(f, symbol.owner, symbol), 1)
        address = f.build.address_of(global_symbol(f.owner, symbol))
        return Place(type, address, alignment_of_object(f.types, symbol))
    home = home_of(f, symbol)
    return Place(type, load(f, home), type.alignment) if type.size == ty.VARIABLE else home


def size_in_bytes(f: Lowering, type: Type) -> Value:
    return (
        f.word(type.size) if type.size_variable is None else load(f, home_of(f, type.size_variable))
    )


def counted_length(f: Lowering, array: Expression, address: Value) -> Value | None:
    """Of a member with `counted_by`. A negative count means none."""
    counter, b = counter_of(array), f.build
    if counter is None or array.type.base.size < 0:
        return None
    type, offset = counter
    count = b.load(value_type(type), address, offset, UNALIGNED)
    if not type.is_unsigned:
        count = b.select(b.with_constant(ops.SLT, count, 0), b.constant(count.type, 0), count)
    return b.resize(count, f.pointer, False)


def new_memory(f: Lowering, type: Type) -> Place:
    """A temporary, whose size may be variable."""
    if type.size != ty.VARIABLE:
        return f.temporary(type)
    f.variable_temporaries += 1
    address = f.build.emit(ops.ALLOCA, f.pointer, [size_in_bytes(f, type)], type.alignment)
    return Place(type.bare, address, type.alignment)


def read_register(f: Lowering, name: str, type: ir.Type) -> Value:
    operand = AsmOperand("r" if type.is_integer else "X", type, True)
    operand.register = name
    return f.build.result(f.build.assembly(InlineAsm("", [operand], []), []), 0, type)


def _spilled(f: Lowering, vector: Value, place: Place, lane: Value) -> tuple[Value, Value]:
    """The address of a copy of `vector` in memory, and that of a lane of it."""
    b = f.build
    slot = f.function.new_slot(vector.type.size, vector.type.size, f.scope)
    b.store(slot, 0, vector, UNALIGNED)
    lane = b.with_constant(ops.AND, lane, vector.type.lanes - 1)
    return slot, b.binary(ops.OFFSET, slot, b.with_constant(ops.MUL, lane, place.type.size))


def load(f: Lowering, place: Place) -> Value:
    """Of a type that is one value."""
    b = f.build
    type = value_type(place.type)
    if place.variable is not None:
        value, lane = f.read(place.variable), place.lane
        if lane is None:
            return value
        if lane.op == ops.CONST:
            return b.compute(ops.EXTRACT, type, [value], lane.number % value.type.lanes)
        return b.load(type, _spilled(f, value, place, lane)[1], 0, UNALIGNED)
    if place.address is None:
        return read_register(f, place.register, type)
    if place.type.has_limbs:
        return limbs.load(f, place)
    if place.bit_field is not None:
        return load_bit_field(f, place, place.bit_field)
    if place.type.qualifiers & ty.ATOMIC:
        return load(f, atomics.atomic_load(f, place, details.SEQUENTIAL))
    value = b.load(type, place.address, place.offset, f.access(place))
    if place.is_big_endian and place.type.is_real:
        value = byte_swapped(b, value)
    if place.type.rank == ty.BIT_PRECISE_RANK and place.type.is_integer:
        return narrowed(b, value, place.type.width, place.type.is_unsigned)  # the rest is padding
    return value


def store(f: Lowering, place: Place, value: Value) -> None:
    b = f.build
    if place.variable is not None:
        lane = place.lane
        if lane is not None:
            vector = f.read(place.variable)
            if lane.op == ops.CONST:
                value = b.compute(
                    ops.INSERT, vector.type, [vector, value], lane.number % vector.type.lanes
                )
            else:
                slot, address = _spilled(f, vector, place, lane)
                b.store(address, 0, value, UNALIGNED)
                value = b.load(vector.type, slot, 0, UNALIGNED)
        f.write(place.variable, value)
        if place.mirror is not None:
            b.store(
                place.mirror, 0, value, details.Access(place.mirror.slot.alignment, volatile=True)
            )
    elif place.address is None:
        operand = AsmOperand("r" if value.type.is_integer else "X", value.type, False)
        operand.register = place.register
        b.assembly(InlineAsm("", [operand], []), [value])
    elif place.type.has_limbs:
        limbs.store(f, place, value)
    elif place.bit_field is not None:
        store_bit_field(f, place, place.bit_field, value)
    elif place.type.qualifiers & ty.ATOMIC:
        copy = f.temporary(place.type)
        store(f, copy, value)
        atomics.atomic_store(f, place, copy, details.SEQUENTIAL)
    else:
        if place.is_big_endian and place.type.is_real:
            value = byte_swapped(b, value)
        b.store(place.address, place.offset, value, f.access(place))


def readable(f: Lowering, place: Place) -> Place:
    """Memory that may be read piece by piece: for an atomic object, a snapshot."""
    return (
        atomics.atomic_load(f, place, details.SEQUENTIAL)
        if place.type.qualifiers & ty.ATOMIC
        else place
    )


def copy_memory(f: Lowering, to: Place, source: Place) -> None:
    type = to.type
    if type.qualifiers & ty.ATOMIC:
        atomics.atomic_store(f, to, readable(f, source), details.SEQUENTIAL)
        return
    source = readable(f, source)
    qualifiers = type.qualifiers | source.type.qualifiers
    if type.size == ty.VARIABLE:
        call_library(
            f, "memmove", f.pointer, [f.address(to), f.address(source), size_in_bytes(f, type)]
        )
    elif type.kind == ty.COMPLEX and to.is_big_endian != source.is_big_endian:
        store_parts(f, to, load_parts(f, source))
    elif qualifiers & ty.ADDRESS_SPACES:
        done = 0
        while done < type.size:  # each side is in a space of its own, so no one copy will do
            unit = ir.integer_of_size(f.pointer.size if type.size - done >= f.pointer.size else 1)
            value = f.build.load(
                unit, f.address(source), done, f.access(source.part(source.type, done))
            )
            f.build.store(f.address(to), done, value, f.access(to.part(type, done)))
            done += unit.size
    else:
        if type.is_record and type.members.has_volatile_member:
            qualifiers |= ty.VOLATILE
        alignment = min(to.alignment, source.alignment)
        access = f.representations.access(alignment, 0, 0, 0, qualifiers, details.NOT_ATOMIC)
        f.build.copy(f.address(to), f.address(source), type.size, access)


def fill_memory(f: Lowering, place: Place, byte: int) -> None:
    type = place.type
    if type.size == ty.VARIABLE:
        call_library(
            f, "memset", f.pointer, [f.address(place), f.integer(byte), size_in_bytes(f, type)]
        )
    else:
        access = f.representations.access(
            place.alignment, 0, 0, 0, type.qualifiers, details.NOT_ATOMIC
        )
        f.build.fill(f.address(place), f.build.constant(ir.I8, byte), type.size, access)


def _part(place: Place, index: i64) -> Place:
    type = place.type
    part = place.part(qualified(type.base, type.qualifiers & ~ty.ATOMIC), index * type.base.size)
    part.aliases_anything = part.aliases_anything or type.kind == ty.VECTOR
    return part


def load_parts(f: Lowering, place: Place) -> list[Value]:
    """Of a complex number or an odd vector, which is a single part if it can be."""
    place, whole = readable(f, place), whole_vector(place.type)
    if whole is not None and place.address is not None:
        return [f.build.load(whole, place.address, place.offset, f.access(place))]
    return [load(f, _part(place, index)) for index in range(int(part_count(place.type)))]


def store_parts(f: Lowering, place: Place, parts: list[Value]) -> None:
    target = f.temporary(place.type) if place.type.qualifiers & ty.ATOMIC else place
    if parts[0].type.is_vector and target.address is not None:
        f.build.store(target.address, target.offset, parts[0], f.access(target))
    else:
        for index, part in enumerate(parts):
            store(f, _part(target, index), part)
    if target is not place:
        copy_memory(f, place, target)


def call_library(
    f: Lowering, name: str, result: ir.Type, arguments: list[Value], traits: i64 = 0
) -> Value:
    signature = details.Signature(
        scalar_shape(result), [scalar_shape(each.type) for each in arguments]
    )
    if name.startswith("mem"):
        traits |= objects.LIBRARY
    callee = f.build.address_of(library_function(f.owner, name, traits))
    return f.build.call(callee, arguments, CallSite(signature, f.scope))


def instrument(f: Lowering, event: str) -> None:
    """For -finstrument-functions: report an "enter" or an "exit"."""
    symbol = f.definition.symbol
    if (
        f.owner.language.instruments_functions
        and not symbol.is_inline_only
        and not symbol.has("no_instrument_function")
    ):
        function = f.build.address_of(global_symbol(f.owner, symbol))
        caller = f.build.emit(ops.RETURN_ADDRESS, f.pointer, [])
        call_library(f, "__cyg_profile_func_" + event, ir.VOID, [function, caller])
