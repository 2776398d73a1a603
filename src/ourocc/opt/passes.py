"""Every pass: its name, what it needs and keeps, and the levels that run it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.ir.analyses import DOMINATORS, ESCAPES, FREQUENCIES, GRAPH, LOOPS, ORDER, USES
from ourocc.ir.values import Function
from ourocc.opt import inline, object_sizes
from ourocc.opt.context import Context
from ourocc.opt.contract import contract
from ourocc.opt.drop_unreachable import drop_impossible_branches
from ourocc.opt.dse import remove_dead_stores
from ourocc.opt.duplicate_returns import duplicate_returns
from ourocc.opt.expand_libcalls import expand_library_calls
from ourocc.opt.expand_math import expand_math, expand_square_roots
from ourocc.opt.extend_loads import extend_loads
from ourocc.opt.fast_math import relax_arithmetic
from ourocc.opt.function_attrs import infer_effects
from ourocc.opt.gvn import number_values
from ourocc.opt.if_convert import convert_branches
from ourocc.opt.if_to_switch import make_switches
from ourocc.opt.instrument.count_calls import count_calls
from ourocc.opt.instrument.probe_alloca import probe_allocations
from ourocc.opt.instrument.stack_protector import protect_stack
from ourocc.opt.ipcp import adopt_constant_arguments
from ourocc.opt.is_constant import answer_is_constant
from ourocc.opt.jump_threading import thread_jumps
from ourocc.opt.load_combine import combine_bytes
from ourocc.opt.load_pre import move_partly_redundant_loads
from ourocc.opt.loops.commoning import carry_stores_round
from ourocc.opt.loops.exit_test import replace_exit_tests
from ourocc.opt.loops.idioms import replace_loop_idioms
from ourocc.opt.loops.licm import hoist_invariants
from ourocc.opt.loops.promote import promote_memory
from ourocc.opt.loops.rotate import rotate_loops
from ourocc.opt.loops.strength_reduce import reduce_strength
from ourocc.opt.loops.unroll import unroll_loops, unroll_unless_vectorisable
from ourocc.opt.loops.unroll_partly import unroll_partly
from ourocc.opt.loops.unswitch import unswitch_loops
from ourocc.opt.loops.widen_iv import widen_counters
from ourocc.opt.mark_tail_calls import mark_private_frame
from ourocc.opt.merge_stores import merge_stores
from ourocc.opt.pair_divisions import pair_divisions
from ourocc.opt.range_tests import merge_tests
from ourocc.opt.reassociate import reassociate
from ourocc.opt.simplify_cfg import simplify_cfg
from ourocc.opt.simplify_printf import simplify_printing
from ourocc.opt.sink import sink
from ourocc.opt.split_tests import split_tests
from ourocc.opt.sroa import split_aggregates
from ourocc.opt.store_runs import may_have_runs
from ourocc.opt.switch_to_table import tabulate_switches
from ourocc.opt.tail_recursion import loop_last_calls

if TYPE_CHECKING:
    from collections.abc import Callable

PASSES: Final[dict[str, Pass]] = {}


# These are loaded only if a function may need them, since that takes a while.


def _promote_calls(function: Function, context: Context) -> bool:
    from ourocc.opt.profile.promote_calls import promote_calls

    return promote_calls(function, context)


def _vectorise_loops(function: Function, context: Context) -> bool:
    from ourocc.opt.vector.vectorise import vectorise_loops

    return vectorise_loops(function, context)


def _vectorise_statements(function: Function, context: Context) -> bool:
    blocks = [block for block in function.blocks if may_have_runs(block)]
    if not blocks:
        return False
    from ourocc.opt.vector.straight import vectorise_statements

    return vectorise_statements(function, blocks, context)


def _drop_checks(function: Function, context: Context) -> bool:
    from ourocc.opt.sanitise.drop_checks import drop_checks  # likewise a sanitiser

    return drop_checks(function, context)


def _trace_coverage(function: Function, context: Context) -> bool:
    from ourocc.opt.sanitise.coverage import trace_coverage

    return trace_coverage(function, context)


def _check_addresses(function: Function, context: Context) -> bool:
    from ourocc.opt.sanitise.addresses import check_addresses

    return check_addresses(function, context)


def _check_threads(function: Function, context: Context) -> bool:
    from ourocc.opt.sanitise.threads import check_threads

    return check_threads(function, context)


@final
class Pass:
    """`run` returns whether it changed the function. If not, every analysis is kept."""

    def __init__(
        self,
        name: str,
        purpose: str,
        run: Callable[[Function, Context], bool],
        level: i64 = 1,
        grows: bool = False,
        needs: i64 = 0,
        keeps: i64 = 0,
    ) -> None:
        self.name = name
        self.purpose = purpose
        self.run = run
        self.level = level  # the lowest that runs it; at 0, the language requires it
        self.grows = grows  # it makes code larger, so -Os leaves it out
        self.needs = needs
        self.keeps = keeps
        PASSES[name] = self


# fmt: off
ALWAYS_INLINE: Final[Pass] = Pass(
    "always-inline", "inline only what is marked always_inline",
    inline.inline_marked_calls, level=0, keeps=ORDER)
INLINE: Final[Pass] = Pass(
    "inline", "copy small callees into their callers",
    inline.inline_calls, needs=USES, keeps=ORDER)
INLINE_RECURSION: Final[Pass] = Pass(
    "inline-recursion", "inline a small function into itself, once",
    inline.inline_into_itself, level=2, grows=True, keeps=ORDER)
PROMOTE_CALLS: Final[Pass] = Pass(
    "promote-calls", "call by name what a profile finds behind a pointer",
    _promote_calls, grows=True, needs=FREQUENCIES, keeps=ORDER)
IPCP: Final[Pass] = Pass(
    "ipcp", "give a parameter the constant that all callers pass",
    adopt_constant_arguments, keeps=GRAPH)
FUNCTION_ATTRS: Final[Pass] = Pass(
    "function-attrs", "infer const, pure and noreturn",
    infer_effects, needs=USES | ORDER)

MEMBER_SIZES: Final[Pass] = Pass(
    "member-sizes", "answer __builtin_object_size of members",
    object_sizes.answer_member_sizes, level=0)
OBJECT_SIZES: Final[Pass] = Pass(
    "object-sizes", "answer __builtin_object_size of whole objects",
    object_sizes.answer_object_sizes, level=0)
IS_CONSTANT: Final[Pass] = Pass(
    "is-constant", "answer __builtin_constant_p",
    answer_is_constant, level=0, keeps=GRAPH)

SROA: Final[Pass] = Pass(
    "sroa", "turn slots into SSA values",
    split_aggregates, keeps=ORDER | DOMINATORS)
SIMPLIFY_CFG: Final[Pass] = Pass(
    "simplify-cfg", "remove needless phis and blocks",
    simplify_cfg, needs=ORDER, keeps=ORDER)
GVN: Final[Pass] = Pass(
    "gvn", "fold, share equal values, forward loads and decide branches",
    number_values, needs=DOMINATORS | ESCAPES, keeps=ORDER | DOMINATORS | USES)
DSE: Final[Pass] = Pass(
    "dse", "remove stores that nothing reads",
    remove_dead_stores, needs=ESCAPES, keeps=GRAPH)
JUMP_THREADING: Final[Pass] = Pass(
    "jump-threading", "skip a branch that the way into it settles",
    thread_jumps, needs=ORDER, keeps=ORDER | DOMINATORS)
SWITCH_TO_TABLE: Final[Pass] = Pass(
    "switch-to-table", "look up the constants that a switch chooses",
    tabulate_switches, level=2, keeps=ORDER)
TAIL_RECURSION: Final[Pass] = Pass(
    "tail-recursion", "turn a function's last call to itself into a loop",
    loop_last_calls, level=2, keeps=ORDER)
SIMPLIFY_PRINTF: Final[Pass] = Pass(
    "simplify-printf", "call puts and its kin where nothing is formatted",
    simplify_printing, needs=USES, keeps=GRAPH)
EXPAND_LIBCALLS: Final[Pass] = Pass(
    "expand-libcalls", "do memcmp and strlen in line, where only zero is asked",
    expand_library_calls, grows=True)
EXPAND_MATH: Final[Pass] = Pass(
    "expand-math", "use instructions for floor, fma and their kin",
    expand_math)
EXPAND_SQRT: Final[Pass] = Pass(
    "expand-sqrt", "call sqrt only to set errno",
    expand_square_roots, grows=True)
FAST_MATH: Final[Pass] = Pass(
    "fast-math", "take the liberties with floats that options allow",
    relax_arithmetic, keeps=GRAPH)
CONTRACT: Final[Pass] = Pass(
    "contract", "fuse products with sums",
    contract, level=2, keeps=GRAPH)
DROP_UNREACHABLE: Final[Pass] = Pass(
    "drop-unreachable", "forget the edges to __builtin_unreachable",
    drop_impossible_branches)
LOAD_COMBINE: Final[Pass] = Pass(
    "load-combine", "find wide loads and byte swaps",
    combine_bytes, level=2, keeps=GRAPH)
LOAD_PRE: Final[Pass] = Pass(
    "load-pre", "load only on the way in that lacks the value",
    move_partly_redundant_loads, level=2, grows=True, needs=ESCAPES, keeps=GRAPH)
RANGE_TESTS: Final[Pass] = Pass(
    "range-tests", "make one branch of two that test a range's ends, or bits",
    merge_tests)
IF_TO_SWITCH: Final[Pass] = Pass(
    "if-to-switch", "make a switch of many tests of one value",
    make_switches, level=2, needs=USES, keeps=ORDER)
PAIR_DIVISIONS: Final[Pass] = Pass(
    "pair-divisions", "divide once for a quotient and its remainder",
    pair_divisions, level=2, needs=ORDER | DOMINATORS, keeps=GRAPH)
IF_CONVERT: Final[Pass] = Pass(
    "if-convert", "replace short branches with selects",
    convert_branches, needs=ORDER, keeps=ORDER)

LOOP_ROTATE: Final[Pass] = Pass(
    "loop-rotate", "move a loop's test to its bottom",
    rotate_loops, needs=LOOPS, keeps=ORDER | DOMINATORS)
LOOP_UNROLL: Final[Pass] = Pass(
    "loop-unroll", "write out every trip of a short loop",
    unroll_loops, level=2, grows=True)
EARLY_UNROLL: Final[Pass] = Pass(
    "early-unroll", "the same, unless the loop suits vectors",
    unroll_unless_vectorisable, level=2, grows=True)
PARTIAL_UNROLL: Final[Pass] = Pass(
    "partial-unroll", "make four trips of a counted loop for each test",
    unroll_partly, grows=True, keeps=ORDER)
UNSWITCH: Final[Pass] = Pass(
    "unswitch", "make two loops of one whose branch never changes",
    unswitch_loops, grows=True, keeps=ORDER)
LICM: Final[Pass] = Pass(
    "licm", "hoist what a loop does not change",
    hoist_invariants, grows=True, needs=ORDER)
STRENGTH_REDUCE: Final[Pass] = Pass(
    "strength-reduce", "step an index that a loop would multiply",
    reduce_strength, level=2, grows=True, needs=FREQUENCIES)
PROMOTE: Final[Pass] = Pass(
    "promote", "keep in a register the memory that a loop updates",
    promote_memory, grows=True, needs=FREQUENCIES | ESCAPES, keeps=ORDER | DOMINATORS)
WIDEN_IV: Final[Pass] = Pass(
    "widen-iv", "make an int counter as wide as a pointer",
    widen_counters, grows=True, needs=LOOPS, keeps=GRAPH)
LOOP_IDIOMS: Final[Pass] = Pass(
    "loop-idioms", "replace loops that fill, copy or only count",
    replace_loop_idioms, level=2, needs=USES | ORDER | ESCAPES, keeps=ORDER)
VECTORISE: Final[Pass] = Pass(
    "vectorise", "do several trips of a loop at once",
    _vectorise_loops, level=2, grows=True, needs=USES | LOOPS | ESCAPES, keeps=ORDER)
SLP: Final[Pass] = Pass(
    "slp", "do like statements at once",
    _vectorise_statements, level=2, needs=USES, keeps=GRAPH)
MERGE_STORES: Final[Pass] = Pass(
    "merge-stores", "join stores to adjacent bytes",
    merge_stores, level=2, keeps=GRAPH)
PREDICTIVE_COMMONING: Final[Pass] = Pass(
    "predictive-commoning", "keep what one trip stores for the next to use",
    carry_stores_round, level=2, grows=True, needs=USES | ORDER | ESCAPES, keeps=ORDER)
REASSOCIATE: Final[Pass] = Pass(
    "reassociate", "take the terms of a sum as they become ready",
    reassociate, level=2, grows=True, needs=USES | ORDER, keeps=GRAPH)
EXIT_TEST: Final[Pass] = Pass(
    "exit-test", "drop a counter that only ends a loop",
    replace_exit_tests, level=2, grows=True, needs=USES, keeps=ORDER)
SPLIT_TESTS: Final[Pass] = Pass(
    "split-tests", "branch on each of two comparisons that & or | joins",
    split_tests, level=2, needs=USES, keeps=ORDER)

DROP_CHECKS: Final[Pass] = Pass(
    "drop-checks", "answer the sanitisers' tests that cannot fail",
    _drop_checks, needs=ORDER | DOMINATORS, keeps=GRAPH)
TRACE_COVERAGE: Final[Pass] = Pass(
    "trace-coverage", "tell a fuzzer of blocks and comparisons, for -fsanitize-coverage",
    _trace_coverage, level=0)
CHECK_ADDRESSES: Final[Pass] = Pass(
    "check-addresses", "check each access and guard the stack, for -fsanitize=address",
    _check_addresses, level=0, needs=USES | ORDER)
CHECK_THREADS: Final[Pass] = Pass(
    "check-threads", "report each access, for -fsanitize=thread",
    _check_threads, level=0, needs=ESCAPES)
COUNT_CALLS: Final[Pass] = Pass(
    "count-calls", "tell the profiler of each call, for -pg",
    count_calls, level=0, keeps=GRAPH)
STACK_PROTECTOR: Final[Pass] = Pass(
    "stack-protector", "guard the return address, for -fstack-protector",
    protect_stack, level=0)
PROBE_ALLOCA: Final[Pass] = Pass(
    "probe-alloca", "touch each page of an alloca, for -fstack-clash-protection",
    probe_allocations, level=0)

DUPLICATE_RETURNS: Final[Pass] = Pass(
    "duplicate-returns", "give each way to a return its own",
    duplicate_returns, level=2, needs=ORDER, keeps=ORDER)
MARK_TAIL_CALLS: Final[Pass] = Pass(
    "mark-tail-calls", "note that a callee may take over the frame",
    mark_private_frame)
SINK: Final[Pass] = Pass(
    "sink", "move computations down to where they are wanted",
    sink, needs=LOOPS, keeps=GRAPH)
EXTEND_LOADS: Final[Pass] = Pass(
    "extend-loads", "let a load do its sign extension",
    extend_loads, level=2, keeps=GRAPH)
# fmt: on

# What -Og runs of the optional passes. None of them moves code, or removes a store.
FOR_DEBUGGING: Final = {INLINE, SROA, SIMPLIFY_CFG, GVN, EXPAND_MATH, EXPAND_SQRT, FAST_MATH}
