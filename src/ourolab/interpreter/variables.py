"""What a debugger would show of the source's variables, at each store and call.

The unoptimised IR simply makes each assignment as it comes to it. After any pass, a variable may be
unknown at a statement, but may show only a value that it had there, at a time when the statement
stored or passed the same thing.
"""

from ourocc.base.source import POSITION_MASK
from ourocc.dwarf.constants import AT_NAME
from ourocc.ir import ops
from ourocc.ir.bindings import (
    DEEPEST_FORMULA,
    activation_at,
    holder,
    is_formula,
    last_bindings,
    timeline,
)
from ourocc.ir.debug import POINT_SHIFT, Local, SourceVariable
from ourocc.ir.details import ALIASES_ANYTHING
from ourocc.ir.evaluate import evaluate_binary, evaluate_unary
from ourocc.ir.values import Block, Function, Value, resolve
from ourolab.interpreter.memory import Memory
from ourolab.interpreter.outcomes import Datum, UndefinedBehaviour

_Shown = list[tuple[Local, Value]]


class Variables:
    """One case's, through all its runs."""

    def __init__(self) -> None:
        self.is_first_run = True
        self.trial = 0  # which of a run's calls is under way
        self.had: dict[tuple[object, SourceVariable], set[int | None]] = {}  # None: anything
        self.masks: dict[SourceVariable, int] = {}
        self.timelines: dict[Block, dict[Value, dict[Local, Value]]] = {}
        self.shown: dict[Block, dict[Value, _Shown]] = {}

    def end_run(self) -> None:
        self.is_first_run, self.shown = False, {}


class Watch:
    """Follows one call."""

    def __init__(
        self, variables: Variables, function: Function, values: dict[Value, Datum], memory: Memory
    ) -> None:
        self.variables = variables
        self.function = function
        self.values = values
        self.memory = memory
        self.assigned: dict[Local, int | None] = {}
        if variables.is_first_run:
            self.assigned = {point.local: None for point in function.points if point.local}

    def reach(self, instruction: Value) -> None:
        variables, block = self.variables, instruction.home
        if variables.is_first_run:
            self.record(instruction)
        elif instruction.op in (ops.STORE, ops.CALL):
            if block not in variables.shown:
                variables.shown[block] = _shown_in(self.function, block)
            for local, value in variables.shown[block].get(instruction, []):
                self.check(instruction, local.variable, self.bits_of(value))

    def record(self, instruction: Value) -> None:
        variables, block = self.variables, instruction.home
        if block not in variables.timelines:
            variables.timelines[block] = timeline(block)
        for local, value in variables.timelines[block].get(instruction, {}).items():
            variables.masks[local.variable] = value.type.mask
            bits = self.bits_of(holder(value))
            self.assigned[local] = None if bits is None else bits & value.type.mask
        if instruction.has(ops.MODIFIES_MEMORY):
            event = self.event(instruction)
            for local, bits in self.assigned.items():
                variables.had.setdefault((event, local.variable), set()).add(bits)

    def event(self, instruction: Value) -> object:
        """With types, since a `memcpy` may become a store at the position of another."""
        operands = [(each.type, self.bits_of(each)) for each in instruction.args[1:]]
        if instruction.op == ops.STORE and instruction.access.record:
            if instruction.access.alias_class == ALIASES_ANYTHING:
                operands = []  # a bit-field's neighbours may hold anything
        return self.variables.trial, instruction.position & POSITION_MASK, *operands

    def check(self, instruction: Value, variable: SourceVariable, bits: int | None) -> None:
        had = self.variables.had.get((self.event(instruction), variable), {None})
        if (
            bits is not None
            and None not in had
            and bits & self.variables.masks[variable] not in had
        ):
            name = dict(variable.entry.attributes)[AT_NAME]
            raise UndefinedBehaviour(f"a debugger would show {bits:#x} for '{name}'")

    def bits_of(self, value: Value) -> int | None:
        """None for poison, and for what may be an address, as those differ from run to run."""
        if is_formula(value):
            return self.work_out(value)
        bits = value.number & value.type.mask if value.op == ops.CONST else self.values.get(value)
        if not isinstance(bits, int) or self.memory.has(bits):
            return None
        return bits

    def work_out(self, formula: Value) -> int | None:
        args = [resolve(each) for each in formula.args]
        type, numbers = args[0].type, []
        for argument in args:
            bits = self.bits_of(argument)
            if bits is None or not argument.type.is_integer:
                return None
            numbers.append(argument.type.wrap(bits))
        if len(numbers) == 1:
            result = evaluate_unary(formula.op, formula.type, type, numbers[0])
        else:
            result = evaluate_binary(formula.op, type, numbers[0], numbers[1])
        return None if result is None else result & formula.type.mask


def _shown_in(function: Function, block: Block) -> dict[Value, _Shown]:
    """For each instruction that is where the source has it, its own variables that are at hand."""
    state = dict(block.bindings or {})
    above = block.dominator
    while above is not None:
        state = last_bindings(above) | state
        above = above.dominator
    points, made = {point.index for point in block.points or []}, timeline(block)
    to_come, shown = set(block.body), {}
    for instruction in block.body:
        state |= made.get(instruction, {})
        if instruction.position >> POINT_SHIFT in points:
            activation = activation_at(function, instruction.position)
            own = [
                (key, holder(value)) for key, value in state.items() if key.activation is activation
            ]
            shown[instruction] = [
                (local, value)
                for local, value in own
                if _is_at_hand(value, block, to_come, DEEPEST_FORMULA)
            ]
        to_come.remove(instruction)
    return shown


def _is_at_hand(value: Value, block: Block, to_come: set[Value], depth: int) -> bool:
    if is_formula(value):
        args = map(resolve, value.args)
        return depth > 0 and all(_is_at_hand(each, block, to_come, depth - 1) for each in args)
    return value not in to_come and (value.block is None or value.block.dominates(block))
