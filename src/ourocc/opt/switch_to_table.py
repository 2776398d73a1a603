"""Switch conversion: a switch that only chooses constants becomes loads from tables.

    switch x: 1 -> 7, 2 -> 9, 3 -> 4    ->    x - 1 < 3 ? table[x - 1] : default

Every value in the range, gaps included, must lead through empty blocks to constants.
"""

from typing import Final

from ourocc.base.settings import FIXED_ADDRESS, Settings
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import keep_only_successor, order_blocks
from ourocc.ir.details import Access
from ourocc.ir.symbols import READ_ONLY, STRING_LITERAL, Chunk, Data, address_chunk
from ourocc.ir.types import I8, I16, I32, Type
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.simplify_cfg import successor_for

_FEWEST_OUTCOMES: Final = 3
_MOST_ENTRIES_A_CASE: Final = 8


def tabulate_switches(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks.copy():
        if block.terminator.op == ops.SWITCH and len(block.successors) > _FEWEST_OUTCOMES:
            changed = _tabulate(Builder(function), block, context.settings) or changed
    if changed:
        order_blocks(function)
    return changed


def _way_on(switch: Block, successor: Block) -> tuple[Block, Block]:
    """The edge by which control gets past a case that does nothing."""
    is_empty = not successor.body and not successor.phis and successor.terminator.op == ops.JUMP
    return (successor, successor.successors[0]) if is_empty else (switch, successor)


def _tabulate(build: Builder, block: Block, settings: Settings) -> bool:
    switch, default = block.terminator, block.successors[0]
    subject, cases = switch.args[0], switch.cases
    low, count = cases[0].low, cases[-1].high - cases[0].low + 1
    if count > _MOST_ENTRIES_A_CASE * len(cases) or count > subject.type.largest:
        return False
    ways = [_way_on(block, successor_for(block, low + index)) for index in range(count)]
    join = ways[0][1]
    returns = all([_only_returns(target) for _, target in ways])
    if returns:
        columns = [[target.terminator.args[0] for _, target in ways]]
    elif join.phis and all([target is join for _, target in ways]):
        places = {source: index for index, source in enumerate(join.predecessors)}
        columns = [[phi.args[places[source]] for source, _ in ways] for phi in join.phis]
    else:
        return False
    if not all([_can_be_looked_up(column, settings) for column in columns]):
        return False
    lookup = build.function.new_block()
    # The default's edge stays, with whatever its phis take from it.
    keep_only_successor(build.function, block, default)
    build.enter(block)
    build.position = switch.position
    index = build.with_constant(ops.ADD, subject, -low)
    weights = None if switch.weights is None else [switch.weights[0], sum(switch.weights[1:])]
    build.terminate(ops.BRANCH, [build.with_constant(ops.UGE, index, count)], [lookup], 0, weights)
    build.enter(lookup)
    index = build.resize(index, build.pointer, False)
    results = [
        column[0] if len(set(column)) == 1 else _look_up(build, column, index) for column in columns
    ]
    if returns:
        build.terminate(ops.RETURN, results, [])
    else:
        for phi, result in zip(join.phis, results, strict=True):
            phi.args.append(result)
        build.jump(join)
    return True


def _only_returns(block: Block) -> bool:
    exit = block.terminator
    return exit.op == ops.RETURN and len(exit.args) == 1 and not block.body and not block.phis


def _can_be_looked_up(column: list[Value], settings: Settings) -> bool:
    """A table of addresses would need relocating in position-independent code."""
    if len(set(column)) == 1:
        return True
    takes_strings = settings.relocation_model == FIXED_ADDRESS
    for value in column:
        is_string = value.op == ops.GLOBAL and value.symbol.has(STRING_LITERAL)
        is_number = value.op == ops.CONST and value.type.size <= 8 and not value.type.is_vector
        if not (is_number or is_string and takes_strings):
            return False
    return True


def _look_up(build: Builder, column: list[Value], index: Value) -> Value:
    type = column[0].type
    stored = _narrowest(column)
    size = stored.size
    table = build.function.module.anonymous(READ_ONLY)
    table.size, table.alignment = size * len(column), size
    table.data = Data([])
    for row, value in enumerate(column):
        if value.op == ops.GLOBAL:
            table.data.chunks.append(address_chunk(row * size, size, value.symbol, 0))
        else:
            content = (value.number & stored.mask).to_bytes(size, "little")
            table.data.chunks.append(Chunk(row * size, content))
    distance = build.with_constant(ops.MUL, index, size)
    address = build.binary(ops.OFFSET, build.address_of(table), distance)
    entry = build.load(stored, address, 0, Access(size))
    return entry if stored is type else build.resize(entry, type, True)


def _narrowest(column: list[Value]) -> Type:
    type = column[0].type
    if type.is_integer and all([value.op == ops.CONST for value in column]):
        for narrow in (I8, I16, I32):
            if all([narrow.wrap(value.number) == value.number for value in column]):
                return narrow
    return type
