/* AVX-512, VAES, VPCLMULQDQ, GFNI and AVX-VNNI, for <immintrin.h>. There are thousands of these
   intrinsics, so all are macros, which cost almost nothing until they are used. Most are in the
   table that is included at the end. */

__VECTOR_TYPES(__m512, 64)
typedef float __v16sf __VECTOR(64);
typedef double __v8df __VECTOR(64);
typedef char __v64qi __VECTOR(64);
typedef unsigned char __v64qu __VECTOR(64);
typedef short __v32hi __VECTOR(64);
typedef unsigned short __v32hu __VECTOR(64);
typedef int __v16si __VECTOR(64);
typedef unsigned __v16su __VECTOR(64);
typedef long long __v8di __VECTOR(64);
typedef unsigned long long __v8du __VECTOR(64);
#ifdef __FLT16_MAX__
__extension__ typedef _Float16 __m128h __VECTOR(16) __attribute__((__may_alias__));
__extension__ typedef _Float16 __m256h __VECTOR(32) __attribute__((__may_alias__));
__extension__ typedef _Float16 __m512h __VECTOR(64) __attribute__((__may_alias__));
#endif
typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned __mmask32;
typedef unsigned long long __mmask64;

typedef enum {
  _MM_MANT_NORM_1_2, _MM_MANT_NORM_p5_2, _MM_MANT_NORM_p5_1, _MM_MANT_NORM_p75_1p5
} _MM_MANTISSA_NORM_ENUM;
typedef enum { _MM_MANT_SIGN_src, _MM_MANT_SIGN_zero, _MM_MANT_SIGN_nan } _MM_MANTISSA_SIGN_ENUM;
typedef enum { _MM_TERNLOG_A = 0xF0, _MM_TERNLOG_B = 0xCC, _MM_TERNLOG_C = 0xAA } _MM_TERNLOG_ENUM;
#define _MM_CMPINT_EQ 0
#define _MM_CMPINT_LT 1
#define _MM_CMPINT_LE 2
#define _MM_CMPINT_UNUSED 3
#define _MM_CMPINT_NE 4
#define _MM_CMPINT_NLT 5
#define _MM_CMPINT_GE 5
#define _MM_CMPINT_NLE 6
#define _MM_CMPINT_GT 6

/* What the table is made of */

/* The constraint for a mask of 64 bits. */
#ifdef __x86_64__
#define __MASK_64 "r"
#else
#define __MASK_64 "m"
#endif

/* An `asm` statement in two parts, with a rounding mode or {sae} between them. */
#define __ROUNDING(mode, head, ...) \
  if ((mode) & _MM_FROUND_CUR_DIRECTION) __asm__(head __VA_ARGS__); \
  else if (((mode) & 3) == _MM_FROUND_TO_NEAREST_INT) __asm__(head "%{rn-sae%}, " __VA_ARGS__); \
  else if (((mode) & 3) == _MM_FROUND_TO_NEG_INF) __asm__(head "%{rd-sae%}, " __VA_ARGS__); \
  else if (((mode) & 3) == _MM_FROUND_TO_POS_INF) __asm__(head "%{ru-sae%}, " __VA_ARGS__); \
  else __asm__(head "%{rz-sae%}, " __VA_ARGS__);
#define __SUPPRESSING(mode, head, ...) \
  if ((mode) & _MM_FROUND_NO_EXC) __asm__(head "%{sae%}, " __VA_ARGS__); \
  else __asm__(head __VA_ARGS__);

#define __LOAD(type, pointee, p) __extension__({ const void *__z_p = (p); (type)*(const pointee *)__z_p; })
#define __STORE(pointee, p, ...) __extension__({ void *__z_p = (p); (void)(*(pointee *)__z_p = (__VA_ARGS__)); })
#define __STREAM(type, instruction, p, a) \
  __extension__({ \
    void *__z_p = (p); \
    type __z_a = (a); \
    __asm__(instruction " %1, %0" : "=m"(*(type *)__z_p) : "x"(__z_a)); \
  })
#define __JOINED(type, low, high) \
  __extension__({ \
    type __z_joined; \
    __asm__("vinserti64x4 $1, %2, %g1, %0" : "=x"(__z_joined) : "x"(low), "x"(high)); \
    __z_joined; \
  })

/* Halves are combined until one lane is left. */
#define __FOLD(type, combine, other) __y_all = combine((type)other, __y_all);
#define __REDUCE(type, scalar, combine, ...) \
  __extension__({ \
    typedef scalar __y_lanes __VECTOR(16); \
    type __y_all = (__VA_ARGS__); \
    __FOLD(type, combine, _mm512_shuffle_i64x2((__m512i)__y_all, (__m512i)__y_all, 0xEE)) \
    __FOLD(type, combine, _mm512_shuffle_i64x2((__m512i)__y_all, (__m512i)__y_all, 0x55)) \
    __FOLD(type, combine, _mm512_shuffle_epi32((__m512i)__y_all, 0xEE)) \
    if (sizeof(scalar) == 4) __FOLD(type, combine, _mm512_shuffle_epi32((__m512i)__y_all, 0x55)) \
    ((__y_lanes)_mm512_castsi512_si128((__m512i)__y_all))[0]; \
  })

