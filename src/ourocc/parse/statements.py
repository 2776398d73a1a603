"""The grammar of statements."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.attribute_rules import suitable
from ourocc.check.conversions import (
    RETURNING,
    assignable,
    condition,
    convert,
    promote,
    rvalue,
    usable,
)
from ourocc.check.labels import check_jump, current_body, define_label, new_label, use_label
from ourocc.check.operators import integer, name_of
from ourocc.context import keywords as kw
from ourocc.context.state import Binding, Body, Parser
from ourocc.parse import assembly, attribute_syntax, declarations, expressions, specifiers
from ourocc.parse.recovery import Checkpoint, recover
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Attribute,
    Call,
    Compound,
    ComputedGoto,
    Evaluate,
    Expression,
    FallThrough,
    Goto,
    Guard,
    If,
    IntegerConstant,
    Label,
    Loop,
    Return,
    Statement,
    StatementExpression,
    Switch,
    find_attribute,
    joined,
)
from ourocc.tree.queries import is_null_pointer_constant, without_conversions
from ourocc.tree.types import wrap
from ourocc.warn.addresses import check_returned_address
from ourocc.warn.conditions import check_chain
from ourocc.warn.indentation import check_guard
from ourocc.warn.lint import report_of_c99
from ourocc.warn.switches import check_switch
from ourocc.warn.unused import check_discarded, check_unused


def block_items(p: Parser, block: Compound, keeps_value: bool = False) -> None:
    """From an opening brace up to the closing one, which is left for the caller."""
    body = current_body(p, "a block", p.position)
    guard, label_count, local_count = body.guard, body.label_count, len(body.local_labels)
    block.position, block.has_braces = p.position, True
    p.expect(tok.LBRACE)
    while p.kind == kw.LOCAL_LABEL:
        _local_labels(p, body, local_count)
    follows_statement = False
    while p.kind != tok.RBRACE:
        checkpoint = Checkpoint(p)
        break_label, continue_label, switch = body.break_label, body.continue_label, body.switch
        try:
            follows_statement = _block_item(p, body, block, follows_statement, keeps_value)
        except CompileError as error:
            recover(p, checkpoint, error, tok.RBRACE)
            body.break_label, body.continue_label, body.switch = break_label, continue_label, switch
    block.end_position = p.position
    block.has_labels = body.label_count != label_count
    body.guard = guard
    if len(body.local_labels) > local_count:
        del body.local_labels[local_count:]
    if p.is_linting:
        check_unused(p, block.symbols)


def _local_labels(p: Parser, body: Body, first: i64) -> None:
    p.extension(p.position, "ISO C forbids label declarations")
    while True:
        p.advance()
        position = p.position
        name = p.expect_identifier().text
        if any(label.name == name for label in body.local_labels[first:]):
            p.error(position, f"duplicate label declaration '{name}'")
        body.local_labels.append(new_label(body, name, position))
        if p.kind != tok.COMMA:
            break
    p.expect(tok.SEMICOLON)


def _block_item(
    p: Parser, body: Body, block: Compound, follows_statement: bool, keeps_value: bool
) -> bool:
    """Returns whether the item was a statement."""
    if p.kind == tok.END:
        raise p.expected("declaration or statement")
    count = len(block.statements)
    leading = _labels(p, body, block.statements)
    if p.kind == kw.OPENMP:
        from ourocc.parse.openmp import directive_statement

        block.statements.append(directive_statement(p, True))
        return follows_statement
    is_labelled = len(block.statements) > count
    if is_labelled and p.kind == tok.RBRACE:
        p.extension(p.position, "label at end of compound statement", 2023)
        return True
    was_pedantic = p.is_pedantic
    if p.kind == kw.EXTENSION and _extension_precedes_declaration(p):
        while p.accept(kw.EXTENSION):
            p.is_pedantic = False
    if p.kind == kw.ATTRIBUTE:
        leading = joined(leading, attribute_syntax.gnu_attributes(p))
        is_declaration = p.kind != tok.SEMICOLON and p.kind != kw.RETURN
    else:
        is_declaration = specifiers.begins_declaration(p)
    if not is_declaration:
        block.statements.append(_unlabelled(p, body, leading, keeps_value))
        return True
    if is_labelled:
        p.extension(
            p.position,
            "a label can only be part of a statement and a declaration is not a statement",
            2023,
        )
    if follows_statement and p.is_linting:
        message = "ISO C90 forbids mixed declarations and code"
        report_of_c99(p, "declaration-after-statement", p.position, message)
    declarations.declaration(p, block, leading)
    p.is_pedantic = was_pedantic
    return False


def _extension_precedes_declaration(p: Parser) -> bool:
    distance: i64 = 1
    while p.peek(distance) == kw.EXTENSION and distance < 100:
        distance += 1
    return (
        specifiers.begins_specifiers(p.peek_word(distance)) or p.peek(distance) == kw.STATIC_ASSERT
    )


def _labels(p: Parser, body: Body, statements: list[Statement]) -> list[Attribute] | None:
    """Add any labels to `statements`. Returns the attributes that turn out not to be a label's."""
    first: i64 = len(statements)
    while True:
        attributes = attribute_syntax.standard_attributes(p)
        position = p.position
        if p.kind == kw.CASE or p.kind == kw.DEFAULT:
            label = _case_label(p, body)
        elif p.kind == tok.IDENTIFIER and p.peek() == tok.COLON:
            label = define_label(p, body, p.word.text, position)
            p.advance()
            p.advance()
            attributes = joined(attributes, attribute_syntax.gnu_attributes(p))
        else:
            if len(statements) > first and p.kind in (kw.DO, kw.FOR, kw.SWITCH, kw.WHILE):
                body.names = [each for each in statements[first:] if isinstance(each, Label)]
            return attributes
        label.has_labels = True
        body.label_count += 1
        statements.append(label)
        if find_attribute(attributes, "fallthrough") is not None:
            return attributes
        label.attributes = suitable(p, attributes, "l", p.types.void)


