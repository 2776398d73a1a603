/* binary128 arithmetic, and the conversions that a target has no instruction for.
 *
 * Every format is unpacked to one form, and rounded from it by one function. The rounding mode
 * is learnt, and exceptions are raised, by doing float arithmetic, which works on any target.
 * Without a floating-point unit there are no modes or flags, and float and double are here too.
 */

#include "runtime.h"

typedef struct { u64 low, high; } wide;

enum { ZERO, FINITE, INFINITE, NOT_A_NUMBER };
enum { INVALID = 1, BY_ZERO = 4, OVERFLOW = 8, UNDERFLOW = 16, INEXACT = 32 };

/* A finite one is digits * 2^(exponent - 127), with the top digit set. The lowest digit is also
 * set if anything was lost below it. A NaN keeps its payload, with the quiet bit second. */
typedef struct { int kind, negative, exponent; wide digits; } number;

typedef struct { int exponent_bits, precision, stored; } format; /* stored: bits below exponent */
#define FORMAT_hf ((format){5, 11, 10})
#define FORMAT_sf ((format){8, 24, 23})
#define FORMAT_df ((format){11, 53, 52})
#define FORMAT_xf ((format){15, 64, 64})
#define FORMAT_tf ((format){15, 113, 112})

#define TOP ((u64)1 << 63)
#define QUIET (TOP >> 1)
#define INLINE static inline __attribute__((always_inline))

INLINE int is_zero(wide a) { return !(a.low | a.high); }
INLINE int is_less(wide a, wide b) { return a.high != b.high ? a.high < b.high : a.low < b.low; }
INLINE wide plus(wide a, wide b)
{
    return (wide){a.low + b.low, a.high + b.high + (a.low + b.low < a.low)};
}
INLINE wide minus(wide a, wide b) { return (wide){a.low - b.low, a.high - b.high - (a.low < b.low)}; }

INLINE wide left(wide a, int n)
{
    if (n >= 64)
        return (wide){0, n < 128 ? a.low << (n - 64) : 0};
    return n ? (wide){a.low << n, a.high << n | a.low >> (64 - n)} : a;
}

INLINE wide right(wide a, int n)
{
    if (n >= 64)
        return (wide){n < 128 ? a.high >> (n - 64) : 0, 0};
    return n ? (wide){a.low >> n | a.high << (64 - n), a.high >> n} : a;
}

static wide right_sticky(wide a, int n)
{
    wide result = right(a, n);
    result.low |= !is_zero(n < 128 ? left(a, 128 - n) : a);
    return result;
}

INLINE wide product(u64 a, u64 b)
{
#ifdef __SIZEOF_INT128__
    unsigned __int128 whole = (unsigned __int128)a * b;
    return (wide){whole, whole >> 64};
#else
    u64 low = (u64)(u32)a * (u32)b, middle = (a >> 32) * (u32)b + (low >> 32);
    u64 cross = (u32)a * (b >> 32) + (u32)middle;
    return (wide){cross << 32 | (u32)low, (a >> 32) * (b >> 32) + (middle >> 32) + (cross >> 32)};
#endif
}

#if defined __riscv && !defined __riscv_flen
#define HAS_FPU 0
#else
#define HAS_FPU 1
#endif

#if HAS_FPU
ROUTINE void __sfp_handle_exceptions(int raised)
{
    volatile float zero = 0, one = 1, huge = 0x1p127f, tiny = 0x1p-126f, result;
    if (raised & INVALID)
        result = zero / zero;
    if (raised & BY_ZERO)
        result = one / zero;
    if (raised & OVERFLOW)
        result = huge * huge;
    if (raised & UNDERFLOW)
        result = tiny * tiny;
    if (raised & INEXACT)
        result = one + tiny;
    (void)result;
}

/* Whether a magnitude goes up, given its last digit and what lies below that, in quarters.
 * The processor is set the same problem in float, which also raises "inexact". */
static int rounds_away(int negative, int is_odd, int quarters)
{
    volatile float kept = 0x1p23f + is_odd, lost = 0.25f * quarters;
    volatile float sum = negative ? -kept - lost : kept + lost;
    return sum != (negative ? -kept : kept);
}
#else
ROUTINE void __sfp_handle_exceptions(int raised) {}
static int rounds_away(int negative, int is_odd, int quarters) { return quarters + is_odd > 2; }
#endif

