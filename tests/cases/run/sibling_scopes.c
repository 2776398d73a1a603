/* Slots of sibling scopes share stack, so a store must not outlast its own. */
struct pair { int first, second; } seen;

__attribute__((noipa)) void show(struct pair *p) { seen = *p; }
__attribute__((noipa, const)) struct pair *same(struct pair *p) { return p; }

#define SEARCH(name, place)                                                \
    __attribute__((noipa)) int name(const int *a, int n, int which) {     \
        for (int i = 0; i < n; i++) {                                      \
            {                                                              \
                struct pair x[2], *p = place;                              \
                p->first = 1, p->second = a[i];                            \
                if (a[i] < 0) return show(p), i;                           \
            }                                                              \
            {                                                              \
                struct pair y[2] = {{2, a[i]}, {2, a[i]}};                 \
                if (a[i] > 9) return show(&y[which]), i;                   \
            }                                                              \
        }                                                                  \
        return -1;                                                         \
    }

SEARCH(direct, x)
SEARCH(indexed, &x[which])
SEARCH(computed, (struct pair *)((unsigned long)x + 8 * which))
SEARCH(returned, same(x))

int main(void) {
    int (*searches[])(const int *, int, int) = {direct, indexed, computed, returned};
    for (int i = 0; i < 8; i++)
        if (searches[i / 2]((int[]){3, 4, 12, 5}, 4, i % 2) != 2 || seen.first != 2)
            return 1 + i;
}
