/* Loops with values that are wider than their elements, or than any lane. */
#include <string.h>

enum { N = 100 };

/* Each load reaches three elements on, so it sees the store of 14 trips before, not 17. */
#define SPREAD(name, level)                                                                   \
    __attribute__((noipa, optimize(level))) void name(unsigned char *p, int n) {              \
        for (int i = 0; i < n; i++) {                                                         \
            unsigned four;                                                                    \
            memcpy(&four, p + i, 4);                                                          \
            unsigned char x = (four >> 24) * 7 + four;                                        \
            x ^= x >> 3, x = x * 5 + 1, x ^= x >> 2, x = x * 11 + 3, x ^= x >> 1;             \
            x = x * 13 + four, p[i + 17] = x ^ x >> 4;                                        \
        }                                                                                     \
    }
SPREAD(spread, "O3")
SPREAD(spread_slowly, "O0")

#ifdef __SIZEOF_INT128__
__attribute__((noipa)) void distances(unsigned long *restrict to, long *a, long *b, int n) {
    for (int i = 0; i < n; i++) {
        __int128 difference = (__int128)a[i] - b[i];
        to[i] = difference < 0 ? -difference : difference;
    }
}

__attribute__((noipa)) unsigned __int128 total(unsigned long *from, int n) {
    unsigned __int128 sum = 0;
    for (int i = 0; i < n; i++) sum += from[i];
    return sum;
}
#endif

int main(void) {
    unsigned char bytes[2][N + 17];
    for (int i = 0; i < N + 17; i++) bytes[0][i] = bytes[1][i] = i * 37;
    spread(bytes[0], N), spread_slowly(bytes[1], N);
    if (memcmp(bytes[0], bytes[1], N + 17)) return __LINE__;
#ifdef __SIZEOF_INT128__
    long a[N], b[N];
    unsigned long apart[N];
    for (int i = 0; i < N; i++) a[i] = 7l << 60, b[i] = -a[i];
    distances(apart, a, b, N);
    if (apart[3] != 14ul << 60) return __LINE__;
    if (total(apart, N) != (unsigned __int128)(14 * N) << 60) return __LINE__;
#endif
    return 0;
}
