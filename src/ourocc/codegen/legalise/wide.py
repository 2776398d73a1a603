"""Splits integers of two words into their halves."""

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements, order_blocks
from ourocc.ir.details import Access
from ourocc.ir.types import Type, integer_of_size
from ourocc.ir.values import Block, Function, Value, resolve, resolve_arguments


def split_wide_integers(function: Function, word: Type) -> bool:
    """Calls and parameters are in pieces already; divisions and the like are calls.

    Returns whether there were any.
    """
    wide = integer_of_size(2 * word.size)
    for block in function.blocks if function.module.leaves.sizes_seen & wide.size_bit else []:
        is_concerned = _touches(block.terminator, wide)
        for phi in block.phis:
            is_concerned = is_concerned or phi.type is wide
        for value in block.body:
            is_concerned = is_concerned or _touches(value, wide)
        if is_concerned:
            _Splitter(function, word, wide).run()
            return True
    return False


def _touches(value: Value, wide: Type) -> bool:
    for argument in value.args:
        if argument.type is wide:
            return True
    return value.type is wide


@final
class _Splitter:
    def __init__(self, function: Function, word: Type, wide: Type) -> None:
        self.function = function
        self.build = Builder(function)
        self.word = word
        self.wide = wide
        self.bits: int = word.bits
        self.upper_operands: dict[Value, dict[int, int]] = {}
        self.halves: dict[Value, tuple[Value, Value]] = {}
        self.low_product: Value | None = None  # of the latest wide product

    def run(self) -> None:
        function = self.function
        order_blocks(function)
        wide_phis = [
            phi for block in function.blocks for phi in block.phis if phi.type is self.wide
        ]
        for block in function.blocks:
            block.phis = [phi for phi in block.phis if phi.type is not self.wide]
        for phi in wide_phis:
            low = function.new_phi(phi.home, self.word, [])
            self.halves[phi] = low, function.new_phi(phi.home, self.word, [])
        for block in function.blocks:
            self.split_block(block)
        for phi in wide_phis:
            low, high = self.halves[phi]
            low.args = [self.split(argument)[0] for argument in phi.args]
            high.args = [self.split(argument)[1] for argument in phi.args]
        apply_replacements(function)

    def split_block(self, block: Block) -> None:
        build = self.build
        body = block.body
        block.body = []
        build.enter(block)
        for value in body:
            resolve_arguments(value)
            build.position = value.position
            if value.op == ops.ASM:
                self.split_asm(build.append(value))
            elif value.op == ops.MUL and (low := self.known_product(value)) is not None:
                value.replacement = low
            elif not _touches(value, self.wide):
                build.append(value)
            elif value.op == ops.RESULT:
                self.halves[value] = self.asm_result(value)
            elif value.type is self.wide:
                self.halves[value] = self.wide_result(value)
            else:
                value.replacement = self.narrow_result(value)
        if block.terminator.op == ops.ASM_GOTO:
            self.split_asm(block.terminator)
        elif _touches(block.terminator, self.wide):
            block.terminator.args = [self.any_bit(block.terminator.args[0])]

    def known_product(self, product: Value) -> Value | None:
        low = self.low_product
        if low is None or low.op != ops.MUL or low.block is not self.build.block:
            return None
        return low if set(low.args) == set(product.args) else None

    def split_asm(self, value: Value) -> None:
        """A wide operand names its low half. The high half becomes a further operand."""
        old = value.assembly
        operands = old.operands.copy()
        uppers = self.upper_operands[value] = {}
        position = 0
        for index, operand in enumerate(old.operands):
            has_argument = operand.is_read or operand.in_memory
            argument = value.args[position] if has_argument else None
            is_constant = argument is not None and argument.op == ops.CONST
            if operand.type is self.wide and not operand.in_memory:
                if not (is_constant and any([letter in operand.constraint for letter in "inX"])):
                    uppers[index] = len(operands)
                    tie = int(operand.constraint) if operand.constraint.isdecimal() else -1
                    constraint = operand.constraint
                    upper = str(uppers[tie]) if tie in uppers else constraint.replace("A", "d")
                    operands[index] = operand.as_word(constraint.replace("A", "a"), self.word)
                    if tie < 0 or tie in uppers:
                        operands.append(operand.as_word(upper, self.word))
                        operands[-1].is_upper_half = True
                    if argument is not None:
                        value.args[position], high = self.split(argument)
                        value.args += [high] * (tie < 0 or tie in uppers)
            position += has_argument
        value.detail = statement = old.copy()
        statement.operands = operands

    def asm_result(self, result: Value) -> tuple[Value, Value]:
        statement = result.args[0]
        low = self.build.result(statement, result.number, self.word)
        upper = self.upper_operands[statement][result.number]
        return low, self.build.result(statement, upper, self.word)

    def split(self, value: Value) -> tuple[Value, Value]:
        value = resolve(value)
        if value.op == ops.CONST:
            return self.constant(value.number), self.constant(value.number >> self.bits)
        if value.op == ops.UNDEF:
            return self.constant(0), self.constant(0)
        return self.halves[value]

    def constant(self, number: int) -> Value:
        return self.build.constant(self.word, number)

    def any_bit(self, value: Value) -> Value:
        if value.type is not self.wide:
            return value
        low, high = self.split(value)
        return self.build.binary(ops.OR, low, high)

    def carry(self, op: i64, a: Value, b: Value) -> Value:
        return self.build.resize(self.build.test(op, a, b), self.word, False)

    def narrow_result(self, value: Value) -> Value | None:
        build, op, args = self.build, value.op, value.args
        if op == ops.SELECT:
            return build.select(self.any_bit(args[0]), args[1], args[2])
        low, high = self.split(args[1 if op == ops.STORE else 0])
        if op == ops.STORE:
            build.store(args[0], value.number, low, value.access)
            build.store(args[0], value.number + self.word.size, high, value.access)
            return None
        if op == ops.TRUNC:
            return build.resize(low, value.type, False)
        if op == ops.BITCAST:
            return self.reinterpret(low, high, value.type)
        other_low, other_high = self.split(args[1])
        if op == ops.EQ or op == ops.NE:
            low = build.binary(ops.XOR, low, other_low)
            high = build.binary(ops.XOR, high, other_high)
            return build.with_constant(op, build.binary(ops.OR, low, high), 0)
        unsigned = ops.as_unsigned(op)
        by_low, by_high = build.test(unsigned, low, other_low), build.test(op, high, other_high)
        return build.select(build.test(ops.EQ, high, other_high), by_low, by_high)

    def reinterpret(self, low: Value, high: Value, type: Type) -> Value:
        build = self.build
        memory, access = build.function.new_slot(type.size, type.size), Access(self.word.size)
        build.store(memory, 0, low, access)
        build.store(memory, self.word.size, high, access)
        return build.load(type, memory, 0, access)

    def load(self, address: Value, displacement: int, access: Access) -> tuple[Value, Value]:
        low = self.build.load(self.word, address, displacement, access)
        return low, self.build.load(self.word, address, displacement + self.word.size, access)

    def wide_result(self, value: Value) -> tuple[Value, Value]:
        build, op, args = self.build, value.op, value.args
        if op == ops.LOAD:
            return self.load(args[0], value.number, value.access)
        if op == ops.BITCAST:
            memory = build.function.new_slot(self.wide.size, self.wide.size)
            build.store(memory, 0, args[0], Access(self.word.size))
            return self.load(memory, 0, Access(self.word.size))
        if op == ops.SEXT or op == ops.ZEXT:
            low = build.resize(args[0], self.word, op == ops.SEXT)
            sign = build.with_constant(ops.ASHR, low, self.bits - 1)
            return low, sign if op == ops.SEXT else self.constant(0)
        if op == ops.SELECT:
            condition = self.any_bit(args[0])
            return self.choose(condition, self.split(args[1]), self.split(args[2]))
        low, high = self.split(args[0])
        if len(args) == 1:
            return self.unary(op, low, high)
        if ops.has(op, ops.SHIFT):
            return self.shift(op, low, high, args[1])
        other_low, other_high = self.split(args[1])
        if op == ops.MUL:
            return self.multiply(low, high, other_low, other_high)
        return self.binary(op, low, high, other_low, other_high)

    def choose(
        self, condition: Value, first: tuple[Value, Value], second: tuple[Value, Value]
    ) -> tuple[Value, Value]:
        low = self.build.select(condition, first[0], second[0])
        return low, self.build.select(condition, first[1], second[1])

    def binary(
        self, op: i64, a: Value, a_high: Value, b: Value, b_high: Value
    ) -> tuple[Value, Value]:
        build = self.build
        low, high = build.binary(op, a, b), build.binary(op, a_high, b_high)
        if op == ops.ADD:
            high = build.binary(op, high, self.carry(ops.ULT, low, a))
        elif op == ops.SUB:
            high = build.binary(op, high, self.carry(ops.ULT, a, b))
        return low, high

    def multiply(self, a: Value, a_high: Value, b: Value, b_high: Value) -> tuple[Value, Value]:
        build = self.build
        low = self.low_product = build.binary(ops.MUL, a, b)
        if self.is_sign_of(a_high, a) and self.is_sign_of(b_high, b):
            return low, build.binary(ops.SMUL_HIGH, a, b)
        high = build.binary(ops.UMUL_HIGH, a, b)  # next to `low`, as one instruction may give both
        cross = build.binary(
            ops.ADD, build.binary(ops.MUL, a, b_high), build.binary(ops.MUL, a_high, b)
        )
        return low, build.binary(ops.ADD, high, cross)

    def is_sign_of(self, high: Value, low: Value) -> bool:
        return (
            high.op == ops.ASHR and high.args[0] is low and high.args[1].is_constant(self.bits - 1)
        )

    def unary(self, op: i64, low: Value, high: Value) -> tuple[Value, Value]:
        build, zero = self.build, self.constant(0)
        if op == ops.NEG:
            return self.binary(ops.SUB, zero, zero, low, high)
        if op == ops.NOT:
            return build.unary(op, low), build.unary(op, high)
        if op == ops.BSWAP:
            return build.unary(op, high), build.unary(op, low)
        near, far = (high, low) if op == ops.CLZ else (low, high)
        beyond = build.with_constant(ops.ADD, build.unary(op, far), self.bits)
        return build.select(near, build.unary(op, near), beyond), zero

    def shift(self, op: i64, low: Value, high: Value, count: Value) -> tuple[Value, Value]:
        """Shift by the count modulo a word, then move a whole half over if the count says so."""
        build = self.build
        near = build.with_constant(ops.AND, count, self.bits - 1)
        # The bits that cross are shifted in two steps, so that neither is by a whole word.
        rest = build.with_constant(ops.XOR, near, self.bits - 1)
        is_far = build.with_constant(ops.AND, count, self.bits)
        if op == ops.SHL:
            crossing = build.binary(ops.LSHR, build.with_constant(ops.LSHR, low, 1), rest)
            low = build.binary(op, low, near)
            high = build.binary(ops.OR, build.binary(op, high, near), crossing)
            return self.choose(is_far, (self.constant(0), low), (low, high))
        crossing = build.binary(ops.SHL, build.with_constant(ops.SHL, high, 1), rest)
        fill = build.with_constant(op, high, self.bits - 1) if op == ops.ASHR else self.constant(0)
        low = build.binary(ops.OR, build.binary(ops.LSHR, low, near), crossing)
        high = build.binary(op, high, near)
        return self.choose(is_far, (high, fill), (low, high))
