/* What the x86 intrinsics headers share. An intrinsic is a generic vector operation where it
   can be, and otherwise one instruction. */
#ifndef __X86_INTRINSICS_H
#define __X86_INTRINSICS_H

#ifndef __x86_64__
#error "the SSE intrinsics are supported only in 64-bit code"
#endif

#define __VECTOR(bytes) __attribute__((__vector_size__(bytes)))
typedef int __m64 __VECTOR(8) __attribute__((__may_alias__));
typedef float __m128 __VECTOR(16) __attribute__((__may_alias__));
typedef double __m128d __VECTOR(16) __attribute__((__may_alias__));
typedef long long __m128i __VECTOR(16) __attribute__((__may_alias__));
typedef __m128 __m128_u __attribute__((__aligned__(1)));
typedef __m128d __m128d_u __attribute__((__aligned__(1)));
typedef __m128i __m128i_u __attribute__((__aligned__(1)));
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

#define __INTRINSIC extern __inline __attribute__((__gnu_inline__, __always_inline__))

/* `name` is the C operator `op` on vectors of type `lanes`. */
#define __OPERATOR(name, type, lanes, op) \
  __INTRINSIC type name(type __a, type __b) { return (type)((lanes)__a op (lanes)__b); }

/* `name` is an instruction that combines its second operand into its first. */
#define __COMBINE(name, type, other, instruction) \
  __INTRINSIC type name(type __a, other __b) { \
    __asm__(instruction " %1, %0" : "+x"(__a) : "x"(__b)); \
    return __a; \
  }
#define __INTEGERS(name, instruction) __COMBINE(name, __m128i, __m128i, instruction)
#define __SINGLES(name, instruction) __COMBINE(name, __m128, __m128, instruction)
#define __DOUBLES(name, instruction) __COMBINE(name, __m128d, __m128d, instruction)

/* `name` is an instruction from a vector to a register of the class `constraint`. */
#define __MAP(name, type, constraint, source, instruction) \
  __INTRINSIC type name(source __a) { \
    type __r; \
    __asm__(instruction " %1, %0" : "=" constraint(__r) : "x"(__a)); \
    return __r; \
  }

/* An instruction with an immediate. These are macros, as the immediate must stay constant. */
#define __COMBINE_WITH(type, instruction, a, b, immediate) \
  __extension__({ \
    type __to = (a), __from = (b); \
    __asm__(instruction " %2, %1, %0" : "+x"(__to) : "x"(__from), "i"((immediate) & 255)); \
    __to; \
  })
#define __MAP_WITH(type, instruction, a, immediate) \
  __extension__({ \
    type __to, __from = (a); \
    __asm__(instruction " %2, %1, %0" : "=x"(__to) : "x"(__from), "i"((immediate) & 255)); \
    __to; \
  })

/* The comparisons of `type`, whose intrinsics end in `p` if packed and `s` if scalar. */
#define __COMPARISON(type, p, s, name, opposite) \
  __COMBINE(_mm_cmp##name##_##p, type, type, "cmp" #name #p) \
  __COMBINE(_mm_cmp##name##_##s, type, type, "cmp" #name #s) \
  __INTRINSIC type _mm_cmp##opposite##_##p(type __a, type __b) { \
    return _mm_cmp##name##_##p(__b, __a); \
  } \
  __INTRINSIC type _mm_cmp##opposite##_##s(type __a, type __b) { \
    return _mm_move_##s(__a, _mm_cmp##name##_##s(__b, __a)); \
  }
#define __TRUTH(type, s, name, op) \
  __INTRINSIC int _mm_comi##name##_##s(type __a, type __b) { return __a[0] op __b[0]; } \
  __INTRINSIC int _mm_ucomi##name##_##s(type __a, type __b) { return __a[0] op __b[0]; }
