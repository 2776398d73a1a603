/* The x86 intrinsics that work in general registers: BMI, BMI2, ADX, counters and the like. */
#ifndef _X86GPRINTRIN_H_INCLUDED
#define _X86GPRINTRIN_H_INCLUDED

#if !defined __x86_64__ && !defined __i386__
#error "these intrinsics are only for x86"
#endif

#include <popcntintrin.h>

/* Applies `definitions` to each width that a register has. */
#ifdef __x86_64__
#define __EACH_WORD(definitions) definitions(32, unsigned) definitions(64, unsigned long long)
#else
#define __EACH_WORD(definitions) definitions(32, unsigned)
#endif

#define __COUNT(name, type, instruction) \
  __INTRINSIC type name(type __a) { \
    type __r; \
    __asm__(instruction " %1, %0" : "=r"(__r) : "r"(__a) : "cc"); \
    return __r; \
  }

#define __ROTATIONS(left, right, type) \
  __INTRINSIC type left(type __a, int __n) { \
    return __a << (__n & (8 * sizeof __a - 1)) | __a >> (-(unsigned)__n & (8 * sizeof __a - 1)); \
  } \
  __INTRINSIC type right(type __a, int __n) { return left(__a, -(unsigned)__n); }
__ROTATIONS(__rolb, __rorb, unsigned char) __ROTATIONS(__rolw, __rorw, unsigned short)
__ROTATIONS(__rold, __rord, unsigned) __ROTATIONS(__rolq, __rorq, unsigned long long)
#define _rotwl(a, n) __rolw(a, n)
#define _rotwr(a, n) __rorw(a, n)
#define _rotl(a, n) __rold(a, n)
#define _rotr(a, n) __rord(a, n)
#ifdef __LP64__
#define _lrotl(a, n) __rolq(a, n)
#define _lrotr(a, n) __rorq(a, n)
#else
#define _lrotl(a, n) __rold(a, n)
#define _lrotr(a, n) __rord(a, n)
#endif

__INTRINSIC int __bsfd(int __a) { return __builtin_ctz(__a); }
__INTRINSIC int __bsfq(long long __a) { return __builtin_ctzll(__a); }
__INTRINSIC int __bsrd(int __a) { return 31 - __builtin_clz(__a); }
__INTRINSIC int __bsrq(long long __a) { return 63 - __builtin_clzll(__a); }
__INTRINSIC int __bswapd(int __a) { return __builtin_bswap32(__a); }
__INTRINSIC long long __bswapq(long long __a) { return __builtin_bswap64(__a); }
__INTRINSIC int __popcntd(unsigned __a) { return __builtin_popcount(__a); }
__INTRINSIC long long __popcntq(unsigned long long __a) { return __builtin_popcountll(__a); }
__INTRINSIC void __pause(void) { __builtin_ia32_pause(); }
__INTRINSIC unsigned long long __rdtsc(void) { return __builtin_ia32_rdtsc(); }
__INTRINSIC unsigned long long __rdtscp(unsigned *__processor) {
  unsigned __low, __high;
  __asm__ volatile("rdtscp" : "=a"(__low), "=d"(__high), "=c"(*__processor));
  return (unsigned long long)__high << 32 | __low;
}
#define _bit_scan_forward(a) __bsfd(a)
#define _bit_scan_reverse(a) __bsrd(a)
#define _bswap(a) __bswapd(a)
#define _bswap64(a) __bswapq(a)
#define _popcnt32(a) __popcntd(a)
#define _popcnt64(a) __popcntq(a)
#define _rdtsc() __rdtsc()
#define _rdtscp(processor) __rdtscp(processor)

#define __CARRYING(name, type, operation) \
  __INTRINSIC unsigned char name(unsigned char __carry, type __a, type __b, type *__result) { \
    type __partial; \
    int __first = __builtin_##operation##_overflow(__a, __b, &__partial); \
    return __first | __builtin_##operation##_overflow(__partial, (type)(__carry != 0), __result); \
  }
#define __CARRIES(bits, type) \
  __CARRYING(_addcarry_u##bits, type, add) __CARRYING(_addcarryx_u##bits, type, add) \
  __CARRYING(_subborrow_u##bits, type, sub)
__EACH_WORD(__CARRIES)

__NEEDING("bmi")
#define __BMI(bits, type) \
  __COUNT(_tzcnt_u##bits, type, "tzcnt") __COUNT(__tzcnt_u##bits, type, "tzcnt") \
  __COUNT(_blsi_u##bits, type, "blsi") __COUNT(__blsi_u##bits, type, "blsi") \
  __COUNT(_blsr_u##bits, type, "blsr") __COUNT(__blsr_u##bits, type, "blsr") \
  __COUNT(_blsmsk_u##bits, type, "blsmsk") __COUNT(__blsmsk_u##bits, type, "blsmsk") \
  __INTRINSIC type _andn_u##bits(type __a, type __b) { return ~__a & __b; } \
  __INTRINSIC type __andn_u##bits(type __a, type __b) { return ~__a & __b; } \
  __INTRINSIC type __bextr_u##bits(type __a, type __field) { \
    __asm__("bextr %1, %0, %0" : "+r"(__a) : "r"(__field) : "cc"); \
    return __a; \
  } \
  __INTRINSIC type _bextr_u##bits(type __a, unsigned __start, unsigned __length) { \
    return __bextr_u##bits(__a, (__start & 255) | (__length & 255) << 8); \
  }
__EACH_WORD(__BMI)
__COUNT(__tzcnt_u16, unsigned short, "tzcnt")
#define _tzcnt_u16 __tzcnt_u16
__END_NEEDING

__NEEDING("bmi2")
#define __BMI2(bits, type) \
  __INTRINSIC type _bzhi_u##bits(type __a, type __count) { \
    __asm__("bzhi %1, %0, %0" : "+r"(__a) : "r"(__count) : "cc"); \
    return __a; \
  } \
  __INTRINSIC type _pdep_u##bits(type __a, type __mask) { \
    __asm__("pdep %1, %0, %0" : "+r"(__a) : "r"(__mask)); \
    return __a; \
  } \
  __INTRINSIC type _pext_u##bits(type __a, type __mask) { \
    __asm__("pext %1, %0, %0" : "+r"(__a) : "r"(__mask)); \
    return __a; \
  } \
  __INTRINSIC type _mulx_u##bits(type __a, type __b, type *__high) { \
    __asm__("mulx %2, %0, %1" : "=r"(__a), "=r"(*__high) : "r"(__b), "d"(__a)); \
    return __a; \
  }
