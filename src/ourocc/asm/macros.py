"""Macros: their parameters, the arguments of a use, and substitution."""

from typing import final

from mypy_extensions import i64

from ourocc.asm.scanner import END, Scanner, is_name_part
from ourocc.asm.sections import AssemblyError
from ourocc.asm.statements import Statement


@final
class Macro:
    def __init__(self, name: str) -> None:
        self.name = name
        self.defaults: dict[str, str] = {}  # every parameter, in order
        self.required: list[str] = []
        self.variadic = ""  # the parameter that takes all the remaining arguments
        self.body: list[Statement] = []

    def read_parameters(self, scanner: Scanner) -> None:
        squeeze(scanner)
        scanner.take(",")
        while scanner.peek() != END:
            name = scanner.name()
            if name in self.defaults or self.variadic:
                raise AssemblyError(f"parameter '{name}' is repeated, or follows a ':vararg'")
            if scanner.take(":"):
                qualifier = scanner.word()
                if qualifier == "req":
                    self.required.append(name)
                elif qualifier == "vararg":
                    self.variadic = name
                else:
                    raise AssemblyError(f"unknown parameter qualifier ':{qualifier}'")
            self.defaults[name] = read_argument(scanner, False) if scanner.take("=") else ""
            scanner.take(",")

    def read_arguments(self, scanner: Scanner, is_alternate: bool) -> dict[str, str]:
        squeeze(scanner)
        values = dict(self.defaults)
        positions = list(self.defaults)[::-1]
        while scanner.peek() != END:
            start = scanner.index
            name = scanner.word()
            if not (name and scanner.take("=") and scanner.peek() != ord("=")):
                scanner.index = start
                if not positions:
                    raise AssemblyError(f"too many arguments for macro '{self.name}'")
                name = positions.pop()
            elif name not in values:
                raise AssemblyError(f"macro '{self.name}' has no parameter '{name}'")
            value = (
                scanner.rest() if name == self.variadic else read_argument(scanner, is_alternate)
            )
            if value:
                values[name] = value
            scanner.take(",")
        for name in self.required:
            if not values[name]:
                raise AssemblyError(f"macro '{self.name}' needs a value for '{name}'")
        return values


def squeeze(scanner: Scanner) -> None:
    """Drop the spaces that GNU as drops from the rest of a statement.

    A space stays only between two words or strings, where it separates arguments: `a + b`
    is one argument and `a b` two.
    """
    text = scanner.rest()
    extra = scanner.syntax.word_characters + '"'
    parts: list[str] = []
    size: i64 = len(text)
    start: i64 = 0
    index: i64 = 0
    while index < size:
        code = ord(text[index])
        if code == ord('"'):
            index += 1
            while index < size and ord(text[index]) != ord('"'):
                index += 2 if ord(text[index]) == ord("\\") else 1
        elif code == ord("'"):
            index += 1
        elif code <= 32:
            parts.append(text[start:index])
            before = text[index - 1]
            while index + 1 < size and ord(text[index + 1]) <= 32:
                index += 1
            start = index + 1
            after = text[start : start + 1] or ","
            if is_name_part(ord(before)) or before in extra or before == "'":
                if is_name_part(ord(after)) or after in extra or after in "\\'":
                    parts.append(" ")
        index += 1
    parts.append(text[start:])
    scanner.start("".join(parts))


def read_argument(scanner: Scanner, is_alternate: bool) -> str:
    code = scanner.peek()
    if is_alternate and scanner.take("%"):
        return str(scanner.constant())
    text = scanner.text
    start = index = scanner.index
    if code == ord('"') or (is_alternate and code == ord("<")):
        close: i64 = ord('"') if code == ord('"') else ord(">")
        parts: list[str] = []
        index += 1
        while scanner.at(index) != close or (close == code and scanner.at(index + 1) == close):
            if scanner.at(index) == END:
                raise AssemblyError("macro argument has no closing quote")
            step: i64 = 2 if scanner.at(index) == ord("\\") or scanner.at(index) == close else 1
            parts.append('"' if scanner.at(index) == close else text[index : index + step])
            index += step
        scanner.index = index + 1
        return f'"{"".join(parts)}"' if is_alternate and close == code else "".join(parts)
    depth: i64 = 0
    while code != END and code != ord(",") and (depth > 0 or code > 32):
        if code == ord('"'):
            index = max(index, text.find('"', index + 1))
        elif code == ord("'"):
            index += 1
        elif code == ord("(") or code == ord("["):
            depth += 1
        elif code == ord(")") or code == ord("]"):
            depth -= 1
        index += 1
        code = scanner.at(index)
    scanner.index = index
    return text[start:index]


def substitute(text: str, values: dict[str, str], count: i64, is_alternate: bool) -> str:
    """Replace `\\name`, `\\@` (by `count`, unless that is negative) and `\\()`."""
    if "\\" not in text and not is_alternate:
        return text
    parts: list[str] = []
    size: i64 = len(text)
    done: i64 = 0
    index: i64 = 0
    while index < size:
        is_escape = ord(text[index]) == ord("\\")
        if not is_escape and not (is_alternate and is_name_part(ord(text[index]))):
            index += 1
            continue
        end = start = index + 1 if is_escape else index
        while end < size and is_name_part(ord(text[end])):
            end += 1
        value = values.get(text[start:end])
        if start == end:
            if text[start : start + 2] == "()":
                value, end = "", end + 2
            elif text[start : start + 1] == "@" and count >= 0:
                value, end = str(count), end + 1
        if value is not None:
            before = text[done:index]
            if is_alternate:  # `&` joins a parameter to its neighbours
                before = before.removesuffix("&")
                end += 1 if text[end : end + 1] == "&" else 0
            parts += [before, value]
            done = end
        index = end
    parts.append(text[done:])
    return "".join(parts)
