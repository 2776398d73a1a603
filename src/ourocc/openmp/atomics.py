"""`#pragma omp atomic`."""

from __future__ import annotations

from typing import Final, final

from ourocc.openmp.phrases import Phrase, binds_above, kind_of, outermost, split, text_of, unwrapped
from ourocc.openmp.writing import Writer
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import precedence_of

_OPERATORS: Final = "+ * - / & ^ | << >>".split()
_FETCHING: Final = ("+", "-", "&", "^", "|")  # machines have instructions for these
_INTEGER_CLASS: Final = 1


@final
class Update:
    """`target = formula`, in which `before` is its old value."""

    def __init__(self, target: Phrase, formula: str, operand: Phrase) -> None:
        self.target = target
        self.formula = formula
        self.operand = operand


def _assignment(w: Writer, phrase: Phrase) -> tuple[Phrase, str, Phrase]:
    """The operator is empty if there is none."""
    for index in outermost(w.p, phrase):
        if tok.ASSIGN <= kind_of(w.p, phrase[index]) <= tok.BAR_ASSIGN:
            return phrase[:index], text_of(w.p, [phrase[index]]), phrase[index + 1 :]
    return phrase, "", []


def _update(w: Writer, phrase: Phrase) -> Update | None:
    p = w.p
    phrase = unwrapped(p, phrase)
    target, operator, value = _assignment(w, phrase)
    if not operator:
        for sign, rest in [(phrase[:1], phrase[1:]), (phrase[-1:], phrase[:-1])]:
            is_of_pointer = rest == phrase[:-1] and text_of(p, rest[:1]) == "*"  # as `*p++`
            if text_of(p, sign) in ("++", "--") and not is_of_pointer:
                return Update(rest, f"before {text_of(p, sign)[0]} operand", w.code("1"))
        return None
    if operator[:-1] in _OPERATORS:
        return Update(target, f"before {operator[:-1]} operand", value)
    if operator != "=":
        return None
    value, size, name = unwrapped(p, value), len(target), text_of(p, target)
    operator = text_of(p, value[size : size + 1])
    if text_of(p, value[:size]) == name and operator in _OPERATORS:
        # What follows may be regrouped only if that cannot change the result.
        operand, rank = value[size + 1 :], precedence_of(kind_of(p, value[size]))
        factors = split(p, operand, tok.STAR) if operator == "*" else [operand]
        is_regrouped = operator in ("+", "&", "^", "|")
        if all([binds_above(p, each, rank - is_regrouped) for each in factors]):
            return Update(target, f"before {operator} operand", operand)
    operator, operand = text_of(p, value[-size - 1 : -size]), value[: -size - 1]
    if text_of(p, value[-size:]) == name and operator in _OPERATORS:
        if binds_above(p, operand, precedence_of(kind_of(p, value[-size - 1])) - 1):
            return Update(target, f"operand {operator} before", operand)
    return None


def _write(w: Writer, phrase: Phrase) -> Update | None:
    target, operator, value = _assignment(w, phrase)
    return Update(target, "operand", value) if operator == "=" else None


def _capture(w: Writer, statements: list[Phrase]) -> tuple[Update | None, Phrase]:
    """With the statement that keeps the old value or the new."""
    p = w.p
    if len(statements) == 1:
        kept, operator, rest = _assignment(w, statements[0])
        is_old = not _assignment(w, rest)[1] and text_of(p, rest[-1:]) in ("++", "--")
        update = _update(w, rest) if operator == "=" else None
        return update, w.code("kept = before;" if is_old else "kept = after;", kept=kept)
    for index in range(2) if len(statements) == 2 else []:
        kept, operator, read = _assignment(w, statements[index])
        other = statements[1 - index]
        update = _update(w, other) or (None if index else _write(w, other))
        if update is not None and operator == "=":
            if text_of(p, unwrapped(p, read)) == text_of(p, unwrapped(p, update.target)):
                return update, w.code("kept = after;" if index else "kept = before;", kept=kept)
    return None, []


def atomic(w: Writer, body: Phrase) -> Phrase:
    p, clauses = w.p, w.directive.clauses
    kinds = [name for name in clauses if name != "seq_cst"] or ["update"]
    order = w.code("5" if "seq_cst" in clauses else "0")
    statements = split(p, unwrapped(p, body, tok.LBRACE), tok.SEMICOLON)[:-1]
    update, keeping = _capture(w, statements) if kinds == ["capture"] else (None, list[int]())
    if len(statements) == 1 and kinds != ["capture"] and len(kinds) == 1:
        update = (_update if kinds == ["update"] else _write)(w, statements[0])
    if update is None:
        raise w.directive.fault("invalid form of '#pragma omp atomic'")
    if kinds == ["read"]:
        keeping = w.code("kept = before;", kept=update.target)
        update = Update(update.operand, "", w.code("0"))
        action = "__atomic_load(place, &before, order);"
    elif kinds == ["write"]:
        action = "after = operand; __atomic_store(place, &after, order);"
    else:
        action = f"""({{
            __atomic_load(place, &before, 0);
            do after = {update.formula};
            while (!__atomic_compare_exchange(place, &before, &after, 1, order, 0));
        }})"""
        first, operator = (update.formula + " =").split()[:2]
        if not keeping and first == "before" and operator in _FETCHING:
            is_integer = f"__builtin_classify_type(before) == {_INTEGER_CLASS}"
            at_once = f"*(_Atomic __typeof__(before) *) place {operator}= operand"
            action = f"__builtin_choose_expr({is_integer}, {at_once}, {action})"
    is_computed = " " in update.formula
    return w.code(
        f"""{{
            __auto_type place = &(target);
            __typeof_unqual__(*place) before, after;
            {"__auto_type operand = +" if is_computed else "__typeof__(after) operand ="}(value);
            {action};
            keeping
        }}""",
        target=update.target,
        value=update.operand,
        order=order,
        keeping=keeping,
    )
