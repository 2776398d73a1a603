"""How many bytes each directive of a `printf` format gives."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.flow.pointers import UNKNOWN

INT_MAX: Final = (1 << 31) - 1
_DECIMAL_DIGITS: Final = {8: 309, 16: 4933}  # of the largest `double` and `long double`
_MULTIBYTE: Final = 6  # the most bytes that a wide character becomes


@final
class Directive:
    """Or plain text, which has no letter."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.letter = ""
        self.flags = ""
        self.length = ""
        self.width = (0, 0)
        self.precision = (-1, -1)  # negative where there is none
        self.width_from: i64 = -1  # these three count the arguments after the format
        self.precision_from: i64 = -1
        self.argument: i64 = -1


@final
class Output:
    """`likely` is what a warning goes by: the most, where something is known of the argument."""

    def __init__(self, least: int, most: int, likely: int) -> None:
        self.least = least
        self.most = most  # or UNKNOWN
        self.likely = likely

    def padded(self, width: tuple[int, int]) -> Output:
        most = self.most if self.most == UNKNOWN else max(self.most, width[1])
        likely = max(self.likely, width[1] if width[1] < INT_MAX else width[0])
        return Output(max(self.least, width[0]), most, likely)


@final
class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at: i64 = 0
        self.taken: i64 = 0

    def run_of(self, characters: str) -> str:
        start = self.at
        while self.at < len(self.text) and self.text[self.at] in characters:
            self.at += 1
        return self.text[start : self.at]

    def skips(self, character: str) -> bool:
        is_there = self.text.startswith(character, self.at)
        self.at += int(is_there)
        return is_there

    def number(self) -> int:
        return int(self.run_of("0123456789")[:30] or "0")

    def position(self) -> i64:
        """The argument that `n$` names, or -1."""
        start, number = self.at, self.number()
        if 0 < number < INT_MAX and self.skips("$"):
            return number - 1
        self.at = start
        return -1

    def take(self, named: i64) -> i64:
        self.taken += int(named < 0)
        return self.taken - 1 if named < 0 else named

    def directive(self) -> Directive:
        start, directive = self.at - 1, Directive("")
        named = self.position()
        directive.flags = self.run_of("-+ #0'I")
        if self.skips("*"):
            directive.width_from = self.take(self.position())
        else:
            width = self.number()
            directive.width = width, width
        if self.skips("."):
            if self.skips("*"):
                directive.precision_from = self.take(self.position())
            else:
                precision = self.number()
                directive.precision = precision, precision
        directive.length = self.run_of("hlLqjzZt")
        directive.letter = self.text[self.at : self.at + 1] or "?"
        self.at += 1
        if directive.letter not in "%m":
            directive.argument = self.take(named)
        directive.text = self.text[start : self.at]
        return directive


def directives_of(format: str) -> list[Directive]:
    reader, found = _Reader(format), []
    while reader.at < len(format):
        if reader.skips("%"):
            found.append(reader.directive())
        else:
            end = format.find("%", reader.at)
            found.append(Directive(format[reader.at : len(format) if end < 0 else end]))
            reader.at += len(found[-1].text)
    return found


def _integer_length(directive: Directive, number: int, precision: int) -> int:
    letter, flags = directive.letter, directive.flags
    digits = len(format(abs(number), "d" if letter in "diu" else letter.lower()))
    if number == 0 and precision == 0:
        digits = 0
    if "#" in flags and letter == "o" and (number or not digits):
        digits += 1
    prefix = 2 if "#" in flags and letter in "xXbB" and number else 0
    has_sign = letter in "di" and (number < 0 or "+" in flags or " " in flags)
    return max(digits, precision) + prefix + int(has_sign)


def integer_output(directive: Directive, low: int, high: int, is_known: bool, level: i64) -> Output:
    """At level 1, a number of which nothing is known is taken to be 1."""
    fewest, most = directive.precision
    least = _integer_length(directive, min(max(low, 0), high), max(fewest, 0) if most >= 0 else -1)
    longest = max([_integer_length(directive, number, most or fewest) for number in (low, high)])
    if level > 1 or (is_known and most < INT_MAX):
        likely = longest if most < INT_MAX else max(least, 1)
    else:
        likely = max(least, _integer_length(directive, 1, fewest))
    return Output(least, longest, min(likely, longest))


def _float_length(directive: Directive, number: float, precision: int) -> int:
    letter, flags = directive.letter.lower(), directive.flags
    sign = int(str(number).startswith("-") or "+" in flags or " " in flags)
    if number != number or abs(number) == float("inf"):
        return sign + 3
    if letter == "a":
        mantissa, _, exponent = abs(number).hex().partition("p")
        digits = len(mantissa[4:].rstrip("0")) if precision < 0 else precision
        return sign + 4 + int(digits > 0 or "#" in flags) + digits + len(exponent)
    shown = 6 if precision < 0 else min(precision, 1100)
    text = f"%{'#' if '#' in flags else ''}.{shown}{letter}" % abs(number)
    return sign + len(text) + (max(precision - shown, 0) if letter != "g" or "#" in flags else 0)


def float_output(directive: Directive, number: float | None, level: i64) -> Output:
    fewest, most = directive.precision
    precisions = [fewest, most, 0] if fewest < 0 <= most else [fewest, most]
    if number is not None:
        lengths = [_float_length(directive, number, each) for each in precisions]
        return Output(min(lengths), max(lengths), max(lengths) if most < INT_MAX else min(lengths))
    letter, is_long = directive.letter.lower(), "L" in directive.length
    longest = 0
    for precision in precisions:
        digits = precision if precision >= 0 else (15 if is_long else 13) if letter == "a" else 6
        point = int(digits > 0 or "#" in directive.flags)
        if letter == "f":
            length = 1 + _DECIMAL_DIGITS[16 if is_long else 8] + point + digits
        elif letter == "g":
            digits = max(digits, 1)
            if "#" not in directive.flags:
                digits = min(digits, _DECIMAL_DIGITS[16 if is_long else 8])
            length = 1 + digits + int(digits > 1) + 5 + int(is_long)
        else:
            length = (10 if letter == "a" else 7) + point + digits + int(is_long)
        longest = max(longest, length)
    usual = min([_float_length(directive, 1.0, each) for each in precisions])
    least = min(usual, _float_length(directive, float("inf"), 0))
    return Output(least, longest, longest if level > 1 and most < INT_MAX else usual)


def string_output(directive: Directive, least: int, most: int, longest: int, level: i64) -> Output:
    """`longest` is that of the strings that it may be and whose lengths have a limit."""
    likely = max(longest, least, int(level > 1 and most == UNKNOWN))
    fewest, limit = directive.precision
    if limit >= 0:
        least = min(least, max(fewest, 0))
        if fewest >= 0:
            most, likely = limit if most == UNKNOWN else min(most, limit), min(likely, limit)
            likely = limit if level > 1 and longest == UNKNOWN and limit < INT_MAX else likely
        if limit >= INT_MAX:
            likely = least
    return Output(least, most, likely)


def wide_output(directive: Directive, level: i64) -> Output:
    if directive.letter in "cC":
        return Output(0, _MULTIBYTE, 1 if level < 2 else 2)
    return string_output(directive, 0, UNKNOWN, UNKNOWN, level)