static number normalised(int negative, int exponent, wide digits)
{
    if (is_zero(digits))
        return (number){ZERO, negative};
    int shift = digits.high ? __builtin_clzll(digits.high) : 64 + __builtin_clzll(digits.low);
    return (number){FINITE, negative, exponent - shift, left(digits, shift)};
}

INLINE number unpack(wide bits, format f)
{
    int all_ones = (1 << f.exponent_bits) - 1, upper = right(bits, f.stored).low;
    int negative = upper >> f.exponent_bits & 1, field = upper & all_ones;
    wide digits = left(bits, 128 - f.precision);
    digits.high &= ~TOP;
    if (field == all_ones)
        return (number){is_zero(digits) ? INFINITE : NOT_A_NUMBER, negative, 0, digits};
    if (field == 0)
        return normalised(negative, 1 - all_ones / 2, digits);
    digits.high |= TOP;
    return (number){FINITE, negative, field - all_ones / 2, digits};
}

static int quarters_in(wide lost) { return 2 * (lost.high >> 63) + !is_zero(left(lost, 1)); }

/* For a number just below the normal ones. All but Arm judge it tiny only after rounding. */
static int rounds_to_normal(number n, format f)
{
#ifdef __aarch64__
    return 0;
#else
    int spare = 128 - f.precision, quarters = quarters_in(left(n.digits, f.precision));
    wide next = plus(right(n.digits, spare), (wide){1, 0});
    return quarters && !is_zero(right(next, f.precision)) && rounds_away(n.negative, 1, quarters);
#endif
}

static wide pack(number n, format f)
{
    int all_ones = (1 << f.exponent_bits) - 1, field = n.kind == ZERO ? 0 : all_ones;
    int spare = 128 - f.precision;
    wide digits = {0, 0}, leading = left((wide){1, 0}, f.precision - 1);
    if (n.kind == NOT_A_NUMBER) {
        if (!(n.digits.high & QUIET))
            __sfp_handle_exceptions(INVALID);
        n.digits.high |= QUIET;
        digits = right(n.digits, spare);
    } else if (n.kind == FINITE) {
        field = n.exponent + all_ones / 2;
        int is_tiny = field < 1;
        if (is_tiny) {
            is_tiny = field < 0 || !rounds_to_normal(n, f);
            n.digits = right_sticky(n.digits, 1 - field);
            field = 1;
        }
        wide lost = left(n.digits, f.precision);
        digits = right(n.digits, spare);
        if (!is_zero(lost)) {
            int step = rounds_away(n.negative, digits.low & 1, quarters_in(lost));
            digits = plus(digits, (wide){step, 0});
            if (is_tiny)
                __sfp_handle_exceptions(UNDERFLOW);
        } else if (is_tiny && HAS_FPU) {
            /* An exact underflow sets no flag, but it traps if traps are on. */
            volatile float least = 0x1p-126f;
            least *= 0.5f;
        }
        if (!is_zero(right(digits, f.precision))) {
            digits = leading;
            field++;
        }
        field -= is_less(digits, leading);
        if (field >= all_ones) {
            int is_infinite = rounds_away(n.negative, 1, 3);
            __sfp_handle_exceptions(OVERFLOW);
            field = all_ones - !is_infinite;
            digits = is_infinite ? leading : right((wide){-1, -1}, spare);
        }
    }
    digits = right(left(digits, spare + 1), spare + 1);
    if (f.stored == f.precision && field)
        digits = plus(digits, leading);
    return plus(digits, left((wide){n.negative << f.exponent_bits | field, 0}, f.stored));
}

static number invalid(void)
{
    __sfp_handle_exceptions(INVALID);
    return (number){NOT_A_NUMBER, HAS_EXTENDED, 0, {0, QUIET}}; /* x86's has its sign set */
}

static int is_signalling(number n) { return n.kind == NOT_A_NUMBER && !(n.digits.high & QUIET); }

static number either_nan(number a, number b)
{
    if (is_signalling(b))
        __sfp_handle_exceptions(INVALID);
    return a.kind == NOT_A_NUMBER ? a : b;
}

