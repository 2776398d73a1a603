"""Loops whose iterations a team shares.

The iterations of the collapsed loops are numbered from 0. libgomp hands out runs of those numbers,
and each run starts its variables afresh.
"""

from __future__ import annotations

from typing import Final, final

from ourocc.context import keywords as kw
from ourocc.context.state import Binding
from ourocc.openmp.phrases import Phrase, Skipper, binds_above, kind_of, split, text_of, unwrapped
from ourocc.openmp.sharing import Copies, assign, variable
from ourocc.openmp.writing import COUNT, Writer
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import precedence_of

_MIRRORED: Final = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}
_POINTER_CLASS: Final = 5


@final
class Level:
    """One `for (variable = first; variable relation bound; variable += step)`."""

    def __init__(self, w: Writer, header: Phrase, number: int) -> None:
        self.w = w
        self.number = number
        p = w.p
        parts = split(p, header, tok.SEMICOLON)
        sides = split(p, parts[0], tok.ASSIGN, 1)
        if len(parts) != 3 or len(sides) != 2 or len(split(p, parts[0], tok.COMMA)) > 1:
            raise w.directive.fault("expected the initialisation of one iteration variable")
        self.specifiers = [each for each in sides[0][:-1] if kind_of(p, each) != kw.REGISTER]
        self.variable, self.first = sides[0][-1:], sides[1]
        self.name = text_of(p, self.variable)
        self.outside = None if self.specifiers else variable(w.directive, self.variable)
        if self.outside is not None:
            self.specifiers = w.type_name(self.outside.type.bare)
        self.increment = parts[2]
        self.unit = self.unit_step()
        self.step = w.code(self.unit) if self.unit else self.other_step()
        self.relation, self.bound = self.test(unwrapped(p, parts[1]))

    def is_variable(self, phrase: Phrase) -> bool:
        return text_of(self.w.p, phrase) == self.name

    def unit_step(self) -> str:
        words = sorted(text_of(self.w.p, self.increment).split())
        return "1" if words == ["++", self.name] else "-1" if words == ["--", self.name] else ""

    def other_step(self) -> Phrase:
        w, p, phrase = self.w, self.w.p, self.increment
        operator, rest = text_of(p, phrase[1:2]), phrase[2:]
        if self.is_variable(phrase[:1]) and len(split(p, rest, tok.COMMA)) == 1 and rest:
            if operator == "+=" or operator == "-=":
                return w.code(f"{operator[0]}(long long) (rest)", rest=rest)
            if operator == "=" and binds_above(p, rest, precedence_of(tok.SHIFT_LEFT)):
                if self.is_variable(rest[:1]) and text_of(p, rest[1:2]) in ("+", "-"):
                    return w.code("0LL rest", rest=rest[1:])
                if self.is_variable(rest[-1:]) and text_of(p, rest[-2:-1]) == "+":
                    return rest[:-2]
        raise w.directive.fault(f"invalid increment of '{self.name}'")

    def test(self, phrase: Phrase) -> tuple[str, Phrase]:
        p = self.w.p
        relation, bound = text_of(p, phrase[1:2]), phrase[2:]
        if not self.is_variable(phrase[:1]) or relation not in _MIRRORED:
            relation, bound = _MIRRORED.get(text_of(p, phrase[-2:-1]), ""), phrase[:-2]
            relation = relation if self.is_variable(phrase[-1:]) else ""
        if relation == "!=":
            relation = {"1": "<", "-1": ">"}.get(self.unit, "")
        if not relation or not binds_above(p, bound, precedence_of(tok.LESS)):
            raise self.w.directive.fault(f"invalid controlling predicate for '{self.name}'")
        return relation, bound

    def code(self, template: str) -> Phrase:
        return self.w.code(
            template.replace("#", str(self.number)),
            specifiers=self.specifiers,
            variable=self.variable,
            first=self.first,
            bound=self.bound,
            step=self.step,
        )

    def counting(self) -> Phrase:
        """Before any variable is made private."""
        low, high = ("first#", "bound#") if self.relation[0] == "<" else ("bound#", "first#")
        is_pointer = f"__builtin_classify_type(first#) == {_POINTER_CLASS}"
        span = f"({COUNT}) {high} - ({COUNT}) {low}"
        span = f"__builtin_choose_expr({is_pointer}, ({COUNT}) ({high} - {low}), {span})"
        stride = "step#" if self.relation[0] == "<" else "-step#"
        return self.code(f"""
            typedef specifiers type#;
            type# first# = first, bound# = bound;
            long long step# = step;
            {COUNT} at#, count# = first# {self.relation} bound#
                ? ({span} - {int("=" not in self.relation)}) / {stride} + 1 : 0;
            _Static_assert(__builtin_classify_type(first#) <= {_POINTER_CLASS},
                           "an iteration variable must be an integer or a pointer");
            _Static_assert(__builtin_classify_type(bound) <= {_POINTER_CLASS},
                           "the bound of a loop must be an integer or a pointer");
            total *= count#;""")

    def advancing(self) -> Phrase:
        return self.increment if self.unit else self.code("variable += step#")


