/* All the x86 intrinsics. */
#ifndef _IMMINTRIN_H_INCLUDED
#define _IMMINTRIN_H_INCLUDED

#include <x86gprintrin.h>

#include <smmintrin.h>
#include <wmmintrin.h>

#include <__avx.h>
#include <__avx2.h>
#include <__avx512.h>
#include <__fma.h>
#include <__sha.h>

#endif
