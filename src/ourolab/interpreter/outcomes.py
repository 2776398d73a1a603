"""What a value can be, and the ways in which a run can stop early."""

from dataclasses import dataclass


class UndefinedBehaviour(Exception):
    """The program did something that has no meaning."""


class Unsupported(Exception):
    """The program needs what the interpreter cannot do. Nothing is known of it."""


class OutOfSteps(Exception):
    """The program had not ended when its allowance of instructions did."""


class Ended(Exception):
    """The program trapped, aborted or exited."""

    def __init__(self, how: str, status: int | None = None) -> None:
        super().__init__(how)
        self.status = status  # only from `exit`


@dataclass(frozen=True)
class Poison:
    """A result that may be computed with, but that nothing observable may depend on."""

    cause: str


# Bits are unsigned, whatever their type. A vector's first lane is lowest.
Datum = int | Poison


def defined(datum: Datum, use: str) -> int:
    if isinstance(datum, Poison):
        raise UndefinedBehaviour(f"{use} depends on {datum.cause}")
    return datum
