"""Builtins with a grammar or typing of their own."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.accessors import find_member
from ourocc.check.atomics import atomic_builtin, require_count
from ourocc.check.builtin_calls import intrinsic
from ourocc.check.calls import call
from ourocc.check.conversions import (
    assignable,
    convert,
    promoted_type_of,
    require_integer,
    rvalue,
    take_address,
    usable,
)
from ourocc.check.labels import current_body
from ourocc.check.operators import after, conditional, integer, name_of, operate, saved, size_of
from ourocc.context.state import Parser, begins_type_name
from ourocc.parse import attribute_syntax, declarators, expressions
from ourocc.parse.literals import string_of
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import exact
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import zero_of
from ourocc.tree.builtin_table import Builtin
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.constants import fold, fold_integer
from ourocc.tree.nodes import (
    AddressConstant,
    AddressOf,
    Assignment,
    Attribute,
    Binary,
    Call,
    Conditional,
    Conversion,
    Expression,
    IntegerConstant,
    Intrinsic,
    Lane,
    Member,
    Name,
    StringLiteral,
    joined,
)
from ourocc.tree.processor_names import FEATURES, VENDORS
from ourocc.tree.promotions import argument_type, common_type
from ourocc.tree.queries import bit_field_of, has_side_effects, is_lvalue
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, fits, qualified


def special_form(p: Parser, builtin: Builtin, spelling: str, position: i64) -> Expression:
    name = builtin.name
    if p.kind != tok.LPAREN:
        raise CompileError(position, f"built-in function '{spelling}' must be directly called")
    if name in (
        "choose_expr",
        "convertvector",
        "has_attribute",
        "offsetof",
        "types_compatible_p",
        "va_arg",
    ):
        p.advance()
        p.descend()
        node = _with_own_grammar(p, name, position)
        p.nesting -= 1
        p.expect(tok.RPAREN)
        return node
    is_unevaluated = name in ("classify_type", "constant_p")
    p.unevaluated += is_unevaluated
    arguments = expressions.arguments(p)
    p.unevaluated -= is_unevaluated
    if name.startswith("__"):
        return atomic_builtin(p, name, [usable(p, argument) for argument in arguments], position)
    if name.startswith("va_") or name == "c23_va_start":
        return _variadic(p, name, arguments, position)
    arguments = [rvalue(p, argument) for argument in arguments]
    if name.startswith("is") or name in ("signbit", "fpclassify"):
        return _classification(p, name, arguments, position)
    if "_overflow" in name:
        return _checked_arithmetic(p, name, arguments, position)
    if name.startswith("shuffle"):
        return (
            _shuffle(p, arguments, position)
            if name == "shuffle"
            else _shuffle_vector(p, arguments, position)
        )
    if name == "tgmath":
        return _type_generic(p, arguments, position)
    return _miscellaneous(p, name, arguments, position)


def _with_own_grammar(p: Parser, name: str, position: i64) -> Expression:
    if name == "offsetof":
        return _offset_of(p, position)
    if name == "has_attribute":
        return _has_attribute(p, position)
    if name == "types_compatible_p":
        first = declarators.type_name(p).type
        p.expect(tok.COMMA)
        return integer(
            p, int(compatible_unqualified(first, declarators.type_name(p).type)), position
        )
    if name == "choose_expr":
        is_first = expressions.integer_constant(p, "first argument to '__builtin_choose_expr'") != 0
        choices = []
        for is_chosen in (is_first, not is_first):
            p.expect(tok.COMMA)
            p.unevaluated += not is_chosen
            choices.append(expressions.assignment_expression(p))
            p.unevaluated -= not is_chosen
        return choices[0 if is_first else 1]
    operand = expressions.assignment_expression(p)
    p.expect(tok.COMMA)
    written = declarators.type_name(p)
    type = written.type.bare
    if name == "convertvector":
        if (
            operand.type.kind != ty.VECTOR
            or type.kind != ty.VECTOR
            or type.length != operand.type.length
        ):
            raise CompileError(
                position,
                "'__builtin_convertvector' needs two vectors with the same number of elements",
            )
        if fold(operand) is None:
            return Intrinsic(type, position, name, [operand])
        return _lane_by_lane(p, type, [operand], list(range(int(type.length))))
    if not type.is_complete:
        raise CompileError(
            position, f"second argument to 'va_arg' is of incomplete type {quoted(type)}"
        )
    passed = argument_type(p.types, type)
    node: Expression = Intrinsic(passed, position, "va_arg", [_list_address(p, operand, "va_arg")])
    if passed.size != type.size:
        p.warn(
            "",
            p.diagnostics.sources.outermost_use(position),
            f"{quoted(type)} is promoted to {quoted(passed)} when passed through '...'",
        )
    return after(written.sizes, convert(node, type))


def _offset_of(p: Parser, position: i64) -> Expression:
    written = declarators.type_name(p)
    type, size_t = written.type, p.types.size_t
    p.expect(tok.COMMA)
    offset: Expression = IntegerConstant(size_t, position, 0)
    while True:
        where = p.position
        name = p.expect_identifier().text
        while name:
            field = find_member(p, type, name, where)
            if field.is_bit_field:
                raise CompileError(
                    where, f"attempt to take address of bit-field structure member '{name}'"
                )
            offset = operate(
                p, tok.PLUS, size_t, offset, IntegerConstant(size_t, where, field.offset), where
            )
            if field.offset_variable is not None:
                offset = Binary(
                    size_t, where, tok.PLUS, offset, name_of(p, field.offset_variable, where)
                )
            type = field.type
            name = "" if field.name else name
        while p.accept(tok.LBRACKET):
            index = usable(p, expressions.expression(p))
            p.expect(tok.RBRACKET)
            if type.kind != ty.ARRAY or not index.type.is_integer:
                raise CompileError(where, "cannot apply 'offsetof' to a non constant address")
            type = type.base
            distance = operate(
                p, tok.STAR, size_t, convert(index, size_t), size_of(p, type, where), where
            )
            offset = operate(p, tok.PLUS, size_t, offset, distance, where)
        if type.kind == ty.ARRAY and p.accept(tok.ARROW):
            type = type.base
        elif not p.accept(tok.DOT):
            return after(written.sizes, offset)


def _has_attribute(p: Parser, position: i64) -> Expression:
    attributes: list[Attribute] | None = None
    p.unevaluated += 1
    if begins_type_name(p.word):
        type = declarators.type_name(p).type
    else:
        node = expressions.assignment_expression(p)
        type = node.type
        attributes = (
            node.symbol.attributes
            if isinstance(node, Name)
            else node.field.attributes
            if isinstance(node, Member)
            else None
        )
    p.unevaluated -= 1
    p.expect(tok.COMMA)
    wanted = attribute_syntax.bare_attribute(p)
    attributes = joined(attributes, None if type.tag is None else type.members.attributes)
    attributes = joined(attributes, None if type.typedef is None else type.typedef.attributes)
    attributes = joined(attributes, None if type.signature is None else type.signature.attributes)
    for attribute in attributes or []:
        if (
            wanted is not None
            and attribute.name == wanted.name
            and wanted.identifier in ("", attribute.identifier)
        ):
            if not wanted.arguments or _argument_values(wanted) == _argument_values(attribute):
                return integer(p, 1, position)
    return integer(p, 0, position)


def _argument_values(attribute: Attribute) -> list[object]:
    return [
        a.data if isinstance(a, StringLiteral) else fold_integer(a) for a in attribute.arguments
    ]


def _list_address(p: Parser, node: Expression, name: str) -> Expression:
    va_list = p.types.va_list
    if va_list.kind == ty.ARRAY:
        node = rvalue(p, node)
        if node.type.kind == ty.POINTER and node.type.base.plain is va_list.base:
            return node
    elif compatible_unqualified(node.type, va_list) and is_lvalue(node):
        return take_address(p, node, p.types.pointer_to(va_list), node.position)
    raise CompileError(node.position, f"first argument to '{name}' not of type 'va_list'")


def _variadic(p: Parser, name: str, arguments: list[Expression], position: i64) -> Expression:
    is_start = name.endswith("va_start")
    least = 1 if name == "va_end" or (is_start and p.language.standard >= 2023) else 2
    require_count(name, arguments, least, 1 if name == "va_end" else 2, position)
    addresses = [
        _list_address(p, node, name) for node in arguments[: 2 if name == "va_copy" else 1]
    ]
    if is_start:
        function = current_body(p, "'va_start'", position).definition
        if not function.symbol.type.function.is_variadic:
            raise CompileError(position, "'va_start' used in function with fixed arguments")
        last, use = arguments[-1], p.diagnostics.sources.outermost_use(position)
        if p.language.standard < 2023 and not (
            isinstance(last, Name) and last.symbol in function.parameters[-1:]
        ):
            p.warn("varargs", use, "second parameter of 'va_start' not last named argument")
        elif isinstance(last, Name) and last.symbol.is_register:
            p.warn("varargs", use, "second parameter of 'va_start' is declared 'register'")
    if name == "va_end":
        return convert(addresses[0], p.types.void)
    return Intrinsic(p.types.void, position, "va_start" if is_start else name, addresses)


def _classification(p: Parser, name: str, arguments: list[Expression], position: i64) -> Expression:
    count = (
        6 if name == "fpclassify" else 2 if name.startswith(("isgreater", "isless", "isun")) else 1
    )
    require_count(name, arguments, count, count, position)
    operands = arguments[-1:] if count == 6 else arguments
    if not all(o.type.is_real for o in operands) or not any(
        o.type.kind == ty.FLOAT for o in operands
    ):
        raise CompileError(
            position, f"non-floating-point argument in call to function '__builtin_{name}'"
        )
    type = common_type(p.types, promoted_type_of(p, operands[0]), promoted_type_of(p, operands[-1]))
    whole = p.types.integer
    if count < 6:
        return intrinsic(name, whole, [convert(operand, type) for operand in operands], position)
    setup: list[Expression] = []
    value = saved(p, fold(operands[0]) or operands[0], setup)
    results = [
        integer(p, require_integer(p, a, "argument of '__builtin_fpclassify'"), position)
        for a in arguments[:5]
    ]
    is_zero = Binary(whole, position, tok.EQUAL, value, zero_of(type, position))
    node = conditional(p, fold(is_zero) or is_zero, results[4], results[3], position)
    for index, test in ((2, "isnormal"), (1, "isinf"), (0, "isnan")):
        node = conditional(
            p, intrinsic(test, whole, [value], position), results[index], node, position
        )
    return after(setup, node)


def _checked_arithmetic(
    p: Parser, name: str, arguments: list[Expression], position: i64
) -> Expression:
    require_count(name, arguments, 3, 3, position)
    left, right, result = arguments
    is_test = name.endswith("_p")
    type = result.type.base if result.type.kind == ty.POINTER and not is_test else result.type
    if not left.type.is_integer or not right.type.is_integer:
        raise CompileError(
            position, f"argument in call to function '__builtin_{name}' does not have integral type"
        )
    if type.kind != ty.INTEGER or (
        not is_test and (type is result.type or type.qualifiers & (ty.CONST | ty.ATOMIC))
    ):
        kind = "an integer" if is_test else "a pointer to a modifiable integer"
        raise CompileError(
            result.position, f"argument 3 in call to function '__builtin_{name}' is not {kind}"
        )
    if not is_test and fold_integer(result) == 0 and not p.unevaluated:
        p.warn("nonnull", position, "argument 3 null where non-null expected")
    field = bit_field_of(result) if is_test else None
    if field is not None and field.width < type.width:
        type = p.types.odd_integer(field.width, type.is_unsigned, ty.BIT_FIELD_RANK)
        arguments[2] = convert(result, type)
    x, y = (fold_integer(left), fold_integer(right)) if is_test else (None, None)
    if x is not None and y is not None and not has_side_effects(result):
        operator = tok.PLUS if name[0] == "a" else tok.MINUS if name[0] == "s" else tok.STAR
        is_lost = not fits(exact(operator, x, y) or 0, type)
        return IntegerConstant(p.types.boolean, position, int(is_lost))
    return Intrinsic(p.types.boolean, position, name, arguments)


def _lane_by_lane(
    p: Parser, type: Type, sources: list[Expression], indices: list[int]
) -> Expression:
    """A vector of lanes picked from `sources`, laid end to end, and converted."""
    setup: list[Expression] = []
    sources = [fold(source) or saved(p, source, setup) for source in sources]
    lanes: list[Expression] = []
    for index in indices:
        source = sources[0] if index < sources[0].type.length else sources[-1]
        index -= 0 if index < sources[0].type.length else sources[0].type.length
        place = IntegerConstant(p.types.ptrdiff_t, source.position, max(index, 0))
        lanes.append(convert(Lane(source.type.base, source.position, source, place), type.base))
    return after(setup, Intrinsic(type, sources[0].position, "vector", lanes))


def _shuffle(p: Parser, arguments: list[Expression], position: i64) -> Expression:
    require_count("shuffle", arguments, 2, 3, position)
    type, mask = arguments[0].type.bare, arguments[-1].type
    if mask.kind != ty.VECTOR or not mask.base.is_integer:
        raise CompileError(position, "'__builtin_shuffle' last argument must be an integer vector")
    if type.kind != ty.VECTOR or not compatible_unqualified(type, arguments[-2].type):
        raise CompileError(
            position, "'__builtin_shuffle' argument vectors must be of the same type"
        )
    if type.length != mask.length or type.size != mask.size:
        raise CompileError(
            position, "'__builtin_shuffle' mask must have the shape of the argument vectors"
        )
    return Intrinsic(type, position, "shuffle", arguments)


def _shuffle_vector(p: Parser, arguments: list[Expression], position: i64) -> Expression:
    require_count("shufflevector", arguments, 3, 1 << 16, position)
    first, second = arguments[0].type, arguments[1].type
    if first.kind != ty.VECTOR or second.kind != ty.VECTOR or first.base is not second.base:
        raise CompileError(
            position, "'__builtin_shufflevector' needs vectors with the same element type"
        )
    indices = [require_integer(p, node, "element index") for node in arguments[2:]]
    if len(indices) & (len(indices) - 1):
        raise CompileError(
            position,
            "'__builtin_shufflevector' must specify a result with a power of two number of "
            "elements",
        )
    if min(indices) < -1 or max(indices) >= int(first.length + second.length):
        raise CompileError(position, "invalid element index to '__builtin_shufflevector'")
    return _lane_by_lane(p, p.types.vector_of(first.base, len(indices)), arguments[:2], indices)


def _real_type(p: Parser, type: Type) -> Type:
    real = type.base if type.kind == ty.COMPLEX else type
    return real.plain if real.kind == ty.FLOAT else p.types.double


def _type_generic(p: Parser, arguments: list[Expression], position: i64) -> Expression:
    """The functions come first, then the arguments to call the one that suits them with."""
    signatures = [a.type.base.signature for a in arguments if a.type.kind == ty.POINTER]
    count = len(signatures[0].parameters) if signatures and signatures[0] is not None else 0
    candidates, operands = arguments[: len(arguments) - count], arguments[len(arguments) - count :]
    types = [node.type.base for node in candidates]
    if (
        count == 0
        or len(types) < 2
        or any(t.kind != ty.FUNCTION or len(t.function.parameters) != count for t in types)
    ):
        raise CompileError(position, "invalid arguments to '__builtin_tgmath'")
    varying = [
        i
        for i in range(count)
        if any(
            t.function.parameters[i].plain is not types[0].function.parameters[i].plain
            for t in types
        )
    ]
    if not varying or not all(operands[index].type.is_arithmetic for index in varying):
        raise CompileError(position, "invalid type-generic arguments to '__builtin_tgmath'")
    # Where every function narrows to one _FloatN type, an integer counts as a _Float64.
    result = types[0].base.plain
    is_interchange = result.kind == ty.FLOAT and result not in (
        p.types.float_of_suffix("f"),
        p.types.double,
        p.types.long_double,
    )
    is_narrowing = all(t.base.plain is result for t in types)
    whole = p.types.float_of_suffix("f64") if is_interchange and is_narrowing else None
    given = [operands[index].type for index in varying]
    reals = [whole if whole and type.is_integer else _real_type(p, type) for type in given]
    wanted = reals[0]
    for real in reals:
        wanted = common_type(p.types, wanted, real)
    offered = [type.function.parameters[varying[0]] for type in types]
    is_complex = any(operands[i].type.kind == ty.COMPLEX for i in varying) or all(
        t.kind == ty.COMPLEX for t in offered
    )
    suited = [i for i, t in enumerate(offered) if (t.kind == ty.COMPLEX) == is_complex]
    exact_matches = [i for i in suited if _real_type(p, offered[i]) is wanted]
    # The narrowing functions all return one type, and take any argument that loses nothing.
    wider = [i for i in suited if _real_type(p, offered[i]).width >= wanted.width]
    if not exact_matches and not (wider and is_narrowing):
        raise CompileError(position, "no matching function for type-generic call")
    chosen = candidates[(exact_matches or wider)[0]]
    return call(p, chosen.operand if isinstance(chosen, AddressOf) else chosen, operands, position)


def _type_class(type: Type) -> int:
    """The numbers of GCC's `__builtin_classify_type`."""
    classes = {
        ty.VOID: 0,
        ty.POINTER: 5,
        ty.NULLPTR: 5,
        ty.FLOAT: 8,
        ty.COMPLEX: 9,
        ty.STRUCT: 12,
        ty.UNION: 13,
    }
    return 1 if type.is_integer else classes.get(type.kind, -1)


