"""`ar` archives in GNU's form, plain and thin."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.elf.reader import MAGIC, ElfFile, FormatError
from ourocc.elf.records import decode_name, encode_name

PLAIN_MAGIC: Final = b"!<arch>\n"
THIN_MAGIC: Final = b"!<thin>\n"

_HEADER_SIZE: Final = 60


def is_archive(data: bytes) -> bool:
    return data.startswith(PLAIN_MAGIC) or data.startswith(THIN_MAGIC)


@final
class Member:
    def __init__(self, name: str, data: bytes) -> None:
        self.name = name  # in a thin archive, a path from the archive's own folder
        self.data = data  # a thin archive does not hold this
        self.origin = 0  # if not 0, the path is a plain archive's, and this is its offset there
        self.time = 0
        self.mode = 0o644
        self.owner = 0
        self.group = 0


@final
class Archive:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.is_thin = data.startswith(THIN_MAGIC)
        self.long_names = b""
        self.index = b""
        self.index_width: i64 = 0  # 0 if there is no index
        self.first_member: i64 = len(PLAIN_MAGIC)
        while self.first_member < len(data):
            name = data[self.first_member : self.first_member + 16].rstrip()
            if name == b"//":
                self.long_names = self.body(self.first_member)
            elif name == b"/" or name == b"/SYM64/":
                self.index = self.body(self.first_member)
                self.index_width = 4 if name == b"/" else 8
            else:
                break
            self.first_member = self.after(self.first_member)

    def size(self, at: i64) -> i64:
        digits = self.data[at + 48 : at + 58].strip()
        if self.data[at + 58 : at + _HEADER_SIZE] != b"`\n" or not digits.isdigit():
            raise FormatError("a member's header is damaged; is the file cut short?")
        return int(digits)

    def after(self, at: i64) -> i64:
        return (at + _HEADER_SIZE + self.size(at) + 1) & -2

    def body(self, at: i64) -> bytes:
        end = at + _HEADER_SIZE + self.size(at)
        if end > len(self.data):
            raise FormatError("its last member is cut short")
        return self.data[at + _HEADER_SIZE : end]

    def member(self, at: i64) -> Member:
        """The member whose header is at this offset."""
        self.size(at)
        name = self.data[at : at + 16].rstrip()
        # GNU ar may leave a short name's slash at the field's end.
        digits, _, origin = name[1:].rstrip(b" /").partition(b":")
        if name.startswith(b"/") and digits.isdigit():
            start = int(digits)
            name = self.long_names[start : self.long_names.find(b"\n", start)]
        member = Member(
            decode_name(name.removesuffix(b"/")), b"" if self.is_thin else self.body(at)
        )
        member.origin = int(origin) if self.is_thin and origin.isdigit() else 0
        member.time = self.number(at + 16, 12)
        member.owner, member.group = self.number(at + 28, 6), self.number(at + 34, 6)
        mode = self.data[at + 40 : at + 48].strip()
        member.mode = int(mode, 8) if mode and not mode.strip(b"01234567") else 0o644
        return member

    def number(self, at: i64, width: i64) -> int:
        digits = self.data[at : at + width].strip()
        return int(digits) if digits.isdigit() else 0

    def offsets(self) -> list[int]:
        found: list[int] = []
        at = self.first_member
        while at < len(self.data):
            found.append(at)
            at = at + _HEADER_SIZE if self.is_thin else self.after(at)
        return found

    def symbols(self) -> list[bytes]:
        """The names in the index."""
        width = self.index_width
        count = int.from_bytes(self.index[:width], "big")
        names = self.index[int(width) * (count + 1) :].split(b"\0")
        if count > len(names):
            raise FormatError("its index is damaged")
        return names[:count]

    def offset_of(self, number: i64) -> i64:
        """Of the member that defines the index's `number`th name."""
        at = self.index_width * (number + 1)
        return int.from_bytes(self.index[at : at + self.index_width], "big") & ((1 << 62) - 1)


def defined_names(member: Member) -> list[bytes]:
    try:
        return ElfFile(member.data).defined_globals() if member.data.startswith(MAGIC) else []
    except (FormatError, IndexError):
        raise FormatError(f"its member '{member.name}' is a damaged object file") from None


def write_archive(members: list[Member], is_thin: bool, has_index: bool) -> bytes:
    long_names: list[bytes] = []
    names_size = 0
    entries: list[bytes] = []
    for member in members:
        name = encode_name(member.name) + b"/"
        if is_thin or len(name) > 16 or b"/" in name[:-1]:
            long_names.append(name + b"\n")
            name = b"/%d" % names_size
            names_size += len(long_names[-1])
        header = _header(name, len(member.data), member)
        entries.append(header if is_thin else header + _even(member.data, b"\n"))
    table = _even(b"".join(long_names), b"\n")
    front = (b"//".ljust(48) + (b"%d" % len(table)).ljust(10) + b"`\n" + table) if table else b""

    if has_index and any([member.data.startswith(MAGIC) for member in members]):
        defined = [defined_names(member) for member in members]
        strings = _even(b"".join([name + b"\0" for names in defined for name in names]), b"\0")
        count = sum([len(names) for names in defined])
        rest = len(strings) + len(front) + sum([len(entry) for entry in entries])
        width = 4 if rest + 4 * count < (1 << 32) - 100 else 8
        size = width * (count + 1) + len(strings)
        offset = len(PLAIN_MAGIC) + _HEADER_SIZE + size + len(front)
        blank = Member("", b"")
        blank.mode = 0
        index = [
            _header(b"/" if width == 4 else b"/SYM64/", size, blank),
            count.to_bytes(width, "big"),
        ]
        for names, entry in zip(defined, entries, strict=True):
            index.append(offset.to_bytes(width, "big") * len(names))
            offset += len(entry)
        front = b"".join(index) + strings + front
    return b"".join([THIN_MAGIC if is_thin else PLAIN_MAGIC, front, *entries])


def _header(name: bytes, size: int, facts: Member) -> bytes:
    owners = "".join([str(number)[:6].ljust(6) for number in (facts.owner, facts.group)])
    return name.ljust(16) + f"{facts.time:<12}{owners}{facts.mode:<8o}{size:<10}`\n".encode()


def _even(data: bytes, padding: bytes) -> bytes:
    return data + padding if len(data) & 1 else data
