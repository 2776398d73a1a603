/* The last element of a flexible array is all there, however little of it is written. */
struct option { const char *name; long kind; };
struct list { const char *name; struct option options[]; };

struct list empty = {.name = "empty", .options = {{}}};
struct list partial = {"partial", {{"a", 1}, {"b"}}};
struct list distant = {"distant", {[1 ... 2] = {}}};
long after[8] = {1, 1, 1, 1, 1, 1, 1, 1};

int main(void) {
  struct list *volatile a = &empty, *volatile b = &partial, *volatile c = &distant;
  return a->options[0].name || a->options[0].kind || b->options[1].kind || c->options[2].kind;
}
