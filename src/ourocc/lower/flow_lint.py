"""The warnings that need a function's flow graph."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.ir.values import Block
from ourocc.lower.state import Lowering
from ourocc.tree import types as ty
from ourocc.tree.nodes import Compound, FallThrough, Goto, If, Label, Loop, Statement

_FALL_THROUGH_WORDS: Final = (b"fallthr", b"fallsthr")


def _is_case(statement: Statement | None) -> bool:
    return isinstance(statement, Label) and not statement.name


def _announces_fall_through(statement: Statement | None) -> bool:
    """Whether its last act is a label or the attribute, on some path at least."""
    while True:
        if isinstance(statement, Compound):
            statement = statement.statements[-1] if statement.statements else None
        elif isinstance(statement, Loop) and not statement.tests_first:
            statement = statement.body
        elif isinstance(statement, If):
            return any(
                _announces_fall_through(each)
                for each in [*statement.branches, statement.otherwise]
                if each
            )
        else:
            return statement is None or isinstance(statement, (FallThrough, Label))


def note_fall_through(f: Lowering, previous: Statement | None, statement: Statement) -> None:
    if not isinstance(statement, Label):
        if f.is_falling and isinstance(statement, Goto):
            f.fall_throughs.pop()  # falling into a bare jump is harmless
        f.is_falling = False
    if not _is_case(statement) or not f.build.is_reachable or _announces_fall_through(previous):
        return
    if previous is not None and not _has_comment(f, statement.position):
        f.fall_throughs.append((f.build.block, previous.position))
        f.is_falling = True


def _has_comment(f: Lowering, position: i64) -> bool:
    """Whether a comment just before the label at `position` says that falling into it is meant."""
    diagnostics = f.owner.diagnostics
    level = diagnostics.policy.levels.get("implicit-fallthrough", "")
    position = diagnostics.sources.outermost_use(position)
    file = diagnostics.sources.file_at(position)
    end = position - file.start
    text = file.data[max(end - 400, 0) : end].lower()
    if level == "1":
        return text.rstrip().endswith(b"*/") or b"//" in text.rstrip().rpartition(b"\n")[2]
    return level != "5" and any(
        word in text.translate(None, b" \t-") for word in _FALL_THROUGH_WORDS
    )


def check_ends(f: Lowering, end: Block | None) -> None:
    """Once the blocks are ordered. `end` is the one that runs off the end of the function."""
    diagnostics, symbol = f.owner.diagnostics, f.definition.symbol
    if end is not None and end.order >= 0 and not symbol.has("naked"):
        position = f.definition.body.end_position
        if symbol.has("noreturn"):
            diagnostics.warn("", position, "'noreturn' function does return")
        elif symbol.type.base.kind != ty.VOID and (
            symbol.name != "main" or f.owner.language.standard < 1999
        ):
            diagnostics.warn("return-type", position, "control reaches end of non-void function")
    for block, where in f.fall_throughs:
        if block.order >= 0:
            diagnostics.warn("implicit-fallthrough", where, "this statement may fall through")
