/* A static function that has a library function's name is not that function. */
int printf(const char *, ...);
double floor(double);

static int calls;
__attribute__((noipa)) static int putchar(int c) { return calls += c; }
__attribute__((noipa)) static float floorf(float x) { return calls += x; }
__attribute__((noipa)) static int memmove(int n) { return calls += n; }

/* Large copies do call this one, as in GCC, so it must take any arguments. */
__attribute__((noinline)) static void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
    for (__SIZE_TYPE__ i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

struct { char bytes[4000]; } one, other;

__attribute__((noipa)) double work(float x, char *p, int n) {
    printf("\n");
    one = other;
    for (int i = 0; i < n; i++)
        p[i] = p[i + 1];
    return floor(x);
}

int main(void) {
    char text[] = "abc";
    putchar(1), floorf(1), memmove(1), memcpy(&one, &other, 8);
    other.bytes[3000] = 5;
    return work(2.5f, text, 3) != 2 || calls != 3 || one.bytes[3000] != 5 || text[0] != 'b';
}
