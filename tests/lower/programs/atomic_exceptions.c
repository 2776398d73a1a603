// -pthread
#include <fenv.h>
#include <pthread.h>

static _Atomic double shared;
static _Atomic int is_done;

static void *interfere(void *unused) {
    while (!is_done) shared = __builtin_inf(), shared = 1;
    return 0;
}

/* Only the attempt that succeeds may leave a flag. */
int main(void) {
    pthread_t other;
    int wrong = 0;
    pthread_create(&other, 0, interfere, 0);
    for (int i = 0; i < 200000; i++) {
        feclearexcept(FE_INVALID);
        double result = shared *= 0.0;
        wrong += result == 0 && fetestexcept(FE_INVALID);
    }
    is_done = 1;
    pthread_join(other, 0);
    return wrong != 0;
}
