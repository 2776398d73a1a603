/* What the files of the runtime library share. They use no header of the C library. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;
typedef unsigned long word;

/* Weak, so that a program may bring its own version of any one routine. */
#define ROUTINE __attribute__((weak))

#if defined __x86_64__ || defined __i386__
#define HAS_EXTENDED 1
typedef _Float128 quad;
#else
#define HAS_EXTENDED 0
typedef long double quad;
#endif

#if defined __FLT16_MANT_DIG__ && !defined __i386__
#define HAS_HALF 1
#else
#define HAS_HALF 0
#endif
