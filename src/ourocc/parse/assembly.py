"""The grammar of `asm`. The target checks the letters of constraints."""

from __future__ import annotations

from typing import Final

from ourocc.base.diagnostics import CompileError
from ourocc.check.conversions import rvalue, take_address
from ourocc.check.labels import use_label
from ourocc.context import keywords as kw
from ourocc.context.state import Body, Parser
from ourocc.parse import expressions
from ourocc.parse.literals import narrow_string
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.nodes import Asm, AsmArgument, Conversion, Goto, Member, Name
from ourocc.tree.queries import allows_only_memory, is_lvalue
from ourocc.tree.spelling import quoted

_MAX_OPERANDS: Final = 30


def file_scope_asm(p: Parser) -> None:
    position = p.position
    p.advance()
    p.expect(tok.LPAREN)
    p.unit.assembly.append(Asm(position, narrow_string(p)))
    p.unit.assembly[-1].defined_at = p.index
    p.expect(tok.RPAREN)
    p.expect(tok.SEMICOLON)


def asm_statement(p: Parser, body: Body) -> Asm:
    position = p.position
    p.advance()
    qualifiers: list[int] = []
    while p.kind in (kw.VOLATILE, kw.INLINE, kw.GOTO, kw.CONST, kw.RESTRICT):
        if p.kind in qualifiers or p.kind in (kw.CONST, kw.RESTRICT):
            p.error(p.position, f"'{p.word.text}' is a duplicate or invalid 'asm' qualifier")
        qualifiers.append(p.kind)
        p.advance()
    p.expect(tok.LPAREN)
    statement = Asm(position, narrow_string(p))
    is_goto = kw.GOTO in qualifiers
    section = 0
    while p.kind == tok.COLON or p.kind == tok.COLON_COLON:
        section += 1 if p.kind == tok.COLON else 2
        if section > (4 if is_goto else 3):
            raise p.expected("')'")
        p.advance()
        while p.kind not in (tok.COLON, tok.COLON_COLON, tok.RPAREN):
            _item(p, body, statement, section)
            if not p.accept(tok.COMMA):
                break
    if is_goto and not statement.labels:
        raise p.expected("a label")
    p.expect(tok.RPAREN)
    statement.is_basic = section == 0
    statement.is_inline = kw.INLINE in qualifiers
    statement.is_volatile = kw.VOLATILE in qualifiers or is_goto or not statement.outputs
    _check_operands(statement)
    return statement


def _item(p: Parser, body: Body, statement: Asm, section: int) -> None:
    position = p.position
    if section <= 2:
        operands = statement.outputs if section == 1 else statement.inputs
        operands.append(_operand(p, section == 1))
    elif section == 3:
        statement.clobbers.append(narrow_string(p))
    else:
        label = use_label(p, p.expect_identifier(), position)
        statement.labels.append(label)
        body.definition.gotos.append(Goto(position, label, body.guard))


def _operand(p: Parser, is_output: bool) -> AsmArgument:
    name = ""
    if p.accept(tok.LBRACKET):
        name = p.expect_identifier().text
        p.expect(tok.RBRACKET)
    position = p.position
    constraint = narrow_string(p)
    for letters in p.layout.memory_constraints.split() if "[" not in constraint else []:
        constraint = constraint.replace(letters, "m")
    p.expect(tok.LPAREN)
    node = expressions.expression(p)
    p.expect(tok.RPAREN)
    if is_output != ("=" in constraint or "+" in constraint):
        problem = (
            "output operand constraint lacks '='"
            if is_output
            else "input operand constraint contains '=' or '+'"
        )
        raise CompileError(position, problem)
    if not is_output and "&" in constraint:
        raise CompileError(position, "input operand constraint contains '&'")
    is_in_memory = allows_only_memory(constraint)
    if is_output or is_in_memory:
        # A cast that changes nothing still leaves an lvalue here.
        while (
            isinstance(node, Conversion)
            and node.operand.type.size == node.type.size
            and node.type.kind != ty.FLOAT
        ):
            node = node.operand
    else:
        node = rvalue(p, node)
    if is_output:
        if not is_lvalue(node):
            raise CompileError(node.position, "lvalue required in 'asm' statement")
        if isinstance(node, Name):
            node.symbol.is_modified = True
        if node.type.qualifiers & ty.CONST:
            raise CompileError(node.position, "read-only location used as 'asm' output")
    if is_in_memory:
        if isinstance(node, Member) and node.field.is_bit_field:
            raise CompileError(
                node.position, f"cannot take address of bit-field '{node.field.name}'"
            )
        if is_lvalue(node):
            take_address(p, node, p.types.void_pointer, node.position)
        elif node.type.is_scalar:
            raise CompileError(node.position, "memory input is not directly addressable")
    elif not node.type.is_complete:
        raise CompileError(node.position, f"invalid use of {quoted(node.type)} in 'asm'")
    return AsmArgument(name, constraint, node)


def _check_operands(statement: Asm) -> None:
    operands = statement.outputs + statement.inputs
    position = statement.position
    if len(operands) + len(statement.labels) > _MAX_OPERANDS:
        raise CompileError(position, f"more than {_MAX_OPERANDS} operands in 'asm'")
    names = [operand.name for operand in operands] + [label.name for label in statement.labels]
    for index, name in enumerate(names):
        if name and name in names[:index]:
            raise CompileError(position, f"duplicate 'asm' operand name '{name}'")
    if len({operand.constraint.count(",") for operand in operands}) > 1:
        raise CompileError(
            position, "operand constraints for 'asm' differ in number of alternatives"
        )
    for operand in statement.inputs:
        for index, output in enumerate(statement.outputs):
            operand.constraint = operand.constraint.replace(f"[{output.name}]", str(index))
        if "[" in operand.constraint:
            raise CompileError(
                position, f"undefined named operand in constraint '{operand.constraint}'"
            )
        if operand.constraint.isdigit() and int(operand.constraint[:9]) >= len(statement.outputs):
            raise CompileError(position, "matching constraint references invalid operand number")
