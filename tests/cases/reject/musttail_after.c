int g(void);
int f(void) { __attribute__((musttail)) return g() + 1; } /* error */
