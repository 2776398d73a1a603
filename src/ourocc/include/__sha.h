/* SHA-1 and SHA-256, for <immintrin.h>. These have no AVX forms. */

#define __SHA(name) \
  __INTRINSIC __m128i _mm_##name##_epu32(__m128i __a, __m128i __b) { \
    __asm__(#name " %1, %0" : "+x"(__a) : "x"(__b)); \
    return __a; \
  }

__NEEDING("sha")
__SHA(sha1msg1) __SHA(sha1msg2) __SHA(sha1nexte) __SHA(sha256msg1) __SHA(sha256msg2)
__INTRINSIC __m128i _mm_sha256rnds2_epu32(__m128i __a, __m128i __b, __m128i __keys) {
  __asm__("sha256rnds2 %2, %1, %0" : "+x"(__a) : "x"(__b), "Yz"(__keys));
  return __a;
}
__END_NEEDING
#define _mm_sha1rnds4_epu32(a, b, function) \
  __extension__({ \
    __m128i __state = (a); \
    __asm__("sha1rnds4 %2, %1, %0" : "+x"(__state) : "x"((__m128i)(b)), "i"((function) & 3)); \
    __state; \
  })