def _case_label(p: Parser, body: Body) -> Label:
    label = Label(p.position, "", body.guard)
    is_default = p.kind == kw.DEFAULT
    p.advance()
    if not is_default:
        label.low = label.high = expressions.integer_constant(p, "case label")
        if p.accept(tok.ELLIPSIS):
            message = "range expressions in switch statements are non-standard"
            p.extension(label.position, message, 2026)
            label.high = expressions.integer_constant(p, "case label")
    p.expect(tok.COLON)
    switch = body.switch
    if switch is None:
        p.error(
            label.position,
            f"{'default' if is_default else 'case'} label not within a switch statement",
        )
        return label
    check_jump(p, switch.exit.guard, label, "switch jumps", label.position)
    if not is_default:
        width = int(switch.value.type.width)
        if not -(1 << (width - 1)) <= label.low < 1 << width:
            p.warn(
                "overflow",
                label.position,
                f"case label '{label.low}' changes value in the switch's type",
            )
        label.low, label.high = (
            wrap(label.low, switch.value.type),
            wrap(label.high, switch.value.type),
        )
        if label.low <= label.high:
            switch.cases.append(label)
        else:
            p.warn("", label.position, "empty range specified")
    elif switch.default is None:
        switch.default = label
    else:
        p.error(label.position, "multiple default labels in one switch")
    return label


def _statement(p: Parser, body: Body, guard: i64) -> Statement:
    """The body of an `if`, a loop or a `switch`, which since C99 is a scope of its own.

    `guard` is the index of that keyword.
    """
    if p.kind == tok.LBRACE:
        return compound(p)
    label_count = body.label_count
    position = p.position
    scope = _enter_implicit_scope(p)
    sequence: list[Statement] = []
    leading = joined(_labels(p, body, sequence), attribute_syntax.gnu_attributes(p))
    start, is_block = p.index, p.kind == tok.LBRACE
    statement = _unlabelled(p, body, leading, False)
    _leave_implicit_scope(p, scope)
    if p.is_linting and not is_block:
        check_guard(p, guard, start)
    if sequence:
        sequence.append(statement)
        statement = Compound(position, sequence)
    statement.has_labels = body.label_count != label_count
    return statement


