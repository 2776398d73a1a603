"""Labels, and the rules on where a jump may go."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.context.state import Body, Parser
from ourocc.preprocess.tokens import Word
from ourocc.tree.nodes import Expression, Guard, Label, LabelAddress, common_guard, find_attribute


def current_body(p: Parser, what: str, position: i64) -> Body:
    if p.body is None:
        raise CompileError(position, f"{what} is allowed only inside a function")
    return p.body


def new_label(body: Body, name: str, position: i64) -> Label:
    label = Label(position, name, None)
    label.owner = body.definition
    body.definition.labels.append(label)
    return label


def find_label(body: Body, name: str, position: i64) -> Label:
    """A nested function sees those labels of the ones around it that `__label__` declared."""
    scope: Body | None = body
    while scope is not None:
        for local in reversed(scope.local_labels):
            if local.name == name:
                return local
        if scope is body and name in body.labels:
            return body.labels[name]
        scope = scope.outer
    label = body.labels[name] = new_label(body, name, position)
    return label


def use_label(p: Parser, word: Word, position: i64) -> Label:
    label = find_label(current_body(p, f"label '{word.text}'", position), word.text, position)
    if not label.is_used and not label.is_defined:
        label.position = position
    label.is_used = True
    return label


def address_of_label(p: Parser, word: Word, position: i64) -> Expression:
    p.extension(position, "taking the address of a label is non-standard")
    label = use_label(p, word, position)
    label.is_address_taken = True
    return LabelAddress(p.types.void_pointer, position, label)


def define_label(p: Parser, body: Body, name: str, position: i64) -> Label:
    label = find_label(body, name, position)
    if label.owner is not body.definition:
        label = body.labels[name] = new_label(body, name, position)
    if label.is_defined:
        p.error(position, f"duplicate label '{name}'")
        p.note(label.position, f"previous definition of '{name}'")
    label.is_defined = True
    label.position = position
    label.guard = body.guard
    return label


def check_jump(p: Parser, source: Guard | None, label: Label, verb: str, position: i64) -> None:
    common = common_guard(source, label.guard)
    guard = label.guard
    while guard is not None and guard is not common:
        if guard.symbol is None:
            p.error(position, f"{verb} into statement expression")
            return
        if guard.symbol.type.is_variably_modified:
            p.error(position, f"{verb} into scope of identifier with variably modified type")
            p.note(guard.symbol.position, f"'{guard.symbol.name}' declared here")
            return
        guard = guard.outer


def finish_labels(p: Parser, body: Body) -> None:
    for jump in body.definition.gotos:
        if jump.label.owner is body.definition:
            check_jump(p, jump.guard, jump.label, "jump", jump.position)
    for label in body.definition.labels:
        if label.is_used and not label.is_defined:
            p.error(label.position, f"label '{label.name}' used but not defined")
        elif not label.is_used and find_attribute(label.attributes, "unused") is None:
            state = "defined but not used" if label.is_defined else "declared but not defined"
            p.warn("unused-label", label.position, f"label '{label.name}' {state}")
