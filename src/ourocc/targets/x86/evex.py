"""AVX-512: choosing among its rows, and the EVEX prefix. Imported when no older row will do."""

from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from ourocc.asm.instructions import MEMORY, NO_REGISTER, REGISTER, Operand, memory
from ourocc.asm.sections import AssemblyError
from ourocc.targets.x86 import evex_rows, table
from ourocc.targets.x86.registers import K0, RIP, XMM16
from ourocc.targets.x86.table import Row

_LENGTHS: Final = ("128", "256", "512")
_REGISTERS: Final = "XYZ"  # table.py's operands of each length, with all 32 registers
_FLAGS: Final = {
    "bcst": table.BROADCASTS,
    "er": table.ROUNDS,
    "sae": table.SUPPRESSES,
    "nomask": table.UNMASKED,
}

_families: Final[dict[str, list[tuple[str, str]]]] = {}  # a mnemonic's forms and arguments
_rows: Final[dict[str, list[Row]]] = {}


def families() -> dict[str, list[tuple[str, str]]]:
    if not _families:
        _families.update(_index())
    return _families


def _index() -> dict[str, list[tuple[str, str]]]:
    index: dict[str, list[tuple[str, str]]] = {}
    for stem, entries in table.index_of(evex_rows.ROWS).items():
        for heading, arguments in entries:
            key, _, forms = heading.partition(" ")
            for ending in evex_rows.ENDINGS[key].split():
                letters, _, words = ending.partition("=")
                parts = [form.strip().partition(" ") for form in forms.split("|")]
                added = words.replace(".", " ")
                whole = "|".join([f"{operands} {added} {rest}" for operands, _, rest in parts])
                index.setdefault(stem + letters, []).append((whole, arguments))
    return index


def rows_of(name: str) -> list[Row]:
    rows = _rows.get(name)
    if rows is None:
        rows = []
        for forms, arguments in families().get(name, []):
            for form in table.forms_with(forms, arguments):
                rows += _rows_of_form(form.split())
        if rows:
            _rows[name] = rows
    return rows


def _rows_of_form(words: list[str]) -> list[Row]:
    operands = words[0].split(",")
    if not any(["v" in operand for operand in operands]):
        return [_row(operands, words[1:], 0, True)]
    lengths = [length for length in range(3) if _LENGTHS[length] in words] or [0, 1, 2]
    return [_row(operands, words[1:], length, length == 2) for length in lengths]


def _row(operands: list[str], words: list[str], length: int, is_full: bool) -> Row:
    is_vex = "VEX" in words
    encoding = ["", "VEX"]
    flags: i64 = 0 if is_vex else table.EVEX
    size = 16 << length
    for word in words:
        if word in _FLAGS:
            flags |= _FLAGS[word]
        elif word == "lane":
            size = 8 if "W" in words else 4
        elif word[0] == "n":
            size = size // int(word[2:]) if word[1] == "/" else int(word[1:])
        else:
            encoding.append(word)
    kinds = [_concrete(operand, length, is_vex) for operand in operands]
    if is_vex and length == 1:
        encoding.append("L")
    row = table.new_row(kinds, encoding, 0, False)
    row.flags |= flags if is_full else flags & ~(table.ROUNDS | table.SUPPRESSES)
    row.length, row.memory_size = length, size
    return row


def _concrete(operand: str, length: int, is_vex: bool) -> str:
    """As table.py spells it."""
    kind = operand.strip("=^!&")
    whole, half = _REGISTERS[length], _REGISTERS[max(length - 1, 0)]
    if kind == "iv" or kind == "ih":
        return operand.replace(kind, "v" + (whole if kind == "iv" else half))
    letter = {"v": whole, "h": half, "x": "X", "y": "Y"}.get(kind[0], kind[0])
    return operand.replace(kind, (letter.lower() if is_vex else letter) + kind[1:])


def fitting_rows(name: str, operands: list[Operand], modes: i64) -> list[Row]:
    classes: list[i64] = [table.classify(operand) for operand in operands]
    classes += [1, 1, 1, 1]
    return [
        row
        for row in rows_of(name)
        if row.count == len(operands) and row.modes & modes
        if row.first & classes[0] and row.second & classes[1]
        if row.third & classes[2] and row.fourth & classes[3]
    ]


