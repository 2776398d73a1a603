/* A thread-local's address is that of the thread on which the expression is evaluated. */
#include <pthread.h>
#include <ucontext.h>

static __thread int id, counts[4];
static ucontext_t task, scheduler;
static volatile int place = 2;
static int sum, kept;

static void body(void) {
    int *first = &id, at = place;
    for (int trip = 0; trip < 2; trip++) {
        counts[at] += id;
        sum = 10 * sum + counts[at];
        kept = *first;
        swapcontext(&task, &scheduler);
    }
}

static void *resume(void *number) {
    id = *(int *)number;
    swapcontext(&scheduler, &task);
    return 0;
}

int main(void) {
    static char stack[1 << 16];
    pthread_t other;
    getcontext(&task);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&task, body, 0);
    resume(&(int){3});
    pthread_create(&other, 0, resume, &(int){5});
    pthread_join(other, 0);
    return sum != 35 || kept != 3 || counts[2] != 3;
}
