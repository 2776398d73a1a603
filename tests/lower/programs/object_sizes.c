// -O2
#include <stdlib.h>
#include <string.h>
#define CHECK(condition) if (!(condition)) return __LINE__
#define SIZES(p, most, least, now) \
    CHECK(__builtin_object_size(p, 0) == most && __builtin_object_size(p, 2) == least); \
    CHECK(__builtin_dynamic_object_size(p, 0) == now)

struct record { char name[10]; int count; char tail[2]; };
volatile int one = 1;

__attribute__((noipa, alloc_size(1, 2))) void *table(int rows, int size) { return calloc(rows, size); }
__attribute__((noipa, access(read_only, 1, 2))) size_t given(int *items, int count) {
    return __builtin_dynamic_object_size(items + 1, 0);
}
static inline size_t in_member(void *p) { return __builtin_object_size(p, 1); }

__attribute__((noipa)) int through_a_pointer(struct record *r) {
    char *name = r->name;
    CHECK(in_member(name + 3) == 7 && __builtin_object_size(name, 3) == 10);
    CHECK(in_member(r->tail) == -1 && __builtin_object_size(r->tail, 3) == 0);
    struct record *whole = (struct record *)((char *)&r->count - 12);
    CHECK(in_member(whole->tail) == -1);
    return 0;
}

int main(void) {
    char small[8], large[20], varying[one + 30];
    char *either = one ? small + 6 : large + 1;
    SIZES(either, 19, 2, 2);
    SIZES(either - 4, 6, 0, 6);
    SIZES(varying + 1, -1, 0, 30);
    SIZES(table(3, 5), -1, 0, -1);  // the operand has a side effect
    char *rows = table(3, 5), *walker = memset(rows, 0, one);
    SIZES(rows + 16, 0, 0, 0);
    for (int i = 0; i < 3 * one; i++) walker += 4;
    SIZES(walker, 15, 0, 3);
    struct record *cut = malloc(4);
    CHECK(in_member(cut->name) == 4);
    CHECK(given((int[5]){0}, 5) == 16);
    return through_a_pointer(&(struct record){0});
}
