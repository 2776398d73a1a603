"""Source positions as `file:line:column`, where a file is a stretch of one inclusion.

Debugging information compares positions, to tell which block of the source an instruction is in.
So within a stretch lines only rise, and stretches are numbered in their positions' order.
"""

import re
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.base.source import FIRST_MACRO_POSITION, Region, SourceFile, Sources

PLACE: Final = re.compile(r"\d{1,9}:\d{1,10}:\d{1,9}")  # file, line and column

_MARK: Final = "\0"  # around a position's number, until all are known; text is written escaped


@final
class PositionWriter:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    def mark(self, position: i64) -> str:
        return f"{_MARK}{self.sources.outermost_use(position)}{_MARK}"

    def finish(self, text: str) -> tuple[list[str], str]:
        """The path of each file, and the text with its marks spelled out."""
        parts = text.split(_MARK)
        paths: list[str] = []
        spelled: dict[str, str] = {}
        last_file: SourceFile | None = None
        last_place = (0, 0)
        for position in sorted({int(part) for part in parts[1::2]}):
            file, location = self.sources.file_at(position), self.sources.locate(position)
            place = (int(location.line), int(location.column))
            if file is not last_file or location.path != paths[-1] or place <= last_place:
                paths.append(location.path)
            last_file, last_place = file, place
            spelled[str(position)] = f"{len(paths)}:{location.line}:{location.column}"
        parts[1::2] = [spelled[part] for part in parts[1::2]]
        return paths, "".join(parts)


def make_positions(paths: list[str], spellings: set[str], sources: Sources) -> dict[str, int]:
    """Each file gets only the lines that are named. A place that cannot be had is left out."""
    widths: list[dict[int, int]] = [{} for _ in paths]
    places: list[tuple[int, int, int, str]] = []
    for spelling in spellings:
        parts = spelling.split(":")
        if 0 < int(parts[0]) <= len(paths) and int(parts[2]) > 0:
            places.append((int(parts[0]), int(parts[1]), int(parts[2]), spelling))
    places.sort()
    for number, line, column, _ in places:
        widths[number - 1][line] = column
    starts: dict[tuple[int, int], int] = {}
    for index, path in enumerate(paths):
        if not widths[index]:
            continue
        file = sources.add(path, b"")
        file.regions, file.region_starts = [], vec[i64]()
        offset: i64 = 0
        for line, width in widths[index].items():
            if file.start + offset + width < FIRST_MACRO_POSITION:
                starts[index + 1, line] = file.start + offset
                file.regions.append(Region(path, line - len(file.regions) - 1, False))
                file.region_starts = append(file.region_starts, offset)
                file.line_starts = append(file.line_starts, offset)
                offset += width
        sources.next_position += offset
    return {
        spelling: starts[number, line] + column - 1
        for number, line, column, spelling in places
        if (number, line) in starts
    }
