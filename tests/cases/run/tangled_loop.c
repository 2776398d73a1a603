/* A loop's header is also reached by an edge that goes back, but from outside the loop. */
__attribute__((noipa)) int wander(volatile int *turns, int fuel) {
    if (turns[0] && fuel-- > 0) goto side;
again:
    switch (turns[1]) {
    case 14:
        if (turns[2] && fuel-- > 0) goto again;
    case 17:
        break;
    default:
        turns[3] = 5;
    }
side:
    if (turns[3] && fuel-- > 0) goto again;
    return fuel;
}

int main(void) { return wander((int[]){1, 14, 1, 1}, 9) != -2; }