def _enter_implicit_scope(p: Parser) -> i64:
    p.descend()
    return p.enter_scope() if p.language.standard >= 1999 else -1


def _leave_implicit_scope(p: Parser, scope: i64) -> None:
    p.nesting -= 1
    if scope >= 0:
        p.leave_scope(scope)


def compound(p: Parser, keeps_value: bool = False) -> Compound:
    block = Compound(p.position, [])
    scope = p.enter_scope()
    p.descend()
    block_items(p, block, keeps_value)
    p.nesting -= 1
    p.leave_scope(scope)
    p.advance()
    return block


def statement_expression(p: Parser) -> Expression:
    position = p.position
    body = current_body(p, "a braced-group within an expression", position)
    p.extension(position, "ISO C forbids braced-groups within expressions")
    guard, records_open = body.guard, p.records
    body.guard, p.records = Guard(guard, None), 0
    block = compound(p, True)
    body.guard, p.records = guard, records_open
    items = block.statements
    last = items[-1] if items else None
    if not isinstance(last, Evaluate) or not last.is_value:
        return StatementExpression(p.types.void, position, block, None)
    items.pop()
    value = last.expression
    if not items and not block.symbols and isinstance(value, IntegerConstant):
        value.flags |= nodes.LOOSELY_CONSTANT
        return value
    return StatementExpression(value.type.bare, position, block, value)


def _unlabelled(
    p: Parser, body: Body, attributes: list[Attribute] | None, keeps_value: bool
) -> Statement:
    kind, position = p.kind, p.position
    attributes = None if attributes is None else suitable(p, attributes, "s", p.types.void)
    if find_attribute(attributes, "musttail") is not None:
        return _tail_call(p, body)
    if attributes is not None:
        if body.switch is None:
            p.error(position, "invalid use of attribute 'fallthrough'")
        if p.accept(tok.SEMICOLON):
            is_labelled = p.kind == tok.IDENTIFIER and p.peek() == tok.COLON
            if p.kind == tok.IDENTIFIER and not is_labelled:
                p.violation(
                    "",
                    position,
                    "attribute 'fallthrough' not preceding a case label or default label",
                )
            return FallThrough(position)
        p.violation("attributes", position, "'fallthrough' attribute not followed by ';'")
    if kind == tok.LBRACE:
        return compound(p)
    if kind == kw.OPENMP:
        from ourocc.parse.openmp import directive_statement

        return directive_statement(p, False)
    if kind == tok.SEMICOLON:
        p.advance()
        return Compound(position, [])
    if kind == kw.IF or kind == kw.WHILE or kind == kw.FOR or kind == kw.DO or kind == kw.SWITCH:
        label_count = body.label_count
        scope = _enter_implicit_scope(p)
        if kind != kw.IF and kind != kw.SWITCH:
            statement = _loop(p, body)
        elif _begins_with_declaration(p):
            statement = _declaring(p, body)
        else:
            statement = _if(p, body, None) if kind == kw.IF else _switch(p, body, None)
        _leave_implicit_scope(p, scope)
        statement.has_labels = body.label_count != label_count
        return statement
    if kind == kw.RETURN:
        statement = _return(p, body)
    elif kind == kw.BREAK or kind == kw.CONTINUE:
        statement = _leave(p, body)
    elif kind == kw.GOTO:
        statement = _goto(p, body)
    elif kind == kw.ASM:
        statement = assembly.asm_statement(p, body)
    elif kind == kw.ELSE:
        raise CompileError(position, "'else' without a previous 'if'")
    else:
        statement = evaluate = Evaluate(rvalue(p, expressions.full_expression(p)))
        evaluate.position = position
        evaluate.is_value = keeps_value and p.peek() == tok.RBRACE
        if not evaluate.is_value:
            check_discarded(p, evaluate.expression, False)
    p.expect(tok.SEMICOLON)
    return statement


