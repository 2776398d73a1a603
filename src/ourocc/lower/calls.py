"""Calls. The ABI stays abstract: an argument is a value or an address, with its shape."""

from __future__ import annotations

from ourocc.base.extensions import computes_on_x87
from ourocc.ir import details, ops
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.details import NO_RESULT, UNLIKELY, CallSite, ForbiddenCall, Shape
from ourocc.ir.library import call_library
from ourocc.ir.values import Value
from ourocc.lower import expressions, places, statements, storage
from ourocc.lower.operations import narrowed, square_root
from ourocc.lower.representation import is_one_value, value_type
from ourocc.lower.state import Lowering, Place
from ourocc.lower.symbols import global_symbol, traits_of
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.builtin_table import only_sets_errno
from ourocc.tree.nodes import Call, Expression, Intrinsic
from ourocc.tree.queries import without_conversions
from ourocc.tree.types import Type


def passed_type(type: Type) -> Type:
    """A transparent union travels as its first member."""
    if type.kind == ty.UNION and type.members.is_transparent:
        return type.members.fields[0].type
    return type


def _argument(f: Lowering, node: Expression, type: Type) -> Value:
    if is_one_value(node.type):
        return expressions.scalar(f, node)
    if type.size == ty.VARIABLE or node.type.qualifiers & ~ty.CONST or type.kind == ty.COMPLEX:
        place = places.snapshot(f, node)
    else:
        place = places.place_of(f, node)
    return f.address(place) if value_type(type) is ir.VOID else storage.load(f, place.part(type, 0))


def _is_outlined(node: Expression) -> bool:
    node = without_conversions(node)
    node = node.operand if isinstance(node, nodes.AddressOf) else node
    definition = node.symbol.definition if isinstance(node, nodes.Name) else None
    return definition is not None and definition.outlined != 0


def _is_bare_root(f: Lowering, node: Call, symbol: nodes.Symbol) -> bool:
    """A C library counts on getting the instruction, since it defines `sqrt` by the builtin."""
    if f.language.math_errno or symbol.builtin != "sqrt":
        return False
    type = value_type(node.type)
    if [value_type(each.type) for each in node.arguments] != [type]:
        return False
    if type is ir.F64:  # the x87 would round it twice
        return not computes_on_x87(f.settings.features)
    return type is ir.F32 or type is ir.F80


def lower_call(f: Lowering, node: Call, into: Place | None) -> Value:
    """A result that has no IR type goes `into` a place."""
    b, shapes = f.build, f.representations
    declared = node.callee.type.base.function
    symbol = node.function()
    if symbol is not None and symbol.builtin and _is_bare_root(f, node, symbol):
        return square_root(f, expressions.scalar(f, node.arguments[0]))
    traits = traits_of(declared.attributes)
    chain = None if node.chain is None else expressions.scalar(f, node.chain)
    if symbol is not None and symbol.kind == nodes.FUNCTION_NAME:
        target = global_symbol(f.owner, symbol)
        callee = b.address_of(target)
        traits |= target.traits & objects.NO_RETURN
        if not f.language.math_errno and symbol.builtin and only_sets_errno(symbol.builtin):
            traits |= objects.READS_NOTHING | objects.WRITES_NOTHING
        if (
            symbol.definition is not None
            and symbol.definition.needs_chain
            and symbol.owner is not None
        ):
            chain = storage.frame_address(f, symbol.owner)
    else:
        callee = expressions.scalar(f, node.callee)
    arguments = [] if into is None else [f.address(into)]
    result = shapes.shape(node.type)
    parameters: list[Shape] = []
    if node.type.size == ty.VARIABLE:
        parameters.append(result)
        result = NO_RESULT
    forwards_variadic = False
    if f.marker is not None:
        f.marker.arguments.update(node.arguments)
    for argument in node.arguments:
        if (
            isinstance(argument, Intrinsic)
            and argument.name == "va_arg_pack"
            and argument is node.arguments[-1]
        ):
            forwards_variadic = True
            break
        type = passed_type(argument.type)
        parameters.append(shapes.shape(type))
        arguments.append(_argument(f, argument, type))
    if f.definition.nested and node.arguments and _is_outlined(node.arguments[0]):
        storage.list_frames(f, arguments[1])
    if f.checks is not None:
        f.checks.pointers.call(f, node, arguments if into is None else arguments[1:])
    signature = shapes.signature(declared, result, parameters, chain is not None)
    if chain is not None:
        arguments.append(chain)
    if node.flags & nodes.MUST_TAIL:
        traits |= objects.MUST_TAIL
        f.function.symbol.traits |= objects.HAS_MUST_TAIL
    language = f.language
    is_caught = language.exceptions and node.attribute("nothrow") is None and f.has_cleanup()
    if is_caught and language.traps_unwind:
        traits |= objects.NEVER_INLINE
    site = CallSite(signature, f.scope, traits | objects.CAUGHT if is_caught else traits)
    site.forwards_variadic = forwards_variadic
    if symbol is not None and symbol.attributes is not None:
        site.forbidden = _forbidding(symbol)
    position, b.position = b.position, node.position
    if is_caught:
        value = _call_and_clean_up(f, callee, arguments, site)
    else:
        value = b.call(callee, arguments, site)
    b.position = position
    if f.marker is not None:
        f.marker.call(value)
    if f.notes is not None:
        f.notes.add_call(node, value)
    if traits & objects.NO_RETURN:
        b.unreachable()
    elif node.type.rank == ty.BIT_PRECISE_RANK and node.type.is_integer and into is None:
        return narrowed(b, value, node.type.width, node.type.is_unsigned)
    return value


def _forbidding(callee: nodes.Symbol) -> ForbiddenCall | None:
    attribute = callee.attribute("error") or callee.attribute("warning")
    if attribute is None:
        return None
    said = f"attribute {attribute.name}: {attribute.text(0)}"
    return ForbiddenCall(attribute.name == "error", f"call to '{callee.name}' declared with {said}")


def _call_and_clean_up(f: Lowering, callee: Value, arguments: list[Value], site: CallSite) -> Value:
    """If the call is unwound, run every cleanup in force and let the unwinding go on."""
    b = f.build
    slot = f.function.new_slot(f.pointer.size, f.pointer.size, f.scope)
    access = details.Access(f.pointer.size)
    b.store(slot, 0, f.word(0), access)
    b.emit(ops.CATCH, ir.VOID, [slot])
    value = b.call(callee, arguments, site)
    exception = b.load(f.pointer, slot, 0, access)
    unwound, returned = f.new_block(), f.new_block()
    b.branch(exception, unwound, returned, UNLIKELY)
    b.enter(unwound)
    statements.leave_guards(f, f.guard, None, False)
    call_library(b, "_Unwind_Resume", ir.VOID, [exception], objects.NO_RETURN)
    b.unreachable()
    b.enter(returned)
    return value
