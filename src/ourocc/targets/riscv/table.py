"""RISC-V's instruction table: the register classes and sets of words that its rows use."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.targets.risc.forms import Form, RegisterForm
from ourocc.targets.risc.table import Table, numbered
from ourocc.targets.riscv import forms
from ourocc.targets.riscv.registers import F0
from ourocc.targets.riscv.relocations import fields
from ourocc.targets.riscv.rows import ROWS

_SETS: Final = {
    "accesses": "- w r rw o ow or orw i iw ir irw io iow ior iorw",
    "format": ".s=0 .d=2000000",
    "integer": ".w=0 .wu=100000 .l=200000 .lu=300000",
    "operation": "add=0 swap=8000000 xor=20000000 or=40000000 and=60000000 min=80000000"
    " max=a0000000 minu=c0000000 maxu=e0000000",
    "order": "=0 .aq=4000000 .rl=2000000 .aqrl=6000000",
    "rounding": "rne rtz rdn rup rmm - - dyn",
    "width": ".w=2000 .d=3000",
}
# The first and the last register, and the one that is encoded as 0.
_CLASSES: Final = {
    "any": (1, F0 + 31, 0),
    "c": (8, 15, 8),
    "cf": (F0 + 8, F0 + 15, F0 + 8),
    "f": (F0, F0 + 31, F0),
    "late": (3, 31, 0),
    "n": (1, 31, 0),
    "ra": (1, 1, 0),
    "sp": (2, 2, 0),
    "tp": (4, 4, 0),
    "x": (1, 31, 0),
    "zero": (1, 0, 0),
}


@final
class RiscvTable(Table):
    def keywords(self, name: str) -> dict[str, int]:
        return numbered(_SETS[name])

    def register_form(self, name: str, places: i64) -> RegisterForm | None:
        if name not in _CLASSES:
            return None
        low, high, base = _CLASSES[name]
        form = RegisterForm(low, high, base, places)
        if name in ("any", "x", "zero"):
            form.zero = 0
        return form

    def special_form(self, text: str) -> Form | None:
        if text == "csr":
            return forms.ControlRegister()
        if text == "upper6":
            return forms.UpperSix()
        return forms.AnyConstant() if text == "constant" else None


TABLE: Final = RiscvTable(ROWS, fields())
