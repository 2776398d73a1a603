"""Call-frame information: .eh_frame and .debug_frame, written once code is laid out."""

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from ourocc.asm import streamer as cfi
from ourocc.asm.machine import Machine
from ourocc.asm.sections import AssemblyError, Fragment, Label, Subsection
from ourocc.dwarf.leb128 import write_signed, write_unsigned
from ourocc.elf.records import patch, put, put32

OMITTED: Final = 0xFF  # the pointer encoding of an absent pointer
_RELATIVE: Final = 0x10
_RELATIVE_32: Final = 0x1B


@final
class Rule:
    """An instruction, at `start` of its frame's code, and the place from which it holds."""

    def __init__(self, fragment: Fragment, offset: i64, start: i64, is_shareable: bool) -> None:
        self.fragment = fragment
        self.offset = offset
        self.start = start
        self.is_shareable = is_shareable  # it may move into the CIE


@final
class Frame:
    """One function's rules, from .cfi_startproc to .cfi_endproc."""

    def __init__(self, start: Label, machine: Machine, source: i64) -> None:
        self.start = start
        self.end = start
        self.source = source
        self.slot = machine.format.word  # register offsets count in these, downwards
        self.return_register = machine.return_register
        self.is_signal_frame = False
        self.personality: Label | None = None
        self.personality_encoding: i64 = OMITTED
        self.handler_data: Label | None = None
        self.handler_encoding: i64 = OMITTED
        self.code = BytesWriter()
        self.rules: list[Rule] = []
        self.cfa_offset: i64 = 0
        self.saved_offsets: list[int] = []

    def begin_rule(self, here: Subsection, is_shareable: bool) -> None:
        first = self.start.fragment
        if first is None or first.section is not here.section:
            raise AssemblyError("call-frame directive in another section than its .cfi_startproc")
        self.rules.append(Rule(here.last, len(here.content), len(self.code), is_shareable))

    def add(self, here: Subsection, operation: i64, register: i64, offset: i64) -> None:
        self.begin_rule(here, operation != cfi.CFI_REMEMBER_STATE)
        code = self.code
        if operation == cfi.CFI_ADJUST_CFA_OFFSET:
            operation, offset = cfi.CFI_DEF_CFA_OFFSET, self.cfa_offset + offset
        elif operation == cfi.CFI_REL_OFFSET:
            operation, offset = cfi.CFI_OFFSET, offset - self.cfa_offset

        if operation == cfi.CFI_DEF_CFA_OFFSET or operation == cfi.CFI_DEF_CFA:
            self.cfa_offset = offset
            if operation == cfi.CFI_DEF_CFA:
                self.with_register(0x0C if offset >= 0 else 0x12, register)
            else:
                code.append(u8(0x0E if offset >= 0 else 0x13))
            if offset >= 0:
                write_unsigned(code, offset)
            else:
                write_signed(code, self.slots(offset))
        elif operation == cfi.CFI_OFFSET or operation == cfi.CFI_VAL_OFFSET:
            slots = self.slots(offset)
            if slots < 0:
                self.with_register(0x11 if operation == cfi.CFI_OFFSET else 0x15, register)
                write_signed(code, slots)
                return
            if operation == cfi.CFI_OFFSET and register < 64:
                code.append(u8(0x80 | register))
            else:
                self.with_register(0x05 if operation == cfi.CFI_OFFSET else 0x14, register)
            write_unsigned(code, slots)
        elif operation == cfi.CFI_RESTORE:
            if register < 64:
                code.append(u8(0xC0 | register))
            else:
                self.with_register(0x06, register)
        elif operation == cfi.CFI_REMEMBER_STATE:
            self.saved_offsets.append(self.cfa_offset)
            code.append(u8(0x0A))
        elif operation == cfi.CFI_RESTORE_STATE:
            if not self.saved_offsets:
                raise AssemblyError("'.cfi_restore_state' without '.cfi_remember_state'")
            self.cfa_offset = self.saved_offsets.pop()
            code.append(u8(0x0B))
        elif operation == cfi.CFI_DEF_CFA_REGISTER:
            self.with_register(0x0D, register)
        elif operation == cfi.CFI_REGISTER:
            self.with_register(0x09, register)
            write_unsigned(code, offset)
        else:
            self.with_register(0x07 if operation == cfi.CFI_UNDEFINED else 0x08, register)

    def with_register(self, opcode: i64, register: i64) -> None:
        self.code.append(u8(opcode))
        write_unsigned(self.code, register)

    def slots(self, offset: i64) -> i64:
        if offset % self.slot:
            raise AssemblyError(f"frame offset {offset} is not a multiple of {self.slot}")
        return -offset // self.slot

    def shareable_size(self) -> i64:
        """How many bytes of rules hold from the first instruction on."""
        for rule in self.rules:
            is_first = rule.fragment is self.start.fragment and rule.offset == self.start.offset
            if not (is_first and rule.is_shareable):
                return rule.start
        return len(self.code)


