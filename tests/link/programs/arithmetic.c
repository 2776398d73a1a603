/* Prints a digest of each kind of operation that compilers leave to the runtime library. */
#include <fenv.h>
#include <stdio.h>
#include <string.h>

#if defined __x86_64__ || defined __i386__
typedef _Float128 quad;
#else
typedef long double quad;
#endif
#ifdef __SIZEOF_INT128__
#define PAIR __int128
#else
#define PAIR long long
#endif
typedef unsigned long long u64;

static u64 state = 1, digests[16];
static u64 next(void) { return state ^= state << 13, state ^= state >> 7, state ^= state << 17; }
static u64 sparse(void) { u64 n = next(); return n % 4 == 0 ? 0 : n % 4 == 1 ? -1ull << n % 64 : next() >> n % 61; }

static void note(int kind, const void *value, int size)
{
    while (size--)
        digests[kind] = digests[kind] * 1099511628211ull + ((const unsigned char *)value)[size] + 1;
}
#define NOTE(kind, value) do { __typeof__((value) + 0) v = (value); if (v != v) v = 1; note(kind, &v, sizeof v); } while (0)

static quad any_quad(void)
{
    static const int middles[] = {16383, 16383, 16383, 60, 32700, 16383 - 140, 16383 - 1050, 16383 + 1000};
    int field = middles[next() % 8] + next() % 128 - 64;
    u64 bits[2] = {sparse(), sparse() >> 16 | (next() & 1) << 63};
    bits[1] |= (u64)(field < 0 ? 0 : field > 32760 ? 32767 : field) << 48;
    quad value;
    memcpy(&value, bits, 16);
    return value;
}

static unsigned PAIR any_pair(void) { unsigned PAIR high = sparse(); return (high << 4 * sizeof high) + sparse(); }

int main(void)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int round = 0; round < 20000; round++) {
        volatile unsigned PAIR n = any_pair(), d = any_pair() | 2;
        volatile quad a = any_quad(), b = any_quad();
        fesetround(modes[round % 4]);
        NOTE(0, n / d); NOTE(0, n % d); NOTE(0, (PAIR)n / (PAIR)d); NOTE(0, (PAIR)n % (PAIR)d);
        feclearexcept(FE_ALL_EXCEPT);
        NOTE(1, a + b); NOTE(1, a - b); NOTE(1, a - a); NOTE(2, a * b); NOTE(3, a / b);
        NOTE(4, fetestexcept(FE_INEXACT | FE_OVERFLOW | FE_DIVBYZERO | FE_INVALID));
        NOTE(5, (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > b) + 16 * (a >= a));
        NOTE(6, (float)a); NOTE(6, (double)a); NOTE(6, (quad)(float)b); NOTE(6, (quad)(long double)b);
        NOTE(7, (quad)n); NOTE(7, (quad)(PAIR)n); NOTE(7, (quad)(int)n); NOTE(7, (double)(PAIR)n); NOTE(7, (float)n);
        if (a > -1e18 && a < 1e18) {
            NOTE(8, (long long)a); NOTE(8, (PAIR)a); NOTE(8, (PAIR)(double)a);
        }
        fesetround(FE_TONEAREST);
        volatile _Complex double x = __builtin_complex((double)(int)next(), (double)(short)next());
        volatile _Complex double y = __builtin_complex((double)(short)next(), round % 50 ? 3.0 : __builtin_inf());
        _Complex double product = x * y, quotient = x / y;
        NOTE(9, (float)__real__ product); NOTE(9, (float)__imag__ product);
        NOTE(10, (float)__real__ quotient); NOTE(10, (float)__imag__ quotient);
        NOTE(11, __builtin_popcountll(n) + __builtin_clzll(d)); NOTE(11, __builtin_bswap64(n));
    }
    for (int kind = 0; kind < 12; kind++)
        printf("%d %016llx\n", kind, digests[kind]);
}
