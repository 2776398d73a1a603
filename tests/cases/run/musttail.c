/* These calls would overflow the stack unless each is a jump. */
#include <assert.h>

#define ROUNDS 3000000
typedef long handler(long left, long sum);
static handler odd, even;
static handler *volatile table[] = {even, odd};
__attribute__((noipa)) static void use(long *p) { ++*p; }

static inline __attribute__((always_inline)) long dispatch(long left, long sum)
{
    if (!left)
        return sum;
    __attribute__((musttail)) return table[left & 1](left - 1, sum);
}

static long odd(long left, long sum)
{
    use(&sum);
    [[gnu::musttail]] return dispatch(left, sum);
}

static long even(long left, long sum)
{
    if (left == 7)
        return 1 + dispatch(left, sum);
    [[clang::musttail]] return dispatch(left, sum + 1);
}

static void down(int n)
{
    if (n)
        __attribute__((musttail)) return down(n - 1);
}

/* Results that the ABI widens, takes apart, or leaves in memory. */
#define PASSING(name, type, ...)                                \
    __attribute__((noipa)) static type name(int n)              \
    {                                                           \
        if (!n)                                                 \
            return (type){__VA_ARGS__};                         \
        __attribute__((musttail)) return name(n - 1);           \
    }
struct three { float a, b, c; };
struct big { long a[5]; };
PASSING(narrow, signed char, -1)
PASSING(pieces, struct three, 1, 2, 3)
PASSING(memory, struct big, {1, 2, 3, 4, 5})

/* Arguments in memory, which change places on the way. */
#define MANY long a, long b, char c, long d, long e, long f, long g, long h, short i, long long j
__attribute__((noipa)) static long shuffled(int n, struct big x, MANY, long double y, struct big z)
{
    if (!n)
        return a + 2 * h + 3 * i + 5 * j + 7 * x.a[0] + 11 * z.a[4] + y;
    x.a[0]++, use(&h);
    __attribute__((musttail)) return shuffled(n - 1, z, j, b, c, d, e, f, g, a, -i, h, y + 1, x);
}

static long last;
__attribute__((noipa)) void fewer(MANY) { last = i + j; }
__attribute__((noipa)) static void more(MANY, long k)
{
    __attribute__((musttail)) return fewer(a, b, c, d, e, f, g, h, j, k * i);
}

int main(void)
{
    assert(even(ROUNDS, 0) == ROUNDS + 1);
    down(ROUNDS);
    assert(narrow(ROUNDS) == -1 && pieces(ROUNDS).c == 3 && memory(ROUNDS).a[4] == 5);
    struct big x = {{1, 2, 3, 4, 5}}, z = {{6, 7, 8, 9, 10}};
    assert(shuffled(300001, x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0, z) == 2150128 && x.a[0] == 1);
    more(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
    assert(last == 109);
}
