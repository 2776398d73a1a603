#include "common.h"

extern __typeof(strlen) strlen __asm__("inner_strlen");

void length_tested(struct node *p, char *s) { if (strlen(s) < 8) strncpy(p->name, s, 8); }
char *no_null(char *s) { char *d = malloc(strlen(s)); return strcpy(d, s); } // stringop-overflow