static number exact_zero(void)
{
    if (!HAS_FPU)
        return (number){ZERO};
    volatile float one = 1; /* the difference is negative only when rounding downwards */
    return (number){ZERO, __builtin_signbit(one - one) != 0};
}

static number add(number a, number b)
{
    if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER)
        return either_nan(a, b);
    int differ = a.negative != b.negative;
    if (a.kind != FINITE || b.kind != FINITE) {
        if (a.kind == b.kind && differ)
            return a.kind == ZERO ? exact_zero() : invalid();
        return a.kind > b.kind ? a : b;
    }
    if (a.exponent != b.exponent ? a.exponent < b.exponent : is_less(a.digits, b.digits)) {
        number larger = b;
        b = a;
        a = larger;
    }
    wide x = right(a.digits, 1), y = right_sticky(b.digits, a.exponent - b.exponent + 1);
    wide sum = differ ? minus(x, y) : plus(x, y);
    return is_zero(sum) ? exact_zero() : normalised(a.negative, a.exponent + 1, sum);
}

static number subtract(number a, number b)
{
    b.negative ^= b.kind != NOT_A_NUMBER;
    return add(a, b);
}

static number multiply(number a, number b)
{
    int negative = a.negative != b.negative;
    if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER)
        return either_nan(a, b);
    if (a.kind == INFINITE || b.kind == INFINITE)
        return a.kind == ZERO || b.kind == ZERO ? invalid() : (number){INFINITE, negative};
    wide low = product(a.digits.low, b.digits.low);
    wide first = plus(product(a.digits.high, b.digits.low), (wide){low.high, 0});
    wide second = plus(product(a.digits.low, b.digits.high), (wide){first.low, 0});
    wide upper = plus(product(a.digits.high, b.digits.high), (wide){first.high, 0});
    upper = plus(upper, (wide){second.high, 0});
    upper.low |= (second.low | low.low) != 0;
    return normalised(negative, a.exponent + b.exponent + 1, upper);
}

static number divide(number a, number b)
{
    int negative = a.negative != b.negative;
    if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER)
        return either_nan(a, b);
    if (a.kind != FINITE || b.kind != FINITE) {
        if (a.kind == b.kind)
            return invalid();
        if (a.kind == FINITE && b.kind == ZERO)
            __sfp_handle_exceptions(BY_ZERO);
        return (number){a.kind > b.kind ? INFINITE : ZERO, negative};
    }
    /* 13 bits a step: the top words give a digit that is right or too small by one. */
    wide rest = right(a.digits, 15), divisor = right(b.digits, 15), quotient = {0, 0};
    for (int step = 0; step < 10; step++) {
        u64 digit = rest.high / (divisor.high + 1);
        wide taken = product(digit, divisor.low);
        taken.high += digit * divisor.high;
        for (rest = minus(rest, taken); !is_less(rest, divisor); digit++)
            rest = minus(rest, divisor);
        quotient = plus(left(quotient, 13), (wide){digit, 0});
        rest = left(rest, 13);
    }
    quotient.low |= !is_zero(rest);
    return normalised(negative, a.exponent - b.exponent + 127 - 9 * 13, quotient);
}

/* -1, 0 or 1; `unordered` if either is a NaN. */
static long compare(number a, number b, int unordered, int is_quiet)
{
    if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER) {
        if (!is_quiet || is_signalling(a) || is_signalling(b))
            __sfp_handle_exceptions(INVALID);
        return unordered;
    }
    if (a.kind == ZERO && b.kind == ZERO)
        return 0;
    int order = a.negative != b.negative ? 1 : a.kind - b.kind;
    order = order ? order : a.exponent - b.exponent;
    order = order ? order : is_less(b.digits, a.digits) - is_less(a.digits, b.digits);
    return !order ? 0 : (order < 0) != a.negative ? -1 : 1;
}

