// -D_FORTIFY_SOURCE=2 -O2
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int expected;
static void aborted(int signal) { _Exit(!expected); }

int main(int count, char **arguments) {
    struct { char name[4], rest[32]; } record;
    signal(SIGABRT, aborted);
    snprintf(record.rest, sizeof record.rest, "%d%s", count, "2345");
    if (atoi(record.rest) != 12345 || read(-1, record.name, count) != -1) return 2;
    expected = 1;
    strcpy(record.name, record.rest);
    return 3;
}
