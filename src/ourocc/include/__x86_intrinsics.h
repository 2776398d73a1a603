/* What the x86 vector headers share. An intrinsic is a generic vector operation where it can be,
   and otherwise one instruction. In a template, `%v` and `%d` give AVX's form of the instruction
   if the function that it ends up in may use AVX. `mm` is `_mm` or `_mm256`. */
#ifndef __X86_INTRINSICS_H
#define __X86_INTRINSICS_H

#if !defined __x86_64__ && !defined __i386__
#error "these intrinsics are only for x86"
#endif

#include <__intrinsics.h>

typedef int __m64 __VECTOR(8) __attribute__((__may_alias__));
#define __VECTOR_TYPES(name, bytes) \
  typedef float name __VECTOR(bytes) __attribute__((__may_alias__)); \
  typedef double name##d __VECTOR(bytes) __attribute__((__may_alias__)); \
  typedef long long name##i __VECTOR(bytes) __attribute__((__may_alias__)); \
  typedef name name##_u __attribute__((__aligned__(1))); \
  typedef name##d name##d_u __attribute__((__aligned__(1))); \
  typedef name##i name##i_u __attribute__((__aligned__(1)));
__VECTOR_TYPES(__m128, 16)
typedef float __v4sf __VECTOR(16);
typedef double __v2df __VECTOR(16);
typedef char __v16qi __VECTOR(16);
typedef signed char __v16qs __VECTOR(16);
typedef unsigned char __v16qu __VECTOR(16);
typedef short __v8hi __VECTOR(16);
typedef unsigned short __v8hu __VECTOR(16);
typedef int __v4si __VECTOR(16);
typedef unsigned __v4su __VECTOR(16);
typedef long long __v2di __VECTOR(16);
typedef unsigned long long __v2du __VECTOR(16);

/* Definitions that need 64-bit general registers. */
#ifdef __x86_64__
#define __IF_64_BIT(definitions) definitions
#else
#define __IF_64_BIT(definitions)
#endif

#define __CAST(name, type, source) __INTRINSIC type name(source __a) { return (type)__a; }

/* `name` is the C operator `op` on vectors of type `lanes`. */
#define __OPERATOR(name, type, lanes, op) \
  __INTRINSIC type name(type __a, type __b) { return (type)((lanes)__a op (lanes)__b); }

/* `name` is an instruction that combines its second operand into its first. */
#define __COMBINE(name, type, other, instruction) \
  __INTRINSIC type name(type __a, other __b) { \
    __asm__("%v" instruction " %1, %d0" : "+x"(__a) : "x"(__b)); \
    return __a; \
  }
#define __PAIR(name, type, instruction) __COMBINE(name, type, type, instruction)
#define __INTEGERS(name, instruction) __PAIR(name, __m128i, instruction)

/* `name` is an instruction from a vector to a register of the class `constraint`. */
#define __MAP(name, type, constraint, source, instruction) \
  __INTRINSIC type name(source __a) { \
    type __r; \
    __asm__("%v" instruction " %1, %0" : "=" constraint(__r) : "x"(__a)); \
    return __r; \
  }

/* `name` is a condition, after an instruction that sets the flags. */
#define __TEST(name, type, instruction, condition) \
  __INTRINSIC int name(type __a, type __b) { \
    int __r; \
    __asm__("%v" instruction " %2, %1" : "=@cc" condition(__r) : "x"(__a), "x"(__b)); \
    return __r; \
  }
