"""Diagnostics as text, in the shape that editors and build tools know from GCC."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.marks import Marks, caret_range
from ourocc.base.source import NO_POSITION, Sources, is_from_macro

_COLORS: Final = {"error": "1;31", "warning": "1;35", "note": "1;36"} | dict.fromkeys(
    ["optimized", "missed"], "1;32"
)
_MAX_BACKTRACE: Final = 10
_MAX_QUOTED_BYTES: Final = 240


@final
class Style:
    def __init__(self) -> None:
        self.format = "text"  # as in -fdiagnostics-format=
        self.color = False
        self.carets = True
        self.line_numbers = True
        self.columns = True
        self.option_names = True
        self.macro_tracking: i64 = 2  # 0 leaves out macro backtraces
        self.max_errors: i64 = 0  # 0 shows all


def render(diagnostics: Diagnostics, style: Style | None = None) -> str:
    return render_reports(diagnostics, diagnostics.reports, style or Style())


def render_reports(
    diagnostics: Diagnostics, reports: list[tuple[str, i64, str]], style: Style
) -> str:
    return _Renderer(diagnostics, style).render(reports)


def split_option(message: str) -> tuple[str, str]:
    """The message's text, and the -W option that it ends with, if any."""
    if not message.endswith("]") or " [-W" not in message:
        return message, ""
    text, _, name = message.rpartition(" [-W")
    return text, "-W" + name[:-1]


def trace(sources: Sources, position: i64, style: Style) -> tuple[i64, list[tuple[str, i64]]]:
    """Where the token was written, and a note for each macro use that led there."""
    if style.macro_tracking == 0:
        position = sources.outermost_use(position)
    while is_from_macro(position) and sources.is_system(sources.spelling(position)):
        position = sources.macro_use(position)[1]
    written = sources.spelling(position)
    uses: list[tuple[str, i64]] = []
    while is_from_macro(position):
        name, position = sources.macro_use(position)
        uses.append((f"in expansion of macro '{name}'", sources.spelling(position)))
    if len(uses) > _MAX_BACKTRACE:
        uses = uses[: _MAX_BACKTRACE // 2] + uses[-_MAX_BACKTRACE // 2 :]
    return written, uses


@final
class _Renderer:
    def __init__(self, diagnostics: Diagnostics, style: Style) -> None:
        self.sources = diagnostics.sources
        self.marks = diagnostics.marks
        self.style = style
        self.lines: list[str] = []
        self.last_inclusion: i64 = NO_POSITION

    def render(self, reports: list[tuple[str, i64, str]]) -> str:
        errors: i64 = 0
        for report in reports:
            severity, position, message = report
            if severity != "note" and errors == self.style.max_errors and errors:
                self.lines.append(f"compilation stopped at the limit of {errors} errors.")
                break
            if severity == "error":
                errors += 1
            if not self.style.option_names:
                message = split_option(message)[0]
            self.report(severity, position, message, self.marks.get(report) or Marks())
        return "".join([line + "\n" for line in self.lines])

    def report(self, severity: str, position: i64, message: str, marks: Marks) -> None:
        if position == NO_POSITION:
            self.headline("ourocc", severity, message)
            return
        written, uses = trace(self.sources, position, self.style)
        self.inclusions(written)
        self.entry(severity, written, message, marks)
        for note, use in uses:
            self.entry("note", use, note, Marks())

    def inclusions(self, position: i64) -> None:
        position = self.sources.file_at(position).included_at
        if position == self.last_inclusion:
            return
        self.last_inclusion = position
        lead = "In file included from"
        while position != NO_POSITION:
            location = self.sources.locate(position)
            position = self.sources.file_at(position).included_at
            place = self.paint("1", f"{location.path}:{location.line}")
            self.lines.append(f"{lead} {place}{':' if position == NO_POSITION else ','}")
            lead = "                 from"

    def entry(self, severity: str, position: i64, message: str, marks: Marks) -> None:
        location = self.sources.locate(position)
        if location.path in ("<built-in>", "<command-line>"):
            self.headline(location.path, severity, message)
            return
        file = self.sources.file_at(position)
        line = file.line_text(position - file.start)
        start = max(location.column - 1 - _MAX_QUOTED_BYTES // 2, 0)
        if len(line) <= _MAX_QUOTED_BYTES:
            start = 0
        indent = display_width(line[start : location.column - 1])
        column = f":{start + indent + 1}" if self.style.columns else ""
        self.headline(f"{location.path}:{location.line}{column}", severity, message)
        if self.style.carets:
            origin = position - (location.column - 1) + start
            shown = line[start : start + _MAX_QUOTED_BYTES]
            number = str(location.line).rjust(5)
            for fix in marks.fixes:
                if fix.text.endswith("\n"):
                    self.quote("+++".rjust(len(number)), self.paint("32", fix.text.rstrip()), "+")
            self.quote(number, _printable(shown))
            underline = self.underline(shown, origin, position, marks)
            lead = " " * (len(underline) - len(underline.lstrip()))
            self.quote(" " * len(number), lead + self.paint(_COLORS[severity], underline.lstrip()))
            for fix in marks.fixes:
                if origin <= fix.start <= origin + len(shown) and not fix.text.endswith("\n"):
                    lead = " " * display_width(shown[: fix.start - origin])
                    self.quote(" " * len(number), lead + self.paint("32", _tame(fix.text)))

    def quote(self, number: str, text: str, sign: str = " ") -> None:
        self.lines.append((f"{number} |" if self.style.line_numbers else "") + sign + text)

    def underline(self, shown: bytes, origin: i64, caret: i64, marks: Marks) -> str:
        """What goes below the text `shown`, which starts at the position `origin`."""
        cells = [" "] * (display_width(shown) + 1)
        for start, end in [caret_range(self.sources, caret, marks), *marks.ranges]:
            first = display_width(shown[: max(start - int(origin), 0)])
            for column in range(first, display_width(shown[: max(end - int(origin), 0)])):
                cells[column] = "~"
        cells[display_width(shown[: caret - origin])] = "^"
        return "".join(cells).rstrip()

    def headline(self, place: str, severity: str, message: str) -> None:
        label = self.paint(_COLORS[severity], severity + ":")
        self.lines.append(f"{self.paint('1', _tame(place) + ':')} {label} {_tame(message)}")

    def paint(self, color: str, text: str) -> str:
        return f"\x1b[{color}m{text}\x1b[m" if self.style.color else text


def _printable(source: bytes) -> str:
    return _tame(source.decode("utf-8", "replace").expandtabs())


def _tame(text: str) -> str:
    """Source text must not be able to steer the terminal."""
    if text.isprintable():
        return text
    return "".join([char if char.isprintable() else "\ufffd" for char in text])


def display_width(source: bytes) -> i64:
    text = _printable(source)
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum([2 if east_asian_width(c) in "WF" else 0 if combining(c) else 1 for c in text])