#define __BOTH(type, p, s, name) \
  __COMBINE(_mm_##name##_##p, type, type, #name #p) \
  __COMBINE(_mm_##name##_##s, type, type, #name #s)
#define __ARITHMETIC(type, p, s, name, op) \
  __OPERATOR(_mm_##name##_##p, type, type, op) \
  __COMBINE(_mm_##name##_##s, type, type, #name #s)

/* What single and double precision have alike. */
#define __FLOATING(type, p, s) \
  __COMBINE(_mm_move_##s, type, type, "mov" #s) \
  __ARITHMETIC(type, p, s, add, +) __ARITHMETIC(type, p, s, sub, -) \
  __ARITHMETIC(type, p, s, mul, *) __ARITHMETIC(type, p, s, div, /) \
  __BOTH(type, p, s, min) __BOTH(type, p, s, max) \
  __BOTH(type, p, s, cmpeq) __BOTH(type, p, s, cmpneq) \
  __BOTH(type, p, s, cmpord) __BOTH(type, p, s, cmpunord) \
  __COMPARISON(type, p, s, lt, gt) __COMPARISON(type, p, s, le, ge) \
  __COMPARISON(type, p, s, nlt, ngt) __COMPARISON(type, p, s, nle, nge) \
  __TRUTH(type, s, eq, ==) __TRUTH(type, s, neq, !=) __TRUTH(type, s, lt, <) \
  __TRUTH(type, s, le, <=) __TRUTH(type, s, gt, >) __TRUTH(type, s, ge, >=) \
  __OPERATOR(_mm_and_##p, type, __v2du, &) __OPERATOR(_mm_or_##p, type, __v2du, |) \
  __OPERATOR(_mm_xor_##p, type, __v2du, ^) __COMBINE(_mm_andnot_##p, type, type, "andn" #p) \
  __COMBINE(_mm_unpacklo_##p, type, type, "unpckl" #p) \
  __COMBINE(_mm_unpackhi_##p, type, type, "unpckh" #p) \
  __MAP(_mm_sqrt_##p, type, "x", type, "sqrt" #p) \
  __MAP(_mm_movemask_##p, int, "r", type, "movmsk" #p) \
  __MAP(_mm_cvt##s##_si32, int, "r", type, "cvt" #s "2si") \
  __MAP(_mm_cvt##s##_si64, long long, "r", type, "cvt" #s "2si") \
  __MAP(_mm_cvtt##s##_si32, int, "r", type, "cvtt" #s "2si") \
  __MAP(_mm_cvtt##s##_si64, long long, "r", type, "cvtt" #s "2si") \
  __INTRINSIC type _mm_cvtsi32_##s(type __a, int __b) { __a[0] = __b; return __a; } \
  __INTRINSIC type _mm_cvtsi64_##s(type __a, long long __b) { __a[0] = __b; return __a; } \
  __INTRINSIC type _mm_setzero_##p(void) { return __extension__(type){0}; } \
  __INTRINSIC type _mm_undefined_##p(void) { return _mm_setzero_##p(); }

/* Loads and stores of `type`, whose lanes are `scalar`s. */
#define __MOVES(type, scalar, p, s) \
  __INTRINSIC type _mm_set_##s(scalar __a) { return __extension__(type){__a}; } \
  __INTRINSIC type _mm_load_##s(const scalar *__p) { return _mm_set_##s(*__p); } \
  __INTRINSIC type _mm_load1_##p(const scalar *__p) { return _mm_set1_##p(*__p); } \
  __INTRINSIC type _mm_load_##p(const scalar *__p) { return *(const type *)__p; } \
  __INTRINSIC type _mm_loadu_##p(const scalar *__p) { return *(const type##_u *)__p; } \
  __INTRINSIC void _mm_store_##s(scalar *__p, type __a) { *__p = __a[0]; } \
  __INTRINSIC void _mm_store_##p(scalar *__p, type __a) { *(type *)__p = __a; } \
  __INTRINSIC void _mm_storeu_##p(scalar *__p, type __a) { *(type##_u *)__p = __a; } \
  __INTRINSIC void _mm_store1_##p(scalar *__p, type __a) { *(type *)__p = _mm_set1_##p(__a[0]); } \
  __INTRINSIC void _mm_stream_##p(scalar *__p, type __a) { \
    __asm__("movnt" #p " %1, %0" : "=m"(*(type *)__p) : "x"(__a)); \
  }

#endif
