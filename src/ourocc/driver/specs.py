"""The part of GCC's spec files by which distributions add options to every command."""

import os
import shlex
from typing import Final, final

from ourocc.driver.invocation import Invocation, UsageError
from ourocc.preprocess.headers import read_file

# The specs that may be added to, and the option that passes a word on to each.
_DESTINATIONS: Final = {
    "asm": "-Xassembler",
    "cc1": "",
    "cc1_options": "",
    "cpp": "",
    "cpp_options": "",
    "link": "-Xlinker",
    "self_spec": "",
}
_AFTER_THE_USERS: Final = ("cc1_options", "cpp_options", "self_spec")
# Its plug-in only leaves notes of the options in objects.
_ANNOBIN: Final = "-fplugin=annobin"
_DEEPEST: Final = 100


def options_around(
    given: list[str], paths: list[str], invocation: Invocation
) -> tuple[list[str], list[str]]:
    """What goes before the user's options, and so yields to them, and what goes after."""
    additions = [each for path in paths for each in _read(invocation.prefixed(path) or path)]
    before, after = list[str](), list[str]()
    for path, name, text in sorted(additions, key=lambda each: each[1] != "self_spec"):
        words = _Expansion(path, text, _in_force(given)).words()
        given = given + words if name == "self_spec" else given
        options = after if name in _AFTER_THE_USERS else before
        for word in [each for each in words if each != _ANNOBIN]:
            options += [_DESTINATIONS[name], word] if _DESTINATIONS[name] else [word]
    return before, after


def _in_force(given: list[str]) -> list[str]:
    """Less what a later option overrides, with `-D X` as `-DX`."""
    latest: dict[str, str] = {}
    for earlier, word in zip(["", *given], given, strict=False):
        if earlier in ("-D", "-U"):
            word = earlier + word
        topic = word
        if word.startswith("-O"):
            topic = "-O"
        elif word.startswith(("-fno-", "-mno-", "-Wno-")):
            topic = word[:2] + word[5:]
        latest[topic] = word
    return list(latest.values())


def _read(path: str) -> list[tuple[str, str, str]]:
    """Each is the path, a spec's name, and the text that is added to it."""
    lines = [line.strip() for line in os.fsdecode(read_file(path)[0]).lstrip("\ufeff").splitlines()]
    text = "\n".join([line for line in lines if not line.startswith("#")]).replace("\\\n", "")
    additions: list[tuple[str, str, str]] = []
    for paragraph in [each.strip() for each in text.split("\n\n") if each.strip()]:
        name, _, body = paragraph.partition(":")
        if name[:1] != "*" or name[1:] not in _DESTINATIONS or not body.lstrip().startswith("+"):
            names = ", ".join(_DESTINATIONS)
            raise UsageError(f"{path}: '{name[:40]}' is not supported; a file may add to {names}")
        additions.append((path, name[1:], body.lstrip()[1:]))
    return additions


@final
class _Expansion:
    def __init__(self, path: str, text: str, given: list[str]) -> None:
        self.path = path
        self.text = text
        self.given = given
        self.at = 0

    def words(self) -> list[str]:
        return shlex.split(self.expand("", True, 0))

    def refusal(self) -> UsageError:
        return UsageError(
            f"{self.path}: the spec is not supported at '{self.text[self.at :][:30]}'"
        )

    def take(self, text: str) -> bool:
        is_there = self.text.startswith(text, self.at)
        self.at += len(text) if is_there else 0
        return is_there

    def up_to(self, end: str) -> str:
        index = self.text.find(end, self.at)
        if index < 0:
            raise self.refusal()
        text, self.at = self.text[self.at : index], index + 1
        return text

    def expand(self, ends: str, is_taken: bool, depth: int) -> str:
        """As a shell would quote it. It stops before any of `ends`."""
        out = ""
        while self.at < len(self.text) and self.text[self.at] not in ends:
            if depth < _DEEPEST and self.take("%{"):
                out += self.conditional(is_taken, depth + 1)
            elif self.take("%:getenv("):
                name, _, rest = self.up_to(")").partition(" ")
                if is_taken and name not in os.environ:
                    raise UsageError(f"{self.path}: the environment variable '{name}' is not set")
                out += shlex.quote(os.environ.get(name, "") + rest.replace("\\", ""))
            elif not self.take("%:find-plugindir()"):
                is_escaped = self.take("\\")
                character = self.text[self.at : self.at + 1]
                if character == "%" and not is_escaped:
                    raise self.refusal()
                out += (
                    character if character.isspace() and not is_escaped else shlex.quote(character)
                )
                self.at += 1
        return out

    def conditional(self, is_taken: bool, depth: int) -> str:
        """%{a|!b*:text; c:other text; :last text}"""
        chosen: str | None = None
        while True:
            tests = self.up_to(":").strip()
            if any([mark in tests for mark in "%}&"]):
                raise self.refusal()
            holds = chosen is None and (not tests or any([self.holds(t) for t in tests.split("|")]))
            text = self.expand(";}", is_taken and holds, depth)
            chosen = text if holds else chosen
            if self.take("}"):
                return chosen or ""
            if not self.take(";"):
                raise self.refusal()

    def holds(self, test: str) -> bool:
        name = "-" + test.strip().removeprefix("!")
        is_given = name in self.given
        if name.endswith("*"):
            is_given = any([word.startswith(name[:-1]) for word in self.given])
        return is_given != test.strip().startswith("!")
