"""For -ftest-coverage: what lowering tells of the source behind each of a function's blocks."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir.values import Block, Value

CODE: Final = 0  # something at this position runs
CHOICE: Final = 1  # the block's terminator is a test or a `switch` that the source has here


@final
class Mark:
    def __init__(self, kind: i64, position: i64, call: Value | None = None) -> None:
        self.kind = kind
        self.position = position
        self.call = call  # the marks after it are reached only if it returns


@final
class SourceMarks:
    """They hold only until a pass changes the function."""

    def __init__(self, end_position: i64) -> None:
        self.end_position = end_position
        self.by_block: dict[Block, list[Mark]] = {}  # each in the order that it runs

    def add(self, block: Block, mark: Mark) -> None:
        self.by_block.setdefault(block, []).append(mark)
