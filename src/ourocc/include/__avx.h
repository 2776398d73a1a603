/* AVX, for <immintrin.h>. */

__VECTOR_TYPES(__m256, 32)
typedef float __v8sf __VECTOR(32);
typedef double __v4df __VECTOR(32);
typedef char __v32qi __VECTOR(32);
typedef signed char __v32qs __VECTOR(32);
typedef unsigned char __v32qu __VECTOR(32);
typedef short __v16hi __VECTOR(32);
typedef unsigned short __v16hu __VECTOR(32);
typedef int __v8si __VECTOR(32);
typedef unsigned __v8su __VECTOR(32);
typedef long long __v4di __VECTOR(32);
typedef unsigned long long __v4du __VECTOR(32);

#define _CMP_EQ_OQ 0
#define _CMP_LT_OS 1
#define _CMP_LE_OS 2
#define _CMP_UNORD_Q 3
#define _CMP_NEQ_UQ 4
#define _CMP_NLT_US 5
#define _CMP_NLE_US 6
#define _CMP_ORD_Q 7
#define _CMP_EQ_UQ 8
#define _CMP_NGE_US 9
#define _CMP_NGT_US 10
#define _CMP_FALSE_OQ 11
#define _CMP_NEQ_OQ 12
#define _CMP_GE_OS 13
#define _CMP_GT_OS 14
#define _CMP_TRUE_UQ 15
#define _CMP_EQ_OS 16
#define _CMP_LT_OQ 17
#define _CMP_LE_OQ 18
#define _CMP_UNORD_S 19
#define _CMP_NEQ_US 20
#define _CMP_NLT_UQ 21
#define _CMP_NLE_UQ 22
#define _CMP_ORD_S 23
#define _CMP_EQ_US 24
#define _CMP_NGE_UQ 25
#define _CMP_NGT_UQ 26
#define _CMP_FALSE_OS 27
#define _CMP_NEQ_OS 28
#define _CMP_GE_OQ 29
#define _CMP_GT_OQ 30
#define _CMP_TRUE_US 31
#define _mm_cmp_ps(a, b, how) __COMBINE_WITH(__m128, "cmpps", a, b, how)
#define _mm_cmp_pd(a, b, how) __COMBINE_WITH(__m128d, "cmppd", a, b, how)
#define _mm_cmp_ss(a, b, how) __COMBINE_WITH(__m128, "cmpss", a, b, how)
#define _mm_cmp_sd(a, b, how) __COMBINE_WITH(__m128d, "cmpsd", a, b, how)
#define _mm256_cmp_ps(a, b, how) __COMBINE_WITH(__m256, "cmpps", a, b, how)
#define _mm256_cmp_pd(a, b, how) __COMBINE_WITH(__m256d, "cmppd", a, b, how)

#define _mm256_round_ps(a, mode) __MAP_WITH(__m256, "roundps", a, mode)
#define _mm256_round_pd(a, mode) __MAP_WITH(__m256d, "roundpd", a, mode)
#define _mm256_floor_ps(a) _mm256_round_ps(a, _MM_FROUND_FLOOR)
#define _mm256_floor_pd(a) _mm256_round_pd(a, _MM_FROUND_FLOOR)
#define _mm256_ceil_ps(a) _mm256_round_ps(a, _MM_FROUND_CEIL)
#define _mm256_ceil_pd(a) _mm256_round_pd(a, _MM_FROUND_CEIL)
#define _mm256_dp_ps(a, b, mask) __COMBINE_WITH(__m256, "dpps", a, b, mask)

