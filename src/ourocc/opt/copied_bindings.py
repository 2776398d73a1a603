"""Keeps the debug values true when code is copied, within a function or from a callee."""

from typing import final

from mypy_extensions import i64

from ourocc.base.source import POSITION_MASK
from ourocc.ir import ops
from ourocc.ir.bindings import (
    DEEPEST_FORMULA,
    bind_on_entry,
    holder,
    is_formula,
    last_bindings,
    new_point,
    unknown,
    with_operands,
)
from ourocc.ir.debug import POINT_SHIFT, Activation, Local
from ourocc.ir.ssa import Variable, Variables
from ourocc.ir.values import NO_ARGUMENTS, Block, Function, Value, resolve


def repair_bindings(
    variables: Variables, variable_of: dict[Value, Variable], twins: dict[Block, list[Block]]
) -> None:
    """A value that has copies gives way to the one that ran, if a real use has kept that at hand.

    And a variable that a copied block binds is bound again wherever the copies meet.
    """
    resolver = variables.resolver()
    asked: dict[Variable, list[Value]] = {}
    lasts = {block: last_bindings(block) for block in twins}
    for block in variables.function.blocks:
        if block.bindings is not None:
            for local, value in block.bindings.items():
                block.bindings[local] = _seen_in(block, value, False, variable_of, asked)
        for point in block.points or []:
            if point.value is not None:
                point.value = _seen_in(block, point.value, False, variable_of, asked)
    claims: dict[tuple[Block, Local], Value] = {}
    for block, bindings in lasts.items():
        for merge in resolver.merges_of([block, *twins[block]]) if bindings else []:
            for local, value in bindings.items():
                # The copies of several blocks may meet there, as for a nest of loops.
                if claims.setdefault((merge, local), value) is not value:
                    claims[merge, local] = unknown(variables.function)
    for (merge, local), value in claims.items():
        bind_on_entry(merge, local, _seen_in(merge, value, True, variable_of, asked))
    for variable, placeholders in asked.items():
        resolver.resolve(variable, placeholders, False)


def _seen_in(
    block: Block,
    value: Value,
    is_inherited: bool,
    variable_of: dict[Value, Variable],
    asked: dict[Variable, list[Value]],
    depth: i64 = DEEPEST_FORMULA,
) -> Value:
    """`is_inherited` says that the binding is from before the block, so from none of its code."""
    own = holder(value) if depth == DEEPEST_FORMULA else resolve(value)
    if depth and is_formula(own):
        args = [
            _seen_in(block, each, is_inherited, variable_of, asked, depth - 1) for each in own.args
        ]
        return with_operands(own, args)
    variable = variable_of.get(own)
    if variable is None or (own.block is block and not is_inherited):
        return value
    placeholder = Value(ops.PARAM, variable.type, NO_ARGUMENTS, 0)
    placeholder.block = block
    asked.setdefault(variable, []).append(placeholder)
    return placeholder


@final
class InlinedBindings:
    """Gives the caller its own activations, locals and points for the callee's that are copied."""

    def __init__(self, caller: Function, callee: Function, call: Value) -> None:
        self.caller = caller
        self.callee = callee
        self.root = callee.points[0].activation
        self.activations = {self.root: Activation(self.root.source, call.position)}
        self.locals: dict[Local, Local] = {}
        self.points: dict[i64, i64] = {}
        self.root.source.is_inlined = True
        if not caller.points:  # it is a mere copy of the callee
            new_point(caller, caller.entry, self.activations[self.root])

    def activation(self, old: Activation) -> Activation:
        if old not in self.activations:
            self.activations[old] = Activation(old.source, self.position(old.call_position))
        return self.activations[old]

    def local(self, old: Local) -> Local:
        if old not in self.locals:
            self.locals[old] = Local(old.variable, self.activation(old.activation))
        return self.locals[old]

    def position(self, old: i64) -> i64:
        index = old >> POINT_SHIFT
        if index not in self.points:
            activation = self.activation(self.callee.points[index].activation)
            self.points[index] = new_point(self.caller, None, activation)
        return old & POSITION_MASK | self.points[index]

    def copy_block(self, block: Block, twin: Block, copies: dict[Value, Value]) -> None:
        """Once all the code is copied."""
        for local, value in (block.bindings or {}).items():
            bind_on_entry(twin, self.local(local), self.value(value, copies))
        twin.points = []
        for old in block.points or []:
            if old.local is not None or old.index in self.points:
                point = self.caller.points[self.position(old.index << POINT_SHIFT) >> POINT_SHIFT]
                if old.local is not None and old.value is not None:
                    point.local, point.value = self.local(old.local), self.value(old.value, copies)
                twin.points.append(point)

    def value(self, old: Value, copies: dict[Value, Value]) -> Value:
        return _in_caller(holder(old), copies, DEEPEST_FORMULA) or unknown(self.caller)

    def leave(self, after: Block) -> None:
        """Its variables end here, so that nothing need follow them further."""
        for local in self.locals.values():
            if local.activation is self.activations[self.root]:
                bind_on_entry(after, local, unknown(self.caller))


def _in_caller(old: Value, copies: dict[Value, Value], depth: i64) -> Value | None:
    if depth == 0 or not is_formula(old):
        return old if old.has(ops.LEAF) and old.op != ops.SLOT else copies.get(old)
    args: list[Value] = []
    for argument in old.args:
        copy = _in_caller(resolve(argument), copies, depth - 1)
        if copy is None:
            return None
        args.append(copy)
    return with_operands(old, args)
