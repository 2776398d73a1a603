"""Which line of a failure says what went wrong, and when two failures are alike."""

import re

from ouroswarm.results import CHECKS, Result, headline

_COLOUR = re.compile(r"(?:\x1b|#x1B|\[NON-XML-CHAR-0x1B\]|&#(?:27|x1[bB]);)\[[\d;]*[A-Za-z]")
_SAYS_NOTHING = re.compile(
    r"\W*((test|assertion|collection)\s)?(fail(ed|ure)?|error|exit (status|code) \d+)?\W*", re.I
)
_NOISE = re.compile(
    r"""at\s|===\s|---\s(FAIL|PASS|SKIP)|FAIL(ED)?\s*$|FAIL\s+\S+\s+[\d.]+s|●|File\s"|\d+\s+\|
    | >\s*\d+\s\| | note:\s | Error\ Trace:
    | g?make(\[\d+\])?: | \[\s*\d+%\] | \[\ *(RUN|OK|PASSED|-+|=+)\ *\] | .*\b(PASS(ED)?|ok)$
    | .*\b0\ (errors|failures|failed)""",
    re.VERBOSE,
)
# From the surest sign of a cause to the least sure.
_SIGNS = [
    re.compile(r"^E\s+\S"),
    re.compile(r"\w(Error|Exception)\b|(?i:\berror(\[\w+\])?:|\bassert|\bpanic|\bfatal)|\bFAIL:"),
    re.compile(r"error|fail|expect|cannot|not found|undefined|mismatch|wrong|fault|abort", re.I),
]
_PARTICULARS = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`']*[`']|‘[^’]*’)  # quoted
    | [\w.+-]*/[\w./+-]+                  # a path
    | \b[\w.]+(?=\()                      # a function
    | (?<!\w)-?\w*[\d_.]\w[\w.]* | -?\b\w*[\d_]\b  # a number, or a name that is no plain word
    | \b[a-z]+[A-Z]\w*
    """,
    re.VERBOSE,
)


def plain(text: str) -> str:
    return _COLOUR.sub("", text)


def message(said: str, text: str) -> str:
    """The cause, and then the text. `said` is the tool's own summary, which may say nothing."""
    said, text = plain(said).strip()[:1000], plain(text).strip()
    first = said if not _SAYS_NOTHING.fullmatch(said) else _cause(text) or said
    shown = text if len(text) <= 1500 else f"{text[:700]}\n...\n{text[-800:]}"
    return (first[:1000] + f"\n{shown}" * (text != first)).strip()


def _cause(text: str) -> str:
    lines = [line.strip()[:1000] for line in text.splitlines()]
    lines = [line for line in lines if not _SAYS_NOTHING.fullmatch(line) and not _NOISE.match(line)]
    if "Traceback (most recent call last):" in text:  # Python says it last
        _, _, last = text.rpartition("Traceback (most recent call last):\n")
        lines = re.findall(r"(?m)^\S.*", last)[:1] or lines
    elif panic := re.search(r"panicked at (?:\S+:\n(.+)|'(.+?)(?:', \S+:\d+|\n))", text):  # Rust
        lines = [panic[1] or panic[2]]
    has_stack = re.search(r"(?m)^\s+at \S", text)  # Java and JavaScript say it first
    for sign in _SIGNS[: 1 if has_stack else None]:
        if found := next(filter(sign.search, lines), None):
            return re.sub(r"^E\s+", "", found)
    return "".join(lines[:1] if has_stack else lines[-1:])


def signature(result: Result) -> str:
    """The message without identifiers and numbers. It is the name of the test's group."""
    if result.suite == CHECKS:
        return CHECKS
    stripped = _PARTICULARS.sub("_", headline(result.message))
    return re.sub(r"_(?:[\s,:]*_)+", "_", " ".join(stripped.split())) or "(no message)"
