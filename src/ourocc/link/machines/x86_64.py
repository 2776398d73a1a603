"""x86-64."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.elf import relocation_types
from ourocc.elf.constants import EM_X86_64
from ourocc.elf.records import Format
from ourocc.link.machine import Machine, little
from ourocc.link.model import (
    GOT_SLOT,
    IMPORTED,
    MODULE_PAIR,
    NOTHING,
    TLS_DESCRIPTOR,
    TLS_PAIR,
    TP_SLOT,
    InputSection,
    Relocation,
)

if TYPE_CHECKING:
    from ourocc.link.state import Link

_TYPES: Final = relocation_types.numbers_of(relocation_types.X86_64)

_TLSDESC_CALL: Final = _TYPES["TLSDESC_CALL"]
_GOTPCRELX: Final = _TYPES["GOTPCRELX"]
INDIRECT_BRANCH_TRACKING: Final = 1
X86_FEATURES: Final = 0xC0000002

_LOAD_THREAD_POINTER: Final = b"\x64\x48\x8b\x04\x25\0\0\0\0"  # mov %fs:0, %rax
_ENDBR64: Final = b"\xf3\x0f\x1e\xfa"


@final
class X86_64(Machine):
    def __init__(self) -> None:
        super().__init__(
            "elf_x86_64", Format(EM_X86_64, 8, True), "R_X86_64_", relocation_types.X86_64, ""
        )
        self.interpreter, self.multiarch = "/lib64/ld-linux-x86-64.so.2", "x86_64-linux-gnu"
        self.format_name = "elf64-x86-64"
        self.code_fill = b"\x90"
        self.got_starts_at_slots = self.tls_is_below = True
        self.plt_header_size = 16
        self.word_type = _TYPES["64"]
        self.copy_type = _TYPES["COPY"]
        self.got_type = _TYPES["GLOB_DAT"]
        self.plt_type = _TYPES["JUMP_SLOT"]
        self.relative_type = _TYPES["RELATIVE"]
        self.indirect_type = _TYPES["IRELATIVE"]
        self.module_type = _TYPES["DTPMOD64"]
        self.module_offset_type = _TYPES["DTPOFF64"]
        self.tp_type = _TYPES["TPOFF64"]
        self.descriptor_type = _TYPES["TLSDESC"]
        self.feature_property = X86_FEATURES
        self.tracks_branches = False

    def use_features(self, bits: i64) -> i64:
        if bits & INDIRECT_BRANCH_TRACKING:
            self.tracks_branches = True
            self.plt_entry_size = 32
        return bits

    def plt_header(self, plt: i64, slots: i64, is_pic: bool) -> bytes:
        # push slots+8(%rip); jmp *slots+16(%rip)
        push, jump = little(slots + 8 - plt - 6), little(slots + 16 - plt - 12)
        return b"\xff\x35" + push + b"\xff\x25" + jump + b"\x0f\x1f\x40\0"

    def plt_entry(
        self, entry: i64, slot: i64, index: i64, plt: i64, slots: i64, is_pic: bool
    ) -> bytes:
        # jmp *slot(%rip); push $index; jmp plt; with a landing pad before each half if needed
        pad = _ENDBR64 if self.tracks_branches else b""
        code = (
            pad + b"\xff\x25" + little(slot - entry - len(pad) - 6) + pad + b"\x68" + little(index)
        )
        code += b"\xe9" + little(plt - entry - len(code) - 5)
        return code.ljust(self.plt_entry_size, b"\xcc")

    def lazy_target(self, entry: i64, plt: i64) -> i64:
        return entry + (10 if self.tracks_branches else 6)

    def relax(self, link: Link, section: InputSection, relocations: list[Relocation]) -> None:
        is_program = not link.options.is_shared
        for index, relocation in enumerate(relocations):
            howto = relocation.howto
            if howto.target < GOT_SLOT and howto.target != NOTHING:
                continue
            if howto.number >= _GOTPCRELX:
                if relocation.addend == -4 and link.is_near_and_fixed(relocation.symbol):
                    self.relax_got(section, relocation)
            elif not is_program:
                continue
            elif howto.target == TP_SLOT:
                self.relax_initial_exec(section, relocation)
            elif howto.target == TLS_DESCRIPTOR:
                # lea x@tlsdesc(%rip), %reg  ->  mov x@gottpoff(%rip), %reg
                section.edit(relocation.offset - 2, b"\x8b")
                relocation.howto = self.by_name["GOTTPOFF"]
            elif howto.number == _TLSDESC_CALL and section.has(relocation.offset, b"\xff\x10"):
                section.edit(relocation.offset, b"\x66\x90")
            elif howto.target == TLS_PAIR or howto.target == MODULE_PAIR:
                if index + 1 < len(relocations):
                    self.relax_call(link, section, relocation, relocations[index + 1])

    def relax_got(self, section: InputSection, relocation: Relocation) -> None:
        at = relocation.offset - 2
        if section.byte(at) == 0x8B:  # mov -> lea
            section.edit(at, b"\x8d")
        elif section.has(at, b"\xff\x15"):  # call *slot -> addr32 call
            section.edit(at, b"\x67\xe8")
        elif section.has(at, b"\xff\x25"):  # jmp *slot -> nop; jmp
            section.edit(at, b"\x90\xe9")
        else:
            return
        relocation.howto = self.by_name["PC32"]

    def relax_initial_exec(self, section: InputSection, relocation: Relocation) -> None:
        """mov or add x@gottpoff(%rip), %reg  ->  mov or add $x@tpoff, %reg"""
        at = relocation.offset - 3
        rex, opcode, modrm = section.byte(at), section.byte(at + 1), section.byte(at + 2)
        if rex & ~4 == 0x48 and opcode in (0x8B, 0x03) and not relocation.symbol.flags & IMPORTED:
            code = [0x48 | rex >> 2 & 1, 0xC7 if opcode == 0x8B else 0x81, 0xC0 | modrm >> 3 & 7]
            section.edit(at, bytes(code))
            relocation.howto = self.by_name["TPOFF32"]
            relocation.addend += 4

    def relax_call(
        self, link: Link, section: InputSection, relocation: Relocation, call: Relocation
    ) -> None:
        """Replace a `lea` and the call of __tls_get_addr after it."""
        start, after = relocation.offset - 3, relocation.offset + 4
        if not section.has(start, b"\x48\x8d\x3d") or not finds_thread_local(call):
            return
        end = call.offset + 4
        if (
            call.howto.size == 8
        ):  # the large model: movabs $offset, %rax; add %reg, %rax; call *%rax
            end = after + 15
            if call.offset != after + 2 or not section.has(end - 2, b"\xff\xd0"):
                return
        elif relocation.howto.target == TLS_PAIR:
            start -= 1
            if call.offset != after + 4 or section.byte(start) != 0x66:
                return
        elif not 0 < call.offset - after <= 2:
            return
        if relocation.howto.target == MODULE_PAIR:
            # Give the start of the program's own block, as the call would: offsets stay right.
            # xor %eax, %eax; mov %fs:(%rax), %rax; add $block@tpoff, %rax
            code, name = b"\x31\xc0\x64\x48\x8b\x00\x48\x05", "TPOFF32"
            relocation.symbol, relocation.addend = link.tables.block_start, 0
        elif relocation.symbol.flags & IMPORTED:  # add x@gottpoff(%rip), %rax
            code, name = _LOAD_THREAD_POINTER + b"\x48\x03\x05", "GOTTPOFF"
        else:  # lea x@tpoff(%rax), %rax
            code, name = _LOAD_THREAD_POINTER + b"\x48\x8d\x80", "TPOFF32"
            relocation.addend += 4
        section.edit(start, code.rjust(end - 4 - start, b"\x90"))
        relocation.howto, relocation.offset = self.by_name[name], end - 4
        call.howto = self.by_name["NONE"]


def finds_thread_local(call: Relocation) -> bool:
    return call.symbol.name.endswith(b"__tls_get_addr")
