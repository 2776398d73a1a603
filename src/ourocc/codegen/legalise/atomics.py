"""Atomic operations, by compare-and-exchange or by the runtime."""

from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import LIKELY, RELAXED, Access
from ourocc.ir.library import call_library
from ourocc.ir.types import I32, VOID, Type, integer_of_size
from ourocc.ir.values import Value, datum_of


def expand(build: Builder, value: Value, target: Target) -> Value | None:
    if value.op == ops.FETCH_AND_MODIFY:
        return _retry_until_exchanged(build, value, value.args[0])
    type, word = datum_of(value).type, target.word
    bits = integer_of_size(type.size)
    address = value.args[0]
    if value.op == ops.LOAD or value.op == ops.STORE:
        address = build.offset(address, value.number)
    operands = [build.convert(ops.BITCAST, operand, bits) for operand in value.args[1:]]
    if type is bits and bits.size < 4:
        if value.op == ops.EXCHANGE:
            return _retry_until_exchanged(build, value, address)
        return _exchange_within_word(build, value)
    if bits.size <= word.size:
        result = VOID if value.op == ops.STORE else bits
        old = build.emit(value.op, result, [address, *operands], 0, value.access)
    elif not target.exchanges_pairs:
        old = _by_runtime(build, value, address, operands, bits)
    elif value.op == ops.LOAD:
        zero = build.constant(bits, 0)
        old = build.emit(ops.COMPARE_EXCHANGE, bits, [address, zero, zero], 0, value.access)
    else:
        old = _retry_until_exchanged(build, value, address)
    return None if value.op == ops.STORE else build.convert(ops.BITCAST, old, type)


def _by_runtime(
    build: Builder, value: Value, address: Value, operands: list[Value], type: Type
) -> Value:
    order = build.constant(I32, value.access.order - RELAXED)
    if value.op != ops.COMPARE_EXCHANGE:
        name = f"__atomic_{ops.NAMES[value.op]}_{type.size}"
        result = VOID if value.op == ops.STORE else type
        return call_library(build, name, result, [address, *operands, order])
    expected = build.function.new_slot(type.size, type.size)
    access = Access(type.size)
    build.store(expected, 0, operands[0], access)
    arguments = [address, expected, operands[1], order, order]
    call_library(build, f"__atomic_compare_exchange_{type.size}", I32, arguments)
    return build.load(type, expected, 0, access)


def _retry_until_exchanged(build: Builder, value: Value, address: Value) -> Value:
    function, operand, access = build.function, value.args[1], value.access
    # The first guess may be torn, since the exchange checks it.
    guess = Access(access.alignment, volatile=True, space=access.space)
    first = build.load(operand.type, address, 0, guess)
    attempt, done = function.new_block(), function.new_block()
    build.jump(attempt)
    build.enter(attempt)
    old = function.new_phi(attempt, operand.type, [first])
    if value.op != ops.FETCH_AND_MODIFY:
        new = operand
    elif value.number == ops.NOT:
        new = build.unary(ops.NOT, build.binary(ops.AND, old, operand))
    else:
        new = build.binary(value.number, old, operand)
    found = build.emit(ops.COMPARE_EXCHANGE, operand.type, [address, old, new], 0, access)
    old.args.append(found)
    build.branch(build.test(ops.EQ, found, old), done, attempt, LIKELY)
    build.enter(done)
    return old


def _exchange_within_word(build: Builder, value: Value) -> Value:
    """A narrow compare-and-exchange, on the aligned 32 bits around it. It tries again if only
    the neighbouring bytes were not as expected.
    """
    function, type = build.function, value.type
    address = build.with_constant(ops.AND, value.args[0], -4)
    byte = build.with_constant(ops.AND, build.resize(value.args[0], I32, False), 3)
    shift = build.with_constant(ops.SHL, byte, 3)
    others = build.unary(ops.NOT, build.binary(ops.SHL, build.constant(I32, type.mask), shift))
    expected, desired = [
        build.binary(ops.SHL, build.resize(each, I32, False), shift) for each in value.args[1:]
    ]
    first = build.binary(ops.AND, build.load(I32, address, 0, Access(4, order=RELAXED)), others)
    attempt, done = function.new_block(), function.new_block()
    build.jump(attempt)
    build.enter(attempt)
    around = function.new_phi(attempt, I32, [first])
    words = [build.binary(ops.OR, around, each) for each in (expected, desired)]
    access = Access(4, volatile=value.access.volatile, order=value.access.order)
    found = build.emit(ops.COMPARE_EXCHANGE, I32, [address, *words], 0, access)
    around.args.append(build.binary(ops.AND, found, others))
    build.branch(build.test(ops.EQ, around.args[1], around), done, attempt, LIKELY)
    build.enter(done)
    return build.resize(build.binary(ops.LSHR, found, shift), type, False)
