"""The streamer that prints GNU assembly."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import Instruction, Label
from ourocc.asm.machine import Machine
from ourocc.asm.streamer import CFI_DIRECTIVES, EPILOGUE_BEGIN, IS_STATEMENT, PROLOGUE_END, Streamer
from ourocc.elf.records import encode_name

_DATA_DIRECTIVES: Final = {1: ".byte", 2: ".2byte", 4: ".long", 8: ".quad"}
_OWN_DIRECTIVES: Final = ("globl", "weak", "local", "hidden", "protected", "internal")
_BYTES_A_LINE: Final = 64


def symbol_text(name: str) -> str:
    """`name`, in quotes if it would not read as one symbol."""
    plain = name.replace(".", "_").replace("$", "_")
    if plain.isidentifier() and not name.startswith("$"):
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def string_text(content: bytes) -> str:
    parts = ['"']
    for byte in content:
        if byte == 0x22 or byte == 0x5C:
            parts.append("\\" + chr(byte))
        elif 0x20 <= byte < 0x7F:
            parts.append(chr(byte))
        else:
            parts.append("\\n" if byte == 10 else f"\\{byte:03o}")
    return "".join(parts) + '"'


def addend_text(addend: int) -> str:
    return "" if addend == 0 else f"+{addend}" if addend > 0 else str(addend)


@final
class TextStreamer(Streamer):
    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self.machine = machine
        self.lines: list[str] = []
        self.labels: dict[str, Label] = {}
        self.temporaries: i64 = 0
        self.statement: i64 = IS_STATEMENT  # `.loc` carries this from one row to the next
        if machine.preamble():
            self.put(machine.preamble())

    def put(self, line: str) -> None:
        self.lines.append("\t" + line)

    def named(self, name: str) -> Label:
        label = self.labels.get(name)
        if label is None:
            label = self.labels[name] = Label(name)
        return label

    def temporary(self) -> Label:
        self.temporaries += 1
        return Label(f".Lt.{self.temporaries}")

    def spelling(self, label: Label) -> str:
        return symbol_text(label.name)

    def section(
        self,
        name: str,
        flags: str = "",
        kind: str = "",
        entry_size: i64 = 0,
        group: str = "",
        linked: Label | None = None,
    ) -> None:
        if linked is not None and "o" not in flags:
            flags += "o"
        if group and "G" not in flags:
            flags += "G"
        parts = [name if name == ".note.GNU-stack" else symbol_text(name)]
        if flags or kind:
            parts.append(f'"{flags}"')
        if kind or entry_size or group or linked is not None:
            parts.append("@" + (kind or "progbits"))
        if "M" in flags:
            parts.append(str(entry_size))
        if linked is not None:
            parts.append(self.spelling(linked))
        if group:
            parts += [symbol_text(group), "comdat"]
        is_plain = len(parts) == 1 and name in (".text", ".data", ".bss")
        self.put(name if is_plain else ".section\t" + ",".join(parts))

    def define(self, label: Label) -> None:
        self.lines.append(self.spelling(label) + ":")

    def declare(self, label: Label, attribute: str) -> None:
        if attribute in _OWN_DIRECTIVES:
            self.put(f".{attribute}\t{self.spelling(label)}")
        else:
            self.put(f".type\t{self.spelling(label)}, @{attribute}")

    def end_symbol(self, label: Label) -> None:
        self.put(f".size\t{self.spelling(label)}, .-{self.spelling(label)}")

    def alias(self, label: Label, original: Label, weak_reference: bool = False) -> None:
        directive = ".weakref" if weak_reference else ".set"
        self.put(f"{directive}\t{self.spelling(label)}, {self.spelling(original)}")

    def common(self, label: Label, size: int, alignment: i64) -> None:
        self.put(f".comm\t{self.spelling(label)},{size},{alignment}")

    def align(self, alignment: i64, max_skip: i64 = 0) -> None:
        if alignment > 1:
            limit = f",,{max_skip}" if max_skip else ""
            self.put(f".p2align {int(alignment).bit_length() - 1}{limit}")

    def data(self, content: bytes) -> None:
        for start in range(0, len(content), _BYTES_A_LINE):
            self.put(".ascii\t" + string_text(content[start : start + _BYTES_A_LINE]))

    def zeros(self, count: int) -> None:
        if count:
            self.put(f".zero\t{count}")

    def address(
        self,
        size: i64,
        label: Label,
        addend: int = 0,
        minus: Label | None = None,
        modifier: i64 = 0,
    ) -> None:
        text = self.machine.modified_text(self.spelling(label), modifier) + addend_text(addend)
        if minus is not None:
            text += "-" + self.spelling(minus)
        self.put(f"{_DATA_DIRECTIVES[size]}\t{text}")

    def distance(self, label: Label, minus: Label) -> None:
        self.put(f".uleb128 {self.spelling(label)}-{self.spelling(minus)}")

    def can_measure_code(self) -> bool:
        return not self.machine.gnu_leaves_distances_open

    def can_locate_thread_locals(self) -> bool:
        return not self.machine.gnu_doubles_thread_offsets

    def instruction(self, instruction: Instruction) -> None:
        self.put(self.machine.instruction_text(instruction))

    def cfi(self, operation: i64, register: i64 = 0, offset: i64 = 0) -> None:
        name, takes = CFI_DIRECTIVES[operation]
        numbers = [register, offset][: len(takes)] if takes != "n" else [offset]
        self.put(f".cfi_{name} {', '.join([str(number) for number in numbers])}".rstrip())

    def cfi_escape(self, content: bytes) -> None:
        self.put(".cfi_escape " + ",".join([hex(byte) for byte in content]))

    def cfi_handler(self, personality: Label, encoding: i64, data: Label, data_form: i64) -> None:
        self.put(f".cfi_personality {hex(encoding)},{self.spelling(personality)}")
        self.put(f".cfi_lsda {hex(data_form)},{self.spelling(data)}")

    def cfi_sections(self, eh_frame: bool, debug_frame: bool) -> None:
        names = [".eh_frame"] * eh_frame + [".debug_frame"] * debug_frame
        self.put(".cfi_sections " + ", ".join(names))

    def unit_name(self, name: str) -> None:
        self.put(".file\t" + string_text(encode_name(name)))

    def source_file(self, number: i64, path: str, directory: str = "") -> None:
        names = [directory, path] if directory else [path]
        self.put(f".file {number} " + " ".join([string_text(encode_name(name)) for name in names]))

    def source_line(self, file: i64, line: i64, column: i64, flags: i64 = IS_STATEMENT) -> None:
        text = f".loc {file} {line} {column}"
        if flags & PROLOGUE_END:
            text += " prologue_end"
        if flags & EPILOGUE_BEGIN:
            text += " epilogue_begin"
        if flags & IS_STATEMENT != self.statement:
            self.statement = flags & IS_STATEMENT
            text += f" is_stmt {self.statement}"
        self.put(text)

    def assembly(self, text: str, position: i64) -> None:
        self.lines += ["#APP", "\t" + text, "#NO_APP"]

    def finish(self) -> bytes:
        return encode_name("\n".join(self.lines) + "\n")
