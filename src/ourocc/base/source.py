"""Source positions.

A position is one integer below 2**32, so a token or an instruction carries no pointer. Each
inclusion of a file owns a range of the lower half. Each use of a macro owns a range of the upper
half that mirrors the text of its definition, so a position there says both where the token was
spelled and where the macro was used. Lines and columns are worked out only when asked for.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

POSITION_MASK: Final = (1 << 32) - 1  # the IR keeps more above these bits
NO_POSITION: Final = 0
FIRST_MACRO_POSITION: Final = 1 << 31
POSITION_LIMIT: Final = 1 << 32


def last_at_most(values: vec[i64], limit: i64) -> i64:
    """The index of the last of the ascending `values` that is at most `limit`, or -1."""
    low: i64 = 0
    high = len(values)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] <= limit:
            low = middle + 1
        else:
            high = middle
    return low - 1


@final
class Location:
    def __init__(self, path: str, line: i64, column: i64) -> None:
        self.path = path
        self.line = line
        self.column = column


@final
class Region:
    """A stretch of a file under one name and numbering. `#line` starts another."""

    def __init__(self, path: str, line_shift: i64, is_system: bool) -> None:
        self.path = path
        self.line_shift = line_shift
        self.is_system = is_system


@final
class SourceFile:
    def __init__(self, path: str, data: bytes, start: i64, is_system: bool) -> None:
        self.path = path
        self.data = data
        self.start = start
        self.is_system = is_system
        self.included_at: i64 = NO_POSITION
        self.splices = vec[i64]()  # the offsets at which a backslash and newline were removed
        self.line_starts = vec[i64]()
        self.regions = [Region(path, 0, is_system)]
        self.region_starts = vec[i64]([0])

    def line_index(self, offset: i64) -> i64:
        """The physical line that holds `offset`, counted from 0."""
        if len(self.line_starts) == 0:
            self.line_starts = self._find_lines()
        return last_at_most(self.line_starts, offset)

    def _find_lines(self) -> vec[i64]:
        data = self.data
        starts = vec[i64]([0])
        offset: i64 = 0
        for splice in self.splices:
            starts = _append_line_starts(starts, data, offset, splice)
            starts = append(starts, splice)
            offset = splice
        return _append_line_starts(starts, data, offset, len(data))

    def line_text(self, offset: i64) -> bytes:
        index = self.line_index(offset)
        end = self.line_starts[index + 1] if index + 1 < len(self.line_starts) else len(self.data)
        return self.data[self.line_starts[index] : end].rstrip(b"\r\n")

    def region_at(self, offset: i64) -> Region:
        return self.regions[last_at_most(self.region_starts, offset)]

    def renumber(self, offset: i64, path: str, line: i64, is_system: bool) -> None:
        """From `offset` on, the file is called `path` and counts its lines from `line`."""
        self.regions.append(Region(path, line - self.line_index(offset) - 1, is_system))
        self.region_starts = append(self.region_starts, offset)


def _append_line_starts(starts: vec[i64], data: bytes, offset: i64, end: i64) -> vec[i64]:
    while offset < end:
        if data[offset] == ord("\n"):
            starts = append(starts, offset + 1)
        offset += 1
    return starts


@final
class Sources:
    """Every file and every macro expansion of one translation unit."""

    def __init__(self) -> None:
        self.files: list[SourceFile] = []
        self.starts = vec[i64]()
        self.next_position: i64 = 1
        self.next_macro_position: i64 = FIRST_MACRO_POSITION
        # One entry an expansion in each of these.
        self.expansion_starts = vec[i64]()
        self.expansion_uses = vec[i64]()
        self.expansion_spellings = vec[i64]()
        self.expansion_names: list[str] = []

    def add(self, path: str, data: bytes, is_system: bool = False) -> SourceFile:
        file = SourceFile(path, data, self.next_position, is_system)
        self.files.append(file)
        self.starts = append(self.starts, file.start)
        self.next_position += len(data) + 1
        return file

    def add_expansion(self, name: str, use: i64, spelling: i64, size: i64) -> i64:
        """Mirror `size` positions from `spelling` on. Returns what to add to each of them."""
        start = self.next_macro_position
        self.next_macro_position += size
        self.expansion_starts = append(self.expansion_starts, start)
        self.expansion_uses = append(self.expansion_uses, use)
        self.expansion_spellings = append(self.expansion_spellings, spelling)
        self.expansion_names.append(name)
        return start - spelling

    def file_at(self, position: i64) -> SourceFile:
        """The file that holds `position`, which is not a macro's."""
        return self.files[max(last_at_most(self.starts, position), 0)]

    def macro_use(self, position: i64) -> tuple[str, i64]:
        """The name of the macro that made the token at `position`, and where it was used."""
        index = last_at_most(self.expansion_starts, position)
        return self.expansion_names[index], self.expansion_uses[index]

    def outermost_use(self, position: i64) -> i64:
        while position >= FIRST_MACRO_POSITION:
            position = self.expansion_uses[last_at_most(self.expansion_starts, position)]
        return position

    def spelling(self, position: i64) -> i64:
        """Where the token at `position` was written."""
        if position < FIRST_MACRO_POSITION:
            return position
        index = last_at_most(self.expansion_starts, position)
        return self.expansion_spellings[index] + position - self.expansion_starts[index]

    def locate(self, position: i64) -> Location:
        """Where the user sees `position`: for a macro's tokens, where the macro was used."""
        position = self.outermost_use(position)
        file = self.file_at(position)
        offset = max(position - file.start, 0)
        index = file.line_index(offset)
        region = file.region_at(offset)
        column = offset - file.line_starts[index] + 1
        return Location(region.path, index + 1 + region.line_shift, column)

    def is_system(self, position: i64) -> bool:
        """Whether a system header wrote the token at `position`, or the line that it is on."""
        if position == NO_POSITION:
            return False
        if position >= FIRST_MACRO_POSITION:
            spelled_there = self.is_system(self.spelling(position))
            return spelled_there or self.is_system(self.outermost_use(position))
        file = self.file_at(position)
        return file.region_at(position - file.start).is_system

    def reading_order(self, position: i64) -> list[int]:
        """A key that sorts positions as the preprocessor met them."""
        key: list[int] = []
        while position != NO_POSITION:
            key.append(position)
            if position >= FIRST_MACRO_POSITION:
                position = self.macro_use(position)[1]
            else:
                position = self.file_at(position).included_at
        # The main file is added first, but the command line's text is read before it.
        key.append(int(bool(key) and self.file_at(key[-1]) is self.files[0]))
        key.reverse()
        return key


def is_from_macro(position: i64) -> bool:
    return position >= FIRST_MACRO_POSITION
