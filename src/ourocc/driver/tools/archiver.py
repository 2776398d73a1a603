"""The `ourocc-ar` command."""

import os
import stat
import time
from typing import Final, final

from ourocc.driver.files import describe, say, write_all, write_output
from ourocc.elf.archive import Archive, Member, is_archive, write_archive
from ourocc.elf.reader import FormatError
from ourocc.link.model import LinkError
from ourocc.link.options import expand_response_files, read_file

_USAGE: Final = """\
Usage: ourocc-ar [-]{dmpqrstx}[abcDiPsSTuUv] [--thin] [position] archive [file...]
  d  delete     m  move      p  print     q  append    r  replace or add
  s  index      t  list      x  extract
  a, b, i  after or before the member `position`     c  create without a remark
  D, U     zero times and owners (the default), or real ones
  P        compare whole paths       S  no index     T  a thin archive
  u        only newer files          v  verbose
Arguments may come from @file.
"""
_OPERATIONS: Final = "dmpqrtx"
_MODIFIERS: Final = "abcDiPsSTuUv"


class ArchiveError(Exception):
    pass


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--version"] or arguments[:1] == ["-V"]:
        say(1, "ourocc-ar, compatible with GNU ar 2.40\n")
        return 0
    if not arguments or arguments[0] in ("--help", "-h"):
        say(1 if arguments else 2, _USAGE)
        return 0 if arguments else 1
    try:
        Archiver(expand_response_files(arguments, [])).run()
        return 0
    except (ArchiveError, LinkError) as error:
        say(2, f"ourocc-ar: error: {error}\n")
    except FormatError as damage:
        say(2, f"ourocc-ar: error: cannot use the archive: {damage}\n")
    except OSError as failure:
        say(2, f"ourocc-ar: error: {describe(failure)}\n")
    return 1


