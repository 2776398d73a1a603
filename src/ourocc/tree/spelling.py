"""Types as diagnostics spell them."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.tree import types as ty
from ourocc.tree.types import Type

_QUALIFIERS: Final = ("const", "volatile", "restrict", "_Atomic", "__seg_fs", "__seg_gs")


def spell_qualifiers(qualifiers: i64) -> str:
    return " ".join([name for bit, name in enumerate(_QUALIFIERS) if qualifiers >> bit & 1])


def tag_keyword(kind: i64) -> str:
    return "struct" if kind == ty.STRUCT else "union" if kind == ty.UNION else "enum"


def _spell(type: Type, keeps_typedefs: bool) -> str:
    inner = ""
    while True:
        qualifiers = type.qualifiers
        if keeps_typedefs and type.typedef is not None:
            name = type.typedef.name
            qualifiers &= ~type.typedef.type.qualifiers
            break
        if type.kind == ty.POINTER:
            if qualifiers:
                inner = f" {spell_qualifiers(qualifiers)} {inner}".rstrip()
            inner = "*" + inner
            if type.base.kind >= ty.ARRAY and not (keeps_typedefs and type.base.typedef):
                inner = f"({inner})"
        elif type.kind == ty.ARRAY:
            length = (
                "" if type.length == ty.UNKNOWN else "*" if type.length < 0 else str(type.length)
            )
            inner += f"[{length}]"
        elif type.kind == ty.FUNCTION:
            signature = type.function
            parts = [_spell(parameter, keeps_typedefs) for parameter in signature.parameters]
            if signature.is_variadic:
                parts.append("...")
            inner += f"({', '.join(parts) or ('void' if signature.is_prototype else '')})"
        else:
            name = type.name
            if type.kind == ty.VECTOR:
                name = f"__vector({type.length}) {_spell(type.base, keeps_typedefs)}"
            elif type.tag is not None:
                name = f"{tag_keyword(type.kind)} {type.tag.name or '<anonymous>'}"
            break
        type = type.base
    if qualifiers:
        name = f"{spell_qualifiers(qualifiers)} {name}"
    return f"{name} {inner}" if inner.startswith(("*", "(*")) else name + inner


def without_typedefs(type: Type) -> str:
    return _spell(type, False)


def quoted(type: Type) -> str:
    """The type in quotes, and what its typedefs stand for."""
    written = _spell(type, True)
    meant = _spell(type, False)
    if written == meant or "<anonymous>" in meant:
        return f"'{written}'"
    return f"'{written}' {{aka '{meant}'}}"
