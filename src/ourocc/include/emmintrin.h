/* SSE2, less the conversions between doubles and __m64. */
#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

__NEEDING("sse2")

/* Doubles */

#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))
__FLOATING(__m128d, pd, sd)
__INTRINSIC __m128d _mm_setr_pd(double __a, double __b) { return __extension__(__m128d){__a, __b}; }
__INTRINSIC __m128d _mm_set_pd(double __b, double __a) { return _mm_setr_pd(__a, __b); }
__INTRINSIC __m128d _mm_set1_pd(double __a) { return __extension__(__m128d){__a, __a}; }
__INTRINSIC double _mm_cvtsd_f64(__m128d __a) { return __a[0]; }
__MOVES(__m128d, double, pd, sd)
#define _mm_set_pd1 _mm_set1_pd
#define _mm_load_pd1 _mm_load1_pd
#define _mm_store_pd1 _mm_store1_pd
#define _mm_storel_pd _mm_store_sd
__INTRINSIC __m128d _mm_loadl_pd(__m128d __a, const double *__p) { return _mm_setr_pd(*__p, __a[1]); }
__INTRINSIC __m128d _mm_loadh_pd(__m128d __a, const double *__p) { return _mm_setr_pd(__a[0], *__p); }
__INTRINSIC __m128d _mm_loadr_pd(const double *__p) { return _mm_setr_pd(__p[1], __p[0]); }
__INTRINSIC void _mm_storeh_pd(double *__p, __m128d __a) { *__p = __a[1]; }
__INTRINSIC void _mm_storer_pd(double *__p, __m128d __a) { __p[0] = __a[1], __p[1] = __a[0]; }
__PAIR(_mm_sqrt_sd, __m128d, "sqrtsd")
#define _mm_shuffle_pd(a, b, order) __COMBINE_WITH(__m128d, "shufpd", a, b, order)

/* Conversions */

__MAP(_mm_cvtepi32_ps, __m128, "x", __m128i, "cvtdq2ps")
__MAP(_mm_cvtepi32_pd, __m128d, "x", __m128i, "cvtdq2pd")
__MAP(_mm_cvtps_epi32, __m128i, "x", __m128, "cvtps2dq")
__MAP(_mm_cvttps_epi32, __m128i, "x", __m128, "cvttps2dq")
__MAP(_mm_cvtpd_epi32, __m128i, "x", __m128d, "cvtpd2dq")
__MAP(_mm_cvttpd_epi32, __m128i, "x", __m128d, "cvttpd2dq")
__MAP(_mm_cvtps_pd, __m128d, "x", __m128, "cvtps2pd")
__MAP(_mm_cvtpd_ps, __m128, "x", __m128d, "cvtpd2ps")
__COMBINE(_mm_cvtsd_ss, __m128, __m128d, "cvtsd2ss")
__COMBINE(_mm_cvtss_sd, __m128d, __m128, "cvtss2sd")
#define _mm_cvtsd_si64x _mm_cvtsd_si64
#define _mm_cvttsd_si64x _mm_cvttsd_si64
#define _mm_cvtsi64x_sd _mm_cvtsi64_sd
__CAST(_mm_castpd_ps, __m128, __m128d)
__CAST(_mm_castpd_si128, __m128i, __m128d)
__CAST(_mm_castps_pd, __m128d, __m128)
__CAST(_mm_castps_si128, __m128i, __m128)
__CAST(_mm_castsi128_pd, __m128d, __m128i)
__CAST(_mm_castsi128_ps, __m128, __m128i)

/* Making and moving integer vectors */

