/* Each operation, with each shape of operand that a rule folds, against the compiler's own
   evaluation of the same expression on constants. */
#include <stdio.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef short v8 __attribute__((vector_size(16)));
typedef float v4 __attribute__((vector_size(16)));

static int failures;

#define TRY(type, x, y, expression)                                              \
    {                                                                            \
        volatile type hidden_a = (type)(x), hidden_b = (type)(y);                \
        type a = hidden_a, b = hidden_b;                                         \
        __auto_type got = (expression);                                          \
        {                                                                        \
            const type a = (type)(x), b = (type)(y);                             \
            if (got != (expression))                                             \
                failures += printf("%s %s: %s\n", #type, #x, #expression);       \
        }                                                                        \
    }
#define INTEGERS(e)                                 \
    TRY(signed char, -100, 3, e) TRY(u16, 65001, 7, e) \
    TRY(int, -1234567, 13, e) TRY(u32, 0x87654321, 5, e) TRY(long, -0x123456789abcd, 29, e)
#define FLOATS(e) TRY(float, -2.5, 1e9, e) TRY(double, 3e9, 0.1, e) TRY(long double, 7.25, -3, e)

static void sums(void) {
    INTEGERS(a + 4095 - (b << 3)) INTEGERS(a + 0x123456) INTEGERS((u64)a * 9 + (u64)b * 7)
    INTEGERS((long)(int)a * (int)b + 1) INTEGERS((u64)(u32)a * 10u - b) INTEGERS(a / b + a % b)
    INTEGERS(((u64)(u32)a << 2) + (short)b) INTEGERS(a / 7 + a % 10) INTEGERS((int)a - (long)b)
}

static void bits(void) {
    INTEGERS(a >> b) INTEGERS((u32)a << b) INTEGERS(a >> 4 & 0x1fff) INTEGERS(a & ~b | 0xff00)
    INTEGERS((u32)a << b | (u32)a >> (32 - b)) INTEGERS(a ^ 0x5555555555555555)
    INTEGERS(__builtin_clz(a) + 64 * __builtin_ctzl(a) + 4096 * __builtin_popcount(a))
    INTEGERS(__builtin_bswap16(a) + __builtin_bswap32(a) + __builtin_bswap64(a))
}

static void tests(void) {
    INTEGERS((a < b) + 2 * (a >= 2047) + 4 * (a == -100) + 8 * ((u32)a > 5) + 16 * (a <= -1))
    INTEGERS(a & 0x10000 ? a : -b) INTEGERS(a < 0 ? b + 1 : 0) INTEGERS((u8)a > (u8)b ? 1 : ~a)
    INTEGERS(__builtin_add_overflow_p(a, a, a) + 2 * __builtin_mul_overflow_p(a, b << 20, a))
    FLOATS((a < b) + 2 * (a != b) + 4 * __builtin_isless(b, a) + 8 * __builtin_isunordered(a, b))
    FLOATS(a > 0 ? a * b : b / a) FLOATS((long)a + (u32)(a * a > 4e9 ? a : 1) + (float)b)
}

__attribute__((noipa)) static int vectors(v8 a, v4 f) {
    v8 b = __builtin_shuffle(a, a << 2, (v8){0, 8, 1, 9, 15, 3, 3, 7}) * a - (a > 3) + (a >> a[0]);
    v4 g = f * f[2] + (v4){1, 2, 3, 4};
    g[1] = b[4];
    return b[1] == 9 && b[7] == 69 && g[0] == 4 && g[1] == 163;
}

int main(void) {
    sums();
    bits();
    tests();
    return failures || !vectors((v8){1, 2, 3, 4, 5, 6, 7, 8}, (v4){1, 2, 3, 4});
}
