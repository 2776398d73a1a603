#include <assert.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern int counter, (*chosen_pointer)(void);
extern const int limits[];
extern __thread int shared_local;
int bump(void), call_interposed(void), chosen(void);
void *address_of_bump(void);
extern int absent(void) __attribute__((weak));
extern const int __start_entries[], __stop_entries[];
extern char **environ, end[];

__thread int program_local = 100;
static __thread char aligned[3] __attribute__((aligned(64)));
__attribute__((used, section("entries"))) static const int one = 1, two = 2;
int tentative __attribute__((common));
static int order;

int interposed(void) { return 2; }
int from_program(void) { return 10; }
__attribute__((constructor(200))) static void later(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void sooner(void) { order = order * 10 + 1; }
static void goodbye(void) { puts("done"); }

static void *thread(void *unused)
{
    assert((unsigned long)aligned % 64 == 0 && shared_local == 11);
    return (void *)(long)bump();
}

int main(int count, char **words)
{
    pthread_t other;
    void *result;
    assert(bump() == 6 + 2 + 4 + 11 + 100 && counter == 6 && limits[1] == 8);
    shared_local = program_local = 0;
    pthread_create(&other, 0, thread, 0);
    pthread_join(other, &result);
    assert((long)result == 7 + 2 + 4 + 11 + 100);
    assert(call_interposed() == 12 && address_of_bump() == bump);
    assert(chosen() == 42 && chosen_pointer() == 42 && chosen_pointer == chosen);
    assert(!absent && (!absent || absent()) && order == 12 && !tentative && environ);
    assert(__stop_entries - __start_entries == 2 && (char *)&tentative < end);
    assert(!fopen("/no/such/file", "r") && errno == ENOENT && cos(count - 1) == 1);
    assert(strlen(words[0]) > 0);
    atexit(goodbye);
}
