"""The text's words, and the fields of each kind of thing, for both the printer and the reader.

A field has a sort: one of the names below, the name of a kind, `[sort]` for a list, a tuple of
sorts, or `{sort: sort}`. A field that has the value which a new object would have is left out.
"""

from collections.abc import Callable
from typing import Final, final

from ourocc.base.function_options import FunctionOptions
from ourocc.dwarf import constants as dwarf
from ourocc.ir import details, ops, symbols
from ourocc.ir.debug import Entry, SourceBlock, SourceFunction, SourceUnit, SourceVariable
from ourocc.ir.details import AsmOperand, ForbiddenCall, InlineAsm, Member, Scope, Shape
from ourocc.ir.types import VOID

Fields = dict[str, object]  # the sort of each, by its attribute's name

FLAG: Final = "flag"
NUMBER: Final = "number"
SIZE: Final = "size"  # a number that is not negative
ALIGNMENT: Final = "alignment"  # a power of two
TEXT: Final = "text"
TYPE: Final = "type"
SYMBOL: Final = "symbol"
POSITION: Final = "position"
TRAITS: Final = "traits"
TAG: Final = "tag"  # of DWARF, as is the next
ATTRIBUTE: Final = "attribute"
ANY: Final = "any"  # a flag, a number, text, an entry, or a list or pair of those

LINKAGES: Final = ["local", "external", "weak"]
SHAPES: Final = ["scalar", "record", "union", "complex", "vector", "array"]
FLAGS: Final = {"nsw": ops.NO_SIGNED_WRAP, "quiet": ops.QUIET, "signal": ops.SIGNAL_ONLY}
OPERATIONS: Final = {name: op for op, name in enumerate(ops.NAMES) if name}
BY_OPERATION: Final = (ops.FETCH_AND_MODIFY, ops.REDUCE)  # whose number is one of those
TAGS: Final = {name[4:].lower(): n for name, n in vars(dwarf).items() if name.startswith("TAG_")}
ATTRIBUTES: Final = {name[3:].lower(): n for name, n in vars(dwarf).items() if name[:3] == "AT_"}
TRAIT_BITS: Final = {
    "noreturn": symbols.NO_RETURN,
    "returns_twice": symbols.RETURNS_TWICE,
    "const": symbols.READS_NOTHING,
    "pure": symbols.WRITES_NOTHING,
    "cold": symbols.COLD,
    "hot": symbols.HOT,
    "malloc": symbols.RETURNS_FRESH_MEMORY,
    "inline": symbols.DECLARED_INLINE,
    "always_inline": symbols.ALWAYS_INLINE,
    "noinline": symbols.NEVER_INLINE,
    "noipa": symbols.OPAQUE,
    "flatten": symbols.FLATTEN,
    "inline_only": symbols.INLINE_ONLY,
    "library": symbols.LIBRARY,
    "naked": symbols.NAKED,
    "ifunc": symbols.INDIRECT_FUNCTION,
    "noplt": symbols.NO_PLT,
    "nocf_check": symbols.UNTRACKED,
    "indirect_return": symbols.RETURNS_BY_JUMP,
    "uncounted": symbols.UNCOUNTED,
    "caught": symbols.CAUGHT,
    "musttail": symbols.MUST_TAIL,
    "has_musttail": symbols.HAS_MUST_TAIL,
    "readonly": symbols.READ_ONLY,
    "thread_local": symbols.THREAD_LOCAL,
    "common": symbols.COMMON,
    "literal": symbols.STRING_LITERAL,
    "label": symbols.CODE_LABEL,
    "used": symbols.USED,
    "weakref": symbols.WEAK_REFERENCE,
    "retain": symbols.RETAINED,
    "may_be_null": symbols.MAY_BE_NULL,
    "unsanitised": symbols.UNSANITISED,
    "only_reports": symbols.ONLY_REPORTS,
    "marks_lifetime": symbols.MARKS_LIFETIME,
    "elsewhere": symbols.ELSEWHERE,
    "shares_address": symbols.SHARES_ADDRESS,
}

