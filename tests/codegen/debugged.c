#include <stdio.h>
#include <string.h>
typedef struct node { int key; struct node *next; unsigned flag : 3; union { char c[4]; float f; }; } node;
enum colour { RED, GREEN = 5 };
static __thread int per_thread = 9;
const char *greeting = "hello";
static inline int twice(int v) {
  int doubled = v * 2;
  printf("%d\n", doubled);
  return doubled + v;
}
__attribute__((noinline)) int walk(node *list, enum colour c, double scale) {
  static int calls;
  int total = 0;
  char name[16];
  strcpy(name, "walker");
  for (node *n = list; n; n = n->next) {
    int k = n->key;
    total += twice(k);
  }
  calls++;
  puts(name);
  return total * scale + c + per_thread++ + list->key;
}
int main(int argc, char **argv) {
  node b = {7, 0, 5}, a = {3, &b, 2};
  int vla[argc + 2]; vla[1] = 44;
  return walk(&a, GREEN, 1.5) == vla[1];
}
