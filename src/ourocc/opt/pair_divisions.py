"""Takes a remainder from its quotient, where both are wanted, so that one division does for two.

    r = srem a, b; q = sdiv a, b    ->    q = sdiv a, b; r = a - q * b

The two are undefined for the same operands, so the quotient may be found where either first was.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context

_QUOTIENT_OF: Final = {
    ops.SDIV: ops.SDIV,
    ops.SREM: ops.SDIV,
    ops.UDIV: ops.UDIV,
    ops.UREM: ops.UDIV,
}


def pair_divisions(function: Function, context: Context) -> bool:
    latest: dict[tuple[i64, Value, Value], Value] = {}
    leaders: dict[Value, Value] = {}  # the earlier of a pair, for both
    for block in function.blocks:
        for value in block.body:
            if value.has(ops.DIVISION) and value.type.is_integer:
                key = _QUOTIENT_OF[value.op], value.args[0], value.args[1]
                earlier = latest.get(key)
                if earlier is not None and earlier.home.dominates(block):
                    leaders[earlier] = leaders[value] = earlier
                else:
                    latest[key] = value
    return bool(leaders) and _Pairing(function, leaders).run()


@final
class _Pairing(Rewriter):
    def __init__(self, function: Function, leaders: dict[Value, Value]) -> None:
        super().__init__(function)
        self.leaders = leaders
        self.quotients: dict[Value, Value] = {}

    def concerns(self, value: Value) -> bool:
        return value in self.leaders

    def rewrite(self, value: Value) -> Value | None:
        build, (a, b), op = self.build, value.args, _QUOTIENT_OF[value.op]
        if self.leaders[value] is value:
            self.quotients[value] = build.binary(op, a, b)
        quotient = self.quotients[self.leaders[value]]
        if value.op == op:
            return quotient
        return build.binary(ops.SUB, a, build.binary(ops.MUL, quotient, b))
