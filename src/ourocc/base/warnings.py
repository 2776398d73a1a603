"""The -W names, and which of them are on.

Every name that GCC 12 takes for C is taken, so that existing builds run. The table has those that
are checked, each with the groups that turn it on: "default" is always on, and "a+b" needs both.
"""

from typing import Final, final

from mypy_extensions import i64

IGNORED: Final = 0
WARNING: Final = 1
ERROR: Final = 2

WARNINGS: Final = {
    "absolute-value": "extra",
    "address": "all",
    "address-of-packed-member": "default",
    "aggregate-return": "",
    "aggressive-loop-optimizations": "default",
    "all": "",
    "alloc-size-larger-than": "default",
    "alloc-zero": "",
    "alloca": "",
    "arith-conversion": "",
    "array-bounds": "all",
    "array-compare": "all",
    "array-parameter": "all",
    "attribute-alias": "default",
    "attribute-warning": "default",
    "attributes": "default",
    "bad-function-cast": "",
    "bidi-chars": "default",
    "bool-compare": "all",
    "bool-operation": "all",
    "builtin-declaration-mismatch": "default",
    "builtin-macro-redefined": "default",
    "cast-align": "",
    "cast-function-type": "extra",
    "cast-qual": "",
    "char-subscripts": "all",
    "clobbered": "extra",
    "comment": "all",
    "conversion": "",
    "coverage-mismatch": "default",
    "cpp": "default",
    "dangling-else": "parentheses",
    "dangling-pointer": "all",
    "date-time": "",
    "declaration-after-statement": "",
    "deprecated": "default",
    "deprecated-declarations": "default",
    "designated-init": "default",
    "discarded-array-qualifiers": "default",
    "discarded-qualifiers": "default",
    "div-by-zero": "default",
    "double-promotion": "",
    "duplicate-decl-specifier": "all",
    "duplicated-branches": "",
    "duplicated-cond": "",
    "empty-body": "extra",
    "endif-labels": "default",
    "enum-compare": "all",
    "enum-conversion": "extra",
    "expansion-to-defined": "extra pedantic",
    "extra": "",
    "float-conversion": "conversion",
    "float-equal": "",
    "format": "all",
    "format-contains-nul": "format",
    "format-extra-args": "format",
    "format-nonliteral": "format=2",
    "format-overflow": "format",
    "format-security": "format=2",
    "format-signedness": "",
    "format-truncation": "format",
    "format-y2k": "format=2",
    "format-zero-length": "format",
    "format=2": "",
    "frame-address": "all",
    "frame-larger-than": "",
    "free-nonheap-object": "default",
    "if-not-aligned": "default",
    "ignored-qualifiers": "extra",
    "implicit": "all",
    "implicit-fallthrough": "extra",
    "implicit-function-declaration": "default implicit",
    "implicit-int": "default implicit",
    "incompatible-pointer-types": "default",
    "infinite-recursion": "all",
    "init-self": "",
    "int-conversion": "default",
    "int-in-bool-context": "all",
    "int-to-pointer-cast": "default",
    "invalid-memory-model": "default",
    "logical-not-parentheses": "all",
    "logical-op": "",
    "long-long": "",
    "main": "all pedantic",
    "maybe-uninitialized": "uninitialized",
    "memset-elt-size": "all",
    "memset-transposed-args": "all",
    "misleading-indentation": "all",
    "mismatched-dealloc": "all",
    "missing-attributes": "all",
    "missing-braces": "all",
    "missing-declarations": "",
    "missing-field-initializers": "extra",
    "missing-parameter-type": "extra",
    "missing-profile": "default",
    "missing-prototypes": "",
    "multichar": "default",
    "multistatement-macros": "all",
    "nested-externs": "",
    "nonnull": "format",
    "nonnull-compare": "all",
    "normalized": "default",
    "null-dereference": "",
    "old-style-declaration": "extra",
    "old-style-definition": "",
    "overflow": "default",
    "override-init": "extra",
    "override-init-side-effects": "default",
    "packed-not-aligned": "all",
    "parentheses": "all",
    "pedantic": "",
    "pointer-arith": "pedantic",
    "pointer-compare": "default",
    "pointer-sign": "all pedantic",
    "pointer-to-int-cast": "default",
    "pragmas": "default",
    "prio-ctor-dtor": "default",
    "redundant-decls": "",
    "restrict": "all",
    "return-local-addr": "default",
    "return-type": "all",
    "scalar-storage-order": "default",
    "sequence-point": "all",
    "shadow": "",
    "shadow=compatible-local": "shadow=local",
    "shadow=local": "shadow",
    "shift-count-negative": "default",
    "shift-count-overflow": "default",
    "shift-negative-value": "extra",
    "shift-overflow": "default",
    "sign-compare": "extra",
    "sign-conversion": "conversion",
    "sizeof-array-argument": "default",
    "sizeof-array-div": "all",
    "sizeof-pointer-div": "all",
    "sizeof-pointer-memaccess": "all",
    "stack-usage": "",
    "strict-aliasing": "all",
    "strict-prototypes": "",
    "string-compare": "extra",
    "stringop-overflow": "default",
    "stringop-overread": "default",
    "stringop-truncation": "all",
    "switch": "all",
    "switch-bool": "default",
    "switch-default": "",
    "switch-enum": "",
    "switch-outside-range": "default",
    "switch-unreachable": "default",
    "system-headers": "",
    "tautological-compare": "all",
    "trampolines": "",
    "trigraphs": "default",
    "type-limits": "extra",
    "undef": "",
    "uninitialized": "all extra",
    "unknown-pragmas": "all",
    "unused": "all",
    "unused-but-set-parameter": "extra+unused",
    "unused-but-set-variable": "unused",
    "unused-const-variable": "unused-variable",
    "unused-function": "unused",
    "unused-label": "unused",
    "unused-local-typedefs": "unused",
    "unused-macros": "",
    "unused-parameter": "extra+unused",
    "unused-result": "default",
    "unused-value": "unused",
    "unused-variable": "unused",
    "use-after-free": "all",
    "varargs": "default",
    "variadic-macros": "pedantic",
    "vla": "",
    "vla-parameter": "all",
    "volatile-register-var": "all",
    "write-strings": "",
    "zero-length-bounds": "array-bounds",
}
# The rest of GCC's names.
UNCHECKED: Final = """
NSObject-attribute abi alloca-larger-than analyzer-double-fclose analyzer-double-free
analyzer-exposure-through-output-file analyzer-file-leak analyzer-free-of-non-heap
analyzer-malloc-leak analyzer-mismatching-deallocation analyzer-null-argument
analyzer-null-dereference analyzer-possible-null-argument analyzer-possible-null-dereference
analyzer-shift-count-negative analyzer-shift-count-overflow analyzer-stale-setjmp-buffer
analyzer-tainted-allocation-size analyzer-tainted-array-index analyzer-tainted-divisor
analyzer-tainted-offset analyzer-tainted-size analyzer-too-complex
analyzer-unsafe-call-within-signal-handler analyzer-use-after-free
analyzer-use-of-pointer-in-stale-stack-frame analyzer-use-of-uninitialized-value
analyzer-write-to-const analyzer-write-to-string-literal c++-compat c11-c2x-compat c90-c99-compat
c99-c11-compat cannot-profile chkp coverage-invalid-line-number disabled-optimization format-diag
hsa ignored-attributes inline invalid-pch jump-misses-init larger-than lto-type-mismatch
missing-format-attribute missing-include-dirs missing-noreturn narrowing odr openacc-parallelism
openmp-simd overlength-strings packed packed-bitfield-compat padded psabi
stack-protector strict-overflow suggest-attribute suggest-final-methods suggest-final-types
sync-nand traditional traditional-conversion trivial-auto-var-init tsan unreachable-code
unsafe-loop-optimizations unsuffixed-float-constants vector-operation-performance vla-larger-than
"""
# Turning one off keeps -pedantic quiet about what that standard brought.
COMPATIBILITY: Final = {1999: "c90-c99-compat", 2011: "c99-c11-compat", 2023: "c11-c2x-compat"}
_SIZE_UNITS: Final = {"": 1, "kB": 10**3, "KB": 1 << 10, "KiB": 1 << 10} | {
    letter + unit: base ** (power + 2)
    for power, letter in enumerate("MGTPE")
    for unit, base in (("B", 1000), ("iB", 1024))
}
_ALIASES: Final = {
    "comments": "comment",
    "shadow-compatible-local": "shadow=compatible-local",
    "shadow-local": "shadow=local",
    "shadow=compatible-local": "shadow=compatible-local",
    "shadow=global": "shadow",
    "shadow=local": "shadow=local",
}


