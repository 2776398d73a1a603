"""What -ftrivial-auto-var-init puts in a variable."""

import subprocess

SOURCE = """
#include <stdio.h>
int main(void) {
    struct { char tag; short value; unsigned low : 4; } pairs[2];
    for (unsigned i = 0; i < sizeof pairs; i++) printf("%02x", ((unsigned char *)pairs)[i]);
}
"""


def test_the_pattern_leaves_padding_zero(ourocc, tmp_path):
    ourocc("-ftrivial-auto-var-init=pattern", "-w", "-", input=SOURCE)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == "fe00fefe0e000000" * 2
