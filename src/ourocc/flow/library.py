"""What the C library's functions do with their arguments."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.tree import types as ty
from ourocc.tree.nodes import Attribute, Call, joined

UNREAD: Final = 0
MAY_READ: Final = 1
READS: Final = 2

# A letter for each argument:
#   w  memory that is written         s  a string that is read       n  the count of bytes
#   r  n bytes that are read          b  one of which at most n are  o  the size of w's object
#   f  a format for printing          v  its arguments, as a va_list
#   p  another pointer that must not be null                         .  anything else
_ROLES: Final = {
    "__memcpy_chk": "wrno",
    "__memmove_chk": "wrno",
    "__mempcpy_chk": "wrno",
    "__memset_chk": "w.no",
    "__fprintf_chk": "p.f",
    "__printf_chk": ".f",
    "__snprintf_chk": "wn.of",
    "__sprintf_chk": "w.of",
    "__stpcpy_chk": "wso",
    "__stpncpy_chk": "wbno",
    "__strcat_chk": "wso",
    "__strcpy_chk": "wso",
    "__strncat_chk": "wbno",
    "__strncpy_chk": "wbno",
    "__vfprintf_chk": "p.fv",
    "__vprintf_chk": ".fv",
    "__vsnprintf_chk": "wn.ofv",
    "__vsprintf_chk": "w.ofv",
    "bcmp": "rrn",
    "bcopy": "rwn",
    "bzero": "wn",
    "fprintf": "pf",
    "fprintf_unlocked": "pf",
    "fputs": "sp",
    "fputs_unlocked": "sp",
    "index": "s.",
    "memchr": "b.n",
    "memcmp": "rrn",
    "memcpy": "wrn",
    "memmove": "wrn",
    "mempcpy": "wrn",
    "memset": "w.n",
    "printf": "f",
    "printf_unlocked": "f",
    "puts": "s",
    "puts_unlocked": "s",
    "rindex": "s.",
    "snprintf": "wnf",
    "sprintf": "wf",
    "stpcpy": "ws",
    "stpncpy": "wbn",
    "strcasecmp": "ss",
    "strcat": "ws",
    "strchr": "s.",
    "strcmp": "ss",
    "strcpy": "ws",
    "strcspn": "ss",
    "strdup": "s",
    "strlen": "s",
    "strncasecmp": "bbn",
    "strncat": "wbn",
    "strncmp": "bbn",
    "strncpy": "wbn",
    "strndup": "bn",
    "strnlen": "bn",
    "strpbrk": "ss",
    "strrchr": "s.",
    "strspn": "ss",
    "strstr": "ss",
    "vfprintf": "pfv",
    "vprintf": "fv",
    "vsnprintf": "wnfv",
    "vsprintf": "wfv",
}


def builtin_of(call: Call) -> str:
    """Its name in the library, even where a header has wrapped it; or ""."""
    symbol = call.function()
    return "" if symbol is None else symbol.builtin


def plain_name(call: Call) -> str:
    """The same, for a checking function too."""
    name = builtin_of(call)
    return name[2:-4] if name.endswith("_chk") else name


def roles_of(call: Call) -> str:
    """The letters above, or "" if the function is not listed or the arguments do not suit it."""
    roles, arguments = _ROLES.get(builtin_of(call), ""), call.arguments
    if len(arguments) < len(roles) or call.type.is_aggregate:
        return ""
    for index, role in enumerate(roles):
        type = arguments[index].type
        if role in "no" and not type.is_integer:
            return ""
        if role in "wrsbf" and type.kind != ty.POINTER:
            return ""
    return roles


def attributes_of(call: Call, name: str) -> list[Attribute]:
    symbol = call.function()
    own = None if symbol is None else symbol.attributes
    attributes = joined(own, call.callee.type.base.function.attributes)
    return [] if attributes is None else [each for each in attributes if each.name == name]


def reading_of(call: Call, index: i64) -> i64:
    """How sure it is that the callee reads what an argument points to, before it writes there."""
    for attribute in attributes_of(call, "access"):
        if attribute.arguments and attribute.number(0) == int(index) + 1:
            if attribute.identifier == "read_write":
                return MAY_READ
            return READS if attribute.identifier == "read_only" else UNREAD
    roles = roles_of(call)
    if index < len(roles):
        is_appended_to = roles[index] == "w" and plain_name(call).endswith("cat")
        return READS if roles[index] in "rsbf" or is_appended_to else UNREAD
    parameters = call.callee.type.base.function.parameters
    if index >= len(parameters) or parameters[index].kind != ty.POINTER or builtin_of(call):
        return UNREAD
    pointee = parameters[index].base
    # A pointer to anything is as often a key as a thing to be read.
    return MAY_READ if pointee.qualifiers & ty.CONST and pointee.kind != ty.VOID else UNREAD
