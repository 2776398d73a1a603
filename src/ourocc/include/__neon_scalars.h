/* NEON's forms for scalars and for a vector of one double, for <arm_neon.h>. Each is the first lane
   of the vector form, with the same operands in every lane. */

#define __SCALAR_1(name, R, E, r, s, vector) \
  __IS(name, R, (E __a), vgetq_lane##r(vector(vdupq_n##s(__a)), 0))
#define __SCALAR_2(name, R, E, F, r, s, t, vector) \
  __IS(name, R, (E __a, F __b), vgetq_lane##r(vector(vdupq_n##s(__a), vdupq_n##t(__b)), 0))
#define __SCALAR_SHIFT(name, R, E, r, s, vector) \
  __IS(name, R, (E __a, int __shift), vgetq_lane##r(vector(vdupq_n##s(__a), __shift), 0))
/* `x` is the letter of the lane's size. */
#define __SAME_1(name, x, s, E) __SCALAR_1(name##x##s, E, E, s, s, name##q##s)
#define __SAME_2(name, x, s, E) __SCALAR_2(name##x##s, E, E, E, s, s, s, name##q##s)

#define __SATURATING_SCALARS(x, bits) \
  __SAME_2(vqadd, x, _s##bits, int##bits##_t) __SAME_2(vqadd, x, _u##bits, uint##bits##_t) \
  __SAME_2(vqsub, x, _s##bits, int##bits##_t) __SAME_2(vqsub, x, _u##bits, uint##bits##_t) \
  __SAME_1(vqabs, x, _s##bits, int##bits##_t) __SAME_1(vqneg, x, _s##bits, int##bits##_t)
__SATURATING_SCALARS(b, 8) __SATURATING_SCALARS(h, 16) __SATURATING_SCALARS(s, 32) __SATURATING_SCALARS(d, 64)
__SAME_2(vqdmulh, h, _s16, int16_t) __SAME_2(vqrdmulh, h, _s16, int16_t)
__SAME_2(vqdmulh, s, _s32, int32_t) __SAME_2(vqrdmulh, s, _s32, int32_t)

#define __NARROWED(name, x, w, F, s, E) __IS(name##x##w, E, (F __a), vget_lane##s(name##w(vdupq_n##w(__a)), 0))
#define __NARROWED_SCALARS(x, wide, bits) \
  __NARROWED(vqmovn, x, _s##wide, int##wide##_t, _s##bits, int##bits##_t) \
  __NARROWED(vqmovn, x, _u##wide, uint##wide##_t, _u##bits, uint##bits##_t) \
  __NARROWED(vqmovun, x, _s##wide, int##wide##_t, _u##bits, uint##bits##_t)
__NARROWED_SCALARS(h, 16, 8) __NARROWED_SCALARS(s, 32, 16) __NARROWED_SCALARS(d, 64, 32)

#define __LONG_SCALARS(s, E, Q) \
  __SAME_2(vadd, d, s, E) __SAME_2(vsub, d, s, E) __IS(vpaddd##s, E, (Q __a), vaddvq##s(__a)) \
  __SCALAR_SHIFT(vshld_n##s, E, E, s, s, vshlq_n##s) __SCALAR_SHIFT(vshrd_n##s, E, E, s, s, vshrq_n##s) \
  __SCALAR_SHIFT(vrshrd_n##s, E, E, s, s, vrshrq_n##s)
__LONG_SCALARS(_s64, int64_t, int64x2_t) __LONG_SCALARS(_u64, uint64_t, uint64x2_t)

#define __ROUNDED_SCALAR(name, x, f, E, bits) \
  __SCALAR_1(name##x##_s##bits##f, int##bits##_t, E, _s##bits, f, name##q_s##bits##f) \
  __SCALAR_1(name##x##_u##bits##f, uint##bits##_t, E, _u##bits, f, name##q_u##bits##f)
#define __FLOAT_SCALARS(x, f, E, bits) \
  __SAME_2(vabd, x, f, E) __SAME_2(vmulx, x, f, E) __SAME_1(vrecpe, x, f, E) __SAME_2(vrecps, x, f, E) \
  __SAME_1(vrsqrte, x, f, E) __SAME_2(vrsqrts, x, f, E) \
  __ROUNDED_SCALAR(vcvt, x, f, E, bits) __ROUNDED_SCALAR(vcvta, x, f, E, bits) __ROUNDED_SCALAR(vcvtm, x, f, E, bits) \
  __ROUNDED_SCALAR(vcvtn, x, f, E, bits) __ROUNDED_SCALAR(vcvtp, x, f, E, bits) \
  __IS(vcvt##x##f##_s##bits, E, (int##bits##_t __a), (E)__a) __IS(vcvt##x##f##_u##bits, E, (uint##bits##_t __a), (E)__a)
__FLOAT_SCALARS(s, _f32, float, 32) __FLOAT_SCALARS(d, _f64, double, 64)
__SAME_1(vrndn, s, _f32, float)
__IS(vpadds_f32, float, (float32x2_t __a), vaddv_f32(__a)) __IS(vpaddd_f64, double, (float64x2_t __a), vaddvq_f64(__a))
__IS(vpmaxs_f32, float, (float32x2_t __a), vmaxv_f32(__a)) __IS(vpmaxqd_f64, double, (float64x2_t __a), vmaxvq_f64(__a))
__IS(vpmins_f32, float, (float32x2_t __a), vminv_f32(__a)) __IS(vpminqd_f64, double, (float64x2_t __a), vminvq_f64(__a))

#define __SCALAR_LANES(x, s, D, Q, E) \
  __IS(vdup##x##_lane##s, E, (D##_t __a, int __lane), __a[__lane]) \
  __IS(vdup##x##_laneq##s, E, (Q##_t __a, int __lane), __a[__lane])
__SCALAR_LANES(s, _f32, float32x2, float32x4, float) __SCALAR_LANES(d, _f64, float64x1, float64x2, double)

#define __TWICE(a) vdupq_lane_f64(a, 0)
#define __DOUBLE_1(name) __IS(name##_f64, float64x1_t, (float64x1_t __a), vget_low_f64(name##q_f64(__TWICE(__a))))
#define __DOUBLE_2(name, R, r) \
  __IS(name##_f64, R, (float64x1_t __a, float64x1_t __b), vget_low##r(name##q_f64(__TWICE(__a), __TWICE(__b))))
#define __DOUBLE_ARITHMETIC(name) __DOUBLE_2(name, float64x1_t, _f64)
#define __DOUBLE_TEST(name) __DOUBLE_2(name, uint64x1_t, _u64)
#define __DOUBLE_3(name) \
  __IS(name##_f64, float64x1_t, (float64x1_t __r, float64x1_t __a, float64x1_t __b), \
       vget_low_f64(name##q_f64(__TWICE(__r), __TWICE(__a), __TWICE(__b))))
__DOUBLE_1(vabs) __DOUBLE_1(vneg) __DOUBLE_1(vsqrt) __DOUBLE_1(vrnd) __DOUBLE_1(vrnda) __DOUBLE_1(vrndi)
__DOUBLE_1(vrndm) __DOUBLE_1(vrndn) __DOUBLE_1(vrndp) __DOUBLE_1(vrndx) __DOUBLE_3(vfma) __DOUBLE_3(vfms)
__DOUBLE_ARITHMETIC(vadd) __DOUBLE_ARITHMETIC(vsub) __DOUBLE_ARITHMETIC(vmul) __DOUBLE_ARITHMETIC(vdiv)
__DOUBLE_ARITHMETIC(vabd) __DOUBLE_ARITHMETIC(vmax) __DOUBLE_ARITHMETIC(vmin) __DOUBLE_ARITHMETIC(vmaxnm)
__DOUBLE_ARITHMETIC(vminnm)
__DOUBLE_TEST(vceq) __DOUBLE_TEST(vcge) __DOUBLE_TEST(vcgt) __DOUBLE_TEST(vcle) __DOUBLE_TEST(vclt)
