#include <assert.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int cleaned;
static void clean(void *amount) { cleaned += (long)amount; }

__attribute__((noinline)) static int depth(int more)
{
    void *frames[32];
    volatile int found = more ? depth(more - 1) : backtrace(frames, 32);
    return found;
}

static void *leave(void *how)
{
    pthread_cleanup_push(clean, how);
    while (how == (void *)10)
        sleep(5);
    pthread_exit(how);
    pthread_cleanup_pop(0);
}

int main(void)
{
    pthread_t thread;
    void *result;
    assert(depth(5) == depth(2) + 3);
    pthread_create(&thread, 0, leave, (void *)1);
    pthread_join(thread, &result);
    assert(result == (void *)1 && cleaned == 1);
    pthread_create(&thread, 0, leave, (void *)10);
    usleep(100000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED && cleaned == 11);
    puts("done");
}