#define __OF(lanes, ...) ((__m128i) __extension__(lanes){__VA_ARGS__})
__INTRINSIC __m128i _mm_setzero_si128(void) { return __OF(__v2di, 0); }
__INTRINSIC __m128i _mm_undefined_si128(void) { return __OF(__v2di, 0); }
__INTRINSIC __m128i _mm_set_epi64x(long long __b, long long __a) { return __OF(__v2di, __a, __b); }
__INTRINSIC __m128i _mm_set1_epi64x(long long __a) { return __OF(__v2di, __a, __a); }
__INTRINSIC __m128i _mm_setr_epi32(int __a, int __b, int __c, int __d) { return __OF(__v4si, __a, __b, __c, __d); }
__INTRINSIC __m128i _mm_set_epi32(int __d, int __c, int __b, int __a) { return __OF(__v4si, __a, __b, __c, __d); }
__INTRINSIC __m128i _mm_set1_epi32(int __a) { return __OF(__v4si, __a, __a, __a, __a); }
__INTRINSIC __m128i _mm_set1_epi16(short __a) { return _mm_set1_epi32((int)((unsigned short)__a * 0x10001u)); }
__INTRINSIC __m128i _mm_set1_epi8(char __a) { return _mm_set1_epi32((int)((unsigned char)__a * 0x1010101u)); }
__INTRINSIC __m128i _mm_setr_epi16(short __a, short __b, short __c, short __d, short __e, short __f,
                                   short __g, short __h) {
  return __OF(__v8hi, __a, __b, __c, __d, __e, __f, __g, __h);
}
__INTRINSIC __m128i _mm_set_epi16(short __h, short __g, short __f, short __e, short __d, short __c,
                                  short __b, short __a) {
  return __OF(__v8hi, __a, __b, __c, __d, __e, __f, __g, __h);
}
__INTRINSIC __m128i _mm_setr_epi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h,
                                  char __i, char __j, char __k, char __l, char __m, char __n, char __o, char __p) {
  return __OF(__v16qi, __a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p);
}
__INTRINSIC __m128i _mm_set_epi8(char __p, char __o, char __n, char __m, char __l, char __k, char __j, char __i,
                                 char __h, char __g, char __f, char __e, char __d, char __c, char __b, char __a) {
  return __OF(__v16qi, __a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p);
}
__INTRINSIC __m128i _mm_cvtsi32_si128(int __a) {
  __m128i __r;
  __asm__("%vmovd %1, %0" : "=x"(__r) : "r"(__a));
  return __r;
}
__INTRINSIC __m128i _mm_cvtsi64_si128(long long __a) {
  __m128i __r;
#ifdef __x86_64__
  __asm__("%vmovq %1, %0" : "=x"(__r) : "r"(__a));
#else
  __asm__("%vmovq %1, %0" : "=x"(__r) : "m"(__a));
#endif
  return __r;
}
__INTRINSIC int _mm_cvtsi128_si32(__m128i __a) { return ((__v4si)__a)[0]; }
__INTRINSIC long long _mm_cvtsi128_si64(__m128i __a) { return __a[0]; }
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64
__MAP(_mm_move_epi64, __m128i, "x", __m128i, "movq")

__WHOLE_MOVES(_mm, __m128i, si128, __m128i, __m128i_u, "movntdq")
#define __PARTIAL(bits) \
  __INTRINSIC __m128i _mm_loadu_si##bits(const void *__p) { \
    long long __low = 0; \
    __builtin_memcpy(&__low, __p, bits / 8); \
    return _mm_cvtsi64_si128(__low); \
  } \
  __INTRINSIC void _mm_storeu_si##bits(void *__p, __m128i __a) { \
    long long __low = __a[0]; \
    __builtin_memcpy(__p, &__low, bits / 8); \
  }
__PARTIAL(16) __PARTIAL(32) __PARTIAL(64)
__INTRINSIC __m128i _mm_loadl_epi64(const __m128i_u *__p) { return _mm_loadu_si64(__p); }
__INTRINSIC void _mm_storel_epi64(__m128i_u *__p, __m128i __a) { _mm_storeu_si64(__p, __a); }
__INTRINSIC void _mm_stream_si32(int *__p, int __a) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__a)); }
#ifdef __x86_64__
__INTRINSIC void _mm_stream_si64(long long *__p, long long __a) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__a)); }
#endif
__INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
  __asm__ volatile("%vmaskmovdqu %1, %0" : : "x"(__a), "x"(__mask), "D"(__p) : "memory");
}
__INTRINSIC void _mm_clflush(const void *__p) { __asm__ volatile("clflush %a0" : : "r"(__p) : "memory"); }
__INTRINSIC void _mm_lfence(void) { __builtin_ia32_lfence(); }
__INTRINSIC void _mm_mfence(void) { __builtin_ia32_mfence(); }

/* Integer arithmetic */

