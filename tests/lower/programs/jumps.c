#define CHECK(condition) if (!(condition)) return __LINE__
#define GUARD(name, digit) __attribute__((cleanup(note))) int name = digit

static long trail;
static void note(int *digit) { trail = trail * 10 + *digit; }

static int leave(int how) {
    GUARD(outer, 1);
    for (GUARD(loop, 2);;) {
        GUARD(inner, 3);
        if (how == 0) break;
        if (how == 1) goto out;
        return ({ GUARD(value, 4); value + trail; });
    }
    trail = trail * 10 + 9;
out:
    return 0;
}

static int interpret(const unsigned char *code) {
    static const int offsets[] = {0, &&twice - &&add, &&halt - &&add};
    int value = 0;
    goto *(&&add + offsets[*code++]);
add:
    value++;
    goto *(&&add + offsets[*code++]);
twice:
    value *= 2;
    goto *(&&add + offsets[*code++]);
halt:
    return value;
}

int main(int count, char **arguments) {
    CHECK(leave(0) == 0 && trail == 3291);
    trail = 0;
    CHECK(leave(1) == 0 && trail == 321);
    trail = 0;
    CHECK(leave(2) == 4 && trail == 4321);
    CHECK(interpret((unsigned char[]){0, 1, 0, 1, 2}) == 6);

    // Jumping back over the array frees it, or this would need gigabytes of stack.
    int rounds = 0;
again:;
    volatile char array[count << 16];
    array[0] = 1;
    if (++rounds < 100000) goto again;

    switch (count) {
        if (0) {
    case 1:
            return 0;
        }
    }
    return 1;
}
