"""AArch64's registers, and the variants of operands that name them."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, memory, register
from ourocc.targets.risc.forms import FIRST_FLOAT, ZERO

RESULT_ADDRESS: Final = 8
IP0: Final = 16
IP1: Final = 17
NEGATE_RETURN_ADDRESS_STATE: Final = b"\x2d"  # in an unwind table: LR is signed, or is no longer
STATIC_CHAIN: Final = 18
FP: Final = 29
LR: Final = 30
SP: Final = 31
V0: Final = FIRST_FLOAT

# A vector register's variant is the size of its lanes, and these.
LANE_SIZE: Final = 31
ELEMENT: Final = 32  # one lane, whose index is `value`
LIST: Final = 64  # `scale` consecutive registers, in braces

# A memory operand's variant, if it has an index: this, and the extension times four.
INDEXED: Final = 2
SHIFT_IS_WRITTEN: Final = 32
EXTENSIONS: Final = ["uxtb", "uxth", "uxtw", "lsl", "sxtb", "sxth", "sxtw", "sxtx"]
UXTW: Final = 2
LSL: Final = 3
SXTW: Final = 6

SIZE_OF: Final = {"b": 1, "h": 2, "s": 4, "d": 8, "q": 16}
LETTER_OF: Final = {1: "b", 2: "h", 4: "s", 8: "d", 16: "q"}
_NAMED: Final = {
    "fp": (FP, 8),
    "ip0": (IP0, 8),
    "ip1": (IP1, 8),
    "lr": (LR, 8),
    "sp": (SP, 8),
    "wsp": (SP, 4),
    "wzr": (ZERO, 4),
    "xzr": (ZERO, 8),
}


def register_named(name: str) -> tuple[int, int]:
    """Its number, or -1, and its size, which is 0 for `v0` and the like."""
    if name in _NAMED:
        return _NAMED[name]
    letter, digits = name[:1], name[1:]
    if not digits.isascii() or not digits.isdigit() or len(digits) > 2:
        return -1, 0
    number = int(digits)
    if (letter == "x" or letter == "w") and number < 31:
        return number, 8 if letter == "x" else 4
    if (letter == "v" or letter in SIZE_OF) and number < 32:
        return V0 + number, SIZE_OF.get(letter, 0)
    return -1, 0


def register_name(number: i64, size: i64) -> str:
    if V0 <= number < ZERO:
        return LETTER_OF.get(size, "v") + str(number - V0)
    if number == SP:
        return "sp" if size == 8 else "wsp"
    return ("x" if size == 8 else "w") + ("zr" if number == ZERO else str(number))


def vector(number: i64, lane_size: i64, size: i64 = 16) -> Operand:
    operand = register(number, size)
    operand.variant = lane_size
    return operand


def element(number: i64, lane_size: i64, index: i64) -> Operand:
    operand = register(number, lane_size)
    operand.variant, operand.value = lane_size | ELEMENT, index
    return operand


def indexed_memory(base: i64, index: i64, extension: i64, scale: i64) -> Operand:
    operand = memory(base, 0)
    operand.index, operand.scale = index, scale
    operand.variant = INDEXED | extension << 2 | (SHIFT_IS_WRITTEN if scale > 1 else 0)
    return operand
