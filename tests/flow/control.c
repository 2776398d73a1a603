#include "common.h"

static jmp_buf context;

int maybe_null(int c) { int *p = NULL; if (c) p = calloc(1, 4); return *p; } // null-dereference
int tested_wrongly(struct node *p) { return p ? 0 : p->x; } // null-dereference
size_t passed(void) { char *s = NULL; return strlen(s); } // nonnull
int endless(int n) { return n * endless(n - 1); } // infinite-recursion
int changed(void) {
    int n = 0; // clobbered
    if (setjmp(context)) return n;
    n = get(1);
    return get(2);
}

int tested(int c) { int *p = c ? calloc(1, 4) : NULL; return p ? *p : 0; }
int ends(int n) { return n ? n * ends(n - 1) : 1; }
int kept(void) { volatile int n = 0; if (setjmp(context)) return n; n = get(1); return get(2); }