def _leave(p: Parser, body: Body) -> Statement:
    """`break` or `continue`."""
    is_break, keyword, position = p.kind == kw.BREAK, p.word.text, p.position
    label = body.break_label if is_break else body.continue_label
    where = "loop or switch" if is_break else "a loop"
    if label is None:
        raise CompileError(position, f"{keyword} statement not within {where}")
    p.advance()
    if p.kind == tok.IDENTIFIER and p.peek() == tok.SEMICOLON:
        p.extension(position, f"ISO C does not support '{keyword}' with a name before C2Y", 2026)
        exits = body.named_exits.get(use_label(p, p.word, p.position))
        label = None if exits is None else exits[0] if is_break else exits[1]
        if label is None:
            raise CompileError(p.position, f"'{p.word.text}' does not name {where} around it")
        p.advance()
    return Goto(position, label, body.guard)


def _named_body(
    p: Parser, body: Body, keyword: i64, names: list[Label], exit: Label, next: Label | None
) -> Statement:
    """Of a loop or a `switch`, which the labels before it name."""
    for name in names:
        body.named_exits[name] = exit, next
    statement = _statement(p, body, keyword)
    for name in names:
        body.named_exits.pop(name, None)
    return statement


def _begins_with_declaration(p: Parser) -> bool:
    return specifiers.begins_specifiers(p.peek_word(2))


def _declaring(p: Parser, body: Body) -> Statement:
    """An `if` or a `switch`, in a block with what it declares."""
    p.extension(p.position, "ISO C does not support a declaration here before C2Y", 2026)
    block, guard, scope = Compound(p.position, []), body.guard, p.enter_scope()
    statement = _if(p, body, block) if p.kind == kw.IF else _switch(p, body, block)
    statement.has_labels = True
    block.statements.append(statement)
    block.end_position, body.guard = p.end_of_previous_token(), guard
    p.leave_scope(scope)
    if p.is_linting:
        check_unused(p, block.symbols)
    return block


def _declared_value(p: Parser, block: Compound) -> Expression:
    position = p.position
    declarations.declaration(p, block, None, True)
    if tok.word_of(p.tokens[p.index - 1]) == tok.SEMICOLON:
        return expressions.full_expression(p)
    symbol = block.symbols[0] if len(block.symbols) == 1 else None
    if symbol is None or symbol.kind != nodes.OBJECT or symbol.initialiser is None:
        raise CompileError(position, "expected the initialisation of one variable")
    symbol.is_used = symbol.is_referenced = True
    symbol.reads += 1
    return name_of(p, symbol, position)


def _parenthesised(p: Parser, is_condition: bool, block: Compound | None = None) -> Expression:
    """With a block, it begins with a declaration. An error in here does not hide later ones."""
    p.expect(tok.LPAREN)
    checkpoint = Checkpoint(p)
    try:
        node = expressions.full_expression(p) if block is None else _declared_value(p, block)
        node = condition(p, node) if is_condition else usable(p, node)
    except CompileError as error:
        recover(p, checkpoint, error, tok.RPAREN)
        node = integer(p, 1, p.position)
    p.expect(tok.RPAREN)
    return node


def _branch(p: Parser, body: Body, guard: i64) -> Statement:
    if p.kind == tok.SEMICOLON and p.is_linting:
        keyword = p.words.of(p.tokens[guard]).text
        if keyword == "else" or p.peek() != kw.ELSE:
            message = f"suggest braces around empty body in an '{keyword}' statement"
            p.warn("empty-body", p.position, message)
    return _statement(p, body, guard)


