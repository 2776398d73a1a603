/* Variable-length arrays and temporaries give their stack back, however they are left. */
#include <stdlib.h>

static char *lowest, *highest;
volatile int size = 200, choice;

__attribute__((noipa)) int note(void) {
    char *here = __builtin_frame_address(0);
    lowest = lowest && lowest < here ? lowest : here;
    highest = highest > here ? highest : here;
    return 1;
}

__attribute__((noipa)) void fill(char *p) { *p = 1; }

static inline __attribute__((always_inline)) int inlined(int n) {
    char buffer[n];
    fill(buffer);
    if (choice) return 0;
    return buffer[0] * note();
}

int main(void) {
    struct row { char c[size]; } *p = calloc(2, sizeof *p);
#define EITHER (p[0] = choice ? p[0] : p[1], p[0])
    int i, sum = 0;
    for (i = 0; i < 1000; i++) sum += inlined(size);
    for (i = 0; i < 1000; i++) EITHER, note();
    for (i = 0; EITHER.c[0] + note() + i <= 1000; i += note() + EITHER.c[0]) continue;
    for (i = 0; i < 1000; i++) {
        int first = EITHER.c[0];
        if (EITHER.c[0] == first) switch (EITHER.c[0]) case 0: sum += note();
    }
    /* What `alloca` gives beside a temporary stays. */
    char *kept = (char *)__builtin_alloca(64) + EITHER.c[0];
    kept[63] = 42;
    sum += inlined(size) + EITHER.c[0];
    return sum != 2001 || kept[63] != 42 || highest - lowest > 4000;
}
