"""The line table: .debug_line in DWARF 5's form, written once code is laid out."""

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from ourocc.asm.expressions import Constant
from ourocc.asm.machine import Machine
from ourocc.asm.sections import AssemblyError, Fragment, Label, Section, Subsection
from ourocc.asm.streamer import BASIC_BLOCK, EPILOGUE_BEGIN, IS_STATEMENT, PROLOGUE_END
from ourocc.dwarf.leb128 import encoded, write_signed, write_unsigned
from ourocc.elf.records import encode_name, patch, put, put16, put32

RESETS_VIEW: Final = 16  # a further flag of a row: its view number is 0

_LINE_BASE: Final = -5
_LINE_RANGE: Final = 14
_OPCODE_BASE: Final = 13
_ARGUMENT_COUNTS: Final = b"\0\1\1\1\1\0\0\0\1\0\0\1"
_LONGEST_STEP: Final = 17  # what DW_LNS_const_add_pc adds
_MAX_FILES: Final = 1 << 20


@final
class Row:
    def __init__(self, here: Subsection, file: i64, line: i64, column: i64, flags: i64) -> None:
        self.fragment: Fragment = here.last
        self.offset: i64 = len(here.content)
        self.file = file
        self.line = line
        self.column = column
        self.flags = flags
        self.discriminator: i64 = 0
        self.view: Label | None = None  # to be set to the row's rank among those at its address


@final
class LineTable:
    def __init__(self) -> None:
        self.files: dict[int, tuple[str, str]] = {}  # directory and name
        self.rows: dict[Subsection, list[Row]] = {}
        self.working_directory = ""

    def add_file(self, number: i64, path: str, directory: str) -> None:
        if not 0 <= number < _MAX_FILES:
            raise AssemblyError(f"file number {number} is out of range")
        if number == 0:
            self.working_directory = directory
        head, slash, name = path.rpartition("/")
        if slash and directory and number and not path.startswith("/"):
            head = f"{directory}/{head}"
        entry = ((head or slash) if slash else directory, name)
        if self.files.setdefault(number, entry) != entry:
            raise AssemblyError(f"file number {number} is already in use")

    def add_row(self, here: Subsection, file: i64, line: i64, column: i64, flags: i64) -> Row:
        row = Row(here, file, line, column, flags)
        rows = self.rows.get(here)
        if rows is None:
            rows = self.rows[here] = []
        rows.append(row)
        return row

    def sections(self) -> list[Section]:
        return list(dict.fromkeys([subsection.section for subsection in self.rows]))

    def write(
        self, out: Subsection, names: Subsection | None, machine: Machine, version: i64
    ) -> None:
        """From version 5, paths go in `names`, where tools that rewrite them expect them."""
        content = out.content
        start: i64 = len(content)
        put32(content, 0)
        put16(content, version)
        if version >= 5:
            content.write(bytes([machine.format.word, 0]))
        header: i64 = len(content)
        put32(content, 0)
        content.write(b"\1\1\1" if version >= 4 else b"\1\1")
        content.write(bytes([_LINE_BASE & 0xFF, _LINE_RANGE, _OPCODE_BASE]) + _ARGUMENT_COUNTS)
        self.write_names(out, names)
        patch(content, header, len(content) - header - 4, 4)
        for section in self.sections():
            rows = [row for part in section.subsections for row in self.rows.get(part, [])]
            _write_sequence(out, section, rows, machine.format.word)
        patch(content, start, len(content) - start - 4, 4)

    def write_names(self, out: Subsection, names: Subsection | None) -> None:
        first = self.files.get(0) or self.files.get(1) or ("", "")
        files = [first] + [self.files.get(n + 1, ("", "?")) for n in range(max(self.files or [0]))]
        directories = {self.working_directory: 0}
        for directory, _ in files:
            if directory:
                directories.setdefault(directory, len(directories))
        content = out.content
        if names is None:
            content.write(b"".join([encode_name(each) + b"\0" for each in directories][1:]) + b"\0")
        else:  # the format comes first: a directory is a path
            content.write(b"\1\1\x1f" + encoded(len(directories), False))
            for directory in directories:
                _write_path(out, names, directory)
            content.write(b"\2\1\x1f\2\x0f" + encoded(len(files), False))  # a file has a directory
        for directory, name in files[1:] if names is None else files:
            number = encoded(directories.get(directory, 0), False)
            if names is None:
                content.write(encode_name(name) + b"\0" + number + b"\0\0")
            else:
                _write_path(out, names, name)
                content.write(number)
        content.write(b"\0" if names is None else b"")

    def write_unit(
        self,
        info: Subsection,
        abbreviations: Subsection,
        ranges: Subsection,
        line_table: Label,
        machine: Machine,
        version: i64,
    ) -> None:
        """The least compilation unit that leads a debugger to the table."""
        word = machine.format.word
        if version >= 5:
            ranges.content.write(bytes([0, 0, 0, 0, 5, 0, word, 0, 0, 0, 0, 0]))
        range_list = ranges.place(Label(""))
        for section in self.sections():
            ranges.content.write(b"\6" if version >= 5 else b"")  # DW_RLE_start_end
            _reference(ranges, word, section.symbol, 0)
            _reference(ranges, word, section.symbol, section.size)
        ranges.content.write(bytes(1 if version >= 5 else 2 * word))
        if version >= 5:
            patch(
                ranges.content,
                range_list.offset - 12,
                len(ranges.content) - range_list.offset + 8,
                4,
            )

        table = abbreviations.place(Label(""))
        offset = 0x17 if version >= 4 else 0x06
        # DW_TAG_compile_unit: stmt_list, ranges, low_pc, name, comp_dir and language.
        attributes = [0x10, offset, 0x55, offset, 0x11, 0x01, 0x03, 0x08, 0x1B, 0x08, 0x13, 0x05]
        abbreviations.content.write(bytes([1, 0x11, 0, *attributes, 0, 0, 0]))

        content = info.content
        put32(content, 0)
        put16(content, version)
        content.write(bytes([1, word]) if version >= 5 else b"")
        _reference(info, 4, table, 0)
        content.write(b"\1" if version >= 5 else bytes([word, 1]))
        _reference(info, 4, line_table, 0)
        _reference(info, 4, range_list, 0)
        put(content, 0, word)
        directory, name = self.files.get(0) or self.files.get(1) or ("", "")
        path = f"{directory}/{name}" if directory else name
        content.write(encode_name(f"{path}\0{self.working_directory}\0"))
        put16(content, 0x8001)  # DW_LANG_Mips_Assembler, which every assembler gives
        patch(content, 0, len(content) - 4, 4)


