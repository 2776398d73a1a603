"""Global value numbering: one walk down the dominator tree that propagates constants, applies the
rewrite rules, shares equal computations, forwards loads and folds the branches that it can.

    a = add x, y; b = add y, x; use b    ->    a = add x, y; use a

A value is only ever replaced by one that dominates it, which keeps just the flags that both had.
A folded branch loses its edge at once, so phis further on simplify in the same walk.
"""

from typing import final

from mypy_extensions import i64

from ourocc.analysis.alias import orders_memory
from ourocc.analysis.branch_facts import UNKNOWN, Facts, as_comparison
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.bits import note_clear_bits, possible_bits
from ourocc.ir.builder import Builder, absorb_offset
from ourocc.ir.calls import call_has, library_name
from ourocc.ir.cfg import keep_only_cases, keep_only_successor, order_blocks
from ourocc.ir.dead_code import is_function_of_arguments, remove_dead_code
from ourocc.ir.details import Case
from ourocc.ir.dominators import tree_preorder
from ourocc.ir.numbering import ValueTable
from ourocc.ir.symbols import NO_RETURN
from ourocc.ir.types import I32, Type, integer_of_size
from ourocc.ir.values import Block, Function, Value, resolve, resolve_arguments
from ourocc.opt.constants import fold_load
from ourocc.opt.context import Context
from ourocc.opt.forwarding import Forwarding
from ourocc.opt.library_calls import simplify_library_call
from ourocc.opt.simplify_cfg import sole_argument, successor_for


def number_values(function: Function, context: Context) -> bool:
    numbering = _Numbering(function, context.settings)
    for block in tree_preorder(function):
        numbering.visit(block)
    if numbering.cut_edges:
        function.known = 0
        order_blocks(function)
    remove_dead_code(function)
    return True