/* Casts. `size` is the modifier for the shorter of the two. */

#define __SAME_BITS(type, source, a) __extension__({ source __z_a = (a); (type)__z_a; })
#define __RESIZED(type, source, size, a) \
  __extension__({ \
    source __z_a = (a); \
    type __z_r; \
    __asm__("vmovaps %" size "1, %" size "0" : "=x"(__z_r) : "x"(__z_a)); \
    __z_r; \
  })
#define _mm512_castpd_ps(a) __SAME_BITS(__m512, __m512d, a)
#define _mm512_castpd_si512(a) __SAME_BITS(__m512i, __m512d, a)
#define _mm512_castps_pd(a) __SAME_BITS(__m512d, __m512, a)
#define _mm512_castps_si512(a) __SAME_BITS(__m512i, __m512, a)
#define _mm512_castsi512_pd(a) __SAME_BITS(__m512d, __m512i, a)
#define _mm512_castsi512_ps(a) __SAME_BITS(__m512, __m512i, a)
#define _mm512_castpd512_pd128(a) __RESIZED(__m128d, __m512d, "x", a)
#define _mm512_castpd512_pd256(a) __RESIZED(__m256d, __m512d, "t", a)
#define _mm512_castps512_ps128(a) __RESIZED(__m128, __m512, "x", a)
#define _mm512_castps512_ps256(a) __RESIZED(__m256, __m512, "t", a)
#define _mm512_castsi512_si128(a) __RESIZED(__m128i, __m512i, "x", a)
#define _mm512_castsi512_si256(a) __RESIZED(__m256i, __m512i, "t", a)
#define _mm512_zextpd128_pd512(a) __RESIZED(__m512d, __m128d, "x", a)
#define _mm512_zextpd256_pd512(a) __RESIZED(__m512d, __m256d, "t", a)
#define _mm512_zextps128_ps512(a) __RESIZED(__m512, __m128, "x", a)
#define _mm512_zextps256_ps512(a) __RESIZED(__m512, __m256, "t", a)
#define _mm512_zextsi128_si512(a) __RESIZED(__m512i, __m128i, "x", a)
#define _mm512_zextsi256_si512(a) __RESIZED(__m512i, __m256i, "t", a)
#define _mm512_castpd128_pd512 _mm512_zextpd128_pd512
#define _mm512_castpd256_pd512 _mm512_zextpd256_pd512
#define _mm512_castps128_ps512 _mm512_zextps128_ps512
#define _mm512_castps256_ps512 _mm512_zextps256_ps512
#define _mm512_castsi128_si512 _mm512_zextsi128_si512
#define _mm512_castsi256_si512 _mm512_zextsi256_si512
#define _mm512_cvtsi512_si32(a) _mm_cvtsi128_si32(_mm512_castsi512_si128(a))
#define _mm512_cvtss_f32(a) _mm_cvtss_f32(_mm512_castps512_ps128(a))
#define _mm512_cvtsd_f64(a) _mm_cvtsd_f64(_mm512_castpd512_pd128(a))

#define __ZERO(type) __extension__({ type __z_r; __asm__("vpxor %x0, %x0, %x0" : "=x"(__z_r)); __z_r; })
#define _mm512_setzero_ps() __ZERO(__m512)
#define _mm512_setzero_pd() __ZERO(__m512d)
#define _mm512_setzero_si512() __ZERO(__m512i)
#define _mm512_setzero _mm512_setzero_ps
#define _mm512_setzero_epi32 _mm512_setzero_si512
#define _mm512_undefined _mm512_setzero_ps
#define _mm512_undefined_si512 _mm512_setzero_si512
#define _mm512_undefined_ps _mm512_setzero_ps
#define _mm512_undefined_pd _mm512_setzero_pd
#define _mm512_undefined_epi32 _mm512_setzero_si512

#define _mm512_stream_ps(p, a) __STREAM(__m512, "vmovntps", p, a)
#define _mm512_stream_pd(p, a) __STREAM(__m512d, "vmovntpd", p, a)
#define _mm512_stream_si512(p, a) __STREAM(__m512i, "vmovntdq", p, a)

/* Arithmetic that is made of other intrinsics */

