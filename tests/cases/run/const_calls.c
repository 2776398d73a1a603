/* What a const function is given by value is read, and it runs only where the program calls it. */
struct wide { long parts[5]; };

__attribute__((noinline, const)) static long last(struct wide w) { return w.parts[4]; }
__attribute__((noinline)) static long last_of(struct wide *w) { return last(*w); }

__attribute__((noipa)) long changes(struct wide *w, int n) {
    long sum = 0;
    for (int i = 0; i < n; i++)
        sum += last_of(w), w->parts[4]++;
    return sum;
}

typedef int constant(void) __attribute__((const));
extern constant absent __attribute__((weak));
__attribute__((noinline, const)) static int traps(void) { return *(volatile int *)0; }

__attribute__((noipa)) int guarded(constant *maybe, int *wanted, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += (maybe ? maybe() : 1) + (absent ? absent() : 1) + (wanted[i] ? traps() : 1);
    return sum;
}

int main(void) {
    struct wide w = {{0, 0, 0, 0, 10}};
    return changes(&w, 3) != 33 || guarded(0, (int[4]){0}, 4) != 12;
}
