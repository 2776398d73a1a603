"""The options of one command, by their long names."""

from typing import final

from ourocc.binutils.model import assignment


@final
class Request:
    def __init__(self, given: list[tuple[str, str]]) -> None:
        self.given = given  # in order
        self.files: dict[str, bytes] = {}  # the contents of those that the options name

    def has(self, option: str) -> bool:
        return any([name == option for name, _ in self.given])

    def values(self, option: str) -> list[str]:
        return [value for name, value in self.given if name == option]

    def last(self, option: str, default: str = "") -> str:
        return [default, *self.values(option)][-1]

    def assignments(self, option: str) -> list[tuple[str, str]]:
        return [assignment(option, value) for value in self.values(option)]

    def choice(self, options: str) -> str:
        """The last given of these rivals, or ""."""
        return ["", *[name for name, _ in self.given if name in options.split()]][-1]