#define __SUMS(bits, lanes) \
  __OPERATOR(_mm_add_epi##bits, __m128i, lanes, +) __OPERATOR(_mm_sub_epi##bits, __m128i, lanes, -)
__SUMS(8, __v16qu) __SUMS(16, __v8hu) __SUMS(32, __v4su) __SUMS(64, __v2du)
#define __ORDERS(bits, lanes) \
  __OPERATOR(_mm_cmpeq_epi##bits, __m128i, lanes, ==) __OPERATOR(_mm_cmpgt_epi##bits, __m128i, lanes, >) \
  __INTRINSIC __m128i _mm_cmplt_epi##bits(__m128i __a, __m128i __b) { return _mm_cmpgt_epi##bits(__b, __a); }
__ORDERS(8, __v16qs) __ORDERS(16, __v8hi) __ORDERS(32, __v4si)
__OPERATOR(_mm_and_si128, __m128i, __v2du, &)
__OPERATOR(_mm_or_si128, __m128i, __v2du, |)
__OPERATOR(_mm_xor_si128, __m128i, __v2du, ^)
__OPERATOR(_mm_mullo_epi16, __m128i, __v8hu, *)
__INTEGERS(_mm_andnot_si128, "pandn")

/* Those that AVX2 has for 32 bytes too. */
#define __SSE2_INTEGERS(mm, type) \
  __PAIR(mm##_adds_epi8, type, "paddsb") __PAIR(mm##_adds_epi16, type, "paddsw") \
  __PAIR(mm##_adds_epu8, type, "paddusb") __PAIR(mm##_adds_epu16, type, "paddusw") \
  __PAIR(mm##_subs_epi8, type, "psubsb") __PAIR(mm##_subs_epi16, type, "psubsw") \
  __PAIR(mm##_subs_epu8, type, "psubusb") __PAIR(mm##_subs_epu16, type, "psubusw") \
  __PAIR(mm##_avg_epu8, type, "pavgb") __PAIR(mm##_avg_epu16, type, "pavgw") \
  __PAIR(mm##_min_epu8, type, "pminub") __PAIR(mm##_min_epi16, type, "pminsw") \
  __PAIR(mm##_max_epu8, type, "pmaxub") __PAIR(mm##_max_epi16, type, "pmaxsw") \
  __PAIR(mm##_mulhi_epi16, type, "pmulhw") __PAIR(mm##_mulhi_epu16, type, "pmulhuw") \
  __PAIR(mm##_mul_epu32, type, "pmuludq") __PAIR(mm##_madd_epi16, type, "pmaddwd") \
  __PAIR(mm##_sad_epu8, type, "psadbw") \
  __SHIFT(mm, type, sll, 16, "psllw") __SHIFT(mm, type, srl, 16, "psrlw") \
  __SHIFT(mm, type, sll, 32, "pslld") __SHIFT(mm, type, srl, 32, "psrld") \
  __SHIFT(mm, type, sll, 64, "psllq") __SHIFT(mm, type, srl, 64, "psrlq") \
  __SHIFT(mm, type, sra, 16, "psraw") __SHIFT(mm, type, sra, 32, "psrad") \
  __PAIR(mm##_packs_epi16, type, "packsswb") __PAIR(mm##_packs_epi32, type, "packssdw") \
  __PAIR(mm##_packus_epi16, type, "packuswb") \
  __PAIR(mm##_unpacklo_epi8, type, "punpcklbw") __PAIR(mm##_unpackhi_epi8, type, "punpckhbw") \
  __PAIR(mm##_unpacklo_epi16, type, "punpcklwd") __PAIR(mm##_unpackhi_epi16, type, "punpckhwd") \
  __PAIR(mm##_unpacklo_epi32, type, "punpckldq") __PAIR(mm##_unpackhi_epi32, type, "punpckhdq") \
  __PAIR(mm##_unpacklo_epi64, type, "punpcklqdq") __PAIR(mm##_unpackhi_epi64, type, "punpckhqdq") \
  __MAP(mm##_movemask_epi8, int, "r", type, "pmovmskb")
__SSE2_INTEGERS(_mm, __m128i)

/* Rearranging */

#define _mm_slli_si128(a, count) __SHIFT_WITH(__m128i, "pslldq", a, count)
#define _mm_srli_si128(a, count) __SHIFT_WITH(__m128i, "psrldq", a, count)
#define _mm_bslli_si128 _mm_slli_si128
#define _mm_bsrli_si128 _mm_srli_si128
#define _mm_shuffle_epi32(a, order) __MAP_WITH(__m128i, "pshufd", a, order)
#define _mm_shufflelo_epi16(a, order) __MAP_WITH(__m128i, "pshuflw", a, order)
#define _mm_shufflehi_epi16(a, order) __MAP_WITH(__m128i, "pshufhw", a, order)
#define _mm_extract_epi16(a, lane) __EXTRACT_WITH(int, "r", __m128i, "pextrw", a, lane)
#define _mm_insert_epi16(a, value, lane) __INSERT_WITH(__m128i, int, "r", "pinsrw", a, value, lane)

__INTRINSIC __m128i _mm_movpi64_epi64(__m64 __a) { return _mm_cvtsi64_si128((long long)__a); }
__INTRINSIC __m64 _mm_movepi64_pi64(__m128i __a) { return (__m64)__a[0]; }
__INTRINSIC __m128i _mm_set_epi64(__m64 __b, __m64 __a) { return _mm_set_epi64x((long long)__b, (long long)__a); }
__INTRINSIC __m128i _mm_setr_epi64(__m64 __a, __m64 __b) { return _mm_set_epi64(__b, __a); }
__INTRINSIC __m128i _mm_set1_epi64(__m64 __a) { return _mm_set_epi64(__a, __a); }

/* Conversions to and from __m64, by way of whole vectors. */
#define __TO_NARROW(name, source, wide) \
  __INTRINSIC __m64 name(source __a) { return _mm_movepi64_pi64(wide(__a)); }
__TO_NARROW(_mm_cvtps_pi32, __m128, _mm_cvtps_epi32) __TO_NARROW(_mm_cvttps_pi32, __m128, _mm_cvttps_epi32)
__TO_NARROW(_mm_cvtpd_pi32, __m128d, _mm_cvtpd_epi32) __TO_NARROW(_mm_cvttpd_pi32, __m128d, _mm_cvttpd_epi32)
__INTRINSIC __m64 _mm_cvtps_pi16(__m128 __a) {
  return _mm_movepi64_pi64(_mm_packs_epi32(_mm_cvtps_epi32(__a), _mm_setzero_si128()));
}
__INTRINSIC __m64 _mm_cvtps_pi8(__m128 __a) { return _mm_packs_pi16(_mm_cvtps_pi16(__a), _mm_setzero_si64()); }
__INTRINSIC __m128d _mm_cvtpi32_pd(__m64 __a) { return _mm_cvtepi32_pd(_mm_movpi64_epi64(__a)); }
__INTRINSIC __m128 _mm_cvtpi32x2_ps(__m64 __a, __m64 __b) { return _mm_cvtepi32_ps(_mm_setr_epi64(__a, __b)); }
__INTRINSIC __m128 _mm_cvtpi32_ps(__m128 __a, __m64 __b) {
  return _mm_shuffle_ps(_mm_cvtpi32x2_ps(__b, __b), __a, _MM_SHUFFLE(3, 2, 1, 0));
}
#define __FROM_NARROW(name, lanes, scalar) \
  __INTRINSIC __m128 name(__m64 __a) { \
    lanes __v = (lanes)__a; \
    return _mm_cvtepi32_ps(_mm_setr_epi32((scalar)__v[0], (scalar)__v[1], (scalar)__v[2], (scalar)__v[3])); \
  }
__FROM_NARROW(_mm_cvtpi16_ps, __v4hi, short) __FROM_NARROW(_mm_cvtpu16_ps, __v4hi, unsigned short)
__FROM_NARROW(_mm_cvtpi8_ps, __v8qi, signed char) __FROM_NARROW(_mm_cvtpu8_ps, __v8qi, unsigned char)
#define _mm_cvt_ps2pi _mm_cvtps_pi32
#define _mm_cvtt_ps2pi _mm_cvttps_pi32
#define _mm_cvt_pi2ps _mm_cvtpi32_ps

__END_NEEDING

#endif
