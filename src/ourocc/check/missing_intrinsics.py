"""Intrinsics that GCC's headers have and ours lack.

Declared implicitly, as C allows, one would become a symbol that no library defines.
"""

from __future__ import annotations

from ourocc.base.extensions import is_foreign
from ourocc.context.state import Parser
from ourocc.tree.function_attributes import options_of


def is_missing_intrinsic(p: Parser, name: str) -> bool:
    """Of a function that nothing declares."""
    function = p.function()
    if p.machine == "x86" and name.startswith("_") and function is not None:
        if name.startswith(("_m_", "_mm_", "_mm256_", "_mm512_")):
            return True
        asked = options_of(p.options, function.symbol).named_features
        return any([is_foreign(feature) for feature in asked])
    if p.machine != "aarch64":
        return False
    lanes = name.removesuffix("_x2").removesuffix("_x3").removesuffix("_x4").rpartition("_")[2]
    has_lanes = lanes[-1:].isdigit() and lanes.rstrip("1234568") in ("bf", "f", "p", "s", "u")
    if not name.startswith("v") or not has_lanes:
        return False
    p.needs_whole_unit = True
    return "vaddq_u8" in p.unit.linked


def describe_missing_intrinsic(name: str) -> str:
    return f"the intrinsic '{name}' is not supported, or its header is not included"
