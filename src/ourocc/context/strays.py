"""Text that is not C: stray characters, and what version control leaves in a file."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import NO_POSITION, Sources, is_from_macro
from ourocc.preprocess.tokens import to_bytes

# What word processors and web pages make of ASCII, beyond Unicode's compatibility forms.
_LOOKALIKES: Final = {
    '"': "\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb",
    "'": "\u2018\u2019\u201a\u201b\u2032\u00b4",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2212",
    "*": "\u00d7\u2217",
    "/": "\u00f7\u2044\u2215",
    "!=": "\u2260",
    "<=": "\u2264",
    ">=": "\u2265",
    "->": "\u2192",
}


def report_stray(diagnostics: Diagnostics, position: i64, text: str) -> None:
    quotes = [character for character in text if character in "\"'"]
    if quotes:
        diagnostics.error(position, f"missing terminating {quotes[0]} character")
    elif text.isascii():
        diagnostics.error(position, f"stray '{text}' in program")
    elif 0xDC80 <= ord(text[0]) <= 0xDCFF:
        message = f"stray '\\{to_bytes(text)[0]:o}' in program; the file is not UTF-8"
        diagnostics.error(position, message)
    else:
        _report_character(diagnostics, position, text[0])


def _report_character(diagnostics: Diagnostics, position: i64, character: str) -> None:
    from unicodedata import name, normalize

    described = f"U+{ord(character):04X} {name(character, '')}".rstrip()
    if character.isprintable():
        described = f"'{character}' ({described})"
    meant = normalize("NFKC", character)
    for plain, lookalikes in _LOOKALIKES.items():
        if character in lookalikes:
            meant = plain
    if meant.isascii():
        diagnostics.error(position, f"stray {described} in program; did you mean '{meant}'?")
        diagnostics.suggest(position, len(to_bytes(character)), meant)
    else:
        diagnostics.error(position, f"stray {described} in program")


def conflict_marker(sources: Sources, position: i64) -> i64:
    """The start of the line that holds `position` if it is a marker, or else NO_POSITION."""
    if is_from_macro(position) or position == NO_POSITION:
        return NO_POSITION
    position = sources.own(position)
    file = sources.file_at(position)
    words = file.line_text(position - file.start)[:8].rstrip()
    if words not in (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"):
        return NO_POSITION
    return position - sources.locate(position).column + 1
