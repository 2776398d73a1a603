/* MMX, and what SSE and SSSE3 add to it. These work in the low halves of SSE's registers, so the
   x87 is never disturbed. */
#ifndef _MMINTRIN_H_INCLUDED
#define _MMINTRIN_H_INCLUDED

#include <__x86_intrinsics.h>

typedef int __v2si __VECTOR(8);
typedef short __v4hi __VECTOR(8);
typedef char __v8qi __VECTOR(8);
typedef long long __v1di __VECTOR(8);
typedef float __v2sf __VECTOR(8);

#define __NARROW(name, instruction) __PAIR(_mm_##name, __m64, instruction)
/* An instruction whose result is made from both operands side by side. */
#define __JOINED(name, instruction) \
  __INTRINSIC __m64 _mm_##name(__m64 __a, __m64 __b) { \
    __asm__("%vpunpcklqdq %1, %d0; %v" instruction " %0, %d0" : "+x"(__a) : "x"(__b)); \
    return __a; \
  }
#define __UNPACK(bits, instruction) \
  __NARROW(unpacklo_pi##bits, instruction) \
  __INTRINSIC __m64 _mm_unpackhi_pi##bits(__m64 __a, __m64 __b) { \
    __asm__("%v" instruction " %1, %d0; %vpsrldq $8, %d0" : "+x"(__a) : "x"(__b)); \
    return __a; \
  }
#define __NARROW_SHIFT(name, suffix, instruction) \
  __NARROW(name##_##suffix, instruction) \
  __INTRINSIC __m64 _mm_##name##i_##suffix(__m64 __a, int __count) { \
    return _mm_##name##_##suffix(__a, _mm_cvtsi32_si64(__count)); \
  }

__NEEDING("mmx")
__INTRINSIC void _mm_empty(void) { __asm__ volatile("emms"); }
__INTRINSIC __m64 _mm_cvtsi64_m64(long long __a) { return (__m64)__a; }
__INTRINSIC long long _mm_cvtm64_si64(__m64 __a) { return (long long)__a; }
#define _mm_cvtsi64x_si64 _mm_cvtsi64_m64
#define _mm_set_pi64x _mm_cvtsi64_m64
#define _mm_cvtsi64_si64x _mm_cvtm64_si64
__INTRINSIC __m64 _mm_cvtsi32_si64(int __a) { return _mm_cvtsi64_m64((unsigned)__a); }
__INTRINSIC int _mm_cvtsi64_si32(__m64 __a) { return (int)_mm_cvtm64_si64(__a); }
__INTRINSIC __m64 _mm_setzero_si64(void) { return _mm_cvtsi64_m64(0); }
__INTRINSIC __m64 _mm_setr_pi32(int __a, int __b) { return __extension__(__m64){__a, __b}; }
__INTRINSIC __m64 _mm_setr_pi16(short __a, short __b, short __c, short __d) {
  return (__m64) __extension__(__v4hi){__a, __b, __c, __d};
}
__INTRINSIC __m64 _mm_setr_pi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h) {
  return (__m64) __extension__(__v8qi){__a, __b, __c, __d, __e, __f, __g, __h};
}
__INTRINSIC __m64 _mm_set_pi32(int __b, int __a) { return _mm_setr_pi32(__a, __b); }
__INTRINSIC __m64 _mm_set_pi16(short __d, short __c, short __b, short __a) { return _mm_setr_pi16(__a, __b, __c, __d); }
__INTRINSIC __m64 _mm_set_pi8(char __h, char __g, char __f, char __e, char __d, char __c, char __b, char __a) {
  return _mm_setr_pi8(__a, __b, __c, __d, __e, __f, __g, __h);
}
__INTRINSIC __m64 _mm_set1_pi32(int __a) { return _mm_setr_pi32(__a, __a); }
__INTRINSIC __m64 _mm_set1_pi16(short __a) { return _mm_set1_pi32((int)((unsigned short)__a * 0x10001u)); }
__INTRINSIC __m64 _mm_set1_pi8(char __a) { return _mm_set1_pi32((int)((unsigned char)__a * 0x1010101u)); }
__END_NEEDING

