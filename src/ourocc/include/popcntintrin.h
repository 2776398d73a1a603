/* Counting set bits. */
#ifndef _POPCNTINTRIN_H_INCLUDED
#define _POPCNTINTRIN_H_INCLUDED

#include <__intrinsics.h>

__NEEDING("popcnt")
__INTRINSIC int _mm_popcnt_u32(unsigned __a) { return __builtin_popcount(__a); }
__INTRINSIC long long _mm_popcnt_u64(unsigned long long __a) { return __builtin_popcountll(__a); }
__END_NEEDING

#endif
