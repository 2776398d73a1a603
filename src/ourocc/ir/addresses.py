"""What an address points into."""

from ourocc.ir import ops
from ourocc.ir.linkage import may_be_null
from ourocc.ir.symbols import CODE_LABEL, MAY_BE_NULL, STRING_LITERAL, WEAK
from ourocc.ir.values import Value


def split_address(pointer: Value) -> tuple[Value, int]:
    """A pointer, and a constant that is added to it."""
    if pointer.op == ops.OFFSET and pointer.args[1].op == ops.CONST:
        return pointer.args[0], pointer.args[1].number
    return pointer, 0


def origin_of(pointer: Value) -> Value:
    """The pointer that this one is an offset from, and so shares an object with."""
    while pointer.op == ops.OFFSET:
        pointer = pointer.args[0]
    return leaf_behind(pointer)


def leaf_behind(pointer: Value) -> Value:
    """For the address of some thread's copy of a variable, that variable; else `pointer`."""
    return pointer.args[0] if pointer.op == ops.MATERIALIZE else pointer


def is_never_null(pointer: Value) -> bool:
    base, offset = split_address(pointer)
    base = leaf_behind(base)
    is_object = base.op == ops.SLOT or (
        base.op == ops.GLOBAL and not may_be_null(base.symbol) and not base.symbol.has(MAY_BE_NULL)
    )
    return is_object and 0 <= offset <= size_of_object(base)


def size_of_object(base: Value) -> int:
    """0 where it is not known."""
    if base.op == ops.SLOT:
        return base.slot.size
    return base.symbol.size if base.op == ops.GLOBAL else 0


def are_distinct_objects(a: Value, a_offset: int, b: Value, b_offset: int) -> bool:
    """Whether two addresses are sure to differ, as each lies inside an object of its own."""
    return a is not b and _is_own_object(a, a_offset) and _is_own_object(b, b_offset)


def _is_own_object(base: Value, offset: int) -> bool:
    if base.op == ops.GLOBAL:
        symbol = base.symbol
        is_shared = symbol.may_be_another() or symbol.has(STRING_LITERAL | CODE_LABEL)
        if is_shared or symbol.linkage == WEAK or not symbol.is_defined():
            return False
        if symbol.is_function:
            return offset == 0
    return 0 <= offset < size_of_object(base)
