/* All the x86 intrinsics. 32-bit code gets those that need no vector register. */
#ifndef _IMMINTRIN_H_INCLUDED
#define _IMMINTRIN_H_INCLUDED

#include <x86gprintrin.h>

#if defined __x86_64__ || defined __SSE__
#include <smmintrin.h>
#include <wmmintrin.h>

#include <__avx.h>
#include <__avx2.h>
#include <__fma.h>
#include <__sha.h>
#endif

#endif
