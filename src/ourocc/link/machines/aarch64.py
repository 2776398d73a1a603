"""AArch64."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf import relocation_types
from ourocc.elf.constants import EM_AARCH64, SHF_EXECINSTR
from ourocc.elf.reader import get32
from ourocc.elf.records import Format, align_up
from ourocc.link.inputs import relocations_of
from ourocc.link.machine import Machine, little, read_field, set_bits, words
from ourocc.link.model import (
    ADDRESS,
    CALL,
    IMPORTED,
    PLACE,
    PLACE_PAGE,
    UNDEFINED,
    Howto,
    InputSection,
    Relocation,
    Symbol,
    defined_at,
)
from ourocc.link.values import value_of

if TYPE_CHECKING:
    from ourocc.link.state import Link

_FORMS: Final = "adr add load move signed_move b26 b19 b14 load15"
_ADR: Final = 1
_ADD: Final = 2
_LOAD: Final = 3  # the low 12 bits, scaled by the size of the access
_MOVE: Final = 4
_SIGNED_MOVE: Final = 5
_B26: Final = 6
_B19: Final = 7
_B14: Final = 8

_TYPES: Final = relocation_types.numbers_of(relocation_types.AARCH64)

_TLSDESC_PAGE: Final = _TYPES["TLSDESC_ADR_PAGE21"]
_TLSDESC_LOAD: Final = _TYPES["TLSDESC_LD64_LO12"]
_TLSDESC_CALL: Final = _TYPES["TLSDESC_CALL"]
_NOP: Final = 0xD503201F
_BRANCH: Final = 0x14000000
_BTI_C: Final = 0xD503245F
_BRANCH_TARGETS: Final = 1


@final
class AArch64(Machine):
    def __init__(self) -> None:
        format = Format(EM_AARCH64, 8, True)
        super().__init__("aarch64linux", format, "R_AARCH64_", relocation_types.AARCH64, _FORMS)
        self.interpreter, self.multiarch = "/lib/ld-linux-aarch64.so.1", "aarch64-linux-gnu"
        self.format_name = "elf64-littleaarch64"
        self.page_size = 0x10000
        self.got_header = 1
        self.tls_control_size = 16
        self.word_type = _TYPES["ABS64"]
        self.copy_type = _TYPES["COPY"]
        self.got_type = _TYPES["GLOB_DAT"]
        self.plt_type = _TYPES["JUMP_SLOT"]
        self.relative_type = _TYPES["RELATIVE"]
        self.indirect_type = _TYPES["IRELATIVE"]
        self.module_type = _TYPES["TLS_DTPMOD"]
        self.module_offset_type = _TYPES["TLS_DTPREL"]
        self.tp_type = _TYPES["TLS_TPREL"]
        self.descriptor_type = _TYPES["TLSDESC"]
        self.feature_property = 0xC0000000
        self.landing: list[int] = []

    def use_features(self, bits: i64) -> i64:
        if bits & _BRANCH_TARGETS:
            self.landing = [_BTI_C]
            self.plt_entry_size = 24
        return bits

    def plt_header(self, plt: i64, slots: i64, is_pic: bool) -> bytes:
        # stp x16, x30, [sp, #-16]!
        return self.jump_through([*self.landing, 0xA9BF7BF0], plt, slots + 16, 32)

    def plt_entry(
        self, entry: i64, slot: i64, index: i64, plt: i64, slots: i64, is_pic: bool
    ) -> bytes:
        return self.jump_through(self.landing, entry, slot, self.plt_entry_size)

    def jump_through(self, first: list[int], address: i64, slot: i64, size: i64) -> bytes:
        """adrp x16, slot; ldr x17, [x16, :lo12:slot]; add x16, x16, :lo12:slot; br x17"""
        pages = (slot >> 12) - (address + 4 * len(first) >> 12)
        low = slot & 0xFFF
        code = [*first, int(0x90000010 | _adr_bits(pages)), int(0xF9400211 | low << 7)]
        code += [int(0x91000210 | low << 10), 0xD61F0220]
        return words(code + [_NOP] * (size // 4 - len(code)))

    def store(self, out: BytesWriter, at: i64, howto: Howto, value: i64) -> bool:
        form, shift = howto.form, howto.shift
        bits = value >> shift
        if form == _ADR:
            set_bits(out, at, 4, 0x60FFFFE0, _adr_bits(bits))
        elif form == _ADD:
            set_bits(out, at, 4, 0xFFF << 10, (bits & 0xFFF) << 10)
        elif form == _MOVE:
            set_bits(out, at, 4, 0xFFFF << 5, (bits & 0xFFFF) << 5)
        elif form == _SIGNED_MOVE:  # movz, or movn for a negative value
            code = (bits & 0xFFFF) << 5 | 1 << 30 if value >= 0 else (~bits & 0xFFFF) << 5
            is_keep = read_field(out, at, 4) >> 29 & 3 == 3
            set_bits(
                out,
                at,
                4,
                0xFFFF << 5 | (0 if is_keep else 1 << 30),
                (bits & 0xFFFF) << 5 if is_keep else code,
            )
        else:
            if form == _B26:
                set_bits(out, at, 4, 0x3FFFFFF, bits)
            elif form == _B19 or form == _B14:
                set_bits(out, at, 4, (0x7FFFF if form == _B19 else 0x3FFF) << 5, bits << 5)
            else:
                scaled = (value & 0xFFF) >> shift if form == _LOAD else bits
                set_bits(out, at, 4, 0xFFF << 10, scaled << 10)
            return value & ((1 << shift) - 1) == 0
        return True

    def relax(self, link: Link, section: InputSection, relocations: list[Relocation]) -> None:
        for relocation in relocations:
            howto, symbol = relocation.howto, relocation.symbol
            if _TLSDESC_PAGE <= howto.number <= _TLSDESC_CALL and not link.options.is_shared:
                self.relax_descriptor(section, relocation)
            elif symbol.state == UNDEFINED and link.is_absent(symbol) and howto.form:
                # Address 0 may be out of reach, so a call does nothing and an address is made.
                if howto.target == CALL:
                    section.edit(relocation.offset, little(_NOP))
                elif (
                    howto.target == ADDRESS
                    and howto.form == _ADR
                    and howto.base in (PLACE, PLACE_PAGE)
                ):
                    section.edit(
                        relocation.offset, little(0xD2800000 | section.byte(relocation.offset) & 31)
                    )
                else:
                    continue
                relocation.howto = self.by_name["NONE"]

    def relax_descriptor(self, section: InputSection, relocation: Relocation) -> None:
        """adrp; ldr; add; blr  ->  two instructions that get the offset into x0."""
        is_imported = relocation.symbol.flags & IMPORTED != 0
        code, name = _NOP, "NONE"
        if relocation.howto.number == _TLSDESC_PAGE:  # adrp, or movz
            code = 0x90000000 if is_imported else 0xD2A00000
            name = "TLSIE_ADR_GOTTPREL_PAGE21" if is_imported else "TLSLE_MOVW_TPREL_G1"
        elif relocation.howto.number == _TLSDESC_LOAD:  # ldr, or movk
            code = 0xF9400000 if is_imported else 0xF2800000
            name = "TLSIE_LD64_GOTTPREL_LO12_NC" if is_imported else "TLSLE_MOVW_TPREL_G0_NC"
        section.edit(relocation.offset, little(code))
        relocation.howto = self.by_name[name]

    def adjust_code(self, link: Link, round: i64) -> bool:
        """Veneers go at the end of the section that needs them, which a branch always reaches."""
        fixes_erratum = link.options.on("fix-cortex-a53-843419")
        has_grown = False
        for section in link.sections:
            if section.flags & SHF_EXECINSTR:
                island = Island(section)
                for relocation in relocations_of(section, self):
                    howto = relocation.howto
                    if howto.form == _B26:
                        if not howto.low <= value_of(link, section, relocation) <= howto.high:
                            self.add_veneer(island, relocation)
                    elif fixes_erratum and howto.base == PLACE_PAGE:
                        self.avoid_erratum(island, relocation.offset)
                has_grown = island.attach(self) or has_grown
        return has_grown

    def add_veneer(self, island: Island, branch: Relocation) -> None:
        key = (branch.symbol, int(branch.addend))
        veneer = island.veneers.get(key)
        if veneer is None:
            at = island.add([0x90000010, 0x91000210, 0xD61F0200])  # adrp x16; add x16; br x16
            for step, name in ((0, "VENEER_PAGE"), (4, "VENEER_OFFSET")):
                island.relocations.append(
                    Relocation(at + step, self.by_name[name], branch.symbol, branch.addend)
                )
            veneer = island.veneers[key] = defined_at(b"", island.section, at, 0)
        branch.symbol, branch.addend = veneer, 0

    def avoid_erratum(self, island: Island, at: i64) -> None:
        """A Cortex-A53 may misread a load or store soon after an ADRP at the end of a page.

        Such an instruction moves to the island, and a branch takes its place.
        """
        section = island.section
        if (section.address + at) & 0xFFF < 0xFF8 or at + 12 > section.size:
            return
        code = [
            get32(section.data, section.offset + min(at + 4 * step, section.size - 4))
            for step in range(4)
        ]
        if code[1] & 0x0A000000 != 0x08000000:
            return
        for step in (2, 3):
            place = at + 4 * step
            is_indexed = (
                code[step] & 0x3B000000 == 0x39000000 and code[step] >> 5 & 31 == code[0] & 31
            )
            if (
                is_indexed
                and place < section.size
                and not any([place == edit[0] for edit in section.edits or []])
            ):
                moved = island.add([code[step], 0])
                island.code[-1] = _BRANCH | int(place - moved >> 2) & 0x3FFFFFF
                section.edit(place, little(_BRANCH | (moved - place) >> 2))
                for relocation in relocations_of(section, self):
                    if relocation.offset == place:
                        relocation.offset = moved
                return


@final
class Island:
    """Code to be appended to a section, with a branch over it in case control falls through."""

    def __init__(self, section: InputSection) -> None:
        self.section = section
        self.start = align_up(section.size, 4)
        self.code: list[int] = [0]
        self.relocations: list[Relocation] = []
        self.veneers: dict[tuple[Symbol, int], Symbol] = {}

    def add(self, code: list[int]) -> i64:
        self.code += code
        return self.start + 4 * (len(self.code) - len(code))

    def attach(self, machine: Machine) -> bool:
        if len(self.code) == 1:
            return False
        self.code[0] = _BRANCH | len(self.code)
        self.section.rewrite(self.section.content().ljust(self.start, b"\0") + words(self.code))
        relocations_of(self.section, machine).extend(self.relocations)
        return True


def _adr_bits(value: i64) -> i64:
    return (value & 3) << 29 | (value >> 2 & 0x7FFFF) << 5