@final
class WarningPolicy:
    """What the command line asked for."""

    def __init__(self) -> None:
        self.switches: dict[str, bool] = {}
        self.errors: dict[str, bool] = {}
        self.levels: dict[str, str] = {}  # the text after `=`, as in -Wimplicit-fallthrough=5
        self.limits: dict[str, int] = {}  # in bytes, as in -Wstack-usage=4096
        self.unchecked_errors: list[str] = []  # the -Werror=NAME that can never stop a build
        self.ignored_attributes: list[str] = []  # each is VENDOR:: or VENDOR::NAME
        self.silent = False
        self.all_are_errors = False
        self.pedantic_errors = False
        self._known: dict[str, bool] = {}

    def switch(self, option: str) -> bool:
        """Apply -W`option`. Returns whether it names a warning."""
        self._known.clear()
        on = not option.startswith("no-")
        name = option.removeprefix("no-")
        if name == "error":
            self.all_are_errors = on
            return True
        if name.startswith("attributes=") and not on:
            named = name.removeprefix("attributes=").split(",")
            self.ignored_attributes += named
            return all(["::" in each for each in named])
        sets_severity = name.startswith("error=") or name.startswith("error-")
        name, level = split_level(name[len("error=") :] if sets_severity else name)
        if name not in WARNINGS:
            if name in self.unchecked_errors and (sets_severity or not on):
                self.unchecked_errors.remove(name)
            if name in COMPATIBILITY.values() and not sets_severity:
                self.switches[name] = on
            if not is_warning_name(name):
                return not on and not sets_severity  # turning off what does not exist is harmless
            if on and sets_severity:
                self.unchecked_errors.append(name)
            return True
        if on and level and name in ("alloc-size-larger-than", "frame-larger-than", "stack-usage"):
            unit = level.lstrip("0123456789")
            if unit == level or unit not in _SIZE_UNITS or len(level) > 30:
                return False
            self.limits[name] = int(level.removesuffix(unit)) * _SIZE_UNITS[unit]
            level = ""
        if sets_severity:
            self.errors[name] = on
        if on or not sets_severity:
            self.switches[name] = on and level != "0"
            self.levels[name] = level
            if name == "format" and level:
                self.switches["format=2"] = level == "2"
        return True

    def is_on(self, name: str) -> bool:
        answer = self._known.get(name)
        if answer is None:
            answer = self.switches.get(name)
            if answer is None:
                answer = self._is_implied(name)
            self._known[name] = answer
        return answer

    def _is_implied(self, name: str) -> bool:
        groups = WARNINGS[name].split() if name else ["default"]
        for group in groups:
            if group in self.switches and not self.switches[group] and "default" in groups:
                return False
        for group in groups:
            if group == "default" or all([self.is_on(part) for part in group.split("+")]):
                return True
        return False

    def severity(self, name: str, is_pedantic: bool) -> i64:
        if not self.is_on(name):
            return IGNORED
        is_error = self.all_are_errors or (is_pedantic and self.pedantic_errors)
        for group, group_is_error in self.errors.items():
            if belongs_to(name, group):
                is_error = group_is_error
        return ERROR if self.errors.get(name, is_error) else WARNING


def split_level(option: str) -> tuple[str, str]:
    if option in _ALIASES:
        return _ALIASES[option], ""
    name, _, level = option.replace("larger-than-", "larger-than=").partition("=")
    return name, level


def is_warning_name(name: str) -> bool:
    return name in WARNINGS or name in UNCHECKED.split()


def belongs_to(name: str, group: str) -> bool:
    """Whether `name` is `group` or one of the warnings that it turns on."""
    if name == group:
        return True
    return any([belongs_to(parent, group) for parent in WARNINGS.get(name, "").split()])
