"""The directives, and the clauses that each takes."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.context.state import Parser
from ourocc.openmp.phrases import Phrase, kind_of, outermost, split, text_of
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.lexer import lex_pragma
from ourocc.preprocess.tokens import position_of

_OF_TEAM: Final = "copyin default if num_threads proc_bind shared"
_PRIVATE: Final = "firstprivate private reduction"
_OF_LOOP: Final = f"{_PRIVATE} collapse lastprivate ordered schedule"
_OF_SIMD: Final = "aligned safelen simdlen"  # these only allow or promise
# A directive's own parenthesis, as in `critical (name)`, counts as a clause of its name.
_CLAUSES: Final = {
    "atomic": "capture read seq_cst update write",
    "barrier": "",
    "critical": "critical",
    "declare simd": f"{_OF_SIMD} inbranch linear notinbranch uniform",
    "flush": "flush",
    "for": f"{_OF_LOOP} nowait",
    "for simd": f"{_OF_LOOP} {_OF_SIMD} nowait",
    "master": "",
    "ordered": "",
    "parallel": f"{_OF_TEAM} {_PRIVATE}",
    "parallel for": f"{_OF_TEAM} {_OF_LOOP}",
    "parallel for simd": f"{_OF_TEAM} {_OF_LOOP} {_OF_SIMD}",
    "parallel sections": f"{_OF_TEAM} {_PRIVATE} lastprivate",
    "sections": f"{_PRIVATE} lastprivate nowait",
    "simd": f"{_OF_SIMD} collapse lastprivate linear private reduction",
    "single": "copyprivate firstprivate nowait private",
    "task": "default depend final firstprivate if mergeable priority private shared untied",
    "taskgroup": "",
    "taskwait": "",
    "taskyield": "",
    "threadprivate": "threadprivate",
}
_BARE: Final = (
    "capture inbranch mergeable notinbranch nowait ordered read seq_cst untied update write"
)
_REPEATABLE: Final = (
    "aligned copyin copyprivate depend firstprivate lastprivate linear private reduction shared "
    "uniform"
)


@final
class Directive:
    def __init__(self, p: Parser, pragma: i64) -> None:
        self.p = p
        self.position = position_of(pragma)
        self.phrase: Phrase = list(lex_pragma(p.words, p.diagnostics, pragma))[1:-1]
        self.clauses: dict[str, list[Phrase]] = {}
        self.depth = 1  # the value of `collapse`, once the parser has worked it out
        names = [text_of(p, self.phrase[:length]) for length in (3, 2, 1)]
        self.name = next((name for name in names if name in _CLAUSES), "")
        if names[2] == "section":
            raise self.fault("'#pragma omp section' may only be used in '#pragma omp sections'")
        if not self.name:
            raise self.fault(
                f"'#pragma omp {names[1 if names[2] == 'declare' else 2]}' is not supported"
            )
        start = len(self.name.split())
        has_own = start < len(self.phrase) and kind_of(p, self.phrase[start]) == tok.LPAREN
        self.read_clauses(self.phrase[start - has_own :])

    def read_clauses(self, phrase: Phrase) -> None:
        p = self.p
        indices = outermost(p, phrase)[::-1]
        while indices:
            name = text_of(p, [phrase[indices.pop()]])
            operand: Phrase = []
            if name == ",":
                continue
            if len(indices) > 1 and kind_of(p, phrase[indices[-1]]) == tok.LPAREN:
                operand = phrase[indices.pop() + 1 : indices.pop()]
            if name not in _CLAUSES[self.name].split():
                raise self.fault(f"'{name}' is not supported on '#pragma omp {self.name}'")
            if bool(operand) == (name in _BARE.split()):
                raise self.fault(f"'{name}' {'takes no' if operand else 'needs an'} operand here")
            if name in self.clauses and name not in _REPEATABLE.split():
                raise self.fault(f"too many '{name}' clauses")
            self.clauses.setdefault(name, []).append(operand)

    def fault(self, message: str) -> CompileError:
        return CompileError(self.position, message)

    def operand(self, clause: str) -> Phrase:
        """Empty if the clause is not given."""
        return self.clauses[clause][0] if clause in self.clauses else []

    def choice(self, clause: str, phrase: Phrase, choices: str) -> str:
        text = text_of(self.p, phrase)
        if text not in choices.split():
            raise self.fault(f"'{text}' is not supported in '{clause}'")
        return text

    def listed(self, clause: str) -> list[Phrase]:
        lists = self.clauses.get(clause, [])
        return [item for each in lists for item in split(self.p, each, tok.COMMA)]

    def qualified(self, clause: str, choices: str) -> list[tuple[str, Phrase]]:
        """The items of lists such as `reduction(+: a, b)`, each with what precedes the colon."""
        items: list[tuple[str, Phrase]] = []
        for each in self.clauses.get(clause, []):
            parts = split(self.p, each, tok.COLON, 1)
            if len(parts) != 2:
                raise self.fault(f"expected ':' in '{clause}'")
            kind = self.choice(clause, parts[0], choices)
            items += [(kind, item) for item in split(self.p, parts[1], tok.COMMA)]
        return items
