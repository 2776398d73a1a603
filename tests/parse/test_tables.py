"""The tables of builtins and attributes."""

import pytest

from ourocc.base.language import Language
from ourocc.check.features import has_attribute, has_builtin, has_c_attribute
from ourocc.targets.x86.platform import x86_64_layout
from ourocc.tree import attribute_table, builtin_table
from ourocc.tree.basic_types import Types
from ourocc.tree.spelling import quoted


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
            assert all(has_attribute(each.name, "x86") for each in builtin.attributes(types) or [])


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
    plain = Language()
    assert has_builtin("__builtin_expect", plain, "x86")
    assert has_builtin("__sync_fetch_and_add_4", plain, "x86")
    assert not has_builtin("expect", plain, "x86")
    assert not has_builtin("__builtin_apply", plain, "x86")
    assert has_attribute("__packed__", "x86") == has_c_attribute("gnu::packed", "x86") == 1
    assert not has_attribute("sseregparm", "x86") and not has_c_attribute("packed", "x86")
    assert has_c_attribute("nodiscard", "x86") == 202003
    assert has_attribute("interrupt", "riscv") and not has_attribute("interrupt", "aarch64")


@pytest.mark.parametrize(
    "name, first",
    [("floor", 1989), ("towlower", 1994), ("round", 1999), ("floorf", 1999), ("strdup", 2023)],
)
def test_a_name_is_the_programs_own_until_a_standard_takes_it(name, first):
    language = Language()
    language.gnu = False
    for language.standard in [1989, 1994, 1999, 2011, 2023]:
        assert has_builtin(name, language, "x86") == (language.standard >= first)
