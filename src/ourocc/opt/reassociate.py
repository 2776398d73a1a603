"""Reassociation: takes the terms of a chain in the order that they are ready, to shorten the wait.

    (late + a) + b    ->    (a + b) + late

Integer sums and bitwise operations give the same bits in any order. The new steps make no promise
about overflow, and nothing else used the old ones.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.analysis.induction import is_step
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context

# In cycles.
_LOAD: Final = 4
_PRODUCT: Final = 3
_LAST_TRIP: Final = 16  # a processor runs about so far ahead of what a loop carries round
_MOST_TERMS: Final = 32


def reassociate(function: Function, context: Context) -> bool:
    if not any([_has_chain(block) for block in function.blocks]):
        return False
    timing = _Timing(function)
    for block in function.blocks:
        timing.visit(block)
    if timing.changed:
        remove_dead_code(function)
    return timing.changed


def _has_chain(block: Block) -> bool:
    for value in block.body:
        if _is_link(value) and (_joins(value.args[0], value) or _joins(value.args[1], value)):
            return True
    return False


def _is_link(value: Value) -> bool:
    return value.op == ops.ADD or value.has(ops.LOGIC)


def _joins(operand: Value, link: Value) -> bool:
    return operand.op == link.op and operand.uses == 1 and operand.block is link.block


@final
class _Timing:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.build = Builder(function)  # only folds
        self.ready = vec[i64]([0] * function.value_count)  # the cycle at which each value is
        self.changed = False

    def time_of(self, value: Value) -> i64:
        return 0 if value.block is None else self.ready[value.id]

    def latest_operand(self, value: Value) -> i64:
        time: i64 = 0
        for operand in value.args:
            time = max(time, self.time_of(operand))
        return time

    def visit(self, block: Block) -> None:
        """A value's `mark` is its place in the block, or -1 if it is new."""
        is_header = any([source.order >= block.order for source in block.predecessors])
        for phi in block.phis:
            is_carried = is_header and not any([is_step(each, phi) for each in phi.args])
            self.ready[phi.id] = self.latest_operand(phi) + (_LAST_TRIP if is_carried else 0)
        inner: set[Value] = set()
        place: i64 = 0
        for value in block.body:
            value.mark = place
            place += 1
            if _is_link(value):
                for operand in value.args:
                    if _joins(operand, value):
                        inner.add(operand)
        added: dict[i64, list[Value]] = {}  # by the place of what they go before
        for value in block.body:
            delay = _LOAD if value.op == ops.LOAD else _PRODUCT if value.op == ops.MUL else 1
            self.ready[value.id] = self.latest_operand(value) + delay
            if inner and _is_link(value) and value not in inner:
                if value.args[0] in inner or value.args[1] in inner:
                    self.reorder(value, added)
        if added:
            block.body = [each for old in block.body for each in [*added.get(old.mark, []), old]]

    def reorder(self, last: Value, added: dict[i64, list[Value]]) -> None:
        terms, place = _terms_of(last)
        variables = [term for term in terms if term.op != ops.CONST]
        constants = [term for term in terms if term.op == ops.CONST]
        is_shorter = len(constants) > 1 and len(variables) > 0 and last.type.is_integer
        if (len(variables) < 3 and not is_shorter) or any([_may_be_carry(v) for v in variables]):
            return
        while is_shorter and len(constants) > 1:
            constants.append(self.build.binary(last.op, constants.pop(), constants.pop()))
        variables.sort(key=self.time_of)
        # A machine may add two registers and a constant at once.
        terms = variables[:2] + constants + variables[2:]
        time = self.time_of(terms[0])
        for term in terms[1:]:
            time = max(time, self.time_of(term)) + 1
        if time >= self.ready[last.id] and not is_shorter:
            return
        self.ready[last.id] = time
        total, block = terms[0], last.home
        for term in terms[1:-1]:
            place = max(place, _first_place_after(total, block), _first_place_after(term, block))
            total = self.function.new_value(last.op, last.type, [total, term])
            total.block, total.position, total.mark = block, block.body[place].position, -1
            added.setdefault(place, []).append(total)
        last.args, last.flags = [total, terms[-1]], 0
        self.changed = True


def _terms_of(last: Value) -> tuple[list[Value], i64]:
    """In their order; and the place of the chain's first step."""
    terms: list[Value] = []
    first = last.mark
    pending = last.args[::-1]
    while pending:
        value = pending.pop()
        if _joins(value, last) and len(terms) + len(pending) < _MOST_TERMS:
            first = min(first, value.mark)
            pending += value.args[::-1]
        else:
            terms.append(value)
    return terms, first


def _first_place_after(value: Value, block: Block) -> i64:
    if value.block is not block or value.has(ops.ON_ENTRY) or value.mark < 0:
        return 0
    place = value.mark + 1
    while block.body[place].op == ops.RESULT:  # which must follow their instruction
        place += 1
    return place


def _may_be_carry(term: Value) -> bool:
    """Selection looks for that as the last term."""
    return (term.args[0] if term.op == ops.ZEXT else term).has(ops.COMPARISON)
