"""Follows the values of source variables through selection and allocation."""

from bisect import bisect_right
from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.machine import CALL, Step
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.values import Value, resolve


@final
class Tracking:
    """A place is a physical register, or the base of a frame slot."""

    def __init__(self, selection: Selection) -> None:
        self.slots: dict[Value, i64] = {}
        self.registers: dict[Value, i64] = {}
        self.segments: dict[Value, vec[i64]] = {}
        self.before: dict[Step, dict[Value, i64]] = {}  # the places of values as a step begins
        function = selection.function
        kept_slots = set(function.slots)
        for activation in function.activations:
            for variable, value in activation.values.items():
                value = activation.values[variable] = resolve(value)
                if value in kept_slots:
                    self.slots[value] = selection.frame_slot(value).base
                elif not ops.is_leaf(value.op) and selection.existing_register(value):
                    self.registers[value] = selection.existing_register(value)

    def note_ranges(self, liveness: Liveness) -> None:
        """Before coalescing, after which a range also covers other values."""
        for value, number in self.registers.items():
            self.segments[value] = liveness.range_of(number).segments[:]

    def note_places(self, liveness: Liveness) -> None:
        for value, segments in self.segments.items():
            live = liveness.range_of(self.registers[value])
            for index in range(0, len(segments), 2):
                end = segments[index + 1]
                for point in range((segments[index] + 1) & -2, end, 2):
                    step = liveness.steps[point >> 1]
                    place = _place_at(live, point)
                    # A debugger looks into a call while the callee has its registers.
                    if place != STACK and (step.kind != CALL or point + 1 < end):
                        self.before.setdefault(step, {})[value] = place


def _start_of(stretch: Stretch) -> int:
    return stretch.start


def _place_at(live: Range, point: i64) -> i64:
    if live.stretches is None:
        return live.place
    place = live.stretches[bisect_right(live.stretches, point, key=_start_of) - 1].place
    return live.slot.base if place == STACK and live.slot is not None else place