MODULE: Final[Fields] = {
    "has_c_library": FLAG,
    "has_c99_library": FLAG,
    "reserved_registers": [TEXT],
    "constructors": [(SIZE, SYMBOL)],
    "destructors": [(SIZE, SYMBOL)],
    "assembly": [(TEXT, POSITION)],
    "source": "unit",
}
SYMBOLS: Final[Fields] = {
    "size": SIZE,
    "alignment": ALIGNMENT,
    "visibility": TEXT,
    "section": TEXT,
    "tls_model": TEXT,
    "alias_of": SYMBOL,
    "object_sizes": {NUMBER: ([SIZE], NUMBER)},
    "entry_count": SIZE,
    "hot_count": SIZE,
    "profile_id": SIZE,
    "position": POSITION,
}
SLOTS: Final[Fields] = {
    "name": TEXT,
    "scope": "scope",
    "line": SIZE,
    "holds_array": FLAG,
    "buffer_size": SIZE,
    "is_kept": FLAG,
    "is_guard": FLAG,
}
ACCESSES: Final[Fields] = {
    "alignment": ALIGNMENT,
    "alias_class": SIZE,
    "record": SIZE,
    "member": SIZE,
    "volatile": FLAG,
    "order": SIZE,
    "space": SIZE,
}
SIGNATURES: Final[Fields] = {"has_prototype": FLAG, "has_chain": FLAG, "convention": TEXT}
CALLS: Final[Fields] = {
    "scope": "scope",
    "traits": TRAITS,
    "forwards_variadic": FLAG,
    "forbidden": "forbidden",
    "targets": [(SIZE, SIZE)],
}
_SHORTER: Final = {"alignment": "align", "alias_class": "class", "position": "at"}


_attributes: Final[dict[int, dict[str, str]]] = {}  # by the identity of one of these tables


def attributes_by_spelling(fields: Fields) -> dict[str, str]:
    found = _attributes.get(id(fields))
    if found is None:
        found = _attributes[id(fields)] = {
            _SHORTER.get(name) or name.removeprefix("is_").removeprefix("has_"): name
            for name in fields
        }
    return found


def option_values(options: FunctionOptions) -> dict[str, object]:
    state: dict[str, object] = {"named_features": options.named_features}
    for part in (options.settings, options.language):
        state.update(part.__getstate__())  # type: ignore[call-overload]
    return state


@final
class Kind:
    """One that is shared is written once, as `!3 = kind ...`; any other in braces, where it is."""

    def __init__(self, new: Callable[[], object], is_shared: bool, fields: Fields) -> None:
        self.new = new
        self.is_shared = is_shared
        self.fields = fields
        self.blank = new()


KINDS: Final = {
    "shape": Kind(
        lambda: Shape(details.SCALAR, VOID, 0, 1),
        True,
        {
            "type": TYPE,
            "size": SIZE,
            "alignment": ALIGNMENT,
            "extension": SIZE,
            "is_pointer": FLAG,
            "members": ["member"],
            "element": "shape",
            "length": NUMBER,
            "member_alignment": ALIGNMENT,
            "has_aligned_leaf": FLAG,
            "is_padding": FLAG,
            "essence": "shape",
        },
    ),
    "member": Kind(
        lambda: Member(details.NO_RESULT, 0),
        False,
        {"offset": SIZE, "shape": "shape", "bit_offset": SIZE, "width": NUMBER},
    ),
    "scope": Kind(lambda: Scope(None), True, {"parent": "scope"}),
    "forbidden": Kind(lambda: ForbiddenCall(False, ""), False, {"is_error": FLAG, "message": TEXT}),
    "asm": Kind(
        lambda: InlineAsm("", [], []),
        False,
        {
            "template": TEXT,
            "operands": ["operand"],
            "clobbers": [TEXT],
            "is_volatile": FLAG,
            "is_basic": FLAG,
            "labels": [TEXT],
            "destinations": [SIZE],
        },
    ),
    "operand": Kind(
        lambda: AsmOperand("", VOID, False),
        False,
        {
            "constraint": TEXT,
            "type": TYPE,
            "is_output": FLAG,
            "is_read": FLAG,
            "is_early_clobber": FLAG,
            "in_memory": FLAG,
            "space": SIZE,
            "name": TEXT,
            "register": TEXT,
            "is_upper_half": FLAG,
        },
    ),
    "unit": Kind(
        lambda: SourceUnit(Entry(0)),
        True,
        {"entry": "entry", "variables": ["variable"], "macros": [(SIZE, SIZE, TEXT)]},
    ),
    "entry": Kind(
        lambda: Entry(0),
        True,
        {
            "tag": TAG,
            "attributes": [(ATTRIBUTE, ANY)],
            "children": ["entry"],
            "offset": SIZE,
            "position": POSITION,
        },
    ),
    "variable": Kind(
        lambda: SourceVariable(Entry(0)),
        True,
        {
            "entry": "entry",
            "static": SYMBOL,
            "indirections": SIZE,
            "is_length": FLAG,
            "whole": "variable",
            "whole_size": SIZE,
            "offset": SIZE,
            "size": SIZE,
        },
    ),
    "block": Kind(
        lambda: SourceBlock(0, 0),
        True,
        {"start": POSITION, "end": POSITION, "variables": ["variable"], "children": ["block"]},
    ),
    "source": Kind(
        lambda: SourceFunction(Entry(0), SourceBlock(0, 0)),
        True,
        {"entry": "entry", "body": "block", "is_inlined": FLAG},
    ),
}