#define _mm256_blend_ps(a, b, mask) __COMBINE_WITH(__m256, "blendps", a, b, mask)
#define _mm256_blend_pd(a, b, mask) __COMBINE_WITH(__m256d, "blendpd", a, b, mask)
#define _mm256_shuffle_ps(a, b, order) __COMBINE_WITH(__m256, "shufps", a, b, order)
#define _mm256_shuffle_pd(a, b, order) __COMBINE_WITH(__m256d, "shufpd", a, b, order)
#define _mm_permute_ps(a, order) __MAP_WITH(__m128, "permilps", a, order)
#define _mm_permute_pd(a, order) __MAP_WITH(__m128d, "permilpd", a, order)
#define _mm256_permute_ps(a, order) __MAP_WITH(__m256, "permilps", a, order)
#define _mm256_permute_pd(a, order) __MAP_WITH(__m256d, "permilpd", a, order)
#define _mm256_permute2f128_ps(a, b, order) __COMBINE_WITH(__m256, "perm2f128", a, b, order)
#define _mm256_permute2f128_pd(a, b, order) __COMBINE_WITH(__m256d, "perm2f128", a, b, order)
#define _mm256_permute2f128_si256(a, b, order) __COMBINE_WITH(__m256i, "perm2f128", a, b, order)
#define _mm256_extractf128_ps(a, half) __EXTRACT_WITH(__m128, "x", __m256, "extractf128", a, half)
#define _mm256_extractf128_pd(a, half) __EXTRACT_WITH(__m128d, "x", __m256d, "extractf128", a, half)
#define _mm256_extractf128_si256(a, half) __EXTRACT_WITH(__m128i, "x", __m256i, "extractf128", a, half)
#define _mm256_insertf128_ps(a, b, half) __INSERT_WITH(__m256, __m128, "x", "insertf128", a, b, half)
#define _mm256_insertf128_pd(a, b, half) __INSERT_WITH(__m256d, __m128d, "x", "insertf128", a, b, half)
#define _mm256_insertf128_si256(a, b, half) __INSERT_WITH(__m256i, __m128i, "x", "insertf128", a, b, half)

/* A lane of `bits` bits, by way of the half that holds it. */
#define __LANE_OF(bits, a, lane) \
  _mm_extract_epi##bits(_mm256_extractf128_si256(a, (lane) / (128 / bits)), (lane) % (128 / bits))
#define __WITH_LANE(bits, a, value, lane) \
  __extension__({ \
    __m256i __both = (__m256i)(a); \
    __m128i __half = _mm256_extractf128_si256(__both, (lane) / (128 / bits)); \
    __half = _mm_insert_epi##bits(__half, value, (lane) % (128 / bits)); \
    _mm256_insertf128_si256(__both, __half, (lane) / (128 / bits)); \
  })
#define _mm256_extract_epi8(a, lane) __LANE_OF(8, a, lane)
#define _mm256_extract_epi16(a, lane) __LANE_OF(16, a, lane)
#define _mm256_extract_epi32(a, lane) __LANE_OF(32, a, lane)
#define _mm256_extract_epi64(a, lane) __LANE_OF(64, a, lane)
#define _mm256_insert_epi8(a, value, lane) __WITH_LANE(8, a, value, lane)
#define _mm256_insert_epi16(a, value, lane) __WITH_LANE(16, a, value, lane)
#define _mm256_insert_epi32(a, value, lane) __WITH_LANE(32, a, value, lane)
#define _mm256_insert_epi64(a, value, lane) __WITH_LANE(64, a, value, lane)

/* Between `type` and its halves. `p` and `narrow` end the names for each; `m` names a half. */
#define __HALVES(type, half, p, narrow, to_half, to_whole, m, pointee) \
  __INTRINSIC half _mm256_cast##to_half(type __a) { \
    half __r; \
    __asm__("vmovaps %x1, %0" : "=x"(__r) : "x"(__a)); \
    return __r; \
  } \
  __INTRINSIC type _mm256_zext##to_whole(half __a) { \
    type __r; \
    __asm__("vmovaps %1, %x0" : "=x"(__r) : "x"(__a)); \
    return __r; \
  } \
  __INTRINSIC type _mm256_cast##to_whole(half __a) { return _mm256_zext##to_whole(__a); } \
  __INTRINSIC type _mm256_set_##m(half __high, half __low) { \
    type __r; \
    __asm__("vinsertf128 $1, %1, %t2, %0" : "=x"(__r) : "x"(__high), "x"(__low)); \
    return __r; \
  } \
  __INTRINSIC type _mm256_setr_##m(half __low, half __high) { return _mm256_set_##m(__high, __low); } \
  __INTRINSIC type _mm256_setzero_##p(void) { \
    type __r; \
    __asm__("vxorps %x0, %x0, %x0" : "=x"(__r)); \
    return __r; \
  } \
  __INTRINSIC type _mm256_undefined_##p(void) { return _mm256_setzero_##p(); } \
  __INTRINSIC type _mm256_loadu2_##m(const pointee *__high, const pointee *__low) { \
    return _mm256_set_##m(_mm_loadu_##narrow(__high), _mm_loadu_##narrow(__low)); \
  } \
  __INTRINSIC void _mm256_storeu2_##m(pointee *__high, pointee *__low, type __a) { \
    _mm_storeu_##narrow(__low, _mm256_cast##to_half(__a)); \
    _mm_storeu_##narrow(__high, _mm256_extractf128_##p(__a, 1)); \
  }