def choose(name: str, operands: list[Operand], mode: i64, prefixes: i64) -> Row | None:
    rows = fitting_rows(name, operands, mode)
    if prefixes & table.ONLY_VEX:
        rows = [row for row in rows if not row.flags & table.EVEX]
    elif prefixes >= table.ONLY_EVEX:
        rows = [row for row in rows if row.flags & table.EVEX]
    if not rows:
        return None
    count = prefixes >> table.BROADCAST_SHIFT & 63
    places = [operand for operand in operands if operand.kind == MEMORY]
    if count:
        rows = [row for row in rows if row.flags & table.BROADCASTS and places]
        rows = [row for row in rows if count * _lane(row) == row.memory_size]
        if not rows:
            raise AssemblyError(f"this form of '{name}' cannot broadcast to {count} lanes")
    row = rows[0]
    if rows[-1].length != row.length:
        raise AssemblyError(f"the size of the memory that '{name}' reads is not given")
    _check(name, row, operands, mode, prefixes)
    return row


def _lane(row: Row) -> i64:
    return 8 if row.flags & table.WIDE else 4


def _check(name: str, row: Row, operands: list[Operand], mode: i64, prefixes: i64) -> None:
    mask = prefixes >> table.MASK_SHIFT & 7
    rounding = prefixes >> table.ROUNDING_SHIFT & 7
    last = operands[-1]
    if mask and row.flags & table.UNMASKED:
        raise AssemblyError(f"'{name}' takes no mask")
    is_indexed = any([operand.index_size != 0 for operand in operands])
    if is_indexed and (not mask or prefixes & table.ZEROING):
        raise AssemblyError(f"'{name}' needs a mask, without {{z}}")
    if prefixes & table.ZEROING and (not mask or last.kind == MEMORY or last.register >= K0):
        raise AssemblyError("{z} needs a mask, and a vector register to write")
    if rounding:
        wanted = table.SUPPRESSES if rounding == table.ONLY_SUPPRESS else table.ROUNDS
        if not row.flags & wanted or any([operand.kind == MEMORY for operand in operands]):
            raise AssemblyError(f"this form of '{name}' does not take that rounding")
    if mode != table.MODE_64:
        if any([_is_upper(each.register) or _is_upper(each.index) for each in operands]):
            raise AssemblyError("these registers exist only in 64-bit mode")


def _is_upper(number: i64) -> bool:
    return XMM16 <= number < K0


def write_prefix(
    row: Row, operands: list[Operand], rex: i64, vvvv: i64, prefixes: i64, content: BytesWriter
) -> None:
    """`rex` and `vvvv` have the low four bits of the registers."""
    extensions = (rex & 7) << 5
    last = (prefixes >> table.MASK_SHIFT & 7) | 8 | (0x80 if prefixes & table.ZEROING else 0)
    places = row.places
    for operand in operands:
        place = places & 15
        is_upper = operand.kind == REGISTER and _is_upper(operand.register)
        if _is_upper(operand.index) or (is_upper and place == table.IN_VVVV):
            last &= ~8
        elif is_upper:
            extensions |= 0x10 if place == table.IN_REG else 0x40
        places >>= 8
    rounding = prefixes >> table.ROUNDING_SHIFT & 7
    if rounding:
        last |= 0x10 | (rounding - 1 & 3) << 5
    else:
        last |= row.length << 5 | (0x10 if prefixes >> table.BROADCAST_SHIFT & 63 else 0)
    content.append(u8(0x62))
    content.append(u8(extensions ^ 0xF0 | row.escape))
    content.append(u8((rex & 8) << 4 | (~vvvv & 15) << 3 | 4 | row.packed_prefix()))
    content.append(u8(last))


def compressed(row: Row, address: Operand, prefixes: i64) -> tuple[Operand, i64]:
    """The address and prefixes to encode: a byte's displacement counts whole operands."""
    unit = _lane(row) if prefixes >> table.BROADCAST_SHIFT & 63 else row.memory_size
    value = address.value
    if address.symbol is not None or address.register == NO_REGISTER or address.register == RIP:
        return address, prefixes
    if value % unit or not -128 <= value // unit < 128 or prefixes & table.LONG_DISPLACEMENT:
        return address, prefixes | table.LONG_DISPLACEMENT
    short = memory(address.register, value // unit)
    short.index, short.scale = address.index, address.scale
    return short, prefixes
