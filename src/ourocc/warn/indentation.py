"""Statements that look as if an `if`, `else`, `for` or `while` guarded them, and are not."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.source import SourceFile, is_from_macro
from ourocc.context import keywords as kw
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import position_of


def check_guard(p: Parser, guard: i64, body: i64) -> None:
    """These are the indices of the keyword and of a body without braces, which has just ended."""
    if p.kind == tok.RBRACE or p.kind == kw.ELSE or p.kind == tok.SEMICOLON or p.kind == tok.END:
        return
    sources = p.diagnostics.sources
    keyword = position_of(p.tokens[guard])
    first = sources.outermost_use(keyword)
    second = sources.outermost_use(position_of(p.tokens[body]))
    third = sources.outermost_use(p.position)
    text = p.words.of(p.tokens[guard]).text
    if text == "do":
        return
    if second == third != first and is_from_macro(p.position):
        if p.warn(
            "multistatement-macros",
            position_of(p.tokens[body]),
            "macro expands to multiple statements",
        ):
            p.note(
                keyword, f"some parts of macro expansion are not guarded by this '{text}' clause"
            )
        return
    file = sources.file_at(first)
    if not first < second < third < file.start + len(file.data) or len(file.regions) > 1:
        return
    end = position_of(p.tokens[p.index - 1])
    if is_from_macro(end) and _is_argument_of(p, sources.outermost_use(end)):
        if (
            sources.outermost_use(end) > first
            and p.words.of(p.tokens[p.index - 1]).number == tok.SEMICOLON
        ):
            if p.warn("multistatement-macros", end, "macro expands to multiple statements"):
                p.note(
                    keyword,
                    f"some parts of macro expansion are not guarded by this '{text}' clause",
                )
        return
    if text == "switch":
        return
    is_empty = body + 1 == p.index
    if _misleads(file, first - file.start, second - file.start, third - file.start, is_empty):
        if p.warn("misleading-indentation", keyword, f"this '{text}' clause does not guard..."):
            message = f"...this statement, though it is indented as if the '{text}' did"
            p.note(p.position, message)


def _is_argument_of(p: Parser, use: i64) -> bool:
    """Whether the token in hand is in an argument of the macro that is used there."""
    for index in range(p.index, min(p.index + 100, len(p.tokens))):
        position = position_of(p.tokens[index])
        if is_from_macro(position) and p.diagnostics.sources.outermost_use(position) == use:
            return True
    return False


def _line_start(data: bytes, offset: i64) -> i64:
    while offset > 0 and data[offset - 1] != ord("\n"):
        offset -= 1
    return offset


def _column(data: bytes, start: i64, offset: i64) -> i64:
    column: i64 = 0
    for at in range(start, offset):
        column = (column | 7) + 1 if data[at] == ord("\t") else column + 1
    return column


def _text_start(data: bytes, offset: i64) -> i64:
    while offset < len(data) and (data[offset] == ord(" ") or data[offset] == ord("\t")):
        offset += 1
    return offset


def _misleads(file: SourceFile, guard: i64, body: i64, following: i64, is_empty: bool) -> bool:
    """These are offsets in the file."""
    data = file.data
    if following - guard > 2000 or _has_long_line(data, guard):
        return False
    guard_line, body_line = _line_start(data, guard), _line_start(data, body)
    next_line = _line_start(data, following)
    guard_indent = _column(data, guard_line, _text_start(data, guard_line))
    if body_line > guard_line and _column(data, body_line, body) == _column(
        data, guard_line, guard
    ):
        return False  # nothing is indented
    if next_line == body_line:
        is_misleading = body_line > guard_line or _text_start(data, guard_line) == guard
    else:
        column = _column(data, next_line, _text_start(data, next_line))
        if _text_start(data, next_line) != following:
            return False
        if is_empty and body_line == guard_line:
            is_misleading = column > guard_indent or (
                column == guard_indent and data[following] == ord("{")
            )
        elif is_empty and _text_start(data, body_line) != body:
            is_misleading = column > guard_indent
        else:
            is_misleading = not is_empty and guard_indent < column == _column(data, body_line, body)
        is_misleading = is_misleading and not _has_outdent(data[body:next_line], column)
    return is_misleading and not any([guard < splice <= following for splice in file.splices])


def _has_long_line(data: bytes, offset: i64) -> bool:
    """Such text is generated, and seeking the start of its line each time would be slow."""
    return offset > 1000 and data.rfind(b"\n", offset - 1000, offset) < 0


def _has_outdent(text: bytes, column: i64) -> bool:
    """Whether a directive or anything further left parts the two statements to the eye."""
    for line in text.expandtabs().split(b"\n")[1:]:
        content = line.lstrip()
        if content and (len(line) - len(content) < column or content.startswith(b"#")):
            return True
    return False