def _reference(out: Subsection, size: i64, label: Label, addend: i64) -> None:
    out.add_fixup(size, label, addend)
    put(out.content, 0, size)


def _write_path(out: Subsection, names: Subsection, path: str) -> None:
    _reference(out, 4, names.place(Label("")), 0)
    names.content.write(encode_name(path) + b"\0")


def _write_sequence(out: Subsection, section: Section, rows: list[Row], word: i64) -> None:
    content = out.content
    file: i64 = 1
    line: i64 = 1
    column: i64 = 0
    statement: i64 = IS_STATEMENT
    address: i64 = -1
    view: i64 = 0
    for row in rows:
        if row.file != file:
            file = row.file
            content.append(u8(4))
            write_unsigned(content, file)
        if row.column != column:
            column = row.column
            content.append(u8(5))
            write_unsigned(content, column)
        if row.discriminator:
            number = encoded(row.discriminator, False)
            content.write(bytes([0, len(number) + 1, 4]) + number)
        if row.flags & IS_STATEMENT != statement:
            statement ^= IS_STATEMENT
            content.append(u8(6))
        if row.flags & BASIC_BLOCK:
            content.append(u8(7))
        if row.flags & PROLOGUE_END:
            content.append(u8(10))
        if row.flags & EPILOGUE_BEGIN:
            content.append(u8(11))
        here = row.offset + row.fragment.shift
        view = view + 1 if here == address else 0
        if address < 0 or (view and row.flags & RESETS_VIEW):
            content.write(bytes([0, word + 1, 2]))
            _reference(out, word, section.symbol, here)
            address, view = here, 0
        if row.view is not None:
            row.view.definition = Constant(view)
        _advance(content, row.line - line, here - address)
        line, address = row.line, here
    if section.size > address:
        content.append(2)
        write_unsigned(content, section.size - address)
    content.write(b"\0\1\1")


def _advance(out: BytesWriter, lines: i64, step: i64) -> None:
    """Move on and append a row, with a special opcode where one fits."""
    if not _LINE_BASE <= lines < _LINE_BASE + _LINE_RANGE:
        out.append(u8(3))
        write_signed(out, lines)
        lines = 0
    opcode = lines - _LINE_BASE + _OPCODE_BASE
    if opcode + step * _LINE_RANGE > 255:
        if opcode + (step - _LONGEST_STEP) * _LINE_RANGE <= 255:
            out.append(u8(8))
            step -= _LONGEST_STEP
        else:
            out.append(u8(2))
            write_unsigned(out, step)
            step = 0
    out.append(u8(opcode + step * _LINE_RANGE))
