"""The address sanitiser: consults the shadow before each access, and puts red zones on the stack.

    x = load p    ->    if (shadow(p) forbids it) __asan_report_load4(p); x = load p

It runs on the optimised code, and adds nothing that a correct program can see. An access goes
unchecked if it lies within a living slot or a global, or if its bytes were checked on every path
with no call since: only a call, or a change to the stack, can forbid them.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base import sanitisers as san
from ourocc.ir import ops
from ourocc.ir.addresses import split_address
from ourocc.ir.calls import callee_of
from ourocc.ir.details import UNALIGNED
from ourocc.ir.lifetimes import begins_lifetime, marked_slot
from ourocc.ir.runtime_data import RuntimeData
from ourocc.ir.symbols import COLD, NAKED, NO_RETURN, ONLY_REPORTS
from ourocc.ir.types import I8, I16, I32
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.sanitise.frames import Frame
from ourocc.opt.sanitise.instrumenter import Instrumenter
from ourocc.opt.sanitise.shadow import GRANULE, RARELY, RED_ZONE, shadow_of
from ourocc.opt.sanitise.touches import Exposure, Touch

_USUAL_SIZES: Final = (1, 2, 4, 8, 16)
_LARGEST_CHECKED_AT_ENDS: Final = 12  # no red zone is short enough to lie within it
_MOST_REMEMBERED: Final = 24
_SELDOM: Final = [1, 50]

Span = tuple[Value, int, int]  # a pointer, and where some bytes start and end from there


def check_addresses(function: Function, context: Context) -> bool:
    """A function without the sanitiser may still have the marks of one that was inlined."""
    if not function.module.options.settings.sanitisers & san.ADDRESS or function.symbol.has(NAKED):
        return False
    checker = _Checker(function, context)
    changed = checker.run()
    if checker.frame is not None:
        checker.frame.move_slots()
    return changed


def _unchecked(function: Function, doubtful: dict[Value, list[Touch]]) -> dict[Value, list[Touch]]:
    """Leaves out what an earlier check covers."""
    kept: dict[Value, list[Touch]] = {}
    on_exit: dict[Block, list[Span]] = {}
    for block in function.blocks:
        ways_in = [on_exit.get(each, []) for each in block.predecessors]
        checked = ways_in[0].copy() if ways_in else []
        for way in ways_in[1:]:
            checked = [span for span in checked if span in way]
        for value in [*block.body, block.terminator]:
            for touch in doubtful.get(value, []):
                base, start = split_address(touch.pointer)
                start += touch.displacement
                end = start + touch.size
                if not any(
                    [p is base and low <= start and end <= high for p, low, high in checked]
                ):
                    kept.setdefault(value, []).append(touch)
                    checked = [*checked[-_MOST_REMEMBERED:], (base, start, end)]
            if _may_forbid_memory(value):
                checked = []
        on_exit[block] = checked
    return kept


def _may_forbid_memory(value: Value) -> bool:
    if value.op == ops.CALL:
        return not value.site.traits & ONLY_REPORTS
    if value.op == ops.LOAD or value.op == ops.STORE:
        return value.access.order != 0  # another thread may have freed it
    return value.has(ops.MODIFIES_MEMORY) and not value.has(ops.TRANSFER)


def _leaves_frames(value: Value) -> bool:
    """Whether it may leave them without a return, and so with their red zones in place."""
    if value.op != ops.CALL:
        return value.op == ops.RESUME_CONTEXT
    callee = callee_of(value)
    traits = value.site.traits | (0 if callee is None else callee.traits)
    return traits & (NO_RETURN | ONLY_REPORTS) == NO_RETURN


@final
class _Checker(Instrumenter):
    def __init__(self, function: Function, context: Context) -> None:
        super().__init__(function)
        self.settings = settings = context.settings
        self.data = RuntimeData(function.module, context.diagnostics.sources)
        self.is_on = settings.sanitisers & san.ADDRESS != 0
        self.recovers = settings.sanitisers & settings.recovering_sanitisers & san.ADDRESS != 0
        parts = settings.sanitised_parts if self.is_on else 0
        exposure = Exposure(function)
        wanted = {
            value: [t for t in touches if parts & (san.WRITES if t.writes else san.READS)]
            for value, touches in exposure.doubtful.items()
        }
        self.touches = _unchecked(function, wanted)
        count = sum([len(touches) for touches in self.touches.values()])
        self.calls_to_check = count >= settings.most_inline_checks
        self.idle_marks = exposure.idle_marks
        present = {value.op for block in function.blocks for value in block.body}
        self.guards_allocas = (
            parts & san.ALLOCAS != 0 and parts & san.STACK != 0 and ops.ALLOCA in present
        )
        self.stack_on_entry: Value | None = None
        self.frame: Frame | None = None
        # The compiler's own temporaries have no names.
        slots = [each for each in function.slots if each in exposure.exposed and each.slot.size]
        slots = [each for each in slots if each.slot.name or each.slot.holds_array]
        if slots and parts & san.STACK:
            self.frame = Frame(function, settings, slots)
            self.frame.may_be_lent &= ops.TRAMPOLINE not in present  # the pool is not executable
            self.note_marks(self.frame, exposure.marks)
        self.watch_beginning(function.entry)
        self.watch_returns()

    def note_marks(self, frame: Frame, marks: list[Value]) -> None:
        """A lifetime need not be ended just before the frame's own ends."""
        for block in self.function.blocks:
            if block.terminator.op == ops.RETURN and block.terminator not in self.touches:
                for value in reversed(block.body):
                    if marked_slot(value) is not None:
                        self.idle_marks.add(value)
                    elif value in self.touches or _may_forbid_memory(value):
                        break
        for mark in marks:
            if mark not in self.idle_marks and not begins_lifetime(mark):
                frame.marked.add(mark.args[1])

    def begin(self, block: Block) -> None:
        if self.frame is not None:
            self.frame.enter(self.build, self.data)
        if self.guards_allocas:
            self.stack_on_entry = self.build.emit(ops.STACK_SAVE, self.build.pointer, [])

    def precede(self, value: Value) -> None:
        for touch in self.touches.get(value, []):
            self.check(touch)
        if self.is_on and _leaves_frames(value):
            self.call("__asan_handle_no_return", [])
        elif value.op == ops.STACK_RESTORE and self.guards_allocas:
            self.clear_allocas(value.args[0])
        elif value.op == ops.RETURN:
            if self.stack_on_entry is not None:
                self.clear_allocas(self.stack_on_entry)
            if self.frame is not None:
                self.frame.leave(self.build)

    def replace(self, value: Value) -> Value | None:
        if value.op == ops.ALLOCA and self.guards_allocas:
            return self.guarded_alloca(value)
        slot, frame = marked_slot(value), self.frame
        if slot is None:
            return value
        if frame is None or slot not in frame.offsets or slot not in frame.marked:
            return None
        return None if value in self.idle_marks else frame.mark(self.build, value)

    # Accesses

    def check(self, touch: Touch) -> None:
        build, size = self.build, touch.size
        address, kind = touch.address(build), "store" if touch.writes else "load"
        ending = "_noabort" if self.recovers else ""
        is_usual = size in _USUAL_SIZES and touch.alignment >= min(size, GRANULE)
        arguments = [address] if is_usual else [address, self.word(size)]
        if self.calls_to_check or not (is_usual or size <= _LARGEST_CHECKED_AT_ENDS):
            self.call(f"__asan_{kind}{size if is_usual else 'N'}{ending}", arguments)
            return
        failure, rest = self.function.new_block(), self.function.new_block()
        if not is_usual:
            last = self.function.new_block()
            self.test_shadow(address, 1, failure, last)
            build.enter(last)
            address = build.offset(address, size - 1)
        self.test_shadow(address, size if is_usual else 1, failure, rest)
        build.enter(failure)
        self.call(f"__asan_report_{kind}{size if is_usual else '_n'}{ending}", arguments, COLD)
        if self.recovers:
            build.jump(rest)
        else:
            build.unreachable()
        build.enter(rest)

    def test_shadow(self, address: Value, size: int, failure: Block, rest: Block) -> None:
        """The bytes lie in one granule, or fill two."""
        build = self.build
        place = shadow_of(build, address, self.settings)
        shadow = build.load(I16 if size > GRANULE else I8, place, 0, UNALIGNED)
        if size >= GRANULE:
            build.branch(build.with_constant(ops.NE, shadow, 0), failure, rest, RARELY)
            return
        partial = self.function.new_block()
        build.branch(build.with_constant(ops.NE, shadow, 0), partial, rest, _SELDOM)
        build.enter(partial)
        first = build.with_constant(ops.AND, build.resize(address, I32, False), GRANULE - 1)
        last = build.with_constant(ops.ADD, first, size - 1)
        is_beyond = build.test(ops.SGE, last, build.resize(shadow, I32, True))
        build.branch(is_beyond, failure, rest, RARELY)

    # Memory from `alloca`, which arrays of variable length are too

    def guarded_alloca(self, alloca: Value) -> Value:
        build, size = self.build, alloca.args[0]
        alignment: i64 = max(alloca.number, RED_ZONE)
        total = build.with_constant(ops.ADD, size, alignment + 2 * RED_ZONE)
        memory = build.offset(build.emit(ops.ALLOCA, build.pointer, [total], alignment), alignment)
        self.call("__asan_alloca_poison", [memory, size])
        return memory

    def clear_allocas(self, mark: Value) -> None:
        """They lie as far above the stack pointer as the arguments of calls need."""
        build = self.build
        lowest = build.emit(ops.ALLOCA, build.pointer, [self.word(0)], 1)
        gap = build.binary(ops.SUB, lowest, build.emit(ops.STACK_SAVE, build.pointer, []))
        self.call("__asan_allocas_unpoison", [lowest, build.binary(ops.ADD, mark, gap)])
