/* The macros of <math.h> raise nothing for a quiet NaN, and the operators do. */
#include <fenv.h>
#include <math.h>

volatile int sink, signals;

#define TRY(name, type)                                                                       \
    __attribute__((noipa)) int name(type a, type b) {                                         \
        feclearexcept(FE_ALL_EXCEPT);                                                         \
        sink = isless(a, b) + islessequal(a, b) + isgreater(a, b) + isgreaterequal(b, a) +    \
               islessgreater(a, b) + isfinite(a) + isnormal(a) + isinf(a) +                   \
               (fpclassify(a) != FP_NAN);                                                     \
        if (signals) sink = a < b;                                                            \
        return sink || !fetestexcept(FE_INVALID) == signals;                                  \
    }

TRY(single, float)
TRY(twice, double)
TRY(extended, long double)
TRY(quadruple, _Float128)

int main(void) {
    for (signals = 0; signals < 2; signals++)
        if (single(NAN, 1) || twice(NAN, 1) || extended(NAN, 1) || quadruple(NAN, 1))
            return 1 + signals;
}
