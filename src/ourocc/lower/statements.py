"""Statements. Code that nothing can reach is skipped, so what only it uses is never lowered."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.details import UNLIKELY, Scope
from ourocc.ir.values import Block, Value
from ourocc.lower import assembly, conditions, expressions, initialisers, limbs, places, storage
from ourocc.lower.fall_through import note_fall_through
from ourocc.lower.padding import fill_all_but_padding
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering, Place
from ourocc.lower.symbols import alignment_of_object, global_symbol
from ourocc.lower.temporaries import free_temporaries, save_stack
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Asm,
    Compound,
    ComputedGoto,
    Declare,
    Evaluate,
    Expression,
    Goto,
    Guard,
    If,
    IntegerConstant,
    Intrinsic,
    Label,
    Loop,
    Return,
    Statement,
    StatementExpression,
    Switch,
    Symbol,
    common_guard,
)
from ourocc.tree.types import wrap


def lower_statement(f: Lowering, node: Statement) -> None:
    b = f.build
    if not b.is_reachable and not node.has_labels:
        if isinstance(node, Declare) and node.guard is not None:
            f.guard = node.guard
        if f.notes is not None and f.notes.is_full:
            f.notes.left_out.append(node)
        return
    b.position = node.position
    if f.marker is not None:
        f.marker.statement(node)
    if isinstance(node, Compound):
        _block(f, node, None, None)
    elif isinstance(node, If):
        _if(f, node)
    elif isinstance(node, Label):
        block = f.destination(node).block
        if b.block is not block:
            b.jump(block)
            b.enter(block)
            if f.marker is not None:
                f.marker.code(node.position)
            if f.lifetimes is not None:
                f.lifetimes.land(f, node)
    elif isinstance(node, Goto):
        _goto(f, node)
    elif isinstance(node, Loop):
        _loop(f, node)
    elif isinstance(node, Switch):
        _switch(f, node)
    else:
        outer = f.scope
        f.scope = Scope(outer)
        is_array = isinstance(node, Declare) and node.symbol.type.size == ty.VARIABLE
        stack = None if is_array else save_stack(f)
        _simple_statement(f, node)
        free_temporaries(f, stack)
        f.scope = outer


def _simple_statement(f: Lowering, node: Statement) -> None:
    if isinstance(node, Evaluate):
        expressions.evaluate(f, node.expression)
    elif isinstance(node, Declare):
        _declare(f, node)
    elif isinstance(node, Return):
        _return(f, node.value)
    elif isinstance(node, Asm):
        assembly.lower_asm(f, node)
    elif isinstance(node, ComputedGoto):
        address = expressions.scalar(f, node.address)
        assert f.dispatch is not None and f.dispatch_address is not None
        f.write(f.dispatch_address, address)
        f.build.jump(f.dispatch)


def _block(f: Lowering, block: Compound, value: Expression | None, into: Place | None) -> Value:
    """Also evaluates `value` at its end, `into` a place if one is given."""
    outer_scope, outer_block_scope, guard = f.scope, f.block_scope, f.guard
    f.descend(block.position)
    if block.symbols:
        f.scope = f.block_scope = Scope(outer_scope)
        f.declaring_blocks.append(block)
        for symbol in block.symbols:
            if symbol.is_static and symbol.attributes is not None and symbol.has("used"):
                global_symbol(f.owner, symbol)
            elif symbol.kind == nodes.OBJECT and not symbol.is_static and not symbol.is_captured:
                storage.allocate(f, symbol, f.scope)
    if f.lifetimes is not None:
        f.lifetimes.enter(f, block)
    index: i64 = 0
    for statement in block.statements:
        if f.owner.warns_fallthrough:
            note_fall_through(f, block.statements, index)
            index += 1
        lower_statement(f, statement)
    result = f.build.undefined(ir.VOID if value is None else value_type(value.type))
    if value is not None and f.build.is_reachable:
        if into is not None:
            places.compute_into(f, into, value)
        elif result.type is ir.VOID:
            expressions.evaluate(f, value)
        else:
            result = expressions.scalar(f, value)
    if f.guard is not guard:
        f.build.position = block.end_position
        leave_guards(f, f.guard, guard)
    if f.lifetimes is not None:
        f.lifetimes.leave(f)
    if f.notes is not None and block.symbols and f.block_scope is not None:
        f.notes.scope_ends[f.block_scope] = f.function.value_count
    f.depth -= 1
    f.scope, f.block_scope, f.guard = outer_scope, outer_block_scope, guard
    return result


def statement_value(f: Lowering, node: StatementExpression, into: Place | None) -> Value:
    return _block(f, node.body, node.value, into)


def variable_size_value(f: Lowering, node: StatementExpression) -> Place:
    """Its size is not known until the body has run, so the stack stays as the body leaves it."""
    guard = f.guard
    for statement in node.body.statements:
        lower_statement(f, statement)
    f.guard = guard
    assert node.value is not None
    return places.snapshot(f, node.value)


def leave_guards(
    f: Lowering, guard: Guard | None, kept: Guard | None, frees_stack: bool = True
) -> None:
    """Run the cleanups, and free the arrays, of the guards that are inside `kept`."""
    depth = 0 if kept is None else kept.depth
    while guard is not None and guard.depth > depth and f.build.is_reachable:
        if guard.cleanup is not None:
            # If the cleanup itself is unwound, only those outside it are left to run.
            in_force, f.guard = f.guard, guard.outer
            expressions.evaluate(f, guard.cleanup)
            f.guard = in_force
        if isinstance(guard.home, Place) and frees_stack and not guard.keeps_stack:
            f.build.emit(ops.STACK_RESTORE, ir.VOID, [storage.load(f, guard.home)])
        guard = guard.outer


def _declare(f: Lowering, node: Declare) -> None:
    b, symbol, guard = f.build, node.symbol, node.guard
    if symbol.kind == nodes.OBJECT and not symbol.is_static:
        type = symbol.type
        if type.size == ty.VARIABLE and guard is not None:
            stack = guard.home = storage.allocate(
                f, Symbol(nodes.OBJECT, "", f.types.void_pointer, 0), None
            )
            storage.store(f, stack, b.emit(ops.STACK_SAVE, f.pointer, []))
            alignment = alignment_of_object(f.types, symbol)
            address = b.emit(ops.ALLOCA, f.pointer, [storage.size_in_bytes(f, type)], alignment)
            storage.store(f, storage.home_of(f, symbol), address)
            if f.notes is not None:
                f.notes.add_variable_array(address, symbol)
        place = storage.place_of_symbol(f, symbol)
        if symbol.initialiser is not None:
            initialisers.initialise(f, place, symbol)
        elif symbol.is_register and symbol.assembler_name and value_type(type).is_integer:
            storage.store(
                f, place, storage.read_register(f, symbol.assembler_name, value_type(type))
            )
        elif f.automatic_fill >= 0 and not symbol.has("uninitialized"):
            _fill(f, place, f.automatic_fill)
    if guard is not None:
        f.guard = guard
        expect_nonlocal_jumps(f, guard)


def _fill(f: Lowering, place: Place, byte: int) -> None:
    if place.type.kind == ty.BOOL:
        byte = 0
    if place.variable is None:
        fill_all_but_padding(f, place, byte)
    else:
        filling = int.from_bytes(bytes([byte]) * 16, "little")
        storage.store(f, place, f.build.constant(place.variable.type, filling))


def expect_nonlocal_jumps(f: Lowering, guard: Guard | None) -> None:
    """Save a context for each label that a nested function jumps to, with the present stack."""
    if not f.definition.nested:
        return
    for label in f.definition.labels:
        if label.is_nonlocal and label.guard is guard:
            is_resumed = f.build.emit(
                ops.SAVE_CONTEXT, ir.I32, [storage.address_in_frame(f, f.definition, label)]
            )
            following = f.new_block()
            f.build.branch(is_resumed, f.destination(label).block, following, UNLIKELY)
            f.build.enter(following)


def _goto(f: Lowering, node: Goto) -> None:
    label = node.label
    if label.owner is not None and label.owner is not f.definition:
        f.build.emit(ops.RESUME_CONTEXT, ir.VOID, [storage.address_in_frame(f, label.owner, label)])
        f.build.unreachable()
        return
    if node.guard is not label.guard:
        leave_guards(f, node.guard, common_guard(node.guard, label.guard))
    if f.lifetimes is not None:
        f.lifetimes.jump(f, label)
    f.build.jump(f.destination(label).block)


def _return(f: Lowering, node: Expression | None) -> None:
    type = f.definition.symbol.type.base
    value: Value | None = None
    stack = save_stack(f)
    if node is not None:
        if type.kind == ty.VOID:
            expressions.evaluate(f, node)
        elif value_type(type) is not ir.VOID:
            value = expressions.scalar(f, node)
            if f.checks is not None:
                f.checks.pointers.returned(f, value)
        elif type.size == ty.VARIABLE:
            places.compute_into(f, Place(type, f.function.parameters[0], type.alignment), node)
        elif type.has_limbs:
            value = expressions.scalar(f, node)
        elif f.guard or stack or node.type.qualifiers & ~ty.CONST or type.kind == ty.COMPLEX:
            value = f.address(places.snapshot(f, node))
        else:
            value = f.address(places.place_of(f, node))
    # The stack is freed here too, since the function may be inlined.
    free_temporaries(f, stack)
    leave_guards(f, f.guard, None)
    if f.lifetimes is not None and (value is None or value_type(type) is not ir.VOID):
        f.lifetimes.leave_all(f)  # but the return itself reads an aggregate
    if f.checks is not None:
        f.checks.arithmetic.returning(f)
    if f.build.is_reachable:
        storage.instrument(f, "exit")
        f.build.return_(value)
        if f.notes is not None and node is not None and type.kind == ty.POINTER:
            f.notes.add_return(node, f.build.block)


def _branch(f: Lowering, condition: Expression, if_true: Block, if_false: Block) -> None:
    stack = save_stack(f)
    if stack is None:
        conditions.branch(f, condition, if_true, if_false)
        return
    ways = [(f.new_block(), if_true), (f.new_block(), if_false)]
    conditions.branch(f, condition, ways[0][0], ways[1][0])
    for way, to in ways:
        if f.resume(way):
            free_temporaries(f, stack)
            f.build.jump(to)


def _if(f: Lowering, node: If) -> None:
    b = f.build
    join = f.new_block()
    last = len(node.conditions) - 1
    for index, condition in enumerate(node.conditions):
        then = f.new_block()
        otherwise = join if index == last and node.otherwise is None else f.new_block()
        if b.is_reachable:
            b.position = condition.position
            _branch(f, condition, then, otherwise)
        f.resume(then)
        lower_statement(f, node.branches[index])
        b.jump(join)
        if otherwise is not join:
            f.resume(otherwise)
    if node.otherwise is not None:
        lower_statement(f, node.otherwise)
        b.jump(join)
    f.resume(join)


def _loop(f: Lowering, node: Loop) -> None:
    b, condition = f.build, node.condition
    assert node.body is not None
    head = f.new_block()
    following, exit = f.destination(node.next).block, f.destination(node.exit).block
    runs_once = (
        not node.tests_first and isinstance(condition, IntegerConstant) and condition.value == 0
    )
    if not runs_once:
        b.jump(head)
        b.enter(head)
    if node.tests_first and condition is not None:
        body = f.new_block()
        b.position = condition.position
        _branch(f, condition, body, exit)
        f.resume(body)
    subscripts = 0 if f.notes is None else len(f.notes.subscripts)
    lower_statement(f, node.body)
    if f.notes is not None:
        f.notes.triage.see_loop(condition, len(f.notes.subscripts) > subscripts)
    if following.predecessors:
        b.jump(following)
        b.enter(following)
    if b.is_reachable and node.step is not None:
        b.position = node.step.position
        stack = save_stack(f)
        expressions.evaluate(f, node.step)
        free_temporaries(f, stack)
    if node.tests_first:
        b.jump(head)
    elif b.is_reachable and condition is not None and not runs_once:
        b.position = condition.position
        _branch(f, condition, head, exit)
    if exit.predecessors:
        b.jump(exit)
        b.enter(exit)


def _share_destinations(f: Lowering, body: Statement) -> None:
    """Cases in a row get one block, so that they are one range even without optimisation."""
    previous: Label | None = None
    for statement in body.statements if isinstance(body, Compound) else []:
        case = statement if isinstance(statement, Label) and not statement.name else None
        if case is not None and previous is not None:
            case.home = f.destination(previous)
        previous = case


def _chosen(cases: list[tuple[int, int, Block]], default: Block, number: int) -> Block:
    return next((block for low, high, block in cases if low <= number <= high), default)


def _expected_weights(
    subject: Expression, cases: list[tuple[int, int, Block]], default: Block
) -> dict[Block, int] | None:
    expected = conditions.expectation(subject) if isinstance(subject, Intrinsic) else None
    if expected is None:
        return None
    number, (hit, miss) = expected
    weights = {block: miss for block in [default, *[block for _, _, block in cases]]}
    weights[_chosen(cases, default, number)] = hit * (len(weights) - 1)
    return weights


def _switch(f: Lowering, node: Switch) -> None:
    b = f.build
    assert node.body is not None
    exit = f.destination(node.exit).block
    _share_destinations(f, node.body)
    if b.is_reachable:
        stack = save_stack(f)
        value = expressions.scalar(f, node.value)
        free_temporaries(f, stack)
        cases = [(label.low, label.high, f.destination(label).block) for label in node.cases]
        default = exit if node.default is None else f.destination(node.default).block
        if f.marker is not None and value.op != ops.CONST:
            f.marker.choice(node.position)
        if node.value.type.has_limbs:
            limbs.switch(f, node.value.type, value, cases, default)
        elif value.op == ops.CONST:
            b.jump(_chosen(cases, default, wrap(value.number, node.value.type)))
        else:
            b.switch(value, cases, default, _expected_weights(node.value, cases, default))
    lower_statement(f, node.body)
    b.jump(exit)
    f.resume(exit)