/* Towards zero. Out of range, the nearest end of the range. */
static wide to_integer(number n, int bits, int is_signed)
{
    wide limit = right((wide){-1, -1}, 128 - bits + is_signed), whole = {0, 0};
    if (n.negative)
        limit = is_signed ? plus(limit, (wide){1, 0}) : whole;
    if (n.kind == FINITE && n.exponent >= 0 && n.exponent < 128)
        whole = right(n.digits, 127 - n.exponent);
    if (n.kind >= INFINITE || n.exponent >= 128 || is_less(limit, whole)) {
        __sfp_handle_exceptions(INVALID);
        whole = limit;
    } else if (n.kind == FINITE && (n.exponent < 0 || !is_zero(left(n.digits, n.exponent + 1)))) {
        __sfp_handle_exceptions(INEXACT);
    }
    return n.negative ? minus((wide){0, 0}, whole) : whole;
}

static number from_integer(wide bits, int width, int negative)
{
    wide magnitude = negative ? minus((wide){0, 0}, bits) : bits;
    return normalised(negative, width - 1, left(magnitude, 128 - width));
}

/* A _BitInt is in memory. Its precision is its width in bits, negated if it is signed. */
static number from_limbs(const u8 *bytes, int precision)
{
    int width = __builtin_abs(precision), top = (width - 1) / 8, spare = -width & 7;
    int negative = precision < 0 && bytes[top] >> (7 - spare) & 1, lowest = 0, exponent = 127;
    while (lowest < top && !bytes[lowest])
        lowest++;
    wide digits = {0, 0};
    for (int i = top; i >= 0; i--) {
        u8 byte = negative ? (i <= lowest) + ~bytes[i] : bytes[i];
        if (digits.high >> 56) {
            digits.low |= byte != 0;
            exponent += 8;
        } else {
            digits = left(digits, 8);
            digits.low |= i == top ? byte & 0xff >> spare : byte;
        }
    }
    return normalised(negative, exponent, digits);
}

/* As to_integer does. */
static void to_limbs(word *limbs, int precision, number n)
{
    int bits = 8 * sizeof(word), width = __builtin_abs(precision), room = width - (precision < 0);
    int is_whole = n.kind == FINITE && n.exponent >= 0, negative = n.negative && precision < 0;
    int is_beyond = n.kind >= INFINITE || (is_whole && n.exponent >= (n.negative != negative ? 0 : room));
    if (is_beyond && !(is_whole && negative && n.exponent == room && is_zero(left(n.digits, 1))))
        __sfp_handle_exceptions(INVALID);
    else if (n.kind == FINITE && (!is_whole || !is_zero(left(n.digits, n.exponent + 1))))
        __sfp_handle_exceptions(INEXACT);
    for (int at = 0, borrow = 0; at < width; at += bits) {
        int places = 127 - n.exponent + at;
        word limb = !is_whole ? 0 : (places < 0 ? left(n.digits, -places) : right(n.digits, places)).low;
        word greatest = room - at < bits ? ((word)1 << (room - at)) - 1 : -1ul;
        if (is_beyond)
            limb = negative ? ~greatest : n.negative ? 0 : greatest;
        else if (negative)
            limb = -limb - borrow;
        borrow |= limb != 0;
        *limbs++ = limb;
    }
}

#define BITS_OF(value) (((union { wide bits; __typeof__(value) as; }){.as = value}).bits)
#define AS(type, value) (((union { wide bits; type as; }){.bits = value}).as)

