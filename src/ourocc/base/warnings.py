"""The -W names, and which of them are on.

The table holds every name that GCC 12 takes for C, so that existing builds run. Each entry lists
the groups that turn it on: "default" is always on, and "a+b" needs both.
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
    "alloca-larger-than": "",
    "arith-conversion": "",
    "array-bounds": "all",
    "array-compare": "all",
    "array-parameter": "all",
    "attribute-alias": "default",
    "attribute-warning": "default",
    "attributes": "default",
    "bad-function-cast": "",
    "bidi-chars": "",
    "bool-compare": "all",
    "bool-operation": "all",
    "builtin-declaration-mismatch": "default",
    "builtin-macro-redefined": "default",
    "c++-compat": "",
    "c11-c2x-compat": "",
    "c90-c99-compat": "",
    "c99-c11-compat": "",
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
    "disabled-optimization": "",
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
    "ignored-attributes": "default",
    "ignored-qualifiers": "extra",
    "implicit": "all",
    "implicit-fallthrough": "extra",
    "implicit-function-declaration": "default implicit",
    "implicit-int": "default implicit",
    "incompatible-pointer-types": "default",
    "infinite-recursion": "all",
    "init-self": "",
    "inline": "",
    "int-conversion": "default",
    "int-in-bool-context": "all",
    "int-to-pointer-cast": "default",
    "invalid-memory-model": "default",
    "invalid-pch": "",
    "jump-misses-init": "",
    "larger-than": "",
    "logical-not-parentheses": "all",
    "logical-op": "",
    "long-long": "",
    "lto-type-mismatch": "default",
    "main": "all",
    "maybe-uninitialized": "all",
    "memset-elt-size": "all",
    "memset-transposed-args": "all",
    "misleading-indentation": "all",
    "mismatched-dealloc": "all",
    "missing-attributes": "all",
    "missing-braces": "all",
    "missing-declarations": "",
    "missing-field-initializers": "extra",
    "missing-format-attribute": "",
    "missing-include-dirs": "",
    "missing-noreturn": "",
    "missing-parameter-type": "extra",
    "missing-profile": "default",
    "missing-prototypes": "",
    "multichar": "default",
    "multistatement-macros": "all",
    "nested-externs": "",
    "nonnull": "format",
    "nonnull-compare": "all",
    "normalized": "",
    "null-dereference": "",
    "odr": "default",
    "old-style-declaration": "extra",
    "old-style-definition": "",
    "overflow": "default",
    "overlength-strings": "pedantic",
    "override-init": "extra",
    "override-init-side-effects": "default",
    "packed": "",
    "packed-bitfield-compat": "default",
    "packed-not-aligned": "all",
    "padded": "",
    "parentheses": "all",
    "pedantic": "",
    "pointer-arith": "pedantic",
    "pointer-compare": "default",
    "pointer-sign": "all pedantic",
    "pointer-to-int-cast": "default",
    "pragmas": "default",
    "prio-ctor-dtor": "default",
    "psabi": "default",
    "redundant-decls": "",
    "restrict": "all",
    "return-local-addr": "default",
    "return-type": "all",
    "scalar-storage-order": "default",
    "sequence-point": "all",
    "shadow": "",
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
    "stack-protector": "",
    "stack-usage": "",
    "strict-aliasing": "all",
    "strict-overflow": "all",
    "strict-prototypes": "",
    "string-compare": "extra",
    "stringop-overflow": "default",
    "stringop-overread": "default",
    "stringop-truncation": "all",
    "suggest-attribute": "",
    "switch": "all",
    "switch-bool": "default",
    "switch-default": "",
    "switch-enum": "",
    "switch-outside-range": "default",
    "switch-unreachable": "default",
    "sync-nand": "",
    "system-headers": "",
    "tautological-compare": "all",
    "traditional": "",
    "traditional-conversion": "",
    "trampolines": "",
    "trigraphs": "default",
    "type-limits": "extra",
    "undef": "",
    "uninitialized": "all extra",
    "unknown-pragmas": "all",
    "unreachable-code": "",
    "unsafe-loop-optimizations": "",
    "unsuffixed-float-constants": "",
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
    "vector-operation-performance": "",
    "vla": "",
    "vla-larger-than": "",
    "vla-parameter": "all",
    "volatile-register-var": "all",
    "write-strings": "",
    "zero-length-bounds": "all",
}


@final
class WarningPolicy:
    """What the command line asked for."""

    def __init__(self) -> None:
        self.switches: dict[str, bool] = {}
        self.errors: dict[str, bool] = {}
        self.levels: dict[str, str] = {}  # the text after `=`, as in -Wimplicit-fallthrough=5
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
        sets_severity = name.startswith("error=") or name.startswith("error-")
        name, level = split_level(name[len("error=") :] if sets_severity else name)
        if name not in WARNINGS:
            return not on and not sets_severity  # turning off what does not exist is harmless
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
    name, _, level = option.partition("=")
    return ("comment" if name == "comments" else name), level


def belongs_to(name: str, group: str) -> bool:
    """Whether `name` is `group` or one of the warnings that it turns on."""
    if name == group:
        return True
    return any([belongs_to(parent, group) for parent in WARNINGS.get(name, "").split()])
