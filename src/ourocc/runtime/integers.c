/* Integers of two words, and bit counts. Nothing here may use an operation that it provides. */

#include "runtime.h"

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 pair;
typedef __int128 signed_pair;
#define PAIR(before, after) before##ti##after
#else
typedef u64 pair;
typedef i64 signed_pair;
#define PAIR(before, after) before##di##after
#endif

enum { BITS = 8 * sizeof(word), HALF = BITS / 2 };
#define LOW_HALF (((word)1 << HALF) - 1)

static word high(pair value) { return value >> BITS; }
static pair join(word upper, word lower) { return (pair)upper << BITS | lower; }

static int ones(u64 value)
{
    value -= value >> 1 & 0x5555555555555555;
    value = (value & 0x3333333333333333) + (value >> 2 & 0x3333333333333333);
    return ((value + (value >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static int leading_zeros(u64 value)
{
#if defined __riscv
    for (int step = 1; step < 64; step *= 2)
        value |= value >> step;
    return 64 - ones(value);
#else
    return !value ? 64 : value >> 32 ? __builtin_clz(value >> 32) : 32 + __builtin_clz(value);
#endif
}

static int trailing_zeros(u64 value) { return ones(~value & (value - 1)); }

static u32 swapped(u32 value)
{
    volatile u32 halves = value << 16 | value >> 16; /* lest the idiom become a call of itself */
    return (halves & 0x00ff00ff) << 8 | (halves >> 8 & 0x00ff00ff);
}

#define COUNTS(mode, type, signed_type)                                                         \
    ROUTINE int __clz##mode##2(type v) { return leading_zeros(v) - (64 - 8 * sizeof v); }       \
    ROUTINE int __ctz##mode##2(type v) { return trailing_zeros(v); }                            \
    ROUTINE int __ffs##mode##2(type v) { return v ? trailing_zeros(v) + 1 : 0; }                \
    ROUTINE int __popcount##mode##2(type v) { return ones(v); }                                 \
    ROUTINE int __parity##mode##2(type v) { return ones(v) & 1; }                               \
    ROUTINE int __clrsb##mode##2(signed_type v) { return __clz##mode##2(v < 0 ? ~v : v) - 1; }
COUNTS(si, u32, int)
COUNTS(di, u64, i64)

ROUTINE int __bswapsi2(u32 value) { return swapped(value); }
ROUTINE u64 __bswapdi2(u64 value) { return (u64)swapped(value) << 32 | swapped(value >> 32); }

#ifdef __SIZEOF_INT128__
ROUTINE int __clzti2(pair v) { return high(v) ? leading_zeros(high(v)) : 64 + leading_zeros(v); }
ROUTINE int __ctzti2(pair v) { return (word)v ? trailing_zeros(v) : 64 + trailing_zeros(high(v)); }
ROUTINE int __ffsti2(pair v) { return v ? __ctzti2(v) + 1 : 0; }
ROUTINE int __popcountti2(pair v) { return ones(v) + ones(high(v)); }
ROUTINE int __parityti2(pair v) { return __popcountti2(v) & 1; }
ROUTINE int __clrsbti2(signed_pair v) { return __clzti2(v < 0 ? ~v : v) - 1; }
#endif

ROUTINE pair PAIR(__ashl, 3)(pair value, int count)
{
    word upper = high(value), lower = value;
    if (count >= BITS)
        return join(lower << (count - BITS), 0);
    return count ? join(upper << count | lower >> (BITS - count), lower << count) : value;
}

ROUTINE pair PAIR(__lshr, 3)(pair value, int count)
{
    word upper = high(value), lower = value;
    if (count >= BITS)
        return upper >> (count - BITS);
    return count ? join(upper >> count, lower >> count | upper << (BITS - count)) : value;
}

ROUTINE pair PAIR(__ashr, 3)(signed_pair value, int count)
{
    return value < 0 ? ~PAIR(__lshr, 3)(~value, count) : PAIR(__lshr, 3)(value, count);
}

ROUTINE pair PAIR(__mul, 3)(pair a, pair b)
{
    return (pair)(word)a * (word)b + join(high(a) * (word)b + (word)a * high(b), 0);
}

ROUTINE pair PAIR(__neg, 2)(pair value) { return ~value + 1; }
ROUTINE int PAIR(__cmp, 2)(signed_pair a, signed_pair b) { return 1 + (a > b) - (a < b); }
ROUTINE int PAIR(__ucmp, 2)(pair a, pair b) { return 1 + (a > b) - (a < b); }

static int normalising_shift(word value) { return leading_zeros(value) - (64 - BITS); }

/* upper:lower / divisor, where upper < divisor, so that the quotient is one word. */
static word divide_step(word upper, word lower, word divisor, word *remainder)
{
#if defined __x86_64__ || defined __i386__
    __asm__("div %2" : "+a"(lower), "+d"(upper) : "r"(divisor) : "cc");
    *remainder = upper;
    return lower;
#else
    /* Long division in half words (Knuth's algorithm D). */
    int shift = normalising_shift(divisor);
    word quotient = 0;
    divisor <<= shift;
    upper = shift ? upper << shift | lower >> (BITS - shift) : upper;
    lower <<= shift;
    for (int step = 0; step < 2; step++, lower <<= HALF) {
        word digit = upper / (divisor >> HALF), rest = upper % (divisor >> HALF);
        while (digit > LOW_HALF || digit * (divisor & LOW_HALF) > (rest << HALF | lower >> HALF)) {
            digit--;
            rest += divisor >> HALF;
            if (rest > LOW_HALF)
                break;
        }
        upper = (upper << HALF | lower >> HALF) - digit * divisor;
        quotient = quotient << HALF | digit;
    }
    *remainder = upper >> shift;
    return quotient;
#endif
}

static inline pair divide(pair dividend, pair divisor, pair *remainder)
{
    word rest = high(dividend), upper = 0;
    if (!high(divisor)) {
        if (rest >= (word)divisor) {
            upper = rest / (word)divisor;
            rest %= (word)divisor;
        }
        word lower = divide_step(rest, dividend, divisor, &rest);
        *remainder = rest;
        return join(upper, lower);
    }
    /* The divisor's top word gives a quotient that is right, or too large by one. */
    int shift = normalising_shift(high(divisor));
    word quotient = divide_step(high(dividend >> 1), dividend >> 1, high(divisor << shift), &rest);
    quotient >>= BITS - 1 - shift;
    quotient -= quotient != 0;
    dividend -= quotient * divisor;
    *remainder = dividend >= divisor ? dividend - divisor : dividend;
    return quotient + (pair)(dividend >= divisor);
}

static inline signed_pair divide_signed(signed_pair a, signed_pair b, signed_pair *remainder)
{
    pair rest, quotient = divide(a < 0 ? -(pair)a : a, b < 0 ? -(pair)b : b, &rest);
    *remainder = a < 0 ? -rest : rest;
    return (a < 0) != (b < 0) ? -quotient : quotient;
}

#define DIVISIONS(prefix, type, function)                                                       \
    ROUTINE type PAIR(prefix##div, 3)(type a, type b) { type r; return function(a, b, &r); }    \
    ROUTINE type PAIR(prefix##mod, 3)(type a, type b) { type r; function(a, b, &r); return r; } \
    ROUTINE type PAIR(prefix##divmod, 4)(type a, type b, type *remainder)                       \
    {                                                                                           \
        type unwanted;                                                                          \
        return function(a, b, remainder ? remainder : &unwanted);                               \
    }
DIVISIONS(__u, pair, divide)
DIVISIONS(__, signed_pair, divide_signed)

/* For -ftrapv. */
#define TRAPPING(mode, type, name)                                                              \
    ROUTINE type __##name##v##mode##3(type a, type b)                                           \
    {                                                                                           \
        if (__builtin_##name##_overflow(a, b, &a))                                              \
            __builtin_trap();                                                                   \
        return a;                                                                               \
    }
#define TRAPPING_ALL(mode, type)                                                                \
    TRAPPING(mode, type, add) TRAPPING(mode, type, sub) TRAPPING(mode, type, mul)               \
    ROUTINE type __negv##mode##2(type a) { return __subv##mode##3(0, a); }                      \
    ROUTINE type __absv##mode##2(type a) { return a < 0 ? __subv##mode##3(0, a) : a; }
TRAPPING_ALL(si, int)
TRAPPING_ALL(di, i64)
#ifdef __SIZEOF_INT128__
TRAPPING_ALL(ti, signed_pair)
#endif
