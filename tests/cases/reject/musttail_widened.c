int g(void);
long long f(void) { __attribute__((musttail)) return g(); } /* error */
