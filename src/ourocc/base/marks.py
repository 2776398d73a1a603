"""What a diagnostic shows in the source besides its caret: underlined ranges, and fixes."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.source import Sources

_OPERATORS: Final = b"<<= >>= ... -> ++ -- << >> <= >= == != && || *= /= %= += -= &= ^= |= ##"


@final
class Fix:
    """An edit: `text` takes the place of what is from `start` up to `end`, within one line."""

    def __init__(self, start: i64, end: i64, text: str) -> None:
        self.start = start
        self.end = end
        self.text = text


@final
class Marks:
    """Their positions are in files, never in macros."""

    def __init__(self) -> None:
        self.ranges: list[tuple[int, int]] = []  # each ends just after its last byte
        self.fixes: list[Fix] = []


def _is_in_word(byte: i64) -> bool:
    return byte >= 0x80 or chr(byte).isalnum() or byte == ord("_")


def token_end(sources: Sources, position: i64) -> i64:
    """Where the token ends that is written at `position`, near enough for an underline."""
    file = sources.file_at(position)
    offset = position - file.start
    text = file.data[offset : offset + 1000].partition(b"\n")[0]
    size: i64 = 1
    if text.startswith((b'"', b"'")):
        while size < len(text) and text[size] != text[0]:
            size += 2 if text[size] == ord("\\") else 1
        return position + (size + 1 if size < len(text) else 1)
    if text and _is_in_word(text[0]):
        is_number = text[:1].isdigit()
        while size < len(text) and (
            _is_in_word(text[size]) or (is_number and text[size] == ord("."))
        ):
            size += 1
        return position + size
    for operator in _OPERATORS.split():
        if text.startswith(operator):
            return position + len(operator)
    return position + 1


def caret_range(sources: Sources, position: i64, marks: Marks) -> tuple[int, int]:
    """What is underlined around the caret: a range that holds it, or else its token."""
    for start, end in marks.ranges:
        if start <= position < end:
            return start, end
    if any([fix.start == fix.end == position for fix in marks.fixes]):
        return position, position + 1
    return position, token_end(sources, position)
