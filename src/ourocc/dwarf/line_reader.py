"""Reading .debug_line, versions 2 to 5, to say where in the source an address is."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.dwarf.leb128 import read_signed, read_unsigned
from ourocc.elf.reader import get16, get32, string_at
from ourocc.elf.records import decode_name

_FORM_SIZES: Final = {0x0B: 1, 0x05: 2, 0x06: 4, 0x07: 8, 0x1E: 16}  # data1, 2, 4, 8 and 16
_STRING: Final = 0x08
_STRING_OFFSETS: Final = (0x0E, 0x1F)
_PATH: Final = 1


class Relocated:
    """What the relocations of an object's .debug_line say, by the offset of the field."""

    def address(self, at: i64) -> int | None:
        """The field's offset into the section that is asked about; None if it is in another."""
        raise NotImplementedError

    def string(self, at: i64) -> bytes:
        raise NotImplementedError


@final
class LineReader:
    def __init__(self, data: bytes, relocated: Relocated) -> None:
        self.data = data
        self.relocated = relocated
        self.at: i64 = 0

    def number(self) -> int:
        value, self.at = read_unsigned(self.data, self.at)
        return value

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def text(self) -> bytes:
        text = string_at(self.data, self.at)
        self.at += len(text) + 1
        return text

    def find(self, wanted: int) -> str:
        """`file:line`, or nothing. A damaged table raises IndexError, KeyError or the like."""
        data = self.data
        while self.at + 4 < len(data):
            end = self.at + 4 + get32(data, self.at)
            version = get16(data, self.at + 4)
            self.at += 8 if version >= 5 else 6
            program = self.at + 4 + get32(data, self.at)
            header = self.at + (5 if version >= 4 else 4)
            scale = data[self.at + 4]
            base, line_range, first_special = (
                (data[header + 2] ^ 128) - 128,
                data[header + 3],
                data[header + 4],
            )
            counts = data[header + 4 : header + 4 + first_special]
            self.at = header + 4 + first_special
            names = self.names(version)
            self.at = program
            file, line = self.run(end, wanted, scale, base, line_range, counts)
            if line:
                return f"{decode_name(names[file])}:{line}"
            self.at = end
        return ""

    def names(self, version: i64) -> list[bytes]:
        if version >= 5:
            self.entries()
            return self.entries()
        while self.text():
            pass
        names = [b"", self.text()]
        while names[-1]:
            for _ in range(3):
                self.number()
            names.append(self.text())
        return names

    def entries(self) -> list[bytes]:
        fields = [(self.number(), self.number()) for _ in range(self.byte())]
        names: list[bytes] = []
        for _ in range(min(self.number(), len(self.data))):
            for meaning, form in fields:
                text = b""
                if form == _STRING:
                    text = self.text()
                elif form in _STRING_OFFSETS:
                    text = self.relocated.string(self.at)
                    self.at += 4
                elif form in _FORM_SIZES:
                    self.at += _FORM_SIZES[form]
                else:
                    self.number()
                if meaning == _PATH:
                    names.append(text)
        return names

    def run(
        self, end: i64, wanted: int, scale: int, base: int, line_range: int, counts: bytes
    ) -> tuple[int, int]:
        """The file and line of the row that covers `wanted`; the line is 0 if none does."""
        first_special = len(counts)
        file, line, address = 1, 1, 0
        is_ours = False
        found = (0, 0)
        while self.at < end:
            opcode = self.byte()
            is_row = opcode == 1 or opcode >= first_special
            is_last = False
            if opcode >= first_special:
                address += (opcode - first_special) // line_range * scale
                line += base + (opcode - first_special) % line_range
            elif opcode == 0:
                size = self.number()
                is_row = is_last = self.data[self.at] == 1
                if self.data[self.at] == 2:
                    start = self.relocated.address(self.at + 1)
                    is_ours, address = start is not None, start or 0
                self.at += min(size, len(self.data))
            elif opcode == 2:
                address += self.number() * scale
            elif opcode == 3:
                step, self.at = read_signed(self.data, self.at)
                line += step
            elif opcode == 4:
                file = self.number()
            elif opcode == 8:
                address += (255 - first_special) // line_range * scale
            elif opcode == 9:  # with linker relaxation, a relocation tells where this leads
                target = self.relocated.address(self.at)
                address = address + get16(self.data, self.at) if target is None else target
                self.at += 2
            else:
                for _ in range(counts[opcode]):
                    self.number()
            if is_row and is_ours:
                if address > wanted and found[1]:
                    return found
                if address <= wanted:
                    found = (file, line)
            if is_last:
                file, line, is_ours, found = 1, 1, False, (0, 0)
        return 0, 0
