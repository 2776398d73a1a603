/* SSE4.1 and SSE4.2. */
#ifndef _SMMINTRIN_H_INCLUDED
#define _SMMINTRIN_H_INCLUDED

#include <popcntintrin.h>
#include <tmmintrin.h>

/* Rounding */

#define _MM_FROUND_TO_NEAREST_INT 0
#define _MM_FROUND_TO_NEG_INF 1
#define _MM_FROUND_TO_POS_INF 2
#define _MM_FROUND_TO_ZERO 3
#define _MM_FROUND_CUR_DIRECTION 4
#define _MM_FROUND_RAISE_EXC 0
#define _MM_FROUND_NO_EXC 8
#define _MM_FROUND_NINT _MM_FROUND_TO_NEAREST_INT
#define _MM_FROUND_FLOOR _MM_FROUND_TO_NEG_INF
#define _MM_FROUND_CEIL _MM_FROUND_TO_POS_INF
#define _MM_FROUND_TRUNC _MM_FROUND_TO_ZERO
#define _MM_FROUND_RINT _MM_FROUND_CUR_DIRECTION
#define _MM_FROUND_NEARBYINT (_MM_FROUND_CUR_DIRECTION | _MM_FROUND_NO_EXC)
#define _mm_round_ps(a, mode) __MAP_WITH(__m128, "roundps", a, mode)
#define _mm_round_pd(a, mode) __MAP_WITH(__m128d, "roundpd", a, mode)
#define _mm_round_ss(a, b, mode) __COMBINE_WITH(__m128, "roundss", a, b, mode)
#define _mm_round_sd(a, b, mode) __COMBINE_WITH(__m128d, "roundsd", a, b, mode)
#define _mm_floor_ps(a) _mm_round_ps(a, _MM_FROUND_FLOOR)
#define _mm_floor_pd(a) _mm_round_pd(a, _MM_FROUND_FLOOR)
#define _mm_floor_ss(a, b) _mm_round_ss(a, b, _MM_FROUND_FLOOR)
#define _mm_floor_sd(a, b) _mm_round_sd(a, b, _MM_FROUND_FLOOR)
#define _mm_ceil_ps(a) _mm_round_ps(a, _MM_FROUND_CEIL)
#define _mm_ceil_pd(a) _mm_round_pd(a, _MM_FROUND_CEIL)
#define _mm_ceil_ss(a, b) _mm_round_ss(a, b, _MM_FROUND_CEIL)
#define _mm_ceil_sd(a, b) _mm_round_sd(a, b, _MM_FROUND_CEIL)

/* Lanes */

#define _mm_blend_epi16(a, b, mask) __COMBINE_WITH(__m128i, "pblendw", a, b, mask)
#define _mm_blend_ps(a, b, mask) __COMBINE_WITH(__m128, "blendps", a, b, mask)
#define _mm_blend_pd(a, b, mask) __COMBINE_WITH(__m128d, "blendpd", a, b, mask)
#define _mm_dp_ps(a, b, mask) __COMBINE_WITH(__m128, "dpps", a, b, mask)
#define _mm_dp_pd(a, b, mask) __COMBINE_WITH(__m128d, "dppd", a, b, mask)
#define _mm_mpsadbw_epu8(a, b, mask) __COMBINE_WITH(__m128i, "mpsadbw", a, b, mask)
#define _mm_insert_ps(a, b, how) __COMBINE_WITH(__m128, "insertps", a, b, how)
#define _mm_insert_epi8(a, value, lane) __INSERT_WITH(__m128i, int, "r", "pinsrb", a, value, lane)
#define _mm_insert_epi32(a, value, lane) __INSERT_WITH(__m128i, int, "r", "pinsrd", a, value, lane)
#define _mm_extract_epi8(a, lane) __EXTRACT_WITH(int, "r", __m128i, "pextrb", a, lane)
#define _mm_extract_epi32(a, lane) __EXTRACT_WITH(int, "r", __m128i, "pextrd", a, lane)
#ifdef __x86_64__
#define _mm_insert_epi64(a, value, lane) __INSERT_WITH(__m128i, long long, "r", "pinsrq", a, value, lane)
#define _mm_extract_epi64(a, lane) __EXTRACT_WITH(long long, "r", __m128i, "pextrq", a, lane)
#endif
#define _mm_extract_ps(a, lane) __EXTRACT_WITH(int, "r", __m128, "extractps", a, lane)
#define _MM_EXTRACT_FLOAT(to, a, lane) ((void)((to) = ((__v4sf)(a))[lane]))
#define _MM_MK_INSERTPS_NDX(from, to, zeroed) ((from) << 6 | (to) << 4 | (zeroed))
#define _MM_PICK_OUT_PS(a, lane) _mm_insert_ps(_mm_setzero_ps(), a, _MM_MK_INSERTPS_NDX(lane, 0, 14))

