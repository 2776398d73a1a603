"""Rules and legalising keep the value of an expression, for random expressions and inputs."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ourocc.codegen.legalise.division import divide_by_constant
from ourocc.codegen.legalise.wide import split_wide_integers
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Signature, scalar_shape
from ourocc.ir.evaluate import evaluate_binary, evaluate_unary
from ourocc.ir.symbols import EXTERNAL, Module
from ourocc.ir.types import I8, I16, I32, I64
from ourocc.ir.values import Function
from ourocc.ir.verifier import MalformedIR, verify

TYPES = [I8, I16, I32, I64]
RING = [ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR]
DIVISIONS = [ops.SDIV, ops.UDIV, ops.SREM, ops.UREM]


def new_builder(parameters, result, pointer=I64):
    module = Module(pointer)
    signature = Signature(scalar_shape(result), [scalar_shape(type) for type in parameters])
    return Builder(Function(module, module.declare("f", True, EXTERNAL), signature))


def run(value, inputs):
    """None where the result is undefined."""
    if value.op in (ops.CONST, ops.PARAM):
        return value.number if value.op == ops.CONST else inputs[value.number]
    args = [run(argument, inputs) for argument in value.args]
    if None in args:
        return None
    if value.op == ops.SELECT:
        return args[1] if args[0] else args[2]
    if len(args) == 1:
        result = evaluate_unary(value.op, value.type, value.args[0].type, args[0])
    else:
        result = evaluate_binary(value.op, value.args[0].type, *args)
    return None if result is None else value.type.wrap(result)


def number(chance, type):
    power = 1 << chance.randrange(type.bits)
    choices = [0, 1, -1, 2, 255, power, power - 1, -power, chance.getrandbits(type.bits)]
    return type.wrap(chance.choice(choices))


def expression(chance, build, make, type, depth, binary):
    """A random tree, each node built by `make`. Nodes are reused, as rules look for twins."""
    made = {each: [] for each in TYPES}

    def grow(type, depth):
        kind = chance.randrange(10)
        if depth == 0 or kind == 0:
            sources = [p for p in build.function.parameters if p.type.size >= type.size]
            source = chance.choice(sources or build.function.parameters)
            if chance.random() < 0.35:
                return build.constant(type, number(chance, type))
            if made[type] and chance.random() < 0.4:
                return chance.choice(made[type])
            return resize(source, type)
        if kind <= 3:
            value = make(chance.choice(binary), type, [grow(type, depth - 1), operand(type, depth)])
        elif kind <= 5:
            count = build.constant(I32, chance.randrange(type.bits))
            if chance.random() < 0.3:
                count = make(ops.AND, I32, [grow(I32, 0), build.constant(I32, type.bits - 1)])
            value = make(
                chance.choice([ops.SHL, ops.LSHR, ops.ASHR]), type, [grow(type, depth - 1), count]
            )
        elif kind == 6:
            value = resize(grow(chance.choice(TYPES), depth - 1), type)
        elif kind == 7:
            other = chance.choice(TYPES)
            operands = [grow(other, depth - 1), operand(other, depth)]
            value = resize(make(chance.randint(ops.EQ, ops.ULE), I32, operands), type)
        elif kind == 8:
            value = make(
                ops.SELECT, type, [grow(I32, depth - 1), operand(type, depth), operand(type, depth)]
            )
        else:
            value = make(chance.choice([ops.NEG, ops.NOT]), type, [grow(type, depth - 1)])
        made[type].append(value)
        return value

    def operand(type, depth):
        is_constant = chance.random() < 0.5
        return build.constant(type, number(chance, type)) if is_constant else grow(type, depth - 1)

    def resize(value, type):
        extension = chance.choice([ops.SEXT, ops.ZEXT])
        if value.type is type:
            return value
        return make(extension if type.size > value.type.size else ops.TRUNC, type, [value])

    return grow(type, depth)


@pytest.mark.parametrize("batch", range(4))
def test_rules_keep_the_value(batch):
    for seed in range(batch * 1500, (batch + 1) * 1500):
        build = new_builder(TYPES * 2, I64)
        plain, simplified = (
            expression(random.Random(seed), build, make, TYPES[seed % 4], 4, RING * 2 + DIVISIONS)
            for make in (build.emit, build.compute)
        )
        chance = random.Random(seed)
        for _ in range(4):
            inputs = [number(chance, type) for type in TYPES * 2]
            assert run(plain, inputs) in (None, run(simplified, inputs)), (seed, inputs)


def test_halves_give_what_the_wide_integer_does():
    for seed in range(1500):
        build = new_builder([I32, I32], I32, I32)
        chance = random.Random(seed)
        wide = expression(chance, build, build.emit, I64, 4, RING)
        half = build.emit(ops.LSHR, I64, [wide, build.constant(I32, 32 * (seed % 2))])
        build.return_(build.emit(ops.TRUNC, I32, [half]))
        returned = build.function.entry.terminator.args
        inputs = [[number(chance, I32), number(chance, I32)] for _ in range(4)]
        expected = [run(returned[0], each) for each in inputs]
        split_wide_integers(build.function, I32)
        assert all(value.type is not I64 for value in build.function.entry.body)
        assert [run(returned[0], each) for each in inputs] == expected, seed


@pytest.mark.parametrize("type, pointer", [(I32, I32), (I32, I64), (I64, I64)])
@pytest.mark.parametrize("op", DIVISIONS)
@given(st.data())
def test_division_by_a_constant(type, pointer, op, data):
    numbers = st.integers(type.smallest, type.largest)
    divisor = data.draw(numbers.filter(lambda n: abs(n) > 1))
    build = new_builder([type], type, pointer)
    result = divide_by_constant(build, op, build.function.parameters[0], divisor)
    multiple = data.draw(numbers) // divisor * divisor
    for dividend in (type.smallest, type.largest, -1, type.wrap(multiple), type.wrap(multiple - 1)):
        assert run(result, [dividend]) == type.wrap(evaluate_binary(op, type, dividend, divisor))


def test_the_verifier_finds_a_use_that_its_definition_does_not_dominate():
    build = new_builder([I32], I32)
    arm, join = build.function.new_block(), build.function.new_block()
    build.branch(build.function.parameters[0], arm, join)
    build.enter(arm)
    negated = build.unary(ops.NEG, build.function.parameters[0])
    build.jump(join)
    build.enter(join)
    build.return_(negated)
    with pytest.raises(MalformedIR, match="does not dominate"):
        verify(build.function)


def test_the_verifier_finds_mixed_types():
    build = new_builder([I32, I64], I32)
    build.return_(build.emit(ops.ADD, I32, build.function.parameters))
    with pytest.raises(MalformedIR, match="types are wrong"):
        verify(build.function)
