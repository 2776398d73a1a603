/* NEON's forms for scalars and for a vector of one double, for <arm_neon.h>. Each is the first lane
   of the vector form, with the same operands in every lane. */

#define __SCALAR_1(name, R, E, r, s, vector) \
  __IS(name, R, (E __a), vgetq_lane##r(vector(vdupq_n##s(__a)), 0))
#define __SCALAR_2(name, R, E, F, r, s, t, vector) \
  __IS(name, R, (E __a, F __b), vgetq_lane##r(vector(vdupq_n##s(__a), vdupq_n##t(__b)), 0))
#define __SCALAR_SHIFT(name, R, E, r, s, vector) \
  __IS(name, R, (E __a, int __shift), vgetq_lane##r(vector(vdupq_n##s(__a), __shift), 0))
#define __SCALAR_SHIFT_INTO(name, s, E) \
  __IS(name##d_n##s, E, (E __a, E __b, int __shift), name##q_n##s(vdupq_n##s(__a), vdupq_n##s(__b), __shift)[0])
/* `x` is the letter of the lane's size. */
#define __SAME_1(name, x, s, E) __SCALAR_1(name##x##s, E, E, s, s, name##q##s)
#define __SAME_2(name, x, s, E) __SCALAR_2(name##x##s, E, E, E, s, s, s, name##q##s)
/* The second operand is signed. */
#define __WITH_SIGNED(name, x, s, E, bits) __SCALAR_2(name##x##s, E, E, int##bits##_t, s, s, _s##bits, name##q##s)
#define __SCALAR_TEST(name, x, s, E, bits) __SCALAR_2(name##x##s, uint##bits##_t, E, E, _u##bits, s, s, name##q##s)
#define __SCALAR_SIGN(name, x, s, E, bits) __SCALAR_1(name##x##s, uint##bits##_t, E, _u##bits, s, name##q##s)
#define __SCALAR_ORDERS(x, s, E, bits) \
  __SCALAR_TEST(vceq, x, s, E, bits) __SCALAR_TEST(vcge, x, s, E, bits) __SCALAR_TEST(vcgt, x, s, E, bits) \
  __SCALAR_TEST(vcle, x, s, E, bits) __SCALAR_TEST(vclt, x, s, E, bits) __SCALAR_SIGN(vceqz, x, s, E, bits)
#define __SCALAR_SIGNS(x, s, E, bits) \
  __SCALAR_SIGN(vcgez, x, s, E, bits) __SCALAR_SIGN(vcgtz, x, s, E, bits) \
  __SCALAR_SIGN(vclez, x, s, E, bits) __SCALAR_SIGN(vcltz, x, s, E, bits)

/* The last operand is a lane of a vector. */
#define __SCALAR_BY_LANE(name, s, R, D, Q, E) \
  __IS(name##_lane##s, R, (E __a, D##_t __b, int __lane), name##s(__a, __b[__lane])) \
  __IS(name##_laneq##s, R, (E __a, Q##_t __b, int __lane), name##s(__a, __b[__lane]))
#define __SCALAR_SUM_BY_LANE(name, s, R, D, Q, E, sum) \
  __IS(name##_lane##s, R, (R __r, E __a, D##_t __b, int __lane), sum(__r, __a, __b[__lane])) \
  __IS(name##_laneq##s, R, (R __r, E __a, Q##_t __b, int __lane), sum(__r, __a, __b[__lane]))

#define __SATURATING_SHIFTS(x, s, E, bits) \
  __WITH_SIGNED(vqshl, x, s, E, bits) __WITH_SIGNED(vqrshl, x, s, E, bits) \
  __SCALAR_SHIFT(vqshl##x##_n##s, E, E, s, s, vqshlq_n##s)
#define __SATURATING_SCALARS(x, bits) \
  __SATURATING_SHIFTS(x, _s##bits, int##bits##_t, bits) __SATURATING_SHIFTS(x, _u##bits, uint##bits##_t, bits) \
  __SCALAR_SHIFT(vqshlu##x##_n_s##bits, uint##bits##_t, int##bits##_t, _u##bits, _s##bits, vqshluq_n_s##bits) \
  __WITH_SIGNED(vsqadd, x, _u##bits, uint##bits##_t, bits) \
  __SCALAR_2(vuqadd##x##_s##bits, int##bits##_t, int##bits##_t, uint##bits##_t, _s##bits, _s##bits, _u##bits, \
             vuqaddq_s##bits) \
  __SAME_2(vqadd, x, _s##bits, int##bits##_t) __SAME_2(vqadd, x, _u##bits, uint##bits##_t) \
  __SAME_2(vqsub, x, _s##bits, int##bits##_t) __SAME_2(vqsub, x, _u##bits, uint##bits##_t) \
  __SAME_1(vqabs, x, _s##bits, int##bits##_t) __SAME_1(vqneg, x, _s##bits, int##bits##_t)
__SATURATING_SCALARS(b, 8) __SATURATING_SCALARS(h, 16) __SATURATING_SCALARS(s, 32) __SATURATING_SCALARS(d, 64)

#define __DOUBLED_SUM(name, x, s, D, Q, E, w, F) \
  __IS(name##x##s, F, (F __r, E __a, E __b), name##s(vdupq_n##w(__r), vdup_n##s(__a), vdup_n##s(__b))[0]) \
  __SCALAR_SUM_BY_LANE(name##x, s, F, D, Q, E, name##x##s)
#define __DOUBLED_SCALARS(x, s, D, Q, E, w, F) \
  __SAME_2(vqdmulh, x, s, E) __SCALAR_BY_LANE(vqdmulh##x, s, E, D, Q, E) \
  __SAME_2(vqrdmulh, x, s, E) __SCALAR_BY_LANE(vqrdmulh##x, s, E, D, Q, E) \
  __IS(vqdmull##x##s, F, (E __a, E __b), vqdmull##s(vdup_n##s(__a), vdup_n##s(__b))[0]) \
  __SCALAR_BY_LANE(vqdmull##x, s, F, D, Q, E) \
  __DOUBLED_SUM(vqdmlal, x, s, D, Q, E, w, F) __DOUBLED_SUM(vqdmlsl, x, s, D, Q, E, w, F)
__DOUBLED_SCALARS(h, _s16, int16x4, int16x8, int16_t, _s32, int32_t)
__DOUBLED_SCALARS(s, _s32, int32x2, int32x4, int32_t, _s64, int64_t)

/* `end` is `n`, or `un` if the result loses its sign. */
#define __NARROWED(end, x, w, F, E) \
  __IS(vqmov##end##x##w, E, (F __a), vqmov##end##w(vdupq_n##w(__a))[0]) \
  __IS(vqshr##end##x##_n##w, E, (F __a, int __shift), vqshr##end##_n##w(vdupq_n##w(__a), __shift)[0]) \
  __IS(vqrshr##end##x##_n##w, E, (F __a, int __shift), vqrshr##end##_n##w(vdupq_n##w(__a), __shift)[0])
#define __NARROWED_SCALARS(x, wide, bits) \
  __NARROWED(n, x, _s##wide, int##wide##_t, int##bits##_t) __NARROWED(n, x, _u##wide, uint##wide##_t, uint##bits##_t) \
  __NARROWED(un, x, _s##wide, int##wide##_t, uint##bits##_t)
__NARROWED_SCALARS(h, 16, 8) __NARROWED_SCALARS(s, 32, 16) __NARROWED_SCALARS(d, 64, 32)

#define __LONG_SCALARS(s, E, Q) \
  __SAME_2(vadd, d, s, E) __SAME_2(vsub, d, s, E) __IS(vpaddd##s, E, (Q __a), vaddvq##s(__a)) \
  __SCALAR_SHIFT(vshld_n##s, E, E, s, s, vshlq_n##s) __SCALAR_SHIFT(vshrd_n##s, E, E, s, s, vshrq_n##s) \
  __SCALAR_SHIFT(vrshrd_n##s, E, E, s, s, vrshrq_n##s) \
  __WITH_SIGNED(vshl, d, s, E, 64) __WITH_SIGNED(vrshl, d, s, E, 64) \
  __SCALAR_SHIFT_INTO(vsra, s, E) __SCALAR_SHIFT_INTO(vrsra, s, E) \
  __SCALAR_SHIFT_INTO(vsli, s, E) __SCALAR_SHIFT_INTO(vsri, s, E) \
  __SCALAR_ORDERS(d, s, E, 64) __SCALAR_TEST(vtst, d, s, E, 64)
__LONG_SCALARS(_s64, int64_t, int64x2_t) __LONG_SCALARS(_u64, uint64_t, uint64x2_t)
__SAME_1(vabs, d, _s64, int64_t) __SAME_1(vneg, d, _s64, int64_t) __SCALAR_SIGNS(d, _s64, int64_t, 64)

#define __ROUNDED_SCALAR(name, x, f, E, bits) \
  __SCALAR_1(name##x##_s##bits##f, int##bits##_t, E, _s##bits, f, name##q_s##bits##f) \
  __SCALAR_1(name##x##_u##bits##f, uint##bits##_t, E, _u##bits, f, name##q_u##bits##f)
#define __FIXED_POINT(x, f, E, s, I) \
  __SCALAR_SHIFT(vcvt##x##_n##f##s, E, I, f, s, vcvtq_n##f##s) __SCALAR_SHIFT(vcvt##x##_n##s##f, I, E, s, f, vcvtq_n##s##f)
#define __FUSED_SCALAR(name, x, f, D, Q, E) \
  __IS(__neon_##name##f, E, (E __r, E __a, E __b), name##q##f(vdupq_n##f(__r), vdupq_n##f(__a), vdupq_n##f(__b))[0]) \
  __SCALAR_SUM_BY_LANE(name##x, f, E, D, Q, E, __neon_##name##f)
#define __FLOAT_SCALARS(x, f, D, Q, E, bits) \
  __SCALAR_ORDERS(x, f, E, bits) __SCALAR_SIGNS(x, f, E, bits) \
  __SCALAR_TEST(vcage, x, f, E, bits) __SCALAR_TEST(vcagt, x, f, E, bits) \
  __SCALAR_TEST(vcale, x, f, E, bits) __SCALAR_TEST(vcalt, x, f, E, bits) \
  __FIXED_POINT(x, f, E, _s##bits, int##bits##_t) __FIXED_POINT(x, f, E, _u##bits, uint##bits##_t) \
  __FUSED_SCALAR(vfma, x, f, D, Q, E) __FUSED_SCALAR(vfms, x, f, D, Q, E) \
  __NEON_1(vrecpx##x##f, E, E, "frecpx %" #x "0, %" #x "1") \
  __IS(vmul##x##_lane##f, E, (E __a, D##_t __b, int __lane), vmulq_n##f(vdupq_n##f(__a), __b[__lane])[0]) \
  __IS(vmul##x##_laneq##f, E, (E __a, Q##_t __b, int __lane), vmulq_n##f(vdupq_n##f(__a), __b[__lane])[0]) \
  __SAME_2(vabd, x, f, E) __SAME_2(vmulx, x, f, E) __SAME_1(vrecpe, x, f, E) __SAME_2(vrecps, x, f, E) \
  __SAME_1(vrsqrte, x, f, E) __SAME_2(vrsqrts, x, f, E) __SCALAR_BY_LANE(vmulx##x, f, E, D, Q, E) \
  __ROUNDED_SCALAR(vcvt, x, f, E, bits) __ROUNDED_SCALAR(vcvta, x, f, E, bits) __ROUNDED_SCALAR(vcvtm, x, f, E, bits) \
  __ROUNDED_SCALAR(vcvtn, x, f, E, bits) __ROUNDED_SCALAR(vcvtp, x, f, E, bits) \
  __IS(vcvt##x##f##_s##bits, E, (int##bits##_t __a), (E)__a) __IS(vcvt##x##f##_u##bits, E, (uint##bits##_t __a), (E)__a)
__FLOAT_SCALARS(s, _f32, float32x2, float32x4, float, 32) __FLOAT_SCALARS(d, _f64, float64x1, float64x2, double, 64)
__SAME_1(vrndn, s, _f32, float) __IS(vcvtxd_f32_f64, float, (double __a), vcvtx_f32_f64(vdupq_n_f64(__a))[0])
__IS(vpadds_f32, float, (float32x2_t __a), vaddv_f32(__a)) __IS(vpaddd_f64, double, (float64x2_t __a), vaddvq_f64(__a))
#define __EXTREME(which) \
  __IS(vp##which##s_f32, float, (float32x2_t __a), v##which##v_f32(__a)) \
  __IS(vp##which##qd_f64, double, (float64x2_t __a), v##which##vq_f64(__a))
__EXTREME(max) __EXTREME(min) __EXTREME(maxnm) __EXTREME(minnm)

#define __SCALAR_LANES(x, s, D, Q, E) \
  __IS(vdup##x##_lane##s, E, (D##_t __a, int __lane), __a[__lane]) \
  __IS(vdup##x##_laneq##s, E, (Q##_t __a, int __lane), __a[__lane])
#define __LANES_OF(stem, t) \
  __SCALAR_LANES(s, t##32, stem##32x2, stem##32x4, stem##32_t) __SCALAR_LANES(d, t##64, stem##64x1, stem##64x2, stem##64_t)
#define __SMALL_LANES_OF(stem, t) \
  __SCALAR_LANES(b, t##8, stem##8x8, stem##8x16, stem##8_t) __SCALAR_LANES(h, t##16, stem##16x4, stem##16x8, stem##16_t)
__LANES_OF(float, _f) __LANES_OF(int, _s) __LANES_OF(uint, _u)
__SMALL_LANES_OF(poly, _p) __SMALL_LANES_OF(int, _s) __SMALL_LANES_OF(uint, _u)

#define __TWICE(a) vdupq_lane_f64(a, 0)
#define __DOUBLE_1(name) __IS(name##_f64, float64x1_t, (float64x1_t __a), vget_low_f64(name##q_f64(__TWICE(__a))))
#define __DOUBLE_TO(name, s, R, vector) __IS(name, R, (float64x1_t __a), vget_low##s(vector(__TWICE(__a))))
#define __DOUBLE_SIGN(name) __DOUBLE_TO(name##_f64, _u64, uint64x1_t, name##q_f64)
#define __DOUBLE_ROUNDED(name, s, I) __DOUBLE_TO(name##s##_f64, s, I, name##q##s##_f64)
#define __DOUBLE_CONVERSIONS(s, I) \
  __DOUBLE_ROUNDED(vcvt, s, I) __DOUBLE_ROUNDED(vcvta, s, I) __DOUBLE_ROUNDED(vcvtm, s, I) \
  __DOUBLE_ROUNDED(vcvtn, s, I) __DOUBLE_ROUNDED(vcvtp, s, I) \
  __IS(vcvt_f64##s, float64x1_t, (I __a), vdup_n_f64(vcvtd_f64##s(__a[0]))) \
  __IS(vcvt_n_f64##s, float64x1_t, (I __a, int __shift), vdup_n_f64(vcvtd_n_f64##s(__a[0], __shift))) \
  __IS(vcvt_n##s##_f64, I, (float64x1_t __a, int __shift), vdup_n##s(vcvtd_n##s##_f64(__a[0], __shift)))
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
__DOUBLE_ARITHMETIC(vminnm) __DOUBLE_ARITHMETIC(vmulx) __DOUBLE_ARITHMETIC(vrecps) __DOUBLE_ARITHMETIC(vrsqrts)
__DOUBLE_1(vrecpe) __DOUBLE_1(vrsqrte) __DOUBLE_3(vmla) __DOUBLE_3(vmls)
__DOUBLE_TEST(vceq) __DOUBLE_TEST(vcge) __DOUBLE_TEST(vcgt) __DOUBLE_TEST(vcle) __DOUBLE_TEST(vclt)
__DOUBLE_TEST(vcage) __DOUBLE_TEST(vcagt) __DOUBLE_TEST(vcale) __DOUBLE_TEST(vcalt)
__DOUBLE_SIGN(vceqz) __DOUBLE_SIGN(vcgez) __DOUBLE_SIGN(vcgtz) __DOUBLE_SIGN(vclez) __DOUBLE_SIGN(vcltz)
__DOUBLE_CONVERSIONS(_s64, int64x1_t) __DOUBLE_CONVERSIONS(_u64, uint64x1_t)
__BY_ONE(vmul, , _f64, float64x1, float64x1, float64x1, float64x2, double)
__SUM_BY_ONE(vfma, , _f64, float64x1, float64x1, float64x1, float64x2, double)
__SUM_BY_ONE(vfms, , _f64, float64x1, float64x1, float64x1, float64x2, double)
__EXTENDED_BY_LANE(, _f64, float64x1, float64x1, float64x2)
