"""Atomic operations. Values come and go through temporaries, which the optimiser removes.

An object that is too large or too loosely aligned for the processor is left to libatomic.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import details, ops
from ourocc.ir import types as ir
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED, Access
from ourocc.ir.values import Value
from ourocc.lower import expressions, places, storage
from ourocc.lower.float_state import restore_float_state, save_float_state
from ourocc.lower.state import Lowering, Place
from ourocc.tree import types as ty
from ourocc.tree.nodes import NEVER_LOCKS, Expression, IntegerConstant, Intrinsic
from ourocc.tree.types import Type

_MODIFICATIONS: Final = {
    "add": ops.ADD,
    "and": ops.AND,
    "nand": ops.NOT,
    "or": ops.OR,
    "sub": ops.SUB,
    "xor": ops.XOR,
}


def _word_of(place: Place) -> ir.Type | None:
    size = place.type.size
    is_aligned = place.type.is_real or place.type.kind == ty.POINTER or place.type.alignment >= size
    is_word = size in (1, 2, 4, 8) and is_aligned
    return ir.integer_of_size(size) if is_word or place.never_locks else None


def _is_inline(f: Lowering, op: i64, word: ir.Type, place: Place) -> bool:
    widest = f.types.layout.widest_exchange
    if op == ops.LOAD or op == ops.STORE or op == ops.EXCHANGE:
        widest = max(widest, 4)  # even the 386 has these
    return place.never_locks or (f.language.inline_atomics and word.size <= widest)


def _access(f: Lowering, place: Place, order: i64) -> Access:
    return f.representations.access(place.type.size, 0, 0, 0, place.type.qualifiers, order)


def _bits(f: Lowering, place: Place, word: ir.Type) -> Value:
    return f.build.load(word, f.address(place), 0, UNALIGNED)


def _by_library(f: Lowering, name: str, places: list[Place], orders: list[int]) -> Value:
    arguments = [f.word(places[0].type.size)] + [f.address(place) for place in places]
    arguments += [f.integer(order - 1) for order in orders]
    return storage.call_library(f, name, ir.I8 if len(orders) == 2 else ir.VOID, arguments)


def _operate(
    f: Lowering,
    op: i64,
    word: ir.Type,
    place: Place,
    operands: list[Value],
    order: i64,
    how: i64 = ops.NONE,
) -> Value:
    """An atomic load, store, exchange or modification of one word."""
    result, arguments = ir.VOID if op == ops.STORE else word, [f.address(place), *operands]
    if _is_inline(f, op, word, place):
        return f.build.emit(op, result, arguments, how, _access(f, place, order))
    name = f"fetch_{'nand' if how == ops.NOT else ops.NAMES[how]}" if how else ops.NAMES[op]
    arguments.append(f.integer(order - 1))
    return storage.call_library(f, f"__atomic_{name}_{word.size}", result, arguments)


def atomic_load(f: Lowering, place: Place, order: i64) -> Place:
    result, word = f.temporary(place.type), _word_of(place)
    if word is None:
        _by_library(f, "__atomic_load", [place, result], [order])
    else:
        bits = _operate(f, ops.LOAD, word, place, [], order)
        f.build.store(f.address(result), 0, bits, UNALIGNED)
    return result


def atomic_store(f: Lowering, place: Place, source: Place, order: i64) -> None:
    word = _word_of(place)
    if word is None:
        _by_library(f, "__atomic_store", [place, source], [order])
    else:
        _operate(f, ops.STORE, word, place, [_bits(f, source, word)], order)


def _exchange(f: Lowering, place: Place, source: Place, order: i64) -> Place:
    result, word = f.temporary(place.type), _word_of(place)
    if word is None:
        _by_library(f, "__atomic_exchange", [place, source, result], [order])
    else:
        old = _operate(f, ops.EXCHANGE, word, place, [_bits(f, source, word)], order)
        f.build.store(f.address(result), 0, old, UNALIGNED)
    return result


def compare_exchange(
    f: Lowering, place: Place, expected: Place, desired: Place, order: int, on_failure: int
) -> Value:
    """An i8 that says whether it did. If not, `expected` gets what was found."""
    b, word = f.build, _word_of(place)
    orders = [max(order, on_failure), on_failure]
    if word is None:
        return _by_library(f, "__atomic_compare_exchange", [place, expected, desired], orders)
    if not _is_inline(f, ops.COMPARE_EXCHANGE, word, place):
        arguments = [f.address(place), f.address(expected), _bits(f, desired, word)]
        arguments += [f.integer(each - 1) for each in orders]
        return storage.call_library(f, f"__atomic_compare_exchange_{word.size}", ir.I8, arguments)
    operands = [f.address(place), _bits(f, expected, word), _bits(f, desired, word)]
    found = b.emit(
        ops.COMPARE_EXCHANGE, word, operands, 0, _access(f, place, max(order, on_failure))
    )
    succeeded = b.test(ops.EQ, found, operands[1])
    failure, done = f.new_block(), f.new_block()
    b.branch(succeeded, done, failure)
    b.enter(failure)
    b.store(f.address(expected), 0, found, UNALIGNED)
    b.jump(done)
    b.enter(done)
    return b.resize(succeeded, ir.I8, False)


def _modified(b: Builder, operation: i64, old: Value, operand: Value) -> Value:
    if operation == ops.NOT:
        return b.unary(ops.NOT, b.binary(ops.AND, old, operand))
    return b.binary(operation, old, operand)


@final
class Retry:
    """A compare-and-exchange loop. Between its making and `finish`, compute `new` from `old`."""

    def __init__(self, f: Lowering, place: Place, order: i64, is_floating: bool = False) -> None:
        self.place = place
        self.order = order
        self.old = atomic_load(f, place, order if order == details.SEQUENTIAL else details.RELAXED)
        self.new = f.temporary(place.type)
        # The exceptions that a failed attempt raises must not be seen.
        self.float_state = save_float_state(f) if is_floating else None
        self.head = f.new_block()
        f.build.jump(self.head)
        f.build.enter(self.head)

    def finish(self, f: Lowering) -> None:
        b, done, failed = f.build, f.new_block(), f.new_block()
        has_won = compare_exchange(f, self.place, self.old, self.new, self.order, details.RELAXED)
        b.branch(has_won, done, failed)
        b.enter(failed)
        if self.float_state is not None:
            restore_float_state(f, self.float_state)
        b.jump(self.head)
        b.enter(done)


def fetch_and_modify(
    f: Lowering, place: Place, operation: i64, operand: Value, order: i64, gives_old: bool
) -> Value:
    b = f.build
    if _word_of(place) is None:
        retry = Retry(f, place, order)
        storage.store(f, retry.new, _modified(b, operation, storage.load(f, retry.old), operand))
        retry.finish(f)
        return storage.load(f, retry.old if gives_old else retry.new)
    old = _operate(f, ops.FETCH_AND_MODIFY, operand.type, place, [operand], order, operation)
    return old if gives_old else _modified(b, operation, old, operand)


def _order(f: Lowering, node: Expression) -> i64:
    """One that is not a constant here gets the strongest."""
    value = expressions.scalar(f, node)
    model = value.number & 0xFFFF if value.op == ops.CONST else 5
    return model + 1 if model <= 5 else details.SEQUENTIAL


def atomic_intrinsic(f: Lowering, node: Intrinsic) -> Place | None:
    """Where its result is, if it has one."""
    b, name, arguments = f.build, node.name, node.arguments
    if name.endswith("_fence"):
        order = _order(f, arguments[0])
        if order != details.RELAXED:
            fence = b.emit(
                ops.FENCE, ir.VOID, [], 0, f.representations.access(1, 0, 0, 0, 0, order)
            )
            fence.flags = ops.SIGNAL_ONLY if name == "atomic_signal_fence" else 0
        return None
    if name == "atomic_is_lock_free":
        operands = [expressions.scalar(f, argument) for argument in arguments]
        return _holding(f, node.type, storage.call_library(f, "__" + name, ir.I8, operands))
    type = arguments[0].type.base
    place = Place(type, expressions.scalar(f, arguments[0]), type.alignment)
    last = arguments[-1]
    place.never_locks = isinstance(last, IntegerConstant) and last.value & NEVER_LOCKS != 0
    if name == "atomic_load":
        order = _order(f, arguments[1])
        return atomic_load(f, place, order if order <= details.ACQUIRE else details.SEQUENTIAL)
    source = places.snapshot(f, arguments[-2])
    if name == "atomic_compare_exchange":
        expected = Place(type, expressions.scalar(f, arguments[1]), 1)
        order, on_failure = _order(f, arguments[-1]), _order(f, arguments[2])
        if order == details.RELEASE and on_failure != details.RELAXED:
            order = details.ACQUIRE_RELEASE
        return _holding(
            f, node.type, compare_exchange(f, place, expected, source, order, on_failure)
        )
    order = _order(f, arguments[-1])
    if name == "atomic_store":
        atomic_store(
            f,
            place,
            source,
            order if order in (details.RELAXED, details.RELEASE) else details.SEQUENTIAL,
        )
        return None
    if name == "atomic_exchange":
        return _exchange(f, place, source, order)
    _, first, second = name.split("_")
    operation = _MODIFICATIONS[second if first == "fetch" else first]
    return _holding(
        f,
        node.type,
        fetch_and_modify(f, place, operation, storage.load(f, source), order, first == "fetch"),
    )


def _holding(f: Lowering, type: Type, value: Value) -> Place:
    place = f.temporary(type)
    storage.store(f, place, value)
    return place
