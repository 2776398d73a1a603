/* Frames of every shape, and that the unwind tables describe each. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#define OPAQUE __attribute__((noipa))

static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *frames) {
    ++*(int *)frames;
    return _URC_NO_REASON;
}

static int outside;

OPAQUE static int depth(void *keep) {
    int frames = 0;
    _Unwind_Backtrace(count, &frames);
    return frames - outside;
}

#define SIZED(name, size)                                          \
    OPAQUE static int name(long a, long b, long c, long d, long e, \
                           long f, long g, long h, long stacked) { \
        struct { char odd[size]; short s; double d; } big;         \
        memset(&big, 1, sizeof big);                               \
        big.s = a, big.d = stacked, big.odd[size - 1] = h;         \
        int found = depth(&big);                                   \
        return big.s + big.d + big.odd[size - 1] == 18 ? found : -1; \
    }
SIZED(small, 100)
SIZED(medium, 3001)
SIZED(large, 70001)
SIZED(huge, 5000001)

OPAQUE static int dynamic(int n, double kept) {
    _Alignas(128) char aligned[3000];
    char variable[n];
    int found = depth(variable) + depth(aligned);
    return (long)aligned % 128 == 0 && kept == 1.5 ? found / 2 : -1;
}

OPAQUE static int variadic(int n, ...) {
    va_list list;
    va_start(list, n);
    long sum = 0;
    while (n--)
        sum += va_arg(list, int) + va_arg(list, double);
    va_end(list);
    return sum == 110 ? depth(0) + (sum & 1) : -1;
}

OPAQUE static int early_exit(int *p) {
    if (!p)
        return 7;
    return depth(p) + *p;
}

OPAQUE static void *caller(void) { return __builtin_return_address(0); }

static void *context[5];
OPAQUE static void resume(void) { __builtin_longjmp(context, 1); }

OPAQUE static int apply(int (*function)(int)) { return function(1); }

int main(void) {
    int zero = 0;
    outside = depth(0) - 1;
    int (*sized[])() = {small, medium, large, huge};
    for (int i = 0; i < 4; i++)
        if (sized[i](1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L) != 2)
            return 1 + i;
    if (dynamic(1000, 1.5) != 2)
        return 5;
    if (variadic(10, 1, 1., 2, 2., 3, 3., 4, 4., 5, 5., 6, 6., 7, 7., 8, 8., 9, 9., 10, 10.) != 2)
        return 6;
    if (early_exit(0) != 7 || early_exit(&zero) != 2)
        return 7;
    if ((char *)caller() < (char *)main)
        return 8;
    if (!__builtin_setjmp(context))
        resume();
    int nested(int n) { return n + zero + 41; }
    return apply(nested) == 42 ? 0 : 9;
}
