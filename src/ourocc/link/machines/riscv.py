"""64-bit RISC-V, whose linker shortens calls and supplies alignment by deleting bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.strings import BytesWriter
from librt.vecs import append, vec
from mypy_extensions import i64, u8

from ourocc.base.source import last_at_most
from ourocc.elf import relocation_types
from ourocc.elf.constants import EM_RISCV, SHF_EXECINSTR
from ourocc.elf.reader import get32
from ourocc.elf.records import Format, patch
from ourocc.link.inputs import relocations_of
from ourocc.link.machine import Machine, little, read_field, set_bits, words
from ourocc.link.model import (
    ADDRESS,
    CALL,
    PAIRED,
    PLACE,
    UNDEFINED,
    Chunk,
    Howto,
    InputSection,
    LinkError,
    Relocation,
    Symbol,
)
from ourocc.link.values import value_of

if TYPE_CHECKING:
    from ourocc.link.state import Link

_FORMS: Final = "U I S B J call CB CJ add sub set6 sub6 set_leb sub_leb"
_U: Final = 1
_I: Final = 2
_S: Final = 3
_B: Final = 4
_J: Final = 5
_CALL: Final = 6
_CB: Final = 7
_CJ: Final = 8
_ADD: Final = 9
_SUB: Final = 10
_SET6: Final = 11
_SUB6: Final = 12
_SET_LEB: Final = 13

_TYPES: Final = relocation_types.numbers_of(relocation_types.RISCV)

_ALIGN: Final = _TYPES["ALIGN"]
_RELAX: Final = _TYPES["RELAX"]
_COMPRESSED: Final = 1  # in e_flags
_ABI_FLAGS: Final = 0xE
_NOP: Final = 0x13
# Padding between sections may grow when code shrinks, so a call to another keeps this spare.
_MARGIN: Final = 0x10000


@final
class RiscV(Machine):
    def __init__(self) -> None:
        super().__init__(
            "elf64lriscv", Format(EM_RISCV, 8, True), "R_RISCV_", relocation_types.RISCV, _FORMS
        )
        self.interpreter = "/lib/ld-linux-riscv64-lp64d.so.1"
        self.multiarch = "riscv64-linux-gnu"
        self.format_name = "elf64-littleriscv"
        self.base_address = 0x10000
        self.got_header, self.slots_header = 1, 2
        self.module_offset_bias = 0x800
        self.word_type = _TYPES["64"]
        self.copy_type = _TYPES["COPY"]
        self.got_type = _TYPES["64"]
        self.plt_type = _TYPES["JUMP_SLOT"]
        self.relative_type = _TYPES["RELATIVE"]
        self.indirect_type = _TYPES["IRELATIVE"]
        self.module_type = _TYPES["TLS_DTPMOD64"]
        self.module_offset_type = _TYPES["TLS_DTPREL64"]
        self.tp_type = _TYPES["TLS_TPREL64"]
        self.has_flags = False
        self.is_all_compressed = True

    def merge_flags(self, flags: i64) -> bool:
        suits = not self.has_flags or not (flags ^ self.elf_flags) & _ABI_FLAGS
        self.has_flags = True
        self.elf_flags |= flags
        self.is_all_compressed = self.is_all_compressed and flags & _COMPRESSED != 0
        return suits

    def plt_header(self, plt: i64, slots: i64, is_pic: bool) -> bytes:
        high, low = _split(slots - plt)
        return words(
            [
                0x00000397 | high,  # auipc t2, %hi(slots)
                0x41C30333,  # sub t1, t1, t3
                0x0003BE03 | low,  # ld t3, %lo(slots)(t2)
                0xFD430313,  # addi t1, t1, -44
                0x00038293 | low,  # addi t0, t2, %lo(slots)
                0x00135313,  # srli t1, t1, 1
                0x0082B283,  # ld t0, 8(t0)
                0x000E0067,  # jr t3
            ]
        )

    def plt_entry(
        self, entry: i64, slot: i64, index: i64, plt: i64, slots: i64, is_pic: bool
    ) -> bytes:
        high, low = _split(slot - entry)  # auipc t3; ld t3; jalr t1, t3
        return words([0x00000E17 | high, 0x000E3E03 | low, 0x000E0367, _NOP])

    def store(self, out: BytesWriter, at: i64, howto: Howto, value: i64) -> bool:
        form = howto.form
        if form >= _ADD:
            _store_sum(out, at, howto, value)
            return True
        value &= 0xFFFFFFFF
        if form == _U or form == _CALL:
            set_bits(out, at, 4, 0xFFFFF000, value + 0x800)
            if form == _CALL:
                set_bits(out, at + 4, 4, 0xFFF00000, value << 20)
        elif form == _I:
            set_bits(out, at, 4, 0xFFF00000, value << 20)
        elif form == _S:
            set_bits(out, at, 4, 0xFE000F80, (value & 0xFE0) << 20 | (value & 31) << 7)
        else:
            _store_branch(out, at, form, value)
            return value & 1 == 0
        return True

    def relax(self, link: Link, section: InputSection, relocations: list[Relocation]) -> None:
        """Pair each %pcrel_lo with the auipc that its label marks."""
        uppers: dict[int, Relocation] = {}
        for relocation in relocations:
            howto, symbol = relocation.howto, relocation.symbol
            if howto.form == _U and howto.base == PLACE:
                uppers[relocation.offset] = relocation
            if symbol.state == UNDEFINED and howto.base == PLACE and link.is_absent(symbol):
                # Address 0 may be out of reach from here, so auipc becomes lui.
                if howto.form == _U and howto.target == ADDRESS:
                    relocation.howto = self.by_name["HI20"]
                elif howto.form == _CALL:
                    relocation.howto = self.by_name["NONE"]
                else:
                    continue
                section.edit(relocation.offset, bytes([section.byte(relocation.offset) | 0x20]))
        for relocation in relocations:
            if relocation.howto.target == PAIRED:
                if relocation.symbol.section is section:
                    relocation.partner = uppers.get(relocation.symbol.value)
                if relocation.partner is None:
                    raise LinkError(f"{section.describe()}: a %pcrel_lo has no %pcrel_hi")

    def adjust_code(self, link: Link, round: i64) -> bool:
        if round > 0:
            return False
        cuts: dict[Chunk, Cuts] = {}
        for section in link.sections:
            if section.flags & SHF_EXECINSTR:
                found = self.find_cuts(link, section)
                if len(found.starts):
                    cuts[section] = found
        # Only now may anything move, since every distance was measured in the old layout.
        for file in link.objects:
            for index in range(file.first_global):
                _move(file.symbols[index], cuts)
        for symbol in link.symbols.all:
            _move(symbol, cuts)
        for cut in cuts.values():
            cut.apply(relocations_of(cut.section, self))
        return bool(cuts)

    def find_cuts(self, link: Link, section: InputSection) -> Cuts:
        cuts = Cuts(section)
        relocations = relocations_of(section, self)
        may_shorten = link.options.on("relax", True)
        marked = [each for each in relocations if each.howto.number == _ALIGN]
        for index, relocation in enumerate(relocations):
            if may_shorten and index and relocation.howto.number == _RELAX:
                call = relocations[index - 1]
                if call.howto.form == _CALL and call.offset == relocation.offset:
                    marked.append(call)
        marked.sort(key=lambda relocation: int(relocation.offset))
        for relocation in marked:
            if relocation.offset < cuts.end:
                raise LinkError(f"{section.describe()}: relaxable relocations overlap")
            if relocation.howto.target == CALL:
                self.shorten_call(link, cuts, relocation)
            else:
                self.align(cuts, relocation)
        return cuts

    def shorten_call(self, link: Link, cuts: Cuts, call: Relocation) -> None:
        section, home = cuts.section, call.symbol.section
        if home is None or home.output is not section.output or call.symbol.slots is not None:
            return
        reach = abs(int(value_of(link, section, call))) + (0 if home is section else _MARGIN)
        returns_to = get32(section.data, section.offset + call.offset + 4) >> 7 & 31
        if returns_to == 0 and reach < 1 << 11 and self.is_all_compressed:
            call.howto = self.by_name["RVC_JUMP"]
            cuts.replace(call.offset, 8, little(0xA001, 2))
        elif reach < 1 << 20:
            call.howto = self.by_name["JAL"]
            cuts.replace(call.offset, 8, little(0x6F | returns_to << 7))

    def align(self, cuts: Cuts, marker: Relocation) -> None:
        """The assembler left the most no-ops that could be needed."""
        section = cuts.section
        if not 0 <= marker.addend <= section.size - marker.offset:
            raise LinkError(f"{section.describe()}: an alignment runs past the section")
        alignment: i64 = 1 << int(marker.addend).bit_length()
        section.alignment = max(section.alignment, alignment)
        needed = -(marker.offset - cuts.total) & (alignment - 1)
        if needed > marker.addend:
            raise LinkError(f"{section.describe()}: too few no-ops to align to {alignment} bytes")
        no_ops = little(_NOP) * (needed // 4) + (b"\1\0" if needed & 2 else b"\0" * (needed & 1))
        cuts.replace(marker.offset, marker.addend, no_ops.ljust(needed, b"\0"))
        marker.howto = self.by_name["NONE"]


@final
class Cuts:
    """Bytes to delete from a section, in order."""

    def __init__(self, section: InputSection) -> None:
        self.section = section
        self.starts = vec[i64]()
        self.totals = vec[i64]()  # deleted up to and including each cut
        self.total: i64 = 0
        self.end: i64 = 0

    def replace(self, at: i64, size: i64, code: bytes) -> None:
        self.section.edit(at, code)
        self.end = at + size
        if len(code) < size:
            self.total += size - len(code)
            self.starts = append(self.starts, at + len(code))
            self.totals = append(self.totals, self.total)

    def moved(self, offset: i64) -> i64:
        index = last_at_most(self.starts, offset - 1)
        if index < 0:
            return offset
        before = self.totals[index - 1] if index else 0
        return max(offset - self.totals[index], self.starts[index] - before)

    def apply(self, relocations: list[Relocation]) -> None:
        section = self.section
        old = section.content()
        parts: list[bytes] = []
        done: i64 = 0
        before: i64 = 0
        for index in range(len(self.starts)):
            parts.append(old[done : self.starts[index]])
            done = self.starts[index] + self.totals[index] - before
            before = self.totals[index]
        section.rewrite(b"".join(parts) + old[done:])
        section.edits = [(self.moved(at), code) for at, code in section.edits or []]
        for relocation in relocations:
            relocation.offset = self.moved(relocation.offset)


def _move(symbol: Symbol, cuts: dict[Chunk, Cuts]) -> None:
    section = symbol.section
    cut = None if section is None else cuts.get(section)
    if cut is not None:
        end = cut.moved(symbol.value + symbol.size)
        symbol.value = cut.moved(symbol.value)
        symbol.size = end - symbol.value


def _split(value: i64) -> tuple[int, int]:
    """The fields of an auipc and of the instruction that completes it."""
    return int((value + 0x800) & 0xFFFFF000), int((value & 0xFFF) << 20)


def _store_branch(out: BytesWriter, at: i64, form: i64, value: i64) -> None:
    if form == _B:
        bits = (value & 0x1000) << 19 | (value & 0x7E0) << 20 | (value & 0x1E) << 7
        set_bits(out, at, 4, 0xFE000F80, bits | (value & 0x800) >> 4)
    elif form == _J:
        bits = (value & 0x100000) << 11 | (value & 0x7FE) << 20 | (value & 0x800) << 9
        set_bits(out, at, 4, 0xFFFFF000, bits | value & 0xFF000)
    elif form == _CB:
        bits = (value & 0x100) << 4 | (value & 0x18) << 7 | (value & 0xC0) >> 1
        set_bits(out, at, 2, 0x1C7C, bits | (value & 6) << 2 | (value & 0x20) >> 3)
    else:
        bits = (value & 0xB00) << 1 | (value & 0x10) << 7 | (value & 0x400) >> 2
        bits |= (value & 0x40) << 1 | (value & 0x80) >> 1 | (value & 0xE) << 2
        set_bits(out, at, 2, 0x1FFC, bits | (value & 0x20) >> 3)


def _store_sum(out: BytesWriter, at: i64, howto: Howto, value: i64) -> None:
    """Label differences come as pairs of relocations that build a field up."""
    form = howto.form
    if form == _SET6 or form == _SUB6:
        set_bits(out, at, 1, 0x3F, value if form == _SET6 else i64(out[at]) - value)
    elif form == _ADD or form == _SUB:
        old = read_field(out, at, howto.size)
        patch(out, at, old + value if form == _ADD else old - value, howto.size)
    else:  # an LEB128 keeps its length
        borrow: i64 = 0
        while at < len(out):
            byte = i64(out[at])
            digit = value & 0x7F if form == _SET_LEB else (byte & 0x7F) - (value & 0x7F) - borrow
            out[at] = u8(byte & 0x80 | digit & 0x7F)
            if byte < 0x80:
                break
            at, value, borrow = at + 1, value >> 7, 1 if digit < 0 else 0
