"""How a constant is built in a register."""


def low_part(value: int) -> int:
    """The signed 12 bits that are left after `lui` or `auipc` has done its part."""
    return (value + 0x800 & 0xFFF) - 0x800


def is_small(value: int) -> bool:
    return -0x800 <= value < 0x800


def steps_to(value: int) -> list[tuple[str, int]]:
    """The instructions that `li` stands for, each with its number."""
    low = low_part(value)
    if is_small(value):
        return [("li", value)]
    if -(1 << 31) <= value < 1 << 31:
        return [("lui", value - low >> 12 & 0xFFFFF)] + [("addiw", low)] * (low != 0)
    high = (value - low + (1 << 63)) % (1 << 64) - (1 << 63)
    shift = (high & -high).bit_length() - 1
    return [*steps_to(high >> shift), ("slli", shift)] + [("addi", low)] * (low != 0)
