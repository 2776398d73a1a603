"""Shuffles, seen as the byte of their operands that each byte of the result picks."""

from typing import Final

from ourocc.ir.values import Value

BLOCK: Final = 16  # most instructions work within each run of so many bytes


def number_of(picks: list[int]) -> int:
    return int.from_bytes(bytes(picks), "little")


def in_bytes(picks: list[int], size: int) -> list[int]:
    return [pick * size + byte for pick in picks for byte in range(size)]


def in_lanes(picks: list[int], size: int) -> list[int]:
    """Empty unless they move whole lanes of this size."""
    lanes = [pick // size for pick in picks[::size]]
    return lanes if in_bytes(lanes, size) == picks else []


def oriented(shuffle: Value) -> tuple[Value, Value, list[int]]:
    """The operand that gives the first byte, the other if it gives any, and picks from those."""
    first, second = shuffle.args
    size = int(shuffle.type.size)
    lanes = list(shuffle.number.to_bytes(int(shuffle.type.lanes), "little"))
    picks = in_bytes(lanes, int(shuffle.type.lane.size))
    if picks[0] >= size:
        first, second, picks = second, first, [(pick + size) % (2 * size) for pick in picks]
    if first is second or max(picks) < size:
        return first, first, [pick % size for pick in picks]
    return first, second, picks


def in_every_block(picks: list[int], size: int) -> list[int]:
    """Picks from two blocks, as made in each block of operands of this size."""
    return [
        start + pick % BLOCK + pick // BLOCK * size
        for start in range(0, size, BLOCK)
        for pick in picks
    ]


def in_one_block(picks: list[int]) -> list[int]:
    """The reverse; empty unless every block does the same, and within itself."""
    size = len(picks)
    first = [pick % BLOCK + pick // size * BLOCK for pick in picks[:BLOCK]]
    return first if in_every_block(first, size) == picks else []


def zipping(size: int, is_high: bool) -> list[int]:
    """A lane from each of two blocks in turn, from their low or their high halves."""
    count = BLOCK // size
    start = count // 2 if is_high else 0
    return in_bytes([start + index // 2 + index % 2 * count for index in range(count)], size)


def unzipping(size: int, is_odd: bool, length: int = BLOCK) -> list[int]:
    """Every other lane of two operands."""
    return in_bytes([2 * index + is_odd for index in range(length // size)], size)


def reversing(size: int, within: int = BLOCK) -> list[int]:
    return in_bytes([index ^ (within // size - 1) for index in range(BLOCK // size)], size)


def matches(picks: list[int], pattern: list[int]) -> bool:
    """Oriented picks of one operand also match a pattern that is given that operand twice."""
    return picks == pattern or picks == [pick % len(pattern) for pick in pattern]
