/* -std=gnu89 -pedantic-errors */
int isinf(double), signbit(double);
struct pair { int a, b; } made(void) { static struct pair one = {1, 2}; return one; }

int main(void) {
    volatile float low = -__builtin_inff();
    struct pair copy = made();
    if (__builtin_isinff(low) != 1 || isinf(low) != -1 || !signbit(low)) return 1;
    return __builtin_fpclassify(0, 1, 2, 3, 4, low) != copy.a;
}
