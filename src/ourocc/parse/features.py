"""What the preprocessor's `__has_builtin` and its kin answer."""

from ourocc.base.language import Language
from ourocc.base.layout import DataLayout
from ourocc.parse.attribute_table import has_attribute, has_c_attribute
from ourocc.parse.builtin_table import find_builtin

__all__ = ["has_attribute", "has_builtin", "has_c_attribute"]


def has_builtin(name: str, layout: DataLayout) -> bool:
    builtin = find_builtin(name, Language())
    return builtin is not None and (layout.has_segments or not builtin.has("x86"))
