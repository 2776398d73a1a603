void f(void) { a: switch (0) { for (;;)
 continue a; } } /* error */
