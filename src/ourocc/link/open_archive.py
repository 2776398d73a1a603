"""An archive in a link: the names that it offers, and which members have been taken."""

import os
from typing import final

from mypy_extensions import i64

from ourocc.elf.archive import Archive, Member, defined_names
from ourocc.link.options import read_file


@final
class OpenArchive:
    def __init__(self, path: str, archive: Archive) -> None:
        self.path = path
        self.archive = archive
        self.names = archive.symbols()
        self.offsets: list[int] = []  # for each name, if the archive has no index of its own
        self.nested: dict[str, Archive] = {}  # in a thin one
        self.taken: set[int] = set()

    def complete_index(self) -> None:
        """Make one if there is none. A member with `name@@version` serves two more names."""
        archive = self.archive
        if self.offsets or (archive.index_width and b"@@" not in archive.index):
            return
        self.offsets = [archive.offset_of(number) for number in range(len(self.names))]
        for offset in [] if archive.index_width else archive.offsets():
            names = defined_names(self.member(offset))
            self.names += names
            self.offsets += [offset] * len(names)
        entries: list[tuple[bytes, int]] = []
        for name, offset in zip(self.names, self.offsets, strict=True):
            entries.append((name, offset))
            if b"@@" in name:
                entries += [(name.replace(b"@@", b"@"), offset), (name.partition(b"@")[0], offset)]
        self.names, self.offsets = [name for name, _ in entries], [at for _, at in entries]

    def offset_of(self, number: i64) -> i64:
        return self.offsets[number] if self.offsets else self.archive.offset_of(number)

    def member_paths(self) -> list[str]:
        archive, folder = self.archive, os.path.dirname(self.path)
        offsets = archive.offsets() if archive.is_thin else []
        return [os.path.join(folder, archive.member(offset).name) for offset in offsets]

    def member(self, offset: i64) -> Member:
        member = self.archive.member(offset)
        if self.archive.is_thin:
            member.name = os.path.join(os.path.dirname(self.path), member.name)
            if not member.origin:
                member.data = read_file(member.name)
                return member
            if member.name not in self.nested:
                self.nested[member.name] = Archive(read_file(member.name))
            return self.nested[member.name].member(member.origin)
        return member
