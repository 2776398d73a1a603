/* NEON. Left out are half floats, and the extensions after Armv8.0 but for dot products and SHA-3.
   __neon_types.h explains the families' arguments.

   All are functions, so a shift by a constant is a shift by a vector of that constant. */
#ifndef _AARCH64_NEON_H_
#define _AARCH64_NEON_H_

#ifndef __ARM_NEON
#error "arm_neon.h needs AArch64 with SIMD"
#endif

#include <stdint.h>
#include <__intrinsics.h>
#include <__neon_types.h>

/* One instruction, whose operands are written in `text`. */
#define __NEON_1(name, R, T, text) \
  __INTRINSIC R name(T __a) { R __r; __asm__(text : "=w"(__r) : "w"(__a)); return __r; }
#define __NEON_2(name, R, T, V, text) \
  __INTRINSIC R name(T __a, V __b) { R __r; __asm__(text : "=w"(__r) : "w"(__a), "w"(__b)); return __r; }
#define __NEON_INTO_1(name, R, T, text) \
  __INTRINSIC R name(R __r, T __a) { __asm__(text : "+w"(__r) : "w"(__a)); return __r; }
#define __NEON_INTO_2(name, R, T, V, text) \
  __INTRINSIC R name(R __r, T __a, V __b) { __asm__(text : "+w"(__r) : "w"(__a), "w"(__b)); return __r; }
/* The same, with one arrangement throughout. */
#define __UNARY(name, R, T, op, A) __NEON_1(name, R##_t, T##_t, op " %0" A ", %1" A)
#define __BINARY(name, R, T, op, A) __NEON_2(name, R##_t, T##_t, T##_t, op " %0" A ", %1" A ", %2" A)
#define __SUMMING(name, T, op, A) __NEON_INTO_2(name, T##_t, T##_t, T##_t, op " %0" A ", %1" A ", %2" A)
/* `name` is the expression, of operands `__a` and so on. */
#define __IS(name, R, parameters, ...) __INTRINSIC R name parameters { return __extension__(__VA_ARGS__); }

/* Halves and lanes */

#define __TIMES_2(x) x, x
#define __TIMES_4(x) x, x, x, x
#define __TIMES_8(x) __TIMES_4(x), __TIMES_4(x)
#define __TIMES_16(x) __TIMES_8(x), __TIMES_8(x)
#define __HALF(name, D, Q, index) \
  __INTRINSIC D name(Q __a) { \
    float64x2_t __halves = (float64x2_t)__a; \
    union { double __bits; D __half; } __as = {__halves[index]}; \
    return __as.__half; \
  }
