"""Every attribute that we know, one a line: its name, its arguments, its places and its status.

Arguments: i integer, s string, w bare word, e any expression; those after `?` are optional, and
`*` repeats the last. Places: f function, F function or a pointer to one, v object with static
storage, a automatic variable, p parameter, m member, t typedef, r struct, union or enum,
e enumerator, l label, s statement. A `hint` cannot change what a correct program does, and we
draw nothing from it. A `refused` attribute is an error. A last column names the machines that have
the attribute, if not all do.
"""

from __future__ import annotations

from typing import Final, final

_TABLE: Final = """
aarch64_vector_pcs - F hint aarch64
access wi?i F done
alias s fv done
aligned ?i fvamtr done
alloc_align i F hint
alloc_size i?i F done
always_inline - f done
artificial - f hint
assume_aligned i?i F hint
callee_pop_aggregate_return i F refused x86
cdecl - F done x86
cf_check - f done x86
cleanup e a done
cold - fl done
common - v done
const - F done
constructor ?i f done
copy e fvamtr done
counted_by w m done
deprecated ?s fvapmtre done
designated_init - r done
destructor ?i f done
error s f done
externally_visible - fv done
fallthrough - s done
fastcall - F done x86
fentry_name s f refused x86
fentry_section s f refused x86
flatten - f done
force_align_arg_pointer - F done x86
format wii F done
format_arg i F done
function_return s f done x86
gcc_struct - r done x86
gnu_inline - f done
hot - fl done
ifunc s f done
indirect_branch s f done x86
indirect_return - F done x86
interrupt ?s f done x86,riscv
leaf - f hint
malloc ?e*e f done
may_alias - tr done
mode w vapmtr done
ms_abi - F done x86
ms_hook_prologue - f refused x86
ms_struct - r done x86
musttail - s done
naked - f done
no_address_safety_analysis - f done
no_caller_saved_registers - F done x86
no_icf - fv hint
no_instrument_function - f done
no_profile_instrument_function - f done
no_reorder - fv done
no_sanitize s*s fv done
no_sanitize_address - f done
no_sanitize_coverage - f done
no_sanitize_thread - f done
no_sanitize_undefined - f done
no_split_stack - f hint
no_stack_limit - f hint
no_stack_protector - f done
nocf_check - F done x86
noclone - f hint
nocommon - v done
nodirect_extern_access - fv refused x86
noinit - v done
noinline - f done
noipa - f done
nonnull ?i*i F done
nonstring - vapm hint
noplt - f done
noreturn - F done
nothrow - f done
optimize e*e f done
packed - mr done
patchable_function_entry i?i f done
persistent - v done
pure - f done
regparm i F done x86
retain - fv done
returns_nonnull - F hint
returns_twice - f done
scalar_storage_order s r done
section s fv done
sentinel ?i F done
simd ?s f hint
sseregparm - F refused x86
stack_protect - f done
stdcall - F done x86
symver s*s fv done
sysv_abi - F hint x86
tainted_args - fm hint
target s*s f done
target_clones s*s f hint
thiscall - F done x86
tls_model s v done
transparent_union - tr done
unavailable ?s fvapmtre done
uninitialized - a done
unused - fvapmtrel done
used - fvt done
vector_size i fvapmt done
visibility s fv done
volatile - F hint
warn_if_not_aligned ?i mtr done
warn_unused - r hint
warn_unused_result - F done
warning s f done
weak - fv done
weakref ?s fv done
zero_call_used_regs s f done
"""

# The standard's attributes, by the GNU one that each is a spelling of, and their dates.
_STANDARD: Final = {
    "_Noreturn": ("noreturn", 202202),
    "deprecated": ("deprecated", 201904),
    "fallthrough": ("fallthrough", 201910),
    "maybe_unused": ("unused", 202106),
    "nodiscard": ("nodiscard", 202003),
    "noreturn": ("noreturn", 202202),
    "reproducible": ("reproducible", 202207),
    "unsequenced": ("unsequenced", 202207),
}
_STANDARD_ONLY: Final = """
nodiscard ?s Fr done
reproducible - F hint
unsequenced - F hint
"""


@final
class AttributeRule:
    def __init__(self, line: str) -> None:
        self.name, arguments, self.places, self.status, *machines = line.split()
        self.machines = "".join(machines)
        required, _, optional = arguments.strip("-").partition("*")[0].partition("?")
        self.kinds = required + optional
        self.least = len(required)
        self.repeated = arguments.partition("*")[2]

    def kind_of_argument(self, index: int) -> str:
        """Empty past the last."""
        return self.kinds[index] if index < len(self.kinds) else self.repeated


_rules: Final[dict[str, AttributeRule]] = {}
_gnu_rules: Final[dict[str, AttributeRule]] = {}  # by spelling


def attribute_rule(name: str) -> AttributeRule | None:
    """Reads just the line that it needs, so that the table costs nothing at start-up."""
    rule = _rules.get(name)
    if rule is None:
        table = _TABLE + _STANDARD_ONLY
        start = table.find(f"\n{name} ") + 1
        if start:
            rule = AttributeRule(table[start : table.index("\n", start)])
            _rules[rule.name] = rule
    return rule


def without_underscores(name: str) -> str:
    return name[2:-2] if len(name) > 4 and name.startswith("__") and name.endswith("__") else name


def gnu_attribute(name: str, machine: str) -> AttributeRule | None:
    rule = _gnu_rules.get(name)
    if rule is None:
        rule = attribute_rule(without_underscores(name))
        if rule is None or rule.name in ("nodiscard", "reproducible", "unsequenced"):
            return None
        _gnu_rules[name] = rule
    return rule if not rule.machines or machine in rule.machines else None


def standard_attribute(name: str) -> AttributeRule | None:
    entry = _STANDARD.get(without_underscores(name))
    return None if entry is None else attribute_rule(entry[0])


def has_attribute(name: str, machine: str) -> int:
    """The answer of `__has_attribute`."""
    scoped = name if "::" in name else "gnu::" + name
    return has_c_attribute(name, machine) or has_c_attribute(scoped, machine)


def has_c_attribute(name: str, machine: str) -> int:
    vendor, _, name = name.rpartition("::")
    if not vendor:
        return _STANDARD.get(without_underscores(name), ("", 0))[1]
    rule = gnu_attribute(name, machine) if without_underscores(vendor) == "gnu" else None
    return int(rule is not None and rule.status != "refused")
