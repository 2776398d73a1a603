/* Two declarations have one name in the object file. An alias means the one that defines it. */
static int answer(void) { return 42; }
static void *choose(void) { return answer; }
int declared(void) __asm__("chosen");
int chosen(void) __attribute__((ifunc("choose")));
int other(void) __attribute__((alias("chosen")));
int (*volatile pointer)(void) = other;
int main(void) { return other() != 42 || pointer() != 42; }
