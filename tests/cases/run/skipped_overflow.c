/* A sum that would overflow on the trips that skip it is right on the others. */
#include <limits.h>

__attribute__((noipa)) void ramp(long long *out, const long long *wanted, int top, int n) {
    for (int i = 0; i < n; i++)
        out[i] = wanted[i] > 0 ? (long long)(top + (n - i)) : -1;
}

__attribute__((noipa)) void scaled(long long *out, const long long *wanted, int start, int n) {
    for (int i = 0; i < n; i++)
        out[i] = wanted[i] > 0 ? (long long)((start + i) * 8) : -1;
}

int main(void) {
    long long out[12], wanted[12] = {[5 ... 11] = 1};
    ramp(out, wanted, INT_MAX - 7, 12);
    if (out[4] != -1 || out[5] != INT_MAX || out[11] != INT_MAX - 6) return 1;
    scaled(out, wanted, INT_MIN / 8 - 5, 12);
    return out[5] != INT_MIN || out[6] != INT_MIN + 8;
}