def read_nest(w: Writer, skipper: Skipper) -> tuple[list[Level], Phrase]:
    """The collapsed loops, and the body of the innermost."""
    directive = w.directive
    if directive.depth < 1:
        raise directive.fault("'collapse' needs a positive number")
    levels: list[Level] = []
    braces = 0
    while len(levels) < directive.depth:
        while levels and skipper.take(tok.LBRACE):
            braces += 1
        if not skipper.take(kw.FOR):
            raise skipper.fault("expected a 'for' statement")
        level = Level(w, skipper.parenthesised(), len(levels))
        limits = level.first + level.bound + level.step
        for index, token in enumerate(limits):
            is_member = index > 0 and kind_of(w.p, limits[index - 1]) in (tok.DOT, tok.ARROW)
            if not is_member and any([each.is_variable([token]) for each in levels]):
                raise directive.fault("collapsed loops that depend on each other are not supported")
        levels.append(level)
    body = skipper.block(True)
    for _ in range(braces):
        if not skipper.take(tok.RBRACE):
            raise skipper.fault("collapsed loops are not perfectly nested")
    return levels, body


def iteration_variables(w: Writer, at: Skipper) -> list[Binding]:
    """Those that the collapsed loops do not declare. The skipper is not moved."""
    skipper, found = Skipper(w.p, at.index), list[Binding]()
    for _ in range(w.directive.depth):
        while skipper.take(tok.LBRACE):
            continue
        if not skipper.take(kw.FOR):
            raise skipper.fault("expected a 'for' statement")
        header = skipper.parenthesised()
        if text_of(w.p, header[1:2]) == "=":
            found.append(variable(w.directive, header[:1]))
    return found


def _schedule(w: Writer) -> tuple[str, Phrase]:
    """The stem of libgomp's functions, and the argument that gives the size of a run."""
    directive, p = w.directive, w.p
    stem = "GOMP_loop_ull_" + "ordered_" * ("ordered" in directive.clauses)
    operand = directive.operand("schedule")
    parts = split(p, operand, tok.COLON, 1)
    if len(parts) == 2 and len(split(p, parts[0], tok.QUESTION)) == 1:
        for modifier in split(p, parts[0], tok.COMMA):
            directive.choice("schedule", modifier, "monotonic nonmonotonic simd")
        operand = parts[1]
    parts = split(p, operand, tok.COMMA, 1)
    kinds = "dynamic guided static" + " auto runtime" * (len(parts) == 1)
    kind = directive.choice("schedule", parts[0], kinds) if operand else "static"
    kind = kind.replace("auto", "static")
    size = parts[1] if len(parts) == 2 else w.code("0" if kind == "static" else "1")
    return stem + kind, [] if kind == "runtime" else size


def shared_loop(w: Writer, levels: list[Level], body: Phrase, waits: bool) -> Phrase:
    copies = Copies(w).follow_clauses()
    counting, starting, finishing = list[int](), list[int](), list[int]()
    advancing = levels[0].advancing()
    for level in levels:
        counting += level.counting()
        if level.outside is None:
            copies.begin += level.code("type# variable;")
        else:
            name = copies.declare(level.outside)
            if w.directive.name.endswith("simd"):  # where the variable is `linear`
                copies.after_last += assign(
                    w, level.outside.type, w.alias(level.outside.symbol), name
                )
        index = "at# = rest % count#; rest /= count#;" if level.number else "at# = rest;"
        starting = level.code(index + "variable = first# + (long long) (at# * step#);") + starting
        finishing += level.code("variable = first# + (long long) (count# * step#);")
        if level.number:
            advancing = w.code(
                "is_over ? (void) (again, outer) : (void) (inner)",
                is_over=level.code("++at# == count#"),
                again=level.code("at# = 0, variable = first#"),
                outer=advancing,
                inner=level.advancing(),
            )
    stem, size = _schedule(w)
    return w.code(
        f"""{{
            {COUNT} total = 1, from, to, reached = 0{", size = given" * bool(size)};
            counting
            {{
                begin
                if ({stem}_start(1, 0, total, 1, {"size," * bool(size)} &from, &to)) do {{
                    {COUNT} rest = from, left = to - from;
                    reached = to;
                    starting
                    for (; left; left--, advancing) body
                }} while ({stem}_next(&from, &to));
                {"if (total && reached == total) { finishing last }" * bool(copies.after_last)}
                end
            }}
            GOMP_loop_end{"" if waits else "_nowait"}();
        }}""",
        given=size,
        counting=counting,
        begin=copies.begin,
        starting=starting,
        advancing=advancing,
        body=body,
        finishing=finishing,
        last=copies.after_last,
        end=copies.end,
    )