@final
class FrameWriter:
    def __init__(self, out: Subsection, machine: Machine, for_unwinding: bool) -> None:
        self.out = out
        self.machine = machine
        self.for_unwinding = for_unwinding  # .eh_frame, not .debug_frame
        # The CIEs so far, by all that they say but their instructions.
        self.known: dict[tuple[object, ...], list[tuple[bytes, Label]]] = {}

    def write(self, frames: list[Frame]) -> None:
        word = self.machine.format.word
        self.out.section.alignment = max(self.out.section.alignment, word)
        for frame in frames:
            self.write_frame(frame, 4 if self.for_unwinding and frame is not frames[-1] else word)

    def write_frame(self, frame: Frame, alignment: i64) -> None:
        out = self.out
        content = out.content
        code = frame.code.getvalue()
        shared, common = self.common_entry(frame, code[: frame.shareable_size()])
        start: i64 = len(content)
        address = frame.start.address()
        put32(content, 0)
        if self.for_unwinding:
            put32(content, start + 4 - common.offset)
            self.pointer(frame.start, _RELATIVE_32)
            put32(content, frame.end.address() - address)
            content.append(u8(self.pointer_size(frame.handler_encoding)))
            self.pointer(frame.handler_data, frame.handler_encoding)
        else:
            self.pointer(common, 0x03)
            self.pointer(frame.start, 0)
            put(content, frame.end.address() - address, self.machine.format.word)
        done: i64 = len(shared)
        for rule in frame.rules:
            step = rule.offset + rule.fragment.shift - address
            if step > 0:
                for index in range(done, rule.start):
                    content.append(u8(code[index]))
                done = rule.start
                address += step
                self.advance(step // self.machine.instruction_alignment)
        content.write(code[done:])
        self.close(start, alignment)

    def advance(self, step: i64) -> None:
        content = self.out.content
        if step < 64:
            content.append(u8(0x40 | step))
        else:
            size: i64 = 1 if step < 0x100 else 2 if step < 0x10000 else 4
            content.append(u8(4 if size == 4 else size + 1))
            put(content, step, size)

    def common_entry(self, frame: Frame, opening: bytes) -> tuple[bytes, Label]:
        """A CIE whose instructions begin `opening`."""
        key = (
            frame.return_register,
            frame.is_signal_frame,
            frame.personality,
            frame.personality_encoding,
            frame.handler_encoding,
        )
        entries = self.known.setdefault(key, [])
        for entry in reversed(entries):
            if opening.startswith(entry[0]):
                return entry
        label = self.out.place(Label(""))
        entries.append((opening, label))

        content = self.out.content
        has_personality = frame.personality is not None
        has_data = frame.handler_data is not None
        put32(content, 0)
        put32(content, 0 if self.for_unwinding else -1)
        content.append(1)
        if self.for_unwinding:
            content.write(b"z" + b"P" * has_personality + b"L" * has_data + b"R")
        content.write(b"S\0" if frame.is_signal_frame else b"\0")
        write_unsigned(content, self.machine.instruction_alignment)
        write_signed(content, -frame.slot)
        content.append(frame.return_register & 0xFF)
        if self.for_unwinding:
            size = self.pointer_size(frame.personality_encoding)
            content.append(size + 1 + int(has_personality) + int(has_data))
            if has_personality:
                content.append(frame.personality_encoding)
                self.pointer(frame.personality, frame.personality_encoding)
            if has_data:
                content.append(frame.handler_encoding)
            content.append(_RELATIVE_32)
        content.write(opening)
        self.close(label.offset, 4 if self.for_unwinding else self.machine.format.word)
        return entries[-1]

    def pointer_size(self, encoding: i64) -> i64:
        if encoding == OMITTED:
            return 0
        return 1 << ((encoding & 7) - 1) if encoding & 7 else self.machine.format.word

    def pointer(self, label: Label | None, encoding: i64) -> None:
        if label is not None:
            size = self.pointer_size(encoding)
            self.out.add_fixup(size, label, 0).is_relative = encoding & 0x70 == _RELATIVE
            put(self.out.content, 0, size)

    def close(self, start: i64, alignment: i64) -> None:
        content = self.out.content
        put(content, 0, -len(content) & (alignment - 1))
        patch(content, start, len(content) - start - 4, 4)
