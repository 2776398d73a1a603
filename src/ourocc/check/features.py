"""What the preprocessor's `__has_builtin` and its kin answer."""

from ourocc.base.language import Language
from ourocc.tree.attribute_table import has_attribute, has_c_attribute
from ourocc.tree.builtin_table import find_builtin

__all__ = ["has_attribute", "has_builtin", "has_c_attribute"]


def has_builtin(name: str, language: Language, machine: str) -> bool:
    builtin = find_builtin(name, language)
    return builtin is not None and (machine == "x86" or not builtin.has("x86"))