#define __HALVES(s, D, Q, E, count) \
  __HALF(vget_low##s, D##_t, Q##_t, 0) __HALF(vget_high##s, D##_t, Q##_t, 1) \
  __INTRINSIC Q##_t vcombine##s(D##_t __a, D##_t __b) { \
    union { D##_t __half; double __bits; } __low, __high; \
    __low.__half = __a, __high.__half = __b; \
    return (Q##_t) __extension__(float64x2_t){__low.__bits, __high.__bits}; \
  } \
  __IS(vcreate##s, D##_t, (uint64_t __a), (D##_t)__a) \
  __IS(vdupq_n##s, Q##_t, (E __a), (Q##_t){__TIMES_##count(__a)}) \
  __IS(vdup_n##s, D##_t, (E __a), vget_low##s(vdupq_n##s(__a))) \
  __IS(vdup_lane##s, D##_t, (D##_t __a, int __lane), vdup_n##s(__a[__lane])) \
  __IS(vdupq_lane##s, Q##_t, (D##_t __a, int __lane), vdupq_n##s(__a[__lane])) \
  __IS(vdup_laneq##s, D##_t, (Q##_t __a, int __lane), vdup_n##s(__a[__lane])) \
  __IS(vdupq_laneq##s, Q##_t, (Q##_t __a, int __lane), vdupq_n##s(__a[__lane]))
__NEON_LANES(__HALVES)

#define __COPY(name, T, V) \
  __IS(name, T##_t, (T##_t __a, int __lane, V##_t __b, int __lane2), __a[__lane] = __b[__lane2], __a)
#define __COPIES(s, D, Q, E, count) \
  __COPY(vcopy_lane##s, D, D) __COPY(vcopy_laneq##s, D, Q) __COPY(vcopyq_lane##s, Q, D) __COPY(vcopyq_laneq##s, Q, Q)
__NEON_LANES(__COPIES)

#define __CASTS_FROM(s, D, Q, from, FD, FQ) \
  __IS(vreinterpret##s##from, D##_t, (FD##_t __a), (D##_t)__a) \
  __IS(vreinterpretq##s##from, Q##_t, (FQ##_t __a), (Q##_t)__a)
#define __CASTS(s, D, Q, E, count) \
  __CASTS_FROM(s, D, Q, _s8, int8x8, int8x16) __CASTS_FROM(s, D, Q, _u8, uint8x8, uint8x16) \
  __CASTS_FROM(s, D, Q, _s16, int16x4, int16x8) __CASTS_FROM(s, D, Q, _u16, uint16x4, uint16x8) \
  __CASTS_FROM(s, D, Q, _s32, int32x2, int32x4) __CASTS_FROM(s, D, Q, _u32, uint32x2, uint32x4) \
  __CASTS_FROM(s, D, Q, _s64, int64x1, int64x2) __CASTS_FROM(s, D, Q, _u64, uint64x1, uint64x2) \
  __CASTS_FROM(s, D, Q, _p8, poly8x8, poly8x16) __CASTS_FROM(s, D, Q, _p16, poly16x4, poly16x8) \
  __CASTS_FROM(s, D, Q, _p64, poly64x1, poly64x2) \
  __CASTS_FROM(s, D, Q, _f32, float32x2, float32x4) __CASTS_FROM(s, D, Q, _f64, float64x1, float64x2) \
  __IS(vreinterpretq##s##_p128, Q##_t, (poly128_t __a), (Q##_t)__a) \
  __IS(vreinterpretq_p128##s, poly128_t, (Q##_t __a), (poly128_t)__a)
__NEON_LANES(__CASTS)

#define __CONSECUTIVE(q, s, T, E, n) \
  __INTRINSIC T##x##n##_t vld1##q##s##_x##n(const E *__p) { \
    T##x##n##_t __r; \
    __builtin_memcpy(&__r, __p, sizeof __r); \
    return __r; \
  } \
  __INTRINSIC void vst1##q##s##_x##n(E *__p, T##x##n##_t __a) { __builtin_memcpy(__p, &__a, sizeof __a); }
#define __MOVES(q, s, T, E, U, S, A, B, L, Z) \
  typedef T##_t __loose_##T __attribute__((__aligned__(1), __may_alias__)); \
  __IS(vld1##q##s, T##_t, (const E *__p), *(const __loose_##T *)__p) \
  __INTRINSIC void vst1##q##s(E *__p, T##_t __a) { *(__loose_##T *)__p = __a; } \
  __CONSECUTIVE(q, s, T, E, 2) __CONSECUTIVE(q, s, T, E, 3) __CONSECUTIVE(q, s, T, E, 4) \
  __IS(vmov##q##_n##s, T##_t, (E __a), vdup##q##_n##s(__a)) \
  __IS(vget##q##_lane##s, E, (T##_t __a, int __lane), __a[__lane]) \
  __IS(vset##q##_lane##s, T##_t, (E __b, T##_t __a, int __lane), __a[__lane] = __b, __a) \
  __INTRINSIC T##_t vld1##q##_dup##s(const E *__p) { \
    E __b; \
    __builtin_memcpy(&__b, __p, sizeof __b); \
    return vdup##q##_n##s(__b); \
  } \
  __INTRINSIC T##_t vld1##q##_lane##s(const E *__p, T##_t __a, int __lane) { \
    E __b; \
    __builtin_memcpy(&__b, __p, sizeof __b); \
    return vset##q##_lane##s(__b, __a, __lane); \
  } \
  __INTRINSIC void vst1##q##_lane##s(E *__p, T##_t __a, int __lane) { \
    E __b = __a[__lane]; \
    __builtin_memcpy(__p, &__b, sizeof __b); \
  } \
  __INTRINSIC T##_t vbsl##q##s(U##_t __mask, T##_t __a, T##_t __b) { \
    __asm__("bsl %0" B ", %1" B ", %2" B : "+w"(__mask) : "w"(__a), "w"(__b)); \
    return (T##_t)__mask; \
  } \
  __INTRINSIC T##_t vext##q##s(T##_t __a, T##_t __b, int __lane) { \
    if (__builtin_constant_p(__lane)) \
      __asm__("ext %0" B ", %1" B ", %2" B ", %3" : "=w"(__a) : "w"(__a), "w"(__b), "i"(__lane * sizeof(E))); \
    else { \
      T##_t __both[2]; \
      __both[0] = __a, __both[1] = __b; \
      __a = vld1##q##s((E *)__both + __lane); \
    } \
    return __a; \
  }
__NEON_ALL(__MOVES)

/* Interleaving. The instructions take registers with consecutive numbers. */

#define __REGISTERS_2(T) register T __0 __asm__("v16"), __1 __asm__("v17")
#define __REGISTERS_3(T) __REGISTERS_2(T), __2 __asm__("v18")
#define __REGISTERS_4(T) __REGISTERS_3(T), __3 __asm__("v19")
#define __EACH_2(use) use(0), use(1)
#define __EACH_3(use) __EACH_2(use), use(2)
#define __EACH_4(use) __EACH_3(use), use(3)
#define __WRITTEN(i) "=w"(__##i)
#define __READ(i) "w"(__##i)
#define __SAVED(i) __all.val[i] = __##i
#define __FETCHED(i) __##i = __all.val[i]
#define __INTERLEAVED(q, s, T, E, A, n, last) \
  __INTRINSIC T##x##n##_t vld##n##q##s(const E *__p) { \
    T##x##n##_t __all; \
    __REGISTERS_##n(T##_t); \
    __asm__("ld" #n " {v16" A "-" last A "}, %" #n : __EACH_##n(__WRITTEN) \
            : "Q"(*(const char(*)[sizeof __all])__p)); \
    __EACH_##n(__SAVED); \
    return __all; \
  } \
  __INTRINSIC void vst##n##q##s(E *__p, T##x##n##_t __all) { \
    __REGISTERS_##n(T##_t); \
    __EACH_##n(__FETCHED); \
    __asm__("st" #n " {v16" A "-" last A "}, %0" : "=Q"(*(char(*)[sizeof __all])__p) : __EACH_##n(__READ)); \
  }
#define __LANE_LOADED(i) __all.val[i][__lane] = __lanes[i]
#define __LANE_STORED(i) __lanes[i] = __all.val[i][__lane]
#define __ONE_STRUCTURE(q, s, T, E, n) \
  __INTRINSIC T##x##n##_t vld##n##q##_lane##s(const E *__p, T##x##n##_t __all, int __lane) { \
    E __lanes[n]; \
    __builtin_memcpy(__lanes, __p, sizeof __lanes); \
    __EACH_##n(__LANE_LOADED); \
    return __all; \
  } \
  __INTRINSIC void vst##n##q##_lane##s(E *__p, T##x##n##_t __all, int __lane) { \
    E __lanes[n]; \
    __EACH_##n(__LANE_STORED); \
    __builtin_memcpy(__p, __lanes, sizeof __lanes); \
  } \
  __INTRINSIC T##x##n##_t vld##n##q##_dup##s(const E *__p) { \
    T##x##n##_t __all; \
    for (int __i = 0; __i < n; __i++) __all.val[__i] = vld1##q##_dup##s(__p + __i); \
    return __all; \
  }
#define __STRUCTURES(q, s, T, E, U, S, A, B, L, Z) \
  __ONE_STRUCTURE(q, s, T, E, 2) __ONE_STRUCTURE(q, s, T, E, 3) __ONE_STRUCTURE(q, s, T, E, 4)
__NEON_ALL(__STRUCTURES)
#define __PERMUTATIONS(q, s, T, E, U, S, A, B, L, Z) \
  __INTERLEAVED(q, s, T, E, A, 2, "v17") __INTERLEAVED(q, s, T, E, A, 3, "v18") \
  __INTERLEAVED(q, s, T, E, A, 4, "v19") \
  __BINARY(vzip1##q##s, T, T, "zip1", A) __BINARY(vzip2##q##s, T, T, "zip2", A) \
  __BINARY(vuzp1##q##s, T, T, "uzp1", A) __BINARY(vuzp2##q##s, T, T, "uzp2", A) \
  __BINARY(vtrn1##q##s, T, T, "trn1", A) __BINARY(vtrn2##q##s, T, T, "trn2", A)
__NEON_MANY_LANES(__PERMUTATIONS)
/* Vectors of one lane have nothing to interleave. */
#define __UNMIXED(s, T, E, n) \
  __IS(vld##n##s, T##x##n##_t, (const E *__p), vld1##s##_x##n(__p)) \
  __INTRINSIC void vst##n##s(E *__p, T##x##n##_t __all) { vst1##s##_x##n(__p, __all); }
#define __ONE_LANE(s, stem) \
  __UNMIXED(s, stem##64x1, stem##64_t, 2) __UNMIXED(s, stem##64x1, stem##64_t, 3) __UNMIXED(s, stem##64x1, stem##64_t, 4)
__ONE_LANE(_s64, int) __ONE_LANE(_u64, uint) __ONE_LANE(_p64, poly) __ONE_LANE(_f64, float)

#define __BOTH_PARTS(name, q, s, T) \
  __IS(name##q##s, T##x2_t, (T##_t __a, T##_t __b), \
       (T##x2_t){{name##1##q##s(__a, __b), name##2##q##s(__a, __b)}})
#define __SMALL_PERMUTATIONS(q, s, T, E, U, S, A, B, L, Z) \
  __BOTH_PARTS(vzip, q, s, T) __BOTH_PARTS(vuzp, q, s, T) __BOTH_PARTS(vtrn, q, s, T) \
  __UNARY(vrev64##q##s, T, T, "rev64", A)
__NEON_SMALL(__SMALL_PERMUTATIONS)

/* Arithmetic on lanes of one width */

#define __ORDERS(q, s, T, U, A, equal, greater, at_least) \
  __BINARY(vceq##q##s, U, T, equal, A) __BINARY(vcgt##q##s, U, T, greater, A) \
  __BINARY(vcge##q##s, U, T, at_least, A) \
  __IS(vclt##q##s, U##_t, (T##_t __a, T##_t __b), vcgt##q##s(__b, __a)) \
  __IS(vcle##q##s, U##_t, (T##_t __a, T##_t __b), vcge##q##s(__b, __a)) \
  __IS(vceqz##q##s, U##_t, (T##_t __a), vceq##q##s(__a, vdup##q##_n##s(0)))
#define __SIGNS(q, s, T, U) \
  __IS(vcgtz##q##s, U##_t, (T##_t __a), vcgt##q##s(__a, vdup##q##_n##s(0))) \
  __IS(vcgez##q##s, U##_t, (T##_t __a), vcge##q##s(__a, vdup##q##_n##s(0))) \
  __IS(vcltz##q##s, U##_t, (T##_t __a), vclt##q##s(__a, vdup##q##_n##s(0))) \
  __IS(vclez##q##s, U##_t, (T##_t __a), vcle##q##s(__a, vdup##q##_n##s(0)))
#define __SIGNED(q, s, T, E, U, S, A, B, L, Z) \
  __ORDERS(q, s, T, U, A, "cmeq", "cmgt", "cmge") __SIGNS(q, s, T, U) \
  __UNARY(vabs##q##s, T, T, "abs", A) __UNARY(vneg##q##s, T, T, "neg", A) \
  __UNARY(vqabs##q##s, T, T, "sqabs", A) __UNARY(vqneg##q##s, T, T, "sqneg", A) \
  __NEON_INTO_1(vuqadd##q##s, T##_t, U##_t, "suqadd %0" A ", %1" A)
__NEON_SIGNED(__SIGNED)
#define __UNSIGNED(q, s, T, E, U, S, A, B, L, Z) \
  __ORDERS(q, s, T, U, A, "cmeq", "cmhi", "cmhs") __NEON_INTO_1(vsqadd##q##s, T##_t, S##_t, "usqadd %0" A ", %1" A)
__NEON_8(__UNSIGNED, _u8, uint, "u") __NEON_16(__UNSIGNED, _u16, uint, "u")
__NEON_32(__UNSIGNED, _u32, uint, "u") __NEON_64(__UNSIGNED, _u64, uint, "u")

#define __SHIFT(name, T, S, op, A) __NEON_2(name, T##_t, T##_t, S##_t, op " %0" A ", %1" A ", %2" A)
#define __SHIFT_BY(name, shift, q, s, T, S, sign) \
  __IS(name##q##_n##s, T##_t, (T##_t __a, int __shift), shift##q##s(__a, (S##_t)vdup##q##_n##s(sign __shift)))
#define __INTEGERS(q, s, T, E, U, S, A, B, L, Z) \
  __BINARY(vadd##q##s, T, T, "add", A) __BINARY(vsub##q##s, T, T, "sub", A) \
  __BINARY(vqadd##q##s, T, T, L "qadd", A) __BINARY(vqsub##q##s, T, T, L "qsub", A) \
  __BINARY(vand##q##s, T, T, "and", B) __BINARY(vorr##q##s, T, T, "orr", B) \
  __BINARY(veor##q##s, T, T, "eor", B) __BINARY(vbic##q##s, T, T, "bic", B) \
  __BINARY(vorn##q##s, T, T, "orn", B) __BINARY(vtst##q##s, U, T, "cmtst", A) \
  __SHIFT(vshl##q##s, T, S, L "shl", A) __SHIFT(vrshl##q##s, T, S, L "rshl", A) \
  __SHIFT(vqshl##q##s, T, S, L "qshl", A) __SHIFT(vqrshl##q##s, T, S, L "qrshl", A) \
  __SHIFT_BY(vshl, vshl, q, s, T, S, +) __SHIFT_BY(vqshl, vqshl, q, s, T, S, +) \
  __SHIFT_BY(vshr, vshl, q, s, T, S, -) __SHIFT_BY(vrshr, vrshl, q, s, T, S, -) \
  __IS(vsra##q##_n##s, T##_t, (T##_t __a, T##_t __b, int __shift), vadd##q##s(__a, vshr##q##_n##s(__b, __shift))) \
  __IS(vrsra##q##_n##s, T##_t, (T##_t __a, T##_t __b, int __shift), vadd##q##s(__a, vrshr##q##_n##s(__b, __shift))) \
  __IS(vsli##q##_n##s, T##_t, (T##_t __a, T##_t __b, int __shift), \
       vbsl##q##s((U##_t)vdup##q##_n##s(~0ull << __shift), vshl##q##_n##s(__b, __shift), __a)) \
  __IS(vsri##q##_n##s, T##_t, (T##_t __a, T##_t __b, int __shift), \
       vbsl##q##s((U##_t)vdup##q##_n##s(~(~0ull << (8 * sizeof(E) - __shift))), vshr##q##_n##s(__b, __shift), __a))
__NEON_INTEGERS(__INTEGERS)

#define __SMALL_INTEGERS(q, s, T, E, U, S, A, B, L, Z) \
  __BINARY(vmul##q##s, T, T, "mul", A) __SUMMING(vmla##q##s, T, "mla", A) __SUMMING(vmls##q##s, T, "mls", A) \
  __BINARY(vhadd##q##s, T, T, L "hadd", A) __BINARY(vrhadd##q##s, T, T, L "rhadd", A) \
  __BINARY(vhsub##q##s, T, T, L "hsub", A) __BINARY(vpadd##q##s, T, T, "addp", A) \
  __BINARY(vmax##q##s, T, T, L "max", A) __BINARY(vmin##q##s, T, T, L "min", A) \
  __BINARY(vpmax##q##s, T, T, L "maxp", A) __BINARY(vpmin##q##s, T, T, L "minp", A) \
  __BINARY(vabd##q##s, T, T, L "abd", A) __SUMMING(vaba##q##s, T, L "aba", A) \
  __UNARY(vmvn##q##s, T, T, "mvn", B) __UNARY(vclz##q##s, T, T, "clz", A) __UNARY(vcls##q##s, S, T, "cls", A)
__NEON_SMALL_INTEGERS(__SMALL_INTEGERS)

#define __FLOATS(q, s, T, E, U, S, A, B, L, Z) \
  __ORDERS(q, s, T, U, A, "fcmeq", "fcmgt", "fcmge") __SIGNS(q, s, T, U) \
  __BINARY(vcagt##q##s, U, T, "facgt", A) __BINARY(vcage##q##s, U, T, "facge", A) \
  __IS(vcalt##q##s, U##_t, (T##_t __a, T##_t __b), vcagt##q##s(__b, __a)) \
  __IS(vcale##q##s, U##_t, (T##_t __a, T##_t __b), vcage##q##s(__b, __a)) \
  __BINARY(vadd##q##s, T, T, "fadd", A) __BINARY(vsub##q##s, T, T, "fsub", A) \
  __BINARY(vmul##q##s, T, T, "fmul", A) __BINARY(vdiv##q##s, T, T, "fdiv", A) \
  __SUMMING(vfma##q##s, T, "fmla", A) __SUMMING(vfms##q##s, T, "fmls", A) \
  __IS(vmla##q##s, T##_t, (T##_t __r, T##_t __a, T##_t __b), vadd##q##s(__r, vmul##q##s(__a, __b))) \
  __IS(vmls##q##s, T##_t, (T##_t __r, T##_t __a, T##_t __b), vsub##q##s(__r, vmul##q##s(__a, __b))) \
  __BINARY(vmax##q##s, T, T, "fmax", A) __BINARY(vmin##q##s, T, T, "fmin", A) \
  __BINARY(vmaxnm##q##s, T, T, "fmaxnm", A) __BINARY(vminnm##q##s, T, T, "fminnm", A) \
  __BINARY(vpmax##q##s, T, T, "fmaxp", A) __BINARY(vpmin##q##s, T, T, "fminp", A) \
  __BINARY(vpmaxnm##q##s, T, T, "fmaxnmp", A) __BINARY(vpminnm##q##s, T, T, "fminnmp", A) \
  __BINARY(vmulx##q##s, T, T, "fmulx", A) \
  __BINARY(vpadd##q##s, T, T, "faddp", A) __BINARY(vabd##q##s, T, T, "fabd", A) \
  __UNARY(vabs##q##s, T, T, "fabs", A) __UNARY(vneg##q##s, T, T, "fneg", A) __UNARY(vsqrt##q##s, T, T, "fsqrt", A) \
  __UNARY(vrecpe##q##s, T, T, "frecpe", A) __BINARY(vrecps##q##s, T, T, "frecps", A) \
  __UNARY(vrsqrte##q##s, T, T, "frsqrte", A) __BINARY(vrsqrts##q##s, T, T, "frsqrts", A) \
  __UNARY(vrnd##q##s, T, T, "frintz", A) __UNARY(vrndn##q##s, T, T, "frintn", A) \
  __UNARY(vrndm##q##s, T, T, "frintm", A) __UNARY(vrndp##q##s, T, T, "frintp", A) \
  __UNARY(vrnda##q##s, T, T, "frinta", A) __UNARY(vrndx##q##s, T, T, "frintx", A) \
  __UNARY(vrndi##q##s, T, T, "frinti", A)
__NEON_FLOATS(__FLOATS)

#define __DOUBLING(q, s, T, E, U, S, A, B, L, Z) \
  __BINARY(vqdmulh##q##s, T, T, "sqdmulh", A) __BINARY(vqrdmulh##q##s, T, T, "sqrdmulh", A)
__NEON_16(__DOUBLING, _s16, int, "s") __NEON_32(__DOUBLING, _s32, int, "s")

/* Across the lanes. Two lanes take the pairwise instruction. */

#define __ACROSS(q, s, T, E, U, S, A, B, L, Z) \
  __NEON_1(vaddv##q##s, E, T##_t, "addv %" Z "0, %1" A) \
  __NEON_1(vmaxv##q##s, E, T##_t, L "maxv %" Z "0, %1" A) __NEON_1(vminv##q##s, E, T##_t, L "minv %" Z "0, %1" A)
__NEON_8(__ACROSS, _s8, int, "s") __NEON_8(__ACROSS, _u8, uint, "u") __NEON_SHORTS(__ACROSS)
__NEON_32X4(__ACROSS, _s32, int, "s") __NEON_32X4(__ACROSS, _u32, uint, "u")
#define __ACROSS_TWO(q, s, T, E) \
  __IS(vaddv##q##s, E, (T __a), vget##q##_lane##s(vpadd##q##s(__a, __a), 0)) \
  __IS(vmaxv##q##s, E, (T __a), vget##q##_lane##s(vpmax##q##s(__a, __a), 0)) \
  __IS(vminv##q##s, E, (T __a), vget##q##_lane##s(vpmin##q##s(__a, __a), 0))
__ACROSS_TWO(, _s32, int32x2_t, int32_t) __ACROSS_TWO(, _u32, uint32x2_t, uint32_t)
#define __ACROSS_TWO_FLOATS(q, s, T, E) \
  __ACROSS_TWO(q, s, T, E) \
  __IS(vmaxnmv##q##s, E, (T __a), vpmaxnm##q##s(__a, __a)[0]) __IS(vminnmv##q##s, E, (T __a), vpminnm##q##s(__a, __a)[0])
__ACROSS_TWO_FLOATS(, _f32, float32x2_t, float) __ACROSS_TWO_FLOATS(q, _f64, float64x2_t, double)
#define __LONG_SUMS(q, s, T, E, U, S, A, B, L, Z) \
  __BINARY(vpaddq##s, T, T, "addp", A) __NEON_1(vaddvq##s, E, T##_t, "addp %d0, %1.2d")
__NEON_64X2(__LONG_SUMS, _s64, int, "s") __NEON_64X2(__LONG_SUMS, _u64, uint, "u")
__IS(vaddvq_f32, float, (float32x4_t __a), vaddv_f32(vget_low_f32(vpaddq_f32(__a, __a))))
__NEON_1(vmaxvq_f32, float, float32x4_t, "fmaxv %s0, %1.4s")
__NEON_1(vminvq_f32, float, float32x4_t, "fminv %s0, %1.4s")
__NEON_1(vmaxnmvq_f32, float, float32x4_t, "fmaxnmv %s0, %1.4s")
__NEON_1(vminnmvq_f32, float, float32x4_t, "fminnmv %s0, %1.4s")

/* Polynomials, and estimates of integers */

#define __POLYNOMIALS(q, s, T, E, U, S, A, B, L, Z) \
  __BINARY(vadd##q##s, T, T, "eor", B) __BINARY(vtst##q##s, U, T, "cmtst", A)
#define __EQUAL_POLYNOMIALS(q, s, T, E, U, S, A, B, L, Z) \
  __BINARY(vceq##q##s, U, T, "cmeq", A) __IS(vceqz##q##s, U##_t, (T##_t __a), vceq##q##s(__a, vdup##q##_n##s(0)))
__NEON_8(__POLYNOMIALS, _p8, poly, "p") __NEON_16(__POLYNOMIALS, _p16, poly, "p") __NEON_64(__POLYNOMIALS, _p64, poly, "p")
__NEON_8(__EQUAL_POLYNOMIALS, _p8, poly, "p") __NEON_64(__EQUAL_POLYNOMIALS, _p64, poly, "p")
#define __INSERTED(name, bits, T) \
  __IS(name##_p##bits, T, (T __a, T __b, int __shift), name##_u##bits(__a, __b, __shift))
#define __INSERTIONS(bits, D, Q) \
  __INSERTED(vsli_n, bits, D) __INSERTED(vsri_n, bits, D) __INSERTED(vsliq_n, bits, Q) __INSERTED(vsriq_n, bits, Q)
__INSERTIONS(8, poly8x8_t, poly8x16_t) __INSERTIONS(16, poly16x4_t, poly16x8_t) __INSERTIONS(64, poly64x1_t, poly64x2_t)
__UNARY(vmvn_p8, poly8x8, poly8x8, "mvn", ".8b") __UNARY(vmvnq_p8, poly8x16, poly8x16, "mvn", ".16b")
__IS(vaddq_p128, poly128_t, (poly128_t __a, poly128_t __b), __a ^ __b)
__IS(vldrq_p128, poly128_t, (const poly128_t *__p), (poly128_t)vld1q_u8((const uint8_t *)__p))
__INTRINSIC void vstrq_p128(poly128_t *__p, poly128_t __a) { vst1q_u8((uint8_t *)__p, (uint8x16_t)__a); }
#define __ESTIMATES(q, s, T, E, U, S, A, B, L, Z) \
  __UNARY(vrecpe##q##s, T, T, "urecpe", A) __UNARY(vrsqrte##q##s, T, T, "ursqrte", A)
__NEON_32(__ESTIMATES, _u32, uint, "u")

/* Lanes of two widths */

#define __LONG(name, s, D, Q, A, H, W, X, op) \
  __NEON_2(name##s, W##_t, D##_t, D##_t, op " %0" X ", %1" A ", %2" A) \
  __NEON_2(name##_high##s, W##_t, Q##_t, Q##_t, op "2 %0" X ", %1" H ", %2" H)
#define __LONG_SUM(name, s, D, Q, A, H, W, X, op) \
  __NEON_INTO_2(name##s, W##_t, D##_t, D##_t, op " %0" X ", %1" A ", %2" A) \
  __NEON_INTO_2(name##_high##s, W##_t, Q##_t, Q##_t, op "2 %0" X ", %1" H ", %2" H)
#define __WIDE(name, s, D, Q, A, H, W, X, op) \
  __NEON_2(name##s, W##_t, W##_t, D##_t, op " %0" X ", %1" X ", %2" A) \
  __NEON_2(name##_high##s, W##_t, W##_t, Q##_t, op "2 %0" X ", %1" X ", %2" H)
#define __NARROW(name, w, D, Q, A, W, X, combine, op) \
  __NEON_1(name##w, D##_t, W##_t, op " %0" A ", %1" X) \
  __IS(name##_high##w, Q##_t, (D##_t __r, W##_t __a), combine(__r, name##w(__a)))
#define __HIGH_HALF(name, w, s, D, Q, A, W, X, op) \
  __NEON_2(name##w, D##_t, W##_t, W##_t, op " %0" A ", %1" X ", %2" X) \
  __IS(name##_high##w, Q##_t, (D##_t __r, W##_t __a, W##_t __b), vcombine##s(__r, name##w(__a, __b)))
#define __NARROW_SHIFT(name, w, D, Q, W, combine, narrow, shift) \
  __IS(name##_n##w, D##_t, (W##_t __a, int __shift), narrow##w(shift##q_n##w(__a, __shift))) \
  __IS(name##_high_n##w, Q##_t, (D##_t __r, W##_t __a, int __shift), combine(__r, name##_n##w(__a, __shift)))
#define __WIDENING(s, D, Q, E, A, H, w, W, V, F, X, L) \
  __LONG(vaddl, s, D, Q, A, H, W, X, L "addl") __LONG(vsubl, s, D, Q, A, H, W, X, L "subl") \
  __LONG(vmull, s, D, Q, A, H, W, X, L "mull") __LONG(vabdl, s, D, Q, A, H, W, X, L "abdl") \
  __LONG_SUM(vmlal, s, D, Q, A, H, W, X, L "mlal") __LONG_SUM(vmlsl, s, D, Q, A, H, W, X, L "mlsl") \
  __LONG_SUM(vabal, s, D, Q, A, H, W, X, L "abal") \
  __WIDE(vaddw, s, D, Q, A, H, W, X, L "addw") __WIDE(vsubw, s, D, Q, A, H, W, X, L "subw") \
  __NEON_1(vmovl##s, W##_t, D##_t, L "xtl %0" X ", %1" A) \
  __NEON_1(vmovl_high##s, W##_t, Q##_t, L "xtl2 %0" X ", %1" H) \
  __IS(vshll_n##s, W##_t, (D##_t __a, int __shift), vshlq_n##w(vmovl##s(__a), __shift)) \
  __IS(vshll_high_n##s, W##_t, (Q##_t __a, int __shift), vshlq_n##w(vmovl_high##s(__a), __shift)) \
  __NEON_1(vpaddlq##s, W##_t, Q##_t, L "addlp %0" X ", %1" H) \
  __NEON_INTO_1(vpadalq##s, W##_t, Q##_t, L "adalp %0" X ", %1" H) \
  __IS(vpaddl##s, V##_t, (D##_t __a), vget_low##w(vpaddlq##s(vcombine##s(__a, __a)))) \
  __IS(vpadal##s, V##_t, (V##_t __r, D##_t __a), vadd##w(__r, vpaddl##s(__a))) \
  __IS(vaddlv##s, F, (D##_t __a), vaddvq##w(vmovl##s(__a))) \
  __IS(vaddlvq##s, F, (Q##_t __a), vaddvq##w(vpaddlq##s(__a))) \
  __NARROW(vmovn, w, D, Q, A, W, X, vcombine##s, "xtn") __NARROW(vqmovn, w, D, Q, A, W, X, vcombine##s, L "qxtn") \
  __HIGH_HALF(vaddhn, w, s, D, Q, A, W, X, "addhn") __HIGH_HALF(vraddhn, w, s, D, Q, A, W, X, "raddhn") \
  __HIGH_HALF(vsubhn, w, s, D, Q, A, W, X, "subhn") __HIGH_HALF(vrsubhn, w, s, D, Q, A, W, X, "rsubhn") \
  __NARROW_SHIFT(vshrn, w, D, Q, W, vcombine##s, vmovn, vshr) \
  __NARROW_SHIFT(vrshrn, w, D, Q, W, vcombine##s, vmovn, vrshr) \
  __NARROW_SHIFT(vqshrn, w, D, Q, W, vcombine##s, vqmovn, vshr) \
  __NARROW_SHIFT(vqrshrn, w, D, Q, W, vcombine##s, vqmovn, vrshr)
__NEON_WIDENING(__WIDENING)

#define __TO_UNSIGNED(w, W, X, s, D, Q, A) \
  __NARROW(vqmovun, w, D, Q, A, W, X, vcombine##s, "sqxtun") \
  __NARROW_SHIFT(vqshrun, w, D, Q, W, vcombine##s, vqmovun, vshr) \
  __NARROW_SHIFT(vqrshrun, w, D, Q, W, vcombine##s, vqmovun, vrshr)
__TO_UNSIGNED(_s16, int16x8, ".8h", _u8, uint8x8, uint8x16, ".8b")
__TO_UNSIGNED(_s32, int32x4, ".4s", _u16, uint16x4, uint16x8, ".4h")
__TO_UNSIGNED(_s64, int64x2, ".2d", _u32, uint32x2, uint32x4, ".2s")
#define __SATURATING_SHIFT(q, s, T, E, U, S, A, B, L, Z) \
  __SHIFT(__neon_qshl##q##s, U, S, "uqshl", A) \
  __IS(vqshlu##q##_n##s, U##_t, (T##_t __a, int __shift), \
       __neon_qshl##q##s((U##_t)vand##q##s(__a, (T##_t)vcgez##q##s(__a)), vdup##q##_n##s(__shift)))
__NEON_SIGNED(__SATURATING_SHIFT)

/* Products with a scalar, or with one lane of a vector */

#define __BY_ONE(name, q, s, R, T, D, Q, E) \
  __IS(name##q##_n##s, R##_t, (T##_t __a, E __b), name##q##s(__a, vdup##q##_n##s(__b))) \
  __IS(name##q##_lane##s, R##_t, (T##_t __a, D##_t __b, int __lane), name##q##_n##s(__a, __b[__lane])) \
  __IS(name##q##_laneq##s, R##_t, (T##_t __a, Q##_t __b, int __lane), name##q##_n##s(__a, __b[__lane]))
#define __SUM_BY_ONE(name, q, s, R, T, D, Q, E) \
  __IS(name##q##_n##s, R##_t, (R##_t __r, T##_t __a, E __b), name##q##s(__r, __a, vdup##q##_n##s(__b))) \
  __IS(name##q##_lane##s, R##_t, (R##_t __r, T##_t __a, D##_t __b, int __lane), name##q##_n##s(__r, __a, __b[__lane])) \
  __IS(name##q##_laneq##s, R##_t, (R##_t __r, T##_t __a, Q##_t __b, int __lane), name##q##_n##s(__r, __a, __b[__lane]))
#define __HIGH_BY_ONE(name, s, R, D, Q, E) \
  __IS(name##_high_n##s, R##_t, (Q##_t __a, E __b), name##_high##s(__a, vdupq_n##s(__b))) \
  __IS(name##_high_lane##s, R##_t, (Q##_t __a, D##_t __b, int __lane), name##_high_n##s(__a, __b[__lane])) \
  __IS(name##_high_laneq##s, R##_t, (Q##_t __a, Q##_t __b, int __lane), name##_high_n##s(__a, __b[__lane]))
#define __HIGH_SUM_BY_ONE(name, s, R, D, Q, E) \
  __IS(name##_high_n##s, R##_t, (R##_t __r, Q##_t __a, E __b), name##_high##s(__r, __a, vdupq_n##s(__b))) \
  __IS(name##_high_lane##s, R##_t, (R##_t __r, Q##_t __a, D##_t __b, int __lane), name##_high_n##s(__r, __a, __b[__lane])) \
  __IS(name##_high_laneq##s, R##_t, (R##_t __r, Q##_t __a, Q##_t __b, int __lane), name##_high_n##s(__r, __a, __b[__lane]))
#define __BOTH_BY_ONE(form, name, s, D, Q, E) form(name, , s, D, D, D, Q, E) form(name, q, s, Q, Q, D, Q, E)
#define __PRODUCTS(s, D, Q, E) \
  __BOTH_BY_ONE(__BY_ONE, vmul, s, D, Q, E) \
  __BOTH_BY_ONE(__SUM_BY_ONE, vmla, s, D, Q, E) __BOTH_BY_ONE(__SUM_BY_ONE, vmls, s, D, Q, E)
#define __LONG_PRODUCTS(s, D, Q, E, A, H, w, W, V, F, X, L) \
  __PRODUCTS(s, D, Q, E) __BY_ONE(vmull, , s, W, D, D, Q, E) \
  __SUM_BY_ONE(vmlal, , s, W, D, D, Q, E) __SUM_BY_ONE(vmlsl, , s, W, D, D, Q, E) \
  __HIGH_BY_ONE(vmull, s, W, D, Q, E) __HIGH_SUM_BY_ONE(vmlal, s, W, D, Q, E) __HIGH_SUM_BY_ONE(vmlsl, s, W, D, Q, E)
__NEON_LONG(__LONG_PRODUCTS)
#define __DOUBLED_PRODUCTS(s, D, Q, E, A, H, w, W, V, F, X, L) \
  __BOTH_BY_ONE(__BY_ONE, vqdmulh, s, D, Q, E) __BOTH_BY_ONE(__BY_ONE, vqrdmulh, s, D, Q, E) \
  __LONG(vqdmull, s, D, Q, A, H, W, X, "sqdmull") __BY_ONE(vqdmull, , s, W, D, D, Q, E) \
  __LONG_SUM(vqdmlal, s, D, Q, A, H, W, X, "sqdmlal") __SUM_BY_ONE(vqdmlal, , s, W, D, D, Q, E) \
  __LONG_SUM(vqdmlsl, s, D, Q, A, H, W, X, "sqdmlsl") __SUM_BY_ONE(vqdmlsl, , s, W, D, D, Q, E) \
  __HIGH_BY_ONE(vqdmull, s, W, D, Q, E) \
  __HIGH_SUM_BY_ONE(vqdmlal, s, W, D, Q, E) __HIGH_SUM_BY_ONE(vqdmlsl, s, W, D, Q, E)
__NEON_LONG_SIGNED(__DOUBLED_PRODUCTS)
__PRODUCTS(_f32, float32x2, float32x4, float)
__BOTH_BY_ONE(__SUM_BY_ONE, vfma, _f32, float32x2, float32x4, float)
__BOTH_BY_ONE(__SUM_BY_ONE, vfms, _f32, float32x2, float32x4, float)
__BY_ONE(vmul, q, _f64, float64x2, float64x2, float64x1, float64x2, double)
__SUM_BY_ONE(vfma, q, _f64, float64x2, float64x2, float64x1, float64x2, double)
__SUM_BY_ONE(vfms, q, _f64, float64x2, float64x2, float64x1, float64x2, double)
#define __EXTENDED_BY_LANE(q, s, T, D, Q) \
  __IS(vmulx##q##_lane##s, T##_t, (T##_t __a, D##_t __b, int __lane), vmulx##q##s(__a, vdup##q##_lane##s(__b, __lane))) \
  __IS(vmulx##q##_laneq##s, T##_t, (T##_t __a, Q##_t __b, int __lane), vmulx##q##s(__a, vdup##q##_laneq##s(__b, __lane)))
__EXTENDED_BY_LANE(, _f32, float32x2, float32x2, float32x4) __EXTENDED_BY_LANE(q, _f32, float32x4, float32x2, float32x4)
__EXTENDED_BY_LANE(q, _f64, float64x2, float64x1, float64x2)

/* Conversions */

#define __CONVERSIONS(q, f, F, s, T, A, L) \
  __UNARY(vcvt##q##f##s, F, T, L "cvtf", A) __UNARY(vcvt##q##s##f, T, F, "fcvtz" L, A) \
  __UNARY(vcvtn##q##s##f, T, F, "fcvtn" L, A) __UNARY(vcvta##q##s##f, T, F, "fcvta" L, A) \
  __UNARY(vcvtm##q##s##f, T, F, "fcvtm" L, A) __UNARY(vcvtp##q##s##f, T, F, "fcvtp" L, A) \
  __IS(vcvt##q##_n##f##s, F##_t, (T##_t __a, int __shift), \
       vmul##q##_n##f(vcvt##q##f##s(__a), 0.5 / (1ull << (__shift - 1)))) \
  __IS(vcvt##q##_n##s##f, T##_t, (F##_t __a, int __shift), \
       vcvt##q##s##f(vmul##q##_n##f(__a, 2.0 * (1ull << (__shift - 1)))))
__CONVERSIONS(, _f32, float32x2, _s32, int32x2, ".2s", "s")
__CONVERSIONS(, _f32, float32x2, _u32, uint32x2, ".2s", "u")
__CONVERSIONS(q, _f32, float32x4, _s32, int32x4, ".4s", "s")
__CONVERSIONS(q, _f32, float32x4, _u32, uint32x4, ".4s", "u")
__CONVERSIONS(q, _f64, float64x2, _s64, int64x2, ".2d", "s")
__CONVERSIONS(q, _f64, float64x2, _u64, uint64x2, ".2d", "u")
__NEON_1(vcvt_f64_f32, float64x2_t, float32x2_t, "fcvtl %0.2d, %1.2s")
__NEON_1(vcvt_high_f64_f32, float64x2_t, float32x4_t, "fcvtl2 %0.2d, %1.4s")
__NEON_1(vcvt_f32_f64, float32x2_t, float64x2_t, "fcvtn %0.2s, %1.2d")
__IS(vcvt_high_f32_f64, float32x4_t, (float32x2_t __r, float64x2_t __a), vcombine_f32(__r, vcvt_f32_f64(__a)))
__NEON_1(vcvtx_f32_f64, float32x2_t, float64x2_t, "fcvtxn %0.2s, %1.2d")
__IS(vcvtx_high_f32_f64, float32x4_t, (float32x2_t __r, float64x2_t __a), vcombine_f32(__r, vcvtx_f32_f64(__a)))

/* Bytes and tables */

#define __REVERSED(q, s, T, E, U, S, A, B, L, Z) __UNARY(vrev32##q##s, T, T, "rev32", A)
__NEON_SHORTS(__REVERSED) __NEON_BYTES(__REVERSED) __NEON_16(__REVERSED, _p16, poly, "p")
#define __LOOK_UP(q, s, T, U, A, Q, n, last) \
  __INTRINSIC T##_t vqtbx##n##q##s(T##_t __r, Q##x##n##_t __all, U##_t __indices) { \
    __REGISTERS_##n(Q##_t); \
    __EACH_##n(__FETCHED); \
    __asm__("tbx %0" A ", {v16.16b-" last ".16b}, %1" A : "+w"(__r) : "w"(__indices), __EACH_##n(__READ)); \
    return __r; \
  } \
  __IS(vqtbl##n##q##s, T##_t, (Q##x##n##_t __all, U##_t __indices), \
       vqtbx##n##q##s(vdup##q##_n##s(0), __all, __indices))
#define __BYTES(q, s, T, U, A, Q) \
  __UNARY(vcnt##q##s, T, T, "cnt", A) __UNARY(vrbit##q##s, T, T, "rbit", A) __UNARY(vrev16##q##s, T, T, "rev16", A) \
  __NEON_2(vqtbl1##q##s, T##_t, Q##_t, U##_t, "tbl %0" A ", {%1.16b}, %2" A) \
  __NEON_INTO_2(vqtbx1##q##s, T##_t, Q##_t, U##_t, "tbx %0" A ", {%1.16b}, %2" A) \
  __LOOK_UP(q, s, T, U, A, Q, 2, "v17") __LOOK_UP(q, s, T, U, A, Q, 3, "v18") __LOOK_UP(q, s, T, U, A, Q, 4, "v19")
#define __SHORT_TABLE(s, D, I, n, Table, ...) \
  __IS(vtbl##n##s, D##_t, (Table __a, I##_t __indices), __VA_ARGS__) \
  __IS(vtbx##n##s, D##_t, (D##_t __r, Table __a, I##_t __indices), \
       vbsl##s(vclt_u8((uint8x8_t)__indices, vdup_n_u8(8 * n)), vtbl##n##s(__a, __indices), __r))
#define __TABLES(s, D, Q, I) \
  __BYTES(, s, D, uint8x8, ".8b", Q) __BYTES(q, s, Q, uint8x16, ".16b", Q) \
  __SHORT_TABLE(s, D, I, 1, D##_t, vqtbl1##s(vcombine##s(__a, vdup_n##s(0)), (uint8x8_t)__indices)) \
  __SHORT_TABLE(s, D, I, 2, D##x2_t, vqtbl1##s(vcombine##s(__a.val[0], __a.val[1]), (uint8x8_t)__indices)) \
  __SHORT_TABLE(s, D, I, 3, D##x3_t, vqtbl2##s((Q##x2_t){{vcombine##s(__a.val[0], __a.val[1]), \
                vcombine##s(__a.val[2], vdup_n##s(0))}}, (uint8x8_t)__indices)) \
  __SHORT_TABLE(s, D, I, 4, D##x4_t, vqtbl2##s((Q##x2_t){{vcombine##s(__a.val[0], __a.val[1]), \
                vcombine##s(__a.val[2], __a.val[3])}}, (uint8x8_t)__indices))
__TABLES(_s8, int8x8, int8x16, int8x8) __TABLES(_u8, uint8x8, uint8x16, uint8x8) __TABLES(_p8, poly8x8, poly8x16, uint8x8)
__BINARY(vmul_p8, poly8x8, poly8x8, "pmul", ".8b") __BINARY(vmulq_p8, poly8x16, poly8x16, "pmul", ".16b")
__LONG(vmull, _p8, poly8x8, poly8x16, ".8b", ".16b", poly16x8, ".8h", "pmull")

#include <__neon_scalars.h>

/* The assembler refuses the rest unless `-march` or a `target` attribute allows them. */

#define __DOT(q, s, T, D, Q, V, A, B, L) \
  __NEON_INTO_2(vdot##q##s, T##_t, V##_t, V##_t, L "dot %0" A ", %1" B ", %2" B) \
  __IS(vdot##q##_lane##s, T##_t, (T##_t __r, V##_t __a, D##_t __b, int __lane), \
       vdot##q##s(__r, __a, (V##_t)vdup##q##_lane_u32((uint32x2_t)__b, __lane))) \
  __IS(vdot##q##_laneq##s, T##_t, (T##_t __r, V##_t __a, Q##_t __b, int __lane), \
       vdot##q##s(__r, __a, (V##_t)vdup##q##_laneq_u32((uint32x4_t)__b, __lane)))
#define __DOTS(s, stem, L) \
  __DOT(, s, stem##32x2, stem##8x8, stem##8x16, stem##8x8, ".2s", ".8b", L) \
  __DOT(q, s, stem##32x4, stem##8x8, stem##8x16, stem##8x16, ".4s", ".16b", L)
__DOTS(_s32, int, "s") __DOTS(_u32, uint, "u")

/* Cryptography */

__NEON_INTO_1(vaeseq_u8, uint8x16_t, uint8x16_t, "aese %0.16b, %1.16b")
__NEON_INTO_1(vaesdq_u8, uint8x16_t, uint8x16_t, "aesd %0.16b, %1.16b")
__UNARY(vaesmcq_u8, uint8x16, uint8x16, "aesmc", ".16b") __UNARY(vaesimcq_u8, uint8x16, uint8x16, "aesimc", ".16b")
__NEON_2(__neon_pmull, poly64x2_t, poly64x2_t, poly64x2_t, "pmull2 %0.1q, %1.2d, %2.2d")
__IS(vmull_high_p64, poly128_t, (poly64x2_t __a, poly64x2_t __b), (poly128_t)__neon_pmull(__a, __b))
__IS(vmull_p64, poly128_t, (poly64_t __a, poly64_t __b), vmull_high_p64(vdupq_n_p64(__a), vdupq_n_p64(__b)))
__NEON_INTO_2(vsha1cq_u32, uint32x4_t, uint32_t, uint32x4_t, "sha1c %q0, %s1, %2.4s")
__NEON_INTO_2(vsha1pq_u32, uint32x4_t, uint32_t, uint32x4_t, "sha1p %q0, %s1, %2.4s")
__NEON_INTO_2(vsha1mq_u32, uint32x4_t, uint32_t, uint32x4_t, "sha1m %q0, %s1, %2.4s")
__NEON_1(vsha1h_u32, uint32_t, uint32_t, "sha1h %s0, %s1")
__SUMMING(vsha1su0q_u32, uint32x4, "sha1su0", ".4s")
__NEON_INTO_1(vsha1su1q_u32, uint32x4_t, uint32x4_t, "sha1su1 %0.4s, %1.4s")
__NEON_INTO_2(vsha256hq_u32, uint32x4_t, uint32x4_t, uint32x4_t, "sha256h %q0, %q1, %2.4s")
__NEON_INTO_2(vsha256h2q_u32, uint32x4_t, uint32x4_t, uint32x4_t, "sha256h2 %q0, %q1, %2.4s")
__NEON_INTO_1(vsha256su0q_u32, uint32x4_t, uint32x4_t, "sha256su0 %0.4s, %1.4s")
__SUMMING(vsha256su1q_u32, uint32x4, "sha256su1", ".4s")
__NEON_INTO_2(vsha512hq_u64, uint64x2_t, uint64x2_t, uint64x2_t, "sha512h %q0, %q1, %2.2d")
__NEON_INTO_2(vsha512h2q_u64, uint64x2_t, uint64x2_t, uint64x2_t, "sha512h2 %q0, %q1, %2.2d")
__NEON_INTO_1(vsha512su0q_u64, uint64x2_t, uint64x2_t, "sha512su0 %0.2d, %1.2d")
__SUMMING(vsha512su1q_u64, uint64x2, "sha512su1", ".2d")
__BINARY(vrax1q_u64, uint64x2, uint64x2, "rax1", ".2d")
__IS(vxarq_u64, uint64x2_t, (uint64x2_t __a, uint64x2_t __b, int __shift),
     __a ^= __b, vshrq_n_u64(__a, __shift) | vshlq_n_u64(__a, 64 - __shift))
#define __TERNARY(name, T, op) \
  __INTRINSIC T name(T __a, T __b, T __c) { \
    __asm__(op " %0.16b, %1.16b, %2.16b, %3.16b" : "=w"(__a) : "w"(__a), "w"(__b), "w"(__c)); \
    return __a; \
  }
#define __THREE_WAYS(s, T) __TERNARY(veor3q_s##s, int##T, "eor3") __TERNARY(veor3q_u##s, uint##T, "eor3") \
  __TERNARY(vbcaxq_s##s, int##T, "bcax") __TERNARY(vbcaxq_u##s, uint##T, "bcax")
__THREE_WAYS(8, 8x16_t) __THREE_WAYS(16, 16x8_t) __THREE_WAYS(32, 32x4_t) __THREE_WAYS(64, 64x2_t)

#endif
