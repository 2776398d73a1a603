"""Primary expressions: names, literals, parentheses and generic selections."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check import builtin_calls
from ourocc.check.conversions import copy_constant, rvalue
from ourocc.check.linkage import declare_builtin, declare_implicitly
from ourocc.check.operators import name_of
from ourocc.context import keywords as kw
from ourocc.context import usage
from ourocc.context.state import Binding, Parser, begins_type_name, binding_of
from ourocc.parse import declarators, expressions, special_builtins, statements
from ourocc.parse.literals import character, number, string, string_of
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.builtin_table import SPECIAL, Builtin, find_builtin
from ourocc.tree.compatibility import compatible
from ourocc.tree.nodes import Entry, Expression, Initialiser, IntegerConstant, Name, Symbol
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, qualified
from ourocc.warn import lint
from ourocc.warn.suggestions import report_unknown


def primary(p: Parser) -> Expression:
    kind, word, position = p.kind, p.word, p.position
    if kind == tok.IDENTIFIER:
        return _identifier(p, word, position)
    if kind == tok.NUMBER or kind == tok.CHARACTER:
        p.advance()
        if kind == tok.NUMBER:
            return number(p, word, position)
        node = character(p, word, position)
        node.flags |= nodes.CHARACTER
        return node
    if kind == tok.LPAREN:
        p.advance()
        node = (
            statements.statement_expression(p)
            if p.kind == tok.LBRACE
            else expressions.expression(p)
        )
        p.expect(tok.RPAREN)
        node.flags |= nodes.PARENTHESISED
        return node
    if kind == tok.STRING:
        literal = string(p)
        if p.has_const_strings:
            literal.type = qualified(literal.type, ty.CONST)
        return literal
    if kind == kw.GENERIC:
        return _generic_selection(p)
    if kind == kw.FUNCTION_NAME:
        p.advance()
        return _function_name(p, word, position)
    if kind == kw.TRUE or kind == kw.FALSE or kind == kw.NULLPTR:
        p.advance()
        type = p.types.nullptr if kind == kw.NULLPTR else p.types.boolean
        return IntegerConstant(type, position, 1 if kind == kw.TRUE else 0)
    raise p.expected("expression")


def _identifier(p: Parser, word: Word, position: i64) -> Expression:
    binding = binding_of(word)
    if binding is None:
        builtin = find_builtin(word.text, p.language)
        if builtin is not None and builtin.has("x86") and p.machine != "x86":
            raise CompileError(position, f"'{word.text}' is not supported for this target")
        if builtin is not None and builtin.has(SPECIAL):
            p.advance()
            return special_builtins.special_form(p, builtin, word.text, position)
        binding = _declare_on_use(p, word, builtin, position)
    symbol = binding.symbol
    if symbol.kind == nodes.TYPEDEF:
        raise p.expected("expression")
    p.advance()
    symbol.is_used = True
    if symbol.linkage == nodes.INTERNAL:
        word.usage |= usage.USES_STATIC
    if symbol.attributes is not None:
        lint.check_deprecated(p, symbol.name, symbol.attributes, position)
    if symbol.kind == nodes.ENUMERATOR:
        assert symbol.constant is not None
        constant = copy_constant(symbol.constant, position)
        if (
            p.is_linting
            and isinstance(constant, IntegerConstant)
            and symbol.aliased_type is not None
        ):
            constant.origin = Name(symbol.aliased_type, position, symbol)
        return constant
    symbol.reads += 1
    if symbol.kind == nodes.FUNCTION_NAME and p.kind != tok.LPAREN:
        symbol.is_address_taken = True
        if symbol.builtin:
            builtin_calls.require_address(p, symbol, position)
    if not p.unevaluated:
        symbol.is_referenced = True
        function = p.function() if symbol.linkage == nodes.INTERNAL else None
        if function is not None and function.static_use is None:
            function.static_use = Name(symbol.type, position, symbol)
    name = name_of(p, symbol, position)
    name.type = binding.type
    return name


def _declare_on_use(p: Parser, word: Word, builtin: Builtin | None, position: i64) -> Binding:
    name = word.text
    if builtin is not None and name.startswith(("__builtin_", "__sync_", "__atomic_")):
        return declare_builtin(p, word, builtin)
    if p.peek() == tok.LPAREN:
        if name.startswith("__builtin_"):
            raise CompileError(position, f"'{name}' is not supported")
        return declare_implicitly(p, word, position)
    if p.body is not None and name in p.body.undeclared:
        raise CompileError(position, "")
    where = "here (not in a function)" if p.body is None else "(first use in this function)"
    if p.body is not None:
        p.body.undeclared.add(name)
    report_unknown(p, name, nodes.OBJECT, position, f"'{name}' undeclared {where}")
    raise CompileError(position, "")


def _function_name(p: Parser, word: Word, position: i64) -> Expression:
    until = 1999 if word.text == "__func__" else 9999
    p.extension(position, f"ISO C does not support '{word.text}' predefined identifier", until)
    function = p.function()
    if function is None and word.text == "__func__":
        p.violation("", position, f"'{word.text}' is not defined outside of function scope")
    literal = string_of(p, "" if function is None else function.symbol.name, position)
    type = literal.type = qualified(literal.type, ty.CONST)
    if function is None:
        return literal
    symbol = function.name_object
    if symbol is None:
        symbol = function.name_object = Symbol(nodes.OBJECT, "__func__", type, position)
        symbol.is_static = symbol.is_defined = True
        symbol.alignment = 1
        symbol.initialiser = Initialiser([Entry(0, type.size, None, literal)], type.size)
    return Name(type, position, symbol)


def _generic_selection(p: Parser) -> Expression:
    position = p.position
    p.extension(position, "ISO C99 does not support '_Generic'", 2011)
    p.advance()
    p.expect(tok.LPAREN)
    p.unevaluated += 1
    if begins_type_name(p.word):
        p.extension(position, "ISO C does not support a type here before C2Y", 2026)
        selector = declarators.type_name(p).type
    else:
        selector = rvalue(p, expressions.assignment_expression(p)).type.bare
    p.unevaluated -= 1
    seen: list[Type] = []
    chosen: Expression | None = None
    default: Expression | None = None
    if p.kind != tok.COMMA:
        raise p.expected("','")
    while p.accept(tok.COMMA):
        where = p.position
        type = None if p.accept(kw.DEFAULT) else _association_type(p, seen)
        if type is None and default is not None:
            p.error(where, "duplicate 'default' case in '_Generic'")
        p.expect(tok.COLON)
        matches = type is not None and compatible(type, selector)
        is_dropped = not matches and (type is not None or chosen is not None)
        p.unevaluated += is_dropped
        node = expressions.assignment_expression(p)
        p.unevaluated -= is_dropped
        if type is None:
            default = node
        elif matches:
            if chosen is not None:
                p.error(where, "'_Generic' selector matches multiple associations")
            chosen = node
    p.expect(tok.RPAREN)
    chosen = chosen or default
    if chosen is None:
        message = (
            f"'_Generic' selector of type {quoted(selector)} is not compatible with any association"
        )
        raise CompileError(position, message)
    return chosen


def _association_type(p: Parser, seen: list[Type]) -> Type:
    position = p.position
    type = declarators.type_name(p).type
    if not type.is_complete or type.is_variably_modified:
        kind = (
            "function"
            if type.kind == ty.FUNCTION
            else "variable length"
            if type.is_complete
            else "incomplete"
        )
        p.error(position, f"'_Generic' association has {kind} type")
    if any(compatible(type, earlier) for earlier in seen):
        p.error(position, "'_Generic' specifies two compatible types")
    seen.append(type)
    return type
