"""RISC-V's registers."""

from typing import Final

from mypy_extensions import i64

from ourocc.targets.risc.forms import FIRST_FLOAT, ZERO

RA: Final = 1
SP: Final = 2
GP: Final = 3
TP: Final = 4
T1: Final = 6
T2: Final = 7
S0: Final = 8
A0: Final = 10
T6: Final = 31
F0: Final = FIRST_FLOAT
FA0: Final = F0 + 10

_NAMES: Final = (
    "x0 ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 "
    "t3 t4 t5 t6 ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 "
    "fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11 zero"
).split()


def register_name(number: i64) -> str:
    return _NAMES[number]


def register_named(name: str) -> int:
    """-1 if there is none."""
    digits = name[1:]
    if name[:1] in ("x", "f") and digits.isascii() and digits.isdigit() and len(digits) < 3:
        if int(digits) >= 32:
            return -1
        return F0 + int(digits) if name[0] == "f" else int(digits) or ZERO
    return S0 if name == "fp" else _NAMES.index(name) if name in _NAMES else -1


def registers_named(names: str) -> list[int]:
    return [_NAMES.index(name) for name in names.split()]