def _constant_test(p: Parser, node: Expression, position: i64) -> Expression:
    constant = fold(node)
    if isinstance(constant, AddressConstant):
        return integer(
            p, int(isinstance(constant.base, StringLiteral) and constant.offset == 0), position
        )
    # As in GCC, a pointer counts only as a literal. Programs keep a static cache for each such use.
    is_open = p.body is not None and node.type.is_real
    if constant is not None or not is_open or has_side_effects(node):
        return integer(p, int(constant is not None), position)
    if _forced_value(node, 4) is not None:
        return integer(p, 1, position)
    return Intrinsic(p.types.integer, position, "constant_p", [node])


def _forced_value(node: Expression, depth: int) -> int | None:
    """What one operand settles alone, as in `x && 0`. GCC sees that without optimising."""
    value = fold_integer(node) if node.type.is_integer else None
    if value is not None or depth == 0 or not node.type.is_integer:
        return value
    if isinstance(node, Conditional):
        test = _forced_value(node.condition, depth - 1)
        return (
            None
            if test is None
            else _forced_value(node.then if test else node.otherwise, depth - 1)
        )
    if isinstance(node, Binary):
        sides = [_forced_value(side, depth - 1) for side in (node.left, node.right)]
        if node.operator in (tok.AND_AND, tok.AMPERSAND, tok.STAR) and 0 in sides:
            return 0
        if node.operator == tok.OR_OR and any(sides):
            return 1
    return None


