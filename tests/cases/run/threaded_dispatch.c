/* Each handler gets a copy of the dispatch, whose addition can join with that handler's move. */
__attribute__((noipa)) long run(void **pc, long a, long b, long c)
{
    static void *handlers[] = {&&one, &&two, &&done};
    void *program[] = {handlers[0], handlers[1], handlers[0], handlers[2]};
    long x = 0;
    for (int i = 0; i < 4; i++)
        pc[i] = program[i];
    pc--;
next:
    x += 8;
    goto **++pc;
one:
    c ^= x, x = a;
    goto next;
two:
    c += x, x = b;
    goto next;
done:
    return c + x;
}

int main(void)
{
    void *program[5];
    return run(program + 1, 100, 2000, 7) != (((7 ^ 8) + 108) ^ 2008) + 108;
}
