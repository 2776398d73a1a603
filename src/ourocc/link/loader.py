"""Finding and reading the inputs, in the order of the command line.

As with GNU ld, an archive or an --as-needed library serves only the references that precede it,
or those of its group.
"""

from __future__ import annotations

import os
from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import Sources
from ourocc.elf import constants as elf
from ourocc.elf.archive import PLAIN_MAGIC, Archive, is_archive
from ourocc.elf.libraries import library_tables
from ourocc.elf.reader import MAGIC, ElfFile, FormatError, get16
from ourocc.elf.records import decode_name, encode_name
from ourocc.link import options as kinds
from ourocc.link.inputs import ObjectFile, SharedFile
from ourocc.link.machines.choice import machine_named, machine_numbered
from ourocc.link.model import (
    COMMON,
    DEFINED,
    PROMISED,
    REFERENCED,
    REQUIRED,
    REQUIRED_SHARED,
    UNDEFINED,
    InputFile,
    InputSection,
    LinkError,
)
from ourocc.link.open_archive import OpenArchive
from ourocc.link.options import Input, Options, read_file
from ourocc.link.script.reader import Includer, Reader, read_assignment
from ourocc.link.script.tokens import Tokens
from ourocc.link.script.tree import Assignment, flattened
from ourocc.link.state import Link
from ourocc.link.symbols import defines_variable

_MAX_SCRIPT_NESTING: Final = 20


class Optimiser:
    """Link-time optimisation, as the linker sees it. One serves every attempt at a link."""

    def amend(self, link: Link) -> None:
        """Once the inputs are loaded: add the code that an earlier attempt made."""
        raise NotImplementedError

    def droppable(self, link: Link) -> set[InputSection]:
        """The sections that may go if nothing reaches them, even without --gc-sections."""
        raise NotImplementedError

    def optimise(self, link: Link) -> None:
        """Once the symbols and the live sections are known. Raises Recall if it makes code."""
        raise NotImplementedError


class Supplier:
    """Files that are not on disk: the driver's fresh objects, and its runtime library."""

    def file(self, path: str) -> bytes | None:
        return None

    def is_library(self, path: str) -> bool:
        """Whether `path` stands for an archive whose members are made when they are wanted."""
        return False

    def member_for(self, library: str, symbol: str) -> str:
        """The member that may define `symbol`, or nothing."""
        raise NotImplementedError

    def member(self, name: str) -> bytes:
        raise NotImplementedError

    def optimiser(self) -> Optimiser | None:
        """Asked for only if an object holds IR."""
        return None


