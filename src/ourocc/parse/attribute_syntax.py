"""The grammar of `__attribute__((...))` and `[[...]]`. Only known attributes come out of it."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context import keywords as kw
from ourocc.context.state import Parser
from ourocc.parse import expressions
from ourocc.preprocess import tokens as tok
from ourocc.tree.attribute_table import (
    AttributeRule,
    gnu_attribute,
    standard_attribute,
    without_underscores,
)
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import Attribute, IntegerConstant, StringLiteral, joined
from ourocc.warn.attributes import report_unknown_attribute


def at_standard_attributes(p: Parser) -> bool:
    return p.kind == tok.LBRACKET and p.peek() == tok.LBRACKET


def any_attributes(p: Parser) -> list[Attribute] | None:
    found: list[Attribute] | None = None
    while p.kind == kw.ATTRIBUTE or at_standard_attributes(p):
        found = joined(
            found, gnu_attributes(p) if p.kind == kw.ATTRIBUTE else standard_attributes(p)
        )
    return found


def gnu_attributes(p: Parser) -> list[Attribute] | None:
    if p.kind != kw.ATTRIBUTE:
        return None
    found: list[Attribute] = []
    while p.accept(kw.ATTRIBUTE):
        p.expect(tok.LPAREN)
        p.expect(tok.LPAREN)
        while True:
            if p.word.kind == tok.IDENTIFIER:
                name, position = p.word.text, p.position
                p.advance()
                _attribute(p, gnu_attribute(name, p.machine), name, position, found)
            if not p.accept(tok.COMMA):
                break
        p.expect(tok.RPAREN)
        p.expect(tok.RPAREN)
    return found or None


def standard_attributes(p: Parser) -> list[Attribute] | None:
    if not at_standard_attributes(p):
        return None
    found: list[Attribute] = []
    while at_standard_attributes(p):
        p.extension(p.position, "ISO C does not support '[[]]' attributes before C2X", 2023)
        p.advance()
        p.advance()
        while True:
            if p.word.kind == tok.IDENTIFIER:
                _standard_attribute(p, found)
            if not p.accept(tok.COMMA):
                break
        p.expect(tok.RBRACKET)
        p.expect(tok.RBRACKET)
    return found or None


def _standard_attribute(p: Parser, found: list[Attribute]) -> None:
    name, position = p.word.text, p.position
    p.advance()
    rule = standard_attribute(name)
    is_standard = True
    if p.kind == tok.COLON_COLON or (p.kind == tok.COLON and p.peek() == tok.COLON):
        p.accept(tok.COLON)
        p.advance()
        if p.word.kind != tok.IDENTIFIER:
            raise p.expected("identifier")
        is_ours = without_underscores(name) == "gnu" or (name, p.word.text) == ("clang", "musttail")
        rule = gnu_attribute(p.word.text, p.machine) if is_ours else None
        name += "::" + p.word.text
        is_standard = False
        p.advance()
    if rule is not None and is_standard and p.kind == tok.LPAREN and p.peek() == tok.RPAREN:
        p.error(p.position, "parentheses must be omitted if attribute argument list is empty")
    count = len(found)
    _attribute(p, rule, name, position, found)
    if len(found) > count:
        found[-1].is_standard = is_standard


def _skip_arguments(p: Parser) -> None:
    depth = 0
    while p.kind == tok.LPAREN or depth:
        if p.kind == tok.END:
            raise p.expected("')'")
        depth += 1 if p.kind == tok.LPAREN else -1 if p.kind == tok.RPAREN else 0
        p.advance()


def _attribute(
    p: Parser, rule: AttributeRule | None, name: str, position: i64, found: list[Attribute]
) -> None:
    if rule is None or rule.status == "refused":
        if rule is None:
            report_unknown_attribute(p, name, position)
        else:
            p.error(position, f"the '{rule.name}' attribute is not supported")
        _skip_arguments(p)
        return
    attribute = Attribute(rule.name, position)
    count = 0
    is_valid = True
    if p.accept(tok.LPAREN):
        p.descend()
        attribute.arguments = []
        while p.kind != tok.RPAREN:
            if count:
                p.expect(tok.COMMA)
            is_valid = _argument(p, attribute, rule.kind_of_argument(count)) and is_valid
            count += 1
        p.nesting -= 1
        p.advance()
    if count < rule.least or (count and not rule.kind_of_argument(count - 1)):
        p.error(position, f"wrong number of arguments specified for '{rule.name}' attribute")
    elif is_valid:
        found.append(attribute)


def _argument(p: Parser, attribute: Attribute, kind: str) -> bool:
    position = p.position
    if kind == "w" and p.word.kind == tok.IDENTIFIER:
        attribute.identifier = without_underscores(p.word.text)
        p.advance()
        return True
    node = expressions.assignment_expression(p)
    problem = ""
    if kind == "i":
        value = fold_integer(node) if node.type.is_integer else None
        if value is None:
            problem = "an integer constant"
        else:
            node = IntegerConstant(node.type, position, value)
    elif kind == "s" and not (isinstance(node, StringLiteral) and node.type.base.size == 1):
        problem = "a string constant"
    elif kind == "w":
        problem = "an identifier"
    if problem:
        message = f"'{attribute.name}' attribute argument is not {problem}"
        if attribute.name in ("alloc_align", "alloc_size", "assume_aligned", "nonnull", "sentinel"):
            p.warn("attributes", position, message)
        else:
            p.error(position, message)
    attribute.arguments.append(node)
    return not problem


def bare_attribute(p: Parser) -> Attribute | None:
    """One GNU attribute with nothing around it, whose arguments may be left out."""
    name, position = p.word.text, p.position
    if p.word.kind != tok.IDENTIFIER:
        raise p.expected("identifier")
    p.advance()
    rule = gnu_attribute(name, p.machine)
    if rule is not None and p.kind != tok.LPAREN:
        return Attribute(rule.name, position)
    found: list[Attribute] = []
    _attribute(p, rule, name, position, found)
    return found[0] if found else None
