"""`asm` statements."""

from __future__ import annotations

from ourocc.base.diagnostics import CompileError
from ourocc.ir import details, ops
from ourocc.ir import types as ir
from ourocc.ir.details import AsmOperand, InlineAsm
from ourocc.ir.values import Value
from ourocc.lower import expressions, places, statements, storage
from ourocc.lower.representation import value_type
from ourocc.lower.state import FOR_ADDRESS, Lowering, Place
from ourocc.tree import types as ty
from ourocc.tree.nodes import Asm, AsmArgument, Expression, Lane, Name, common_guard
from ourocc.tree.queries import allows_only_memory, bit_field_of, enclosing_object, is_lvalue
from ourocc.tree.spelling import quoted


def _is_in_memory(argument: AsmArgument) -> bool:
    node, constraint = argument.value, argument.constraint
    if allows_only_memory(constraint):
        return True
    if not any(letter in constraint for letter in "mog"):
        return False
    if value_type(node.type) is ir.VOID:
        return True
    whole = enclosing_object(node)
    is_variable = isinstance(whole, Name) and not whole.symbol.is_static and whole is node
    return (
        is_lvalue(node)
        and not is_variable
        and bit_field_of(node) is None
        and not isinstance(node, Lane)
    )


def _register_type(node: Expression) -> ir.Type:
    """A small aggregate goes in a register as an integer."""
    type = value_type(node.type)
    if type is not ir.VOID:
        return type
    if node.type.kind == ty.VECTOR and node.type.size in (32, 64):
        return ir.I64X4 if node.type.size == 32 else ir.I64X8
    if node.type.size not in (1, 2, 4, 8, 16) or node.type.has_limbs:
        raise CompileError(
            node.position, f"an 'asm' operand of type {quoted(node.type)} fits no register"
        )
    return (
        ir.F64
        if node.type.kind == ty.VECTOR and node.type.size == 8
        else ir.integer_of_size(node.type.size)
    )


def _operand(argument: AsmArgument, is_output: bool, is_matched: bool) -> AsmOperand:
    node, constraint = argument.value, argument.constraint
    in_memory = _is_in_memory(argument) and (allows_only_memory(constraint) or not is_matched)
    letters = "".join([letter for letter in constraint if letter not in "=+&"])
    operand = AsmOperand(
        letters, value_type(node.type) if in_memory else _register_type(node), is_output
    )
    operand.is_read = not is_output or "+" in constraint
    operand.is_early_clobber = "&" in constraint
    operand.in_memory = in_memory
    operand.name = argument.name
    if in_memory and node.type.qualifiers & ty.ADDRESS_SPACES:
        operand.space = (
            details.SEGMENT_FS if node.type.qualifiers & ty.SEG_FS else details.SEGMENT_GS
        )
    if isinstance(node, Name) and node.symbol.is_register and not in_memory:
        operand.register = node.symbol.assembler_name
    return operand


def _load(f: Lowering, place: Place, type: ir.Type) -> Value:
    if value_type(place.type) is ir.VOID:
        return f.build.load(type, f.address(place), 0, f.access(place))
    return storage.load(f, place)


def lower_asm(f: Lowering, node: Asm) -> None:
    b = f.build
    matched = "".join([argument.constraint for argument in node.inputs])
    operands = [_operand(each, True, str(i) in matched) for i, each in enumerate(node.outputs)]
    operands += [_operand(each, False, False) for each in node.inputs]
    arguments: list[Value] = []
    results: list[tuple[int, Place]] = []
    for index, argument in enumerate(node.outputs + node.inputs):
        operand, value = operands[index], argument.value
        if not (operand.in_memory or operand.is_output or value_type(value.type) is ir.VOID):
            arguments.append(expressions.scalar(f, value))
            continue
        place = places.place_of(f, value, FOR_ADDRESS)
        if operand.in_memory:
            arguments.append(f.address(place))
        elif operand.is_read:
            arguments.append(_load(f, place, operand.type))
        if operand.is_output and not operand.in_memory:
            results.append((index, place))
    statement = InlineAsm(node.template, operands, node.clobbers)
    statement.is_volatile = node.is_volatile
    statement.is_basic = node.is_basic
    b.position = node.position
    if not node.labels:
        _store_results(f, b.assembly(statement, arguments), operands, results)
        return
    statement.labels = [label.name for label in node.labels]
    statement.destinations = list(range(1, len(node.labels) + 1))
    following = f.new_block()
    landings = [f.new_block() for _ in node.labels]
    terminator = b.terminate(ops.ASM_GOTO, arguments, [following, *landings], 0, statement)
    for label, landing in zip(node.labels, landings, strict=True):
        b.enter(landing)
        _store_results(f, terminator, operands, results)
        statements.leave_guards(f, f.guard, common_guard(f.guard, label.guard))
        b.jump(f.destination(label).block)
    b.enter(following)
    _store_results(f, terminator, operands, results)


def _store_results(
    f: Lowering, statement: Value, operands: list[AsmOperand], results: list[tuple[int, Place]]
) -> None:
    values = [f.build.result(statement, index, operands[index].type) for index, _ in results]
    for (_, place), value in zip(results, values, strict=True):
        if value_type(place.type) is ir.VOID:
            f.build.store(f.address(place), 0, value, f.access(place))
        elif not place.register:  # the statement itself wrote that
            storage.store(f, place, value)