#define _mm512_mullox_epi64(a, b) ((__m512i)((__v8du)(a) * (__v8du)(b)))
#define _mm512_mask_mullox_epi64(r, k, a, b) _mm512_mask_mov_epi64(r, k, _mm512_mullox_epi64(a, b))
#define _mm512_abs_ps(a) ((__m512)_mm512_and_epi32(_mm512_castps_si512(a), _mm512_set1_epi32(__INT_MAX__)))
#define _mm512_abs_pd(a) ((__m512d)_mm512_and_epi64(_mm512_castpd_si512(a), _mm512_set1_epi64(__LONG_LONG_MAX__)))
#define _mm512_mask_abs_ps(r, k, a) _mm512_mask_mov_ps(r, k, _mm512_abs_ps(a))
#define _mm512_mask_abs_pd(r, k, a) _mm512_mask_mov_pd(r, k, _mm512_abs_pd(a))
#define _mm512_floor_ps(a) _mm512_roundscale_ps(a, _MM_FROUND_FLOOR)
#define _mm512_floor_pd(a) _mm512_roundscale_pd(a, _MM_FROUND_FLOOR)
#define _mm512_ceil_ps(a) _mm512_roundscale_ps(a, _MM_FROUND_CEIL)
#define _mm512_ceil_pd(a) _mm512_roundscale_pd(a, _MM_FROUND_CEIL)
#define _mm512_mask_floor_ps(r, k, a) _mm512_mask_roundscale_ps(r, k, a, _MM_FROUND_FLOOR)
#define _mm512_mask_floor_pd(r, k, a) _mm512_mask_roundscale_pd(r, k, a, _MM_FROUND_FLOOR)
#define _mm512_mask_ceil_ps(r, k, a) _mm512_mask_roundscale_ps(r, k, a, _MM_FROUND_CEIL)
#define _mm512_mask_ceil_pd(r, k, a) _mm512_mask_roundscale_pd(r, k, a, _MM_FROUND_CEIL)
#define _mm_comi_round_ss(...) ((int)_mm_cmp_round_ss_mask(__VA_ARGS__))
#define _mm_comi_round_sd(...) ((int)_mm_cmp_round_sd_mask(__VA_ARGS__))

/* GFNI has SSE's encodings too. */

#define __GALOIS(type, a, b) \
  __extension__({ \
    type __z_a = (a), __z_b = (b); \
    __asm__("%vgf2p8mulb %1, %d0" : "+x"(__z_a) : "x"(__z_b)); \
    __z_a; \
  })
#define _mm_gf2p8mul_epi8(a, b) __GALOIS(__m128i, a, b)
#define _mm256_gf2p8mul_epi8(a, b) __GALOIS(__m256i, a, b)
#define _mm_gf2p8affine_epi64_epi8(a, b, sum) __COMBINE_WITH(__m128i, "gf2p8affineqb", a, b, sum)
#define _mm256_gf2p8affine_epi64_epi8(a, b, sum) __COMBINE_WITH(__m256i, "gf2p8affineqb", a, b, sum)
#define _mm_gf2p8affineinv_epi64_epi8(a, b, sum) __COMBINE_WITH(__m128i, "gf2p8affineinvqb", a, b, sum)
#define _mm256_gf2p8affineinv_epi64_epi8(a, b, sum) __COMBINE_WITH(__m256i, "gf2p8affineinvqb", a, b, sum)

/* Masks are integers. */

#define __OF_MASKS(mask, type, result, a, b) \
  __extension__({ mask __z_a = (a), __z_b = (b); (type)(result); })
#define __TEST_MASKS(mask, zero, carry, a, b, flag) \
  __OF_MASKS(mask, unsigned char, (*(unsigned char *)(flag) = (mask)(carry) == 0, (mask)(zero) == 0), a, b)
#define __SHIFT_MASK(mask, op, a, count) \
  __extension__({ \
    mask __z_a = (a); \
    unsigned char __z_n = (unsigned char)(count); \
    (mask)(__z_n < 8 * sizeof(mask) ? __z_a op __z_n : 0); \
  })
#define __UNPACK_MASKS(mask, half, a, b) \
  __OF_MASKS(mask, mask, __z_a << 8 * sizeof(half) | (half)__z_b, a, b)
#define _kunpackb_mask16(a, b) __UNPACK_MASKS(__mmask16, __mmask8, a, b)
#define _kunpackw_mask32(a, b) __UNPACK_MASKS(__mmask32, __mmask16, a, b)
#define _kunpackd_mask64(a, b) __UNPACK_MASKS(__mmask64, __mmask32, a, b)
#define _mm512_kunpackb _kunpackb_mask16
#define _mm512_kunpackw _kunpackw_mask32
#define _mm512_kunpackd _kunpackd_mask64
#define _mm512_kand _kand_mask16
#define _mm512_kandn _kandn_mask16
#define _mm512_kor _kor_mask16
#define _mm512_kxor _kxor_mask16
#define _mm512_kxnor _kxnor_mask16
#define _mm512_knot _knot_mask16
#define _mm512_kortestz(a, b) ((int)_kortestz_mask16_u8(a, b))
#define _mm512_kortestc(a, b) ((int)_kortestc_mask16_u8(a, b))
#define _mm512_kmov(a) ((__mmask16)(a))
#define _mm512_int2mask(a) ((__mmask16)(a))
#define _mm512_mask2int(a) ((int)(__mmask16)(a))

#include <__avx512_table.h>
