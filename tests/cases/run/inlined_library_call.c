/* A call that the optimiser makes up has no scope, and its callee must not share live stack. */
double floor(double);
extern float floorf(float);

inline float floorf(float x) {
    volatile float scratch[2] = {x, x};
    return (int)scratch[1];
}

__attribute__((noipa)) int sum(int *pair) { return pair[0] + pair[1]; }
static int one(void) { return 1; }
static int (*late)(void);

__attribute__((noipa)) int total(float x) {
    int pair[2] = {1, 2};
    int result = sum(pair);
    result += floor(x);
    result += sum(pair);
    late = one; /* a call that becomes direct has inlining look again */
    return result + late();
}

int main(void) { return total(2.5f) != 9; }
