"""DWARF's variable-length integers."""

from librt.strings import BytesWriter
from mypy_extensions import i64, u8


def write_unsigned(out: BytesWriter, value: int) -> None:
    while value > 0x7F:
        out.append(u8(value & 0x7F | 0x80))
        value >>= 7
    out.append(u8(value))


def write_signed(out: BytesWriter, value: int) -> None:
    while not -0x40 <= value < 0x40:
        out.append(u8(value & 0x7F | 0x80))
        value >>= 7
    out.append(u8(value & 0x7F))


def encoded(value: int, is_signed: bool, least_size: i64 = 0) -> bytes:
    """`value`, padded with redundant bytes if it would be shorter than `least_size`."""
    out = BytesWriter()
    if is_signed:
        write_signed(out, value)
    else:
        write_unsigned(out, value if value >= 0 else value & ((1 << 64) - 1))
    while len(out) < least_size:
        out[len(out) - 1] |= 0x80
        out.append(0x7F if is_signed and value < 0 else 0)
    return out.getvalue()


def read_unsigned(data: bytes, position: i64) -> tuple[int, i64]:
    """The number at `position`, and the position after it."""
    value = shift = 0
    while True:
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, position


def read_signed(data: bytes, position: i64) -> tuple[int, i64]:
    value, end = read_unsigned(data, position)
    if data[end - 1] & 0x40:
        value -= 1 << int(7 * (end - position))
    return value, end
