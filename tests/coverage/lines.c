/* Each line with code ends in its count, and then those of its branches. */
#include <setjmp.h>
#include <stdlib.h>

#define DRAIN(n) do { while (n > 0) n--; } while (0)

static jmp_buf back;
static volatile int sink;

int never(int x)                          // 0
{
    return x ? 1 : 2;                     // 0 0 0
}

static void leave(int how)                // 5
{
    if (how == 1)                         // 5 1 4
        longjmp(back, 1);                 // 1
    if (how == 2)                         // 4 1 3
        exit(0);                          // 1
}                                         // 3

static int twice(int x) { return 2 * x; } // 1

static int shapes(int a, int b)           // 3
{
    int i;
    int sum = 0;                          // 3
    for (i = 0; i < a; i++) sum += i;     // 12 9 3
    for (i = 0;                           // 3
         i < a;                           // 10 8 2
         i++) {                           // 7
        if (i == 1)                       // 8 2 6
            continue;                     // 2
        else if (i > 2 &&                 // 6 1 5
                 b > 1)                   // 1 1 0
            break;                        // 1
        sum++;                            // 5
    }
    switch (a) {                          // 3 1 1 0 1
    case 1:                               // 1
    case 2:
        break;                            // 1
    case 3:                               // 1
        sum +=                            // 1
            twice(b);                     // 1
        break;                            // 1
    case 7:                               // 0
        sum++;                            // 0
    }
    DRAIN(b);                             // 6 3 3
    if (0)
        sink++;
    for (;;)
        if (b++ > 1)                      // 9 3 6
            goto out;                     // 3
out:                                      // 3
    return sum;                           // 3
}

int main(void)                            // 1
{
    sink = shapes(5, 2) + shapes(3, 1);   // 1
    shapes(1,                             // 1
           sink - sink);
    switch (sizeof sink) {
    default:                              // 1
        sink++;                           // 1
    }
    if (!setjmp(back)) {                  // 2 1 1
        leave(0);                         // 1
        leave(1);                         // 1
        leave(0);                         // 0
    }
    leave(0);                             // 1
    leave(0);                             // 1
    leave(2);                             // 1
    sink++;                               // 0
    return 1;                             // 0
}
