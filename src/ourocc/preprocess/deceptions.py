"""Text that does not read as it compiles: trigraphs, and Unicode's bidirectional controls."""

import re
from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics

# A comment, a literal, or a run of anything else within a line.
_SPAN: Final = rb"""/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|[^\n/"']+"""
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
    trigraphs = re.compile(rb"\?\?[=(/)'<!>-]")
    has_trigraphs = ignores_trigraphs and trigraphs.search(data) is not None
    if not has_controls and not has_trigraphs:
        return
    for span in re.finditer(_SPAN, data, re.DOTALL):
        is_comment = span[0].startswith((b"/*", b"//"))
        for found in (
            trigraphs.finditer(data, span.start(), span.end() + 1) if has_trigraphs else []
        ):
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
