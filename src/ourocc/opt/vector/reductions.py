"""Results that a loop gathers in a way that can be done in any order.

    total = c ? total + a : total - b    ->    total += c ? a : -b

That holds of integers, whose low bits alone are kept, and of floats if the options allow it.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.floats import format_of
from ourocc.base.language import Language
from ourocc.ir import ops
from ourocc.ir.types import Type
from ourocc.ir.values import Value
from ourocc.opt.vector.expressions import Expressions

_NEGATIONS: Final = {ops.SUB: ops.NEG, ops.FSUB: ops.FNEG}
_GATHERINGS: Final = {ops.SUB: ops.ADD, ops.FSUB: ops.FADD}


def identity(op: i64, type: Type) -> int:
    if type.is_float:
        format = format_of(type.bits)
        if ops.has(op, ops.EXTREMUM):
            return format.negate(format.infinity) if ops.is_maximum(op) else format.infinity
        return format.round(1) if op == ops.FMUL else 0
    if op == ops.SMIN or op == ops.SMAX:
        return type.largest if op == ops.SMIN else type.smallest
    return -1 if op == ops.AND or op == ops.UMIN else int(op == ops.MUL)


@final
class Reduction:
    """Each trip combines the phi, by `op`, with all the `terms`. With no `op`, it is none."""

    def __init__(self, phi: Value, update: Value, expressions: Expressions) -> None:
        self.phi = phi
        self.expressions = expressions
        self.dependent = {phi}
        for value in expressions.block.body:
            if any([each in self.dependent for each in value.args]):
                self.dependent.add(value)
        self.op = self.gathering(update)
        self.found: dict[Value, list[Value] | None] = {phi: []}
        self.terms = (self.terms_of(update) if self.op else None) or []
        self.op = self.op if self.terms else ops.NONE

    def gathering(self, value: Value) -> i64:
        """The first operation on the way back from `value` to the phi."""
        if value not in self.dependent or value is self.phi:
            return ops.NONE
        if value.op == ops.SELECT:
            return self.gathering(value.args[1]) or self.gathering(value.args[2])
        if value.has(ops.RESIZE):
            return self.gathering(value.args[0])
        op: i64 = _GATHERINGS.get(value.op, value.op)
        return (
            op
            if op in ops.REDUCTIONS or op in (ops.FADD, ops.FMUL, ops.FMIN, ops.FMAX)
            else ops.NONE
        )

    def is_allowed(self, language: Language) -> bool:
        if self.phi.type.is_integer:
            return True
        if ops.has(self.op, ops.EXTREMUM):
            return language.finite_math and not language.signed_zeros
        return language.may_reassociate()

    def terms_of(self, value: Value) -> list[Value] | None:
        if value not in self.found:
            is_whole = value.type is self.phi.type or (
                value.type.is_integer
                and value.type.size > self.phi.type.size
                and not ops.has(self.op, ops.EXTREMUM)
            )
            self.found[value] = self.split(value) if is_whole and value in self.dependent else None
        return self.found[value]

    def split(self, value: Value) -> list[Value] | None:
        args, make, type = value.args, self.expressions.make, self.phi.type
        if value.has(ops.RESIZE):
            return self.terms_of(args[0])
        if value.op == ops.SELECT:
            first, second = self.terms_of(args[1]), self.terms_of(args[2])
            if args[0] in self.dependent or first is None or second is None:
                return None
            return [self.expressions.choose(args[0], self.combined(first), self.combined(second))]
        if _GATHERINGS.get(value.op, value.op) != self.op:
            return None
        carried, term = args if args[0] in self.dependent or value.op in _NEGATIONS else args[::-1]
        terms = self.terms_of(carried)
        if terms is None or term in self.dependent:
            return None
        term = term if term.type is type else make(ops.TRUNC, type, [term])
        return [
            *terms,
            make(_NEGATIONS[value.op], type, [term]) if value.op in _NEGATIONS else term,
        ]

    def combined(self, terms: list[Value]) -> Value:
        expressions, type = self.expressions, self.phi.type
        total = terms[0] if terms else expressions.build.constant(type, identity(self.op, type))
        for term in terms[1:]:
            if ops.has(self.op, ops.EXTREMUM):
                total = expressions.special(self.op, type, [total, term])
            else:
                total = expressions.make(self.op, type, [total, term])
        return total