def _processor_query(p: Parser, name: str, argument: Expression, position: i64) -> Expression:
    while isinstance(argument, (AddressOf, Conversion)):
        argument = argument.operand
    if not isinstance(argument, StringLiteral):
        raise CompileError(position, f"the argument of '__builtin_{name}' must be a string literal")
    known = (VENDORS if name == "cpu_is" else FEATURES).split()
    text = argument.text()
    if text == "-" or text not in known:
        raise CompileError(position, f"'__builtin_{name}' with \"{text}\" is not supported")
    return Intrinsic(p.types.integer, position, name, [integer(p, known.index(text), position)])


def _miscellaneous(p: Parser, name: str, arguments: list[Expression], position: i64) -> Expression:
    types = p.types
    if name.isupper():
        require_count(name, arguments, 0, 0, position)
        location, function = p.diagnostics.sources.locate(position), p.function()
        if name == "LINE":
            return integer(p, location.line, position)
        text = location.path if name == "FILE" else "" if function is None else function.symbol.name
        return AddressOf(
            types.pointer_to(qualified(types.char, ty.CONST)),
            position,
            string_of(p, text, position),
        )
    least = 2 if name in ("assume_aligned", "call_with_static_chain", "complex") else 1
    require_count(name, arguments, least, least + (name == "assume_aligned"), position)
    first, last = arguments[0], arguments[-1]
    if name == "constant_p":
        answer = _constant_test(p, first, position)
        answer.flags |= nodes.CONSTANT_TEST
        return answer
    if name.startswith("cpu_"):
        return _processor_query(p, name, first, position)
    if name == "classify_type":
        return integer(p, _type_class(first.type), position)
    if name == "complex":
        p.extension(position, "ISO C90 does not support complex types", 1999)
        if first.type.kind != ty.FLOAT or first.type.plain is not last.type.plain:
            raise CompileError(
                position, "'__builtin_complex' needs two operands of one real floating type"
            )
        return Binary(types.complex_of(first.type), position, nodes.MAKE_COMPLEX, first, last)
    if name == "call_with_static_chain":
        if not isinstance(first, Call) or last.type.kind != ty.POINTER:
            raise CompileError(
                position, "'__builtin_call_with_static_chain' needs a call and a pointer"
            )
        first.chain = last
        return first
    if name == "clear_padding":
        target = first.type.base
        if (
            first.type.kind != ty.POINTER
            or not target.is_complete
            or target.size < 0
            or target.qualifiers & (ty.CONST | ty.ATOMIC)
        ):
            raise CompileError(
                position,
                "'__builtin_clear_padding' needs a pointer to a modifiable object of constant size",
            )
        return Intrinsic(types.void, position, name, arguments)
    if name == "assume_aligned":
        pointer = assignable(p, first, types.pointer_to(qualified(types.void, ty.CONST)), 1, name)
        first = after(
            [a for a in arguments[1:] if has_side_effects(a)], convert(pointer, types.void_pointer)
        )
    elif first.type.kind == ty.FLOAT or first.type.base.kind == ty.FLOAT:
        if first.type.kind != ty.POINTER and p.body is not None and p.language.may_reassociate():
            type = qualified(first.type.bare, ty.VOLATILE)  # which no pass sees through
            barrier = Name(type, position, p.temporary(type, position))
            first = after([Assignment(position, barrier, first)], rvalue(p, barrier))
    return Conversion(first.type.bare, position, first)
