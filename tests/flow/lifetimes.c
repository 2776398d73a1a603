#include "common.h"

int read_after(void) { int *p = calloc(1, 4); free(p); return *p; } // use-after-free
void twice(char *p) { free(p); get(1); free(p); } // use-after-free
void list(struct node *p) { for (; p; p = p->next) free(p); } // use-after-free
void sometimes(char *p, int c) { if (c) free(p); fill(p); } // use-after-free
void moved(char *p) { char *q = realloc(p, 99); if (q) *p = 1; fill(q); } // use-after-free
void in_record(struct node *p) { free(p->text); *p->text = 0; } // use-after-free
static void destroy(struct node *p) { free(p->text); free(p); }
int destroyed(struct node *p) { destroy(p); return p->x; } // use-after-free
int *returned(void) { int x = 1, *p = &x; return p; } // return-local-addr
char *small(int n) { char b[16], *p = b; if (n > 16) p = malloc(n); fill(p); return p; } // return-local-addr
int outlived(void) { int *p; { int x = get(1); p = &x; } return *p; } // dangling-pointer
void left_behind(int **out) { int x = 1; *out = &x; } // dangling-pointer
void on_stack(void) { char b[8], *p = b; fill(p); free(p); } // free-nonheap-object
void stepped(void) { char *p = malloc(8); free(++p); } // free-nonheap-object
void release(void *);
__attribute__((malloc(release))) void *acquire(void);
void wrong_pair(void) { free(acquire()); } // mismatched-dealloc
void *negative(void) { int n = -1; return malloc(n); } // alloc-size-larger-than

void failed_to_move(char *p) { char *q = realloc(p, 99); if (!q) free(p); fill(q); }
static void drop(struct node *p) { if (!--p->x) free(p); }
int dropped(struct node *p) { drop(p); return p->x; }
void exclusive(char *p, int c) { if (c) free(p); get(0); if (!c) fill(p); }
void replaced(struct node *p) { free(p->text); p->text = malloc(4); fill(p->text); }
void unless_local(int n) { char b[16], *p = n > 16 ? malloc(n) : b; fill(p); if (p != b) free(p); }
char *copied(int n) { char b[16], *p = n > 16 ? malloc(n) : b; fill(p); if (p == b) p = strdup(b); return p; }
void restored(int **out) { int x = 1, *old = *out; *out = &x; get(0); *out = old; }
void right_pair(void) { release(acquire()); }
