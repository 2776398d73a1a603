"""What the linker needs to know of a target."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf.records import Format, patch
from ourocc.link import model
from ourocc.link.model import Howto, InputSection, Relocation

if TYPE_CHECKING:
    from ourocc.link.state import Link

_TARGETS: Final = {
    "none": model.NOTHING,
    "S": model.ADDRESS,
    "L": model.CALL,
    "G": model.GOT_SLOT,
    "IE": model.TP_SLOT,
    "GD": model.TLS_PAIR,
    "DESC": model.TLS_DESCRIPTOR,
    "LD": model.MODULE_PAIR,
    "GOT": model.GOT_ITSELF,
    "TP": model.TP_OFFSET,
    "NTP": model.NEGATED_TP_OFFSET,
    "DTP": model.MODULE_OFFSET,
    "Z": model.SYMBOL_SIZE,
    "pair": model.PAIRED,
}
_BASES: Final = {
    "": model.ABSOLUTE,
    "any": model.INVARIANT,
    "P": model.PLACE,
    "GOT": model.GOT_BASE,
    "page": model.PLACE_PAGE,
    "gotpage": model.GOT_PAGE,
}


class Machine:
    """`table` is one of elf/relocation_types.py, and `forms` names the fields that it uses."""

    def __init__(self, name: str, format: Format, prefix: str, table: str, forms: str) -> None:
        self.name = name  # as ld's -m has it
        self.format = format
        self.format_name = ""  # as --oformat has it
        self.howtos: list[Howto | None] = []
        self.by_name: dict[str, Howto] = {}
        self.base_address = 0x400000
        self.page_size: i64 = 4096  # the largest that a system may use
        self.interpreter = ""
        self.multiarch = ""
        self.code_fill = b"\0"
        self.elf_flags: i64 = 0
        # The GOT.
        self.got_header: i64 = 0  # reserved slots of .got; the first holds _DYNAMIC
        self.slots_header: i64 = 3  # reserved slots of .got.plt
        self.got_starts_at_slots = False  # _GLOBAL_OFFSET_TABLE_ is .got.plt, not .got
        self.plt_header_size: i64 = 32
        self.plt_entry_size: i64 = 16
        self.pic_plt_needs_register = False  # so that an entry cannot stand for a function
        # Thread-local storage.
        self.tls_is_below = False  # the thread pointer
        self.tls_control_size: i64 = 0
        self.module_offset_bias: i64 = 0
        # The types of the loader's relocations.
        self.word_type: i64 = 0
        self.copy_type: i64 = 0
        self.got_type: i64 = 0
        self.plt_type: i64 = 0
        self.relative_type: i64 = 0
        self.indirect_type: i64 = 0
        self.module_type: i64 = 0
        self.module_offset_type: i64 = 0
        self.tp_type: i64 = 0
        self.descriptor_type: i64 = 0
        # The note property whose bits (control-flow protection) hold if every input has them.
        self.feature_property: i64 = 0
        self.read_table(prefix, table, forms.split())

    def read_table(self, prefix: str, table: str, forms: list[str]) -> None:
        for line in table.strip().split("\n"):
            if line.count(" ") == 1:
                continue
            words = line.split()
            target, _, base = words[2].partition("-")
            number = int(words[0])
            howto = Howto(max(0, number), prefix + words[1], _TARGETS[target], _BASES[base])
            if words[3].isdigit():
                howto.size = int(words[3])
            else:
                form, _, size = words[3].partition(":")
                howto.form, howto.size = forms.index(form) + 1, int(size or "4")
            for word in words[4:]:
                if word.startswith(">>"):
                    howto.shift = int(word[2:])
                else:
                    bits = int(word[1:])
                    howto.low = 0 if word[0] == "u" else -1 << bits - 1
                    howto.high = (1 << bits - (word[0] == "s")) - 1
            self.by_name[words[1]] = howto
            if number >= 0:
                self.howtos += [None] * (number + 1 - len(self.howtos))
                self.howtos[number] = howto

    def library_directories(self) -> list[str]:
        """Where -l looks after the folders that it was given."""
        names = [f"lib/{self.multiarch}", f"lib{8 * self.format.word}", "lib"]
        return [f"={top}/{name}" for name in names for top in ("/usr/local", "", "/usr")]

    def merge_flags(self, flags: i64) -> bool:
        """Take in an input's e_flags. Returns whether they suit the earlier ones."""
        return True

    def use_features(self, bits: i64) -> i64:
        """Make the PLT fit for these features, and give those that the output then has."""
        return 0

    def relax(self, link: Link, section: InputSection, relocations: list[Relocation]) -> None:
        """Before scanning: turn instructions into cheaper ones, and retype their relocations."""

    def adjust_code(self, link: Link, round: i64) -> bool:
        """After layout: shrink or extend code. Returns whether layout must be done again."""
        return False

    def store(self, out: BytesWriter, at: i64, howto: Howto, value: i64) -> bool:
        """Fill a field of one of the machine's own forms. False if the value is misaligned."""
        raise NotImplementedError

    def plt_header(self, plt: i64, slots: i64, is_pic: bool) -> bytes:
        raise NotImplementedError

    def plt_entry(
        self, entry: i64, slot: i64, index: i64, plt: i64, slots: i64, is_pic: bool
    ) -> bytes:
        raise NotImplementedError

    def lazy_target(self, entry: i64, plt: i64) -> i64:
        """What a PLT slot holds until its function is first called."""
        return plt


def read_field(out: BytesWriter, at: i64, size: i64) -> i64:
    value: i64 = 0
    for index in range(size):
        byte = i64(out[at + index])
        value |= (byte - 256 if index == 7 and byte > 127 else byte) << 8 * index
    return value


def set_bits(out: BytesWriter, at: i64, size: i64, mask: i64, bits: i64) -> None:
    """Replace the bits of an instruction that `mask` covers."""
    patch(out, at, read_field(out, at, size) & ~mask | bits & mask, size)


def little(value: i64, size: int = 4) -> bytes:
    return (int(value) & ((1 << 8 * size) - 1)).to_bytes(size, "little")


def words(code: list[int]) -> bytes:
    """Instructions of four bytes each."""
    return b"".join([little(word) for word in code])
