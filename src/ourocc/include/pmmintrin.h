/* SSE3. */
#ifndef _PMMINTRIN_H_INCLUDED
#define _PMMINTRIN_H_INCLUDED

#include <emmintrin.h>

#define _MM_DENORMALS_ZERO_OFF 0x0000
#define _MM_DENORMALS_ZERO_ON 0x0040
#define _MM_DENORMALS_ZERO_MASK 0x0040
#define _MM_GET_DENORMALS_ZERO_MODE() (_mm_getcsr() & _MM_DENORMALS_ZERO_MASK)
#define _MM_SET_DENORMALS_ZERO_MODE(mode) _mm_setcsr((_mm_getcsr() & ~_MM_DENORMALS_ZERO_MASK) | (mode))

/* Those that AVX has for 32 bytes too. */
#define __SSE3(mm, singles, doubles) \
  __PAIR(mm##_addsub_ps, singles, "addsubps") __PAIR(mm##_addsub_pd, doubles, "addsubpd") \
  __PAIR(mm##_hadd_ps, singles, "haddps") __PAIR(mm##_hadd_pd, doubles, "haddpd") \
  __PAIR(mm##_hsub_ps, singles, "hsubps") __PAIR(mm##_hsub_pd, doubles, "hsubpd") \
  __MAP(mm##_movehdup_ps, singles, "x", singles, "movshdup") \
  __MAP(mm##_moveldup_ps, singles, "x", singles, "movsldup") \
  __MAP(mm##_movedup_pd, doubles, "x", doubles, "movddup")

__NEEDING("sse3")
__SSE3(_mm, __m128, __m128d)
__INTRINSIC __m128d _mm_loaddup_pd(const double *__p) { return _mm_load1_pd(__p); }
__INTRINSIC __m128i _mm_lddqu_si128(const __m128i *__p) { return _mm_loadu_si128(__p); }
__INTRINSIC void _mm_monitor(const void *__p, unsigned __extensions, unsigned __hints) {
  __asm__ volatile("monitor" : : "a"(__p), "c"(__extensions), "d"(__hints) : "memory");
}
__INTRINSIC void _mm_mwait(unsigned __extensions, unsigned __hints) {
  __asm__ volatile("mwait" : : "c"(__extensions), "a"(__hints) : "memory");
}
__END_NEEDING

#endif
