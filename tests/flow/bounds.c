#include "common.h"

struct open { int n; char tail[1]; };
struct marked { int before, mark[0], after; };

int above(void) { int a[4]; fill(a); return a[4]; } // array-bounds
int below(struct node *p) { int i = -1; return p->name[i]; } // array-bounds
void guarded_wrongly(int i) { int a[4]; if (i >= 4) a[i] = 0; fill(a); } // array-bounds
void allocated(void) { int *a = malloc(4 * sizeof *a); a[4] = 1; fill(a); } // array-bounds
void too_small(void) { struct node *p = malloc(sizeof p); p->next = 0; fill(p); } // array-bounds
void by_pointer(void) { int a[4], *p = a + 2; p[2] = 0; fill(a); } // array-bounds
int interior(struct marked *p) { return p->mark[0]; } // zero-length-bounds
void one_more(void) { int a[4]; for (int i = 0; i <= 4; i++) a[i] = i; fill(a); } // aggressive-loop-optimizations
void downwards(void) { int a[4]; for (int i = 3; i >= 0; i--) a[i - 1] = i; fill(a); } // aggressive-loop-optimizations
void in_bytes(void) { int *a = malloc(10); for (int i = 0; i < 10; i++) a[i] = 0; fill(a); } // array-bounds
int after_loop(void) { int a[4], i; for (i = 0; i < 4; i++) a[i] = get(i); return a[i]; } // array-bounds
static void set_fifth(int *p) { p[4] = 1; } // array-bounds
void in_callee(void) { int a[4]; set_fifth(a); fill(a); }
int found(char *s) { char b[4], *p = stpncpy(b, s, 2); return p[-3]; } // array-bounds

int in_union(void) { union { struct open o; char room[32]; } u; fill(&u); return u.o.tail[5]; }
static void set_first(int *p, int n) { if (n > 4) p[4] = 1; }
void guarded_callee(void) { int a[4]; set_first(a, 4); fill(a); }
int *end(void) { static int a[4]; return &a[4]; }
int runs_on(struct open *p) { return p->tail[5]; }
int unreached(void) { int a[4], n = 2; fill(a); if (n > 3) return a[4]; return 0; }
void leaves_early(void) { int a[4]; for (int i = 0; i < 9; i++) { if (get(i)) break; a[i] = i; } fill(a); }
void never_runs(void) { int a[1]; fill(a); for (unsigned i = 0; i < 1; i++) for (int j = 0; j < (int)i; j += 1u) get(a[j]); }
void exact(void) { int a[4], i = 0; do a[i] = i; while (++i < 4); fill(a); }
void either(int c) { int a[2], b[4], *p = c ? a : b; if (!c) p[3] = 0; fill(p); }

static void zero(void *p, size_t n) { memset(p, 0, n); } // array-bounds
static void put(char *to, const char *from) { strcpy(to + 1, from); } // array-bounds
static void count_up(int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; } // array-bounds
void through_helpers(void) { char b[4]; int a[4]; zero(b, 5); put(b, "abc"); count_up(a + 1, 4); fill(a); fill(b); }
static void wipe(void *p, size_t n) { memset(p, 0, n); }
static void set(char *to, const char *from) { strcpy(to + 1, from); }
static void count_down(int *a, int n) { for (int i = 1; i <= n; i++) a[-i] = i; }
static int search(int *a, int n) { for (int i = 0; i < n; i++) if (!a[i]) return i; return n; }
int within_helpers(void) { char b[4]; int a[4]; wipe(b, 4); set(b, "ab"); count_down(a + 4, 4); fill(b); return search(a, 9); }
