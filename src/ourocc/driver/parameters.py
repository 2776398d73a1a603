"""`--param NAME=VALUE`."""

from typing import Final

from ourocc.base.settings import Settings
from ourocc.driver.invocation import UsageError, one_of

_WORDS: Final = {
    "evrp-mode": "legacy legacy-first ranger ranger-first",
    "openacc-kernels": "decompose parloops",
    "openacc-privatization": "noisy quiet",
    "parloops-schedule": "auto dynamic guided runtime static",
    "ranger-debug": "all cache gori none trace tracegori",
    "threader-debug": "all none",
    "vrp1-mode": "ranger vrp",
    "vrp2-mode": "ranger vrp",
}
# With the least and the most, if GCC has them. All but ssp-buffer-size and the sanitisers' are the
# limits and costs of its own passes, or the spacing of stack probes: ours suits every guard that it
# allows.
_NUMBERS: Final = """
aarch64-autovec-preference:0:4 aarch64-double-recp-precision:1:5 aarch64-float-recp-precision:1:5
aarch64-loop-vect-issue-rate-niters:0:65536 aarch64-mops-memcpy-size-threshold
aarch64-mops-memmove-size-threshold aarch64-mops-memset-size-threshold
aarch64-sve-compare-costs:0:1 aarch64-vect-unroll-limit align-loop-iterations
align-threshold:1:65536 analyzer-bb-explosion-factor analyzer-max-constraints
analyzer-max-enodes-for-full-dump analyzer-max-enodes-per-program-point
analyzer-max-infeasible-edges analyzer-max-recursion-depth analyzer-max-svalue-depth
analyzer-min-snodes-for-call-summary asan-globals:0:1 asan-instrument-allocas:0:1
asan-instrument-reads:0:1 asan-instrument-writes:0:1 asan-instrumentation-with-call-threshold
asan-memintrin:0:1 asan-stack:0:1 asan-use-after-return:0:1 avg-loop-niter:1:65536
avoid-fma-max-bits:0:512 builtin-expect-probability:0:100 builtin-string-cmp-inline-length:0:100
case-values-threshold comdat-sharing-probability constructive-interference-size
cxx-max-namespaces-for-diagnostic-help destructive-interference-size
dse-max-alias-queries-per-store dse-max-object-size early-inlining-insns evrp-sparse-threshold
evrp-switch-limit fsm-scale-path-blocks:1:10 fsm-scale-path-stmts:1:10
gcse-after-reload-critical-fraction gcse-after-reload-partial-fraction gcse-cost-distance-ratio
gcse-unrestricted-cost ggc-min-expand ggc-min-heapsize gimple-fe-computed-hot-bb-threshold
graphite-allow-codegen-errors:0:1 graphite-max-arrays-per-scop graphite-max-nb-scop-params
hash-table-verification-limit hot-bb-count-fraction hot-bb-count-ws-permille:0:1000
hot-bb-frequency-fraction hwasan-instrument-allocas:0:1 hwasan-instrument-mem-intrinsics:0:1
hwasan-instrument-reads:0:1 hwasan-instrument-stack:0:1 hwasan-instrument-writes:0:1
hwasan-random-frame-tag:0:1 inline-heuristics-hint-percent:100:1000000 inline-min-speedup:0:100
inline-unit-growth integer-share-limit:2:65536 ipa-cp-eval-threshold ipa-cp-large-unit-insns
ipa-cp-loop-hint-bonus ipa-cp-max-recursive-depth ipa-cp-min-recursive-probability
ipa-cp-profile-count-base:0:100 ipa-cp-recursion-penalty:0:100 ipa-cp-recursive-freq-factor
ipa-cp-single-call-penalty:0:100 ipa-cp-unit-growth ipa-cp-value-list-size
ipa-jump-function-lookups ipa-max-aa-steps ipa-max-agg-items ipa-max-loop-predicates
ipa-max-param-expr-ops ipa-max-switch-predicate-bounds ipa-sra-max-replacements:0:16
ipa-sra-ptr-growth-factor ira-consider-dup-in-all-alts:0:1 ira-loop-reserved-regs
ira-max-conflict-table-size ira-max-loops-num iv-always-prune-cand-set-bound
iv-consider-all-candidates-bound iv-max-considered-uses jump-table-max-growth-ratio-for-size
jump-table-max-growth-ratio-for-speed l1-cache-line-size l1-cache-size l2-cache-size
large-function-growth large-function-insns large-stack-frame large-stack-frame-growth
large-unit-insns lazy-modules lim-expensive logical-op-non-short-circuit:0:1 loop-block-tile-size
loop-interchange-max-num-stmts loop-interchange-stride-ratio loop-invariant-max-bbs-in-loop
loop-max-datarefs-for-datadeps loop-versioning-max-inner-insns loop-versioning-max-outer-insns
lra-inheritance-ebb-probability-cutoff:0:100 lra-max-considered-reload-pseudos lto-max-partition
lto-max-streaming-parallelism:1:65536 lto-min-partition lto-partitions:1:65536
max-average-unrolled-insns max-combine-insns:2:4 max-completely-peel-loop-nest-depth
max-completely-peel-times max-completely-peeled-insns max-crossjump-edges max-cse-insns
max-cse-path-length:1:65536 max-cselib-memory-locations max-debug-marker-count
max-delay-slot-insn-search max-delay-slot-live-search max-dse-active-local-stores
max-early-inliner-iterations max-fields-for-field-sensitive max-find-base-term-values
max-fsm-thread-length:1:999999 max-fsm-thread-path-insns:1:999999 max-gcse-insertion-ratio
max-gcse-memory max-goto-duplication-insns max-grow-copy-bb-insns max-hoist-depth
max-inline-functions-called-once-insns max-inline-functions-called-once-loop-depth
max-inline-insns-auto max-inline-insns-recursive max-inline-insns-recursive-auto
max-inline-insns-single max-inline-insns-size max-inline-insns-small max-inline-recursive-depth
max-inline-recursive-depth-auto max-isl-operations max-iterations-computation-cost
max-iterations-to-track max-jump-thread-duplication-stmts max-last-value-rtl max-loop-header-insns
max-modulo-backtrack-attempts max-partial-antic-length max-peel-branches max-peel-times
max-peeled-insns max-pending-list-length max-pipeline-region-blocks max-pipeline-region-insns
max-pow-sqrt-depth:1:32 max-predicted-iterations:0:65536 max-reload-search-insns
max-rtl-if-conversion-insns:0:99 max-rtl-if-conversion-predictable-cost:0:200
max-rtl-if-conversion-unpredictable-cost:0:200 max-sched-extend-regions-iters
max-sched-insn-conflict-delay:1:10 max-sched-ready-insns:1:65536 max-sched-region-blocks
max-sched-region-insns max-slsr-cand-scan:1:999999 max-speculative-devirt-maydefs
max-ssa-name-query-depth:1:10 max-store-chains-to-track:1:65536 max-stores-to-merge:2:65536
max-stores-to-sink max-stores-to-track:2:1048576 max-tail-merge-comparisons
max-tail-merge-iterations max-tracked-strlens max-tree-if-conversion-phi-args:2:65536
max-unroll-times max-unrolled-insns max-unswitch-insns max-unswitch-level
max-variable-expansions-in-unroller max-vartrack-expr-depth max-vartrack-reverse-op-size
max-vartrack-size max-vrp-switch-assertions min-crossjump-insns:1:65536
min-inline-recursive-probability min-insn-to-prefetch-ratio min-loop-cond-split-prob:0:100
min-nondebug-insn-uid min-pagesize min-size-for-stack-sharing min-spec-prob min-vect-loop-bound
modref-max-accesses modref-max-adjustments:0:254 modref-max-bases modref-max-depth:1:65536
modref-max-escape-points modref-max-refs modref-max-tests parloops-chunk-size
parloops-min-per-thread:2:65536 partial-inlining-entry-probability:0:100
predictable-branch-outcome:0:50 prefetch-dynamic-strides:0:1 prefetch-latency
prefetch-min-insn-to-mem-ratio prefetch-minimum-stride profile-func-internal-id:0:1
ranger-logical-depth:1:999 relation-block-limit:0:9999 rpo-vn-max-loop-depth:2:65536
sccvn-max-alias-queries-per-access scev-max-expr-complexity scev-max-expr-size
sched-autopref-queue-depth sched-mem-true-dep-cost sched-pressure-algorithm:1:2
sched-spec-prob-cutoff:0:100 sched-state-edge-prob-cutoff:0:100 selsched-insns-to-rename
selsched-max-lookahead selsched-max-sched-times:1:65536 simultaneous-prefetches
sink-frequency-threshold:0:100 sms-dfa-history:0:16 sms-loop-average-count-threshold
sms-max-ii-factor:1:16 sms-min-sc:1:2 sra-max-propagations sra-max-scalarization-size-Osize
sra-max-scalarization-size-Ospeed ssa-name-def-chain-limit ssp-buffer-size:1:65536
stack-clash-protection-guard-size:12:30 stack-clash-protection-probe-interval:10:16
store-merging-allow-unaligned:0:1 store-merging-max-size:1:65536
switch-conversion-max-branch-ratio:1:65536 tm-max-aggregate-size tracer-dynamic-coverage:0:100
tracer-dynamic-coverage-feedback:0:100 tracer-max-code-growth tracer-min-branch-probability:0:100
tracer-min-branch-probability-feedback:0:100 tracer-min-branch-ratio:0:100 tree-reassoc-width
tsan-distinguish-volatile:0:1 tsan-instrument-func-entry-exit:0:1
uninit-control-dep-attempts:1:65536 uninlined-function-insns:0:1000000
uninlined-function-time:0:1000000 uninlined-thunk-insns:0:1000000 uninlined-thunk-time:0:1000000
unlikely-bb-count-fraction unroll-jam-max-unroll unroll-jam-min-percent:0:100
use-after-scope-direct-emission-threshold use-canonical-types:0:1 vect-epilogues-nomask:0:1
vect-induction-float vect-inner-loop-cost-factor:1:10000 vect-max-peeling-for-alignment:0:64
vect-max-version-for-alias-checks vect-max-version-for-alignment-checks
vect-partial-vector-usage:0:2 x86-stlf-window-ninsns
"""


def set_parameter(settings: Settings, text: str) -> None:
    name, _, value = text.partition("=")
    name = name.replace("_", "-")
    if name in _WORDS:
        one_of(f"--param={name}=", value, _WORDS[name].split())
        return
    rows = [row.split(":") for row in _NUMBERS.split() if row.partition(":")[0] == name]
    if not rows:
        raise UsageError(f"unrecognized command-line option '--param={text}'")
    least, most = [int(bound) for bound in rows[0][1:]] or [0, (1 << 31) - 1]
    if not (value.isdecimal() and len(value) < 20 and least <= int(value) <= most):
        raise UsageError(f"'--param={name}=' takes a number from {least} to {most}, not '{value}'")
    if name == "ssp-buffer-size":
        settings.smallest_buffer = int(value)
