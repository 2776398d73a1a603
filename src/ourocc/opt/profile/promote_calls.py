"""Indirect-call promotion: tests for the callee that a profile makes likely, and calls it by name.

    y = call p(x)    ->    branch p == @f, a, b; a: call @f(x); b: call p(x)

The test makes the two calls the same, whatever the profile says. The direct one can be inlined.
"""

from typing import Final, final

from ourocc.analysis.hotness import is_hot
from ourocc.ir import ops, symbols
from ourocc.ir.cfg import order_blocks
from ourocc.ir.details import CallSite
from ourocc.ir.linkage import is_final
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.types import VOID
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context
from ourocc.opt.inline import signatures_agree

_LEAST_SHARE: Final = 0.4  # of the calls that the tests before it have let through
_MOST_TESTS: Final = 2
# A call by name to one of these has rules of its own, or could gain nothing.
_UNSUITABLE: Final = (
    symbols.ALWAYS_INLINE | symbols.RETURNS_TWICE | symbols.NEVER_INLINE | symbols.INLINE_ONLY
)


def promote_calls(function: Function, context: Context) -> bool:
    known = context.others.by_profile_id
    if not known:
        known.update({each.symbol.profile_id: each for each in function.module.functions()})
    promoter = _Promoter(function, known)
    for block in function.blocks:
        for value in block.body:
            if value.op == ops.CALL and value.site.targets and is_hot(function, block):
                promoter.choose(value, value.site.targets)
    if not promoter.run():
        return False
    order_blocks(function)
    return True


@final
class _Promoter(Rewriter):
    def __init__(self, function: Function, known: dict[int, Function]) -> None:
        super().__init__(function)
        self.known = known
        self.chosen: dict[Value, list[tuple[Function, list[int]]]] = {}  # with each test's weights

    def choose(self, call: Value, targets: list[tuple[int, int]]) -> None:
        rest = sum([count for _, count in targets])
        tests: list[tuple[Function, list[int]]] = []
        for identity, count in targets:
            callee = self.known.get(identity) if identity else None
            is_likely = count > 0 and count >= _LEAST_SHARE * rest and len(tests) < _MOST_TESTS
            if callee is not None and is_likely and _suits(call, callee):
                rest -= count
                tests.append((callee, [count, rest]))
        if tests:
            self.chosen[call] = tests

    def concerns(self, value: Value) -> bool:
        return value in self.chosen

    def rewrite(self, value: Value) -> Value | None:
        build, function = self.build, self.function
        join = function.new_block()
        results: list[Value] = []
        for callee, weights in self.chosen[value]:
            address = build.address_of(callee.symbol)
            direct, other = function.new_block(), function.new_block()
            build.branch(build.test(ops.EQ, value.args[0], address), direct, other, weights)
            build.enter(direct)
            results.append(self.call_like(value, address))
            build.jump(join)
            build.enter(other)
        results.append(self.call_like(value, value.args[0]))
        build.jump(join)
        build.enter(join)
        return None if value.type is VOID else function.new_phi(join, value.type, results)

    def call_like(self, call: Value, callee: Value) -> Value:
        site = CallSite(call.site.signature, call.site.scope, call.site.traits)
        return self.build.emit(ops.CALL, call.type, [callee, *call.args[1:]], call.number, site)


def _suits(call: Value, callee: Function) -> bool:
    symbol, site = callee.symbol, call.site
    if call.args[0].op == ops.GLOBAL or site.forwards_variadic:
        return False
    if site.traits & (symbols.CAUGHT | symbols.MUST_TAIL):
        return False
    if symbol.has(_UNSUITABLE) or not signatures_agree(site.signature, callee.signature):
        return False
    return is_final(symbol, callee.module.options_of(symbol).settings)
