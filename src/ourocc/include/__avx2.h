/* AVX2, for <immintrin.h>. */

#define _mm256_alignr_epi8(a, b, count) __COMBINE_WITH(__m256i, "palignr", a, b, count)
#define _mm256_blend_epi16(a, b, mask) __COMBINE_WITH(__m256i, "pblendw", a, b, mask)
#define _mm_blend_epi32(a, b, mask) __COMBINE_WITH(__m128i, "pblendd", a, b, mask)
#define _mm256_blend_epi32(a, b, mask) __COMBINE_WITH(__m256i, "pblendd", a, b, mask)
#define _mm256_mpsadbw_epu8(a, b, mask) __COMBINE_WITH(__m256i, "mpsadbw", a, b, mask)
#define _mm256_shuffle_epi32(a, order) __MAP_WITH(__m256i, "pshufd", a, order)
#define _mm256_shufflelo_epi16(a, order) __MAP_WITH(__m256i, "pshuflw", a, order)
#define _mm256_shufflehi_epi16(a, order) __MAP_WITH(__m256i, "pshufhw", a, order)
#define _mm256_permute4x64_epi64(a, order) __MAP_WITH(__m256i, "permq", a, order)
#define _mm256_permute4x64_pd(a, order) __MAP_WITH(__m256d, "permpd", a, order)
#define _mm256_permute2x128_si256(a, b, order) __COMBINE_WITH(__m256i, "perm2i128", a, b, order)
#define _mm256_extracti128_si256(a, half) __EXTRACT_WITH(__m128i, "x", __m256i, "extracti128", a, half)
#define _mm256_inserti128_si256(a, b, half) __INSERT_WITH(__m256i, __m128i, "x", "inserti128", a, b, half)
#define _mm256_slli_si256(a, count) __SHIFT_WITH(__m256i, "pslldq", a, count)
#define _mm256_srli_si256(a, count) __SHIFT_WITH(__m256i, "psrldq", a, count)
#define _mm256_bslli_epi128 _mm256_slli_si256
#define _mm256_bsrli_epi128 _mm256_srli_si256

