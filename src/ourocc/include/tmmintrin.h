/* SSSE3. */
#ifndef _TMMINTRIN_H_INCLUDED
#define _TMMINTRIN_H_INCLUDED

#include <pmmintrin.h>

/* AVX2 has them for 32 bytes too. */
#define __SSSE3(mm, type) \
  __MAP(mm##_abs_epi8, type, "x", type, "pabsb") __PAIR(mm##_sign_epi8, type, "psignb") \
  __MAP(mm##_abs_epi16, type, "x", type, "pabsw") __PAIR(mm##_sign_epi16, type, "psignw") \
  __MAP(mm##_abs_epi32, type, "x", type, "pabsd") __PAIR(mm##_sign_epi32, type, "psignd") \
  __PAIR(mm##_hadd_epi16, type, "phaddw") __PAIR(mm##_hsub_epi16, type, "phsubw") \
  __PAIR(mm##_hadd_epi32, type, "phaddd") __PAIR(mm##_hsub_epi32, type, "phsubd") \
  __PAIR(mm##_hadds_epi16, type, "phaddsw") __PAIR(mm##_hsubs_epi16, type, "phsubsw") \
  __PAIR(mm##_maddubs_epi16, type, "pmaddubsw") __PAIR(mm##_mulhrs_epi16, type, "pmulhrsw") \
  __PAIR(mm##_shuffle_epi8, type, "pshufb")

__NEEDING("ssse3")
__SSSE3(_mm, __m128i)
__END_NEEDING
#define _mm_alignr_epi8(a, b, count) __COMBINE_WITH(__m128i, "palignr", a, b, count)

#endif
