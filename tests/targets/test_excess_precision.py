"""On the x87, FLT_EVAL_METHOD is 2, and in ISO C's modes expressions are evaluated so."""

import pytest
from cross import Tools

SOURCE = """
#include <float.h>
#include <stdio.h>
volatile double big = 1e16, small = 2.9999, huge = 1e308, tenth = 0.1;
volatile float single = 16777216;
volatile int odd = 16777217, yes = 1;
int main(void) {
    double sum = big + small, grown = big;
    grown += small / 3 + 0.5;
    printf("%d %d %a %a\\n", FLT_EVAL_METHOD, (int)sizeof(single + 1), sum, grown);
    printf("%a %a %a\\n", big + small - big, (double)(big + small) - big, huge * 10 / 20);
    printf("%a %a\\n", -(big + small) + big, (yes ? big + small : 0) - big);
    printf("%d %d %d\\n", tenth == 0.1, tenth == (double)0.1, single == odd);
    printf("%lld %La %a\\n", (long long)(big + 1), (long double)(big + 1), single + 1);
    static const double plus = +0.1, denied = !0.1;
    printf("%a %a %a\\n", +(big + small) - big, plus, denied);
    printf("%d %a %a\\n", (int)sizeof(single ?: 1), big ?: 1, (big + small ?: 1) - big);
    double negated = -(single + 1), chosen = yes ? single + 1 : single, last = (yes, single + 1);
    printf("%a %a %a %d\\n", negated, chosen, last, (int)(yes ? single + 1 : 0.f));
    printf("%a %a %a\\n", yes ? single + 1 : single, -(single / 3), yes ? odd : single);
    printf("%La %La\\n", (long double)(yes ? single / 3 : big), (long double)(yes ? odd : single));
    int is_zero = !(1 / huge / huge);
    printf("%d %d %d\\n", is_zero, -(1 / huge / huge) ? 1 : 0, 1 / huge / huge && yes);
}
"""


@pytest.mark.parametrize("options", ["-std=c11", "-O2 -fexcess-precision=standard"])
def test_it_is_as_gcc_has_it(ourocc, tmp_path, options):
    tools = Tools("i686", tmp_path)
    (tmp_path / "a.c").write_text(SOURCE)
    tools.gnu("gcc", *options.split(), "a.c")
    expected = tools.execute()
    ourocc("-m32", "-fverify", *options.split(), "a.c")
    assert tools.execute() == expected


@pytest.mark.parametrize(
    "options, method", [("-m32", 2), ("-m32 -msse2 -mfpmath=sse", 0), ("-m64", 0)]
)
def test_the_method_follows_the_unit(ourocc, options, method):
    text = ourocc(*options.split(), "-E", "-P", "-", input="__FLT_EVAL_METHOD__").stdout
    assert int(text) == method
