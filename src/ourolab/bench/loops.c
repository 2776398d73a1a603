/* Everyday loops over arrays. -DLOOP=name chooses one, which is run again and again on arrays that
   stay in the cache, at lengths that no vector divides. What it leaves in them is printed. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef uint8_t u8;
typedef int16_t i16;
typedef uint32_t u32;

/* Each takes the same arguments, and knows nothing of them. It gives a number to be checked. */
#define LOOP_OF(name, To, From) \
    typedef From name##_input; \
    static inline long name(To *out, const From *a, const From *b, int n, int k)

/* The half that the compiler was tuned on. */
LOOP_OF(saxpy, float, float) { float s = k / 8.0f; for (int i = 0; i < n; i++) out[i] = s * a[i] + b[i]; return 0; }
LOOP_OF(sum_ints, int, int) { long s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
LOOP_OF(dot_shorts, i16, i16) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
LOOP_OF(sad_bytes, u8, u8) { int s = 0; for (int i = 0; i < n; i++) s += abs(a[i] - b[i]); return s; }
LOOP_OF(largest, int, int) { int m = a[0]; for (int i = 1; i < n; i++) if (a[i] > m) m = a[i]; return m; }
LOOP_OF(brighten, u8, u8) {
    for (int i = 0; i < n; i++) {
        int v = a[i] + k;
        out[i] = v < 0 ? 0 : v > 255 ? 255 : v;
    }
    return 0;
}
LOOP_OF(to_floats, float, i16) { for (int i = 0; i < n; i++) out[i] = a[i] / 32768.0f; return 0; }
LOOP_OF(grey, u8, u8) {
    for (int i = 0; i < n; i++) out[i] = (77 * a[3 * i] + 150 * a[3 * i + 1] + 29 * a[3 * i + 2]) >> 8;
    return 0;
}
LOOP_OF(reverse, int, int) { for (int i = 0; i < n; i++) out[i] = a[n - 1 - i]; return 0; }
LOOP_OF(count_byte, u8, u8) { size_t c = 0; for (size_t i = 0; i < (size_t)n; i++) c += a[i] == (u8)k; return c; }
LOOP_OF(complex_product, float, float) {
    for (int i = 0; i < n; i++) {
        float re = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        float im = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
        out[2 * i] = re;
        out[2 * i + 1] = im;
    }
    return 0;
}
LOOP_OF(stencil, double, double) { for (int i = 1; i < n - 1; i++) out[i] = (a[i - 1] + 2 * a[i] + a[i + 1]) * 0.25; return 0; }
LOOP_OF(upper_case, char, char) { for (int i = 0; i < n; i++) out[i] = a[i] >= 'a' && a[i] <= 'z' ? a[i] - 32 : a[i]; return 0; }
LOOP_OF(filter, i16, i16) {
    static const i16 taps[5] = {-3, 12, 17, 12, -3};
    for (int i = 0; i < n; i++) {
        int s = 0;
        for (int j = 0; j < 5; j++) s += taps[j] * a[i + j];
        out[i] = s >> 5;
    }
    return 0;
}
LOOP_OF(rectify, float, float) {
    for (int i = 0; i < n; i++)
        if (a[i] > 0) out[i] = a[i];
        else out[i] = a[i] * 0.125f;
    return 0;
}

/* The half that it was not. */
LOOP_OF(add_doubles, double, double) { for (int i = 0; i < n; i++) out[i] = a[i] + b[i]; return 0; }
LOOP_OF(xor_bytes, u8, u8) { while (n--) *out++ = *a++ ^ *b++; return 0; }
LOOP_OF(blend, u8, u8) { u8 w = k; for (int i = 0; i < n; i++) out[i] = (a[i] * w + b[i] * (255 - w)) / 255; return 0; }
LOOP_OF(mix, i16, i16) {
    for (int i = 0; i < n; i++) {
        int v = a[i] + b[i];
        if (v > 32767) v = 32767;
        if (v < -32768) v = -32768;
        out[i] = v;
    }
    return 0;
}
LOOP_OF(squared_error, u8, u8) { u32 s = 0; for (int i = 0; i < n; i++) { int d = a[i] - b[i]; s += d * d; } return s; }
LOOP_OF(to_shorts, i16, float) { for (int i = 0; i < n; i++) out[i] = (i16)(a[i] * 100.0f); return 0; }
LOOP_OF(to_mono, i16, i16) { for (int i = 0; i < n; i++) out[i] = (a[2 * i] + a[2 * i + 1]) / 2; return 0; }
LOOP_OF(to_stereo, float, float) { for (int i = 0; i < n; i++) out[2 * i] = a[i], out[2 * i + 1] = b[i]; return 0; }
LOOP_OF(swap_bytes, u32, u32) { for (int i = 0; i < n; i++) out[i] = a[i] << 24 | (a[i] & 0xff00) << 8 | (a[i] >> 8 & 0xff00) | a[i] >> 24; return 0; }
LOOP_OF(sum_positive, int, int) { int s = 0; for (int i = 0; i < n; i++) if (a[i] > k) s += a[i]; return s; }
LOOP_OF(length, float, float) { for (int i = 0; i < n; i++) out[i] = sqrtf(a[i] * a[i] + b[i] * b[i]); return 0; }
LOOP_OF(polynomial, double, float) { for (int i = 0; i < n; i++) { double x = fabs(a[i]); out[i] = ((0.5 * x + 2) * x - 3) * x + 1; } return 0; }
LOOP_OF(hash, u32, u32) { for (unsigned i = 0; i < (unsigned)n; i++) { u32 h = (a[i] ^ i) * 0x9e3779b1u; out[i] = h ^ h >> 15; } return 0; }
LOOP_OF(swap_red_and_blue, u8, u8) {
    for (int i = 0; i < n; i++, a += 4, out += 4) {
        u8 r = a[0], g = a[1], blue = a[2], alpha = a[3];
        out[0] = blue, out[1] = g, out[2] = r, out[3] = alpha;
    }
    return 0;
}
LOOP_OF(matrix_product, float, float) {
    int size = n / 40;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) out[i * size + j] = 0;
        for (int m = 0; m < size; m++)
            for (int j = 0; j < size; j++) out[i * size + j] += a[i * size + m] * b[m * size + j];
    }
    return 0;
}

#define INPUT_OF(name) name##_input
#define INPUT(name) INPUT_OF(name)
typedef INPUT(LOOP) Input;

enum { LONGEST = 1100, BYTES = 16 * LONGEST };
static _Alignas(64) unsigned char arrays[3][BYTES + 1088];

static long chosen(void *out, const void *a, const void *b, int n, int k) { return LOOP(out, a, b, n, k); }
static long (*volatile run)(void *, const void *, const void *, int, int) = chosen;

int main(void) {
    u32 state = 1;
    for (int side = 1; side < 3; side++)
        for (int i = 0; i < BYTES / (int)sizeof(Input); i++) {
            state = state * 1664525 + 1013904223;
            ((Input *)arrays[side])[i] = (Input)((int)(state >> 22) - 512) / ((Input)0.5 ? 4 : 1);
        }
    unsigned long check = 0;
    for (int round = 0; round < ROUNDS; round++)
        check = check * 31 + run(arrays[0], arrays[1], arrays[2], LONGEST - round % 4 * 33, 40 + round % 2);
    for (int i = 0; i < BYTES; i++) check = check * 31 + arrays[0][i];
    printf("%lx\n", check);
}
