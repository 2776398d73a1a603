"""What a misspelt name may have been meant to be."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context.state import Parser, begins_type_name, binding_of
from ourocc.tree import nodes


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


def did_you_mean(name: str, candidates: list[str]) -> str:
    """The end of a message that offers the nearest candidate, if any is near."""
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
    return f"; did you mean '{best}'?" if best else ""


def suggest_name(p: Parser, name: str, kind: i64) -> str:
    """Offer a typedef, a function or (for any other `kind`) a value in scope."""
    if p.diagnostics.error_count > 50:
        return ""
    if name.startswith(("__m512", "__mmask")):
        return "; AVX-512 is not supported"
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
    return did_you_mean(name, sorted(candidates))
