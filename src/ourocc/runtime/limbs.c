/* Products and quotients of _BitInt values, which are arrays of words with the lowest first.
 * Each comes with its width in bits, negated if it is signed. Above that, an operand's bits
 * may be anything. */

#include "runtime.h"

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 pair;
#else
typedef u64 pair;
#endif

enum { BITS = 8 * sizeof(word) };

static int width_of(int precision) { return precision < 0 ? -precision : precision; }
static int length_of(int precision) { return (width_of(precision) + BITS - 1) / BITS; }

static void negate(word *a, int length)
{
    for (int i = 0, borrow = 0; i < length; i++) {
        a[i] = -a[i] - borrow;
        borrow |= a[i] != 0;
    }
}

/* Copies the magnitude, and gives its length without leading zeros. A minus flips *negative. */
static int magnitude(word *to, const word *from, int precision, int *negative)
{
    int length = length_of(precision), spare = length * BITS - width_of(precision);
    for (int i = 0; i < length; i++)
        to[i] = from[i];
    if (precision < 0 && to[length - 1] << spare >> (BITS - 1)) {
        negate(to, length);
        *negative ^= 1;
    }
    to[length - 1] = to[length - 1] << spare >> spare;
    while (length && !to[length - 1])
        length--;
    return length;
}

static void deliver(word *to, int precision, const word *from, int length, int negative)
{
    for (int i = 0; i < length_of(precision); i++)
        to[i] = i < length ? from[i] : 0;
    if (negative)
        negate(to, length_of(precision));
}

/* Adds b times the factor to a, and gives what is carried out. */
static word add_multiple(word *a, const word *b, int length, word factor)
{
    word carry = 0;
    for (int i = 0; i < length; i++) {
        pair sum = (pair)b[i] * factor + a[i] + carry;
        a[i] = sum;
        carry = sum >> BITS;
    }
    return carry;
}

static word subtract_multiple(word *a, const word *b, int length, word factor)
{
    word borrow = 0;
    for (int i = 0; i < length; i++) {
        pair taken = (pair)b[i] * factor + borrow;
        borrow = (word)(taken >> BITS) + (a[i] < (word)taken);
        a[i] -= taken;
    }
    return borrow;
}

/* By less than a word. Gives the bits that leave. */
static word shift_left(word *a, int length, int places)
{
    word carry = 0;
    for (int i = 0; i < length; i++) {
        word limb = a[i];
        a[i] = limb << places | carry;
        carry = limb >> 1 >> (BITS - 1 - places);
    }
    return carry;
}

ROUTINE void __mulbitint3(word *product, int precision, const word *a, int a_precision,
                          const word *b, int b_precision)
{
    word x[length_of(a_precision)], y[length_of(b_precision)];
    int negative = 0, length = length_of(precision);
    int m = magnitude(x, a, a_precision, &negative), n = magnitude(y, b, b_precision, &negative);
    deliver(product, precision, x, 0, 0);
    for (int i = 0; i < m && i < length; i++) {
        word carry = add_multiple(product + i, y, i + n < length ? n : length - i, x[i]);
        if (i + n < length)
            product[i + n] = carry;
    }
    if (negative)
        negate(product, length);
}

/* Long division. A result that is not wanted has a precision of 0. */
ROUTINE void __divmodbitint4(word *quotient, int quotient_precision, word *remainder,
                             int remainder_precision, const word *a, int a_precision,
                             const word *b, int b_precision)
{
    word x[length_of(a_precision) + 1], y[length_of(b_precision)], digits[length_of(a_precision)];
    int a_negative = 0, b_negative = 0;
    int m = magnitude(x, a, a_precision, &a_negative), n = magnitude(y, b, b_precision, &b_negative);
    if (n == 0) { /* do what dividing a word by zero does */
        volatile word one = 1, zero = 0;
        one /= zero;
        m = 0;
    } else if (m >= n) {
        /* With the divisor's top bit set, a guess from the top limbs is too large by two at most. */
        int places = __builtin_clzl(y[n - 1]);
        shift_left(y, n, places);
        x[m] = shift_left(x, m, places);
        for (int i = m - n; i >= 0; i--) {
            word *rest = x + i;
            word digit = rest[n] < y[n - 1] ? ((pair)rest[n] << BITS | rest[n - 1]) / y[n - 1] : -1ul;
            rest[n] -= subtract_multiple(rest, y, n, digit);
            for (; rest[n]; digit--)
                rest[n] += add_multiple(rest, y, n, 1);
            digits[i] = digit;
        }
        for (int i = 0; i < n; i++)
            x[i] = x[i] >> places | x[i + 1] << 1 << (BITS - 1 - places);
    }
    deliver(quotient, quotient_precision, digits, n ? m - n + 1 : 0, a_negative != b_negative);
    deliver(remainder, remainder_precision, x, m < n ? m : n, a_negative);
}