__NEEDING("sse2")
__NARROW(add_pi8, "paddb") __NARROW(add_pi16, "paddw") __NARROW(add_pi32, "paddd") __NARROW(add_si64, "paddq")
__NARROW(sub_pi8, "psubb") __NARROW(sub_pi16, "psubw") __NARROW(sub_pi32, "psubd") __NARROW(sub_si64, "psubq")
__NARROW(adds_pi8, "paddsb") __NARROW(adds_pi16, "paddsw") __NARROW(adds_pu8, "paddusb") __NARROW(adds_pu16, "paddusw")
__NARROW(subs_pi8, "psubsb") __NARROW(subs_pi16, "psubsw") __NARROW(subs_pu8, "psubusb") __NARROW(subs_pu16, "psubusw")
__NARROW(madd_pi16, "pmaddwd") __NARROW(mulhi_pi16, "pmulhw") __NARROW(mullo_pi16, "pmullw")
__NARROW(mulhi_pu16, "pmulhuw") __NARROW(mul_su32, "pmuludq") __NARROW(sad_pu8, "psadbw")
__NARROW(max_pi16, "pmaxsw") __NARROW(min_pi16, "pminsw") __NARROW(max_pu8, "pmaxub") __NARROW(min_pu8, "pminub")
__NARROW(avg_pu8, "pavgb") __NARROW(avg_pu16, "pavgw")
__NARROW(and_si64, "pand") __NARROW(andnot_si64, "pandn") __NARROW(or_si64, "por") __NARROW(xor_si64, "pxor")
__NARROW(cmpeq_pi8, "pcmpeqb") __NARROW(cmpeq_pi16, "pcmpeqw") __NARROW(cmpeq_pi32, "pcmpeqd")
__NARROW(cmpgt_pi8, "pcmpgtb") __NARROW(cmpgt_pi16, "pcmpgtw") __NARROW(cmpgt_pi32, "pcmpgtd")
__NARROW_SHIFT(sll, pi16, "psllw") __NARROW_SHIFT(sll, pi32, "pslld") __NARROW_SHIFT(sll, si64, "psllq")
__NARROW_SHIFT(srl, pi16, "psrlw") __NARROW_SHIFT(srl, pi32, "psrld") __NARROW_SHIFT(srl, si64, "psrlq")
__NARROW_SHIFT(sra, pi16, "psraw") __NARROW_SHIFT(sra, pi32, "psrad")
__JOINED(packs_pi16, "packsswb") __JOINED(packs_pi32, "packssdw") __JOINED(packs_pu16, "packuswb")
__UNPACK(8, "punpcklbw") __UNPACK(16, "punpcklwd") __UNPACK(32, "punpckldq")
__INTRINSIC int _mm_movemask_pi8(__m64 __a) {
  int __r;
  __asm__("%vpmovmskb %1, %0" : "=r"(__r) : "x"(__a));
  return __r & 255;
}
__INTRINSIC void _mm_stream_pi(__m64 *__p, __m64 __a) { *__p = __a; }
__INTRINSIC void _mm_maskmove_si64(__m64 __a, __m64 __mask, char *__p) {
  for (int __i = 0; __i < 8; __i++)
    if (((__v8qi)__mask)[__i] & 128) __p[__i] = ((__v8qi)__a)[__i];
}
#define _mm_shuffle_pi16(a, order) __MAP_WITH(__m64, "pshuflw", a, order)
#define _mm_extract_pi16(a, lane) __EXTRACT_WITH(int, "r", __m64, "pextrw", a, (lane) & 3)
#define _mm_insert_pi16(a, value, lane) __INSERT_WITH(__m64, int, "r", "pinsrw", a, value, (lane) & 3)

__END_NEEDING

__NEEDING("ssse3")
__MAP(_mm_abs_pi8, __m64, "x", __m64, "pabsb") __NARROW(sign_pi8, "psignb")
__MAP(_mm_abs_pi16, __m64, "x", __m64, "pabsw") __NARROW(sign_pi16, "psignw")
__MAP(_mm_abs_pi32, __m64, "x", __m64, "pabsd") __NARROW(sign_pi32, "psignd")
__JOINED(hadd_pi16, "phaddw") __JOINED(hadd_pi32, "phaddd") __JOINED(hadds_pi16, "phaddsw")
__JOINED(hsub_pi16, "phsubw") __JOINED(hsub_pi32, "phsubd") __JOINED(hsubs_pi16, "phsubsw")
__NARROW(maddubs_pi16, "pmaddubsw") __NARROW(mulhrs_pi16, "pmulhrsw")
__INTRINSIC __m64 _mm_shuffle_pi8(__m64 __a, __m64 __order) {
  __asm__("%vpshufb %1, %d0" : "+x"(__a) : "x"(_mm_and_si64(__order, _mm_set1_pi8(-0x79))));
  return __a;
}
__END_NEEDING
#define _mm_alignr_pi8(a, b, count) \
  __extension__({ \
    __m64 __low = (b); \
    __asm__("%vpunpcklqdq %1, %d0; %vpsrldq %2, %d0" : "+x"(__low) : "x"((__m64)(a)), "i"((count) & 255)); \
    __low; \
  })

