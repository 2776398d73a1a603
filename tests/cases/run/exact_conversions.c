/* Converting between integers and floats rounds once, and raises only what it must. */
#include <fenv.h>
#if defined __i386__ || defined __x86_64__
#include <fpu_control.h>
#endif

volatile long long whole = -0x7fffffffffffff01;
volatile unsigned long long small = 3, large = 0xfffffffffffff800, odd = 0x7ffffffffffffff1;
volatile long double wide;
volatile double real;

int main(void) {
#if defined __i386__ || defined __x86_64__
    fpu_control_t control = (_FPU_DEFAULT & ~_FPU_EXTENDED) | _FPU_DOUBLE;
    _FPU_SETCW(control);
#endif
    feclearexcept(FE_ALL_EXCEPT);
    if (wide = whole, (long long)wide != whole) return 1;
    if (wide = odd, (unsigned long long)wide != odd) return 2;
    if (real = small, (unsigned long long)real != small) return 3;
    if (real = large, (unsigned long long)real != large) return 4;
    return fetestexcept(FE_ALL_EXCEPT) != 0;
}
