"""Escape analysis: which slots can be reached only through their own addresses."""

from ourocc.ir import analyses, ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Function, Value


def find_escapes(function: Function) -> None:
    """A slot escapes if its address is used for anything but reaching it or comparing."""
    function.known |= analyses.ESCAPES
    for address in function.slots:
        address.slot.escapes = function.returns_twice
    if not function.slots:
        return
    for block in function.blocks:
        for value in block.phis:
            _escape_from(value, 0)
        for value in block.body:
            op = value.op
            if (op == ops.LOAD or op == ops.STORE) and value.access.order != 0:
                _escape_from(value, 0)  # an atomic access is taken to touch whatever has escaped
            elif op == ops.STORE or op == ops.OFFSET or op == ops.FILL:
                _escape_from(value, 1)
            elif op != ops.LOAD and op != ops.COPY and not ops.is_comparison(op):
                _escape_from(value, 0)
        _escape_from(block.terminator, 0)


def _escape_from(user: Value, first: int) -> None:
    args = user.args
    for index in range(first, len(args)):
        if args[index].op == ops.SLOT or args[index].op == ops.OFFSET:
            origin = origin_of(args[index])
            if origin.op == ops.SLOT:
                origin.slot.escapes = True