__EACH_WORD(__BMI2)
__END_NEEDING

__NEEDING("lzcnt")
#define __LZCNT_WORD(bits, type) __COUNT(_lzcnt_u##bits, type, "lzcnt") __COUNT(__lzcnt##bits, type, "lzcnt")
__EACH_WORD(__LZCNT_WORD)
__COUNT(__lzcnt16, unsigned short, "lzcnt")
__END_NEEDING

#define __RANDOM(instruction, bits, type) \
  __INTRINSIC int _##instruction##bits##_step(type *__p) { \
    int __succeeded; \
    __asm__ volatile(#instruction " %0" : "=r"(*__p), "=@ccc"(__succeeded)); \
    return __succeeded; \
  }
#define __RDRAND_WORD(bits, type) __RANDOM(rdrand, bits, type)
#define __RDSEED_WORD(bits, type) __RANDOM(rdseed, bits, type)
__NEEDING("rdrnd") __RDRAND_WORD(16, unsigned short) __EACH_WORD(__RDRAND_WORD) __END_NEEDING
__NEEDING("rdseed") __RDSEED_WORD(16, unsigned short) __EACH_WORD(__RDSEED_WORD) __END_NEEDING

#define _XBEGIN_STARTED (~0u)
#define _XABORT_EXPLICIT 1
#define _XABORT_RETRY 2
#define _XABORT_CONFLICT 4
#define _XABORT_CAPACITY 8
#define _XABORT_DEBUG 16
#define _XABORT_NESTED 32
#define _XABORT_CODE(status) ((status) >> 24 & 0xff)
#define _xabort(code) (__extension__({ __asm__ volatile("xabort %0" : : "N"((code) & 0xff) : "memory"); }))
__NEEDING("rtm")
/* An abort undoes everything since, and goes on at the label with its cause in eax. */
__INTRINSIC unsigned _xbegin(void) {
  unsigned __status = _XBEGIN_STARTED;
  __asm__ volatile("xbegin .Lxbegin%=\n.Lxbegin%=:" : "+a"(__status) : : "memory");
  return __status;
}
__INTRINSIC void _xend(void) { __asm__ volatile("xend" : : : "memory"); }
__INTRINSIC int _xtest(void) {
  int __is_inside;
  __asm__ volatile("xtest" : "=@ccnz"(__is_inside) : : "memory");
  return __is_inside;
}
__END_NEEDING

#ifdef __x86_64__
#define __SHADOW_WORD unsigned long long
#define __ON_SHADOW(instruction) instruction "q"
#else
#define __SHADOW_WORD unsigned
#define __ON_SHADOW(instruction) instruction "d"
#endif
#define __SHADOW_STORE(instruction, type) \
  __INTRINSIC void _##instruction(type __a, void *__p) { \
    __asm__ volatile(#instruction " %0, (%1)" : : "r"(__a), "r"(__p) : "memory"); \
  }
__NEEDING("shstk")
/* Without a shadow stack the instruction does nothing, and so this gives 0. */
__INTRINSIC __SHADOW_WORD _get_ssp(void) {
  __SHADOW_WORD __top = 0;
  __asm__ volatile(__ON_SHADOW("rdssp") " %0" : "+r"(__top));
  return __top;
}
__INTRINSIC void _inc_ssp(unsigned __count) {
  __asm__ volatile(__ON_SHADOW("incssp") " %0" : : "r"((__SHADOW_WORD)__count));
}
__INTRINSIC void _saveprevssp(void) { __asm__ volatile("saveprevssp" : : : "memory"); }
__INTRINSIC void _rstorssp(void *__p) { __asm__ volatile("rstorssp (%0)" : : "r"(__p) : "cc", "memory"); }
__INTRINSIC void _setssbsy(void) { __asm__ volatile("setssbsy" : : : "memory"); }
__INTRINSIC void _clrssbsy(void *__p) { __asm__ volatile("clrssbsy (%0)" : : "r"(__p) : "cc", "memory"); }
__SHADOW_STORE(wrssd, unsigned) __SHADOW_STORE(wrussd, unsigned)
#ifdef __x86_64__
__SHADOW_STORE(wrssq, unsigned long long) __SHADOW_STORE(wrussq, unsigned long long)
#endif
__END_NEEDING

__NEEDING("xsave")
__INTRINSIC long long _xgetbv(unsigned __index) {
  unsigned __low, __high;
  __asm__ volatile("xgetbv" : "=a"(__low), "=d"(__high) : "c"(__index));
  return (unsigned long long)__high << 32 | __low;
}
__END_NEEDING

#endif