def _if(p: Parser, body: Body, block: Compound | None) -> Statement:
    chain = If(p.position)
    depth = p.depth
    while True:
        guard = p.index
        p.advance()
        chain.conditions.append(_parenthesised(p, True, None if chain.conditions else block))
        start = p.index
        chain.branches.append(_branch(p, body, guard))
        middle = p.index
        if not p.accept(kw.ELSE):
            break
        if p.kind != kw.IF or _begins_with_declaration(p):
            chain.otherwise = _branch(p, body, middle)
            if p.is_linting and p.diagnostics.is_enabled("duplicated-branches"):
                from ourocc.warn.duplicates import check_branches

                check_branches(p, tok.position_of(p.tokens[guard]), start, middle)
            break
        p.depth += p.language.standard >= 1999  # each `if` is a scope, and all end together
    p.depth = depth
    if p.is_linting:
        check_chain(p, chain)
    return chain


def _loop(p: Parser, body: Body) -> Statement:
    kind, guard, keyword = p.kind, body.guard, p.index
    outer, names = Compound(p.position, []), body.take_names()
    p.advance()
    scope: i64 = -1
    if kind == kw.FOR:
        p.expect(tok.LPAREN)
        scope = p.enter_scope() if p.language.standard < 1999 else -1
        _loop_start(p, outer)
    loop = Loop(outer.position, body.guard, kind != kw.DO)
    if kind == kw.FOR:
        if p.kind != tok.SEMICOLON:
            loop.condition = condition(p, expressions.full_expression(p))
        p.expect(tok.SEMICOLON)
        if p.kind != tok.RPAREN:
            loop.step = rvalue(p, expressions.full_expression(p))
            check_discarded(p, loop.step, False)
        p.expect(tok.RPAREN)
    elif kind == kw.WHILE:
        loop.condition = _parenthesised(p, True)
    break_label, continue_label = body.break_label, body.continue_label
    body.break_label, body.continue_label = loop.exit, loop.next
    if kind == kw.DO and p.kind == tok.SEMICOLON:
        p.warn("empty-body", p.position, "suggest braces around empty body in 'do' statement")
    loop.body = _named_body(p, body, keyword, names, loop.exit, loop.next)
    loop.has_labels = loop.body.has_labels
    body.break_label, body.continue_label = break_label, continue_label
    if kind == kw.DO:
        if not p.accept(kw.WHILE):
            raise p.expected("'while'")
        loop.condition = _parenthesised(p, True)
        p.expect(tok.SEMICOLON)
    body.guard = guard
    if scope >= 0:
        p.leave_scope(scope)
    if not outer.statements:
        return loop
    if p.is_linting:
        check_unused(p, outer.symbols)
    outer.statements.append(loop)
    outer.end_position = p.end_of_previous_token()
    return outer


def _loop_start(p: Parser, block: Compound) -> None:
    position = p.position
    leading = attribute_syntax.standard_attributes(p)
    if p.kind == kw.EXTENSION and _extension_precedes_declaration(p):
        while p.kind == kw.EXTENSION:
            p.advance()
    if specifiers.begins_declaration(p):
        if p.language.standard < 1999:
            p.error(position, "'for' loop initial declarations are only allowed in C99 or C11 mode")
        mark = len(p.bindings)
        declarations.declaration(p, block, leading)
        for binding in p.bindings[mark:]:
            is_automatic = (
                isinstance(binding, Binding)
                and binding.symbol.kind == nodes.OBJECT
                and not binding.symbol.is_static
            )
            if (
                not is_automatic
                and p.language.standard < 2023
                and not (isinstance(binding, Binding) and binding.symbol.is_implicit)
            ):
                p.error(
                    position,
                    f"'{binding.word.text}' in 'for' loop initial declaration is not an "
                    "automatic variable",
                )
        return
    if p.kind != tok.SEMICOLON:
        node = rvalue(p, expressions.full_expression(p))
        check_discarded(p, node, False)
        block.statements.append(Evaluate(node))
    p.expect(tok.SEMICOLON)


