#include <assert.h>

struct list {
    long other;
    signed char count;
    int items[] __attribute__((counted_by(count)));
};

__attribute__((noipa)) static unsigned long left(struct list *list, int from, int in_member)
{
    return in_member ? __builtin_dynamic_object_size(&list->items[from], 1)
                     : __builtin_dynamic_object_size(list->items + from, 0);
}

int main(void)
{
#ifdef __OPTIMIZE__
    static long room[9];
    struct list *list = (void *)room;
    for (int kind = 0; kind < 2; kind++) {
        list->count = 5;
        assert(left(list, 0, kind) == 20 && left(list, 4, kind) == 4 && left(list, 6, kind) == 0);
        list->count = -1;
        assert(left(list, 0, kind) == 0);
    }
#endif
}