@final
class Archiver:
    def __init__(self, arguments: list[str]) -> None:
        rest = ["-T" if argument == "--thin" else argument for argument in arguments][::-1]
        self.letters = ""
        while rest and (rest[-1].startswith("-") or not self.letters.strip("T")):
            self.letters += rest.pop().removeprefix("-")
        for letter in self.letters:
            if letter not in _OPERATIONS + _MODIFIERS:
                raise ArchiveError(f"unknown or unsupported option '{letter}' in '{self.letters}'")
        chosen = {letter for letter in self.letters if letter in _OPERATIONS}
        if len(chosen) > 1 or (not chosen and "s" not in self.letters):
            raise ArchiveError("give one operation: d, m, p, q, r, s, t or x")
        self.operation = chosen.pop() if chosen else "s"
        if self.operation == "q" and "s" in self.letters:  # as in GNU ar
            self.operation = "r"
        self.position = rest.pop() if rest and any([each in self.letters for each in "abi"]) else ""
        if not rest:
            raise ArchiveError("no archive is named")
        self.path = rest.pop()
        self.files = rest[::-1]
        self.is_thin = "T" in self.letters
        # While they are here, a thin archive's members are named from the working directory.
        self.members: list[Member] = []

    def run(self) -> None:
        if os.path.exists(self.path) and (os.path.getsize(self.path) or self.operation not in "qr"):
            data = read_file(self.path)
            self.members = members_of(self.path, data)
            if self.members:
                if self.is_thin and not Archive(data).is_thin and self.operation in "qr":
                    raise ArchiveError(f"{self.path} exists, and cannot be made thin")
                self.is_thin = Archive(data).is_thin
        elif self.operation not in "qr":
            raise ArchiveError(f"{self.path}: No such file or directory")
        elif "c" not in self.letters:
            say(2, f"ourocc-ar: creating {self.path}\n")

        if self.operation in "tpx":
            for member in self.find_all(self.files) if self.files else self.members:
                self.show(member)
            if not self.prefers("s", "S"):
                return
        elif self.operation in "qr":
            self.add()
        elif self.operation != "s":
            taken = self.find_all(self.files)
            for member in taken:
                self.remark(self.operation, member)
            self.remove(taken)
            if self.operation == "m":
                self.insert(taken)
        self.save()

    def prefers(self, letter: str, opposite: str) -> bool:
        return self.letters.rfind(letter) > self.letters.rfind(opposite)

    def remark(self, action: str, member: Member) -> None:
        if "v" in self.letters:
            say(1, f"{action} - {member.name}\n")

    def remove(self, members: list[Member]) -> None:
        gone = set(members)
        self.members = [member for member in self.members if member not in gone]

    def key(self, name: str) -> str:
        return (
            os.path.normpath(name)
            if self.is_thin or "P" in self.letters
            else os.path.basename(name)
        )

    def by_key(self) -> dict[str, list[Member]]:
        """Members may share a name. The first is at the end of its list."""
        found: dict[str, list[Member]] = {}
        for member in self.members[::-1]:
            found.setdefault(self.key(member.name), []).append(member)
        return found

    def find_all(self, names: list[str]) -> list[Member]:
        known = self.by_key()
        found: list[Member] = []
        for name in names:
            if known.get(self.key(name)):
                found.append(known[self.key(name)].pop())
            elif self.operation != "d" and self.key(name) not in known:
                raise ArchiveError(f"there is no member '{name}' in {self.path}")
        return found

    def insert(self, members: list[Member]) -> None:
        at = len(self.members)
        if self.position and members and self.operation != "q":
            for index, member in enumerate(self.members):
                if self.key(member.name) == self.key(self.position):
                    at = index + (self.prefers("a", "b") and self.prefers("a", "i"))
                    break
        self.members[at:at] = members

    def add(self) -> None:
        known = self.by_key() if self.operation == "r" else {}
        added: list[Member] = []
        replaced: dict[Member, Member] = {}
        for path in self.files:
            data = read_file(path)
            if self.is_thin and data.startswith(b"!<thin>"):
                fresh = members_of(path, data)
            else:
                fresh = [Member(self.key(path), data)]
                if self.prefers("U", "D"):
                    status = os.stat(path)
                    fresh[0].owner, fresh[0].group = status.st_uid, status.st_gid
                    fresh[0].time, fresh[0].mode = max(0, int(status.st_mtime)), status.st_mode
            for member in fresh:
                namesakes = known.get(self.key(member.name))
                old = namesakes.pop() if namesakes else None
                if old and "u" in self.letters and int(os.path.getmtime(path)) <= old.time:
                    continue
                self.remark("a" if old is None else "r", member)
                if old is not None:
                    replaced[old] = member
                if old is None or self.position:
                    added.append(member)
        if self.position:  # a replaced member moves there too
            self.insert(added)
            self.remove(list(replaced))
        else:
            self.members = [replaced.get(member, member) for member in self.members] + added

    def show(self, member: Member) -> None:
        if self.operation == "p":
            say(1, f"\n<{member.name}>\n\n" if "v" in self.letters else "")
            write_all(1, member.data)
        elif self.operation == "t":
            say(1, (_details(member) if "v" in self.letters else "") + member.name + "\n")
        elif self.is_thin:
            raise ArchiveError("a thin archive holds nothing to extract")
        else:  # never outside the working directory, whatever the name says
            name = os.path.basename(member.name)
            if name in ("", ".", "..") or "\0" in name:
                raise ArchiveError(f"the member '{member.name}' has no usable name")
            self.remark("x", member)
            write_output(os.path.join(".", name), member.data, member.mode & 0o777)

    def save(self) -> None:
        if self.is_thin:
            for member in self.members:
                if not os.path.isabs(member.name):
                    member.name = os.path.relpath(member.name, os.path.dirname(self.path) or ".")
        has_index = not self.prefers("S", "s")
        mode = os.stat(self.path).st_mode & 0o777 if os.path.exists(self.path) else 0o666
        write_output(self.path, write_archive(self.members, self.is_thin, has_index), mode)


def _details(member: Member) -> str:
    date = time.strftime("%b %e %H:%M %Y", time.localtime(member.time))
    permissions = stat.filemode(member.mode & 0o7777)[1:]
    return f"{permissions} {member.owner}/{member.group} {len(member.data):>6} {date} "


def members_of(path: str, data: bytes) -> list[Member]:
    if not is_archive(data):
        raise ArchiveError(f"{path} is not an archive")
    archive = Archive(data)
    members = [archive.member(offset) for offset in archive.offsets()]
    if archive.is_thin:
        for member in members:
            member.name = os.path.normpath(os.path.join(os.path.dirname(path), member.name))
            member.data = read_file(member.name)
    return members
