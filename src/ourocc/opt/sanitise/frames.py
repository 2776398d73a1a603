"""ASan's frames: the exposed slots of a function, laid out in one with red zones between.

    | magic, description, function | red | first | red | second | red |

The library finds the header by the red zone's shadow, and names the variables from the description.
It may also lend the frame from a pool of its own, to find a use after the return. The stack's
shadow is zero where no such frame lies, so only what differs is written, and undone on return.
"""

from __future__ import annotations

from typing import Final, final

from ourocc.base import sanitisers as san
from ourocc.base.layout import align_up
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.builder import Builder, absorb_offset
from ourocc.ir.details import UNALIGNED, Access
from ourocc.ir.library import call_library
from ourocc.ir.lifetimes import BEGINS, begins_lifetime
from ourocc.ir.runtime_data import RuntimeData
from ourocc.ir.symbols import EXTERNAL
from ourocc.ir.types import I32, VOID
from ourocc.ir.values import Function, Value
from ourocc.opt.sanitise.shadow import (
    GRANULE,
    RARELY,
    RED_ZONE,
    shadow_of,
    shadow_of_object,
    write_shadow,
)

_LIVE_FRAME: Final = 0x41B58AB3
_RETIRED_FRAME: Final = 0x45E0360E
_LEFT_ZONE: Final = b"\xf1"
_MIDDLE_ZONE: Final = b"\xf2"
_RIGHT_ZONE: Final = b"\xf3"
_OUT_OF_SCOPE: Final = b"\xf8"
_SMALLEST_LENT: Final = 64  # each of the library's classes is twice the one before
_LARGEST_LENT: Final = 1 << 16
_MOST_ALIGNED_LENT: Final = 4096
_LARGEST_MARKED_IN_LINE: Final = 256


def _with_red_zone(size: int) -> int:
    """A larger variable is overrun by more."""
    if size <= 16:
        return 16 if size <= 4 else 32
    return size + (32 if size <= 128 else 64 if size <= 512 else 128 if size <= 4096 else 256)


