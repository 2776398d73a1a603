"""A function's entry and exit."""

from __future__ import annotations

from ourocc.analysis.references import find_references
from ourocc.ir import details, ops
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.bindings import hand_on
from ourocc.ir.details import NO_RESULT, UNALIGNED
from ourocc.ir.values import Function, Value
from ourocc.lower import calls, statements, storage
from ourocc.lower.flow_lint import check_ends
from ourocc.lower.operations import converted
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering, Place, UnitLowering
from ourocc.lower.symbols import global_symbol
from ourocc.tree import types as ty
from ourocc.tree.function_attributes import convention_of
from ourocc.tree.nodes import FunctionDefinition


def lower_function(u: UnitLowering, definition: FunctionDefinition, symbol: objects.Symbol) -> None:
    f = Lowering(u, definition, Function(u.module, symbol, _signature(u, definition)))
    b = f.build
    b.position = definition.symbol.position
    f.function.end_position = definition.body.end_position
    if u.describer is not None:
        u.describer.begin_function(f)
    if u.settings.notes_lines:
        from ourocc.lower.coverage import Marker

        f.marker = Marker(b, definition)
    if f.settings.sanitisers:
        from ourocc.lower.sanitise.checks import begin_checks

        begin_checks(f)
    if u.settings.user_passes and definition.symbol.type.base.size != ty.VARIABLE:
        f.function.parameter_names = [each.name for each in definition.parameters]
    f.function.has_member_marks = definition.measures_members
    if definition.nested:
        _make_frame(f)
    _place_parameters(f)
    hand_on(f.function.entry, f.function.entry)  # the parameters have their values from the start
    _prepare_labels(f)
    storage.instrument(f, "enter")
    statements.expect_nonlocal_jumps(f, None)
    statements.lower_statement(f, definition.body)
    end = b.block if b.is_reachable else None
    if end is not None:
        b.position = definition.body.end_position
        if f.marker is not None:
            f.marker.end(definition.symbol.type.base.kind == ty.VOID)
        if f.checks is not None:
            f.checks.arithmetic.returning(f)
        is_main = definition.symbol.name == "main" and f.function.signature.result.type is ir.I32
        storage.instrument(f, "exit")
        b.return_(f.integer(0) if is_main else None)
    _dispatch_computed_gotos(f)
    for label in definition.labels:
        if label.is_address_taken and not f.destination(label).block.is_terminated():
            b.enter(f.destination(label).block)  # it is inside an expression that was skipped
            b.unreachable()
    f.variables.finish()
    if u.describer is not None:
        u.describer.describe_locals(f)
    check_ends(f, end)
    find_references(f.function)
    if f.notes is not None:
        u.notes[f.function] = f.notes


def _signature(u: UnitLowering, definition: FunctionDefinition) -> details.Signature:
    type, shapes = definition.symbol.type, u.representations
    result = shapes.shape(type.base)
    parameters = [shapes.shape(calls.passed_type(each)) for each in definition.passed_types]
    if type.base.size == ty.VARIABLE:  # the caller says where to put it
        parameters.insert(0, result)
        result = NO_RESULT
    signature = details.Signature(
        result, parameters, len(parameters) if type.function.is_variadic else -1
    )
    signature.has_chain = definition.needs_chain and not definition.outlined
    signature.convention = convention_of(type.function)
    return signature


def _make_frame(f: Lowering) -> None:
    from ourocc.lower.buffers import note_buffers

    b, definition = f.build, f.definition
    layout = storage.frame_layout(f, definition)
    frame = f.frame = f.function.new_slot(layout.size, layout.alignment)
    for variable in definition.captured:
        note_buffers(frame.slot, variable.type)
    if definition.needs_chain:
        b.store(frame, 0, f.function.parameters[-1], UNALIGNED)
    for nested in definition.nested:
        if nested.symbol in layout.offsets:
            code = b.address_of(global_symbol(f.owner, nested.symbol))
            start = b.offset(frame, layout.offsets[nested.symbol])
            b.emit(ops.TRAMPOLINE, ir.VOID, [start, code, frame])
            if not f.types.layout.has_coherent_code_cache:
                end = b.offset(start, ops.TRAMPOLINE_SIZE)
                storage.call_library(f, "__clear_cache", ir.VOID, [start, end])
            f.owner.diagnostics.warn(
                "trampolines",
                nested.symbol.position,
                f"trampoline generated for nested function '{nested.symbol.name}'",
            )


def _place_parameters(f: Lowering) -> None:
    definition = f.definition
    if definition.symbol.has("naked"):
        return
    first = 1 if definition.symbol.type.base.size == ty.VARIABLE else 0
    for index, symbol in enumerate(definition.parameters):
        value = f.function.parameters[first + index]
        if f.settings.interrupt:
            value = _pushed_by_interrupt(f, index)
        type, passed = symbol.type, calls.passed_type(definition.passed_types[index])
        if type.qualifiers & ty.RESTRICT:
            value.flags = ops.RESTRICT
        if type.size == ty.VARIABLE:
            storage.store(f, storage.home_of(f, symbol), value)
        elif value_type(passed) is ir.VOID:
            copy = Place(type, value, min(type.alignment, f.pointer.size))
            if symbol.is_captured or type.alignment > 16 or f.guards_stack:
                storage.copy_memory(f, storage.home_of(f, symbol), copy)
            else:
                symbol.home = copy
        elif value_type(type) is ir.VOID:
            storage.store(f, storage.home_of(f, symbol).part(passed, 0), value)
        else:
            if passed.plain is not type.plain or (
                type.is_integer and type.rank == ty.BIT_PRECISE_RANK
            ):
                value = value if type.kind == ty.VECTOR else converted(f, value, passed, type)
            storage.store(f, storage.home_of(f, symbol), value)


def _pushed_by_interrupt(f: Lowering, index: int) -> Value:
    """A handler's entry lays out the stack as a call would, with the error code and then the
    processor's record of the interrupt as its arguments.
    """
    b, word = f.build, f.pointer
    frame = b.emit(ops.FRAME_ADDRESS, word, [])
    if index == 0:
        return b.offset(frame, 3 * word.size)
    return b.load(word, frame, 2 * word.size, UNALIGNED)


def _prepare_labels(f: Lowering) -> None:
    if f.definition.has_computed_goto:
        f.dispatch = f.new_block()
        f.dispatch_address = f.variables.new(f.pointer)
    for label in f.definition.labels:
        if label.is_address_taken:
            destination = f.destination(label)
            if f.dispatch is not None:
                destination.landing = f.new_block()
            destination.address = f.build.label_of(destination.landing)


def _dispatch_computed_gotos(f: Lowering) -> None:
    b = f.build
    if f.dispatch is None or f.dispatch_address is None:
        return
    destinations = [f.destination(label) for label in f.definition.labels if label.is_address_taken]
    b.enter(f.dispatch)
    if not destinations:
        b.unreachable()
        return
    b.terminate(
        ops.JUMP_INDIRECT, [f.read(f.dispatch_address)], [each.landing for each in destinations]
    )
    for destination in destinations:
        b.enter(destination.landing)
        b.jump(destination.block)
