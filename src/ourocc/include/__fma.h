/* Fused multiply-add and half floats, for <immintrin.h>. */

/* A packed form overwrites the addend, which is what a loop sums into. A scalar form keeps the
   upper lanes of the first factor, and so overwrites that. */
#define __FUSED_PACKED(mm, type, name, p) \
  __INTRINSIC type mm##_##name##_##p(type __a, type __b, type __c) { \
    __asm__("v" #name "231" #p " %1, %2, %0" : "+x"(__c) : "x"(__b), "x"(__a)); \
    return __c; \
  }
#define __FUSED_SCALAR(type, name, s) \
  __INTRINSIC type _mm_##name##_##s(type __a, type __b, type __c) { \
    __asm__("v" #name "132" #s " %1, %2, %0" : "+x"(__a) : "x"(__b), "x"(__c)); \
    return __a; \
  }
#define __FUSED_ALTERNATING(name) \
  __FUSED_PACKED(_mm, __m128, name, ps) __FUSED_PACKED(_mm256, __m256, name, ps) \
  __FUSED_PACKED(_mm, __m128d, name, pd) __FUSED_PACKED(_mm256, __m256d, name, pd)
#define __FUSED(name) \
  __FUSED_ALTERNATING(name) __FUSED_SCALAR(__m128, name, ss) __FUSED_SCALAR(__m128d, name, sd)

__NEEDING("fma")
__FUSED(fmadd) __FUSED(fmsub) __FUSED(fnmadd) __FUSED(fnmsub)
__FUSED_ALTERNATING(fmaddsub) __FUSED_ALTERNATING(fmsubadd)
__END_NEEDING

__NEEDING("f16c")
__MAP(_mm_cvtph_ps, __m128, "x", __m128i, "cvtph2ps")
__MAP(_mm256_cvtph_ps, __m256, "x", __m128i, "cvtph2ps")
__INTRINSIC float _cvtsh_ss(unsigned short __a) { return _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(__a))); }
__END_NEEDING
#define _mm_cvtps_ph(a, mode) __EXTRACT_WITH(__m128i, "x", __m128, "cvtps2ph", a, mode)
#define _mm256_cvtps_ph(a, mode) __EXTRACT_WITH(__m128i, "x", __m256, "cvtps2ph", a, mode)
#define _cvtss_sh(a, mode) ((unsigned short)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(a), mode)))