@final
class Frame:
    def __init__(self, function: Function, settings: Settings, slots: list[Value]) -> None:
        self.function = function
        self.settings = settings
        self.offsets: dict[Value, int] = {}
        self.marked: set[Value] = set()  # those whose lifetimes may end before the function's
        self.size, alignment = RED_ZONE, 16
        for address in sorted(slots, key=_size_of):
            slot = address.slot
            self.offsets[address] = align_up(self.size, max(slot.alignment, 16))
            self.size = self.offsets[address] + _with_red_zone(slot.size)
            alignment = max(alignment, slot.alignment)
        self.size = align_up(self.size, RED_ZONE)
        self.own = self.base = function.new_slot(self.size, alignment)
        self.own.slot.holds_array = any([each.slot.holds_array for each in slots])
        self.own.slot.buffer_size = max([each.slot.buffer_size for each in slots])
        self.size_class = ((self.size - 1) // _SMALLEST_LENT).bit_length()
        self.may_be_lent = (
            settings.sanitised_parts & san.RETURNED_FRAMES != 0
            and settings.sanitisers & san.USER_ADDRESS != 0
            and self.size <= _LARGEST_LENT
            and alignment <= _MOST_ALIGNED_LENT
            and not function.returns_twice
        )
        self.holder = function.new_slot(function.module.pointer.size, function.module.pointer.size)

    def zones(self) -> list[tuple[int, bytes]]:
        """The shadow that is not zero while all the variables live, by where each run starts."""
        zones: list[tuple[int, bytes]] = []
        start, partial, fill = 0, b"", _LEFT_ZONE
        for address, offset in self.offsets.items():
            zones.append((start, partial.ljust(offset // GRANULE - start, fill)))
            size = address.slot.size
            start, fill = (offset + size) // GRANULE, _MIDDLE_ZONE
            partial = shadow_of_object(size % GRANULE)
        return [*zones, (start, partial.ljust(self.size // GRANULE - start, _RIGHT_ZONE))]

    def description(self) -> str:
        words = [str(len(self.offsets))]
        for address, offset in self.offsets.items():
            name = address.slot.name or "<unknown>"
            name += f":{address.slot.line}" if address.slot.line > 0 else ""
            words.append(f"{offset} {address.slot.size} {len(name.encode())} {name}")
        return " ".join(words)

    def enter(self, build: Builder, data: RuntimeData) -> None:
        word = build.pointer
        if self.may_be_lent:
            self.base = self.borrowed(build)
        # Only a debugger reads this, but -g may not change the code.
        build.store(self.holder, 0, self.base, Access(word.size, volatile=True))
        header = [
            build.constant(word, _LIVE_FRAME),
            build.address_of(data.text(self.description())),
            build.address_of(self.function.symbol),
        ]
        for index, field in enumerate(header):
            build.store(self.base, index * word.size, field, Access(word.size))
        shadow = shadow_of(build, self.base, self.settings)
        for start, content in self.zones():
            write_shadow(build, shadow, start, content)

    def borrowed(self, build: Builder) -> Value:
        function, name = self.function, "__asan_option_detect_stack_use_after_return"
        option = build.address_of(function.module.declare(name, False, EXTERNAL))
        asking, done = function.new_block(), function.new_block()
        build.branch(build.load(I32, option, 0, Access(4)), asking, done, RARELY)
        build.enter(asking)
        size = build.constant(build.pointer, self.size)
        lent = call_library(build, f"__asan_stack_malloc_{self.size_class}", build.pointer, [size])
        chosen = build.select(lent, lent, self.own)
        build.jump(done)
        build.enter(done)
        return function.new_phi(done, build.pointer, [self.own, chosen])

    def leave(self, build: Builder) -> None:
        if not self.may_be_lent:
            self.clear(build)
            return
        lent, own, done = [self.function.new_block() for _ in range(3)]
        build.branch(build.test(ops.NE, self.base, self.own), lent, own, RARELY)
        build.enter(lent)
        build.store(self.base, 0, build.constant(build.pointer, _RETIRED_FRAME), UNALIGNED)
        arguments = [self.base, build.constant(build.pointer, self.size), self.own]
        call_library(build, f"__asan_stack_free_{self.size_class}", VOID, arguments)
        build.jump(done)
        build.enter(own)
        self.clear(build)
        build.jump(done)
        build.enter(done)

    def clear(self, build: Builder) -> None:
        runs = [(start, start + len(content)) for start, content in self.zones()]
        for address, offset in self.offsets.items():
            size = address.slot.size
            if address in self.marked and size > _LARGEST_MARKED_IN_LINE:
                call_library(build, BEGINS, VOID, [address, build.constant(build.pointer, size)])
            elif address in self.marked:
                runs.append((offset // GRANULE, (offset + size) // GRANULE))
        # The frame's shadow is whole words of four bytes.
        words = {word for start, end in runs for word in range(start // 4, (end + 3) // 4)}
        shadow = shadow_of(build, self.base, self.settings)
        for word in sorted(words):
            write_shadow(build, shadow, 4 * word, bytes(4))

    def mark(self, build: Builder, mark: Value) -> Value | None:
        """Does in line what the call would, unless that is long."""
        address = mark.args[1]
        if address.slot.size > _LARGEST_MARKED_IN_LINE:
            return mark
        content = shadow_of_object(address.slot.size)
        content = content if begins_lifetime(mark) else _OUT_OF_SCOPE * len(content)
        shadow = shadow_of(build, self.base, self.settings)
        write_shadow(build, shadow, self.offsets[address] // GRANULE, content)
        return None

    def move_slots(self) -> None:
        """Each address is worked out where it is used, so that only the base needs a register."""
        build = Builder(self.function)
        for block in self.function.blocks:
            body, block.body = block.body, []
            build.enter(block)
            for value in body:
                self.readdress(build, value, range(len(value.args)))
                block.body.append(value)
            self.readdress(build, block.terminator, range(len(block.terminator.args)))
        for block in self.function.blocks:
            for phi in block.phis:
                for index, source in enumerate(block.predecessors):
                    build.enter(source)
                    self.readdress(build, phi, range(index, index + 1))
        for address, offset in self.offsets.items():
            slot = address.slot
            slot.size, slot.alignment, slot.is_kept = 0, 1, True
            slot.moved_to = (self.holder.slot, offset)

    def readdress(self, build: Builder, user: Value, indices: range) -> None:
        for index in indices:
            offset = self.offsets.get(user.args[index])
            if offset is not None:
                is_phi = user.op == ops.PHI
                build.position = (build.block.terminator if is_phi else user).position
                user.args[index] = build.offset(self.base, offset)
        if user.op == ops.LOAD or user.op == ops.STORE:
            absorb_offset(user)


def _size_of(address: Value) -> int:
    return address.slot.size