#define FLOATING(mode, type)                                                                    \
    typedef type mode;                                                                          \
    INLINE number from_##mode(mode value) { return unpack(BITS_OF(value), FORMAT_##mode); }     \
    INLINE mode to_##mode(number n) { return AS(mode, pack(n, FORMAT_##mode)); }                \
    ROUTINE mode __floatbitint##mode(const word *limbs, int precision)                          \
    {                                                                                           \
        return to_##mode(from_limbs((const u8 *)limbs, precision));                             \
    }                                                                                           \
    ROUTINE void __fix##mode##bitint(word *limbs, int precision, mode a)                        \
    {                                                                                           \
        to_limbs(limbs, precision, from_##mode(a));                                             \
    }
FLOATING(sf, float)
FLOATING(df, double)
FLOATING(tf, quad)

#define ARITHMETIC(mode, name, function)                                                        \
    ROUTINE mode __##name##mode##3(mode a, mode b)                                              \
    {                                                                                           \
        return to_##mode(function(from_##mode(a), from_##mode(b)));                             \
    }
#define COMPARISON(mode, name, unordered, is_quiet)                                             \
    ROUTINE long __##name##mode##2(mode a, mode b)                                              \
    {                                                                                           \
        return compare(from_##mode(a), from_##mode(b), unordered, is_quiet);                    \
    }
#define OPERATORS(mode)                                                                         \
    ARITHMETIC(mode, add, add)                                                                  \
    ARITHMETIC(mode, sub, subtract)                                                             \
    ARITHMETIC(mode, mul, multiply)                                                             \
    ARITHMETIC(mode, div, divide)                                                               \
    COMPARISON(mode, eq, 1, 1)                                                                  \
    COMPARISON(mode, ne, 1, 1)                                                                  \
    COMPARISON(mode, cmp, 1, 1)                                                                 \
    COMPARISON(mode, lt, 1, 0)                                                                  \
    COMPARISON(mode, le, 1, 0)                                                                  \
    COMPARISON(mode, gt, -1, 0)                                                                 \
    COMPARISON(mode, ge, -1, 0)                                                                 \
    ROUTINE long __unord##mode##2(mode a, mode b)                                               \
    {                                                                                           \
        return compare(from_##mode(a), from_##mode(b), 2, 1) == 2;                              \
    }                                                                                           \
    ROUTINE mode __neg##mode##2(mode a)                                                         \
    {                                                                                           \
        return AS(mode, plus(BITS_OF(a), left((wide){1, 0}, 8 * sizeof a - 1)));                \
    }
OPERATORS(tf)

#define BETWEEN(narrow, broad)                                                                  \
    ROUTINE broad __extend##narrow##broad##2(narrow a) { return to_##broad(from_##narrow(a)); } \
    ROUTINE narrow __trunc##broad##narrow##2(broad a) { return to_##narrow(from_##broad(a)); }
BETWEEN(sf, tf)
BETWEEN(df, tf)

#define WITH_INTEGER(mode, integer, type)                                                       \
    ROUTINE type __fix##mode##integer(mode a)                                                   \
    {                                                                                           \
        return AS(type, to_integer(from_##mode(a), 8 * sizeof(type), 1));                       \
    }                                                                                           \
    ROUTINE unsigned type __fixuns##mode##integer(mode a)                                       \
    {                                                                                           \
        return AS(type, to_integer(from_##mode(a), 8 * sizeof(type), 0));                       \
    }                                                                                           \
    ROUTINE mode __float##integer##mode(type a)                                                 \
    {                                                                                           \
        return to_##mode(from_integer(BITS_OF(a), 8 * sizeof a, a < 0));                        \
    }                                                                                           \
    ROUTINE mode __floatun##integer##mode(unsigned type a)                                      \
    {                                                                                           \
        return to_##mode(from_integer(BITS_OF(a), 8 * sizeof a, 0));                            \
    }
WITH_INTEGER(tf, si, int)
WITH_INTEGER(tf, di, long long)

#ifdef __SIZEOF_INT128__
#define WITH_PAIR(mode) WITH_INTEGER(mode, ti, __int128)
WITH_PAIR(tf)
#else
#define WITH_PAIR(mode) WITH_INTEGER(mode, di, long long)
#endif
WITH_PAIR(sf)
WITH_PAIR(df)

#if !HAS_FPU
OPERATORS(sf)
OPERATORS(df)
BETWEEN(sf, df)
WITH_INTEGER(sf, si, int)
WITH_INTEGER(sf, di, long long)
WITH_INTEGER(df, si, int)
WITH_INTEGER(df, di, long long)
#endif

#if HAS_EXTENDED
FLOATING(xf, long double)
BETWEEN(xf, tf)
WITH_PAIR(xf)
#endif

#if HAS_HALF
FLOATING(hf, _Float16)
BETWEEN(hf, sf)
BETWEEN(hf, df)
BETWEEN(hf, tf)
WITH_PAIR(hf)
ROUTINE long __eqhf2(hf a, hf b) { return compare(from_hf(a), from_hf(b), 1, 1); }
ROUTINE long __nehf2(hf a, hf b) { return compare(from_hf(a), from_hf(b), 1, 1); }
#if HAS_EXTENDED
BETWEEN(hf, xf)
#endif
#endif
