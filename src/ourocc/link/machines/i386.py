"""32-bit x86. Position-independent code keeps the GOT's address in a register."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.elf import relocation_types
from ourocc.elf.constants import EM_386, SHF_EXECINSTR
from ourocc.elf.records import Format
from ourocc.link.machine import Machine, little
from ourocc.link.machines.x86_64 import INDIRECT_BRANCH_TRACKING, X86_FEATURES, finds_thread_local
from ourocc.link.model import (
    GOT_SLOT,
    IMPORTED,
    MODULE_PAIR,
    TLS_DESCRIPTOR,
    TLS_PAIR,
    InputSection,
    Relocation,
)

if TYPE_CHECKING:
    from ourocc.link.state import Link

_TYPES: Final = relocation_types.numbers_of(relocation_types.I386)

_TLS_IE: Final = _TYPES["TLS_IE"]
_DESC_CALL: Final = _TYPES["TLS_DESC_CALL"]
_GOT32X: Final = _TYPES["GOT32X"]
_LOAD_THREAD_POINTER: Final = b"\x65\xa1\0\0\0\0"  # mov %gs:0, %eax
_ENDBR32: Final = b"\xf3\x0f\x1e\xfb"


@final
class I386(Machine):
    def __init__(self) -> None:
        super().__init__("elf_i386", Format(EM_386, 4, False), "R_386_", relocation_types.I386, "")
        self.interpreter, self.multiarch = "/lib/ld-linux.so.2", "i386-linux-gnu"
        self.format_name = "elf32-i386"
        self.base_address = 0x8048000
        self.code_fill = b"\x90"
        self.got_starts_at_slots = self.tls_is_below = self.pic_plt_needs_register = True
        self.plt_header_size = 16
        self.word_type = _TYPES["32"]
        self.copy_type = _TYPES["COPY"]
        self.got_type = _TYPES["GLOB_DAT"]
        self.plt_type = _TYPES["JMP_SLOT"]
        self.relative_type = _TYPES["RELATIVE"]
        self.indirect_type = _TYPES["IRELATIVE"]
        self.module_type = _TYPES["TLS_DTPMOD32"]
        self.module_offset_type = _TYPES["TLS_DTPOFF32"]
        self.tp_type = _TYPES["TLS_TPOFF"]
        self.descriptor_type = _TYPES["TLS_DESC"]
        self.feature_property = X86_FEATURES
        self.tracks_branches = False

    def use_features(self, bits: i64) -> i64:
        if bits & INDIRECT_BRANCH_TRACKING:
            self.tracks_branches = True
            self.plt_entry_size = 32
        return bits

    def plt_header(self, plt: i64, slots: i64, is_pic: bool) -> bytes:
        if is_pic:  # push 4(%ebx); jmp *8(%ebx)
            return b"\xff\xb3\4\0\0\0\xff\xa3\x08\0\0\0\0\0\0\0"
        return b"\xff\x35" + little(slots + 4) + b"\xff\x25" + little(slots + 8) + bytes(4)

    def plt_entry(
        self, entry: i64, slot: i64, index: i64, plt: i64, slots: i64, is_pic: bool
    ) -> bytes:
        pad = _ENDBR32 if self.tracks_branches else b""
        jump = b"\xff\xa3" + little(slot - slots) if is_pic else b"\xff\x25" + little(slot)
        code = pad + jump + pad + b"\x68" + little(8 * index)
        code += b"\xe9" + little(plt - entry - len(code) - 5)
        return code.ljust(self.plt_entry_size, b"\xcc")

    def lazy_target(self, entry: i64, plt: i64) -> i64:
        return entry + (10 if self.tracks_branches else 6)

    def relax(self, link: Link, section: InputSection, relocations: list[Relocation]) -> None:
        is_program = not link.options.is_shared
        for index, relocation in enumerate(relocations):
            howto = relocation.howto
            is_imported = relocation.symbol.flags & IMPORTED != 0
            if howto.target == GOT_SLOT:
                self.relax_got(link, section, relocation)
            elif not is_program:
                continue
            elif howto.number == _TLS_IE and not is_imported:
                self.relax_initial_exec(section, relocation)
            elif howto.target == TLS_DESCRIPTOR:  # lea -> mov
                section.edit(relocation.offset - 2, b"\x8b")
                relocation.howto = self.by_name["TLS_GOTIE"]
            elif howto.number == _DESC_CALL and section.has(relocation.offset, b"\xff\x10"):
                section.edit(relocation.offset, b"\x66\x90")
            elif howto.target in (TLS_PAIR, MODULE_PAIR) and index + 1 < len(relocations):
                self.relax_call(link, section, relocation, relocations[index + 1])

    def relax_got(self, link: Link, section: InputSection, relocation: Relocation) -> None:
        is_relaxable = relocation.howto.number == _GOT32X
        if not is_relaxable and (link.options.is_pic or not section.flags & SHF_EXECINSTR):
            return
        at = relocation.offset - 2
        opcode, modrm = section.byte(at), section.byte(at + 1)
        if modrm & 0xC7 == 0x05:  # no base register: the slot's own address is wanted
            relocation.howto = self.by_name["GOT32X_ABSOLUTE"]
        elif not (is_relaxable and link.is_near_and_fixed(relocation.symbol)) or modrm >> 6 != 2:
            return
        elif opcode == 0x8B:  # mov -> lea
            section.edit(at, b"\x8d")
            relocation.howto = self.by_name["GOTOFF"]
        elif opcode == 0xFF and modrm & 0x38 in (0x10, 0x20) and modrm & 7 != 4:
            section.edit(at, b"\x67\xe8" if modrm & 0x38 == 0x10 else b"\x90\xe9")
            relocation.howto = self.by_name["PC32"]
            relocation.addend -= 4

    def relax_initial_exec(self, section: InputSection, relocation: Relocation) -> None:
        """mov or add x@indntpoff, %reg  ->  mov or add $x@ntpoff, %reg"""
        at = relocation.offset
        opcode, modrm = section.byte(at - 2), section.byte(at - 1)
        if modrm == 0xA1:
            section.edit(at - 1, b"\xb8")
        elif opcode in (0x8B, 0x03) and modrm & 0xC7 == 0x05:
            section.edit(at - 2, bytes([0xC7 if opcode == 0x8B else 0x81, 0xC0 | modrm >> 3 & 7]))
        else:
            return
        relocation.howto = self.by_name["TLS_LE"]

    def relax_call(
        self, link: Link, section: InputSection, relocation: Relocation, call: Relocation
    ) -> None:
        """Replace a `lea` and the call of ___tls_get_addr after it, 11 or 12 bytes in all."""
        is_indexed = section.has(relocation.offset - 3, b"\x8d\x04")
        start = relocation.offset - (3 if is_indexed else 2)
        size = call.offset + 4 - start
        if size not in (11, 12) or section.byte(start) != 0x8D or not finds_thread_local(call):
            return
        last = section.byte(relocation.offset - 1)
        if relocation.howto.target == TLS_PAIR and relocation.symbol.flags & IMPORTED:
            if size == 11 and section.byte(start + 11) != 0x90:
                return
            got = last >> 3 & 7 if is_indexed else last & 7
            code = _LOAD_THREAD_POINTER + bytes([0x03, 0x80 | got])  # add x@gotntpoff(got), %eax
            relocation.howto = self.by_name["TLS_GOTIE"]
        else:
            code = b"\x90" * (size - 11) + _LOAD_THREAD_POINTER + b"\x05"  # add $x@ntpoff, %eax
            if relocation.howto.target == MODULE_PAIR:
                relocation.symbol, relocation.addend = link.tables.block_start, 0
            relocation.howto = self.by_name["TLS_LE"]
        section.edit(start, code)
        relocation.offset = start + len(code)
        call.howto = self.by_name["NONE"]
