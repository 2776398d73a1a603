"""The directives of printf, scanf, strftime and strfmon: reading one, and what is wrong with it."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

EXTENSION: Final = 9999  # in place of the year of the standard that brought something in

# Letters, their year, the flags that they take, and their lengths. Among the flags, `w` is a
# width, `p` a precision, `l` strfmon's left precision and `*` scanf's suppression.
_WHOLE: Final = "hh,h,l,ll,q,L,j,z,Z,t"
_CONVERSIONS: Final = {
    "printf": f"""
        di 1989 -wp0+_'I {_WHOLE}
        oxX 1989 -wp0# {_WHOLE}
        u 1989 -wp0'I {_WHOLE}
        b 2023 -wp0# {_WHOLE}
        B 9999 -wp0# {_WHOLE}
        fgG 1989 -wp0+_#'I l,L
        F 1999 -wp0+_#'I l,L
        eE 1989 -wp0+_#I l,L
        aA 1999 -wp0+_# l,L
        c 1989 -w l
        s 1989 -wp l
        p 1989 -w ,
        n 1989 , hh,h,l,ll,q,j,z,Z,t
        C 9999 -w ,
        S 9999 -wp ,
        m 9999 -wp ,""",
    "scanf": f"""
        diu 1989 *w'I {_WHOLE}
        oxX 1989 *w {_WHOLE}
        b 2023 *w {_WHOLE}
        efgEG 1989 *w' l,L
        FaA 1999 *w' l,L
        c 1989 *wm l
        s[ 1989 *wam l
        p 1989 *w ,
        n 1989 , hh,h,l,ll,q,j,z,Z,t
        C 9999 *wm ,
        S 9999 *wam ,""",
    "strftime": """
        AZa 1989 ^# ,
        Bb 1989 O^# ,
        h 1999 ^# ,
        cxX 1989 E ,
        dHIjmMSUWw 1989 -_0Ow ,
        p 1989 # ,
        yY 1989 -_0EOw ,
        C 1999 -_0EOw ,
        DFRTnrt 1999 , ,
        eVugG 1999 -_0Ow ,
        z 1999 O ,
        kls 9999 -_0Ow ,
        P 9999 , ,
        % 1989 , ,""",
    "strfmon": "in 1989 =^+(!-wlp L",
}
_FLAGS: Final = {"printf": "-+ #0'I", "scanf": "*'I", "strftime": "-_0^#", "strfmon": "=^+(!-"}
_CLASHES: Final = {
    "printf": ("+ ", "-0"),
    "scanf": ("am",),
    "strftime": ("-_", "-0", "_0", "^#", "EO"),
    "strfmon": ("+(",),
}
_LENGTH_YEARS: Final = {"": 1989, "h": 1989, "l": 1989, "L": 1989, "q": EXTENSION, "Z": EXTENSION}
_FLAG_NAMES: Final = {
    "w": "field width",
    "p": "precision",
    "l": "left precision",
    "*": "assignment suppression",
}


@final
class _Conversion:
    def __init__(self, dialect: str, year: str, flags: str, lengths: str) -> None:
        self.year = int(year)
        self.flags = flags.replace("_", " ") if dialect == "printf" else flags
        self.lengths = ["", *lengths.split(",")]


_conversions: Final[dict[str, dict[str, _Conversion]]] = {}


def _conversions_of(dialect: str) -> dict[str, _Conversion]:
    table = _conversions.get(dialect)
    if table is None:
        table = _conversions[dialect] = {}
        for line in _CONVERSIONS[dialect].strip().splitlines():
            letters, year, flags, lengths = line.split()
            table.update(dict.fromkeys(letters, _Conversion(dialect, year, flags, lengths)))
    return table


def _flag_name(flag: str) -> str:
    return _FLAG_NAMES.get(flag, f"'{flag}' flag")


@final
class Directive:
    """The one that begins at `start`. `allocates_with_a` is glibc's reading of `%as` in C90."""

    def __init__(self, dialect: str, format: str, start: i64, allocates_with_a: bool) -> None:
        self.dialect = dialect
        self.format = format
        self.start = start
        self.end = start + 1
        self.number = -1  # of its argument, as in `%2$d`
        self.stars: list[int] = []  # likewise, for a width and a precision that are arguments
        self.flags = ""
        self.length = ""
        self.letter = ""  # empty if the format ends first
        self.flaw = ""
        if dialect == "printf" or dialect == "scanf":
            self.number = self._argument_number()
        self._read_flags()
        self._read_sizes()
        if dialect == "strftime":
            while self._sees("EO"):
                self.flags += self._take()
        else:
            self._read_length(allocates_with_a)
        self.letter = self._take()
        self.text = format[start : self.end]
        if self.letter == "[" and dialect == "scanf":
            self.end = format.find("]", self.end + (2 if self._sees("^") else 1)) + 1
            if not self.end:
                self.end, self.flaw = len(format), "no closing ']' for '%[' format"

    def _sees(self, characters: str) -> bool:
        return self.end < len(self.format) and self.format[self.end] in characters

    def _take(self) -> str:
        self.end += 1
        return self.format[self.end - 1 : self.end]

    def _digits(self) -> str:
        start = self.end
        while self._sees("0123456789"):
            self.end += 1
        return self.format[start : self.end]

    def _argument_number(self) -> int:
        start = self.end
        digits = self._digits()
        if digits and self._sees("$"):
            self.end += 1
            return int(digits[:9])
        self.end = start
        return -1

    def _read_flags(self) -> None:
        flags = _FLAGS[self.dialect]
        while self._sees(flags):
            self.flags += self._take()
            if self.flags.endswith("="):
                self._take()  # what to fill with

    def _read_sizes(self) -> None:
        width = self._size()
        if width:
            self.flags += "w"
            if self.dialect == "scanf" and not width.strip("0"):
                self.flaw = "zero width in scanf format"
        marks = "#." if self.dialect == "strfmon" else "." if self.dialect == "printf" else ""
        for mark in marks:
            if self._sees(mark):
                self.end += 1
                self.flags += "p" if mark == "." else "l"
                if not self._size() and self.dialect == "strfmon":
                    self.flaw = f"empty {_flag_name(self.flags[-1])} in strfmon format"

    def _size(self) -> str:
        if self.dialect != "printf" or not self._sees("*"):
            return self._digits()
        self.end += 1
        self.stars.append(self._argument_number())
        return "*"

    def _read_length(self, allocates_with_a: bool) -> None:
        if self.dialect == "scanf":
            if self._sees("m"):
                self.flags += self._take()
            if allocates_with_a and self.format[self.end : self.end + 2] in ("as", "aS", "a["):
                self.flags += self._take()
        if self._sees("hlqLjzZt"):
            self.length = self._take()
            if self.length in "hl" and self._sees(self.length):
                self.length += self._take()

    def is_known(self) -> bool:
        return self.letter in _conversions_of(self.dialect)

    def has_known_length(self) -> bool:
        return self.length in _conversions_of(self.dialect)[self.letter].lengths

    def problem(self) -> str:
        """Of one that is known."""
        if self.flaw or not (self.flags or self.length):
            return self.flaw
        flags, name = self.flags, f"'%{self.letter}' {self.dialect} format"
        for flag in flags:
            if flags.count(flag) > 1:
                return f"repeated {_flag_name(flag)} in format"
            if flag not in _conversions_of(self.dialect)[self.letter].flags:
                return f"{_flag_name(flag)} used with {name}"
        if not self.has_known_length():
            return f"use of '{self.length}' length modifier with {name}"
        for pair in _CLASHES[self.dialect]:
            if pair[0] in flags and pair[1] in flags:
                if self.dialect == "printf":
                    return f"'{pair[1]}' flag ignored with '{pair[0]}' flag in printf format"
                return f"use of '{pair[0]}' flag and '{pair[1]}' flag together in {name}"
        if "0" in flags and "p" in flags and self.letter in "diouxXbB":
            return f"'0' flag ignored with precision and {name}"
        if "*" in flags and self.length:
            return f"use of assignment suppression and length modifier together in {name}"
        return ""

    def year(self) -> int:
        """Of the first standard that has all of it."""
        years = [
            _conversions_of(self.dialect)[self.letter].year,
            _LENGTH_YEARS.get(self.length, 1999),
        ]
        if self.dialect == "strftime":
            if self.flags.strip("EO") or (self.flags == "O" and self.letter in "CgGjYz"):
                return EXTENSION
            years.append(1989 if not self.flags else 2023 if self.letter in "bB" else 1999)
        elif self.dialect != "strfmon":
            if self.number >= 0 or any([flag in self.flags for flag in "'Iam"]):
                return EXTENSION
            if self.length == "L" and self.letter in "diouxXbB":
                return EXTENSION
            if self.length == "l" and self.letter in "cs[":
                years.append(1994)
            elif self.length == "l" and self.letter in "eEfgG" and self.dialect == "printf":
                years.append(1999)
        return max(years)
