#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct node { int x, y; char name[8]; struct node *next; char *text; };
int get(int);
void fill(void *);
void show(const int *);
