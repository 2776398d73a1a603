"""Puts the variables of unoptimised code into SSA form for a while, so that every level is
checked alike. All is put back as it was: a warning never changes the code.
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.ssa import Resolver, Variable, Variables
from ourocc.ir.values import Block, Function, Value, datum_of, resolve


@final
class Promotion:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.value_count = function.value_count
        self.known = function.known
        self.variables = Variables(function)
        self.bodies: list[list[Value]] = []
        self.loads: list[Value] = []
        self.users: list[Value] = []  # these three are one log of changed arguments
        self.indices: list[int] = []
        self.arguments: list[Value] = []

    def resolver(self) -> Resolver:
        """For further variables. The phis that they get are taken away too."""
        return self.variables.resolver()

    def promote(self, settled: list[Value], others: list[Value]) -> None:
        """Each of the settled is stored once, so a load below that needs no search."""
        misused = self.attempt(settled + others, len(settled))
        if misused:
            self.undo()
            self.attempt([slot for slot in settled + others if slot not in misused], 0)

    def attempt(self, slots: list[Value], settled_count: i64) -> set[Value]:
        """Returns those that are used other than by loads and stores of one type."""
        for index, slot in enumerate(slots):
            slot.mark = index + 1
        variables: list[Variable | None] = [None] * len(slots)
        for block in self.function.blocks:
            self.bodies.append(block.body)
            block.body = self.without_accesses(block, variables, settled_count)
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
        for slot in slots:
            slot.mark = 0
        return misused

    def without_accesses(
        self, block: Block, variables: list[Variable | None], settled_count: i64
    ) -> list[Value]:
        kept: list[Value] = []
        for value in block.body:
            if value.op == ops.LOAD or value.op == ops.STORE:
                address = value.args[0]
                if address.op == ops.SLOT and address.mark and value.number == 0:
                    type, variable = datum_of(value).type, variables[address.mark - 1]
                    if variable is None:
                        variable = variables[address.mark - 1] = Variable(type)
                    is_set = address.mark <= settled_count and len(variable.written) > 0
                    if variable.type is type and self.absorbs(value, block, variable, is_set):
                        continue
            kept.append(value)
        return kept

    def absorbs(self, access: Value, block: Block, variable: Variable, is_set: bool) -> bool:
        """`is_set`: it is settled, and its store has been seen."""
        if access.op == ops.STORE:
            if not is_set:
                self.variables.write(variable, block, access.args[1])
            return not is_set
        if is_set and variable.written_in[0].dominates(block):
            access.replacement = variable.written[0]
        else:
            access.replacement = self.variables.read(variable, block)
        self.loads.append(access)
        return True

    def redirect(self, user: Value, misused: set[Value]) -> None:
        args = user.args
        count: i64 = len(args)
        for index in range(count):
            argument = args[index]
            if argument.replacement is not None:
                self.users.append(user)
                self.indices.append(index)
                self.arguments.append(argument)
                args[index] = resolve(argument)
            elif argument.op == ops.SLOT and argument.mark:
                misused.add(argument)

    def undo(self) -> None:
        function = self.function
        for entry, user in enumerate(self.users):
            user.args[self.indices[entry]] = self.arguments[entry]
        for load in self.loads:
            load.replacement = None
        for index, body in enumerate(self.bodies):
            function.blocks[index].body = body
        for block in function.blocks:
            block.loop = None
            while block.phis and block.phis[-1].id >= self.value_count:
                block.phis.pop().args = []
        function.value_count, function.known, function.loops = self.value_count, self.known, []
        self.bodies, self.loads, self.users, self.indices, self.arguments = [], [], [], [], []
