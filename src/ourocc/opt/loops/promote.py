"""Scalar promotion: keeps in a register, for the length of a loop, memory that it keeps updating.

    loop { store p, (load p) + 1 }    ->    x = load p; loop { x = x + 1 }; store p, x

Nothing else in the loop may touch those bytes. The stores move to the loop's exits only if one of
them runs on every trip. Otherwise they stay, since a store that the program would not have made
could race with another thread.

A store at an exit may come after its slot's scope has ended, when a sibling scope's slot has the
same stack. So a slot whose store is moved is made to live as long as the function.
"""

from typing import Final

from ourocc.analysis.alias import can_swap, may_clobber, may_observe
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import split_edge
from ourocc.ir.dead_code import has_effect
from ourocc.ir.ssa import Variables
from ourocc.ir.values import Block, Function, Value, datum_of
from ourocc.opt.context import Context
from ourocc.opt.loops.facts import LoopFacts, cannot_fault, innermost_loops

_MOST_WRITES: Final = 24
_MOST_PROMOTED: Final = 4  # each holds a register throughout the loop
_MOST_EXITS: Final = 4


def promote_memory(function: Function, context: Context) -> bool:
    variables = Variables(function)
    for facts in innermost_loops(function):
        # An earlier loop's exit may have become this one's entry.
        predecessors = facts.loop.header.predecessors
        [facts.entry] = [block for block in predecessors if not facts.loop.contains(block)]
        _promote_in(facts, variables)
    if variables.all:
        variables.finish()
    return bool(variables.all)


def _promote_in(facts: LoopFacts, variables: Variables) -> None:
    if facts.may_stop or len(facts.writes) > _MOST_WRITES:
        return
    stores = {
        (store.args[0], store.number): store
        for store in facts.writes
        if store.op == ops.STORE and facts.is_invariant(store.args[0])
    }
    loop = facts.loop
    promoted = 0
    for store in stores.values():
        accesses = _sole_accesses(facts, store) if promoted < _MOST_PROMOTED else []
        sure = [each for each in accesses if facts.runs_every_trip(each.home)]
        sure_stores = [each for each in sure if each.op == ops.STORE]
        exits: list[tuple[Block, Block]] = []  # where the stores go, if they leave the loop
        if sure_stores and _may_come_last(facts, sure_stores[-1], accesses):
            exits = [(b, to) for b in loop.blocks for to in b.successors if not loop.contains(to)]
            exits = exits if len(exits) <= _MOST_EXITS else []
        is_read = any([each.op == ops.LOAD for each in accesses])
        if exits or (is_read and (sure or cannot_fault(store))):
            _promote(facts, variables, accesses, store, exits)
            promoted += 1


def _may_come_last(facts: LoopFacts, store: Value, accesses: list[Value]) -> bool:
    """Whether nothing later in a trip may write over it with another type."""
    for later in facts.writes[facts.writes.index(store) + 1 :]:
        is_beside = later.op == ops.STORE and later.args[0] is store.args[0]
        if later not in accesses and not is_beside:
            if later.op != ops.STORE or not can_swap(later, store):
                return False
    return True


def _sole_accesses(facts: LoopFacts, store: Value) -> list[Value]:
    """The loop's loads and stores of just these bytes, in order; none if anything else may
    touch them.
    """
    accesses: list[Value] = []
    for block in facts.loop.blocks:
        if block.terminator.has(ops.FIXED_EDGES):
            return []
        for value in block.body:
            is_scalar = value.op == ops.LOAD or value.op == ops.STORE
            if is_scalar and value.args[0] is store.args[0] and value.number == store.number:
                if datum_of(value).type is not store.args[1].type or not value.access.is_plain:
                    return []
                accesses.append(value)
            elif value.has(ops.READS) and may_observe(value, store):
                return []
            elif value.has(ops.MODIFIES_MEMORY) and may_clobber(value, store):
                return []
    # Each access rules out others by its own type, so they must all be alike.
    is_alike = all([each.access is store.access for each in accesses])
    return accesses if is_alike else []


def _promote(
    facts: LoopFacts,
    variables: Variables,
    accesses: list[Value],
    store: Value,
    exits: list[tuple[Block, Block]],
) -> None:
    function, type = facts.function, store.args[1].type
    build, variable = Builder(function), variables.new(type)
    build.enter(facts.preheader())
    build.position = store.position
    variables.write(
        variable, build.block, build.load(type, store.args[0], store.number, store.access)
    )
    for access in accesses:
        if access.op == ops.STORE:
            variables.write(variable, access.home, access.args[1])
        else:
            access.replacement = variables.read(variable, access.home)
        if access.op == ops.LOAD or exits:
            access.home.body.remove(access)
    if exits:
        _prolong_slots(store.args[0])
    for block, to in exits:
        build.enter(split_edge(function, block, to))
        build.store(
            store.args[0], store.number, variables.read(variable, build.block), store.access
        )


def _prolong_slots(address: Value) -> None:
    """An address that a loop never changes can lead to an object that begins its life in the
    loop only by being computed from its slot: one that was stored or merged would dangle.
    """
    seen, pending = {address}, [address]
    while pending:
        value = pending.pop()
        if value.op == ops.SLOT:
            value.slot.scope = None
        elif value.has(ops.PURE) or (value.op == ops.CALL and not has_effect(value)):
            pending += [argument for argument in value.args if argument not in seen]
            seen.update(value.args)
