/* These calls would overflow the stack unless each is a jump. */
#include <assert.h>

#ifndef __i386__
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
#endif

int main(void)
{
#ifndef __i386__
    assert(even(ROUNDS, 0) == ROUNDS + 1);
    down(ROUNDS);
    assert(narrow(ROUNDS) == -1 && pieces(ROUNDS).c == 3 && memory(ROUNDS).a[4] == 5);
#endif
}
