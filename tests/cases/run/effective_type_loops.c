/* A store gives allocated memory a new type, so stores of different types keep their order. */
#include <stdlib.h>

__attribute__((noipa)) void overwrite(int *first, float *second, int n) {
    for (int i = 0; i < n; i++) {
        *first = i;
        second[i & 1] = 2;
    }
}

__attribute__((noipa)) void leapfrog(int *behind, float *ahead, int n) {
    for (int i = 0; i < n; i++) {
        behind[i] = 7;
        ahead[i] = 2;
    }
}

int main(void) {
    void *memory = malloc(17 * sizeof(int));
    overwrite(memory, memory, 3);
    if (*(float *)memory != 2)
        return 1;
    leapfrog(memory, (float *)memory + 1, 16);
    for (int i = 0; i < 16; i++)
        if (((int *)memory)[i] != 7)
            return 2;
    return 0;
}