@final
class Loader(Includer):
    def __init__(self, options: Options, diagnostics: Diagnostics, supplier: Supplier) -> None:
        self.options = options
        self.supplier = supplier
        emulation = options.last("m")
        self.link = Link(options, diagnostics, machine_named(emulation or os.uname().machine))
        self.is_machine_known = bool(emulation)
        self.sysroot = options.last("sysroot").rstrip("/")
        self.archives: dict[str, OpenArchive] = {}
        self.groups: list[list[OpenArchive | SharedFile]] = []
        self.recalled: set[str] = set()  # libraries that --as-needed must not drop
        self.contents: dict[tuple[str, bool], bytes] = {}  # every attempt sees the same
        self.only_finds = False  # objects and libraries, without reading them
        self.has_read = False  # one of those, or one that the supplier gave
        self.supplied: set[str] = set()
        self.depth: i64 = 0
        self.library_count: i64 = 0
        self.has_script = False
        # Every file that is read from disk.
        self.paths = options.files(lambda name: self.find_for_script(name, ""))

    def load_all(self) -> Link:
        options = self.options
        for name in options.values["undefined"] + options.values["require-defined"]:
            self.link.symbols.require(name)
        # Scripts name symbols and folders that matter to every input, wherever they stand.
        inputs: list[Input] = []
        for item in options.inputs:
            if item.kind == kinds.DEFINITION:
                inputs.append(Input(item.kind, self.define(item.name), 0))
            else:
                inputs += (
                    self.main_script(item.name, item.mode) if item.kind == kinds.SCRIPT else [item]
                )
        if not self.has_script and options.last("default-script"):
            inputs += self.main_script(options.last("default-script"), 0)
        self.require_for_script()
        entry = options.last("entry") or self.link.script.entry
        if entry and not entry[0].isdigit():
            self.link.symbols.require(entry)
        elif not (entry or options.is_shared or options.is_relocatable or self.has_script):
            self.link.symbols.require("_start")
        inputs.sort(key=lambda item: item.kind != kinds.FIRST_FILE)
        self.load_inputs(inputs, "")
        while self.groups:
            self.end_group()
        if not self.has_read or not inputs:
            raise LinkError("no input files")
        if options.checks_libraries or not options.is_shared:
            self.load_dependencies()
        return self.link

    def define(self, definition: str) -> str:
        """Returns the symbol's name."""
        tokens = Tokens("--defsym", definition)
        assignment = read_assignment(tokens, tokens.word("="))
        if assignment is None or tokens.peek():
            raise LinkError(f"'--defsym {definition}' is not of the form name=expression")
        self.link.script.commands.append(assignment)
        return assignment.name

    def load_inputs(self, inputs: list[Input], script: str) -> None:
        for item in inputs:
            try:
                self.load_input(item, script)
            except LinkError:
                if not self.only_finds:
                    raise

    def load_input(self, item: Input, script: str) -> None:
        if item.kind == kinds.START_GROUP:
            self.groups.append([])
        elif item.kind == kinds.END_GROUP:
            self.end_group()
        elif item.kind == kinds.LIBRARY:
            self.load_library(item.name, item.mode)
        elif item.kind == kinds.DEFINITION:
            self.link.symbols.intern(encode_name(item.name)).flags |= PROMISED
        elif item.kind == kinds.ADDRESSES:
            self.load_addresses(item.name)
        else:
            path = self.find_for_script(item.name, script) if script else item.name
            self.load(path, item.mode, path)

    def end_group(self) -> None:
        if not self.groups:
            raise LinkError("--end-group without --start-group")
        members, link = self.groups.pop(), self.link
        count = -1
        while count != len(link.objects) + len(link.libraries):
            count = len(link.objects) + len(link.libraries)
            for member in members:
                if isinstance(member, OpenArchive):
                    self.search(member)
                elif member in link.dropped and link.symbols.is_served_by(member):
                    self.keep_library(member)
        if self.groups:
            self.groups[-1] += members

    # Finding files

    def directories(self) -> list[str]:
        named = self.options.values["library-path"]
        if not self.options.on("nostdlib"):
            named = named + self.link.script.directories
            if not self.has_script:
                named = named + self.link.machine.library_directories()
        return [self.rooted(directory) for directory in named]

    def rooted(self, path: str) -> str:
        if path.startswith(("=", "$SYSROOT")):
            return self.sysroot + path.removeprefix("=").removeprefix("$SYSROOT")
        return path

    def load_library(self, name: str, mode: i64) -> None:
        is_static = mode & kinds.STATIC or self.options.is_relocatable
        names = [f"lib{name}.a"] if is_static else [f"lib{name}.so", f"lib{name}.a"]
        for directory in self.directories():
            for file_name in [name[1:]] if name.startswith(":") else names:
                path = os.path.join(directory, file_name)
                if os.path.isfile(path):
                    if self.suits(path):
                        self.load(path, mode, file_name)
                        return
                    if self.options.on("warn-search-mismatch", True):
                        self.link.warn(
                            f"skipping {path}, which is for another target, for -l{name}"
                        )
        raise LinkError(f"cannot find -l{name}")

    def suits(self, path: str) -> bool:
        """Whether a library found by searching is for this link's target."""
        if not self.is_machine_known or not os.access(path, os.R_OK):
            return True
        with open(path, "rb", buffering=0) as file:
            data = file.read(20)
            if is_archive(data):
                at = 8
                while not data.startswith(MAGIC) and at < 1 << 40:  # past the index and names
                    header = os.pread(file.fileno(), 80, at)
                    if not header[48:58].strip().isdigit() or data.startswith(b"!<thin>"):
                        return True
                    data, at = header[60:], (at + 61 + int(header[48:58])) & -2
        if not data.startswith(MAGIC) or len(data) < 20:
            return True
        format = self.link.machine.format
        return get16(data, 18) == format.machine and 4 * i64(data[4]) == format.word

    def find_for_script(self, name: str, script: str) -> str:
        name = self.rooted(name)
        if name.startswith("/"):
            is_inside = self.sysroot and os.path.abspath(script).startswith(
                os.path.abspath(self.sysroot) + "/"
            )
            return self.sysroot + name if is_inside else name
        for directory in [os.path.dirname(script), "", *self.directories()]:
            if os.path.isfile(os.path.join(directory, name)):
                return os.path.join(directory, name)
        return name

    def read(self, path: str, abridges_library: bool = False) -> bytes:
        data = self.supplier.file(path)
        self.has_read = True
        if data is not None:
            return data
        self.paths.append(path)
        if (path, abridges_library) not in self.contents:
            self.contents[path, abridges_library] = read_file(path, abridges_library)
        return self.contents[path, abridges_library]

    # Scripts

    def include(self, name: str) -> Tokens:
        path = self.find_for_script(name, "")
        return Tokens(path, decode_name(self.read(path)))

    def main_script(self, name: str, mode: i64) -> list[Input]:
        tokens = self.include(name)
        insertions = len(self.link.script.insertions)
        reader = Reader(self.link.script, tokens, self)
        reader.read(mode)
        self.has_script = self.has_script or len(self.link.script.insertions) == insertions
        for item in reader.inputs:
            if item.kind == kinds.FILE or item.kind == kinds.FIRST_FILE:
                item.name = self.find_for_script(item.name, tokens.path)
        return reader.inputs

    def require_for_script(self) -> None:
        """The symbols that a script's expressions use can draw members out of archives."""
        script = self.link.script
        for name in script.externs:
            self.link.symbols.require(name)
        commands = flattened(
            script.commands + [c for _, _, added in script.insertions for c in added]
        )
        assigned = {command.name for command in commands if isinstance(command, Assignment)}
        for command in commands:
            if isinstance(command, Assignment) and not command.is_provided:
                for name in command.value.symbols():
                    if name not in assigned and command.value.operator != "?":
                        self.link.symbols.require(name)

    # Reading files

    def load(self, path: str, mode: i64, soname: str) -> None:
        if self.options.on("trace"):
            self.link.printed.append(path + "\n")
        if self.supplier.is_library(path):
            self.load_archive(OpenArchive(path, Archive(PLAIN_MAGIC)), 0)
            return
        if self.only_finds and (mode & kinds.BINARY or not _may_name_files(path)):
            self.paths.append(path)
            return
        archive = self.archives.get(path)
        data = self.read(path, not mode & kinds.BINARY) if archive is None else archive.archive.data
        try:
            if mode & kinds.BINARY:
                self.load_binary(path, data)
            elif data.startswith(MAGIC):
                self.load_elf(path, "", data, mode, soname)
            elif is_archive(data):
                self.load_archive(archive or self.open_archive(path, data), mode)
            else:
                self.load_script(path, data, mode)
        except (FormatError, IndexError) as error:
            raise _damaged(path, error) from None

    def load_script(self, path: str, data: bytes, mode: i64) -> None:
        if b"\0" in data or data.startswith(b"BC\xc0\xde"):
            raise LinkError(f"{path}: not an object file, library or linker script")
        if self.depth >= _MAX_SCRIPT_NESTING:
            raise LinkError(f"{path}: scripts are nested more than {_MAX_SCRIPT_NESTING} deep")
        script = self.link.script
        reader = Reader(script, Tokens(path, decode_name(data)), self)
        had_sections, format = script.has_sections, script.format
        reader.read(mode)
        script.has_sections, script.format = had_sections, format  # it only adds to the layout
        self.require_for_script()
        self.depth += 1
        self.load_inputs(reader.inputs, path)
        self.depth -= 1

    def load_elf(self, name: str, archive: str, data: bytes, mode: i64, soname: str) -> None:
        is_library = get16(data, 16) == elf.ET_DYN and not archive
        tables = library_tables(data) if is_library else None
        file = ElfFile(data) if tables is None else tables.file
        shown = f"{archive}({name})" if archive else name
        if not self.is_machine_known:
            self.is_machine_known = True
            self.link.retarget(machine_numbered(file.machine, file.word, shown))
        link = self.link
        machine = link.machine
        if file.machine != machine.format.machine or file.word != machine.format.word:
            raise LinkError(f"{shown} is for another target than {machine.name}")
        if tables is not None:
            if mode & kinds.STATIC or self.options.is_relocatable:
                raise LinkError(f"{name} is a shared library, and this link is static")
            self.add_library(SharedFile(name, tables, soname), mode)
            return
        if file.kind != elf.ET_REL:
            raise LinkError(f"{shown} is not a relocatable object file")
        found = ObjectFile(name)
        found.archive = archive
        sections = found.read_sections(file, machine)
        has_code = any([each.flags & elf.SHF_EXECINSTR and each.size for each in found.sections])
        if (
            has_code
            and not machine.merge_flags(file.flags)
            and self.options.on("warn-mismatch", True)
        ):
            raise LinkError(f"{shown} uses another ABI than the files before it")
        link.objects.append(found)
        link.symbols.add_object(found, file, sections)
        if b"__gnu_lto_slim" in link.symbols.by_name:
            raise LinkError(f"{shown} holds only GCC's link-time form; compile it without -flto")

    def add_library(self, library: SharedFile, mode: i64) -> None:
        link = self.link
        if any([known.soname == library.soname for known in link.libraries]):
            return
        self.library_count += 1
        library.position = self.library_count
        is_optional = mode & kinds.AS_NEEDED != 0 and library.soname not in self.recalled
        if not is_optional or link.symbols.is_served_by(library):
            self.keep_library(library)
        else:
            link.dropped.append(library)
            if self.groups:
                self.groups[-1].append(library)
        for name in library.dependencies if mode & kinds.COPY_NEEDED else []:
            if not any([each.soname == name for each in link.libraries + link.dropped]):
                needed = self.find_dependency(name, library)
                if needed is not None:
                    self.add_library(needed, mode | kinds.AS_NEEDED)

    def keep_library(self, library: SharedFile) -> None:
        link = self.link
        link.dropped = [each for each in link.dropped if each.soname != library.soname]
        link.libraries.append(library)
        link.libraries.sort(key=lambda each: int(each.position))  # a group may keep one late
        link.symbols.add_library(library)

    def load_dependencies(self) -> None:
        """Those of the libraries: the program must export what they use, and they may define it."""
        link = self.link
        known = {library.soname for library in link.libraries}
        for user in link.symbols.libraries:  # which grows
            for name in user.dependencies:
                if name in known:
                    continue
                known.add(name)
                try:
                    library = self.find_dependency(name, user)
                    if library is None:
                        link.warn(f"cannot find {name}, which {user.name} needs; try -rpath-link")
                    elif library.soname == name or library.soname not in known:
                        known.add(library.soname)
                        library.is_indirect = True
                        link.symbols.add_library(library)
                except (FormatError, IndexError) as error:
                    raise _damaged(f"{name}, which {user.name} needs", error) from None

    def find_dependency(self, name: str, user: SharedFile) -> SharedFile | None:
        for library in self.link.dropped:  # as the loader is, which spares most links any search
            if library.soname == name:
                return library
        from ourocc.link.dependencies import search_path

        folders = (
            [""] if "/" in name else search_path(self.link, user, self.sysroot, self.directories())
        )
        for path in [os.path.join(folder, name) for folder in folders]:
            if os.path.isfile(path) and os.access(path, os.R_OK) and self.suits(path):
                data = self.read(path, True)
                if data.startswith(MAGIC) and get16(data, 16) == elf.ET_DYN:
                    try:
                        return SharedFile(path, library_tables(data), name)
                    except FormatError:
                        continue  # a later folder may have a better one
        return None

    def load_addresses(self, path: str) -> None:
        data = self.read(path)
        try:
            if not data.startswith(MAGIC) or get16(data, 16) == elf.ET_DYN:
                raise FormatError("--just-symbols takes an object or a program at a fixed address")
            self.link.symbols.add_addresses(InputFile(path), ElfFile(data))
        except (FormatError, IndexError) as error:
            raise _damaged(path, error) from None

    def load_binary(self, path: str, data: bytes) -> None:
        file = ObjectFile(path)
        section = InputSection(".data", elf.SHT_PROGBITS, elf.SHF_ALLOC | elf.SHF_WRITE, 1, data)
        section.size, section.file = len(data), file
        file.sections.append(section)
        self.link.objects.append(file)
        stem = "".join([each if each.isascii() and each.isalnum() else "_" for each in path])
        for end in ("start", "end", "size"):
            symbol = self.link.symbols.intern(f"_binary_{stem}_{end}".encode())
            symbol.state, symbol.file, symbol.flags = DEFINED, file, symbol.flags | REFERENCED
            symbol.section = None if end == "size" else section
            symbol.value = 0 if end == "start" else len(data)

    def open_archive(self, path: str, data: bytes) -> OpenArchive:
        archive = self.archives[path] = OpenArchive(path, Archive(data))
        self.paths += archive.member_paths()
        return archive

    def load_archive(self, archive: OpenArchive, mode: i64) -> None:
        if mode & kinds.WHOLE_ARCHIVE:
            for offset in archive.archive.offsets():
                self.take(archive, offset)
            return
        archive.complete_index()
        self.search(archive)
        if self.groups:
            self.groups[-1].append(archive)

    def search(self, archive: OpenArchive) -> None:
        if self.supplier.is_library(archive.path):
            self.search_supplied(archive.path)
            return
        by_name = self.link.symbols.by_name
        settled: set[int] = set()  # names that need no second look for a common symbol's sake
        count = -1
        while count != len(archive.taken):
            count = len(archive.taken)
            for number, name in enumerate(archive.names):
                symbol = by_name.get(name)
                if symbol is None or symbol.flags & PROMISED:
                    continue
                if symbol.state == UNDEFINED:
                    if symbol.flags & (REQUIRED | REQUIRED_SHARED):
                        self.take(archive, archive.offset_of(number))
                elif symbol.state == COMMON and number not in settled:
                    settled.add(number)
                    self.take(archive, archive.offset_of(number), name)
                elif symbol.state == DEFINED and symbol.binding == elf.STB_WEAK:
                    settled.add(number)  # as in GNU ld, even if a later member makes it common

    def search_supplied(self, library: str) -> None:
        for symbol in self.link.symbols.all:  # which grows as members come in
            # GCC's start-up files always define the handle, so even a weak reference finds it.
            if symbol.state == UNDEFINED and (
                symbol.flags & REQUIRED or symbol.name == b"__dso_handle"
            ):
                name = self.supplier.member_for(library, decode_name(symbol.name))
                if name and name not in self.supplied:
                    self.supplied.add(name)
                    self.load_elf(name, library, self.supplier.member(name), 0, "")

    def take(self, archive: OpenArchive, offset: int, common: bytes = b"") -> None:
        """For a `common` symbol, only if the member has a true definition of it."""
        if offset in archive.taken:
            return
        shown = archive.path
        try:
            member = archive.member(offset)
            shown = f"{archive.path}({member.name})"
            if common and not defines_variable(ElfFile(member.data), common):
                return
            archive.taken.add(offset)
            if self.options.on("trace"):
                self.link.printed.append(shown + "\n")
            if archive.archive.is_thin and is_archive(member.data):
                self.load(member.name, kinds.WHOLE_ARCHIVE, "")
            elif member.data.startswith(MAGIC):
                self.load_elf(member.name, archive.path, member.data, 0, "")
            else:
                raise LinkError(f"{shown} is not an object file")
        except (FormatError, IndexError) as error:
            raise _damaged(shown, error) from None


def named_files(arguments: list[str]) -> list[str]:
    """The files that another linker would read, as far as the options that we know tell."""
    paths: list[str] = []
    try:
        loader = Loader(Options(arguments, True), Diagnostics(Sources()), Supplier())
        loader.only_finds, paths = True, loader.paths
        paths += [item.name for item in loader.options.inputs if item.kind == kinds.FILE]
        loader.load_all()
    except LinkError:
        pass  # that is for the other linker to judge
    return paths


def _may_name_files(path: str) -> bool:
    """As a script or a thin archive does."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb", buffering=0) as file:
        return not file.read(len(PLAIN_MAGIC)).startswith((MAGIC, PLAIN_MAGIC))


def _damaged(name: str, error: Exception) -> LinkError:
    reason = str(error) if isinstance(error, FormatError) else "it is cut short or damaged"
    return LinkError(f"cannot use {name}: {reason}")
