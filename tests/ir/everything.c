/* Uses each thing that the IR's text must hold. It exits with 0. */
typedef int lanes __attribute__((vector_size(16)));
struct mixed { char tag; float pair[2]; unsigned bits : 3; union { long whole; double real; }; };

void *malloc(__SIZE_TYPE__) __attribute__((alloc_size(1), malloc));
void never(void) __attribute__((error("must be \"optimised\" away")));
extern int absent __attribute__((weak));
int renamed __asm__("re.named") __attribute__((section(".data.own"), visibility("hidden"))) = 3;
extern int twin __attribute__((alias("re.named")));
static _Thread_local short counter;
static const char *const names[] = {"a", "bc" + 1};
__asm__(".text");

static void __attribute__((constructor(200))) start(void) { counter = 1; }
static int square(int x) { return x * x; }

#line 40 "other.c"
__attribute__((optimize("O1"), noinline)) struct mixed grow(struct mixed m, int *restrict by)
{
    int table[4] = {1, 2, 3, *by};
    for (int i = 0; i < *by; i++)
        m.whole += square(table[i & 3]);
    __asm__ volatile("" : [sum] "+r"(m.whole) : "m"(*by) : "memory");
    __atomic_fetch_add(by, 1, __ATOMIC_SEQ_CST);
    __atomic_signal_fence(__ATOMIC_ACQUIRE);
    return m;
}

#line 7
static long double sum(signed char count, ...)
{
    __builtin_va_list list;
    __builtin_va_start(list, count);
    long double total = 0.5;
    while (count--)
        total += __builtin_va_arg(list, struct mixed).tag;
    return total;
}

static int jump(int which)
{
    static const int distances[] = {&&one - &&one, &&two - &&one};
    char room[which + 1];
    room[0] = 1;
    goto *(&&one + distances[which]);
one:
    __asm__ goto("" :::: two);
    return room[0];
two:
    return 2;
}

int main(int count, char **arguments)
{
    volatile lanes v = {1, 2, 3, 4};
    switch (count) {
    case 1: count = square(count + counter); break;
    case 5 ... 9: return names[count & 1][0];
    }
    if (sizeof(int) == 3)
        never();
    struct mixed m = grow((struct mixed){7}, &count);
    return m.whole != 30 || sum(1, m) != 7.5 || jump(v[0]) != 2 || twin != 3 || &absent
        || __builtin_object_size(malloc(4), 0) < 4;
}
