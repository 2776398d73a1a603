"""The options that are accepted and change nothing.

A hint tunes one of GCC's own passes, or allows it a liberty that we do not take. Its value is
checked all the same, so that a build system's probe gets GCC's answer.
"""

from typing import Final

from ourocc.driver.invocation import UsageError, one_of

# These take `-f` or `-fno-`. The attribute `optimize` takes them too.
OPTIMISATIONS: Final = """
aggressive-loop-optimizations allocation-dce allow-store-data-races auto-inc-dec
bit-tests branch-count-reg caller-saves code-hoisting combine-stack-adjustments compare-elim
conserve-stack cprop-registers cse-follow-jumps cse-skip-blocks cx-fortran-rules
dce defer-pop delayed-branch delete-dead-exceptions devirtualize devirtualize-speculatively dse
early-inlining expensive-optimizations finite-loops float-store force-addr
forward-propagate fp-int-builtin-inexact function-cse gcse gcse-after-reload gcse-las gcse-lm
gcse-sm graphite graphite-identity guess-branch-probability hoist-adjacent-loads if-conversion2
indirect-inlining ipa-bit-cp ipa-cp-clone ipa-icf ipa-icf-functions ipa-icf-variables ipa-modref
ipa-profile ipa-pta ipa-reference ipa-reference-addressable ipa-sra ipa-stack-alignment
ipa-strict-aliasing ipa-vrp ira-hoist-pressure ira-loop-pressure ira-share-save-slots
ira-share-spill-slots isolate-erroneous-paths-attribute isolate-erroneous-paths-dereference ivopts
lifetime-dse live-range-shrinkage loop-interchange loop-nest-optimize loop-optimize
loop-parallelize-all loop-unroll-and-jam lra-remat modulo-sched modulo-sched-allow-regmoves
move-loop-invariants move-loop-stores optimize-register-move optimize-strlen partial-inlining
peel-loops peephole peephole2 predictive-commoning prefetch-loop-arrays printf-return-value
ree regmove rename-registers reorder-blocks reorder-blocks-and-partition
rerun-cse-after-loop rerun-loop-opt reschedule-modulo-scheduled-loops sched-critical-path-heuristic
sched-dep-count-heuristic sched-group-heuristic sched-interblock sched-last-insn-heuristic
sched-pressure sched-rank-heuristic sched-spec sched-spec-insn-heuristic sched-spec-load
sched-spec-load-dangerous sched-stalled-insns sched-stalled-insns-dep sched2-use-superblocks
schedule-fusion schedule-insns schedule-insns2 section-anchors sel-sched-pipelining
sel-sched-pipelining-outer-loops sel-sched-reschedule-pipelined selective-scheduling
selective-scheduling2 shrink-wrap-separate split-ivs-in-unroller split-loops
split-paths split-wide-types split-wide-types-early ssa-backprop ssa-phiopt stdarg-opt
strength-reduce strict-volatile-bitfields thread-jumps tracer
tree-bit-ccp tree-builtin-call-dce tree-ccp tree-ch tree-coalesce-vars tree-copy-prop tree-cselim
tree-dce tree-dominator-opts tree-forwprop tree-fre tree-loop-distribution tree-loop-if-convert
tree-loop-im tree-loop-ivcanon tree-loop-optimize tree-lrs tree-partial-pre tree-phiprop
tree-pta tree-reassoc tree-scev-cprop tree-sink tree-slsr tree-sra
tree-tail-merge tree-ter tree-vrp unroll-all-loops unroll-completely-grow-size
var-tracking var-tracking-assignments var-tracking-uninit
variable-expansion-in-unroller vect-cost-model version-loops-for-strides web
argument-alias argument-noalias argument-noalias-anything argument-noalias-global
branch-target-load-optimize branch-target-load-optimize2 btr-bb-exclusive check-data-deps
devirtualize-at-ltrans ipa-cp-alignment ipa-matrix-reorg ipa-struct-reorg limit-function-alignment
loop-flatten sched2-use-traces see tree-copyrename
tree-loop-if-convert-stores tree-salias tree-store-ccp tree-store-copy-prop tree-vect-loop-version
unsafe-loop-optimizations zee
"""
# These take a `no-` form too.
SWITCHES: Final = """
-fdebug-types-section -fdwarf2-cfi-asm -ffat-lto-objects -fmerge-all-constants
-fuse-linker-plugin -fverbose-asm -maccumulate-outgoing-args -mavx256-split-unaligned-load
-mavx256-split-unaligned-store -mfused-madd -minline-all-stringops -minline-stringops-dynamically
-fopenmp-simd -fpch-deps -fpch-preprocess -no-canonical-prefixes -static-libstdc++
-momit-leaf-frame-pointer -mprefer-avx128 -mskip-rax-setup -mstv -no-integrated-cpp -pipe
-feliminate-dwarf2-dups -feliminate-unused-debug-symbols -femit-class-debug-always -fgnu-unique
-fmerge-debug-strings -ftrampolines -m8bit-idiv -malign-stringops -mpush-args
"""
_NUMBER: Final = "a number"
_COST_MODELS: Final = "cheap dynamic unlimited very-cheap"
# With the values that each takes; any, if none is listed.
VALUED_OPTIMISATIONS: Final = {
    "-finline-limit=": _NUMBER,
    "-fira-algorithm=": "CB priority",
    "-fira-region=": "all mixed one",
    "-flifetime-dse=": "0 1 2",
    "-freorder-blocks-algorithm=": "simple stc",
    "-fsched-stalled-insns-dep=": _NUMBER,
    "-fsched-stalled-insns=": _NUMBER,
    "-fsimd-cost-model=": _COST_MODELS,
    "-fvect-cost-model=": _COST_MODELS,
}
VALUED: Final = {
    "-fdiagnostics-urls=": "always auto never",
    "-flto-partition=": "1to1 balanced max none one",
    "-fmessage-length=": _NUMBER,
    "-frandom-seed=": "",
    "-malign-jumps=": _NUMBER,
    "-malign-loops=": _NUMBER,
    "-mbranch-cost=": "0 1 2 3 4 5",
    "-mstringop-strategy=": (
        "byte_loop libcall loop rep_4byte rep_8byte rep_byte unrolled_loop vector_loop"
    ),
}
# These ask for what the compiler does anyway.
ALREADY_SO: Final = """
-feliminate-unused-debug-types -fextended-identifiers -flinker-output=nolto-rel
-fno-auto-profile -fno-harden-compares -fno-harden-conditional-branches
-fno-openacc -fno-stack-check -fno-wrapv-pointer
-fno-profile-reorder-functions -fno-profile-report -fprofile-correction
-fpermitted-flt-eval-methods=c11 -fpermitted-flt-eval-methods=ts-18661-3 -fstack-check=no
-masm=att -mieee-fp -dynamic
-fno-cond-mismatch -fno-gnu-tm -fno-leading-underscore -fno-split-stack -fno-stack-limit
-fsync-libcalls -mlong-double-80 -mno-align-double -mno-cld -mno-recip -mtls-direct-seg-refs
"""


def is_among(name: str, names: str) -> bool:
    """Whether it is one of these words, which cost nothing to load as one string."""
    start = names.find(name) if name and name.split() == [name] else -1
    while start >= 0:
        end = start + len(name)
        if not names[start - 1 : start].strip() and not names[end : end + 1].strip():
            return True
        start = names.find(name, end)
    return False


def is_hint(argument: str, positive: str) -> bool:
    """`positive` is the argument less any `no-`."""
    head, equals, value = argument.partition("=")
    choices = VALUED_OPTIMISATIONS.get(head + equals, VALUED.get(head + equals))
    if choices is None:
        if positive.startswith("-f") and is_among(positive[2:], OPTIMISATIONS):
            return True
        return is_among(positive, SWITCHES) or is_among(argument, ALREADY_SO)
    if choices == _NUMBER:
        if not value.isdecimal():
            raise UsageError(f"'{head}=' takes a number, not '{value}'")
    elif choices:
        one_of(head + equals, value, choices.split())
    return True


def every_hint() -> list[str]:
    names = ["-f" + name for name in OPTIMISATIONS.split()] + SWITCHES.split()
    return sorted([*names, *VALUED_OPTIMISATIONS, *VALUED])
