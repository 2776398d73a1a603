"""The IR's operations, and what passes may assume about each."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

# Traits.
PURE: Final = 1  # a function of its arguments alone
COMMUTES: Final = 2
MAY_TRAP: Final = 4
READS: Final = 8
HAS_EFFECT: Final = 16
MODIFIES_MEMORY: Final = 32
WRITES: Final = HAS_EFFECT | MODIFIES_MEMORY
BARRIER: Final = READS | WRITES

# Bits of Value.flags.
# ADD, SUB, MUL, SHL, NEG, TRUNC: if it overflows as a signed number, nothing depends on its result.
# It may still run, where a pass has moved it ahead of a test, so it says nothing of its operands.
NO_SIGNED_WRAP: Final = 1
QUIET: Final = 2  # FLT, FLE: a quiet NaN raises no exception
SIGNAL_ONLY: Final = 4  # FENCE: orders the compiler, not the processor
RESTRICT: Final = 8  # PARAM: while the function runs, only this pointer reaches what it changes

# What an OBJECT_SIZE asks. The first two are __builtin_object_size's second argument.
SIZE_OF_MEMBER: Final = 1
SIZE_AT_LEAST: Final = 2
SIZE_AT_RUN_TIME: Final = 4

TRAMPOLINE_SIZE: Final = 32

# Leaves. They belong to no block and are interned, so equal leaves are one object.
CONST: Final = 0  # `number`: an integer sign-extended from its width, or a float's or vector's bits
UNDEF: Final = 1
GLOBAL: Final = 2  # the address of `symbol`
SLOT: Final = 3  # the address of `slot`

# Defined on entry to a block.
PARAM: Final = 4  # `number` is its index; an aggregate's is the address of the callee's copy
# One argument for each of the block's predecessors, in order. `number`: bits known to be clear.
PHI: Final = 5

# Integer arithmetic, lane by lane on vectors. A shift or rotate count is an i32, or a vector.
ADD: Final = 6
SUB: Final = 7
MUL: Final = 8
SDIV: Final = 9
UDIV: Final = 10
SREM: Final = 11
UREM: Final = 12
SMUL_HIGH: Final = 13
UMUL_HIGH: Final = 14
AND: Final = 15
OR: Final = 16
XOR: Final = 17
SHL: Final = 18
LSHR: Final = 19
ASHR: Final = 20
ROTL: Final = 21
OFFSET: Final = 22  # pointer + bytes: unlike ADD, it stays inside the object pointed to
NEG: Final = 23
NOT: Final = 24
CLZ: Final = 25  # undefined for zero
CTZ: Final = 26  # undefined for zero
POPCOUNT: Final = 27
BSWAP: Final = 28

# Floating point, lane by lane on vectors.
FADD: Final = 29
FSUB: Final = 30
FMUL: Final = 31
FDIV: Final = 32
FNEG: Final = 33
FABS: Final = 34
FSQRT: Final = 35  # never sets errno

# Tests give an i32 that is 0 or 1; on vectors, an integer vector whose lanes are 0 or -1.
EQ: Final = 36
NE: Final = 37
SLT: Final = 38
SGE: Final = 39
SGT: Final = 40
SLE: Final = 41
ULT: Final = 42
UGE: Final = 43
UGT: Final = 44
ULE: Final = 45
FEQ: Final = 46
FNE: Final = 47  # true for a NaN, as in C
FLT: Final = 48
FLE: Final = 49
UNORDERED: Final = 50
SADD_OVERFLOWS: Final = 51
UADD_OVERFLOWS: Final = 52
SSUB_OVERFLOWS: Final = 53
SMUL_OVERFLOWS: Final = 54
UMUL_OVERFLOWS: Final = 55

# Conversions, between scalars. BITCAST alone takes vectors too, and keeps the size.
SEXT: Final = 56
ZEXT: Final = 57
TRUNC: Final = 58
SINT_TO_FLOAT: Final = 59
UINT_TO_FLOAT: Final = 60
FLOAT_TO_SINT: Final = 61
FLOAT_TO_UINT: Final = 62
FLOAT_CONVERT: Final = 63
BITCAST: Final = 64

# Choosing and rearranging.
SELECT: Final = 65  # (condition, if nonzero, if zero)
SPLAT: Final = 66  # (scalar)
EXTRACT: Final = 67  # (vector); lane `number`
INSERT: Final = 68  # (vector, scalar); lane `number`
SHUFFLE: Final = 69  # (a, b); byte i of `number` picks lane i from a's lanes, then b's

# Answered after inlining.
IS_CONSTANT: Final = 70  # (value)
OBJECT_SIZE: Final = 71  # (pointer); `number` has the bits above
MEMBER: Final = 72  # (pointer) -> the same; a member of `number` bytes, or -1 if open, begins there
VA_PACK_LENGTH: Final = 73

# Memory. Each of these has an `access`.
LOAD: Final = 74  # (address), displaced by `number`
STORE: Final = 75  # (address, value), displaced by `number`
COPY: Final = 76  # (to, from); `number` bytes, which coincide or do not overlap at all
FILL: Final = 77  # (to, i8); `number` bytes
EXCHANGE: Final = 78  # (address, value) -> the old value
# (address, value) -> old; `number` is ADD, SUB, AND, OR, XOR or NOT (nand)
FETCH_AND_MODIFY: Final = 79
COMPARE_EXCHANGE: Final = 80  # (address, expected, desired) -> the old value; strong
FENCE: Final = 81

# Calls and the stack.
CALL: Final = 82  # (callee, [where an aggregate result goes], arguments..., [static chain])
ASM: Final = 83  # one argument an input of `assembly`
RESULT: Final = 84  # (call or asm): its output `number`; directly follows it, or another RESULT
VA_START: Final = 85  # (address of the va_list)
VA_ARG: Final = 86  # (address of the va_list) -> the address of the next argument, a `shape`
ALLOCA: Final = 87  # (size), aligned to `number`
STACK_SAVE: Final = 88
STACK_RESTORE: Final = 89  # (what STACK_SAVE gave)
FRAME_ADDRESS: Final = 90  # of the frame `number` levels up
RETURN_ADDRESS: Final = 91  # likewise
SAVE_CONTEXT: Final = 92  # (five words) -> i32 0, and 1 when resumed: __builtin_setjmp
RESUME_CONTEXT: Final = 93  # (five words); does not return
TRAMPOLINE: Final = 94  # (TRAMPOLINE_SIZE bytes of stack, function, chain): makes them callable
PREFETCH: Final = 95  # (address); `number` is locality + 4 * for_writing
TRAP: Final = 96  # does not return
# (slot): if the call after it, which is CAUGHT, is unwound, it returns with the exception there
CATCH: Final = 97

# (leaf): holds it in a register from here on. Until the code generator, this is only for the
# address of a thread-local variable, which is that of the thread that runs this instruction.
MATERIALIZE: Final = 98

# Terminators.
JUMP: Final = 99
# (any integer): to the first successor if nonzero; `number` is 1 likely, -1 unlikely
BRANCH: Final = 100
SWITCH: Final = 101  # (integer): by its `cases`, else to the first successor
# (address of a successor's label); it is each successor's only predecessor
JUMP_INDIRECT: Final = 102
# as ASM; falls to the first successor; it is each successor's only predecessor
ASM_GOTO: Final = 103
RETURN: Final = 104  # ([value, or an aggregate's address])
UNREACHABLE: Final = 105

# In the order of the numbers above.
_TABLE: Final = [
    ("const", 0),
    ("undef", 0),
    ("global", 0),
    ("slot", 0),
    ("param", 0),
    ("phi", 0),
    ("add", PURE | COMMUTES),
    ("sub", PURE),
    ("mul", PURE | COMMUTES),
    ("sdiv", PURE | MAY_TRAP),
    ("udiv", PURE | MAY_TRAP),
    ("srem", PURE | MAY_TRAP),
    ("urem", PURE | MAY_TRAP),
    ("smul_high", PURE | COMMUTES),
    ("umul_high", PURE | COMMUTES),
    ("and", PURE | COMMUTES),
    ("or", PURE | COMMUTES),
    ("xor", PURE | COMMUTES),
    ("shl", PURE),
    ("lshr", PURE),
    ("ashr", PURE),
    ("rotl", PURE),
    ("offset", PURE),
    ("neg", PURE),
    ("not", PURE),
    ("clz", PURE),
    ("ctz", PURE),
    ("popcount", PURE),
    ("bswap", PURE),
    ("fadd", PURE | COMMUTES),
    ("fsub", PURE),
    ("fmul", PURE | COMMUTES),
    ("fdiv", PURE),
    ("fneg", PURE),
    ("fabs", PURE),
    ("fsqrt", PURE),
    ("eq", PURE | COMMUTES),
    ("ne", PURE | COMMUTES),
    ("slt", PURE),
    ("sge", PURE),
    ("sgt", PURE),
    ("sle", PURE),
    ("ult", PURE),
    ("uge", PURE),
    ("ugt", PURE),
    ("ule", PURE),
    ("feq", PURE | COMMUTES),
    ("fne", PURE | COMMUTES),
    ("flt", PURE),
    ("fle", PURE),
    ("unordered", PURE | COMMUTES),
    ("sadd_overflows", PURE | COMMUTES),
    ("uadd_overflows", PURE | COMMUTES),
    ("ssub_overflows", PURE),
    ("smul_overflows", PURE | COMMUTES),
    ("umul_overflows", PURE | COMMUTES),
    ("sext", PURE),
    ("zext", PURE),
    ("trunc", PURE),
    ("sint_to_float", PURE),
    ("uint_to_float", PURE),
    ("float_to_sint", PURE),
    ("float_to_uint", PURE),
    ("float_convert", PURE),
    ("bitcast", PURE),
    ("select", PURE),
    ("splat", PURE),
    ("extract", PURE),
    ("insert", PURE),
    ("shuffle", PURE),
    ("is_constant", PURE),
    ("object_size", PURE),
    ("member", PURE),
    ("va_pack_length", PURE),
    ("load", READS),
    ("store", WRITES),
    ("copy", READS | WRITES),
    ("fill", WRITES),
    ("exchange", BARRIER),
    ("fetch_and_modify", BARRIER),
    ("compare_exchange", BARRIER),
    ("fence", BARRIER),
    ("call", BARRIER),
    ("asm", BARRIER),
    ("result", 0),
    ("va_start", BARRIER),
    ("va_arg", BARRIER),
    ("alloca", BARRIER),
    ("stack_save", BARRIER),
    ("stack_restore", BARRIER),
    ("frame_address", 0),
    ("return_address", 0),
    ("save_context", BARRIER),
    ("resume_context", BARRIER),
    ("trampoline", BARRIER),
    ("prefetch", HAS_EFFECT),
    ("trap", BARRIER),
    ("catch", BARRIER),
    ("materialize", 0),
    ("jump", HAS_EFFECT),
    ("branch", HAS_EFFECT),
    ("switch", HAS_EFFECT),
    ("jump_indirect", HAS_EFFECT),
    ("asm_goto", BARRIER),
    ("return", HAS_EFFECT | READS),
    ("unreachable", HAS_EFFECT),
]
NAMES: Final = [name for name, _ in _TABLE]
TRAITS: Final = vec[i64]([traits for _, traits in _TABLE])


def is_leaf(op: i64) -> bool:
    return op <= SLOT


def is_comparison(op: i64) -> bool:
    """Of integers."""
    return EQ <= op <= ULE


def is_test(op: i64) -> bool:
    return EQ <= op <= UMUL_OVERFLOWS


def negated(comparison: i64) -> i64:
    """Opposite comparisons are numbered in pairs."""
    return EQ + ((comparison - EQ) ^ 1)


def mirrored(comparison: i64) -> i64:
    """The comparison that holds with the operands exchanged."""
    return comparison if comparison <= NE else SLT + ((comparison - SLT) ^ 2)


def may_raise_flag(op: i64) -> bool:
    """Whether it can raise a floating-point exception."""
    is_arithmetic = FADD <= op <= FDIV or op == FSQRT
    return is_arithmetic or FEQ <= op <= UNORDERED or SINT_TO_FLOAT <= op <= FLOAT_CONVERT
