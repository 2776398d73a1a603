/* A subscript that would overflow on the trips that skip it is right on the others. */
#include <limits.h>

#if defined __x86_64__
#define MASKED __attribute__((target("avx2")))
#define CAN_RUN __builtin_cpu_supports("avx2")
#else
#define MASKED
#define CAN_RUN 1
#endif

__attribute__((noipa)) MASKED void late(int *out, const int *in, int least, int skipped, int n) {
    for (int i = 0; i < n; i++)
        if (i >= skipped) out[(long long)(least + (i - skipped)) - least] = in[i];
}

int main(void) {
    int moved[40] = {0}, in[40] = {[3] = 3, [39] = 39};
    if (!CAN_RUN) return 0;
    late(moved, in, INT_MIN, 3, 40);
    return moved[0] != 3 || moved[36] != 39;
}
