"""Who refers to whom among a module's symbols."""

from ourocc.ir import ops
from ourocc.ir.calls import callee_of
from ourocc.ir.symbols import (
    ADDRESS_TAKEN,
    CODE_LABEL,
    INLINE_ONLY,
    LOCAL,
    NAKED,
    OPAQUE,
    USED,
    Module,
    Symbol,
)
from ourocc.ir.values import Function, Value


def references_of(symbol: Symbol) -> list[Symbol]:
    """Once for each mention."""
    if symbol.function is not None:
        return symbol.function.references
    found: list[Symbol] = []
    if symbol.data is not None:
        for chunk in symbol.data.chunks:
            if chunk.symbol is not None:
                found.append(chunk.symbol)
            if chunk.minus is not None:
                found.append(chunk.minus)
    elif symbol.alias_of is not None:
        found.append(symbol.alias_of)
    return found


def _roots(module: Module) -> list[Symbol]:
    symbols = module.symbols.values()
    roots = [s for s in symbols if s.has(USED) or (s.linkage != LOCAL and s.is_defined())]
    return roots + [symbol for _, symbol in module.constructors + module.destructors]


def callees_first(module: Module, through_inline_bodies: bool = True) -> list[Function]:
    """The functions that the module's visible symbols lead to, each after those it refers to
    but for cycles. Sets each symbol's `reference_count`, in which being a root counts as one.
    """
    for symbol in module.symbols.values():
        symbol.reference_count = 0
        symbol.traits &= ~ADDRESS_TAKEN
    order: list[Function] = []
    path: list[tuple[Symbol | None, list[Symbol]]] = [(None, _roots(module)[::-1])]
    while path:
        owner, pending = path[-1]
        if not pending:
            path.pop()
            if owner is not None and owner.function is not None:
                order.append(owner.function)
                for symbol in owner.function.addressed:
                    symbol.traits |= ADDRESS_TAKEN
            continue
        symbol = pending.pop()
        symbol.reference_count += 1
        if owner is None or owner.function is None:
            symbol.traits |= ADDRESS_TAKEN
        if owner is not None and owner.data is not None and symbol.has(CODE_LABEL):
            symbol.traits |= USED  # its function cannot be copied
        if symbol.reference_count == 1 and (through_inline_bodies or not symbol.has(INLINE_ONLY)):
            path.append((symbol, references_of(symbol).copy()))
    return order


def drop_unreferenced(module: Module) -> None:
    callees_first(module, False)
    for symbol in module.symbols.values():
        if symbol.reference_count == 0 or symbol.has(INLINE_ONLY):
            if symbol.function is not None:
                symbol.function.discard_body()
            symbol.function = symbol.data = symbol.alias_of = None


def calls_to_private_functions(functions: list[Function]) -> dict[Function, list[Value]]:
    """Of the functions that nothing else can call. ADDRESS_TAKEN must be up to date."""
    calls: dict[Function, list[Value]] = {}
    for caller in functions:
        if not any([_is_private(symbol) for symbol in caller.references]):
            continue
        for block in caller.blocks:
            for value in block.body:
                callee = callee_of(value) if value.op == ops.CALL else None
                if callee is not None and callee.function is not None and _is_private(callee):
                    calls.setdefault(callee.function, []).append(value)
    return calls


def _is_private(symbol: Symbol) -> bool:
    if symbol.function is None or not symbol.function.parameters:
        return False
    if symbol.name == "memcpy" or symbol.name == "memset":  # legalising may yet make calls to these
        return False
    return symbol.linkage == LOCAL and not symbol.has(ADDRESS_TAKEN | NAKED | OPAQUE)
