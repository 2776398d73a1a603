"""Puts the variables of unoptimised code into SSA form for a while, so that every level is
checked alike. All is put back as it was: a warning never changes the code.
"""

from __future__ import annotations

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.ssa import Resolver, Variable, Variables
from ourocc.ir.values import NO_ARGUMENTS, Function, Value, datum_of, resolve


@final
class Promotion:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.value_count = function.value_count
        self.known = function.known
        self.variables = Variables(function)
        self.bodies: list[list[Value]] = []
        self.loads = vec[Value]()
        self.users = vec[Value]()  # these three are one log of changed arguments
        self.indices = vec[i64]()
        self.arguments = vec[Value]()

    def resolver(self) -> Resolver:
        """For further variables. The phis that they get are taken away too."""
        return self.variables.resolver()

    def promote(self, settled: list[Value], others: list[Value]) -> None:
        """Most variables are settled: one store is above all their loads, which need no search."""
        misused = self.attempt(settled, others)
        while misused:
            self.undo()
            others = [slot for slot in others if slot not in misused]
            others += [slot for slot in settled if slot in misused]
            settled = [slot for slot in settled if slot not in misused]
            misused = self.attempt(settled, others)

    def attempt(self, settled: list[Value], others: list[Value]) -> set[Value]:
        """Returns those that are not settled after all, or not just loaded and stored as one type.

        A slot's mark is its place among the others from 1, or among the settled from -1.
        """
        for index, slot in enumerate(settled):
            slot.mark = -index - 1
        for index, slot in enumerate(others):
            slot.mark = index + 1
        stores: list[Value | None] = [None] * len(settled)
        variables: list[Variable | None] = [None] * len(others)
        for block in self.function.blocks:
            self.bodies.append(block.body)
            kept: list[Value] = []
            for value in block.body:
                is_access = (value.op == ops.LOAD or value.op == ops.STORE) and value.number == 0
                mark = value.args[0].mark if is_access and value.args[0].op == ops.SLOT else 0
                if mark < 0 and self.takes_settled(value, stores, -mark - 1):
                    continue
                if mark <= 0 or not self.takes(value, variables, mark - 1):
                    kept.append(value)
            block.body = kept
        for variable in variables:
            if variable is not None and variable.placeholders:
                self.resolver().resolve(variable, variable.placeholders)
        misused: set[Value] = set()
        for block in self.function.blocks:
            for value in block.phis:
                self.redirect(value, misused)
            for value in block.body:
                self.redirect(value, misused)
            self.redirect(block.terminator, misused)
        for slot in settled + others:
            slot.mark = 0
        return misused

    def takes_settled(self, access: Value, stores: list[Value | None], index: i64) -> bool:
        store = stores[index]
        if access.op == ops.STORE:
            stores[index] = store or access
            return store is None
        if store is None or store.args[1].type is not access.type:
            return False
        if not store.home.dominates(access.home):
            return False
        self.replace(access, store.args[1])
        return True

    def takes(self, access: Value, variables: list[Variable | None], index: i64) -> bool:
        type, variable = datum_of(access).type, variables[index]
        if variable is None:
            variable = variables[index] = Variable(type)
        if variable.type is not type:
            return False
        if access.op == ops.STORE:
            self.variables.write(variable, access.home, access.args[1])
        else:
            self.replace(access, self.variables.read(variable, access.home))
        return True

    def replace(self, load: Value, value: Value) -> None:
        load.replacement = value
        self.loads = append(self.loads, load)

    def redirect(self, user: Value, misused: set[Value]) -> None:
        args = user.args
        count: i64 = len(args)
        for index in range(count):
            argument = args[index]
            value = argument.replacement
            if value is not None:
                self.users = append(self.users, user)
                self.indices = append(self.indices, index)
                self.arguments = append(self.arguments, argument)
                args[index] = value if value.replacement is None else resolve(value)
            elif argument.op == ops.SLOT and argument.mark:
                misused.add(argument)

    def undo(self) -> None:
        function = self.function
        for entry in range(len(self.users)):
            self.users[entry].args[self.indices[entry]] = self.arguments[entry]
        for load in self.loads:
            load.replacement = None
        for index, body in enumerate(self.bodies):
            function.blocks[index].body = body
        has_phis = function.value_count > self.value_count
        for block in function.blocks if has_phis or function.loops else []:
            block.loop = None
            while block.phis and block.phis[-1].id >= self.value_count:
                block.phis.pop().args = NO_ARGUMENTS
        function.value_count, function.known, function.loops = self.value_count, self.known, []
        self.bodies, self.indices = [], vec[i64]()
        self.loads, self.users, self.arguments = vec[Value](), vec[Value](), vec[Value]()
