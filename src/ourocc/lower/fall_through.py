"""-Wimplicit-fallthrough: a case that runs on into the next, with nothing to say that it should."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import NO_POSITION
from ourocc.lower.state import Lowering
from ourocc.preprocess import tokens as tok
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Binary,
    Call,
    Compound,
    Declare,
    Evaluate,
    Expression,
    FallThrough,
    Goto,
    If,
    Intrinsic,
    Label,
    Loop,
    Return,
    Statement,
    StatementExpression,
    Switch,
    Unary,
)
from ourocc.tree.queries import has_side_effects, without_conversions
from ourocc.warn.values import unwidened, width_of

_WORDS: Final = (b"fallthr", b"fallsthr")
_OPENINGS: Final = (b"lint", b"else", b"intentionally", b"intentional")
_FURTHEST_COMMENT: Final = 4000  # bytes
_UNSURE: Final = -1  # in place of a position: some path announces it


def note_fall_through(f: Lowering, statements: list[Statement], index: i64) -> None:
    """Before the statement at `index` is lowered. Whether it can be reached is known later."""
    if not isinstance(statements[index], Label) or not f.build.is_reachable:
        return
    position = _last_act(statements, index)
    if position <= NO_POSITION:
        return
    labels: list[Label] = []
    for at in range(index, len(statements)):
        label = statements[at]
        if not isinstance(label, Label):
            return
        labels.append(label)
        if not label.name:
            break
    if not labels[-1].name and _does_work(_first_act(statements, index)):
        if not any([_has_comment(f.owner.diagnostics, label.position) for label in labels]):
            f.fall_throughs.append((f.build.block, position))


def _contents(statement: Statement) -> list[Statement] | None:
    """Of a block, in any of the forms that macros give one."""
    if isinstance(statement, Compound):
        return statement.statements
    if isinstance(statement, Loop) and not statement.tests_first:
        if statement.body is not None and statement.condition is not None:
            return [statement.body] if fold_integer(statement.condition) == 0 else None
    elif isinstance(statement, Evaluate):
        node = without_conversions(statement.expression)
        if isinstance(node, StatementExpression):
            value: list[Statement] = [] if node.value is None else [Evaluate(node.value)]
            return node.body.statements + value
    return None


def _is_idle(statement: Statement) -> bool:
    if isinstance(statement, Declare):
        return statement.symbol.initialiser is None or statement.symbol.is_static
    return isinstance(statement, Evaluate) and not has_side_effects(statement.expression)


def _first_act(statements: list[Statement], start: i64) -> Statement | None:
    for index in range(start, len(statements)):
        statement = statements[index]
        contents = _contents(statement)
        if contents is not None:
            found = _first_act(contents, 0)
            if found is not None:
                return found
        elif not isinstance(statement, Label) and not _is_idle(statement):
            return statement
    return None


def _does_work(statement: Statement | None) -> bool:
    """Falling into a bare jump, or off the end, is harmless."""
    if isinstance(statement, Return):
        return statement.value is not None
    if isinstance(statement, Loop) and statement.tests_first:
        return _is_endless(statement)  # for GCC, any other begins with a jump to its test
    return statement is not None and not isinstance(statement, Goto)


def _last_act(statements: list[Statement], end: i64) -> i64:
    """Where the statement is that control falls out of, among those before `end`."""
    for index in range(end - 1, -1, -1):
        statement = statements[index]
        if isinstance(statement, (FallThrough, Label)):
            return _UNSURE
        contents = _contents(statement)
        if contents is not None:
            position = _last_act(contents, len(contents))
            if position != NO_POSITION:
                return position
        elif isinstance(statement, If):
            return _last_act_of_chain(statement)
        elif isinstance(statement, Switch) and _has_every_value(statement):
            return _UNSURE
        elif isinstance(statement, Loop) and _is_endless(statement):
            return _UNSURE  # GCC does not follow its `break`
        elif not _is_idle(statement):
            return statement.position
    return NO_POSITION


def _last_act_of_chain(chain: If) -> i64:
    last = NO_POSITION if chain.otherwise is None else _last_act([chain.otherwise], 1)
    if last == _UNSURE or any([_last_act([each], 1) == _UNSURE for each in chain.branches]):
        return _UNSURE
    if chain.otherwise is not None and _leaves(chain.otherwise):
        if any([_short_circuits(each) for each in chain.conditions]):
            return _UNSURE  # GCC then sees only the `else`
    for index in range(len(chain.branches)):
        if not _leaves(chain.branches[index]):
            return chain.conditions[index].position
    return last or chain.conditions[-1].position


def _short_circuits(condition: Expression) -> bool:
    node = without_conversions(condition)
    if isinstance(node, Unary) and node.operator == tok.BANG:
        return _short_circuits(node.operand)
    if isinstance(node, Intrinsic) and node.name == "expect":
        return _short_circuits(node.arguments[0])
    return isinstance(node, Binary) and tok.AND_AND <= node.operator <= tok.OR_OR


def _is_endless(loop: Loop) -> bool:
    return loop.condition is None or bool(fold_integer(loop.condition))


def _leaves(statement: Statement) -> bool:
    while isinstance(statement, Compound) and statement.statements:
        statement = statement.statements[-1]
    if isinstance(statement, Evaluate) and isinstance(statement.expression, Call):
        return statement.expression.attribute("noreturn") is not None
    return isinstance(statement, (Goto, Return))


def _has_every_value(switch: Switch) -> bool:
    """Then the way round its cases, which the flow graph has, is never taken."""
    count = sum([label.high - label.low + 1 for label in switch.cases])
    return count >= 1 << int(width_of(unwidened(switch.value)))


def _comments_before(text: bytes) -> list[bytes]:
    """Those that end the text. Past a directive there is no telling, so any nearby will do."""
    comments: list[bytes] = []
    while True:
        text = text.rstrip().removesuffix(b"}").rstrip()
        line = text.rpartition(b"\n")[2]
        if line.lstrip().startswith(b"#"):
            return comments + text[-400:].replace(b"//", b"/*").split(b"/*")[1:]
        line_start = len(text) - len(line)
        start = text.rfind(b"/*") if text.endswith(b"*/") else text.find(b"//", line_start)
        if start < 0:
            return comments
        comments.append(text[start:])
        text = text[:start]


def _announces(comment: bytes, level: str) -> bool:
    """At level 2 the words may be anywhere in it. Above that, they must come first."""
    text = comment.lower().translate(None, b" \t\n-.,!@*/")
    if level == "1" or level == "2":
        return level == "1" or any([word in text for word in _WORDS])
    for opening in _OPENINGS:
        text = text.removeprefix(opening)
    return level != "5" and any([text.startswith(word) for word in _WORDS])


def _has_comment(diagnostics: Diagnostics, position: i64) -> bool:
    """Whether a comment just before the label at `position` says that falling into it is meant."""
    level, sources = diagnostics.policy.levels.get("implicit-fallthrough", ""), diagnostics.sources
    for place in (sources.outermost_use(position), sources.spelling(position)):
        file = sources.file_at(place)
        end = place - file.start
        for comment in _comments_before(file.data[max(end - _FURTHEST_COMMENT, 0) : end]):
            if _announces(comment, level):
                return True
    return False
