"""The order of the output. Tables that programs build from a section's contents depend on it."""

from __future__ import annotations

from ourocc.ir import symbols as objects
from ourocc.lower.state import Global, UnitLowering
from ourocc.parse.tree import Symbol


def restore_source_order(u: UnitLowering) -> None:
    """Symbols come as first declared. Those whose order can matter follow, as they were defined."""
    module, reached = u.module, u.module.symbols
    ordered: dict[str, objects.Symbol] = {}
    placed: list[tuple[list[int], Symbol, objects.Symbol]] = []
    reading_order = u.diagnostics.sources.reading_order
    for symbol in u.unit.symbols:
        home = symbol.home
        if isinstance(home, Global) and reached.get(home.symbol.name) is home.symbol:
            if symbol.is_defined and (home.symbol.section or _keeps_place(u, symbol, home.symbol)):
                placed.append((reading_order(symbol.position), symbol, home.symbol))
            ordered[home.symbol.name] = home.symbol
    ordered.update(reached)
    placed.sort(key=lambda entry: entry[0])
    for _, _, result in placed:
        ordered[result.name] = ordered.pop(result.name)
    module.symbols = ordered
    # Otherwise `asm`, functions and data are written in turn, and share no section.
    if module.assembly or any([result.section and result.function for _, _, result in placed]):
        items: list[tuple[list[int], objects.Symbol | int]] = [
            (key, result) for key, symbol, result in placed if _keeps_place(u, symbol, result)
        ]
        if items:
            for index, (_, position) in enumerate(module.assembly):
                items.append((reading_order(position), index))
        items.sort(key=lambda item: item[0])
        module.sequence = [item for _, item in items]


def _keeps_place(u: UnitLowering, symbol: Symbol, result: objects.Symbol) -> bool:
    if not symbol.linkage and not result.section:  # a function's static variable, or a literal
        return False
    return u.module.options_of(result).language.keeps_order or symbol.has("no_reorder")
