#include <stdio.h>
#include <stdlib.h>

int counter = 5;
const int limits[2] = {7, 8};
__thread int shared_local = 11;
static __thread int first = 1, second = 2;
extern __thread int program_local;
int from_program(void);

__attribute__((weak)) int interposed(void) { return 1; }
int call_interposed(void) { return interposed() + from_program(); }
void *address_of_bump(void) { int bump(void); return bump; }
int bump(void) { first++, second += 2; return ++counter + first + second + shared_local + program_local; }

static int fast(void) { return 42; }
static int (*choose(void))(void) { return fast; }
#ifdef __riscv
int chosen(void) { return choose()(); }
#else
int chosen(void) __attribute__((ifunc("choose")));
#endif
int (*chosen_pointer)(void) = chosen;
