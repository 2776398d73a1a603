/* A vector loop raises no exception, and sets no errno, that its trips would not have. */
#include <errno.h>
#include <fenv.h>
#include <math.h>

enum { N = 67 };
float in[N], out[N];

__attribute__((noipa)) void guarded(float *to, const float *from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] > 0 ? 4 / from[i] + sqrtf(from[i]) : 0;
}

__attribute__((noipa)) void clamp(float *to, const float *from, float high, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] < 100 ? 100 : from[i] > high ? high : from[i];
}

__attribute__((noipa)) void roots(float *to, const float *from, int n) {
    for (int i = 0; i < n; i++) to[i] = sqrtf(from[i]);
}

__attribute__((noipa)) void until_failure(float *restrict to, const float *from, int n) {
    for (int i = 0; i < n; i++) {
        float root = sqrtf(from[i]);
        to[i] = errno ? -1 : root;
    }
}

int main(void) {
    for (int i = 0; i < N; i++) in[i] = i % 3 ? 4 : i % 2 ? 0 : -1;
    feclearexcept(FE_ALL_EXCEPT), errno = 0;
    guarded(out, in, N);
    if (fetestexcept(FE_ALL_EXCEPT) || errno || out[1] != 3 || out[3] != 0) return __LINE__;
    clamp(out, in, NAN, N);
    if (fetestexcept(FE_ALL_EXCEPT) || out[5] != 100) return __LINE__;
    for (int i = 0; i < N; i++) in[i] = i == 9 ? NAN : 9;
    roots(out, in, N);
    if (errno || out[0] != 3) return __LINE__;
    in[2] = -1;
    roots(out, in, N);
    if (errno != EDOM || !isnan(out[2]) || out[3] != 3) return __LINE__;
    errno = 0;
    until_failure(out, in, N);
    return out[1] == 3 && out[2] == -1 && out[3] == -1 ? 0 : __LINE__;
}
