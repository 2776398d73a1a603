"""nm's lines."""

from typing import Final, final

from ourocc.binutils.model import Image, Symbol, ToolError
from ourocc.binutils.request import Request
from ourocc.elf import constants as elf
from ourocc.elf.records import encode_name

_STYLES: Final = ("bsd", "just-symbols", "posix", "sysv")
_KINDS: Final = ("NOTYPE", "OBJECT", "FUNC", "", "FILE", "COMMON", "TLS")


@final
class Lister:
    def __init__(self, request: Request) -> None:
        self.request = request
        wanted = request.last("format", "bsd")
        styles = [style for style in _STYLES if wanted and style.startswith(wanted[0].lower())]
        if not styles:
            raise ToolError(f"the format '{wanted}' is not supported")
        self.style = styles[0]
        self.radix = request.last("radix", "x")
        if self.radix not in ("d", "o", "x"):
            raise ToolError(f"the radix is d, o or x, not '{self.radix}'")
        self.order = request.choice("no-sort numeric-sort size-sort")
        self.shows_size = request.has("print-size")
        self.names_file = request.has("print-file-name")
        self.shows_versions = not request.has("without-symbol-versions")

    def archive_heading(self, path: str, is_one_of_many: bool) -> str:
        return f"\n{path}:\n" if is_one_of_many and self.style == "bsd" else ""

    def lines(self, image: Image, archive: str, name: str, is_one_of_many: bool) -> str:
        whole_name = f"{archive}[{name}]" if archive else name
        heading = prefix = ""
        if self.style == "sysv":
            heading = self.table_heading(whole_name, image.word)
        if self.style == "just-symbols":
            pass
        elif self.names_file:
            prefix = f"{archive}:{name}:" if archive else name + ":"
            prefix = whole_name + ": " if self.style == "posix" else prefix
        elif (archive or is_one_of_many) and self.style != "sysv":
            heading = whole_name + ":\n" if self.style == "posix" else f"\n{name}:\n"
        rows = [prefix + self.line(symbol, 2 * image.word) + "\n" for symbol in self.chosen(image)]
        return heading + "".join(rows)

    def table_heading(self, name: str, word: int) -> str:
        title = "Undefined symbols" if self.request.has("undefined-only") else "Symbols"
        wider = " " * (2 * word - 8)
        columns = f"Value   {wider}Class        Type         Size     {wider}Line  Section"
        return f"\n\n{title} from {name}:\n\nName                  {columns}\n\n"

    def chosen(self, image: Image) -> list[Symbol]:
        request = self.request
        symbols = image.symbols
        if not request.has("debug-syms"):
            symbols = [each for each in symbols if each.kind not in (elf.STT_FILE, elf.STT_SECTION)]
        if not request.has("special-syms"):
            symbols = [each for each in symbols if not _is_special(each, image.machine)]
        if request.has("extern-only"):
            symbols = [each for each in symbols if each.binding != elf.STB_LOCAL]
        if request.has("no-weak"):
            symbols = [each for each in symbols if each.binding != elf.STB_WEAK]
        if side := request.choice("defined-only undefined-only"):
            wants_undefined = side == "undefined-only"
            symbols = [each for each in symbols if each.is_undefined() == wants_undefined]
        if self.order == "size-sort":
            symbols = [each for each in symbols if each.size and not each.is_undefined()]
        if self.order == "no-sort":
            return symbols
        return sorted(symbols, key=self.key, reverse=request.has("reverse-sort"))

    def key(self, symbol: Symbol) -> tuple[int, bytes]:
        rank = symbol.size if self.order == "size-sort" else 0
        if self.order == "numeric-sort":
            rank = -1 if symbol.is_undefined() else _value(symbol)
        return rank, encode_name(_name(symbol))

    def digits(self, value: int, width: int) -> str:
        return format(value, self.radix).rjust(width, "0")

    def line(self, symbol: Symbol, width: int) -> str:
        name = _name(symbol) + (symbol.version if self.shows_versions else "")
        if self.style == "just-symbols":
            return name
        mark, is_undefined = letter(symbol), symbol.is_undefined()
        if self.style == "posix":
            size = self.digits(symbol.size, 0) if symbol.size else ""
            rest = " " * 8 if is_undefined else f"{self.digits(_value(symbol), 0)} {size}"
            return f"{name} {mark} {rest}"
        value = " " * width if is_undefined else self.digits(_value(symbol), width)
        size = self.digits(symbol.size, width) if symbol.size and not is_undefined else ""
        if self.style == "sysv":
            kind = _KINDS[symbol.kind] if symbol.kind < 7 else f"<OS specific>: {symbol.kind}"
            place = "" if symbol.kind == elf.STT_SECTION else _place(symbol)
            cells = [name.ljust(20), value, f"   {mark}  ", kind.rjust(18), size.ljust(width)]
            return "|".join([*cells, "     ", place])
        if self.shows_size:
            value += " " + size if size else ""
        elif self.order == "size-sort":
            value = size
        return f"{value} {mark} {name}"


def _name(symbol: Symbol) -> str:
    is_section = symbol.kind == elf.STT_SECTION and not symbol.name
    return _place(symbol) if is_section else symbol.name


def _place(symbol: Symbol) -> str:
    if symbol.section is not None:
        return symbol.section.name
    return "*UND*" if symbol.is_undefined() else "*COM*" if symbol.is_common() else "*ABS*"


def _value(symbol: Symbol) -> int:
    return symbol.size if symbol.is_common() else symbol.value


def _is_special(symbol: Symbol, machine: int) -> bool:
    """RISC-V's objects keep the assembler's own labels, for relaxation."""
    is_label = machine == elf.EM_RISCV and (symbol.name.startswith(".L") or not _name(symbol))
    return is_label or symbol.is_mapping(machine)


def letter(symbol: Symbol) -> str:
    is_weak, is_object = symbol.binding == elf.STB_WEAK, symbol.kind == elf.STT_OBJECT
    if symbol.is_common():
        return "C"
    if symbol.is_undefined():
        return "U" if not is_weak else "v" if is_object else "w"
    if symbol.kind == elf.STT_GNU_IFUNC:
        return "i"
    if is_weak:
        return "V" if is_object else "W"
    if symbol.binding == elf.STB_GNU_UNIQUE:
        return "u"
    section = symbol.section
    if section is None:
        mark = "a"
    elif section.flags & elf.SHF_EXECINSTR:
        mark = "t"
    elif not section.has_contents():
        mark = "b"
    elif section.is_allocated():
        mark = "d" if section.flags & elf.SHF_WRITE else "r"
    elif section.is_debugging():
        mark = "N"
    else:
        mark = "?" if section.flags & elf.SHF_WRITE else "n"
    return mark if symbol.binding == elf.STB_LOCAL else mark.upper()
