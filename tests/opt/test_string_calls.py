"""A folded call to <string.h> must do what the C library does."""

import itertools
import subprocess

STRINGS = ['""', '"a"', '"abca"', '"cb"', r'"a\0b\377"', r'"\377"']
CHOICES = {"s": STRINGS, "c": ["0", "'a'", "'b' + 256", "-1"], "n": ["0", "1", "2", "9"]}
CHOICES |= {"d": ["buffer"], "r": [r'"ab\0c\377abcd"']}
FOLDED = """strlen:s strnlen:sn strcmp:ss strncmp:ssn strchr:sc strrchr:sc index:sc rindex:sc
    strstr:ss strpbrk:ss strspn:ss strcspn:ss memchr:rcn strcpy:ds stpcpy:ds strncpy:dsn
    sprintf:ds mempcpy:drn memmove:drn""".split()
PRELUDE = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <strings.h>
static char buffer[16];
static void show(long result) {
  printf("%ld", result);
  for (int i = 0; i < 16; i++) printf(" %d", buffer[i]), buffer[i] = i < 3 ? 'x' : i - 3;
  printf("\n");
}
"""


def program(functions):
    checks = []
    for name, letters in [each.split(":") for each in functions]:
        for first, *rest in itertools.product(*[CHOICES[letter] for letter in letters]):
            call = f"{name}({', '.join(['p', *rest])})"
            if "cmp" in name:
                call = f"({call} > 0) - ({call} < 0)"
            elif not name.endswith(("len", "spn", "printf")):
                call = f"({{ char *r = {call}; r ? r - p : -1; }})"
            checks.append(f"{{ char *p = {first}; show({call}); }}")
    return PRELUDE + "int main(void) {\n" + "\n".join(checks) + "\n}\n"


def test_folds_agree_with_the_library(ourocc, tmp_path):
    (tmp_path / "calls.c").write_text(program([*FOLDED, "strcat:ds", "strncat:dsn"]))
    outputs = []
    for option in ("-fbuiltin", "-fno-builtin"):
        ourocc("-O2", "-w", option, "calls.c")
        outputs.append(subprocess.run([tmp_path / "a.out"], capture_output=True, check=True).stdout)
    assert outputs[0].splitlines() == outputs[1].splitlines()


def test_no_call_with_constant_arguments_is_left(ourocc):
    text = ourocc("-O2", "-w", "-S", "-o", "-", "-xc", "-", input=program(FOLDED)).stdout
    assert [each for each in FOLDED if f"\t{each.partition(':')[0]}" in text] == []
    assert "\tprintf" in text
