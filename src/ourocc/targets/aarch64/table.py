"""A64's instruction table: the variations and register classes that its rows use."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.targets.aarch64 import forms
from ourocc.targets.aarch64.keywords import keyword_set
from ourocc.targets.aarch64.registers import ELEMENT, LETTER_OF, LIST, SIZE_OF, SP, V0
from ourocc.targets.aarch64.relocations import fields
from ourocc.targets.aarch64.rows import ROWS
from ourocc.targets.aarch64.vector_rows import VECTOR_ROWS
from ourocc.targets.risc.forms import Form, RegisterForm
from ourocc.targets.risc.table import Table

Variations = list[tuple[dict[str, str], int]]

# The letters that each fills in, and then their values and the bits to flip.
_VARIATIONS: Final = {
    "R": "R N T E, w 32 4 4000 0, x 64 5 6000 80000000",
    "Rn": "R N T, w 32 4 0, x 64 5 80400000",
    "F": "F, s 0, d 400000, h c00000",
    "A": "R, w 0, x 40000000",
    "Ap": "R, w 0, x 40000000",
    "across": "R F, w s 0, x d 80400000",
    "convert": "D F, d s 8000, h s 18000, s d 400000, h d 418000, s h c00000, d h c08000",
    "literal": "R, w 0, x 40000000, s 4000000, d 44000000, q 84000000",
    "prefetch": "P, prefetch@0 0, u(4:0@0) 0",
    "tables": "V C, 16b 1 40000000, 16b 2 40002000, 16b 3 40004000, 16b 4 40006000,"
    " 8b 1 0, 8b 2 2000, 8b 3 4000, 8b 4 6000",
    "word": "R S, x 8 0, w 4 40000000",
    "floats": "R S, d 8 4000000, s 4 44000000, q 16 c4800000, h 2 84000000, b 1 c4000000",
    "pair": "R O, x 9:3 80000000, w 8:2 0, d 9:3 44000000, s 8:2 4000000, q 10:4 84000000",
}
_BY_ELEMENT: Final = ["", ".low@16:u(1:0@20,2@11)", ".s@16:u(0@21,1@11)", ".d@16:u(0@11)"]
_IN_MEMORY: Final = ["u(2:0@10,3@30)", "u(1:0@11,2@30)", "u(0@12,1@30)", "u(0@30)"]


def _listed(name: str) -> Variations:
    heading, *rows = [part.split() for part in _VARIATIONS[name].split(",")]
    return [(dict(zip(heading, row, strict=False)), int(row[-1], 16)) for row in rows]


def _accesses(name: str, opcode: int) -> Variations:
    """L, Li (integers only) and P (pairs). The opcode tells the size, and the direction."""
    size, is_signed = str(1 << (opcode >> 30)), opcode >> 23 & 1
    variations: Variations
    if name == "P":
        variations = [({"R": "x", "O": "8:2"}, 0)] if opcode >> 30 else _listed("pair")
    elif is_signed:
        variations = [({"R": "x", "S": size}, 0), ({"R": "w", "S": size}, 1 << 22)]
        variations = variations[: 1 if size == "4" else 2]
    elif size == "8":
        variations = _listed("word") + (_listed("floats") if name == "L" else [])
    else:
        variations = [({"R": "w", "S": size}, 0)]
    is_load = opcode >> 22 & (1 if name == "P" else 3)
    return [({**names, "D": "=" if is_load else ""}, bits) for names, bits in variations]


def _vectors(name: str, opcode: int) -> Variations:
    """`place.lanes.widths`: where the lanes' size goes, their letters, and which widths of
    vector there are: both but for `1d`, `all`, the `half` that the opcode has, those with `many`
    lanes, or a `scalar`.
    """
    place, letters, widths = [*name.split("."), ""][:3]
    variations: Variations = []
    for letter in letters:
        log = "bhsd".index(letter)
        lane = 1 << log
        wider = LETTER_OF[2 * lane]
        bits = {
            "copy": lane << 16,
            "float": (log & 1) << 22,
            "lane": [0, 0x4000, 0x8000, 0x8400][log],
            "list": log << 10,
            "narrow": log >> 1 << 22,
            "none": 0,
            "shift": lane << 19,
            "size": log << 22,
        }[place]
        has_both = widths not in ("half", "scalar")
        for size in [16, 8] if has_both else [16 if opcode >> 30 & 1 else 8]:
            if has_both and widths != "all" and size // lane < (4 if widths == "many" else 2):
                continue
            names = {
                "V": f"{size // lane}{letter}",
                "W": f"{8 // lane}{wider}",
                "P": f"{size // lane // 2}{wider}",
                "E": letter,
                "D": wider,
                "G": "x" if lane == 8 else "w",
                "L": str(8 * lane),
                "T": str(2 + log),
                "I": f"u({3 - log}:0@{17 + log})",
                "J": f"u({3 - log}:0@{11 + log})",
                "K": _BY_ELEMENT[log],
                "M": _IN_MEMORY[log],
            }
            for count in range(1, 5):
                names[f"B{count}"], names[f"S{count}"] = str(count * size), str(count * lane)
            variations.append((names, bits | (1 << 30 if has_both and size == 16 else 0)))
    return variations


@final
class A64Table(Table):
    def keywords(self, name: str) -> dict[str, int]:
        return keyword_set(name)

    def variations(self, name: str, opcode: int) -> Variations:
        if "." in name:
            return _vectors(name, opcode)
        if name in ("L", "Li", "P"):
            return _accesses(name, opcode)
        if name == "RF":
            # With fractional bits, a 32-bit integer leaves the top bit of their count set.
            is_fixed_point = opcode >> 21 & 1 == 0
            return [
                ({**r, **f}, r_bits | f_bits | (0x8000 if is_fixed_point and not r_bits else 0))
                for r, r_bits in _listed("R")
                for f, f_bits in _listed("F")
            ]
        return _listed(name)[:1] if name == "A" and opcode >> 31 == 0 else _listed(name)

    def register_form(self, name: str, places: i64) -> RegisterForm | None:
        if name in ("w", "x", "wsp", "xsp"):
            form = RegisterForm(0, SP if len(name) > 1 else SP - 1, 0, places)
            form.size = 8 if name[0] == "x" else 4
            if len(name) == 1:
                form.zero = 31
            return form
        name, _, count = name.partition("*")
        form = RegisterForm(V0, V0 + (15 if name == ".low" else 31), V0, places)
        name = ".h" if name == ".low" else name
        lanes, lane = name[:-1], SIZE_OF.get(name[-1], 0)
        if not lane or not (lanes in ("", ".") or lanes.isdigit()):
            return None
        form.size = lane * int(lanes) if lanes.isdigit() else lane
        form.variant = (lane if lanes else 0) | ELEMENT * (lanes == ".") | (LIST if count else 0)
        form.count = int(count or "1")
        return form

    def special_form(self, text: str) -> Form | None:
        kind = text.rstrip("0123456789")
        number = int(text[len(kind) :] or "0")
        if kind in ("wide", "~wide", "pattern", "~pattern", "byte", "bytemask"):
            return forms.Computed(kind, number)
        if kind in ("left", "position", "extracted", "inserted"):
            return forms.BitField(kind, number)
        if kind in ("zero", "fraction", "fractions"):
            return forms.Fraction(kind)
        if kind == "group" or kind == "kept":
            return forms.Group(self.number(kind), number)
        if kind == "indexed":
            return forms.Indexed(number)
        if kind == "after":
            return forms.After(number)
        return forms.SystemRegister() if kind == "system" else None


TABLE: Final = A64Table(ROWS + VECTOR_ROWS, fields())
