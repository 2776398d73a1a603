"""The `__atomic` and `__sync` builtins, reduced to a few intrinsics.

Each takes the object's address first and the memory order last, and works on values of the
object's type: atomic_load, atomic_store, atomic_exchange, atomic_fetch_OP, atomic_OP_fetch, and
atomic_compare_exchange, which also takes where the expected value is, and the order on failure.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.conversions import assignable, convert
from ourocc.check.operators import after, integer, sequence
from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import zero_of
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    NEVER_LOCKS,
    AddressOf,
    Assignment,
    Dereference,
    Expression,
    IntegerConstant,
    Intrinsic,
    Name,
)
from ourocc.tree.queries import has_side_effects, without_conversions
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, qualified
from ourocc.warn.atomics import check_atomic

_ACQUIRE: Final = 2
_RELEASE: Final = 3
_SEQUENTIAL: Final = 5


def require_count(
    name: str, arguments: list[Expression], least: int, most: int, position: i64
) -> None:
    if not least <= len(arguments) <= most:
        amount = "few" if len(arguments) < least else "many"
        name = name if name.startswith("__") else "__builtin_" + name
        raise CompileError(position, f"too {amount} arguments to function '{name}'")


def atomic_builtin(p: Parser, name: str, arguments: list[Expression], position: i64) -> Expression:
    types = p.types
    if name == "__sync_synchronize":
        return Intrinsic(
            types.void, position, "atomic_thread_fence", [integer(p, _SEQUENTIAL, position)]
        )
    if name.endswith("_fence"):
        require_count(name, arguments, 1, 1, position)
        return Intrinsic(types.void, position, name[2:], [_order(p, name, arguments)])
    if name.endswith("_lock_free"):
        require_count(name, arguments, 2, 2, position)
        return _is_lock_free(p, name, arguments[0], arguments[1])
    require_count(name, arguments, 1, 100, position)
    if arguments[0].type.kind != ty.POINTER:
        raise CompileError(
            position,
            f"operand type {quoted(arguments[0].type)} is incompatible with argument 1 of '{name}'",
        )
    if name.startswith("__atomic") and len(arguments) > 1:
        check_atomic(p, name, arguments)
    if name.endswith(("test_and_set", "clear")) and name.startswith("__atomic"):
        require_count(name, arguments, 2, 2, position)
        flag = convert(arguments[0], types.pointer_to(types.unsigned_char))
        is_set = name.endswith("set")
        operands = [
            flag,
            IntegerConstant(types.unsigned_char, position, int(is_set)),
            _order(p, name, arguments),
        ]
        if is_set:
            return convert(
                Intrinsic(types.unsigned_char, position, "atomic_exchange", operands), types.boolean
            )
        return Intrinsic(types.void, position, "atomic_store", operands)
    type = arguments[0].type.base.bare
    is_generic = name in (
        "__atomic_load",
        "__atomic_store",
        "__atomic_exchange",
        "__atomic_compare_exchange",
    )
    is_word = (type.is_integer and not type.has_limbs) or type.kind == ty.POINTER
    is_sized = type.is_complete and type.size > 0
    if not is_sized or not (is_generic or is_word) or ("fetch" in name and type.kind == ty.BOOL):
        raise CompileError(
            position,
            f"operand type {quoted(arguments[0].type)} is incompatible with argument 1 of '{name}'",
        )
    if name.startswith("__sync"):
        return _legacy(p, name, type, arguments, position)
    operation = name[2:].removesuffix("_n")
    is_load, is_store = operation == "atomic_load", operation == "atomic_store"
    if operation == "atomic_compare_exchange":
        require_count(name, arguments, 6, 6, position)
        expected = _pointer_to(p, name, type, arguments[1])
        desired = _value(p, name, type, arguments[2], is_generic)
        effects = [arguments[3]] if has_side_effects(arguments[3]) else []
        on_failure = _order(p, name, arguments)
        operands = [arguments[0], expected, on_failure, desired, _order(p, name, arguments[:5])]
        return after(effects, Intrinsic(types.boolean, position, operation, operands))
    count = (2 if is_load else 3) + (is_generic and not is_store)
    require_count(name, arguments, count, count, position)
    operands = (
        [arguments[0]]
        if is_load
        else [arguments[0], _value(p, name, type, arguments[1], is_generic)]
    )
    node = Intrinsic(
        types.void if is_store else type,
        position,
        operation,
        [*operands, _order(p, name, arguments)],
    )
    if not is_generic or is_store:
        return node
    target = Dereference(type, position, _pointer_to(p, name, type, arguments[-2]))
    return convert(Assignment(position, target, node), types.void)


def _order(p: Parser, name: str, arguments: list[Expression]) -> Expression:
    order = arguments[-1]
    if not order.type.is_integer:
        raise CompileError(order.position, f"non-integer memory model argument of '{name}'")
    return order


def _pointer_to(p: Parser, name: str, type: Type, node: Expression) -> Expression:
    if node.type.kind != ty.POINTER or (
        node.type.base.size != type.size and not name.endswith("_n")
    ):
        raise CompileError(node.position, f"size mismatch in an argument of '{name}'")
    return convert(
        node, p.types.pointer_to(qualified(type, node.type.base.qualifiers & ~ty.ATOMIC))
    )


def _value(p: Parser, name: str, type: Type, node: Expression, is_indirect: bool) -> Expression:
    if is_indirect:
        return Dereference(type, node.position, _pointer_to(p, name, type, node))
    if not node.type.is_scalar:
        raise CompileError(node.position, f"incompatible type for an argument of '{name}'")
    return convert(node, type) if node.type.kind != ty.FLOAT else assignable(p, node, type, 2, name)


def _legacy(
    p: Parser, name: str, type: Type, arguments: list[Expression], position: i64
) -> Expression:
    """A `__sync` builtin, which may be given further arguments to ignore."""
    address = arguments[0]
    if type.size > max(p.layout.widest_exchange, 4):
        raise CompileError(
            position, f"'{name}' of {type.size} bytes is not supported on this target"
        )
    if name == "__sync_lock_release":
        operands = [address, zero_of(type, position), integer(p, _RELEASE | NEVER_LOCKS, position)]
        return Intrinsic(p.types.void, position, "atomic_store", operands)
    is_swap = name.endswith("swap")
    require_count(name, arguments, 3 if is_swap else 2, 100, position)
    value = _value(p, name, type, arguments[1], False)
    order = integer(p, _SEQUENTIAL | NEVER_LOCKS, position)
    if is_swap:
        expected = Name(type, position, p.temporary(type, position))
        pointer = AddressOf(p.types.pointer_to(type), position, expected)
        expected.symbol.is_address_taken = True
        operands = [address, pointer, order, _value(p, name, type, arguments[2], False), order]
        swap = Intrinsic(p.types.boolean, position, "atomic_compare_exchange", operands)
        setup: list[Expression] = [Assignment(position, expected, value)]
        return after(setup, swap if "bool" in name else sequence(swap, expected))
    if name == "__sync_lock_test_and_set":
        order = integer(p, _ACQUIRE | NEVER_LOCKS, position)
        return Intrinsic(type, position, "atomic_exchange", [address, value, order])
    words = name.removeprefix("__sync_").split("_")
    return Intrinsic(type, position, f"atomic_{words[0]}_{words[2]}", [address, value, order])


def _is_lock_free(p: Parser, name: str, size_node: Expression, pointer: Expression) -> Expression:
    position = size_node.position
    size = fold_integer(size_node)
    target = without_conversions(pointer).type
    is_aligned = (
        target.kind != ty.POINTER
        or not target.base.is_complete
        or int(target.base.alignment) >= (size or 0)
    )
    is_word = size in (1, 2, 4, 8) and (size or 0) <= p.layout.widest_exchange
    is_always = is_word and is_aligned and p.language.inline_atomics
    if is_always or name == "__atomic_always_lock_free":
        if size is None:
            raise CompileError(position, "non-constant argument 1 to '__atomic_always_lock_free'")
        return IntegerConstant(p.types.boolean, position, int(is_always))
    operands = [
        assignable(p, size_node, p.types.size_t, 1, name),
        convert(pointer, p.types.void_pointer),
    ]
    return Intrinsic(p.types.boolean, position, "atomic_is_lock_free", operands)
