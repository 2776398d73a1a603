/* A store that gives memory a new type does not make dead one that was read with the old. */
#include <stdlib.h>

__attribute__((noipa)) int through_float(int *counter, int *alias, float *reused) {
    *counter = 7;
    int result = *alias;
    *(float *)counter = 1.5f;
    return result + (*reused == 1.5f);
}

struct cell { int key, value; };

__attribute__((noipa)) int through_member(void *block, struct cell *alias) {
    ((struct cell *)((int *)block + 1))->key = 5;
    int result = alias->key;
    ((struct cell *)block)->value = 9;
    return result;
}

int main(void) {
    void *block = malloc(16);
    return through_float(block, block, block) != 8 ||
           through_member(block, (struct cell *)((int *)block + 1)) != 5;
}
