"""docs/ir.md has a row for every operation, with the typing that the verifier holds it to."""

import re
from pathlib import Path

from ourocc.ir import ops

PAGE = Path(__file__).parents[2] / "docs" / "ir.md"


def test_the_page_lists_each_operation_with_its_typing():
    rows = re.findall(r"^\| (`[^|]*`) \| `([^`]*->[^`]*)` \| \S", PAGE.read_text(), re.MULTILINE)
    listed = [(name.strip("`"), typing) for names, typing in rows for name in names.split()]
    defined = [row for row in zip(ops.NAMES, ops.TYPINGS, strict=True) if row[0]]
    assert sorted(listed) == sorted(defined)
