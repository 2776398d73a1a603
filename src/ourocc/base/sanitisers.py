"""The sanitisers, as bits of `Settings.sanitisers`, and their names."""

from typing import Final

# Undefined behaviour, which lowering checks.
SHIFT_BASE: Final = 1 << 0
SHIFT_EXPONENT: Final = 1 << 1
INTEGER_DIVISION: Final = 1 << 2
UNREACHABLE: Final = 1 << 3
VLA_BOUND: Final = 1 << 4
NULL: Final = 1 << 5
SIGNED_OVERFLOW: Final = 1 << 6
BOUNDS: Final = 1 << 7
ALIGNMENT: Final = 1 << 8
OBJECT_SIZE: Final = 1 << 9
NONNULL_ARGUMENT: Final = 1 << 10
NONNULL_RESULT: Final = 1 << 11
BOOL: Final = 1 << 12
POINTER_OVERFLOW: Final = 1 << 13
BUILTIN: Final = 1 << 14
OF_CPLUSPLUS: Final = 1 << 15  # `enum`, `return` and `vptr`, which no C program can break
UNDEFINED: Final = (1 << 16) - 1
FLOAT_DIVISION: Final = 1 << 16
FLOAT_CAST: Final = 1 << 17
TRAILING_BOUNDS: Final = 1 << 18
ANY_UNDEFINED: Final = (1 << 19) - 1
POINTER_COMPARISON: Final = 1 << 19
POINTER_DIFFERENCE: Final = 1 << 20
IN_LOWERING: Final = (1 << 21) - 1
# Those that watch the optimised code.
USER_ADDRESS: Final = 1 << 21
KERNEL_ADDRESS: Final = 1 << 22
ADDRESS: Final = USER_ADDRESS | KERNEL_ADDRESS
THREAD: Final = 1 << 23
LEAK: Final = 1 << 24
ALL: Final = (1 << 25) - 1
TRACE_BLOCKS: Final = 1 << 25
TRACE_COMPARISONS: Final = 1 << 26
COVERAGE: Final = TRACE_BLOCKS | TRACE_COMPARISONS

# The bits of `Settings.sanitised_parts`.
READS: Final = 1 << 0
WRITES: Final = 1 << 1
STACK: Final = 1 << 2
ALLOCAS: Final = 1 << 3
GLOBALS: Final = 1 << 4
SCOPES: Final = 1 << 5
RETURNED_FRAMES: Final = 1 << 6
MEMORY_CALLS: Final = 1 << 7
ENTRIES: Final = 1 << 8  # and exits, for the thread sanitiser's backtraces
VOLATILES_APART: Final = 1 << 9

BY_NAME: Final = {
    "address": USER_ADDRESS,
    "alignment": ALIGNMENT,
    "all": ALL,
    "bool": BOOL,
    "bounds": BOUNDS,
    "bounds-strict": BOUNDS | TRAILING_BOUNDS,
    "builtin": BUILTIN,
    "enum": OF_CPLUSPLUS,
    "float-cast-overflow": FLOAT_CAST,
    "float-divide-by-zero": FLOAT_DIVISION,
    "integer-divide-by-zero": INTEGER_DIVISION,
    "kernel-address": KERNEL_ADDRESS,
    "leak": LEAK,
    "nonnull-attribute": NONNULL_ARGUMENT,
    "null": NULL,
    "object-size": OBJECT_SIZE,
    "pointer-compare": POINTER_COMPARISON,
    "pointer-overflow": POINTER_OVERFLOW,
    "pointer-subtract": POINTER_DIFFERENCE,
    "return": OF_CPLUSPLUS,
    "returns-nonnull-attribute": NONNULL_RESULT,
    "shift": SHIFT_BASE | SHIFT_EXPONENT,
    "shift-base": SHIFT_BASE,
    "shift-exponent": SHIFT_EXPONENT,
    "signed-integer-overflow": SIGNED_OVERFLOW,
    "thread": THREAD,
    "undefined": UNDEFINED,
    "unreachable": UNREACHABLE,
    "vla-bound": VLA_BOUND,
    "vptr": OF_CPLUSPLUS,
}
_BY_ATTRIBUTE: Final = {
    "no_address_safety_analysis": ADDRESS,
    "no_sanitize_address": ADDRESS,
    "no_sanitize_coverage": COVERAGE,
    "no_sanitize_thread": THREAD,
    "no_sanitize_undefined": ANY_UNDEFINED,
}


def excused_by(attribute: str, names: str) -> int:
    """The sanitisers that an attribute turns off. One that we lack is off already."""
    excused = _BY_ATTRIBUTE.get(attribute, 0)
    for name in names.split(","):
        excused |= ANY_UNDEFINED if name == "undefined" else BY_NAME.get(name, 0)
    if excused & ADDRESS:
        excused |= ADDRESS | POINTER_COMPARISON | POINTER_DIFFERENCE
    return excused


def macros_of(sanitisers: int) -> list[str]:
    pairs = [("__SANITIZE_ADDRESS__", ADDRESS), ("__SANITIZE_THREAD__", THREAD)]
    return [name for name, bits in pairs if sanitisers & bits]
