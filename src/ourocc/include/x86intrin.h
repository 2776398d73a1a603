/* All the x86 intrinsics. */
#ifndef _X86INTRIN_H_INCLUDED
#define _X86INTRIN_H_INCLUDED

#include <immintrin.h>

#define __FUSED4_ONE(name, type, instruction) \
  __INTRINSIC type name(type __a, type __b, type __c) { \
    __asm__(instruction " %3, %2, %1, %0" : "=x"(__a) : "x"(__a), "x"(__b), "x"(__c)); \
    return __a; \
  }
#define __FUSED4_PACKED(name, v) \
  __FUSED4_ONE(_mm_##name##_ps, __m128, v "ps") __FUSED4_ONE(_mm256_##name##_ps, __m256, v "ps") \
  __FUSED4_ONE(_mm_##name##_pd, __m128d, v "pd") __FUSED4_ONE(_mm256_##name##_pd, __m256d, v "pd")
#define __FUSED4(name, v) \
  __FUSED4_PACKED(name, v) \
  __FUSED4_ONE(_mm_##name##_ss, __m128, v "ss") __FUSED4_ONE(_mm_##name##_sd, __m128d, v "sd")

__NEEDING("fma4")
__FUSED4(macc, "vfmadd") __FUSED4(msub, "vfmsub") __FUSED4(nmacc, "vfnmadd") __FUSED4(nmsub, "vfnmsub")
__FUSED4_PACKED(maddsub, "vfmaddsub") __FUSED4_PACKED(msubadd, "vfmsubadd")
__END_NEEDING

#endif
