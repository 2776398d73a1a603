"""Relaxation: find the size of every fragment.

Branches start short and only grow, in passes over a section, until nothing moves. A pass
sees new addresses behind it and allows for its own growth when it looks ahead, so a handful
of passes is enough. Sections are revisited only while sizes given by expressions, which may
measure other sections, keep changing.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.expressions import constant_value, evaluate
from ourocc.asm.machine import FAR, Machine
from ourocc.asm.sections import (
    ALIGN,
    BRANCH,
    LEB128,
    ORIGIN,
    SPACE,
    AssemblyError,
    Fragment,
    Label,
    Section,
)
from ourocc.base.diagnostics import CompileError
from ourocc.dwarf.leb128 import encoded
from ourocc.elf.constants import STB_GLOBAL, STB_LOCAL, STT_GNU_IFUNC
from ourocc.elf.records import signed

# A chain of branches that each push the next out of reach takes a pass a branch. After this
# many passes all of a section's branches are made long, which keeps layout linear.
_PATIENCE: Final = 64
_MAX_PASSES: Final = 128
MAX_SIZE: Final = 1 << 56


def lay_out(sections: list[Section], machine: Machine) -> None:
    computed = [section for section in sections if _prepare(section, machine)]
    for section in sections:
        _settle(section, machine)
    for _ in range(_MAX_PASSES):
        moved = [section for section in computed if _settle(section, machine)]
        if not moved:
            return
    raise _unsettled(moved[0])


def _unsettled(section: Section) -> CompileError:
    sources = [part.source for sub in section.subsections for part in sub.fragments if part.source]
    message = f"the size of section '{section.name}' depends on itself and never settles"
    return CompileError(sources[0] if sources else 0, message)


def _prepare(section: Section, machine: Machine) -> bool:
    """Give first addresses. Returns whether some size is an expression."""
    order: i64 = 0
    region: i64 = 0
    shift: i64 = 0
    is_computed = False
    for subsection in section.subsections:
        for fragment in subsection.fragments:
            kind = fragment.kind
            if kind == BRANCH:
                _aim(fragment, machine)
            elif kind == ALIGN:
                fragment.size = _padding(fragment, fragment.position + shift)
            elif kind >= SPACE:
                is_computed = True
            if kind == ALIGN or kind == ORIGIN:
                region += 1
            order += 1
            shift += fragment.size
            fragment.order, fragment.region, fragment.shift = order, region, shift
        shift += len(subsection.content)
    section.size = shift
    return is_computed


def _aim(branch: Fragment, machine: Machine) -> None:
    """Decide whether the assembler can settle a branch; one that it cannot is long."""
    label = branch.expression
    if isinstance(label, Label):
        place = label.fragment
        if place is not None and place.section is branch.section and label.kind != STT_GNU_IFUNC:
            if label.binding <= STB_LOCAL or (
                label.binding == STB_GLOBAL and machine.settles_branch(branch, label)
            ):
                branch.target = label
                return
    branch.size = machine.branch_size(branch, FAR)


def _padding(fragment: Fragment, address: i64) -> i64:
    size = -address & (fragment.argument - 1)
    return 0 if fragment.limit and size > fragment.limit else size


def _settle(section: Section, machine: Machine) -> bool:
    """Returns whether anything moved."""
    for count in range(_MAX_PASSES):
        if not _relax(section, machine, count >= _PATIENCE):
            return count > 0
    raise _unsettled(section)


def _relax(section: Section, machine: Machine, impatient: bool) -> bool:
    shift: i64 = 0
    moved = False
    for subsection in section.subsections:
        for fragment in subsection.fragments:
            address = fragment.position + shift
            size = fragment.size
            kind = fragment.kind
            if kind == BRANCH:
                target = fragment.target
                if target is not None:
                    stretch = shift + size - fragment.shift
                    distance = FAR if impatient else _distance(fragment, target, address, stretch)
                    size = max(size, machine.branch_size(fragment, distance))
            elif kind == ALIGN:
                size = _padding(fragment, address)
            elif kind >= SPACE:
                try:
                    size = max(0, computed_size(fragment, address))
                except AssemblyError:
                    pass  # it may yet settle; if not, writing the fragment reports it
            if size != fragment.size:
                fragment.size = size
                moved = True
            shift += size
            fragment.shift = shift
        shift += len(subsection.content)
    section.size = shift
    return moved


def _distance(branch: Fragment, target: Label, address: i64, stretch: i64) -> i64:
    place = target.fragment
    assert place is not None
    distance = target.offset + place.shift + branch.addend - address
    if stretch and place.order >= branch.order:
        # The target has yet to move in this pass. Padding on the way may take up the growth.
        if stretch < 0 or place.region == branch.region:
            return distance + stretch
        return max(distance, branch.size) if branch.addend == 0 else distance
    return distance


def computed_size(fragment: Fragment, address: i64) -> i64:
    """The size of a SPACE, ORIGIN or LEB128 fragment. It is negative if it asks to go back."""
    expression = fragment.expression
    assert expression is not None
    if fragment.kind == ORIGIN:
        value = evaluate(expression, True)
        if value is not None and value.minus is None:
            label = value.symbol
            if label is None:
                return _bounded(value.addend - int(address))
            if label.fragment is not None and label.fragment.section is fragment.section:
                return _bounded(value.addend + int(label.address() - address))
        raise AssemblyError("'.org' needs an offset in the current section")
    number = constant_value(expression, True)
    if number is None:
        raise AssemblyError("expression does not reduce to a constant")
    if fragment.kind == LEB128:
        return len(encoded(number, fragment.argument == 1, fragment.size))
    return _bounded(int(signed(number)) * max(1, len(fragment.fill)))


def _bounded(size: int) -> i64:
    if abs(size) > MAX_SIZE:
        raise AssemblyError("size is too large")
    return size
