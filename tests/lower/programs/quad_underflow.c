#include <fenv.h>

int main(void) {
    /* The first rounds up to the least normal double, even with its exponent unbounded. */
    volatile _Float128 nearly = 0x0.fffffffffffffffp-1022f128, below = 0x0.fffffffffffff8p-1022f128;
    volatile double result = nearly;
    if (fetestexcept(FE_UNDERFLOW)) return 1;
    result = below;
    return !fetestexcept(FE_UNDERFLOW) || result != 0x1p-1022;
}
