"""The order of the passes, as a table for each stage."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.opt import passes as p

# When a step is taken.
ALWAYS: Final = 0
HAS_NEW_CALLS: Final = 1  # inlining has made a call direct
HAS_MEMBER_MARKS: Final = 2
HAS_DEFERRED_BUILTINS: Final = 3
HAS_CYCLE: Final = 4
HAS_NESTED_LOOPS: Final = 5
IS_SANITISED: Final = 6  # the module is


@final
class Step:
    def __init__(
        self,
        do: p.Pass,
        then: list[Step] | None = None,
        when: i64 = ALWAYS,
        otherwise: p.Pass | None = None,
    ) -> None:
        self.do = do
        self.then = then or []  # if it changed the function
        self.when = when
        self.otherwise = otherwise  # which runs where the level or the options leave `do` out


def _simplify(gvn: Step) -> list[Step]:
    # Numbering exposes slots that were reached through pointers, or by `memcpy`.
    again = Step(p.SROA, [Step(p.GVN)])
    return [Step(p.SROA), Step(p.SIMPLIFY_CFG), gvn, again, Step(p.SIMPLIFY_CFG)]


SIMPLIFY: Final = _simplify(Step(p.GVN))
# What a builtin's answer rules out must go at every level, as it may not even link.
_FOLD: Final = _simplify(Step(p.GVN, otherwise=p.GVN))
_CLEAN_UP: Final = [Step(p.SIMPLIFY_CFG)]
_HOIST_AGAIN: Final = [*SIMPLIFY, Step(p.LICM)]

# Before the order of callees and callers is settled, since it adds calls.
MEASURED: Final = [Step(p.PROMOTE_CALLS)]
# Callees first: what makes a function smaller, and so pays wherever it is inlined. Dead code goes
# before inlining, or numbering could put a load that nothing wanted in place of a later one.
EARLY: Final = [
    Step(p.INLINE, otherwise=p.ALWAYS_INLINE),
    *SIMPLIFY,
    Step(p.INLINE, SIMPLIFY, HAS_NEW_CALLS, p.ALWAYS_INLINE),
    Step(p.INLINE, SIMPLIFY, HAS_NEW_CALLS, p.ALWAYS_INLINE),
    Step(p.DROP_CHECKS, [*SIMPLIFY, Step(p.DROP_CHECKS, SIMPLIFY)], IS_SANITISED),
    Step(p.MEMBER_SIZES, SIMPLIFY, HAS_MEMBER_MARKS),
    Step(p.RANGE_TESTS, _CLEAN_UP),  # before threading takes the pairs apart
    Step(p.JUMP_THREADING, [*SIMPLIFY, Step(p.JUMP_THREADING, SIMPLIFY)]),
    Step(p.SWITCH_TO_TABLE, SIMPLIFY),
    Step(p.TAIL_RECURSION, SIMPLIFY),
    Step(p.DSE),
    Step(p.FUNCTION_ATTRS),
]
# Callers first, so that a constant can go down a chain of calls.
INTERPROCEDURAL: Final = [Step(p.IPCP, SIMPLIFY)]
# Once nothing more will be inlined.
LATE: Final = [
    Step(p.OBJECT_SIZES, _FOLD, HAS_DEFERRED_BUILTINS),
    Step(p.IS_CONSTANT, _FOLD, HAS_DEFERRED_BUILTINS),
    Step(p.INLINE_RECURSION, SIMPLIFY),
    Step(p.SIMPLIFY_PRINTF),
    Step(p.EXPAND_LIBCALLS, SIMPLIFY),
    Step(p.EXPAND_MATH, SIMPLIFY),
    Step(p.FAST_MATH, SIMPLIFY),
    Step(p.DROP_UNREACHABLE, _CLEAN_UP),
    Step(p.LOOP_ROTATE, SIMPLIFY, HAS_CYCLE),
    Step(p.EARLY_UNROLL, [*SIMPLIFY, Step(p.EARLY_UNROLL, SIMPLIFY)], HAS_CYCLE),
    Step(p.LICM, when=HAS_CYCLE),
    Step(p.UNSWITCH, [*_HOIST_AGAIN, Step(p.UNSWITCH, _HOIST_AGAIN)], HAS_CYCLE),
    Step(p.STRENGTH_REDUCE, when=HAS_CYCLE),
    Step(p.PROMOTE, when=HAS_CYCLE),
    Step(p.GVN, when=HAS_NESTED_LOOPS),  # what was hoisted from different places may be the same
    Step(p.WIDEN_IV, when=HAS_CYCLE),
    Step(p.LOAD_COMBINE),
    Step(p.RANGE_TESTS, _CLEAN_UP),
    Step(p.IF_CONVERT, [*_CLEAN_UP, Step(p.IF_CONVERT, _CLEAN_UP)]),
    Step(p.SIMPLIFY_CFG, when=HAS_CYCLE),
    Step(p.LOOP_IDIOMS, SIMPLIFY, HAS_CYCLE),
    Step(p.VECTORISE, SIMPLIFY, HAS_CYCLE),
    Step(p.LOOP_UNROLL, SIMPLIFY, HAS_CYCLE),
    Step(p.PARTIAL_UNROLL, SIMPLIFY, HAS_CYCLE),
    Step(p.PREDICTIVE_COMMONING, when=HAS_CYCLE),
    Step(p.EXIT_TEST, when=HAS_CYCLE),
    Step(p.SPLIT_TESTS),
    Step(p.IF_TO_SWITCH, _CLEAN_UP),
    Step(p.PAIR_DIVISIONS),
    Step(p.MERGE_STORES),
    Step(p.SLP),
    Step(p.LOAD_PRE),
    Step(p.EXPAND_SQRT, _CLEAN_UP),
    Step(p.CONTRACT),
    Step(p.REASSOCIATE),
]
INSTRUMENT: Final = [
    Step(p.TRACE_COVERAGE, when=IS_SANITISED),
    Step(p.CHECK_ADDRESSES, when=IS_SANITISED),
    Step(p.CHECK_THREADS, when=IS_SANITISED),
    Step(p.COUNT_CALLS),
    Step(p.STACK_PROTECTOR),
    Step(p.PROBE_ALLOCA),
]
# Once the ABI has taken aggregates apart, they need not be in memory.
AFTER_ABI: Final = [*SIMPLIFY, Step(p.DSE)]
BEFORE_SELECTION: Final = [
    Step(p.DUPLICATE_RETURNS, _CLEAN_UP),
    Step(p.MARK_TAIL_CALLS),
    Step(p.SINK),
    Step(p.EXTEND_LOADS),
]
