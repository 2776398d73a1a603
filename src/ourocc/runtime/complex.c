/* Complex multiplication and division as C's Annex G asks, and integer powers. */

#include "runtime.h"

#define ABS(x) ((x) < 0 ? -(x) : (x))
#define IS_NAN(x) ((x) != (x))
#define IS_INFINITE(x) __builtin_isinf(x)
#define IS_FINITE(x) __builtin_isfinite(x)
#define SIGNED_AS(x, magnitude) (__builtin_signbit(x) ? -(real)(magnitude) : (real)(magnitude))
/* An infinity becomes 1 and all else 0, so that only the direction is left. */
#define DIRECTION(x) SIGNED_AS(x, IS_INFINITE(x) != 0)
#define WITHOUT_NAN(x) (IS_NAN(x) ? SIGNED_AS(x, 0) : (x))
#define RESULT(type) (((union { type parts[2]; _Complex type whole; }){{x, y}}).whole)

/* `type` is the operands', and `working` the one that the sums are done in. */
#define COMPLEX(mode, type, working, largest, smallest, epsilon)                                \
    ROUTINE _Complex type __mul##mode##c3(type p, type q, type r, type s)                       \
    {                                                                                           \
        typedef __typeof__(p * 1.0f) real;                                                      \
        real a = p, b = q, c = r, d = s;                                                        \
        real ac = a * c, bd = b * d, ad = a * d, bc = b * c, x = ac - bd, y = ad + bc;          \
        if (IS_NAN(x) && IS_NAN(y)) {                                                           \
            int first = IS_INFINITE(a) || IS_INFINITE(b);                                       \
            int second = IS_INFINITE(c) || IS_INFINITE(d);                                      \
            if (first || second || IS_INFINITE(ac) || IS_INFINITE(bd) || IS_INFINITE(ad)        \
                || IS_INFINITE(bc)) {                                                           \
                a = first ? DIRECTION(a) : WITHOUT_NAN(a);                                      \
                b = first ? DIRECTION(b) : WITHOUT_NAN(b);                                      \
                c = second ? DIRECTION(c) : WITHOUT_NAN(c);                                     \
                d = second ? DIRECTION(d) : WITHOUT_NAN(d);                                     \
                x = __builtin_inff() * (a * c - b * d);                                         \
                y = __builtin_inff() * (a * d + b * c);                                         \
            }                                                                                   \
        }                                                                                       \
        return RESULT(type);                                                                    \
    }                                                                                           \
                                                                                                \
    ROUTINE _Complex type __div##mode##c3(type p, type q, type r, type s)                       \
    {                                                                                           \
        typedef working real;                                                                   \
        real a = p, b = q, c = r, d = s, x, y;                                                  \
        if (sizeof(real) > sizeof(type)) {                                                      \
            x = (a * c + b * d) / (c * c + d * d);                                              \
            y = (b * c - a * d) / (c * c + d * d);                                              \
        } else {                                                                                \
            /* Smith's method, on operands that are first scaled away from the ends of the      \
             * range. Turning both by a right angle makes c the divisor's larger part. */       \
            int turn = ABS(c) < ABS(d);                                                         \
            real e = turn ? b : a, f = turn ? -a : b, g = turn ? d : c, h = turn ? -c : d;      \
            real top = ABS(e) < ABS(f) ? ABS(f) : ABS(e), scale = 1;                            \
            if (ABS(g) >= largest / 2 || (top >= largest / 2 && ABS(g) >= 1))                   \
                scale = 0.5f;                                                                   \
            else if (top < largest * epsilon / 2 && ABS(g) < largest * epsilon / 2              \
                     && (ABS(g) < epsilon || ABS(e) < smallest || ABS(f) < smallest))           \
                scale = 1 / epsilon;                                                            \
            e *= scale, f *= scale, g *= scale, h *= scale;                                     \
            real ratio = h / g, divisor = g + h * ratio;                                        \
            int is_lost = ABS(ratio) <= smallest;                                               \
            x = (e + (is_lost ? h * (f / g) : f * ratio)) / divisor;                            \
            y = (f - (is_lost ? h * (e / g) : e * ratio)) / divisor;                            \
        }                                                                                       \
        if (IS_NAN(x) && IS_NAN(y)) {                                                           \
            if (c == 0 && d == 0 && (!IS_NAN(a) || !IS_NAN(b))) {                               \
                x = SIGNED_AS(c, __builtin_inff()) * a;                                         \
                y = SIGNED_AS(c, __builtin_inff()) * b;                                         \
            } else if ((IS_INFINITE(a) || IS_INFINITE(b)) && IS_FINITE(c) && IS_FINITE(d)) {    \
                x = __builtin_inff() * (DIRECTION(a) * c + DIRECTION(b) * d);                   \
                y = __builtin_inff() * (DIRECTION(b) * c - DIRECTION(a) * d);                   \
            } else if ((IS_INFINITE(c) || IS_INFINITE(d)) && IS_FINITE(a) && IS_FINITE(b)) {    \
                x = 0 * (a * DIRECTION(c) + b * DIRECTION(d));                                  \
                y = 0 * (b * DIRECTION(c) - a * DIRECTION(d));                                  \
            }                                                                                   \
        }                                                                                       \
        return RESULT(type);                                                                    \
    }

#define POWER(mode, type)                                                                       \
    ROUTINE type __powi##mode##f2(type base, int exponent)                                      \
    {                                                                                           \
        unsigned count = exponent < 0 ? -(unsigned)exponent : exponent;                         \
        type result = count & 1 ? base : 1;                                                     \
        while (count >>= 1) {                                                                   \
            base *= base;                                                                       \
            if (count & 1)                                                                      \
                result *= base;                                                                 \
        }                                                                                       \
        return exponent < 0 ? 1 / result : result;                                              \
    }

#if HAS_HALF
COMPLEX(h, _Float16, float, 1, 1, 1)
#endif
COMPLEX(s, float, double, 1, 1, 1)
COMPLEX(d, double, double, __DBL_MAX__, __DBL_MIN__, __DBL_EPSILON__)
POWER(s, float)
POWER(d, double)
#if HAS_EXTENDED
COMPLEX(t, _Float128, _Float128, __FLT128_MAX__, __FLT128_MIN__, __FLT128_EPSILON__)
COMPLEX(x, long double, long double, __LDBL_MAX__, __LDBL_MIN__, __LDBL_EPSILON__)
POWER(x, long double)
#else
COMPLEX(t, long double, long double, __LDBL_MAX__, __LDBL_MIN__, __LDBL_EPSILON__)
#endif
POWER(t, quad)
