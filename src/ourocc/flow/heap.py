"""-Wfree-nonheap-object, -Wmismatched-dealloc, -Walloc-size-larger-than and -Walloc-zero."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.flow.calls import LibraryCall
from ourocc.flow.library import attributes_of, builtin_of
from ourocc.flow.pointers import FAR, Target, may_be_sized, targets_of
from ourocc.flow.study import Study
from ourocc.flow.wording import bracketed, callee_name, spelled
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.symbols import STRING_LITERAL
from ourocc.tree.nodes import AddressOf, Attribute, Call, IntegerConstant, Name, Symbol
from ourocc.tree.queries import without_conversions

_ALLOCATORS: Final = ("aligned_alloc", "calloc", "malloc", "realloc", "strdup", "strndup")


def deallocators_of(attributes: list[Attribute]) -> list[tuple[Symbol, int]]:
    """From the attribute `malloc`: each with the index of its argument."""
    found: list[tuple[Symbol, int]] = []
    for attribute in attributes:
        if attribute.name == "malloc" and attribute.arguments:
            node, last = without_conversions(attribute.arguments[0]), attribute.arguments[-1]
            node = node.operand if isinstance(node, AddressOf) else node
            if isinstance(node, Name):
                found.append(
                    (node.symbol, last.value - 1 if isinstance(last, IntegerConstant) else 0)
                )
    return found


def released_argument(study: Study, call: Call) -> i64:
    """The index of the pointer that a call frees, or -1."""
    symbol = call.function()
    if symbol is None or not call.arguments:
        return -1
    if symbol.builtin == "free" or symbol.builtin == "realloc":
        return 0
    index = study.unit.deallocators.get(symbol, -1)
    return index if 0 <= index < len(call.arguments) else -1


def check_release(call: LibraryCall, index: i64) -> None:
    study, pointer = call.study, call.argument(index)
    if pointer.type is not study.function.module.pointer or origin_of(pointer).op == ops.PARAM:
        return
    if origin_of(pointer).op == ops.PHI and not may_be_sized(study, pointer):
        return
    targets = targets_of(study, pointer, call.block)
    targets = [each for each in targets if not each.base.is_constant(0)]
    faults = [_fault(call, index, target) for target in targets]
    if not faults or not all([option for option, _ in faults]):
        return
    if call.warn(*faults[0]):
        base = targets[0].base
        variable, sighting = study.symbol_of(base), study.call_of(base)
        if variable is not None and variable.name:
            study.note(variable.position, "declared here")
        elif sighting is not None and isinstance(sighting.node, Call):
            study.note(base.position, f"returned from {callee_name(sighting.node)}")


def _fault(call: LibraryCall, index: i64, target: Target) -> tuple[str, str]:
    """The option and the message, or nothing."""
    study, base = call.study, target.base
    if base.op == ops.SLOT or base.op == ops.GLOBAL or base.op == ops.ALLOCA:
        variable = study.symbol_of(base)
        if variable is not None and variable.name:
            return "free-nonheap-object", f"called on unallocated object '{variable.name}'"
        is_literal = base.op == ops.GLOBAL and base.symbol.has(STRING_LITERAL)
        what = "a string literal" if is_literal else "a pointer to an unallocated object"
        return "free-nonheap-object", f"called on {what}"
    sighting = study.call_of(base) if base.op == ops.CALL else None
    if sighting is None:
        return "", ""
    allocation = sighting.node
    assert isinstance(allocation, Call)
    matches = [symbol for symbol, _ in deallocators_of(attributes_of(allocation, "malloc"))]
    is_standard = builtin_of(allocation) in _ALLOCATORS
    if not matches and not is_standard:
        return "", ""
    if not _is_match(call, matches, is_standard):
        message = "called on pointer returned from a mismatched allocation function"
        return "mismatched-dealloc", message
    if target.low > 0 or target.high < 0:
        name = spelled(call.node.arguments[index])
        offset = (
            bracketed(target.low, target.high) if target.high < FAR else f"{target.low} or more"
        )
        pointer = f"pointer '{name}'" if name else "a pointer"
        return "free-nonheap-object", f"called on {pointer} with nonzero offset {offset}"
    return "", ""


def _is_match(call: LibraryCall, matches: list[Symbol], is_standard: bool) -> bool:
    """`free` and `realloc` serve for each other, and so does one that frees what they may."""
    releaser = call.node.function()
    frees = is_standard or any([each.builtin in ("free", "realloc") for each in matches])
    if releaser in matches or (frees and call.name in ("free", "realloc")):
        return True
    peers = [symbol for symbol, _ in deallocators_of(attributes_of(call.node, "malloc"))]
    return any([each in matches or (frees and each.builtin == "free") for each in peers])


def check_allocation(call: LibraryCall) -> None:
    attribute = call.node.attribute("alloc_size")
    assert attribute is not None
    arguments, option = call.node.arguments, "alloc-size-larger-than"
    numbers = [attribute.number(index) for index in range(len(attribute.arguments))]
    if not all([0 < n <= len(arguments) and arguments[n - 1].type.is_integer for n in numbers]):
        return
    unit, factors = call.study.unit, []
    limit = unit.diagnostics.policy.limits.get(option, unit.largest_object)
    for number in numbers:
        least, most = call.count(number - 1)
        value = f"value '{least}'" if least == most else f"range [{least}, {most}]"
        if least < 0 and most <= 0:
            call.warn(option, f"argument {number} {value} is negative", False)
        elif least > limit:
            call.warn(
                option, f"argument {number} {value} exceeds maximum object size {limit}", False
            )
        elif least == most == 0:
            if call.node.attribute("returns_nonnull") is None:
                call.warn("alloc-zero", f"argument {number} value is zero", False)
        else:
            factors.append(max(least, 0))
    if len(factors) == 2 and factors[0] * factors[1] > limit:
        product = (
            f"product '{factors[0]} * {factors[1]}' of arguments {numbers[0]} and {numbers[1]}"
        )
        is_wrapped = factors[0] * factors[1] > 2 * unit.largest_object + 1
        bound = "'SIZE_MAX'" if is_wrapped else f"maximum object size {limit}"
        call.warn(option, f"{product} exceeds {bound}", False)