#define __TESTS(mm, suffix, type, instruction) \
  __TEST(mm##_testz_##suffix, type, instruction, "z") \
  __TEST(mm##_testc_##suffix, type, instruction, "c") \
  __TEST(mm##_testnzc_##suffix, type, instruction, "a")

/* An instruction with an immediate. These are macros, as the immediate must stay constant. */
#define __COMBINE_WITH(type, instruction, a, b, immediate) \
  __INSERT_WITH(type, type, "x", instruction, a, b, immediate)
#define __INSERT_WITH(type, other, constraint, instruction, a, b, immediate) \
  __extension__({ \
    type __to = (type)(a); \
    other __from = (other)(b); \
    __asm__("%v" instruction " %2, %1, %d0" : "+x"(__to) : constraint(__from), "i"((immediate) & 255)); \
    __to; \
  })
#define __MAP_WITH(type, instruction, a, immediate) \
  __EXTRACT_WITH(type, "x", type, instruction, a, immediate)
#define __EXTRACT_WITH(type, constraint, source, instruction, a, immediate) \
  __extension__({ \
    source __from = (source)(a); \
    type __to; \
    __asm__("%v" instruction " %2, %1, %0" : "=" constraint(__to) : "x"(__from), "i"((immediate) & 255)); \
    __to; \
  })
#define __SHIFT_WITH(type, instruction, a, count) \
  __extension__({ \
    type __whole = (type)(a); \
    __asm__("%v" instruction " %1, %d0" : "+x"(__whole) : "i"((count) & 255)); \
    __whole; \
  })

/* A shift by a vector's count or by an integer. A count past the lane's width is defined. */
#define __SHIFT(mm, type, name, bits, instruction) \
  __COMBINE(mm##_##name##_epi##bits, type, __m128i, instruction) \
  __INTRINSIC type mm##_##name##i_epi##bits(type __a, int __count) { \
    if (!__builtin_constant_p(__count) || __count < 0 || __count > 255) \
      return mm##_##name##_epi##bits(__a, _mm_cvtsi32_si128(__count)); \
    __asm__("%v" instruction " %1, %d0" : "+x"(__a) : "i"(__count)); \
    return __a; \
  }

/* The comparisons of `type`, whose intrinsics end in `p` if packed and `s` if scalar. */
#define __BOTH(type, p, s, name) \
  __PAIR(_mm_##name##_##p, type, #name #p) __PAIR(_mm_##name##_##s, type, #name #s)
#define __COMPARISON(type, p, s, name, opposite) \
  __BOTH(type, p, s, cmp##name) \
  __INTRINSIC type _mm_cmp##opposite##_##p(type __a, type __b) { \
    return _mm_cmp##name##_##p(__b, __a); \
  } \
  __INTRINSIC type _mm_cmp##opposite##_##s(type __a, type __b) { \
    return _mm_move_##s(__a, _mm_cmp##name##_##s(__b, __a)); \
  }
#define __TRUTH(type, s, name, op) \
  __INTRINSIC int _mm_comi##name##_##s(type __a, type __b) { return __a[0] op __b[0]; } \
  __INTRINSIC int _mm_ucomi##name##_##s(type __a, type __b) { return __a[0] op __b[0]; }
#define __ARITHMETIC(type, p, s, name, op) \
  __OPERATOR(_mm_##name##_##p, type, type, op) __PAIR(_mm_##name##_##s, type, #name #s)

/* What single and double precision have alike, in both widths. */
#define __PACKED(mm, type, p) \
  __PAIR(mm##_min_##p, type, "min" #p) __PAIR(mm##_max_##p, type, "max" #p) \
  __PAIR(mm##_andnot_##p, type, "andn" #p) \
  __PAIR(mm##_unpacklo_##p, type, "unpckl" #p) __PAIR(mm##_unpackhi_##p, type, "unpckh" #p) \
  __MAP(mm##_sqrt_##p, type, "x", type, "sqrt" #p) \
  __MAP(mm##_movemask_##p, int, "r", type, "movmsk" #p)

/* And in 16 bytes. */
#define __FLOATING(type, p, s) \
  __PAIR(_mm_move_##s, type, "mov" #s) \
  __ARITHMETIC(type, p, s, add, +) __ARITHMETIC(type, p, s, sub, -) \
  __ARITHMETIC(type, p, s, mul, *) __ARITHMETIC(type, p, s, div, /) \
  __PACKED(_mm, type, p) __PAIR(_mm_min_##s, type, "min" #s) __PAIR(_mm_max_##s, type, "max" #s) \
  __BOTH(type, p, s, cmpeq) __BOTH(type, p, s, cmpneq) \
  __BOTH(type, p, s, cmpord) __BOTH(type, p, s, cmpunord) \
  __COMPARISON(type, p, s, lt, gt) __COMPARISON(type, p, s, le, ge) \
  __COMPARISON(type, p, s, nlt, ngt) __COMPARISON(type, p, s, nle, nge) \
  __TRUTH(type, s, eq, ==) __TRUTH(type, s, neq, !=) __TRUTH(type, s, lt, <) \
  __TRUTH(type, s, le, <=) __TRUTH(type, s, gt, >) __TRUTH(type, s, ge, >=) \
  __OPERATOR(_mm_and_##p, type, __v2du, &) __OPERATOR(_mm_or_##p, type, __v2du, |) \
  __OPERATOR(_mm_xor_##p, type, __v2du, ^) \
  __MAP(_mm_cvt##s##_si32, int, "r", type, "cvt" #s "2si") \
  __IF_64_BIT(__MAP(_mm_cvt##s##_si64, long long, "r", type, "cvt" #s "2si")) \
  __MAP(_mm_cvtt##s##_si32, int, "r", type, "cvtt" #s "2si") \
  __IF_64_BIT(__MAP(_mm_cvtt##s##_si64, long long, "r", type, "cvtt" #s "2si")) \
  __INTRINSIC type _mm_cvtsi32_##s(type __a, int __b) { \
    return _mm_move_##s(__a, __extension__(type){__b}); \
  } \
  __IF_64_BIT(__INTRINSIC type _mm_cvtsi64_##s(type __a, long long __b) { \
    return _mm_move_##s(__a, __extension__(type){__b}); \
  }) \
  __INTRINSIC type _mm_setzero_##p(void) { return __extension__(type){0}; } \
  __INTRINSIC type _mm_undefined_##p(void) { return _mm_setzero_##p(); }

/* Whole loads and stores of `type`, through pointers to `aligned` and `loose`. */
#define __WHOLE_MOVES(mm, type, p, aligned, loose, streaming) \
  __INTRINSIC type mm##_load_##p(const aligned *__p) { return *(const type *)__p; } \
  __INTRINSIC type mm##_loadu_##p(const loose *__p) { return *(const type##_u *)__p; } \
  __INTRINSIC void mm##_store_##p(aligned *__p, type __a) { *(type *)__p = __a; } \
  __INTRINSIC void mm##_storeu_##p(loose *__p, type __a) { *(type##_u *)__p = __a; } \
  __INTRINSIC void mm##_stream_##p(aligned *__p, type __a) { \
    __asm__("%v" streaming " %1, %0" : "=m"(*(type *)__p) : "x"(__a)); \
  }

/* Loads and stores of `type`, whose lanes are `scalar`s. */
#define __MOVES(type, scalar, p, s) \
  __WHOLE_MOVES(_mm, type, p, scalar, scalar, "movnt" #p) \
  __INTRINSIC type _mm_set_##s(scalar __a) { return __extension__(type){__a}; } \
  __INTRINSIC type _mm_load_##s(const scalar *__p) { return _mm_set_##s(*__p); } \
  __INTRINSIC type _mm_load1_##p(const scalar *__p) { return _mm_set1_##p(*__p); } \
  __INTRINSIC void _mm_store_##s(scalar *__p, type __a) { *__p = __a[0]; } \
  __INTRINSIC void _mm_store1_##p(scalar *__p, type __a) { *(type *)__p = _mm_set1_##p(__a[0]); }

#endif
