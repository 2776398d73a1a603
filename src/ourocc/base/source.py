"""Source positions.

A position is one integer below 2**32. Each file owns a range of them, so a token or an
instruction carries no pointer. Lines and columns are worked out only when asked for.
"""

from bisect import bisect_right
from typing import Final, final

from mypy_extensions import i64

NO_POSITION: Final = 0


@final
class SourceFile:
    def __init__(self, path: str, data: bytes, start: i64, is_system: bool) -> None:
        self.path = path
        self.data = data
        self.start = start
        self.is_system = is_system


@final
class Location:
    def __init__(self, path: str, line: i64, column: i64) -> None:
        self.path = path
        self.line = line
        self.column = column


@final
class Sources:
    """Every file of one translation unit."""

    def __init__(self) -> None:
        self.files: list[SourceFile] = []
        self.starts: list[int] = []
        self.next_position: i64 = 1

    def add(self, path: str, data: bytes, is_system: bool = False) -> SourceFile:
        file = SourceFile(path, data, self.next_position, is_system)
        self.files.append(file)
        self.starts.append(file.start)
        self.next_position += len(data) + 1
        return file

    def locate(self, position: i64) -> Location:
        """Where the user sees `position`: for a macro's tokens, where the macro was used."""
        file = self.files[bisect_right(self.starts, position) - 1]
        offset = position - file.start
        line_start = file.data.rfind(b"\n", 0, offset) + 1
        return Location(file.path, file.data.count(b"\n", 0, offset) + 1, offset - line_start + 1)

    def is_system(self, position: i64) -> bool:
        return self.files[bisect_right(self.starts, position) - 1].is_system