#define __WIDE(name, instruction) __PAIR(_mm256_##name, __m256i, instruction)
#define __NEW_IN_AVX2(mm, type, singles) \
  __PAIR(mm##_sllv_epi32, type, "psllvd") __PAIR(mm##_sllv_epi64, type, "psllvq") \
  __PAIR(mm##_srlv_epi32, type, "psrlvd") __PAIR(mm##_srlv_epi64, type, "psrlvq") \
  __PAIR(mm##_srav_epi32, type, "psravd") \
  __MAP(mm##_broadcastb_epi8, type, "x", __m128i, "pbroadcastb") \
  __MAP(mm##_broadcastw_epi16, type, "x", __m128i, "pbroadcastw") \
  __MAP(mm##_broadcastd_epi32, type, "x", __m128i, "pbroadcastd") \
  __MAP(mm##_broadcastq_epi64, type, "x", __m128i, "pbroadcastq") \
  __MAP(mm##_broadcastss_ps, singles, "x", __m128, "broadcastss") \
  __MASKED_MOVES(mm, type, type, epi32, int, "vpmaskmovd") \
  __MASKED_MOVES(mm, type, type, epi64, long long, "vpmaskmovq")
#define __PERMUTE(name, type, instruction) \
  __INTRINSIC type name(type __a, __m256i __order) { \
    __asm__(instruction " %0, %1, %0" : "+x"(__a) : "x"(__order)); \
    return __a; \
  }

__NEEDING("avx2")
__SSE2_INTEGERS(_mm256, __m256i)
__SSSE3(_mm256, __m256i)
__SSE4_INTEGERS(_mm256, __m256i, si256)
__NEW_IN_AVX2(_mm, __m128i, __m128)
__NEW_IN_AVX2(_mm256, __m256i, __m256)
__WIDE(add_epi8, "paddb") __WIDE(add_epi16, "paddw") __WIDE(add_epi32, "paddd") __WIDE(add_epi64, "paddq")
__WIDE(sub_epi8, "psubb") __WIDE(sub_epi16, "psubw") __WIDE(sub_epi32, "psubd") __WIDE(sub_epi64, "psubq")
__WIDE(cmpeq_epi8, "pcmpeqb") __WIDE(cmpeq_epi16, "pcmpeqw") __WIDE(cmpeq_epi32, "pcmpeqd")
__WIDE(cmpgt_epi8, "pcmpgtb") __WIDE(cmpgt_epi16, "pcmpgtw") __WIDE(cmpgt_epi32, "pcmpgtd")
__WIDE(cmpgt_epi64, "pcmpgtq") __WIDE(mullo_epi16, "pmullw")
__WIDE(and_si256, "pand") __WIDE(andnot_si256, "pandn") __WIDE(or_si256, "por") __WIDE(xor_si256, "pxor")
__BLEND(_mm256_blendv_epi8, __m256i, "pblendvb", "x")
__PERMUTE(_mm256_permutevar8x32_epi32, __m256i, "vpermd")
__PERMUTE(_mm256_permutevar8x32_ps, __m256, "vpermps")
__MAP(_mm256_broadcastsd_pd, __m256d, "x", __m128d, "broadcastsd")
#define _mm_broadcastsd_pd _mm_movedup_pd
__INTRINSIC __m256i _mm256_broadcastsi128_si256(__m128i __a) { return _mm256_set_m128i(__a, __a); }
#define _mm_broadcastsi128_si256 _mm256_broadcastsi128_si256
__END_NEEDING

/* Gathers. The result, the mask and the indices must be in three registers. */

#define __GATHER_SOME(type, indices, instruction, others, base, index, mask, scale) \
  __extension__({ \
    type __gathered = (type)(others), __wanted = (type)(mask); \
    __asm__(instruction " %1, (%2,%3,%c4), %0" : "+&x"(__gathered), "+&x"(__wanted) \
            : "r"((const void *)(base)), "x"((indices)(index)), "i"(scale) : "memory"); \
    __gathered; \
  })
#define __GATHER(type, indices, instruction, base, index, scale) \
  __extension__({ \
    type __gathered, __wanted; \
    __asm__("vpxor %0, %0, %0; vpcmpeqd %1, %1, %1; " instruction " %1, (%2,%3,%c4), %0" \
            : "=&x"(__gathered), "=&x"(__wanted) \
            : "r"((const void *)(base)), "x"((indices)(index)), "i"(scale) : "memory"); \
    __gathered; \
  })
#define _mm_i32gather_epi32(...) __GATHER(__m128i, __m128i, "vpgatherdd", __VA_ARGS__)
#define _mm_mask_i32gather_epi32(...) __GATHER_SOME(__m128i, __m128i, "vpgatherdd", __VA_ARGS__)
#define _mm_i32gather_epi64(...) __GATHER(__m128i, __m128i, "vpgatherdq", __VA_ARGS__)
#define _mm_mask_i32gather_epi64(...) __GATHER_SOME(__m128i, __m128i, "vpgatherdq", __VA_ARGS__)
#define _mm_i32gather_ps(...) __GATHER(__m128, __m128i, "vgatherdps", __VA_ARGS__)
#define _mm_mask_i32gather_ps(...) __GATHER_SOME(__m128, __m128i, "vgatherdps", __VA_ARGS__)
#define _mm_i32gather_pd(...) __GATHER(__m128d, __m128i, "vgatherdpd", __VA_ARGS__)
#define _mm_mask_i32gather_pd(...) __GATHER_SOME(__m128d, __m128i, "vgatherdpd", __VA_ARGS__)
#define _mm_i64gather_epi32(...) __GATHER(__m128i, __m128i, "vpgatherqd", __VA_ARGS__)
#define _mm_mask_i64gather_epi32(...) __GATHER_SOME(__m128i, __m128i, "vpgatherqd", __VA_ARGS__)
#define _mm_i64gather_epi64(...) __GATHER(__m128i, __m128i, "vpgatherqq", __VA_ARGS__)
#define _mm_mask_i64gather_epi64(...) __GATHER_SOME(__m128i, __m128i, "vpgatherqq", __VA_ARGS__)
#define _mm_i64gather_ps(...) __GATHER(__m128, __m128i, "vgatherqps", __VA_ARGS__)
#define _mm_mask_i64gather_ps(...) __GATHER_SOME(__m128, __m128i, "vgatherqps", __VA_ARGS__)
#define _mm_i64gather_pd(...) __GATHER(__m128d, __m128i, "vgatherqpd", __VA_ARGS__)
#define _mm_mask_i64gather_pd(...) __GATHER_SOME(__m128d, __m128i, "vgatherqpd", __VA_ARGS__)
#define _mm256_i32gather_epi32(...) __GATHER(__m256i, __m256i, "vpgatherdd", __VA_ARGS__)
#define _mm256_mask_i32gather_epi32(...) __GATHER_SOME(__m256i, __m256i, "vpgatherdd", __VA_ARGS__)
#define _mm256_i32gather_epi64(...) __GATHER(__m256i, __m128i, "vpgatherdq", __VA_ARGS__)
#define _mm256_mask_i32gather_epi64(...) __GATHER_SOME(__m256i, __m128i, "vpgatherdq", __VA_ARGS__)
#define _mm256_i32gather_ps(...) __GATHER(__m256, __m256i, "vgatherdps", __VA_ARGS__)
#define _mm256_mask_i32gather_ps(...) __GATHER_SOME(__m256, __m256i, "vgatherdps", __VA_ARGS__)
#define _mm256_i32gather_pd(...) __GATHER(__m256d, __m128i, "vgatherdpd", __VA_ARGS__)
#define _mm256_mask_i32gather_pd(...) __GATHER_SOME(__m256d, __m128i, "vgatherdpd", __VA_ARGS__)
#define _mm256_i64gather_epi32(...) __GATHER(__m128i, __m256i, "vpgatherqd", __VA_ARGS__)
#define _mm256_mask_i64gather_epi32(...) __GATHER_SOME(__m128i, __m256i, "vpgatherqd", __VA_ARGS__)
#define _mm256_i64gather_epi64(...) __GATHER(__m256i, __m256i, "vpgatherqq", __VA_ARGS__)
#define _mm256_mask_i64gather_epi64(...) __GATHER_SOME(__m256i, __m256i, "vpgatherqq", __VA_ARGS__)
#define _mm256_i64gather_ps(...) __GATHER(__m128, __m256i, "vgatherqps", __VA_ARGS__)
#define _mm256_mask_i64gather_ps(...) __GATHER_SOME(__m128, __m256i, "vgatherqps", __VA_ARGS__)
#define _mm256_i64gather_pd(...) __GATHER(__m256d, __m256i, "vgatherqpd", __VA_ARGS__)
#define _mm256_mask_i64gather_pd(...) __GATHER_SOME(__m256d, __m256i, "vgatherqpd", __VA_ARGS__)
