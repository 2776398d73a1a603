"""Runs the checks that are on, over the functions that hold something for them.

They run once the unit is lowered and before anything is optimised, so every level gets the same
warnings. They leave the IR as they found it.
"""

from __future__ import annotations

from typing import final

from ourocc.base.diagnostics import Diagnostics
from ourocc.flow import bounds, buffers, callees, dangling, freed, heap, nulls, overlap
from ourocc.flow.calls import LibraryCall
from ourocc.flow.clobbered import check_clobbered
from ourocc.flow.comparisons import check_comparison
from ourocc.flow.declared_access import check_array_parameters, check_declared_access, has_arrays
from ourocc.flow.formats import check_format
from ourocc.flow.library import roles_of
from ourocc.flow.notes import Notes, Sighting, has_restricted
from ourocc.flow.recursion import check_recursion
from ourocc.flow.study import Study, Unit
from ourocc.flow.truncation import check_truncation
from ourocc.flow.uninitialised import check_variables
from ourocc.flow.unset_memory import check_memory
from ourocc.ir import symbols as objects
from ourocc.ir.calls import callee_of
from ourocc.ir.values import Function
from ourocc.tree.nodes import Call, Symbol, TranslationUnit


def check_flow(
    diagnostics: Diagnostics,
    tree: TranslationUnit,
    notes: dict[Function, Notes],
    declared: dict[objects.Symbol, Symbol],
    chosen: list[Notes],
) -> None:
    unit = Unit(diagnostics, tree, notes, declared)
    for symbol in declared.values():
        if symbol.attributes is not None:
            unit.deallocators.update(heap.deallocators_of(symbol.attributes))
    checks = _Checks(unit)
    for each in sorted(chosen, key=lambda one: one.definition.symbol.defined_at):
        position = each.definition.body.position
        if not diagnostics.sources.is_system(position) or unit.is_on("system-headers"):
            diagnostics.begin("flow warnings", each.function.symbol.name)
            checks.run(each)
            unit.put_back(each.function)
            each.reads.clear()  # now, while they are in the processor's cache
    for function in list(unit.studies):  # those that were looked into for a caller
        unit.put_back(function)


@final
class _Checks:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.uninitialised = unit.is_on("uninitialized") or unit.is_on("maybe-uninitialized")
        self.bounds = unit.is_on("array-bounds") or unit.is_on("zero-length-bounds")
        self.dangling = unit.is_on("dangling-pointer")
        self.dereferences = unit.is_on("null-dereference")
        self.recursion = unit.is_on("infinite-recursion")
        self.nonnull = unit.is_on("nonnull")
        self.restrict = unit.is_on("restrict")
        self.truncation = unit.is_on("stringop-truncation")
        self.freed = unit.is_on("use-after-free")
        self.clobbered = unit.is_on("clobbered")
        self.comparisons = unit.is_on("string-compare")
        self.callees = callees.Callees(unit)
        # Their calls are checked, though they may have no attribute.
        self.watched = {
            name
            for name, symbol in unit.declared.items()
            if symbol in unit.deallocators or has_arrays(unit, symbol)
        }

    def run(self, notes: Notes) -> None:
        study, definition = self.unit.study_of(notes.function), notes.definition
        if study.has_long_chain():
            return
        if self.uninitialised and not definition.calls_setjmp:
            check_variables(study)
            check_memory(study)
        if self.bounds or notes.triage.is_eventful():
            bounds.check_subscripts(study)
            bounds.check_accesses(study)
        releases: list[tuple[LibraryCall, int]] = []
        is_recursive = False
        for sighting in notes.calls:
            if sighting.block.order >= 0:
                target = callee_of(sighting.value)
                if target is notes.function.symbol and isinstance(sighting.node, Call):
                    is_recursive = is_recursive or sighting.node.function() is definition.symbol
                self.check_callee(study, sighting, releases)
                if sighting.is_described or target in self.watched:
                    self.check_call(study, sighting, releases)
        if releases and self.freed:
            freed.check_uses(study, releases)
        dangling.check_returns(study)
        if self.dangling and notes.objects:
            dangling.check_scopes(study)
            dangling.check_stores(study)
        if self.dereferences:
            nulls.check_dereferences(study)
        if self.recursion and is_recursive:
            check_recursion(study)
        if self.clobbered and definition.calls_setjmp:
            check_clobbered(study)

    def check_callee(
        self, study: Study, sighting: Sighting, releases: list[tuple[LibraryCall, int]]
    ) -> None:
        """By what its body does."""
        callee = self.unit.callee_of(sighting.value) if self.bounds or self.freed else None
        if callee is not None and self.bounds:
            self.callees.check_accesses(study, sighting, callee)
        index = self.callees.freed_parameter(callee) if callee is not None and self.freed else -1
        if index >= 0:
            call = LibraryCall(study, sighting, "")
            if call.is_regular() and index < len(call.node.arguments):
                if heap.released_argument(study, call.node) < 0:
                    releases.append((call, int(index)))

    def check_call(
        self, study: Study, sighting: Sighting, releases: list[tuple[LibraryCall, int]]
    ) -> None:
        """By how its callee is declared."""
        node = sighting.node
        assert isinstance(node, Call)
        call = LibraryCall(study, sighting, roles_of(node))
        if not call.is_regular():
            return
        released = heap.released_argument(study, node)
        if self.nonnull:
            nulls.check_arguments(call)
        if released >= 0:
            heap.check_release(call, released)
            releases.append((call, int(released)))
        if node.attribute("alloc_size") is not None:
            heap.check_allocation(call)
        if not call.roles:
            check_declared_access(call)
            check_array_parameters(call)
            if self.restrict and has_restricted(node.callee.type.base.function):
                overlap.check_restricted_arguments(call)
        elif not buffers.check_buffers(call):
            if "f" in call.roles:
                check_format(call)
            if self.truncation and call.roles.startswith("wbn"):
                check_truncation(call)
            if self.restrict and call.name.endswith(("cpy", "cat")):
                overlap.check_copy(call)
            if self.comparisons and call.name in ("strcmp", "strncmp"):
                check_comparison(call)