/* SSE's form takes its mask in xmm0. */
#define __BLEND(name, type, instruction, constraint) \
  __INTRINSIC type name(type __a, type __b, type __mask) { \
    __asm__("%v" instruction " %2, %1, %d0" : "+x"(__a) : "x"(__b), constraint(__mask)); \
    return __a; \
  }

/* Those that AVX2 has for 32 bytes too. */
#define __WIDENINGS(mm, type, from, letter) \
  __MAP(mm##_cvt##from##8_epi16, type, "x", __m128i, "pmov" letter "xbw") \
  __MAP(mm##_cvt##from##8_epi32, type, "x", __m128i, "pmov" letter "xbd") \
  __MAP(mm##_cvt##from##8_epi64, type, "x", __m128i, "pmov" letter "xbq") \
  __MAP(mm##_cvt##from##16_epi32, type, "x", __m128i, "pmov" letter "xwd") \
  __MAP(mm##_cvt##from##16_epi64, type, "x", __m128i, "pmov" letter "xwq") \
  __MAP(mm##_cvt##from##32_epi64, type, "x", __m128i, "pmov" letter "xdq")
#define __SSE4_INTEGERS(mm, type, whole) \
  __WIDENINGS(mm, type, epi, "s") __WIDENINGS(mm, type, epu, "z") \
  __PAIR(mm##_min_epi8, type, "pminsb") __PAIR(mm##_max_epi8, type, "pmaxsb") \
  __PAIR(mm##_min_epu16, type, "pminuw") __PAIR(mm##_max_epu16, type, "pmaxuw") \
  __PAIR(mm##_min_epi32, type, "pminsd") __PAIR(mm##_max_epi32, type, "pmaxsd") \
  __PAIR(mm##_min_epu32, type, "pminud") __PAIR(mm##_max_epu32, type, "pmaxud") \
  __PAIR(mm##_mullo_epi32, type, "pmulld") __PAIR(mm##_mul_epi32, type, "pmuldq") \
  __PAIR(mm##_cmpeq_epi64, type, "pcmpeqq") __PAIR(mm##_packus_epi32, type, "packusdw") \
  __INTRINSIC type mm##_stream_load_##whole(const type *__p) { \
    type __r; \
    __asm__("%vmovntdqa %1, %0" : "=x"(__r) : "m"(*__p)); \
    return __r; \
  }

__NEEDING("sse4.1")
__SSE4_INTEGERS(_mm, __m128i, si128)
__MAP(_mm_minpos_epu16, __m128i, "x", __m128i, "phminposuw")
__BLEND(_mm_blendv_epi8, __m128i, "pblendvb", "Yz")
__BLEND(_mm_blendv_ps, __m128, "blendvps", "Yz")
__BLEND(_mm_blendv_pd, __m128d, "blendvpd", "Yz")
__TESTS(_mm, si128, __m128i, "ptest")
__INTRINSIC int _mm_test_all_ones(__m128i __a) { return _mm_testc_si128(__a, _mm_set1_epi32(-1)); }
#define _mm_test_all_zeros _mm_testz_si128
#define _mm_test_mix_ones_zeros _mm_testnzc_si128
__END_NEEDING

/* SSE4.2 */

__NEEDING("sse4.2")
__INTEGERS(_mm_cmpgt_epi64, "pcmpgtq")
__END_NEEDING

#define _SIDD_UBYTE_OPS 0x00
#define _SIDD_UWORD_OPS 0x01
#define _SIDD_SBYTE_OPS 0x02
#define _SIDD_SWORD_OPS 0x03
#define _SIDD_CMP_EQUAL_ANY 0x00
#define _SIDD_CMP_RANGES 0x04
#define _SIDD_CMP_EQUAL_EACH 0x08
#define _SIDD_CMP_EQUAL_ORDERED 0x0c
#define _SIDD_POSITIVE_POLARITY 0x00
#define _SIDD_NEGATIVE_POLARITY 0x10
#define _SIDD_MASKED_POSITIVE_POLARITY 0x20
#define _SIDD_MASKED_NEGATIVE_POLARITY 0x30
#define _SIDD_LEAST_SIGNIFICANT 0x00
#define _SIDD_MOST_SIGNIFICANT 0x40
#define _SIDD_BIT_MASK 0x00
#define _SIDD_UNIT_MASK 0x40

/* A string comparison, whose result is the `type` in `output`. It may also write `clobbered`. */
#define __STRINGS(type, output, clobbered, instruction, a, length_a, b, length_b, mode) \
  __extension__({ \
    type __answer; \
    __asm__("%vpcmp" instruction " %3, %2, %1" : output(__answer) \
            : "x"((__m128i)(a)), "x"((__m128i)(b)), "i"((mode) & 255), length_a, length_b \
            : clobbered); \
    __answer; \
  })
#define __ENDED(type, output, clobbered, letter, a, b, mode) \
  __STRINGS(type, output, clobbered, "istr" letter, a, "i"(0), b, "i"(0), mode)
#define __COUNTED(type, output, clobbered, letter, a, m, b, n, mode) \
  __STRINGS(type, output, clobbered, "estr" letter, a, "a"((int)(m)), b, "d"((int)(n)), mode)
#define _mm_cmpistrm(a, b, mode) __ENDED(__m128i, "=Yz", "cc", "m", a, b, mode)
#define _mm_cmpistri(a, b, mode) __ENDED(int, "=c", "cc", "i", a, b, mode)
#define _mm_cmpistra(a, b, mode) __ENDED(int, "=@cca", "rcx", "i", a, b, mode)
#define _mm_cmpistrc(a, b, mode) __ENDED(int, "=@ccc", "rcx", "i", a, b, mode)
#define _mm_cmpistro(a, b, mode) __ENDED(int, "=@cco", "rcx", "i", a, b, mode)
#define _mm_cmpistrs(a, b, mode) __ENDED(int, "=@ccs", "rcx", "i", a, b, mode)
#define _mm_cmpistrz(a, b, mode) __ENDED(int, "=@ccz", "rcx", "i", a, b, mode)
#define _mm_cmpestrm(a, m, b, n, mode) __COUNTED(__m128i, "=Yz", "cc", "m", a, m, b, n, mode)
#define _mm_cmpestri(a, m, b, n, mode) __COUNTED(int, "=c", "cc", "i", a, m, b, n, mode)
#define _mm_cmpestra(a, m, b, n, mode) __COUNTED(int, "=@cca", "rcx", "i", a, m, b, n, mode)
#define _mm_cmpestrc(a, m, b, n, mode) __COUNTED(int, "=@ccc", "rcx", "i", a, m, b, n, mode)
#define _mm_cmpestro(a, m, b, n, mode) __COUNTED(int, "=@cco", "rcx", "i", a, m, b, n, mode)
#define _mm_cmpestrs(a, m, b, n, mode) __COUNTED(int, "=@ccs", "rcx", "i", a, m, b, n, mode)
#define _mm_cmpestrz(a, m, b, n, mode) __COUNTED(int, "=@ccz", "rcx", "i", a, m, b, n, mode)

__NEEDING("crc32")
__INTRINSIC unsigned _mm_crc32_u8(unsigned __sum, unsigned char __a) { return __builtin_ia32_crc32qi(__sum, __a); }
__INTRINSIC unsigned _mm_crc32_u16(unsigned __sum, unsigned short __a) { return __builtin_ia32_crc32hi(__sum, __a); }
__INTRINSIC unsigned _mm_crc32_u32(unsigned __sum, unsigned __a) { return __builtin_ia32_crc32si(__sum, __a); }
#ifdef __x86_64__
__INTRINSIC unsigned long long _mm_crc32_u64(unsigned long long __sum, unsigned long long __a) {
  return __builtin_ia32_crc32di(__sum, __a);
}
#endif
__END_NEEDING

#endif
