"""The order of the output. Tables that programs build from a section's contents depend on it."""

from __future__ import annotations

from ourocc.ir import symbols as objects
from ourocc.lower.state import Global, UnitLowering
from ourocc.tree.nodes import Symbol


def restore_source_order(u: UnitLowering) -> None:
    """Symbols come as first declared. Those whose order can matter follow, as they were defined."""
    module, reached = u.module, u.module.symbols
    ordered: dict[str, objects.Symbol] = {}
    placed: list[tuple[Symbol, objects.Symbol]] = []
    for symbol in u.unit.symbols:
        home = symbol.home
        if isinstance(home, Global) and reached.get(home.symbol.name) is home.symbol:
            if symbol.is_defined and (home.symbol.section or _keeps_place(u, symbol, home.symbol)):
                placed.append((symbol, home.symbol))
            ordered[home.symbol.name] = home.symbol
    ordered.update(reached)
    placed.sort(key=lambda pair: pair[0].defined_at)
    for _, result in placed:
        ordered[result.name] = ordered.pop(result.name)
    module.symbols = ordered
    # Otherwise `asm`, functions and data are written in turn, and share no section.
    if u.unit.assembly or any([result.section and result.function for _, result in placed]):
        _make_sequence(u, [pair for pair in placed if _keeps_place(u, *pair)])


def _make_sequence(u: UnitLowering, definitions: list[tuple[Symbol, objects.Symbol]]) -> None:
    if not definitions:
        return
    items: list[tuple[int, objects.Symbol | int]] = [
        (symbol.defined_at, result) for symbol, result in definitions
    ]
    items += [(each.defined_at, index) for index, each in enumerate(u.unit.assembly)]
    items.sort(key=lambda item: item[0])
    # The `asm` that lowering has added, such as `.symver`, may go anywhere.
    added = range(len(u.unit.assembly), len(u.module.assembly))
    u.module.sequence = [*[item for _, item in items], *added]


def _keeps_place(u: UnitLowering, symbol: Symbol, result: objects.Symbol) -> bool:
    if not symbol.linkage and not result.section:  # a function's static variable, or a literal
        return False
    return u.module.options_of(result).language.keeps_order or symbol.has("no_reorder")
