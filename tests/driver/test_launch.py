import ast
from pathlib import Path

from ourocc import launch


def test_the_packages_that_start_up_skips_hold_no_code():
    for name in launch.EMPTY_PACKAGES.split():
        source = Path(launch.__file__).parent.joinpath(*name.split("."), "__init__.py")
        assert [type(node) for node in ast.parse(source.read_text()).body] == [ast.Expr], name
