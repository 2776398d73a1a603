/* SSE2, less the intrinsics that work in MMX registers. */
#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

/* Doubles */

#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))
__FLOATING(__m128d, pd, sd)
__INTRINSIC __m128d _mm_setr_pd(double __a, double __b) { return __extension__(__m128d){__a, __b}; }
__INTRINSIC __m128d _mm_set_pd(double __b, double __a) { return _mm_setr_pd(__a, __b); }
__INTRINSIC __m128d _mm_set1_pd(double __a) { return _mm_setr_pd(__a, __a); }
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
__DOUBLES(_mm_sqrt_sd, "sqrtsd")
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
#define __CAST(name, type, source) __INTRINSIC type name(source __a) { return (type)__a; }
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
__INTRINSIC __m128i _mm_set1_epi32(int __a) { return (__m128i)(__extension__(__v4si){0} + __a); }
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
  __asm__("movd %1, %0" : "=x"(__r) : "r"(__a));
  return __r;
}
__INTRINSIC __m128i _mm_cvtsi64_si128(long long __a) {
  __m128i __r;
  __asm__("movq %1, %0" : "=x"(__r) : "r"(__a));
  return __r;
}
__INTRINSIC int _mm_cvtsi128_si32(__m128i __a) { return ((__v4si)__a)[0]; }
__INTRINSIC long long _mm_cvtsi128_si64(__m128i __a) { return __a[0]; }
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64
__MAP(_mm_move_epi64, __m128i, "x", __m128i, "movq")

__INTRINSIC __m128i _mm_load_si128(const __m128i *__p) { return *__p; }
__INTRINSIC __m128i _mm_loadu_si128(const __m128i_u *__p) { return *__p; }
__INTRINSIC void _mm_store_si128(__m128i *__p, __m128i __a) { *__p = __a; }
__INTRINSIC void _mm_storeu_si128(__m128i_u *__p, __m128i __a) { *__p = __a; }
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
__INTRINSIC void _mm_stream_si128(__m128i *__p, __m128i __a) { __asm__("movntdq %1, %0" : "=m"(*__p) : "x"(__a)); }
__INTRINSIC void _mm_stream_si32(int *__p, int __a) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__a)); }
__INTRINSIC void _mm_stream_si64(long long *__p, long long __a) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__a)); }
__INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
  __asm__ volatile("maskmovdqu %1, %0" : : "x"(__a), "x"(__mask), "D"(__p) : "memory");
}
__INTRINSIC void _mm_clflush(const void *__p) { __asm__ volatile("clflush %a0" : : "r"(__p) : "memory"); }
__INTRINSIC void _mm_lfence(void) { __asm__ volatile("lfence" : : : "memory"); }
__INTRINSIC void _mm_mfence(void) { __asm__ volatile("mfence" : : : "memory"); }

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
__INTEGERS(_mm_adds_epi8, "paddsb") __INTEGERS(_mm_adds_epi16, "paddsw")
__INTEGERS(_mm_adds_epu8, "paddusb") __INTEGERS(_mm_adds_epu16, "paddusw")
__INTEGERS(_mm_subs_epi8, "psubsb") __INTEGERS(_mm_subs_epi16, "psubsw")
__INTEGERS(_mm_subs_epu8, "psubusb") __INTEGERS(_mm_subs_epu16, "psubusw")
__INTEGERS(_mm_avg_epu8, "pavgb") __INTEGERS(_mm_avg_epu16, "pavgw")
__INTEGERS(_mm_min_epu8, "pminub") __INTEGERS(_mm_min_epi16, "pminsw")
__INTEGERS(_mm_max_epu8, "pmaxub") __INTEGERS(_mm_max_epi16, "pmaxsw")
__INTEGERS(_mm_mulhi_epi16, "pmulhw") __INTEGERS(_mm_mulhi_epu16, "pmulhuw")
__INTEGERS(_mm_mul_epu32, "pmuludq") __INTEGERS(_mm_madd_epi16, "pmaddwd")
__INTEGERS(_mm_sad_epu8, "psadbw")

/* Shifts. A count past the lane's width is defined here, unlike in C. */

#define __SHIFT(name, bits, instruction) \
  __INTEGERS(_mm_##name##_epi##bits, instruction) \
  __INTRINSIC __m128i _mm_##name##i_epi##bits(__m128i __a, int __count) { \
    if (!__builtin_constant_p(__count) || __count < 0 || __count > 255) \
      return _mm_##name##_epi##bits(__a, _mm_cvtsi32_si128(__count)); \
    __asm__(instruction " %1, %0" : "+x"(__a) : "i"(__count)); \
    return __a; \
  }
__SHIFT(sll, 16, "psllw") __SHIFT(sll, 32, "pslld") __SHIFT(sll, 64, "psllq")
__SHIFT(srl, 16, "psrlw") __SHIFT(srl, 32, "psrld") __SHIFT(srl, 64, "psrlq")
__SHIFT(sra, 16, "psraw") __SHIFT(sra, 32, "psrad")
#define __SHIFT_BYTES(instruction, a, count) \
  __extension__({ \
    __m128i __whole = (a); \
    __asm__(instruction " %1, %0" : "+x"(__whole) : "i"((count) & 255)); \
    __whole; \
  })
#define _mm_slli_si128(a, count) __SHIFT_BYTES("pslldq", a, count)
#define _mm_srli_si128(a, count) __SHIFT_BYTES("psrldq", a, count)
#define _mm_bslli_si128 _mm_slli_si128
#define _mm_bsrli_si128 _mm_srli_si128

/* Rearranging */

__INTEGERS(_mm_packs_epi16, "packsswb") __INTEGERS(_mm_packs_epi32, "packssdw")
__INTEGERS(_mm_packus_epi16, "packuswb")
__INTEGERS(_mm_unpacklo_epi8, "punpcklbw") __INTEGERS(_mm_unpackhi_epi8, "punpckhbw")
__INTEGERS(_mm_unpacklo_epi16, "punpcklwd") __INTEGERS(_mm_unpackhi_epi16, "punpckhwd")
__INTEGERS(_mm_unpacklo_epi32, "punpckldq") __INTEGERS(_mm_unpackhi_epi32, "punpckhdq")
__INTEGERS(_mm_unpacklo_epi64, "punpcklqdq") __INTEGERS(_mm_unpackhi_epi64, "punpckhqdq")
__MAP(_mm_movemask_epi8, int, "r", __m128i, "pmovmskb")
#define _mm_shuffle_epi32(a, order) __MAP_WITH(__m128i, "pshufd", a, order)
#define _mm_shufflelo_epi16(a, order) __MAP_WITH(__m128i, "pshuflw", a, order)
#define _mm_shufflehi_epi16(a, order) __MAP_WITH(__m128i, "pshufhw", a, order)
__INTRINSIC int _mm_extract_epi16(__m128i __a, int __lane) { return ((__v8hu)__a)[__lane & 7]; }
__INTRINSIC __m128i _mm_insert_epi16(__m128i __a, int __value, int __lane) {
  __v8hi __lanes = (__v8hi)__a;
  __lanes[__lane & 7] = (short)__value;
  return (__m128i)__lanes;
}

#endif
