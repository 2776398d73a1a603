#include "common.h"

void literal(void) { char *b = malloc(4); strcpy(b, "hello"); fill(b); } // stringop-overflow
void counted(char *s) { char *b = malloc(4); memcpy(b, s, 8); fill(b); } // stringop-overflow
void member(struct node *p) { strcpy(p->name, "much too long"); } // stringop-overflow
void appended(void) { char b[8] = "hello"; strcat(b, " world"); fill(b); } // stringop-overflow
char *no_null(char *s) { char *d = malloc(strlen(s)); return strcpy(d, s); } // stringop-overflow
long declared(int fd) { char b[8]; return read(fd, b, 16); } // stringop-overflow
void source(char *d) { char *b = calloc(1, 4); memcpy(d, b, 8); } // stringop-overread
size_t unterminated(void) { static const char b[3] = "abc"; return strlen(b); } // stringop-overread
void row(int i) { static char b[3][4]; strcpy(b[i], "hello"); } // stringop-overflow
void pieces(struct node *p) { strcpy(p->name, "abc"); strcat(p->name, "def"); strcat(p->name, "gh"); } // stringop-overflow
void own_length(char *s) { char b[8]; fill(b); strncat(b, s, strlen(s)); } // stringop-overflow
size_t full_row(void) { static const char b[2][3] = {"abc", "d"}; return strlen(b[0]); } // stringop-overread
int never_equal(struct node *p) { return !strcmp(p->name, "12345678"); } // string-compare
void cut(struct node *p, char *s) { strncpy(p->name, s, sizeof p->name); } // stringop-truncation
void printed(int n) { char b[4]; sprintf(b, "id-%d", n); fill(b); } // format-overflow
void ranged(int n) { char b[3]; sprintf(b, "%d", n & 255); fill(b); } // format-overflow
void bounded(struct node *p) { char b[8]; snprintf(b, sizeof b, "<%s>", p->name); fill(b); } // format-truncation
void onto_itself(char *b) { sprintf(b, "%s!", b); } // restrict
void shifted(char *b) { memcpy(b + 1, b, 8); } // restrict

void whole_record(struct node *p) { memset(p->name, 0, sizeof p->name + sizeof p->next); }
void terminated(struct node *p, char *s) { strncpy(p->name, s, 8); p->name[7] = 0; }
void length_tested(struct node *p, char *s) { if (strlen(s) < 8) strncpy(p->name, s, 8); }
void masked(unsigned char n) { char b[3]; if (n & 0xc0) return; sprintf(b, "%d", n); fill(b); }
void positive(int n) { char b[3]; sprintf(b, "%d", abs(n) % 100); fill(b); }
void runs_on(void) { struct { int n; char tail[4]; } *p = malloc(64); strcpy(p->tail, "hello"); fill(p); }
void short_text(struct node *p, int c) { char t[32]; if (c) strcpy(t, "a"); else strcpy(t, "b"); sprintf(p->name, "%s", t); }
void fits(int n) { char b[4]; sprintf(b, "%d", n & 255); fill(b); }
int looked_at(struct node *p) { char b[8]; return snprintf(b, 8, "<%s>", p->name) < 8 && *b; }
int may_be_equal(struct node *p) { return !strcmp(p->name, "1234567"); }
void measured(char *s) { char b[8] = ""; if (strlen(s) < 8) strncat(b, s, strlen(s)); fill(b); }
void looks_ahead(char *s, size_t n) { while (n < 9) n = get(strlen(&"abc"[n])); if (n > strlen(s + n)) fill(s); }
void apart(char *b) { memcpy(b + 8, b, 8); }
void checked(char *s, size_t n) { char b[4]; if (n <= sizeof b) memcpy(b, s, n); fill(b); }
struct lump { int size; char name[8]; };
void same_width(struct node *p, struct lump *l) { strncpy(p->name, l->name, 8); }
void start(int *restrict id, void *restrict context);
void first_member(struct node *p, int i) { start(&p[i].x, p + i); }
void member_twice(struct node *p) { start(&p->x, &p->x); } // restrict
void record_twice(struct node *p) { start((int *)p, p); } // restrict
#ifdef __x86_64__
int of_the_runtime(void) { return __builtin_cpu_supports("avx2") + __builtin_cpu_supports("adx"); }
#endif
