"""What attributes do to types, and whether they suit what they are put on."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.attribute_table import attribute_rule
from ourocc.tree.function_attributes import CONVENTIONS, listed_in
from ourocc.tree.nodes import (
    AddressOf,
    Attribute,
    Expression,
    Name,
    find_attribute,
    joined,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import (
    BIGGEST_ALIGNMENT,
    MAX_ALIGNMENT,
    Signature,
    Type,
    aligned,
    array_of,
    function_returning,
    qualified,
    variant,
)
from ourocc.warn.attributes import misuse

_OF_INDIRECT_CALLS: Final = ("indirect_return", "nocf_check")


def checked_alignment(p: Parser, value: int, position: i64) -> i64:
    """0 if it is no alignment."""
    if value < 0 or value & (value - 1):
        p.error(position, f"requested alignment '{value}' is not a positive power of 2")
    elif value > MAX_ALIGNMENT:
        p.error(position, f"requested alignment '{value}' exceeds maximum {MAX_ALIGNMENT}")
    else:
        return value
    return 0


def requested_alignment(p: Parser, attributes: list[Attribute] | None) -> i64:
    alignment: i64 = 0
    if attributes is not None:
        for attribute in attributes:
            if attribute.name == "aligned":
                value = attribute.number(0) if attribute.arguments else BIGGEST_ALIGNMENT
                alignment = max(alignment, checked_alignment(p, value, attribute.position))
    return alignment


def suitable(
    p: Parser, attributes: list[Attribute] | None, place: str, type: Type, declared_at: i64 = 0
) -> list[Attribute] | None:
    """Those that belong in this `place` of the table. The others get a warning."""
    if attributes is None:
        return None
    function = type.base if type.kind == ty.POINTER else type
    kept: list[Attribute] = []
    for attribute in attributes:
        rule = attribute_rule(attribute.name)
        assert rule is not None
        if attribute.name == "copy":
            kept += _copied(attribute.arguments[0], place)
        elif place in rule.places or ("F" in rule.places and function.kind == ty.FUNCTION):
            problem = misuse(attribute, function) if function.kind == ty.FUNCTION else ""
            if problem:
                p.warn("attributes", declared_at or attribute.position, problem)
            elif _has_valid_arguments(p, attribute, function):
                kept.append(attribute)
        elif (
            attribute.name in ("alias", "aligned", "noinit", "persistent", "section")
            and place in "ap"
        ):
            kind = "parameters" if place == "p" else "local variables"
            p.error(
                attribute.position, f"'{attribute.name}' attribute cannot be specified for {kind}"
            )
        elif attribute.name == "scalar_storage_order" and type.is_record:
            p.error(
                attribute.position,
                "'scalar_storage_order' is supported only where a struct or union is defined",
            )
        elif attribute.name == "weak" and place == "a":
            p.error(attribute.position, "weak declaration must be public")
        elif attribute.is_standard:
            p.violation("attributes", attribute.position, f"'{attribute.name}' attribute ignored")
        elif not p.diagnostics.is_turned_off("attributes", attribute.position):
            position = declared_at or p.diagnostics.sources.outermost_use(attribute.position)
            p.warn("attributes", position, f"'{attribute.name}' attribute ignored")
    return kept or None


def _copied(source: Expression, place: str) -> list[Attribute]:
    source = source.operand if isinstance(source, AddressOf) else source
    type = source.type.base if source.type.kind == ty.POINTER else source.type
    attributes = source.symbol.attributes if isinstance(source, Name) else None
    if type.tag is not None:
        attributes = joined(attributes, type.members.attributes)
    uncopied = ("alias", "always_inline", "deprecated", "gnu_inline", "ifunc", "noinline")
    copies = []
    for attribute in attributes or []:
        rule = attribute_rule(attribute.name)
        if rule is not None and place in rule.places.lower() and attribute.name not in uncopied:
            if attribute.name not in ("tls_model", "visibility", "weak", "weakref"):
                copies.append(attribute)
    return copies


def _one_of(p: Parser, attribute: Attribute, choices: str) -> bool:
    if attribute.text(0) in choices.split():
        return True
    p.error(attribute.position, f"'{attribute.name}' argument must be one of: {choices}")
    return False


def _has_valid_arguments(p: Parser, attribute: Attribute, function: Type) -> bool:
    name, position = attribute.name, attribute.position
    if name == "interrupt":
        return _is_valid_handler(p, attribute, function)
    if name == "warn_if_not_aligned":
        p.checks_member_alignment = True
        return not attribute.arguments or checked_alignment(p, attribute.number(0), position) != 0
    if not attribute.arguments:
        return True
    if name == "aligned" and attribute.number(0) == 0:
        p.warn("attributes", position, "requested alignment '0' is not a positive power of 2")
    if name == "optimize" or name == "target" or name == "target_clones":
        return are_valid_options(p, attribute)
    if name == "visibility":
        return _one_of(p, attribute, "default hidden protected internal")
    if name == "tls_model":
        return _one_of(p, attribute, "local-exec initial-exec local-dynamic global-dynamic")
    if name == "scalar_storage_order":
        return _one_of(p, attribute, "big-endian little-endian")
    problem = ""
    if name == "access":
        if attribute.identifier not in ("none", "read_only", "read_write", "write_only"):
            problem = f"attribute 'access' invalid mode '{attribute.identifier}'"
    elif name == "cleanup":
        argument = attribute.arguments[0]
        if not isinstance(argument, Name) or argument.type.kind != ty.FUNCTION:
            problem = "cleanup argument not a function"
    elif name == "constructor" or name == "destructor":
        if not 0 <= attribute.number(0) <= 65535:
            problem = f"{name} priorities must be integers from 0 to 65535 inclusive"
        elif attribute.number(0) <= 100:
            message = f"{name} priorities from 0 to 100 are reserved for the implementation"
            p.warn("prio-ctor-dtor", position, message)
    elif name == "format" or name == "format_arg":
        problem = _problem_with_format(attribute, function.function)
    if problem:
        p.error(position, problem)
    return not problem


def _is_valid_handler(p: Parser, attribute: Attribute, function: Type) -> bool:
    kinds = [(each.kind == ty.POINTER, each.size) for each in function.function.parameters]
    pointer, word = (True, p.layout.pointer_size), (False, p.layout.pointer_size)
    if p.machine == "riscv":
        if attribute.arguments and not _one_of(p, attribute, "machine supervisor user"):
            return False
        takes, is_valid = "nothing", not kinds
    else:
        takes = "a pointer, perhaps a word,"
        is_valid = (kinds == [pointer] or kinds == [pointer, word]) and not attribute.arguments
    if is_valid and function.base.kind == ty.VOID:
        return True
    p.error(attribute.position, f"an interrupt handler takes {takes} and returns nothing")
    return False


def _problem_with_format(attribute: Attribute, signature: Signature) -> str:
    index = attribute.number(0)
    if index < 1 or (signature.is_prototype and index > len(signature.parameters)):
        return (
            f"'{attribute.name}' attribute argument value '{index}' does not refer to a parameter"
        )
    if signature.is_prototype:
        type = signature.parameters[index - 1]
        if type.kind != ty.POINTER or not (
            type.base.is_character or "String" in attribute.identifier
        ):
            return (
                f"'{attribute.name}' attribute argument value '{index}' refers to parameter "
                f"type {quoted(type)}"
            )
    if attribute.name == "format" and attribute.number(1) != 0:
        if attribute.identifier.endswith("strftime"):
            return "strftime formats cannot format arguments"
        if attribute.number(1) <= index:
            return "format string argument follows the arguments to be formatted"
        if signature.is_prototype and (
            not signature.is_variadic or attribute.number(1) != len(signature.parameters) + 1
        ):
            return "'format' attribute argument 3 does not refer to a variable argument list"
    return ""


def attributed_type(
    p: Parser, type: Type, attributes: list[Attribute] | None, is_function: bool = False
) -> Type:
    """Apply the attributes that change a declared type.

    A function's symbol keeps its attributes, so with `is_function` only its convention moves.
    """
    if attributes is None:
        return type
    for attribute in attributes:
        name = attribute.name
        if name == "vector_size":
            type = _with_innermost(p, type, attribute)
        elif name == "mode":
            type = qualified(type_of_mode(p, type, attribute), type.qualifiers)
        elif name == "may_alias":
            type = variant(type)
            type.may_alias = True
        elif not is_function or name in CONVENTIONS or name in _OF_INDIRECT_CALLS:
            rule = attribute_rule(name)
            if rule is not None and "F" in rule.places:
                type = _with_function_attribute(p, type, attribute)
    return type


def _with_function_attribute(p: Parser, type: Type, attribute: Attribute) -> Type:
    if type.kind == ty.POINTER and type.base.kind == ty.FUNCTION:
        function = _with_function_attribute(p, type.base, attribute)
        return qualified(p.types.pointer_to(function), type.qualifiers)
    if type.kind != ty.FUNCTION:
        return type
    if attribute.name in CONVENTIONS and attribute.name != "ms_abi" and p.layout.pointer_size == 8:
        return type  # 64-bit x86 has none of the 32-bit conventions
    old = type.function
    if attribute.name == p.language.usual_convention or (
        attribute.name == "cdecl" and old.is_variadic
    ):
        return type
    signature = Signature(old.parameters, old.is_prototype, old.is_variadic)
    signature.attributes = joined(old.attributes, [attribute])
    return function_returning(type.base, signature)


def _with_innermost(p: Parser, type: Type, attribute: Attribute) -> Type:
    """`vector_size` reaches through pointers, arrays and functions."""
    if type.kind == ty.POINTER:
        result = p.types.pointer_to(_with_innermost(p, type.base, attribute))
    elif type.kind == ty.ARRAY and type.size != ty.VARIABLE:
        result = array_of(_with_innermost(p, type.base, attribute), type.length)
    elif type.kind == ty.FUNCTION:
        result = function_returning(_with_innermost(p, type.base, attribute), type.function)
    else:
        result = _vector(p, type, attribute.number(0), attribute.position)
    return qualified(result, type.qualifiers)


def _vector(p: Parser, lane: Type, size: int, position: i64) -> Type:
    if (
        not lane.is_real
        or lane.kind == ty.BOOL
        or not lane.is_complete
        or lane.width < 8
        or lane.has_limbs
    ):
        raise CompileError(position, "invalid vector type for attribute 'vector_size'")
    if size <= 0 or size % int(lane.size):
        raise CompileError(position, "vector size not a positive multiple of component size")
    length = size // int(lane.size)
    if length & (length - 1):
        raise CompileError(position, f"number of vector components {length} not a power of two")
    if length > 1 << 16:
        raise CompileError(position, f"number of vector components {length} exceeds 65536")
    return p.types.vector_of(lane, length)


def type_of_mode(p: Parser, type: Type, attribute: Attribute) -> Type:
    types = p.types
    mode = attribute.identifier
    scalar = mode.removeprefix("V").lstrip("0123456789") if mode[1:2].isdigit() else mode
    word = types.size_t.size
    sizes = {"QI": 1, "HI": 2, "SI": 4, "DI": 8, "TI": 16, "byte": 1, "word": word, "pointer": word}
    sizes["unwind_word"] = sizes["libgcc_cmp_return"] = sizes["libgcc_shift_count"] = word
    reals = {"H": types.float16, "S": types.single, "D": types.double, "T": types.float128}
    reals["X" if types.long_double.width == 80 else "T"] = types.long_double
    result: Type | None = None
    if scalar in sizes and sizes[scalar] <= 2 * word:
        if type.is_integer:
            result = types.integer_of_size(sizes[scalar], type.is_unsigned)
        elif type.kind == ty.POINTER and sizes[scalar] == word:
            result = type.bare
    elif scalar[:-1] in reals and scalar[-1] in "FC":
        if type.kind == (ty.FLOAT if scalar[-1] == "F" else ty.COMPLEX):
            result = (
                reals[scalar[0]] if type.kind == ty.FLOAT else types.complex_of(reals[scalar[0]])
            )
    elif scalar[:1] == "C" and scalar[1:] in sizes and type.kind == ty.COMPLEX:
        result = types.complex_of(types.integer_of_size(sizes[scalar[1:]], type.base.is_unsigned))
    else:
        raise CompileError(attribute.position, f"machine mode '{mode}' is not supported")
    if result is None:
        raise CompileError(attribute.position, f"mode '{mode}' applied to inappropriate type")
    if scalar != mode:
        return _vector(p, result, int(mode[1 : -len(scalar)]) * result.size, attribute.position)
    return result


def attributed_typedef(p: Parser, type: Type, attributes: list[Attribute] | None) -> Type:
    """For a typedef, a type name or a pointer, where `aligned` too changes the type."""
    if attributes is None:
        return type
    type = attributed_type(p, type, attributes)
    alignment = requested_alignment(p, attributes)
    transparent = find_attribute(attributes, "transparent_union")
    if transparent is not None:
        make_transparent(p, type, transparent.position)
    return aligned(type, alignment) if alignment else type


def check_member_alignment(p: Parser, record: Type) -> None:
    """Where `warn_if_not_aligned` is on a member, or on its typedef or its struct."""
    for field in record.members.fields:
        typedef, tag = field.type.typedef, field.type.tag
        attributes = joined(field.attributes, None if typedef is None else typedef.attributes)
        attributes = joined(attributes, None if tag is None else tag.attributes)
        attribute = find_attribute(attributes, "warn_if_not_aligned")
        if attribute is None:
            continue
        wanted = attribute.number(0) if attribute.arguments else BIGGEST_ALIGNMENT
        if record.alignment < wanted:
            message = f"alignment {record.alignment} of {quoted(record)} is less than {wanted}"
            p.warn("if-not-aligned", field.position, message)
        if field.offset % wanted:
            place = f"'{field.name}' offset {field.offset} in {quoted(record)}"
            p.warn("if-not-aligned", field.position, f"{place} isn't aligned to {wanted}")


def make_transparent(p: Parser, type: Type, position: i64) -> None:
    if type.kind == ty.UNION and type.members.fields:
        first = type.members.fields[0]
        if first.type.size == type.size and first.type.kind != ty.FLOAT and not first.is_bit_field:
            # This changes what an earlier declaration means, without declaring its name again.
            p.needs_whole_unit |= type.members.defined_at < p.declaration_start
            type.members.is_transparent = True
            return
    p.warn("attributes", position, "union cannot be made transparent")


def are_valid_options(p: Parser, attribute: Attribute) -> bool:
    name, position, text = attribute.name, attribute.position, listed_in(attribute)
    if not text and name != "optimize":
        p.warn("attributes", position, f"empty string in attribute '{name}'")
    try:
        if name == "optimize":
            for option in p.options.read(text, "").unknown:
                p.warn("attributes", position, f"bad option '{option}' to attribute 'optimize'")
        elif name == "target":
            p.options.read("", text)
        elif p.machine == "x86":  # of the clones, only the default is made
            for clone in text.split(","):
                p.options.read("", clone)
    except CompileError as error:
        p.error(position, error.message)
        return False
    return True
