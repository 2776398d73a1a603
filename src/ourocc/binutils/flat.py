"""Memory images: raw binary and Intel HEX."""

from ourocc.binutils.model import LARGEST, Image, Section, Symbol, ToolError
from ourocc.elf import constants as elf
from ourocc.elf.reader import FormatError
from ourocc.elf.records import ABSOLUTE, encode_name


def _data_section(name: str, data: bytes) -> Section:
    return Section(name, elf.SHT_PROGBITS, elf.SHF_ALLOC | elf.SHF_WRITE, data)


def read_binary(path: str, data: bytes) -> Image:
    image = Image(0, 8, elf.ET_REL)
    section = _data_section(".data", data)
    image.sections.append(section)
    letters = [chr(byte) if bytes([byte]).isalnum() else "_" for byte in encode_name(path)]
    stem = "_binary_" + "".join(letters)
    image.symbols = [
        Symbol(stem + "_start", elf.STB_GLOBAL, section, 0),
        Symbol(stem + "_end", elf.STB_GLOBAL, section, len(data)),
        Symbol(stem + "_size", elf.STB_GLOBAL, None, len(data)),
    ]
    image.symbols[-1].special = ABSOLUTE
    return image


def read_hex(text: bytes) -> Image:
    image = Image(0, 8, elf.ET_REL)
    runs: list[tuple[int, list[bytes]]] = []
    bases = {2: 0, 4: 0}  # by the type of record that sets it
    end = -1
    for index, line in enumerate(text.removeprefix(b"\xef\xbb\xbf").splitlines()):
        if not line.strip():
            continue
        try:
            record = bytes.fromhex(line[1:].decode())
        except ValueError:
            record = b""
        is_whole = line.startswith(b":") and len(record) >= 5 and len(record) == record[0] + 5
        if not is_whole or sum(list(record)) & 255 or record[3] > 5:
            raise FormatError(f"line {index + 1} is not a sound Intel HEX record")
        kind, data = int(record[3]), record[4:-1]
        value = int.from_bytes(data, "big")
        if kind == 0:
            address = bases[2] + bases[4] + int.from_bytes(record[1:3], "big")
            if address != end:
                runs.append((address, []))
            runs[-1][1].append(data)
            end = address + len(data)
        elif kind == 1:
            break
        elif kind in bases:
            bases[kind] = value << (4 if kind == 2 else 16)
        else:
            image.entry = value if kind == 5 else (value >> 16 << 4) + (value & 0xFFFF)
    else:
        raise FormatError("it has no Intel HEX end record; is the file cut short?")
    for address, pieces in runs:
        section = _data_section(f".sec{len(image.sections) + 1}", b"".join(pieces))
        section.address = section.load_address = address
        image.sections.append(section)
    return image


def loaded_runs(image: Image, fill: int, pad_to: int) -> list[tuple[int, bytes]]:
    """Load addresses and their bytes, in order. Gaps are filled unless `fill` is negative."""
    sections = [each for each in image.sections if each.is_allocated() and each.data]
    sections.sort(key=lambda each: each.load_address)
    runs: list[tuple[int, bytes]] = []
    end = 0
    for section in sections:
        if runs and fill >= 0:
            runs += _gap(end, section.load_address, fill)
        runs.append((section.load_address, section.data))
        end = max(end, section.load_address + section.size)
    return runs + _gap(end, pad_to, max(fill, 0)) if runs else runs


def _gap(start: int, end: int, fill: int) -> list[tuple[int, bytes]]:
    if end - start > LARGEST:
        raise ToolError(f"the gap from {start:#x} to {end:#x} is over 4 GiB; use -j or -R")
    if end <= start:
        return []
    return [(start, bytes([fill]) * (end - start) if fill else bytes(end - start))]


def write_binary(runs: list[tuple[int, bytes]]) -> list[bytes]:
    """The runs have no gaps. Where they overlap, as an object's sections do, the later wins."""
    pieces: list[bytes] = []
    end = 0
    for address, data in runs:
        if address < end:
            tail = b""
            while len(tail) < end - address:
                tail = pieces.pop() + tail
            at = len(tail) - (end - address)
            pieces.append(tail[:at] + data + tail[at + len(data) :])
        else:
            pieces.append(data)
        end = max(end, address + len(data))
    return pieces


def write_hex(runs: list[tuple[int, bytes]], entry: int) -> list[bytes]:
    """The first megabyte is addressed by segments, as the oldest loaders need."""
    lines: list[bytes] = []
    base = 0
    for start, data in runs:
        start = _narrowed(start, len(data))
        at = 0
        while at < len(data):
            address = start + at
            if address & ~0xFFFF != base:
                is_segment = max(address, base) < 1 << 20
                if 0 < base < 1 << 20 and not is_segment:
                    lines.append(_record(2, 0, bytes(2)))
                base = address & ~0xFFFF
                field = (base >> (4 if is_segment else 16)).to_bytes(2, "big")
                lines.append(_record(2 if is_segment else 4, 0, field))
            count = min(16, base + 0x10000 - address)
            lines.append(_record(0, address - base, data[at : at + count]))
            at += count
    entry = _narrowed(entry, 0)
    if entry >= 1 << 20:
        lines.append(_record(5, 0, entry.to_bytes(4, "big")))
    elif entry:
        lines.append(_record(3, 0, (entry >> 16 << 28 | entry & 0xFFFF).to_bytes(4, "big")))
    return [*lines, _record(1, 0, b"")]


def _narrowed(address: int, size: int) -> int:
    """To 32 bits, of which it may be the signed extension."""
    if address >> 31 == (1 << 33) - 1:
        address &= 0xFFFFFFFF
    if address + max(size, 1) > 1 << 32:
        raise ToolError(f"the address {address:#x} is out of Intel HEX's range")
    return address


def _record(kind: int, address: int, data: bytes) -> bytes:
    body = bytes([len(data), address >> 8, address & 255, kind]) + data
    return f":{body.hex().upper()}{-sum(list(body)) & 255:02X}\r\n".encode()
