/* With an argument, two threads race. With none, atomics order them. */
#include <pthread.h>
#include <stdatomic.h>

int shared, races;
atomic_int ready;
atomic_char count;

static void *other(void *unused)
{
    shared = 1;
    if (races)
        atomic_store_explicit(&ready, 1, memory_order_relaxed);
    else
        atomic_store_explicit(&ready, 1, memory_order_release);
    count += 2;
    return unused;
}

int main(int words, char **unused)
{
    pthread_t thread;
    races = words > 1;
    pthread_create(&thread, 0, other, 0);
    for (int one = 1; !atomic_compare_exchange_strong(&ready, &one, 2); one = 1)
        continue;
    shared++;
    count--;
    pthread_join(thread, 0);
    return shared != 2 || count != 1 || ready != 2;
}
