/* A pointer that one vectorised loop leaves behind still points into its array in the next. */
__attribute__((noipa)) int count_on(int first, int last) {
    int numbers[64], *next;
    for (int k = 0; k < 64; k++)
        numbers[k] = k * k;
    long i = 0;
    do
        next = &numbers[i], *next += 3;
    while (++i < first);
    for (long j = 0; j < last; j++)
        next[j] = numbers[j] + 1;
    return numbers[last];
}

int main(void) { return count_on(2, 20) != 23; }