def _switch(p: Parser, body: Body, block: Compound | None) -> Statement:
    position, keyword, names = p.position, p.index, body.take_names()
    p.advance()
    value = _parenthesised(p, False, block)
    if not value.type.is_integer:
        p.error(value.position, "switch quantity not an integer")
        value = integer(p, 0, position)
    switch = Switch(position, body.guard, promote(p, value))
    outer_switch, break_label, label_count = body.switch, body.break_label, body.label_count
    body.switch, body.break_label = switch, switch.exit
    switch.body = _named_body(p, body, keyword, names, switch.exit, None)
    body.switch, body.break_label = outer_switch, break_label
    # Its own cases are no way into it from outside.
    own = len(switch.cases) + (switch.default is not None)
    body.label_count = max(label_count, body.label_count - own)
    order = sorted([(label.low, index) for index, label in enumerate(switch.cases)])
    cases = switch.cases
    for (_, one), (low, other) in zip(order, order[1:], strict=False):
        if low <= cases[one].high:
            p.error(cases[max(one, other)].position, "duplicate case value")
            p.note(cases[min(one, other)].position, "previously used here")
    check_switch(p, switch, value)
    return switch


def _goto(p: Parser, body: Body) -> Statement:
    position = p.position
    p.advance()
    if p.accept(tok.STAR):
        p.extension(position, "ISO C forbids 'goto *expr;'")
        address = usable(p, expressions.full_expression(p))
        if address.type.kind != ty.POINTER and not is_null_pointer_constant(address):
            raise CompileError(address.position, "computed goto must be pointer type")
        body.definition.has_computed_goto = True
        return ComputedGoto(position, convert(address, p.types.void_pointer))
    jump = Goto(position, use_label(p, p.expect_identifier(), position), body.guard)
    body.definition.gotos.append(jump)
    owner = jump.label.owner
    if owner is not None and owner is not body.definition:
        jump.label.is_nonlocal = owner.calls_setjmp = True
        body.definition.reach(owner)
    return jump


def _tail_call(p: Parser, body: Body) -> Statement:
    if p.kind != kw.RETURN:
        raise CompileError(p.position, "'musttail' may only be used on a 'return' statement")
    was_pedantic, p.is_pedantic = p.is_pedantic, False  # the call's type may be `void`
    statement = _return(p, body)
    p.is_pedantic = was_pedantic
    call = None if statement.value is None else without_conversions(statement.value)
    if not isinstance(call, Call):
        p.error(statement.position, "cannot tail-call: return value must be a call")
    elif body.guard is not None:
        p.error(call.position, "cannot tail-call: a cleanup or a variable-length array is in scope")
    else:
        call.flags |= nodes.MUST_TAIL
    p.expect(tok.SEMICOLON)
    return statement


def _return_warning(p: Parser) -> str:
    """Given by default, but under -Wreturn-type's name where that is on."""
    return "return-type" if p.diagnostics.is_enabled("return-type") else ""


def _return(p: Parser, body: Body) -> Return:
    position = p.position
    function = body.definition.symbol
    type = function.type.base
    p.advance()
    if function.attributes is not None and function.has("noreturn"):
        p.warn("", position, "function declared 'noreturn' has a 'return' statement")
    if p.kind == tok.SEMICOLON:
        if type.kind != ty.VOID and p.language.standard >= 1999:
            p.violation(
                _return_warning(p),
                position,
                "'return' with no value, in function returning non-void",
            )
        elif type.kind != ty.VOID:
            p.warn(
                "return-type", position, "'return' with no value, in function returning non-void"
            )
        return Return(position, None)
    value = rvalue(p, expressions.full_expression(p))
    if type.kind != ty.VOID:
        value = assignable(p, value, type, RETURNING)
        if type.kind == ty.POINTER:
            check_returned_address(p, value)
    elif value.type.kind != ty.VOID:
        p.violation(
            _return_warning(p), value.position, "'return' with a value, in function returning void"
        )
    else:
        p.extension(position, "ISO C forbids 'return' with expression, in function returning void")
    return Return(position, value)
