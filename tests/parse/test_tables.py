"""The tables of builtins and attributes."""

import pytest

from ourocc.base.language import Language
from ourocc.base.layout import x86_64_layout
from ourocc.parse import attribute_table, builtin_table
from ourocc.parse.basic_types import Types
from ourocc.parse.features import has_attribute, has_builtin, has_c_attribute
from ourocc.parse.spelling import quoted


def names(table):
    return [line.split()[0] for line in table.strip().splitlines()]


@pytest.mark.parametrize("table", [attribute_table._TABLE, builtin_table._TABLE], ids="ab")
def test_is_sorted(table):
    assert names(table) == sorted(set(names(table)))


def test_every_builtin_has_a_type_and_known_attributes():
    language = Language()
    types = Types(x86_64_layout(), language)
    for name in names(builtin_table._TABLE):
        builtin = builtin_table.find_builtin("__builtin_" + name, language)
        if not builtin.has("special"):
            assert builtin.type(types).function.is_prototype
            assert all(
                has_attribute(each.name) for each in builtin.attributes(types, language) or []
            )


@pytest.mark.parametrize(
    "name, spelling",
    [
        ("__builtin_frexpl", "'long double(long double, int *)'"),
        ("cabsf32", "'_Float32(_Complex _Float32)'"),
        ("__builtin_clzll", "'int(long long unsigned int)'"),
        ("__builtin_smull_overflow", "'_Bool(long int, long int, long int *)'"),
    ],
)
def test_families(name, spelling):
    language = Language()
    builtin = builtin_table.find_builtin(name, language)
    assert quoted(builtin.type(Types(x86_64_layout(), language))) == spelling


def test_feature_tests_deny_what_is_refused():
    layout = x86_64_layout()
    assert has_builtin("__builtin_expect", layout) and has_builtin("__sync_fetch_and_add_4", layout)
    assert not has_builtin("expect", layout) and not has_builtin("__builtin_apply", layout)
    assert has_attribute("__packed__") == has_c_attribute("gnu::packed") == 1
    assert not has_attribute("sseregparm") and not has_c_attribute("packed")
    assert has_c_attribute("nodiscard") == 202003
