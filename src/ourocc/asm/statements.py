"""Cutting assembly source into statements, free of comments."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.source import SourceFile
from ourocc.elf.records import decode_name

_NEWLINE: Final = 10
_QUOTE: Final = 34
_APOSTROPHE: Final = 39
_BACKSLASH: Final = 92


@final
class Statement:
    def __init__(self, text: str, source: i64) -> None:
        self.text = text
        self.source = source


def split_statements(
    data: bytes, comment: bytes, source: i64, file: SourceFile | None
) -> list[Statement]:
    """Statements have their own positions in a `file`, and otherwise all have `source`."""
    statements: list[Statement] = []
    size: i64 = len(data)
    marker: i64 = comment[0]
    start: i64 = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    before = b""  # the statement up to its last block comment
    first: i64 = -1  # where its first word is
    index = start
    while index <= size:
        byte: i64 = data[index] if index < size else _NEWLINE
        if byte > ord(";"):
            if first < 0:
                first = index
            index += 1
            continue
        end = index
        if byte == ord("/") and index + 1 < size and data[index + 1] == ord("*"):
            before += data[start:index] + b" "
            close: i64 = data.find(b"*/", index + 2)
            start = index = size if close < 0 else close + 2
            continue
        if (byte == marker and data[index : index + len(comment)] == comment) or (
            first < 0 and (byte == ord("#") or byte == ord("/"))
        ):
            index = data.find(b"\n", index)
            if index < 0:
                index = size
            if file is not None and first < 0 and byte == ord("#"):
                _line_marker(file, data[end + 1 : index], index + 1)
        elif byte != _NEWLINE and byte != ord(";"):
            if first < 0 and byte > 32:
                first = index
            if byte == _QUOTE:
                index = _string_end(data, index)
            elif byte == _APOSTROPHE:
                index = _character_end(data, index)
            else:
                index += 1
            continue
        if first >= 0:
            text = (before + data[start:end]).strip()
            statements.append(
                Statement(decode_name(text), source if file is None else source + first)
            )
        index += 1
        start, first, before = index, -1, b""
    return statements


def _string_end(data: bytes, index: i64) -> i64:
    size: i64 = len(data)
    index += 1
    while index < size and data[index] != _NEWLINE:
        if data[index] == _QUOTE:
            return index + 1
        index += 2 if data[index] == _BACKSLASH else 1
    return min(index, size)


def _character_end(data: bytes, index: i64) -> i64:
    """A character constant's closing apostrophe is optional."""
    size: i64 = len(data)
    index += 1
    if index < size and data[index] == _BACKSLASH:
        index += 1
    if index < size and data[index] != _NEWLINE:
        index += 1
    return index + 1 if index < size and data[index] == _APOSTROPHE else index


def _line_marker(file: SourceFile, text: bytes, next_line: i64) -> None:
    """Follow a preprocessor's `# 12 "name"`. Any other comment is left alone."""
    number, quote, rest = text.partition(b'"')
    number = number.strip()
    if quote and number.isdigit() and len(number) < 11 and next_line <= len(file.data):
        name = rest.rpartition(b'"')[0].replace(b"\\\\", b"\\").replace(b'\\"', b'"')
        file.renumber(next_line, decode_name(name), int(number), False)
