import itertools
from pathlib import Path

from avx512.composites import add_composites
from avx512.families import add_row
from avx512.macros import Header

HERE = Path(__file__).parent
OUTPUT = HERE.parents[1] / "src/ourocc/include/__avx512_table.h"


def header_text() -> str:
    header = Header()
    for line in (HERE / "rows.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            add_row(header, line)
    add_composites(header)
    orders = ["_MM_PERM_" + "".join(each) for each in itertools.product("ABCD", repeat=4)]
    rows = [", ".join(orders[start : start + 8]) for start in range(0, 256, 8)]
    permutations = "typedef enum {\n  " + ",\n  ".join(rows) + "\n} _MM_PERM_ENUM;\n"
    return f"/* Written by tools/avx512. Do not edit. */\n\n{permutations}\n{header.text()}"


if __name__ == "__main__":
    OUTPUT.write_text(header_text())
