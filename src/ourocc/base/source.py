"""Source positions.

A position is one integer below 2**32, so a token or an instruction carries no pointer. Each
inclusion of a file owns a range of the lower half. Each use of a macro owns a range of the upper
half that mirrors the text of its definition, so a position there says both where the token was
spelled and where the macro was used. Lines and columns are worked out only when asked for.

The top of each half is for what outlives a unit. A header that is kept has a range there, which
each unit takes as another name for the range of its own inclusion.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

POSITION_MASK: Final = (1 << 32) - 1  # the IR keeps more above these bits
NO_POSITION: Final = 0
FIRST_KEPT_POSITION: Final = 15 << 27
FIRST_MACRO_POSITION: Final = 1 << 31
FIRST_KEPT_MACRO_POSITION: Final = 15 << 28
POSITION_LIMIT: Final = 1 << 32
MAX_EXPANSIONS: Final = 1 << 25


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
class Expansions:
    """The uses of macros that own one stretch of positions."""

    def __init__(self, first: i64, limit: i64) -> None:
        self.next_position = first
        self.limit = limit
        # One entry an expansion in each of these.
        self.starts = vec[i64]()
        self.uses = vec[i64]()
        self.spellings = vec[i64]()
        self.names: list[str] = []

    def has_room(self, size: i64) -> bool:
        return self.next_position + size <= self.limit and len(self.starts) < MAX_EXPANSIONS

    def add(self, name: str, use: i64, spelling: i64, size: i64) -> i64:
        """Mirror `size` positions from `spelling` on. Returns what to add to each of them."""
        start = self.next_position
        self.next_position += size
        self.starts = append(self.starts, start)
        self.uses = append(self.uses, use)
        self.spellings = append(self.spellings, spelling)
        self.names.append(name)
        return start - spelling


@final
class KeptPositions:
    """Those that units share. They are only ever added to."""

    def __init__(self) -> None:
        self.starts = vec[i64]()
        self.next_position: i64 = FIRST_KEPT_POSITION
        self.expansions = Expansions(FIRST_KEPT_MACRO_POSITION, POSITION_LIMIT)

    def allot(self, size: i64) -> i64:
        """The first of `size` positions for a file, or NO_POSITION if too few are left."""
        start = self.next_position
        if start + size > FIRST_MACRO_POSITION:
            return NO_POSITION
        self.starts = append(self.starts, start)
        self.next_position += size
        return start


@final
class Sources:
    """Every file and every macro expansion of one translation unit."""

    def __init__(self) -> None:
        self.files: list[SourceFile] = []
        self.starts = vec[i64]()
        self.next_position: i64 = 1
        self.expansions = Expansions(FIRST_MACRO_POSITION, FIRST_KEPT_MACRO_POSITION)
        self.kept: KeptPositions | None = None
        self.own_starts: dict[int, int] = {}  # of the files, by their kept starts

    def add(self, path: str, data: bytes, is_system: bool = False) -> SourceFile:
        file = SourceFile(path, data, self.next_position, is_system)
        self.files.append(file)
        self.starts = append(self.starts, file.start)
        self.next_position += len(data) + 1
        return file

    def own(self, position: i64) -> i64:
        """This unit's name for a position in a file. The methods below return no other."""
        kept = self.kept
        if kept is None or not FIRST_KEPT_POSITION <= position < FIRST_MACRO_POSITION:
            return position
        start = kept.starts[last_at_most(kept.starts, position)]
        return position - start + self.own_starts[start]

    def file_at(self, position: i64) -> SourceFile:
        """The file that holds `position`, which is not a macro's."""
        return self.files[max(last_at_most(self.starts, self.own(position)), 0)]

    def _expansions_at(self, position: i64) -> Expansions:
        kept = self.kept
        if kept is None or position < FIRST_KEPT_MACRO_POSITION:
            return self.expansions
        return kept.expansions

    def macro_use(self, position: i64) -> tuple[str, i64]:
        """The name of the macro that made the token at `position`, and where it was used."""
        expansions = self._expansions_at(position)
        index = last_at_most(expansions.starts, position)
        return expansions.names[index], self.own(expansions.uses[index])

    def outermost_use(self, position: i64) -> i64:
        while position >= FIRST_MACRO_POSITION:
            expansions = self._expansions_at(position)
            position = expansions.uses[last_at_most(expansions.starts, position)]
        return self.own(position)

    def spelling(self, position: i64) -> i64:
        """Where the token at `position` was written."""
        if position >= FIRST_MACRO_POSITION:
            expansions = self._expansions_at(position)
            index = last_at_most(expansions.starts, position)
            position += expansions.spellings[index] - expansions.starts[index]
        return self.own(position)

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
        position = self.own(position)
        file = self.file_at(position)
        return file.region_at(position - file.start).is_system

    def reading_order(self, position: i64) -> list[int]:
        """A key that sorts positions as the preprocessor met them."""
        key: list[int] = []
        position = self.own(position)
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
