"""Adding instructions, from a pass of your own."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from ourocc.base.floats import format_of
from ourocc.ir import ops, symbols, values
from ourocc.ir.builder import Builder
from ourocc.ir.details import SIGN_EXTENDED, UNALIGNED, CallSite, Signature, scalar_shape
from ourocc.ir.runtime_data import RuntimeData
from ourocc.ir.types import ALL_TYPES, F64, I32, Type
from ourocc.library.views import Function, Value

Operand = Value | int | float | str


def value_of(function: Function, item: Operand, like: Type | None = None) -> values.Value:
    """A number takes the type `like`, or else is an `int` or a `double`."""
    module = function._function.module
    if isinstance(item, Value):
        return values.resolve(item._value)
    if isinstance(item, str):
        text = RuntimeData(module, function._diagnostics.sources).text(item)
        return module.leaves.address_of(text)
    type = like or (F64 if isinstance(item, float) else I32)
    if type.is_float:
        bits = int.from_bytes(struct.pack("<d", item), "little")
        return module.leaves.constant(type, format_of(64).convert(bits, format_of(type.bits)))
    if not isinstance(item, int) or not type.is_integer:
        raise TypeError(f"{item!r} is not a value of type {type.name}")
    return module.leaves.constant(type, item)


class Cursor:
    """A place between two instructions. Each method adds code there, after what it added before.

    An operand is a `Value`, a number, or a `str` for the address of that text. A type is named as
    in `Value.type`, or is `ptr`.
    """

    def __init__(self, beside: Value, is_after: bool) -> None:
        value, block = beside._value, beside._value.block
        if block is None or value.has(ops.ON_ENTRY) or (value.op == ops.PHI and not is_after):
            raise ValueError(f"no code can go beside '{beside}'; see Function.at_entry")
        if is_after and value.has(ops.TERMINATOR):
            raise ValueError(f"no code can go after '{beside}'")
        following = [*block.body, block.terminator]
        index = 0 if value.op == ops.PHI else following.index(value) + is_after
        while following[index].op in (ops.RESULT, ops.CATCH):  # these belong to the one before
            index += 1
        self._function, self._next, self._position = (
            beside.function,
            following[index],
            value.position,
        )

    def call(self, name: str, *arguments: Operand, returns: str = "void") -> Value:
        """Call a function by its name. It may be variadic, as `printf` is."""
        given = [value_of(self._function, each) for each in arguments]
        shapes = [scalar_shape(each.type, SIGN_EXTENDED) for each in given]
        signature = Signature(scalar_shape(self._type(returns)), shapes, len(shapes))
        signature.has_prototype = False
        with self._building() as build:
            symbol = build.function.module.declare(name, True, symbols.EXTERNAL)
            site = CallSite(signature, None, symbols.NEVER_INLINE)
            return Value(build.call(build.address_of(symbol), given, site), self._function)

    def compute(self, operation: str, *operands: Operand) -> Value:
        """Arithmetic or a comparison, such as `compute("add", x, 1)` or `compute("eq", x, 0)`."""
        op = ops.NAMES.index(operation) if operation in ops.NAMES else ops.NONE
        is_test = ops.has(op, ops.COMPARISON | ops.FLOAT_TEST | ops.OVERFLOW_TEST)
        if not is_test and not ops.has(op, ops.INTEGER_ARITHMETIC | ops.FLOAT_ARITHMETIC):
            raise ValueError(f"'{operation}' is not arithmetic or a comparison")
        if len(operands) != ops.ARITIES[op]:
            raise TypeError(f"'{operation}' takes {ops.ARITIES[op]} operands")
        given = self._alike(operands)
        with self._building() as build:
            result = (
                build.test(op, given[0], given[1])
                if is_test
                else build.compute(op, given[0].type, given)
            )
            return Value(result, self._function)

    def select(self, condition: Value, if_nonzero: Operand, if_zero: Operand) -> Value:
        """As C's `?:`, but both operands have been worked out already."""
        first, second = self._alike((if_nonzero, if_zero))
        with self._building() as build:
            chosen = build.select(value_of(self._function, condition), first, second)
            return Value(chosen, self._function)

    def constant(self, number: int | float, type: str) -> Value:
        """A number of a type other than the one that it would be given."""
        return Value(value_of(self._function, number, self._type(type)), self._function)

    def resize(self, value: Value, type: str, is_signed: bool = True) -> Value:
        """An integer, widened or cut."""
        with self._building() as build:
            resized = build.resize(value_of(self._function, value), self._type(type), is_signed)
            return Value(resized, self._function)

    def address(self, name: str) -> Value:
        """That of a global variable, which need not be declared in this source."""
        module = self._function._function.module
        symbol = module.declare(name, False, symbols.EXTERNAL)
        return Value(module.leaves.address_of(symbol), self._function)

    def load(self, address: Value, type: str) -> Value:
        """Read memory."""
        with self._building() as build:
            loaded = build.load(self._type(type), value_of(self._function, address), 0, UNALIGNED)
            return Value(loaded, self._function)

    def store(self, address: Value, value: Operand) -> None:
        """Write memory."""
        place, datum = value_of(self._function, address), value_of(self._function, value)
        with self._building() as build:
            build.store(place, 0, datum, UNALIGNED)

    def _alike(self, operands: tuple[Operand, ...]) -> list[values.Value]:
        like = next((each._value.type for each in operands if isinstance(each, Value)), None)
        return [value_of(self._function, each, like) for each in operands]

    def _type(self, name: str) -> Type:
        types = {each.name: each for each in ALL_TYPES}
        types["ptr"] = self._function._function.module.pointer
        if name not in types:
            raise ValueError(f"the IR has no type '{name}'")
        return types[name]

    @contextmanager
    def _building(self) -> Iterator[Builder]:
        block = self._next.home
        index = [*block.body, block.terminator].index(self._next)
        block.body, rest = block.body[:index], block.body[index:]
        build = Builder(self._function._function)
        build.enter(block)
        build.position = self._position
        try:
            yield build
        finally:
            block.body += rest
