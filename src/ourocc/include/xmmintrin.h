/* SSE. Its conversions to and from __m64 are with SSE2, which they need here. */
#ifndef _XMMINTRIN_H_INCLUDED
#define _XMMINTRIN_H_INCLUDED

#include <mmintrin.h>
#if __STDC_HOSTED__
#include <mm_malloc.h>
#endif

__NEEDING("sse")

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))

__FLOATING(__m128, ps, ss)
__INTRINSIC __m128 _mm_setr_ps(float __a, float __b, float __c, float __d) {
  return __extension__(__m128){__a, __b, __c, __d};
}
__INTRINSIC __m128 _mm_set_ps(float __d, float __c, float __b, float __a) {
  return _mm_setr_ps(__a, __b, __c, __d);
}
__INTRINSIC __m128 _mm_set1_ps(float __a) { return __extension__(__m128){__a, __a, __a, __a}; }
__INTRINSIC float _mm_cvtss_f32(__m128 __a) { return __a[0]; }
__MOVES(__m128, float, ps, ss)
#define _mm_set_ps1 _mm_set1_ps
#define _mm_load_ps1 _mm_load1_ps
#define _mm_store_ps1 _mm_store1_ps
#define _mm_cvt_ss2si _mm_cvtss_si32
#define _mm_cvtt_ss2si _mm_cvttss_si32
#define _mm_cvt_si2ss _mm_cvtsi32_ss
#define _mm_cvtss_si64x _mm_cvtss_si64
#define _mm_cvttss_si64x _mm_cvttss_si64
#define _mm_cvtsi64x_ss _mm_cvtsi64_ss

__MAP(_mm_rcp_ps, __m128, "x", __m128, "rcpps")
__MAP(_mm_rsqrt_ps, __m128, "x", __m128, "rsqrtps")
__INTRINSIC __m128 _mm_rcp_ss(__m128 __a) { return _mm_move_ss(__a, _mm_rcp_ps(__a)); }
__INTRINSIC __m128 _mm_rsqrt_ss(__m128 __a) { return _mm_move_ss(__a, _mm_rsqrt_ps(__a)); }
__INTRINSIC __m128 _mm_sqrt_ss(__m128 __a) {
  __asm__("%vsqrtss %0, %d0" : "+x"(__a));
  return __a;
}

__PAIR(_mm_movehl_ps, __m128, "movhlps")
__PAIR(_mm_movelh_ps, __m128, "movlhps")
#define _mm_shuffle_ps(a, b, order) __COMBINE_WITH(__m128, "shufps", a, b, order)
__INTRINSIC __m128 _mm_loadr_ps(const float *__p) { return _mm_set_ps(__p[0], __p[1], __p[2], __p[3]); }
__INTRINSIC void _mm_storer_ps(float *__p, __m128 __a) {
  _mm_store_ps(__p, _mm_set_ps(__a[0], __a[1], __a[2], __a[3]));
}
__INTRINSIC __m128 _mm_loadl_pi(__m128 __a, const __m64 *__p) {
  __asm__("%vmovlps %1, %d0" : "+x"(__a) : "m"(*__p));
  return __a;
}
__INTRINSIC __m128 _mm_loadh_pi(__m128 __a, const __m64 *__p) {
  __asm__("%vmovhps %1, %d0" : "+x"(__a) : "m"(*__p));
  return __a;
}
__INTRINSIC void _mm_storel_pi(__m64 *__p, __m128 __a) { __asm__("%vmovlps %1, %0" : "=m"(*__p) : "x"(__a)); }
__INTRINSIC void _mm_storeh_pi(__m64 *__p, __m128 __a) { __asm__("%vmovhps %1, %0" : "=m"(*__p) : "x"(__a)); }

#define _MM_TRANSPOSE4_PS(a, b, c, d) \
  do { \
    __m128 __ab_low = _mm_unpacklo_ps(a, b), __cd_low = _mm_unpacklo_ps(c, d); \
    __m128 __ab_high = _mm_unpackhi_ps(a, b), __cd_high = _mm_unpackhi_ps(c, d); \
    (a) = _mm_movelh_ps(__ab_low, __cd_low), (b) = _mm_movehl_ps(__cd_low, __ab_low); \
    (c) = _mm_movelh_ps(__ab_high, __cd_high), (d) = _mm_movehl_ps(__cd_high, __ab_high); \
  } while (0)

enum _mm_hint { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0, _MM_HINT_ET1 = 6, _MM_HINT_ET0 };
#define _mm_prefetch(p, hint) __builtin_prefetch(p, (hint) >> 2, (hint) & 3)
__INTRINSIC void _mm_sfence(void) { __builtin_ia32_sfence(); }

__INTRINSIC unsigned _mm_getcsr(void) {
  unsigned __r;
  __asm__ volatile("stmxcsr %0" : "=m"(__r));
  return __r;
}
__INTRINSIC void _mm_setcsr(unsigned __a) { __asm__ volatile("ldmxcsr %0" : : "m"(__a)); }
#define _MM_ROUND_NEAREST 0x0000
#define _MM_ROUND_DOWN 0x2000
#define _MM_ROUND_UP 0x4000
#define _MM_ROUND_TOWARD_ZERO 0x6000
#define _MM_ROUND_MASK 0x6000
#define _MM_EXCEPT_INVALID 0x0001
#define _MM_EXCEPT_DENORM 0x0002
#define _MM_EXCEPT_DIV_ZERO 0x0004
#define _MM_EXCEPT_OVERFLOW 0x0008
#define _MM_EXCEPT_UNDERFLOW 0x0010
#define _MM_EXCEPT_INEXACT 0x0020
#define _MM_EXCEPT_MASK 0x003f
#define _MM_MASK_INVALID 0x0080
#define _MM_MASK_DENORM 0x0100
#define _MM_MASK_DIV_ZERO 0x0200
#define _MM_MASK_OVERFLOW 0x0400
#define _MM_MASK_UNDERFLOW 0x0800
#define _MM_MASK_INEXACT 0x1000
#define _MM_MASK_MASK 0x1f80
#define _MM_FLUSH_ZERO_OFF 0x0000
#define _MM_FLUSH_ZERO_ON 0x8000
#define _MM_FLUSH_ZERO_MASK 0x8000
#define _MM_GET_ROUNDING_MODE() (_mm_getcsr() & _MM_ROUND_MASK)
#define _MM_SET_ROUNDING_MODE(mode) _mm_setcsr((_mm_getcsr() & ~_MM_ROUND_MASK) | (mode))
#define _MM_GET_EXCEPTION_STATE() (_mm_getcsr() & _MM_EXCEPT_MASK)
#define _MM_SET_EXCEPTION_STATE(state) _mm_setcsr((_mm_getcsr() & ~_MM_EXCEPT_MASK) | (state))
#define _MM_GET_EXCEPTION_MASK() (_mm_getcsr() & _MM_MASK_MASK)
#define _MM_SET_EXCEPTION_MASK(mask) _mm_setcsr((_mm_getcsr() & ~_MM_MASK_MASK) | (mask))
#define _MM_GET_FLUSH_ZERO_MODE() (_mm_getcsr() & _MM_FLUSH_ZERO_MASK)
#define _MM_SET_FLUSH_ZERO_MODE(mode) _mm_setcsr((_mm_getcsr() & ~_MM_FLUSH_ZERO_MASK) | (mode))

__END_NEEDING

__INTRINSIC void _mm_pause(void) { __builtin_ia32_pause(); }

#include <emmintrin.h>

#endif
