// -ftrapv
#include <signal.h>
#include <stdlib.h>

static volatile int expected;
static void aborted(int signal) { _Exit(!expected); }

int main(int count, char **arguments) {
    signal(SIGABRT, aborted);
    volatile unsigned wraps = 0x7fffffffu + count;
    expected = 1;
    volatile int traps = 0x7fffffff + count;
    return 2;
}
