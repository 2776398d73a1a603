/* Bytes that were never written are still the same each time that they are read. */
#include <string.h>

struct gap { short tag; int value, more; };
struct bits { unsigned low : 3; int value, more; };

#define COPY(name, type, first)                                           \
    __attribute__((noipa)) unsigned name(type *p, type *q, int x) {       \
        type local;                                                       \
        unsigned short half;                                              \
        local.first = 1, local.value = local.more = x;                    \
        memcpy(q, &local, sizeof local), memcpy(p, &local, sizeof local); \
        memcpy(&half, (char *)p + 2, 2);                                  \
        return half;                                                      \
    }

COPY(gap, struct gap, tag)
COPY(bits, struct bits, low)

int main(void) {
    struct gap g[2];
    struct bits b[2];
    memset(g, 0x55, sizeof g), memset(b, 0x66, sizeof b);
    unsigned short first = gap(g, g + 1, -1), second = bits(b, b + 1, -1);
    return memcmp(g, g + 1, sizeof *g) || memcmp(&first, (char *)g + 2, 2) ||
           memcmp(b, b + 1, sizeof *b) || memcmp(&second, (char *)b + 2, 2);
}
