#include "common.h"

int never(void) { int v; return v + 1; } // uninitialized
int first_trip(void) { int s; for (int i = 0; i < 3; i++) s += i; return s; } // uninitialized
int one_way(int n) { int v; if (n > 10) v = get(n); get(0); return v; } // maybe-uninitialized
int total(int *a, int n) { int s; while (n--) s += *a++; return s; } // maybe-uninitialized
int no_case(int k) { int v; switch (k) { case 1: v = get(1); break; case 2: v = 2; } return v; } // maybe-uninitialized
int not_found(int *a) { int at; for (int i = 0; i < 9; i++) if (a[i]) at = i; return at; } // maybe-uninitialized
int skipped(int c) { char *b; if (get(c)) goto out; b = malloc(4); out: free(b); return 0; } // maybe-uninitialized
int wider_guard(int n) { int v; if (n > 5) v = get(1); return n > 3 ? v : 0; } // maybe-uninitialized
int member(void) { struct node n; n.x = 1; return n.x + n.y; } // uninitialized
int member_one_way(int c) { struct { int a, b; } s; if (c) s.b = get(2); return s.b; } // maybe-uninitialized
int beside_array(int c) { struct node n; if (c) n.x = get(2); return n.x; } // maybe-uninitialized
int element(void) { int a[4]; a[0] = 1; return a[1]; } // uninitialized
int fresh(void) { int *p = malloc(8); return p[1]; } // uninitialized
int variable_length(int n) { int a[n]; return a[0]; } // uninitialized
void appended(void) { char b[8]; strcat(b, "x"); fill(b); } // uninitialized
int later(int c) { int v; if (c) v = get(1); int w = v * 2; return get(0) ? get(w) : 0; } // maybe-uninitialized
void stored(int c) { int v; if (c) v = get(1); struct node n; n.x = v; fill(&n); } // maybe-uninitialized
void shown(void) { int v; show(&v); } // maybe-uninitialized

int same_test(int c) { int v; if (c) v = get(c); get(0); return c ? v : 0; }
int flagged(int c) { int v, set = 0; if (get(c)) v = get(1), set = 1; return set ? v : 0; }
int narrower_guard(struct node *p) { int v; if (p->x > 3) v = get(1); get(0); return p->x > 5 ? v : 0; }
int both(int a, int b) { int v; if (a && b) v = get(1); get(0); return b && a ? v : 0; }
int related(struct node *p) { int v; if (p->x) v = get(1); return p->y ? v : 0; }
int covered(int k) { int v; switch (k & 1) { case 0: v = get(0); break; case 1: v = get(1); } return v; }
int nonempty(int n) { int v; if (n <= 0) return 0; for (int i = 0; i < n; i++) v = get(i); return v; }
static void die(void) { abort(); }
int or_die(int c) { int v; if (c) v = get(1); else die(); return v; }
static int pick(int k) { int v; if (k == 1) v = get(1); else if (k == 2) v = get(2); return v; }
int picks(void) { return pick(1) + pick(2); }
void listed(struct node *p) { struct node *last; p->next = 0; for (;;) { struct node *n = malloc(64); if (p->next) last->next = n; else p->next = n; last = n; } }
void padding(void) { int v; get(0); show(&v); }
int excused(void) { int v = v; return v; }
int filled(void) { int a[4]; fill(a); return a[1]; }
int bits(void) { struct { unsigned a : 1, b : 1; } s; s.a = 1; return s.a; }
int later_trips(int n) { int last, sum = 0; for (int i = 0; i < n; i++) { if (i) sum += last; last = get(i); } return sum; }
int ruled_out(int n) { int v, e = get(0); if (e && !(e == 1 && n > 1)) return 0; if (n > 1) v = get(1); return e ? v : 0; }
int asserted(int a, int b) { int v; if (!a && !b) abort(); if (a) v = get(1); get(0); return b ? 0 : v; }
int filled_by_index(int c, int i) { int a[4]; if (c) a[i] = 1; else for (int k = 0; k < i; k++) a[k] = 1; return a[0]; }
int jumped_over(int c) { if (c) goto in; { int v = get(1); in: return v; } } // maybe-uninitialized
void copied_whole(void) { struct node n; struct node m = n; fill(&m); } // uninitialized
static int fetch(int k, int *out) { if (k < 0) return -1; *out = get(k); return 0; }
int failure_ignored(int k) { int v; fetch(k, &v); return v; } // maybe-uninitialized
int failure_heeded(int k) { int v; return fetch(k, &v) ? 0 : v; }
int cannot_fail(int k) { int v, w; fetch(3, &v); if (k < 0) return v; fetch(k, &w); return w; }
static void top(struct node *p, int *out) { if (p->next) *out = p->next->x; }
int maybe_empty(struct node *p) { int v; top(p, &v); return v; } // maybe-uninitialized
int not_empty(struct node *p) { int v; if (!p->next) return 0; top(p, &v); return v; }
static void optional(int *out) { if (out) *out = get(0); }
int asked_for(void) { int v; optional(&v); return v; }
static void if_equal(int a, int b, int *out) { if (a == b) *out = get(0); }
int given_twice(int k) { int v; if_equal(k, k, &v); return v; }
int given_a_byte(unsigned char k) { int v; fetch(k, &v); return v; }
enum { SPACES = 1 };
int turned_off(int k) { int v; if (k == 0) v = get(0); else if (SPACES > 1) { get(1); v = get(k); } return v; }
int other_turned_off(int k) { int v, w = 0; if (k == 0) v = get(0); else if (SPACES > 1) w = get(k); return v + w; } // maybe-uninitialized
