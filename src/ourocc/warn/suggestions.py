"""What an unknown name may need: another spelling, or a header."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.context.state import Parser, TagBinding, begins_type_name, binding_of
from ourocc.preprocess.tokens import to_bytes
from ourocc.tree import nodes
from ourocc.tree.spelling import tag_keyword


def _distance(first: str, second: str) -> int:
    """Edits, counted double so that a change of case can count half."""
    before: list[int] = []
    previous = list(range(0, 2 * len(second) + 1, 2))
    for row, a in enumerate(first):
        current = [2 * row + 2]
        for column, b in enumerate(second):
            change = 0 if a == b else 1 if a.lower() == b.lower() else 2
            best = min(previous[column] + change, previous[column + 1] + 2, current[column] + 2)
            if row and column and a == second[column - 1] and first[row - 1] == b:
                best = min(best, before[column - 1] + 2)
            current.append(best)
        before, previous = previous, current
    return previous[-1]


def nearest(name: str, candidates: list[str]) -> str:
    """Empty if none is near."""
    best = ""
    limit = 2 * ((len(name) + 1) // 3) + 1
    letters = set(name.lower())
    for candidate in candidates:
        if 2 * abs(len(candidate) - len(name)) >= limit or candidate == name or len(name) > 80:
            continue
        if candidate.startswith("__") and not name.startswith("_"):
            continue
        if 2 * len(letters.difference(candidate.lower())) >= limit:
            continue
        distance = _distance(name, candidate)
        if distance < limit:
            best, limit = candidate, distance
    return best


def report_unknown(p: Parser, name: str, kind: i64, position: i64, message: str) -> None:
    """An error, or for a function a warning, with what would mend it."""
    from ourocc.base.standard_names import header_of

    header = header_of(name) if p.language.hosted else ""
    meant = ""
    if not header and p.diagnostics.error_count <= 50:
        meant = _nearest_in_scope(p, name, kind)
    if meant:
        message += f"; did you mean '{meant}'?"
    if kind != nodes.FUNCTION_NAME:
        p.error(position, message)
    elif not p.violation("implicit-function-declaration", position, message):
        return
    if meant:
        p.diagnostics.suggest(position, len(to_bytes(name)), meant)
    elif header:
        _suggest_header(p, name, header, position)


def report_unknown_type(p: Parser) -> None:
    """Of the token in hand."""
    message, tag = f"unknown type name '{p.word.text}'", p.word.tag
    if isinstance(tag, TagBinding):
        keyword = tag_keyword(tag.type.kind)
        p.error(p.position, f"{message}; use '{keyword}' keyword to refer to the type")
        p.diagnostics.suggest(p.position, 0, keyword + " ")
    else:
        report_unknown(p, p.word.text, nodes.TYPEDEF, p.position, message)


def check_name_after_string(p: Parser) -> None:
    """Only a macro such as `PRIu64` can stand there."""
    from ourocc.base.standard_names import header_of

    if header_of(p.word.text) == "inttypes.h":
        report_unknown(p, p.word.text, nodes.OBJECT, p.position, f"'{p.word.text}' undeclared")
        raise CompileError(p.position, "")


def _suggest_header(p: Parser, name: str, header: str, position: i64) -> None:
    sources = p.diagnostics.sources
    position = sources.outermost_use(position)
    file = sources.file_at(position)
    before = file.data[: position - file.start]
    if f"<{header}>".encode() in before:
        p.note(position, f"'{name}' is in <{header}>, unless '-std=' or a feature macro hides it")
        return
    place = file.start + _end_of_includes(before)
    p.note(place, f"'{name}' is in <{header}>; add '#include <{header}>'")
    p.diagnostics.suggest(place, 0, f"#include <{header}>\n")


def _end_of_includes(text: bytes) -> i64:
    """The offset just after the last `#include` that holds wherever the text's end does, or 0."""
    ends = [0]  # the latest for each open condition
    offset = 0
    for line in text.split(b"\n")[:-1]:
        offset += len(line) + 1
        directive = line.replace(b" ", b"").replace(b"\t", b"")
        if directive.startswith(b"#if"):
            ends.append(ends[-1])
        elif directive.startswith((b"#endif", b"#el")) and len(ends) > 1:
            ends[-1:] = [] if directive.startswith(b"#endif") else [ends[-2]]
        elif directive.startswith(b"#include") and line.count(b"/*") == line.count(b"*/"):
            ends[-1] = offset
    return ends[-1]


def _nearest_in_scope(p: Parser, name: str, kind: i64) -> str:
    """A typedef, a function or (for any other `kind`) a value."""
    p.needs_whole_unit = True
    candidates = []
    for word in p.words.all:
        binding = binding_of(word)
        if binding is None:
            if kind == nodes.TYPEDEF and begins_type_name(word):
                candidates.append(word.text)
        elif binding.symbol.kind == kind or (
            kind == nodes.OBJECT and binding.symbol.kind != nodes.TYPEDEF
        ):
            if not binding.symbol.is_implicit:
                candidates.append(word.text)
    return nearest(name, sorted(candidates))
