"""The IR's operations: for each, its number and one row with its name, typing and traits.

docs/ir.md gives their meanings, and the notation of typings. The numbers are literals so that
compiled code compares with immediates. Nothing depends on their order: ask for a trait.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

# The outcomes of comparing two values, which are also the traits of the tests that they satisfy.
IF_LESS: Final = 1
IF_EQUAL: Final = 2
IF_GREATER: Final = 4
IF_UNORDERED: Final = 8

# What an operation may do.
PURE: Final = 1 << 4  # a function of its arguments alone
COMMUTES: Final = 1 << 5
MAY_TRAP: Final = 1 << 6
RAISES_FLAGS: Final = 1 << 7  # it can raise a floating-point exception
READS: Final = 1 << 8
HAS_EFFECT: Final = 1 << 9
MODIFIES_MEMORY: Final = 1 << 10
UNIQUE: Final = 1 << 11  # a block that holds it is never copied
NEEDS_FRAME_POINTER: Final = 1 << 12
MOVES_STACK: Final = 1 << 13  # it sets the stack pointer, or keeps it to be set again

# Where it stands.
LEAF: Final = 1 << 14
ON_ENTRY: Final = 1 << 15
TERMINATOR: Final = 1 << 16
FIXED_EDGES: Final = (
    1 << 17
)  # each successor has no other predecessor, and no edge may be redirected

# Its family.
INTEGER_ARITHMETIC: Final = 1 << 18
RING: Final = 1 << 19  # the low bits of its result depend only on the low bits of its operands
DIVISION: Final = 1 << 20
HIGH_PRODUCT: Final = 1 << 21
LOGIC: Final = 1 << 22
TAKES_COUNT: Final = 1 << 23
SHIFT: Final = 1 << 24
BIT_COUNT: Final = 1 << 25
FLOAT_ARITHMETIC: Final = 1 << 26
EQUALITY: Final = 1 << 27  # of integers, as the next two are
SIGNED_ORDER: Final = 1 << 28
UNSIGNED_ORDER: Final = 1 << 29
FLOAT_TEST: Final = 1 << 30
OVERFLOW_TEST: Final = 1 << 31
CONVERSION: Final = 1 << 32
RESIZE: Final = 1 << 33  # of an integer
MOVES_LANES: Final = 1 << 34
QUESTION: Final = 1 << 35
SCALAR_ACCESS: Final = 1 << 36
BLOCK_ACCESS: Final = 1 << 37
ATOMIC_UPDATE: Final = 1 << 38
EXTREMUM: Final = 1 << 39
SATURATES: Final = 1 << 40
ROUNDS: Final = 1 << 41
RESHAPES: Final = 1 << 42  # its result has another count of lanes

# Unions. `has` asks for any one of their parts.
WRITES: Final = HAS_EFFECT | MODIFIES_MEMORY
BARRIER: Final = READS | WRITES
ORDER: Final = SIGNED_ORDER | UNSIGNED_ORDER
COMPARISON: Final = EQUALITY | ORDER
TEST: Final = COMPARISON | FLOAT_TEST | OVERFLOW_TEST
TRANSFER: Final = SCALAR_ACCESS | BLOCK_ACCESS
ACCESS: Final = TRANSFER | ATOMIC_UPDATE
_ORDERED: Final = IF_LESS | IF_EQUAL | IF_GREATER
_INTEGER: Final = PURE | INTEGER_ARITHMETIC
_FLOAT: Final = PURE | FLOAT_ARITHMETIC
_EQUALITY: Final = PURE | EQUALITY | COMMUTES
_FLOAT_TEST: Final = PURE | FLOAT_TEST | RAISES_FLAGS
_RESHAPING: Final = PURE | MOVES_LANES | RESHAPES
_ON_FRAME: Final = UNIQUE | NEEDS_FRAME_POINTER

# Bits of Value.flags.
# ADD, SUB, MUL, SHL, NEG, TRUNC: if it overflows as a signed number, nothing depends on its result.
# It may still run, where a pass has moved it ahead of a test, so it says nothing of its operands.
NO_SIGNED_WRAP: Final = 1
QUIET: Final = 2  # FLT, FLE: a quiet NaN raises no exception
SIGNAL_ONLY: Final = 4  # FENCE: orders the compiler, not the processor
RESTRICT: Final = 8  # PARAM: while the function runs, only this pointer reaches what it changes
REMOVED: Final = 16  # dead code elimination has taken it out, though a debug value may name it

# What an OBJECT_SIZE asks. The first two are __builtin_object_size's second argument.
SIZE_OF_MEMBER: Final = 1
SIZE_AT_LEAST: Final = 2
SIZE_AT_RUN_TIME: Final = 4

TRAMPOLINE_SIZE: Final = 32

COUNT: Final = 145
NAMES: Final = [""] * COUNT
TYPINGS: Final = [""] * COUNT
TRAITS: Final = vec[i64]([0] * COUNT)
ARITIES: Final = vec[i64]([0] * COUNT)


def _row(op: i64, name: str, typing: str, traits: i64) -> None:
    assert not NAMES[op], "two operations have one number"
    NAMES[op], TYPINGS[op], TRAITS[op] = name, typing, traits
    ARITIES[op] = typing.count(" ") - 1


NONE: Final = 0  # stands for no operation

# Leaves. They belong to no block and are interned, so equal leaves are one object.
CONST: Final = 1
_row(CONST, "const", "-> any", LEAF)
UNDEF: Final = 2
_row(UNDEF, "undef", "-> any", LEAF)
GLOBAL: Final = 3
_row(GLOBAL, "global", "-> ptr", LEAF)
SLOT: Final = 4
_row(SLOT, "slot", "-> ptr", LEAF)

# Defined on entry to a block.
PARAM: Final = 5
_row(PARAM, "param", "-> any", ON_ENTRY)
PHI: Final = 6
_row(PHI, "phi", "... -> any", ON_ENTRY)

# Integer arithmetic, lane by lane on vectors.
ADD: Final = 7
_row(ADD, "add", "I I -> I", _INTEGER | COMMUTES | RING)
SUB: Final = 8
_row(SUB, "sub", "I I -> I", _INTEGER | RING)
MUL: Final = 9
_row(MUL, "mul", "I I -> I", _INTEGER | COMMUTES | RING)
SDIV: Final = 10
_row(SDIV, "sdiv", "I I -> I", _INTEGER | MAY_TRAP | DIVISION)
UDIV: Final = 11
_row(UDIV, "udiv", "I I -> I", _INTEGER | MAY_TRAP | DIVISION)
SREM: Final = 12
_row(SREM, "srem", "I I -> I", _INTEGER | MAY_TRAP | DIVISION)
UREM: Final = 13
_row(UREM, "urem", "I I -> I", _INTEGER | MAY_TRAP | DIVISION)
SMUL_HIGH: Final = 14
_row(SMUL_HIGH, "smul_high", "I I -> I", _INTEGER | COMMUTES | HIGH_PRODUCT)
UMUL_HIGH: Final = 15
_row(UMUL_HIGH, "umul_high", "I I -> I", _INTEGER | COMMUTES | HIGH_PRODUCT)
AND: Final = 16
_row(AND, "and", "I I -> I", _INTEGER | COMMUTES | LOGIC)
OR: Final = 17
_row(OR, "or", "I I -> I", _INTEGER | COMMUTES | LOGIC)
XOR: Final = 18
_row(XOR, "xor", "I I -> I", _INTEGER | COMMUTES | LOGIC)
SHL: Final = 19
_row(SHL, "shl", "I count -> I", _INTEGER | TAKES_COUNT | SHIFT)
LSHR: Final = 20
_row(LSHR, "lshr", "I count -> I", _INTEGER | TAKES_COUNT | SHIFT)
ASHR: Final = 21
_row(ASHR, "ashr", "I count -> I", _INTEGER | TAKES_COUNT | SHIFT)
ROTL: Final = 22
_row(ROTL, "rotl", "I count -> I", _INTEGER | TAKES_COUNT)
OFFSET: Final = 23  # unlike ADD, it stays in the object that its pointer is in
_row(OFFSET, "offset", "ptr ptr -> ptr", _INTEGER)
NEG: Final = 24
_row(NEG, "neg", "I -> I", _INTEGER)
NOT: Final = 25
_row(NOT, "not", "I -> I", _INTEGER)
CLZ: Final = 26
_row(CLZ, "clz", "I -> I", _INTEGER | BIT_COUNT)
CTZ: Final = 27
_row(CTZ, "ctz", "I -> I", _INTEGER | BIT_COUNT)
POPCOUNT: Final = 28
_row(POPCOUNT, "popcount", "I -> I", _INTEGER | BIT_COUNT)
BSWAP: Final = 29
_row(BSWAP, "bswap", "I -> I", _INTEGER)

# Floating point, lane by lane on vectors.
FADD: Final = 30
_row(FADD, "fadd", "F F -> F", _FLOAT | RAISES_FLAGS | COMMUTES)
FSUB: Final = 31
_row(FSUB, "fsub", "F F -> F", _FLOAT | RAISES_FLAGS)
FMUL: Final = 32
_row(FMUL, "fmul", "F F -> F", _FLOAT | RAISES_FLAGS | COMMUTES)
FDIV: Final = 33
_row(FDIV, "fdiv", "F F -> F", _FLOAT | RAISES_FLAGS)
FNEG: Final = 34
_row(FNEG, "fneg", "F -> F", _FLOAT)
FABS: Final = 35
_row(FABS, "fabs", "F -> F", _FLOAT)
FSQRT: Final = 36
_row(FSQRT, "fsqrt", "F -> F", _FLOAT | RAISES_FLAGS)
FMA: Final = 107  # a * b + c, rounded once
_row(FMA, "fma", "F F F -> F", _FLOAT | RAISES_FLAGS)
FLOOR: Final = 116
_row(FLOOR, "floor", "F -> F", _FLOAT | RAISES_FLAGS | ROUNDS)
CEIL: Final = 117
_row(CEIL, "ceil", "F -> F", _FLOAT | RAISES_FLAGS | ROUNDS)
FTRUNC: Final = 118
_row(FTRUNC, "ftrunc", "F -> F", _FLOAT | RAISES_FLAGS | ROUNDS)

# On vectors alone: a scalar does the same with a select.
SMIN: Final = 108
_row(SMIN, "smin", "J J -> J", PURE | EXTREMUM | COMMUTES)
SMAX: Final = 109
_row(SMAX, "smax", "J J -> J", PURE | EXTREMUM | COMMUTES)
UMIN: Final = 110
_row(UMIN, "umin", "J J -> J", PURE | EXTREMUM | COMMUTES)
UMAX: Final = 111
_row(UMAX, "umax", "J J -> J", PURE | EXTREMUM | COMMUTES)
FMIN: Final = 112
_row(FMIN, "fmin", "G G -> G", PURE | EXTREMUM | RAISES_FLAGS)
FMAX: Final = 113
_row(FMAX, "fmax", "G G -> G", PURE | EXTREMUM | RAISES_FLAGS)
ABS: Final = 114
_row(ABS, "abs", "J -> J", PURE)
SADD_SATURATE: Final = 119
_row(SADD_SATURATE, "sadd_saturate", "J J -> J", PURE | SATURATES | COMMUTES)
UADD_SATURATE: Final = 120
_row(UADD_SATURATE, "uadd_saturate", "J J -> J", PURE | SATURATES | COMMUTES)
SSUB_SATURATE: Final = 121
_row(SSUB_SATURATE, "ssub_saturate", "J J -> J", PURE | SATURATES)
USUB_SATURATE: Final = 122
_row(USUB_SATURATE, "usub_saturate", "J J -> J", PURE | SATURATES)
DISTANCE: Final = 123
_row(DISTANCE, "distance", "J J -> J", PURE | COMMUTES)
AVERAGE: Final = 124
_row(AVERAGE, "average", "J J -> J", PURE | COMMUTES)
SMUL_LOW: Final = 125  # of the low halves of each lane
_row(SMUL_LOW, "smul_low", "J J -> J", PURE | COMMUTES)
UMUL_LOW: Final = 126
_row(UMUL_LOW, "umul_low", "J J -> J", PURE | COMMUTES)
BLEND: Final = 127  # (mask, where it is -1, where it is 0)
_row(BLEND, "blend", "truth V V -> V", PURE)
REDUCE: Final = 115  # by the operation `number`
_row(REDUCE, "reduce", "J -> lane", PURE | MOVES_LANES)
REDUCTIONS: Final = (ADD, MUL, AND, OR, XOR, SMIN, SMAX, UMIN, UMAX)

# Tests give an i32 that is 0 or 1; on vectors, an integer vector whose lanes are 0 or -1.
EQ: Final = 37
_row(EQ, "eq", "I I -> truth", _EQUALITY | IF_EQUAL)
NE: Final = 38
_row(NE, "ne", "I I -> truth", _EQUALITY | IF_LESS | IF_GREATER)
SLT: Final = 39
_row(SLT, "slt", "I I -> truth", PURE | SIGNED_ORDER | IF_LESS)
SGE: Final = 40
_row(SGE, "sge", "I I -> truth", PURE | SIGNED_ORDER | IF_EQUAL | IF_GREATER)
SGT: Final = 41
_row(SGT, "sgt", "I I -> truth", PURE | SIGNED_ORDER | IF_GREATER)
SLE: Final = 42
_row(SLE, "sle", "I I -> truth", PURE | SIGNED_ORDER | IF_LESS | IF_EQUAL)
ULT: Final = 43
_row(ULT, "ult", "I I -> truth", PURE | UNSIGNED_ORDER | IF_LESS)
UGE: Final = 44
_row(UGE, "uge", "I I -> truth", PURE | UNSIGNED_ORDER | IF_EQUAL | IF_GREATER)
UGT: Final = 45
_row(UGT, "ugt", "I I -> truth", PURE | UNSIGNED_ORDER | IF_GREATER)
ULE: Final = 46
_row(ULE, "ule", "I I -> truth", PURE | UNSIGNED_ORDER | IF_LESS | IF_EQUAL)
FEQ: Final = 47
_row(FEQ, "feq", "F F -> truth", _FLOAT_TEST | COMMUTES | IF_EQUAL)
FNE: Final = 48
_row(FNE, "fne", "F F -> truth", _FLOAT_TEST | COMMUTES | IF_LESS | IF_GREATER | IF_UNORDERED)
FLT: Final = 49
_row(FLT, "flt", "F F -> truth", _FLOAT_TEST | IF_LESS)
FLE: Final = 50
_row(FLE, "fle", "F F -> truth", _FLOAT_TEST | IF_LESS | IF_EQUAL)
UNORDERED: Final = 51
_row(UNORDERED, "unordered", "F F -> truth", _FLOAT_TEST | COMMUTES | IF_UNORDERED)
SADD_OVERFLOWS: Final = 52
_row(SADD_OVERFLOWS, "sadd_overflows", "I I -> truth", PURE | OVERFLOW_TEST | COMMUTES)
UADD_OVERFLOWS: Final = 53
_row(UADD_OVERFLOWS, "uadd_overflows", "I I -> truth", PURE | OVERFLOW_TEST | COMMUTES)
SSUB_OVERFLOWS: Final = 54
_row(SSUB_OVERFLOWS, "ssub_overflows", "I I -> truth", PURE | OVERFLOW_TEST)
SMUL_OVERFLOWS: Final = 55
_row(SMUL_OVERFLOWS, "smul_overflows", "I I -> truth", PURE | OVERFLOW_TEST | COMMUTES)
UMUL_OVERFLOWS: Final = 56
_row(UMUL_OVERFLOWS, "umul_overflows", "I I -> truth", PURE | OVERFLOW_TEST | COMMUTES)

# Conversions, lane by lane on vectors; but a bitcast takes the whole.
SEXT: Final = 57
_row(SEXT, "sext", "int -> wider", PURE | CONVERSION | RESIZE)
ZEXT: Final = 58
_row(ZEXT, "zext", "int -> wider", PURE | CONVERSION | RESIZE)
TRUNC: Final = 59
_row(TRUNC, "trunc", "int -> narrower", PURE | CONVERSION | RESIZE)
SINT_TO_FLOAT: Final = 60
_row(SINT_TO_FLOAT, "sint_to_float", "int -> float", PURE | CONVERSION | RAISES_FLAGS)
UINT_TO_FLOAT: Final = 61
_row(UINT_TO_FLOAT, "uint_to_float", "int -> float", PURE | CONVERSION | RAISES_FLAGS)
FLOAT_TO_SINT: Final = 62
_row(FLOAT_TO_SINT, "float_to_sint", "float -> int", PURE | CONVERSION | RAISES_FLAGS)
FLOAT_TO_UINT: Final = 63
_row(FLOAT_TO_UINT, "float_to_uint", "float -> int", PURE | CONVERSION | RAISES_FLAGS)
FLOAT_CONVERT: Final = 64
_row(FLOAT_CONVERT, "float_convert", "float -> float", PURE | CONVERSION | RAISES_FLAGS)
BITCAST: Final = 65
_row(BITCAST, "bitcast", "any -> as_wide", PURE | CONVERSION)

# Choosing and rearranging.
SELECT: Final = 66  # (condition, if nonzero, if zero)
_row(SELECT, "select", "int T T -> T", PURE)
SPLAT: Final = 67
_row(SPLAT, "splat", "lane -> V", PURE | MOVES_LANES)
EXTRACT: Final = 68  # lane `number`
_row(EXTRACT, "extract", "V -> lane", PURE | MOVES_LANES)
INSERT: Final = 69  # lane `number`
_row(INSERT, "insert", "V lane -> V", PURE | MOVES_LANES)
SHUFFLE: Final = 70  # byte i of `number` picks lane i
_row(SHUFFLE, "shuffle", "V V -> V", PURE | MOVES_LANES)

LOOK_UP: Final = 128  # (table, indices), of bytes
_row(LOOK_UP, "look_up", "J J -> J", PURE | MOVES_LANES)

# From one shape of vector to another. A part begins at lane `number`.
PART: Final = 129
_row(PART, "part", "V -> any", _RESHAPING)
SEXT_PART: Final = 130
_row(SEXT_PART, "sext_part", "J -> any", _RESHAPING)
ZEXT_PART: Final = 131
_row(ZEXT_PART, "zext_part", "J -> any", _RESHAPING)
FLOAT_PART: Final = 132
_row(FLOAT_PART, "float_part", "V -> any", _RESHAPING | RAISES_FLAGS)
SMUL_PART: Final = 133
_row(SMUL_PART, "smul_part", "J J -> any", _RESHAPING | COMMUTES)
UMUL_PART: Final = 134
_row(UMUL_PART, "umul_part", "J J -> any", _RESHAPING | COMMUTES)
JOIN: Final = 135
_row(JOIN, "join", "V V -> any", _RESHAPING)
PACK_SIGNED: Final = 136
_row(PACK_SIGNED, "pack_signed", "J J -> any", _RESHAPING)
PACK_UNSIGNED: Final = 137
_row(PACK_UNSIGNED, "pack_unsigned", "J J -> any", _RESHAPING)
PACK_FLOATS: Final = 138
_row(PACK_FLOATS, "pack_floats", "G G -> any", _RESHAPING | RAISES_FLAGS)
SSUM: Final = 139
_row(SSUM, "ssum", "J -> any", _RESHAPING)
USUM: Final = 140
_row(USUM, "usum", "J -> any", _RESHAPING)
DOT: Final = 141
_row(DOT, "dot", "J J -> any", _RESHAPING | COMMUTES)
JOINS: Final = (JOIN, PACK_SIGNED, PACK_UNSIGNED, PACK_FLOATS)
SUMS: Final = (SSUM, USUM, DOT)

# Answered after inlining.
IS_CONSTANT: Final = 71
_row(IS_CONSTANT, "is_constant", "any -> int", PURE | QUESTION)
OBJECT_SIZE: Final = 72  # `number` has the SIZE_ bits
_row(OBJECT_SIZE, "object_size", "ptr -> ptr", PURE | QUESTION)
MEMBER: Final = 73  # a member of `number` bytes begins there
_row(MEMBER, "member", "ptr -> ptr", PURE | QUESTION)
COUNTED: Final = 144  # an array of as many bytes as the second argument says begins there
_row(COUNTED, "counted", "ptr ptr -> ptr", PURE | QUESTION)
VA_PACK_LENGTH: Final = 74
_row(VA_PACK_LENGTH, "va_pack_length", "-> int", PURE | QUESTION)

# Memory. Each of these has an `access`.
LOAD: Final = 75  # displaced by `number`
_row(LOAD, "load", "ptr -> any", READS | SCALAR_ACCESS)
STORE: Final = 76  # displaced by `number`
_row(STORE, "store", "ptr any -> void", WRITES | SCALAR_ACCESS)
COPY: Final = 77  # (to, from); `number` bytes
_row(COPY, "copy", "ptr ptr -> void", BARRIER | BLOCK_ACCESS)
FILL: Final = 78  # `number` bytes
_row(FILL, "fill", "ptr i8 -> void", WRITES | BLOCK_ACCESS)
EXCHANGE: Final = 79
_row(EXCHANGE, "exchange", "ptr T -> T", BARRIER | ATOMIC_UPDATE)
FETCH_AND_MODIFY: Final = 80  # by the operation `number`
_row(FETCH_AND_MODIFY, "fetch_and_modify", "ptr T -> T", BARRIER | ATOMIC_UPDATE)
COMPARE_EXCHANGE: Final = 81  # (address, expected, desired)
_row(COMPARE_EXCHANGE, "compare_exchange", "ptr T T -> T", BARRIER | ATOMIC_UPDATE)
FENCE: Final = 82
_row(FENCE, "fence", "-> void", BARRIER)

# These touch only the lanes that their mask has, displaced by `number`.
MASKED_LOAD: Final = 142  # (address, mask); the other lanes are 0
_row(MASKED_LOAD, "masked_load", "ptr truth -> V", READS)
MASKED_STORE: Final = 143  # (address, mask, value)
_row(MASKED_STORE, "masked_store", "ptr any any -> void", WRITES)

# Calls and the stack.
CALL: Final = 83  # (callee, [where an aggregate goes], arguments, [chain])
_row(CALL, "call", "ptr ... -> any", BARRIER)
ASM: Final = 84  # one argument an input of `assembly`
_row(ASM, "asm", "... -> void", BARRIER | UNIQUE)
RESULT: Final = 85  # output `number` of a call or asm, which it follows
_row(RESULT, "result", "any -> any", UNIQUE)
VA_START: Final = 86
_row(VA_START, "va_start", "ptr -> void", BARRIER | UNIQUE)
VA_ARG: Final = 87  # the address of the next argument, a `shape`
_row(VA_ARG, "va_arg", "ptr -> ptr", BARRIER | UNIQUE)
ALLOCA: Final = 88  # (size), aligned to `number`
_row(ALLOCA, "alloca", "ptr -> ptr", BARRIER | _ON_FRAME | MOVES_STACK)
STACK_SAVE: Final = 89
_row(STACK_SAVE, "stack_save", "-> ptr", BARRIER | _ON_FRAME | MOVES_STACK)
STACK_RESTORE: Final = 90
_row(STACK_RESTORE, "stack_restore", "ptr -> void", BARRIER | _ON_FRAME | MOVES_STACK)
FRAME_ADDRESS: Final = 91  # of the frame `number` levels up
_row(FRAME_ADDRESS, "frame_address", "-> ptr", _ON_FRAME)
RETURN_ADDRESS: Final = 92  # likewise
_row(RETURN_ADDRESS, "return_address", "-> ptr", _ON_FRAME)
SAVE_CONTEXT: Final = 93  # __builtin_setjmp
_row(SAVE_CONTEXT, "save_context", "ptr -> i32", BARRIER | _ON_FRAME | MOVES_STACK)
RESUME_CONTEXT: Final = 94  # __builtin_longjmp
_row(RESUME_CONTEXT, "resume_context", "ptr -> void", BARRIER | UNIQUE)
TRAMPOLINE: Final = 95  # (memory, function, chain)
_row(TRAMPOLINE, "trampoline", "ptr ptr ptr -> void", BARRIER | UNIQUE)
PREFETCH: Final = 96  # `number` is locality + 4 * for_writing
_row(PREFETCH, "prefetch", "ptr -> void", HAS_EFFECT | UNIQUE)
TRAP: Final = 97
_row(TRAP, "trap", "-> void", BARRIER | UNIQUE)
CATCH: Final = 98  # (slot), for the exception of the call after it
_row(CATCH, "catch", "ptr -> void", BARRIER | UNIQUE)
MATERIALIZE: Final = 99  # (leaf); before selection, only a thread-local's address
_row(MATERIALIZE, "materialize", "T -> T", 0)

# Terminators.
JUMP: Final = 100
_row(JUMP, "jump", "-> void", HAS_EFFECT | TERMINATOR)
BRANCH: Final = 101  # it and a switch may have `weights`
_row(BRANCH, "branch", "int -> void", HAS_EFFECT | TERMINATOR)
SWITCH: Final = 102  # by its `cases`, else to the first successor
_row(SWITCH, "switch", "int -> void", HAS_EFFECT | TERMINATOR)
JUMP_INDIRECT: Final = 103
_row(JUMP_INDIRECT, "jump_indirect", "ptr -> void", HAS_EFFECT | TERMINATOR | FIXED_EDGES | UNIQUE)
ASM_GOTO: Final = 104
_row(ASM_GOTO, "asm_goto", "... -> void", BARRIER | TERMINATOR | FIXED_EDGES | UNIQUE)
RETURN: Final = 105  # ([value, or an aggregate's address])
_row(RETURN, "return", "... -> void", HAS_EFFECT | TERMINATOR | READS)
UNREACHABLE: Final = 106
_row(UNREACHABLE, "unreachable", "-> void", HAS_EFFECT | TERMINATOR)


def has(op: i64, traits: i64) -> bool:
    return TRAITS[op] & traits != 0


def is_leaf(op: i64) -> bool:
    return has(op, LEAF)


def is_comparison(op: i64) -> bool:
    """Of integers."""
    return has(op, COMPARISON)


def is_test(op: i64) -> bool:
    return has(op, TEST)


def outcomes(test: i64) -> i64:
    """Those that satisfy it."""
    return TRAITS[test] & (_ORDERED | IF_UNORDERED)


def exchanged(outcomes: i64) -> i64:
    """The same outcomes, seen from the other operand."""
    kept = outcomes & (IF_EQUAL | IF_UNORDERED)
    return (
        kept | (IF_GREATER if outcomes & IF_LESS else 0) | (IF_LESS if outcomes & IF_GREATER else 0)
    )


def _comparison(outcomes: i64, is_unsigned: bool) -> i64:
    if outcomes == IF_LESS:
        return ULT if is_unsigned else SLT
    if outcomes == IF_GREATER:
        return UGT if is_unsigned else SGT
    if outcomes == IF_LESS | IF_EQUAL:
        return ULE if is_unsigned else SLE
    if outcomes == IF_GREATER | IF_EQUAL:
        return UGE if is_unsigned else SGE
    return EQ if outcomes == IF_EQUAL else NE


def negated(comparison: i64) -> i64:
    return _comparison(outcomes(comparison) ^ _ORDERED, has(comparison, UNSIGNED_ORDER))


def mirrored(comparison: i64) -> i64:
    """The comparison that holds with the operands exchanged."""
    return _comparison(exchanged(outcomes(comparison)), has(comparison, UNSIGNED_ORDER))


def as_signed(comparison: i64) -> i64:
    return _comparison(outcomes(comparison), False)


def as_unsigned(comparison: i64) -> i64:
    return _comparison(outcomes(comparison), True)


def is_maximum(extremum: i64) -> bool:
    return extremum == SMAX or extremum == UMAX or extremum == FMAX


def order_of(extremum: i64) -> i64:
    """The test for "less" that it goes by."""
    if extremum == FMIN or extremum == FMAX:
        return FLT
    return ULT if extremum == UMIN or extremum == UMAX else SLT


def extremum(less: i64, is_maximum: bool) -> i64:
    if less == FLT:
        return FMAX if is_maximum else FMIN
    if has(less, UNSIGNED_ORDER):
        return UMAX if is_maximum else UMIN
    return SMAX if is_maximum else SMIN
