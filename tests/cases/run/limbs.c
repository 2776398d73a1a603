/* _BitInt wider than two words. Values pass through volatile objects, so the compiler's constant
   arithmetic, which is Python's, checks the code that it makes. */
#include <stdarg.h>
int printf(const char *, ...);
static int failures;
#define CHECK(condition) ((condition) || failures++ + printf("line %d\n", __LINE__))

typedef _BitInt(200) S;
typedef unsigned _BitInt(321) U;
#define A (-0x7e1234567890abcdef0fedcba0987654321deadbeef00000fwb)
#define B 0xffffffffffffffff0000000000000001cafewb
#define AT_RUN_TIME(type, x) (*(volatile type *)&(type){x})
#define SAME(type, x, op, y) CHECK((AT_RUN_TIME(type, x) op AT_RUN_TIME(type, y)) == ((type)(x) op(type)(y)))
#define CONVERTS(from, x, to) CHECK((to)AT_RUN_TIME(from, x) == (to)(from)(x))

static void operators(void) {
    SAME(S, A, +, B), SAME(S, A, -, B), SAME(S, A, *, 3), SAME(S, A, /, B), SAME(S, A, %, B);
    SAME(U, A, +, -A), SAME(U, B, -, A), SAME(U, A, *, A), SAME(U, A, /, B), SAME(U, A, %, 10);
    SAME(S, A, &, B), SAME(S, A, |, B), SAME(U, A, ^, B), SAME(S, B, /, A), SAME(U, -1, /, -2);
    SAME(S, A, <, B), SAME(U, A, <, B), SAME(S, A, >=, A), SAME(S, A, >, A + 1), SAME(U, A, !=, A);
    SAME(S, A, >>, 70), SAME(U, A, >>, 320), SAME(U, A, <<, 129), SAME(U, A, <<, 0);
    SAME(S, 0, ||, (S)1 << 190), SAME(S, B, &&, 0);
    CHECK(-AT_RUN_TIME(S, A) == -A && ~AT_RUN_TIME(U, B) == ~(U)B && !AT_RUN_TIME(U, 0));
    volatile unsigned _BitInt(65535) huge = -1;
    CHECK(huge * huge == 1 && huge / (huge >> 100) == (U)1 << 100 && ++huge == 0);
}

static void conversions(void) {
    CONVERTS(S, A, U), CONVERTS(U, A, S), CONVERTS(S, A, _BitInt(700)), CONVERTS(U, A, _BitInt(700));
    CONVERTS(S, A, short), CONVERTS(S, A, unsigned _BitInt(67)), CONVERTS(S, (S)1 << 150, _Bool);
    CONVERTS(signed char, -3, U), CONVERTS(unsigned long long, -3, S), CONVERTS(_BitInt(100), -B, S);
    CONVERTS(S, A, double), CONVERTS(U, A, long double), CONVERTS(S, -5, float), CONVERTS(S, 0, float);
    CONVERTS(U, ((U)0x20000000000001 << 200) + 1, double), CONVERTS(S, -((S)1 << 198) * 2, double);
    CONVERTS(double, -1.5e59, S), CONVERTS(long double, 3e96L, U), CONVERTS(float, -2.75f, S);
    CHECK((float)AT_RUN_TIME(U, A) == __builtin_inff());
}

static struct fields {
    unsigned before : 3;
    S wide : 150, narrow : 5;
    U last : 67;
} fields = {5, -B, -3, 9};

static void objects(void) {
    union { S value; unsigned char bytes[sizeof(S)]; } padded = {-2};
    padded.bytes[25] = 0x55;
    CHECK(padded.value == -2);
    CHECK(fields.wide == -B && fields.narrow == -3 && fields.last == 9);
    CHECK((fields.wide = A) == (_BitInt(150))A && fields.wide == (_BitInt(150))A);
    CHECK((fields.last -= 10) == (unsigned _BitInt(67))-1 && fields.narrow++ == -3);
    CHECK(fields.before == 5 && fields.narrow == -2 && fields.wide == (_BitInt(150))A);
    struct fields local = {1, fields.wide, .last = fields.before ? B : A};
    CHECK(local.wide == fields.wide && !local.narrow && local.last == (unsigned _BitInt(67))B);
    S x = A, old = x++;
    _Atomic int small = 7;
    _Atomic S shared = B;
    small += x, shared *= -2, x >>= (S)3;
    CHECK(old == A && x == (A + 1) >> 3 && small == (int)(A + 8) && shared == (S)B * -2);
    CHECK("abc"[AT_RUN_TIME(S, 1)] == 'b' && 1 << AT_RUN_TIME(U, 4) == 16);
    long long cut;
    CHECK(__builtin_mul_overflow(old, old, &x) && x == (S)((_BitInt(400))A * A));
    CHECK(!__builtin_add_overflow(old, 5 - old, &cut) && cut == 5);
}

static __attribute__((noinline)) U sum(char count, S first, ...) {
    va_list rest;
    va_start(rest, first);
    U total = first;
    while (count--)
        total += va_arg(rest, int), total += va_arg(rest, U);
    va_end(rest);
    first = 0;
    return total;
}

static int classify(S x) {
    switch (x) {
    case A: return 1;
    case 0 ... B: return 2;
    default: return 3;
    }
}

int main(void) {
    operators(), conversions(), objects();
    S kept = A;
    CHECK(sum(2, kept, 1, (U)B, 2, ({ U u = 4; u; })) == (U)A + B + 7 && kept == A);
    CHECK(classify(kept) == 1 && classify(B) == 2 && classify(-kept) == 3 && classify(-1) == 3);
    return failures;
}
