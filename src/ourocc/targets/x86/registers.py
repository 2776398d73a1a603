"""Register numbers. The low four bits of a number below 32 are the register's encoding."""

from typing import Final

from mypy_extensions import i64

RAX: Final = 0
RCX: Final = 1
RDX: Final = 2
RBX: Final = 3
RSP: Final = 4
RBP: Final = 5
RSI: Final = 6
RDI: Final = 7
R8: Final = 8
R9: Final = 9
R10: Final = 10
R11: Final = 11
R12: Final = 12
R13: Final = 13
R14: Final = 14
R15: Final = 15
XMM0: Final = 16  # to 31; of size 32 it is a ymm register, and of 64 a zmm

# Every further class starts at a multiple of 16, so the low bits are its encoding too.
RIP: Final = 32
AH: Final = 36
CH: Final = 37
DH: Final = 38
BH: Final = 39
ES: Final = 48
CS: Final = 49
SS: Final = 50
DS: Final = 51
FS: Final = 52
GS: Final = 53
ST0: Final = 64
MM0: Final = 80
CR0: Final = 96
DR0: Final = 112
XMM16: Final = 128  # AVX-512's further sixteen
K0: Final = 144

_WORDS: Final = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di")
_BYTES: Final = ("al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil")
_SEGMENTS: Final = ("es", "cs", "ss", "ds", "fs", "gs")

_by_name: Final[dict[str, tuple[int, int]]] = {}


def is_vector(number: i64) -> bool:
    return XMM0 <= number < RIP or XMM16 <= number < K0


def register_name(number: i64, size: i64) -> str:
    """The name without its percent sign."""
    low = number & 15
    if number < 8:
        if size == 1:
            return _BYTES[low]
        return ("r" if size == 8 else "e" if size == 4 else "") + _WORDS[low]
    if number < XMM0:
        return f"r{low}" + ("" if size == 8 else "d" if size == 4 else "w" if size == 2 else "b")
    if is_vector(number):
        letter = "z" if size == 64 else "y" if size == 32 else "x"
        return f"{letter}mm{low if number < RIP else low + 16}"
    if number >= K0:
        return f"k{low}"
    if number == RIP:
        return "eip" if size == 4 else "rip"
    if number < ES:
        return "acdb"[low - 4] + "h"
    if number < ST0:
        return _SEGMENTS[low]
    if number < MM0:
        return f"st({low})" if low else "st"
    return ("mm" if number < CR0 else "cr" if number < DR0 else "db") + str(low)


def register_named(name: str) -> tuple[i64, i64]:
    """The number and size of a register named without its percent sign; -1 if there is none."""
    if not _by_name:
        _by_name.update(_all_names())
    number, size = _by_name.get(name, (-1, 0))
    return number, size


def _all_names() -> dict[str, tuple[int, int]]:
    classes = [(RAX, 16, 1), (RAX, 16, 2), (RAX, 16, 4), (RAX, 16, 8), (AH, 4, 1), (ES, 6, 2)]
    classes += [(first, 16, size) for first in (XMM0, XMM16) for size in (16, 32, 64)]
    classes += [(K0, 8, 8), (RIP, 1, 4), (RIP, 1, 8)]
    classes += [(ST0, 8, 10), (MM0, 8, 8), (CR0, 16, 8), (DR0, 16, 8)]
    names: dict[str, tuple[int, int]] = {"st(0)": (ST0, 10)}
    for first, count, size in classes:
        for number in range(first, first + count):
            names[register_name(number, size)] = (number, size)
    for number in range(16):
        names[f"dr{number}"] = (DR0 + number, 8)
    return names


def dwarf_number(number: i64, is_64_bit: bool) -> i64:
    """The psABI's number for a register, or -1."""
    low = number & 15
    if number < XMM0:
        return (0, 2, 1, 3, 7, 6, 4, 5)[low] if is_64_bit and number < 8 else number
    if number < RIP:
        return low + (17 if is_64_bit else 21)
    if number == RIP:
        return 16 if is_64_bit else 8
    if ES <= number <= GS:
        return low + (50 if is_64_bit else 40)
    if ST0 <= number < MM0:
        return low + (33 if is_64_bit else 11)
    if MM0 <= number < CR0:
        return low + (41 if is_64_bit else 29)
    if number >= K0:
        return low + (118 if is_64_bit else 93)
    return low + 67 if number >= XMM16 and is_64_bit else -1
