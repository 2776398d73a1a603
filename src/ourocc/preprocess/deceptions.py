"""Text that does not read as it compiles: trigraphs, unseen spaces and bidirectional controls."""

import re
from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import SourceFile

_RAW_STRING: Final = rb"""(?<=R)"([^\s()\\"]{0,16})\(.*?\)\1"|"""
# A comment, a literal, or a run of anything else within a line.
_SPAN: Final = rb"""/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|[^\n/"']+"""
_TRIGRAPH: Final = rb"\?\?[=(/)'<!>-]"
_CONTROL: Final = rb"\xe2\x80[\x8e\x8f\xaa-\xae]|\xe2\x81[\xa6-\xa9]"
_NAMED_CONTROL: Final = rb"|\\(?:u|U0000)(20(?:0[EFef]|2[A-Ea-e]|6[6-9]))"
_EMBEDDINGS: Final = "\u202a\u202b\u202d\u202e"
_ISOLATES: Final = "\u2066\u2067\u2068"
_ENDS_EMBEDDING: Final = "\u202c"
_ENDS_ISOLATE: Final = "\u2069"


def check_text(diagnostics: Diagnostics, data: bytes, start: i64, ignores_trigraphs: bool) -> None:
    """Of a whole file, whose first position is `start`."""
    choices = diagnostics.policy.levels.get("bidi-chars", "unpaired").split(",")
    controls = re.compile(_CONTROL + (_NAMED_CONTROL if "ucn" in choices else b""))
    has_controls = "none" not in choices and controls.search(data) is not None
    trigraphs = re.compile(_TRIGRAPH)
    has_trigraphs = ignores_trigraphs and trigraphs.search(data) is not None
    if not has_controls and not has_trigraphs:
        return
    for span in re.finditer(_RAW_STRING + _SPAN, data, re.DOTALL):
        is_comment = span[0].startswith((b"/*", b"//"))
        if has_trigraphs and span.lastindex is None:
            for found in trigraphs.finditer(data, span.start(), span.end() + 1):
                # Even in a comment, one would join two lines.
                if not is_comment or data.startswith(b"??/\n", found.start()):
                    message = f"trigraph {found[0].decode()} ignored; -trigraphs enables it"
                    diagnostics.warn("trigraphs", start + found.start(), message)
        offset = span.start()
        for line in span[0].split(b"\n") if has_controls else []:
            found_controls = [
                (
                    chr(int(each[1], 16)) if each.lastindex else each[0].decode(),
                    start + offset + each.start(),
                )
                for each in controls.finditer(line)
                if not (is_comment and each.lastindex)
            ]
            _check_controls(diagnostics, found_controls, "any" in choices or choices == [""])
            offset += len(line) + 1


def check_rewriting(
    diagnostics: Diagnostics, file: SourceFile, original: bytes, has_trigraphs: bool
) -> None:
    """Of what the first phases changed. Only the physical lines of `original` are as in `file`."""
    policy = diagnostics.policy
    minds_trigraphs = has_trigraphs and policy.switches.get("trigraphs", policy.is_on("all"))
    odd = re.compile(rb"\\[ \t]+\r?\n" + (b"|" + _TRIGRAPH if minds_trigraphs else b""))
    if odd.search(original) is None:
        return
    file.line_index(0)  # finds the lines
    line: i64 = 0
    counted: i64 = 0
    for span in re.finditer(_RAW_STRING + _SPAN, original, re.DOTALL):
        if span.lastindex is not None or span[0].startswith((b"/*", b"//")):
            continue
        for found in odd.finditer(original, span.start(), span.end() + 1):
            line += original.count(b"\n", counted, found.start())
            counted = found.start()
            position = file.start + file.line_starts[min(line, len(file.line_starts) - 1)]
            if found[0].startswith(b"??"):
                diagnostics.warn("trigraphs", position, f"trigraph {found[0].decode()} converted")
            else:
                diagnostics.warn("", position, "backslash and newline separated by space")


def _check_controls(
    diagnostics: Diagnostics, controls: list[tuple[str, int]], minds_any: bool
) -> None:
    """Those of one line of a span. What they leave open reorders the text that follows."""
    from unicodedata import name

    opened: list[tuple[str, int]] = []
    for control, position in controls:
        depth = len(opened)
        if control in _EMBEDDINGS + _ISOLATES:
            opened.append((control, position))
        elif control == _ENDS_EMBEDDING and opened and opened[-1][0] in _EMBEDDINGS:
            opened.pop()
        elif control == _ENDS_ISOLATE and any([each in _ISOLATES for each, _ in opened]):
            while opened.pop()[0] not in _ISOLATES:
                pass
        if minds_any and len(opened) >= depth:
            message = f"found problematic Unicode character U+{ord(control):04X} {name(control)}"
            diagnostics.warn("bidi-chars", position, message)
    if opened and not minds_any:
        control, position = opened[0]
        message = f"unpaired bidirectional control character U+{ord(control):04X} {name(control)}"
        diagnostics.warn("bidi-chars", position, message)


def check_normal_form(diagnostics: Diagnostics, identifier: str, position: i64) -> None:
    """Two spellings that look the same would be different names."""
    from unicodedata import is_normalized

    level = diagnostics.policy.levels.get("normalized", "")
    if level == "nfkc" and not is_normalized("NFKC", identifier):
        diagnostics.warn("normalized", position, f"'{identifier}' is not in NFKC")
    elif level != "none" and not is_normalized("NFC", identifier):
        diagnostics.warn("normalized", position, f"'{identifier}' is not in NFC")
