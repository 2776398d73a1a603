// -D_FORTIFY_SOURCE=3 -O2
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static volatile int expected;
static void aborted(int signal) { _Exit(!expected); }

int main(int count, char **arguments) {
    char *volatile kept, *buffer = kept = malloc(count + 3);
    signal(SIGABRT, aborted);
    memset(buffer, 1, count + 3);
    expected = 1;
    memset(buffer + count, 1, count + 3);
    return 3;
}