/* The lanes of memory that a mask's sign bits choose. No other lane is touched. */
#define __MASKED_MOVES(mm, type, masks, p, scalar, instruction) \
  __INTRINSIC type mm##_maskload_##p(const scalar *__p, masks __mask) { \
    type __r; \
    __asm__(instruction " %1, %2, %0" : "=x"(__r) : "m"(*(const type##_u *)__p), "x"(__mask)); \
    return __r; \
  } \
  __INTRINSIC void mm##_maskstore_##p(scalar *__p, masks __mask, type __a) { \
    __asm__(instruction " %2, %1, %0" : "+m"(*(type##_u *)__p) : "x"(__mask), "x"(__a)); \
  }

#define __IN_BOTH_WIDTHS(mm, type, integers, scalar, p) \
  __MASKED_MOVES(mm, type, integers, p, scalar, "vmaskmov" #p) \
  __COMBINE(mm##_permutevar_##p, type, integers, "permil" #p) __TESTS(mm, p, type, "test" #p)

#define __AVX(type, half, scalar, p, s, m) \
  __HALVES(type, half, p, p, p##256_##p##128, p##128_##p##256, m, scalar) \
  __WHOLE_MOVES(_mm256, type, p, scalar, scalar, "movnt" #p) \
  __IN_BOTH_WIDTHS(_mm, half, __m128i, scalar, p) __IN_BOTH_WIDTHS(_mm256, type, __m256i, scalar, p) \
  __PACKED(_mm256, type, p) \
  __PAIR(_mm256_add_##p, type, "add" #p) __PAIR(_mm256_sub_##p, type, "sub" #p) \
  __PAIR(_mm256_mul_##p, type, "mul" #p) __PAIR(_mm256_div_##p, type, "div" #p) \
  __PAIR(_mm256_and_##p, type, "and" #p) __PAIR(_mm256_or_##p, type, "or" #p) \
  __PAIR(_mm256_xor_##p, type, "xor" #p) __BLEND(_mm256_blendv_##p, type, "blendv" #p, "x") \
  __INTRINSIC type _mm256_set1_##p(scalar __a) { return _mm256_set_##m(_mm_set1_##p(__a), _mm_set1_##p(__a)); } \
  __INTRINSIC type _mm256_broadcast_##s(const scalar *__p) { \
    type __r; \
    __asm__("vbroadcast" #s " %1, %0" : "=x"(__r) : "m"(*__p)); \
    return __r; \
  } \
  __INTRINSIC type _mm256_broadcast_##p(const half *__p) { \
    return _mm256_loadu2_##m((const scalar *)__p, (const scalar *)__p); \
  }

__NEEDING("avx")

__AVX(__m256, __m128, float, ps, ss, m128)
__AVX(__m256d, __m128d, double, pd, sd, m128d)
__SSE3(_mm256, __m256, __m256d)
__HALVES(__m256i, __m128i, si256, si128, si256_si128, si128_si256, m128i, __m128i_u)
__WHOLE_MOVES(_mm256, __m256i, si256, __m256i, __m256i_u, "movntdq")
__TESTS(_mm256, si256, __m256i, "ptest")
__INTRINSIC __m256i _mm256_lddqu_si256(const __m256i *__p) { return _mm256_loadu_si256(__p); }
__INTRINSIC __m128 _mm_broadcast_ss(const float *__p) { return _mm_load1_ps(__p); }
__MAP(_mm256_rcp_ps, __m256, "x", __m256, "rcpps")
__MAP(_mm256_rsqrt_ps, __m256, "x", __m256, "rsqrtps")

/* Conversions */

__MAP(_mm256_cvtepi32_ps, __m256, "x", __m256i, "cvtdq2ps")
__MAP(_mm256_cvtepi32_pd, __m256d, "x", __m128i, "cvtdq2pd")
__MAP(_mm256_cvtps_epi32, __m256i, "x", __m256, "cvtps2dq")
__MAP(_mm256_cvttps_epi32, __m256i, "x", __m256, "cvttps2dq")
__MAP(_mm256_cvtpd_epi32, __m128i, "x", __m256d, "cvtpd2dq")
__MAP(_mm256_cvttpd_epi32, __m128i, "x", __m256d, "cvttpd2dq")
__MAP(_mm256_cvtps_pd, __m256d, "x", __m128, "cvtps2pd")
__MAP(_mm256_cvtpd_ps, __m128, "x", __m256d, "cvtpd2ps")
__INTRINSIC float _mm256_cvtss_f32(__m256 __a) { return _mm_cvtss_f32(_mm256_castps256_ps128(__a)); }
__INTRINSIC double _mm256_cvtsd_f64(__m256d __a) { return _mm_cvtsd_f64(_mm256_castpd256_pd128(__a)); }
__INTRINSIC int _mm256_cvtsi256_si32(__m256i __a) { return _mm_cvtsi128_si32(_mm256_castsi256_si128(__a)); }
__CAST(_mm256_castpd_ps, __m256, __m256d)
__CAST(_mm256_castpd_si256, __m256i, __m256d)
__CAST(_mm256_castps_pd, __m256d, __m256)
__CAST(_mm256_castps_si256, __m256i, __m256)
__CAST(_mm256_castsi256_pd, __m256d, __m256i)
__CAST(_mm256_castsi256_ps, __m256, __m256i)

/* Making vectors. The lists name parameters `x` and a number, with `t` before each. */

#define __LIST_2(t, x) t x##0, t x##1
#define __LIST_4(t, x) __LIST_2(t, x##0), __LIST_2(t, x##1)
#define __LIST_8(t, x) __LIST_4(t, x##0), __LIST_4(t, x##1)
#define __LIST_16(t, x) __LIST_8(t, x##0), __LIST_8(t, x##1)
#define __SETS(type, scalar, p, m, list, set_half, setr_half) \
  __INTRINSIC type _mm256_set_##p(list(scalar, __a), list(scalar, __b)) { \
    return _mm256_set_##m(set_half(list(+, __a)), set_half(list(+, __b))); \
  } \
  __INTRINSIC type _mm256_setr_##p(list(scalar, __a), list(scalar, __b)) { \
    return _mm256_setr_##m(setr_half(list(+, __a)), setr_half(list(+, __b))); \
  }
#define __INTEGER_SETS(scalar, p, list, setr_half) \
  __SETS(__m256i, scalar, p, m128i, list, _mm_set_##p, setr_half) \
  __INTRINSIC __m256i _mm256_set1_##p(scalar __a) { return _mm256_set_m128i(_mm_set1_##p(__a), _mm_set1_##p(__a)); }
__INTRINSIC __m128i __setr_epi64x(long long __a, long long __b) { return _mm_set_epi64x(__b, __a); }
__SETS(__m256, float, ps, m128, __LIST_4, _mm_set_ps, _mm_setr_ps)
__SETS(__m256d, double, pd, m128d, __LIST_2, _mm_set_pd, _mm_setr_pd)
__INTEGER_SETS(char, epi8, __LIST_16, _mm_setr_epi8)
__INTEGER_SETS(short, epi16, __LIST_8, _mm_setr_epi16)
__INTEGER_SETS(int, epi32, __LIST_4, _mm_setr_epi32)
__INTEGER_SETS(long long, epi64x, __LIST_2, __setr_epi64x)

#define __CLEARING(name, instruction) \
  __INTRINSIC void name(void) { \
    __asm__ volatile(instruction : : : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
                     "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"); \
  }
__CLEARING(_mm256_zeroupper, "vzeroupper") __CLEARING(_mm256_zeroall, "vzeroall")

__END_NEEDING
