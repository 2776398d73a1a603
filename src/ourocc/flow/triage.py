"""Tells, as a function is lowered, whether the warnings that are on by default should look at it.

They need an object whose size is known, and most functions never bring one near a copy, a counted
loop or a `return`. So a compile with no -W option pays for little more than this.
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.flow.library import roles_of
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Call,
    Conditional,
    Expression,
    IntegerConstant,
    StringLiteral,
    Symbol,
)
from ourocc.tree.queries import variable_of, without_conversions


@final
class Triage:
    def __init__(self) -> None:
        self.is_suspect = False
        self.loose_addresses: i64 = 0  # of variables, other than those given straight to a call
        self.trusts_pointers = False  # it does something that such an address could make wrong

    def is_eventful(self) -> bool:
        return self.is_suspect or (self.loose_addresses > 0 and self.trusts_pointers)

    def see_address(self, operand: Expression) -> None:
        if operand.type.kind != ty.FUNCTION and variable_of(operand) is not None:
            self.loose_addresses += 1

    def see_cast_access(self, pointer: Expression, size: i64) -> None:
        node = without_conversions(pointer)
        if isinstance(node, AddressOf) and node.operand.type.size < size:
            self.is_suspect = True

    def see_loop(self, condition: Expression | None, has_subscripts: bool) -> None:
        test = None if condition is None else without_conversions(condition)
        if isinstance(test, Binary) and isinstance(test.right, (IntegerConstant, Binary)):
            self.trusts_pointers = True
            is_counted = isinstance(test.right, IntegerConstant)
            self.is_suspect = self.is_suspect or (has_subscripts and is_counted)

    def see_intrinsic(self, name: str) -> None:
        if name.startswith("alloca"):
            self.loose_addresses += 1
        elif name.startswith("atomic_"):
            self.trusts_pointers = True

    def see_call(self, call: Call) -> None:
        if self.is_suspect:
            return
        symbol = call.function()
        roles = "" if symbol is None or not symbol.builtin else roles_of(call)
        is_declared = not roles and _has_sizes_declared(call, symbol)
        size = _constant_size(call, roles)
        for index, argument in enumerate(call.arguments):
            if argument.type.kind != ty.POINTER:
                continue
            role = roles[index] if index < len(roles) else "w" if is_declared else "."
            node = without_conversions(argument)
            if isinstance(node, AddressOf):
                if node.operand.type.kind != ty.FUNCTION and variable_of(node.operand) is not None:
                    self.loose_addresses -= 1
                self.is_suspect = self.is_suspect or not _is_safe(node.operand, role, size)
            elif role in "wrsb":
                self.trusts_pointers = True
                is_derived = isinstance(node, (Binary, Conditional)) and _starts_at_array(node)
                self.is_suspect = self.is_suspect or is_derived
        if size >> 31 > 0 or call.attribute("alloc_size") is not None:
            self.is_suspect = True


def _has_sizes_declared(call: Call, symbol: Symbol | None) -> bool:
    is_free = symbol is not None and (symbol.builtin == "free" or symbol.builtin == "realloc")
    return is_free or call.attribute("access") is not None


def _constant_size(call: Call, roles: str) -> int:
    """The count of bytes that it is given, or -1."""
    count = call.arguments[roles.index("n")] if "n" in roles else None
    return count.value if isinstance(count, IntegerConstant) else -1


def _is_safe(operand: Expression, role: str, size: int) -> bool:
    if role == "w" or role == "r":
        return 0 <= size <= int(operand.type.size)
    if role == "s" or role == "b":
        return isinstance(operand, StringLiteral)
    return True


def _starts_at_array(node: Expression) -> bool:
    while isinstance(node, (Binary, Conditional)):
        node = without_conversions(node.left if isinstance(node, Binary) else node.then)
    return isinstance(node, AddressOf)