/* The older names, which are the instructions'. */
#define _m_empty _mm_empty
#define _m_from_int _mm_cvtsi32_si64
#define _m_from_int64 _mm_cvtsi64_m64
#define _m_packssdw _mm_packs_pi32
#define _m_packsswb _mm_packs_pi16
#define _m_packuswb _mm_packs_pu16
#define _m_paddb _mm_add_pi8
#define _m_paddd _mm_add_pi32
#define _m_paddsb _mm_adds_pi8
#define _m_paddsw _mm_adds_pi16
#define _m_paddusb _mm_adds_pu8
#define _m_paddusw _mm_adds_pu16
#define _m_paddw _mm_add_pi16
#define _m_pand _mm_and_si64
#define _m_pandn _mm_andnot_si64
#define _m_pavgb _mm_avg_pu8
#define _m_pavgw _mm_avg_pu16
#define _m_pcmpeqb _mm_cmpeq_pi8
#define _m_pcmpeqd _mm_cmpeq_pi32
#define _m_pcmpeqw _mm_cmpeq_pi16
#define _m_pcmpgtb _mm_cmpgt_pi8
#define _m_pcmpgtd _mm_cmpgt_pi32
#define _m_pcmpgtw _mm_cmpgt_pi16
#define _m_pextrw _mm_extract_pi16
#define _m_pinsrw _mm_insert_pi16
#define _m_pmaddwd _mm_madd_pi16
#define _m_pmaxsw _mm_max_pi16
#define _m_maskmovq _mm_maskmove_si64
#define _m_pmaxub _mm_max_pu8
#define _m_pminsw _mm_min_pi16
#define _m_pminub _mm_min_pu8
#define _m_pmovmskb _mm_movemask_pi8
#define _m_pmulhuw _mm_mulhi_pu16
#define _m_pmulhw _mm_mulhi_pi16
#define _m_pmullw _mm_mullo_pi16
#define _m_por _mm_or_si64
#define _m_psadbw _mm_sad_pu8
#define _m_pshufw _mm_shuffle_pi16
#define _m_pslld _mm_sll_pi32
#define _m_pslldi _mm_slli_pi32
#define _m_psllq _mm_sll_si64
#define _m_psllqi _mm_slli_si64
#define _m_psllw _mm_sll_pi16
#define _m_psllwi _mm_slli_pi16
#define _m_psrad _mm_sra_pi32
#define _m_psradi _mm_srai_pi32
#define _m_psraw _mm_sra_pi16
#define _m_psrawi _mm_srai_pi16
#define _m_psrld _mm_srl_pi32
#define _m_psrldi _mm_srli_pi32
#define _m_psrlq _mm_srl_si64
#define _m_psrlqi _mm_srli_si64
#define _m_psrlw _mm_srl_pi16
#define _m_psrlwi _mm_srli_pi16
#define _m_psubb _mm_sub_pi8
#define _m_psubd _mm_sub_pi32
#define _m_psubsb _mm_subs_pi8
#define _m_psubsw _mm_subs_pi16
#define _m_psubusb _mm_subs_pu8
#define _m_psubusw _mm_subs_pu16
#define _m_psubw _mm_sub_pi16
#define _m_punpckhbw _mm_unpackhi_pi8
#define _m_punpckhdq _mm_unpackhi_pi32
#define _m_punpckhwd _mm_unpackhi_pi16
#define _m_punpcklbw _mm_unpacklo_pi8
#define _m_punpckldq _mm_unpacklo_pi32
#define _m_punpcklwd _mm_unpacklo_pi16
#define _m_pxor _mm_xor_si64
#define _m_to_int _mm_cvtsi64_si32
#define _m_to_int64 _mm_cvtm64_si64

#endif
