/* AES and carry-less multiplication. */
#ifndef _WMMINTRIN_H_INCLUDED
#define _WMMINTRIN_H_INCLUDED

#include <emmintrin.h>

__NEEDING("aes")
__INTEGERS(_mm_aesenc_si128, "aesenc") __INTEGERS(_mm_aesenclast_si128, "aesenclast")
__INTEGERS(_mm_aesdec_si128, "aesdec") __INTEGERS(_mm_aesdeclast_si128, "aesdeclast")
__MAP(_mm_aesimc_si128, __m128i, "x", __m128i, "aesimc")
__END_NEEDING
#define _mm_aeskeygenassist_si128(a, round) __MAP_WITH(__m128i, "aeskeygenassist", a, round)
#define _mm_clmulepi64_si128(a, b, halves) __COMBINE_WITH(__m128i, "pclmulqdq", a, b, halves)

#endif