@final
class _Numbering:
    def __init__(self, function: Function, settings: Settings) -> None:
        self.function = function
        self.settings = settings
        size = function.size()
        self.build = Builder(function)
        self.table = self.build.table = ValueTable(size)
        self.facts = Facts(function.module.leaves)
        self.forwarding = Forwarding(function, size)
        self.cut_edges = False

    def visit(self, block: Block) -> None:
        if self.cut_edges and not _is_reached(block):
            self.keep_only(block, None)
            return
        build = self.build
        self.facts.enter(block)
        self.forwarding.enter(block)
        for phi in block.phis:
            resolve_arguments(phi)
            phi.replacement = sole_argument(phi) or _earlier_twin(phi, block)
            if phi.replacement is None and phi.type.is_integer:
                note_clear_bits(phi)
        body = block.body
        block.body = []
        build.enter(block)
        for value in body:
            if value.op == ops.CALL and value.args[0].op != ops.GLOBAL:
                self.function.has_new_direct_calls |= resolve(value.args[0]).op == ops.GLOBAL
            resolve_arguments(value)
            build.position = value.position
            result = self.pure(value, block) if value.has(ops.PURE) else self.impure(value, block)
            if result is not value:
                value.replacement = result
            elif value.op == ops.CALL and call_has(value, NO_RETURN):
                self.keep_only(block, None)
                return
        resolve_arguments(block.terminator)
        self.fold_terminator(block)

    def keep_only(self, block: Block, successor: Block | None) -> None:
        self.cut_edges = self.cut_edges or len(block.successors) > 0
        keep_only_successor(self.function, block, successor)

    def pure(self, value: Value, block: Block) -> Value:
        if ops.is_comparison(value.op) and value.type is I32:
            answer = self.facts.decide(value.op, value.args[0], value.args[1], block)
            if answer != UNKNOWN:
                return self.build.constant(I32, answer)
        elif value.has(ops.FLOAT_TEST) and value.type is I32:
            answer = self.facts.decide_float_test(value, block)
            if answer != UNKNOWN:
                return self.build.constant(I32, answer)
        return self.build.simplified(value)

    def impure(self, value: Value, block: Block) -> Value | None:
        """Returns `value` if it stays, else what replaces its result."""
        op, build = value.op, self.build
        if op == ops.LOAD and absorb_offset(value).access.is_plain:
            return self.load(value, block)
        if op == ops.MATERIALIZE:
            return self.thread_local_address(value, block)
        if op == ops.CALL and value.site.placement is None and library_name(value):
            first = len(block.body)
            result = simplify_library_call(build, library_name(value), value, self.settings)
            if result is not None:
                self.revisit_from(first, block)
                return resolve(result)
        elif (op == ops.COPY or op == ops.FILL) and self.as_scalars(value, block):
            return None
        if op == ops.CALL and is_function_of_arguments(value):
            return self.table.find_or_add(value, block) or build.append(value)
        build.append(absorb_offset(value) if op == ops.STORE else value)
        if orders_memory(value):
            self.forwarding.note_write(value)
        if op == ops.STORE and value.access.is_plain:
            self.forwarding.remember(value)
        return value

    def revisit_from(self, first: int, block: Block) -> None:
        """Treat the memory operations that were just built as any others."""
        built = block.body[first:]
        del block.body[first:]
        for value in built:
            resolve_arguments(value)
            if value.has(ops.PURE):
                self.build.append(value)
            else:
                result = self.impure(value, block)
                value.replacement = None if result is value else result

    def as_scalars(self, value: Value, block: Block) -> bool:
        """A copy or a fill that one register can do becomes a load and a store."""
        size, build = value.number, self.build
        if size > build.pointer.size or size & (size - 1):
            return False
        type = integer_of_size(size)
        first = len(block.body)
        if value.op == ops.COPY:
            content = build.load(type, value.args[1], 0, value.access)
        else:
            content = build.repeated_byte(value.args[1], type)
        build.store(value.args[0], 0, content, value.access)
        self.revisit_from(first, block)
        return True

    def load(self, load: Value, block: Block) -> Value:
        known = (
            fold_load(self.build, load, self.settings) if load.args[0].op == ops.GLOBAL else None
        )
        if known is None:
            known = self.forwarding.known_value(load, block)
        converted = None if known is None else self.reinterpret(resolve(known), load.type)
        if converted is not None:
            return converted
        incoming = self.forwarding.values_from_predecessors(load, block)
        # Even if a phi replaces it, the load answers later ones until it is swept as dead.
        self.forwarding.remember(self.build.append(load))
        return load if incoming is None else self.function.new_phi(block, load.type, incoming)

    def thread_local_address(self, address: Value, block: Block) -> Value:
        known = self.forwarding.known_value(address, block)
        if known is None:
            self.forwarding.remember(self.build.append(address))
        return known or address

    def reinterpret(self, value: Value, type: Type) -> Value | None:
        """The first bytes of `value`, as `type`."""
        if value.type.is_integer and type.is_integer:
            return self.build.resize(value, type, False)
        return (
            self.build.convert(ops.BITCAST, value, type) if value.type.bits == type.bits else None
        )

    def fold_terminator(self, block: Block) -> None:
        terminator = block.terminator
        if terminator.op == ops.ASM_GOTO:
            self.forwarding.note_write(terminator)
        if terminator.op != ops.BRANCH and terminator.op != ops.SWITCH:
            return
        condition = terminator.args[0]
        if condition.op == ops.CONST or condition.op == ops.UNDEF:
            self.keep_only(block, successor_for(block, condition.number))
        elif terminator.op == ops.BRANCH:
            op, left, right = as_comparison(condition, self.build.leaves)
            answer = self.facts.decide(op, left, right, block)
            if answer != UNKNOWN:
                self.keep_only(block, successor_for(block, answer))
            elif not ops.is_test(condition.op):
                self.build.position = terminator.position
                test = terminator.args[0] = self.build.test(op, left, right)
                if test.op == ops.CONST:
                    self.keep_only(block, successor_for(block, test.number))
                elif not ops.is_test(test.op):  # it is 0 or 1 already, but passes look for a test
                    terminator.args[0] = self.build.emit(
                        ops.NE, I32, [test, self.build.constant(I32, 0)]
                    )
        elif self.facts.about(condition, block) is not None or possible_bits(condition) != -1:
            self.drop_impossible_cases(block, condition)

    def drop_impossible_cases(self, block: Block, condition: Value) -> None:
        bits = possible_bits(condition)
        kept: list[Case] = []
        for case in block.terminator.cases:
            answer: i64 = UNKNOWN
            if case.low == case.high:
                label = self.build.constant(condition.type, case.low)
                answer = (
                    0 if case.low & ~bits else self.facts.decide(ops.EQ, condition, label, block)
                )
            if answer == 1:
                self.keep_only(block, block.successors[case.successor])
                return
            if answer == UNKNOWN:
                kept.append(case)
        if not kept:
            self.keep_only(block, block.successors[0])
        elif len(kept) < len(block.terminator.cases):
            self.cut_edges = True
            keep_only_cases(block, kept)


def _is_reached(block: Block) -> bool:
    for predecessor in block.predecessors:
        if not block.dominates(predecessor):
            return True
    return block.order == 0


def _earlier_twin(phi: Value, block: Block) -> Value | None:
    for other in block.phis[:16]:
        if other is phi:
            break
        if other.replacement is None and other.args == phi.args:
            return other
    return None
