"""The streamer that makes an object file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.asm.contents import ContentWriter
from ourocc.asm.expressions import Binary, Constant, evaluate
from ourocc.asm.frames import Frame, FrameWriter
from ourocc.asm.instructions import Instruction
from ourocc.asm.layout import MAX_SIZE, lay_out
from ourocc.asm.lines import LineTable
from ourocc.asm.machine import Machine
from ourocc.asm.object_file import write_object
from ourocc.asm.options import Options
from ourocc.asm.section_names import flag_bits, section_attributes
from ourocc.asm.sections import (
    ALIGN,
    LEB128,
    RUN,
    UNBOUND,
    AssemblyError,
    Expression,
    Label,
    Section,
    Subsection,
)
from ourocc.asm.streamer import CFI_DEF_CFA, CFI_END, CFI_OFFSET, CFI_START, IS_STATEMENT, Streamer
from ourocc.asm.text_streamer import symbol_text
from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.dwarf.leb128 import write_unsigned
from ourocc.elf import constants as elf
from ourocc.elf.records import put, signed

if TYPE_CHECKING:
    from collections.abc import Callable

_SHORT_RUN: Final = 256  # a longer run of one value is counted, not stored

_BINDINGS: Final = {"globl": elf.STB_GLOBAL, "weak": elf.STB_WEAK, "local": elf.STB_LOCAL}
_VISIBILITIES: Final = {
    "hidden": elf.STV_HIDDEN,
    "protected": elf.STV_PROTECTED,
    "internal": elf.STV_INTERNAL,
}
_TYPES: Final = {
    "function": elf.STT_FUNC,
    "object": elf.STT_OBJECT,
    "tls_object": elf.STT_TLS,
    "notype": elf.STT_NOTYPE,
    "common": elf.STT_OBJECT,
    "gnu_indirect_function": elf.STT_GNU_IFUNC,
    "gnu_unique_object": elf.STT_OBJECT,
}


class TextReader:
    """The parser, as the streamer sees it: its module is loaded only if text turns up."""

    def read_inline(self, text: str, position: i64) -> None:
        raise NotImplementedError

    def read_file(self, path: str, data: bytes) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError


@final
class ObjectStreamer(Streamer):
    def __init__(self, machine: Machine, diagnostics: Diagnostics, options: Options) -> None:
        super().__init__()
        self.machine = machine
        self.options = options
        machine.configure(options.for_target)
        if options.bits and options.bits != 8 * machine.format.word:
            raise AssemblyError(f"assembler option '--{options.bits}' does not suit the target")
        self.diagnostics = diagnostics
        self.labels: dict[str, Label] = {}
        self.equated: list[tuple[Label, int]] = []  # with the position of each .set
        self.sections: dict[str, Section] = {}
        self.out: Subsection = self.find_section(".text").subsection(0)
        self.previous: Subsection = self.out
        self.find_section(".data")
        self.bss = self.find_section(".bss")
        self.frames: list[Frame] = []
        self.open_frames: dict[Section, Frame] = {}
        self.has_eh_frame = True
        self.has_debug_frame = False
        self.lines = LineTable()
        self.file_symbol = ""
        self.spelled: i64 = 0
        self.reader: TextReader | None = None
        self.late_writers: list[Callable[[], None]] = []
        self.is_code_placed = False

    # Labels

    def named(self, name: str) -> Label:
        label = self.labels.get(name)
        if label is None:
            label = self.labels[name] = Label(name)
        return label

    def temporary(self) -> Label:
        return Label("")

    def here(self) -> Label:
        return self.out.place(Label(""))

    def spelling(self, label: Label) -> str:
        if not label.name:
            self.spelled += 1
            label.name = f".Lo.{self.spelled}"  # not .Lt, which text from -S has
            self.labels[label.name] = label
        return symbol_text(label.name)

    def define(self, label: Label) -> None:
        label.definition = None  # a label overrides an earlier `.set`
        if label.is_defined() or label.common_alignment:
            self.diagnostics.error(self.out.source, f"symbol '{label.name}' is already defined")
        else:
            self.out.place(label)

    def declare(self, label: Label, attribute: str) -> None:
        if attribute in _TYPES:
            if label.kind != elf.STT_GNU_IFUNC or attribute != "function":
                label.kind = _TYPES[attribute]
            if attribute == "gnu_unique_object":
                label.binding = elf.STB_GNU_UNIQUE
        elif attribute in _VISIBILITIES:
            label.visibility = label.visibility & ~3 | _VISIBILITIES[attribute]
        elif attribute not in _BINDINGS:
            raise AssemblyError(f"unknown symbol type '{attribute}'")
        elif attribute != "globl" or label.binding <= elf.STB_LOCAL:
            label.binding = _BINDINGS[attribute]

    def end_symbol(self, label: Label) -> None:
        label.size = Binary("-", self.here(), label)

    def alias(self, label: Label, original: Label, weak_reference: bool = False) -> None:
        self.equate(label, original)
        label.is_weak_reference = weak_reference

    def equate(self, label: Label, value: Expression) -> None:
        label.definition = value
        if not isinstance(value, Constant):
            self.equated.append((label, self.out.source))

    def common(self, label: Label, size: int, alignment: i64) -> None:
        label.size = Constant(size)
        if label.kind != elf.STT_TLS:
            label.kind = elf.STT_OBJECT
        if label.binding != elf.STB_LOCAL:
            label.common_alignment = max(1, alignment)
            return
        current = self.out
        self.out = self.bss.subsection(1)
        self.out.source = current.source
        self.align(alignment)
        self.define(label)
        self.zeros(size)
        self.out = current

    # Sections

    def find_section(
        self,
        name: str,
        flags: str = "",
        kind: str = "",
        entry_size: i64 = 0,
        group: str = "",
        linked: Label | None = None,
        unique: str = "",
    ) -> Section:
        key = name
        if group or unique or linked is not None:
            key = "\0".join([name, group, unique, "" if linked is None else self.spelling(linked)])
        section = self.sections.get(key)
        if section is None:
            number, bits = section_attributes(name, flags, kind)
            section = self.sections[key] = Section(name, number, bits)
            section.entry_size, section.group, section.linked = entry_size, group, linked
            if elf.SHT_INIT_ARRAY <= number <= elf.SHT_PREINIT_ARRAY:
                section.entry_size = self.machine.format.word
            if group:
                section.flags |= elf.SHF_GROUP
                section.is_comdat = True
            if linked is not None:
                section.flags |= elf.SHF_LINK_ORDER
            section.subsection(0)
        return section

    def section(
        self,
        name: str,
        flags: str = "",
        kind: str = "",
        entry_size: i64 = 0,
        group: str = "",
        linked: Label | None = None,
    ) -> None:
        self.enter(self.find_section(name, flags, kind, entry_size, group, linked).subsection(0))

    def unique_section(self, name: str, flags: str) -> None:
        self.enter(self.find_section(name, flags, unique=str(len(self.sections))).subsection(0))

    def is_in_code(self) -> bool:
        return self.out.section.flags & elf.SHF_EXECINSTR != 0

    def enter(self, subsection: Subsection) -> None:
        subsection.source = self.out.source
        self.previous = self.out
        self.out = subsection

    # Contents

    def align(self, alignment: i64, max_skip: i64 = 0) -> None:
        self.pad(alignment, max_skip, b"")

    def pad(self, alignment: i64, max_skip: i64, fill: bytes) -> None:
        if alignment <= 1:
            return
        section = self.out.section
        section.alignment = max(section.alignment, alignment)
        fragment = self.out.add_fragment(ALIGN, 0)
        fragment.argument, fragment.limit = alignment, max_skip
        fragment.fill = fill if fill or self.is_in_code() else b"\0"
        fragment.modifier = self.machine.mode

    def data(self, content: bytes) -> None:
        self.out.content.write(content)

    def zeros(self, count: int) -> None:
        self.repeat(b"\0", count)

    def repeat(self, fill: bytes, count: int) -> None:
        size = count * len(fill)
        if size <= _SHORT_RUN:
            self.out.content.write(fill * count)
            return
        before = self.out.last
        if size + int(before.shift) > MAX_SIZE:
            raise AssemblyError("size is too large")
        run = self.out.add_fragment(RUN, size)
        run.fill = fill
        run.run_start = before.run_start or before
        run.shift = before.shift + run.size

    def address(
        self,
        size: i64,
        label: Label,
        addend: int = 0,
        minus: Label | None = None,
        modifier: i64 = 0,
    ) -> None:
        expression: Expression = label if minus is None else Binary("-", label, minus)
        self.out.add_fixup(size, expression, signed(addend)).modifier = modifier
        put(self.out.content, 0, size)

    def distance(self, label: Label, minus: Label) -> None:
        here, there = label.fragment, minus.fragment
        if self.is_code_placed and here and there and here.section is there.section:
            write_unsigned(self.out.content, max(label.address() - minus.address(), 0))
        else:
            self.out.add_fragment(LEB128, 1).expression = Binary("-", label, minus)

    def after_layout(self, write: Callable[[], None]) -> None:
        self.late_writers.append(write)

    def instruction(self, instruction: Instruction) -> None:
        self.machine.encode(instruction, self.out)

    def assembly(self, text: str, position: i64) -> None:
        self.text_reader().read_inline(text, position)

    def assemble_file(self, path: str, data: bytes) -> None:
        self.text_reader().read_file(path, data)

    def text_reader(self) -> TextReader:
        reader = self.reader
        if reader is None:
            from ourocc.asm.parser import Parser

            reader = self.reader = Parser(self)
        return reader

    # Call frames and lines

    def start_frame(self, is_simple: bool) -> None:
        if self.out.section in self.open_frames:
            raise AssemblyError("the previous '.cfi_startproc' has no '.cfi_endproc'")
        machine = self.machine
        frame = Frame(self.here(), machine, self.out.source)
        self.open_frames[self.out.section] = frame
        self.frames.append(frame)
        if not is_simple:
            pushed = machine.return_address_size
            frame.add(self.out, CFI_DEF_CFA, machine.stack_register, pushed)
            if pushed:
                frame.add(self.out, CFI_OFFSET, machine.return_register, -pushed)

    def frame(self) -> Frame:
        frame = self.open_frames.get(self.out.section)
        if frame is None:
            raise AssemblyError("call-frame directive without '.cfi_startproc'")
        return frame

    def cfi(self, operation: i64, register: i64 = 0, offset: i64 = 0) -> None:
        if operation == CFI_START:
            self.start_frame(False)
        elif operation == CFI_END:
            self.frame().end = self.here()
            del self.open_frames[self.out.section]
        else:
            self.frame().add(self.out, operation, register, offset)

    def cfi_escape(self, content: bytes) -> None:
        frame = self.frame()
        frame.begin_rule(self.out, False)
        frame.code.write(content)

    def cfi_handler(self, personality: Label, encoding: i64, data: Label, data_form: i64) -> None:
        frame = self.frame()
        frame.personality, frame.personality_encoding = personality, encoding
        frame.handler_data, frame.handler_encoding = data, data_form

    def cfi_sections(self, eh_frame: bool, debug_frame: bool) -> None:
        self.has_eh_frame, self.has_debug_frame = eh_frame, debug_frame

    def unit_name(self, name: str) -> None:
        self.file_symbol = self.file_symbol or name

    def source_file(self, number: i64, path: str, directory: str = "") -> None:
        self.lines.add_file(number, path, directory)

    def source_line(self, file: i64, line: i64, column: i64, flags: i64 = IS_STATEMENT) -> None:
        self.lines.add_row(self.out, file, line, column, flags)

    # The end

    def finish(self) -> bytes:
        """The object file. It is empty if an error was reported."""
        if self.diagnostics.error_count:
            return b""
        try:
            self.settle()
            sections = list(self.sections.values())
            writer = ContentWriter(self.machine, self.diagnostics)
            for section in sections:
                writer.write(section)
            for label in writer.unnamed:
                self.spelling(label)
            if not self.diagnostics.error_count:
                labels, compresses = list(self.labels.values()), self.options.compresses_debugging
                split = [each for each in sections if self.splits and each.name.endswith(".dwo")]
                if split:
                    self.split_file = write_object(self.machine, split, [], "", compresses)
                    sections = [each for each in sections if each not in split]
                    labels = [each for each in labels if not _is_in(each, split)]
                return write_object(self.machine, sections, labels, self.file_symbol, compresses)
        except CompileError as error:
            self.diagnostics.error(error.position, error.message)
        except AssemblyError as fault:
            self.diagnostics.error(self.out.source, str(fault))
        return b""

    def discard(self) -> None:
        for section in self.sections.values():
            section.subsections, section.relocations, section.pieces = [], [], []
        for label in self.labels.values():
            label.size = None

    def settle(self) -> None:
        """Lay everything out, and write the tables that describe the result."""
        if self.reader is not None:
            self.reader.finish()
        if self.options.stack_flags is not None:
            self.find_section(".note.GNU-stack").flags |= flag_bits(self.options.stack_flags)
        for frame in self.open_frames.values():
            raise CompileError(frame.source, "'.cfi_startproc' has no '.cfi_endproc'")
        self.weaken_references()
        self.bind_equated(False)
        lay_out(list(self.sections.values()), self.machine)
        self.is_code_placed = True
        while self.late_writers:
            self.late_writers.pop(0)()
        if self.frames and self.has_eh_frame:
            table = self.find_section(".eh_frame", "a", "progbits").subsections[-1]
            FrameWriter(table, self.machine, True).write(self.frames)
        if self.frames and self.has_debug_frame:
            table = self.find_section(".debug_frame").subsections[-1]
            FrameWriter(table, self.machine, False).write(self.frames)
        if self.lines.rows or (self.lines.files and ".debug_info" in self.sections):
            version = self.options.dwarf_version or (5 if 0 in self.lines.files else 3)
            table = self.find_section(".debug_line").subsections[-1]
            start = table.place(Label(""))
            names: Subsection | None = None
            if version >= 5:
                names = self.find_section(".debug_line_str", "MS", "progbits", 1).subsections[-1]
            self.lines.write(table, names, self.machine, version)
            if ".debug_info" not in self.sections:
                self.describe_unit(start, version)
        tables = [
            section
            for section in self.sections.values()
            if section.name == ".eh_frame" or section.name.startswith(".debug")
        ]
        lay_out(tables, self.machine)
        self.bind_equated(True)

    def describe_unit(self, line_table: Label, version: i64) -> None:
        """A debugger finds a line table only through a compilation unit."""
        names = [
            ".debug_info",
            ".debug_abbrev",
            ".debug_rnglists" if version >= 5 else ".debug_ranges",
        ]
        info, abbreviations, ranges = [self.find_section(name).subsections[-1] for name in names]
        self.lines.write_unit(info, abbreviations, ranges, line_table, self.machine, version)

    def bind_equated(self, laid_out: bool) -> None:
        """Turn each `.set` to a place in a section into an ordinary label."""
        for label, source in self.equated:
            definition = label.definition
            if definition is None:
                continue
            try:
                value = evaluate(definition, laid_out)
            except AssemblyError as error:
                raise CompileError(source, str(error)) from None
            if value is None or value.minus is not None:
                continue
            original = value.symbol
            if original is None:
                label.definition = Constant(value.addend)
            elif original.fragment is not None and not label.is_weak_reference:
                label.definition = None
                label.fragment = original.fragment
                label.offset = signed(int(original.offset) + value.addend)
                label.kind = label.kind or original.kind
                if original.kind == elf.STT_GNU_IFUNC or _names_an_ifunc(definition):
                    label.kind = elf.STT_GNU_IFUNC
                if label.size is None:
                    label.size = original.size

    def weaken_references(self) -> None:
        """A symbol that only `.weakref` aliases refer to is weak."""
        originals = [label.definition for label, _ in self.equated if label.is_weak_reference]
        if not originals:
            return
        direct: set[Expression | None] = set()
        for section in self.sections.values():
            for subsection in section.subsections:
                direct.update([fixup.expression for fixup in subsection.fixups])
                direct.update([fragment.expression for fragment in subsection.fragments])
        for label in originals:
            if isinstance(label, Label) and label not in direct:
                if label.binding == UNBOUND and not label.is_defined():
                    label.binding = elf.STB_WEAK


def _names_an_ifunc(expression: Expression | None) -> bool:
    """Evaluation passes through such a name to its resolver. The chain is known to end."""
    while isinstance(expression, Label) and expression.kind != elf.STT_GNU_IFUNC:
        expression = expression.definition
    return isinstance(expression, Label)


def _is_in(label: Label, sections: list[Section]) -> bool:
    return label.fragment is not None and label.fragment.section in sections
