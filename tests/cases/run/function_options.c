/* Each function is compiled under its own options, whatever the unit's are. */
#include <limits.h>
#include <stdlib.h>
#define CHECK(x) ((x) ? (void)0 : abort())

#pragma GCC push_options
#pragma GCC optimize 0
#ifdef __OPTIMIZE__
#error "the macro must follow the pragma"
#endif
static int is_known(int x);
#pragma GCC optimize("O" "2", "wrapv")
#ifndef __OPTIMIZE__
#error "the macro must follow the pragma"
#endif
static inline int steps(int x) { int n = 0; for (; x > 0; x++) n++; return n; }
static int folds(void) { int x = 3; return __builtin_constant_p(x); }
#pragma GCC pop_options

/* The pragma on its declaration holds. */
static int is_known(int x) { int y = 3; return __builtin_constant_p(x) + __builtin_constant_p(y); }

/* The attribute comes after the pragma, and adds to it. */
#pragma GCC optimize("no-strict-aliasing")
__attribute__((optimize(3))) static int pun(int *p, float *q) { *p = 1; *q = 0; return *p; }
#pragma GCC reset_options

static inline __attribute__((always_inline, optimize("O2"))) int twice(int x) { return 2 * x; }
__attribute__((optimize("O0"))) static int sum(int n) {
  int total = 0;
  for (int i = 0; i < n; i++) total += twice(i) + steps(INT_MAX);
  return total;
}

__attribute__((optimize("O3"))) static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }

int main(void) {
  int word, *volatile p = &word;
  CHECK(steps(INT_MAX - 2) == 3 && folds() && !is_known(1));
  CHECK(pun(p, (float *)p) == 0);
  CHECK(sum(4) == 16 && factorial(5) == 120);
  return 0;
}
